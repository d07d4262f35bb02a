//! Where a frame's batches come from.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use skirret_cache::Fingerprint;
use skirret_column::{Array, Buffer, Layout, PartId, Selection, Values};

use crate::Result;

/// Columns that can be read batch by batch: a table in a file or in memory, or several sources side
/// by side.
///
/// A source is shared between threads, and each reads it through a [`Reader`] of its own.
pub trait Source: Send + Sync {
    /// What messages call it.
    fn name(&self) -> &str;

    fn has(&self, column: &str) -> bool;

    /// The layout of a column, or the error that says why expressions cannot use it.
    fn layout_of(&self, column: &str) -> Result<Layout>;

    /// What tells the rows in which a column has a value, unless it has one in all.
    fn validity_of(&self, _column: &str) -> Result<Option<Validity>> {
        Ok(None)
    }

    /// The entries of the file that some `rows` after `first_row` stand for. They differ from the
    /// rows if the source has only some entries.
    fn entries_of(&self, first_row: u64, rows: &Selection) -> Buffer<u64> {
        Buffer::collect((0..rows.len()).map(|idx| first_row + rows.position(idx) as u64))
    }

    fn entry_of(&self, row: u64) -> u64 {
        self.entries_of(row, &Selection::All(1))[0]
    }

    /// Stands for all that the values of a column depend on. None if that is not known.
    fn fingerprint_of(&self, _column: &str) -> Option<Fingerprint> {
        None
    }

    /// Likewise for one part, whichever columns have it.
    fn fingerprint_of_part(&self, _part: PartId) -> Option<Fingerprint> {
        None
    }

    /// With `keeps_pages`, the reader lets go of no page before [`Reader::take_pages`].
    fn reader(self: Arc<Self>, keeps_pages: bool) -> Box<dyn Reader>;
}

/// One bit of a number for each row, which is set where a column has a value.
#[derive(Clone, PartialEq)]
pub struct Validity {
    pub masks: Layout,
    pub bit: u32,
}

impl Validity {
    /// The same, with other names for its parts.
    pub fn with_parts(&self, rename: &dyn Fn(PartId) -> PartId) -> Self {
        Self { masks: self.masks.with_parts(rename), bit: self.bit }
    }
}

/// Decompressed pages. While they are held, no reader of their table decompresses them again.
pub type Pages = Vec<Arc<dyn Any + Send + Sync>>;

/// Reads a [`Source`], one batch at a time. Pages without a wanted value are not read.
pub trait Reader: Send {
    /// Tells it that the batches to come end at this row.
    fn expect_until(&mut self, _end: u64) {}

    /// Starts a batch at `rows.start`, and gives its length. It may end before `rows.end`.
    fn start_batch(&mut self, rows: Range<u64>) -> usize;

    /// The `wanted` ones of the batch's numbers of `part`. The positions must be sorted.
    fn numbers(&mut self, part: PartId, wanted: &Selection) -> Result<Values>;

    /// The offsets of the batch's lists of `part`.
    fn offsets(&mut self, part: PartId) -> Result<Values>;

    /// The `wanted` rows of the batch, as one array for each column. These may have any type.
    fn arrays(&mut self, columns: &[String], wanted: &Selection) -> Result<Vec<Array>>;

    /// The pages that have been in use since the last call.
    fn take_pages(&mut self) -> Pages;
}
