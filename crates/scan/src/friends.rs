//! Sources that are read side by side, as ROOT reads a tree and its friends.

use std::ops::Range;
use std::sync::Arc;

use skirret_column::{Array, Buffer, Layout, PartId, Selection, Values};

use crate::{Fingerprint, Pages, Reader, Result, Source, Validity};

/// A main source and its friends. Its rows are those of the main one.
pub struct Friends(Vec<Friend>);

/// One source of [`Friends`].
#[derive(Clone)]
pub struct Friend {
    /// The prefix that may qualify its columns, as in `alias.column`.
    pub alias: String,
    pub source: Arc<dyn Source>,
    /// Added to a row of the main source, with wrapping, to get the same row here.
    pub shift: u64,
}

impl Friends {
    /// Joins sources side by side. Where several have a column of one name, the earliest wins.
    pub fn new(main: Arc<dyn Source>, friends: impl IntoIterator<Item = Friend>) -> Self {
        let main = Friend { alias: String::new(), source: main, shift: 0 };
        Self([main].into_iter().chain(friends).collect())
    }

    /// Maps a part of one source to its id here. The sources' ids are interleaved.
    pub fn part_of(&self, source_idx: usize, part: PartId) -> PartId {
        PartId(part.0 * self.0.len() + source_idx)
    }

    /// Finds a column: the index of its source, where the main one is 0, and its name there.
    pub fn find<'a>(&self, column: &'a str) -> Option<(usize, &'a str)> {
        let friends = 1..self.0.len();
        let unqualified =
            |idx: usize| Some((idx, column.strip_prefix(&self.0[idx].alias)?.strip_prefix('.')?));
        let qualified = friends.clone().filter_map(unqualified);
        let mut places =
            [(0, column)].into_iter().chain(qualified).chain(friends.map(|idx| (idx, column)));
        places.find(|&(idx, name)| self.0[idx].source.has(name))
    }
}

impl Source for Friends {
    fn name(&self) -> &str {
        self.0[0].source.name()
    }

    fn has(&self, column: &str) -> bool {
        self.find(column).is_some()
    }

    fn layout_of(&self, column: &str) -> Result<Layout> {
        let (idx, name) = self.find(column).unwrap_or((0, column));
        let layout = self.0[idx].source.layout_of(name)?;
        Ok(layout.with_parts(&|part| self.part_of(idx, part)))
    }

    fn validity_of(&self, column: &str) -> Result<Option<Validity>> {
        let (idx, name) = self.find(column).unwrap_or((0, column));
        let validity = self.0[idx].source.validity_of(name)?;
        Ok(validity.map(|validity| validity.with_parts(&|part| self.part_of(idx, part))))
    }

    fn entries_of(&self, first_row: u64, rows: &Selection) -> Buffer<u64> {
        self.0[0].source.entries_of(first_row, rows)
    }

    fn fingerprint_of(&self, column: &str) -> Option<Fingerprint> {
        let (idx, name) = self.find(column)?;
        let Friend { source, shift, .. } = &self.0[idx];
        Some(Fingerprint::of((source.fingerprint_of(name)?, shift)))
    }

    fn fingerprint_of_part(&self, PartId(part): PartId) -> Option<Fingerprint> {
        let Friend { source, shift, .. } = &self.0[part % self.0.len()];
        Some(Fingerprint::of((source.fingerprint_of_part(PartId(part / self.0.len()))?, shift)))
    }

    fn reader(self: Arc<Self>, keeps_pages: bool) -> Box<dyn Reader> {
        let reader =
            |friend: &Friend| (Arc::clone(&friend.source).reader(keeps_pages), friend.shift);
        Box::new(Readers(self.0.iter().map(reader).collect()))
    }
}

/// Each source's reader, and its shift.
struct Readers(Vec<(Box<dyn Reader>, u64)>);

impl Readers {
    fn owner(&mut self, PartId(part): PartId) -> (&mut dyn Reader, PartId) {
        let count = self.0.len();
        (&mut *self.0[part % count].0, PartId(part / count))
    }

    /// Starts a batch on each reader, and returns the length of the shortest.
    fn start_each(&mut self, first_row: u64, len: u64) -> u64 {
        self.0.iter_mut().fold(len, |len, (reader, shift)| {
            let start = first_row.wrapping_add(*shift);
            reader.start_batch(start..start + len) as u64
        })
    }
}

impl Reader for Readers {
    fn expect_until(&mut self, end: u64) {
        self.0.iter_mut().for_each(|(reader, shift)| reader.expect_until(end.wrapping_add(*shift)));
    }

    fn start_batch(&mut self, rows: Range<u64>) -> usize {
        let len = self.start_each(rows.start, rows.end - rows.start);
        // A later source may have cut the batch short for the earlier ones.
        self.start_each(rows.start, len) as usize
    }

    fn numbers(&mut self, part: PartId, selection: &Selection) -> Result<Values> {
        let (reader, part) = self.owner(part);
        reader.numbers(part, selection)
    }

    fn offsets(&mut self, part: PartId) -> Result<Values> {
        let (reader, part) = self.owner(part);
        reader.offsets(part)
    }

    /// Reads columns of the main source only.
    fn arrays(&mut self, columns: &[String], selection: &Selection) -> Result<Vec<Array>> {
        self.0[0].0.arrays(columns, selection)
    }

    fn take_pages(&mut self) -> Pages {
        self.0.iter_mut().flat_map(|(reader, _)| reader.take_pages()).collect()
    }
}
