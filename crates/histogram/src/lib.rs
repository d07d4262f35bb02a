//! A histogram of any number of axes, dense or sparse, of weights or of means.
//!
//! Frames fill it, files hold it, and merging and Python's `TH1` and `THn` compute with it. Its
//! bins, entries and statistics follow ROOT's. Names and styles are no part of it: they are the
//! other members of the stored object.

mod arithmetic;
mod axis;
mod batch;
mod buffer;
mod categories;
mod cells;
mod fill;
mod float_finder;
mod histogram;
pub mod intervals;
mod labels;
mod limits;
mod memo;
mod merge;
mod precision;
mod regroup;
mod sparse;
mod statistics;
mod summaries;

pub use arithmetic::Term;
pub use axis::Axis;
pub use batch::{BatchStatistics, FILLED_TOGETHER, fill_together};
pub use buffer::Buffer;
pub use cells::Bins;
pub use fill::Coordinate;
pub use histogram::{ErrorMode, Histogram, Options, Profile};
pub use labels::Labels;
pub use memo::BinMemo;
pub use precision::Precision;
pub use sparse::Sparse;
pub use statistics::Statistics;

/// The most cells that a dense histogram has, with its flows.
pub const MAX_CELLS: usize = 1 << 27;

/// The result of an operation on a histogram.
pub type Result<T> = std::result::Result<T, Error>;

/// The reason why an operation was refused. The histogram is then unchanged.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

/// Returns an error with the formatted message unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::Error(format!($($message)+)));
        }
    };
}
use require;
