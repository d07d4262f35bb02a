//! Cuts entries into tasks: where clusters end, if possible, so that no page is decompressed twice.
//!
//! Where a range is halved depends on the file alone. The plan only decides when halving stops, so
//! the pieces of one plan are those of the next.

use std::ops::Range;

/// A file is cut into about this many tasks, within the limits below.
const TASKS_PER_FILE: u64 = 128;
const TASK_ENTRIES: Range<u64> = 2048..1 << 17;
/// A *piece* is the unit of a file whose results and skims a cache keeps. A range is halved into
/// pieces while each half has so many entries.
pub const PIECE_ENTRIES: u64 = 1 << 18;

/// How one file is cut.
#[derive(Clone)]
pub struct Cutter {
    /// Those of the file that the pass reads.
    pub(crate) entries: Range<u64>,
    /// A range is halved while each half has so many entries.
    pub(crate) task_entries: u64,
    /// The same for a plan that asks for no other size.
    usual_entries: u64,
    /// The same for pieces.
    pub(crate) piece_entries: u64,
    /// The same for a storage server, if one is to be asked. It cuts in the same places.
    pub(crate) server_entries: Option<u64>,
    /// The pieces that are one task each, since a cache has all their results.
    pub(crate) remembered: Vec<Range<u64>>,
    cluster_starts: Vec<u64>,
}

impl Cutter {
    /// Tasks are of the usual size for a file of `num_entries`, or the nearest within `sizes`.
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
            piece_entries: PIECE_ENTRIES,
            server_entries: None,
            remembered: Vec::new(),
            cluster_starts,
        }
    }

    /// Where to cut `entries` in two. None if they are one task.
    pub(super) fn halve(&self, entries: &Range<u64>, is_for_server: bool) -> Option<u64> {
        let of_server = self.server_entries.filter(|_| is_for_server);
        let least = self.task_entries.max(of_server.unwrap_or(0));
        self.middle(entries, least).filter(|_| !self.remembered.contains(entries))
    }

    /// Where to cut `entries` in two, if each half would have about `least` of them or more.
    pub(crate) fn middle(&self, entries: &Range<u64>, least: u64) -> Option<u64> {
        ((entries.end - entries.start) / 2 >= least).then(|| cut(entries, &self.cluster_starts))
    }

    /// What [`Self::task_entries`] would be for a plan that asks for at least `wanted`, and no more.
    pub(crate) fn entries_for(&self, wanted: u64) -> u64 {
        self.usual_entries.max(wanted).min(self.task_entries)
    }

    /// Counts the ranges that halving `entries` down to `least` gives.
    pub(crate) fn count_halves(&self, entries: &Range<u64>, least: u64) -> u64 {
        self.middle(entries, least).map_or(1, |middle| {
            self.count_halves(&(entries.start..middle), least)
                + self.count_halves(&(middle..entries.end), least)
        })
    }

    /// The piece that holds an entry. It is one or more whole tasks.
    pub(crate) fn piece_of(&self, entry: u64) -> Range<u64> {
        let mut piece = self.entries.clone();
        while let Some(middle) = self.middle(&piece, self.piece_entries.max(self.task_entries)) {
            piece = if entry < middle { piece.start..middle } else { middle..piece.end };
        }
        piece
    }
}

/// The start of a cluster that is nearest the middle of `entries`, unless that is far off.
fn cut(entries: &Range<u64>, cluster_starts: &[u64]) -> u64 {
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
    use super::cut;

    #[test]
    fn a_cut_moves_to_a_cluster_start_but_never_to_an_end() {
        assert_eq!(cut(&(100..200), &[0, 100, 130, 175, 200]), 130);
        assert_eq!(cut(&(100..200), &[0, 100, 199]), 150);
        assert_eq!(cut(&(100..200), &[]), 150);
    }
}
