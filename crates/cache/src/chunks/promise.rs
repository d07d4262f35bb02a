use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::{Chunks, Held};
use crate::workers::Urgency;
use crate::{Chunk, lock};

/// A chunk that a stream is going to bring. Its readers wait until this is kept or dropped.
pub(crate) struct Promise(Arc<Chunks>, usize);

impl Promise {
    pub(crate) fn pages(&self) -> Vec<Range<u64>> {
        self.0.ranges(self.1)
    }

    pub(crate) fn keep(self, bytes: Vec<u8>) {
        let Self(chunks, idx) = &self;
        let Some(chunk) = Chunk::new(&chunks.chunks[*idx], bytes, None) else { return };
        if let Some(allowance) =
            chunks.file.fetcher.allowance(chunks.num_bytes(*idx), Urgency::Later)
        {
            chunks.keep(*idx, &chunk);
            let held = Held { chunk: Some(chunk), is_asked_for: false, allowance: Some(allowance) };
            *lock(&chunks.slots[*idx].held) = held;
        } else {
            chunks.keep_now(*idx, &chunk);
        }
    }
}

impl Drop for Promise {
    fn drop(&mut self) {
        let slot = &self.0.slots[self.1];
        slot.is_started.store(lock(&slot.held).chunk.is_some(), Relaxed);
        *lock(&slot.is_promised) = false;
        slot.promise_ended.notify_all();
    }
}

impl Chunks {
    /// Those from a page on that would be fetched ahead, and whose keys are not `cached`.
    pub(crate) fn promise(
        self: &Arc<Self>,
        page_idx: Option<usize>,
        cached: &HashSet<String>,
    ) -> Vec<Promise> {
        let end = self.slots.len().min(self.end_of_ahead.load(Relaxed));
        let first = page_idx.and_then(|page_idx| self.holder(page_idx)).unwrap_or(end);
        let is_missing = |&idx: &usize| {
            let mut keys = self.codings().iter().filter_map(|&coding| self.key(idx, coding));
            !keys.any(|key| cached.contains(&key))
                && !self.slots[idx].is_started.swap(true, Relaxed)
        };
        let promise = |idx: usize| {
            *lock(&self.slots[idx].is_promised) = true;
            Promise(Arc::clone(self), idx)
        };
        (first..end).filter(is_missing).map(promise).collect()
    }
}
