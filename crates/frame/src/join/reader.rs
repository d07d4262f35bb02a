//! Reads a [`Join`]: it puts a window's matches into the order of the rows, batch by batch.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use skirret_column::{Array, Buffer, DType, PartId, Selection, Values, max_items, offsets};
use skirret_scan::{Error, Pages, Reader, Result};

use super::window::{NOWHERE, Window, items_of};
use super::{IS_MATCHED, Join};
use crate::lock;

pub(super) struct JoinReader {
    join: Arc<Join>,
    /// It reads the keys.
    parent: Box<dyn Reader>,
    /// No window goes past this row.
    end: u64,
    window_rows: Range<u64>,
    /// None until a value in it is wanted.
    window: Option<Window>,
    batch_rows: Range<u64>,
    /// For each part of lists, the batch's offsets, and where the window has their items.
    lists: HashMap<PartId, (Values, Values)>,
}

impl JoinReader {
    pub(super) fn new(join: Arc<Join>) -> Self {
        Self {
            parent: Arc::clone(&join.parent.source).reader(false),
            join,
            end: 0,
            window_rows: 0..0,
            window: None,
            batch_rows: 0..0,
            lists: HashMap::new(),
        }
    }

    fn window(&mut self) -> Result<(&mut Window, &Join)> {
        let window = match self.window.take() {
            Some(window) => window,
            None => Window::new(&self.join, &mut *self.parent, &self.window_rows)?,
        };
        Ok((self.window.insert(window), &self.join))
    }

    /// Where the window has each of the batch's numbers or lists of a part.
    fn positions(&mut self, part: PartId) -> Result<Values> {
        let parent = lock(&self.join.parts).get(part.0).and_then(|part| part.parent);
        if let Some(lists) = parent {
            return Ok(self.lists(lists)?.1);
        }
        let [start, end] = [self.batch_rows.start, self.batch_rows.end]
            .map(|row| (row - self.window_rows.start) as usize);
        Ok(self.window()?.0.positions[start..end].into())
    }

    fn lists(&mut self, part: PartId) -> Result<(Values, Values)> {
        if let Some(known) = self.lists.get(&part) {
            return Ok(known.clone());
        }
        let positions = self.positions(part)?;
        let most_items = max_items((self.batch_rows.end - self.batch_rows.start) as usize);
        let (window, join) = self.window()?;
        let all = window.part(join, part)?.as_slice();
        let lists = positions.as_slice().iter().map(|&list| items_of(all, list));
        let lengths = Buffer::collect(lists.clone().map(|items| items.len() as u32));
        let offsets = offsets::from_lengths(&lengths, most_items).ok_or(Error::BatchTooLarge)?;
        let items = Values::from(&lists.flatten().collect::<Vec<_>>()[..]);
        Ok(self.lists.entry(part).or_insert((offsets.into(), items)).clone())
    }
}

impl Reader for JoinReader {
    fn expect_until(&mut self, end: u64) {
        self.end = end;
    }

    fn start_batch(&mut self, rows: Range<u64>) -> usize {
        if !self.window_rows.contains(&rows.start) {
            let end = self.end.max(rows.end).min(rows.start + self.join.window_rows());
            self.window_rows = rows.start..end;
            self.window = None;
        }
        self.batch_rows = rows.start..rows.end.min(self.window_rows.end);
        self.lists.clear();
        (self.batch_rows.end - rows.start) as usize
    }

    fn numbers(&mut self, part: PartId, wanted: &Selection) -> Result<Values> {
        let dtype = lock(&self.join.parts).get(part.0).and_then(|part| part.dtype);
        if wanted.is_empty() {
            return Ok(Values::new(dtype.unwrap_or(DType::Bool), Buffer::<u8>::scratch(0)));
        }
        let positions = wanted.gather(&self.positions(part)?);
        if part == IS_MATCHED {
            let is_matched = positions.as_slice().iter().map(|&at: &u32| u8::from(at != NOWHERE));
            return Ok(Values::new(DType::Bool, Buffer::collect(is_matched)));
        }
        let (window, join) = self.window()?;
        Ok(Selection::Some(positions).gather(window.part(join, part)?))
    }

    fn offsets(&mut self, part: PartId) -> Result<Values> {
        Ok(self.lists(part)?.0)
    }

    fn arrays(&mut self, _: &[String], _: &Selection) -> Result<Vec<Array>> {
        unreachable!("only the columns of the main table are copied")
    }

    fn take_pages(&mut self) -> Pages {
        Pages::new()
    }
}
