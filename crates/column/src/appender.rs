//! A growing byte buffer, for decoders that append many short values.

use crate::Buffer;

/// Most appends are shorter than this, and one copy of a fixed size is cheaper than an exact one.
const SHORT_COPY: usize = 32;

/// A pooled byte buffer that grows as it is appended to.
pub struct Appender {
    buffer: Buffer<u8>,
    len: usize,
    /// A copy of the buffer's length, which keeps the check in each append cheap.
    capacity: usize,
}

impl Default for Appender {
    fn default() -> Self {
        Self::with_capacity(0)
    }
}

impl Appender {
    /// Makes an empty appender. A large capacity costs nothing until it is written to.
    pub fn with_capacity(capacity: usize) -> Self {
        let capacity = capacity.next_power_of_two();
        Self { buffer: Buffer::scratch(capacity), len: 0, capacity }
    }

    /// Counts the bytes appended so far.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether no byte has been appended.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Returns the bytes appended so far.
    pub fn bytes(&self) -> &[u8] {
        &self.buffer[..self.len]
    }

    /// Returns the next `len` bytes of the buffer, growing it if need be, without appending them.
    #[inline(always)]
    fn room(&mut self, len: usize) -> &mut [u8] {
        if self.len + len > self.capacity {
            self.reallocate(self.len + len);
        }
        &mut self.buffer[self.len..self.len + len]
    }

    #[cold]
    #[inline(never)]
    fn reallocate(&mut self, needed: usize) {
        let mut larger = Self::with_capacity(needed.max(4 * self.len));
        larger.grow(self.len).copy_from_slice(self.bytes());
        *self = larger;
    }

    /// Adds `len` bytes, which the caller must write.
    #[inline(always)]
    pub fn grow(&mut self, len: usize) -> &mut [u8] {
        self.room(len);
        self.len += len;
        &mut self.buffer[self.len - len..self.len]
    }

    /// Appends the first `len` bytes of `source`. If `source` is long enough, a short append is one
    /// fixed-size copy, whose surplus the next append overwrites.
    #[inline(always)]
    pub fn push_start_of(&mut self, source: &[u8], len: usize) {
        match source.first_chunk::<SHORT_COPY>() {
            Some(short) if len <= SHORT_COPY => self.room(SHORT_COPY).copy_from_slice(short),
            _ => self.room(len).copy_from_slice(&source[..len]),
        }
        self.len += len;
    }

    /// Appends a number in little-endian order.
    #[inline(always)]
    pub fn push_u32(&mut self, number: u32) {
        self.room(4).copy_from_slice(&number.to_le_bytes());
        self.len += 4;
    }

    /// Returns the bytes as a buffer, without copying them.
    pub fn finish(mut self) -> Buffer<u8> {
        self.buffer.truncate(self.len);
        self.buffer
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_copied_beyond_an_append_is_overwritten() {
        let source: Vec<u8> = (0..100).collect();
        let mut appender = Appender::default();
        let mut expected = Vec::new();
        for len in 0..60 {
            appender.push_start_of(&source[len % 40..], len);
            expected.extend(&source[len % 40..][..len]);
        }
        assert_eq!(*appender.finish(), expected);
    }
}
