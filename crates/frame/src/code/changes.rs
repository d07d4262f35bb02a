//! Users' C++ may write to a list or an object that it is given. In ROOT that changes the column for
//! whatever reads it later, and so it does in an entry loop. A change that some reader would miss is
//! an error.

use std::collections::BTreeSet;

use crate::flow::{ColumnId, Flow, Recipe};
use crate::outline::Outline;
use crate::{Error, Result};

/// The code that computes `writer` has changed one of its inputs.
pub(super) fn check_unseen(outline: &Outline, writer: ColumnId, input_idx: usize) -> Result<()> {
    let flow = &outline.flow;
    if !is_read_later(outline, writer, origin(flow, flow.columns[writer.0].inputs[input_idx])) {
        return Ok(());
    }
    let formula = flow.formula(writer).expect("it is computed");
    Err(unseen(&format!("`{}`", formula.text.trim()), &formula.names[input_idx]))
}

pub(super) fn unseen(code: &str, name: &str) -> Error {
    Error::Invalid(format!(
        "{code} changes the column \"{name}\", which another step or a result also reads; \
         have the code take it by value, and Redefine the column if the others need the change"
    ))
}

fn is_read_later(outline: &Outline, writer: ColumnId, changed: ColumnId) -> bool {
    let Outline { flow, plan, feeds, homes, .. } = outline;
    let reads = |inputs: &[ColumnId]| inputs.iter().any(|&input| origin(flow, input) == changed);
    let earlier = computed_by_then(flow, writer);
    let is_later_step = |id: &&ColumnId| !earlier.contains(id) && origin(flow, **id) == **id;
    let is_copied = matches!(&flow.columns[changed.0].recipe,
        Recipe::Stored(name) if plan.copied_columns().any(|copied| copied == name));
    homes.keys().filter(is_later_step).any(|id| reads(&flow.columns[id.0].inputs))
        || feeds.iter().any(|(_, columns)| reads(columns))
        || is_copied
}

/// A column, the filters above it, and all that those are made of.
pub(super) fn computed_by_then(flow: &Flow, column: ColumnId) -> BTreeSet<ColumnId> {
    let node = flow.formula(column).expect("it is computed").node;
    let mut pending: Vec<_> = flow.conditions_at(node).chain([column]).collect();
    let mut computed = BTreeSet::new();
    while let Some(id) = pending.pop() {
        if computed.insert(id) {
            pending.extend(&flow.columns[id.0].inputs);
        }
    }
    computed
}

/// The column whose values another only passes on.
fn origin(flow: &Flow, mut id: ColumnId) -> ColumnId {
    while let Recipe::OrElse | Recipe::Varied { .. } = flow.columns[id.0].recipe {
        id = flow.columns[id.0].inputs[0];
    }
    id
}
