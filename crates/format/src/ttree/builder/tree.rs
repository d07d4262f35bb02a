//! The state of a tree that is being built, and appending entries to it.
//!
//! Its full baskets wait in a *spool*: a file that only grows, and that lists no objects.

use skirret_codec::Compression;
use skirret_column::{Array, DType};

use crate::bytes::Put;
use crate::container::ContainerWriter;
use crate::record::Label;
use crate::streamer::Catalogue;
use crate::ttree::basket_buffer::{BasketBuffer, EntryKind};
use crate::ttree::basket_queue::{BasketQueue, QueuedBasket};
use crate::ttree::description::{BranchKind, Leaf, Tree, WrittenBasket};
use crate::ttree::encoder::{Encoder, put_numbers, texts};
use crate::ttree::summary::{BasketTotals, BranchSummary};
use crate::{Error, ErrorKind, Result, Sink};

const DEFAULT_CLUSTER_BYTES: usize = 16 << 20;
/// A larger basket compresses no better, and leaves a reader's threads less to share.
const MAX_BASKET_BYTES: usize = 4 << 20;

/// A TTree that is being filled, branch by branch.
pub struct TreeBuilder<S> {
    /// The description, with the baskets that are in the spool and the entries of closed clusters.
    pub(super) tree: Tree,
    name: String,
    pub(super) num_entries: u64,
    pub(super) classes: Catalogue,
    /// For each branch, the entries that follow those in the spool.
    pub(super) open_baskets: Vec<BasketBuffer>,
    /// For each branch that still exists, its [path](crate::Column::path).
    pub(super) paths: Vec<Option<String>>,
    pub(super) spool: ContainerWriter<S>,
    pub(super) saved: Saved,
    pub compression: Compression,
    pub threads: usize,
    /// A cluster ends once its baskets take this much together.
    pub cluster_bytes: usize,
}

/// The baskets that were written to the file in which the tree was last saved.
#[derive(Default)]
pub(super) struct Saved {
    /// The file's UUID.
    pub file: [u8; 16],
    /// For each branch, its first baskets as they lie in that file.
    pub baskets: Vec<Vec<WrittenBasket>>,
}

impl<S: Sink> TreeBuilder<S> {
    /// Starts a tree without branches, whose full baskets go to `spool`.
    pub fn new(name: &str, spool: S, compression: Compression) -> Result<Self> {
        Ok(Self {
            tree: Tree::default(),
            name: name.into(),
            num_entries: 0,
            classes: Catalogue::default(),
            open_baskets: Vec::new(),
            paths: Vec::new(),
            spool: ContainerWriter::create(spool, "", "", compression)?,
            saved: Saved::default(),
            compression,
            threads: 1,
            cluster_bytes: DEFAULT_CLUSTER_BYTES,
        })
    }

    /// Describes each branch, followed by its sub-branches. Open baskets count towards the unpacked
    /// size.
    pub fn summaries(&self) -> Vec<BranchSummary> {
        self.tree.summaries(|idx| {
            let baskets = &self.tree.branches[idx].baskets;
            BasketTotals {
                count: baskets.len(),
                unpacked_bytes: baskets
                    .iter()
                    .map(|basket| u64::from(basket.unpacked_len))
                    .sum::<u64>()
                    + self.open_baskets[idx].num_bytes() as u64,
                stored_bytes: baskets.iter().map(|basket| u64::from(basket.stored_len)).sum(),
            }
        })
    }

    fn branch_idx(&self, path: &str) -> Result<usize> {
        let idx = self.paths.iter().position(|listed| listed.as_deref() == Some(path));
        idx.ok_or_else(|| misfit(format!("there is no branch {path}")))
    }

    /// Sets the title of the branch at `path`.
    pub fn set_title(&mut self, path: &str, title: &str) -> Result<()> {
        self.branch_idx(path).map(|idx| self.tree.branches[idx].title = title.into())
    }

    /// Appends entries to the branch at `path`, from an array for each leaf. The numbers of a leaf
    /// come as one flat list or array for each entry.
    pub fn append(&mut self, path: &str, arrays: &[Array]) -> Result<()> {
        let branch_idx = self.branch_idx(path)?;
        let Tree { branches, leaves, .. } = &mut self.tree;
        let branch = &mut branches[branch_idx];
        let num_entries = arrays.first().map_or(0, Array::len);
        if arrays.len() != branch.leaves.len()
            || arrays.iter().any(|array| array.len() != num_entries)
        {
            return Err(misfit(format!("the arrays do not fit the leaves of {path}")));
        }
        let basket = &mut self.open_baskets[branch_idx];
        if branch.kind == BranchKind::Leaves {
            branch
                .leaves
                .iter()
                .zip(arrays)
                .for_each(|(&idx, array)| note_maximum(leaves, idx, array));
            for entry in 0..num_entries {
                basket.push(0, |out| arrays.iter().for_each(|array| put_leaf(out, array, entry)));
            }
        } else {
            let encoder = Encoder::new(&arrays[0]);
            (0..num_entries).for_each(|entry| basket.push(0, |out| encoder.put_entry(out, entry)));
        }
        branch.num_entries += num_entries as u64;
        Ok(())
    }

    /// Sets the number of entries, once its branches have been given theirs.
    pub fn set_entries(&mut self, num_entries: u64, ends_cluster: bool) -> Result<()> {
        self.num_entries = num_entries;
        if num_entries < self.tree.num_entries {
            self.tree.cluster_ranges.clear();
            self.tree.num_entries = 0;
        }
        let num_bytes: usize = self.open_baskets.iter().map(BasketBuffer::num_bytes).sum();
        if ends_cluster || num_bytes > self.cluster_bytes { self.end_cluster() } else { Ok(()) }
    }

    /// Drops the entries, and keeps the branches.
    pub fn clear(&mut self) {
        for (branch, basket) in self.tree.branches.iter_mut().zip(&mut self.open_baskets) {
            branch.baskets.clear();
            branch.num_entries = 0;
            *basket = open_basket(branch.table_len);
        }
        self.tree.cluster_ranges.clear();
        self.tree.num_entries = 0;
        self.num_entries = 0;
        self.saved = Saved::default();
    }

    pub(super) fn end_cluster(&mut self) -> Result<()> {
        let size = self.num_entries - self.tree.num_entries;
        self.tree.add_clusters(size, size);
        self.spool_baskets(0)
    }

    /// Moves the open baskets of at least `min_bytes` into the spool.
    pub(super) fn spool_baskets(&mut self, min_bytes: usize) -> Result<()> {
        let mut queue = BasketQueue::new(self.threads);
        for branch_idx in 0..self.open_baskets.len() {
            if self.open_baskets[branch_idx].num_bytes() >= min_bytes {
                let empty = open_basket(self.tree.branches[branch_idx].table_len);
                let basket = std::mem::replace(&mut self.open_baskets[branch_idx], empty);
                self.enqueue(&mut queue, branch_idx, basket, self.compression)?;
            }
        }
        queue.flush(&mut self.spool, &mut self.tree.branches)
    }

    /// Cuts a branch's buffered entries into baskets, and adds them to `queue`.
    pub(super) fn enqueue(
        &self,
        queue: &mut BasketQueue,
        branch_idx: usize,
        mut basket: BasketBuffer,
        compression: Compression,
    ) -> Result<()> {
        let name = &self.tree.branches[branch_idx].name;
        let label = Label { class: "TBasket", name, title: &self.name };
        for (record, num_entries) in basket.take_baskets(label, MAX_BASKET_BYTES)? {
            let compression = Some(compression);
            queue.push(QueuedBasket { branch_idx, record, num_entries, compression });
        }
        Ok(())
    }
}

/// Makes an empty buffer for a branch with this `fEntryOffsetLen`.
pub(super) fn open_basket(table_len: i32) -> BasketBuffer {
    BasketBuffer::new(EntryKind::Verbatim { has_table: table_len != 0 })
}

fn put_leaf(out: &mut Vec<u8>, array: &Array, entry: usize) {
    match array {
        Array::Text { offsets, bytes } => {
            texts(offsets, bytes, entry..entry + 1).for_each(|text| out.string(text));
        }
        Array::List { offsets, items } => {
            let bounds = &offsets.as_slice::<i64>()[entry..];
            put_numbers(out, items, bounds[0] as usize..bounds[1] as usize);
        }
        _ => put_numbers(out, array, entry..entry + 1),
    }
}

/// Raises the largest count or the longest string that a leaf records, by which ROOT sizes its
/// buffers.
fn note_maximum(leaves: &mut [Leaf], leaf_idx: usize, array: &Array) {
    let Leaf { counter, len, is_counter, .. } = leaves[leaf_idx];
    let longest =
        |offsets: &[i64]| offsets.windows(2).map(|ends| ends[1] - ends[0]).max().unwrap_or(0);
    let (idx, maximum) = match (array, counter) {
        (Array::List { offsets, .. }, Some(counter)) => {
            (counter, longest(offsets.as_slice()) / i64::from(len.max(1)))
        }
        (Array::Text { offsets, .. }, _) => {
            let room = longest(offsets.as_slice()) + 1;
            leaves[leaf_idx].len = len.max(room as i32);
            (leaf_idx, room)
        }
        (Array::Numbers(counts), _) if is_counter => {
            (leaf_idx, counts.cast(DType::I64).as_slice().iter().copied().fold(0, i64::max))
        }
        _ => return,
    };
    leaves[idx].maximum = leaves[idx].maximum.max(maximum);
}

pub(super) fn misfit(problem: String) -> Error {
    Error::new(ErrorKind::InvalidInput, problem)
}
