//! Runs a plan in one pass, or in two if an axis must first be fitted to the data.

use std::mem;

use crate::outline::Outline;
use crate::schedule::run_pass;
use crate::{
    Action, ActionKind, Axis, Binning, Counts, Dataset, Error, Hooks, Partial, Plan, Progress,
    Result, Settings,
};

/// Gives the result of each of the plan's actions.
pub fn run(
    plan: Plan,
    dataset: &Dataset,
    settings: Settings,
    hooks: Hooks,
) -> Result<Vec<Partial>> {
    let (mut passes, Hooks { monitor, warn, mut drain }) = (Passes::new(plan)?, hooks);
    let mut num_skipped = None;
    loop {
        let (done, share) = passes.progress();
        let monitor = &mut |progress: Progress| {
            monitor(Progress { fraction: done + share * progress.fraction, ..progress })
        };
        let hooks = Hooks { monitor, warn, drain: drain.take() };
        let partials = run_pass(passes.plan(), dataset, settings, &mut Counts::new(), hooks)?;
        let so_far = dataset.skipped().len();
        if *num_skipped.get_or_insert(so_far) < so_far {
            return Err(Error::Restart);
        }
        if let Some(results) = passes.finish_one(partials) {
            return Ok(results);
        }
    }
}

/// The first pass counts in place of each histogram with such an axis, and finds its columns' extents.
pub struct Passes {
    plan: Plan,
    /// Those histograms, each with its place among the results.
    postponed: Vec<(usize, Action)>,
    /// Users' code may give other values a second time, so with it the first pass keeps them.
    keeps_values: bool,
    num_actions: usize,
    first_results: Option<Vec<Partial>>,
}

impl Passes {
    pub fn new(mut plan: Plan) -> Result<Self> {
        let (num_actions, mut postponed) = (plan.actions.len(), Vec::new());
        let is_fitted =
            plan.actions.iter_mut().any(|action| automatic_axes(action).next().is_some());
        let keeps_values = is_fitted && Outline::new(&plan)?.has_calls();
        for action_idx in 0..num_actions {
            let action = &mut plan.actions[action_idx];
            let (node, variation) = (action.node, action.variation.clone());
            let like_it =
                |columns, kind| Action { node, variation: variation.clone(), columns, kind };
            let extent = |(column, _): (&String, _)| {
                like_it(vec![column.clone()], ActionKind::Extent { finite_only: true })
            };
            let extents: Vec<_> = automatic_axes(action).map(extent).collect();
            if !extents.is_empty() {
                let stand_in = match keeps_values {
                    true => like_it(action.columns.clone(), ActionKind::Keep),
                    false => like_it(Vec::new(), ActionKind::Count),
                };
                postponed.push((action_idx, mem::replace(action, stand_in)));
                plan.actions.extend(extents);
            }
        }
        Ok(Self { plan, postponed, keeps_values, num_actions, first_results: None })
    }

    /// That of the next pass.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// How much of the whole run lies before the next pass, and how much in it.
    pub fn progress(&self) -> (f64, f64) {
        let share = if self.postponed.is_empty() || self.keeps_values { 1.0 } else { 0.5 };
        (if self.first_results.is_some() { share } else { 0.0 }, share)
    }

    /// Takes a pass's partials, and gives the results unless another must follow.
    pub fn finish_one(&mut self, mut partials: Vec<Partial>) -> Option<Vec<Partial>> {
        if let Some(mut results) = self.first_results.take() {
            self.postponed
                .iter()
                .zip(partials)
                .for_each(|((idx, _), filled)| results[*idx] = filled);
            return Some(results);
        }
        self.fit_axes(partials.split_off(self.num_actions));
        if self.postponed.is_empty() || self.keeps_values {
            self.postponed
                .iter()
                .for_each(|(idx, action)| partials[*idx] = partials[*idx].replayed(action));
            return Some(partials);
        }
        self.plan.actions = self.postponed.iter().map(|(_, action)| action.clone()).collect();
        self.first_results = Some(partials);
        None
    }

    /// The variations of a histogram follow it, and share its axes.
    fn fit_axes(&mut self, extents: Vec<Partial>) {
        let mut extents = extents.into_iter();
        for family in self.postponed.chunk_by_mut(|_, (_, next)| next.variation.is_some()) {
            let num_axes = automatic_axes(&mut family[0].1).count();
            let mut shared: Vec<_> = extents.by_ref().take(num_axes).collect();
            for (idx, extent) in extents.by_ref().take(num_axes * (family.len() - 1)).enumerate() {
                shared[idx % num_axes].merge(extent);
            }
            for ((_, binning), extent) in
                family.iter_mut().flat_map(|(_, action)| automatic_axes(action).zip(&shared))
            {
                let Partial::Extent(extent) = extent else { unreachable!("it was booked as one") };
                *binning = Binning::Fixed(Axis::covering(binning.bins(), extent.limits()));
            }
        }
    }
}

/// Each with its column.
fn automatic_axes(action: &mut Action) -> impl Iterator<Item = (&String, &mut Binning)> {
    let axes = if let ActionKind::Histogram { axes, .. } = &mut action.kind {
        &mut axes[..]
    } else {
        &mut []
    };
    action
        .columns
        .iter()
        .zip(axes)
        .filter(|(_, binning)| matches!(binning, Binning::Automatic { .. }))
}
