//! The one trait that an action implements. `docs/adding-an-action.md` shows how to add one.

use std::ops::RangeInclusive;

use serde::Serialize;
use serde::de::DeserializeOwned;
use skirret_column::{Array, Type, Values};
use skirret_histogram::{Derived, Histogram};
use skirret_scan::{Reader, Source};

use crate::Result;

/// A kind of action. The fields of the type are the action's options, as they stand in a plan.
///
/// Each task [starts](Self::start) a partial, and [updates](Self::update) it with each of its
/// batches. It then [closes](Self::close) it. The partials of neighbouring tasks are
/// [merged](Self::merge), on any thread or machine, until one is left. That is
/// [finished](Self::finish), and becomes the user's result.
///
/// A partial must have the same bits wherever its batches end, since that depends on the other
/// actions and on what a cache has.
pub trait Accumulator: Serialize + DeserializeOwned + Send + Sync + 'static {
    /// What plans call it.
    const KIND: &str;
    /// Whether its partial grows with the entries.
    const HAS_ROWS: bool = false;

    /// Its result for some of the entries.
    type Partial: Serialize + DeserializeOwned + Send + Sync + 'static;

    /// The partial of no entries. `columns` are the names of those that it takes.
    fn start(&self, columns: &[String]) -> Self::Partial;

    /// Takes in a batch, or after an error none of it.
    fn update(&self, partial: &mut Self::Partial, batch: &mut Batch) -> Result<()>;

    /// Completes a partial that gets no more batches. A second call changes nothing.
    fn close(&self, _partial: &mut Self::Partial) {}

    /// Takes in the partial of the entries that follow.
    fn merge(&self, partial: &mut Self::Partial, later: Self::Partial);

    fn finish(&self, partial: Self::Partial) -> Value;

    fn input(&self) -> Input<'_> {
        Input::Numbers(1..=1)
    }

    /// Refuses options that make no sense.
    fn check(&self) -> Result<()> {
        Ok(())
    }

    /// Counts the bins of a partial, which make tasks longer and are limited at a server.
    fn num_bins(&self) -> usize {
        0
    }

    /// About what a partial's rows take, which is limited at a server.
    fn row_bytes(&self, _partial: &Self::Partial) -> usize {
        0
    }

    /// Whether a partial from elsewhere is safe to merge and to finish.
    fn fits(&self, _partial: &Self::Partial, _columns: &[String]) -> bool {
        true
    }
}

/// What an action gets of each batch.
pub enum Input<'a> {
    /// So many columns of numbers. Lists are flattened, and a number beside them is repeated.
    Numbers(RangeInclusive<usize>),
    /// One column of integers, flattened.
    Integers,
    /// One column with its lists: the offsets of each level, and then the numbers. Every file must
    /// have it like this type, once that is known.
    Nested(Option<&'a Type>),
    /// The positions of the rows in the batch. The action itself reads these stored columns.
    Rows(&'a [String]),
}

/// The rows of one batch that have passed the filters above an action.
pub struct Batch<'a> {
    pub num_rows: usize,
    /// What the action's [`Input`] asks for.
    pub arrays: &'a [Values],
    /// Counts the rows before the filters.
    pub(crate) num_entries: usize,
    pub(crate) first_row: u64,
    pub(crate) source: &'a dyn Source,
    pub(crate) reader: &'a mut dyn Reader,
    pub(crate) derived: &'a mut Derived,
}

impl Batch<'_> {
    /// One of the arrays, as doubles.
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
