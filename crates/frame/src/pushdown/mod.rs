//! Runs what it can of a plan at the storage server. `docs/server.md` specifies the messages.
//!
//! A client [splits](split) its plan, and sends one [request] for each task. Each [answer] is
//! self-contained, so a task that is refused or lost is just run locally, by range reads.

mod answer;
mod request;
mod serving;
mod split;
mod survivors;

pub(crate) use answer::Answer;
pub use request::RunRequest;
pub(crate) use serving::Budget;
pub use serving::{Declined, Limits};
pub(crate) use split::SplitPlan;
