//! The labels of an axis's bins.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};

use crate::regroup::BinMap;
use crate::{Axis, Histogram, Result};

/// A map between bins and labels, in both directions.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Labels {
    by_bin: BTreeMap<usize, String>,
    /// The first bin that has each label.
    bins: HashMap<String, usize>,
}

impl Labels {
    /// Whether no bin has a label.
    pub fn is_empty(&self) -> bool {
        self.by_bin.is_empty()
    }

    /// Counts the bins that have a label.
    pub fn len(&self) -> usize {
        self.by_bin.len()
    }

    /// Lists the labelled bins and their labels, in the order of the bins.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (usize, &str)> {
        self.by_bin.iter().map(|(&bin, label)| (bin, &**label))
    }

    /// Returns the label of a bin, if it has one.
    pub fn of(&self, bin: usize) -> Option<&str> {
        self.by_bin.get(&bin).map(String::as_str)
    }

    /// Returns the first bin with this label, if any.
    pub fn bin_of(&self, label: &str) -> Option<usize> {
        self.bins.get(label).copied()
    }

    /// Labels a bin, replacing any earlier label. Several bins may have the same one.
    pub fn set(&mut self, bin: usize, label: &str) {
        if let Some(replaced) = self.by_bin.insert(bin, label.into()) {
            self.bins.remove(&replaced);
            let duplicate =
                self.iter().find(|(_, other)| *other == replaced).map(|(duplicate, _)| duplicate);
            self.bins.extend(duplicate.map(|duplicate| (replaced, duplicate)));
        }
        let first = self.bins.entry(label.into()).or_insert(bin);
        *first = bin.min(*first);
    }
}

impl Axis {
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

    fn become_alphanumeric(&mut self) {
        if !self.stays_numeric {
            self.is_alphanumeric = true;
            self.can_extend = true;
        }
    }
}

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
