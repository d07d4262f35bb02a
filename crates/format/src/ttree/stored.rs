//! A tree as a file has it, for copying without decoding.

use std::collections::{HashMap, HashSet};

use super::description::{Branch, BranchKind, Tree};
use crate::record::StoredRecord;
use crate::streamer::Numbers;

/// A tree's description, and where its baskets are in its file.
pub(crate) struct StoredTree {
    /// The description, whose branches have no baskets yet.
    pub(super) tree: Tree,
    /// Where the baskets are, for each branch of `tree`.
    pub(super) sources: Vec<BranchSource>,
    /// None once branches have been dropped, since the record would still list them.
    pub(super) original: Option<OriginalRecord>,
    /// Whether `tree` says all that is needed to read its entries.
    pub(crate) is_described: bool,
    /// The names of what its record has beyond `tree`, such as an index.
    pub(crate) extras: Vec<&'static str>,
}

/// A tree's uncompressed record, which a copy can edit in place.
pub(super) struct OriginalRecord {
    pub record: StoredRecord,
    /// Where the record has the tree's `fZipBytes`.
    pub zip_bytes: Numbers,
}

/// The baskets of one branch of a [`StoredTree`].
pub(super) struct BranchSource {
    /// Its [path](crate::Column::path). None if it was dropped, or is not among the tree's
    /// branches.
    pub path: Option<String>,
    pub baskets: Vec<SourceBasket>,
    pub unpacked_bytes: u64,
    pub positions: BranchPositions,
}

/// Where the tree's record has those members of a branch that change when its baskets move.
pub(super) struct BranchPositions {
    pub basket_offsets: Numbers,
    pub basket_lens: Numbers,
    pub zip_bytes: Numbers,
    pub compression: Numbers,
}

/// A basket that is to be copied.
pub(super) struct SourceBasket {
    pub num_entries: u64,
    /// The compression that its branch was set to.
    pub setting: u32,
    pub place: SourcePlace,
}

/// Where the bytes of a [`SourceBasket`] are.
pub(super) enum SourcePlace {
    Stored {
        offset: u64,
        stored_len: u32,
    },
    /// The basket was inside the tree's record, and has been turned into a record of its own.
    Embedded(StoredRecord),
}

impl StoredTree {
    pub(crate) fn num_entries(&self) -> u64 {
        self.tree.num_entries
    }

    /// Keeps only the branches at `paths`, with their sub-branches, parents and counters. Returns
    /// whether it could.
    pub(crate) fn retain(&mut self, paths: &[&str]) -> bool {
        let tree = &mut self.tree;
        let idx_of = |path: &&str| {
            self.sources.iter().position(|source| source.path.as_deref() == Some(path))
        };
        let Some(mut pending) = paths.iter().map(idx_of).collect::<Option<Vec<_>>>() else {
            return false;
        };
        let mut next = 0;
        while let Some(&idx) = pending.get(next) {
            pending.extend(&tree.branches[idx].children);
            next += 1;
        }
        let mut parents = HashMap::new();
        let mut owners = HashMap::new();
        for (idx, branch) in tree.branches.iter().enumerate() {
            parents.extend(branch.children.iter().map(|&child| (child, idx)));
            owners.extend(branch.leaves.iter().map(|&leaf| (leaf, idx)));
        }
        let mut is_kept = vec![false; tree.branches.len()];
        while let Some(idx) = pending.pop() {
            if std::mem::replace(&mut is_kept[idx], true) {
                continue;
            }
            let branch = &tree.branches[idx];
            let counters = branch.leaves.iter().filter_map(|&leaf| tree.leaves[leaf].counter);
            pending.extend(counters.filter_map(|leaf| owners.get(&leaf)).chain(parents.get(&idx)));
            if let BranchKind::Element(element) = &branch.kind {
                pending.extend(element.counters.iter().flatten());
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

    /// Whether the baskets of `other` can be appended to this tree's.
    pub(crate) fn can_continue_with(&self, other: &Self) -> bool {
        self.is_whole() && other.is_whole() && self.storage_by_path() == other.storage_by_path()
    }

    /// Whether `later` has all of this tree's baskets, as a tree has those of its autosaved
    /// backups.
    pub(crate) fn is_backup_of(&self, later: &Self) -> bool {
        let offsets = self.basket_offsets();
        let shares_baskets = !offsets.is_empty() && offsets.is_subset(&later.basket_offsets());
        self.num_entries() == 0 || (shares_baskets && self.num_entries() <= later.num_entries())
    }

    fn basket_offsets(&self) -> HashSet<u64> {
        let offset = |basket: &SourceBasket| match basket.place {
            SourcePlace::Stored { offset, .. } => Some(offset),
            SourcePlace::Embedded(_) => None,
        };
        self.sources.iter().flat_map(|source| &source.baskets).filter_map(offset).collect()
    }

    /// Whether the tree is fully described, and each of its kept branches has all its entries.
    fn is_whole(&self) -> bool {
        let has_all_entries = |(_, branch): (&str, &Branch)| {
            (branch.first_entry, branch.num_entries) == (0, self.tree.num_entries)
        };
        self.is_described && self.kept().all(has_all_entries)
    }

    fn kept(&self) -> impl Iterator<Item = (&str, &Branch)> {
        let pairs = self.sources.iter().zip(&self.tree.branches);
        pairs.filter_map(|(source, branch)| Some((source.path.as_deref()?, branch)))
    }

    /// Maps each branch's path to what decides how its baskets are read.
    fn storage_by_path<'a>(&'a self) -> HashMap<&'a str, impl PartialEq> {
        let of_branch = |(idx, source): (usize, &'a BranchSource)| {
            let storage = (self.tree.storage_of(idx), self.tree.branches[idx].io_features);
            Some((source.path.as_deref()?, storage))
        };
        self.sources.iter().enumerate().filter_map(of_branch).collect()
    }
}
