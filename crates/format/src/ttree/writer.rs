//! Writes a tree from arrays: a branch for each, and one basket for each branch and cluster.

use std::ops::Range;

use skirret_column::{Array, DType, Field, MAX_ENTRY_ITEMS, Type, parallel};

use super::basket_buffer::{BasketBuffer, EntryKind};
use super::basket_queue::{BasketQueue, QueuedBasket};
use super::description::{Branch, BranchKind, DEFAULT_TABLE_LEN, Element, Leaf, Tree};
use super::stored::StoredTree;
use super::verbatim::is_verbatim;
use crate::container_writer::split_path;
use crate::record::Label;
use crate::streamer::vectors;
use crate::validity::MASK_PREFIX;
use crate::{Catalogue, ContainerWriter, Error, Result, Sink, Storage};

/// A cluster is in memory until it ends, so it has just so much for each branch, within limits.
const BRANCH_BYTES: usize = 1 << 20;
const CLUSTER_BYTES: Range<usize> = 24 << 20..64 << 20;
/// A cluster also ends when one of its baskets is this large: a larger one compresses no better,
/// and leaves a reader's threads less to share.
const LARGEST_BASKET: usize = 8 << 20;
pub(super) const ROOTS_BASKET_BYTES: usize = 32_000;
/// ROOT's `kDoNotUseBufferMap`. With it, a reader keeps its map of objects from entry to entry.
pub(super) const NEEDS_NO_MAP: u32 = 1 << 22;

pub(crate) struct TreeWriter {
    path: String,
    tree: Tree,
    /// Those of its vectors.
    classes: Catalogue,
    storage: Storage,
    /// One for each branch that has baskets, and the indices of those.
    buffers: Vec<BasketBuffer>,
    branch_idxs: Vec<usize>,
    buffered_entries: usize,
    queue: BasketQueue,
}

impl TreeWriter {
    /// What no leaf can hold is written as `std::vector`s.
    pub(crate) fn stored_type(ty: &Type, is_counted: bool) -> Option<Type> {
        match ty {
            ty if leaf_shape(ty).is_some() || is_verbatim(ty) => Some(ty.clone()),
            Type::List(items) if is_counted && leaf_shape(items).is_some() => Some(ty.clone()),
            _ => as_object(ty),
        }
    }

    /// `original` has the branches of any verbatim fields.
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
                let is_whole = |idxs: &Vec<_>| matches!(&field.ty, Type::Record(it) if it.fields.len() == idxs.len());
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
                basket_size: storage.basket_bytes.unwrap_or(ROOTS_BASKET_BYTES).min(1 << 30) as i32,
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
        let (len, mut first) = (arrays[0].len(), 0);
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

    /// How many more entries like those of `arrays` the cluster takes.
    fn room(&self, arrays: &[Array]) -> usize {
        if let Some(entries) = self.storage.cluster_entries {
            return entries.max(1) - self.buffered_entries;
        }
        let entries_until = |limit: usize, used: usize, of_arrays: usize| {
            (limit.saturating_sub(used) as f64 * arrays[0].len() as f64 / of_arrays as f64) as usize
        };
        let sizes = || self.buffers.iter().map(BasketBuffer::num_bytes);
        let usual =
            (self.buffers.len() * BRANCH_BYTES).clamp(CLUSTER_BYTES.start, CLUSTER_BYTES.end);
        let in_all = entries_until(
            self.storage.cluster_bytes.unwrap_or(usual),
            sizes().sum(),
            arrays.iter().map(Array::num_bytes).sum(),
        );
        let in_each = sizes().zip(arrays);
        let in_each =
            in_each.map(|(used, array)| entries_until(LARGEST_BASKET, used, array.num_bytes()));
        in_each.fold(in_all, usize::min).max(1)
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

/// The numbers and the dimensions of a type that a leaf can hold. ROOT reads `x[1]` as a number.
fn leaf_shape(mut ty: &Type) -> Option<(DType, Vec<usize>)> {
    let mut shape = Vec::new();
    while let Type::Regular(size, items) = ty {
        shape.push(*size);
        ty = items;
    }
    let &Type::Number(dtype) = ty else { return None };
    let len = shape.iter().try_fold(1usize, |len, &size| len.checked_mul(size))?;
    (shape.is_empty() || (2..MAX_ENTRY_ITEMS).contains(&len)).then_some((dtype, shape))
}

/// The type of a string, of one of ROOT's vectors, or of any lists of those or of numbers.
fn as_object(ty: &Type) -> Option<Type> {
    match ty {
        Type::List(items) | Type::Regular(_, items) => as_object(items).map(Type::list),
        _ => (ty.is_plain() || ty.is_vector()).then(|| ty.clone()),
    }
}

/// What depends on the type of a field.
fn describe(field: &Field, fields: &[Field]) -> (Branch, Leaf, EntryKind) {
    let (counter, items) = match (&field.ty, field.counter_idx) {
        (Type::List(items), Some(idx)) => (Some(idx), &**items),
        (ty, _) => (None, ty),
    };
    let Some((dtype, shape)) = leaf_shape(items) else {
        return describe_object(field, class_name(&field.ty));
    };
    let dimensions = counter.map(|idx| fields[idx].name.clone()).into_iter();
    let dimensions = dimensions.chain(shape.iter().map(usize::to_string));
    let title = dimensions.fold(field.name.clone(), |title, size| format!("{title}[{size}]"));
    let len: usize = shape.iter().product();

    let bits = NEEDS_NO_MAP;
    // ROOT reads the masks of variations only as `unsigned long`.
    let (class, letter) = match dtype {
        DType::U64 if field.name.starts_with(MASK_PREFIX) => ("TLeafG", 'g'),
        _ => (Leaf::class_for(dtype), type_letter(dtype)),
    };
    let branch = Branch { title: format!("{title}/{letter}"), bits, ..Branch::default() };
    let leaf = Leaf {
        class: class.into(),
        title,
        len: len as i32,
        width: dtype.width() as i32,
        is_unsigned: dtype.is_unsigned() && dtype != DType::Bool,
        counter,
        ..Leaf::default()
    };
    (branch, leaf, counter.map_or(EntryKind::Fixed(len * dtype.width()), |_| EntryKind::Counted))
}

pub(super) fn describe_object(field: &Field, class: String) -> (Branch, Leaf, EntryKind) {
    const HAS_ADDRESS: u32 = 1 << 20;
    const STREAMS_ITSELF: i32 = -1;
    let (checksum, class_version, type_code, split_level) = match &field.ty {
        Type::List(items) => {
            (vectors::mixed(0, &class), 6, 0, if items.holds_records() { 0 } else { 99 })
        }
        Type::Record(record) => {
            let version = vectors::version(record);
            let type_code = if version == vectors::UNVERSIONED { 0 } else { STREAMS_ITSELF };
            (vectors::checksum(record), version as i16, type_code, 0)
        }
        _ => (0x6e6f_1604, 2, STREAMS_ITSELF, 0),
    };
    let holds_tobjects = match field.ty.innermost() {
        Type::Record(record) => vectors::version(record) != vectors::UNVERSIONED,
        _ => false,
    };
    let (id, streamer_type) = (-1, -1);
    let element = Element {
        class,
        checksum,
        class_version,
        id,
        type_code,
        streamer_type,
        ..Element::default()
    };
    let branch = Branch {
        title: field.name.clone(),
        bits: if holds_tobjects { HAS_ADDRESS } else { HAS_ADDRESS | NEEDS_NO_MAP },
        kind: BranchKind::Element(element),
        split_level,
        ..Branch::default()
    };
    let (class, title) = ("TLeafElement".into(), field.name.clone());
    (
        branch,
        Leaf { class, title, len: 1, element: [id, streamer_type], ..Leaf::default() },
        EntryKind::Object,
    )
}

fn class_name(ty: &Type) -> String {
    match ty {
        Type::Number(DType::I64) => "Long64_t".into(),
        Type::Number(DType::U64) => "ULong64_t".into(),
        Type::Number(dtype) => dtype.cpp_name().into(),
        Type::List(items) => format!("vector<{}>", class_name(items)).replace(">>", "> >"),
        Type::Record(record) => vectors::class_name(record),
        _ => "string".into(),
    }
}

fn type_letter(dtype: DType) -> char {
    let letter = Leaf::class_for(dtype).chars().next_back().unwrap_or_default();
    if dtype.is_unsigned() && dtype != DType::Bool { letter.to_ascii_lowercase() } else { letter }
}
