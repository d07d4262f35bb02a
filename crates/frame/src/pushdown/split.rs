//! Divides a plan between a server and its client.
//!
//! The server computes every action that needs no users' code. The others lie behind a *gate*, the
//! last built-in cut that they share. The server sends the stored columns of its survivors, and the
//! client runs the *rest* of the plan on those.

use std::collections::BTreeSet;

use skirret_column::{Array, runs_of};
use skirret_expr::type_in_expressions;
use skirret_scan::{Slice, Table};

use crate::flow::{ALL_ENTRIES, Cut, CutId};
use crate::outline::Outline;
use crate::view::View;
use crate::{Action, ActionKind, Code, Entries, NodeId, Partial, Plan, Result, Step};

pub(crate) struct Split {
    /// Without what the rest needs, which depends on the file.
    remote: Plan,
    /// For each action of the whole plan.
    is_remote: Vec<bool>,
    gate: NodeId,
    /// Nothing if the server can do it all.
    pub rest: Option<Plan>,
    /// The stored ones that the rest reads.
    rest_columns: Vec<String>,
    /// Whether every entry would come back as a row.
    pub sends_all_rows: bool,
}

/// The gate's survivors, as the server has sent them.
pub(crate) struct Survivors {
    /// Within the file.
    pub entries: Vec<u64>,
    pub columns: Vec<(String, Array)>,
    remote_partials: Vec<Partial>,
    /// For each action of the rest that asks for entries, the stored columns that go with them.
    stored: Vec<Vec<Slice>>,
}

impl Split {
    /// The inner error says what stands in the way.
    pub(crate) fn new(outline: &Outline) -> Result<std::result::Result<Self, &'static str>> {
        let Outline { plan, flow, feeds, .. } = outline;
        let built_in = built_in_cuts(outline);
        let is_remote: Vec<_> = feeds
            .iter()
            .map(|(cut, ids)| {
                built_in.contains(cut) && !ids.iter().any(|id| flow.columns[id.0].follows_call)
            })
            .collect();
        let of_side =
            |side: bool| (0..feeds.len()).filter(|&idx| is_remote[idx] == side).collect::<Vec<_>>();
        let part = |idxs: &[usize]| Plan {
            actions: idxs.iter().map(|&idx| plan.actions[idx].clone()).collect(),
            ..Plan::clone(plan)
        };
        let (remote_idxs, rest_idxs) = (of_side(true), of_side(false));
        let shared =
            rest_idxs.iter().map(|&idx| feeds[idx].0).reduce(|a, b| flow.cut_tree.common(a, b));
        let gate = shared.map(|cut| gate_before(outline, cut, &built_in));
        if gate.is_some() && outline.cuts.iter().any(|&cut| matches!(flow.cut(cut), Cut::Range(_)))
        {
            return Ok(Err("a Range cannot be combined with your own code there"));
        }

        let mut remote = part(&remote_idxs);
        let calls = remote.nodes.iter_mut().filter_map(|node| node.step.code_mut());
        calls.filter(|code| !matches!(code, Code::BuiltIn(_))).for_each(|code| *code = always());

        let rest = gate.map(|gate| opened_up_to(gate, part(&rest_idxs), outline));
        let rest_outline = rest.as_ref().map(Outline::new).transpose()?;
        let stored = rest_outline.iter().flat_map(Outline::stored);
        let rest_columns = stored.map(|(_, name)| name.into()).collect();
        let is_unfiltered =
            |&idx: &usize| plan.actions[idx].kind.has_rows() && feeds[idx].0 == ALL_ENTRIES;
        let sends_all_rows = gate == Some(NodeId::SOURCE) || remote_idxs.iter().any(is_unfiltered);
        let gate = gate.unwrap_or(NodeId::SOURCE);
        Ok(Ok(Self { remote, is_remote, gate, rest, rest_columns, sends_all_rows }))
    }

    /// After the server's own actions come the survivors' entries, those of the rest's actions that
    /// ask for entries, and the columns.
    pub(crate) fn remote_plan(&self, table: &Table) -> Result<Plan> {
        let mut plan = self.remote.clone();
        let Some(rest) = &self.rest else { return Ok(plan) };
        let kinds = rest.actions.iter().map(|action| action.kind.clone());
        let of_rest = kinds.filter(|kind| matches!(kind, ActionKind::Entries { .. }));
        let entries = [ActionKind::Entries { stored: Vec::new() }].into_iter().chain(of_rest);
        plan.actions.extend(entries.map(|kind| action(self.gate, None, kind)));
        for name in &self.rest_columns {
            if !View::is_built_in(name) && table.column(name).is_some() {
                let wanted = type_in_expressions(table.computable_layout(name)?);
                plan.actions.push(action(
                    self.gate,
                    Some(name),
                    ActionKind::Take { wanted, is_stored: true },
                ));
            }
        }
        Ok(plan)
    }

    /// From the partials of a [`Self::remote_plan`] that has a rest.
    pub(crate) fn survivors(&self, mut remote_partials: Vec<Partial>) -> Survivors {
        let (mut runs, mut stored, mut columns) = (Vec::new(), Vec::new(), Vec::new());
        for (idx, partial) in remote_partials.drain(self.remote.actions.len()..).enumerate() {
            match partial {
                Partial::Entries(entries) if idx == 0 => runs = entries.runs,
                Partial::Entries(entries) => stored.extend(entries.stored),
                Partial::Taken(mut taken) => columns.push((taken.column().into(), taken.drain())),
                _ => unreachable!("they fit their actions"),
            }
        }
        Survivors {
            entries: runs.into_iter().flatten().collect(),
            columns,
            remote_partials,
            stored,
        }
    }

    /// The partials of the whole plan. Those of the rest have numbered the survivors from zero.
    pub(crate) fn joined(&self, survivors: Survivors, mut of_rest: Vec<Partial>) -> Vec<Partial> {
        let mut stored = survivors.stored.into_iter();
        for partial in &mut of_rest {
            if let Partial::Entries(own) = partial {
                *own = among(own, &survivors.entries, stored.next().unwrap_or_default());
            }
        }
        let mut sides = [of_rest.into_iter(), survivors.remote_partials.into_iter()];
        self.is_remote.iter().flat_map(|&side| sides[usize::from(side)].next()).collect()
    }
}

/// Those that need no users' code, and neither do the cuts before them.
fn built_in_cuts(Outline { flow, cuts, .. }: &Outline) -> BTreeSet<CutId> {
    let mut built_in = BTreeSet::from([ALL_ENTRIES]);
    for &cut in cuts {
        let is_call = matches!(flow.cut(cut), Cut::Where(id) if flow.columns[id.0].follows_call);
        if !is_call && built_in.contains(&flow.cut_tree.parent(cut)) {
            built_in.insert(cut);
        }
    }
    built_in
}

/// The server has applied the filters up to the gate, so here they let everything pass.
fn opened_up_to(gate: NodeId, mut plan: Plan, Outline { flow, .. }: &Outline) -> Plan {
    for (id, node) in (1..).map(NodeId).zip(&mut plan.nodes) {
        let is_filter = matches!(node.step, Step::Filter { .. } | Step::Availability { .. });
        if is_filter && flow.leads_to(id, gate) {
            node.step = Step::Filter { expression: always() };
        }
    }
    plan
}

fn always() -> Code {
    Code::BuiltIn("true".into())
}

fn action(node: NodeId, column: Option<&String>, kind: ActionKind) -> Action {
    Action { node, variation: None, columns: column.cloned().into_iter().collect(), kind }
}

/// The step of the last built-in cut up to `cut`. The copies that variations make have no step.
fn gate_before(outline: &Outline, cut: CutId, built_in: &BTreeSet<CutId>) -> NodeId {
    let Outline { flow, plan, .. } = outline;
    let step_of = |cut| (0..=plan.nodes.len()).map(NodeId).find(|&node| flow.cut_at(node) == cut);
    let on_the_way = std::iter::successors(Some(cut), |&cut| Some(flow.cut_tree.parent(cut)));
    on_the_way.filter(|cut| built_in.contains(cut)).find_map(step_of).expect("the source is one")
}

/// Turns some `rows` of the survivors into the file's entries, with their part of the `slices`.
fn among(rows: &Entries, entries: &[u64], slices: Vec<Slice>) -> Entries {
    let rows = rows.runs.iter().cloned().flatten().map(|row| row as usize);
    let runs = runs_of(rows.clone().map(|row| entries[row] as usize));
    let (mut rows, mut start) = (rows.peekable(), 0);
    let selected = |Slice { len, arrays }| {
        let own =
            runs_of(std::iter::from_fn(|| Some(rows.next_if(|&row| row < start + len)? - start)));
        start += len;
        let arrays = arrays.iter().map(|array| array.select(&own)).collect();
        Slice { len: own.iter().map(|run| run.len()).sum(), arrays }
    };
    Entries {
        runs: runs.into_iter().map(|run| run.start as u64..run.end as u64).collect(),
        stored: Some(slices.into_iter().map(selected).collect()),
    }
}
