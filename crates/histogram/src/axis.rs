//! An axis, which places every value as ROOT does.

use std::ops::{Range, RangeInclusive};

use serde::{Deserialize, Serialize};
use skirret_column::{Buffer, search, vectorized};

use crate::limits::{covering_integers, covering_limits};
use crate::{Labels, Result, require};

const MAX_BINS: usize = 1 << 26;
/// ROOT gives up on an axis that would have to double more often than this.
const MAX_DOUBLINGS: usize = 64;

/// The bins along one dimension. Bin 0 is the underflow, and bin `bins + 1` the overflow, where NaN
/// also goes. Those two are the flows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Axis {
    /// The number of bins, without the flows.
    pub bins: usize,
    /// The lower limit. If it is not below `high`, the limits are yet to be fitted to the values.
    pub low: f64,
    pub high: f64,
    /// The `bins + 1` edges of uneven bins. Empty if the bins are equal.
    pub edges: Vec<f64>,
    pub labels: Labels,
    /// The first and the last bin that `SetRange` selected, if any.
    pub range: Option<(usize, usize)>,
    /// Whether it grows to take in a value beyond its limits, or another label.
    pub can_extend: bool,
    /// Whether its bins stand for their labels, and not for intervals.
    pub is_alphanumeric: bool,
    /// Whether labels never make it alphanumeric.
    pub stays_numeric: bool,
    /// Whether fitted limits must give bins of an integer width.
    pub is_integer: bool,
}

impl Axis {
    /// Makes an axis of equal bins, without validating it.
    pub fn even(bins: usize, low: f64, high: f64) -> Self {
        Self { bins, low, high, ..Self::default() }
    }

    /// Makes the axis that ROOT chooses for values within `limits`, or from 0 to 1 if there are
    /// none.
    pub fn covering(bins: usize, limits: Option<(f64, f64)>) -> Self {
        let (low, high) = limits.map_or((0.0, 1.0), |(min, max)| covering_limits(bins, min, max));
        Self::even(bins, low, high)
    }

    /// Checks the number of bins, and that the limits and edges ascend.
    pub fn validate(&self) -> Result<()> {
        let Self { bins, low, high, .. } = *self;
        self.validate_sizes()?;
        require!(
            self.mean_width().is_normal() && low <= high && self.edges.is_sorted(),
            "a histogram cannot have {bins} bins from {low:?} to {high:?}"
        );
        Ok(())
    }

    pub(crate) fn validate_sizes(&self) -> Result<()> {
        let bins = self.bins;
        require!(
            (1..=MAX_BINS).contains(&bins),
            "a histogram needs from 1 to {MAX_BINS} bins, not {bins}"
        );
        require!(self.edges.is_empty() || self.edges.len() == bins + 1, "an axis has bad edges");
        Ok(())
    }

    /// Whether the limits are set, and need not be fitted to the values.
    pub fn has_limits(&self) -> bool {
        self.low < self.high
    }

    /// Counts the bins, with the two flows.
    pub fn size(&self) -> usize {
        self.bins + 2
    }

    /// Whether `bin` is the underflow or the overflow.
    pub fn is_flow(&self, bin: usize) -> bool {
        bin == 0 || bin > self.bins
    }

    /// Returns the bins of the axis's range, or else all but the flows.
    pub fn shown(&self) -> RangeInclusive<usize> {
        let (first, last) = self.range.unwrap_or((1, self.bins));
        first..=last.min(self.bins + 1)
    }

    pub(crate) fn mean_width(&self) -> f64 {
        (self.high - self.low) / self.bins as f64
    }

    /// Returns the edges of a bin of an uneven axis. None for equal bins, and outside the axis.
    fn stored_edges(&self, bin: i64) -> Option<[f64; 2]> {
        let first = usize::try_from(bin.checked_sub(1)?).ok()?;
        self.edges.get(first..)?.first_chunk().copied()
    }

    /// Returns the position that lies `widths` mean widths above the lower limit.
    fn even_position(&self, widths: f64) -> f64 {
        self.low + widths * self.mean_width()
    }

    /// Returns a bin's lower edge. As in ROOT, bins of the mean width continue beyond the axis.
    pub fn low_edge(&self, bin: i64) -> f64 {
        self.stored_edges(bin).map_or_else(|| self.even_position(bin as f64 - 1.0), |[low, _]| low)
    }

    /// Returns a bin's upper edge, also beyond the axis.
    pub fn up_edge(&self, bin: i64) -> f64 {
        self.stored_edges(bin).map_or_else(|| self.even_position(bin as f64), |[_, high]| high)
    }

    /// Returns a bin's centre, also beyond the axis.
    pub fn centre(&self, bin: i64) -> f64 {
        let between = |[low, high]: [f64; 2]| low + 0.5 * (high - low);
        self.stored_edges(bin).map_or_else(|| self.even_position(bin as f64 - 0.5), between)
    }

    /// Returns a bin's width. Beyond the axis it is the mean width.
    pub fn width(&self, bin: i64) -> f64 {
        self.stored_edges(bin).map_or_else(|| self.mean_width(), |[low, high]| high - low)
    }

    /// Whether the two have the same edges, but for rounding.
    pub fn has_bins_of(&self, other: &Self) -> bool {
        let tolerance = 1e-9 * self.mean_width().abs();
        let is_near = |edge: f64, other_edge: f64| (edge - other_edge).abs() <= tolerance;
        let are_even = self.edges.is_empty() && other.edges.is_empty();
        let mut inner = (2..=self.bins as i64).map(|bin| (self.low_edge(bin), other.low_edge(bin)));
        self.bins == other.bins
            && is_near(self.low, other.low)
            && is_near(self.high, other.high)
            && (are_even || inner.all(|(edge, other_edge)| is_near(edge, other_edge)))
    }

    /// Returns the range of the values that are in neither flow.
    pub(crate) fn inside(&self) -> Range<f64> {
        // Rounding may put the last edge a little off `high`.
        self.low..self.up_edge(self.bins as i64).min(self.high)
    }

    /// Finds the bin of a value. A bin includes its lower edge.
    pub fn bin_of(&self, value: f64) -> usize {
        match self.edges.is_empty() {
            true => (self.even_finder()(value) as usize).min(self.bins + 1),
            false => self.edges.partition_point(|&edge| edge <= value || value.is_nan()),
        }
    }

    /// Like [`Self::bin_of`] for many values, with vector instructions.
    pub fn bins_of(&self, values: &[f64]) -> Buffer<u32> {
        if !self.edges.is_empty() {
            return search(&self.edges, values);
        }
        let find = self.even_finder();
        vectorized!(Buffer::collect(values.iter().map(|&value| find(value))))
    }

    /// Returns a function that finds a value's bin among equal ones. It has no branch, so it
    /// vectorises. Scaling alone misplaces values next to an edge, so it only finds the nearest
    /// edge, and a comparison with that edge decides.
    #[inline(always)]
    pub(crate) fn even_finder(&self) -> impl Fn(f64) -> u32 {
        // Adding this rounds to a whole number, and leaves that in the lowest bits.
        const ROUNDER: f64 = (1u64 << 52) as f64;
        let Self { low, high, .. } = *self;
        let last = self.bins as f64;
        let width = self.mean_width();
        let scale = 1.0 / width;
        let lesser = |a: f64, b: f64| if a < b { a } else { b };
        #[inline(always)]
        move |value| {
            let position = lesser((value - low) * scale, last);
            let nearest = if position > 0.0 { position } else { 0.0 } + ROUNDER;
            let edge = lesser(low + (nearest - ROUNDER) * width, high);
            (nearest + if value < edge { 0.0 } else { 1.0 }).to_bits() as u32
        }
    }

    /// Returns an axis with these settings and the bins of `other`, without labels or a range.
    pub fn with_bins_of(&self, other: Self) -> Self {
        let Self { can_extend, is_alphanumeric, stays_numeric, is_integer, .. } = *self;
        let (labels, range) = Default::default();
        Self { labels, range, can_extend, is_alphanumeric, stays_numeric, is_integer, ..other }
    }

    /// Returns the axis with the limits that ROOT chooses for values from `min` to `max`.
    pub fn fitted(&self, min: f64, max: f64) -> Self {
        let (bins, (low, high)) = match self.is_integer {
            true => covering_integers(self.bins, min, max),
            false => (self.bins, covering_limits(self.bins, min, max)),
        };
        Self { bins, low, high, edges: Vec::new(), ..self.clone() }
    }

    /// Returns the axis doubled in length until it holds `value`. None if it already does, or never
    /// would.
    pub(crate) fn extended_to(&self, value: f64) -> Option<Self> {
        let holds_it = |&(low, high): &(f64, f64)| (low..high).contains(&value);
        if holds_it(&(self.low, self.high)) {
            return None;
        }
        let doubled = |&(low, high): &(f64, f64)| match value < low {
            true => Some((low - (high - low), high)),
            false => Some((low, high + (high - low))),
        };
        let limits = std::iter::successors(Some((self.low, self.high)), doubled);
        let (low, high) = limits.take(MAX_DOUBLINGS + 1).find(holds_it)?;
        Some(Self { low, high, ..self.clone() })
    }

    /// Returns an axis of just these bins, with their labels. Flows among them stay flows.
    pub fn cropped(&self, bins: &RangeInclusive<usize>) -> Self {
        let first = (*bins.start()).clamp(1, self.bins);
        let last = (*bins.end()).clamp(first, self.bins);
        let mut axis = Self::even(last + 1 - first, self.low_edge(first as i64), self.high);
        if last < self.bins {
            axis.high = self.up_edge(last as i64);
        }
        axis.edges = self.edges.get(first - 1..=last).unwrap_or_default().to_vec();
        for (bin, label) in self.labels.iter().filter(|(bin, _)| (first..=last).contains(bin)) {
            axis.set_label(bin + 1 - first, label);
        }
        axis
    }

    /// Labels a bin. As in ROOT, the axis becomes alphanumeric once each of its bins has a label.
    pub fn set_label(&mut self, bin: usize, label: &str) {
        let is_new = self.labels.of(bin).is_none();
        self.labels.set(bin, label);
        if is_new && self.labels.len() == self.bins {
            self.become_alphanumeric();
        }
    }

    /// Whether the axis's values mean nothing, and so count as zero in the statistics.
    pub(crate) fn is_of_categories(&self) -> bool {
        self.can_extend && !self.labels.is_empty()
    }

    pub(crate) fn become_alphanumeric(&mut self) {
        if !self.stays_numeric {
            self.is_alphanumeric = true;
            self.can_extend = true;
        }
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
            let edge = |idx: usize| (low + idx as f64 * axis.mean_width()).min(axis.high);
            let edges: Vec<f64> = (0..=bins).map(edge).collect();
            let near = edges.iter().flat_map(|edge| [edge.next_down(), *edge, edge.next_up()]);
            let probes: Vec<f64> = near.chain([f64::NAN, f64::INFINITY, f64::MIN, axis.high]).collect();
            let search = |probe: &f64| edges.partition_point(|edge| probe >= edge || probe.is_nan()) as u32;
            let expected: Vec<u32> = probes.iter().map(search).collect();
            prop_assert_eq!(&*axis.bins_of(&probes), &expected);
            prop_assert_eq!(&*at_baseline(|| axis.bins_of(&probes)), &expected);
            prop_assert!(probes.iter().map(|&probe| axis.bin_of(probe) as u32).eq(expected));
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
