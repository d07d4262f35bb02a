//! The ways to choose `k` of a list's items, in ROOT's order.
//!
//! Count positions back from the list's end, and the combinations of a list are the last ones of
//! any longer list. So those of the batch's longest list are a pattern that all others copy from.

use std::hint::select_unpredictable;
use std::ops::Add;

use bytemuck::cast_slice_mut;
use skirret_column::{Buffer, Number, Values, gather_into, offsets, vectorized};

use super::expand::expand;

/// What a copy may read past the end of a pattern.
const PADDING: usize = 32;

/// The binomial coefficient, or `u32::MAX` if that is less.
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

pub(super) fn counts(lengths: &[u32], k: u32) -> Buffer<u32> {
    let longest = longest(lengths);
    if longest as usize > lengths.len() {
        return Buffer::collect(lengths.iter().map(|&len| count(len, k)));
    }
    let by_length = &*Buffer::collect((0..longest + 1).map(|len| count(len, k)));
    Buffer::collect(lengths.iter().map(|&len| by_length[len as usize]))
}

/// How far one member of each combination of `len` items lies before the end.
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

/// One member of each list's combinations, as positions in lists that have these `ends`.
pub(super) fn members(
    offsets: &[u32],
    (lengths, ends): (&[u32], &[u32]),
    (k, member_idx): (u32, u32),
) -> Buffer<u32> {
    let pattern = pattern(longest(lengths).max(k), k, member_idx);
    match offsets::num_items(offsets) / offsets.len() {
        ..8 => copied::<8>(offsets, &pattern, ends),
        _ => copied::<PADDING>(offsets, &pattern, ends),
    }
}

fn copied<const LANES: usize>(offsets: &[u32], pattern: &[u32], ends: &[u32]) -> Buffer<u32> {
    let bounds = offsets.iter().zip(&offsets[1..]);
    let firsts = bounds.map(|(start, end)| pattern.len() - PADDING - (end - start) as usize);
    expand(
        offsets,
        firsts.zip(ends),
        #[inline(always)]
        |(first, &end), skip, out: &mut [u32; LANES]| {
            let distances: [u32; LANES] = group(pattern, first + skip as usize);
            for (slot, distance) in out.iter_mut().zip(distances) {
                *slot = end.wrapping_sub(distance);
            }
        },
    )
}

/// That member's index in its list, for the one combination of each list that is at `positions`.
pub(super) fn indices_at(
    offsets: &[u32],
    (lengths, positions): (&[u32], &[u32]),
    (k, member_idx): (u32, u32),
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

/// The trios that start with an item are that item and the last so many pairs of its list. So the
/// `tails` are gathered once for each pair, and from there on all loads are of whole vectors.
pub(super) fn sum_of_trios<T: Number + Add<Output = T>>(
    offsets: &[u32],
    (lengths, ends): (&[u32], &[u32]),
    firsts: &[T],
    tails: [(&Values, &[u32]); 2],
) -> Buffer<T> {
    const LANES: usize = 16;
    let [seconds, thirds] = tails.map(|(items, positions)| {
        let mut padded = Buffer::<T>::scratch(positions.len() + LANES);
        let (own, padding) = padded.split_at_mut(positions.len());
        gather_into(T::DTYPE, items.bytes(), positions, cast_slice_mut(own));
        padding.fill(T::default());
        padded
    });
    let len = offsets::num_items(offsets);
    let mut sums = Buffer::<T>::scratch(len + LANES);
    vectorized! {
        let (seconds, thirds, out) = (&*seconds, &thirds[..seconds.len()], &mut *sums);
        let (mut pairs_end, mut written) = (0, 0);
        for (&len, &end) in lengths.iter().zip(ends).filter(|(len, _)| **len >= 3) {
            let (mut item, mut others) = ((end - len) as usize, len as usize - 1);
            let mut run = others * (others - 1) / 2;
            pairs_end += run;
            // One loop for all the list's runs, whose ends no processor would predict.
            let mut left = run;
            while left > 0 {
                let (first, pair) = (firsts[item], pairs_end - left);
                let (b, c): ([T; LANES], [T; LANES]) = (group(seconds, pair), group(thirds, pair));
                for (lane, slot) in out[written..written + LANES].iter_mut().enumerate() {
                    *slot = first + b[lane] + c[lane];
                }
                let ends_run = left <= LANES;
                written += left.min(LANES);
                item += usize::from(ends_run);
                others -= usize::from(ends_run);
                run -= select_unpredictable(ends_run, others, 0);
                left = select_unpredictable(ends_run, run, left.wrapping_sub(LANES));
            }
        }
    }
    sums.truncate(len);
    sums
}

#[inline(always)]
fn group<T: Copy, const LANES: usize>(padded: &[T], first: usize) -> [T; LANES] {
    padded[first..first + LANES].try_into().expect("the range has that length")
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
                assert_eq!(*members(&offsets, (lengths, lengths), (k, idx)), expected);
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
