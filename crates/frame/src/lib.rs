//! The query engine: plans, their actions, and the scheduler.
//!
//! A query goes through these phases:
//!
//! 1. A [`Graph`] checks each step as it is booked, and returns a [`Plan`]: the logical plan.
//! 2. `resolved` looks up its names, and expands variations, into columns and cuts.
//! 3. `physical` drops what no action needs, and places each column at a cut.
//! 4. `bind` compiles that into a program, once for each distinct schema.
//! 5. A [`Coordinator`] splits the files into tasks. Each runs the program on the batches of a
//!    [source](skirret_scan::Source), and returns a partial for each [`Accumulator`].
//!
//! [`run`] does phases 2 to 5 on this machine's threads. `reuse` skips the work that a cache has
//! results for, and `pushdown` moves work to a storage server.

mod accumulator;
mod actions;
mod ancestors;
mod batches;
mod bind;
mod checker;
pub mod code;
mod coordinator;
mod dataset;
mod encoding;
mod error;
mod files;
mod formula;
mod friends;
mod graph;
mod join;
mod lookup;
mod lower;
mod passes;
mod physical;
mod plan;
mod pushdown;
mod registry;
mod resolved;
mod reuse;
mod route;
mod run;
mod sample;
mod threads;
mod tree_formula;
mod type_names;
mod view;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use accumulator::{Accumulator, Batch, Input, Value};
pub use actions::snapshot::{RowBatch, Snapshot};
pub use actions::take::Take;
pub use coordinator::{
    Assignment, CACHED_RANGE_ENTRIES, Coordinator, Counts, Executor, FriendFiles, Opened,
    Partition, Position, Task, Worker,
};
pub use dataset::{Dataset, Skips};
pub use error::{Error, Result};
pub use files::{Files, Member};
pub use friends::{Friend, FriendTable, Pairing};
pub use graph::Graph;
pub use join::{Indexed, Keying};
pub use lookup::Lookup;
pub use passes::Passes;
pub use plan::{Action, Code, NodeId, Plan, Step, Variation};
pub use pushdown::{Declined, Limits, RunRequest};
use registry::register;
pub use registry::{ActionKind, Partial, merged};
pub use route::Verdict;
pub use run::{Job, JobOutput, Progress, Settings, Sink, Watch, run};
pub use sample::Sample;
pub use skirret_expr::{CoordinateSystem, Flattened, TokenScan, type_in_expressions};
pub use threads::available_threads;
pub use tree_formula::{FormulaStep, Translation};

/// Locks a mutex, ignoring poison: a panic ends the run, and is reported only once.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
