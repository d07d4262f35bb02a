//! The crate's error type.

use std::fmt::Display;
use std::io;

use rustix::io::Errno;

/// The result of reading or writing any part of a file.
pub type Result<T> = std::result::Result<T, Error>;

/// What went wrong, coarsely enough for callers to choose an exception or to skip a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ErrorKind {
    #[error("not a ROOT file")]
    NotRoot,
    #[error("the file is truncated")]
    Truncated,
    #[error("the file is corrupt")]
    Corrupt,
    #[error("not supported")]
    Unsupported,
    #[error("reading failed")]
    Io,
    /// The process lacks something that reading needs, such as memory or valid credentials.
    #[error("reading failed")]
    Resource,
    #[error("writing failed")]
    Write,
    /// The data that the caller supplied cannot be stored.
    #[error("the data cannot be written")]
    InvalidInput,
}

impl ErrorKind {
    /// Classifies a failed read: `Resource` if the process is at fault, `Io` if the file may be.
    pub fn of_reading(cause: &io::Error) -> Self {
        use io::ErrorKind::{
            ConnectionAborted, OutOfMemory, PermissionDenied, QuotaExceeded, StorageFull,
            Unsupported, WouldBlock,
        };
        let is_shortage = matches!(
            Errno::from_io_error(cause),
            Some(Errno::MFILE | Errno::NFILE | Errno::NOBUFS | Errno::ADDRNOTAVAIL)
        );
        // Linux's EKEYEXPIRED, which mounts give for an old Kerberos ticket.
        let is_expired = cfg!(target_os = "linux") && cause.raw_os_error() == Some(127);
        match cause.kind() {
            OutOfMemory | PermissionDenied | QuotaExceeded | StorageFull | Unsupported
            | WouldBlock | ConnectionAborted => Self::Resource,
            _ if is_shortage || is_expired => Self::Resource,
            _ => Self::Io,
        }
    }
}

/// A kind of failure, with a message that says where and why.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{kind}: {detail}")]
pub struct Error {
    pub kind: ErrorKind,
    detail: String,
}

impl Error {
    /// Makes an error that displays as its kind, a colon and `detail`.
    #[cold]
    pub fn new(kind: ErrorKind, detail: impl Display) -> Self {
        Self { kind, detail: detail.to_string() }
    }

    /// Makes an error for bytes that break the format.
    pub fn corrupt(detail: impl Display) -> Self {
        Self::new(ErrorKind::Corrupt, detail)
    }

    pub(crate) fn unsupported(detail: impl Display) -> Self {
        Self::new(ErrorKind::Unsupported, detail)
    }

    /// Prefixes the message with what was being read, such as a branch.
    pub fn within(self, place: impl Display) -> Self {
        Self::new(self.kind, format_args!("{place}: {}", self.detail))
    }
}

impl From<skirret_codec::Error> for Error {
    fn from(error: skirret_codec::Error) -> Self {
        match error {
            skirret_codec::Error::OutOfMemory(_) => Self::new(ErrorKind::Resource, error),
            _ => Self::corrupt(error),
        }
    }
}

/// Returns a corruption error with the formatted message unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::Error::corrupt(format_args!($($message)+)));
        }
    };
}
pub(crate) use ensure;
