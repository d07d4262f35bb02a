//! The errors of opening and reading tables.

use std::io;

use skirret_format::ErrorKind;

pub type Result<T> = std::result::Result<T, Error>;

/// Why a file, a table or a column could not be read.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{file}: the file does not exist")]
    Missing { file: String },
    #[error("{file}: cannot open it: {cause}")]
    Open { file: String, cause: io::Error },
    #[error("{file}: {cause}")]
    Format { file: String, cause: skirret_format::Error },
    #[error("{file}: there is no table \"{name}\"{hint}")]
    UnknownTable { file: String, name: String, hint: String },
    #[error("{file}: there is no object \"{name}\"{hint}")]
    UnknownObject { file: String, name: String, hint: String },
    #[error("{file}: \"{name}\" is a {class}, not {wanted}")]
    WrongClass { file: String, name: String, class: String, wanted: &'static str },
    #[error("{file}: unknown column \"{name}\"{hint}")]
    UnknownColumn { file: String, name: String, hint: String },
    #[error("{file}: cannot read the column \"{name}\" ({type_name}): {obstacle}")]
    UnreadableColumn { file: String, name: String, type_name: String, obstacle: String },
    /// A request that does not fit the column.
    #[error("{file}: column \"{name}\": {problem}")]
    Misuse { file: String, name: String, problem: String },
    #[error("cannot convert to Arrow: {0}")]
    Arrow(#[from] arrow_schema::ArrowError),
    #[error("reading was cancelled")]
    Cancelled,
    /// The caller should try again with fewer entries.
    #[error("the lists of a batch hold too many items")]
    BatchTooLarge,
}

impl Error {
    /// Whether the error is transient, so that a retry may succeed.
    pub fn is_transient(&self) -> bool {
        use io::ErrorKind::{InvalidInput, IsADirectory, NotFound, PermissionDenied};
        match self {
            Self::Open { cause, .. } => {
                !matches!(cause.kind(), InvalidInput | IsADirectory | NotFound | PermissionDenied)
            }
            Self::Format { cause, .. } => cause.kind == ErrorKind::Io,
            _ => false,
        }
    }

    /// Whether the process is at fault and not the file: it lacks memory, descriptors or
    /// permission.
    pub fn is_fault_of_process(&self) -> bool {
        match self {
            Self::Open { cause, .. } => ErrorKind::of_reading(cause) == ErrorKind::Resource,
            Self::Format { cause, .. } => cause.kind == ErrorKind::Resource,
            _ => false,
        }
    }
}
