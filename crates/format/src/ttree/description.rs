//! What a tree's record says, and how it is written.

use skirret_codec::Compression;
use skirret_column::DType;

use super::Attachments;
use crate::bytes::Put;
use crate::container_writer::split_path;
use crate::streamer::{ObjectWriter, Reference};
use crate::{ContainerWriter, Result, Sink};

/// ROOT's stand-in for no limit on the entries.
const MAX_ENTRIES: i64 = 1_000_000_000_000;
pub(super) const DEFAULT_TABLE_LEN: i32 = 1000;

#[derive(Clone, Default)]
pub(super) struct Tree {
    pub title: String,
    pub weight: f64,
    /// `TNtuple` or `TNtupleD`. None for a `TTree`.
    pub ntuple_class: Option<String>,
    pub attachments: Attachments,
    pub num_entries: u64,
    /// For each run of equal clusters, its end and their size, or zero if that is not known.
    pub cluster_runs: Vec<(u64, u64)>,
    /// Indices into `branches`.
    pub top_branches: Vec<usize>,
    pub branches: Vec<Branch>,
    pub leaves: Vec<Leaf>,
    /// Indices into `leaves`, as the tree lists them.
    pub listed_leaves: Vec<usize>,
}

#[derive(Clone, Default)]
pub(super) struct Branch {
    pub name: String,
    pub title: String,
    pub bits: u32,
    pub kind: BranchKind,
    pub compression: u32,
    pub basket_size: i32,
    /// Zero unless its baskets say where their entries start.
    pub table_len: i32,
    pub io_features: u8,
    pub offset: i32,
    pub split_level: i32,
    pub children: Vec<usize>,
    pub leaves: Vec<usize>,
    pub first_entry: u64,
    pub num_entries: u64,
    /// The longest of its collections.
    pub maximum: i32,
    pub baskets: Vec<WrittenBasket>,
}

#[derive(Clone, Default, PartialEq)]
pub(super) enum BranchKind {
    #[default]
    Leaves,
    Element(Element),
    /// One object of this class, not split.
    Object(String),
}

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
    /// Indices of branches.
    pub counters: [Option<usize>; 2],
}

#[derive(Clone, Copy)]
pub(super) struct WrittenBasket {
    pub offset: u64,
    pub stored_len: u32,
    pub unpacked_len: u32,
    pub num_entries: u64,
}

#[derive(Clone, Default)]
pub(super) struct Leaf {
    pub class: String,
    pub version: u16,
    pub name: String,
    /// With its dimensions.
    pub title: String,
    pub len: i32,
    pub width: i32,
    pub offset: i32,
    pub is_counter: bool,
    pub is_unsigned: bool,
    pub counter: Option<usize>,
    /// ROOT sizes its buffers by this, for a counter or a string.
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

    /// The size of its minimum and of its maximum, if it is a class that has those.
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
        let start = self.cluster_runs.iter().nth_back(1).map_or(0, |(end, _)| *end);
        self.num_entries += num_entries;
        match self.cluster_runs.last_mut() {
            _ if num_entries == 0 => {}
            Some((end, last_size))
                if (*end - start).checked_rem(*last_size) == Some(0)
                    && (size == *last_size || num_entries <= size.min(*last_size)) =>
            {
                *end = self.num_entries;
            }
            _ => self.cluster_runs.push((self.num_entries, size)),
        }
    }

    pub(super) fn write(
        &self,
        container: &mut ContainerWriter<impl Sink>,
        path: &str,
        compression: Compression,
    ) -> Result<()> {
        let mut serializer = Serializer {
            tree: self,
            branch_references: vec![None; self.branches.len()],
            leaf_references: vec![None; self.leaves.len()],
        };
        let mut write_tree = |out: &mut ObjectWriter| {
            out.members("TTree", |out| serializer.tree(out, split_path(path).1));
        };
        let Some(class) = &self.ntuple_class else {
            return container.add_object(path, ("TTree", &self.title), compression, write_tree);
        };
        container.add_object(path, (class, &self.title), compression, |out| {
            out.members(class, |out| {
                write_tree(out);
                out.be(self.top_branches.len() as i32);
            });
        })
    }

    /// What decides how the baskets of a branch are read.
    pub(super) fn storage_of(&self, branch_idx: usize) -> impl PartialEq {
        let branch = &self.branches[branch_idx];
        let of_leaf = |&idx: &usize| {
            let Leaf { class, title, len, is_unsigned, element, is_virtual, .. } =
                &self.leaves[idx];
            // The length of a string's leaf is that of its longest string.
            (class, title, (class != "TLeafC").then_some(len), is_unsigned, element, is_virtual)
        };
        let (mut kind, mut counters) = (branch.kind.clone(), [None; 2]);
        if let BranchKind::Element(element) = &mut kind {
            let idxs = std::mem::take(&mut element.counters);
            counters = idxs.map(|idx| idx.map(|idx| &self.branches[idx].name));
        }
        let leaves: Vec<_> = branch.leaves.iter().map(of_leaf).collect();
        (kind, counters, leaves, branch.table_len != 0)
    }

    /// Lets a branch and its leaves make room for the entries of one of `other`.
    pub(super) fn raise_maxima(&mut self, branch_idx: usize, other: &Self, other_idx: usize) {
        let (own, theirs) = (&mut self.branches[branch_idx], &other.branches[other_idx]);
        own.maximum = own.maximum.max(theirs.maximum);
        for (&own, &theirs) in own.leaves.iter().zip(&theirs.leaves) {
            let (own, theirs) = (&mut self.leaves[own], &other.leaves[theirs]);
            (own.maximum, own.len) = (own.maximum.max(theirs.maximum), own.len.max(theirs.len));
        }
    }
}

/// The bytes of these baskets before and after compression.
fn total_bytes<'a>(baskets: impl Iterator<Item = &'a WrittenBasket>) -> [u64; 2] {
    baskets.fold([0, 0], |[unpacked, stored], basket| {
        [unpacked + u64::from(basket.unpacked_len), stored + u64::from(basket.stored_len)]
    })
}

/// Writes each object where it is first pointed to.
struct Serializer<'a> {
    tree: &'a Tree,
    branch_references: Vec<Option<Reference>>,
    leaf_references: Vec<Option<Reference>>,
}

impl Serializer<'_> {
    fn tree(&mut self, out: &mut ObjectWriter, name: &str) {
        const AUTO_SAVE: i64 = -300_000_000;
        const AUTO_FLUSH: i64 = -30_000_000;
        const ESTIMATE: i64 = 1_000_000;
        const SCAN_FIELD: i32 = 25;
        let tree = self.tree;
        // The last run stays open, and the size of its clusters is the setting `AutoFlush`.
        let (open, closed) = tree.cluster_runs.split_last().unwrap_or((&(0, 0), &[]));
        let auto_flush = if open.1 > 0 { open.1 as i64 } else { AUTO_FLUSH };
        let bytes = total_bytes(tree.branches.iter().flat_map(|branch| &branch.baskets));

        out.named(name, &tree.title, 0);
        out.attributes();
        out.numbers([tree.num_entries, bytes[0], bytes[1], 0, bytes[1] * u64::from(open.1 > 0)]);
        out.be(tree.weight);
        out.numbers([0, SCAN_FIELD, 0, DEFAULT_TABLE_LEN, closed.len() as i32]);
        out.numbers([MAX_ENTRIES, MAX_ENTRIES, 0, AUTO_SAVE, auto_flush, ESTIMATE]);
        out.counted_array(closed.iter().map(|(end, _)| end - 1));
        out.counted_array(closed.iter().map(|(_, size)| *size));
        out.io_features(0);
        out.object_array(tree.top_branches.iter(), |out, &idx| self.branch_pointer(out, Some(idx)));
        out.object_array(tree.listed_leaves.iter(), |out, &idx| self.leaf_pointer(out, Some(idx)));
        tree.attachments.write(out);
    }

    fn branch_pointer(&mut self, out: &mut ObjectWriter, idx: Option<usize>) {
        let Some(idx) = idx else { return out.null() };
        if let Some(reference) = self.branch_references[idx] {
            return out.earlier(reference);
        }
        self.branch_references[idx] = Some(out.next_reference());
        let branch = &self.tree.branches[idx];
        match &branch.kind {
            BranchKind::Leaves => out.pointer("TBranch", |out| self.branch(out, branch)),
            BranchKind::Object(class) => out.pointer("TBranchObject", |out| {
                out.framed(1, |out| {
                    self.branch(out, branch);
                    out.string(class);
                });
            }),
            BranchKind::Element(element) => out.pointer("TBranchElement", |out| {
                out.members("TBranchElement", |out| self.element(out, branch, element));
            }),
        }
    }

    fn element(&mut self, out: &mut ObjectWriter, branch: &Branch, element: &Element) {
        self.branch(out, branch);
        for class in [&element.class, &element.parent_class, &element.clones_class] {
            out.string(class);
        }
        out.be(element.checksum);
        out.be(element.class_version);
        out.numbers([element.id, element.type_code, element.streamer_type, branch.maximum]);
        element.counters.iter().for_each(|&counter| self.branch_pointer(out, counter));
    }

    fn branch(&mut self, out: &mut ObjectWriter, branch: &Branch) {
        const FEWEST_SLOTS: usize = 10;
        let baskets = &branch.baskets;
        let num_slots = FEWEST_SLOTS.max(baskets.len() + 1);
        let in_slots = |number: fn(&WrittenBasket) -> u64| {
            (0..num_slots).map(move |idx| baskets.get(idx).map_or(0, number))
        };
        let mut starts = vec![0; num_slots];
        starts[0] = branch.first_entry;
        for (idx, basket) in baskets.iter().enumerate() {
            starts[idx + 1] = starts[idx] + basket.num_entries;
        }
        out.members("TBranch", |out| {
            out.named(&branch.name, &branch.title, branch.bits);
            out.fill_attributes();
            out.be(branch.compression);
            out.numbers([branch.basket_size, branch.table_len, baskets.len() as i32]);
            out.be(branch.first_entry + branch.num_entries);
            out.io_features(branch.io_features);
            out.numbers([branch.offset, num_slots as i32, branch.split_level]);
            out.numbers([branch.num_entries, branch.first_entry]);
            out.numbers(total_bytes(baskets.iter()));
            out.object_array(branch.children.iter(), |out, &idx| {
                self.branch_pointer(out, Some(idx))
            });
            out.object_array(branch.leaves.iter(), |out, &idx| self.leaf_pointer(out, Some(idx)));
            out.object_array(0..baskets.len() + 1, |out, _| out.null());
            out.counted_array(in_slots(|basket| basket.stored_len.into()).map(|len| len as u32));
            out.counted_array(starts.into_iter());
            out.counted_array(in_slots(|basket| basket.offset));
            out.string("");
        });
    }

    fn leaf_pointer(&mut self, out: &mut ObjectWriter, idx: Option<usize>) {
        let Some(idx) = idx else { return out.null() };
        if let Some(reference) = self.leaf_references[idx] {
            return out.earlier(reference);
        }
        self.leaf_references[idx] = Some(out.next_reference());
        let leaf = &self.tree.leaves[idx];
        out.needs_description_of(&leaf.class);
        out.pointer(&leaf.class, |out| out.framed(leaf.version, |out| self.leaf(out, leaf)));
    }

    fn leaf(&mut self, out: &mut ObjectWriter, leaf: &Leaf) {
        out.members("TLeaf", |out| {
            out.named(&leaf.name, &leaf.title, 0);
            out.numbers([leaf.len, leaf.width, leaf.offset]);
            out.numbers([leaf.is_counter, leaf.is_unsigned].map(u8::from));
            self.leaf_pointer(out, leaf.counter);
        });
        match Leaf::limit_width(&leaf.class) {
            Some(width) => {
                for limit in [0, leaf.maximum] {
                    out.extend(&limit.to_be_bytes()[8 - width..]);
                }
            }
            None if leaf.class == "TLeafObject" => out.push(leaf.is_virtual.into()),
            None => out.numbers(leaf.element),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_cluster_ends_its_run() {
        let mut tree = Tree::default();
        [10, 10, 7, 7, 9].into_iter().for_each(|size| tree.add_clusters(size, size));
        assert_eq!(tree.cluster_runs, [(27, 10), (34, 7), (43, 9)]);
    }
}
