//! Users' own C++ and Python. A [`Host`] makes [`Function`]s of them, which take whole batches.

mod calls;
mod changes;
mod entry_loop;
mod linker;
mod loop_plan;
mod one_step;
mod unit;

use std::any::Any;
use std::collections::BTreeSet;
use std::sync::Arc;

pub(crate) use calls::{CallRows, CallSite, Calls, Role};
pub use entry_loop::{EntryLoop, ForeignCell};
pub(crate) use entry_loop::{LinkedLoop, link_loop};
pub(crate) use linker::Callee;
pub use linker::Linker;
pub(crate) use loop_plan::{LoopPlan, LoopValue};
use serde::Serialize;
use skirret_column::{Type, Values};
use skirret_scan::Fingerprint;
pub(crate) use unit::Unit;

use crate::NodeId;

/// An exception raised by the host. It is handed back to the host unchanged.
pub type HostError = Box<dyn std::error::Error + Send + Sync>;

/// Turns users' code into [`Function`]s. The Python package implements it.
///
/// # Life cycle
///
/// 1. A [`Linker`] takes the host when a graph is made, or when a worker loads a plan.
/// 2. [`compile`](Self::compile) is called once the type of a C++ step is needed, with all the
///    steps that can share the compilation. [`function`](Self::function) does the same for one
///    Python function.
/// 3. Binding to a schema repeats that for any new input types. It calls
///    [`compile_loop`](Self::compile_loop) if some steps must run entry by entry.
/// 4. The functions are called batch by batch, from any thread, while the linker lives.
///
/// A [`Refusal`] is a mistake in the user's code. A [`HostError`] is any other failure.
pub trait Host: Send + Sync {
    /// Compiles all the `sources` together.
    fn compile(&self, sources: &[Source]) -> Result<Result<Vec<Compiled>, Refusal>, HostError>;
    /// Compiles a loop whose cells compute some of the `sources`.
    fn compile_loop(
        &self,
        entry_loop: &EntryLoop,
        sources: &[Source],
    ) -> Result<Result<Arc<dyn Function>, Refusal>, HostError>;
    /// Returns the host's own function `number`, for arguments of these types.
    fn function(&self, number: usize, arguments: &[Type]) -> Result<Compiled, HostError>;
}

/// A C++ expression, and each column that it names.
#[derive(Serialize)]
pub struct Source<'a> {
    pub text: &'a str,
    pub inputs: Vec<(&'a str, Input)>,
    pub need: Need,
    /// The expression's step. It sees the declarations that were made before that was booked.
    pub node: NodeId,
}

/// The type of one input of a [`Source`].
#[derive(Serialize)]
#[serde(untagged)]
pub enum Input {
    /// A type, as C++ spells it.
    Typed(String),
    /// A type that holds records, for which the host must generate a reader.
    Records(Type),
    /// The result of an earlier source.
    ResultOf(usize),
}

/// What the host must produce for a [`Source`].
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Need {
    Function,
    /// A function only if an input turns out to be an object.
    /// Otherwise the built-in language runs it.
    FunctionOfObjects,
    /// Only the result's type, for a later source.
    Type,
}

/// What the host has made of one step.
pub struct Compiled {
    /// The result's type. None for an object that only C++ knows.
    pub result: Option<Type>,
    /// The result's type as C++ spells it. Empty for a Python function.
    pub type_name: String,
    /// None if no function was [needed](Need).
    pub function: Option<Arc<dyn Function>>,
    pub effects: Effects,
    /// A hash of the code. None unless its results are proven to depend on its arguments alone.
    pub fingerprint: Option<Fingerprint>,
}

/// The side effects that the compiler could not rule out.
#[derive(Clone, Copy, Default)]
pub struct Effects {
    /// Whether the code reaches a mutable variable, or a function not known to be pure.
    pub has_state: bool,
    /// Whether the code changes the lists or objects that it is given.
    pub may_write: bool,
}

/// A compile error, with the index of the source or of the loop's cell that has it.
pub struct Refusal {
    pub idx: usize,
    pub message: String,
}

/// Users' code as a function of whole batches.
pub trait Function: Send + Sync {
    /// Runs on `num_rows` rows. Each argument is some of the `arrays`, in the order of
    /// [`Flattened::arrays`](crate::Flattened::arrays).
    fn call(&self, num_rows: usize, arrays: &[Values]) -> Result<Returned, Failure>;
}

/// The result of a call to a [`Function`].
#[derive(Default)]
pub struct Returned {
    pub arrays: Vec<Values>,
    /// The rows in which an index was out of range. They have a zero in place of a value.
    pub out_of_bounds: Vec<usize>,
    /// The indices of the argument arrays whose copies the function wrote to.
    pub changed_arrays: BTreeSet<usize>,
    /// Keeps alive the C++ objects whose addresses are in `arrays`.
    pub objects: Option<Box<dyn Any>>,
}

/// Why a call to a [`Function`] failed.
pub enum Failure {
    /// The code failed in one row. `cell_idx` is zero unless the function is a loop.
    At {
        row: usize,
        cell_idx: usize,
        cause: String,
    },
    Host(HostError),
}
