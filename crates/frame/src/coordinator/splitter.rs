//! Splits a file into tasks: between clusters if possible, so that no page is decompressed twice.
//!
//! Where a range is halved depends on the file alone. The plan only decides when halving stops, so
//! the cached ranges of one plan are those of the next.

use std::ops::Range;

/// A file is split into about this many tasks, within the limits below.
const TASKS_PER_FILE: u64 = 128;
const TASK_ENTRIES: Range<u64> = 2048..1 << 17;
/// The usual minimum size of a *cached range*: the unit for which a cache keeps results and skims.
/// A file is halved into them while each half has this many entries.
pub const CACHED_RANGE_ENTRIES: u64 = 1 << 18;

/// Splits one file's entries by recursive halving.
#[derive(Clone)]
pub struct Splitter {
    /// The file's entries that the pass reads.
    pub(crate) entries: Range<u64>,
    /// A range is halved while each half has so many entries.
    pub(crate) task_entries: u64,
    /// The value of `task_entries` for a plan that asks for no other size.
    usual_entries: u64,
    /// The size at which halving into cached ranges stops.
    pub(crate) cached_range_entries: u64,
    /// The size at which halving into a server's tasks stops. None if no server is asked.
    pub(crate) server_entries: Option<u64>,
    /// The cached ranges that have all their results, and so are one task each.
    pub(crate) fully_cached: Vec<Range<u64>>,
    cluster_starts: Vec<u64>,
}

impl Splitter {
    /// Aims at the usual task size for a file of `num_entries`, or the nearest within `sizes`.
    pub(crate) fn new(
        entries: Range<u64>,
        num_entries: u64,
        sizes: Range<u64>,
        cluster_starts: Vec<u64>,
    ) -> Self {
        let usual_entries =
            num_entries.div_ceil(TASKS_PER_FILE).clamp(TASK_ENTRIES.start, TASK_ENTRIES.end);
        Self {
            entries,
            task_entries: usual_entries.max(sizes.start).min(sizes.end).max(1),
            usual_entries,
            cached_range_entries: CACHED_RANGE_ENTRIES,
            server_entries: None,
            fully_cached: Vec::new(),
            cluster_starts,
        }
    }

    /// Returns where to split `entries` in two. None if they are one task.
    pub(super) fn halve(&self, entries: &Range<u64>, is_for_server: bool) -> Option<u64> {
        let of_server = self.server_entries.filter(|_| is_for_server);
        let least = self.task_entries.max(of_server.unwrap_or(0));
        self.middle(entries, least).filter(|_| !self.fully_cached.contains(entries))
    }

    /// Returns where to halve `entries`, if each half would have about `least` or more.
    pub(crate) fn middle(&self, entries: &Range<u64>, least: u64) -> Option<u64> {
        ((entries.end - entries.start) / 2 >= least)
            .then(|| split_point(entries, &self.cluster_starts))
    }

    /// Returns the task size of a plan that asks only for `least`, capped at this plan's.
    pub(crate) fn entries_for(&self, least: u64) -> u64 {
        self.usual_entries.max(least).min(self.task_entries)
    }

    /// Counts the ranges that result from halving `entries` down to `least`.
    pub(crate) fn count_halves(&self, entries: &Range<u64>, least: u64) -> u64 {
        self.middle(entries, least).map_or(1, |middle| {
            self.count_halves(&(entries.start..middle), least)
                + self.count_halves(&(middle..entries.end), least)
        })
    }

    /// Returns the cached range that holds an entry. It is one or more whole tasks of a thread.
    pub(crate) fn cached_range_of(&self, entry: u64) -> Range<u64> {
        let mut range = self.entries.clone();
        while let Some(middle) =
            self.middle(&range, self.cached_range_entries.max(self.task_entries))
        {
            range = if entry < middle { range.start..middle } else { middle..range.end };
        }
        range
    }

    /// Whether a task's `entries` end where a cached range does. A server's task may cover several.
    pub(crate) fn ends_cached_range(&self, entries: &Range<u64>) -> bool {
        self.cached_range_of(entries.end - 1).end == entries.end
    }
}

/// Returns the start of the cluster nearest the middle of `entries`, or the middle if none is near.
fn split_point(entries: &Range<u64>, cluster_starts: &[u64]) -> u64 {
    let middle = entries.start.midpoint(entries.end);
    let after = cluster_starts.partition_point(|&start| start < middle);
    let neighbours = cluster_starts.iter().copied().skip(after.saturating_sub(1)).take(2);
    let nearest = neighbours.min_by_key(|start| start.abs_diff(middle));
    nearest
        .filter(|start| start.abs_diff(middle) < (entries.end - entries.start) * 7 / 16)
        .unwrap_or(middle)
}

#[cfg(test)]
mod tests {
    use super::{Splitter, split_point};

    #[test]
    fn a_task_of_any_size_knows_whether_it_ends_a_cached_range() {
        let mut splitter = Splitter::new(0..64, 64, 1..4, Vec::new());
        splitter.cached_range_entries = 16;
        assert!(!splitter.ends_cached_range(&(8..12)));
        assert!(splitter.ends_cached_range(&(12..16)));
        assert!(splitter.ends_cached_range(&(0..32)));
    }

    #[test]
    fn a_split_moves_to_a_cluster_start_but_never_to_an_end() {
        assert_eq!(split_point(&(100..200), &[0, 100, 130, 175, 200]), 130);
        assert_eq!(split_point(&(100..200), &[0, 100, 199]), 150);
        assert_eq!(split_point(&(100..200), &[]), 150);
    }
}
