//! The part of a data set that one task on a cluster reads, and what those tasks must know of
//! each other.

use std::ops::Range;

use serde::Deserialize;

use crate::outline::Outline;
use crate::ranges::{Counts, Ranges};
use crate::view::ENTRY_COLUMN;
use crate::{Plan, Result};

/// How much of a chain is read. Its ends are fractions of files, so that it can be planned without
/// opening any.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Window {
    /// The number that the first file's first entry has in the whole data set, if that matters.
    pub first_entry: u64,
    /// Where it starts in the first file and ends in the last, out of `parts`.
    pub start: u64,
    pub end: u64,
    pub parts: u64,
    /// How many parts lie between one window's start and the next one's.
    pub spacing: u64,
}

impl Window {
    /// The entries of one of its files. Neighbouring windows find the same boundary, at the start of
    /// a page if one is near.
    pub(crate) fn entries(
        &self,
        [is_first, is_last]: [bool; 2],
        len: u64,
        page_starts: &[u64],
    ) -> Range<u64> {
        let entry_at =
            |part: u64| (u128::from(len) * u128::from(part) / u128::from(self.parts)) as u64;
        // Less than half the spacing, so that boundaries stay in order.
        let reach = entry_at(self.spacing.min(self.parts)) / 4;
        let boundary = |part: u64| {
            let plain = entry_at(part);
            let near = page_starts
                .iter()
                .copied()
                .filter(|&start| start.abs_diff(plain) < reach && start < len);
            near.min_by_key(|start| start.abs_diff(plain))
                .filter(|_| !part.is_multiple_of(self.parts))
                .unwrap_or(plain)
        };
        boundary(if is_first { self.start } else { 0 })..boundary(if is_last {
            self.end
        } else {
            self.parts
        })
    }
}

/// What a plan asks of the order of its tasks. Entries are numbered in the whole data set.
pub struct Order {
    ranges: Ranges,
    /// Whether a task must know the number of its first entry.
    pub numbers_entries: bool,
    pub has_calls: bool,
    /// The stored ones that it reads.
    pub columns: Vec<String>,
}

impl Order {
    pub fn new(plan: &Plan) -> Result<Self> {
        let outline = Outline::new(plan)?;
        let (ranges, has_calls) = (Ranges::new(&outline), outline.has_calls());
        let numbers_entries =
            ranges.count_entries() || outline.stored().any(|(_, name)| name == ENTRY_COLUMN);
        let columns = outline.stored().map(|(_, name)| name.into()).collect();
        Ok(Self { ranges, numbers_entries, has_calls, columns })
    }

    pub fn can_end_early(&self) -> bool {
        self.ranges.can_end_early()
    }

    /// Whether no action needs the entries from this one on.
    pub fn is_done(&self, counts: &Counts, entry: u64) -> bool {
        self.ranges.are_done(counts, entry)
    }

    /// Whether a task from this entry on changes the counts that the next one needs.
    pub fn is_counting(&self, counts: &Counts, entry: u64) -> bool {
        self.ranges.are_counting(counts, entry)
    }
}

#[cfg(test)]
mod tests {
    use super::Window;

    #[test]
    fn windows_tile_a_file_wherever_its_pages_start() {
        for (len, parts, step) in
            [(0, 3, 7), (5, 9, 2), (1000, 7, 90), (1000, 64, 3), (u64::MAX, 5, usize::MAX / 3)]
        {
            let pages: Vec<u64> = (0..len).step_by(step).collect();
            let end = (0..parts).fold(0, |next, start| {
                let window = Window { first_entry: 0, start, end: start + 1, parts, spacing: 1 };
                let entries = window.entries([true; 2], len, &pages);
                assert!(entries.start == next && entries.end >= next, "{entries:?} of {len}");
                entries.end
            });
            assert_eq!(end, len);
        }
    }

    #[test]
    fn a_boundary_moves_only_to_a_near_page() {
        let half = Window { first_entry: 0, start: 0, end: 1, parts: 2, spacing: 1 };
        assert_eq!(half.entries([true; 2], 1000, &[0, 450, 900]), 0..450);
        assert_eq!(half.entries([true; 2], 1000, &[0, 300, 900]), 0..500);
    }
}
