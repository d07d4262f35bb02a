//! Decompresses ROOT's records: sequences of blocks, each with a header that names its codec.

use std::cell::RefCell;

use skirret_column::Buffer;
use zstd::zstd_safe::{self, DCtx, DParameter, InBuffer, OutBuffer, ResetDirective};

use crate::error::{Error, check_size, damaged};
use crate::{Predict, lzma, zlib};

pub(crate) const HEADER_LEN: usize = 9;

/// Decompresses the blocks at the start of `packed`, which hold `len` bytes in all.
pub fn decompress(packed: &[u8], len: usize) -> Result<Buffer<u8>, Error> {
    decompress_start(packed, len, len, &|_| false)
}

/// Like [`decompress`], but stops after the first `prefix_len` bytes if that saves work and leaves
/// no checksum unverified.
///
/// Without a checksum, it may return just those bytes. With one, it asks `predict` for the rest. If
/// the checksum of both together is right, that verifies the prefix as well as decoding all would.
pub fn decompress_start(
    mut packed: &[u8],
    len: usize,
    prefix_len: usize,
    predict: Predict,
) -> Result<Buffer<u8>, Error> {
    // All headers are checked first, so that a damaged length allocates nothing.
    let mut blocks = Vec::new();
    let mut total = 0;
    while total < len && !packed.is_empty() {
        let block = Block::split_off(&mut packed)?;
        total += block.len;
        blocks.push(block);
    }
    check_size(total, len)?;

    let mut unpacked = Buffer::scratch(len);
    let mut start = 0;
    let mut is_whole = true;
    for block in blocks {
        let out = &mut unpacked[start..start + block.len];
        let needed = prefix_len.saturating_sub(start);
        if needed < block.len && block.may_stop_early() {
            is_whole &= unpack_zstd_start(block.payload, needed, out)?;
        } else if block.len == len && needed < len {
            check_size(block.decompress_or_predict(out, needed, predict)?, len)?;
        } else {
            check_size(block.decompress(out)?, block.len)?;
        }
        start += block.len;
    }
    unpacked.truncate(if is_whole { len } else { prefix_len });
    Ok(unpacked)
}

/// Estimates how long [`decompress`] takes for each byte of output, from the first block's codec.
pub fn seconds_per_byte(packed: &[u8]) -> f64 {
    match packed.first_chunk() {
        Some(b"XZ") => 1.5e-8,
        Some(b"ZL" | b"CS") => 2e-9,
        Some(b"ZS") => 6e-10,
        _ => 3e-10,
    }
}

/// One compression block, with its header parsed. `len` is its decompressed size.
struct Block<'a> {
    codec: [u8; 2],
    payload: &'a [u8],
    len: usize,
}

thread_local! {
    static ZSTD: RefCell<DCtx<'static>> = RefCell::default();
}

impl<'a> Block<'a> {
    fn split_off(packed: &mut &'a [u8]) -> Result<Self, Error> {
        let header = packed.split_off(..HEADER_LEN).ok_or(Error::CutShort)?;
        let size_at =
            |at: usize| u32::from_le_bytes([header[at], header[at + 1], header[at + 2], 0]);
        let payload = packed.split_off(..size_at(3) as usize).ok_or(Error::CutShort)?;
        Ok(Self { codec: [header[0], header[1]], payload, len: size_at(6) as usize })
    }

    /// Whether decoding only a prefix skips no checksum and can save work. ROOT's ZSTD frames have
    /// no checksum, and are decoded in steps of 128 KiB.
    fn may_stop_early(&self) -> bool {
        const HAS_CHECKSUM: u8 = 1 << 2;
        const STEP_LEN: usize = 128 << 10;
        let is_unchecked = self.payload.get(4).is_some_and(|flags| flags & HAS_CHECKSUM == 0);
        &self.codec == b"ZS" && is_unchecked && self.len > STEP_LEN
    }

    fn decompress_or_predict(
        &self,
        out: &mut [u8],
        needed: usize,
        predict: Predict,
    ) -> Result<usize, Error> {
        match &self.codec {
            b"XZ" if predict(&mut out[needed..]) => lzma::unpack(self.payload, out, needed),
            b"ZL" if zlib::unpack_start(self.payload, out, needed, predict) => Ok(out.len()),
            _ => self.decompress(out),
        }
    }

    fn decompress(&self, out: &mut [u8]) -> Result<usize, Error> {
        match &self.codec {
            b"ZS" => {
                ZSTD.with_borrow_mut(|zstd| zstd.decompress(out, self.payload)).map_err(zstd_error)
            }
            b"ZL" => zlib::unpack(self.payload, out),
            b"CS" => zlib::unpack_bare(self.payload, out),
            b"XZ" => lzma::unpack(self.payload, out, out.len()),
            b"L4" => unpack_lz4(self.payload, out),
            _ => Err(Error::UnknownCodec(self.codec)),
        }
    }
}

fn zstd_error(code: zstd_safe::ErrorCode) -> Error {
    const NO_MEMORY: zstd_safe::ErrorCode = 64usize.wrapping_neg();
    match code {
        NO_MEMORY => Error::OutOfMemory("ZSTD"),
        _ => damaged("ZSTD", zstd_safe::get_error_name(code)),
    }
}

/// Fills at least `needed` bytes of `out`, and says whether it filled all.
fn unpack_zstd_start(mut payload: &[u8], needed: usize, out: &mut [u8]) -> Result<bool, Error> {
    let len = out.len();
    let mut out = OutBuffer::around(out);
    ZSTD.with_borrow_mut(|zstd| {
        zstd.reset(ResetDirective::SessionOnly).map_err(zstd_error)?;
        zstd.set_parameter(DParameter::StableOutBuffer(true)).map_err(zstd_error)?;
        // ZSTD decodes all the input that it is given, so give it just what it asks for.
        let mut asked = 1;
        while out.pos() < needed {
            let step = payload.split_off(..asked.min(payload.len())).unwrap_or_default();
            if step.is_empty() {
                return Err(Error::WrongSize { found: out.pos(), expected: len });
            }
            let mut step = InBuffer::around(step);
            asked = zstd.decompress_stream(&mut out, &mut step).map_err(zstd_error)?;
        }
        Ok(out.pos() == len)
    })
}

fn unpack_lz4(payload: &[u8], out: &mut [u8]) -> Result<usize, Error> {
    let (checksum, data) = payload.split_first_chunk().ok_or(Error::CutShort)?;
    if twox_hash::XxHash64::oneshot(0, data) != u64::from_be_bytes(*checksum) {
        return Err(damaged("LZ4", "wrong XXH64"));
    }
    lz4::block::decompress_to_buffer(data, Some(out.len() as i32), out)
        .map_err(|cause| damaged("LZ4", cause))
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use liblzma::stream::{Check, Stream};
    use liblzma::write::XzEncoder;

    use super::*;

    fn sample() -> Vec<u8> {
        (0..600u32).flat_map(|number| (number * number % 97).to_be_bytes()).collect()
    }

    fn block(codec: &[u8; 2], data: &[u8]) -> Vec<u8> {
        let payload = match codec {
            b"ZS" => zstd::bulk::compress(data, 3).unwrap(),
            b"XZ" => liblzma::encode_all(data, 1).unwrap(),
            b"L4" => {
                let packed = lz4::block::compress(data, None, false).unwrap();
                [&twox_hash::XxHash64::oneshot(0, &packed).to_be_bytes(), &packed[..]].concat()
            }
            _ => {
                let mut packed = vec![0; data.len()];
                let mut deflate = libdeflater::Compressor::default();
                let len = match codec {
                    b"ZL" => deflate.zlib_compress(data, &mut packed),
                    _ => deflate.deflate_compress(data, &mut packed),
                };
                packed[..len.unwrap()].to_vec()
            }
        };
        framed(codec, payload, data.len())
    }

    fn framed(codec: &[u8; 2], payload: Vec<u8>, len: usize) -> Vec<u8> {
        let size = |len: usize| len.to_le_bytes()[..3].to_vec();
        [codec.to_vec(), vec![1], size(payload.len()), size(len), payload].concat()
    }

    #[test]
    fn blocks_of_different_codecs_follow_each_other() {
        let data = sample();
        let packed = [b"ZS", b"ZL", b"CS", b"XZ", b"L4"].map(|codec| block(codec, &data)).concat();
        assert_eq!(*decompress(&packed, data.len() * 5).unwrap(), *data.repeat(5));
    }

    #[test]
    fn only_zstd_without_a_checksum_stops_early() {
        let data = sample().repeat(200);
        let mut checked = zstd::bulk::Compressor::new(3).unwrap();
        checked.include_checksum(true).unwrap();
        let checked = framed(b"ZS", checked.compress(&data).unwrap(), data.len());
        for prefix_len in [0, 1, 200_000] {
            let start = |packed: &[u8]| {
                decompress_start(packed, data.len(), prefix_len, &|_| false).unwrap()
            };
            assert_eq!(*start(&block(b"ZS", &data)), data[..prefix_len]);
            assert_eq!((&*start(&checked), &*start(&block(b"ZL", &data))), (&*data, &*data));
        }
        let twice = block(b"ZS", &data).repeat(2);
        let len = data.len();
        for (prefix_len, returned_len) in [(9, 9), (len + 9, len + 9), (2 * len - 9, 2 * len)] {
            assert_eq!(
                *decompress_start(&twice, 2 * len, prefix_len, &|_| false).unwrap(),
                data.repeat(2)[..returned_len]
            );
        }
        let short = framed(b"ZS", zstd::bulk::compress(&data[..9], 3).unwrap(), len);
        assert!(decompress_start(&short, len, 10, &|_| false).is_err());
    }

    /// Makes an LZMA block with a CRC32, as ROOT does.
    fn block_with_crc32(data: &[u8]) -> Vec<u8> {
        let encoder = Stream::new_easy_encoder(1, Check::Crc32).unwrap();
        let mut writer = XzEncoder::new_stream(Vec::new(), encoder);
        writer.write_all(data).unwrap();
        framed(b"XZ", writer.finish().unwrap(), data.len())
    }

    #[test]
    fn a_prediction_counts_only_if_the_checksum_bears_it_out() {
        let data = sample();
        let prefix_len = 200;
        let right = |rest: &mut [u8]| (rest.copy_from_slice(&data[prefix_len..]), true).1;
        let wrong = |rest: &mut [u8]| (rest.fill(7), true).1;
        for packed in [block(b"ZL", &data), block_with_crc32(&data), block(b"XZ", &data)] {
            let start = |packed: &[u8], predict: Predict| {
                decompress_start(packed, data.len(), prefix_len, predict)
                    .map(|bytes| bytes.to_vec())
                    .ok()
            };
            assert_eq!(start(&packed, &right).as_ref(), Some(&data));
            assert_eq!(start(&packed, &wrong).as_ref(), Some(&data));
            for position in 0..packed.len() {
                let mut damaged = packed.clone();
                damaged[position] ^= 0x10;
                assert!(start(&damaged, &right).is_none_or(|bytes| bytes == data), "{position}");
            }
        }
    }

    #[test]
    fn what_is_predicted_is_not_decoded() {
        let data: Vec<u8> = (0..9000u32).map(|idx| (idx.pow(2) % 8191 % 16) as u8).collect();
        let right = |rest: &mut [u8]| (rest.copy_from_slice(&data[100..]), true).1;
        for mut packed in [block(b"ZL", &data), block_with_crc32(&data)] {
            let late = packed.len() * 3 / 4;
            packed[late] ^= 0x10;
            assert!(decompress(&packed, data.len()).is_err());
            assert_eq!(*decompress_start(&packed, data.len(), 100, &right).unwrap(), *data);
        }
    }

    #[test]
    fn no_cut_and_no_wrong_length_passes() {
        let data = sample();
        for codec in [b"ZS", b"ZL", b"CS", b"XZ", b"L4"] {
            let packed = block(codec, &data);
            assert!((0..packed.len()).all(|cut| decompress(&packed[..cut], data.len()).is_err()));
            assert!(decompress(&packed, data.len() - 1).is_err());
            assert!(decompress(&packed, usize::MAX).is_err());
        }
    }

    #[test]
    fn codecs_with_a_checksum_never_give_other_data() {
        let data = sample();
        for codec in [b"ZL", b"XZ", b"L4"] {
            for position in 0..block(codec, &data).len() {
                let mut packed = block(codec, &data);
                packed[position] ^= 0x10;
                if let Ok(unpacked) = decompress(&packed, data.len()) {
                    assert_eq!(*unpacked, *data, "{codec:?}, byte {position}");
                }
            }
        }
    }
}
