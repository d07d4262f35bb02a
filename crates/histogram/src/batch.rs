//! Fills a batch of entries at once, as a frame does.
//!
//! It is fast because bins are found, and moments summed, for whole columns with vector
//! instructions. It suits a new histogram of doubles whose axes are fixed, and leaves the sums of
//! the weights to [`Histogram::end_batches`].

use std::ops::Range;

use bytemuck::Pod;
use skirret_column::lanes::{RunningMoments, RunningSum};
use skirret_column::{Buffer, DType, Selection, Values, vectorized};

use crate::{BinMemo, Histogram, Profile};

/// The number of copies of the counts. Neighbouring values go to different copies, so that a run of
/// values in one bin does not wait for each increment before the next.
const COPIES: usize = 4;

/// How many histograms [`fill_together`] takes: one for each lane of a vector of doubles.
pub const FILLED_TOGETHER: usize = 4;

/// The statistics of the batches that a histogram has been filled with, until they are
/// [added to its own](Histogram::add_statistics). Their bits do not depend on where batches end.
#[derive(Default)]
pub struct BatchStatistics {
    of_one_column: RunningMoments,
    of_several: Option<Box<ColumnSums>>,
}

/// The running sums for the statistics of several columns, laid out as in
/// [`Statistics`](crate::Statistics).
#[derive(Default)]
struct ColumnSums {
    moments: [[RunningSum; 2]; 3],
    products: [RunningSum; 3],
}

/// Fills histograms that differ only in their weights, as the variations of a weight do. They must
/// not be profiles.
///
/// It is fast because one vector instruction adds to a cell in all of them. Each has its own lane
/// and keeps the order of its terms, so it gets the bits that [`Histogram::fill_batch`] would give
/// it.
pub fn fill_together(
    mut histograms: [(&mut Histogram, &mut BatchStatistics); FILLED_TOGETHER],
    values: &[Values],
    weights: &[Values; FILLED_TOGETHER],
    derived: &mut BinMemo,
) {
    let cells = histograms[0].0.cells_of(values, derived);
    let cells = cells.as_slice::<u32>();
    let weights = weights.each_ref().map(|weights| derived.doubles(weights));
    let weights = weights.each_ref().map(|weights| &weights.as_slice::<f64>()[..cells.len()]);
    for ((histogram, statistics), weights) in histograms.iter_mut().zip(weights) {
        histogram.add_to_statistics(values, Some(weights), derived, statistics);
    }
    add_weights(histograms.map(|(histogram, _)| histogram), cells, weights);
}

/// Adds each weight and its square to its cell, in each of `N` histograms.
fn add_weights<const N: usize>(histograms: [&mut Histogram; N], cells: &[u32], weights: [&[f64]; N])
where
    [f64; N]: Pod,
{
    let mut contents = histograms.map(|histogram| {
        (&mut histogram.weights[..], histogram.squares.as_deref_mut().expect("it has weights"))
    });
    let num_cells = contents[0].0.len();
    if cells.len() < COPIES * num_cells {
        for ((sums, squares), weights) in contents.into_iter().zip(weights) {
            for (&cell, &weight) in cells.iter().zip(weights) {
                sums[cell as usize] += weight;
                squares[cell as usize] += weight * weight;
            }
        }
        return;
    }
    // Interleave the histograms, so that all of a cell's sums take one or two loads and stores. The
    // copy pays only for a batch that is several times as long as the histogram.
    let mut buffer = Buffer::collect((0..num_cells).map(|cell| {
        let sums = contents.each_ref().map(|(sums, _)| sums[cell]);
        [sums, contents.each_ref().map(|(_, squares)| squares[cell])]
    }));
    vectorized! {
        let rows = &mut *buffer;
        let weights = weights.map(|weights| &weights[..cells.len()]);
        for idx in 0..cells.len() {
            let row = &mut rows[cells[idx] as usize];
            let [mut sums, mut squares] = *row;
            for lane in 0..N {
                let weight = weights[lane][idx];
                sums[lane] += weight;
                squares[lane] += weight * weight;
            }
            *row = [sums, squares];
        }
    }
    for (lane, (sums, squares)) in contents.iter_mut().enumerate() {
        for (cell, row) in buffer.iter().enumerate() {
            sums[cell] = row[0][lane];
            squares[cell] = row[1][lane];
        }
    }
}

impl Histogram {
    /// Fills a batch. `columns` has one for each axis, then a profile's values, and then the
    /// weights if the histogram keeps squares.
    pub fn fill_batch(
        &mut self,
        columns: &[Values],
        derived: &mut BinMemo,
        statistics: &mut BatchStatistics,
    ) {
        let mut columns = self.within_limits(columns, derived);
        let weights =
            columns.pop_if(|_| self.squares.is_some()).map(|column| derived.doubles(&column));
        let weights = weights.as_ref().map(Values::as_slice);
        let cells = self.cells_of(&columns, derived);
        let cells = cells.as_slice::<u32>();
        self.add_to_statistics(&columns, weights, derived, statistics);
        match weights {
            None => self.count(cells),
            Some(weights) => add_weights([self], cells, [weights]),
        }
        if let Some(Profile { sums, squares, .. }) = &mut self.profile {
            let values = derived.doubles(&columns[self.axes.len()]);
            for (idx, (&cell, &value)) in cells.iter().zip(values.as_slice::<f64>()).enumerate() {
                let term = weights.map_or(value, |weights| weights[idx] * value);
                sums[cell as usize] += term;
                squares[cell as usize] += term * value;
            }
        }
    }

    /// Drops the rows whose value is outside a profile's limits, if it has any.
    fn within_limits(&self, columns: &[Values], derived: &mut BinMemo) -> Vec<Values> {
        let limits = self.profile.as_ref().map(|profile| profile.limits);
        let Some([low, high]) = limits.filter(|[low, high]| low != high) else {
            return columns.to_vec();
        };
        let values = derived.doubles(&columns[self.axes.len()]);
        let is_taken = |value: &f64| u8::from((low..=high).contains(value));
        let taken = Selection::from_mask(&Buffer::collect(values.as_slice().iter().map(is_taken)));
        columns.iter().map(|column| taken.gather(column)).collect()
    }

    fn add_to_statistics(
        &mut self,
        columns: &[Values],
        weights: Option<&[f64]>,
        derived: &mut BinMemo,
        statistics: &mut BatchStatistics,
    ) {
        self.entries += columns[0].len() as f64;
        let moments = &mut statistics.of_one_column;
        let inside = self.axes[0].inside();
        match columns {
            [values] if values.dtype() == DType::F32 && weights.is_none() => {
                moments.add_floats(inside, values.as_slice());
            }
            [values] => moments.add(inside, derived.doubles(values).as_slice(), weights),
            _ => {
                let doubles: Vec<_> =
                    columns.iter().map(|column| derived.doubles(column)).collect();
                let doubles: Vec<_> = doubles.iter().map(Values::as_slice).collect();
                self.add_moments(&doubles, weights, statistics.of_several.get_or_insert_default());
            }
        }
    }

    /// Moves the statistics of some batches into the histogram's own.
    pub fn add_statistics(&mut self, statistics: &mut BatchStatistics) {
        let kept = &mut self.kept_statistics;
        let moments = match statistics.of_several.take() {
            None => vec![statistics.of_one_column.take()],
            Some(mut sums) => {
                let products = kept.products.iter_mut().zip(&mut sums.products);
                products.for_each(|(total, sum)| *total += sum.take());
                sums.moments.iter_mut().map(|pair| pair.each_mut().map(RunningSum::take)).collect()
            }
        };
        for (totals, [first, second]) in kept.moments.iter_mut().zip(moments) {
            *totals = [totals[0] + first, totals[1] + second];
        }
    }

    /// Adds a histogram with the same axes and settings, which later batches have filled.
    pub fn merge_batches(&mut self, later: &Self) {
        self.add_cells((later, 1.0));
        self.kept_statistics.add(&later.kept_statistics, 1.0);
        self.entries += later.entries;
    }

    /// Completes the statistics after the last batch. As in ROOT, the squares are dropped if every
    /// weight was one.
    pub fn end_batches(&mut self) {
        let mut weights = 0.0;
        let mut squares = 0.0;
        self.visit_cells(&self.shown(), |cell, _| {
            weights += self.weights[cell];
            squares += self.squares_or_weights()[cell];
        });
        self.kept_statistics.weights = weights;
        self.kept_statistics.squared_weights = squares;
        let adds_up = self.weights.iter().sum::<f64>() == self.entries;
        self.squares.take_if(|squares| adds_up && *squares == self.weights);
    }

    /// Returns the cell of each row, as `u32`.
    fn cells_of(&self, columns: &[Values], derived: &mut BinMemo) -> Values {
        let bins = self
            .axes
            .iter()
            .zip(columns)
            .rev()
            .map(|(axis, values)| (axis, derived.bins(axis, values)));
        let joined = bins.reduce(|(_, outer), (axis, inner)| {
            let stride = axis.bins as u32 + 2;
            let pairs = outer.as_slice::<u32>().iter().zip(inner.as_slice::<u32>());
            (
                axis,
                vectorized!(Buffer::collect(pairs.map(|(cell, bin)| cell * stride + bin))).into(),
            )
        });
        joined.expect("it has an axis").1
    }

    /// Adds one to each of `cells`. Counts are exact, so adding them up in [`COPIES`] changes no
    /// bit.
    fn count(&mut self, cells: &[u32]) {
        let (groups, mut rest) = cells.as_chunks::<COPIES>();
        if groups.len() < self.weights.len() {
            rest = cells;
        } else {
            let mut buffer = Buffer::filled(self.weights.len(), [0u32; COPIES]);
            let counts = &mut *buffer;
            for group in groups {
                for (copy, &cell) in group.iter().enumerate() {
                    counts[cell as usize][copy] += 1;
                }
            }
            for (content, copies) in self.weights.iter_mut().zip(counts) {
                *content += f64::from(copies.iter().sum::<u32>());
            }
        }
        rest.iter().for_each(|&cell| self.weights[cell as usize] += 1.0);
    }

    /// Adds the moments and products of several columns. Rows in a flow add zero, so there is no
    /// branch.
    fn add_moments(&self, columns: &[&[f64]], weights: Option<&[f64]>, sums: &mut ColumnSums) {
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
            sums.moments[idx][0].add(&weighted);
            sums.moments[idx][1].add_pairs(&weighted, values, |term, value| term * value);
            for (other, others) in columns.iter().enumerate().take(self.axes.len()).skip(idx + 1) {
                sums.products[idx + other - 1]
                    .add_pairs(&weighted, others, |term, value| term * value);
            }
        }
    }
}
