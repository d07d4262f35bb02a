//! Tracks a pass's Range steps, which decide whether it can end early.

use std::collections::{BTreeMap, BTreeSet};

use crate::physical::PhysicalPlan;
use crate::resolved::{ALL_ENTRIES, Cut, CutId};

/// How many entries each Range step has seen. Those with no cut before them need no count.
pub type Counts = BTreeMap<CutId, u64>;

/// The Range steps of a plan.
pub(crate) struct RangeSteps {
    by_cut: BTreeMap<CutId, RangeStep>,
    /// The last Range before each action. None if some action has no Range.
    last_before_actions: Option<BTreeSet<CutId>>,
}

/// One Range step.
struct RangeStep {
    end: u64,
    /// Whether no cut comes before it, so that the entry's number is its count.
    sees_all: bool,
    /// The nearest Range step before it.
    previous: Option<CutId>,
}

impl RangeSteps {
    pub(crate) fn new(physical: &PhysicalPlan) -> Self {
        let mut by_cut = BTreeMap::new();
        let mut last_up_to = BTreeMap::<CutId, CutId>::new();
        for &cut in &physical.cuts {
            let parent = physical.resolved.cut_tree.parent(cut);
            let mut last = last_up_to.get(&parent).copied();
            if let Cut::Range([_, end, _]) = physical.resolved.cut(cut) {
                by_cut.insert(
                    cut,
                    RangeStep { end, sees_all: parent == ALL_ENTRIES, previous: last.replace(cut) },
                );
            }
            last_up_to.extend(last.map(|last| (cut, last)));
        }
        Self {
            by_cut,
            last_before_actions: physical
                .action_inputs
                .iter()
                .map(|input| last_up_to.get(&input.cut).copied())
                .collect(),
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.by_cut.is_empty()
    }

    /// Whether some Range goes by the entries' numbers.
    pub(crate) fn count_entries(&self) -> bool {
        self.by_cut.values().any(|range| range.sees_all)
    }

    /// Returns how many entries a Range has seen before the data set's entry `entry`.
    pub(crate) fn count(&self, cut: CutId, counts: &Counts, entry: u64) -> u64 {
        if self.by_cut[&cut].sees_all { entry } else { counts.get(&cut).copied().unwrap_or(0) }
    }

    fn is_closed(&self, cut: CutId, counts: &Counts, entry: u64) -> bool {
        let mut on_the_way = std::iter::successors(Some(cut), |cut| self.by_cut[cut].previous);
        on_the_way.any(|cut| self.count(cut, counts, entry) >= self.by_cut[&cut].end)
    }

    pub(crate) fn can_end_early(&self) -> bool {
        self.last_before_actions.as_ref().is_some_and(|cuts| !cuts.is_empty())
    }

    /// Whether no action needs the entries from this one on.
    pub(crate) fn are_done(&self, counts: &Counts, entry: u64) -> bool {
        self.can_end_early()
            && self
                .last_before_actions
                .iter()
                .flatten()
                .all(|&cut| self.is_closed(cut, counts, entry))
    }

    /// Whether what passes from this entry on depends on how many entries passed some filter before.
    pub(crate) fn are_counting(&self, counts: &Counts, entry: u64) -> bool {
        self.by_cut
            .iter()
            .any(|(&cut, range)| !range.sees_all && !self.is_closed(cut, counts, entry))
    }
}
