//! The entries that a server has selected, as a source for the rest of the plan.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use skirret_column::{Array, Buffer, Layout, PartId, Selection, Values, ranges_of};
use skirret_scan::{Pages, Reader, Result, Source, Table};

/// The rows that have passed a server's filter.
pub(crate) struct Survivors {
    /// The columns that expressions read, in memory.
    pub table: Arc<Table>,
    /// For each row, its entry in the file.
    pub(super) entries: Vec<u64>,
    /// The columns that a `Snapshot` copies.
    pub(super) copied: HashMap<String, Array>,
}

impl Source for Survivors {
    fn name(&self) -> &str {
        self.table.name()
    }

    fn has(&self, column: &str) -> bool {
        self.table.has(column)
    }

    fn layout_of(&self, column: &str) -> Result<Layout> {
        self.table.layout_of(column)
    }

    fn entries_of(&self, first_row: u64, rows: &Selection) -> Buffer<u64> {
        let entries = &self.entries[first_row as usize..];
        Buffer::collect((0..rows.len()).map(|idx| entries[rows.position(idx)]))
    }

    fn reader(self: Arc<Self>, keeps_pages: bool) -> Box<dyn Reader> {
        let table = Arc::clone(&self.table).reader(keeps_pages);
        Box::new(SurvivorReader { table, survivors: self, first_row: 0 })
    }
}

/// A cursor on [`Survivors`].
struct SurvivorReader {
    table: Box<dyn Reader>,
    survivors: Arc<Survivors>,
    first_row: usize,
}

impl Reader for SurvivorReader {
    fn start_batch(&mut self, rows: Range<u64>) -> usize {
        self.first_row = rows.start as usize;
        self.table.start_batch(rows)
    }

    fn numbers(&mut self, part: PartId, selection: &Selection) -> Result<Values> {
        self.table.numbers(part, selection)
    }

    fn offsets(&mut self, part: PartId) -> Result<Values> {
        self.table.offsets(part)
    }

    fn arrays(&mut self, columns: &[String], selection: &Selection) -> Result<Vec<Array>> {
        let ranges =
            ranges_of((0..selection.len()).map(|idx| self.first_row + selection.position(idx)));
        Ok(columns.iter().map(|name| self.survivors.copied[name].select(&ranges)).collect())
    }

    fn take_pages(&mut self) -> Pages {
        self.table.take_pages()
    }
}
