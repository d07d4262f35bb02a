//! The model of *Computational Storage to Increase the Analysis Capability of Tier-2 HEP Data Sites*.
//!
//! A [`Site`] gives each file's job a route over its resources. The [analytical model](analyse) adds
//! up what the routes ask of each kind, and the [simulation](simulate) follows every job along.

mod event_queue;
mod placement;
mod route;
mod simulation;
mod site;
mod timeline;

pub use route::{Bound, Resource, Stage, analyse};
pub use simulation::{Load, Outcome, simulate};
pub use site::{
    Access, Cluster, Network, Order, Placement, Reads, Selection, Selector, Site, Workload,
};
pub use timeline::Timeline;
