//! The two traits through which the caller does all I/O.

use std::io;
use std::ops::Range;

use skirret_column::Buffer;

use crate::{Error, ErrorKind, Result};

/// Supplies the bytes of one file.
pub trait Fetch {
    /// Returns the size of the file in bytes.
    fn size(&self) -> u64;

    /// Fills all of `out` with the bytes from `offset` on.
    fn fill(&self, offset: u64, out: &mut [u8]) -> io::Result<()>;

    /// Borrows a range of bytes without copying it. None unless it is in memory.
    fn view(&self, _offset: u64, _len: u64) -> Option<&[u8]> {
        None
    }

    /// Announces that these ranges will be read next, in this order, so that they can be
    /// prefetched.
    fn will_read(&self, _ranges: &mut dyn Iterator<Item = Range<u64>>) {}
}

impl dyn Fetch + '_ {
    /// Reads a range of bytes. The range comes from the file, so it is checked before allocating.
    pub(crate) fn read(&self, offset: u64, len: u64) -> Result<Buffer<u8>> {
        let size = self.size();
        if offset.checked_add(len).is_none_or(|end| end > size) {
            return Err(Error::corrupt(format_args!(
                "{len} bytes at byte {offset} lie beyond the file's end at byte {size}"
            )));
        }
        let mut bytes = Buffer::scratch(len as usize);
        self.fill(offset, &mut bytes).map_err(|cause| match cause.kind() {
            io::ErrorKind::UnexpectedEof => {
                Error::new(ErrorKind::Truncated, "it shrank while open")
            }
            _ => Error::new(ErrorKind::of_reading(&cause), cause),
        })?;
        Ok(bytes)
    }
}
/// Receives the bytes of one file.
pub trait Sink {
    /// Writes `bytes` at `offset`, which may lie in what was written before.
    fn put(&self, offset: u64, bytes: &[u8]) -> io::Result<()>;
}
