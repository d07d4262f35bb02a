//! The share of a chain that one task reads.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// The extent of a task over some neighbouring files. Its ends are fractions of the first and the
/// last file, so that it can be planned without opening any.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Partition {
    /// The number that the first file's first entry has in the whole data set, if that matters.
    pub first_entry: u64,
    /// Where it starts in the first file and ends in the last, out of `parts`.
    pub start: u64,
    pub end: u64,
    pub parts: u64,
    /// How many parts lie between its start and the next partition's. Its ends may move to a cluster
    /// that starts within a quarter of that.
    pub spacing: u64,
}

impl Partition {
    /// Makes the partition of exactly these entries of one file.
    pub(crate) fn exact(entries: Range<u64>, num_entries: u64) -> Self {
        let Range { start, end } = entries;
        Self { first_entry: 0, start, end, parts: num_entries.max(1), spacing: 0 }
    }

    /// Returns the files and the extent of partition `idx` of `count`.
    /// All are equal, counting each file as one.
    ///
    /// With `keeps_files_apart`, a partition is either whole files or a part of one, so that a file
    /// can be left out without touching what was computed for another.
    pub(super) fn of_chain(
        num_files: usize,
        idx: usize,
        count: usize,
        keeps_files_apart: bool,
    ) -> (Range<usize>, Self) {
        let of_parts = |[start, end, parts, spacing]: [usize; 4]| Self {
            first_entry: 0,
            start: start as u64,
            end: end as u64,
            parts: parts as u64,
            spacing: spacing as u64,
        };
        let start = idx * num_files;
        let end = (idx + 1) * num_files;
        let first = start / count;
        if !keeps_files_apart {
            let last = (end - 1) / count;
            (first..last + 1, of_parts([start % count, end - last * count, count, num_files]))
        } else if count <= num_files {
            (first..end / count, of_parts([0, 1, 1, 1]))
        } else {
            let first_idx = (first * count).div_ceil(num_files);
            let end_idx = ((first + 1) * count).div_ceil(num_files);
            let nth = idx - first_idx;
            (first..first + 1, of_parts([nth, nth + 1, end_idx - first_idx, 1]))
        }
    }

    /// Returns the entries that it covers in one of its files, of length `len`. Neighbouring
    /// partitions find the same boundary, at the start of a cluster if one is near.
    pub(crate) fn entries(
        &self,
        [is_first, is_last]: [bool; 2],
        len: u64,
        cluster_starts: &[u64],
    ) -> Range<u64> {
        let boundary = |part: u64| {
            let plain = self.entry_at(part, len);
            let is_near = |start: &u64| start.abs_diff(plain) < self.reach(len) && *start < len;
            let near = cluster_starts.iter().copied().filter(is_near);
            near.min_by_key(|start| start.abs_diff(plain))
                .filter(|_| !part.is_multiple_of(self.parts))
                .unwrap_or(plain)
        };
        let start = if is_first { boundary(self.start) } else { 0 };
        start..if is_last { boundary(self.end) } else { len }
    }

    /// Returns a lower bound on its start in its first file, wherever the clusters start.
    pub(super) fn earliest(&self, len: u64) -> u64 {
        self.entry_at(self.start, len).saturating_sub(self.reach(len))
    }

    /// Returns an upper bound on its end in its last file.
    pub(super) fn latest(&self, len: u64) -> u64 {
        self.entry_at(self.end, len).saturating_add(self.reach(len)).min(len)
    }

    fn entry_at(&self, part: u64, len: u64) -> u64 {
        (u128::from(len) * u128::from(part) / u128::from(self.parts)) as u64
    }

    /// Returns how far an end may move.
    /// That is under half the spacing, so boundaries stay in order.
    fn reach(&self, len: u64) -> u64 {
        self.entry_at(self.spacing.min(self.parts), len) / 4
    }
}

#[cfg(test)]
mod tests {
    use super::Partition;

    #[test]
    fn partitions_tile_a_file_wherever_its_pages_start() {
        for (len, parts, step) in
            [(0, 3, 7), (5, 9, 2), (1000, 7, 90), (1000, 64, 3), (u64::MAX, 5, usize::MAX / 3)]
        {
            let pages: Vec<u64> = (0..len).step_by(step).collect();
            let end = (0..parts).fold(0, |next, start| {
                let partition =
                    Partition { first_entry: 0, start, end: start + 1, parts, spacing: 1 };
                let entries = partition.entries([true; 2], len, &pages);
                assert!(entries.start == next && entries.end >= next, "{entries:?} of {len}");
                entries.end
            });
            assert_eq!(end, len);
        }
    }

    #[test]
    fn a_boundary_moves_only_to_a_near_page() {
        let half = Partition { first_entry: 0, start: 0, end: 1, parts: 2, spacing: 1 };
        assert_eq!(half.entries([true; 2], 1000, &[0, 450, 900]), 0..450);
        assert_eq!(half.entries([true; 2], 1000, &[0, 300, 900]), 0..500);
    }
}
