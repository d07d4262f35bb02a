//! The ways to choose `k` of a list's items, in ROOT's order.
//!
//! With positions counted back from a list's end, its combinations are the last ones of any longer
//! list. So only those of the batch's longest list are generated, as a pattern, and every list
//! copies the tail that it needs.

use std::hint::select_unpredictable;

use skirret_column::{Buffer, offsets, vectorized};

use super::expand::{expand, group};

/// How many elements a fixed-size copy may read past the end of a pattern.
const PADDING: usize = 32;

/// Returns the binomial coefficient, at most `u32::MAX`.
fn count(len: u32, k: u32) -> u32 {
    let Some(others) = len.checked_sub(k) else { return 0 };
    let step = |count: u32, idx: u32| {
        u32::try_from(u64::from(count) * u64::from(len - idx) / u64::from(idx + 1)).ok()
    };
    (0..k.min(others)).try_fold(1, step).unwrap_or(u32::MAX)
}

fn longest(lengths: &[u32]) -> u32 {
    vectorized!(lengths.iter().fold(0, |a, &b| a.max(b)))
}

/// Counts each list's combinations, from a table by length unless that would be longer than the
/// batch.
pub(super) fn counts(lengths: &[u32], k: u32) -> Buffer<u32> {
    let longest = longest(lengths);
    if longest as usize > lengths.len() {
        return Buffer::collect(lengths.iter().map(|&len| count(len, k)));
    }
    let by_length = &*Buffer::collect((0..longest + 1).map(|len| count(len, k)));
    Buffer::collect(lengths.iter().map(|&len| by_length[len as usize]))
}

/// For each combination of `k` of `len` items, returns the distance of one member from the list's
/// end.
fn pattern(len: u32, k: u32, member_idx: u32) -> Buffer<u32> {
    let mut distances = Buffer::scratch(count(len, k) as usize + PADDING);
    let others = (member_idx > 0).then(|| pattern(len - 1, k - 1, member_idx - 1));
    let mut rest = &mut *distances;
    for first in (k..=len).rev() {
        let run = rest.split_off_mut(..count(first - 1, k - 1) as usize).expect("they add up");
        match &others {
            None => run.fill(first),
            Some(others) => {
                run.copy_from_slice(&others[others.len() - PADDING - run.len()..][..run.len()])
            }
        }
    }
    distances
}

/// Returns one member's index in its list, for every combination. `offsets` are the combinations'.
pub(super) fn members(offsets: &[u32], lengths: &[u32], k: u32, member_idx: u32) -> Buffer<u32> {
    let pattern = pattern(longest(lengths).max(k), k, member_idx);
    match offsets::num_items(offsets) / offsets.len() {
        ..8 => copied::<8>(offsets, &pattern, lengths),
        _ => copied::<PADDING>(offsets, &pattern, lengths),
    }
}

/// Copies the pattern's tail for each list, and turns distances from the end into indices.
fn copied<const LANES: usize>(offsets: &[u32], pattern: &[u32], lengths: &[u32]) -> Buffer<u32> {
    let bounds = offsets.iter().zip(&offsets[1..]);
    let firsts = bounds.map(|(start, end)| pattern.len() - PADDING - (end - start) as usize);
    expand(
        offsets,
        firsts.zip(lengths),
        #[inline(always)]
        |(first, &len), skip| {
            group::<_, LANES>(pattern, first + skip as usize)
                .map(|distance| len.wrapping_sub(distance))
        },
    )
}

/// Like [`members`], for the one combination of each list that is at `positions`.
pub(super) fn indices_at(
    offsets: &[u32],
    lengths: &[u32],
    positions: &[u32],
    k: u32,
    member_idx: u32,
) -> Buffer<u32> {
    let pattern = pattern(longest(lengths).max(k), k, member_idx);
    let pattern = &pattern[..pattern.len() - PADDING];
    let lists = offsets.iter().zip(&offsets[1..]).zip(lengths.iter().zip(positions));
    Buffer::collect(lists.map(|((&start, &end), (&len, &position))| {
        let is_inside = (start <= position) & (position < end);
        let from_end = select_unpredictable(is_inside, end.wrapping_sub(position), 1);
        let index = len.wrapping_sub(pattern[pattern.len() - from_end as usize]);
        select_unpredictable(is_inside, index, 0)
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn by_nested_loops(from: u32, len: u32, k: u32) -> Vec<Vec<u32>> {
        let Some(inner) = k.checked_sub(1) else { return vec![Vec::new()] };
        let starting_with = |first| {
            by_nested_loops(first + 1, len, inner)
                .into_iter()
                .map(move |rest| [vec![first], rest].concat())
        };
        (from..len).flat_map(starting_with).collect()
    }

    #[test]
    fn members_are_those_of_nested_loops() {
        let lengths = [3, 0, 9, 1, 5, 12, 2, 4, 4, 7, 0, 6, 8];
        for (k, lengths) in (1..=13).flat_map(|k| [(k, &lengths[..]), (k, &lengths[..3])]) {
            let offsets = offsets::from_lengths(&counts(lengths, k), usize::MAX).unwrap();
            let all: Vec<_> = lengths.iter().flat_map(|&len| by_nested_loops(0, len, k)).collect();
            for idx in 0..k {
                let expected: Vec<_> = all.iter().map(|chosen| chosen[idx as usize]).collect();
                assert_eq!(*members(&offsets, lengths, k, idx), expected);
            }
        }
    }

    #[test]
    fn counts_saturate() {
        assert_eq!(
            *counts(&[34, 35, 150, u32::MAX], 17),
            [2_333_606_220, u32::MAX, u32::MAX, u32::MAX]
        );
    }
}
