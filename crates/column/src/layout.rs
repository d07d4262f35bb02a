//! Layouts: how a column is made of parts, and how many items a batch may hold.

use serde::{Deserialize, Serialize};

use crate::DType;

/// The most items that the lists of one entry may hold together: a gibibyte of doubles, which is
/// also where ROOT's own buffers end.
pub const MAX_ENTRY_ITEMS: usize = 1 << 27;

/// Returns the most items that one array of a batch may hold. A batch that needs more is split.
pub fn max_items(num_entries: usize) -> usize {
    if num_entries > 1 { 1 << 22 } else { MAX_ENTRY_ITEMS }
}

/// Names one flat array of a table: the numbers of a column, or the offsets of its lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PartId(pub usize);

/// How a column is put together from flat arrays.
///
/// Offsets are `u32`, start at zero and are one longer than the number of lists, as in Arrow.
/// Lists that share a counter share their offsets part.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Layout {
    Numbers {
        part: PartId,
        dtype: DType,
    },
    List {
        offsets: PartId,
        kind: ListKind,
        items: Box<Layout>,
    },
    Record {
        /// See [`Record::cpp_name`](crate::Record::cpp_name).
        class: Option<String>,
        fields: Vec<(String, Layout)>,
    },
    /// A `std::variant`, as an optional list for each alternative. At most one holds an item.
    Union(Vec<Layout>),
}

/// What the lists of a [`Layout`] stand for.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ListKind {
    /// Any number of blocks of this shape: `[3]` for `x[n][3]`, and empty for most lists.
    Variable(Vec<u32>),
    /// One block of this shape.
    Fixed(Vec<u32>),
    /// The bytes of a string.
    Text,
    /// One item or none.
    Optional,
}

impl ListKind {
    /// An ordinary list of any length.
    pub const PLAIN: Self = Self::Variable(Vec::new());
}

impl Layout {
    /// Makes a layout of lists around `items`.
    pub fn list(offsets: PartId, kind: ListKind, items: Self) -> Self {
        Self::List { offsets, kind, items: Box::new(items) }
    }

    /// A record without members.
    pub const EMPTY: Self = Self::Record { class: None, fields: Vec::new() };

    /// Calls `visit` for this layout and every one inside it, outer ones first.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        match self {
            Self::Numbers { .. } => {}
            Self::List { items, .. } => items.walk(visit),
            Self::Record { fields, .. } => fields.iter().for_each(|(_, field)| field.walk(visit)),
            Self::Union(variants) => variants.iter().for_each(|variant| variant.walk(visit)),
        }
    }

    /// Returns a copy whose parts are renumbered by `rename`.
    pub fn with_parts(&self, rename: &dyn Fn(PartId) -> PartId) -> Self {
        match self {
            &Self::Numbers { part, dtype } => Self::Numbers { part: rename(part), dtype },
            Self::List { offsets, kind, items } => {
                Self::list(rename(*offsets), kind.clone(), items.with_parts(rename))
            }
            Self::Record { class, fields } => {
                let renamed =
                    |(name, field): &(String, Self)| (name.clone(), field.with_parts(rename));
                Self::Record { class: class.clone(), fields: fields.iter().map(renamed).collect() }
            }
            Self::Union(variants) => {
                Self::Union(variants.iter().map(|variant| variant.with_parts(rename)).collect())
            }
        }
    }

    /// Returns the outermost part: the numbers or the offsets. None for a record or a union.
    pub fn part(&self) -> Option<PartId> {
        match self {
            Self::Numbers { part, .. } | Self::List { offsets: part, .. } => Some(*part),
            Self::Record { .. } | Self::Union(_) => None,
        }
    }
}
