//! Makes one batch's calls. It keeps what they gave, since the batch may be run again in halves,
//! and no function may see an entry twice.

use std::collections::HashMap;
use std::sync::Arc;

use skirret_column::{Buffer, DType, Selection, Type, Values, offsets};
use skirret_expr::Flattened;
use skirret_scan::Source;

use super::{Callee, Failure, Returned, changes};
use crate::flow::ColumnId;
use crate::outline::Outline;
use crate::{Error, Result};

/// One call in a program.
pub(crate) struct CallSite {
    pub callee: Arc<Callee>,
    /// The one that it computes.
    pub column: ColumnId,
    /// For each array that it is given, which of the column's inputs that belongs to.
    pub input_idx_by_array: Vec<usize>,
}

#[derive(Default)]
pub(crate) struct Calls {
    /// By their numbers in the program.
    made: HashMap<usize, Vec<Made>>,
}

struct Made {
    first_entry: u64,
    entries: Selection,
    returned: Returned,
}

impl Calls {
    /// `entries` count from the row `first_entry` of `source`. See [`skirret_expr::Inputs::call`].
    pub(crate) fn make(
        &mut self,
        (outline, number, site): (&Outline, usize, &CallSite),
        (source, first_entry, entries): (&dyn Source, u64, &Selection),
        arrays: &[Values],
    ) -> Result<Vec<Values>> {
        let callee = &site.callee;
        let (ty, num_rows) = (&callee.result, entries.len());
        if num_rows == 0 {
            let empty =
                |(idx, dtype)| Values::from(&[0u32][..usize::from(idx < ty.levels())]).cast(dtype);
            return Ok(ty.arrays().chain([DType::Bool]).enumerate().map(empty).collect());
        }
        let entry = |row: usize| first_entry + entries.position(row) as u64;
        let made = self.made.entry(number).or_default();
        if let Some((earlier, row)) =
            made.iter().find_map(|each| Some(each).zip(each.row_of(entry(0))))
        {
            return Ok(rows_of(&earlier.returned.arrays, ty, row, num_rows));
        }
        let at = |row, cause| Error::Call {
            file: source.name().into(),
            entry: source.entry_of(entry(row)),
            text: callee.text.clone(),
            cause,
        };
        let mut returned =
            callee.function.call(num_rows, arrays).map_err(|failure| match failure {
                Failure::At { row, cause } => at(row, cause),
                Failure::Host(cause) => Error::Raised {
                    file: source.name().into(),
                    entries: source.entry_of(entry(0))..=source.entry_of(entry(num_rows - 1)),
                    cause,
                },
            })?;
        for &array_idx in &returned.changed_arrays {
            changes::check_unseen(outline, site.column, site.input_idx_by_array[array_idx])?;
        }
        conform(&mut returned.arrays, ty, num_rows).map_err(|cause| at(0, cause))?;
        let mut is_in_bounds = Buffer::filled(num_rows, 1u8);
        returned.out_of_bounds.iter().for_each(|&row| is_in_bounds[row] = 0);
        returned.arrays.push(Values::new(DType::Bool, is_in_bounds));
        let arrays = returned.arrays.clone();
        made.push(Made { first_entry, entries: entries.clone(), returned });
        Ok(arrays)
    }
}

impl Made {
    fn row_of(&self, entry: u64) -> Option<usize> {
        let position = usize::try_from(entry.checked_sub(self.first_entry)?).ok()?;
        (0..self.entries.len()).find(|&row| self.entries.position(row) == position)
    }
}

/// Checks what a function gave, and converts its numbers if that changes none.
fn conform(arrays: &mut [Values], ty: &Type, num_rows: usize) -> std::result::Result<(), String> {
    let misfit = || format!("the result is no array of {ty} with a value for each entry");
    if arrays.len() != ty.arrays().count() {
        return Err(misfit());
    }
    let (levels, leaves) = arrays.split_at_mut(ty.levels());
    let mut len = num_rows;
    for level in levels {
        let bounds = (level.dtype() == DType::U32).then(|| level.as_slice::<u32>());
        let is_sound =
            |bounds: &&[u32]| bounds.len() == len + 1 && bounds[0] == 0 && bounds.is_sorted();
        len = offsets::num_items(bounds.filter(is_sound).ok_or_else(misfit)?);
    }
    for leaf in leaves {
        let (given, wanted) = (leaf.dtype().numpy_name(), ty.dtype().numpy_name());
        let inexact =
            || format!("the result has {given} values that do not fit its usual {wanted}");
        *leaf = leaf.cast_exactly(ty.dtype()).ok_or_else(inexact)?;
        if leaf.len() != len {
            return Err(misfit());
        }
    }
    Ok(())
}

/// Some rows of a result, whose last array has an element for each row.
fn rows_of(arrays: &[Values], ty: &Type, first: usize, count: usize) -> Vec<Values> {
    let mut items = first..first + count;
    let cut = |(idx, array): (usize, &Values)| {
        if idx < ty.levels() {
            let bounds = &array.as_slice::<u32>()[items.start..=items.end];
            items = bounds[0] as usize..bounds[bounds.len() - 1] as usize;
            return Buffer::collect(bounds.iter().map(|bound| bound - bounds[0])).into();
        }
        let (own, width) = (
            if idx + 1 < arrays.len() { items.clone() } else { first..first + count },
            array.dtype().width(),
        );
        Values::new(array.dtype(), Buffer::from(&array.bytes()[own.start * width..own.end * width]))
    };
    arrays.iter().enumerate().map(cut).collect()
}
