//! Writes a tree from arrays: one branch for each, and one basket for each branch and cluster.

use skirret_column::{Array, DType, Field, MAX_ENTRY_ITEMS, Type, parallel};

use super::basket_buffer::{BasketBuffer, EntryKind};
use super::basket_queue::{BasketQueue, QueuedBasket};
use super::description::{Branch, BranchKind, DEFAULT_TABLE_LEN, Element, Leaf, Tree};
use crate::container_writer::split_path;
use crate::record::Label;
use crate::{ContainerWriter, Result, Sink, Storage};

const CLUSTER_BYTES: usize = 64 << 20;
/// A cluster also ends when one of its baskets is this large: a larger one compresses no better,
/// and leaves a reader's threads less to share.
const LARGEST_BASKET: usize = 8 << 20;
const ROOTS_BASKET_BYTES: usize = 32_000;

pub(crate) struct TreeWriter {
    path: String,
    tree: Tree,
    storage: Storage,
    buffers: Vec<BasketBuffer>,
    buffered_entries: usize,
    queue: BasketQueue,
}

impl TreeWriter {
    /// Lists in lists need a dictionary in ROOT, unless they are those of a leaf.
    pub(crate) fn stored_type(ty: &Type, is_counted: bool) -> Option<Type> {
        let is_item = |ty: &Type| matches!(ty, Type::Number(_) | Type::Text);
        match ty {
            ty if is_item(ty) || leaf_shape(ty).is_some() => Some(ty.clone()),
            Type::List(items) if is_counted && leaf_shape(items).is_some() => Some(ty.clone()),
            Type::List(items) | Type::Regular(_, items) if is_item(items) => {
                Some(Type::List(items.clone()))
            }
            _ => None,
        }
    }

    pub(crate) fn new(path: &str, title: &str, fields: &[Field], storage: Storage) -> Self {
        let mut tree = Tree {
            title: title.into(),
            weight: 1.0,
            top_branches: (0..fields.len()).collect(),
            listed_leaves: (0..fields.len()).collect(),
            ..Tree::default()
        };
        let mut buffers = Vec::new();
        for (idx, field) in fields.iter().enumerate() {
            let (mut branch, leaf, kind) = describe(field, fields);
            if let Some(counter) = leaf.counter {
                tree.leaves[counter].is_counter = true;
            }
            if !field.description.is_empty() {
                branch.title.clone_from(&field.description);
            }
            tree.branches.push(Branch {
                name: field.name.clone(),
                compression: storage.compression.setting(),
                basket_size: storage.basket_bytes.unwrap_or(ROOTS_BASKET_BYTES).min(1 << 30) as i32,
                table_len: if matches!(kind, EntryKind::Fixed(_)) { 0 } else { DEFAULT_TABLE_LEN },
                leaves: vec![idx],
                ..branch
            });
            tree.leaves.push(Leaf { name: field.name.clone(), version: 1, ..leaf });
            buffers.push(BasketBuffer::new(kind));
        }
        let queue = BasketQueue::new(storage.threads);
        Self { path: path.into(), tree, storage, buffers, buffered_entries: 0, queue }
    }

    pub(crate) fn extend(
        &mut self,
        container: &mut ContainerWriter<impl Sink>,
        arrays: &[Array],
    ) -> Result<()> {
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
        for (leaf, array) in self.tree.leaves.iter_mut().zip(arrays) {
            if let (true, Array::Numbers(counts)) = (leaf.is_counter, array) {
                let counts = counts.cast(DType::I64);
                leaf.maximum = counts.as_slice().iter().copied().fold(leaf.maximum, i64::max);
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
        let in_all = entries_until(
            self.storage.cluster_bytes.unwrap_or(CLUSTER_BYTES),
            sizes().sum(),
            arrays.iter().map(Array::num_bytes).sum(),
        );
        let in_each = sizes().zip(arrays);
        let in_each =
            in_each.map(|(used, array)| entries_until(LARGEST_BASKET, used, array.num_bytes()));
        in_each.fold(in_all, usize::min).max(1)
    }

    fn end_cluster(&mut self, container: &mut ContainerWriter<impl Sink>) -> Result<()> {
        let Self { path, tree, storage, buffers, queue, .. } = self;
        let num_entries = std::mem::take(&mut self.buffered_entries) as u64;
        tree.add_clusters(num_entries, num_entries);
        for (branch_idx, buffer) in buffers.iter_mut().enumerate() {
            let branch = &mut tree.branches[branch_idx];
            branch.num_entries += num_entries;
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

/// What depends on the type of a field.
fn describe(field: &Field, fields: &[Field]) -> (Branch, Leaf, EntryKind) {
    let (counter, items) = match (&field.ty, field.counter_idx) {
        (Type::List(items), Some(idx)) => (Some(idx), &**items),
        (ty, _) => (None, ty),
    };
    let Some((dtype, shape)) = leaf_shape(items) else { return describe_object(field) };
    let dimensions = counter.map(|idx| fields[idx].name.clone()).into_iter();
    let dimensions = dimensions.chain(shape.iter().map(usize::to_string));
    let title = dimensions.fold(field.name.clone(), |title, size| format!("{title}[{size}]"));
    let len: usize = shape.iter().product();

    const OWNS_NO_OBJECT: u32 = 1 << 22;
    let (bits, letter) = (OWNS_NO_OBJECT, type_letter(dtype));
    let branch = Branch { title: format!("{title}/{letter}"), bits, ..Branch::default() };
    let leaf = Leaf {
        class: Leaf::class_for(dtype).into(),
        title,
        len: len as i32,
        width: dtype.width() as i32,
        is_unsigned: dtype.is_unsigned() && dtype != DType::Bool,
        counter,
        ..Leaf::default()
    };
    (branch, leaf, counter.map_or(EntryKind::Fixed(len * dtype.width()), |_| EntryKind::Counted))
}

/// A `std::string` or a `std::vector`, which ROOT knows without a dictionary of ours.
fn describe_object(field: &Field) -> (Branch, Leaf, EntryKind) {
    const OWNS_OBJECT: u32 = 0x0050_0000;
    let (class, checksum, class_version, type_code, split_level, kind) = match &field.ty {
        Type::List(items) => {
            let class = format!("vector<{}>", item_class(items));
            let fold = |sum: u32, byte: u8| sum.wrapping_mul(3).wrapping_add(byte.into());
            let checksum = class.bytes().fold(0, fold);
            (class, checksum, 6, 0, 99, EntryKind::Vector)
        }
        _ => ("string".into(), 0x6e6f_1604, 2, -1, 0, EntryKind::Text),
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
        bits: OWNS_OBJECT,
        kind: BranchKind::Element(element),
        split_level,
        ..Branch::default()
    };
    let (class, title) = ("TLeafElement".into(), field.name.clone());
    (branch, Leaf { class, title, len: 1, element: [id, streamer_type], ..Leaf::default() }, kind)
}

fn item_class(ty: &Type) -> &'static str {
    match ty {
        Type::Number(DType::I64) => "Long64_t",
        Type::Number(DType::U64) => "ULong64_t",
        Type::Number(dtype) => dtype.cpp_name(),
        _ => "string",
    }
}

fn type_letter(dtype: DType) -> char {
    let letter = Leaf::class_for(dtype).chars().next_back().unwrap_or_default();
    if dtype.is_unsigned() && dtype != DType::Bool { letter.to_ascii_lowercase() } else { letter }
}
