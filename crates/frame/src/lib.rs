//! Analyses: plans, the scheduler, actions and their partial results.
//!
//! A [`Graph`] checks each step as it is booked, and gives a [`Plan`]. [`run`] binds the plan to
//! each file's schema, cuts the files into tasks, and merges the [`Partial`] of every task.

mod actions;
mod bind;
mod checker;
pub mod code;
mod dataset;
mod error;
mod files;
mod flow;
mod formula;
mod friends;
mod graph;
mod lower;
mod outline;
mod passes;
mod plan;
mod pushdown;
mod ranges;
mod sample;
mod schedule;
mod share;
mod task;
mod tree;
mod tree_alias;
mod type_names;
mod view;

pub use actions::{
    Axis, Entries, Extent, Histogram, IntegerExtent, Moments, Partial, Taken, Total,
};
pub use dataset::{Dataset, Skips};
pub use error::{Error, Result};
pub use files::{Files, Member};
pub use graph::Graph;
pub use passes::{Passes, run};
pub use plan::{Action, ActionKind, Binning, Code, NodeId, Plan, Step, Variation};
pub use pushdown::{Declined, Limits, RunRequest};
pub use ranges::Counts;
pub use sample::Sample;
pub use schedule::{Drain, Hooks, Progress, Settings, available_threads, run_pass};
pub use share::{Order, Window};
pub use skirret_expr::{Flattened, System};
