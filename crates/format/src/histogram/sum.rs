//! Adds histograms, as merging their files does.

use super::{Axis, Histogram};

impl Histogram {
    /// Adds `other` if its bins go with these, and says whether they do.
    pub fn add(&mut self, mut other: Self) -> bool {
        if self.class() != other.class() {
            return false;
        }
        if self.is_waiting() && !other.is_waiting() {
            std::mem::swap(self, &mut other);
        }
        if other.is_waiting() {
            self.buffer.extend(other.buffer);
            return true;
        }
        self.flush();
        other.flush();
        self.add_bins(&other)
    }

    /// Whether it has no limits yet, and all its entries in the buffer.
    fn is_waiting(&self) -> bool {
        !self.axes.iter().all(Axis::has_limits) && self.contents.iter().all(|&sum| sum == 0.0)
    }

    fn add_bins(&mut self, other: &Self) -> bool {
        let bins =
            |axis: &Axis| (axis.bins, axis.low, axis.high, axis.edges.clone(), axis.labels.clone());
        if !self.axes.iter().map(bins).eq(other.axes.iter().map(bins)) {
            return false;
        }
        if let (Some(own), Some(theirs)) = (&mut self.profile, &other.profile) {
            add_squares(
                (&mut own.squared_weights, &own.weights),
                (&theirs.squared_weights, &theirs.weights),
            );
            add(&mut own.weights, &theirs.weights);
        }
        // Without those of one, ROOT must work all of them out from the bins.
        let has_statistics = self.has_statistics() && other.has_statistics();
        add_squares((&mut self.squares, &self.contents), (&other.squares, &other.contents));
        add(&mut self.contents, &other.contents);
        add(self.moments.as_flattened_mut(), other.moments.as_flattened());
        add(&mut self.cross_moments, &other.cross_moments);
        self.entries += other.entries;
        self.squared_weights += other.squared_weights;
        self.weights = if has_statistics { self.weights + other.weights } else { 0.0 };
        true
    }

    fn has_statistics(&self) -> bool {
        let is_flow = |mut cell: usize| {
            self.axes.iter().any(|axis| {
                let bin = cell % (axis.bins + 2);
                cell /= axis.bins + 2;
                bin == 0 || bin > axis.bins
            })
        };
        let mut cells = self.contents.iter().enumerate();
        self.weights != 0.0 || cells.all(|(cell, &content)| content == 0.0 || is_flow(cell))
    }
}

fn add(sums: &mut [f64], more: &[f64]) {
    sums.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
}

/// Each comes with the sums of the weights, which stand in for squares that were not kept.
fn add_squares(
    (own, own_weights): (&mut Vec<f64>, &[f64]),
    (theirs, their_weights): (&[f64], &[f64]),
) {
    if own.is_empty() && !theirs.is_empty() {
        *own = own_weights.iter().map(|weight| weight.abs()).collect();
    }
    let more = if theirs.is_empty() { their_weights } else { theirs };
    own.iter_mut().zip(more).for_each(|(sum, more)| *sum += more.abs());
}
