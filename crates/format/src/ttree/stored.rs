//! A tree as a file has it, for copying without decoding.

use std::collections::{HashMap, HashSet};

use super::description::{Branch, BranchKind, Tree};
use crate::StoredRecord;
use crate::streamer::Numbers;

pub(crate) struct StoredTree {
    /// Its branches have no baskets yet.
    pub(super) tree: Tree,
    /// For each of the branches.
    pub(super) sources: Vec<BranchSource>,
    /// Its record, and where that has its size in the file. Nothing once branches are left out.
    pub(super) original: Option<(StoredRecord, Numbers)>,
    /// Whether `tree` says all that is needed to read its entries.
    pub(super) is_described: bool,
    /// What its record has beyond `tree`.
    pub(crate) extras: Vec<&'static str>,
}

pub(super) struct BranchSource {
    /// As a [`Column`](crate::Column) has it. Nothing if `tree` does not lead to the branch.
    pub path: Option<String>,
    pub baskets: Vec<SourceBasket>,
    pub unpacked_bytes: u64,
    /// Where the record has the offsets, the sizes, the total size and the compression.
    pub places: [Numbers; 4],
}

pub(super) struct SourceBasket {
    pub num_entries: u64,
    /// The compression that its branch was set to.
    pub setting: u32,
    pub place: SourcePlace,
}

pub(super) enum SourcePlace {
    Stored {
        offset: u64,
        stored_len: u32,
    },
    /// It is inside the tree's record. This is the same as a record of its own.
    Embedded(StoredRecord),
}

impl StoredTree {
    pub(crate) fn num_entries(&self) -> u64 {
        self.tree.num_entries
    }

    /// Keeps the branches at `paths` with all that they need, and says whether it could.
    pub(crate) fn retain(&mut self, paths: &[&str]) -> bool {
        let tree = &mut self.tree;
        let idx_of =
            |path: &&str| self.sources.iter().position(|s| s.path.as_deref() == Some(path));
        let Some(mut wanted) = paths.iter().map(idx_of).collect::<Option<Vec<_>>>() else {
            return false;
        };
        let mut next = 0;
        while let Some(&idx) = wanted.get(next) {
            wanted.extend(&tree.branches[idx].children);
            next += 1;
        }
        let (mut parents, mut owners) = (HashMap::new(), HashMap::new());
        for (idx, branch) in tree.branches.iter().enumerate() {
            parents.extend(branch.children.iter().map(|&child| (child, idx)));
            owners.extend(branch.leaves.iter().map(|&leaf| (leaf, idx)));
        }
        let mut is_kept = vec![false; tree.branches.len()];
        while let Some(idx) = wanted.pop() {
            if std::mem::replace(&mut is_kept[idx], true) {
                continue;
            }
            let branch = &tree.branches[idx];
            let counters = branch.leaves.iter().filter_map(|&leaf| tree.leaves[leaf].counter);
            wanted.extend(counters.filter_map(|leaf| owners.get(&leaf)).chain(parents.get(&idx)));
            if let BranchKind::Element(element) = &branch.kind {
                wanted.extend(element.counters.iter().flatten());
            }
        }
        tree.top_branches.retain(|&idx| is_kept[idx]);
        tree.branches.iter_mut().for_each(|branch| branch.children.retain(|&idx| is_kept[idx]));
        tree.listed_leaves.retain(|leaf| owners.get(leaf).is_some_and(|&idx| is_kept[idx]));
        for (source, _) in self.sources.iter_mut().zip(is_kept).filter(|(_, is_kept)| !is_kept) {
            source.path = None;
        }
        self.original = None;
        self.is_described
    }

    /// Whether the baskets of `other` can follow its own.
    pub(crate) fn can_continue_with(&self, other: &Self) -> bool {
        let (own, theirs) = (self.outline(), other.outline());
        self.is_whole() && other.is_whole() && own == theirs
    }

    /// Whether `later` has all its baskets, as a tree has those of the backups of its autosaving.
    pub(crate) fn is_backup_of(&self, later: &Self) -> bool {
        let own = self.basket_offsets();
        let shares_baskets = !own.is_empty() && own.is_subset(&later.basket_offsets());
        self.num_entries() == 0 || (shares_baskets && self.num_entries() <= later.num_entries())
    }

    fn basket_offsets(&self) -> HashSet<u64> {
        let offset = |basket: &SourceBasket| match basket.place {
            SourcePlace::Stored { offset, .. } => Some(offset),
            SourcePlace::Embedded(_) => None,
        };
        self.sources.iter().flat_map(|source| &source.baskets).filter_map(offset).collect()
    }

    fn is_whole(&self) -> bool {
        let spans_tree = |(_, branch): (&str, &Branch)| {
            (branch.first_entry, branch.num_entries) == (0, self.tree.num_entries)
        };
        self.is_described && self.kept().all(spans_tree)
    }

    fn kept(&self) -> impl Iterator<Item = (&str, &Branch)> {
        let pairs = self.sources.iter().zip(&self.tree.branches);
        pairs.filter_map(|(source, branch)| Some((source.path.as_deref()?, branch)))
    }

    /// For each branch, what decides how its baskets are read.
    fn outline<'a>(&'a self) -> HashMap<&'a str, impl PartialEq> {
        let of_branch = |(idx, source): (usize, &'a BranchSource)| {
            let storage = (self.tree.storage_of(idx), self.tree.branches[idx].io_features);
            Some((source.path.as_deref()?, storage))
        };
        self.sources.iter().enumerate().filter_map(of_branch).collect()
    }
}
