//! Detects writes by users' C++ to its arguments that another reader would miss.
//!
//! In ROOT, writing to a list or an object changes the column for whatever reads it later, and so
//! it does in an entry loop. Anywhere else, such a change is an error.

use std::collections::BTreeSet;

use crate::physical::PhysicalPlan;
use crate::resolved::{ColumnId, Operation, ResolvedPlan};
use crate::{Error, Result};

/// Fails if the input that `writer`'s code has changed is also read by a later step or an action.
pub(super) fn check_unseen(
    physical: &PhysicalPlan,
    writer: ColumnId,
    input_idx: usize,
) -> Result<()> {
    let resolved = &physical.resolved;
    if !is_read_later(
        physical,
        writer,
        origin(resolved, resolved.columns[writer.0].inputs[input_idx]),
    ) {
        return Ok(());
    }
    let formula = resolved.formula(writer).expect("it is computed");
    Err(unseen(&format!("`{}`", formula.text.trim()), &formula.names[input_idx]))
}

pub(super) fn unseen(code: &str, name: &str) -> Error {
    Error::Invalid(format!(
        "{code} changes the column \"{name}\", which another step or a result also reads; \
         have the code take it by value, and Redefine the column if the others need the change"
    ))
}

fn is_read_later(physical: &PhysicalPlan, writer: ColumnId, changed: ColumnId) -> bool {
    let PhysicalPlan { resolved, plan, action_inputs, placements, .. } = physical;
    let reads =
        |inputs: &[ColumnId]| inputs.iter().any(|&input| origin(resolved, input) == changed);
    let earlier = computed_by_then(resolved, writer);
    let is_later_step = |id: &&ColumnId| !earlier.contains(id) && origin(resolved, **id) == **id;
    let is_copied = matches!(&resolved.columns[changed.0].operation,
        Operation::Stored(name) if plan.copied_columns().any(|copied| copied == name));
    placements.keys().filter(is_later_step).any(|id| reads(&resolved.columns[id.0].inputs))
        || action_inputs.iter().any(|input| reads(&input.columns))
        || is_copied
}

/// Returns what ROOT has computed once it has `column`: that, its filters, and their inputs.
pub(super) fn computed_by_then(resolved: &ResolvedPlan, column: ColumnId) -> BTreeSet<ColumnId> {
    let node = resolved.formula(column).expect("it is computed").node;
    let mut pending: Vec<_> = resolved.conditions_at(node).chain([column]).collect();
    let mut computed = BTreeSet::new();
    while let Some(id) = pending.pop() {
        if computed.insert(id) {
            pending.extend(&resolved.columns[id.0].inputs);
        }
    }
    computed
}

/// Follows defaults and Vary markers back to the column whose values they pass on.
fn origin(resolved: &ResolvedPlan, mut id: ColumnId) -> ColumnId {
    while let Operation::Coalesce | Operation::Varied { .. } = resolved.columns[id.0].operation {
        id = resolved.columns[id.0].inputs[0];
    }
    id
}
