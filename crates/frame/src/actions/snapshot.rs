//! `Snapshot`: the surviving entries, with their stored columns.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use skirret_column::{Array, Selection};

use crate::{Accumulator, Batch, Input, Result, Value, register};

/// Reads the survivors' values of some stored columns, which may have any type. A
/// [`Sink`](crate::Sink) drains them task by task, beside a `Take` for each defined column.
#[derive(Serialize, Deserialize)]
pub struct Snapshot {
    #[serde(default)]
    pub(crate) stored: Vec<String>,
}
register!(Snapshot);

/// The partial of a [`Snapshot`]: the surviving entries and their values.
#[derive(Default, Serialize, Deserialize)]
pub struct Rows {
    /// The surviving entries, numbered within their file.
    pub(crate) ranges: Vec<Range<u64>>,
    /// Their values, batch by batch. A server sends these apart from the partials.
    #[serde(skip)]
    pub batches: Vec<RowBatch>,
}

/// The surviving rows of one batch, with an array for each column.
pub struct RowBatch {
    pub len: usize,
    pub arrays: Vec<Array>,
}

impl Accumulator for Snapshot {
    const KIND: &str = "entries";
    const HAS_ROWS: bool = true;
    type Partial = Rows;

    fn input(&self) -> Input<'_> {
        Input::Rows(&self.stored)
    }

    fn start(&self, _: &[String]) -> Rows {
        Rows::default()
    }

    fn update(&self, rows: &mut Rows, batch: &mut Batch) -> Result<()> {
        let positions = batch.arrays[0].as_slice::<u32>();
        if positions.is_empty() {
            return Ok(());
        }
        let selection = match positions.len() == batch.num_entries {
            true => Selection::All(batch.num_entries),
            false => Selection::Some(batch.arrays[0].clone()),
        };
        let arrays = batch.reader.arrays(&self.stored, &selection)?;
        rows.batches.push(RowBatch { len: positions.len(), arrays });
        for &entry in batch.source.entries_of(batch.first_row, &selection).iter() {
            match rows.ranges.last_mut() {
                Some(range) if range.end == entry => range.end += 1,
                _ => rows.ranges.push(entry..entry + 1),
            }
        }
        Ok(())
    }

    fn merge(&self, rows: &mut Rows, later: Rows) {
        rows.ranges.extend(later.ranges);
        rows.batches.extend(later.batches);
    }

    fn finish(&self, _: Rows) -> Value {
        Value::None
    }

    fn row_bytes(&self, rows: &Rows) -> usize {
        let arrays = rows.batches.iter().flat_map(|batch| &batch.arrays);
        8 * rows.ranges.len() + arrays.map(Array::num_bytes).sum::<usize>()
    }
}
