//! Collects a skim from the batches of a source.

use std::collections::{BTreeMap, HashMap};
use std::mem;
use std::sync::Arc;

use bytemuck::cast_slice;
use skirret_column::{Appender, DType, PartId, Selection, Values, offsets};

use super::{Parts, Shape, packing};
use crate::gather::select_lists;
use crate::{Reader, Result, Source};

/// The most entries in a batch, when parts are added to an existing skim.
const BATCH_ENTRIES: u64 = 4096;
/// Numbers are packed once this many bytes of them have collected.
const MAX_UNPACKED_BYTES: usize = 64 << 10;

/// Collects the entries of a skim and some of its parts, and packs them as they come.
#[derive(Default)]
pub struct SkimWriter {
    entries: Collected,
    parts: BTreeMap<PartId, (DType, Collected)>,
}

/// One array of a skim that is being collected.
#[derive(Default)]
struct Collected {
    /// Packed fragments. They stay separate, so that appending a writer copies no bytes.
    packed: Vec<Vec<u8>>,
    unpacked: Appender,
}

impl Collected {
    fn add(&mut self, numbers: &[u8]) {
        self.unpacked.grow(numbers.len()).copy_from_slice(numbers);
    }

    fn pack(&mut self, min_bytes: usize, append: impl Fn(&mut Vec<u8>, &[u8])) {
        if self.unpacked.len() >= min_bytes {
            let mut packed = Vec::new();
            append(&mut packed, &mem::take(&mut self.unpacked).finish());
            self.packed.push(packed);
        }
    }
}

impl SkimWriter {
    /// Adds some `rows` of the current batch of `reader`, which are these `entries` of the file.
    /// Returns their unpacked size. After an error, the writer must be dropped.
    pub fn add(
        &mut self,
        reader: &mut dyn Reader,
        parts: &Parts,
        rows: &Selection,
        entries: &[u64],
    ) -> Result<usize> {
        self.entries.add(cast_slice(entries));
        let num_bytes = self.add_parts(reader, parts, rows, &|_| true)?;
        Ok(num_bytes + size_of_val(entries))
    }

    fn add_parts(
        &mut self,
        reader: &mut dyn Reader,
        parts: &Parts,
        rows: &Selection,
        is_wanted: &dyn Fn(PartId) -> bool,
    ) -> Result<usize> {
        let mut selecting = Selecting { reader, parts, rows, lists: HashMap::new() };
        let mut num_bytes = 0;
        for (&part, &Shape { parent, dtype }) in
            parts.shapes.iter().filter(|(id, _)| is_wanted(**id))
        {
            let numbers = match dtype {
                Some(_) => {
                    let selection = selecting.items_of(parent)?;
                    selecting.reader.numbers(part, &selection)?
                }
                None => selecting.lists(part)?.0.clone(),
            };
            let (_, collected) =
                self.parts.entry(part).or_insert((numbers.dtype(), Collected::default()));
            collected.add(numbers.bytes());
            num_bytes += numbers.bytes().len();
        }
        self.pack(MAX_UNPACKED_BYTES);
        Ok(num_bytes)
    }

    /// Reads the `missing` ones of the `parts` from `source`, for the packed `entries` of a skim.
    /// None if they take over `max_bytes` unpacked, cannot be read, or `keep_going` returns false.
    pub fn fetch(
        source: Arc<dyn Source>,
        entries: &[u8],
        parts: &Parts,
        missing: &[PartId],
        max_bytes: usize,
        keep_going: &dyn Fn() -> bool,
    ) -> Option<Self> {
        let entries = packing::unpack_entries(entries)?;
        let mut rest = entries.as_slice::<u64>();
        let mut reader = source.reader(false);
        let mut writer = Self::default();
        let mut num_bytes = 0;
        while let [first, ..] = *rest {
            let end = (first + BATCH_ENTRIES).min(rest[rest.len() - 1] + 1);
            let end = first + reader.start_batch(first..end) as u64;
            let in_batch = rest.split_off(..rest.partition_point(|&entry| entry < end))?;
            let positions: Vec<_> = in_batch.iter().map(|entry| (entry - first) as u32).collect();
            let rows = Selection::Some(positions[..].into());
            num_bytes +=
                writer.add_parts(&mut *reader, parts, &rows, &|id| missing.contains(&id)).ok()?;
            (num_bytes <= max_bytes && keep_going()).then_some(())?;
        }
        Some(writer)
    }

    fn pack(&mut self, min_bytes: usize) {
        self.entries.pack(min_bytes, packing::append_entries);
        for (dtype, collected) in self.parts.values_mut() {
            collected.pack(min_bytes, |out, numbers| packing::append(out, numbers, *dtype));
        }
    }

    /// Packs all numbers that are still unpacked.
    pub fn flush(&mut self) {
        self.pack(1);
    }

    /// Appends the writer of the entries that follow.
    pub fn append(&mut self, mut later: Self) {
        self.flush();
        later.flush();
        self.entries.packed.extend(later.entries.packed);
        for (part, (dtype, later)) in later.parts {
            let (_, collected) = self.parts.entry(part).or_insert((dtype, Collected::default()));
            collected.packed.extend(later.packed);
        }
    }

    /// Removes and returns the packed entries.
    pub fn take_entries(&mut self) -> Vec<u8> {
        self.flush();
        mem::take(&mut self.entries.packed).concat()
    }

    /// Removes and returns the packed numbers of a part, or the lengths of its lists.
    pub fn take_part(&mut self, part: PartId) -> Vec<u8> {
        self.flush();
        self.parts.remove(&part).map_or_else(Vec::new, |(_, collected)| collected.packed.concat())
    }
}

/// Maps a selection of a batch's rows to selections of their lists' items.
struct Selecting<'a> {
    reader: &'a mut dyn Reader,
    parts: &'a Parts,
    rows: &'a Selection,
    /// For each part of lists, the lengths of the selected ones and the positions of their items.
    lists: HashMap<PartId, (Values, Selection)>,
}

impl Selecting<'_> {
    fn items_of(&mut self, lists: Option<PartId>) -> Result<Selection> {
        lists.map_or(Ok(self.rows.clone()), |lists| Ok(self.lists(lists)?.1.clone()))
    }

    fn lists(&mut self, part: PartId) -> Result<&(Values, Selection)> {
        if !self.lists.contains_key(&part) {
            let selection = self.items_of(self.parts.shapes[&part].parent)?;
            let all = self.reader.offsets(part)?;
            let lengths = selection.gather(&offsets::to_lengths(all.as_slice()).into());
            self.lists.insert(part, (lengths, select_lists(all.as_slice(), &selection).1));
        }
        Ok(&self.lists[&part])
    }
}
