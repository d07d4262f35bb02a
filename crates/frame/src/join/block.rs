//! The matches of a block of rows, read in the order of the friend's entries.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use skirret_column::{Appender, Buffer, Layout, PartId, Selection, Values};
use skirret_scan::{Error, Reader, Result, Source, Table};

use super::index::Index;
use super::{Join, JoinedPart, misuse};
use crate::lock;

/// The position of a row without a match. Gathering returns zero for it.
pub(super) const NOWHERE: u32 = u32::MAX;
const BATCH_ENTRIES: u64 = 64 << 10;

/// The result of probing the index with a block of rows, and the values read for it so far.
pub(super) struct ProbeBlock {
    index: Arc<Index>,
    /// The friend's entries that some row matches, ascending.
    entries: Vec<u64>,
    /// For each row, the position of its match in `entries`.
    pub positions: Vec<u32>,
    /// For each part that has been read, the numbers or the offsets of just those entries.
    parts: HashMap<PartId, Values>,
}

impl ProbeBlock {
    /// Looks up the keys of `rows`. `parent` reads the source that has them.
    pub(super) fn new(join: &Join, parent: &mut dyn Reader, rows: &Range<u64>) -> Result<Self> {
        let num_rows = rows.end - rows.start;
        let start = rows.start.wrapping_add(join.parent.shift);
        let mut keyed = Vec::with_capacity(num_rows as usize);
        join.keys.read(parent, start..start + num_rows, start.wrapping_neg(), &mut keyed)?;
        let index = join.friend.index()?;
        let mut matches = index.matches(keyed);
        matches.sort_unstable_by_key(|&(entry, _)| entry);
        let mut entries = Vec::new();
        let mut positions = vec![NOWHERE; num_rows as usize];
        for (entry, row) in matches {
            entries.extend((entries.last() != Some(&entry)).then_some(entry));
            positions[row as usize] = entries.len() as u32 - 1;
        }
        Ok(Self { index, entries, positions, parts: HashMap::new() })
    }

    /// The numbers or the offsets of a part, which are read on first use.
    pub(super) fn part(&mut self, join: &Join, id: PartId) -> Result<&Values> {
        if !self.parts.contains_key(&id) {
            let part = lock(&join.parts)[id.0].clone();
            self.parts.insert(id, self.read(&part)?);
        }
        Ok(&self.parts[&id])
    }

    fn read(&self, part: &JoinedPart) -> Result<Values> {
        let mut read = Appender::default();
        let mut rest = &self.entries[..];
        for (first_entry, table) in &self.index.tables {
            let in_file;
            let end = first_entry + table.num_entries();
            (in_file, rest) = rest.split_at(rest.partition_point(|&entry| entry < end));
            if !in_file.is_empty() {
                let in_file: Vec<_> = in_file.iter().map(|entry| entry - first_entry).collect();
                read_from(table, part, &in_file, &mut read)?;
            }
        }
        let read = read.finish();
        let Some(dtype) = part.dtype else {
            let lengths = Values::new(skirret_column::DType::U32, read);
            let offsets =
                skirret_column::offsets::from_lengths(lengths.as_slice(), NOWHERE as usize - 1);
            let too_many =
                || misuse(&*self.index.tables[0].1, &part.column, "its lists are too long to join");
            return offsets.map(Values::from).ok_or_else(too_many);
        };
        Ok(Values::new(dtype, read))
    }
}

/// Appends the numbers of a part, or the lengths of its lists, for some ascending `entries`.
fn read_from(
    table: &Arc<Table>,
    part: &JoinedPart,
    mut entries: &[u64],
    read: &mut Appender,
) -> Result<()> {
    let mismatch = |problem| misuse(&**table, &part.column, problem);
    if table.validity_of(&part.column)?.is_some() {
        return Err(mismatch("a Snapshot with variations cannot be joined"));
    }
    let path = parts_along(part, &table.layout_of(&part.column)?);
    let path = path.ok_or_else(|| mismatch("it has another type in the friend's first file"))?;
    let mut reader = Arc::clone(table).reader(false);
    let mut max_entries = BATCH_ENTRIES;
    while let (Some(&first), Some(&last)) = (entries.first(), entries.last()) {
        let len = reader.start_batch(first..(last + 1).min(first + max_entries)) as u64;
        let (in_batch, later) =
            entries.split_at(entries.partition_point(|&entry| entry < first + len));
        let positions = Buffer::collect(in_batch.iter().map(|entry| (entry - first) as u32));
        let values = match read_batch(&mut *reader, &path, part, positions.into()) {
            Err(Error::BatchTooLarge) => {
                max_entries = len.div_ceil(4);
                continue;
            }
            outcome => outcome?,
        };
        let values = part.dtype.map_or(Some(values.clone()), |dtype| values.cast_exactly(dtype));
        let values =
            values.ok_or_else(|| mismatch("its values do not fit the first file's type"))?;
        read.grow(values.bytes().len()).copy_from_slice(values.bytes());
        entries = later;
    }
    Ok(())
}

/// Returns a table's ids for the lists around `part`, outermost first, and then for `part` itself.
fn parts_along(part: &JoinedPart, mut layout: &Layout) -> Option<Vec<PartId>> {
    let mut path = Vec::new();
    for step in &part.path {
        path.extend(layout.part());
        layout = match (layout, step) {
            (Layout::List { items, .. }, None) => items,
            (Layout::Record { fields, .. }, Some(name)) => {
                &fields.iter().find(|(field_name, _)| field_name == name)?.1
            }
            _ => return None,
        };
    }
    path.push(layout.part()?);
    (matches!(layout, Layout::Numbers { .. }) == part.dtype.is_some()).then_some(path)
}

fn read_batch(
    reader: &mut dyn Reader,
    path: &[PartId],
    part: &JoinedPart,
    mut positions: Values,
) -> Result<Values> {
    let (&innermost, outer) = path.split_last().expect("it ends at the part");
    for &lists in outer {
        let offsets = reader.offsets(lists)?;
        let items =
            positions.as_slice().iter().flat_map(|&list| items_of(offsets.as_slice(), list));
        positions = Values::from(&items.collect::<Vec<_>>()[..]);
    }
    if part.dtype.is_some() {
        return reader.numbers(innermost, &Selection::Some(positions));
    }
    let offsets = reader.offsets(innermost)?;
    let len = |&list: &u32| items_of(offsets.as_slice(), list).len() as u32;
    Ok(Buffer::collect(positions.as_slice().iter().map(len)).into())
}

/// Returns the positions of a list's items. A list that is [`NOWHERE`] has none.
pub(super) fn items_of(offsets: &[u32], list: u32) -> Range<u32> {
    if list == NOWHERE { 0..0 } else { offsets[list as usize]..offsets[list as usize + 1] }
}
