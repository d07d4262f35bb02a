//! Kernels that write a list for each input.
//!
//! Lists are short and of random length, so a loop over each one would mostly wait on mispredicted
//! branches. These write a fixed number of items for each list. What spills past a list's end is
//! overwritten by the lists after it.

use std::array;
use std::hint::black_box;
use std::ops::Range;

use skirret_column::{Buffer, Number, Values, offsets, vectorized, with_type_in, with_width};

use crate::program::Arithmetic;

const LANES: usize = 8;

/// Builds the items of lists, each from its element of `seeds`. `items(seed, skip)` returns a
/// list's items from position `skip` on, whether or not the list is that long.
#[inline(always)]
pub(super) fn expand<T: Number, S: Copy, const LANES: usize>(
    offsets: &[u32],
    seeds: impl Iterator<Item = S>,
    items: impl Fn(S, u32) -> [T; LANES],
) -> Buffer<T> {
    let len = offsets::num_items(offsets);
    let mut buffer = Buffer::scratch(len + LANES);
    vectorized! {
        let out = &mut buffer[..len + LANES];
        let mut start = 0;
        for (&end, seed) in offsets[1..].iter().zip(seeds) {
            write_list(out, start..end as usize, #[inline(always)] |skip| items(seed, skip));
            start = end as usize;
        }
    }
    buffer.truncate(len);
    buffer
}

/// Writes a list in whole groups of `LANES`, at least one. `out` must have room for the spill.
#[inline(always)]
fn write_list<T: Copy, const LANES: usize>(
    out: &mut [T],
    list: Range<usize>,
    items: impl Fn(u32) -> [T; LANES],
) {
    let mut next = list.start;
    loop {
        out[next..next + LANES].copy_from_slice(&items((next - list.start) as u32));
        next += LANES;
        if next >= list.end {
            break;
        }
    }
}

#[inline(always)]
pub(super) fn group<T: Copy, const LANES: usize>(padded: &[T], first: usize) -> [T; LANES] {
    padded[first..first + LANES].try_into().expect("the range has that length")
}

/// Copies `items` with padding, so that a whole group can be read at any item, and at their end.
fn padded<T: Number>(items: &[T]) -> Buffer<T> {
    let mut padded = Buffer::scratch(items.len() + 2 * LANES);
    let (copy, padding) = padded.split_at_mut(items.len());
    copy.copy_from_slice(items);
    padding.fill(T::default());
    padded
}

/// Whether many lists would need a second group of [`LANES`] items.
fn are_long(offsets: &[u32]) -> bool {
    offsets::num_items(offsets) > 5 * offsets.len()
}

/// Fills each list with its own position.
pub(super) fn parents(offsets: &[u32]) -> Buffer<u32> {
    expand(offsets, 0u32.., |position, _| [position; LANES])
}

/// Fills each list with its element of `values`.
pub(super) fn repeat(offsets: &[u32], values: &Values) -> Values {
    debug_assert_eq!(values.len() + 1, offsets.len());
    with_width!(values.dtype(), T => {
        let seeds = values.as_slice::<T>().iter().copied();
        let items = match are_long(offsets) {
            true => expand(offsets, seeds, |value, _| [value; 2 * LANES]),
            false => expand(offsets, seeds, |value, _| [value; LANES]),
        };
        Values::new(values.dtype(), items)
    })
}

/// Returns 0, 1, 2, ... hidden from the optimiser, which would add known constants lane by lane.
fn lane_numbers() -> [u32; LANES] {
    black_box(array::from_fn(|lane| lane as u32))
}

/// Fills each list with consecutive numbers, starting at its element of `firsts`.
pub(super) fn runs(offsets: &[u32], firsts: &[u32]) -> Buffer<u32> {
    let lanes = lane_numbers();
    expand(offsets, firsts.iter().copied(), move |first, skip| {
        lanes.map(|lane| first.wrapping_add(skip).wrapping_add(lane))
    })
}

/// Counts down in each list, from its length to one.
pub(super) fn remaining(offsets: &[u32]) -> Buffer<u32> {
    let lanes = lane_numbers();
    let lengths = offsets.iter().zip(&offsets[1..]).map(|(start, end)| end - start);
    expand(offsets, lengths, move |len, skip| lanes.map(|lane| (len - skip).wrapping_sub(lane)))
}

/// Fills each list with consecutive `values`, starting at its element of `firsts`.
pub(super) fn copy_runs(offsets: &[u32], firsts: &Values, values: &Values) -> Values {
    with_width!(values.dtype(), T => {
        let seeds = firsts.as_slice::<u32>().iter().map(|&first| ((), first));
        let items = map_runs(offsets, seeds, values.as_slice::<T>(), |(), item| item);
        Values::new(values.dtype(), items)
    })
}

/// Computes `outer op inner` in one pass, where `outer` has a value for each list, and `inner` is
/// read as in [`copy_runs`].
pub(super) fn inner_loop(
    op: Arithmetic,
    offsets: &[u32],
    outer: &Values,
    firsts: &Values,
    inner: &Values,
) -> Values {
    with_type_in!(inner.dtype(), [F32: f32, F64: f64], T => {
        let firsts = firsts.as_slice::<u32>().iter().copied();
        let seeds = outer.as_slice::<T>().iter().copied().zip(firsts);
        let inner = inner.as_slice::<T>();
        Values::from(match op {
            Arithmetic::Add => map_runs(offsets, seeds, inner, |a, b| a + b),
            Arithmetic::Subtract => map_runs(offsets, seeds, inner, |a, b| a - b),
            Arithmetic::Multiply => map_runs(offsets, seeds, inner, |a, b| a * b),
            Arithmetic::Divide => map_runs(offsets, seeds, inner, |a, b| a / b),
            _ => unreachable!("{op:?} is for integers"),
        })
    })
}

/// Fills each list with `function(outer, value)` for consecutive `values`. Each seed is a list's
/// `outer` and the position of its first value.
#[inline(always)]
fn map_runs<A: Copy, T: Number>(
    offsets: &[u32],
    seeds: impl Iterator<Item = (A, u32)>,
    values: &[T],
    function: impl Fn(A, T) -> T,
) -> Buffer<T> {
    #[inline(always)]
    fn by_groups<A: Copy, T: Number, const LANES: usize>(
        offsets: &[u32],
        seeds: impl Iterator<Item = (A, u32)>,
        padded: &[T],
        function: impl Fn(A, T) -> T,
    ) -> Buffer<T> {
        expand(
            offsets,
            seeds,
            #[inline(always)]
            move |(outer, first), skip| {
                let mut items: [T; LANES] = group(padded, first as usize + skip as usize);
                items.iter_mut().for_each(|item| *item = function(outer, *item));
                items
            },
        )
    }
    match are_long(offsets) {
        true => by_groups::<_, _, { 2 * LANES }>(offsets, seeds, &padded(values), function),
        false => by_groups::<_, _, LANES>(offsets, seeds, &padded(values), function),
    }
}

/// Joins each list of `first_items` with the corresponding one of `second_items`.
pub(super) fn concatenate(
    first_offsets: &[u32],
    first_items: &Values,
    second_offsets: &[u32],
    second_items: &Values,
) -> Values {
    let dtype = first_items.dtype();
    let len = first_items.len() + second_items.len();
    let ends = first_offsets[1..].iter().zip(&second_offsets[1..]);
    with_width!(dtype, T => {
        let sources = [first_items, second_items].map(|items| padded(items.as_slice::<T>()));
        let mut buffer = Buffer::<T>::scratch(len + LANES);
        vectorized! {
            let out = &mut *buffer;
            let firsts = &*sources[0];
            let seconds = &*sources[1];
            let mut first_start = 0;
            let mut second_start = 0;
            for (&first_end, &second_end) in ends {
                let first_end = first_end as usize;
                let second_end = second_end as usize;
                let seam = first_end + second_start;
                write_list(out, first_start + second_start..seam, #[inline(always)] |skip| {
                    group::<_, LANES>(firsts, first_start + skip as usize)
                });
                write_list(out, seam..first_end + second_end, #[inline(always)] |skip| {
                    group::<_, LANES>(seconds, second_start + skip as usize)
                });
                first_start = first_end;
                second_start = second_end;
            }
        }
        buffer.truncate(len);
        Values::new(dtype, buffer)
    })
}
