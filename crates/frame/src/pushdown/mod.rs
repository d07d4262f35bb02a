//! Runs what it can of a plan at the storage server. `docs/server.md` specifies the messages.
//!
//! A client [splits](split) its plan, and asks about one [span](spans) of a file's entries at a time.
//! Each answer is whole in itself, so a span that is refused, or lost, is just read by ranges.

mod answer;
mod request;
mod serving;
mod spans;
mod split;
mod vetting;

pub(crate) use answer::Answered;
pub use request::RunRequest;
pub use serving::{Declined, Limits};
pub(crate) use spans::Spans;
pub(crate) use split::Split;
