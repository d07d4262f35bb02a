//! Fills a batch of entries at once, as a frame does.
//!
//! It is fast because bins are found, and moments summed, for whole columns with vector
//! instructions. It suits a new histogram of doubles whose axes are fixed, and leaves the sums of
//! the weights to [`Histogram::end_batches`].

use std::ops::Range;

use skirret_column::lanes::{RunningMoments, RunningSum};
use skirret_column::{Buffer, Selection, Values, vectorized};

use crate::{Axis, Histogram, Profile};

/// Neighbouring values count in different copies of the bins, so that a run of values in one bin
/// does not wait for each increment before the next.
const COPIES: usize = 4;

/// Gives what [`Axis::bins_of`] does for some doubles, perhaps from another histogram's batch.
type BinsOf<'a> = &'a mut dyn FnMut(&Axis, &Values) -> Values;

/// The statistics of the batches that a histogram has been filled with, until they are
/// [added to its own](Histogram::add_statistics). Their bits do not depend on where batches end.
#[derive(Default)]
pub struct BatchStatistics {
    of_one_column: RunningMoments,
    of_several: Option<Box<ColumnSums>>,
}

#[derive(Default)]
struct ColumnSums {
    moments: [[RunningSum; 2]; 3],
    products: [RunningSum; 3],
}

impl Histogram {
    /// The columns are doubles: one for each axis, a profile's, and weights if it keeps squares.
    pub fn fill_batch(
        &mut self,
        mut columns: Vec<Values>,
        bins_of: BinsOf,
        statistics: &mut BatchStatistics,
    ) {
        if let Some(Profile { limits: [low, high], .. }) =
            self.profile.as_ref().filter(|profile| profile.limits[0] != profile.limits[1])
        {
            let values = columns[self.axes.len()].as_slice::<f64>().iter();
            let taken = Selection::from_mask(&Buffer::collect(
                values.map(|value| u8::from(low <= value && value <= high)),
            ));
            columns.iter_mut().for_each(|column| *column = taken.gather(column));
        }
        let cells = self.cells_of(&columns, bins_of);
        let cells = cells.as_slice::<u32>();
        let mut columns: Vec<&[f64]> = columns.iter().map(Values::as_slice).collect();
        let weights = columns.pop_if(|_| self.squares.is_some());
        self.entries += cells.len() as f64;
        match columns[..] {
            [values] => statistics.of_one_column.add(self.axes[0].inside(), values, weights),
            _ => self.add_moments(&columns, weights, statistics.of_several.get_or_insert_default()),
        }
        match weights {
            None => self.count(cells),
            Some(weights) => self.add_weights(cells, weights),
        }
        if let Some(Profile { sums, squares, .. }) = &mut self.profile {
            for (idx, (&cell, &value)) in cells.iter().zip(columns[self.axes.len()]).enumerate() {
                let term = weights.map_or(value, |weights| weights[idx] * value);
                sums[cell as usize] += term;
                squares[cell as usize] += term * value;
            }
        }
    }

    /// Moves the statistics of some batches into its own.
    pub fn add_statistics(&mut self, statistics: &mut BatchStatistics) {
        let own = &mut self.kept_statistics;
        let moments = match statistics.of_several.take() {
            None => vec![statistics.of_one_column.take()],
            Some(mut sums) => {
                let products = own.products.iter_mut().zip(&mut sums.products);
                products.for_each(|(total, sum)| *total += sum.take());
                sums.moments.iter_mut().map(|pair| pair.each_mut().map(RunningSum::take)).collect()
            }
        };
        for (totals, [first, second]) in own.moments.iter_mut().zip(moments) {
            *totals = [totals[0] + first, totals[1] + second];
        }
    }

    /// Adds one that was made alike, and filled by later batches.
    pub fn merge_batches(&mut self, later: &Self) {
        self.add_cells((later, 1.0));
        self.kept_statistics.add(&later.kept_statistics, 1.0);
        self.entries += later.entries;
    }

    /// Completes the statistics. As in ROOT, it keeps no squares if every weight was one.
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

    fn cells_of(&self, columns: &[Values], bins_of: BinsOf) -> Values {
        let bins =
            self.axes.iter().zip(columns).rev().map(|(axis, values)| (axis, bins_of(axis, values)));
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

    fn add_weights(&mut self, cells: &[u32], weights: &[f64]) {
        let sums = &mut self.weights[..];
        let squares = self.squares.as_deref_mut().expect("it has weights");
        if cells.len() < COPIES * sums.len() {
            for (&cell, &weight) in cells.iter().zip(weights) {
                sums[cell as usize] += weight;
                squares[cell as usize] += weight * weight;
            }
            return;
        }
        // Side by side, a cell's two sums take one load and one store.
        let mut buffer = Buffer::collect(sums.iter().zip(&*squares).map(|(&a, &b)| [a, b]));
        let pairs = &mut *buffer;
        for (&cell, &weight) in cells.iter().zip(weights) {
            let [sum, square] = pairs[cell as usize];
            pairs[cell as usize] = [sum + weight, square + weight * weight];
        }
        for ((sum, square), pair) in sums.iter_mut().zip(squares).zip(pairs) {
            [*sum, *square] = *pair;
        }
    }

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
