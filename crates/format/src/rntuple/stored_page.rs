//! One page of an RNTuple.

use bytemuck::cast_slice_mut;
use serde::{Deserialize, Serialize};
use skirret_codec::{undelta, unsplit, xxh3_matches};
use skirret_column::{Buffer, DType, offsets, vectorized};

use super::column_type::Encoding;
use super::envelope::{Locator, unpack};
use crate::bytes::{Cursor, Put};
use crate::columnar::{Array, Packing};
use crate::error::ensure;
use crate::{Fetch, Result};

const CHECKSUM_LEN: usize = 8;

/// What a page list says of a page.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct PageRecord {
    /// Where the page is, without the checksum that may follow.
    pub locator: Locator,
    pub num_elements: u32,
    pub has_checksum: bool,
}

impl PageRecord {
    pub(super) fn parse(cursor: &mut Cursor, max_key_len: u64) -> Result<Self> {
        let signed_len = cursor.le::<i32>()?;
        let locator = Locator::parse(cursor, max_key_len)?;
        Ok(Self { locator, num_elements: signed_len.unsigned_abs(), has_checksum: signed_len < 0 })
    }

    pub(super) fn write(&self, out: &mut Vec<u8>) {
        let len = self.num_elements as i32;
        out.little(if self.has_checksum { len.wrapping_neg() } else { len });
        self.locator.write(out);
    }

    /// Reads the page as it is stored, and verifies and strips any checksum.
    pub(super) fn read(&self, fetch: &dyn Fetch) -> Result<Buffer<u8>> {
        let extra = if self.has_checksum { CHECKSUM_LEN as u64 } else { 0 };
        let stored_len = self.locator.stored_len.saturating_add(extra);
        let mut stored = Locator { stored_len, ..self.locator }.read(fetch)?;
        let len = self.verified(&stored)?.len();
        stored.truncate(len);
        Ok(stored)
    }

    /// Verifies any checksum at the end of `stored`, and returns the bytes before it.
    fn verified<'a>(&self, stored: &'a [u8]) -> Result<&'a [u8]> {
        if !self.has_checksum {
            return Ok(stored);
        }
        let (data, checksum) = stored.split_at(stored.len() - CHECKSUM_LEN);
        ensure!(xxh3_matches(data, Cursor::new(checksum).le()?), "wrong checksum");
        Ok(data)
    }

    /// Returns the stored size, including any checksum. None if the page is spread over several
    /// keys.
    pub(super) fn len_with_checksum(&self) -> Option<u64> {
        let Locator { stored_len, max_key_len, .. } = self.locator;
        let len = stored_len.checked_add(u64::from(self.has_checksum) * CHECKSUM_LEN as u64)?;
        (max_key_len == 0 || len <= max_key_len).then_some(len)
    }
}

/// A page that has not been read yet: where it is, and how to decode it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct StoredPage {
    pub(super) record: PageRecord,
    pub(super) encoding: Encoding,
}

impl StoredPage {
    pub(crate) fn offset(&self) -> u64 {
        self.record.locator.offset
    }

    pub(crate) fn record_len(&self) -> Option<u64> {
        self.record.len_with_checksum()
    }

    pub(crate) fn stored_len(&self) -> u64 {
        // A damaged length must not overflow a sum of them.
        self.record.locator.stored_len.min(u32::MAX.into())
    }

    /// Reads, verifies and decompresses the page. A compressed page that is in memory is not copied
    /// first.
    pub(crate) fn read(&self, fetch: &dyn Fetch) -> Result<Buffer<u8>> {
        let bits = self.record.num_elements as usize * self.encoding.packing.bits();
        let len = bits.div_ceil(8);
        let in_memory = |record_len| fetch.view(self.offset(), record_len);
        match self.record_len().filter(|_| self.stored_len() != len as u64).and_then(in_memory) {
            Some(stored) => Ok(skirret_codec::decompress(self.record.verified(stored)?, len)?),
            None => unpack(self.record.read(fetch)?, len),
        }
    }

    pub(crate) fn load(&self, fetch: &dyn Fetch) -> Result<Array> {
        let bytes = self.read(fetch)?;
        Ok(match self.encoding {
            Encoding { is_index: true, packing: packing @ Packing::Split(_) } => {
                let len = self.record.num_elements as usize;
                narrow_ends(&bytes, len).unwrap_or_else(|| wide_ends(packing, &bytes, len))
            }
            Encoding { packing, .. } => Array::whole(bytes, packing),
        })
    }
}

/// Decodes a split index page to 64-bit ends. It holds its first end, and then the difference from
/// each end to the next.
fn wide_ends(packing: Packing, planes: &[u8], len: usize) -> Array {
    let mut ends = Buffer::scratch(len * size_of::<u64>());
    packing.unpack(planes, 0..len, DType::U64, &mut ends);
    undelta(size_of::<u64>(), &mut ends);
    Array::whole(ends, Packing::LittleEndian(DType::U64))
}

/// Decodes a split index page to 32-bit ends, which halves the work. None unless the high byte
/// planes are all zero and the sum fits, as in all but huge clusters.
fn narrow_ends(planes: &[u8], len: usize) -> Option<Array> {
    let (low, high) = planes.split_at(len * size_of::<u32>());
    if vectorized!(high.iter().fold(0, |any, byte| any | byte)) != 0 {
        return None;
    }
    let mut differences = Buffer::<u32>::scratch(len);
    unsplit(low, size_of::<u32>(), 0, cast_slice_mut(&mut differences));
    let with_zero = offsets::from_lengths(&differences, u32::MAX as usize)?.into_bytes();
    let packed = size_of::<u32>()..with_zero.len();
    Some(Array { packed, ..Array::whole(with_zero, Packing::LittleEndian(DType::U32)) })
}

#[cfg(test)]
mod tests {
    use bytemuck::cast_slice;

    use super::*;
    use crate::Page;
    use crate::rntuple::column_type::ColumnType;

    #[test]
    fn ends_are_narrow_only_if_all_fit() {
        let ty = ColumnType::INDEX.split().unwrap();
        for (first, step, fit) in [(7, 3, true), (1 << 32, 0, false), (0, 1 << 26, false)] {
            let ends: Vec<u64> = (0..99).map(|idx| first + idx * step).collect();
            let planes = ty.split_page(cast_slice(&ends));
            let narrow = narrow_ends(&planes, ends.len());
            assert_eq!(narrow.is_some(), fit);
            let wide = wide_ends(Packing::Split(DType::U64), &planes, ends.len());
            for array in narrow.into_iter().chain([wide]) {
                let page = Page { arrays: vec![array] };
                let mut unpacked = [0u64; 99];
                page.unpack(0, 0..99, DType::U64, cast_slice_mut(&mut unpacked)).unwrap();
                assert_eq!(unpacked[..], ends);
            }
        }
    }
}
