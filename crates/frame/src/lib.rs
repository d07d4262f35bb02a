//! Analyses: plans, the scheduler, actions and their partial results.
//!
//! A [`Graph`] checks each step as it is booked, and gives a [`Plan`]. [`run`] binds the plan to
//! each file's schema, cuts the files into tasks, and merges the [`Partial`] of every task.

mod actions;
mod bind;
mod error;
mod files;
mod graph;
mod lineage;
mod outline;
mod passes;
mod plan;
mod schedule;
mod task;

pub use actions::{Axis, Extent, Histogram, Partial, Taken, Total};
pub use error::{Error, Result};
pub use files::Files;
pub use graph::Graph;
pub use passes::run;
pub use plan::{Action, ActionKind, Binning, NodeId, Plan};
pub use schedule::{Drain, Monitor, Progress, Settings, Warn, available_threads};
