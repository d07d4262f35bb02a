//! Runs a plan in one pass, or in two if an axis must first be fitted to the data.

use std::sync::Arc;

use crate::schedule::run_pass;
use crate::{
    Action, ActionKind, Axis, Binning, Drain, Files, Monitor, Partial, Plan, Progress, Result,
    Settings, Warn,
};

/// Gives the result of each of the plan's actions.
pub fn run(
    mut plan: Plan,
    files: &Arc<Files>,
    settings: Settings,
    monitor: Monitor,
    warn: Warn,
    drain: Option<Drain>,
) -> Result<Vec<Partial>> {
    let mut postponed: Vec<(usize, Action)> = Vec::new();
    for (action_idx, action) in plan.actions.iter_mut().enumerate() {
        if let ActionKind::Histogram { column, binning: Binning::Automatic { .. }, .. } =
            &action.kind
        {
            let kind = ActionKind::Extent { column: column.clone(), finite_only: true };
            postponed
                .push((action_idx, std::mem::replace(action, Action { node: action.node, kind })));
        }
    }
    let num_passes = if postponed.is_empty() { 1.0 } else { 2.0 };
    let mut run_as = |pass_idx: f64, plan: &Plan| {
        let mut overall = |progress: Progress| {
            monitor(Progress { fraction: (pass_idx + progress.fraction) / num_passes, ..progress })
        };
        let outcome =
            run_pass(plan, files, settings, &mut overall, warn, drain.filter(|_| pass_idx == 0.0));
        files.reset();
        outcome
    };
    let mut results = run_as(0.0, &plan)?;
    if postponed.is_empty() {
        return Ok(results);
    }

    for (action_idx, action) in &mut postponed {
        if let (ActionKind::Histogram { binning, .. }, Partial::Extent(extent)) =
            (&mut action.kind, &results[*action_idx])
        {
            *binning = Binning::Fixed(Axis::covering(binning.bins(), extent.limits()));
        }
    }
    let action_idxs: Vec<usize>;
    (action_idxs, plan.actions) = postponed.into_iter().unzip();
    for (action_idx, histogram) in action_idxs.into_iter().zip(run_as(1.0, &plan)?) {
        results[action_idx] = histogram;
    }
    Ok(results)
}
