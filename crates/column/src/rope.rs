//! A rope of bytes, for results that are collected in entry order before their size is known.

use std::mem;

use serde::ser::SerializeSeq;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::Buffer;
use crate::block::{Block, SMALLEST_MAPPED};

const SEGMENT_LEN: usize = 1 << 20;

/// A byte sequence that is cheap to extend and to join.
///
/// A long one lies in mapped segments. Joining two copies none of those, and each goes back to the
/// system as soon as it has been copied out, so the bytes are never in memory twice.
#[derive(Default)]
pub struct Rope {
    /// Each segment, with the number of its bytes that are in use.
    segments: Vec<(Block, usize)>,
    /// The bytes after the segments, which are too few for one more.
    tail: Vec<u8>,
}

impl Rope {
    /// Counts the bytes, in time proportional to the number of segments.
    pub fn len(&self) -> usize {
        self.slices().map(<[u8]>::len).sum()
    }

    /// Whether the rope holds no byte.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    fn slices(&self) -> impl Iterator<Item = &[u8]> {
        self.segments.iter().map(|(block, len)| &block.bytes()[..*len]).chain([&self.tail[..]])
    }

    /// Copies `bytes` to the end.
    pub fn push(&mut self, mut bytes: &[u8]) {
        if let Some((block, len)) = self.segments.last_mut().filter(|_| self.tail.is_empty()) {
            let (fitting, rest) = bytes.split_at(bytes.len().min(block.capacity() - *len));
            block.bytes_mut()[*len..][..fitting.len()].copy_from_slice(fitting);
            *len += fitting.len();
            bytes = rest;
        }
        self.tail.extend_from_slice(bytes);
        if self.tail.len() >= SMALLEST_MAPPED {
            self.move_tail_to_segment(SEGMENT_LEN);
        }
    }

    /// Moves the tail into a segment of at least `capacity`.
    fn move_tail_to_segment(&mut self, capacity: usize) {
        let tail = mem::take(&mut self.tail);
        let mut block = Block::new(tail.len().max(capacity).next_multiple_of(8));
        block.bytes_mut()[..tail.len()].copy_from_slice(&tail);
        self.segments.push((block, tail.len()));
    }

    /// Moves another rope to the end, without copying its segments.
    pub fn append(&mut self, later: Self) {
        if later.segments.is_empty() {
            return self.push(&later.tail);
        }
        if !self.tail.is_empty() {
            self.move_tail_to_segment(0);
        }
        self.segments.extend(later.segments);
        self.tail = later.tail;
    }

    /// Copies the bytes into one buffer, and frees each segment as it goes.
    pub fn into_buffer(self) -> Buffer<u8> {
        let mut buffer = Buffer::scratch(self.len());
        let mut start = 0;
        for (block, len) in self.segments {
            buffer[start..][..len].copy_from_slice(&block.bytes()[..len]);
            start += len;
        }
        buffer[start..].copy_from_slice(&self.tail);
        buffer
    }
}

impl Serialize for Rope {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut sequence = serializer.serialize_seq(Some(self.len()))?;
        self.slices().flatten().try_for_each(|byte| sequence.serialize_element(byte))?;
        sequence.end()
    }
}

impl<'de> Deserialize<'de> for Rope {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self { segments: Vec::new(), tail: Vec::deserialize(deserializer)? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_keep_their_order_however_they_are_pushed_and_joined() {
        let lens = [0, 3, 70_001, SMALLEST_MAPPED, 5, SEGMENT_LEN + 9, 0, 200_000, 900_000, 1];
        let source: Vec<_> = (0..lens.iter().sum::<usize>()).map(|idx| (idx % 251) as u8).collect();
        for pushes_per_rope in 1..=lens.len() {
            let mut rest = &source[..];
            let mut whole = Rope::default();
            for push_lens in lens.chunks(pushes_per_rope) {
                let mut part = Rope::default();
                push_lens.iter().for_each(|&len| part.push(rest.split_off(..len).unwrap()));
                whole.append(part);
            }
            assert!(*whole.into_buffer() == source);
        }
    }
}
