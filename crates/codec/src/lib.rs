//! ROOT's compression blocks, its checksums, and the byte transformations that precede a codec.

mod block;
mod precondition;

pub use block::{Error, decompress};
pub use precondition::{from_big_endian, unsplit, unzigzag};

/// Verifies the checksum of RNTuple's anchors, envelopes and pages.
pub fn xxh3_matches(bytes: &[u8], checksum: u64) -> bool {
    // A fuzzer would never get past it.
    cfg!(fuzzing) || twox_hash::XxHash3_64::oneshot(bytes) == checksum
}
