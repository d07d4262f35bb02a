//! `HistoND` and `HistoNSparseD`: a histogram of any number of axes, which keeps only filled bins.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use skirret_column::Buffer;
use skirret_histogram::{Axis, Histogram};

use super::Edges;
use super::axis::checked;
use crate::{Accumulator, Batch, Input, Result, Value, register};

/// A histogram that stores only its filled bins.
#[derive(Serialize, Deserialize)]
struct Sparse {
    axes: Vec<Edges>,
}
register!(Sparse);

impl Sparse {
    fn core_axes(&self) -> Vec<Axis> {
        self.axes.iter().map(Edges::axis).collect()
    }
}

/// The partial of a [`Sparse`] histogram.
#[derive(Default, Serialize, Deserialize)]
struct Filled {
    num_entries: u64,
    /// The filled bins, in the order in which they were first filled, by which ROOT numbers them.
    bins: Vec<(Number, Sums)>,
    /// For each axis, the weighted sums of the values and of their squares.
    moments: Vec<Sums>,
    /// An index of the first so many `bins`. It is not serialised, so `add` catches it up.
    #[serde(skip)]
    idx_by_number: HashMap<Number, usize>,
}

/// A bin's linear index among all. The last axis counts fastest.
type Number = u128;
/// A sum, and the matching sum of squares.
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

impl Accumulator for Sparse {
    const KIND: &str = "sparse";
    type Partial = Filled;

    /// A column for each axis, and perhaps the weight.
    fn input(&self) -> Input<'_> {
        Input::Numbers(self.axes.len()..=self.axes.len() + 1)
    }

    fn check(&self) -> Result<()> {
        let axes = self.core_axes();
        checked(axes.iter().try_for_each(Axis::validate))?;
        checked(Histogram::new_sparse(axes)).map(drop)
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
        for (idx, (axis, moments)) in self.core_axes().iter().zip(&mut filled.moments).enumerate() {
            let values = batch.doubles(idx);
            for (number, &bin) in numbers.iter_mut().zip(axis.bins_of(values.as_slice()).iter()) {
                *number = *number * axis.size() as Number + Number::from(bin);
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
        filled
            .moments
            .iter_mut()
            .zip(later.moments)
            .for_each(|(total, later)| add_to(total, later));
    }

    fn finish(&self, Filled { num_entries, bins, moments, .. }: Filled) -> Value {
        let mut histogram = Histogram::new_sparse(self.core_axes()).expect("it was checked");
        let (places, sums): (Vec<Number>, Vec<Sums>) = bins.into_iter().unzip();
        let [weights, squares] =
            [0, 1].map(|idx| sums.iter().map(|pair| pair[idx]).collect::<Vec<_>>());
        histogram.sparse = Some(places.into());
        histogram.entries = num_entries as f64;
        histogram.kept_statistics.weights = weights.iter().sum();
        histogram.kept_statistics.squared_weights = squares.iter().sum();
        histogram.kept_statistics.moments = moments;
        Value::Histogram(Histogram { weights, squares: Some(squares), ..histogram }.into())
    }

    fn row_bytes(&self, filled: &Filled) -> usize {
        size_of_val(&filled.bins[..])
    }

    fn fits(&self, filled: &Filled, _: &[String]) -> bool {
        filled.moments.len() == self.axes.len()
    }
}
