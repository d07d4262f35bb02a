//! Puts the entries of a histogram's buffer into its bins.
//!
//! ROOT keeps the first entries of a histogram without limits aside, and saves it like that.

use super::{Axis, Histogram, covering_limits};

/// ROOT gives up on an axis that would have to double more often than this.
const MOST_DOUBLINGS: usize = 64;

impl Axis {
    pub(super) fn has_limits(&self) -> bool {
        self.low < self.high
    }

    fn width(&self) -> f64 {
        (self.high - self.low) / self.bins as f64
    }

    /// Bin 0 is the underflow. NaN goes to the overflow.
    fn bin_of(&self, value: f64) -> usize {
        if value >= self.high || value.is_nan() {
            return self.bins + 1;
        }
        if !self.edges.is_empty() {
            return self.edges.partition_point(|&edge| edge <= value);
        }
        // Scaling may misplace a value next to an edge, so a comparison with that edge decides.
        let nearest = ((value - self.low) / self.width()).round().clamp(0.0, self.bins as f64);
        nearest as usize + usize::from(value >= self.low + nearest * self.width())
    }

    /// The axis after it has doubled until it holds `value`, if it can and must.
    fn extended_to(&self, value: f64) -> Option<Self> {
        let holds_it = |low: f64, high: f64| (low..high).contains(&value);
        if !self.can_extend || !self.edges.is_empty() || holds_it(self.low, self.high) {
            return None;
        }
        let doubled = |&(low, high): &(f64, f64)| match value < low {
            true => Some((low - (high - low), high)),
            false => Some((low, high + (high - low))),
        };
        let mut limits = std::iter::successors(Some((self.low, self.high)), doubled);
        let (low, high) = limits.by_ref().take(MOST_DOUBLINGS).find(|&(a, b)| holds_it(a, b))?;
        Some(Self { low, high, ..self.clone() })
    }
}

impl Histogram {
    /// Empties the buffer into the bins, as ROOT does at its first look at them.
    pub fn flush(&mut self) {
        let buffer = std::mem::take(&mut self.buffer);
        let entry_len = 1 + self.moments.len();
        for axis_idx in 0..self.axes.len() {
            let values = buffer.chunks_exact(entry_len).map(|entry| entry[1 + axis_idx]);
            let finite = values.filter(|value| value.is_finite());
            let extremes = finite.clone().reduce(f64::min).zip(finite.reduce(f64::max));
            extremes.into_iter().for_each(|(min, max)| self.cover(axis_idx, min, max));
        }
        buffer.chunks_exact(entry_len).for_each(|entry| self.fill(entry[0], &entry[1..]));
    }

    /// Fits an axis to the values from `min` to `max`, as far as it may change.
    fn cover(&mut self, axis_idx: usize, min: f64, max: f64) {
        let axis = &mut self.axes[axis_idx];
        if !axis.has_limits() {
            (axis.low, axis.high) = covering_limits(axis.bins, min, max);
        }
        for value in [min, max] {
            if let Some(wider) = self.axes[axis_idx].extended_to(value) {
                self.move_to_axis(axis_idx, wider);
            }
        }
    }

    /// Each bin's sums go to the bin of `wider` that holds its centre.
    fn move_to_axis(&mut self, axis_idx: usize, wider: Axis) {
        let old = &self.axes[axis_idx];
        let stride: usize = self.axes[..axis_idx].iter().map(|axis| axis.bins + 2).product();
        let new_cell = |cell: usize| match cell / stride % (old.bins + 2) {
            flow if flow == 0 || flow > old.bins => cell,
            bin => {
                let centre = old.low + (bin as f64 - 0.5) * old.width();
                cell - bin * stride + wider.bin_of(centre) * stride
            }
        };
        let of_profile =
            self.profile.iter_mut().flat_map(|own| [&mut own.weights, &mut own.squared_weights]);
        for sums in [&mut self.contents, &mut self.squares].into_iter().chain(of_profile) {
            let before = std::mem::replace(sums, vec![0.0; sums.len()]);
            before.iter().enumerate().for_each(|(cell, sum)| sums[new_cell(cell)] += sum);
        }
        self.axes[axis_idx] = wider;
    }

    /// `values` has one for each axis, and then a profile's y.
    fn fill(&mut self, weight: f64, values: &[f64]) {
        let bins = || self.axes.iter().zip(values).map(|(axis, &value)| (axis, axis.bin_of(value)));
        let cell = bins().rev().fold(0, |cell, (axis, bin)| cell * (axis.bins + 2) + bin);
        let is_inside = bins().all(|(axis, bin)| (1..=axis.bins).contains(&bin));
        let (weights, squared_weights) = match &mut self.profile {
            None => (&mut self.contents, &mut self.squares),
            Some(profile) => {
                let y = values[self.axes.len()];
                let [low, high] = profile.limits;
                if low != high && !(low..=high).contains(&y) {
                    return;
                }
                self.contents[cell] += weight * y;
                self.squares[cell] += weight * y * y;
                (&mut profile.weights, &mut profile.squared_weights)
            }
        };
        if weight != 1.0 && squared_weights.is_empty() && !self.options.is_unweighted {
            *squared_weights = weights.iter().map(|sum| sum.abs()).collect();
        }
        weights[cell] += weight;
        squared_weights.get_mut(cell).into_iter().for_each(|sum| *sum += weight * weight);
        self.entries += 1.0;
        if is_inside || self.options.counts_flows {
            self.add_to_statistics(weight, values);
        }
    }

    fn add_to_statistics(&mut self, weight: f64, values: &[f64]) {
        self.weights += weight;
        self.squared_weights += weight * weight;
        for ([first, second], value) in self.moments.iter_mut().zip(values) {
            *first += weight * value;
            *second += weight * value * value;
        }
        for (sum, (one, other)) in self.cross_moments.iter_mut().zip([(0, 1), (0, 2), (1, 2)]) {
            if other < self.axes.len() {
                *sum += weight * values[one] * values[other];
            }
        }
    }
}
