//! Writes the record of a tree from its description.

use skirret_codec::Compression;

use super::description::{
    Branch, BranchKind, DEFAULT_TABLE_LEN, Element, Leaf, Tree, WrittenBasket,
};
use crate::bytes::Put;
use crate::container::{ContainerWriter, split_path};
use crate::streamer::{ObjectWriter, Reference};
use crate::{Result, Sink};

/// ROOT's stand-in for no limit on the entries.
const MAX_ENTRIES: i64 = 1_000_000_000_000;
impl Tree {
    /// Writes the tree's record to `path`. Its baskets must be in the file already.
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
            return container.add_object(path, "TTree", &self.title, compression, write_tree);
        };
        container.add_object(path, class, &self.title, compression, |out| {
            out.members(class, |out| {
                write_tree(out);
                out.be(self.top_branches.len() as i32);
            });
        })
    }
}

/// Sums the sizes of baskets before and after compression.
fn total_bytes<'a>(baskets: impl Iterator<Item = &'a WrittenBasket>) -> [u64; 2] {
    baskets.fold([0, 0], |[unpacked, stored], basket| {
        [unpacked + u64::from(basket.unpacked_len), stored + u64::from(basket.stored_len)]
    })
}

/// Writes each branch and leaf where it is first pointed to, and a reference to it afterwards.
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
        // ROOT lists all cluster ranges but the last, whose cluster size is the setting
        // `AutoFlush`.
        let (open, closed) = tree.cluster_ranges.split_last().unwrap_or((&(0, 0), &[]));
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
        const MIN_SLOTS: usize = 10;
        let baskets = &branch.baskets;
        let num_slots = MIN_SLOTS.max(baskets.len() + 1);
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
