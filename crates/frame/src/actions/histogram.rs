//! A one-dimensional histogram, with the statistics that ROOT keeps.

use serde::{Deserialize, Serialize};
use skirret_column::{Buffer, vectorized};

use super::Axis;
use super::summary::sum_of;

/// Neighbouring values count in different copies of the bins, so that a run of values in one bin
/// does not wait for each increment before the next.
const COPIES: usize = 4;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Histogram {
    pub axis: Axis,
    pub entries: u64,
    /// The sum of the weights in each bin, with the flows.
    pub contents: Vec<f64>,
    /// The sum of the squared weights in each bin. Empty if every weight is one.
    pub variances: Vec<f64>,
    /// The weighted sums of the values inside the axis, and of their squares.
    pub moments: [f64; 2],
}

impl Histogram {
    pub(super) fn new(axis: Axis, is_weighted: bool) -> Self {
        let contents = vec![0.0; axis.bins + 2];
        let variances = if is_weighted { contents.clone() } else { Vec::new() };
        Self { axis, entries: 0, contents, variances, moments: [0.0; 2] }
    }

    pub(super) fn fill(&mut self, values: &[f64]) {
        self.entries += values.len() as u64;
        let is_inside = self.inside();
        let inside = move |value: f64| if is_inside(value) { value } else { 0.0 };
        self.moments[0] += sum_of(values, inside);
        self.moments[1] += sum_of(values, |value| inside(value) * inside(value));

        let bins = self.axis.bins_of(values);
        let (groups, mut rest) = bins.as_chunks::<COPIES>();
        if groups.len() < self.contents.len() {
            rest = &bins;
        } else {
            let mut buffer = Buffer::filled(self.contents.len(), [0u32; COPIES]);
            let counts = &mut *buffer;
            for group in groups {
                for (copy, &bin) in group.iter().enumerate() {
                    counts[bin as usize][copy] += 1;
                }
            }
            for (content, copies) in self.contents.iter_mut().zip(counts) {
                *content += f64::from(copies.iter().sum::<u32>());
            }
        }
        rest.iter().for_each(|&bin| self.contents[bin as usize] += 1.0);
    }

    pub(super) fn fill_weighted(&mut self, values: &[f64], weights: &[f64]) {
        self.entries += values.len() as u64;
        let is_inside = self.inside();
        for (moment_idx, moment) in self.moments.iter_mut().enumerate() {
            let terms = vectorized! {
                Buffer::collect(values.iter().zip(weights).map(|(&value, &weight)| {
                    let term = weight * value * if moment_idx == 0 { 1.0 } else { value };
                    if is_inside(value) { term } else { 0.0 }
                }))
            };
            *moment += sum_of(&terms, |term| term);
        }
        for (&bin, &weight) in self.axis.bins_of(values).iter().zip(weights) {
            self.contents[bin as usize] += weight;
            self.variances[bin as usize] += weight * weight;
        }
    }

    fn inside(&self) -> impl Fn(f64) -> bool + Copy + use<> {
        let (low, end) = (self.axis.low, self.axis.end());
        move |value| (low <= value) & (value < end)
    }

    pub(super) fn merge(&mut self, other: &Self) {
        let add = |sums: &mut [f64], terms: &[f64]| {
            sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term)
        };
        self.entries += other.entries;
        add(&mut self.contents, &other.contents);
        add(&mut self.variances, &other.variances);
        add(&mut self.moments, &other.moments);
    }
}
