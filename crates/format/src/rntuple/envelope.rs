//! The building blocks of RNTuple's metadata: envelopes, frames and locators.

use serde::{Deserialize, Serialize};
use skirret_codec::{decompress, xxh3, xxh3_matches};
use skirret_column::Buffer;

use crate::bytes::{Cursor, Put, overwrite};
use crate::error::ensure;
use crate::{Error, Fetch, Result};

/// The size of the word that starts an envelope, and of the checksum that ends it.
const WORD: usize = 8;
const LARGE_LOCATOR: i32 = 1;

/// A range of bytes in the file.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Locator {
    pub offset: u64,
    pub stored_len: u64,
    /// The size above which data is spread over several keys. Zero means no limit.
    pub max_key_len: u64,
}

impl Locator {
    pub(super) fn parse(cursor: &mut Cursor, max_key_len: u64) -> Result<Self> {
        let head = cursor.le::<i32>()?;
        let stored_len = match u64::try_from(head) {
            Ok(stored_len) => stored_len,
            Err(_) if head.wrapping_neg() >> 24 == LARGE_LOCATOR => cursor.le()?,
            Err(_) => return Err(Error::unsupported("data that is kept outside the file")),
        };
        Ok(Self { offset: cursor.le()?, stored_len, max_key_len })
    }

    /// Appends the locator, whose data must fit in one key.
    pub(super) fn write(&self, out: &mut Vec<u8>) {
        out.little(self.stored_len as i32);
        out.little(self.offset);
    }

    pub(super) fn read(&self, fetch: &dyn Fetch) -> Result<Buffer<u8>> {
        let Self { offset, stored_len, max_key_len } = *self;
        if max_key_len == 0 || stored_len <= max_key_len {
            return fetch.read(offset, stored_len);
        }
        // The first key ends with the offsets of the others, which leaves it less room for data.
        ensure!(max_key_len > 8 && stored_len <= fetch.size(), "a blob has an impossible size");
        let num_others = (stored_len - max_key_len).div_ceil(max_key_len - 8);
        ensure!(num_others * 8 <= max_key_len, "a blob has more keys than its first can list");
        let first = fetch.read(offset, max_key_len)?;
        let (data, offsets) = first.split_at((max_key_len - num_others * 8) as usize);
        let mut whole = data.to_vec();
        let mut offsets = Cursor::new(offsets);
        for _ in 0..num_others {
            let len = max_key_len.min(stored_len - whole.len() as u64);
            whole.extend_from_slice(&fetch.read(offsets.le()?, len)?);
        }
        Ok(Buffer::from(&whole[..]))
    }
}

/// Decompresses `stored` to `len` bytes. Data that did not shrink is stored as it is.
pub(super) fn unpack(stored: Buffer<u8>, len: usize) -> Result<Buffer<u8>> {
    if stored.len() == len { Ok(stored) } else { Ok(decompress(&stored, len)?) }
}

/// The position and uncompressed size of an envelope.
pub(super) struct Link {
    pub locator: Locator,
    pub len: u64,
}

impl Link {
    pub(super) fn parse(cursor: &mut Cursor, max_key_len: u64) -> Result<Self> {
        Ok(Self { len: cursor.le()?, locator: Locator::parse(cursor, max_key_len)? })
    }
}

/// The type ids of envelopes in the specification.
#[derive(Clone, Copy)]
pub(super) enum EnvelopeKind {
    Header = 1,
    Footer = 2,
    PageList = 3,
}

/// A block of metadata, decompressed and with its checksum verified.
pub(super) struct Envelope {
    bytes: Buffer<u8>,
    pub checksum: u64,
}

impl Envelope {
    pub(super) fn read(fetch: &dyn Fetch, link: &Link, kind: EnvelopeKind) -> Result<Self> {
        let read = || {
            let bytes = unpack(link.locator.read(fetch)?, link.len as usize)?;
            ensure!(bytes.len() >= 2 * WORD, "it is too short");
            let (checked, stored_checksum) = bytes.split_at(bytes.len() - WORD);
            let checksum = Cursor::new(stored_checksum).le()?;
            ensure!(xxh3_matches(checked, checksum), "wrong checksum");
            let preamble = Cursor::new(checked).le::<u64>()?;
            ensure!(preamble == (link.len << 16 | kind as u64), "another envelope is there");
            Ok(Self { bytes, checksum })
        };
        read().map_err(|error: Error| {
            error.within(match kind {
                EnvelopeKind::Header => "its header",
                EnvelopeKind::Footer => "its footer",
                EnvelopeKind::PageList => "its list of pages",
            })
        })
    }

    /// Returns the bytes of an envelope around what `write` adds, and its checksum.
    pub(super) fn serialize(
        kind: EnvelopeKind,
        write: impl FnOnce(&mut Vec<u8>),
    ) -> (Vec<u8>, u64) {
        let mut out = vec![0; WORD];
        write(&mut out);
        let preamble = ((out.len() + WORD) as u64) << 16 | kind as u64;
        overwrite(&mut out, 0, preamble.to_le_bytes());
        let checksum = xxh3(&out);
        out.little(checksum);
        (out, checksum)
    }

    pub(super) fn payload(&self) -> Cursor<'_> {
        Cursor::new(&self.bytes[WORD..self.bytes.len() - WORD])
    }
}

/// Returns a cursor over a frame, and skips it by its stated size, so that fields added by later
/// versions do no harm.
fn frame<'a>(cursor: &mut Cursor<'a>, is_list: bool) -> Result<Cursor<'a>> {
    let size = cursor.le::<i64>()?;
    ensure!(
        (size < 0) == is_list && size.unsigned_abs() >= 8,
        "a frame is not of the expected kind"
    );
    cursor.take(size.unsigned_abs() as usize - 8).map(Cursor::new)
}

pub(super) fn record_frame<'a>(cursor: &mut Cursor<'a>) -> Result<Cursor<'a>> {
    frame(cursor, false)
}

/// Reads a list frame, and returns the number of its items and a cursor over them.
pub(super) fn list_frame<'a>(cursor: &mut Cursor<'a>) -> Result<(u32, Cursor<'a>)> {
    let mut items = frame(cursor, true)?;
    Ok((items.le()?, items))
}

/// Parses each of the records in a list.
pub(super) fn records<T>(
    cursor: &mut Cursor,
    parse: impl Fn(&mut Cursor) -> Result<T>,
) -> Result<Vec<T>> {
    let (len, mut items) = list_frame(cursor)?;
    (0..len).map(|_| parse(&mut record_frame(&mut items)?)).collect()
}

pub(super) fn string(cursor: &mut Cursor) -> Result<String> {
    let len = cursor.le::<u32>()?;
    Ok(String::from_utf8_lossy(cursor.take(len as usize)?).into_owned())
}

/// Appends what the functions above read.
pub(super) trait PutFrames {
    fn record_frame(&mut self, write: impl FnOnce(&mut Self));
    fn list_frame(&mut self, len: usize, write: impl FnOnce(&mut Self));
    fn records<T>(&mut self, items: &[T], write: impl FnMut(&mut Self, &T));
    fn text(&mut self, text: &str);
}

fn put_frame(out: &mut Vec<u8>, sign: i64, write: impl FnOnce(&mut Vec<u8>)) {
    let start = out.len();
    out.little(0i64);
    write(out);
    let size = sign * (out.len() - start) as i64;
    overwrite(out, start, size.to_le_bytes());
}

impl PutFrames for Vec<u8> {
    fn record_frame(&mut self, write: impl FnOnce(&mut Self)) {
        put_frame(self, 1, write);
    }

    fn list_frame(&mut self, len: usize, write: impl FnOnce(&mut Self)) {
        put_frame(self, -1, |out| {
            out.little(len as u32);
            write(out);
        });
    }

    fn records<T>(&mut self, items: &[T], mut write: impl FnMut(&mut Self, &T)) {
        self.list_frame(items.len(), |out| {
            items.iter().for_each(|item| out.record_frame(|out| write(out, item)));
        });
    }

    fn text(&mut self, text: &str) {
        self.little(text.len() as u32);
        self.extend(text.bytes());
    }
}
