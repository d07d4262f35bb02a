//! Records as they are stored: a key, and then an object that may be compressed.

use chrono::{Datelike, Timelike, Utc};
use skirret_codec::{Compression, decompress};

use super::key::{Key, LAST_SMALL_VERSION, Record};
use crate::bytes::{Cursor, Put, overwrite};
use crate::error::ensure;
use crate::{Error, Fetch, Result};

const KEY_VERSION: u16 = 4;
/// From here on, ROOT writes keys, directories and the header with 64-bit offsets.
pub(crate) const LARGE_FILE_START: u64 = 2_000_000_000;
/// An object's byte count has 30 bits.
pub(crate) const MAX_OBJECT_LEN: usize = (1 << 30) - 2;

// The byte offsets of fields in a key.
const STORED_LEN_AT: usize = 0;
const OBJECT_LEN_AT: usize = 6;
const KEY_LEN_AT: usize = 14;
const CYCLE_AT: usize = 16;
const OFFSETS_AT: usize = 18;

/// The class, name and title in a key.
#[derive(Clone, Copy)]
pub(crate) struct Label<'a> {
    pub class: &'a str,
    pub name: &'a str,
    pub title: &'a str,
}

/// A record as it is stored, which can be moved to any position. Positions inside an object count
/// from the start of its key, so the key's length never changes.
#[derive(Clone)]
pub struct StoredRecord {
    pub(crate) key: Vec<u8>,
    pub(crate) payload: Vec<u8>,
}

impl StoredRecord {
    /// Makes a record with an empty payload. Its key ends with `extra_len` zeros.
    pub(crate) fn labelled(label: Label, is_large: bool, extra_len: usize) -> Result<Self> {
        const MAX_TITLE_LEN: usize = 1000;
        let mut key = vec![0; 4];
        key.be(KEY_VERSION + if is_large { LAST_SMALL_VERSION } else { 0 });
        key.be(0u32);
        key.be(now());
        key.be(0u16);
        key.be(1i16);
        key.resize(OFFSETS_AT + if is_large { 16 } else { 8 }, 0);
        key.string(label.class);
        key.string(label.name);
        // The key has only the start of a long title. The object has all of it.
        key.string(&label.title.as_bytes()[..label.title.len().min(MAX_TITLE_LEN)]);
        key.resize(key.len() + extra_len, 0);
        let key_len = i16::try_from(key.len()).map_err(|_| {
            Error::unsupported(format_args!("a name of {} bytes", label.name.len()))
        })?;
        overwrite(&mut key, KEY_LEN_AT, key_len.to_be_bytes());
        Ok(Self { key, payload: Vec::new() })
    }

    /// Sets the payload to `object`, uncompressed.
    pub(crate) fn holding(mut self, object: Vec<u8>) -> Result<Self> {
        self.set_object_len(object.len())?;
        self.payload = object;
        Ok(self)
    }

    pub(crate) fn set_object_len(&mut self, len: usize) -> Result<()> {
        if len > MAX_OBJECT_LEN {
            return Err(Error::unsupported(format_args!(
                "{len} bytes, above ROOT's limit of 1 GiB"
            )));
        }
        overwrite(&mut self.key, OBJECT_LEN_AT, (len as u32).to_be_bytes());
        Ok(())
    }

    /// Reads the record at `offset`, and checks that its key states that position and size.
    pub fn read(fetch: &dyn Fetch, offset: u64, stored_len: u32) -> Result<Self> {
        let stored = fetch.read(offset, stored_len.into())?;
        let mut cursor = Cursor::new(&stored);
        let extent = Key::parse(&mut cursor)?.extent;
        let key_len = usize::from(extent.key_len);
        ensure!(
            (extent.offset, extent.stored_len) == (offset, stored_len)
                && (OFFSETS_AT + 8..=stored.len()).contains(&key_len)
                && cursor.position() <= key_len,
            "the key at byte {offset} is not the one expected there"
        );
        Ok(Self { key: stored[..key_len].to_vec(), payload: stored[key_len..].to_vec() })
    }

    /// Returns the stored size, including the key.
    pub fn len(&self) -> usize {
        self.key.len() + self.payload.len()
    }

    /// Whether the record is only a key.
    pub fn is_empty(&self) -> bool {
        self.payload.is_empty()
    }

    pub(crate) fn object_len(&self) -> usize {
        u32::from_be_bytes(self.field(OBJECT_LEN_AT)) as usize
    }

    /// Returns the size that it would have uncompressed, including the key.
    pub(crate) fn unpacked_len(&self) -> usize {
        self.key.len() + self.object_len()
    }

    fn field<const LEN: usize>(&self, at: usize) -> [u8; LEN] {
        std::array::from_fn(|idx| self.key[at + idx])
    }

    fn is_compressed(&self) -> bool {
        self.object_len() > self.payload.len()
    }

    pub(crate) fn unpacked(mut self) -> Result<Self> {
        if self.is_compressed() {
            self.payload = decompress(&self.payload, self.object_len())?.to_vec();
        }
        self.payload.truncate(self.object_len());
        Ok(self)
    }

    /// Whether its object has a tree inside, and so points to other records.
    pub fn holds_branches(&self) -> Result<bool> {
        Ok(holds_branches(&self.clone().unpacked()?.payload))
    }

    /// Copies the payload, which must be uncompressed, into a [`Record`].
    pub(crate) fn to_record(&self) -> Record {
        let buffer = self.payload[..].into();
        let key_len = self.key.len();
        Record { buffer, payload: 0..self.payload.len(), key_len }
    }

    /// Whether `compression` could have produced the payload, judging by its block headers.
    pub(crate) fn agrees_with(&self, compression: Compression) -> bool {
        !self.is_compressed() || compression.could_have_made(&self.payload)
    }

    /// Recompresses the payload. It is stored uncompressed if it does not shrink.
    pub fn compressed(self, compression: Compression) -> Result<Self> {
        let Self { key, payload } = self.unpacked()?;
        Ok(Self { key, payload: compression.compress(&payload).unwrap_or(payload) })
    }

    fn is_large(&self) -> bool {
        u16::from_be_bytes(self.field(4)) > LAST_SMALL_VERSION
    }

    /// Whether the key's offsets are wide enough for a record at `offset`.
    pub fn fits_at(&self, offset: u64) -> bool {
        self.is_large() || offset <= LARGE_FILE_START
    }

    pub(crate) fn cycle(&self) -> i16 {
        i16::from_be_bytes(self.field(CYCLE_AT))
    }

    pub(crate) fn set_cycle(&mut self, cycle: i16) {
        overwrite(&mut self.key, CYCLE_AT, cycle.to_be_bytes());
    }

    /// Writes the record's position, its directory's position and its stored size into the key.
    pub(crate) fn place(&mut self, offset: u64, directory: u64, payload_len: usize) -> Result<()> {
        if !self.fits_at(offset) {
            return Err(Error::unsupported(
                "a record with 32-bit offsets after a file's first 2 GB",
            ));
        }
        let is_large = self.is_large();
        let len = (self.key.len() + payload_len) as u32;
        let mut offsets = Vec::new();
        offsets.file_offset(offset, is_large);
        offsets.file_offset(directory, is_large);
        if is_large {
            // These two bytes are for `TRef`s, and no part of the offset.
            offsets[8..10].copy_from_slice(&self.field::<2>(OFFSETS_AT + 8));
        }
        self.key[OFFSETS_AT..][..offsets.len()].copy_from_slice(&offsets);
        overwrite(&mut self.key, STORED_LEN_AT, len.to_be_bytes());
        Ok(())
    }
}

/// Whether the bytes of an object have a tree inside.
pub(crate) fn holds_branches(object: &[u8]) -> bool {
    const NEW_BRANCH: &[u8] = b"\xff\xff\xff\xffTBranch";
    object.windows(NEW_BRANCH.len()).any(|bytes| bytes == NEW_BRANCH)
}

/// Returns the current UTC time as a `TDatime`.
pub(crate) fn now() -> u32 {
    let time = Utc::now();
    let years = (time.year() - 1995).clamp(0, 63) as u32;
    let date = years << 26 | time.month() << 22 | time.day() << 17;
    date | time.hour() << 12 | time.minute() << 6 | time.second()
}
