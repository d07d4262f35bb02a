//! ROOT's compression blocks, its checksums, and the byte transformations that precede a codec.

mod block;
mod compression;
mod precondition;

pub use block::{Error, decompress};
pub use compression::{Algorithm, Compression, UnknownCompression};
pub use precondition::{delta, from_big_endian, split, to_big_endian, unsplit, unzigzag, zigzag};

/// The checksum of RNTuple's anchors, envelopes and pages.
pub fn xxh3(bytes: &[u8]) -> u64 {
    twox_hash::XxHash3_64::oneshot(bytes)
}

pub fn xxh3_matches(bytes: &[u8], checksum: u64) -> bool {
    // A fuzzer would never get past it.
    cfg!(fuzzing) || xxh3(bytes) == checksum
}
