//! Reads whole columns for the selected rows of a batch. Of the other rows, only offsets are
//! decoded.

use std::collections::HashMap;

use skirret_column::{Array, Buffer, Layout, PartId, Selection, Values, offsets, vectorized};

use crate::{Reader, Result};

/// The parts that have been read for one selection of rows. Columns often share their offsets.
#[derive(Default)]
pub(crate) struct Gathered {
    parts: HashMap<PartId, Values>,
    /// For each part of offsets, the positions of the selected lists' items.
    items: HashMap<PartId, Selection>,
}

impl Gathered {
    pub(crate) fn array(
        &mut self,
        reader: &mut dyn Reader,
        layout: &Layout,
        rows: &Selection,
    ) -> Result<Array> {
        self.read(reader, layout, rows)?;
        Ok(Array::assemble(layout, rows.len(), &self.parts))
    }

    fn read(
        &mut self,
        reader: &mut dyn Reader,
        layout: &Layout,
        selection: &Selection,
    ) -> Result<()> {
        match layout {
            Layout::Numbers { part, .. } => {
                self.parts.insert(*part, reader.numbers(*part, selection)?);
                Ok(())
            }
            Layout::List { offsets, items, .. } => {
                if !self.items.contains_key(offsets) {
                    let (selected, positions) =
                        select_lists(reader.offsets(*offsets)?.as_slice(), selection);
                    self.parts.insert(*offsets, selected.into());
                    self.items.insert(*offsets, positions);
                }
                self.read(reader, items, &self.items[offsets].clone())
            }
            Layout::Record { fields, .. } => {
                fields.iter().try_for_each(|(_, field)| self.read(reader, field, selection))
            }
            Layout::Union(variants) => {
                variants.iter().try_for_each(|variant| self.read(reader, variant, selection))
            }
        }
    }
}

/// Returns the offsets of just the selected lists, and the positions of their items.
pub(crate) fn select_lists(all: &[u32], selection: &Selection) -> (Buffer<i64>, Selection) {
    let Selection::Some(lists) = selection else {
        let widened = vectorized!(Buffer::collect(all.iter().map(|&offset| i64::from(offset))));
        return (widened, Selection::All(offsets::num_items(all)));
    };
    let mut selected = Buffer::filled(lists.len() + 1, 0i64);
    let mut positions = Vec::new();
    for (end, &list) in selected[1..].iter_mut().zip(lists.as_slice::<u32>()) {
        positions.extend(all[list as usize]..all[list as usize + 1]);
        *end = positions.len() as i64;
    }
    (selected, Selection::Some(positions[..].into()))
}
