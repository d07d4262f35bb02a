//! Parses a key, which starts every record with its name and sizes, and decompresses the payload.

use std::borrow::Cow;
use std::ops::Range;

use skirret_codec::{Predict, decompress_start};
use skirret_column::Buffer;

use crate::bytes::Cursor;
use crate::error::ensure;
use crate::{Fetch, Result};

/// Keys and directories of a later version than this have 64-bit offsets.
pub(crate) const LAST_SMALL_VERSION: u16 = 1000;

/// The position and sizes of a record.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Extent {
    pub offset: u64,
    /// The size on disk, with the key.
    pub stored_len: u32,
    pub key_len: u16,
    /// The size of the payload once it is decompressed.
    pub object_len: u32,
}

/// A `TKey`: the header of a record.
#[derive(Debug)]
pub(crate) struct Key<'a> {
    pub extent: Extent,
    pub cycle: i16,
    /// Where the record of its directory is.
    pub directory: u64,
    pub class: Cow<'a, str>,
    pub name: Cow<'a, str>,
    pub title: Cow<'a, str>,
}

impl<'a> Key<'a> {
    pub(crate) fn parse(cursor: &mut Cursor<'a>) -> Result<Self> {
        let stored_len = cursor.be()?;
        let is_large = cursor.be::<u16>()? > LAST_SMALL_VERSION;
        let object_len = cursor.be()?;
        let _date: u32 = cursor.be()?;
        let key_len = cursor.be()?;
        let cycle = cursor.be()?;
        let offset = cursor.file_offset(is_large)?;
        let directory = cursor.file_offset(is_large)?;
        let class = cursor.string()?;
        let name = cursor.string()?;
        let title = cursor.string()?;
        Ok(Self {
            extent: Extent { offset, stored_len, key_len, object_len },
            cycle,
            directory,
            class,
            name,
            title,
        })
    }
}

/// A record's payload, decompressed.
pub(crate) struct Record {
    pub buffer: Buffer<u8>,
    /// Where the payload is in `buffer`. An uncompressed payload stays behind its key.
    pub payload: Range<usize>,
    /// Positions inside a payload count from the start of its key.
    pub key_len: usize,
}

impl Record {
    pub(crate) fn read(fetch: &dyn Fetch, offset: u64, stored_len: u32) -> Result<Self> {
        let stored = fetch.read(offset, stored_len.into())?;
        let extent = Key::parse(&mut Cursor::new(&stored))?.extent;
        Self::unpack(stored, offset, extent)
    }

    /// Decompresses the record `stored`, which was read at `offset` and whose key gives `extent`.
    pub(crate) fn unpack(stored: Buffer<u8>, offset: u64, extent: Extent) -> Result<Self> {
        Self::unpack_start(stored, offset, extent, usize::MAX, &|_| false)
    }

    /// Like [`Self::unpack`], but may stop after `min_len` bytes. See [`decompress_start`].
    pub(crate) fn unpack_start(
        stored: Buffer<u8>,
        offset: u64,
        extent: Extent,
        min_len: usize,
        predict: Predict,
    ) -> Result<Self> {
        let key_len = usize::from(extent.key_len);
        let object_len = extent.object_len as usize;
        ensure!(
            extent.offset == offset
                && extent.stored_len as usize == stored.len()
                && key_len <= stored.len(),
            "the key at byte {offset} is not the one expected there"
        );
        if object_len <= stored.len() - key_len {
            return Ok(Self { buffer: stored, payload: key_len..key_len + object_len, key_len });
        }
        let buffer = decompress_start(&stored[key_len..], object_len, min_len, predict)?;
        Ok(Self { payload: 0..buffer.len(), buffer, key_len })
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.buffer[self.payload.clone()]
    }
}
