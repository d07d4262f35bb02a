//! Sums, spreads and extremes.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Simd, dispatch, f64x8};
use serde::{Deserialize, Serialize};
use skirret_column::{Buffer, DType, Values, simd, vectorized};

/// So many running results, whatever the processor, so that all of them round alike.
const LANES: usize = 16;

/// Folds `numbers` into interleaved lanes, which vectorises where one running result would not.
#[inline(always)]
pub(super) fn fold_lanes(
    numbers: &[f64],
    start: f64,
    fold: impl Fn(f64, f64) -> f64,
) -> [f64; LANES] {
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
pub(super) fn sum_of(numbers: &[f64], term: impl Fn(f64) -> f64) -> f64 {
    fold_lanes(numbers, 0.0, |sum, number| sum + term(number)).iter().sum()
}

/// The weighted sums of the values that are `inside`, and of their squares.
pub(super) fn moments_within(
    inside: Range<f64>,
    values: &[f64],
    weights: Option<&[f64]>,
) -> [f64; 2] {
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
pub(super) fn fold_pairs(left: &[f64], right: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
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

/// What ROOT's `TStatistic` keeps. Deviations are from the mean, so that no digits cancel.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Moments {
    pub count: u64,
    pub weights: f64,
    pub squared_weights: f64,
    pub sum: f64,
    pub squared_deviations: f64,
    /// What the deviations are from. Weights that cancel have no mean.
    centre: f64,
    pub extent: Extent,
}

impl Moments {
    pub(super) fn new() -> Self {
        let extent = Extent::new(false);
        Self {
            count: 0,
            weights: 0.0,
            squared_weights: 0.0,
            sum: 0.0,
            squared_deviations: 0.0,
            centre: 0.0,
            extent,
        }
    }

    pub(super) fn add(&mut self, numbers: &[f64], weights: Option<&[f64]>) {
        let ones = Buffer::filled(if weights.is_some() { 0 } else { numbers.len() }, 1.0);
        let weights = weights.unwrap_or(&ones);
        let (total, sum) = (
            sum_of(weights, |weight| weight),
            fold_pairs(numbers, weights, |x, weight| weight * x),
        );
        let centre = if total == 0.0 { 0.0 } else { sum / total };
        self.extent.add(numbers);
        self.merge(&Self {
            count: numbers.len() as u64,
            weights: total,
            squared_weights: sum_of(weights, |weight| weight * weight),
            sum,
            squared_deviations: fold_pairs(numbers, weights, |x, weight| {
                weight * (x - centre) * (x - centre)
            }),
            centre,
            extent: Extent::new(false),
        });
    }

    pub(super) fn merge(&mut self, other: &Self) {
        let (weights, sum) = (self.weights + other.weights, self.sum + other.sum);
        let centre = if weights == 0.0 { 0.0 } else { sum / weights };
        let moved = |part: &Self| {
            let shift = part.centre - centre;
            let imbalance = if part.weights == 0.0 { part.sum } else { 0.0 };
            part.squared_deviations + shift * (2.0 * imbalance + part.weights * shift)
        };
        self.squared_deviations = moved(self) + moved(other);
        (self.weights, self.sum, self.centre) = (weights, sum, centre);
        self.count += other.count;
        self.squared_weights += other.squared_weights;
        self.extent.merge(&other.extent);
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Total {
    pub count: u64,
    pub sum: f64,
}

impl Total {
    pub(super) fn add(&mut self, numbers: &[f64]) {
        self.merge(&Self { count: numbers.len() as u64, sum: sum_of(numbers, |number| number) });
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.count += other.count;
        self.sum += other.sum;
    }
}

/// The lowest and highest value, NaN aside. With no values they are what ROOT gives.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Extent {
    pub min: f64,
    pub max: f64,
    finite_only: bool,
}

impl Extent {
    pub(super) fn new(finite_only: bool) -> Self {
        Self { min: f64::MAX, max: f64::MIN, finite_only }
    }

    pub(super) fn add(&mut self, numbers: &[f64]) {
        let limit = if self.finite_only { f64::MAX } else { f64::INFINITY };
        let lower =
            |min: f64, number: f64| if (number < min) & (number >= -limit) { number } else { min };
        let higher =
            |max: f64, number: f64| if (number > max) & (number <= limit) { number } else { max };
        self.min = fold_lanes(numbers, self.min, lower).into_iter().fold(self.min, lower);
        self.max = fold_lanes(numbers, self.max, higher).into_iter().fold(self.max, higher);
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.min = self.min.min(other.min);
        self.max = self.max.max(other.max);
    }

    pub(crate) fn limits(&self) -> Option<(f64, f64)> {
        (self.min <= self.max).then_some((self.min, self.max))
    }
}

/// The lowest and highest integer, unless there were none. A double would round them above 2^53.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct IntegerExtent(pub Option<(i128, i128)>);

impl IntegerExtent {
    fn of<T: Copy + Ord + Into<i128>>(numbers: &[T]) -> Self {
        let ends = numbers.iter().copied().min().zip(numbers.iter().copied().max());
        Self(ends.map(|(min, max)| (min.into(), max.into())))
    }

    pub(super) fn add(&mut self, integers: &Values) {
        self.merge(match integers.dtype() {
            DType::U64 => Self::of(integers.as_slice::<u64>()),
            _ => Self::of(integers.cast(DType::I64).as_slice::<i64>()),
        });
    }

    pub(super) fn merge(&mut self, other: Self) {
        let both = self.0.into_iter().chain(other.0);
        self.0 = both.reduce(|own, other| (own.0.min(other.0), own.1.max(other.1)));
    }
}
