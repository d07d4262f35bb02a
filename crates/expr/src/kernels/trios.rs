//! Sums over the members of trios, as of their momenta.
//!
//! The trios that start with an item are that item and the last so many pairs of its list. So the
//! other two members are gathered once for each pair, and from there on all loads are of whole
//! vectors.

use std::hint::select_unpredictable;
use std::ops::Add;

use bytemuck::{cast_slice, cast_slice_mut};
use skirret_column::{Buffer, Number, Values, gather_into, offsets, vectorized};

use super::combinations::group;

const LANES: usize = 16;

/// The position of an item, and those of the first of some pairs and of their trios with the item.
type Step = [u32; 3];

/// Each step gives a vector of trios, and what it gives too many the next one overwrites.
pub(super) fn steps(offsets: &[u32], lengths: &[u32], ends: &[u32]) -> Buffer<u32> {
    let num_items: usize = vectorized!(lengths.iter().map(|&len| len as usize).sum());
    let mut buffer = Buffer::scratch(3 * (offsets::num_items(offsets) / LANES + num_items));
    let steps: &mut [Step] = cast_slice_mut(&mut buffer);
    let (mut num_steps, mut pairs_end, mut trio, lanes) = (0, 0, 0, LANES as u32);
    for (&len, &end) in lengths.iter().zip(ends).filter(|(len, _)| **len >= 3) {
        let (mut item, mut others) = (end - len, len - 1);
        let mut run = others * (others - 1) / 2;
        pairs_end += run;
        // One loop for all the list's runs, whose ends no processor would predict.
        let mut left = run;
        while left > 0 {
            steps[num_steps] = [item, pairs_end - left, trio];
            let ends_run = left <= lanes;
            num_steps += 1;
            trio += left.min(lanes);
            item += u32::from(ends_run);
            others -= u32::from(ends_run);
            run -= select_unpredictable(ends_run, others, 0);
            left = select_unpredictable(ends_run, run, left.wrapping_sub(lanes));
        }
    }
    buffer.truncate(3 * num_steps);
    buffer
}

/// Each of the `tails` is some items, and the positions of one member of the pairs among them.
pub(super) fn sums<T: Number + Add<Output = T>>(
    offsets: &[u32],
    steps: &[u32],
    firsts: &[T],
    tails: [(&Values, &[u32]); 2],
) -> Buffer<T> {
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
        for step in cast_slice::<u32, Step>(steps) {
            let (item, pair, trio) = (step[0] as usize, step[1] as usize, step[2] as usize);
            let (b, c): ([T; LANES], [T; LANES]) = (group(seconds, pair), group(thirds, pair));
            let first = firsts[item];
            for (lane, slot) in out[trio..trio + LANES].iter_mut().enumerate() {
                *slot = first + b[lane] + c[lane];
            }
        }
    }
    sums.truncate(len);
    sums
}
