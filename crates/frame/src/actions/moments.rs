//! `Stats` and `StdDev`.

use serde::{Deserialize, Serialize};
use skirret_column::Buffer;

use super::extremes::Extremes;
use crate::{Accumulator, Batch, Input, Result, Value, register};
use skirret_column::lanes::fold_pairs;

/// Moments are computed in blocks of this many values, so that batch boundaries change no bit.
const BLOCK_LEN: usize = 512;

/// The moments of a column. A second column holds weights.
#[derive(Serialize, Deserialize)]
struct Stats {}
register!(Stats);

impl Accumulator for Stats {
    const KIND: &str = "moments";
    type Partial = Moments;

    fn input(&self) -> Input<'_> {
        Input::Numbers(1..=2)
    }

    fn start(&self, _: &[String]) -> Moments {
        Moments::default()
    }

    fn update(&self, moments: &mut Moments, batch: &mut Batch) -> Result<()> {
        let values = batch.doubles(0);
        let values = values.as_slice::<f64>();
        let weights = match batch.arrays.len() {
            1 => Buffer::filled(values.len(), 1.0).into(),
            _ => batch.doubles(1),
        };
        let weights = weights.as_slice::<f64>();
        let mut start = 0;
        while start < values.len() {
            let [open_values, open_weights] = &mut moments.open_block;
            let end = values.len().min(start + BLOCK_LEN - open_values.len());
            if end - start == BLOCK_LEN {
                moments.add(&values[start..end], &weights[start..end]);
            } else {
                open_values.extend(&values[start..end]);
                open_weights.extend(&weights[start..end]);
                if open_values.len() == BLOCK_LEN {
                    self.close(moments);
                }
            }
            start = end;
        }
        Ok(())
    }

    fn close(&self, moments: &mut Moments) {
        let [values, weights] = std::mem::take(&mut moments.open_block);
        if !values.is_empty() {
            moments.add(&values, &weights);
        }
    }

    fn merge(&self, moments: &mut Moments, later: Moments) {
        moments.merge(&later);
    }

    fn finish(&self, moments: Moments) -> Value {
        Value::Fields(vec![
            ("count", Value::Integer(moments.count.into())),
            ("weights", Value::Real(moments.weights)),
            ("squared_weights", Value::Real(moments.squared_weights)),
            ("sum", Value::Real(moments.sum)),
            ("squared_deviations", Value::Real(moments.squared_deviations)),
            ("min", Value::Real(moments.extremes.min)),
            ("max", Value::Real(moments.extremes.max)),
        ])
    }
}

/// What ROOT's `TStatistic` keeps. Deviations are from the mean, so that no digits cancel.
#[derive(Default, Serialize, Deserialize)]
struct Moments {
    count: u64,
    weights: f64,
    squared_weights: f64,
    sum: f64,
    squared_deviations: f64,
    /// The origin of the deviations: the mean, or 0 if the weights cancel.
    centre: f64,
    extremes: Extremes,
    /// The values and the weights that make no whole block yet.
    #[serde(skip)]
    open_block: [Vec<f64>; 2],
}

impl Moments {
    fn add(&mut self, numbers: &[f64], weights: &[f64]) {
        let total = fold_pairs(weights, weights, |weight, _| weight);
        let sum = fold_pairs(numbers, weights, |x, weight| weight * x);
        let centre = if total == 0.0 { 0.0 } else { sum / total };
        self.extremes.add(numbers);
        self.merge(&Self {
            count: numbers.len() as u64,
            weights: total,
            squared_weights: fold_pairs(weights, weights, |weight, _| weight * weight),
            sum,
            squared_deviations: fold_pairs(numbers, weights, |x, weight| {
                weight * (x - centre) * (x - centre)
            }),
            centre,
            ..Self::default()
        });
    }

    /// Combines two sets of moments, by shifting the deviations of each to the common centre.
    fn merge(&mut self, other: &Self) {
        let weights = self.weights + other.weights;
        let sum = self.sum + other.sum;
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
        self.extremes.merge(&other.extremes);
    }
}
