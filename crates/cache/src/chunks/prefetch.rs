//! Loads chunks in the background, before a reader asks for them.
//!
//! A small file has a few kilobytes for each column. With a request for each, round trips would
//! take all the time, so small chunks share one.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};

use super::Chunks;
use crate::Chunk;
use crate::fetcher::Allowance;
use crate::workers::Urgency;

/// A longer chunk is worth a request, or a thread, of its own.
const SMALL_CHUNK_BYTES: u64 = 64 << 10;
const MOST_TOGETHER: usize = 32;

/// A column, and the index of one of its chunks.
type ChunkOf<'a> = (&'a Arc<Chunks>, usize);

impl Chunks {
    fn is_small(&self, idx: usize) -> bool {
        self.num_bytes(idx) < SMALL_CHUNK_BYTES
    }

    /// Prefetches a chunk. False if the budget of memory has no room for it.
    pub(super) fn start(self: &Arc<Self>, idx: usize, urgency: Urgency) -> bool {
        // A disk gives a small chunk sooner than another thread could hand it over.
        self.slots[idx].is_started.load(Relaxed)
            || self.is_small(idx) && self.is_nearby()
            || start_group(&[(self, idx)], urgency)
    }

    /// Prefetches those `chunks` of one file that are small and will come from a server.
    pub(super) fn start_small<'a>(chunks: impl Iterator<Item = ChunkOf<'a>>) {
        let can_share = |&(column, idx): &ChunkOf| {
            !column.file.is_known
                && !column.file.is_local
                && column.is_small(idx)
                && !column.slots[idx].is_started.load(Relaxed)
        };
        let small: Vec<_> = chunks.filter(can_share).collect();
        for group in small.chunks(MOST_TOGETHER) {
            start_group(group, Urgency::Later);
        }
    }
}

/// Queues one job for some chunks of one file. False if the budget has no room for them.
fn start_group(group: &[ChunkOf], urgency: Urgency) -> bool {
    let (first, _) = group[0];
    let num_bytes = group.iter().map(|(column, idx)| column.num_bytes(*idx)).sum();
    let members = group.iter().map(|&(column, idx)| (Arc::downgrade(column), idx)).collect();
    let job = move |allowance| _ = load(members, allowance);
    let is_started = first.file.fetcher.fetch_ahead(num_bytes, urgency, first.is_nearby(), job);
    for (column, idx) in group {
        column.slots[*idx].is_started.fetch_or(is_started, Relaxed);
    }
    is_started
}

/// Loads chunks from the cache, and the rest from the origin in one request. After a failure,
/// whoever needs a chunk tries again and reports the error.
fn load(members: Vec<(Weak<Chunks>, usize)>, allowance: Allowance) -> Option<()> {
    let members: Vec<_> =
        members.iter().filter_map(|(column, idx)| Some((column.upgrade()?, *idx))).collect();
    let file = &members.first()?.0.file;
    if file.is_closed.load(Relaxed) {
        return None;
    }
    let mut allowance = Some(allowance);
    let mut missing = Vec::new();
    for (column, idx) in &members {
        // A slot that is locked is being loaded. Waiting for it with others in hand could deadlock.
        if let Ok(mut held) = column.slots[*idx].held.try_lock()
            && held.chunk.is_none()
            && !held.is_asked_for
        {
            held.chunk = column.cached(*idx);
            if held.chunk.is_some() {
                held.allowance = allowance.take();
            } else if column.may_guess.load(Relaxed) {
                missing.push((column, *idx, held));
            }
        }
    }
    missing.first()?;
    let ranges: Vec<_> = missing.iter().flat_map(|(column, idx, _)| column.ranges(*idx)).collect();
    let mut bytes = file.read_origin(&ranges).ok()?;
    // Splitting from the end leaves the first chunk, which is often the only one, uncopied.
    for (position, (column, idx, held)) in missing.iter_mut().enumerate().rev() {
        let start = bytes.len().checked_sub(column.num_bytes(*idx) as usize)?;
        let own = if position == 0 { std::mem::take(&mut bytes) } else { bytes.split_off(start) };
        let chunk = Chunk::new(&column.chunks[*idx], own, None)?;
        column.keep(*idx, &chunk);
        held.chunk = Some(chunk);
        held.allowance = allowance.take();
    }
    Some(())
}
