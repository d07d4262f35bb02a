//! `Min` and `Max`.

use serde::{Deserialize, Serialize};
use skirret_column::DType;

use crate::{Accumulator, Batch, Input, Result, Value, register};
use skirret_column::lanes::fold_lanes;

/// The lowest and the highest value, NaN aside.
#[derive(Serialize, Deserialize)]
pub(crate) struct Extent {
    pub finite_only: bool,
}
register!(Extent);

impl Accumulator for Extent {
    const KIND: &str = "extent";
    type Partial = Extremes;

    fn start(&self, _: &[String]) -> Extremes {
        Extremes { finite_only: self.finite_only, ..Extremes::default() }
    }

    fn update(&self, extremes: &mut Extremes, batch: &mut Batch) -> Result<()> {
        extremes.add(batch.doubles(0).as_slice());
        Ok(())
    }

    fn merge(&self, extremes: &mut Extremes, later: Extremes) {
        extremes.merge(&later);
    }

    fn finish(&self, extremes: Extremes) -> Value {
        min_and_max(extremes.limits(), Value::Real)
    }
}

/// The running minimum and maximum.
#[derive(Serialize, Deserialize)]
pub(crate) struct Extremes {
    pub min: f64,
    pub max: f64,
    finite_only: bool,
}

/// Starts from what ROOT returns for no values.
impl Default for Extremes {
    fn default() -> Self {
        Self { min: f64::MAX, max: f64::MIN, finite_only: false }
    }
}

impl Extremes {
    /// Adds values.
    /// Folding them in lanes vectorises, and is exact since order does not matter but for ±0.
    pub(super) fn add(&mut self, numbers: &[f64]) {
        let limit = if self.finite_only { f64::MAX } else { f64::INFINITY };
        let lower =
            |min: f64, number: f64| if (number < min) & (number >= -limit) { number } else { min };
        let higher =
            |max: f64, number: f64| if (number > max) & (number <= limit) { number } else { max };
        // Of 0 and -0 the first counts, as in ROOT, and not that of the first lane.
        let signed = |extreme: f64| match extreme {
            0.0 => numbers.iter().copied().find(|&number| number == 0.0).unwrap_or(extreme),
            _ => extreme,
        };
        let min = fold_lanes(numbers, self.min, lower).into_iter().fold(self.min, lower);
        let max = fold_lanes(numbers, self.max, higher).into_iter().fold(self.max, higher);
        if min < self.min {
            self.min = signed(min);
        }
        if max > self.max {
            self.max = signed(max);
        }
    }

    pub(super) fn merge(&mut self, later: &Self) {
        if later.min < self.min {
            self.min = later.min;
        }
        if later.max > self.max {
            self.max = later.max;
        }
    }

    /// Returns the minimum and the maximum. None if there were no values.
    pub(crate) fn limits(&self) -> Option<(f64, f64)> {
        (self.min <= self.max).then_some((self.min, self.max))
    }
}

/// The lowest and the highest integer. A double would round them above 2^53.
#[derive(Serialize, Deserialize)]
struct ExactExtent {}
register!(ExactExtent);

impl Accumulator for ExactExtent {
    const KIND: &str = "exact_extent";
    type Partial = Option<(i128, i128)>;

    fn input(&self) -> Input<'_> {
        Input::Integers
    }

    fn start(&self, _: &[String]) -> Self::Partial {
        None
    }

    fn update(&self, limits: &mut Self::Partial, batch: &mut Batch) -> Result<()> {
        let integers = &batch.arrays[0];
        let of_batch = match integers.dtype() {
            DType::U64 => limits_of(integers.as_slice::<u64>()),
            _ => limits_of(integers.cast(DType::I64).as_slice::<i64>()),
        };
        self.merge(limits, of_batch);
        Ok(())
    }

    fn merge(&self, limits: &mut Self::Partial, later: Self::Partial) {
        let both = limits.take().into_iter().chain(later);
        *limits = both.reduce(|(min, max), (low, high)| (min.min(low), max.max(high)));
    }

    fn finish(&self, limits: Self::Partial) -> Value {
        min_and_max(limits, Value::Integer)
    }
}

fn limits_of<T: Copy + Ord + Into<i128>>(integers: &[T]) -> Option<(i128, i128)> {
    let limits = integers.iter().copied().min().zip(integers.iter().copied().max());
    limits.map(|(min, max)| (min.into(), max.into()))
}

fn min_and_max<T>(limits: Option<(T, T)>, value: fn(T) -> Value) -> Value {
    let fields = |(min, max)| Value::Fields(vec![("min", value(min)), ("max", value(max))]);
    limits.map_or(Value::None, fields)
}
