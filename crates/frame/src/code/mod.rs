//! Users' own C++ and Python. A [`Host`] makes [`Function`]s of them, which take whole batches.

mod calls;
mod changes;
mod linker;
mod unit;

use std::any::Any;
use std::collections::BTreeSet;
use std::sync::Arc;

pub(crate) use calls::{CallSite, Calls};
pub(crate) use linker::Callee;
pub use linker::Linker;
use serde::Serialize;
use skirret_column::{Type, Values};
pub(crate) use unit::Unit;

/// An exception of the host's, which reaches it again unchanged.
pub type HostError = Box<dyn std::error::Error + Send + Sync>;

pub trait Host: Send + Sync {
    /// Compiles all the `sources` together.
    fn compile(&self, sources: &[Source]) -> Result<Result<Vec<Compiled>, Refusal>, HostError>;
    /// One of the host's own functions, for arguments of these types.
    fn function(&self, number: usize, arguments: &[Type]) -> Result<Compiled, HostError>;
}

/// A C++ expression, and each column that it names.
#[derive(Serialize)]
pub struct Source<'a> {
    pub text: &'a str,
    pub inputs: Vec<(&'a str, Input)>,
    pub need: Need,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Input {
    /// A type, as C++ spells it.
    Typed(String),
    /// One that holds records, for which the host has to write a reader.
    Records(Type),
    /// The result of an earlier source.
    ResultOf(usize),
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Need {
    Function,
    /// The built-in language takes it, unless an input turns out to be an object.
    FunctionOfObjects,
    Type,
}

pub struct Compiled {
    /// Nothing for an object.
    pub result: Option<Type>,
    pub type_name: String,
    pub function: Option<Arc<dyn Function>>,
    /// The names of the variables that it may change, or that others may change for it.
    pub state: Vec<String>,
}

/// The compiler's verdict on one of the sources.
pub struct Refusal {
    pub source_idx: usize,
    pub message: String,
}

pub trait Function: Send + Sync {
    /// Each argument is some of the `arrays`, as [`Flattened::arrays`](crate::Flattened::arrays) lists them.
    fn call(&self, num_rows: usize, arrays: &[Values]) -> Result<Returned, Failure>;
}

#[derive(Default)]
pub struct Returned {
    pub arrays: Vec<Values>,
    /// The rows that have a zero in place of a value.
    pub out_of_bounds: Vec<usize>,
    /// Those of its arguments' arrays whose copies the function wrote to.
    pub changed_arrays: BTreeSet<usize>,
    /// What the addresses among the arrays point at.
    pub objects: Option<Box<dyn Any>>,
}

pub enum Failure {
    At { row: usize, cause: String },
    Host(HostError),
}
