//! A column's values for a range of entries.

use std::collections::HashMap;

use crate::{Buffer, DType, Layout, ListKind, PartId, Values};

/// A column's values, nested as in Awkward Array. Offsets and indices are `i64`, and offsets start
/// at zero. Every item is in use, in order.
#[derive(Clone, Debug, PartialEq)]
pub enum Array {
    Numbers(Values),
    Text {
        offsets: Values,
        bytes: Values,
    },
    List {
        offsets: Values,
        items: Box<Array>,
    },
    /// `len` lists of `size` items each.
    Regular {
        len: usize,
        size: usize,
        items: Box<Array>,
    },
    /// Values that may be missing. `index` has each one's position among the `items`, or -1.
    Optional {
        index: Values,
        items: Box<Array>,
    },
    Record {
        len: usize,
        /// See [`Record::cpp_name`](crate::Record::cpp_name).
        class: Option<String>,
        fields: Vec<(String, Array)>,
    },
    /// Values of several types. `tags` says which of the `variants` has each. All variants are
    /// optional, and as long as the tags.
    Union {
        tags: Values,
        variants: Vec<Array>,
    },
}

impl Array {
    /// Assembles `len` values from their parts. Lists of a fixed length need no offsets.
    pub fn assemble(layout: &Layout, len: usize, parts: &HashMap<PartId, Values>) -> Self {
        let assemble = |layout, len| Self::assemble(layout, len, parts);
        let (offsets, kind, items) = match layout {
            Layout::Numbers { part, .. } => return Self::Numbers(parts[part].clone()),
            Layout::Record { class, fields } => {
                let fields =
                    fields.iter().map(|(name, field)| (name.clone(), assemble(field, len)));
                return Self::Record { len, class: class.clone(), fields: fields.collect() };
            }
            Layout::Union(variants) => {
                return Self::union(
                    len,
                    variants.iter().map(|variant| assemble(variant, len)).collect(),
                );
            }
            Layout::List { kind: ListKind::Fixed(shape), items, .. } => {
                return assemble(items, len * block_len(shape)).reshaped(len, shape);
            }
            Layout::List { offsets, kind, items } => (parts[offsets].clone(), kind, items),
        };
        let bounds = offsets.as_slice::<i64>();
        let num_items = bounds[len] as usize;
        match (kind, assemble(items, num_items)) {
            (ListKind::Text, Self::Numbers(bytes)) => {
                Self::Text { offsets, bytes: bytes.cast(DType::U8) }
            }
            (ListKind::Optional, items) => {
                let index =
                    bounds.windows(2).map(|pair| if pair[0] < pair[1] { pair[0] } else { -1 });
                Self::Optional { index: Buffer::collect(index).into(), items: Box::new(items) }
            }
            (ListKind::Variable(shape), items) if !shape.is_empty() => {
                let offsets =
                    Buffer::collect(bounds.iter().map(|bound| bound / block_len(shape) as i64));
                Self::List {
                    offsets: offsets.into(),
                    items: Box::new(items.reshaped(num_items / block_len(shape), shape)),
                }
            }
            (_, items) => Self::List { offsets, items: Box::new(items) },
        }
    }

    /// Groups the values into `num_blocks` blocks of this shape.
    fn reshaped(self, num_blocks: usize, shape: &[u32]) -> Self {
        let Some((&size, inner)) = shape.split_first() else { return self };
        let items = Box::new(self.reshaped(num_blocks * size as usize, inner));
        Self::Regular { len: num_blocks, size: size as usize, items }
    }

    /// Makes a union of optional arrays. A value that none of them has counts as a missing one of
    /// the first.
    pub fn union(len: usize, variants: Vec<Self>) -> Self {
        let mut tags = Buffer::filled(len, 0i8);
        for (variant, tag) in variants.iter().zip(0..) {
            if let Self::Optional { index, .. } = variant {
                let held = tags
                    .iter_mut()
                    .zip(index.as_slice::<i64>())
                    .filter(|(_, position)| **position >= 0);
                held.for_each(|(slot, _)| *slot = tag);
            }
        }
        Self::Union { tags: tags.into(), variants }
    }

    /// Counts the values at the outermost level.
    pub fn len(&self) -> usize {
        match self {
            Self::Text { offsets, .. } | Self::List { offsets, .. } => offsets.len() - 1,
            Self::Regular { len, .. } | Self::Record { len, .. } => *len,
            Self::Numbers(values) | Self::Optional { index: values, .. } => values.len(),
            Self::Union { tags, .. } => tags.len(),
        }
    }

    /// Whether there is no value at the outermost level.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Adds up the sizes of all the array's buffers.
    pub fn num_bytes(&self) -> usize {
        match self {
            Self::Numbers(values) => values.bytes().len(),
            Self::Text { offsets, bytes } => offsets.bytes().len() + bytes.len(),
            Self::List { offsets: buffer, items } | Self::Optional { index: buffer, items } => {
                buffer.bytes().len() + items.num_bytes()
            }
            Self::Regular { items, .. } => items.num_bytes(),
            Self::Record { fields, .. } => fields.iter().map(|(_, field)| field.num_bytes()).sum(),
            Self::Union { tags, variants } => {
                tags.len() + variants.iter().map(Self::num_bytes).sum::<usize>()
            }
        }
    }
}

fn block_len(shape: &[u32]) -> usize {
    shape.iter().map(|&size| size as usize).product()
}
