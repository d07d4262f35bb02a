//! Claims chunks for a slim response, so that nothing else fetches them meanwhile.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::{Chunks, SlotState};
use crate::thread_pool::Urgency;
use crate::{Chunk, lock};

/// A chunk that a slim response is going to deliver. Its readers wait until this is fulfilled or
/// dropped.
pub(crate) struct Claim {
    chunks: Arc<Chunks>,
    idx: usize,
}

impl Claim {
    pub(crate) fn pages(&self) -> Vec<Range<u64>> {
        self.chunks.ranges(self.idx)
    }

    /// Delivers the chunk's bytes: to memory if the budget has room, and to the cache either way.
    pub(crate) fn fulfil(self, bytes: Vec<u8>) {
        let Self { chunks, idx } = &self;
        let Some(chunk) = Chunk::new(&chunks.chunks[*idx], bytes, None) else { return };
        if let Some(reservation) =
            chunks.file.fetcher.reserve(chunks.num_bytes(*idx), Urgency::Later)
        {
            chunks.keep(*idx, &chunk);
            let held = SlotState {
                chunk: Some(chunk),
                is_requested: false,
                reservation: Some(reservation),
            };
            *lock(&chunks.slots[*idx].held) = held;
        } else {
            chunks.keep_now(*idx, &chunk);
        }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        let slot = &self.chunks.slots[self.idx];
        slot.is_started.store(lock(&slot.held).chunk.is_some(), Relaxed);
        *lock(&slot.is_claimed) = false;
        slot.claim_ended.notify_all();
    }
}

impl Chunks {
    /// Claims the chunks from `page_idx` to the end of prefetching that are neither started nor
    /// among the `cached` keys.
    pub(crate) fn claim(
        self: &Arc<Self>,
        page_idx: Option<usize>,
        cached: &HashSet<String>,
    ) -> Vec<Claim> {
        let end = self.slots.len().min(self.prefetch_end.load(Relaxed));
        let first = page_idx.and_then(|page_idx| self.chunk_of_page(page_idx)).unwrap_or(end);
        let is_missing = |&idx: &usize| {
            let mut keys = self.codings().iter().filter_map(|&coding| self.key(idx, coding));
            !keys.any(|key| cached.contains(&key))
                && !self.slots[idx].is_started.swap(true, Relaxed)
        };
        let claim = |idx: usize| {
            *lock(&self.slots[idx].is_claimed) = true;
            Claim { chunks: Arc::clone(self), idx }
        };
        (first..end).filter(is_missing).map(claim).collect()
    }
}
