//! How busy each kind of resource is over time, in bins that widen as the run grows.

use serde::Serialize;

use crate::Resource;

const MAX_BINS: usize = 256;

/// A histogram over time of the work of each kind of resource.
#[derive(Debug, Serialize)]
pub struct Timeline {
    pub bin_seconds: f64,
    /// For each of [`Resource::ALL`], the seconds of work per unit in each bin.
    pub busy: Vec<Vec<f64>>,
}

impl Timeline {
    pub(crate) fn new(least_seconds: f64) -> Self {
        let busy = vec![vec![0.0; MAX_BINS]; Resource::ALL.len()];
        Self { bin_seconds: least_seconds / MAX_BINS as f64, busy }
    }

    /// Records that one unit was busy from `start` to `end`. `fraction` is 1 over the unit count.
    pub(crate) fn add(&mut self, resource: Resource, fraction: f64, start: f64, end: f64) {
        while end >= self.bin_seconds * MAX_BINS as f64 {
            self.bin_seconds *= 2.0;
            for bins in &mut self.busy {
                *bins = bins.chunks(2).map(|pair| pair[0] + pair[1]).collect();
                bins.resize(MAX_BINS, 0.0);
            }
        }
        let width = self.bin_seconds;
        let bins = &mut self.busy[resource as usize];
        let touched = bins
            .iter_mut()
            .enumerate()
            .take((end / width) as usize + 1)
            .skip((start / width) as usize);
        for (idx, bin) in touched {
            let from = idx as f64 * width;
            let to = (idx + 1) as f64 * width;
            *bin += fraction * (end.min(to) - start.max(from)).max(0.0);
        }
    }
}
