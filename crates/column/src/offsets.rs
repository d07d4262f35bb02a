//! Converts between the offsets of lists and their lengths.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, u32x16};

use crate::{Buffer, DType, Values, simd, vectorized};

/// Returns the offsets of lists of these lengths. None if they hold more than `max_items` together.
pub fn from_lengths(lengths: &[u32], max_items: usize) -> Option<Buffer<u32>> {
    let total: u64 = vectorized!(lengths.iter().map(|&length| u64::from(length)).sum());
    (total <= max_items as u64).then(|| running_totals(lengths))
}

/// Like [`from_lengths`], for a counter of any type, with `items_per_count` items for each count.
pub fn from_counts(counts: &Values, items_per_count: u32, max_items: usize) -> Option<Buffer<u32>> {
    // Narrower counts that are negative become huge below, and so fail as well.
    if counts.dtype().width() == 8
        && counts.cast(DType::U64).as_slice::<u64>().iter().any(|&count| count > u32::MAX.into())
    {
        return None;
    }
    let max_count = max_items.checked_div(items_per_count as usize).unwrap_or(usize::MAX);
    let mut offsets = from_lengths(counts.cast(DType::U32).as_slice(), max_count)?;
    if items_per_count != 1 {
        vectorized!(offsets.iter_mut().for_each(|at| *at = at.wrapping_mul(items_per_count)));
    }
    Some(offsets)
}

/// Returns the prefix sums: zero, and then the total after each number. They wrap around.
pub fn running_totals(numbers: &[u32]) -> Buffer<u32> {
    let mut totals = Buffer::scratch(numbers.len() + 1);
    totals[0] = 0;
    let (groups, rest) = numbers.as_chunks::<16>();
    let (out_groups, out_rest) = totals[1..].as_chunks_mut::<16>();
    // No compiler vectorises a running sum. Within a vector it takes a few doubling shifts.
    let mut total = dispatch!(simd::level(), simd => {
        let mut before = u32x16::splat(simd, 0);
        for (slots, group) in out_groups.iter_mut().zip(groups) {
            let mut sums = u32x16::load_array_ref(simd, group);
            sums += sums.shift_elements_right::<1>(0);
            sums += sums.shift_elements_right::<2>(0);
            sums += sums.shift_elements_right::<4>(0);
            sums += sums.shift_elements_right::<8>(0);
            (before + sums).store_array(slots);
            before += sums[15];
        }
        before[0]
    });
    for (slot, &number) in out_rest.iter_mut().zip(rest) {
        total = total.wrapping_add(number);
        *slot = total;
    }
    totals
}

/// Whether the offsets never decrease. Unlike `is_sorted` it has no early exit, so it vectorises.
pub fn ascend<T: PartialOrd>(offsets: &[T]) -> bool {
    let pairs = offsets.iter().zip(offsets.get(1..).unwrap_or_default());
    vectorized!(pairs.fold(true, |so_far, (offset, next)| so_far & (offset <= next)))
}

/// Returns the length of each list. The offsets must ascend.
pub fn to_lengths(offsets: &[u32]) -> Buffer<u32> {
    vectorized!(Buffer::collect(offsets.iter().zip(&offsets[1..]).map(|(start, end)| end - start)))
}

/// Counts the items of all the lists together.
pub fn num_items(offsets: &[u32]) -> usize {
    offsets.last().map_or(0, |&end| end as usize)
}
