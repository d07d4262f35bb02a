//! One description for TTree and RNTuple, so that nothing above needs to know which it reads.
//!
//! A *column* is made of *parts*, each a flat array. A part's numbers lie in a *stream* of pages:
//! the baskets of a branch, or the pages of an RNTuple column.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use skirret_column::{DType, Layout, PartId};

use crate::type_name::record_name;
use crate::{Columns, Links, PageInfo, Result};

pub struct Table {
    pub title: String,
    pub columns: Arc<Columns>,
    /// The first entry of each section, and then the number of entries. Positions in a stream
    /// count from the start of a section. An RNTuple has one for each cluster, a TTree only one.
    pub section_starts: Vec<u64>,
    /// The entries at which most columns start a page: those of its clusters.
    pub cluster_starts: Vec<u64>,
    pub links: Links,
    pub is_rntuple: bool,
    pub(crate) parts: Arc<[Part]>,
    pub(crate) streams: Box<dyn Streams>,
}

impl Table {
    pub fn num_entries(&self) -> u64 {
        self.section_starts.last().copied().unwrap_or(0)
    }

    pub fn part(&self, id: PartId) -> &Part {
        &self.parts[id.0]
    }

    /// Whether a batch may read `stream` more than once, as it does a counter.
    pub fn is_shared(&self, stream: StreamId) -> bool {
        let reads_it =
            |part: &&Part| part.kind.stored().is_some_and(|stored| stored.stream == stream);
        self.parts.iter().filter(reads_it).nth(1).is_some()
    }

    /// The pages of a stream, in order. They are looked up only now, for the streams in use.
    pub fn pages(&self, stream: StreamId) -> Result<Vec<PageInfo>> {
        self.streams.pages(stream)
    }

    /// About what a stream takes when it is decompressed. `pages` are its own.
    pub fn unpacked_bytes(&self, stream: StreamId, pages: &[PageInfo]) -> u64 {
        const USUAL_WIDTH: u64 = 4;
        let of_page =
            |page: &PageInfo| (page.span.end - page.span.start).saturating_mul(USUAL_WIDTH);
        let by_pages = || pages.iter().map(of_page).fold(0, u64::saturating_add);
        self.streams.unpacked_bytes(stream).unwrap_or_else(by_pages)
    }

    /// Whether it belongs to a [verbatim](Column::verbatim) layout, which recoded pages cannot serve.
    pub fn is_verbatim(&self, stream: StreamId) -> bool {
        self.streams.is_verbatim(stream)
    }

    /// What to call a stream in a message.
    pub fn stream_name(&self, stream: StreamId) -> String {
        self.streams.name(stream)
    }
}

pub(crate) trait Streams: Send + Sync {
    fn pages(&self, stream: StreamId) -> Result<Vec<PageInfo>>;
    fn name(&self, stream: StreamId) -> String;

    fn is_verbatim(&self, _stream: StreamId) -> bool {
        false
    }

    /// What a stream takes when it is decompressed, if the table's record says so.
    fn unpacked_bytes(&self, _stream: StreamId) -> Option<u64> {
        None
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Column {
    /// As uproot spells it: `event/p4/p4.x`.
    pub path: String,
    /// As RDataFrame spells it: `event.p4.x`.
    pub name: String,
    /// Other names that either accepts.
    pub aliases: Vec<String>,
    pub role: Role,
    /// Its C++ type, as the file has it.
    pub type_name: String,
    /// What its writer said of it.
    pub description: String,
    /// How to read it, or else what stands in the way.
    pub layout: std::result::Result<Layout, String>,
    /// The object that a split branch holds, as C++ has it. Its `layout` is as uproot has it.
    pub split_object: Option<Layout>,
    /// For a tree's branch of objects, the bytes of its entries and of those of its sub-branches.
    /// A tree that is written can take them as they are, whatever the class.
    pub verbatim: Option<Layout>,
}

impl Column {
    pub(crate) const UNTYPED: &str = "(untyped)";

    /// Its layout as C++ has it, unless it cannot be read.
    pub fn object(&self) -> Option<&Layout> {
        self.split_object.as_ref().or(self.layout.as_ref().ok())
    }

    /// Whether it is a tree's branch of a class, and so has no list of leaves.
    pub fn holds_objects(&self) -> bool {
        self.verbatim.is_some() || self.role == Role::Group || self.type_name.contains('<')
    }

    /// The name of its leaf, if it is one of a leaf list or a tree's branch that has only one.
    pub fn leaf_name(&self) -> Option<&str> {
        if self.role == Role::Leaf {
            return self.aliases.first().map(String::as_str);
        }
        let is_record = matches!(self.layout, Ok(Layout::Record { .. }));
        if is_record || self.path != self.name || self.holds_objects() {
            return None;
        }
        let mut aliases = self.aliases.iter();
        aliases.find_map(|it| it.strip_prefix(&self.name)?.strip_prefix('.')).or(Some(&self.name))
    }

    /// Whether it is no C++ object, but just a name for columns that belong together.
    pub fn is_only_its_members(&self) -> bool {
        (self.role == Role::Group && self.split_object.is_none()) || self.type_name == Self::UNTYPED
    }

    /// The columns that are this hold each of the table's values once. ROOT's importer keeps a
    /// tree's arrays in collections, and shows each under its old name too.
    pub fn is_distinct(&self) -> bool {
        let number = self.name.strip_prefix("_collection");
        self.role == Role::Data && number.is_none_or(|number| number.parse::<u32>().is_err())
    }
}

/// Only a column whose role is `Data` is neither part of another nor made of others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    Data,
    /// A record of other columns: a branch that was split.
    Group,
    /// A field inside another column.
    Member,
    /// One leaf of a leaf list.
    Leaf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct StreamId(pub(crate) usize);

/// A flat array with one number or list for each item of `parent`, or else for each entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Part {
    pub parent: Option<PartId>,
    pub kind: PartKind,
}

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
    /// For each variant, a list of one item if it holds its type of this number, from 1 on.
    VariantLists {
        switch: Stored,
        tag: u8,
    },
    FixedLists {
        len: u32,
    },
}

impl PartKind {
    /// The numbers that the part is read from, unless it is derived from another.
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

/// Where numbers are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stored {
    pub stream: StreamId,
    /// Which of the arrays in each page.
    pub array_idx: usize,
    pub dtype: DType,
    /// Whether the spans of the pages count entries, as in a TTree, or the numbers themselves.
    pub spans_entries: bool,
}

/// What gives the length of each list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Counter {
    pub counts: Stored,
    /// Three for `x[n][3]`.
    pub items_per_count: u32,
}

/// Gives equal parts one id, which is how lists come to share their offsets.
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

/// The `sizes` of an array's dimensions if they agree with its length, and otherwise just that.
pub(crate) fn shape_of(len: u32, sizes: Vec<u32>) -> Vec<u32> {
    const MAX_DIMENSIONS: usize = 16;
    let product = sizes.iter().try_fold(1u32, |product, &size| product.checked_mul(size));
    if product == Some(len) && (1..=MAX_DIMENSIONS).contains(&sizes.len()) {
        sizes
    } else {
        vec![len]
    }
}

/// Collects the fields of a record. Those of base classes count as its own.
#[derive(Default)]
pub(crate) struct Fields {
    fields: Vec<(String, Layout)>,
    /// For the fields of bases, the base's name.
    bases: Vec<Option<String>>,
}

impl Fields {
    pub(crate) fn push(&mut self, name: &str, layout: Layout) {
        self.fields.push((name.into(), layout));
        self.bases.push(None);
    }

    pub(crate) fn inherit(&mut self, base: &str, layout: Layout) {
        let Layout::Record { fields, .. } = layout else { return self.push(base, layout) };
        self.fields.extend(fields);
        self.bases.resize(self.fields.len(), Some(base.into()));
    }

    /// A name that is hidden by a later one becomes `Base::name`.
    pub(crate) fn finish(mut self, class: &str) -> Layout {
        let mut taken = HashSet::new();
        for ((name, _), base) in self.fields.iter_mut().zip(&self.bases).rev() {
            while !taken.insert(name.clone()) {
                *name = format!("{}::{name}", base.as_deref().unwrap_or(""));
            }
        }
        Layout::Record { class: record_name(class), fields: self.fields }
    }
}
