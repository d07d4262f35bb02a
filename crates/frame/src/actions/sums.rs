//! `Count`, `Sum` and `Mean`.

use serde::{Deserialize, Serialize};
use skirret_column::DType;

use crate::{Accumulator, Batch, Input, Result, Value, register};
use skirret_column::lanes::RunningSum;

/// Counts the rows that reach it.
#[derive(Serialize, Deserialize)]
pub(crate) struct Count {}
register!(Count);

impl Accumulator for Count {
    const KIND: &str = "count";
    type Partial = u64;

    fn input(&self) -> Input<'_> {
        Input::Numbers(0..=0)
    }

    fn start(&self, _: &[String]) -> u64 {
        0
    }

    fn update(&self, count: &mut u64, batch: &mut Batch) -> Result<()> {
        *count += batch.num_rows as u64;
        Ok(())
    }

    fn merge(&self, count: &mut u64, later: u64) {
        *count += later;
    }

    fn finish(&self, count: u64) -> Value {
        Value::Integer(count.into())
    }
}

/// The number of values, and their sum in doubles.
#[derive(Serialize, Deserialize)]
struct Total {}
register!(Total);

/// The partial of a [`Total`].
#[derive(Default, Serialize, Deserialize)]
struct Summed {
    count: u64,
    sum: f64,
    /// The values since the last `close`, summed in a way that batch boundaries do not affect.
    #[serde(skip)]
    running: RunningSum,
}

impl Accumulator for Total {
    const KIND: &str = "total";
    type Partial = Summed;

    fn start(&self, _: &[String]) -> Summed {
        Summed::default()
    }

    fn update(&self, total: &mut Summed, batch: &mut Batch) -> Result<()> {
        let values = batch.doubles(0);
        total.count += values.len() as u64;
        total.running.add(values.as_slice());
        Ok(())
    }

    fn close(&self, total: &mut Summed) {
        total.sum += total.running.take();
    }

    fn merge(&self, total: &mut Summed, later: Summed) {
        total.count += later.count;
        total.sum += later.sum;
    }

    fn finish(&self, Summed { count, sum, .. }: Summed) -> Value {
        Value::Fields(vec![("count", Value::Integer(count.into())), ("sum", Value::Real(sum))])
    }
}

/// The sum of integers, without rounding.
#[derive(Serialize, Deserialize)]
struct ExactTotal {}
register!(ExactTotal);

impl Accumulator for ExactTotal {
    const KIND: &str = "exact_total";
    type Partial = i128;

    fn input(&self) -> Input<'_> {
        Input::Integers
    }

    fn start(&self, _: &[String]) -> i128 {
        0
    }

    fn update(&self, sum: &mut i128, batch: &mut Batch) -> Result<()> {
        let integers = &batch.arrays[0];
        *sum += match integers.dtype() {
            DType::U64 => exact_sum(integers.as_slice::<u64>()),
            _ => exact_sum(integers.cast(DType::I64).as_slice::<i64>()),
        };
        Ok(())
    }

    fn merge(&self, sum: &mut i128, later: i128) {
        *sum += later;
    }

    fn finish(&self, sum: i128) -> Value {
        Value::Integer(sum)
    }
}

fn exact_sum<T: Copy + Into<i128>>(integers: &[T]) -> i128 {
    integers.iter().map(|&integer| integer.into()).sum()
}
