//! Runs a plan in one pass, or in two if an axis must first be fitted to the data.

use crate::outline::Outline;
use crate::schedule::run_pass;
use crate::{
    Action, ActionKind, Axis, Binning, Dataset, Drain, Error, Monitor, Partial, Plan, Progress,
    Result, Settings, Warn,
};

/// Gives the result of each of the plan's actions.
pub fn run(
    mut plan: Plan,
    dataset: &Dataset,
    settings: Settings,
    monitor: Monitor,
    warn: Warn,
    drain: Option<Drain>,
) -> Result<Vec<Partial>> {
    // The first pass counts in place of each such histogram, and finds its columns' extents.
    // Users' code may give other values the second time, so with it the values are kept instead.
    let (num_actions, mut postponed) = (plan.actions.len(), Vec::new());
    let is_fitted = plan.actions.iter_mut().any(|action| automatic_axes(action).next().is_some());
    let keeps_values = is_fitted && Outline::new(&plan)?.has_calls();
    for action_idx in 0..num_actions {
        let action = &mut plan.actions[action_idx];
        let (node, variation) = (action.node, action.variation.clone());
        let like_it = |columns, kind| Action { node, variation: variation.clone(), columns, kind };
        let extent = |(column, _): (&String, _)| {
            like_it(vec![column.clone()], ActionKind::Extent { finite_only: true })
        };
        let extents: Vec<_> = automatic_axes(action).map(extent).collect();
        if !extents.is_empty() {
            let stand_in = match keeps_values {
                true => like_it(action.columns.clone(), ActionKind::Keep),
                false => like_it(Vec::new(), ActionKind::Count),
            };
            postponed.push((action_idx, std::mem::replace(action, stand_in)));
            plan.actions.extend(extents);
        }
    }
    let num_passes = if is_fitted && !keeps_values { 2.0 } else { 1.0 };
    let mut run_as = |pass_idx: f64, plan: &Plan| {
        let mut overall = |progress: Progress| {
            monitor(Progress { fraction: (pass_idx + progress.fraction) / num_passes, ..progress })
        };
        let outcome = run_pass(
            plan,
            dataset,
            settings,
            &mut overall,
            warn,
            drain.filter(|_| pass_idx == 0.0),
        );
        dataset.reset();
        outcome
    };
    let mut results = run_as(0.0, &plan)?;
    if postponed.is_empty() {
        return Ok(results);
    }

    let mut extents = results.split_off(num_actions).into_iter();
    // The variations of a histogram follow it, and share its axes.
    for family in postponed.chunk_by_mut(|_, (_, next)| next.variation.is_some()) {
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
    if keeps_values {
        postponed.iter().for_each(|(idx, action)| results[*idx] = results[*idx].replayed(action));
        return Ok(results);
    }
    let (action_idxs, num_skipped): (Vec<usize>, _);
    ((action_idxs, plan.actions), num_skipped) =
        (postponed.into_iter().unzip(), dataset.skipped().len());
    for (action_idx, histogram) in action_idxs.into_iter().zip(run_as(1.0, &plan)?) {
        results[action_idx] = histogram;
    }
    if dataset.skipped().len() > num_skipped { Err(Error::Restart) } else { Ok(results) }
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
