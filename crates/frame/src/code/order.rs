//! Finds the columns whose values could depend on the order of the calls, and ROOT's order for them.
//!
//! For each entry, ROOT takes the actions as they were booked. Each asks its filters from the first on,
//! and then its columns. A column is computed when it is first asked for. Code that is not proven pure
//! runs so, in one [loop](super::EntryLoop) with all that lies between its calls. What comes before the
//! loop and after it still takes a batch at a time.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};

use super::{Effects, changes};
use crate::checker::Checker;
use crate::flow::{ALL_ENTRIES, ColumnId, Cut, CutId, Flow, Recipe};
use crate::outline::Outline;

/// A value that the loop works out for something outside it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Wanted {
    Column(ColumnId),
    /// A column that code may change, as it is when the action with this index takes it.
    Copy(usize, ColumnId),
}

pub(crate) struct Order<'a> {
    pub(super) outline: &'a Outline,
    pub(super) checker: &'a Checker,
    /// The loop runs over the entries that pass this cut.
    pub base: CutId,
    /// The columns that the loop computes.
    pub inside: BTreeSet<ColumnId>,
    /// Those that are computed for it beforehand.
    pub given: BTreeSet<ColumnId>,
    /// In turn, what is needed of each entry that passes a cut.
    pub(super) demands: Vec<(CutId, Vec<Wanted>)>,
    /// The cuts after the base that lead to a demand.
    pub(super) gates: BTreeSet<CutId>,
    /// The columns that code may change before something else reads them.
    pub(super) changed: BTreeSet<ColumnId>,
    /// The columns and the cuts that are not known until the loop has run.
    pub late_columns: HashSet<ColumnId>,
    pub late_cuts: HashSet<CutId>,
}

impl<'a> Order<'a> {
    /// None if calls for whole batches give the same.
    pub(crate) fn new(outline: &'a Outline, checker: &'a Checker) -> Option<Self> {
        let mut order = Self {
            outline,
            checker,
            base: ALL_ENTRIES,
            inside: BTreeSet::new(),
            given: BTreeSet::new(),
            demands: Vec::new(),
            gates: BTreeSet::new(),
            changed: BTreeSet::new(),
            late_columns: HashSet::new(),
            late_cuts: HashSet::new(),
        };
        let with_state = order.columns().filter(|&id| order.effects(id).has_state);
        let is_per_sample =
            |&id: &ColumnId| outline.flow.formula(id).is_some_and(|it| it.is_per_sample);
        let (per_sample, per_entry): (BTreeSet<_>, _) = with_state.partition(is_per_sample);
        order.inside = per_entry;
        order.add_writers();
        order.find_late();
        if order.inside.is_empty() || (per_sample.is_empty() && order.is_one_plain_call()) {
            return None;
        }
        loop {
            let num_inside = order.inside.len();
            order.find_demands();
            order.add_inputs();
            order.find_late();
            if order.inside.len() == num_inside {
                // What sets things up for a sample runs before its entries.
                order.given.extend(per_sample);
                return Some(order);
            }
        }
    }

    fn flow(&self) -> &'a Flow {
        &self.outline.flow
    }

    /// Those that the actions need, in ascending order.
    fn columns(&self) -> impl Iterator<Item = ColumnId> + use<'a> {
        self.outline.homes.keys().copied()
    }

    fn effects(&self, id: ColumnId) -> Effects {
        self.checker.callee(self.flow(), id).map(|callee| callee.effects).unwrap_or_default()
    }

    /// The column whose values another only passes on.
    pub(crate) fn resolved(&self, mut id: ColumnId) -> ColumnId {
        loop {
            let column = &self.flow().columns[id.0];
            let input = |idx: usize| &self.checker.checked[&column.inputs[idx]];
            id = match column.recipe {
                Recipe::Varied { .. } => column.inputs[0],
                Recipe::OrElse if input(0).is_there && input(0).is_valid.is_none() => {
                    column.inputs[0]
                }
                Recipe::Inside(_) if input(0).is_column() => column.inputs[0],
                _ => return id,
            };
        }
    }

    /// The positions of the inputs whose values a column uses.
    pub(super) fn input_idxs(&self, id: ColumnId) -> Vec<usize> {
        let column = &self.flow().columns[id.0];
        let idxs = match column.recipe {
            Recipe::Variant { .. } => 0..1,
            Recipe::Inside(_) => 1..2,
            _ => 0..column.inputs.len(),
        };
        idxs.filter(|&idx| !self.checker.is_unknown(column.inputs[idx])).collect()
    }

    /// The inputs that a column uses, in the order in which ROOT computes them. Of an expression's,
    /// that takes the longest name first.
    pub(super) fn inputs(&self, id: ColumnId) -> Vec<ColumnId> {
        let mut idxs = self.input_idxs(id);
        if let Some(formula) = self.flow().formula(id).filter(|formula| !formula.is_function) {
            idxs.sort_by_key(|&idx| Reverse((formula.names[idx].len(), idx)));
        }
        idxs.into_iter().map(|idx| self.resolved(self.flow().columns[id.0].inputs[idx])).collect()
    }

    /// Takes in the code that may change a column, and the steps that may read that afterwards.
    fn add_writers(&mut self) {
        for writer in self.columns().filter(|&id| self.effects(id).may_write).collect::<Vec<_>>() {
            let earlier = changes::computed_by_then(self.flow(), writer);
            for input in self.inputs(writer) {
                if self.checker.type_of(input).is_some_and(|ty| ty.is_number()) {
                    continue;
                }
                let is_later_reader = |&id: &ColumnId| {
                    matches!(
                        self.flow().columns[id.0].recipe,
                        Recipe::Computed(_) | Recipe::Inside(_)
                    ) && !earlier.contains(&id)
                        && self.resolved(id) == id
                        && self.inputs(id).contains(&input)
                };
                let readers: Vec<_> = self.columns().filter(is_later_reader).collect();
                let mut taken = self.outline.feeds.iter().flat_map(|(_, columns)| columns);
                if !readers.is_empty() || taken.any(|&id| self.resolved(id) == input) {
                    self.inside.extend(readers.into_iter().chain([writer]));
                    self.changed.insert(input);
                }
            }
        }
    }

    /// Whether one call takes all the entries that need it in their order, and no others.
    fn is_one_plain_call(&self) -> bool {
        let (Some(only), 1, 0) = (self.inside.first(), self.inside.len(), self.changed.len())
        else {
            return false;
        };
        let ends_it = |&cut: &CutId| matches!(self.flow().cut(cut), Cut::Range(_));
        self.outline.homes[only].len() == 1 && !self.late_cuts.iter().any(ends_it)
    }

    /// Marks what follows from the loop. An object never leaves it, so its users are taken in.
    fn find_late(&mut self) {
        for id in self.columns() {
            let is_own_object =
                |input: &ColumnId| self.inside.contains(input) && self.checker.is_object(*input);
            if self.resolved(id) == id && self.inputs(id).iter().any(is_own_object) {
                self.inside.insert(id);
            }
            let inputs = &self.flow().columns[id.0].inputs;
            if self.inside.contains(&id) || inputs.iter().any(|it| self.late_columns.contains(it)) {
                self.late_columns.insert(id);
            }
        }
        for &cut in &self.outline.cuts {
            let earlier = [self.flow().cut_tree.parent(cut)];
            let mut earlier = earlier.iter().chain(self.flow().members_of(cut));
            if self.late_condition(cut).is_some() || earlier.any(|it| self.late_cuts.contains(it)) {
                self.late_cuts.insert(cut);
            }
        }
    }

    fn late_condition(&self, cut: CutId) -> Option<ColumnId> {
        let Cut::Where(condition) = self.flow().cut(cut) else { return None };
        self.late_columns.contains(&condition).then_some(condition)
    }

    fn find_demands(&mut self) {
        let mut demands = Vec::new();
        for (action_idx, (cut, columns)) in self.outline.feeds.iter().enumerate() {
            let members = self.flow().members_of(*cut);
            if members.is_empty() {
                let wanted = |&id: &ColumnId| match self.resolved(id) {
                    id if self.changed.contains(&id) => vec![Wanted::Copy(action_idx, id)],
                    id => self.first_inside(id),
                };
                demands.extend(self.demand(*cut, columns.iter().flat_map(wanted).collect()));
                continue;
            }
            // A Snapshot with variations needs each column only where that variation's cuts pass.
            demands.extend(members.iter().filter_map(|&member| self.demand(member, Vec::new())));
            for &id in columns {
                let cut = match self.flow().columns[id.0].recipe {
                    Recipe::Widened(cut) => cut,
                    _ => members[0],
                };
                demands.extend(self.demand(cut, self.first_inside(id)));
            }
        }
        let mut seen = HashSet::new();
        demands.retain(|demand| seen.insert(demand.clone()));

        let cuts = || demands.iter().map(|&(cut, _)| cut);
        let common = cuts().reduce(|a, b| self.flow().cut_tree.common(a, b)).unwrap_or(ALL_ENTRIES);
        let base = self
            .flow()
            .path_from(common)
            .find(|cut| !self.late_cuts.contains(cut))
            .unwrap_or(ALL_ENTRIES);
        self.gates = cuts()
            .flat_map(|cut| self.flow().path_from(cut).take_while(|&cut| cut != base))
            .collect();
        (self.base, self.demands) = (base, demands);
    }

    /// What the loop must do for an action behind `cut`. Filters after the last that involves the
    /// loop are left to the batches, unless they lead to a value that it gives or to a Range.
    fn demand(&self, cut: CutId, wanted: Vec<Wanted>) -> Option<(CutId, Vec<Wanted>)> {
        if !wanted.is_empty() {
            return Some((cut, wanted));
        }
        self.flow().path_from(cut).take_while(|cut| self.late_cuts.contains(cut)).find_map(|cut| {
            if let Cut::Range(_) = self.flow().cut(cut) {
                return Some((cut, Vec::new()));
            }
            Some((self.flow().cut_tree.parent(cut), self.first_inside(self.late_condition(cut)?)))
        })
    }

    /// The columns of the loop that computing `id` comes to, in that order.
    fn first_inside(&self, id: ColumnId) -> Vec<Wanted> {
        let (mut found, mut seen) = (Vec::new(), HashSet::new());
        let mut pending = vec![self.resolved(id)];
        while let Some(id) = pending.pop() {
            match self.late_columns.contains(&id) && seen.insert(id) {
                true if self.inside.contains(&id) => found.push(Wanted::Column(id)),
                true => pending.extend(self.inputs(id).into_iter().rev()),
                false => {}
            }
        }
        found
    }

    /// Has each value that the loop uses either given to it, or computed in it.
    fn add_inputs(&mut self) {
        let mut can_be_given = HashSet::new();
        for id in self.columns().filter(|id| !self.late_columns.contains(id)) {
            let is_there = |&home: &CutId| self.flow().cut_tree.leads_to(home, self.base);
            // Users' code must not see entries that it is not needed for, and combinations may be many.
            let is_harmless = self.checker.callee(self.flow(), id).is_none()
                && !self.outline.is_combinatorial[id.0]
                && self.flow().columns[id.0].inputs.iter().all(|it| can_be_given.contains(it));
            if is_harmless || self.outline.homes[&id].iter().any(is_there) {
                can_be_given.insert(id);
            }
        }
        let condition = |&cut: &CutId| match self.flow().cut(cut) {
            Cut::Where(condition) => Some(self.resolved(condition)),
            _ => None,
        };
        let mut pending: Vec<_> = self.gates.iter().filter_map(condition).collect();
        pending.extend(&self.changed);
        pending.extend(self.inside.iter().flat_map(|&id| self.inputs(id)));
        self.given.clear();
        while let Some(id) = pending.pop() {
            if can_be_given.contains(&id) {
                self.given.insert(id);
            } else if self.inside.insert(id) {
                pending.extend(self.inputs(id));
            }
        }
    }
}
