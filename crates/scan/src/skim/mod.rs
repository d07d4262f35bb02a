//! A skim: some parts of a source for some of its entries, as a source of its own.
//!
//! Its parts have the ids that they have in the whole source, so one program runs on either.

mod packing;
mod reader;
mod writer;

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;

use skirret_column::{Buffer, DType, Layout, PartId, Selection, Values, offsets};

use self::reader::SkimReader;
pub use self::writer::SkimWriter;
use crate::{Reader, Result, Source, Validity};

/// Some parts of a source, with the lists that they lie in.
#[derive(Clone, Default)]
pub struct Parts {
    shapes: BTreeMap<PartId, Shape>,
    /// The layouts of the columns that are read as whole arrays.
    copied: HashMap<String, Layout>,
}

/// How a part nests, and what it holds.
#[derive(Clone, Copy)]
struct Shape {
    /// The lists whose items it has one number or list for. None for the rows.
    parent: Option<PartId>,
    /// The type of its numbers. None for lists.
    dtype: Option<DType>,
}

impl Parts {
    /// Adds the wanted parts of a layout, and the lists around them. Returns whether there were
    /// any.
    pub fn add(&mut self, layout: &Layout, is_wanted: &dyn Fn(PartId) -> bool) -> bool {
        self.add_within(None, layout, is_wanted)
    }

    /// Adds all of a column, for [`Reader::arrays`].
    pub fn add_copied(&mut self, name: &str, layout: Layout) {
        self.add(&layout, &|_| true);
        self.copied.insert(name.into(), layout);
    }

    fn add_within(
        &mut self,
        parent: Option<PartId>,
        layout: &Layout,
        is_wanted: &dyn Fn(PartId) -> bool,
    ) -> bool {
        let (inner, dtype): (Vec<_>, _) = match layout {
            Layout::Numbers { dtype, .. } => (Vec::new(), Some(*dtype)),
            Layout::List { items, .. } => (vec![&**items], None),
            Layout::Record { fields, .. } => {
                (fields.iter().map(|(_, field)| field).collect(), None)
            }
            Layout::Union(variants) => (variants.iter().collect(), None),
        };
        let mut is_added = layout.part().is_some_and(is_wanted);
        for inner in inner {
            is_added |= self.add_within(layout.part().or(parent), inner, is_wanted);
        }
        self.shapes.extend(layout.part().filter(|_| is_added).zip(Some(Shape { parent, dtype })));
        is_added
    }

    /// The parts' ids, in ascending order.
    pub fn ids(&self) -> impl Iterator<Item = PartId> {
        self.shapes.keys().copied()
    }

    /// The total unpacked size of the `packed` arrays, which are in the order of the ids. A missing
    /// one counts as zero.
    pub fn unpacked_bytes(&self, packed: &[Option<impl AsRef<[u8]>>]) -> usize {
        let num_bytes = |(shape, packed): (&Shape, Option<&[u8]>)| {
            let fragments = packed.and_then(packing::fragments).unwrap_or_default();
            packing::num_numbers(&fragments) * shape.dtype.unwrap_or(DType::U32).width()
        };
        let packed = packed.iter().map(|bytes| bytes.as_ref().map(AsRef::as_ref));
        self.shapes.values().zip(packed).map(num_bytes).sum()
    }
}

/// An unpacked skim in memory, which stands in for the `whole` source.
pub struct Skim {
    whole: Arc<dyn Source>,
    /// For each row, its entry in the whole source.
    entries: Values,
    parts: Parts,
    /// The numbers of each part, or the offsets of its lists.
    arrays: HashMap<PartId, Values>,
}

impl Skim {
    /// Unpacks what a [`SkimWriter`] returned for the entries, and for each of the `parts` in turn.
    /// None if they do not fit together.
    pub fn unpack(
        whole: Arc<dyn Source>,
        entries: &[u8],
        parts: Parts,
        packed: impl IntoIterator<Item = impl AsRef<[u8]>>,
    ) -> Option<Self> {
        let entries = packing::unpack_entries(entries)?;
        let mut arrays = HashMap::new();
        for ((&part, shape), packed) in parts.shapes.iter().zip(packed) {
            let numbers = packing::unpack(packed.as_ref(), shape.dtype.unwrap_or(DType::U32))?;
            let array = match shape.dtype {
                Some(_) => numbers,
                None => offsets::from_lengths(numbers.as_slice(), u32::MAX as usize)?.into(),
            };
            arrays.insert(part, array);
        }
        for (part, Shape { parent, dtype }) in &parts.shapes {
            let len = match parent {
                Some(parent) => offsets::num_items(arrays.get(parent)?.as_slice()),
                None => entries.len(),
            };
            (arrays.get(part)?.len() == len + usize::from(dtype.is_none())).then_some(())?;
        }
        Some(Self { whole, entries, parts, arrays })
    }

    /// Maps a range of the whole source's entries to the skim's rows.
    pub fn rows_among(&self, entries: &Range<u64>) -> Range<u64> {
        let row =
            |entry| self.entries.as_slice::<u64>().partition_point(|&other| other < entry) as u64;
        row(entries.start)..row(entries.end)
    }
}

impl Source for Skim {
    fn name(&self) -> &str {
        self.whole.name()
    }

    fn has(&self, column: &str) -> bool {
        self.whole.has(column)
    }

    fn layout_of(&self, column: &str) -> Result<Layout> {
        self.whole.layout_of(column)
    }

    fn validity_of(&self, column: &str) -> Result<Option<Validity>> {
        self.whole.validity_of(column)
    }

    fn entries_of(&self, first_row: u64, rows: &Selection) -> Buffer<u64> {
        let entries = &self.entries.as_slice::<u64>()[first_row as usize..];
        Buffer::collect((0..rows.len()).map(|idx| entries[rows.position(idx)]))
    }

    fn reader(self: Arc<Self>, _: bool) -> Box<dyn Reader> {
        Box::new(SkimReader::new(self))
    }
}
