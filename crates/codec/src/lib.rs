//! ROOT's compression blocks, its checksums, and the byte transformations that precede a codec.

mod block;
mod precondition;

pub use block::{Error, decompress};
pub use precondition::{from_big_endian, unsplit, unzigzag};

/// The checksum of RNTuple's anchors, envelopes and pages.
pub fn xxh3(bytes: &[u8]) -> u64 {
    twox_hash::XxHash3_64::oneshot(bytes)
}
