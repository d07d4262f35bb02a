//! The objects that a file holds beside its tables, as values that own their members.
//!
//! An object of a [standard class](crate::streamer::is_standard_object) is parsed into members, so
//! that it can be changed, merged and written in today's layout. Any other stays [`Opaque`].

mod axis;
mod deferred;
mod file;
mod function;
mod histogram;
mod instance;
mod merge;
mod opaque;
mod read;
mod sparse;
mod spline;
mod stored;
mod write;

pub use deferred::Deferred;
pub use instance::{Body, Instance, Value};
pub use merge::{Merging, merging_of};
pub use opaque::Opaque;
pub use spline::Spline;
