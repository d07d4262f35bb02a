//! Reads a [`Join`]: it puts a probe block's matches into the order of the rows, batch by batch.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use skirret_column::{Array, Buffer, DType, PartId, Selection, Values, max_items, offsets};
use skirret_scan::{Error, Pages, Reader, Result};

use super::block::{NOWHERE, ProbeBlock, items_of};
use super::{IS_MATCHED, Join};
use crate::lock;

/// One thread's cursor on a [`Join`].
pub(super) struct JoinReader {
    join: Arc<Join>,
    /// The reader of the source that has the keys.
    parent: Box<dyn Reader>,
    /// The end of the task's rows, which no block goes past.
    end: u64,
    block_rows: Range<u64>,
    /// The current block. None until one of its values is needed.
    block: Option<ProbeBlock>,
    batch_rows: Range<u64>,
    /// For each part of lists: the batch's offsets, and the positions of their items in the block.
    lists: HashMap<PartId, (Values, Values)>,
}

impl JoinReader {
    pub(super) fn new(join: Arc<Join>) -> Self {
        Self {
            parent: Arc::clone(&join.parent.source).reader(false),
            join,
            end: 0,
            block_rows: 0..0,
            block: None,
            batch_rows: 0..0,
            lists: HashMap::new(),
        }
    }

    fn block(&mut self) -> Result<(&mut ProbeBlock, &Join)> {
        let block = match self.block.take() {
            Some(block) => block,
            None => ProbeBlock::new(&self.join, &mut *self.parent, &self.block_rows)?,
        };
        Ok((self.block.insert(block), &self.join))
    }

    /// Returns the position in the block of each of the batch's numbers or lists of a part.
    fn positions(&mut self, part: PartId) -> Result<Values> {
        let parent = lock(&self.join.parts).get(part.0).and_then(|part| part.parent);
        if let Some(lists) = parent {
            return Ok(self.lists(lists)?.1);
        }
        let [start, end] = [self.batch_rows.start, self.batch_rows.end]
            .map(|row| (row - self.block_rows.start) as usize);
        Ok(self.block()?.0.positions[start..end].into())
    }

    fn lists(&mut self, part: PartId) -> Result<(Values, Values)> {
        if let Some(cached) = self.lists.get(&part) {
            return Ok(cached.clone());
        }
        let positions = self.positions(part)?;
        let max_items_in_batch = max_items((self.batch_rows.end - self.batch_rows.start) as usize);
        let (block, join) = self.block()?;
        let all = block.part(join, part)?.as_slice();
        let lists = positions.as_slice().iter().map(|&list| items_of(all, list));
        let lengths = Buffer::collect(lists.clone().map(|items| items.len() as u32));
        let offsets =
            offsets::from_lengths(&lengths, max_items_in_batch).ok_or(Error::BatchTooLarge)?;
        let items = Values::from(&lists.flatten().collect::<Vec<_>>()[..]);
        Ok(self.lists.entry(part).or_insert((offsets.into(), items)).clone())
    }
}

impl Reader for JoinReader {
    fn expect_until(&mut self, end: u64) {
        self.end = end;
    }

    fn start_batch(&mut self, rows: Range<u64>) -> usize {
        if !self.block_rows.contains(&rows.start) {
            let end = self.end.max(rows.end).min(rows.start + self.join.block_rows());
            self.block_rows = rows.start..end;
            self.block = None;
        }
        self.batch_rows = rows.start..rows.end.min(self.block_rows.end);
        self.lists.clear();
        (self.batch_rows.end - rows.start) as usize
    }

    fn numbers(&mut self, part: PartId, selection: &Selection) -> Result<Values> {
        let dtype = lock(&self.join.parts).get(part.0).and_then(|part| part.dtype);
        if selection.is_empty() {
            return Ok(Values::new(dtype.unwrap_or(DType::Bool), Buffer::<u8>::scratch(0)));
        }
        let positions = selection.gather(&self.positions(part)?);
        if part == IS_MATCHED {
            let is_matched = positions.as_slice().iter().map(|&at: &u32| u8::from(at != NOWHERE));
            return Ok(Values::new(DType::Bool, Buffer::collect(is_matched)));
        }
        let (block, join) = self.block()?;
        Ok(Selection::Some(positions).gather(block.part(join, part)?))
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
