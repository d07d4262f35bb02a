//! Ancestor queries on a growing tree, in logarithmic time however deep it is.

/// A tree whose nodes are numbered in the order in which they were added. The root is 0.
#[derive(Clone)]
pub(crate) struct AncestorTree(Vec<Link>);

/// A node's pointers towards the root.
#[derive(Clone, Copy)]
struct Link {
    parent: usize,
    /// A farther ancestor, at a distance that depends on the depth alone (Myers' jump pointers).
    jump: usize,
    depth: usize,
}

impl AncestorTree {
    pub(crate) fn new() -> Self {
        Self(vec![Link { parent: 0, jump: 0, depth: 0 }])
    }

    pub(crate) fn push(&mut self, parent: usize) -> usize {
        let near = self.0[parent];
        let far = self.0[near.jump];
        let strides_match = near.depth - far.depth == far.depth - self.0[far.jump].depth;
        let jump = if strides_match { far.jump } else { parent };
        self.0.push(Link { parent, jump, depth: near.depth + 1 });
        self.0.len() - 1
    }

    pub(crate) fn parent(&self, node: usize) -> usize {
        self.0[node].parent
    }

    fn ancestor_at(&self, mut node: usize, depth: usize) -> usize {
        while self.0[node].depth > depth {
            let Link { parent, jump, .. } = self.0[node];
            node = if self.0[jump].depth >= depth { jump } else { parent };
        }
        node
    }

    /// Returns the lowest common ancestor of two nodes.
    pub(crate) fn common(&self, a: usize, b: usize) -> usize {
        let depth = self.0[a].depth.min(self.0[b].depth);
        let mut a = self.ancestor_at(a, depth);
        let mut b = self.ancestor_at(b, depth);
        while a != b {
            let left = self.0[a];
            let right = self.0[b];
            (a, b) = if left.jump == right.jump {
                (left.parent, right.parent)
            } else {
                (left.jump, right.jump)
            };
        }
        a
    }

    /// Whether `earlier` is `node` or one of its ancestors.
    pub(crate) fn leads_to(&self, earlier: usize, node: usize) -> bool {
        self.ancestor_at(node, self.0[earlier].depth) == earlier
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn common_ancestors_agree_with_a_walk_up_the_tree() {
        // Long chains that branch now and then.
        let parent_of = |id: usize| if id % 17 == 5 { id / 2 } else { id.saturating_sub(1) };
        let mut tree = AncestorTree::new();
        (1..200).for_each(|id| _ = tree.push(parent_of(id)));
        for (a, b) in (0..200).flat_map(|a| (0..200).map(move |b| (a, b))) {
            let mut low = a.min(b);
            let mut high = a.max(b);
            while low != high {
                (low, high) = (low.min(parent_of(high)), low.max(parent_of(high)));
            }
            assert_eq!(tree.common(a, b), low);
        }
    }
}
