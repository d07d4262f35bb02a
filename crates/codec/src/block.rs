//! A compressed record is a run of blocks, each with a header of its own that names its codec.

use std::cell::RefCell;

use liblzma::stream::{Action, Status, Stream};
use skirret_column::Buffer;

pub(crate) const HEADER_LEN: usize = 9;
/// Above the 65 MiB that the highest preset needs.
const LZMA_MEMORY_LIMIT: u64 = 256 << 20;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("a compression block is cut short")]
    CutShort,
    #[error("a compression block names the unknown codec \"{}\"", .0.escape_ascii())]
    UnknownCodec([u8; 2]),
    #[error("compressed data unpacks to {found} bytes, not {expected}")]
    WrongSize { found: usize, expected: usize },
    #[error("{codec} data does not decode, or fails its checksum ({cause})")]
    Damaged { codec: &'static str, cause: String },
}

pub(crate) fn damaged(codec: &'static str, cause: impl ToString) -> Error {
    Error::Damaged { codec, cause: cause.to_string() }
}

pub(crate) fn check_size(found: usize, expected: usize) -> Result<(), Error> {
    if found == expected { Ok(()) } else { Err(Error::WrongSize { found, expected }) }
}

/// Decompresses the blocks at the start of `packed`, which hold `len` bytes in all.
pub fn decompress(mut packed: &[u8], len: usize) -> Result<Buffer<u8>, Error> {
    // All headers are checked first, so that a damaged length allocates nothing.
    let (mut blocks, mut total) = (Vec::new(), 0);
    while total < len && !packed.is_empty() {
        let block = Block::split_off(&mut packed)?;
        total += block.len;
        blocks.push(block);
    }
    check_size(total, len)?;

    let mut unpacked = Buffer::scratch(len);
    let mut start = 0;
    for block in blocks {
        let written = block.decompress(&mut unpacked[start..start + block.len])?;
        check_size(written, block.len)?;
        start += written;
    }
    Ok(unpacked)
}

struct Block<'a> {
    codec: [u8; 2],
    payload: &'a [u8],
    len: usize,
}

thread_local! {
    static DEFLATE: RefCell<libdeflater::Decompressor> = RefCell::default();
    static ZSTD: RefCell<zstd::bulk::Decompressor<'static>> = RefCell::default();
}

impl<'a> Block<'a> {
    fn split_off(packed: &mut &'a [u8]) -> Result<Self, Error> {
        let header = packed.split_off(..HEADER_LEN).ok_or(Error::CutShort)?;
        let size_at =
            |at: usize| u32::from_le_bytes([header[at], header[at + 1], header[at + 2], 0]);
        let payload = packed.split_off(..size_at(3) as usize).ok_or(Error::CutShort)?;
        Ok(Self { codec: [header[0], header[1]], payload, len: size_at(6) as usize })
    }

    fn decompress(&self, out: &mut [u8]) -> Result<usize, Error> {
        match &self.codec {
            b"ZS" => ZSTD
                .with_borrow_mut(|zstd| zstd.decompress_to_buffer(self.payload, out))
                .map_err(|cause| damaged("ZSTD", cause)),
            b"ZL" => DEFLATE
                .with_borrow_mut(|deflate| deflate.zlib_decompress(self.payload, out))
                .map_err(|cause| damaged("zlib", cause)),
            // ROOT's first codec: deflate without zlib's wrapper.
            b"CS" => DEFLATE
                .with_borrow_mut(|deflate| deflate.deflate_decompress(self.payload, out))
                .map_err(|cause| damaged("deflate", cause)),
            b"XZ" => unpack_lzma(self.payload, out),
            b"L4" => unpack_lz4(self.payload, out),
            _ => Err(Error::UnknownCodec(self.codec)),
        }
    }
}

fn unpack_lzma(payload: &[u8], out: &mut [u8]) -> Result<usize, Error> {
    let fail = |cause| damaged("LZMA", cause);
    let mut stream = Stream::new_stream_decoder(LZMA_MEMORY_LIMIT, 0).map_err(fail)?;
    // The checksum follows the data, so anything short of the stream's end is unverified.
    match stream.process(payload, out, Action::Finish).map_err(fail)? {
        Status::StreamEnd => Ok(stream.total_out() as usize),
        _ => Err(damaged("LZMA", "the stream does not end with its block")),
    }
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
        let size = |len: usize| len.to_le_bytes()[..3].to_vec();
        [codec.to_vec(), vec![1], size(payload.len()), size(data.len()), payload].concat()
    }

    #[test]
    fn blocks_of_different_codecs_follow_each_other() {
        let data = sample();
        let packed = [b"ZS", b"ZL", b"CS", b"XZ", b"L4"].map(|codec| block(codec, &data)).concat();
        assert_eq!(*decompress(&packed, data.len() * 5).unwrap(), *data.repeat(5));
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
