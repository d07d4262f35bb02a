//! Decodes ROOT's LZMA blocks, each of which is an `.xz` stream.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use liblzma::stream::{Action, Status, Stream};

use crate::error::{Error, damaged};

/// The decoder's memory limit, which is above the 65 MiB that the highest preset needs.
const MEMORY_LIMIT: u64 = 256 << 20;

static NANOSECONDS: AtomicU64 = AtomicU64::new(0);

/// Returns the time that all the threads of this process have spent on decompressing LZMA.
pub fn time_in_lzma() -> Duration {
    Duration::from_nanos(NANOSECONDS.load(Relaxed))
}

/// Decodes a block into `out`, and returns its length. The bytes of `out` after the first `needed`
/// hold a prediction. They are decoded only if the stream's checksum does not confirm it.
pub(crate) fn unpack(payload: &[u8], out: &mut [u8], needed: usize) -> Result<usize, Error> {
    let started = Instant::now();
    let unpacked = decode(payload, out, needed);
    NANOSECONDS.fetch_add(started.elapsed().as_nanos() as u64, Relaxed);
    unpacked
}

fn decode(payload: &[u8], out: &mut [u8], needed: usize) -> Result<usize, Error> {
    let fail = |cause| match cause {
        liblzma::stream::Error::Mem => Error::OutOfMemory("LZMA"),
        _ => damaged("LZMA", cause),
    };
    let mut stream = Stream::new_stream_decoder(MEMORY_LIMIT, 0).map_err(fail)?;
    if needed < out.len() {
        let status = stream.process(payload, &mut out[..needed], Action::Run).map_err(fail)?;
        let has_needed = status == Status::Ok && stream.total_out() == needed as u64;
        if has_needed && stored_crc32(payload) == Some(libdeflater::crc32(out)) {
            return Ok(out.len());
        }
    }
    let payload = &payload[stream.total_in() as usize..];
    let out = &mut out[stream.total_out() as usize..];
    // The checksum follows the data, so anything short of the stream's end is unverified.
    match stream.process(payload, out, Action::Finish).map_err(fail)? {
        Status::StreamEnd => Ok(stream.total_out() as usize),
        _ => Err(damaged("LZMA", "the stream does not end with its block")),
    }
}

/// Returns the CRC32 of the stream's last block. None if it has another kind of checksum. A stream
/// ends with the checksum, an index, and a footer that gives the index's length.
fn stored_crc32(stream: &[u8]) -> Option<u32> {
    const CRC32: u8 = 1;
    let (rest, footer) = stream.split_last_chunk::<12>()?;
    let [_, _, _, _, a, b, c, d, 0, CRC32, b'Y', b'Z'] = *footer else { return None };
    let index_len = 4 * (u32::from_le_bytes([a, b, c, d]) as usize + 1);
    rest[..rest.len().checked_sub(index_len)?].last_chunk().copied().map(u32::from_le_bytes)
}
