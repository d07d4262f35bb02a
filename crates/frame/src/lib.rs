//! Analyses: plans, their actions, and the scheduler.
//!
//! A [`Graph`] checks each step as it is booked, and gives a [`Plan`]. A [`Coordinator`] cuts the
//! files into tasks. Each task runs the plan on the batches of a [source](skirret_scan::Source), and
//! gives a partial of each [`Accumulator`]. [`run`] does all that on this machine's threads.
//! With a cache, it runs only what that has not remembered.

mod accumulator;
mod actions;
mod batches;
mod bind;
mod checker;
pub mod code;
mod coordinator;
mod dataset;
mod encoding;
mod error;
mod files;
mod flow;
mod formula;
mod friends;
mod graph;
mod join;
mod lookup;
mod lower;
mod outline;
mod passes;
mod plan;
mod pushdown;
mod registry;
mod reuse;
mod route;
mod run;
mod sample;
mod threads;
mod tree;
mod tree_formula;
mod type_names;
mod view;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use accumulator::{Accumulator, Batch, Input, Value};
pub use actions::snapshot::{Slice, Snapshot};
pub use actions::take::Take;
pub use coordinator::{
    Assignment, Carriers, Coordinator, Counts, FriendFiles, Opened, PIECE_ENTRIES, Partition,
    Position, Task, Worker,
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
pub use run::{Job, Progress, Ran, Settings, Sink, Watch, run};
pub use sample::Sample;
pub use skirret_expr::{Flattened, Survey, System, type_in_expressions};
pub use threads::available_threads;
pub use tree_formula::{FormulaStep, Translation};

/// A panic ends the run and is reported once, so a lock that it has poisoned is no further error.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
