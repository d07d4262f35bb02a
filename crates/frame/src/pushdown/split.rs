//! Divides a plan between a server and its client.
//!
//! The server computes every action that needs no users' code. For the others it applies the last
//! built-in filter that they share, and sends the stored columns of its survivors. The client runs
//! the *rest* of the plan on those.

use std::collections::BTreeSet;

use skirret_column::Array;
use skirret_expr::type_in_expressions;
use skirret_scan::{Source, Table};

use super::survivors::Survivors;
use crate::physical::{ActionInput, PhysicalPlan};
use crate::resolved::{ALL_ENTRIES, Cut, CutId};
use crate::view::View;
use crate::{Action, ActionKind, Code, NodeId, Partial, Plan, Result, Snapshot, Step, Take};

/// A plan divided into the server's share and the client's rest.
pub(crate) struct SplitPlan {
    /// The server's own actions.
    /// [`Self::remote_plan`] adds what the rest needs, which depends on the file.
    remote: Plan,
    /// For each action of the whole plan, whether the server computes it.
    is_remote: Vec<bool>,
    /// The filter whose survivors the rest gets. None if the server can do it all.
    filter: Option<NodeId>,
    /// The client's plan for the survivors. None if the server can do it all.
    pub rest: Option<PhysicalPlan>,
    /// The stored columns that the rest computes on, and those that it copies.
    rest_columns: Vec<String>,
    copied_columns: Vec<String>,
    /// Whether every entry would come back as a row.
    pub sends_all_rows: bool,
}

impl SplitPlan {
    /// Splits a plan. The inner error says why it cannot be pushed down.
    pub(crate) fn new(physical: &PhysicalPlan) -> Result<std::result::Result<Self, &'static str>> {
        let PhysicalPlan { plan, resolved, action_inputs, .. } = physical;
        if physical.cuts.iter().any(|&cut| matches!(resolved.cut(cut), Cut::Any)) {
            return Ok(Err("a server writes no Snapshot with variations"));
        }
        let built_in = built_in_cuts(physical);
        let is_remote: Vec<_> = action_inputs
            .iter()
            .map(|ActionInput { cut, columns }| {
                built_in.contains(cut)
                    && !columns.iter().any(|id| resolved.columns[id.0].follows_call)
            })
            .collect();
        let (remote_idxs, rest_idxs): (Vec<_>, Vec<_>) =
            (0..action_inputs.len()).partition(|&idx| is_remote[idx]);
        let part = |idxs: &[usize]| Plan {
            actions: idxs.iter().map(|&idx| plan.actions[idx].clone()).collect(),
            ..plan.clone()
        };
        let shared = rest_idxs
            .iter()
            .map(|&idx| action_inputs[idx].cut)
            .reduce(|a, b| resolved.cut_tree.common(a, b));
        let filter = shared.map(|cut| last_built_in_filter(physical, cut, &built_in));
        if filter.is_some()
            && physical.cuts.iter().any(|&cut| matches!(resolved.cut(cut), Cut::Range(_)))
        {
            return Ok(Err("a Range cannot be combined with your own code there"));
        }

        let mut remote = part(&remote_idxs);
        let calls = remote.nodes.iter_mut().filter_map(|node| node.step.code_mut());
        calls.filter(|code| !code.is_built_in()).for_each(|code| *code = always());

        let rest = filter.map(|filter| opened_up_to(filter, part(&rest_idxs), physical));
        let rest = rest.map(PhysicalPlan::new).transpose()?;
        let stored = rest.iter().flat_map(PhysicalPlan::stored);
        let copied: BTreeSet<_> = rest.iter().flat_map(|rest| rest.plan.copied_columns()).collect();
        let is_unfiltered = |&idx: &usize| {
            plan.actions[idx].kind.has_rows() && action_inputs[idx].cut == ALL_ENTRIES
        };
        Ok(Ok(Self {
            sends_all_rows: filter == Some(NodeId::SOURCE) || remote_idxs.iter().any(is_unfiltered),
            rest_columns: stored.map(|(_, name)| name.into()).collect(),
            copied_columns: copied.into_iter().cloned().collect(),
            remote,
            is_remote,
            filter,
            rest,
        }))
    }

    /// Returns the server's plan for a table: its own actions, then a Snapshot of the survivors,
    /// and a Take of each column that the rest computes on.
    pub(crate) fn remote_plan(&self, table: &Table) -> Result<Plan> {
        let mut plan = self.remote.clone();
        let Some(node) = self.filter else { return Ok(plan) };
        let mut add =
            |columns, kind| plan.actions.push(Action { node, variation: None, columns, kind });
        add(Vec::new(), ActionKind::new(Snapshot { stored: self.copied_columns.clone() }));
        for name in &self.rest_columns {
            if !View::is_built_in(name) && table.has(name) {
                let wanted = Some(type_in_expressions(&table.computable_layout(name)?));
                add(vec![name.clone()], ActionKind::new(Take { wanted, is_stored: true }));
            }
        }
        Ok(plan)
    }

    /// Takes the survivors out of the partials of a [`Self::remote_plan`] that has a rest.
    pub(crate) fn survivors(
        &self,
        remote: &mut Vec<Partial>,
        file_name: &str,
    ) -> Result<Survivors> {
        let mut partials = remote.split_off(self.remote.actions.len());
        let rows = std::mem::take(partials[0].get::<Snapshot>().expect("it comes first"));
        let entries: Vec<_> = rows.ranges.into_iter().flatten().collect();
        let taken = partials.iter_mut().filter_map(|partial| partial.get::<Take>());
        let columns: Vec<_> = taken.map(|taken| (taken.column.clone(), taken.drain())).collect();
        let joined = |(idx, name): (usize, &String)| {
            let arrays: Vec<_> = rows.batches.iter().map(|batch| &batch.arrays[idx]).collect();
            (!arrays.is_empty()).then(|| (name.clone(), Array::concatenate(&arrays)))
        };
        Ok(Survivors {
            table: Table::of_arrays(file_name, entries.len() as u64, &columns)?.into(),
            copied: self.copied_columns.iter().enumerate().filter_map(joined).collect(),
            entries,
        })
    }

    /// Interleaves the partials of the two sides into those of the whole plan.
    pub(crate) fn joined(&self, remote: Vec<Partial>, rest: Vec<Partial>) -> Vec<Partial> {
        let mut sides = [rest.into_iter(), remote.into_iter()];
        self.is_remote.iter().flat_map(|&side| sides[usize::from(side)].next()).collect()
    }
}

/// Returns the cuts that need no users' code, neither themselves nor in the cuts before them.
fn built_in_cuts(PhysicalPlan { resolved, cuts, .. }: &PhysicalPlan) -> BTreeSet<CutId> {
    let mut built_in = BTreeSet::from([ALL_ENTRIES]);
    for &cut in cuts {
        let is_call =
            matches!(resolved.cut(cut), Cut::Where(id) if resolved.columns[id.0].follows_call);
        if !is_call && built_in.contains(&resolved.cut_tree.parent(cut)) {
            built_in.insert(cut);
        }
    }
    built_in
}

/// Replaces the filters up to `last` with `true`, since the server has applied them.
fn opened_up_to(
    last: NodeId,
    mut plan: Plan,
    PhysicalPlan { resolved, .. }: &PhysicalPlan,
) -> Plan {
    for (id, node) in (1..).map(NodeId).zip(&mut plan.nodes) {
        let is_filter = matches!(node.step, Step::Filter { .. } | Step::Availability { .. });
        if is_filter && resolved.leads_to(id, last) {
            node.step = Step::Filter { expression: always() };
        }
    }
    plan
}

fn always() -> Code {
    Code::BuiltIn("true".into())
}

/// Returns the step of the last built-in cut up to `cut`.
/// The copies that variations make have no step.
fn last_built_in_filter(physical: &PhysicalPlan, cut: CutId, built_in: &BTreeSet<CutId>) -> NodeId {
    let PhysicalPlan { resolved, plan, .. } = physical;
    let step_of =
        |cut| (0..=plan.nodes.len()).map(NodeId).find(|&node| resolved.cut_at(node) == cut);
    resolved
        .path_from(cut)
        .filter(|cut| built_in.contains(cut))
        .find_map(step_of)
        .expect("the source is one")
}
