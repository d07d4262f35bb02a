//! `Histo1D` and its kin, and profiles.

use std::borrow::Cow;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use skirret_column::Values;
use skirret_histogram::{
    Axis, BatchStatistics, BinMemo, FILLED_TOGETHER, Histogram as Sums, Profile,
};

use super::axis::checked;
use super::{Binning, Edges};
use crate::{Accumulator, Batch, Error, Input, Partial, Result, Value, register};

/// A histogram or a profile. A column beyond those that it needs holds weights.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Histogram {
    pub axes: Vec<Binning>,
    /// The limits of a profile's values, which apply unless they are equal. A profile takes one
    /// more column than it has axes. None for a plain histogram.
    profile: Option<[f64; 2]>,
}
register!(Histogram);

impl Histogram {
    /// Counts the input columns other than the weights.
    fn num_values(&self) -> usize {
        self.axes.len() + usize::from(self.profile.is_some())
    }

    /// Whether it can be [updated together](update_together): it has weights and is no profile.
    pub(crate) fn may_go_together(&self, num_columns: usize) -> bool {
        self.profile.is_none() && num_columns > self.axes.len()
    }

    fn core_axes(&self) -> Vec<Axis> {
        self.axes.iter().map(Binning::axis).collect()
    }
}

impl Accumulator for Histogram {
    const KIND: &str = "histogram";
    type Partial = Filled;

    fn input(&self) -> Input<'_> {
        Input::Numbers(self.num_values()..=self.num_values() + 1)
    }

    fn check(&self) -> Result<()> {
        if self.axes.is_empty() || self.num_values() > 3 {
            return Err(Error::Invalid("a histogram has one to three dimensions".into()));
        }
        let axes = self.core_axes();
        checked(axes.iter().try_for_each(Axis::validate))?;
        checked(Sums::count_cells(&axes)).map(drop)
    }

    fn num_bins(&self) -> usize {
        self.axes.iter().fold(1, |cells, axis| cells.saturating_mul(axis.bins().saturating_add(2)))
    }

    fn start(&self, columns: &[String]) -> Filled {
        let mut sums = Sums::new(self.core_axes(), self.profile).expect("it was checked");
        if columns.len() > self.num_values() {
            sums.squares = Some(vec![0.0; sums.num_cells()]);
        }
        Filled::new(sums)
    }

    fn update(&self, filled: &mut Filled, batch: &mut Batch) -> Result<()> {
        filled.add(batch.arrays, batch.derived);
        Ok(())
    }

    fn close(&self, filled: &mut Filled) {
        filled.sums.add_statistics(&mut filled.statistics);
    }

    fn merge(&self, filled: &mut Filled, later: Filled) {
        filled.sums.merge_batches(&later.sums);
    }

    fn finish(&self, Filled { mut sums, .. }: Filled) -> Value {
        sums.end_batches();
        Value::Histogram(sums.into())
    }

    fn fits(&self, Filled { sums, .. }: &Filled, columns: &[String]) -> bool {
        sums.axes == self.core_axes()
            && sums.profile.is_some() == self.profile.is_some()
            && sums.squares.is_some() == (columns.len() > self.num_values())
    }
}

/// A histogram that is being filled by batches. It is serialised as a [`Packed`].
pub(crate) struct Filled {
    sums: Sums,
    statistics: BatchStatistics,
}

impl Filled {
    fn new(sums: Sums) -> Self {
        Self { sums, statistics: BatchStatistics::default() }
    }

    pub(crate) fn add(&mut self, columns: &[Values], derived: &mut BinMemo) {
        self.sums.fill_batch(columns, derived, &mut self.statistics);
    }
}

/// Updates histograms that differ only in their weights, which finds each value's bin just once.
/// The batch holds the common values, and then the weights of each.
pub(crate) fn update_together(partials: [&mut Partial; FILLED_TOGETHER], batch: &mut Batch) {
    let (values, weights) = batch.arrays.split_last_chunk().expect("each has weights");
    let histograms = partials.map(|partial| {
        let Filled { sums, statistics } = partial.get::<Histogram>().expect("it is a histogram");
        (sums, statistics)
    });
    skirret_histogram::fill_together(histograms, values, weights, batch.derived);
}

/// All that batches change in a histogram, in the layout that the server's protocol fixes.
#[derive(Serialize, Deserialize)]
struct Packed<'a> {
    axes: Vec<Edges>,
    entries: u64,
    weights: Cow<'a, [f64]>,
    /// The sums of squared weights. Empty if every weight is one.
    squares: Cow<'a, [f64]>,
    moments: [[f64; 2]; 3],
    products: [f64; 3],
    profile: Option<ProfileOnWire<'a>>,
}

/// A profile's limits, and its sums and its squares.
type ProfileOnWire<'a> = ([f64; 2], [Cow<'a, [f64]>; 2]);

impl Serialize for Filled {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        let sums = &self.sums;
        let statistics = &sums.kept_statistics;
        let packed = Packed {
            axes: sums.axes.iter().cloned().map(Edges::of).collect(),
            entries: sums.entries as u64,
            weights: sums.weights[..].into(),
            squares: sums.squares.as_deref().unwrap_or_default().into(),
            moments: std::array::from_fn(|idx| {
                statistics.moments.get(idx).copied().unwrap_or_default()
            }),
            products: statistics.products,
            profile: sums.profile.as_ref().map(|profile| {
                (profile.limits, [profile.sums[..].into(), profile.squares[..].into()])
            }),
        };
        packed.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Filled {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        let packed = Packed::deserialize(deserializer)?;
        let mut sums = Sums {
            axes: packed.axes.iter().map(Edges::axis).collect(),
            entries: packed.entries as f64,
            weights: packed.weights.into(),
            squares: Some(packed.squares.into_owned()).filter(|squares| !squares.is_empty()),
            profile: packed.profile.map(|(limits, [sums, squares])| Profile {
                sums: sums.into(),
                squares: squares.into(),
                limits,
                ..Profile::default()
            }),
            ..Sums::default()
        };
        sums.kept_statistics.moments = packed.moments.into_iter().take(sums.num_values()).collect();
        sums.kept_statistics.products = packed.products;
        sums.validate().map(|()| Self::new(sums)).map_err(D::Error::custom)
    }
}
