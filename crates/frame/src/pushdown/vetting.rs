//! Checks of a stranger's request all that booking has made sure of in our own plans.

use super::{Declined, RunRequest};
use crate::plan::Node;
use crate::{Action, ActionKind, Binning, Code, Histogram, Partial, Step};

/// Numbers of entries are added to each other.
const MOST_ENTRIES: u64 = 1 << 62;

fn require(holds: bool, problem: &str) -> Result<(), Declined> {
    if holds { Ok(()) } else { Err(Declined::Malformed(problem.into())) }
}

impl RunRequest {
    pub(super) fn vet(&self, num_entries: u64, most_bins: usize) -> Result<(), Declined> {
        let (plan, entries) = (&self.plan, &self.entries);
        require(
            entries.start <= entries.end && entries.end <= num_entries,
            "the entries lie outside the table",
        )?;
        let mut numbers = self.counts.values().chain([&self.first_entry]);
        require(numbers.all(|&number| number < MOST_ENTRIES), "a count of entries is too large")?;
        plan.nodes.iter().enumerate().try_for_each(|(idx, node)| vet_node(idx, node))?;
        plan.actions.iter().try_for_each(|action| vet_action(action, plan.nodes.len()))?;
        let bins = plan.actions.iter().map(|action| Partial::num_bins(&action.kind));
        match bins.fold(0, usize::saturating_add) {
            bins if bins > most_bins => Err(Declined::OverLimit(format!(
                "the histograms have {bins} bins, and the limit is {most_bins}"
            ))),
            _ => Ok(()),
        }
    }
}

fn vet_node(idx: usize, Node { parent, step }: &Node) -> Result<(), Declined> {
    require(parent.0 <= idx, "a step comes before its parent")?;
    let is_built_in = step.code().is_none_or(|code| matches!(code, Code::BuiltIn(_)));
    require(is_built_in, "a server runs no C++ or Python, only the built-in language")?;
    match step {
        Step::Range { begin, end, stride } => {
            require(begin <= end && *stride > 0, "a range is backwards, or has no stride")
        }
        _ => Ok(()),
    }
}

fn vet_action(
    Action { node, columns, kind, .. }: &Action,
    num_steps: usize,
) -> Result<(), Declined> {
    require(node.0 <= num_steps, "an action has no step")?;
    let num_columns = match kind {
        ActionKind::Count | ActionKind::Entries { .. } => 0..=0,
        ActionKind::Total
        | ActionKind::ExactTotal
        | ActionKind::ExactExtent
        | ActionKind::Extent { .. } => 1..=1,
        ActionKind::Moments => 1..=2,
        ActionKind::Keep => 1..=4,
        ActionKind::Take { wanted, .. } => {
            require(wanted.is_some(), "a take has no type")?;
            1..=1
        }
        ActionKind::Histogram { axes, profile } => {
            let num_values = axes.len() + usize::from(profile.is_some());
            require(
                !axes.is_empty() && num_values <= 3,
                "a histogram has one to three dimensions",
            )?;
            require(axes.iter().all(has_its_edges), "an axis lacks its limits, or has bad edges")?;
            Histogram::validate(axes).map_err(|cause| Declined::Malformed(cause.to_string()))?;
            num_values..=num_values + 1
        }
    };
    require(num_columns.contains(&columns.len()), "an action has the wrong number of columns")
}

fn has_its_edges(binning: &Binning) -> bool {
    let Binning::Fixed(axis) = binning else { return false };
    axis.edges.is_empty() || (axis.edges.len() - 1 == axis.bins && axis.edges.is_sorted())
}
