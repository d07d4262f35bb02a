//! The errors of decompression.

/// Why data could not be decompressed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is not enough memory to decompress {0}")]
    OutOfMemory(&'static str),
    #[error("a compression block is cut short")]
    CutShort,
    #[error("a compression block names the unknown codec \"{}\"", .0.escape_ascii())]
    UnknownCodec([u8; 2]),
    #[error("compressed data unpacks to {found} bytes, not {expected}")]
    WrongSize { found: usize, expected: usize },
    #[error("{codec} data does not decode, or fails its checksum ({cause})")]
    Damaged { codec: &'static str, cause: String },
}

pub(crate) fn damaged(codec: &'static str, cause: impl ToString) -> Error {
    Error::Damaged { codec, cause: cause.to_string() }
}

pub(crate) fn check_size(found: usize, expected: usize) -> Result<(), Error> {
    if found == expected { Ok(()) } else { Err(Error::WrongSize { found, expected }) }
}
