//! An axis, which places every value as ROOT does.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use skirret_column::{Buffer, search, vectorized};

use crate::{Error, Result};

const MAX_BINS: usize = 1 << 26;

/// Bin 0 is the underflow, and bin `bins + 1` the overflow, where NaN also goes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Axis {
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

    /// The limits that ROOT chooses for values from `min` to `max`: round ones within a margin of
    /// 10%, and at least 1% outside the values.
    pub(crate) fn covering(bins: usize, limits: Option<(f64, f64)>) -> Self {
        let Some((mut min, mut max)) = limits else { return Self::even(bins, 0.0, 1.0) };
        // Beyond this, the axis's own length would overflow.
        (min, max) = (min.clamp(-1e307, 1e307), max.clamp(-1e307, 1e307));
        let least_range = (min.abs() * 1e-10).max(1e-290);
        if max - min < least_range {
            let half = if min == max { least_range.max(1.0) } else { least_range };
            (min, max) = (min - half, max + half);
        }
        let range = max - min;
        // The margin does not reach across zero.
        let from = if min >= 0.0 { (min - 0.1 * range).max(0.0) } else { min - 0.1 * range };
        let to = if max <= 0.0 { (max + 0.1 * range).min(0.0) } else { max + 0.1 * range };
        let (low, high) = round_limits(from, to, bins);
        Self::even(bins, low.min(min - 0.01 * range), high.max(max + 0.01 * range))
    }

    fn even(bins: usize, low: f64, high: f64) -> Self {
        Self { bins, low, high, edges: Vec::new() }
    }
}

/// The outermost multiples of a round step between `from` and `to`.
fn round_limits(from: f64, to: f64, bins: usize) -> (f64, f64) {
    const SLACK: f64 = 1e-4;
    let mut divisions = bins.max(2);
    loop {
        let step = round_step((to - from) / divisions as f64);
        let below = if from < 0.0 { (from / step).ceil() - 1.0 } else { (from / step).floor() };
        let above = (to / step + 1.00001).floor();
        // ROOT takes a finer step where this one would give exactly half the bins.
        if bins > 5 && 2.0 * (above - below) == bins as f64 && divisions < 4 * bins {
            divisions += 1;
            continue;
        }
        let (outer_low, outer_high) = (step * below, step * above);
        let low = if from - outer_low >= SLACK * step { outer_low + step } else { outer_low };
        let high = if outer_high - to >= SLACK * step { outer_high - step } else { outer_high };
        return if low < high { (low, high) } else { (outer_low, outer_high) };
    }
}

/// The least of 1, 2 or 5 times a power of ten that is at least `width`.
fn round_step(width: f64) -> f64 {
    let power = 10f64.powf(width.log10().floor());
    let suffices = |factor: &f64| width / power - 1e-10 <= *factor;
    [1.0, 2.0, 5.0].into_iter().find(suffices).unwrap_or(10.0) * power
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
