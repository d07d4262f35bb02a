//! Finds the bins of labels, and grows, trims and reorders the axes that have them.

use std::collections::HashMap;

use crate::regroup::BinMap;
use crate::{Axis, Histogram, Labels, Result};

impl Histogram {
    /// Returns the bin of a label. A new label gets the next bin if the axis is alphanumeric, and
    /// else None.
    pub fn bin_for_label(&mut self, axis_idx: usize, label: &str) -> Result<Option<usize>> {
        let axis = &mut self.axes[axis_idx];
        if let Some(bin) = axis.labels.bin_of(label) {
            return Ok(Some(bin));
        }
        if axis.labels.is_empty() || axis.labels.len() >= axis.bins {
            axis.become_alphanumeric();
        }
        if !axis.is_alphanumeric {
            return Ok(None);
        }
        if !axis.has_limits() {
            axis.low = 0.0;
            axis.high = axis.bins as f64;
        }
        let bin = axis.labels.len() + 1;
        if bin > axis.bins {
            self.inflate(axis_idx)?;
        }
        self.axes[axis_idx].labels.set(bin, label);
        Ok(Some(bin))
    }

    /// Gives an axis twice as many bins, for more labels. As in ROOT, its flows are emptied.
    pub fn inflate(&mut self, axis_idx: usize) -> Result<()> {
        let old = &self.axes[axis_idx];
        let high = old.low + 2.0 * (old.high - old.low);
        let wider =
            Axis { bins: 2 * old.bins, high, edges: Vec::new(), range: None, ..old.clone() };
        let bin_map = BinMap::new(axis_idx, old, |bin| (!old.is_flow(bin)).then_some(bin));
        self.move_bins(axis_idx, wider, bin_map)
    }

    /// Cuts an axis off after its last label.
    pub fn deflate(&mut self, axis_idx: usize) -> Result<()> {
        let old = &self.axes[axis_idx];
        let Some((last, _)) = old.labels.iter().next_back() else { return Ok(()) };
        let shorter =
            Axis { labels: old.labels.clone(), ..old.with_bins_of(old.cropped(&(1..=last))) };
        let bin_map = BinMap::new(axis_idx, old, |bin| Some(bin.min(shorter.bins + 1)));
        self.move_bins(axis_idx, shorter, bin_map)
    }

    /// Rearranges the first bins of an axis, with their labels. `order` has the old number of each.
    pub fn reorder(&mut self, axis_idx: usize, order: &[usize]) -> Result<()> {
        let old = &self.axes[axis_idx];
        let new_bins: HashMap<usize, usize> = order.iter().copied().zip(1..).collect();
        let new_bin = |bin| new_bins.get(&bin).copied().unwrap_or(bin);
        let mut sorted = Axis { labels: Labels::default(), ..old.clone() };
        old.labels.iter().for_each(|(bin, label)| sorted.labels.set(new_bin(bin), label));
        let bin_map = BinMap::new(axis_idx, old, |bin| Some(new_bin(bin).min(old.bins + 1)));
        self.move_bins(axis_idx, sorted, bin_map)
    }
}
