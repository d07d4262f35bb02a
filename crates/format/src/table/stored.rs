//! A table of either format, as its file stores it.

use crate::rntuple::StoredNTuple;
use crate::ttree::{BranchSummary, StoredTree};

/// The metadata needed to copy a table's pages without decoding them.
pub struct StoredTable(pub(super) ByFormat);

/// The metadata of one format or the other.
pub(super) enum ByFormat {
    Tree(Box<StoredTree>),
    NTuple(Box<StoredNTuple>),
}

impl From<StoredTree> for StoredTable {
    fn from(tree: StoredTree) -> Self {
        Self(ByFormat::Tree(Box::new(tree)))
    }
}

impl From<StoredNTuple> for StoredTable {
    fn from(ntuple: StoredNTuple) -> Self {
        Self(ByFormat::NTuple(Box::new(ntuple)))
    }
}

impl StoredTable {
    pub(crate) fn ntuple(&self) -> Option<&StoredNTuple> {
        if let ByFormat::NTuple(ntuple) = &self.0 { Some(ntuple) } else { None }
    }

    pub(crate) fn tree(&self) -> Option<&StoredTree> {
        if let ByFormat::Tree(tree) = &self.0 { Some(tree) } else { None }
    }

    /// Counts the entries, as the table's metadata states them.
    pub fn num_entries(&self) -> u64 {
        match &self.0 {
            ByFormat::Tree(tree) => tree.num_entries(),
            ByFormat::NTuple(ntuple) => ntuple.num_entries(),
        }
    }

    /// Describes a tree's branches. Empty for an RNTuple.
    pub fn summaries(&self) -> Vec<BranchSummary> {
        self.tree().map(StoredTree::summaries).unwrap_or_default()
    }

    /// Names what it has beside its columns, such as an index. Only the copy of a whole tree keeps
    /// that.
    pub fn extras(&self) -> Vec<&'static str> {
        match &self.0 {
            ByFormat::Tree(tree) => tree.extras.clone(),
            ByFormat::NTuple(ntuple) => ntuple.extras(),
        }
    }

    /// Keeps only the columns at `paths`. None if their pages do not make a table by themselves.
    pub fn retain(mut self, paths: &[&str]) -> Option<Self> {
        let is_retained = match &mut self.0 {
            ByFormat::Tree(tree) => tree.retain(paths),
            ByFormat::NTuple(ntuple) => ntuple.retain(paths),
        };
        is_retained.then_some(self)
    }

    /// Whether it is an earlier state of `later`, a table in the same file, which has all its entries.
    pub fn is_backup_of(&self, later: &Self) -> bool {
        match (&self.0, &later.0) {
            (ByFormat::Tree(first), ByFormat::Tree(later)) => first.is_backup_of(later),
            _ => false,
        }
    }

    /// Whether the pages of `next` can be appended to this table's.
    pub fn can_continue_with(&self, next: &Self) -> bool {
        match (&self.0, &next.0) {
            (ByFormat::Tree(first), ByFormat::Tree(next)) => first.can_continue_with(next),
            (ByFormat::NTuple(first), ByFormat::NTuple(next)) => first.can_continue_with(next),
            _ => false,
        }
    }
}
