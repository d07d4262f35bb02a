//! A sparse copy of a file's bytes.

use std::collections::BTreeMap;
use std::ops::Range;

/// Some byte ranges of a file, by their offsets. They may overlap.
#[derive(Default)]
pub(crate) struct Extents {
    by_offset: BTreeMap<u64, Vec<u8>>,
    num_bytes: usize,
}

impl Extents {
    pub(crate) fn num_bytes(&self) -> usize {
        self.num_bytes
    }

    pub(crate) fn get(&self, offset: u64, len: usize) -> Option<&[u8]> {
        let mut earlier = self.by_offset.range(..=offset).rev();
        earlier.find_map(|(start, bytes)| bytes.get((offset - start) as usize..)?.get(..len))
    }

    /// Adds bytes unless one extent already covers them. Returns whether they were added.
    pub(crate) fn add(&mut self, offset: u64, bytes: &[u8]) -> bool {
        let is_new = self.get(offset, bytes.len()).is_none();
        if is_new {
            self.num_bytes += bytes.len();
            self.by_offset.insert(offset, bytes.to_vec());
        }
        is_new
    }

    /// Returns the extents' byte ranges, and their bytes concatenated in that order.
    pub(crate) fn joined(&self) -> (Vec<Range<u64>>, Vec<u8>) {
        let ranges =
            self.by_offset.iter().map(|(&offset, bytes)| offset..offset + bytes.len() as u64);
        (ranges.collect(), self.by_offset.values().flatten().copied().collect())
    }

    pub(crate) fn serialize(&self) -> Vec<u8> {
        let mut out = Vec::with_capacity(self.num_bytes + 16 * self.by_offset.len());
        for (offset, bytes) in &self.by_offset {
            out.extend([*offset, bytes.len() as u64].map(u64::to_le_bytes).as_flattened());
            out.extend(bytes);
        }
        out
    }

    pub(crate) fn parse(mut serialized: &[u8]) -> Option<Self> {
        let mut extents = Self::default();
        while !serialized.is_empty() {
            let (offset, rest) = serialized.split_first_chunk()?;
            let (len, rest) = rest.split_first_chunk()?;
            let (bytes, rest) = rest.split_at_checked(u64::from_le_bytes(*len) as usize)?;
            extents.add(u64::from_le_bytes(*offset), bytes);
            serialized = rest;
        }
        Some(extents)
    }
}
