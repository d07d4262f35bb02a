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
mod graph;
mod lower;
mod outline;
mod passes;
mod plan;
mod ranges;
mod sample;
mod schedule;
mod task;
mod tree;
mod type_names;
mod view;

pub use actions::{Axis, Extent, Histogram, Moments, Partial, Taken, Total};
pub use dataset::Dataset;
pub use error::{Error, Result};
pub use files::{Files, Member};
pub use graph::Graph;
pub use passes::run;
pub use plan::{Action, ActionKind, Binning, Code, NodeId, Plan, Step, Variation};
pub use sample::Sample;
pub use schedule::{Drain, Monitor, Progress, Settings, Warn, available_threads};
pub use skirret_expr::{Kind, System, Type};
