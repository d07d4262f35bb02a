//! The description of a tree that is being written or copied: its branches, leaves and clusters.

use std::collections::HashMap;

use skirret_column::DType;

use super::attachments::Attachments;

/// The values of `fType` for the branch that counts the items of a split collection.
pub(super) const COLLECTIONS: [i32; 2] = [3, 4];
/// The value of `fStreamerType` for a member that counts the items of another.
const COUNTER: i32 = 6;

/// ROOT's default `fEntryOffsetLen`.
pub(super) const DEFAULT_TABLE_LEN: i32 = 1000;

/// The members of a `TTree`. Branches and leaves refer to each other by their indices.
#[derive(Clone, Default)]
pub(super) struct Tree {
    pub title: String,
    pub weight: f64,
    /// `TNtuple` or `TNtupleD`. None for a `TTree`.
    pub ntuple_class: Option<String>,
    pub attachments: Attachments,
    pub num_entries: u64,
    /// For each group of equally large clusters, its end and their size, or zero if that is not
    /// known.
    pub cluster_ranges: Vec<(u64, u64)>,
    /// Indices into `branches`.
    pub top_branches: Vec<usize>,
    pub branches: Vec<Branch>,
    pub leaves: Vec<Leaf>,
    /// Indices into `leaves`, as the tree lists them.
    pub listed_leaves: Vec<usize>,
}

/// The members of a `TBranch`, or of a class that derives from it.
#[derive(Clone, Default)]
pub(super) struct Branch {
    pub name: String,
    pub title: String,
    pub bits: u32,
    pub kind: BranchKind,
    pub compression: u32,
    pub basket_size: i32,
    /// ROOT's `fEntryOffsetLen`: zero unless its baskets have offset tables.
    pub table_len: i32,
    pub io_features: u8,
    pub offset: i32,
    pub split_level: i32,
    pub children: Vec<usize>,
    pub leaves: Vec<usize>,
    pub first_entry: u64,
    pub num_entries: u64,
    /// The size of its largest collection.
    pub maximum: i32,
    pub baskets: Vec<WrittenBasket>,
}

/// The class of a branch: `TBranch`, `TBranchElement` or `TBranchObject`.
#[derive(Clone, Default, PartialEq)]
pub(super) enum BranchKind {
    #[default]
    Leaves,
    Element(Element),
    /// One object of this class, not split.
    Object(String),
}

/// The members that `TBranchElement` adds to `TBranch`.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Element {
    pub class: String,
    pub parent_class: String,
    pub clones_class: String,
    pub checksum: u32,
    pub class_version: i16,
    pub id: i32,
    pub type_code: i32,
    pub streamer_type: i32,
    /// The indices of the branches `fBranchCount` and `fBranchCount2`.
    pub counters: [Option<usize>; 2],
}

/// A basket that is in the file.
#[derive(Clone, Copy)]
pub(super) struct WrittenBasket {
    pub offset: u64,
    pub stored_len: u32,
    pub unpacked_len: u32,
    pub num_entries: u64,
}

/// The members of a `TLeaf`, or of a class that derives from it.
#[derive(Clone, Default)]
pub(super) struct Leaf {
    pub class: String,
    pub version: u16,
    pub name: String,
    /// Its name with its dimensions, such as `x[n][3]`.
    pub title: String,
    pub len: i32,
    pub width: i32,
    pub offset: i32,
    pub is_counter: bool,
    pub is_unsigned: bool,
    pub counter: Option<usize>,
    /// The largest count of a counter, or the longest string. ROOT sizes its buffers by it.
    pub maximum: i64,
    /// The id and the type of a `TLeafElement`.
    pub element: [i32; 2],
    /// Whether the entries of a `TLeafObject` start with their class.
    pub is_virtual: bool,
}

impl Leaf {
    pub(super) fn class_for(dtype: DType) -> &'static str {
        match dtype {
            DType::Bool => "TLeafO",
            DType::I8 | DType::U8 => "TLeafB",
            DType::I16 | DType::U16 => "TLeafS",
            DType::I32 | DType::U32 => "TLeafI",
            DType::I64 | DType::U64 => "TLeafL",
            DType::F32 => "TLeafF",
            DType::F64 => "TLeafD",
        }
    }

    /// Returns the size of a leaf class's `fMinimum` and of its `fMaximum`. None if it has neither.
    pub(super) fn limit_width(class: &str) -> Option<usize> {
        Some(match class.strip_prefix("TLeaf")? {
            "O" | "B" => 1,
            "S" => 2,
            "F16" => 3,
            "I" | "F" | "C" | "D32" => 4,
            "L" | "G" | "D" => 8,
            _ => return None,
        })
    }
}

impl Tree {
    /// Adds entries in clusters of `size`, of which the last may be shorter.
    pub(super) fn add_clusters(&mut self, num_entries: u64, size: u64) {
        let start = self.cluster_ranges.iter().nth_back(1).map_or(0, |(end, _)| *end);
        self.num_entries += num_entries;
        match self.cluster_ranges.last_mut() {
            _ if num_entries == 0 => {}
            Some((end, last_size))
                if (*end - start).checked_rem(*last_size) == Some(0)
                    && (size == *last_size || num_entries <= size.min(*last_size)) =>
            {
                *end = self.num_entries;
            }
            _ => self.cluster_ranges.push((self.num_entries, size)),
        }
    }

    /// Returns all that decides how the baskets of a branch are read, to compare with another's.
    pub(super) fn storage_of(&self, branch_idx: usize) -> impl PartialEq {
        let branch = &self.branches[branch_idx];
        let of_leaf = |&idx: &usize| {
            let Leaf { class, title, len, is_unsigned, element, is_virtual, .. } =
                &self.leaves[idx];
            // The length of a string's leaf is that of its longest string.
            (class, title, (class != "TLeafC").then_some(len), is_unsigned, element, is_virtual)
        };
        let mut kind = branch.kind.clone();
        let mut counters = [None; 2];
        if let BranchKind::Element(element) = &mut kind {
            let idxs = std::mem::take(&mut element.counters);
            counters = idxs.map(|idx| idx.map(|idx| &self.branches[idx].name));
        }
        let leaves: Vec<_> = branch.leaves.iter().map(of_leaf).collect();
        (kind, counters, leaves, branch.table_len != 0)
    }

    /// Raises the maxima of a branch and its leaves to cover those of a branch of `other`.
    pub(super) fn raise_maxima(&mut self, branch_idx: usize, other: &Self, other_idx: usize) {
        let branch = &mut self.branches[branch_idx];
        let other_branch = &other.branches[other_idx];
        branch.maximum = branch.maximum.max(other_branch.maximum);
        for (&leaf_idx, &other_leaf_idx) in branch.leaves.iter().zip(&other_branch.leaves) {
            let leaf = &mut self.leaves[leaf_idx];
            let other_leaf = &other.leaves[other_leaf_idx];
            leaf.maximum = leaf.maximum.max(other_leaf.maximum);
            leaf.len = leaf.len.max(other_leaf.len);
        }
    }

    /// Adds the top-level branch `name` of `original`, without its baskets. Returns the indices of the
    /// new branches that hold baskets, in the order of the [verbatim](super::verbatim) members.
    pub(super) fn adopt(&mut self, original: &Self, name: &str) -> Option<Vec<usize>> {
        let mut tops = original.top_branches.iter().copied();
        let mut pending = vec![tops.find(|&idx| original.branches[idx].name == name)?];
        let mut adopted = Vec::new();
        while let Some(idx) = pending.pop() {
            adopted.push(idx);
            pending.extend(original.branches[idx].children.iter().rev());
        }
        let leaves: Vec<_> =
            adopted.iter().flat_map(|&idx| &original.branches[idx].leaves).copied().collect();
        let branch_idxs: HashMap<_, _> =
            adopted.iter().copied().zip(self.branches.len()..).collect();
        let leaf_idxs: HashMap<_, _> = leaves.iter().copied().zip(self.leaves.len()..).collect();
        let new_branch = |idx: usize| branch_idxs.get(&idx).copied();

        self.top_branches.push(self.branches.len());
        self.listed_leaves
            .extend(original.listed_leaves.iter().filter_map(|idx| leaf_idxs.get(idx)));
        for leaf in leaves.iter().map(|&idx| &original.leaves[idx]) {
            let counter = leaf.counter.and_then(|idx| leaf_idxs.get(&idx).copied());
            self.leaves.push(Leaf { counter, ..leaf.clone() });
        }
        let mut with_baskets = Vec::new();
        for mut branch in adopted.iter().map(|&idx| original.branches[idx].clone()) {
            branch.children.iter_mut().for_each(|idx| *idx = branch_idxs[idx]);
            branch.leaves.iter_mut().for_each(|idx| *idx = leaf_idxs[idx]);
            if let BranchKind::Element(element) = &mut branch.kind {
                element.counters = element.counters.map(|idx| idx.and_then(new_branch));
            }
            if branch.children.is_empty() || branch.is_collection() {
                with_baskets.push(self.branches.len());
            }
            self.branches.push(Branch { first_entry: 0, num_entries: 0, ..branch });
        }
        Some(with_baskets)
    }
}

impl Branch {
    fn is_collection(&self) -> bool {
        matches!(&self.kind, BranchKind::Element(element) if COLLECTIONS.contains(&element.type_code))
    }

    /// Whether its entries are numbers by which ROOT sizes the buffers of other branches.
    pub(super) fn is_counter(&self) -> bool {
        self.is_collection()
            || matches!(&self.kind, BranchKind::Element(element) if element.streamer_type == COUNTER)
    }
}
#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_cluster_ends_its_range() {
        let mut tree = Tree::default();
        [10, 10, 7, 7, 9].into_iter().for_each(|size| tree.add_clusters(size, size));
        assert_eq!(tree.cluster_ranges, [(27, 10), (34, 7), (43, 9)]);
    }
}
