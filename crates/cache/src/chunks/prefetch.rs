//! Fetches the small chunks of several columns in one request.
//!
//! A small file has a few kilobytes for each column. With a request for each, round trips would
//! take all the time.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};

use super::Chunks;
use crate::Chunk;
use crate::fetcher::Allowance;
use crate::workers::Urgency;

/// A longer chunk is worth a request of its own.
const SMALL_CHUNK_BYTES: u64 = 64 << 10;
const MOST_TOGETHER: usize = 32;

impl Chunks {
    /// Starts those of some chunks of one file that are small, and are to come from a server.
    pub(super) fn start_small<'a>(chunks: impl Iterator<Item = (&'a Arc<Self>, usize)>) {
        let is_small = |&(column, idx): &(&Arc<Self>, usize)| {
            !column.file.is_known
                && !column.file.is_local
                && column.num_bytes(idx) < SMALL_CHUNK_BYTES
                && !column.slots[idx].is_started.load(Relaxed)
        };
        let small: Vec<_> = chunks.filter(is_small).collect();
        for group in small.chunks(MOST_TOGETHER).filter(|group| group.len() > 1) {
            let num_bytes = group.iter().map(|(column, idx)| column.num_bytes(*idx)).sum();
            let members =
                group.iter().map(|&(column, idx)| (Arc::downgrade(column), idx)).collect();
            let job = move |allowance| _ = fetch_together(members, allowance);
            if group[0].0.file.fetcher.fetch_ahead(num_bytes, Urgency::Later, false, job) {
                group
                    .iter()
                    .for_each(|(column, idx)| column.slots[*idx].is_started.store(true, Relaxed));
            }
        }
    }
}

/// A failure is left for whoever needs a chunk to meet.
fn fetch_together(members: Vec<(Weak<Chunks>, usize)>, allowance: Allowance) -> Option<()> {
    let members: Vec<_> =
        members.iter().filter_map(|(column, idx)| Some((column.upgrade()?, *idx))).collect();
    let file = &members.first()?.0.file;
    if file.is_closed.load(Relaxed) {
        return None;
    }
    let mut missing = Vec::new();
    for (column, idx) in &members {
        // A slot that is locked is being loaded. Waiting for it with others in hand could deadlock.
        if let Ok(mut held) = column.slots[*idx].held.try_lock()
            && held.chunk.is_none()
            && !held.is_asked_for
        {
            held.chunk = column.cached(*idx);
            missing.extend(held.chunk.is_none().then_some((column, *idx, held)));
        }
    }
    missing.first()?;
    let ranges: Vec<_> = missing.iter().flat_map(|(column, idx, _)| column.ranges(*idx)).collect();
    let bytes = file.read_origin(&ranges).ok()?;
    let mut rest = &bytes[..];
    for (column, idx, held) in &mut missing {
        let own = rest.split_off(..column.num_bytes(*idx) as usize)?;
        let chunk = Chunk::new(&column.chunks[*idx], own.to_vec(), None)?;
        column.keep(*idx, &chunk);
        held.chunk = Some(chunk);
    }
    missing.last_mut()?.2.allowance = Some(allowance);
    Some(())
}
