//! Builds a branch's decoder and its layout together, from numbers, strings and lists.

use skirret_column::{DType, Layout, ListKind, PartId};

use super::first_basket::FirstBasket;
use super::item::{Count, Decoder, Item, Object, ObjectForm, TextForm};
use crate::Result;
use crate::columnar::{Counter, Fields, Packing, PartKind, Parts, Stored, StreamId};
use crate::streamer::{Class, Classes, NumberType};

/// How a value is serialised, and how it is put together from parts.
pub(super) type Decoding = (Item, Layout);
/// The list whose items are being described. None at the top of an entry.
pub(super) type Parent = Option<PartId>;

/// Builds the decoder of one branch.
pub(super) struct DecoderBuilder<'a> {
    pub classes: &'a Classes,
    pub parts: &'a mut Parts,
    stream: StreamId,
    pub first_basket: FirstBasket<'a>,
    packings: Vec<Packing>,
    counters: Vec<Counter>,
    /// The types that are being described, outermost first.
    pub enclosing: Vec<String>,
    pub num_members: usize,
}

/// Collects the members of a class or a leaf list.
#[derive(Default)]
pub(super) struct Members {
    pub items: Vec<Item>,
    pub fields: Fields,
    /// The members, its bases' included, that are single numbers and so may count a later array.
    /// Each has its name, its array's index and its type.
    pub counters: Vec<(String, usize, NumberType)>,
}

impl Members {
    /// Finds the latest member of this name that can be a counter.
    pub(super) fn counter(&self, name: &str, has_flag: bool) -> Option<Count> {
        let &(_, array, number) = self.counters.iter().rfind(|(member, ..)| member == name)?;
        Some(Count::Member { array, number, has_flag })
    }

    pub(super) fn push(
        &mut self,
        name: &str,
        (item, layout): Decoding,
        number: Option<NumberType>,
    ) {
        if let (Item::Number { array, .. }, Some(number)) = (&item, number) {
            self.counters.push((name.into(), *array, number));
        }
        self.fields.push(name, layout);
        self.items.push(item);
    }

    pub(super) fn finish(
        self,
        class: &str,
        form: ObjectForm,
        layout: Option<&Class>,
    ) -> (Object, Layout) {
        let identity = layout.map(|layout| (layout.version, layout.checksum));
        (
            Object { class: class.into(), members: self.items, form, identity },
            self.fields.finish(class),
        )
    }
}

impl<'a> DecoderBuilder<'a> {
    pub(super) fn new(
        classes: &'a Classes,
        parts: &'a mut Parts,
        stream: StreamId,
        first_basket: FirstBasket<'a>,
    ) -> Self {
        let packings = Vec::new();
        let counters = Vec::new();
        let enclosing = Vec::new();
        Self { classes, parts, stream, first_basket, packings, counters, enclosing, num_members: 0 }
    }

    pub(super) fn finish(self, entry: Item) -> Decoder {
        Decoder { entry, packings: self.packings, counters: self.counters }
    }

    /// Adds an array to each page of the branch.
    pub(super) fn array(&mut self, packing: Packing, dtype: DType) -> Stored {
        self.packings.push(packing);
        Stored { stream: self.stream, array_idx: self.packings.len() - 1, dtype, is_by_entry: true }
    }

    /// Adds an array for numbers that the decoder computes, such as lengths.
    pub(super) fn derived(&mut self) -> Stored {
        self.array(Packing::LittleEndian(DType::U32), DType::U32)
    }

    /// Adds an array for the lengths of some lists, and returns its index and the part of their
    /// offsets.
    pub(super) fn lists(&mut self, parent: Parent) -> (usize, PartId) {
        let counts = self.derived();
        let kind = PartKind::CountedLists(Counter { counts, items_per_count: 1 });
        (counts.array_idx, self.parts.add(parent, kind))
    }

    /// Registers a counter that is in another branch, and returns its index.
    pub(super) fn counter_in_branch(&mut self, counter: Counter) -> usize {
        self.counters.push(counter);
        self.counters.len() - 1
    }

    pub(super) fn number(&mut self, number: NumberType, parent: Parent) -> Decoding {
        let stored = self.array(number.packing, number.dtype);
        (
            Item::Number { array: stored.array_idx, width: number.width() },
            self.parts.numbers(parent, stored),
        )
    }

    pub(super) fn text(&mut self, form: TextForm, parent: Parent) -> Decoding {
        let (lengths, offsets) = self.lists(parent);
        let bytes = self.array(Packing::LittleEndian(DType::U8), DType::U8);
        let layout =
            Layout::list(offsets, ListKind::Text, self.parts.numbers(Some(offsets), bytes));
        (Item::Text { form, lengths, bytes: bytes.array_idx }, layout)
    }

    /// Describes a whole entry that stays undecoded. See [`verbatim`](super::verbatim).
    pub(super) fn verbatim(&mut self) -> Decoding {
        let (Item::Text { lengths, bytes, .. }, text) = self.text(TextForm::Bare, None) else {
            unreachable!("it is a string")
        };
        let displacements = self.derived();
        let fields =
            [("bytes".into(), text), ("origin".into(), self.parts.numbers(None, displacements))];
        let layout = Layout::Record { class: None, fields: fields.into() };
        (Item::Verbatim { lengths, bytes, displacements: displacements.array_idx }, layout)
    }

    /// Describes a fixed array of this shape, or just the one item if the shape is empty.
    pub(super) fn shaped(
        &mut self,
        shape: &[u32],
        parent: Parent,
        item: impl FnOnce(&mut Self, Parent) -> Result<Decoding>,
    ) -> Result<Decoding> {
        if shape.is_empty() {
            return item(self, parent);
        }
        let len = shape.iter().product();
        let offsets = self.parts.add(parent, PartKind::FixedLists { len });
        let (item, layout) = item(self, Some(offsets))?;
        Ok((
            Item::Repeated(len as usize, Box::new(item)),
            Layout::list(offsets, ListKind::Fixed(shape.into()), layout),
        ))
    }

    /// Describes blocks of numbers of this shape, as many as `count` says.
    pub(super) fn counted(
        &mut self,
        count: Count,
        shape: &[u32],
        number: NumberType,
        parent: Parent,
    ) -> Decoding {
        let (lengths, offsets) = self.lists(parent);
        let (items, layout) = self.number(number, Some(offsets));
        let per_count = shape.iter().product::<u32>() as usize;
        let item = Item::Counted { count, per_count, lengths, items: Box::new(items) };
        (item, Layout::list(offsets, ListKind::Variable(shape.into()), layout))
    }

    /// Describes a length followed by the items. `is_standard` tells an STL container from a `TArray`.
    pub(super) fn container(
        &mut self,
        is_standard: bool,
        parent: Parent,
        items: impl FnOnce(&mut Self, Parent) -> Result<Decoding>,
    ) -> Result<Decoding> {
        let (lengths, offsets) = self.lists(parent);
        let (items, layout) = items(self, Some(offsets))?;
        let item =
            Item::Container { is_framed_as_member: is_standard, lengths, items: Box::new(items) };
        Ok((item, Layout::list(offsets, ListKind::PLAIN, layout)))
    }
}
