//! The labels of an axis's bins.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};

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
