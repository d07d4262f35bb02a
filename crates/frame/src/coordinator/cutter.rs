//! Cuts entries into tasks: where pages end, if possible, so that no page is decompressed twice.

use std::ops::Range;

/// A file is cut into about this many tasks, within the limits below.
const TASKS_PER_FILE: u64 = 256;
const TASK_ENTRIES: Range<u64> = 2048..1 << 17;

/// How one file is cut.
pub struct Cutter {
    /// Those of the file that the pass reads.
    pub(crate) entries: Range<u64>,
    /// A range is halved while each half has so many entries.
    task_entries: u64,
    /// The same for a storage server, if one is to be asked. It cuts in the same places.
    pub(crate) server_entries: Option<u64>,
    page_starts: Vec<u64>,
}

impl Cutter {
    /// Tasks are of the usual size for a file of `num_entries`, or the nearest within `sizes`.
    pub(crate) fn new(
        entries: Range<u64>,
        num_entries: u64,
        sizes: Range<u64>,
        page_starts: Vec<u64>,
    ) -> Self {
        let usual =
            num_entries.div_ceil(TASKS_PER_FILE).clamp(TASK_ENTRIES.start, TASK_ENTRIES.end);
        let task_entries = usual.max(sizes.start).min(sizes.end).max(1);
        Self { entries, task_entries, server_entries: None, page_starts }
    }

    /// Where to cut `entries` in two. None if they are one task.
    pub(super) fn halve(&self, entries: &Range<u64>, is_for_server: bool) -> Option<u64> {
        let of_server = self.server_entries.filter(|_| is_for_server);
        let least = self.task_entries.max(of_server.unwrap_or(0));
        ((entries.end - entries.start) / 2 >= least).then(|| cut(entries, &self.page_starts))
    }
}

/// The start of a page that is nearest the middle of `entries`, unless that is far off.
fn cut(entries: &Range<u64>, page_starts: &[u64]) -> u64 {
    let middle = entries.start.midpoint(entries.end);
    let after = page_starts.partition_point(|&start| start < middle);
    let neighbours = page_starts.iter().copied().skip(after.saturating_sub(1)).take(2);
    let nearest = neighbours.min_by_key(|start| start.abs_diff(middle));
    nearest
        .filter(|start| start.abs_diff(middle) < (entries.end - entries.start) * 7 / 16)
        .unwrap_or(middle)
}

#[cfg(test)]
mod tests {
    use super::cut;

    #[test]
    fn a_cut_moves_to_a_page_start_but_never_to_an_end() {
        assert_eq!(cut(&(100..200), &[0, 100, 130, 175, 200]), 130);
        assert_eq!(cut(&(100..200), &[0, 100, 199]), 150);
        assert_eq!(cut(&(100..200), &[]), 150);
    }
}
