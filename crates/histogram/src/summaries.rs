//! What is computed from all of a histogram: its statistics, integrals and extremes.

use std::ops::RangeInclusive;

use smallvec::SmallVec;

use crate::{Histogram, Statistics};

impl Histogram {
    /// Returns the statistics. As in ROOT, they are computed from the cells if an axis has a range,
    /// or contents were set by hand.
    pub fn statistics(&self) -> Statistics {
        let has_set_contents =
            self.kept_statistics.weights == 0.0 && (self.entries > 0.0 || self.profile.is_some());
        let has_range = self.axes.iter().any(|axis| axis.range.is_some());
        match self.sparse.is_none() && (has_set_contents || has_range) {
            true => self.binned_statistics(),
            false => self.kept_statistics.clone(),
        }
    }

    /// Computes the statistics as if each value lay at the centre of its bin.
    pub fn binned_statistics(&self) -> Statistics {
        let counted = self.axes.iter().map(|axis| match self.options.counts_flows {
            true if axis.range.is_none() => 0..=axis.bins + 1,
            _ => axis.shown(),
        });
        let num_axes = self.axes.len();
        let mut statistics = Statistics::zero(self.num_values());
        self.visit_cells(&counted.collect::<Vec<_>>(), |cell, bins| {
            let centres = self.axes.iter().zip(bins).map(|(axis, &bin)| {
                if axis.is_of_categories() { 0.0 } else { axis.centre(bin as i64) }
            });
            let centres: SmallVec<[f64; 4]> = centres.collect();
            // Without squares, ROOT's `TH2` and profiles count a negative weight as it is. The
            // others square the errors.
            let square = match self.squares_or_weights()[cell] {
                square if square < 0.0 && num_axes != 2 && self.profile.is_none() => {
                    self.error(cell).powi(2)
                }
                square => square,
            };
            statistics.add_entry(&centres, num_axes, self.weights[cell], square);
            if let Some(profile) = &self.profile {
                statistics.moments[num_axes][0] += profile.sums[cell];
                statistics.moments[num_axes][1] += profile.squares[cell];
            }
        });
        statistics
    }

    /// Recomputes the statistics and the entries from the cells.
    pub fn reset_statistics(&mut self) {
        self.kept_statistics = self.binned_statistics();
        // As in ROOT, a range on any other axis does limit the entries.
        let has_x_range = self.axes.first().is_some_and(|axis| axis.range.is_some());
        if self.options.counts_flows && !has_x_range {
            self.entries = self.kept_statistics.weights.abs();
        } else {
            self.entries = (0..self.num_cells()).map(|cell| self.content(cell)).sum();
            self.take_effective_entries();
        }
    }

    /// Sets the entries to the effective number in all cells, flows too. Without squares, they stay
    /// as they are.
    pub(crate) fn take_effective_entries(&mut self) {
        let squares: f64 = match self.profile {
            Some(_) => (0..self.num_cells()).map(|cell| self.error(cell).powi(2)).sum(),
            None => self.squares.iter().flatten().sum(),
        };
        if squares > 0.0 {
            let total: f64 = (0..self.num_cells()).map(|cell| self.content(cell)).sum();
            self.entries = total * total / squares;
        }
    }

    /// Multiplies the widths of a bin on each axis.
    pub(crate) fn volume(&self, bins: &[usize]) -> f64 {
        self.axes.iter().zip(bins).map(|(axis, &bin)| axis.width(bin as i64)).product()
    }

    /// Returns the sum of the contents in these ranges, and its error. `by_volume` weighs each cell
    /// by its size.
    pub fn integral(&self, ranges: &[RangeInclusive<usize>], by_volume: bool) -> (f64, f64) {
        let mut sum = 0.0;
        let mut variance = 0.0;
        self.visit_cells(ranges, |cell, bins| {
            let volume = if by_volume { self.volume(bins) } else { 1.0 };
            sum += volume * self.content(cell);
            variance += (volume * volume)
                * match self.profile {
                    None => self.squares_or_weights()[cell],
                    Some(_) => self.error(cell).powi(2),
                };
        });
        (sum, variance.sqrt())
    }

    /// Finds the first shown cell with the greatest content below `limit`, or if `sign` is -1 the
    /// least above it.
    pub fn extreme_cell(&self, sign: f64, limit: f64) -> Option<usize> {
        let mut best: Option<(usize, f64)> = None;
        self.visit_cells(&self.shown(), |cell, _| {
            let height = sign * self.content(cell);
            if height < sign * limit && best.is_none_or(|(_, highest)| height > highest) {
                best = Some((cell, height));
            }
        });
        best.map(|(cell, _)| cell)
    }
}
