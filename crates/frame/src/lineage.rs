//! Who descends from whom in a plan, answered in logarithmic time however long its chains are.

use std::collections::HashMap;

use crate::plan::{Node, NodeId, Step};

#[derive(Default)]
pub(crate) struct Lineage {
    links: Vec<Link>,
    defines: HashMap<String, Vec<NodeId>>,
}

#[derive(Clone, Copy)]
struct Link {
    parent: NodeId,
    /// A farther ancestor, at a distance that depends on the depth alone (Myers' jump pointers).
    jump: NodeId,
    depth: usize,
    filter: NodeId,
}

impl Lineage {
    /// Adds the next node, whose parent must be there already.
    pub(crate) fn push(&mut self, node: &Node) -> NodeId {
        let id = NodeId(self.links.len());
        let Some(&parent) = self.links.get(node.parent.0) else {
            self.links.push(Link { parent: id, jump: id, depth: 0, filter: id });
            return id;
        };
        let far = self.link(parent.jump);
        let strides_match = parent.depth - far.depth == far.depth - self.link(far.jump).depth;
        self.links.push(Link {
            parent: node.parent,
            jump: if strides_match { far.jump } else { node.parent },
            depth: parent.depth + 1,
            filter: if matches!(node.step, Step::Filter { .. }) { id } else { parent.filter },
        });
        if let Step::Define { name, .. } = &node.step {
            self.defines.entry(name.clone()).or_default().push(id);
        }
        id
    }

    fn link(&self, node: NodeId) -> Link {
        self.links[node.0]
    }

    /// The last filter up to and including `node`, or else the source.
    pub(crate) fn filter_of(&self, node: NodeId) -> NodeId {
        self.link(node).filter
    }

    fn ancestor_at(&self, mut node: NodeId, depth: usize) -> NodeId {
        while self.link(node).depth > depth {
            let Link { parent, jump, .. } = self.link(node);
            node = if self.link(jump).depth >= depth { jump } else { parent };
        }
        node
    }

    /// The last filter that the entries of both nodes have passed.
    pub(crate) fn common_filter(&self, a: NodeId, b: NodeId) -> NodeId {
        let depth = self.link(a).depth.min(self.link(b).depth);
        let (mut a, mut b) = (self.ancestor_at(a, depth), self.ancestor_at(b, depth));
        while a != b {
            let (left, right) = (self.link(a), self.link(b));
            (a, b) = if left.jump == right.jump {
                (left.parent, right.parent)
            } else {
                (left.jump, right.jump)
            };
        }
        self.filter_of(a)
    }

    /// The Define that `name` refers to at `node`, if any does.
    pub(crate) fn definition(&self, node: NodeId, name: &str) -> Option<NodeId> {
        self.defines.get(name)?.iter().copied().rfind(|&define| self.leads_to(define, node))
    }

    /// Whether `earlier` is `node` or one of its ancestors.
    pub(crate) fn leads_to(&self, earlier: NodeId, node: NodeId) -> bool {
        self.ancestor_at(node, self.link(earlier).depth) == earlier
    }

    pub(crate) fn defined_names(&self, node: NodeId) -> impl Iterator<Item = &str> {
        self.defines
            .keys()
            .map(String::as_str)
            .filter(move |name| self.definition(node, name).is_some())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn common_filters_agree_with_a_walk_up_the_tree() {
        // Long chains that branch now and then.
        let parent_of = |id: usize| if id % 17 == 5 { id / 2 } else { id.saturating_sub(1) };
        let mut lineage = Lineage::default();
        for id in 0..200 {
            let step = Step::Filter { expression: String::new() };
            lineage.push(&Node { parent: NodeId(parent_of(id)), step });
        }
        for (a, b) in (0..200).flat_map(|a| (0..200).map(move |b| (a, b))) {
            let (mut low, mut high) = (a.min(b), a.max(b));
            while low != high {
                (low, high) = (low.min(parent_of(high)), low.max(parent_of(high)));
            }
            assert_eq!(lineage.common_filter(NodeId(a), NodeId(b)), NodeId(low));
        }
    }
}
