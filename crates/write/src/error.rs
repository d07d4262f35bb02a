//! The errors of writing files.

use std::io;

pub type Result<T> = std::result::Result<T, Error>;

/// Why a file could not be written.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Scan(#[from] skirret_scan::Error),
    #[error("{file}: cannot write it: {cause}")]
    Io { file: String, cause: io::Error },
    #[error("{file}: {cause}")]
    Format { file: String, cause: skirret_format::Error },
    #[error("{file}: {problem}")]
    Invalid { file: String, problem: String },
    #[error("writing was cancelled")]
    Cancelled,
}

impl Error {
    pub(crate) fn invalid(file: &str, problem: impl ToString) -> Self {
        Self::Invalid { file: file.into(), problem: problem.to_string() }
    }
}
