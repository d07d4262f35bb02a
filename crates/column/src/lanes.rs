//! Sums and other folds that vectorise, and round alike on every processor.

use std::mem;
use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Simd, dispatch, f32x8, f64x8};
use smallvec::SmallVec;

use crate::{simd, vectorized};

/// The number of running results. It is the same on every processor, so that all round alike.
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

/// A sum whose bits depend on its terms alone, and not on the batches in which they come.
///
/// The terms go to the lanes in turn. After each batch the lanes are rotated, so that the first is
/// always the next to get a term.
#[derive(Clone, Copy, Default)]
pub struct RunningSum([f64; LANES]);

impl RunningSum {
    /// Adds each of `numbers` as a term.
    #[inline(always)]
    pub fn add(&mut self, numbers: &[f64]) {
        self.add_pairs(numbers, numbers, |number, _| number);
    }

    /// Adds `term(a, b)` for each pair of numbers from `left` and `right`.
    #[inline(always)]
    pub fn add_pairs(&mut self, left: &[f64], right: &[f64], term: impl Fn(f64, f64) -> f64) {
        let (groups, rest) = left.as_chunks::<LANES>();
        let (other_groups, other_rest) = right.as_chunks::<LANES>();
        let start = self.0;
        self.0 = vectorized! {
            let mut lanes = start;
            for (group, other) in groups.iter().zip(other_groups) {
                for ((lane, &a), &b) in lanes.iter_mut().zip(group).zip(other) {
                    *lane += term(a, b);
                }
            }
            lanes
        };
        for ((lane, &a), &b) in self.0.iter_mut().zip(rest).zip(other_rest) {
            *lane += term(a, b);
        }
        self.0.rotate_left(rest.len());
    }

    /// Returns the sum, and starts again from zero.
    pub fn take(&mut self) -> f64 {
        mem::take(&mut self.0).iter().sum()
    }
}

/// Sums `term(a, b)` over the pairs of numbers from `left` and `right`.
#[inline(always)]
pub fn fold_pairs(left: &[f64], right: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    let mut sum = RunningSum::default();
    sum.add_pairs(left, right, term);
    sum.take()
}

/// The weighted sums of some values and of their squares, each kept like a [`RunningSum`].
#[derive(Clone, Copy, Default)]
pub struct RunningMoments([[f64; 8]; 2]);

impl RunningMoments {
    /// Adds the values that lie `inside` the range. The others add zero, so there is no branch.
    pub fn add(&mut self, inside: Range<f64>, values: &[f64], weights: Option<&[f64]>) {
        let [sum_lanes, square_lanes] = &mut self.0;
        // Left to itself, the optimiser makes a vector of the two sums, and adds one value at a time.
        dispatch!(simd::level(), simd => {
            let zero = f64x8::splat(simd, 0.0);
            let mut sums = f64x8::load_array_ref(simd, sum_lanes);
            let mut squares = f64x8::load_array_ref(simd, square_lanes);
            for first in (0..values.len()).step_by(8) {
                let values = load_eight(simd, &values[first..]);
                let terms = match weights {
                    Some(weights) => load_eight(simd, &weights[first..]) * values,
                    None => values,
                };
                let is_inside = values.simd_ge(inside.start) & values.simd_lt(inside.end);
                sums += is_inside.select(terms, zero);
                squares += is_inside.select(terms * values, zero);
            }
            sums.store_array(sum_lanes);
            squares.store_array(square_lanes);
        });
        self.0.iter_mut().for_each(|lanes| lanes.rotate_left(values.len() % 8));
    }

    /// Like [`Self::add`] without weights, for floats. It compares twice as many at a time, and
    /// gives the same bits because the limits are rounded by
    /// [`float_at_least`](crate::float_at_least).
    pub fn add_floats(&mut self, inside: Range<f64>, values: &[f32]) {
        let [start, end] = [inside.start, inside.end].map(crate::float_at_least);
        let (groups, rest) = values.as_chunks::<8>();
        let [sum_lanes, square_lanes] = &mut self.0;
        dispatch!(simd::level(), simd => {
            let mut sums = f64x8::load_array_ref(simd, sum_lanes);
            let mut squares = f64x8::load_array_ref(simd, square_lanes);
            for group in groups {
                let floats = f32x8::load_array_ref(simd, group);
                let is_inside = floats.simd_ge(start) & floats.simd_lt(end);
                let floats: [f32; 8] = is_inside.select(floats, f32x8::splat(simd, 0.0)).into();
                let terms = f64x8::from_fn(simd, |lane| floats[lane].into());
                sums += terms;
                squares += terms * terms;
            }
            sums.store_array(sum_lanes);
            squares.store_array(square_lanes);
        });
        let rest: SmallVec<[f64; 8]> = rest.iter().map(|&value| value.into()).collect();
        self.add(inside, &rest, None);
    }

    /// Returns the sums of the values and of their squares, and starts again from zero.
    pub fn take(&mut self) -> [f64; 2] {
        mem::take(&mut self.0).map(|lanes| lanes.iter().sum())
    }
}

/// Loads up to eight numbers. Missing ones are NaN, which is inside no range.
#[inline(always)]
fn load_eight<S: Simd>(simd: S, numbers: &[f64]) -> f64x8<S> {
    if let Some(first) = numbers.first_chunk() {
        return f64x8::load_array_ref(simd, first);
    }
    let mut padded = [f64::NAN; 8];
    padded[..numbers.len()].copy_from_slice(numbers);
    f64x8::load_array_ref(simd, &padded)
}

#[cfg(test)]
mod tests {
    use super::{RunningMoments, RunningSum};

    #[test]
    fn batches_of_any_length_give_the_same_bits() {
        let values: Vec<f64> = (1..500).map(|idx| f64::from(idx).sin() * 1e3).collect();
        let sums = |batch_len| {
            let mut sum = RunningSum::default();
            let mut moments = RunningMoments::default();
            for batch in values.chunks(batch_len) {
                sum.add(batch);
                moments.add(-900.0..700.0, batch, Some(batch));
            }
            (sum.take(), moments.take())
        };
        assert!((sums(1).0 - values.iter().sum::<f64>()).abs() < 1e-9);
        (2..70).for_each(|batch_len| assert_eq!(sums(batch_len), sums(1)));
    }

    #[test]
    fn floats_have_the_moments_of_their_doubles() {
        let edges = [0.1f32, 0.7, -0.0, f32::NAN, f32::INFINITY];
        let near = edges.into_iter().flat_map(|edge| [edge.next_down(), edge, edge.next_up()]);
        let floats: Vec<f32> = near.cycle().take(99).collect();
        let doubles: Vec<f64> = floats.iter().map(|&float| float.into()).collect();
        for inside in [0.1..0.7, 0.0..f64::from(0.7f32), -1e300..1e300] {
            let [mut of_floats, mut of_doubles] = [RunningMoments::default(); 2];
            floats.chunks(21).for_each(|batch| of_floats.add_floats(inside.clone(), batch));
            of_doubles.add(inside, &doubles, None);
            assert_eq!(of_floats.take(), of_doubles.take());
        }
    }
}
