//! The flat arrays that columns are made of, and where their numbers are stored.

use std::collections::HashMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use skirret_column::{DType, Layout, PartId};

/// The index of a stream within its table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct StreamId(pub(crate) usize);

/// A flat array with one number or list for each item of `parent`, or else for each entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Part {
    pub parent: Option<PartId>,
    pub kind: PartKind,
}

/// What a part holds, and where that comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum PartKind {
    Numbers(Stored),
    /// The lengths of the lists of another part.
    Lengths {
        lists: PartId,
        dtype: DType,
    },
    /// Lists whose lengths are stored.
    CountedLists(Counter),
    /// Lists whose ends are stored, as positions among the items of their section.
    IndexedLists(Stored),
    /// For each value of a variant, a list of one item if it holds alternative `tag`, and else of
    /// none. Tags count from 1.
    VariantLists {
        switch: Stored,
        tag: u8,
    },
    FixedLists {
        len: u32,
    },
}

impl PartKind {
    /// Returns where the part's numbers are stored. None if it needs none of its own.
    pub fn stored(self) -> Option<Stored> {
        match self {
            Self::Numbers(stored)
            | Self::IndexedLists(stored)
            | Self::VariantLists { switch: stored, .. } => Some(stored),
            Self::CountedLists(counter) => Some(counter.counts),
            Self::Lengths { .. } | Self::FixedLists { .. } => None,
        }
    }
}

/// Where a flat array of numbers is stored, and the type to read it as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stored {
    pub stream: StreamId,
    /// Which array of each page holds the numbers.
    pub array_idx: usize,
    pub dtype: DType,
    /// Whether the ranges of the pages count entries, as in a TTree, or the numbers themselves.
    pub is_by_entry: bool,
}

/// The stored numbers that give the length of each list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Counter {
    pub counts: Stored,
    /// How many items each count stands for: three for `x[n][3]`.
    pub items_per_count: u32,
}

/// Collects a table's parts. Equal parts get one id, which is how lists come to share their
/// offsets.
#[derive(Default)]
pub(crate) struct Parts {
    parts: Vec<Part>,
    ids: HashMap<Part, PartId>,
}

impl Parts {
    pub(crate) fn add(&mut self, parent: Option<PartId>, kind: PartKind) -> PartId {
        let part = Part { parent, kind };
        *self.ids.entry(part).or_insert_with(|| {
            self.parts.push(part);
            PartId(self.parts.len() - 1)
        })
    }

    pub(crate) fn get(&self, id: PartId) -> Part {
        self.parts[id.0]
    }

    pub(crate) fn numbers(&mut self, parent: Option<PartId>, stored: Stored) -> Layout {
        Layout::Numbers { part: self.add(parent, PartKind::Numbers(stored)), dtype: stored.dtype }
    }

    pub(crate) fn finish(self) -> Arc<[Part]> {
        self.parts.into()
    }
}
