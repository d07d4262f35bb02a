//! ROOT's compression blocks, its checksums, and the byte transformations that precede a codec.
//!
//! An [`Encoding`] says how the pages of a column are packed, also in ways that ROOT does not
//! know, and a [`Packer`] carries it out.

mod bits;
mod block;
mod compression;
mod dictionary;
mod encoding;
mod error;
mod lzma;
mod packer;
mod pcodec;
mod precondition;
mod prediction;
mod zlib;
mod zstd_packing;

pub use bits::{bitshuffle, pack_bools, unbitshuffle, unpack_bools};
pub use block::{decompress, decompress_start, seconds_per_byte};
pub use compression::{Algorithm, Compression, UnknownCompression};
pub use encoding::{Codec, Content, Encoding, Preconditioner, Shuffle, UnknownEncoding};
pub use error::Error;
pub use lzma::time_in_lzma;
pub use packer::Packer;
pub use precondition::{
    delta, from_big_endian, split, to_big_endian, undelta, unsplit, unzigzag, zigzag,
};
pub use prediction::Predict;

/// Computes the checksum of RNTuple's anchors, envelopes and pages.
pub fn xxh3(bytes: &[u8]) -> u64 {
    twox_hash::XxHash3_64::oneshot(bytes)
}

/// Verifies an [`xxh3`] checksum. Under fuzzing, every checksum passes.
pub fn xxh3_matches(bytes: &[u8], checksum: u64) -> bool {
    // A fuzzer would never guess the checksum, and so never reach the parsers behind it.
    cfg!(fuzzing) || xxh3(bytes) == checksum
}
