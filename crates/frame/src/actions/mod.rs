//! What each action computes from a task's batches, and how those results merge.

mod axis;
mod histogram;
mod summary;
mod take;

use std::mem::discriminant;
use std::ops::Range;

pub use axis::Axis;
pub use histogram::Histogram;
use serde::{Deserialize, Serialize};
use skirret_column::{DType, Values};
use skirret_scan::Slice;
pub use summary::{Extent, IntegerExtent, Moments, Total};
pub use take::Taken;

use crate::{Action, ActionKind};

/// One action's result for some of the entries.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Partial {
    Count(u64),
    Entries(Entries),
    Total(Total),
    ExactTotal(i128),
    Extent(Extent),
    Moments(Moments),
    Histogram(Histogram),
    /// For each batch, its columns.
    Kept(Vec<Vec<Vec<f64>>>),
    Taken(Taken),
    // The order of the variants is part of the server's protocol.
    ExactExtent(IntegerExtent),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Entries {
    pub runs: Vec<Range<u64>>,
    /// The stored columns that the action names, if a server has sent them.
    #[serde(skip)]
    pub stored: Option<Vec<Slice>>,
}

impl Partial {
    pub(crate) fn new(action: &Action) -> Self {
        match &action.kind {
            ActionKind::Count => Self::Count(0),
            ActionKind::Entries { .. } => Self::Entries(Entries::default()),
            ActionKind::Total => Self::Total(Total::default()),
            ActionKind::ExactTotal => Self::ExactTotal(0),
            ActionKind::Extent { finite_only } => Self::Extent(Extent::new(*finite_only)),
            ActionKind::ExactExtent => Self::ExactExtent(IntegerExtent::default()),
            ActionKind::Moments => Self::Moments(Moments::new()),
            ActionKind::Histogram { axes, profile } => {
                Self::Histogram(Histogram::new(axes, *profile, action.columns.len()))
            }
            ActionKind::Keep => Self::Kept(Vec::new()),
            ActionKind::Take { wanted, .. } => Self::Taken(Taken::new(
                action.columns[0].clone(),
                wanted.clone().expect("booking fills it in"),
            )),
        }
    }

    pub(crate) fn num_bins(action: &ActionKind) -> usize {
        if let ActionKind::Histogram { axes, .. } = action { Histogram::num_cells(axes) } else { 0 }
    }

    /// Whether one that comes from elsewhere has the form that `action` gives.
    pub(crate) fn is_of(&self, action: &Action) -> bool {
        match (self, &Self::new(action)) {
            (Self::Histogram(own), Self::Histogram(empty)) => own.is_like(empty),
            (Self::Taken(own), Self::Taken(empty)) => own.is_like(empty),
            (Self::Kept(batches), Self::Kept(_)) => batches.iter().all(|columns| {
                columns.len() == action.columns.len()
                    && columns.iter().all(|column| column.len() == columns[0].len())
            }),
            (own, empty) => discriminant(own) == discriminant(empty),
        }
    }

    /// About what its rows take, if it has any.
    pub(crate) fn row_bytes(&self) -> usize {
        match self {
            Self::Entries(entries) => 8 * entries.runs.len(),
            Self::Kept(batches) => batches.iter().flatten().map(|column| 8 * column.len()).sum(),
            Self::Taken(taken) => taken.num_bytes(),
            _ => 0,
        }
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
            Self::Entries(Entries { runs, .. }) => {
                let entries =
                    arrays[0].as_slice::<u32>().iter().map(|&idx| first_entry + u64::from(idx));
                entries.for_each(|entry| match runs.last_mut() {
                    Some(run) if run.end == entry => run.end += 1,
                    _ => runs.push(entry..entry + 1),
                });
            }
            Self::Total(total) => total.add(doubles(0).as_slice()),
            Self::Extent(extent) => extent.add(doubles(0).as_slice()),
            Self::ExactTotal(total) if arrays[0].dtype() == DType::U64 => {
                *total += arrays[0]
                    .as_slice::<u64>()
                    .iter()
                    .map(|&number| i128::from(number))
                    .sum::<i128>();
            }
            Self::ExactTotal(total) => {
                *total += arrays[0]
                    .cast(DType::I64)
                    .as_slice::<i64>()
                    .iter()
                    .map(|&number| i128::from(number))
                    .sum::<i128>();
            }
            Self::ExactExtent(extent) => extent.add(&arrays[0]),
            Self::Moments(moments) => {
                let weights = (arrays.len() > 1).then(|| doubles(1));
                moments.add(doubles(0).as_slice(), weights.as_ref().map(Values::as_slice));
            }
            Self::Histogram(histogram) => histogram.fill((0..arrays.len()).map(doubles).collect()),
            Self::Kept(batches) => batches
                .push((0..arrays.len()).map(|idx| doubles(idx).as_slice().to_vec()).collect()),
            Self::Taken(taken) => return taken.add(arrays),
        }
        Ok(())
    }

    /// The result of `action`, from the values that were kept in its place.
    pub(crate) fn replayed(&self, action: &Action) -> Self {
        let (Self::Kept(batches), Self::Histogram(mut histogram)) = (self, Self::new(action))
        else {
            unreachable!("values are kept for histograms")
        };
        batches.iter().for_each(|batch| {
            histogram.fill(batch.iter().map(|column| column[..].into()).collect())
        });
        Self::Histogram(histogram)
    }

    /// Those of the same actions, for some entries and for the ones that follow.
    pub fn merged(mut earlier: Vec<Self>, later: Vec<Self>) -> Vec<Self> {
        earlier.iter_mut().zip(later).for_each(|(earlier, later)| earlier.merge(later));
        earlier
    }

    /// Takes in the result of the same action for the entries that follow.
    pub(crate) fn merge(&mut self, later: Self) {
        match (self, later) {
            (Self::Count(count), Self::Count(later)) => *count += later,
            (Self::Entries(entries), Self::Entries(later)) => {
                entries.runs.extend(later.runs);
                entries.stored = None;
            }
            (Self::Total(total), Self::Total(later)) => total.merge(&later),
            (Self::ExactTotal(total), Self::ExactTotal(later)) => *total += later,
            (Self::ExactExtent(extent), Self::ExactExtent(later)) => extent.merge(later),
            (Self::Moments(moments), Self::Moments(later)) => moments.merge(&later),
            (Self::Extent(extent), Self::Extent(later)) => extent.merge(&later),
            (Self::Histogram(histogram), Self::Histogram(later)) => histogram.merge(&later),
            (Self::Kept(batches), Self::Kept(later)) => batches.extend(later),
            (Self::Taken(taken), Self::Taken(later)) => taken.merge(later),
            _ => unreachable!("partials of different actions do not merge"),
        }
    }
}
