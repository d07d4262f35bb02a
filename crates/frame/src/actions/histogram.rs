//! Histograms and profiles, with the statistics that ROOT keeps.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use skirret_column::{Buffer, Selection, Values, vectorized};

use super::Axis;
use super::summary::{fold_pairs, moments_within, sum_of};
use crate::{Binning, Error, Result};

/// Neighbouring values count in different copies of the bins, so that a run of values in one bin
/// does not wait for each increment before the next.
const COPIES: usize = 4;
const MAX_CELLS: usize = 1 << 27;

/// Each array has a number for each bin, with the flows. A lower axis's index runs faster.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Histogram {
    pub axes: Vec<Axis>,
    pub entries: u64,
    /// The sums of the weights.
    pub contents: Vec<f64>,
    /// The sums of the squared weights. Empty if every weight is one.
    pub variances: Vec<f64>,
    /// For each column, the weighted sums of its values inside the axes, and of their squares.
    pub moments: [[f64; 2]; 3],
    /// Likewise of xy, xz and yz.
    pub cross_moments: [f64; 3],
    pub profile: Option<Profile>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    pub limits: [f64; 2],
    /// The weighted sums of the last column, and of its squares.
    pub sums: [Vec<f64>; 2],
}

impl Histogram {
    /// Saturates.
    pub(crate) fn num_cells(axes: &[Binning]) -> usize {
        axes.iter().fold(1, |cells, axis| cells.saturating_mul(axis.bins().saturating_add(2)))
    }

    pub(crate) fn validate(axes: &[Binning]) -> Result<()> {
        for axis in axes {
            match axis {
                Binning::Fixed(axis) => axis.validate()?,
                Binning::Automatic { bins } => Axis::covering(*bins, None).validate()?,
            }
        }
        match Self::num_cells(axes) {
            ..=MAX_CELLS => Ok(()),
            _ => Err(Error::Invalid(format!("a histogram cannot have more than {MAX_CELLS} bins"))),
        }
    }

    pub(super) fn new(binnings: &[Binning], profile: Option<[f64; 2]>, num_columns: usize) -> Self {
        let axis = |binning: &Binning| match binning {
            Binning::Fixed(axis) => axis.clone(),
            Binning::Automatic { .. } => unreachable!("it is fitted before it runs"),
        };
        let zeros = || vec![0.0; Self::num_cells(binnings)];
        let is_weighted = num_columns > binnings.len() + usize::from(profile.is_some());
        Self {
            axes: binnings.iter().map(axis).collect(),
            entries: 0,
            contents: zeros(),
            variances: if is_weighted { zeros() } else { Vec::new() },
            moments: Default::default(),
            cross_moments: Default::default(),
            profile: profile.map(|limits| Profile { limits, sums: [zeros(), zeros()] }),
        }
    }

    pub(super) fn is_like(&self, other: &Self) -> bool {
        let lengths = |own: &Self| {
            let of_profile =
                own.profile.as_ref().map(|profile| profile.sums.each_ref().map(Vec::len));
            (own.contents.len(), own.variances.len(), of_profile)
        };
        self.axes == other.axes && lengths(self) == lengths(other)
    }

    /// The columns are doubles: one for each axis, a profile's, and any weights.
    pub(super) fn fill(&mut self, mut columns: Vec<Values>) {
        if let Some(Profile { limits: [low, high], .. }) =
            self.profile.as_ref().filter(|profile| profile.limits[0] != profile.limits[1])
        {
            let values = columns[self.axes.len()].as_slice::<f64>().iter();
            let taken = Selection::from_mask(&Buffer::collect(
                values.map(|value| u8::from(low <= value && value <= high)),
            ));
            columns.iter_mut().for_each(|column| *column = taken.gather(column));
        }
        let mut columns: Vec<&[f64]> = columns.iter().map(Values::as_slice).collect();
        let weights = columns.pop_if(|_| !self.variances.is_empty());
        let cells = self.cells_of(&columns);
        self.entries += cells.len() as u64;
        match columns[..] {
            [values] => {
                add(&mut self.moments[0], &moments_within(self.axes[0].inside(), values, weights))
            }
            _ => self.add_moments(&columns, weights),
        }
        match weights {
            None => self.count(&cells),
            Some(weights) => {
                let (contents, variances) = (&mut self.contents[..], &mut self.variances[..]);
                for (&cell, &weight) in cells.iter().zip(weights) {
                    contents[cell as usize] += weight;
                    variances[cell as usize] += weight * weight;
                }
            }
        }
        if let Some(Profile { sums: [sums, squares], .. }) = &mut self.profile {
            for (idx, (&cell, &value)) in cells.iter().zip(columns[self.axes.len()]).enumerate() {
                let term = weights.map_or(value, |weights| weights[idx] * value);
                sums[cell as usize] += term;
                squares[cell as usize] += term * value;
            }
        }
    }

    fn cells_of(&self, columns: &[&[f64]]) -> Buffer<u32> {
        let mut bins =
            self.axes.iter().zip(columns).rev().map(|(axis, values)| (axis, axis.bins_of(values)));
        let (_, mut cells) = bins.next().expect("it has an axis");
        for (axis, bins) in bins {
            let stride = axis.bins as u32 + 2;
            vectorized!(
                cells.iter_mut().zip(&*bins).for_each(|(cell, bin)| *cell = *cell * stride + bin)
            );
        }
        cells
    }

    fn count(&mut self, cells: &[u32]) {
        let (groups, mut rest) = cells.as_chunks::<COPIES>();
        if groups.len() < self.contents.len() {
            rest = cells;
        } else {
            let mut buffer = Buffer::filled(self.contents.len(), [0u32; COPIES]);
            let counts = &mut *buffer;
            for group in groups {
                for (copy, &cell) in group.iter().enumerate() {
                    counts[cell as usize][copy] += 1;
                }
            }
            for (content, copies) in self.contents.iter_mut().zip(counts) {
                *content += f64::from(copies.iter().sum::<u32>());
            }
        }
        rest.iter().for_each(|&cell| self.contents[cell as usize] += 1.0);
    }

    fn add_moments(&mut self, columns: &[&[f64]], weights: Option<&[f64]>) {
        let mut mask = Buffer::filled(columns[0].len(), 1u8);
        for (axis, values) in self.axes.iter().zip(columns) {
            let Range { start, end } = axis.inside();
            vectorized! {
                for (keep, &value) in mask.iter_mut().zip(*values) {
                    *keep &= u8::from((start <= value) & (value < end));
                }
            }
        }
        let inside = |values: &[f64]| {
            vectorized!(Buffer::collect(
                values.iter().zip(&*mask).map(|(&value, &keep)| if keep != 0 {
                    value
                } else {
                    0.0
                })
            ))
        };
        let columns: Vec<_> = columns.iter().map(|values| inside(values)).collect();
        for (idx, values) in columns.iter().enumerate() {
            let mut weighted = weights.map_or_else(|| Buffer::filled(values.len(), 1.0), inside);
            vectorized!(
                weighted.iter_mut().zip(&**values).for_each(|(weight, value)| *weight *= value)
            );
            self.moments[idx][0] += sum_of(&weighted, |term| term);
            self.moments[idx][1] += fold_pairs(&weighted, values, |term, value| term * value);
            for (other, others) in columns.iter().enumerate().take(self.axes.len()).skip(idx + 1) {
                self.cross_moments[idx + other - 1] +=
                    fold_pairs(&weighted, others, |term, value| term * value);
            }
        }
    }

    /// The sums of the weights inside the axes, and of their squares.
    pub fn totals(&self) -> [f64; 2] {
        let is_inside = |&(mut cell): &usize| {
            self.axes.iter().all(|axis| {
                let bin = cell % (axis.bins + 2);
                cell /= axis.bins + 2;
                (1..=axis.bins).contains(&bin)
            })
        };
        let squares = if self.variances.is_empty() { &self.contents } else { &self.variances };
        let inside = (0..self.contents.len()).filter(is_inside);
        inside.fold([0.0; 2], |[sum, square], cell| {
            [sum + self.contents[cell], square + squares[cell]]
        })
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.entries += other.entries;
        add(&mut self.contents, &other.contents);
        add(&mut self.variances, &other.variances);
        add(self.moments.as_flattened_mut(), other.moments.as_flattened());
        add(&mut self.cross_moments, &other.cross_moments);
        if let (Some(own), Some(theirs)) = (&mut self.profile, &other.profile) {
            own.sums.iter_mut().zip(&theirs.sums).for_each(|(sums, terms)| add(sums, terms));
        }
    }
}

fn add(sums: &mut [f64], terms: &[f64]) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
}
