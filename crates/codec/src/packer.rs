//! Packs and unpacks the pages of one column.
//!
//! Bools first become bits. A packed page is the codec's output for the preconditioned numbers, or
//! just those numbers if it saves nothing. Then comes a little-endian XXH3 of that, seeded with the
//! count of numbers.

use skirret_column::{Buffer, DType};
use twox_hash::XxHash3_64;

use crate::bits::{pack_bools, unpack_bools};
use crate::dictionary::{self, Dictionary};
use crate::error::damaged;
use crate::{
    Codec, Compression, Encoding, Error, Preconditioner, Shuffle, bitshuffle, decompress, delta,
    pcodec, split, unbitshuffle, undelta, unsplit, unzigzag, zigzag,
};

/// Applies an [`Encoding`] to the pages of one column. Threads may share it. Pages of numbers must
/// be aligned for their type.
pub struct Packer {
    dtype: DType,
    preconditioner: Preconditioner,
    engine: Engine,
}

/// A [`Codec`] that is ready to run.
enum Engine {
    Blocks(Compression),
    Dictionary(Dictionary),
    Pcodec { level: u8 },
}

impl Packer {
    pub const CHECKSUM_LEN: usize = 8;

    /// Makes a packer. `dictionary` is what [`Self::dictionary`] returned when the pages were
    /// packed.
    pub fn new(encoding: Encoding, dtype: DType, dictionary: &[u8]) -> Result<Self, Error> {
        let engine = match encoding.codec {
            Codec::Blocks(compression) => Engine::Blocks(compression),
            Codec::ZstdDictionary { level } => {
                Engine::Dictionary(Dictionary::new(dictionary, level)?)
            }
            Codec::Pcodec { level } => Engine::Pcodec { level },
        };
        Ok(Self { dtype, preconditioner: encoding.preconditioner, engine })
    }

    /// Makes a packer, and trains its dictionary on `pages` if the codec takes one.
    pub fn trained(encoding: Encoding, dtype: DType, pages: &[&[u8]]) -> Result<Self, Error> {
        let untrained = Self::new(encoding, dtype, &[])?;
        let Engine::Dictionary(_) = untrained.engine else { return Ok(untrained) };
        let as_the_codec_sees_it =
            |&page: &&[u8]| untrained.precondition(page).unwrap_or_else(|| page.into());
        let pages: Vec<_> = pages.iter().map(as_the_codec_sees_it).collect();
        Self::new(encoding, dtype, &dictionary::train(&pages))
    }

    /// Returns the dictionary, which must be stored beside the pages, under its own checksum. It
    /// may be empty.
    pub fn dictionary(&self) -> &[u8] {
        match &self.engine {
            Engine::Dictionary(dictionary) => &dictionary.bytes,
            _ => &[],
        }
    }

    /// Packs a page of numbers, and appends its checksum.
    pub fn pack(&self, numbers: &[u8]) -> Vec<u8> {
        let mut page = self.pack_unchecked(numbers);
        page.extend(checksum(&page, numbers.len() / self.dtype.width()));
        page
    }

    /// Like [`Self::pack`] without the checksum, for a caller that has its own.
    pub fn pack_unchecked(&self, numbers: &[u8]) -> Vec<u8> {
        let changed = self.precondition(numbers);
        let data = changed.as_deref().unwrap_or(numbers);
        // Single bit planes are too alike to repay an entropy table each.
        let num_planes = self.preconditioner.shuffle.map_or(1, |_| self.dtype.width());
        let packed = match &self.engine {
            Engine::Blocks(compression) => compression.compress_planes(data, num_planes),
            Engine::Dictionary(dictionary) => dictionary.compress(data, num_planes),
            Engine::Pcodec { level } => pcodec::compress(data, self.dtype, *level),
        };
        packed.map_or_else(|| data.to_vec(), |packed| packed.to_vec())
    }

    /// Verifies a page's checksum, and unpacks its `count` numbers.
    pub fn unpack(&self, page: &[u8], count: usize) -> Result<Buffer<u8>, Error> {
        let (packed, stored_checksum) = page.split_last_chunk().ok_or(Error::CutShort)?;
        // Checked first, so that no codec meets damaged bytes, and a damaged count allocates
        // nothing.
        if *stored_checksum != checksum(packed, count) {
            return Err(damaged("packed", "wrong XXH3"));
        }
        self.unpack_unchecked(packed, count)
    }

    /// Reverses [`Self::pack_unchecked`]. The caller must have verified `packed` and `count`.
    pub fn unpack_unchecked(&self, packed: &[u8], count: usize) -> Result<Buffer<u8>, Error> {
        let is_bool = self.dtype == DType::Bool;
        let len = if is_bool { count.div_ceil(8) } else { count * self.dtype.width() };
        let data = match &self.engine {
            _ if packed.len() == len => packed.into(),
            Engine::Blocks(_) => decompress(packed, len)?,
            Engine::Dictionary(dictionary) => dictionary.decompress(packed, len)?,
            Engine::Pcodec { .. } => pcodec::decompress(packed, self.dtype, len)?,
        };
        let numbers = self.restore(data);
        Ok(if is_bool { unpack_bools(&numbers, count) } else { numbers })
    }

    /// Applies the steps before the codec. None if there are none, which saves a copy.
    fn precondition(&self, numbers: &[u8]) -> Option<Buffer<u8>> {
        let steps = self.preconditioner;
        let width = self.dtype.width();
        let mut changed = (self.dtype == DType::Bool).then(|| pack_bools(numbers));
        if steps.delta {
            changed = Some(rewritten(changed.as_deref().unwrap_or(numbers), width, delta));
        }
        if steps.zigzag {
            zigzag(width, changed.get_or_insert_with(|| numbers.into()));
        }
        let data = changed.as_deref().unwrap_or(numbers);
        match steps.shuffle {
            Some(Shuffle::Bytes) => Some(rewritten(data, width, split)),
            Some(Shuffle::Bits) => Some(rewritten(data, width, bitshuffle)),
            None => changed,
        }
    }

    /// Reverses the preconditioner's steps. Bools stay packed.
    fn restore(&self, data: Buffer<u8>) -> Buffer<u8> {
        let steps = self.preconditioner;
        let width = self.dtype.width();
        let mut numbers = match steps.shuffle {
            Some(Shuffle::Bytes) => {
                rewritten(&data, width, |planes, width, out| unsplit(planes, width, 0, out))
            }
            Some(Shuffle::Bits) => rewritten(&data, width, unbitshuffle),
            None => data,
        };
        if steps.zigzag {
            unzigzag(width, &mut numbers);
        }
        if steps.delta {
            undelta(width, &mut numbers);
        }
        numbers
    }
}

fn rewritten(data: &[u8], width: usize, step: fn(&[u8], usize, &mut [u8])) -> Buffer<u8> {
    let mut out = Buffer::scratch(data.len());
    step(data, width, &mut out);
    out
}

fn checksum(packed: &[u8], count: usize) -> [u8; Packer::CHECKSUM_LEN] {
    XxHash3_64::oneshot_with_seed(count as u64, packed).to_le_bytes()
}
