//! Reads whole columns for some of a table's entries, a slice at a time.

use std::ops::Range;
use std::sync::Arc;

use skirret_column::Array;

use crate::{ArrayReader, Error, Result, Table};

/// About so much is decoded at a time.
const SLICE_BYTES: usize = 24 << 20;
const FIRST_SLICE_ENTRIES: u64 = 64;

/// Some of the wanted entries, with an array for each column.
#[derive(Clone, Debug, PartialEq)]
pub struct Slice {
    pub len: usize,
    pub arrays: Vec<Array>,
}

pub struct RowReader {
    reader: ArrayReader,
    slice_entries: u64,
}

impl RowReader {
    pub fn new<'a>(table: &Arc<Table>, columns: impl Iterator<Item = &'a String>) -> Result<Self> {
        let idxs: Vec<_> = columns.map(|name| table.column_idx(name)).collect::<Result<_>>()?;
        let reader = ArrayReader::new(Arc::clone(table), &idxs)?;
        Ok(Self { reader, slice_entries: FIRST_SLICE_ENTRIES })
    }

    pub fn table(&self) -> &Table {
        self.reader.table()
    }

    /// `runs` are in order. `monitor` learns what part of the table is done, and may cancel.
    pub fn read<E: From<Error>>(
        &mut self,
        mut runs: &[Range<u64>],
        threads: usize,
        monitor: &(dyn Fn(f64) -> bool + Sync),
        mut take: impl FnMut(Slice) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let mut start = 0;
        while let Some(first_run) = runs.first() {
            start = first_run.start.max(start);
            let limit = start.saturating_add(self.slice_entries);
            let touched = &runs[..runs.partition_point(|run| run.start < limit)];
            let end = touched[touched.len() - 1].end.min(limit);
            let done = start as f64 / self.table().num_entries() as f64;
            if !monitor(done) {
                return Err(Error::Cancelled.into());
            }
            let within = |run: &Range<u64>| {
                (run.start.max(start) - start) as usize..(run.end.min(end) - start) as usize
            };
            let within: Vec<_> = touched.iter().map(within).collect();
            let all = self.reader.read(start..end, threads, &|| monitor(done))?;
            let bytes_per_entry =
                all.iter().map(Array::num_bytes).sum::<usize>() as f64 / (end - start) as f64;
            // Early entries may be unusually small, so the slices grow by steps.
            self.slice_entries = ((SLICE_BYTES as f64 / bytes_per_entry) as u64)
                .clamp(1, self.slice_entries.saturating_mul(4).min(1 << 24));
            let arrays = all.into_iter().map(|array| array.select(&within)).collect();
            take(Slice { len: within.iter().map(Range::len).sum(), arrays })?;
            (runs, start) = (&runs[runs.partition_point(|run| run.end <= end)..], end);
        }
        Ok(())
    }
}
