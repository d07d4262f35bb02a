use std::ops::RangeInclusive;

use skirret_column::MAX_ENTRY_ITEMS;
use skirret_expr::Fault;

use crate::code::HostError;

pub type Result<T> = std::result::Result<T, Error>;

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
    Threads(#[from] rayon::ThreadPoolBuildError),
    /// A file turned out to be bad after its entries had left a mark. It is skipped from now on.
    #[error("the run must start again")]
    Restart,
    #[error("Skirret has a bug, which ended the run: {0}")]
    Panic(String),
    #[error("the run was cancelled")]
    Cancelled,
}

impl Error {
    /// With other numbers for the entries that it names.
    pub(crate) fn renumbered(mut self, number: impl Fn(u64) -> u64) -> Self {
        match &mut self {
            Self::Fault { entry, .. }
            | Self::TooManyItems { entry, .. }
            | Self::Call { entry, .. } => *entry = number(*entry),
            Self::Raised { entries, .. } => {
                *entries = number(*entries.start())..=number(*entries.end())
            }
            _ => {}
        }
        self
    }
}
