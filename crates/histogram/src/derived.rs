//! The doubles and the bins that the last few actions have made of a batch's arrays.
//!
//! The variations of a weight follow each other, so all but the first find their bins here.

use std::convert::Infallible;

use skirret_column::{DType, Recent, Values};

use crate::Axis;
use crate::float_finder::FloatFinder;

/// More would push each other out of the processor's cache.
const MOST_KEPT: usize = 8;

#[derive(Default)]
pub struct Derived(Recent<Derivation, MOST_KEPT>);

struct Derivation {
    /// It is held so that no other array gets its address.
    input: Values,
    /// None if the output is the input as doubles.
    axis: Option<Axis>,
    output: Values,
}

impl Derived {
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
        let is_wanted = |kept: &Derivation| kept.input.is(input) && kept.axis.as_ref() == axis;
        let derive =
            || Ok(Derivation { input: input.clone(), axis: axis.cloned(), output: make() });
        let Ok(derivation) = self.0.find_or_make::<Infallible>(is_wanted, derive);
        derivation.output.clone()
    }
}
