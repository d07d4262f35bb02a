//! Reads whole columns for ranges of entries.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use bytemuck::cast_slice_mut;
use skirret_column::{
    Appender, Array, DType, Layout, ListKind, PartId, Values, parallel, vectorized,
};

use crate::{Error, Reader, Result, Scanner, Table};

const BATCH_ENTRIES: u64 = 16_384;
/// The most that is reserved for an array in advance, since the number of entries may be corrupt.
const MAX_RESERVED_BYTES: f64 = (1 << 30) as f64;

/// Reads columns as whole arrays. It keeps the pages that a range ends in, so consecutive ranges
/// decompress nothing twice.
pub struct ArrayReader {
    table: Arc<Table>,
    layouts: Vec<Layout>,
    groups: Vec<Group>,
}

/// Parts that share their outermost offsets, and so are read together.
struct Group {
    scanner: Scanner,
    /// Each part with the type of its numbers. None for offsets.
    parts: Vec<(PartId, Option<DType>)>,
}

impl ArrayReader {
    /// Creates a reader of these columns. Fails if one is unreadable.
    pub fn new(table: Arc<Table>, column_idxs: &[usize]) -> Result<Self> {
        let layouts: Vec<Layout> =
            column_idxs.iter().map(|&idx| table.layout(idx).cloned()).collect::<Result<_>>()?;
        Ok(Self::of_layouts(table, layouts))
    }

    /// Creates a reader of `layouts`, which must consist of the table's parts.
    pub fn of_layouts(table: Arc<Table>, layouts: Vec<Layout>) -> Self {
        let mut groups = Vec::new();
        let mut group_idxs = HashMap::new();
        let mut add = |layout: &Layout| {
            let (part, dtype) = match *layout {
                Layout::Numbers { part, dtype } => (part, Some(dtype)),
                Layout::List { offsets, ref kind, .. } if !matches!(kind, ListKind::Fixed(_)) => {
                    (offsets, None)
                }
                _ => return,
            };
            let outermost =
                std::iter::successors(Some(part), |&part| table.format.part(part).parent).last();
            // The parts of a decoded basket also go together, or it would be decoded for each.
            let key =
                outermost.map(|part| table.stored(part).map(|stored| stored.stream).ok_or(part));
            let group_idx = *group_idxs.entry(key).or_insert(groups.len());
            if group_idx == groups.len() {
                groups.push(Group { scanner: Scanner::new(Arc::clone(&table)), parts: Vec::new() });
            }
            if !groups[group_idx].parts.contains(&(part, dtype)) {
                groups[group_idx].parts.push((part, dtype));
            }
        };
        layouts.iter().for_each(|layout| layout.walk(&mut add));
        Self { table, layouts, groups }
    }

    /// The table that it reads.
    pub fn table(&self) -> &Table {
        &self.table
    }

    /// Reads one array for each column, clamping `entries` to the table. Every thread polls
    /// `keep_going`.
    pub fn read(
        &mut self,
        entries: Range<u64>,
        threads: usize,
        keep_going: &(dyn Fn() -> bool + Sync),
    ) -> Result<Vec<Array>> {
        let entries = entries.start.min(self.table.num_entries())
            ..entries.end.max(entries.start).min(self.table.num_entries());
        self.table.prefetch(self.layouts.iter(), entries.clone());
        let has_failed = AtomicBool::new(false);
        let keep_going = || !has_failed.load(Relaxed) && keep_going();
        let mut outcomes = parallel::map(threads, self.groups.iter_mut().collect(), |group| {
            group
                .read(entries.clone(), &keep_going)
                .inspect_err(|_| has_failed.store(true, Relaxed))
        });
        // Report the error that cancelled the other groups, not their cancellation.
        outcomes.sort_by_key(|outcome| matches!(outcome, Err(Error::Cancelled)));
        let parts: Vec<_> = outcomes.into_iter().collect::<Result<_>>()?;
        let parts = parts.into_iter().flatten().collect();
        let len = (entries.end - entries.start) as usize;
        Ok(self.layouts.iter().map(|layout| Array::assemble(layout, len, &parts)).collect())
    }
}

impl Group {
    fn read(
        &mut self,
        entries: Range<u64>,
        keep_going: &dyn Fn() -> bool,
    ) -> Result<Vec<(PartId, Values)>> {
        let mut arrays: Vec<Option<Appender>> = self.parts.iter().map(|_| None).collect();
        let mut next = entries.start;
        let mut batch_entries = BATCH_ENTRIES;
        while next < entries.end {
            if !keep_going() {
                return Err(Error::Cancelled);
            }
            let num_entries =
                self.scanner.start_batch(next..entries.end.min(next + batch_entries)) as u64;
            match self.append_batch(&mut arrays, (entries.end - next) as f64 / num_entries as f64) {
                Err(Error::BatchTooLarge) => batch_entries = num_entries.div_ceil(4),
                outcome => {
                    outcome?;
                    next += num_entries;
                    batch_entries = BATCH_ENTRIES.min(2 * batch_entries);
                }
            }
        }
        if entries.end == self.scanner.table().num_entries() {
            self.scanner = Scanner::new(Arc::clone(self.scanner.table()));
        }
        let finish = |(&(part, dtype), array): (&(PartId, Option<DType>), Option<Appender>)| {
            let array = array.unwrap_or_else(|| new_array(dtype, 0.0));
            (part, Values::new(dtype.unwrap_or(DType::I64), array.finish()))
        };
        Ok(self.parts.iter().zip(arrays).map(finish).collect())
    }

    /// Appends the whole batch, or nothing if it is too large. `batches_left` estimates the batches
    /// to come, to reserve memory.
    fn append_batch(&mut self, arrays: &mut [Option<Appender>], batches_left: f64) -> Result<()> {
        for &(part, dtype) in &self.parts {
            match dtype {
                Some(_) => self.scanner.len_of(part).map(drop)?,
                None => self.scanner.offsets(part).map(drop)?,
            }
        }
        for (&(part, dtype), array) in self.parts.iter().zip(arrays) {
            let len = self.scanner.len_of(part)?;
            let array = array.get_or_insert_with(|| new_array(dtype, len as f64 * batches_left));
            match dtype {
                Some(dtype) => self.scanner.fill(part, array.grow(len * dtype.width()))?,
                None => append_offsets(array, self.scanner.offsets(part)?.as_slice()),
            }
        }
        Ok(())
    }
}

fn new_array(dtype: Option<DType>, expected_len: f64) -> Appender {
    let width = dtype.unwrap_or(DType::I64).width() as f64;
    let mut array =
        Appender::with_capacity((1.25 * expected_len * width).min(MAX_RESERVED_BYTES) as usize);
    if dtype.is_none() {
        array.grow(8).fill(0);
    }
    array
}

fn append_offsets(array: &mut Appender, offsets: &[u32]) {
    let base = bytemuck::cast_slice::<u8, i64>(array.bytes()).last().copied().unwrap_or(0);
    let ends = cast_slice_mut::<u8, i64>(array.grow(8 * (offsets.len() - 1)));
    vectorized! {
        for (end, &offset) in ends.iter_mut().zip(&offsets[1..]) {
            *end = base + i64::from(offset);
        }
    }
}
