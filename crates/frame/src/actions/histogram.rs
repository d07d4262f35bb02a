//! Histograms and profiles, with the statistics that ROOT keeps.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use skirret_column::{Buffer, Selection, Values, vectorized};

use super::lanes::{fold_pairs, moments_within, sum_of};
use super::{Axis, Binning};
use crate::{Accumulator, Batch, Error, Input, Result, Value, register};

/// Neighbouring values count in different copies of the bins, so that a run of values in one bin
/// does not wait for each increment before the next.
const COPIES: usize = 4;
const MAX_CELLS: usize = 1 << 27;

/// A histogram or a profile. A column beyond those that it needs holds weights.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Histogram {
    pub axes: Vec<Binning>,
    /// A profile has one more column than axes, and takes in only values within these limits,
    /// unless they are equal.
    profile: Option<[f64; 2]>,
}
register!(Histogram);

impl Histogram {
    /// Counts its columns, but for the weights.
    fn num_values(&self) -> usize {
        self.axes.len() + usize::from(self.profile.is_some())
    }
}

impl Accumulator for Histogram {
    const KIND: &str = "histogram";
    type Partial = Filled;

    fn input(&self) -> Input<'_> {
        Input::Numbers(self.num_values()..=self.num_values() + 1)
    }

    fn check(&self) -> Result<()> {
        if self.axes.is_empty() || self.num_values() > 3 {
            return Err(Error::Invalid("a histogram has one to three dimensions".into()));
        }
        for axis in &self.axes {
            match axis {
                Binning::Fixed(axis) => axis.validate()?,
                Binning::Automatic { bins } => Axis::covering(*bins, None).validate()?,
            }
        }
        match self.num_bins() {
            ..=MAX_CELLS => Ok(()),
            _ => Err(Error::Invalid(format!("a histogram cannot have more than {MAX_CELLS} bins"))),
        }
    }

    fn num_bins(&self) -> usize {
        self.axes.iter().fold(1, |cells, axis| cells.saturating_mul(axis.bins().saturating_add(2)))
    }

    fn start(&self, columns: &[String]) -> Filled {
        let axis = |binning: &Binning| match binning {
            Binning::Fixed(axis) => axis.clone(),
            Binning::Automatic { .. } => unreachable!("it is fitted before it runs"),
        };
        let zeros = || vec![0.0; self.num_bins()];
        Filled {
            axes: self.axes.iter().map(axis).collect(),
            entries: 0,
            contents: zeros(),
            variances: if columns.len() > self.num_values() { zeros() } else { Vec::new() },
            moments: Default::default(),
            cross_moments: Default::default(),
            profile: self.profile.map(|limits| Profile { limits, sums: [zeros(), zeros()] }),
        }
    }

    fn update(&self, filled: &mut Filled, batch: &mut Batch) -> Result<()> {
        filled.fill((0..batch.arrays.len()).map(|idx| batch.doubles(idx)).collect());
        Ok(())
    }

    fn merge(&self, filled: &mut Filled, later: Filled) {
        filled.merge(&later);
    }

    fn finish(&self, filled: Filled) -> Value {
        let [weights, squared_weights] = filled.totals();
        let axis = |Axis { bins, low, high, edges }| skirret_scan::Axis {
            bins,
            low,
            high,
            edges,
            ..Default::default()
        };
        let (contents, squares, profile) = match filled.profile {
            None => (filled.contents, filled.variances, None),
            Some(Profile { limits, sums: [sums, squares] }) => {
                let profile = skirret_scan::Profile {
                    weights: filled.contents,
                    squared_weights: filled.variances,
                    error_mode: 0,
                    limits,
                };
                (sums, squares, Some(profile))
            }
        };
        Value::Histogram(Box::new(skirret_scan::Histogram {
            name: String::new(),
            title: String::new(),
            axes: filled.axes.into_iter().map(axis).collect(),
            contents_title: String::new(),
            entries: filled.entries as f64,
            contents,
            squares,
            weights,
            squared_weights,
            moments: filled.moments[..self.num_values()].to_vec(),
            cross_moments: filled.cross_moments,
            profile,
            options: Default::default(),
            buffer: Vec::new(),
        }))
    }

    fn fits(&self, filled: &Filled, columns: &[String]) -> bool {
        let empty = self.start(columns);
        let lengths = |filled: &Filled| {
            let of_profile =
                filled.profile.as_ref().map(|profile| profile.sums.each_ref().map(Vec::len));
            (filled.contents.len(), filled.variances.len(), of_profile)
        };
        filled.axes == empty.axes && lengths(filled) == lengths(&empty)
    }
}

/// Each array has a number for each bin, with the flows. A lower axis's index runs faster.
#[derive(Serialize, Deserialize)]
pub(crate) struct Filled {
    axes: Vec<Axis>,
    entries: u64,
    /// The sums of the weights.
    contents: Vec<f64>,
    /// The sums of the squared weights. Empty if every weight is one.
    variances: Vec<f64>,
    /// For each column, the weighted sums of its values inside the axes, and of their squares.
    moments: [[f64; 2]; 3],
    /// Likewise of xy, xz and yz.
    cross_moments: [f64; 3],
    profile: Option<Profile>,
}

#[derive(Serialize, Deserialize)]
struct Profile {
    limits: [f64; 2],
    /// The weighted sums of the last column, and of its squares.
    sums: [Vec<f64>; 2],
}

impl Filled {
    /// The columns are doubles: one for each axis, a profile's, and any weights.
    pub(crate) fn fill(&mut self, mut columns: Vec<Values>) {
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
    fn totals(&self) -> [f64; 2] {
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

    fn merge(&mut self, other: &Self) {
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
