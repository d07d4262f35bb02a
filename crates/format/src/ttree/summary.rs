//! Summaries of a tree's branches and leaves, with what `TBranch` and `TLeaf` report.

use super::description::{Branch, BranchKind, Leaf, Tree};
use super::stored::{SourcePlace, StoredTree};

/// What the getters of a `TBranch` return.
pub struct BranchSummary {
    /// Its [path](crate::Column::path), as for a column.
    pub path: String,
    pub name: String,
    pub title: String,
    /// `TBranch`, `TBranchElement` or `TBranchObject`.
    pub kind: &'static str,
    /// The class that it holds, or of which it holds a member.
    pub class_name: String,
    /// The position of its mother in the list of summaries.
    pub mother_idx: Option<usize>,
    pub num_entries: u64,
    pub basket_size: i32,
    pub baskets: BasketTotals,
    pub leaves: Vec<LeafSummary>,
}

/// The number of a branch's written baskets, and their total sizes.
#[derive(Clone, Copy, Default)]
pub struct BasketTotals {
    pub count: usize,
    pub unpacked_bytes: u64,
    pub stored_bytes: u64,
}

/// What the getters of a `TLeaf` return.
pub struct LeafSummary {
    pub name: String,
    pub title: String,
    pub class: String,
    /// The product of its fixed dimensions.
    pub len: i32,
    pub width: i32,
    pub is_unsigned: bool,
    /// The name of the leaf that counts its items.
    pub counter: Option<String>,
    pub maximum: i64,
    /// For a member of a class, ROOT's code for its type.
    pub type_code: i32,
}

impl StoredTree {
    pub(crate) fn summaries(&self) -> Vec<BranchSummary> {
        self.tree.summaries(|idx| {
            let source = &self.sources[idx];
            let stored_lens = source.baskets.iter().filter_map(|basket| match basket.place {
                SourcePlace::Stored { stored_len, .. } => Some(u64::from(stored_len)),
                SourcePlace::Embedded(_) => None,
            });
            BasketTotals {
                count: stored_lens.clone().count(),
                unpacked_bytes: source.unpacked_bytes,
                stored_bytes: stored_lens.sum(),
            }
        })
    }
}

impl Tree {
    /// Summarises each branch, followed by its sub-branches. `totals` is called with a branch's
    /// index.
    pub(super) fn summaries(&self, totals: impl Fn(usize) -> BasketTotals) -> Vec<BranchSummary> {
        let mut summaries: Vec<BranchSummary> = Vec::new();
        let mut pending: Vec<_> = self.top_branches.iter().rev().map(|&idx| (idx, None)).collect();
        while let Some((idx, mother_idx)) = pending.pop() {
            let branch = &self.branches[idx];
            let summary_idx = Some(summaries.len());
            pending.extend(branch.children.iter().rev().map(|&child| (child, summary_idx)));
            let prefix = mother_idx.map(|idx: usize| format!("{}/", summaries[idx].path));
            let (kind, class_name) = match &branch.kind {
                BranchKind::Leaves => ("TBranch", ""),
                BranchKind::Element(element) => ("TBranchElement", &*element.class),
                BranchKind::Object(class) => ("TBranchObject", &**class),
            };
            let leaves = branch.leaves.iter().map(|&idx| self.of_leaf(&self.leaves[idx], branch));
            summaries.push(BranchSummary {
                path: prefix.unwrap_or_default() + &branch.name,
                name: branch.name.clone(),
                title: branch.title.clone(),
                kind,
                class_name: class_name.into(),
                mother_idx,
                num_entries: branch.num_entries,
                basket_size: branch.basket_size,
                baskets: totals(idx),
                leaves: leaves.collect(),
            });
        }
        summaries
    }

    fn of_leaf(&self, leaf: &Leaf, branch: &Branch) -> LeafSummary {
        LeafSummary {
            name: leaf.name.clone(),
            title: leaf.title.clone(),
            class: leaf.class.clone(),
            len: leaf.len,
            width: leaf.width,
            is_unsigned: leaf.is_unsigned,
            counter: leaf.counter.map(|idx| self.leaves[idx].name.clone()),
            maximum: leaf.maximum.max(branch.maximum.into()),
            type_code: leaf.element[1],
        }
    }
}
