//! Sums and extremes.

use serde::{Deserialize, Serialize};
use skirret_column::vectorized;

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
