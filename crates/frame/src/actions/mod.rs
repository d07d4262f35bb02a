//! What each action computes from a task's batches, and how those results merge.

mod axis;
mod histogram;
mod summary;
mod take;

pub use axis::Axis;
pub use histogram::Histogram;
use serde::{Deserialize, Serialize};
use skirret_column::{DType, Values};
pub use summary::{Extent, Total};
pub use take::Taken;

use crate::{ActionKind, Binning};

/// One action's result for some of the entries.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Partial {
    Count(u64),
    Total(Total),
    Extent(Extent),
    Histogram(Histogram),
    Taken(Taken),
}

impl Partial {
    pub(crate) fn new(action: &ActionKind) -> Self {
        match action {
            ActionKind::Count => Self::Count(0),
            ActionKind::Total { .. } => Self::Total(Total::default()),
            ActionKind::Extent { finite_only, .. } => Self::Extent(Extent::new(*finite_only)),
            ActionKind::Histogram { binning: Binning::Fixed(axis), weight, .. } => {
                Self::Histogram(Histogram::new(*axis, weight.is_some()))
            }
            ActionKind::Take { column, wanted: Some((dtype, depth)) } => {
                Self::Taken(Taken::new(column.clone(), *dtype, *depth))
            }
            _ => unreachable!("{action:?} is completed before it runs"),
        }
    }

    pub(crate) fn num_bins(action: &ActionKind) -> usize {
        if let ActionKind::Histogram { binning, .. } = action { binning.bins() } else { 0 }
    }

    /// Takes in one batch, or says why it cannot.
    pub(crate) fn add(&mut self, num_rows: usize, arrays: &[Values]) -> Result<(), String> {
        let doubles = |idx: usize| arrays[idx].cast(DType::F64);
        match self {
            Self::Count(count) => *count += num_rows as u64,
            Self::Total(total) => total.add(doubles(0).as_slice()),
            Self::Extent(extent) => extent.add(doubles(0).as_slice()),
            Self::Histogram(histogram) if arrays.len() == 1 => {
                histogram.fill(doubles(0).as_slice())
            }
            Self::Histogram(histogram) => {
                histogram.fill_weighted(doubles(0).as_slice(), doubles(1).as_slice())
            }
            Self::Taken(taken) => return taken.add(arrays),
        }
        Ok(())
    }

    /// Takes in the result of the same action for the entries that follow.
    pub(crate) fn merge(&mut self, later: Self) {
        match (self, later) {
            (Self::Count(count), Self::Count(later)) => *count += later,
            (Self::Total(total), Self::Total(later)) => total.merge(&later),
            (Self::Extent(extent), Self::Extent(later)) => extent.merge(&later),
            (Self::Histogram(histogram), Self::Histogram(later)) => histogram.merge(&later),
            (Self::Taken(taken), Self::Taken(later)) => taken.merge(later),
            _ => unreachable!("partials of different actions do not merge"),
        }
    }
}
