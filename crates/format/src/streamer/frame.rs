//! What ROOT writes around the members of an object.

use std::collections::HashSet;

use crate::bytes::Cursor;
use crate::error::ensure;
use crate::{Error, Result};

/// Marks the word that holds an object's length in bytes.
pub(crate) const BYTE_COUNT_FLAG: u32 = 0x4000_0000;
pub(crate) const CLASS_FLAG: u32 = 0x8000_0000;
pub(crate) const NEW_CLASS: u32 = u32::MAX;
/// References are positions in the record plus this, so that zero can mean null.
pub(crate) const REFERENCE_BIAS: usize = 2;
/// The reference by which pointers name the record's top object.
pub(crate) const TOP_REFERENCE: usize = 1;
/// Set in the bits of a `TObject` that is followed by the number of its process.
const IS_REFERENCED: u32 = 1 << 4;

/// The byte count and version that precede the members of a class.
pub(crate) struct Frame {
    pub version: u16,
    /// Where the object ends. None if its writer left out the byte count.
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

/// Reads a byte count if one comes next, and returns the position at which its object ends.
#[inline]
fn byte_count(cursor: &mut Cursor) -> Option<usize> {
    let mut ahead = cursor.clone();
    let word = ahead.be::<u32>().ok()?;
    (word & (CLASS_FLAG | BYTE_COUNT_FLAG) == BYTE_COUNT_FLAG).then(|| {
        *cursor = ahead;
        cursor.position() + (word & !BYTE_COUNT_FLAG) as usize
    })
}

/// The start of a serialised pointer.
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
    /// Reads a tag. Position zero of `cursor` must be where the record's key, of `key_len` bytes,
    /// ends.
    pub(crate) fn read(cursor: &mut Cursor<'a>, key_len: usize) -> Result<Self> {
        let bias = key_len.wrapping_add(REFERENCE_BIAS);
        let reference = cursor.position().wrapping_add(bias);
        let frame = Frame { version: 0, end: byte_count(cursor) };
        let class = match cursor.be::<u32>()? {
            0 => return Ok(Self::Null),
            NEW_CLASS => cursor.c_string()?,
            earlier if earlier & CLASS_FLAG == 0 => return Ok(Self::Earlier(earlier as usize)),
            // The name is looked up in the record itself, since it may be in a skipped object.
            class_reference => {
                let mut first = cursor.clone();
                first.seek(((class_reference & !CLASS_FLAG) as usize).wrapping_sub(bias))?;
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

/// Reads a `TObject`, and returns its unique id and its bits.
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
/// Whether an entry that was written at `position` refers to a class or an object by its position,
/// and so cannot simply move.
///
/// Such a reference is the position of a class's first mention in the entry, or of the byte count
/// before that.
pub(crate) fn refers_to_positions(entry: &[u8], position: usize) -> bool {
    let words =
        || entry.windows(4).map(|bytes| u32::from_be_bytes(bytes.try_into().expect("it has 4")));
    let is_framed =
        |tag_idx: usize| tag_idx >= 4 && u32::from(entry[tag_idx - 4]) << 24 == BYTE_COUNT_FLAG;
    let tags = (0..).zip(words()).filter(|&(idx, word)| word == NEW_CLASS && is_framed(idx));
    let tag_positions = tags.map(|(idx, _)| (position + idx + REFERENCE_BIAS) as u32);
    let references: HashSet<_> = tag_positions.flat_map(|at| [at | CLASS_FLAG, at - 4]).collect();
    !references.is_empty() && words().any(|word| references.contains(&word))
}
