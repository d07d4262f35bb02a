//! Runs a plan in one pass, or in two if an axis must first be fitted to the data.

use std::collections::BTreeMap;
use std::mem;

use skirret_histogram::Axis;

use crate::actions::extremes::Extent;
use crate::actions::histogram::Histogram;
use crate::actions::keep::Keep;
use crate::actions::sums::Count;
use crate::actions::{Binning, Edges};
use crate::{Action, ActionKind, Dataset, Error, Partial, Plan, Result, Value};

/// The passes of one plan. A histogram with an automatic axis is postponed: the first pass only
/// finds the extents of its columns, and the second fills it.
pub struct Passes {
    plan: Plan,
    /// The histograms that have an automatic axis.
    postponed: Vec<Postponed>,
    /// Whether the first pass keeps the values, since users' code may not repeat them in a second.
    keeps_values: bool,
    num_actions: usize,
    /// The results of the first pass, and the files that it left out.
    first: Option<(Vec<Partial>, BTreeMap<usize, String>)>,
}

/// A histogram that waits for its axes, with its index among the results.
#[derive(Clone)]
struct Postponed {
    action: Action,
    action_idx: usize,
    /// For each automatic axis, the index of the action that finds its extent.
    extent_idxs: Vec<usize>,
}

impl Passes {
    /// Rewrites `plan` for its first pass.
    pub fn new(mut plan: Plan, dataset: &Dataset) -> Result<Self> {
        let num_actions = plan.actions.len();
        let is_fitted = plan.actions.iter().any(|action| !automatic_axes(action).is_empty());
        let keeps_values = is_fitted && plan.has_calls()?;
        let mut postponed = Vec::new();
        for action_idx in 0..num_actions {
            let axis_idxs = automatic_axes(&plan.actions[action_idx]);
            if axis_idxs.is_empty() {
                continue;
            }
            let action = plan.actions[action_idx].clone();
            let like_it = |columns, kind| Action { columns, kind, ..action.clone() };
            plan.actions[action_idx] = match keeps_values {
                true => like_it(action.columns.clone(), ActionKind::new(Keep {})),
                false => like_it(Vec::new(), ActionKind::new(Count {})),
            };
            let mut extent_idxs = Vec::new();
            for (idx, column) in action.columns.iter().enumerate() {
                extent_idxs.extend(axis_idxs.contains(&idx).then_some(plan.actions.len()));
                // A file that is bad in another column must be left out of both passes.
                if axis_idxs.contains(&idx) || dataset.skips_bad_files() {
                    let extent = ActionKind::new(Extent { finite_only: true });
                    plan.actions.push(like_it(vec![column.clone()], extent));
                }
            }
            postponed.push(Postponed { action, action_idx, extent_idxs });
        }
        Ok(Self { plan, postponed, keeps_values, num_actions, first: None })
    }

    /// Returns the plan of the next pass.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Returns the fraction of the whole run that lies before the next pass.
    pub fn progress(&self) -> f64 {
        if self.first.is_some() { self.share_of_next() } else { 0.0 }
    }

    /// Returns the fraction of the whole run that the next pass makes up.
    pub fn share_of_next(&self) -> f64 {
        if self.postponed.is_empty() || self.keeps_values { 1.0 } else { 0.5 }
    }

    /// Makes provisional results from partials of the current pass. Unknown ones are
    /// [`Value::None`].
    pub fn preview(&self, partials: Vec<Partial>) -> Result<Vec<Value>> {
        if self.keeps_values {
            let plan = self.plan.clone();
            let postponed = self.postponed.clone();
            let mut copy = Self { plan, postponed, first: None, ..*self };
            let results = copy.finish_one(partials, &BTreeMap::new())?;
            return Ok(results.into_iter().flatten().map(|result| result.finish()).collect());
        }
        let mut values: Vec<_> = (0..self.num_actions).map(|_| Value::None).collect();
        let postponed = self.postponed.iter().map(|postponed| postponed.action_idx);
        if self.first.is_some() {
            postponed.zip(partials).for_each(|(idx, partial)| values[idx] = partial.finish());
        } else {
            values.iter_mut().zip(partials).for_each(|(value, partial)| *value = partial.finish());
            postponed.for_each(|idx| values[idx] = Value::None);
        }
        Ok(values)
    }

    /// Ends a pass, given its partials and skipped files. Returns the results, or None if another
    /// pass must follow.
    pub fn finish_one(
        &mut self,
        mut partials: Vec<Partial>,
        skipped: &BTreeMap<usize, String>,
    ) -> Result<Option<Vec<Partial>>> {
        if let Some((mut results, skipped_first)) = self.first.take() {
            if let Some((_, cause)) =
                skipped.iter().find(|(idx, _)| !skipped_first.contains_key(idx))
            {
                return Err(Error::TooLateToSkip(cause.clone()));
            }
            for (postponed, filled) in self.postponed.iter().zip(partials) {
                results[postponed.action_idx] = filled;
            }
            return Ok(Some(results));
        }
        self.fit_axes(&mut partials);
        partials.truncate(self.num_actions);
        if self.postponed.is_empty() || self.keeps_values {
            for Postponed { action, action_idx, .. } in &self.postponed {
                let mut kept =
                    mem::replace(&mut partials[*action_idx], action.kind.start(&action.columns));
                let filled = partials[*action_idx].get::<Histogram>().expect("it was postponed");
                for batch in kept.get::<Keep>().expect("it stood in").drain(..) {
                    let columns: Vec<_> = batch.iter().map(|column| column[..].into()).collect();
                    filled.add(&columns, &mut Default::default());
                }
                partials[*action_idx].close();
            }
            return Ok(Some(partials));
        }
        self.plan.actions =
            self.postponed.iter().map(|postponed| postponed.action.clone()).collect();
        self.first = Some((partials, skipped.clone()));
        Ok(None)
    }

    /// Fits the automatic axes to the extents.
    /// A histogram's variations follow it, and share its axes.
    fn fit_axes(&mut self, partials: &mut [Partial]) {
        for family in self.postponed.chunk_by_mut(|_, next| next.action.variation.is_some()) {
            let mut limits_of = |nth_axis: usize| {
                let limits = family.iter().filter_map(|member| {
                    partials[*member.extent_idxs.get(nth_axis)?].get::<Extent>()?.limits()
                });
                limits.reduce(|(min, max), (low, high)| (min.min(low), max.max(high)))
            };
            let limits = [0, 1, 2].map(&mut limits_of);
            for Postponed { action, .. } in family {
                let mut histogram =
                    action.kind.get::<Histogram>().expect("it was postponed").clone();
                for (axis_idx, limits) in automatic_axes(action).into_iter().zip(limits) {
                    let binning = &mut histogram.axes[axis_idx];
                    *binning = Binning::Fixed(Edges::of(Axis::covering(binning.bins(), limits)));
                }
                action.kind = ActionKind::new(histogram);
            }
        }
    }
}

/// Returns the indices of an action's automatic axes, which are also those of their columns.
pub(crate) fn automatic_axes(action: &Action) -> Vec<usize> {
    let axes = action.kind.get::<Histogram>().map_or(&[][..], |histogram| &histogram.axes);
    (0..axes.len()).filter(|&idx| matches!(axes[idx], Binning::Automatic { .. })).collect()
}
