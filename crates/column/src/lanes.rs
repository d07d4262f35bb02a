//! Sums and other folds that vectorise, and round alike on every processor.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Simd, dispatch, f64x8};

use crate::{simd, vectorized};

/// So many running results, whatever the processor, so that all of them round alike.
const LANES: usize = 16;

/// Folds `numbers` into interleaved lanes, which vectorises where one running result would not.
#[inline(always)]
pub fn fold_lanes(numbers: &[f64], start: f64, fold: impl Fn(f64, f64) -> f64) -> [f64; LANES] {
    let (groups, rest) = numbers.as_chunks::<LANES>();
    let mut lanes = vectorized! {
        let mut lanes = [start; LANES];
        for group in groups {
            for (lane, &number) in lanes.iter_mut().zip(group) {
                *lane = fold(*lane, number);
            }
        }
        lanes
    };
    for (lane, &number) in lanes.iter_mut().zip(rest) {
        *lane = fold(*lane, number);
    }
    lanes
}

#[inline(always)]
pub fn sum_of(numbers: &[f64], term: impl Fn(f64) -> f64) -> f64 {
    fold_lanes(numbers, 0.0, |sum, number| sum + term(number)).iter().sum()
}

/// The weighted sums of the values that are `inside`, and of their squares.
pub fn moments_within(inside: Range<f64>, values: &[f64], weights: Option<&[f64]>) -> [f64; 2] {
    // Left to itself, the optimiser makes a vector of the two sums, and adds one value at a time.
    dispatch!(simd::level(), simd => {
        let zero = f64x8::splat(simd, 0.0);
        let (mut sums, mut squares) = (zero, zero);
        for first in (0..values.len()).step_by(8) {
            let values = eight(simd, &values[first..]);
            let terms = match weights {
                Some(weights) => eight(simd, &weights[first..]) * values,
                None => values,
            };
            let is_inside = values.simd_ge(inside.start) & values.simd_lt(inside.end);
            sums += is_inside.select(terms, zero);
            squares += is_inside.select(terms * values, zero);
        }
        [sums.as_slice().iter().sum(), squares.as_slice().iter().sum()]
    })
}

/// Any that are missing are NaN.
#[inline(always)]
fn eight<S: Simd>(simd: S, numbers: &[f64]) -> f64x8<S> {
    if let Some(first) = numbers.first_chunk() {
        return f64x8::load_array_ref(simd, first);
    }
    let mut padded = [f64::NAN; 8];
    padded[..numbers.len()].copy_from_slice(numbers);
    f64x8::load_array_ref(simd, &padded)
}

/// The sum of a term for each pair.
#[inline(always)]
pub fn fold_pairs(left: &[f64], right: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    let ((groups, rest), (others, other_rest)) =
        (left.as_chunks::<LANES>(), right.as_chunks::<LANES>());
    let lanes = vectorized! {
        let mut lanes = [0.0; LANES];
        for (group, other) in groups.iter().zip(others) {
            for ((lane, &a), &b) in lanes.iter_mut().zip(group).zip(other) {
                *lane += term(a, b);
            }
        }
        lanes
    };
    lanes.into_iter().chain(rest.iter().zip(other_rest).map(|(&a, &b)| term(a, b))).sum()
}
