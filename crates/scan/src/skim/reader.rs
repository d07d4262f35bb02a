//! Reads a skim, whose arrays are in memory.

use std::ops::Range;
use std::sync::Arc;

use skirret_column::{
    Array, Buffer, PartId, Selection, Values, gather_into, max_items, vectorized,
};

use super::Skim;
use crate::gather::Gathered;
use crate::{Error, Pages, Reader, Result};

/// The [`Reader`] of a [`Skim`].
pub(super) struct SkimReader {
    skim: Arc<Skim>,
    rows: Range<usize>,
}

impl SkimReader {
    pub(super) fn new(skim: Arc<Skim>) -> Self {
        Self { skim, rows: 0..0 }
    }

    /// The positions of the batch's numbers or lists among all those of a part.
    fn positions(&self, part: PartId) -> Range<usize> {
        let Some(parent) = self.skim.parts.shapes[&part].parent else { return self.rows.clone() };
        let lists = self.positions(parent);
        let offsets = self.skim.arrays[&parent].as_slice::<u32>();
        offsets[lists.start] as usize..offsets[lists.end] as usize
    }
}

impl Reader for SkimReader {
    fn start_batch(&mut self, rows: Range<u64>) -> usize {
        self.rows = rows.start as usize..rows.end as usize;
        self.rows.len()
    }

    fn numbers(&mut self, part: PartId, selection: &Selection) -> Result<Values> {
        let all = &self.skim.arrays[&part];
        let width = all.dtype().width();
        let positions = self.positions(part);
        let of_batch = &all.bytes()[positions.start * width..positions.end * width];
        let mut numbers = Buffer::scratch(selection.len() * width);
        match selection {
            Selection::All(len) => numbers.copy_from_slice(&of_batch[..len * width]),
            Selection::Some(selected) => {
                gather_into(all.dtype(), of_batch, selected.as_slice(), &mut numbers)
            }
        }
        Ok(Values::new(all.dtype(), numbers))
    }

    fn offsets(&mut self, part: PartId) -> Result<Values> {
        let lists = self.positions(part);
        let offsets = &self.skim.arrays[&part].as_slice::<u32>()[lists.start..=lists.end];
        let first = offsets[0];
        if (offsets[lists.len()] - first) as usize > max_items(self.rows.len()) {
            return Err(Error::BatchTooLarge);
        }
        Ok(vectorized!(Buffer::collect(offsets.iter().map(|offset| offset - first))).into())
    }

    fn arrays(&mut self, columns: &[String], selection: &Selection) -> Result<Vec<Array>> {
        let skim = Arc::clone(&self.skim);
        let mut gathered = Gathered::default();
        columns
            .iter()
            .map(|name| gathered.array(self, &skim.parts.copied[name], selection))
            .collect()
    }

    fn take_pages(&mut self) -> Pages {
        Pages::new()
    }
}
