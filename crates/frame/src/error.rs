//! The errors of booking and running an analysis.

use std::io;
use std::ops::RangeInclusive;

use skirret_column::MAX_ENTRY_ITEMS;
use skirret_expr::Fault;

use crate::code::HostError;

pub type Result<T> = std::result::Result<T, Error>;

/// An error in booking or running a plan.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Scan(#[from] skirret_scan::Error),
    #[error(transparent)]
    Expression(#[from] skirret_expr::Error),
    /// A plan that fits the first file, but not a later one.
    #[error("{file}: {cause}")]
    Schema { file: String, cause: String },
    #[error("{file}, entry {entry}: {fault}")]
    Fault { file: String, entry: u64, fault: Fault },
    #[error("{file}, entry {entry}: an expression makes lists of over {MAX_ENTRY_ITEMS} items")]
    TooManyItems { file: String, entry: u64 },
    /// Users' code failed on one entry.
    #[error("{file}, entry {entry}: {cause} in `{}`", text.trim())]
    Call { file: String, entry: u64, text: String, cause: String },
    /// One of the host's functions failed.
    #[error("{file}, entries {} to {}", entries.start(), entries.end())]
    Raised { file: String, entries: RangeInclusive<u64>, cause: HostError },
    #[error("{0}")]
    Host(HostError),
    #[error("{0}")]
    Invalid(String),
    #[error("cannot start threads: {0}")]
    Threads(io::Error),
    /// A file failed after it had been read well once, and other results depend on its entries.
    #[error("{0}; it cannot be left out, since it was good earlier in this run")]
    TooLateToSkip(String),
    #[error("{0}; it cannot be left out, since code with state has seen some of its entries")]
    SeenByState(String),
    /// The error of one analysis, in a pass that several share.
    #[error("{cause}")]
    OfAnalysis { analysis_idx: usize, cause: Box<Error> },
    #[error("Skirret has a bug, which ended the run: {0}")]
    Panic(String),
    #[error("the run was cancelled")]
    Cancelled,
}
