//! Groups a stream's pages into chunks, which are fetched and cached as a whole.

mod caching;
mod claim;
mod prefetch;

use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, PoisonError};

pub(crate) use self::claim::Claim;
use crate::chunk::Pages;
use crate::fetcher::Reservation;
use crate::thread_pool::Urgency;
use crate::{Chunk, Identity, Recoder, RemoteFile, lock};

/// A chunk ends with the page that brings it to this size. It is part of the stored format.
const CHUNK_BYTES: u64 = 1 << 20;
/// How many chunks are prefetched over all streams. Each stream's share goes by its size.
const TOTAL_PREFETCH_DEPTH: usize = 64;
/// This many of a stream's next chunks are prefetched urgently.
const URGENT_DEPTH: usize = 2;
/// A stream whose reader has to wait is prefetched ever deeper, up to this many chunks.
const MAX_GROWN_DEPTH: usize = 16;

/// The place of one chunk in memory.
#[derive(Default)]
pub(crate) struct Slot {
    /// Locked while the chunk loads, so that other readers wait for it.
    held: Mutex<SlotState>,
    /// Whether the chunk has been queued or requested. Each is prefetched at most once.
    is_started: AtomicBool,
    /// Whether a slim response is going to deliver the chunk. See [`Claim`].
    is_claimed: Mutex<bool>,
    claim_ended: Condvar,
}

/// The chunk in a [`Slot`], if it is loaded.
#[derive(Default)]
struct SlotState {
    chunk: Option<Arc<Chunk>>,
    is_requested: bool,
    /// A prefetched chunk's share of the memory budget, held until a reader requests it.
    reservation: Option<Reservation>,
}

impl Slot {
    /// Drops the chunk from memory.
    pub(crate) fn release(&self) {
        // A locked slot is being loaded again, and so is in use.
        if let Ok(mut held) = self.held.try_lock() {
            *held = SlotState { is_requested: true, ..SlotState::default() };
        }
    }
}

/// Groups a stream's pages into chunks. Skips pages without a byte range, or with one that is empty
/// or leaves the file.
pub fn chunks_of(pages: impl Iterator<Item = Option<Range<u64>>>, file_size: u64) -> Vec<Pages> {
    let mut chunks = Vec::<Pages>::new();
    let mut num_bytes = CHUNK_BYTES;
    let is_inside = |range: &Range<u64>| !range.is_empty() && range.end <= file_size;
    for (page_idx, range) in
        pages.enumerate().filter_map(|(idx, range)| Some((idx, range.filter(is_inside)?)))
    {
        if num_bytes >= CHUNK_BYTES {
            chunks.push(Vec::new());
            num_bytes = 0;
        }
        num_bytes += range.end - range.start;
        chunks.last_mut().expect("one was started").push((page_idx, range));
    }
    chunks
}

/// The chunks of one stream of a remote file. Loads them on demand or ahead, from the cache or the
/// origin.
pub struct Chunks {
    pub(crate) file: Arc<RemoteFile>,
    pub(crate) identity: Identity,
    recoder: Option<Arc<dyn Recoder>>,
    /// Whether recoding has proved not to pay, so that the next chunk is likely kept as it is.
    stays_stored: AtomicBool,
    chunks: Vec<Pages>,
    slots: Vec<Arc<Slot>>,
    prefetch_depth: AtomicUsize,
    prefetch_end: AtomicUsize,
    /// Whether prefetching may go to the origin. For a cached file that starts only after a miss,
    /// since the cache has what earlier runs needed.
    prefetches_origin: AtomicBool,
}

impl Chunks {
    /// Groups a stream's pages as [`chunks_of`] does. Fetches nothing yet.
    pub fn new(
        file: &Arc<RemoteFile>,
        identity: Identity,
        recoder: Option<Arc<dyn Recoder>>,
        pages: impl Iterator<Item = Option<Range<u64>>>,
    ) -> Arc<Self> {
        let chunks = chunks_of(pages, file.size());
        Arc::new(Self {
            file: Arc::clone(file),
            identity,
            recoder,
            stays_stored: AtomicBool::new(false),
            slots: chunks.iter().map(|_| Arc::default()).collect(),
            chunks,
            prefetch_depth: AtomicUsize::new(0),
            prefetch_end: AtomicUsize::new(usize::MAX),
            prefetches_origin: AtomicBool::new(!file.has_cached_metadata),
        })
    }

    fn chunk_of_page(&self, page_idx: usize) -> Option<usize> {
        self.chunks.partition_point(|pages| pages[0].0 <= page_idx).checked_sub(1)
    }

    fn num_bytes(&self, idx: usize) -> u64 {
        self.chunks[idx].iter().map(|(_, range)| range.end - range.start).sum()
    }

    /// Starts to prefetch streams that will be read side by side, each from its first page if that
    /// is known. Unless `is_long`, only the first chunk of each is prefetched.
    pub fn prefetch(streams: &[(Arc<Self>, Option<usize>)], is_long: bool) {
        let num_chunks = streams.iter().map(|(stream, _)| stream.slots.len()).sum::<usize>().max(1);
        let mut queue = Vec::new();
        for (stream, first_page) in streams {
            // A cache or a disk has a lower latency than a server, and needs less prefetching.
            let is_far = stream.prefetches_origin.load(Relaxed) && !stream.file.is_local;
            let total = if is_far { TOTAL_PREFETCH_DEPTH } else { TOTAL_PREFETCH_DEPTH / 4 };
            let len = stream.slots.len();
            let prefetch_depth = if is_long { (total * len).div_ceil(num_chunks) } else { 0 };
            stream.prefetch_depth.store(prefetch_depth, Relaxed);
            let first =
                first_page.and_then(|page_idx| stream.chunk_of_page(page_idx)).unwrap_or(len);
            let chunk_idxs = (first..len.min(stream.prefetch_end.load(Relaxed).max(first + 1)))
                .take(1 + prefetch_depth);
            // Interleave the streams, so that each advances through its chunks at the same pace.
            queue.extend(chunk_idxs.map(|idx| ((idx - first) * num_chunks / len, stream, idx)));
        }
        queue.sort_by_key(|(order, ..)| *order);
        Self::start_small(queue.iter().map(|&(_, stream, idx)| (stream, idx)));
        queue.iter().all(|(_, stream, idx)| stream.start(*idx, Urgency::Later));
    }

    /// Limits prefetching to this fraction of the chunks. Later ones are fetched only on demand.
    pub fn stop_prefetch_at(&self, fraction: f64) {
        self.prefetch_end.store((self.slots.len() as f64 * fraction).ceil() as usize, Relaxed);
    }

    /// Returns the chunk that holds a page, loading it if needed, and prefetches those after it.
    /// None if no chunk starts at or before the page.
    pub fn get(self: &Arc<Self>, page_idx: usize) -> io::Result<Option<Arc<Chunk>>> {
        let Some(idx) = self.chunk_of_page(page_idx) else { return Ok(None) };
        let slot = &self.slots[idx];
        let claimed = slot.claim_ended.wait_while(lock(&slot.is_claimed), |is_claimed| *is_claimed);
        drop(claimed.unwrap_or_else(PoisonError::into_inner));
        slot.is_started.store(true, Relaxed);
        let is_loaded = slot.held.try_lock().is_ok_and(|held| held.chunk.is_some());
        let is_sequential =
            idx.checked_sub(1).is_some_and(|before| self.slots[before].is_started.load(Relaxed));
        let prefetch_depth = match self.prefetch_depth.load(Relaxed) {
            0 if is_sequential => URGENT_DEPTH,
            depth @ 1..MAX_GROWN_DEPTH if is_sequential && !is_loaded => {
                self.prefetch_depth.store(depth + 1, Relaxed);
                depth + 1
            }
            depth => depth,
        };
        self.prefetch_after(idx, prefetch_depth);

        let mut held = lock(&slot.held);
        let is_kept = held.chunk.is_some() && held.is_requested;
        let chunk = match held.chunk.clone().or_else(|| self.cached(idx)) {
            Some(chunk) => chunk,
            None => {
                // After the first miss, queue again the prefetches that looked only in the cache.
                if !self.prefetches_origin.swap(true, Relaxed) {
                    let passed_over = self.slots[idx + 1..].iter().take(prefetch_depth);
                    passed_over.for_each(|slot| slot.is_started.store(false, Relaxed));
                    self.prefetch_after(idx, prefetch_depth);
                }
                self.fetched(idx)?
            }
        };
        *held =
            SlotState { chunk: Some(Arc::clone(&chunk)), is_requested: true, reservation: None };
        drop(held);
        if !is_kept {
            self.file.fetcher.keep(slot, self.num_bytes(idx));
        }
        // A reader that has moved on seldom comes back, and the memory can serve the next chunk.
        if !is_kept
            && is_sequential
            && self.file.cache().is_some_and(|cache| cache.can_write() || chunk.cached_as.is_some())
        {
            self.file.fetcher.keep_briefly(&self.slots[idx - 1], self.num_bytes(idx - 1));
        }
        Ok(Some(chunk))
    }

    fn prefetch_after(self: &Arc<Self>, idx: usize, count: usize) {
        let urgency =
            |next| if next <= idx + URGENT_DEPTH { Urgency::Soon } else { Urgency::Later };
        let end = self.slots.len().min(self.prefetch_end.load(Relaxed));
        (idx + 1..end).take(count).all(|next| self.start(next, urgency(next)));
    }

    /// Whether the next chunk is likely to come from a disk.
    fn is_on_disk(&self) -> bool {
        match self.prefetches_origin.load(Relaxed) {
            true => self.file.is_local,
            false => self.file.cache().is_some_and(|cache| cache.store.speed().is_disk_like()),
        }
    }

    fn ranges(&self, idx: usize) -> Vec<Range<u64>> {
        self.chunks[idx].iter().map(|(_, range)| range.clone()).collect()
    }

    fn read_origin(&self, idx: usize) -> io::Result<Arc<Chunk>> {
        let bytes = self.file.read_origin(&self.ranges(idx))?;
        Chunk::new(&self.chunks[idx], bytes, None).ok_or(io::ErrorKind::UnexpectedEof.into())
    }

    fn fetched(&self, idx: usize) -> io::Result<Arc<Chunk>> {
        self.read_origin(idx).inspect(|chunk| self.keep(idx, chunk))
    }

    /// Drops a chunk in which a page failed to decode. If it came from the cache, returns the
    /// origin's bytes to try instead.
    pub fn reject(&self, page_idx: usize, chunk: &Chunk) -> io::Result<Option<Arc<Chunk>>> {
        let Some(idx) = self.chunk_of_page(page_idx) else { return Ok(None) };
        chunk.is_bad.store(true, Relaxed);
        let mut held = lock(&self.slots[idx].held);
        self.delete(idx);
        held.chunk = None;
        held.chunk = chunk.cached_as.map(|_| self.fetched(idx)).transpose()?;
        Ok(held.chunk.clone())
    }
}
