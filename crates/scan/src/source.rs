//! The interface through which a frame reads batches.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use skirret_cache::Fingerprint;
use skirret_column::{Array, Buffer, Layout, PartId, Selection, Values};

use crate::Result;

/// Columns that can be read batch by batch: a table, a skim, or several sources side by side.
///
/// A plan is first bound to a source: [`has`](Self::has), [`layout_of`](Self::layout_of) and
/// [`validity_of`](Self::validity_of) resolve its columns to parts, and the fingerprints key its
/// cached results. The threads then share the source, and each reads those parts through a
/// [`Reader`] of its own.
pub trait Source: Send + Sync {
    /// The source's name in messages.
    fn name(&self) -> &str;

    /// Whether it has a column of this name, readable or not.
    fn has(&self, column: &str) -> bool;

    /// The layout of a column, or the error that says why expressions cannot use it.
    fn layout_of(&self, column: &str) -> Result<Layout>;

    /// The bit that marks the rows in which a column has a value. None if it has one in every row.
    fn validity_of(&self, _column: &str) -> Result<Option<Validity>> {
        Ok(None)
    }

    /// Maps `rows`, counted from `first_row`, to the file's entry numbers. They differ from the
    /// rows if the source has only some entries.
    fn entries_of(&self, first_row: u64, rows: &Selection) -> Buffer<u64> {
        Buffer::collect((0..rows.len()).map(|idx| first_row + rows.position(idx) as u64))
    }

    /// Maps one row to the file's entry number.
    fn entry_of(&self, row: u64) -> u64 {
        self.entries_of(row, &Selection::All(1))[0]
    }

    /// A hash of all that a column's values depend on. None if that is not known.
    fn fingerprint_of(&self, _column: &str) -> Option<Fingerprint> {
        None
    }

    /// A hash of all that one part depends on, whichever columns have it. None if that is not
    /// known.
    fn fingerprint_of_part(&self, _part: PartId) -> Option<Fingerprint> {
        None
    }

    /// Creates a reader. With `keeps_pages`, it holds every page until [`Reader::take_pages`].
    fn reader(self: Arc<Self>, keeps_pages: bool) -> Box<dyn Reader>;
}

/// Marks the rows in which a column has a value: those where `bit` is set in the column `masks`.
#[derive(Clone, PartialEq)]
pub struct Validity {
    pub masks: Layout,
    pub bit: u32,
}

impl Validity {
    /// Returns a copy with its parts renumbered.
    pub fn with_parts(&self, rename: &dyn Fn(PartId) -> PartId) -> Self {
        Self { masks: self.masks.with_parts(rename), bit: self.bit }
    }
}

/// Decompressed pages. While they are held, no reader of their table decompresses them again.
pub type Pages = Vec<Arc<dyn Any + Send + Sync>>;

/// One thread's reader of a [`Source`].
///
/// 1. [`expect_until`](Self::expect_until) may announce where the batches will end.
/// 2. [`start_batch`](Self::start_batch) moves to some rows.
/// 3. [`numbers`](Self::numbers), [`offsets`](Self::offsets) and [`arrays`](Self::arrays) read that
///    batch, in any order. Pages without a wanted value are not read. After
///    [`BatchTooLarge`](crate::Error::BatchTooLarge), start a shorter batch.
/// 4. [`take_pages`](Self::take_pages) may hand over the pages, for other readers to reuse.
pub trait Reader: Send {
    /// Hints that the coming batches end at this row.
    fn expect_until(&mut self, _end: u64) {}

    /// Starts a batch at `rows.start`, and returns its length. It may end before `rows.end`.
    fn start_batch(&mut self, rows: Range<u64>) -> usize;

    /// Reads the batch's numbers of `part` at the positions in `selection`, which must be sorted.
    fn numbers(&mut self, part: PartId, selection: &Selection) -> Result<Values>;

    /// Reads the offsets of the batch's lists of `part`.
    fn offsets(&mut self, part: PartId) -> Result<Values>;

    /// Reads the selected rows of the batch, as one array for each column, of any type.
    fn arrays(&mut self, columns: &[String], selection: &Selection) -> Result<Vec<Array>>;

    /// Returns the pages that have been in use since the last call.
    fn take_pages(&mut self) -> Pages;
}
