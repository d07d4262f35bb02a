//! The axes of histograms, as plans and partials store them.

use serde::{Deserialize, Serialize};
use skirret_histogram::Axis;

use crate::{Error, Result};

/// An axis in a plan: fixed, or yet to be fitted to the data.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Binning {
    Fixed(Edges),
    /// Limits that cover the values, found in a pass of their own.
    Automatic {
        bins: usize,
    },
}

impl Binning {
    pub(crate) fn bins(&self) -> usize {
        let (Self::Fixed(Edges { bins, .. }) | Self::Automatic { bins }) = self;
        *bins
    }

    /// Returns the axis. An automatic one gets the limits that ROOT chooses for no values.
    pub(crate) fn axis(&self) -> Axis {
        match self {
            Self::Fixed(edges) => edges.axis(),
            Self::Automatic { bins } => Axis::covering(*bins, None),
        }
    }
}

/// The geometry of an axis: all that decides which bin a value falls in.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Edges {
    bins: usize,
    low: f64,
    high: f64,
    /// The bins' edges. Empty if the bins are equal.
    #[serde(default)]
    edges: Vec<f64>,
}

impl Edges {
    pub(crate) fn of(Axis { bins, low, high, edges, .. }: Axis) -> Self {
        Self { bins, low, high, edges }
    }

    pub(crate) fn axis(&self) -> Axis {
        Axis { edges: self.edges.clone(), ..Axis::even(self.bins, self.low, self.high) }
    }
}

pub(super) fn checked<T>(outcome: skirret_histogram::Result<T>) -> Result<T> {
    outcome.map_err(|cause| Error::Invalid(cause.to_string()))
}
