//! The one trait that an action implements. `docs/adding-an-action.md` shows how to add one.

use std::ops::RangeInclusive;

use serde::Serialize;
use serde::de::DeserializeOwned;
use skirret_column::{Array, Type, Values};
use skirret_histogram::{BinMemo, Histogram};
use skirret_scan::{Reader, Source};

use crate::Result;

/// An action, such as a sum or a histogram. The type's fields are its options in a plan.
///
/// # Life cycle
///
/// 1. [`check`](Self::check) validates the options, at booking and again at a server.
/// 2. [`start`](Self::start) makes an empty partial for each task.
/// 3. [`update`](Self::update) adds each of the task's batches, in entry order.
/// 4. [`close`](Self::close) flushes the partial. It may now be cached or sent to another
///    process, where [`fits`](Self::fits) validates it.
/// 5. [`merge`](Self::merge) joins the partials of neighbouring ranges until one is left.
/// 6. [`finish`](Self::finish) turns that one into the user's result.
///
/// A partial must have the same bits wherever its batches end, since that depends on the other
/// actions and on what a cache holds.
pub trait Accumulator: Serialize + DeserializeOwned + Send + Sync + 'static {
    /// The action's name in a serialised plan.
    const KIND: &str;
    /// Whether the partial holds rows, and so grows with the entries.
    const HAS_ROWS: bool = false;

    /// The action's state for a range of entries.
    type Partial: Serialize + DeserializeOwned + Send + Sync + 'static;

    /// Returns the empty partial. `columns` are the names of the input columns.
    fn start(&self, columns: &[String]) -> Self::Partial;

    /// Adds a batch to the partial, which must stay unchanged if this fails.
    fn update(&self, partial: &mut Self::Partial, batch: &mut Batch) -> Result<()>;

    /// Flushes any buffered values into the partial. A second call changes nothing.
    fn close(&self, _partial: &mut Self::Partial) {}

    /// Adds `later`, the partial of the entries that follow. Both are closed.
    fn merge(&self, partial: &mut Self::Partial, later: Self::Partial);

    /// Turns the closed partial of all the entries into the result.
    fn finish(&self, partial: Self::Partial) -> Value;

    /// Declares what each batch must hold: by default, one column of numbers.
    fn input(&self) -> Input<'_> {
        Input::Numbers(1..=1)
    }

    /// Validates the options.
    fn check(&self) -> Result<()> {
        Ok(())
    }

    /// Counts the bins of a partial. Many bins make tasks longer, and a server limits them.
    fn num_bins(&self) -> usize {
        0
    }

    /// Estimates the bytes of a partial's rows, which a server limits.
    fn row_bytes(&self, _partial: &Self::Partial) -> usize {
        0
    }

    /// Whether a deserialised partial has the right shape to be merged and finished safely.
    fn fits(&self, _partial: &Self::Partial, _columns: &[String]) -> bool {
        true
    }
}

/// What an action gets of each batch.
pub enum Input<'a> {
    /// A number of numeric columns. Lists are flattened, and a scalar beside them is repeated.
    Numbers(RangeInclusive<usize>),
    /// One column of integers, flattened.
    Integers,
    /// One column with its lists: the offsets of each level, and then the numbers. Its type in
    /// every file must match the given one, which is None until booking fills it in.
    Nested(Option<&'a Type>),
    /// The positions of the selected rows in the batch.
    /// The action reads the named stored columns itself.
    Rows(&'a [String]),
}

/// The rows of one batch that have passed the filters above an action.
pub struct Batch<'a> {
    /// The number of rows that have passed.
    pub num_rows: usize,
    /// The arrays that the action's [`Input`] asks for.
    pub arrays: &'a [Values],
    /// The number of rows before the filters.
    pub(crate) num_entries: usize,
    pub(crate) first_row: u64,
    pub(crate) source: &'a dyn Source,
    pub(crate) reader: &'a mut dyn Reader,
    pub(crate) derived: &'a mut BinMemo,
}

impl Batch<'_> {
    /// Returns one of the arrays as doubles. The batch's actions share the conversion.
    pub fn doubles(&mut self, array_idx: usize) -> Values {
        self.derived.doubles(&self.arrays[array_idx])
    }
}

/// A finished result, in a form that the bindings turn into Python's values.
pub enum Value {
    None,
    Integer(i128),
    Real(f64),
    /// Becomes a dict.
    Fields(Vec<(&'static str, Value)>),
    Array(Array),
    Histogram(Box<Histogram>),
}
