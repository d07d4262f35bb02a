//! The actions. Each is an [`Accumulator`](crate::Accumulator), and registers itself.

mod axis;
pub(crate) mod extremes;
pub(crate) mod histogram;
pub(crate) mod keep;
mod moments;
pub(crate) mod snapshot;
mod sparse;
pub(crate) mod sums;
pub(crate) mod take;

pub(crate) use axis::{Binning, Edges};
