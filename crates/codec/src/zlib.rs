//! Decodes ROOT's zlib blocks.

use std::cell::RefCell;

use libdeflater::{DecompressionError, Decompressor, adler32};

use crate::Predict;
use crate::error::{Error, damaged};

thread_local! {
    static DECODER: RefCell<Decompressor> = RefCell::default();
}

pub(crate) fn unpack(payload: &[u8], out: &mut [u8]) -> Result<usize, Error> {
    let unpacked = DECODER.with_borrow_mut(|decoder| decoder.zlib_decompress(payload, out));
    unpacked.map_err(|cause| damaged("zlib", cause))
}

/// Decodes ROOT's first codec: deflate without zlib's wrapper.
pub(crate) fn unpack_bare(payload: &[u8], out: &mut [u8]) -> Result<usize, Error> {
    let unpacked = DECODER.with_borrow_mut(|decoder| decoder.deflate_decompress(payload, out));
    unpacked.map_err(|cause| damaged("deflate", cause))
}

/// Decodes the first `needed` bytes of `out`, has the rest predicted, and says whether the stream's
/// checksum confirms all of it.
///
/// libdeflate stops at the first match that has no room. It does not guarantee to have written what
/// comes before, but the checksum verifies that too.
pub(crate) fn unpack_start(
    payload: &[u8],
    out: &mut [u8],
    needed: usize,
    predict: Predict,
) -> bool {
    const LONGEST_MATCH: usize = 258;
    let room = needed + LONGEST_MATCH;
    // The decoder overwrites the start of the prediction, with the same bytes if it is right.
    if room >= out.len() || !predict(&mut out[needed..]) {
        return false;
    }
    let outcome =
        DECODER.with_borrow_mut(|decoder| decoder.zlib_decompress(payload, &mut out[..room]));
    let stored = payload.last_chunk().copied().map(u32::from_be_bytes);
    outcome == Err(DecompressionError::InsufficientSpace) && stored == Some(adler32(out))
}
