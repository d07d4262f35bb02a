//! Makes one batch's calls to users' code. The results are memoised, since the batch may be retried
//! in halves, and no function may see an entry twice.

use std::collections::HashMap;
use std::sync::Arc;

use skirret_column::{Buffer, DType, Selection, Type, Values, offsets};
use skirret_expr::{FlatArray, Flattened};
use skirret_scan::Source;

use super::{Callee, Failure, Returned, changes};
use crate::physical::PhysicalPlan;
use crate::resolved::{ColumnId, CutId};
use crate::{Error, NodeId, Result};

/// One call in a program.
pub(crate) struct CallSite {
    pub callee: Arc<Callee>,
    pub role: Role,
}

/// What a call site computes.
pub(crate) enum Role {
    /// One column.
    Column {
        id: ColumnId,
        /// For each argument array, the index of the input that it belongs to.
        input_idx_by_array: Vec<usize>,
        /// The column's step, if that is a `DefinePerSample`.
        per_sample: Option<NodeId>,
    },
    /// All the cells of the [entry loop](super::EntryLoop).
    Loop {
        /// Each cell's source text, for messages.
        texts: Vec<String>,
        /// The Range steps among the loop's cuts, each with its bounds.
        range_steps: Vec<(CutId, [u64; 3])>,
        /// For each argument array, the column's name if a `Snapshot` would miss a change to it.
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

    /// Handles a write to an argument array.
    /// That is an error if ROOT would show it to other readers.
    fn check_change(&self, physical: &PhysicalPlan, array_idx: usize) -> Result<()> {
        match &self.role {
            Role::Column { id, input_idx_by_array, .. } => {
                changes::check_unseen(physical, *id, input_idx_by_array[array_idx])
            }
            Role::Loop { written_by_array, .. } => match written_by_array.get(array_idx) {
                Some(Some(name)) => Err(changes::unseen("C++", name)),
                _ => Ok(()),
            },
        }
    }
}

/// The calls that have been made for one batch.
#[derive(Default)]
pub(crate) struct Calls {
    /// The completed calls of each call site, by its number.
    completed: HashMap<usize, Vec<CompletedCall>>,
    has_failed_with_state: bool,
}

/// A call that has returned, and the rows that it was made for.
struct CompletedCall {
    first_row: u64,
    selection: Selection,
    returned: Returned,
}

/// The rows that a call is made for.
pub(crate) struct CallRows<'a> {
    pub source: &'a dyn Source,
    /// The source's row from which the `selection` counts.
    pub first_row: u64,
    pub selection: &'a Selection,
}

impl Calls {
    /// Whether the batch may be retried. Not once code with state has failed: it has seen entries
    /// whose results are lost.
    pub(crate) fn can_be_repeated(&self) -> bool {
        !self.has_failed_with_state
    }

    /// Calls a site's function, unless these rows have a result already. See
    /// [`skirret_expr::Inputs::call`].
    pub(crate) fn make(
        &mut self,
        physical: &PhysicalPlan,
        number: usize,
        site: &CallSite,
        CallRows { source, first_row, selection }: CallRows,
        arrays: &[Values],
    ) -> Result<Vec<Values>> {
        let callee = &site.callee;
        let ty = &callee.result;
        let num_rows = selection.len();
        if num_rows == 0 {
            let empty = |array: FlatArray| {
                Values::from(&[0u32][..usize::from(array.is_offsets)]).cast(array.dtype)
            };
            return Ok(with_bounds_mask(ty).map(empty).collect());
        }
        let entry = |row: usize| first_row + selection.position(row) as u64;
        let completed = self.completed.entry(number).or_default();
        if let Some((earlier, row)) =
            completed.iter().find_map(|call| Some(call).zip(call.row_of(entry(0))))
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
        returned.changed_arrays.iter().try_for_each(|&idx| site.check_change(physical, idx))?;
        conform(&mut returned.arrays, ty, num_rows).map_err(|cause| at(0, 0, cause))?;
        let mut is_in_bounds = Buffer::filled(num_rows, 1u8);
        returned.out_of_bounds.iter().for_each(|&row| is_in_bounds[row] = 0);
        returned.arrays.push(Values::new(DType::Bool, is_in_bounds));
        let arrays = returned.arrays.clone();
        completed.push(CompletedCall { first_row, selection: selection.clone(), returned });
        Ok(arrays)
    }
}

impl CompletedCall {
    fn row_of(&self, entry: u64) -> Option<usize> {
        let position = usize::try_from(entry.checked_sub(self.first_row)?).ok()?;
        (0..self.selection.len()).find(|&row| self.selection.position(row) == position)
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

/// Checks a function's result against its type, and casts its numbers if that is exact.
pub(super) fn conform(
    arrays: &mut [Values],
    ty: &Type,
    num_rows: usize,
) -> std::result::Result<(), String> {
    let mismatch = || format!("the result is no array of {ty} with a value for each entry");
    let expected = ty.arrays();
    if arrays.len() != expected.len() {
        return Err(mismatch());
    }
    for (idx, FlatArray { dtype, is_offsets, parent_idx }) in expected.into_iter().enumerate() {
        let len = parent_idx
            .map_or(num_rows, |parent_idx| offsets::num_items(arrays[parent_idx].as_slice()));
        let actual = arrays[idx].dtype().numpy_name();
        let usual = dtype.numpy_name();
        let inexact =
            || format!("the result has {actual} values that do not fit its usual {usual}");
        arrays[idx] = arrays[idx].cast_exactly(dtype).ok_or_else(inexact)?;
        let are_bounds = |bounds: &[u32]| bounds[0] == 0 && bounds.is_sorted();
        if arrays[idx].len() != len + usize::from(is_offsets)
            || (is_offsets && !are_bounds(arrays[idx].as_slice()))
        {
            return Err(mismatch());
        }
    }
    Ok(())
}

/// Copies `count` rows, from `first` on, out of a result and its mask.
fn rows_of(arrays: &[Values], ty: &Type, first: usize, count: usize) -> Vec<Values> {
    // The items of those rows under each array of offsets, by its index. None stands for the rows.
    let mut items = HashMap::from([(None, first..first + count)]);
    let copy_rows = |((idx, array), flat): ((usize, &Values), FlatArray)| {
        let range = items[&flat.parent_idx].clone();
        if flat.is_offsets {
            let bounds = &array.as_slice::<u32>()[range.start..=range.end];
            items.insert(Some(idx), bounds[0] as usize..bounds[bounds.len() - 1] as usize);
            return Buffer::collect(bounds.iter().map(|bound| bound - bounds[0])).into();
        }
        let width = flat.dtype.width();
        Values::new(
            flat.dtype,
            Buffer::from(&array.bytes()[range.start * width..range.end * width]),
        )
    };
    arrays.iter().enumerate().zip(with_bounds_mask(ty)).map(copy_rows).collect()
}
