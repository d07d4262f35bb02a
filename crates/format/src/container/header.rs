//! The header at the start of a file.

use crate::bytes::{Cursor, Put};
use crate::record::LARGE_FILE_START;
use crate::{Error, Result};

pub(crate) const MAGIC: &[u8] = b"root";
/// Added to the version in the header of a file with 64-bit offsets.
pub(crate) const LARGE_FILE: i32 = 1_000_000;
/// The position and stored size of a record that the header points to.
#[derive(Clone, Copy, Default)]
pub(crate) struct Location {
    pub offset: u64,
    pub stored_len: u32,
}

/// The fields at the start of a file.
#[derive(Clone, Default)]
pub(crate) struct Header {
    /// The version of the ROOT that made the file. An early Python writer left a negative one.
    pub version: i32,
    pub first_record: u64,
    pub end: u64,
    pub free_list: Location,
    /// The record of the streamer infos. Its offset is zero if there is none.
    pub streamers: Location,
    /// How much of the first record comes before the top directory.
    pub name_len: u32,
    pub compression: u32,
    pub uuid: [u8; 16],
}

impl Header {
    pub(super) fn parse(head: &[u8]) -> Result<Self> {
        let mut cursor = Cursor::new(&head[MAGIC.len()..]);
        let version: i32 = cursor.be()?;
        let is_large = version >= LARGE_FILE;
        let first_record = cursor.be::<u32>()?.into();
        let end = cursor.file_offset(is_large)?;
        let free_list =
            Location { offset: cursor.file_offset(is_large)?, stored_len: cursor.be()? };
        let _num_free_segments = cursor.skip(4)?;
        let name_len = cursor.be()?;
        let _offset_width = cursor.skip(1)?;
        let compression = cursor.be()?;
        let streamers =
            Location { offset: cursor.file_offset(is_large)?, stored_len: cursor.be()? };
        let version = if is_large { version % LARGE_FILE } else { version };
        let uuid = cursor.uuid();
        Ok(Self { version, first_record, end, free_list, streamers, name_len, compression, uuid })
    }

    /// Returns the position of the top directory's fields.
    pub(crate) fn top_directory(&self) -> u64 {
        self.first_record + u64::from(self.name_len)
    }

    /// Whether the file has grown so far that it needs 64-bit offsets.
    pub(super) fn is_large(&self) -> bool {
        self.end > LARGE_FILE_START
    }

    pub(super) fn serialize(&self) -> Result<Vec<u8>> {
        let is_large = self.is_large();
        let mut out = MAGIC.to_vec();
        out.be(if is_large { self.version.max(0) + LARGE_FILE } else { self.version });
        out.be(self.first_record as u32);
        out.file_offset(self.end, is_large);
        out.file_offset(self.free_list.offset, is_large);
        out.be(self.free_list.stored_len);
        let num_free_segments = 1u32;
        out.be(num_free_segments);
        out.be(self.name_len);
        out.push(if is_large { 8 } else { 4 });
        out.be(self.compression);
        out.file_offset(self.streamers.offset, is_large);
        out.be(self.streamers.stored_len);
        out.uuid(self.uuid);
        if out.len() as u64 > self.first_record { Err(too_old_to_grow()) } else { Ok(out) }
    }
}
/// The error for an old file, whose header or directory has no room for 64-bit offsets.
pub(super) fn too_old_to_grow() -> Error {
    Error::unsupported("growing a file of this age beyond 2 GB; convert it first")
}
