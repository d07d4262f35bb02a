//! Writes a tree from arrays: a branch for each, and one basket for each branch and cluster.

use std::ops::Range;

use skirret_column::{Array, DType, Field, Type, parallel};

use super::basket_buffer::{BasketBuffer, EntryKind};
use super::basket_queue::{BasketQueue, QueuedBasket};
use super::description::{Branch, DEFAULT_TABLE_LEN, Leaf, Tree};
use super::new_branch::{DEFAULT_BASKET_BYTES, as_object, describe, leaf_shape};
use super::stored::StoredTree;
use super::verbatim::is_verbatim;
use crate::columnar::Storage;
use crate::container::{ContainerWriter, split_path};
use crate::record::Label;
use crate::streamer::Catalogue;
use crate::{Error, Result, Sink};

/// A cluster stays in memory until it ends, so it gets this much for each branch, within
/// `CLUSTER_BYTES`.
const BRANCH_BYTES: usize = 1 << 20;
const CLUSTER_BYTES: Range<usize> = 24 << 20..64 << 20;
/// A cluster also ends when one of its baskets is this large: a larger one compresses no better,
/// and leaves a reader's threads less to share.
const MAX_BASKET_BYTES: usize = 8 << 20;
/// Writes a TTree, a batch of arrays at a time.
pub(crate) struct TreeWriter {
    path: String,
    tree: Tree,
    /// The streamer records of any of ROOT's vectors that it holds.
    classes: Catalogue,
    storage: Storage,
    /// One buffer for each branch that has baskets, and the indices of those branches.
    buffers: Vec<BasketBuffer>,
    branch_idxs: Vec<usize>,
    buffered_entries: usize,
    queue: BasketQueue,
}

impl TreeWriter {
    /// Returns the type that `ty` is stored as: `std::vector`s where no leaf can hold it. None if a
    /// tree cannot hold it.
    pub(crate) fn stored_type(ty: &Type, is_counted: bool) -> Option<Type> {
        match ty {
            ty if leaf_shape(ty).is_some() || is_verbatim(ty) => Some(ty.clone()),
            Type::List(items) if is_counted && leaf_shape(items).is_some() => Some(ty.clone()),
            _ => as_object(ty),
        }
    }

    /// Describes the branches for `fields`. Those of verbatim fields are taken from `original`.
    pub(crate) fn new(
        path: &str,
        title: &str,
        fields: &[Field],
        storage: Storage,
        original: Option<&StoredTree>,
    ) -> Result<Self> {
        let mut tree = Tree { title: title.into(), weight: 1.0, ..Tree::default() };
        let mut buffers = Vec::new();
        let mut classes = Catalogue::default();
        let mut first_leaf_idxs = Vec::new();
        for field in fields {
            first_leaf_idxs.push(tree.leaves.len());
            if is_verbatim(&field.ty) {
                let adopted = original.and_then(|original| tree.adopt(&original.tree, &field.name));
                let is_whole = |idxs: &Vec<_>| matches!(&field.ty, Type::Record(record) if record.fields.len() == idxs.len());
                let changed =
                    || Error::corrupt(format_args!("the branch \"{}\" has changed", field.name));
                for idx in adopted.filter(is_whole).ok_or_else(changed)? {
                    let has_table = tree.branches[idx].table_len != 0;
                    buffers.push((idx, BasketBuffer::new(EntryKind::Verbatim { has_table })));
                }
                continue;
            }
            let (mut branch, leaf, kind) = describe(field, fields);
            let counter = leaf.counter.map(|field_idx| first_leaf_idxs[field_idx]);
            if let Some(counter) = counter {
                tree.leaves[counter].is_counter = true;
            }
            if !field.description.is_empty() {
                branch.title.clone_from(&field.description);
            }
            classes.add_vectors(&field.ty);
            buffers.push((tree.branches.len(), BasketBuffer::new(kind)));
            tree.top_branches.push(tree.branches.len());
            tree.listed_leaves.push(tree.leaves.len());
            tree.branches.push(Branch {
                name: field.name.clone(),
                basket_size: storage.basket_bytes.unwrap_or(DEFAULT_BASKET_BYTES).min(1 << 30)
                    as i32,
                table_len: if matches!(kind, EntryKind::Fixed(_)) { 0 } else { DEFAULT_TABLE_LEN },
                leaves: vec![tree.leaves.len()],
                ..branch
            });
            tree.leaves.push(Leaf { name: field.name.clone(), version: 1, counter, ..leaf });
        }
        tree.branches
            .iter_mut()
            .for_each(|branch| branch.compression = storage.compression.setting());
        let (branch_idxs, buffers) = buffers.into_iter().unzip();
        let queue = BasketQueue::new(storage.threads);
        Ok(Self {
            path: path.into(),
            tree,
            classes,
            storage,
            buffers,
            branch_idxs,
            buffered_entries: 0,
            queue,
        })
    }

    pub(crate) fn extend(
        &mut self,
        container: &mut ContainerWriter<impl Sink>,
        arrays: &[Array],
    ) -> Result<()> {
        let of_branches = |array: &Array| match array {
            Array::Record { fields, .. } if is_verbatim(&Type::of(array)) => {
                fields.iter().map(|(_, entries)| entries.clone()).collect()
            }
            _ => vec![array.clone()],
        };
        let arrays = &arrays.iter().flat_map(of_branches).collect::<Vec<_>>();
        self.note_maxima(arrays);
        let len = arrays[0].len();
        let mut first = 0;
        while first < len {
            let room = self.room(arrays);
            let entries = first..len.min(first.saturating_add(room));
            let work = self.buffers.iter_mut().zip(arrays).collect();
            // A few entries are not worth a thread.
            let threads = self.storage.threads.min(entries.len() * arrays.len() / 100_000);
            parallel::map(threads, work, |(buffer, array)| buffer.append(array, entries.clone()));
            self.buffered_entries += entries.len();
            if entries.len() == room {
                self.end_cluster(container)?;
            }
            first = entries.end;
        }
        Ok(())
    }

    /// Raises the maxima of counters, by which ROOT sizes its buffers.
    fn note_maxima(&mut self, arrays: &[Array]) {
        for (&branch_idx, array) in self.branch_idxs.iter().zip(arrays) {
            let branch = &mut self.tree.branches[branch_idx];
            match array {
                Array::Numbers(counts) if self.tree.leaves[branch.leaves[0]].is_counter => {
                    let leaf = &mut self.tree.leaves[branch.leaves[0]];
                    leaf.maximum = counts
                        .cast(DType::I64)
                        .as_slice()
                        .iter()
                        .copied()
                        .fold(leaf.maximum, i64::max);
                }
                Array::Record { fields, .. } if branch.is_counter() => {
                    let Array::Text { bytes, .. } = &fields[0].1 else {
                        unreachable!("it is verbatim")
                    };
                    let counts =
                        bytes.bytes().as_chunks().0.iter().copied().map(i32::from_be_bytes);
                    branch.maximum = counts.fold(branch.maximum, i32::max);
                }
                _ => {}
            }
        }
    }

    /// Estimates how many more entries like those of `arrays` fit in the cluster.
    fn room(&self, arrays: &[Array]) -> usize {
        if let Some(entries) = self.storage.cluster_entries {
            return entries.max(1) - self.buffered_entries;
        }
        let entries_until = |limit: usize, used: usize, array_bytes: usize| {
            (limit.saturating_sub(used) as f64 * arrays[0].len() as f64 / array_bytes as f64)
                as usize
        };
        let sizes = || self.buffers.iter().map(BasketBuffer::num_bytes);
        let default_bytes =
            (self.buffers.len() * BRANCH_BYTES).clamp(CLUSTER_BYTES.start, CLUSTER_BYTES.end);
        let cluster_room = entries_until(
            self.storage.cluster_bytes.unwrap_or(default_bytes),
            sizes().sum(),
            arrays.iter().map(Array::num_bytes).sum(),
        );
        let basket_rooms = sizes().zip(arrays);
        let basket_rooms = basket_rooms
            .map(|(used, array)| entries_until(MAX_BASKET_BYTES, used, array.num_bytes()));
        basket_rooms.fold(cluster_room, usize::min).max(1)
    }

    fn end_cluster(&mut self, container: &mut ContainerWriter<impl Sink>) -> Result<()> {
        let Self { path, tree, storage, buffers, branch_idxs, queue, .. } = self;
        let num_entries = std::mem::take(&mut self.buffered_entries) as u64;
        tree.add_clusters(num_entries, num_entries);
        tree.branches.iter_mut().for_each(|branch| branch.num_entries += num_entries);
        for (&mut branch_idx, buffer) in branch_idxs.iter_mut().zip(buffers) {
            let branch = &tree.branches[branch_idx];
            let label = Label { class: "TBasket", name: &branch.name, title: split_path(path).1 };
            let max_bytes = storage.basket_bytes.unwrap_or(usize::MAX).min(1 << 29);
            for (record, num_entries) in buffer.take_baskets(label, max_bytes)? {
                let compression = Some(storage.compression);
                queue.push(QueuedBasket { branch_idx, record, num_entries, compression });
            }
        }
        if queue.is_full() { queue.flush(container, &mut tree.branches) } else { Ok(()) }
    }

    pub(crate) fn finish(mut self, container: &mut ContainerWriter<impl Sink>) -> Result<()> {
        self.end_cluster(container)?;
        self.queue.flush(container, &mut self.tree.branches)?;
        container.describe(&self.classes);
        self.tree.write(container, &self.path, self.storage.compression)
    }
}
