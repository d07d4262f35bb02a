//! Cuts entries into tasks: where pages end, if possible, so that no page is decompressed twice.

use std::ops::Range;

/// A file is cut into about this many tasks, within the limits below.
const TASKS_PER_FILE: u64 = 256;
const TASK_ENTRIES: Range<u64> = 2048..1 << 17;

pub(super) struct Cutter {
    task_entries: u64,
    page_starts: Vec<u64>,
}

impl Cutter {
    pub(super) fn new(num_entries: u64, least_entries: u64, page_starts: Vec<u64>) -> Self {
        let usual =
            num_entries.div_ceil(TASKS_PER_FILE).clamp(TASK_ENTRIES.start, TASK_ENTRIES.end);
        Self { task_entries: usual.max(least_entries), page_starts }
    }

    /// It cuts in the same places, but stops sooner.
    pub(super) fn coarser(&self, least_entries: u64) -> Self {
        Self {
            task_entries: self.task_entries.max(least_entries),
            page_starts: self.page_starts.clone(),
        }
    }

    /// In order.
    pub(super) fn pieces(&self, whole: Range<u64>) -> impl Iterator<Item = Range<u64>> {
        let mut uncut = vec![whole];
        std::iter::from_fn(move || {
            let mut first = uncut.pop()?;
            while let Some(middle) = self.halve(&first) {
                uncut.push(middle..first.end);
                first.end = middle;
            }
            Some(first)
        })
    }

    /// Nothing if they are one task.
    pub(super) fn halve(&self, entries: &Range<u64>) -> Option<u64> {
        ((entries.end - entries.start) / 2 >= self.task_entries)
            .then(|| cut(entries, &self.page_starts))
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
