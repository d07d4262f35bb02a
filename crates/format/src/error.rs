use std::fmt::Display;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ErrorKind {
    #[error("not a ROOT file")]
    Foreign,
    #[error("the file is truncated")]
    Truncated,
    #[error("the file is corrupt")]
    Corrupt,
    #[error("not supported")]
    Unsupported,
    #[error("reading failed")]
    Io,
    #[error("writing failed")]
    Write,
    #[error("the data cannot be written")]
    Misfit,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{kind}: {detail}")]
pub struct Error {
    pub kind: ErrorKind,
    detail: String,
}

impl Error {
    #[cold]
    pub fn new(kind: ErrorKind, detail: impl Display) -> Self {
        Self { kind, detail: detail.to_string() }
    }

    pub fn corrupt(detail: impl Display) -> Self {
        Self::new(ErrorKind::Corrupt, detail)
    }

    pub(crate) fn unsupported(detail: impl Display) -> Self {
        Self::new(ErrorKind::Unsupported, detail)
    }

    /// Says what was being read.
    pub fn within(self, place: impl Display) -> Self {
        Self::new(self.kind, format_args!("{place}: {}", self.detail))
    }
}

impl From<skirret_codec::Error> for Error {
    fn from(error: skirret_codec::Error) -> Self {
        Self::corrupt(error)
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
