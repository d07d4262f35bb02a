//! What each action computes from a task's batches, and how those results merge.

mod axis;
mod histogram;
mod summary;
mod take;

use std::ops::Range;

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
    Entries(Vec<Range<u64>>),
    Total(Total),
    Extent(Extent),
    Histogram(Histogram),
    Taken(Taken),
}

impl Partial {
    pub(crate) fn new(action: &ActionKind) -> Self {
        match action {
            ActionKind::Count => Self::Count(0),
            ActionKind::Entries => Self::Entries(Vec::new()),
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
    pub(crate) fn add(
        &mut self,
        first_entry: u64,
        num_rows: usize,
        arrays: &[Values],
    ) -> Result<(), String> {
        let doubles = |idx: usize| arrays[idx].cast(DType::F64);
        match self {
            Self::Count(count) => *count += num_rows as u64,
            Self::Entries(runs) => {
                let entries =
                    arrays[0].as_slice::<u32>().iter().map(|&idx| first_entry + u64::from(idx));
                entries.for_each(|entry| match runs.last_mut() {
                    Some(run) if run.end == entry => run.end += 1,
                    _ => runs.push(entry..entry + 1),
                });
            }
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
            (Self::Entries(runs), Self::Entries(later)) => runs.extend(later),
            (Self::Total(total), Self::Total(later)) => total.merge(&later),
            (Self::Extent(extent), Self::Extent(later)) => extent.merge(&later),
            (Self::Histogram(histogram), Self::Histogram(later)) => histogram.merge(&later),
            (Self::Taken(taken), Self::Taken(later)) => taken.merge(later),
            _ => unreachable!("partials of different actions do not merge"),
        }
    }
}
