//! How far the Range steps of a pass have come, and so whether it can end early.

use std::collections::{BTreeMap, BTreeSet};

use crate::flow::{ALL_ENTRIES, Cut, CutId};
use crate::outline::Outline;

/// How many entries each Range has seen, but for those that see all.
pub type Counts = BTreeMap<CutId, u64>;

pub(crate) struct Ranges {
    ranges: BTreeMap<CutId, Range>,
    /// The last Range before each action. Nothing if some action has none.
    last_ones: Option<BTreeSet<CutId>>,
}

struct Range {
    end: u64,
    /// Whether no cut comes before it, so that the entry's number is its count.
    sees_all: bool,
    previous: Option<CutId>,
}

impl Ranges {
    pub(crate) fn new(outline: &Outline) -> Self {
        let (mut ranges, mut last_up_to) = (BTreeMap::new(), BTreeMap::<CutId, CutId>::new());
        for &cut in &outline.cuts {
            let parent = outline.flow.cut_tree.parent(cut);
            let mut last = last_up_to.get(&parent).copied();
            if let Cut::Range([_, end, _]) = outline.flow.cut(cut) {
                ranges.insert(
                    cut,
                    Range { end, sees_all: parent == ALL_ENTRIES, previous: last.replace(cut) },
                );
            }
            last_up_to.extend(last.map(|last| (cut, last)));
        }
        Self {
            ranges,
            last_ones: outline.feeds.iter().map(|(cut, _)| last_up_to.get(cut).copied()).collect(),
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.ranges.is_empty()
    }

    /// Whether some Range goes by the entries' numbers.
    pub(crate) fn count_entries(&self) -> bool {
        self.ranges.values().any(|range| range.sees_all)
    }

    /// How many entries a Range has seen before the one with this number in the data set.
    pub(crate) fn count(&self, cut: CutId, counts: &Counts, entry: u64) -> u64 {
        if self.ranges[&cut].sees_all { entry } else { counts.get(&cut).copied().unwrap_or(0) }
    }

    fn is_closed(&self, cut: CutId, counts: &Counts, entry: u64) -> bool {
        let mut on_the_way = std::iter::successors(Some(cut), |cut| self.ranges[cut].previous);
        on_the_way.any(|cut| self.count(cut, counts, entry) >= self.ranges[&cut].end)
    }

    pub(crate) fn can_end_early(&self) -> bool {
        self.last_ones.as_ref().is_some_and(|cuts| !cuts.is_empty())
    }

    /// Whether no action needs the entries from this one on.
    pub(crate) fn are_done(&self, counts: &Counts, entry: u64) -> bool {
        self.can_end_early()
            && self.last_ones.iter().flatten().all(|&cut| self.is_closed(cut, counts, entry))
    }

    /// Whether what passes from this entry on depends on how many entries passed some filter before.
    pub(crate) fn are_counting(&self, counts: &Counts, entry: u64) -> bool {
        self.ranges
            .iter()
            .any(|(&cut, range)| !range.sees_all && !self.is_closed(cut, counts, entry))
    }
}
