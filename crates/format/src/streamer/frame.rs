//! What ROOT writes around the members of an object.

use crate::bytes::Cursor;
use crate::error::ensure;
use crate::{Error, Result};

/// Marks the word that gives an object's length in bytes.
pub(crate) const BYTE_COUNT_FLAG: u32 = 0x4000_0000;
pub(crate) const CLASS_FLAG: u32 = 0x8000_0000;
pub(crate) const NEW_CLASS: u32 = u32::MAX;
/// References are positions in the record plus this, so that zero can mean null.
pub(crate) const REFERENCE_BIAS: usize = 2;
/// What pointers call the object that a record's key names.
pub(crate) const TOP_REFERENCE: usize = 1;
/// Set in the bits of a `TObject` that is followed by the number of its process.
const IS_REFERENCED: u32 = 1 << 4;

/// What precedes the members of a class.
pub(crate) struct Frame {
    pub version: u16,
    /// Where the object ends. Some writers do not say.
    pub end: Option<usize>,
}

impl Frame {
    #[inline]
    pub(crate) fn read(cursor: &mut Cursor) -> Result<Self> {
        Ok(Self { end: byte_count(cursor), version: cursor.be()? })
    }

    pub(crate) fn skip_rest(&self, cursor: &mut Cursor) -> Result<()> {
        match self.end {
            Some(end) if end >= cursor.position() => cursor.seek(end),
            _ => Err(Error::corrupt("an object does not say where it ends")),
        }
    }

    #[inline]
    pub(crate) fn check_end(&self, cursor: &Cursor, class: &str) -> Result<()> {
        ensure!(
            self.end.is_none_or(|end| end == cursor.position()),
            "a {class} is not as long as it says"
        );
        Ok(())
    }
}

#[inline]
fn byte_count(cursor: &mut Cursor) -> Option<usize> {
    let mut ahead = cursor.clone();
    let word = ahead.be::<u32>().ok()?;
    (word & (CLASS_FLAG | BYTE_COUNT_FLAG) == BYTE_COUNT_FLAG).then(|| {
        *cursor = ahead;
        cursor.position() + (word & !BYTE_COUNT_FLAG) as usize
    })
}

/// What a pointer starts with.
pub(crate) enum Tag<'a> {
    Null,
    /// The object was written before, and had this reference.
    Earlier(usize),
    /// An object of this class follows.
    New {
        class: &'a [u8],
        reference: usize,
        frame: Frame,
    },
}

impl<'a> Tag<'a> {
    /// The cursor must start where the record's key, of `key_len` bytes, ends.
    pub(crate) fn read(cursor: &mut Cursor<'a>, key_len: usize) -> Result<Self> {
        let origin = key_len.wrapping_add(REFERENCE_BIAS);
        let reference = cursor.position().wrapping_add(origin);
        let frame = Frame { version: 0, end: byte_count(cursor) };
        let class = match cursor.be::<u32>()? {
            0 => return Ok(Self::Null),
            NEW_CLASS => cursor.c_string()?,
            earlier if earlier & CLASS_FLAG == 0 => return Ok(Self::Earlier(earlier as usize)),
            // The name is looked up in the record itself, since it may be in a skipped object.
            known => {
                let mut first = cursor.clone();
                first.seek(((known & !CLASS_FLAG) as usize).wrapping_sub(origin))?;
                ensure!(
                    first.be::<u32>()? == NEW_CLASS,
                    "an object refers to a class that is not there"
                );
                first.c_string()?
            }
        };
        Ok(Self::New { class, reference, frame })
    }
}

/// The unique id and the bits of a `TObject`.
#[inline]
pub(crate) fn read_tobject(cursor: &mut Cursor) -> Result<(u32, u32)> {
    Frame::read(cursor)?;
    Ok((cursor.be()?, read_bits(cursor)?))
}

#[inline]
pub(crate) fn read_bits(cursor: &mut Cursor) -> Result<u32> {
    let bits = cursor.be()?;
    cursor.skip(if bits & IS_REFERENCED == 0 { 0 } else { 2 }).map(|_| bits)
}
