//! Plans the entry loop, which computes order-dependent columns in ROOT's order.
//!
//! For each entry, ROOT runs the actions as they were booked. Each evaluates its filters from the
//! first on, and then its columns. A column is computed when it is first asked for. Code that is
//! not proven pure runs that way here too, in one [loop](super::EntryLoop) with all that lies
//! between its calls. What comes before and after the loop still runs by batches.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};

use super::{Effects, changes};
use crate::checker::Checker;
use crate::physical::{ActionInput, PhysicalPlan};
use crate::resolved::{ALL_ENTRIES, ColumnId, Cut, CutId, Operation, ResolvedPlan};

/// A value that the loop computes for something outside it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum LoopValue {
    Column(ColumnId),
    /// A column that code may change, as it is when the action with this index takes it.
    Copy(usize, ColumnId),
}

/// Which columns and cuts the entry loop evaluates, and in which order.
pub(crate) struct LoopPlan<'a> {
    pub(super) physical: &'a PhysicalPlan,
    pub(super) checker: &'a Checker,
    /// The loop runs over the entries that pass this cut.
    pub base: CutId,
    /// The columns that the loop computes.
    pub inside: BTreeSet<ColumnId>,
    /// The loop's inputs, which are computed by batches beforehand.
    pub precomputed: BTreeSet<ColumnId>,
    /// What to compute for each entry, in order: a cut, and the values needed if it passes.
    pub(super) requests: Vec<(CutId, Vec<LoopValue>)>,
    /// The cuts after the base that lead to a request.
    pub(super) cuts: BTreeSet<CutId>,
    /// The columns that code may change before something else reads them.
    pub(super) changed: BTreeSet<ColumnId>,
    /// The columns and the cuts that are not known until the loop has run.
    pub late_columns: HashSet<ColumnId>,
    pub late_cuts: HashSet<CutId>,
}

impl<'a> LoopPlan<'a> {
    /// Plans the loop. None if calls for whole batches have the same results.
    pub(crate) fn new(physical: &'a PhysicalPlan, checker: &'a Checker) -> Option<Self> {
        let mut loop_plan = Self {
            physical,
            checker,
            base: ALL_ENTRIES,
            inside: BTreeSet::new(),
            precomputed: BTreeSet::new(),
            requests: Vec::new(),
            cuts: BTreeSet::new(),
            changed: BTreeSet::new(),
            late_columns: HashSet::new(),
            late_cuts: HashSet::new(),
        };
        let with_state = loop_plan.columns().filter(|&id| loop_plan.effects(id).has_state);
        let is_per_sample = |&id: &ColumnId| {
            physical.resolved.formula(id).is_some_and(|formula| formula.is_per_sample)
        };
        let (per_sample, per_entry): (BTreeSet<_>, _) = with_state.partition(is_per_sample);
        loop_plan.inside = per_entry;
        loop_plan.add_writers();
        loop_plan.find_late();
        if loop_plan.inside.is_empty() || (per_sample.is_empty() && loop_plan.is_one_plain_call()) {
            return None;
        }
        loop {
            let num_inside = loop_plan.inside.len();
            loop_plan.find_requests();
            loop_plan.add_inputs();
            loop_plan.find_late();
            if loop_plan.inside.len() == num_inside {
                // Code that sets up a sample runs before the sample's entries.
                loop_plan.precomputed.extend(per_sample);
                return Some(loop_plan);
            }
        }
    }

    fn resolved(&self) -> &'a ResolvedPlan {
        &self.physical.resolved
    }

    /// Yields the columns that the actions need, in ascending order.
    fn columns(&self) -> impl Iterator<Item = ColumnId> + use<'a> {
        self.physical.placements.keys().copied()
    }

    fn effects(&self, id: ColumnId) -> Effects {
        self.checker.callee(self.resolved(), id).map(|callee| callee.effects).unwrap_or_default()
    }

    /// Follows the columns that only pass a value on, back to the one that produces it.
    pub(crate) fn underlying(&self, mut id: ColumnId) -> ColumnId {
        loop {
            let column = &self.resolved().columns[id.0];
            let input = |idx: usize| &self.checker.checked[&column.inputs[idx]];
            id = match column.operation {
                Operation::Varied { .. } => column.inputs[0],
                Operation::Coalesce if input(0).is_there && input(0).is_valid.is_none() => {
                    column.inputs[0]
                }
                Operation::Access(_) if input(0).is_column() => column.inputs[0],
                _ => return id,
            };
        }
    }

    /// The positions of the inputs whose values a column uses.
    pub(super) fn input_idxs(&self, id: ColumnId) -> Vec<usize> {
        let column = &self.resolved().columns[id.0];
        let idxs = match column.operation {
            Operation::Variant { .. } => 0..1,
            Operation::Access(_) => 1..2,
            _ => 0..column.inputs.len(),
        };
        idxs.filter(|&idx| !self.checker.is_unknown(column.inputs[idx])).collect()
    }

    /// Returns the inputs that a column uses, in the order in which ROOT computes them. For an
    /// expression, that is the longest name first.
    pub(super) fn inputs(&self, id: ColumnId) -> Vec<ColumnId> {
        let mut idxs = self.input_idxs(id);
        if let Some(formula) = self.resolved().formula(id).filter(|formula| !formula.is_function) {
            idxs.sort_by_key(|&idx| Reverse((formula.names[idx].len(), idx)));
        }
        idxs.into_iter()
            .map(|idx| self.underlying(self.resolved().columns[id.0].inputs[idx]))
            .collect()
    }

    /// Moves into the loop the code that may change a column, and its later readers.
    fn add_writers(&mut self) {
        for writer in self.columns().filter(|&id| self.effects(id).may_write).collect::<Vec<_>>() {
            let earlier = changes::computed_by_then(self.resolved(), writer);
            for input in self.inputs(writer) {
                if self.checker.type_of(input).is_some_and(|ty| ty.is_number()) {
                    continue;
                }
                let is_later_reader = |&id: &ColumnId| {
                    matches!(
                        self.resolved().columns[id.0].operation,
                        Operation::Computed(_) | Operation::Access(_)
                    ) && !earlier.contains(&id)
                        && self.underlying(id) == id
                        && self.inputs(id).contains(&input)
                };
                let readers: Vec<_> = self.columns().filter(is_later_reader).collect();
                let mut taken = self.physical.action_inputs.iter().flat_map(|input| &input.columns);
                if !readers.is_empty() || taken.any(|&id| self.underlying(id) == input) {
                    self.inside.extend(readers.into_iter().chain([writer]));
                    self.changed.insert(input);
                }
            }
        }
    }

    /// Whether the loop is a single call, which sees just its own entries in order even by batches.
    fn is_one_plain_call(&self) -> bool {
        let (Some(only), 1, 0) = (self.inside.first(), self.inside.len(), self.changed.len())
        else {
            return false;
        };
        let ends_it = |&cut: &CutId| matches!(self.resolved().cut(cut), Cut::Range(_));
        self.physical.placements[only].len() == 1 && !self.late_cuts.iter().any(ends_it)
    }

    /// Marks the columns and cuts that depend on the loop.
    /// An object never leaves it, so its users move in.
    fn find_late(&mut self) {
        for id in self.columns() {
            let is_loop_object =
                |input: &ColumnId| self.inside.contains(input) && self.checker.is_object(*input);
            if self.underlying(id) == id && self.inputs(id).iter().any(is_loop_object) {
                self.inside.insert(id);
            }
            let inputs = &self.resolved().columns[id.0].inputs;
            if self.inside.contains(&id)
                || inputs.iter().any(|input| self.late_columns.contains(input))
            {
                self.late_columns.insert(id);
            }
        }
        for &cut in &self.physical.cuts {
            let earlier = [self.resolved().cut_tree.parent(cut)];
            let mut earlier = earlier.iter().chain(self.resolved().members_of(cut));
            if self.late_condition(cut).is_some() || earlier.any(|cut| self.late_cuts.contains(cut))
            {
                self.late_cuts.insert(cut);
            }
        }
    }

    fn late_condition(&self, cut: CutId) -> Option<ColumnId> {
        let Cut::Where(condition) = self.resolved().cut(cut) else { return None };
        self.late_columns.contains(&condition).then_some(condition)
    }

    /// Lists what each action needs of the loop, and derives the loop's base and cuts from that.
    fn find_requests(&mut self) {
        let mut requests = Vec::new();
        for (action_idx, ActionInput { cut, columns }) in
            self.physical.action_inputs.iter().enumerate()
        {
            let members = self.resolved().members_of(*cut);
            if members.is_empty() {
                let values = |&id: &ColumnId| match self.underlying(id) {
                    id if self.changed.contains(&id) => vec![LoopValue::Copy(action_idx, id)],
                    id => self.first_inside(id),
                };
                requests.extend(self.request(*cut, columns.iter().flat_map(values).collect()));
                continue;
            }
            // A Snapshot with variations needs each column only where that variation's cuts pass.
            requests.extend(members.iter().filter_map(|&member| self.request(member, Vec::new())));
            for &id in columns {
                let cut = match self.resolved().columns[id.0].operation {
                    Operation::Widened(cut) => cut,
                    _ => members[0],
                };
                requests.extend(self.request(cut, self.first_inside(id)));
            }
        }
        let mut seen = HashSet::new();
        requests.retain(|request| seen.insert(request.clone()));

        let cuts = || requests.iter().map(|&(cut, _)| cut);
        let common =
            cuts().reduce(|a, b| self.resolved().cut_tree.common(a, b)).unwrap_or(ALL_ENTRIES);
        let base = self
            .resolved()
            .path_from(common)
            .find(|cut| !self.late_cuts.contains(cut))
            .unwrap_or(ALL_ENTRIES);
        self.cuts = cuts()
            .flat_map(|cut| self.resolved().path_from(cut).take_while(|&cut| cut != base))
            .collect();
        self.base = base;
        self.requests = requests;
    }

    /// Returns the request of an action behind `cut`. Filters after the last that involves the loop
    /// are left to the batches, unless they lead to one of the loop's values or to a Range.
    fn request(&self, cut: CutId, values: Vec<LoopValue>) -> Option<(CutId, Vec<LoopValue>)> {
        if !values.is_empty() {
            return Some((cut, values));
        }
        self.resolved().path_from(cut).take_while(|cut| self.late_cuts.contains(cut)).find_map(
            |cut| {
                if let Cut::Range(_) = self.resolved().cut(cut) {
                    return Some((cut, Vec::new()));
                }
                Some((
                    self.resolved().cut_tree.parent(cut),
                    self.first_inside(self.late_condition(cut)?),
                ))
            },
        )
    }

    /// Returns the loop's columns that computing `id` reaches first, in the order of evaluation.
    fn first_inside(&self, id: ColumnId) -> Vec<LoopValue> {
        let mut reached = Vec::new();
        let mut seen = HashSet::new();
        let mut pending = vec![self.underlying(id)];
        while let Some(id) = pending.pop() {
            match self.late_columns.contains(&id) && seen.insert(id) {
                true if self.inside.contains(&id) => reached.push(LoopValue::Column(id)),
                true => pending.extend(self.inputs(id).into_iter().rev()),
                false => {}
            }
        }
        reached
    }

    /// Sorts each value that the loop uses into the precomputed ones, or those computed inside.
    fn add_inputs(&mut self) {
        let mut can_precompute = HashSet::new();
        for id in self.columns().filter(|id| !self.late_columns.contains(id)) {
            let is_there =
                |&placement: &CutId| self.resolved().cut_tree.leads_to(placement, self.base);
            // Users' code must not see entries that it is not needed for, and combinations may be many.
            let is_harmless = self.checker.callee(self.resolved(), id).is_none()
                && !self.physical.is_combinatorial[id.0]
                && self.resolved().columns[id.0]
                    .inputs
                    .iter()
                    .all(|input| can_precompute.contains(input));
            if is_harmless || self.physical.placements[&id].iter().any(is_there) {
                can_precompute.insert(id);
            }
        }
        let condition = |&cut: &CutId| match self.resolved().cut(cut) {
            Cut::Where(condition) => Some(self.underlying(condition)),
            _ => None,
        };
        let mut pending: Vec<_> = self.cuts.iter().filter_map(condition).collect();
        pending.extend(&self.changed);
        pending.extend(self.inside.iter().flat_map(|&id| self.inputs(id)));
        self.precomputed.clear();
        while let Some(id) = pending.pop() {
            if can_precompute.contains(&id) {
                self.precomputed.insert(id);
            } else if self.inside.insert(id) {
                pending.extend(self.inputs(id));
            }
        }
    }
}
