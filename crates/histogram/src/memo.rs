//! Memoises what the last few actions have derived from a batch's arrays: doubles, and bins.
//!
//! The variations of a weight follow each other, so all but the first find their bins here. Arrays
//! are immutable, so the same array and an equal axis mean the same bins.

use std::convert::Infallible;

use skirret_column::{DType, Lru, Values};

use crate::Axis;
use crate::float_finder::FloatFinder;

/// The size of the memo. More arrays would push each other out of the processor's cache.
const MEMO_LEN: usize = 8;

/// A memo of arrays that were converted to doubles, or to the bins of an axis.
#[derive(Default)]
pub struct BinMemo(Lru<Derivation, MEMO_LEN>);

/// One entry of the memo.
struct Derivation {
    /// The key, which is compared by address. Holding it keeps any other array from getting that.
    input: Values,
    /// None if the output is the input as doubles.
    axis: Option<Axis>,
    output: Values,
}

impl BinMemo {
    /// Converts `values` to doubles, or reuses a recent conversion of the same array.
    pub fn doubles(&mut self, values: &Values) -> Values {
        match values.dtype() {
            DType::F64 => values.clone(),
            _ => self.find_or_make(values, None, || values.cast(DType::F64)),
        }
    }

    pub(crate) fn bins(&mut self, axis: &Axis, values: &Values) -> Values {
        let finder = FloatFinder::new(axis).filter(|_| values.dtype() == DType::F32);
        let input = if finder.is_some() { values.clone() } else { self.doubles(values) };
        self.find_or_make(&input, Some(axis), || match finder {
            Some(finder) => finder.bins_of(input.as_slice()).into(),
            None => axis.bins_of(input.as_slice()).into(),
        })
    }

    fn find_or_make(
        &mut self,
        input: &Values,
        axis: Option<&Axis>,
        make: impl FnOnce() -> Values,
    ) -> Values {
        let is_match = |kept: &Derivation| kept.input.is(input) && kept.axis.as_ref() == axis;
        let derive =
            || Ok(Derivation { input: input.clone(), axis: axis.cloned(), output: make() });
        let Ok(derivation) = self.0.find_or_make::<Infallible>(is_match, derive);
        derivation.output.clone()
    }
}
