//! `HistoND` and `HistoNSparseD`: a histogram of any number of axes, which keeps only filled bins.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use skirret_column::{Array, Buffer};

use super::Axis;
use crate::{Accumulator, Batch, Error, Input, Result, Value, register};

#[derive(Serialize, Deserialize)]
struct Sparse {
    axes: Vec<Axis>,
}
register!(Sparse);

#[derive(Default, Serialize, Deserialize)]
struct Filled {
    num_entries: u64,
    /// In the order in which they were first filled, by which ROOT numbers them.
    bins: Vec<(Number, Sums)>,
    /// For each axis, the weighted sums of the values and of their squares.
    moments: Vec<Sums>,
    /// It has the first so many of the bins.
    #[serde(skip)]
    idx_by_number: HashMap<Number, usize>,
}

/// A bin's place among all. The last axis counts fastest.
type Number = u128;
/// Of the weights, and of their squares.
type Sums = [f64; 2];

impl Filled {
    fn add(&mut self, number: Number, sums: Sums) {
        for idx in self.idx_by_number.len()..self.bins.len() {
            self.idx_by_number.insert(self.bins[idx].0, idx);
        }
        let idx = *self.idx_by_number.entry(number).or_insert(self.bins.len());
        match self.bins.get_mut(idx) {
            Some((_, total)) => add_to(total, sums),
            None => self.bins.push((number, sums)),
        }
    }
}

fn add_to(total: &mut Sums, [first, second]: Sums) {
    *total = [total[0] + first, total[1] + second];
}

fn with_flows(axis: &Axis) -> Number {
    axis.bins as Number + 2
}

impl Accumulator for Sparse {
    const KIND: &str = "sparse";
    type Partial = Filled;

    /// A column for each axis, and perhaps the weight.
    fn input(&self) -> Input<'_> {
        Input::Numbers(self.axes.len()..=self.axes.len() + 1)
    }

    fn check(&self) -> Result<()> {
        self.axes.iter().try_for_each(Axis::validate)?;
        match self.axes.iter().map(with_flows).try_fold(1, Number::checked_mul) {
            Some(2..) => Ok(()),
            _ => Err(Error::Invalid("a histogram needs an axis, and under 2^128 bins".into())),
        }
    }

    fn start(&self, _: &[String]) -> Filled {
        Filled { moments: vec![[0.0; 2]; self.axes.len()], ..Filled::default() }
    }

    fn update(&self, filled: &mut Filled, batch: &mut Batch) -> Result<()> {
        let len = batch.arrays[0].len();
        let weights = match batch.arrays.len() > self.axes.len() {
            true => batch.doubles(self.axes.len()),
            false => Buffer::filled(len, 1.0).into(),
        };
        let weights = weights.as_slice::<f64>();
        let mut numbers = vec![0; len];
        for (idx, (axis, moments)) in self.axes.iter().zip(&mut filled.moments).enumerate() {
            let values = batch.doubles(idx);
            for (number, &bin) in numbers.iter_mut().zip(axis.bins_of(values.as_slice()).iter()) {
                *number = *number * with_flows(axis) + Number::from(bin);
            }
            for (x, weight) in values.as_slice::<f64>().iter().zip(weights) {
                add_to(moments, [weight * x, weight * x * x]);
            }
        }
        for (number, &weight) in numbers.into_iter().zip(weights) {
            filled.add(number, [weight, weight * weight]);
        }
        filled.num_entries += len as u64;
        Ok(())
    }

    fn merge(&self, filled: &mut Filled, later: Filled) {
        filled.num_entries += later.num_entries;
        later.bins.into_iter().for_each(|(number, sums)| filled.add(number, sums));
        filled.moments.iter_mut().zip(later.moments).for_each(|(own, later)| add_to(own, later));
    }

    /// Each array has its rows one after another.
    fn finish(&self, Filled { num_entries, bins, moments, .. }: Filled) -> Value {
        let mut coordinates = vec![0u32; bins.len() * self.axes.len()];
        for (row, &(mut number, _)) in coordinates.chunks_mut(self.axes.len()).zip(&bins) {
            for (coordinate, axis) in row.iter_mut().zip(&self.axes).rev() {
                *coordinate = (number % with_flows(axis)) as u32;
                number /= with_flows(axis);
            }
        }
        let sums: Vec<f64> = bins.iter().flat_map(|(_, sums)| *sums).collect();
        let array = |numbers| Value::Array(Array::Numbers(numbers));
        Value::Fields(vec![
            ("entries", Value::Integer(num_entries.into())),
            ("coordinates", array(coordinates[..].into())),
            ("sums", array(sums[..].into())),
            ("moments", array(moments.as_flattened().into())),
        ])
    }

    fn row_bytes(&self, filled: &Filled) -> usize {
        size_of_val(&filled.bins[..])
    }

    fn fits(&self, filled: &Filled, _: &[String]) -> bool {
        filled.moments.len() == self.axes.len()
    }
}
