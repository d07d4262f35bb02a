//! Users' own C++ and Python. A [`Host`] makes [`Function`]s of them, which take whole batches.

mod calls;
mod changes;
mod entry_loop;
mod linker;
mod one_step;
mod order;
mod unit;

use std::any::Any;
use std::collections::BTreeSet;
use std::sync::Arc;

pub(crate) use calls::{CallSite, Calls, Role};
pub use entry_loop::{EntryLoop, ForeignCell};
pub(crate) use entry_loop::{LinkedLoop, link_loop};
pub(crate) use linker::Callee;
pub use linker::Linker;
pub(crate) use order::{Order, Wanted};
use serde::Serialize;
use skirret_column::{Type, Values};
use skirret_scan::Fingerprint;
pub(crate) use unit::Unit;

use crate::NodeId;

/// An exception of the host's, which reaches it again unchanged.
pub type HostError = Box<dyn std::error::Error + Send + Sync>;

pub trait Host: Send + Sync {
    /// Compiles all the `sources` together.
    fn compile(&self, sources: &[Source]) -> Result<Result<Vec<Compiled>, Refusal>, HostError>;
    /// Compiles a loop whose cells compute some of the `sources`.
    fn compile_loop(
        &self,
        entry_loop: &EntryLoop,
        sources: &[Source],
    ) -> Result<Result<Arc<dyn Function>, Refusal>, HostError>;
    /// One of the host's own functions, for arguments of these types.
    fn function(&self, number: usize, arguments: &[Type]) -> Result<Compiled, HostError>;
}

/// A C++ expression, and each column that it names.
#[derive(Serialize)]
pub struct Source<'a> {
    pub text: &'a str,
    pub inputs: Vec<(&'a str, Input)>,
    pub need: Need,
    /// Its step. It sees the declarations that were made before that was booked.
    pub node: NodeId,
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
    pub effects: Effects,
    /// Stands for its code. None unless its results are proven to depend on its arguments alone.
    pub fingerprint: Option<Fingerprint>,
}

/// What the compiler could not rule out that some code does, beside giving its result.
#[derive(Clone, Copy, Default)]
pub struct Effects {
    /// It reaches a variable that can change, or a function that is not known to be pure.
    pub has_state: bool,
    /// It changes the lists or objects that it is given.
    pub may_write: bool,
}

/// The compiler's verdict on one of the sources, or on one of the cells of a loop.
pub struct Refusal {
    pub idx: usize,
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
    /// `cell_idx` is zero unless the function is a loop.
    At {
        row: usize,
        cell_idx: usize,
        cause: String,
    },
    Host(HostError),
}
