//! The extra fields in a basket's key, which both trees and the object reader parse.

use crate::bytes::Cursor;
use crate::{Error, Result};

/// ROOT's only I/O feature so far: a basket's offset table holds sizes, or is left out.
const GENERATE_OFFSET_MAP: u8 = 1;

/// The fields that a basket adds to its key.
pub(crate) struct BasketHeader {
    io_features: u8,
    pub num_entries: u32,
    /// Where the entries end, counted from the start of the key.
    pub data_end: u32,
    /// In a basket that is embedded in its tree's record, says which arrays follow.
    pub flag: u8,
}

impl BasketHeader {
    pub(crate) fn parse(cursor: &mut Cursor) -> Result<Self> {
        let _version_and_buffer_size = cursor.skip(6)?;
        // The sign of this size is how ROOT added a field without changing the version.
        let io_features = if cursor.be::<i32>()? < 0 { cursor.be()? } else { 0 };
        if io_features & !GENERATE_OFFSET_MAP != 0 {
            return Err(Error::unsupported(format_args!("the I/O features {io_features:#x}")));
        }
        let num_entries = cursor.be()?;
        let data_end = cursor.be()?;
        let flag = cursor.be()?;
        Ok(Self { io_features, num_entries, data_end, flag })
    }

    /// Whether any offset table holds the sizes of the entries, and not their offsets.
    pub(crate) fn table_holds_sizes(&self) -> bool {
        self.io_features & GENERATE_OFFSET_MAP != 0
    }
}
