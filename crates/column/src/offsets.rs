//! Between the offsets of lists and their lengths.

use crate::{Buffer, vectorized};

/// The offsets of lists of these lengths, unless they hold more than `max_items` together.
pub fn from_lengths(lengths: &[u32], max_items: usize) -> Option<Buffer<u32>> {
    let mut offsets = Buffer::scratch(lengths.len() + 1);
    offsets[0] = 0;
    let mut total = 0u64;
    for (end, &length) in offsets[1..].iter_mut().zip(lengths) {
        total += u64::from(length);
        *end = total as u32;
    }
    (total <= max_items as u64).then_some(offsets)
}

pub fn to_lengths(offsets: &[u32]) -> Buffer<u32> {
    vectorized!(Buffer::collect(offsets.iter().zip(&offsets[1..]).map(|(start, end)| end - start)))
}

/// How many items the lists hold together.
pub fn num_items(offsets: &[u32]) -> usize {
    offsets.last().map_or(0, |&end| end as usize)
}
