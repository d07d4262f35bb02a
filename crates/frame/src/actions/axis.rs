//! The axes of histograms, as plans and partials give them.

use serde::{Deserialize, Serialize};
use skirret_histogram::Axis;

use crate::{Error, Result};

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

    /// One whose limits are yet to be found has those of no values.
    pub(crate) fn axis(&self) -> Axis {
        match self {
            Self::Fixed(edges) => edges.axis(),
            Self::Automatic { bins } => Axis::covering(*bins, None),
        }
    }
}

/// All of an axis that decides which bin a value is in.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Edges {
    bins: usize,
    low: f64,
    high: f64,
    /// Empty if the bins are equal.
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
