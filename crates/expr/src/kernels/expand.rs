//! Kernels that write a list for each input.
//!
//! Lists are short and of random length, so a loop over each one would mostly wait on mispredicted
//! branches. These write a fixed number of items for each list. What spills past a list's end is
//! overwritten by the lists after it.

use std::array;

use skirret_column::{Buffer, Number, offsets, vectorized};

const LANES: usize = 8;

/// `write(seed, skip, out)` gives the items of a list from position `skip` on, whether or not the
/// list is that long. Each list has one of the `seeds`.
#[inline(always)]
pub(super) fn expand<T: Number, S: Copy, const LANES: usize>(
    offsets: &[u32],
    seeds: impl Iterator<Item = S>,
    write: impl Fn(S, u32, &mut [T; LANES]),
) -> Buffer<T> {
    let len = offsets::num_items(offsets);
    let mut buffer = Buffer::scratch(len + LANES);
    vectorized! {
        let (out, mut start) = (&mut buffer[..len + LANES], 0);
        for (&end, seed) in offsets[1..].iter().zip(seeds) {
            write(seed, 0, group_at(out, start));
            let mut next = start + LANES;
            while next < end as usize {
                write(seed, (next - start) as u32, group_at(out, next));
                next += LANES;
            }
            start = end as usize;
        }
    }
    buffer.truncate(len);
    buffer
}

#[inline(always)]
fn group_at<T, const LANES: usize>(items: &mut [T], first: usize) -> &mut [T; LANES] {
    (&mut items[first..first + LANES]).try_into().expect("the range has that length")
}

/// Fills each list with its own position.
pub(super) fn owners(offsets: &[u32]) -> Buffer<u32> {
    expand(offsets, 0u32.., |position, _, out| *out = [position; LANES])
}

/// Fills each list with consecutive numbers, from its one of `firsts` on.
pub(super) fn runs(offsets: &[u32], firsts: &[u32]) -> Buffer<u32> {
    // If the optimiser sees these constants, it adds them one by one.
    let steps: [u32; LANES] = std::hint::black_box(array::from_fn(|lane| lane as u32));
    expand(offsets, firsts.iter().copied(), move |first, skip, out: &mut [u32; LANES]| {
        for (slot, step) in out.iter_mut().zip(steps) {
            *slot = first.wrapping_add(skip).wrapping_add(step);
        }
    })
}
