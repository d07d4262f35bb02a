//! Loads chunks in the background, before a reader asks for them.
//!
//! A small file has a few kilobytes for each stream. With a request for each, round trips would
//! take all the time, so small chunks share one.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};

use super::Chunks;
use crate::Chunk;
use crate::fetcher::Reservation;
use crate::thread_pool::Urgency;

/// A longer chunk is worth a request, or a thread, of its own.
const SMALL_CHUNK_BYTES: u64 = 64 << 10;
const MAX_CHUNKS_PER_REQUEST: usize = 32;

/// A stream, and the index of one of its chunks.
type ChunkOf<'a> = (&'a Arc<Chunks>, usize);

impl Chunks {
    fn is_small(&self, idx: usize) -> bool {
        self.num_bytes(idx) < SMALL_CHUNK_BYTES
    }

    /// Prefetches a chunk. False if the memory budget has no room for it.
    pub(super) fn start(self: &Arc<Self>, idx: usize, urgency: Urgency) -> bool {
        // Reading a small chunk from a disk is faster than handing it over between threads.
        self.slots[idx].is_started.load(Relaxed)
            || self.is_small(idx) && self.is_on_disk()
            || start_group(&[(self, idx)], urgency)
    }

    /// Prefetches, in shared requests, those `chunks` of one file that are small and will come from
    /// a server.
    pub(super) fn start_small<'a>(chunks: impl Iterator<Item = ChunkOf<'a>>) {
        let can_share = |&(stream, idx): &ChunkOf| {
            !stream.file.has_cached_metadata
                && !stream.file.is_local
                && stream.is_small(idx)
                && !stream.slots[idx].is_started.load(Relaxed)
        };
        let small: Vec<_> = chunks.filter(can_share).collect();
        for group in small.chunks(MAX_CHUNKS_PER_REQUEST) {
            start_group(group, Urgency::Later);
        }
    }
}

/// Queues one job for some chunks of one file. False if the budget has no room for them.
fn start_group(group: &[ChunkOf], urgency: Urgency) -> bool {
    let (first, _) = group[0];
    let num_bytes = group.iter().map(|(stream, idx)| stream.num_bytes(*idx)).sum();
    let members = group.iter().map(|&(stream, idx)| (Arc::downgrade(stream), idx)).collect();
    let job = move |reservation| _ = load(members, reservation);
    let is_started = first.file.fetcher.prefetch(num_bytes, urgency, first.is_on_disk(), job);
    for (stream, idx) in group {
        stream.slots[*idx].is_started.fetch_or(is_started, Relaxed);
    }
    is_started
}

/// Loads chunks from the cache, and the rest from the origin in one request. After a failure,
/// whoever needs a chunk tries again and reports the error.
fn load(members: Vec<(Weak<Chunks>, usize)>, reservation: Reservation) -> Option<()> {
    let members: Vec<_> =
        members.iter().filter_map(|(stream, idx)| Some((stream.upgrade()?, *idx))).collect();
    let file = &members.first()?.0.file;
    if file.is_closed.load(Relaxed) {
        return None;
    }
    let mut reservation = Some(reservation);
    let mut missing = Vec::new();
    for (stream, idx) in &members {
        // A locked slot is already being loaded. Waiting for it while holding others could
        // deadlock.
        if let Ok(mut held) = stream.slots[*idx].held.try_lock()
            && held.chunk.is_none()
            && !held.is_requested
        {
            held.chunk = stream.cached(*idx);
            if held.chunk.is_some() {
                held.reservation = reservation.take();
            } else if stream.prefetches_origin.load(Relaxed) {
                missing.push((stream, *idx, held));
            }
        }
    }
    missing.first()?;
    let ranges: Vec<_> = missing.iter().flat_map(|(stream, idx, _)| stream.ranges(*idx)).collect();
    let mut bytes = file.read_origin(&ranges).ok()?;
    // Splitting from the end leaves the first chunk, which is often the only one, uncopied.
    for (position, (stream, idx, held)) in missing.iter_mut().enumerate().rev() {
        let start = bytes.len().checked_sub(stream.num_bytes(*idx) as usize)?;
        let chunk_bytes =
            if position == 0 { std::mem::take(&mut bytes) } else { bytes.split_off(start) };
        let chunk = Chunk::new(&stream.chunks[*idx], chunk_bytes, None)?;
        stream.keep(*idx, &chunk);
        held.chunk = Some(chunk);
        held.reservation = reservation.take();
    }
    Some(())
}
