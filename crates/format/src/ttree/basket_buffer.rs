//! Serialises the entries of one branch, and cuts them into baskets.

use std::collections::BTreeMap;
use std::mem;
use std::ops::Range;

use skirret_codec::to_big_endian;
use skirret_column::{Array, Values};

use super::encoder::Encoder;
use crate::bytes::Put;
use crate::record::{Label, StoredRecord};
use crate::{Error, Result};

const BASKET_VERSION: u16 = 3;
const BASKET_HEADER_LEN: usize = 19;

/// How the entries of a branch are written.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum EntryKind {
    /// So many bytes each.
    Fixed(usize),
    /// Only the items of a list. Another branch has their number.
    Counted,
    /// A string, one of ROOT's vectors, or a `std::vector` of anything that can be written.
    Object,
    /// See [`verbatim`](super::verbatim).
    Verbatim { has_table: bool },
}

#[derive(Clone)]
pub(super) struct BasketBuffer {
    kind: EntryKind,
    data: Vec<u8>,
    /// Where each entry starts, unless they are equally long.
    starts: Vec<usize>,
    /// By their indices, the origins of the verbatim entries that have one.
    origins: BTreeMap<usize, u32>,
    num_entries: usize,
}

impl BasketBuffer {
    pub(super) fn new(kind: EntryKind) -> Self {
        Self {
            kind,
            data: Vec::new(),
            starts: Vec::new(),
            origins: BTreeMap::new(),
            num_entries: 0,
        }
    }

    /// What it would take as a basket.
    pub(super) fn num_bytes(&self) -> usize {
        self.data.len() + 4 * self.starts.len()
    }

    /// The array must have the type that the kind was chosen for.
    pub(super) fn append(&mut self, array: &Array, entries: Range<usize>) {
        let Self { kind, data, starts, origins, num_entries } = self;
        *num_entries += entries.len();
        match (*kind, array) {
            (EntryKind::Counted, Array::List { offsets, items }) => {
                let offsets = &offsets.as_slice::<i64>()[entries.start..=entries.end];
                let (first, end) = (offsets[0] as usize, offsets[entries.len()] as usize);
                let (base, item_len) = (data.len(), flattened(items).1);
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
                let [(_, Array::Text { offsets, bytes }), (_, Array::Numbers(given))] = &fields[..]
                else {
                    unreachable!("it was conformed")
                };
                for (entry, &origin) in
                    texts(offsets, bytes, entries.clone()).zip(&given.as_slice::<u32>()[entries])
                {
                    origins.extend((origin != 0).then_some((starts.len(), origin)));
                    starts.push(data.len());
                    data.extend(entry);
                }
            }
            _ => put_numbers(data, array, entries),
        }
    }

    /// Appends the verbatim entry that `write` adds. An `origin` of zero is none.
    pub(super) fn push(&mut self, origin: u32, write: impl FnOnce(&mut Vec<u8>)) {
        self.origins.extend((origin != 0).then_some((self.num_entries, origin)));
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

    /// Empties it into baskets that hold at most `max_bytes`, or else one entry. Each comes with
    /// its number of entries.
    pub(super) fn take_baskets(
        &mut self,
        label: Label,
        max_bytes: usize,
    ) -> Result<Vec<(StoredRecord, u64)>> {
        let (mut baskets, mut first) = (Vec::new(), 0);
        while first < self.num_entries {
            let entries = first..self.basket_end(first, max_bytes);
            let bytes = self.start_of(entries.start)..self.start_of(entries.end);
            let data = match entries.len() == self.num_entries {
                true => mem::take(&mut self.data),
                false => self.data[bytes.clone()].to_vec(),
            };
            let has_table = self.kind != EntryKind::Verbatim { has_table: false };
            let starts = self.starts.get(entries.clone()).filter(|_| has_table).unwrap_or_default();
            let origins =
                self.origins.range(entries.clone()).map(|(idx, &origin)| (idx - first, origin));
            let starts = starts.iter().map(|start| start - bytes.start);
            baskets.push((
                basket(label, data, entries.len(), starts, &origins.collect())?,
                entries.len() as u64,
            ));
            first = entries.end;
        }
        *self = Self::new(self.kind);
        Ok(baskets)
    }

    fn basket_end(&self, first: usize, max_bytes: usize) -> usize {
        let table_bytes = if self.starts.is_empty() { 0 } else { 4 };
        let fits = |end: usize| {
            self.start_of(end) - self.start_of(first) + table_bytes * (end - first) <= max_bytes
        };
        let (mut fitting, mut too_many) = (first + 1, self.num_entries + 1);
        while too_many - fitting > 1 {
            let middle = fitting.midpoint(too_many);
            *if fits(middle) { &mut fitting } else { &mut too_many } = middle;
        }
        fitting
    }
}

/// A basket of `data`. If there are no `starts`, its entries are equally long. `origins` are those
/// of the entries that have been moved, by their indices.
pub(super) fn basket(
    label: Label,
    mut data: Vec<u8>,
    num_entries: usize,
    starts: impl ExactSizeIterator<Item = usize> + Clone,
    origins: &BTreeMap<usize, u32>,
) -> Result<StoredRecord> {
    let mut record = StoredRecord::labelled(label, true, BASKET_HEADER_LEN)?;
    let (key_len, data_len) = (record.key.len(), data.len());
    // The size of an entry, or else the room in the table.
    let mut entry_room = data_len / num_entries;
    if starts.len() > 0 {
        entry_room = num_entries + 1;
        data.reserve_exact(4 * (num_entries + 2));
        data.be(entry_room as u32);
        starts.clone().for_each(|start| data.be((key_len + start) as u32));
        data.be(0u32);
    }
    if !origins.is_empty() {
        data.be(entry_room as u32);
        for (idx, start) in starts.enumerate() {
            data.be(origins.get(&idx).copied().unwrap_or((key_len + start) as u32));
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

/// The numbers inside any lists of fixed size, and how many bytes one of the array's values has.
fn flattened(array: &Array) -> (&Values, usize) {
    match array {
        Array::Numbers(values) => (values, values.dtype().width()),
        Array::Regular { size, items, .. } => {
            let (values, item_len) = flattened(items);
            (values, size * item_len)
        }
        _ => unreachable!("a leaf holds numbers"),
    }
}

pub(super) fn put_numbers(out: &mut Vec<u8>, array: &Array, range: Range<usize>) {
    let ((values, len), start) = (flattened(array), out.len());
    let numbers = &values.bytes()[range.start * len..range.end * len];
    out.resize(start + numbers.len(), 0);
    to_big_endian(numbers, values.dtype().width(), &mut out[start..]);
}

pub(super) fn texts<'a>(
    offsets: &'a Values,
    bytes: &'a Values,
    range: Range<usize>,
) -> impl Iterator<Item = &'a [u8]> {
    let bounds = offsets.as_slice::<i64>()[range.start..=range.end].windows(2);
    bounds.map(|bounds| &bytes.bytes()[bounds[0] as usize..bounds[1] as usize])
}
