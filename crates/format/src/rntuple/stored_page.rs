//! One page of an RNTuple.

use bytemuck::cast_slice_mut;
use skirret_codec::xxh3_matches;
use skirret_column::{Buffer, DType};

use super::column_type::Encoding;
use super::envelope::{Locator, unpack};
use crate::bytes::{Cursor, Put};
use crate::error::ensure;
use crate::packing::Packing;
use crate::page::Array;
use crate::{Fetch, Result};

const CHECKSUM_LEN: usize = 8;
/// So many ends are summed at a time, while they are in the first-level cache.
const ENDS_PER_STEP: usize = 2048;

/// What a page list says of a page.
#[derive(Clone, Copy)]
pub(super) struct PageRecord {
    /// Without the checksum that may follow.
    pub locator: Locator,
    pub num_elements: u32,
    pub has_checksum: bool,
}

impl PageRecord {
    pub(super) fn parse(cursor: &mut Cursor, max_key_len: u64) -> Result<Self> {
        let (signed_len, locator) = (cursor.le::<i32>()?, Locator::parse(cursor, max_key_len)?);
        Ok(Self { locator, num_elements: signed_len.unsigned_abs(), has_checksum: signed_len < 0 })
    }

    pub(super) fn write(&self, out: &mut Vec<u8>) {
        let len = self.num_elements as i32;
        out.little(if self.has_checksum { len.wrapping_neg() } else { len });
        self.locator.write(out);
    }

    /// The page as it is stored, once its checksum is verified.
    pub(super) fn read(&self, fetch: &dyn Fetch) -> Result<Buffer<u8>> {
        let extra = if self.has_checksum { CHECKSUM_LEN as u64 } else { 0 };
        let stored_len = self.locator.stored_len.saturating_add(extra);
        let mut stored = Locator { stored_len, ..self.locator }.read(fetch)?;
        let len = self.verified(&stored)?.len();
        stored.truncate(len);
        Ok(stored)
    }

    /// Without any checksum.
    fn verified<'a>(&self, stored: &'a [u8]) -> Result<&'a [u8]> {
        if !self.has_checksum {
            return Ok(stored);
        }
        let (data, checksum) = stored.split_at(stored.len() - CHECKSUM_LEN);
        ensure!(xxh3_matches(data, Cursor::new(checksum).le()?), "wrong checksum");
        Ok(data)
    }

    /// Nothing if it is spread over several keys.
    pub(super) fn len_with_checksum(&self) -> Option<u64> {
        let Locator { stored_len, max_key_len, .. } = self.locator;
        let len = stored_len.checked_add(u64::from(self.has_checksum) * CHECKSUM_LEN as u64)?;
        (max_key_len == 0 || len <= max_key_len).then_some(len)
    }
}

#[derive(Clone)]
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

    pub(crate) fn read(&self, fetch: &dyn Fetch) -> Result<Buffer<u8>> {
        let bits = self.record.num_elements as usize * self.encoding.packing.bits();
        let (len, in_memory) = (bits.div_ceil(8), |len| fetch.view(self.offset(), len));
        match self.record_len().filter(|_| self.stored_len() != len as u64).and_then(in_memory) {
            Some(stored) => Ok(skirret_codec::decompress(self.record.verified(stored)?, len)?),
            None => unpack(self.record.read(fetch)?, len),
        }
    }

    pub(crate) fn load(&self, fetch: &dyn Fetch) -> Result<Array> {
        let bytes = self.read(fetch)?;
        Ok(match self.encoding {
            Encoding { is_index: true, packing: packing @ Packing::Split(_) } => {
                let ends = sum_deltas(packing, &bytes, self.record.num_elements as usize);
                Array::whole(ends.into_bytes(), Packing::LittleEndian(DType::U64))
            }
            Encoding { packing, .. } => Array::whole(bytes, packing),
        })
    }
}

/// A split index page holds its first end, and then the difference from each end to the next.
fn sum_deltas(packing: Packing, packed: &[u8], len: usize) -> Buffer<u64> {
    let (mut ends, mut total) = (Buffer::<u64>::scratch(len), 0);
    for (step_idx, step) in ends.chunks_mut(ENDS_PER_STEP).enumerate() {
        let first = step_idx * ENDS_PER_STEP;
        packing.unpack(packed, first..first + step.len(), DType::U64, cast_slice_mut(step));
        for end in step {
            total = end.wrapping_add(total);
            *end = total;
        }
    }
    ends
}
