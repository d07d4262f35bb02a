//! Serialises the entries of one branch, and cuts them into baskets.

use std::collections::BTreeMap;
use std::mem;
use std::ops::Range;

use skirret_column::Array;

use super::encoder::{Encoder, flattened, put_numbers, texts};
use crate::bytes::Put;
use crate::record::{Label, StoredRecord};
use crate::{Error, Result};

const BASKET_VERSION: u16 = 3;
const BASKET_HEADER_LEN: usize = 19;

/// How the entries of a branch are written.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum EntryKind {
    /// Numbers that take this many bytes in each entry.
    Fixed(usize),
    /// Only the items of a list. Another branch has their number.
    Counted,
    /// A string, one of ROOT's vectors, or a `std::vector` of anything that can be written.
    Object,
    /// Bytes that are serialised already. See [`verbatim`](super::verbatim).
    Verbatim { has_table: bool },
}

/// The serialised entries of one branch that are in no basket yet.
#[derive(Clone)]
pub(super) struct BasketBuffer {
    kind: EntryKind,
    data: Vec<u8>,
    /// Where each entry starts, unless they are equally long.
    starts: Vec<usize>,
    /// The displacement of each verbatim entry that has one, by the entry's index.
    displacements: BTreeMap<usize, u32>,
    num_entries: usize,
}

impl BasketBuffer {
    pub(super) fn new(kind: EntryKind) -> Self {
        Self {
            kind,
            data: Vec::new(),
            starts: Vec::new(),
            displacements: BTreeMap::new(),
            num_entries: 0,
        }
    }

    /// Returns the size of the data and the entry offsets.
    pub(super) fn num_bytes(&self) -> usize {
        self.data.len() + 4 * self.starts.len()
    }

    /// Serialises some `entries` of `array`, which must have the type that the kind was chosen for.
    pub(super) fn append(&mut self, array: &Array, entries: Range<usize>) {
        let Self { kind, data, starts, displacements, num_entries } = self;
        *num_entries += entries.len();
        match (*kind, array) {
            (EntryKind::Counted, Array::List { offsets, items }) => {
                let offsets = &offsets.as_slice::<i64>()[entries.start..=entries.end];
                let first = offsets[0] as usize;
                let end = offsets[entries.len()] as usize;
                let base = data.len();
                let (_, item_len) = flattened(items);
                let start_of = |&offset: &i64| base + (offset as usize - first) * item_len;
                starts.extend(offsets[..entries.len()].iter().map(start_of));
                put_numbers(data, items, first..end);
            }
            (EntryKind::Object, _) => {
                let encoder = Encoder::new(array);
                for entry in entries {
                    starts.push(data.len());
                    encoder.put_entry(data, entry);
                }
            }
            (EntryKind::Verbatim { .. }, Array::Record { fields, .. }) => {
                let [(_, Array::Text { offsets, bytes }), (_, Array::Numbers(entry_displacements))] =
                    &fields[..]
                else {
                    unreachable!("it was conformed")
                };
                for (entry, &displacement) in texts(offsets, bytes, entries.clone())
                    .zip(&entry_displacements.as_slice::<u32>()[entries])
                {
                    displacements
                        .extend((displacement != 0).then_some((starts.len(), displacement)));
                    starts.push(data.len());
                    data.extend(entry);
                }
            }
            _ => put_numbers(data, array, entries),
        }
    }

    /// Appends the verbatim entry that `write` adds. A `displacement` of zero means none.
    pub(super) fn push(&mut self, displacement: u32, write: impl FnOnce(&mut Vec<u8>)) {
        self.displacements.extend((displacement != 0).then_some((self.num_entries, displacement)));
        self.starts.push(self.data.len());
        self.num_entries += 1;
        write(&mut self.data);
    }

    fn start_of(&self, entry: usize) -> usize {
        match self.kind {
            EntryKind::Fixed(len) => entry * len,
            _ => self.starts.get(entry).copied().unwrap_or(self.data.len()),
        }
    }

    /// Drains the entries into baskets of at most `max_bytes`, or else of one entry. Returns each
    /// with its number of entries.
    pub(super) fn take_baskets(
        &mut self,
        label: Label,
        max_bytes: usize,
    ) -> Result<Vec<(StoredRecord, u64)>> {
        let mut baskets = Vec::new();
        let mut first = 0;
        while first < self.num_entries {
            let entries = first..self.basket_end(first, max_bytes);
            let bytes = self.start_of(entries.start)..self.start_of(entries.end);
            let data = match entries.len() == self.num_entries {
                true => mem::take(&mut self.data),
                false => self.data[bytes.clone()].to_vec(),
            };
            let has_table = self.kind != EntryKind::Verbatim { has_table: false };
            let starts = self.starts.get(entries.clone()).filter(|_| has_table).unwrap_or_default();
            let displacements = self
                .displacements
                .range(entries.clone())
                .map(|(idx, &displacement)| (idx - first, displacement));
            let starts = starts.iter().map(|start| start - bytes.start);
            baskets.push((
                basket_record(label, data, entries.len(), starts, &displacements.collect())?,
                entries.len() as u64,
            ));
            first = entries.end;
        }
        *self = Self::new(self.kind);
        Ok(baskets)
    }

    /// Finds by bisection where the basket that starts with entry `first` ends.
    fn basket_end(&self, first: usize, max_bytes: usize) -> usize {
        let table_bytes = if self.starts.is_empty() { 0 } else { 4 };
        let fits = |end: usize| {
            self.start_of(end) - self.start_of(first) + table_bytes * (end - first) <= max_bytes
        };
        let mut fitting = first + 1;
        let mut too_many = self.num_entries + 1;
        while too_many - fitting > 1 {
            let middle = fitting.midpoint(too_many);
            *if fits(middle) { &mut fitting } else { &mut too_many } = middle;
        }
        fitting
    }
}

/// Makes an uncompressed basket of `data`. Without `starts`, its entries are equally long.
/// `displacements` has those of the entries that have been moved, by their indices.
pub(super) fn basket_record(
    label: Label,
    mut data: Vec<u8>,
    num_entries: usize,
    starts: impl ExactSizeIterator<Item = usize> + Clone,
    displacements: &BTreeMap<usize, u32>,
) -> Result<StoredRecord> {
    let mut record = StoredRecord::labelled(label, true, BASKET_HEADER_LEN)?;
    let key_len = record.key.len();
    let data_len = data.len();
    // ROOT's `fNevBufSize`: the size of an entry, or else the capacity of the offset table.
    let mut entry_room = data_len / num_entries;
    if starts.len() > 0 {
        entry_room = num_entries + 1;
        data.reserve_exact(4 * (num_entries + 2));
        data.be(entry_room as u32);
        starts.clone().for_each(|start| data.be((key_len + start) as u32));
        data.be(0u32);
    }
    if !displacements.is_empty() {
        data.be(entry_room as u32);
        for (idx, start) in starts.enumerate() {
            data.be(displacements.get(&idx).copied().unwrap_or((key_len + start) as u32));
        }
        data.be(0u32);
    }
    record.key.truncate(key_len - BASKET_HEADER_LEN);
    record.key.be(BASKET_VERSION);
    for number in [key_len + data.len(), entry_room, num_entries, key_len + data_len] {
        record.key.be(number as u32);
    }
    record.key.push(0);
    record
        .holding(data)
        .map_err(|error: Error| error.within(format_args!("column \"{}\"", label.name)))
}
