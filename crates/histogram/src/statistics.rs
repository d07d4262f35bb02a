//! The sums that a histogram's means and standard deviations come from.

use serde::{Deserialize, Serialize};

/// The pairs of axes that [`Statistics::products`] is about.
pub(crate) const PAIRS: [(usize, usize); 3] = [(0, 1), (0, 2), (1, 2)];

/// The sums over a histogram's entries that ROOT's `GetStats` returns.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Statistics {
    pub weights: f64,
    pub squared_weights: f64,
    /// For each axis, and for a profile's values: their weighted sum, and that of their squares.
    pub moments: Vec<[f64; 2]>,
    /// The weighted sums of xy, xz and yz, where it has those axes.
    pub products: [f64; 3],
}

impl Statistics {
    /// Makes the statistics of no entries, for `num_values` values in each.
    pub fn zero(num_values: usize) -> Self {
        Self { moments: vec![[0.0; 2]; num_values], ..Self::default() }
    }

    /// Adds an entry, or a cell. The first `num_axes` of the values are on the axes.
    #[inline]
    pub(crate) fn add_entry(&mut self, values: &[f64], num_axes: usize, weight: f64, square: f64) {
        self.weights += weight;
        self.squared_weights += square;
        for ([first, second], value) in self.moments.iter_mut().zip(values) {
            *first += weight * value;
            *second += weight * value * value;
        }
        for (sum, (one, other)) in self.products.iter_mut().zip(PAIRS) {
            if other < num_axes {
                *sum += weight * values[one] * values[other];
            }
        }
    }

    /// Adds the statistics of another histogram, with its weights times `factor`.
    pub fn add(&mut self, other: &Self, factor: f64) {
        self.weights += factor * other.weights;
        self.squared_weights += factor * factor * other.squared_weights;
        let sums = self.moments.as_flattened_mut().iter_mut().chain(&mut self.products);
        let terms = other.moments.as_flattened().iter().chain(&other.products);
        sums.zip(terms).for_each(|(sum, term)| *sum += factor * term);
    }

    pub(crate) fn scaled(&self, factor: f64) -> Self {
        let mut scaled = Self::zero(self.moments.len());
        scaled.add(self, factor);
        scaled
    }
}
