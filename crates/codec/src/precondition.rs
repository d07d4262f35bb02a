//! Preconditioners: byte order, byte-stream split, delta and zigzag, and their inverses. Numbers in
//! their native form are aligned for their `width`, which is 1, 2, 4 or 8 bytes.

use bytemuck::{cast_slice, cast_slice_mut};
use fearless_simd::prelude::*;
use fearless_simd::{Simd, dispatch, u8x16, u16x8, u32x4, u64x2};
use skirret_column::{simd, vectorized};

const LANES: usize = 16;

macro_rules! with_unsigned {
    ($width:expr, $T:ident => $body:expr) => {
        with_unsigned!($width, [1: u8, 2: u16, 4: u32, 8: u64], $T => $body)
    };
    ($width:expr, [$($bytes:literal: $type:ty),*], $T:ident => $body:expr) => {
        match $width {
            $($bytes => {
                type $T = $type;
                $body
            })*
            other => unreachable!("no number is {other} bytes wide"),
        }
    };
}

/// Converts big-endian numbers, as a TTree stores them, to native ones. `stored` need not be
/// aligned.
pub fn from_big_endian(stored: &[u8], width: usize, out: &mut [u8]) {
    with_unsigned!(width, T => vectorized! {
        let (stored, _) = stored.as_chunks::<{ size_of::<T>() }>();
        for (slot, bytes) in cast_slice_mut::<u8, T>(out).iter_mut().zip(stored) {
            *slot = T::from_be_bytes(*bytes);
        }
    });
}

/// Converts native numbers to big-endian ones. `out` need not be aligned.
pub fn to_big_endian(numbers: &[u8], width: usize, out: &mut [u8]) {
    with_unsigned!(width, T => vectorized! {
        let (slots, _) = out.as_chunks_mut::<{ size_of::<T>() }>();
        for (slot, number) in slots.iter_mut().zip(cast_slice::<u8, T>(numbers)) {
            *slot = number.to_be_bytes();
        }
    });
}

/// Fills `planes` with the lowest byte of every number, then the second, and so on.
pub fn split(numbers: &[u8], width: usize, planes: &mut [u8]) {
    with_unsigned!(width, T => {
        dispatch!(simd::level(), simd => deinterleave::<_, { size_of::<T>() }>(simd, numbers, planes));
    });
}

/// Transposes [`LANES`] numbers at a time in vector registers, and the rest byte by byte.
#[inline(always)]
fn deinterleave<S: Simd, const WIDTH: usize>(simd: S, numbers: &[u8], planes: &mut [u8]) {
    let stride = numbers.len() / WIDTH;
    let mut position = 0;
    let mut groups = numbers.chunks_exact(LANES * WIDTH);
    for group in &mut groups {
        let mut vectors = [u8x16::splat(simd, 0); WIDTH];
        for (vector, bytes) in vectors.iter_mut().zip(group.chunks_exact(LANES)) {
            *vector = u8x16::from_slice(simd, bytes);
        }
        // The rounds of `interleave`, backwards.
        for _ in 0..WIDTH.ilog2() {
            let before = vectors;
            for idx in 0..WIDTH / 2 {
                (vectors[idx], vectors[idx + WIDTH / 2]) =
                    before[2 * idx].deinterleave(before[2 * idx + 1]);
            }
        }
        for (byte_idx, vector) in vectors.iter().enumerate() {
            vector.store_slice(&mut planes[byte_idx * stride + position..][..LANES]);
        }
        position += LANES;
    }
    for (idx, &byte) in groups.remainder().iter().enumerate() {
        planes[idx % WIDTH * stride + position + idx / WIDTH] = byte;
    }
}

/// Fills `out` with the first number, and then the difference from each to the next.
pub fn delta(numbers: &[u8], width: usize, out: &mut [u8]) {
    with_unsigned!(width, T => vectorized! {
        let numbers = cast_slice::<u8, T>(numbers);
        let out = cast_slice_mut::<u8, T>(out);
        let Some((first, rest)) = out.split_first_mut() else { return };
        *first = numbers[0];
        for ((slot, number), previous) in rest.iter_mut().zip(&numbers[1..]).zip(numbers) {
            *slot = number.wrapping_sub(*previous);
        }
    });
}

/// Replaces each difference with the sum of all up to it.
pub fn undelta(width: usize, numbers: &mut [u8]) {
    // No compiler vectorises a running sum. Within a vector it takes a few doubling shifts.
    macro_rules! running_sum {
        ($T:ty, $Vector:ident, $($shift:literal)+) => {
            dispatch!(simd::level(), simd => {
                const LEN: usize = LANES / size_of::<$T>();
                let (groups, rest) = cast_slice_mut::<u8, $T>(numbers).as_chunks_mut::<LEN>();
                let mut before = $Vector::splat(simd, 0);
                for group in groups {
                    let mut sums = $Vector::from_slice(simd, group);
                    $(sums += sums.shift_elements_right::<$shift>(0);)+
                    (before + sums).store_slice(group);
                    before += sums[LEN - 1];
                }
                let mut total = before[0];
                for number in rest {
                    total = number.wrapping_add(total);
                    *number = total;
                }
            })
        };
    }
    match width {
        1 => running_sum!(u8, u8x16, 1 2 4 8),
        2 => running_sum!(u16, u16x8, 1 2 4),
        4 => running_sum!(u32, u32x4, 1 2),
        8 => running_sum!(u64, u64x2, 1),
        other => unreachable!("no number is {other} bytes wide"),
    }
}

/// Maps 0, -1, 1, -2, ... to 0, 1, 2, 3, ...
pub fn zigzag(width: usize, numbers: &mut [u8]) {
    with_unsigned!(width, T => vectorized! {
        for number in cast_slice_mut::<u8, T>(numbers) {
            *number = (*number << 1) ^ (*number >> (T::BITS - 1)).wrapping_neg();
        }
    });
}

/// Reverses [`split`], filling `out` with the numbers from position `first` on. So a batch decodes
/// only its own numbers of a page.
pub fn unsplit(planes: &[u8], width: usize, first: usize, out: &mut [u8]) {
    with_unsigned!(width, T => {
        dispatch!(simd::level(), simd => interleave::<_, { size_of::<T>() }>(simd, planes, first, out));
    });
}

/// Transposes a vector from each plane at a time, in registers, and the rest byte by byte.
#[inline(always)]
fn interleave<S: Simd, const WIDTH: usize>(simd: S, planes: &[u8], first: usize, out: &mut [u8]) {
    let stride = planes.len() / WIDTH;
    let lanes = S::u8s::LEN;
    let mut position = first;
    let mut groups = out.chunks_exact_mut(lanes * WIDTH);
    for group in &mut groups {
        let mut vectors = [S::u8s::splat(simd, 0); WIDTH];
        for (byte_idx, vector) in vectors.iter_mut().enumerate() {
            *vector = S::u8s::from_slice(simd, &planes[byte_idx * stride + position..][..lanes]);
        }
        // Each round is a perfect shuffle, and log₂ `WIDTH` of them transpose the bytes.
        for _ in 0..WIDTH.ilog2() {
            let before = vectors;
            for idx in 0..WIDTH / 2 {
                (vectors[2 * idx], vectors[2 * idx + 1]) =
                    before[idx].interleave(before[idx + WIDTH / 2]);
            }
        }
        for (vector, bytes) in vectors.iter().zip(group.chunks_exact_mut(lanes)) {
            vector.store_slice(bytes);
        }
        position += lanes;
    }
    for (idx, byte) in groups.into_remainder().iter_mut().enumerate() {
        *byte = planes[idx % WIDTH * stride + position + idx / WIDTH];
    }
}

/// Maps 0, 1, 2, 3, ... back to 0, -1, 1, -2, ...
pub fn unzigzag(width: usize, out: &mut [u8]) {
    with_unsigned!(width, T => vectorized! {
        for number in cast_slice_mut::<u8, T>(out) {
            *number = (*number >> 1) ^ (*number & 1).wrapping_neg();
        }
    });
}

#[cfg(test)]
mod tests {
    use skirret_column::Buffer;

    use super::*;

    #[test]
    fn every_width_unsplits_from_any_position() {
        for width in [1, 2, 4, 8] {
            let plain: Vec<u8> = (0..100 * width).map(|idx| (idx * 37 % 251) as u8).collect();
            let plane = |byte_idx| plain.iter().copied().skip(byte_idx).step_by(width);
            let planes: Vec<u8> = (0..width).flat_map(plane).collect();
            for first in [0, 1, 33, 100] {
                let mut out = Buffer::scratch((100 - first) * width);
                unsplit(&planes, width, first, &mut out);
                assert_eq!(*out, plain[first * width..]);
            }
        }
    }

    #[test]
    fn zigzag_reaches_both_extremes() {
        let mut numbers = [0, 1, 2, u64::MAX - 1, u64::MAX];
        unzigzag(8, cast_slice_mut(&mut numbers));
        assert_eq!(numbers.map(|number| number as i64), [0, -1, 1, i64::MAX, i64::MIN]);
    }

    #[test]
    fn big_endian_input_needs_no_alignment() {
        let mut numbers = [0u32; 2];
        from_big_endian(&[9, 0, 0, 1, 2, 255, 0, 0, 0][1..], 4, cast_slice_mut(&mut numbers));
        assert_eq!(numbers, [258, 255 << 24]);
    }
}
