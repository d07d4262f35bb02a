//! A cursor over metadata that checks every read, and its counterpart for writing.

use std::borrow::Cow;
use std::ops::Range;

use crate::Result;
use crate::error::ensure;

/// A number that can be read and written in either byte order.
pub(crate) trait Scalar: Sized {
    fn big_endian(cursor: &mut Cursor) -> Result<Self>;
    fn little_endian(cursor: &mut Cursor) -> Result<Self>;
    fn put_big_endian(self, out: &mut Vec<u8>);
    fn put_little_endian(self, out: &mut Vec<u8>);
}

macro_rules! scalars {
    ($($type:ty),*) => {
        $(impl Scalar for $type {
            #[inline(always)]
            fn big_endian(cursor: &mut Cursor) -> Result<Self> {
                cursor.array().map(Self::from_be_bytes)
            }

            #[inline(always)]
            fn little_endian(cursor: &mut Cursor) -> Result<Self> {
                cursor.array().map(Self::from_le_bytes)
            }

            #[inline(always)]
            fn put_big_endian(self, out: &mut Vec<u8>) {
                out.extend_from_slice(&self.to_be_bytes());
            }

            #[inline(always)]
            fn put_little_endian(self, out: &mut Vec<u8>) {
                out.extend_from_slice(&self.to_le_bytes());
            }
        })*
    };
}
scalars!(i8, u8, i16, u16, i32, u32, i64, u64, f32, f64);

/// A position in a slice of bytes. Reading past the end is an error, never a panic.
#[derive(Clone)]
pub(crate) struct Cursor<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl<'a> Cursor<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    pub(crate) fn position(&self) -> usize {
        self.position
    }

    pub(crate) fn remaining(&self) -> usize {
        self.bytes.len() - self.position
    }

    /// Returns the remaining bytes without consuming them.
    #[inline(always)]
    pub(crate) fn rest(&self) -> &'a [u8] {
        &self.bytes[self.position..]
    }

    pub(crate) fn seek(&mut self, position: usize) -> Result<()> {
        ensure!(position <= self.bytes.len(), "an offset points beyond its record");
        self.position = position;
        Ok(())
    }

    /// Skips `len` bytes and returns their range.
    #[inline(always)]
    pub(crate) fn skip(&mut self, len: usize) -> Result<Range<usize>> {
        ensure!(len <= self.remaining(), "a record ends before its contents do");
        self.position += len;
        Ok(self.position - len..self.position)
    }

    #[inline(always)]
    pub(crate) fn take(&mut self, len: usize) -> Result<&'a [u8]> {
        Ok(&self.bytes[self.skip(len)?])
    }

    #[inline(always)]
    fn array<const LEN: usize>(&mut self) -> Result<[u8; LEN]> {
        let mut array = [0; LEN];
        array.copy_from_slice(self.take(LEN)?);
        Ok(array)
    }

    /// Reads a big-endian number, the byte order everywhere but inside an RNTuple.
    #[inline(always)]
    pub(crate) fn be<T: Scalar>(&mut self) -> Result<T> {
        T::big_endian(self)
    }

    #[inline(always)]
    pub(crate) fn le<T: Scalar>(&mut self) -> Result<T> {
        T::little_endian(self)
    }

    /// Reads a position in the file, which takes eight bytes in the records of large files.
    pub(crate) fn file_offset(&mut self, is_large: bool) -> Result<u64> {
        if is_large { self.be() } else { self.be::<u32>().map(u64::from) }
    }

    /// Reads a `TUUID`. Returns zeros if it is missing, as in the files of some writers.
    pub(crate) fn uuid(&mut self) -> [u8; 16] {
        let _version = self.skip(2);
        self.array().unwrap_or_default()
    }

    /// Reads the length of a `TString`: one byte, or 255 and then four.
    #[inline(always)]
    pub(crate) fn string_len(&mut self) -> Result<u32> {
        match self.be::<u8>()? {
            255 => self.be(),
            short => Ok(short.into()),
        }
    }

    pub(crate) fn string_bytes(&mut self) -> Result<&'a [u8]> {
        let len = self.string_len()?;
        self.take(len as usize)
    }

    pub(crate) fn string(&mut self) -> Result<Cow<'a, str>> {
        self.string_bytes().map(String::from_utf8_lossy)
    }

    /// Reads a zero-terminated string, and returns it without the zero.
    pub(crate) fn c_string(&mut self) -> Result<&'a [u8]> {
        let rest = self.rest();
        let len = rest.iter().position(|&byte| byte == 0).unwrap_or(rest.len());
        Ok(&self.take(len + 1)?[..len])
    }
}

/// Appends what a [`Cursor`] reads.
pub(crate) trait Put {
    fn be(&mut self, number: impl Scalar);
    /// Appends a little-endian number. The name `le` would clash with `PartialOrd::le`.
    fn little(&mut self, number: impl Scalar);
    fn file_offset(&mut self, offset: u64, is_large: bool);
    fn uuid(&mut self, uuid: [u8; 16]);
    fn string(&mut self, text: impl AsRef<[u8]>);
}

impl Put for Vec<u8> {
    #[inline]
    fn be(&mut self, number: impl Scalar) {
        number.put_big_endian(self);
    }

    #[inline]
    fn little(&mut self, number: impl Scalar) {
        number.put_little_endian(self);
    }

    fn file_offset(&mut self, offset: u64, is_large: bool) {
        if is_large { self.be(offset) } else { self.be(offset as u32) }
    }

    fn uuid(&mut self, uuid: [u8; 16]) {
        let version = 1u16;
        self.be(version);
        self.extend(uuid);
    }

    #[inline]
    fn string(&mut self, text: impl AsRef<[u8]>) {
        let text = text.as_ref();
        match text.len() {
            short @ ..255 => self.push(short as u8),
            long => {
                self.push(255);
                self.be(long as u32);
            }
        }
        self.extend_from_slice(text);
    }
}
/// Replaces the bytes from `at` on, such as a length that was not known at first.
pub(crate) fn overwrite<const LEN: usize>(bytes: &mut [u8], at: usize, with: [u8; LEN]) {
    bytes[at..at + LEN].copy_from_slice(&with);
}
