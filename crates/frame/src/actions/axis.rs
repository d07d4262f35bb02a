//! An axis, which places every value as ROOT does.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use skirret_column::{Buffer, search, vectorized};
use skirret_scan::covering_limits;

use crate::{Error, Result};

const MAX_BINS: usize = 1 << 26;

#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Binning {
    Fixed(Axis),
    /// Limits that cover the values, found in a pass of their own.
    Automatic {
        bins: usize,
    },
}

impl Binning {
    pub(crate) fn bins(&self) -> usize {
        let (Self::Fixed(Axis { bins, .. }) | Self::Automatic { bins }) = self;
        *bins
    }
}

/// Bin 0 is the underflow, and bin `bins + 1` the overflow, where NaN also goes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Axis {
    pub bins: usize,
    pub low: f64,
    pub high: f64,
    /// Empty if the bins are equal.
    #[serde(default)]
    pub edges: Vec<f64>,
}

impl Axis {
    pub(crate) fn validate(&self) -> Result<()> {
        let Self { bins, low, high, .. } = *self;
        if !(1..=MAX_BINS).contains(&bins) {
            return Err(Error::Invalid(format!(
                "a histogram needs from 1 to {MAX_BINS} bins, not {bins}"
            )));
        }
        if !self.width().is_normal() || low > high {
            return Err(Error::Invalid(format!(
                "a histogram cannot have {bins} bins from {low:?} to {high:?}"
            )));
        }
        let edges = &self.edges;
        if !(edges.is_empty() || (edges.len() - 1 == bins && edges.is_sorted())) {
            return Err(Error::Invalid("an axis has bad edges".into()));
        }
        Ok(())
    }

    fn width(&self) -> f64 {
        (self.high - self.low) / self.bins as f64
    }

    /// The values that are in neither flow.
    pub(super) fn inside(&self) -> Range<f64> {
        // Rounding may put the last edge a little off `high`.
        let last_edge =
            self.edges.last().copied().unwrap_or(self.low + self.bins as f64 * self.width());
        self.low..last_edge.min(self.high)
    }

    /// Scaling alone misplaces values next to an edge. So it only finds the nearest edge, and a
    /// comparison with that edge decides.
    pub(super) fn bins_of(&self, values: &[f64]) -> Buffer<u32> {
        if !self.edges.is_empty() {
            return search(&self.edges, values);
        }
        // Adding this rounds to a whole number, and leaves that in the lowest bits.
        const ROUNDER: f64 = (1u64 << 52) as f64;
        let Self { low, high, .. } = *self;
        let (last, width) = (self.bins as f64, self.width());
        let scale = 1.0 / width;
        let lesser = |a: f64, b: f64| if a < b { a } else { b };
        vectorized! {
            Buffer::collect(values.iter().map(|&value| {
                let position = lesser((value - low) * scale, last);
                let nearest = if position > 0.0 { position } else { 0.0 } + ROUNDER;
                let edge = lesser(low + (nearest - ROUNDER) * width, high);
                (nearest + if value < edge { 0.0 } else { 1.0 }).to_bits() as u32
            }))
        }
    }

    /// The axis that ROOT chooses for values between these limits.
    pub(crate) fn covering(bins: usize, limits: Option<(f64, f64)>) -> Self {
        let (low, high) = limits.map_or((0.0, 1.0), |(min, max)| covering_limits(bins, min, max));
        Self::even(bins, low, high)
    }

    fn even(bins: usize, low: f64, high: f64) -> Self {
        Self { bins, low, high, edges: Vec::new() }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use skirret_column::simd::at_baseline;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn bins_are_those_of_a_search_over_the_edges(bins in 1..300usize, low in -1e3..1e3, range in 1e-3..1e4) {
            let axis = Axis::even(bins, low, low + range);
            let edge = |idx: usize| (low + idx as f64 * axis.width()).min(axis.high);
            let edges: Vec<f64> = (0..=bins).map(edge).collect();
            let near = edges.iter().flat_map(|edge| [edge.next_down(), *edge, edge.next_up()]);
            let probes: Vec<f64> = near.chain([f64::NAN, f64::INFINITY, f64::MIN, axis.high]).collect();
            let search = |probe: &f64| edges.partition_point(|edge| probe >= edge || probe.is_nan()) as u32;
            let expected: Vec<u32> = probes.iter().map(search).collect();
            prop_assert_eq!(&*axis.bins_of(&probes), &expected);
            prop_assert_eq!(&*at_baseline(|| axis.bins_of(&probes)), &expected);
        }

        #[test]
        fn an_automatic_axis_covers_its_values(bins in 1..300usize, a in -1e300..1e300f64, shrink in 0..620i32, gap in 0..20) {
            let min = a * 10f64.powi(-shrink / 2) * 10f64.powi(-shrink / 2);
            let max = min + min.abs() * 10f64.powi(3 - gap);
            let axis = Axis::covering(bins, Some((min, max)));
            prop_assert!(axis.validate().is_ok(), "{axis:?}");
            prop_assert!(axis.bins_of(&[min, max]).iter().all(|&bin| (1..=bins as u32).contains(&bin)), "{axis:?}");
        }
    }
}
