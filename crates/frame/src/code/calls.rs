//! Makes one batch's calls. It keeps what they gave, since the batch may be run again in halves,
//! and no function may see an entry twice.

use std::collections::HashMap;
use std::sync::Arc;

use skirret_column::{Buffer, DType, Selection, Type, Values, offsets};
use skirret_expr::{FlatArray, Flattened};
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
            let empty = |array: FlatArray| {
                Values::from(&[0u32][..usize::from(array.is_offsets)]).cast(array.dtype)
            };
            return Ok(with_bounds_mask(ty).map(empty).collect());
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

/// The arrays of a call's result, and then the mask of the rows for which no index was out of range.
fn with_bounds_mask(ty: &Type) -> impl Iterator<Item = FlatArray> {
    ty.arrays().into_iter().chain([FlatArray {
        dtype: DType::Bool,
        is_offsets: false,
        parent_idx: None,
    }])
}

/// Checks what a function gave, and converts its numbers if that changes none.
fn conform(arrays: &mut [Values], ty: &Type, num_rows: usize) -> std::result::Result<(), String> {
    let misfit = || format!("the result is no array of {ty} with a value for each entry");
    let expected = ty.arrays();
    if arrays.len() != expected.len() {
        return Err(misfit());
    }
    for (idx, FlatArray { dtype, is_offsets, parent_idx }) in expected.into_iter().enumerate() {
        let len = parent_idx
            .map_or(num_rows, |parent_idx| offsets::num_items(arrays[parent_idx].as_slice()));
        let (given, wanted) = (arrays[idx].dtype().numpy_name(), dtype.numpy_name());
        let inexact =
            || format!("the result has {given} values that do not fit its usual {wanted}");
        arrays[idx] = arrays[idx].cast_exactly(dtype).ok_or_else(inexact)?;
        let are_bounds = |bounds: &[u32]| bounds[0] == 0 && bounds.is_sorted();
        if arrays[idx].len() != len + usize::from(is_offsets)
            || (is_offsets && !are_bounds(arrays[idx].as_slice()))
        {
            return Err(misfit());
        }
    }
    Ok(())
}

/// Some rows of a result and its mask.
fn rows_of(arrays: &[Values], ty: &Type, first: usize, count: usize) -> Vec<Values> {
    // By the index of each array of offsets, the items of those rows.
    let mut items = HashMap::from([(None, first..first + count)]);
    let cut = |((idx, array), flat): ((usize, &Values), FlatArray)| {
        let own = items[&flat.parent_idx].clone();
        if flat.is_offsets {
            let bounds = &array.as_slice::<u32>()[own.start..=own.end];
            items.insert(Some(idx), bounds[0] as usize..bounds[bounds.len() - 1] as usize);
            return Buffer::collect(bounds.iter().map(|bound| bound - bounds[0])).into();
        }
        let width = flat.dtype.width();
        Values::new(flat.dtype, Buffer::from(&array.bytes()[own.start * width..own.end * width]))
    };
    arrays.iter().enumerate().zip(with_bounds_mask(ty)).map(cut).collect()
}
