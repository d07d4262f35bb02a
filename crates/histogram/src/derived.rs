//! The doubles and the bins that the last few actions have made of a batch's arrays.
//!
//! The variations of a weight follow each other, so all but the first find their bins here.

use skirret_column::{DType, Values};

use crate::Axis;
use crate::float_finder::FloatFinder;

/// More would push each other out of the processor's cache.
const MOST_KEPT: usize = 8;

/// What was used last comes last.
#[derive(Default)]
pub struct Derived(Vec<Derivation>);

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
        let derivation = match self.0.iter().rposition(is_wanted) {
            Some(idx) => self.0.remove(idx),
            None => {
                self.0.drain(..(self.0.len() + 1).saturating_sub(MOST_KEPT));
                Derivation { input: input.clone(), axis: axis.cloned(), output: make() }
            }
        };
        let output = derivation.output.clone();
        self.0.push(derivation);
        output
    }
}
