//! Makes one batch's calls. It keeps what they gave, since the batch may be run again in halves,
//! and no function may see an entry twice.

use std::collections::HashMap;
use std::sync::Arc;

use skirret_column::{Buffer, DType, Selection, Type, Values, offsets};
use skirret_expr::{FlatArray, Flattened};
use skirret_scan::Source;

use super::{Callee, Failure, Returned, changes};
use crate::flow::{ColumnId, CutId};
use crate::outline::Outline;
use crate::{Error, NodeId, Result};

/// One call in a program.
pub(crate) struct CallSite {
    pub callee: Arc<Callee>,
    pub role: Role,
}

pub(crate) enum Role {
    /// It computes one column.
    Column {
        id: ColumnId,
        /// For each array that it is given, which of the column's inputs that belongs to.
        input_idx_by_array: Vec<usize>,
        /// Its step, if that is a `DefinePerSample`.
        per_sample: Option<NodeId>,
    },
    /// It is the [entry loop](super::EntryLoop).
    Loop {
        /// What to quote for each cell.
        texts: Vec<String>,
        /// Those among its gates, each with its bounds.
        ranges: Vec<(CutId, [u64; 3])>,
        /// For each array that it is given, the column's name if a `Snapshot` would miss a change to it.
        written_by_array: Vec<Option<String>>,
    },
}

impl CallSite {
    fn text_of(&self, cell_idx: usize) -> &str {
        match &self.role {
            Role::Column { .. } => &self.callee.text,
            Role::Loop { texts, .. } => &texts[cell_idx],
        }
    }

    /// The code has written to one of its arrays. That is an error if ROOT would show it to others.
    fn check_change(&self, outline: &Outline, array_idx: usize) -> Result<()> {
        match &self.role {
            Role::Column { id, input_idx_by_array, .. } => {
                changes::check_unseen(outline, *id, input_idx_by_array[array_idx])
            }
            Role::Loop { written_by_array, .. } => match written_by_array.get(array_idx) {
                Some(Some(name)) => Err(changes::unseen("C++", name)),
                _ => Ok(()),
            },
        }
    }
}

#[derive(Default)]
pub(crate) struct Calls {
    /// By their numbers in the program.
    made: HashMap<usize, Vec<Made>>,
    has_failed_with_state: bool,
}

struct Made {
    first_entry: u64,
    entries: Selection,
    returned: Returned,
}

impl Calls {
    /// False once code with state has failed, since it has seen entries of which nothing is kept.
    pub(crate) fn can_be_repeated(&self) -> bool {
        !self.has_failed_with_state
    }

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
        let at = |row, cell_idx, cause| Error::Call {
            file: source.name().into(),
            entry: source.entry_of(entry(row)),
            text: site.text_of(cell_idx).into(),
            cause,
        };
        let outcome = callee.function.call(num_rows, arrays);
        self.has_failed_with_state |= outcome.is_err() && callee.effects.has_state;
        let mut returned = outcome.map_err(|failure| match failure {
            Failure::At { row, cell_idx, cause } => at(row, cell_idx, cause),
            Failure::Host(cause) => Error::Raised {
                file: source.name().into(),
                entries: source.entry_of(entry(0))..=source.entry_of(entry(num_rows - 1)),
                cause,
            },
        })?;
        returned.changed_arrays.iter().try_for_each(|&idx| site.check_change(outline, idx))?;
        conform(&mut returned.arrays, ty, num_rows).map_err(|cause| at(0, 0, cause))?;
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
pub(super) fn conform(
    arrays: &mut [Values],
    ty: &Type,
    num_rows: usize,
) -> std::result::Result<(), String> {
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
