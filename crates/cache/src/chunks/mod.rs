//! The pages of one column, in runs that are fetched and cached together.

mod keeping;
mod prefetch;
mod promise;

use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, PoisonError};

pub(crate) use self::promise::Promise;
use crate::chunk::Pages;
use crate::fetcher::Allowance;
use crate::workers::Urgency;
use crate::{Chunk, Identity, Recoder, RemoteFile, lock};

/// A chunk ends with the page that brings it to this size. It is part of the stored format.
const CHUNK_BYTES: u64 = 1 << 20;
/// How many chunks are fetched ahead in all. Each column's share goes by its size.
const ALL_AHEAD: usize = 64;
/// So many of a column's next chunks will be needed soon.
const NEAR: usize = 2;
/// A column that is waited for is fetched ever further ahead, up to this.
const MOST_FOR_WAITING: usize = 16;

/// Whoever loads the chunk holds the lock meanwhile, so others wait for it.
#[derive(Default)]
pub(crate) struct Slot {
    held: Mutex<Held>,
    /// Whether it has been queued or asked for. Each is fetched ahead once at most.
    is_started: AtomicBool,
    /// Whether a stream is going to bring it.
    is_promised: Mutex<bool>,
    promise_ended: Condvar,
}

#[derive(Default)]
struct Held {
    chunk: Option<Arc<Chunk>>,
    is_asked_for: bool,
    /// Until it is asked for.
    allowance: Option<Allowance>,
}

impl Slot {
    pub(crate) fn release(&self) {
        // One that is being loaded again is in use.
        if let Ok(mut held) = self.held.try_lock() {
            *held = Held { is_asked_for: true, ..Held::default() };
        }
    }
}

/// Groups a column's pages, each of which has a place unless it has none of its own.
pub fn chunks_of(pages: impl Iterator<Item = Option<Range<u64>>>, file_size: u64) -> Vec<Pages> {
    let (mut chunks, mut num_bytes) = (Vec::<Pages>::new(), CHUNK_BYTES);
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

pub struct Chunks {
    pub(crate) file: Arc<RemoteFile>,
    pub(crate) identity: Identity,
    recoder: Option<Arc<dyn Recoder>>,
    /// Whether recoding has proved not to pay, so that the next chunk is likely kept as it is.
    stays_stored: AtomicBool,
    chunks: Vec<Pages>,
    slots: Vec<Arc<Slot>>,
    num_ahead: AtomicUsize,
    end_of_ahead: AtomicUsize,
    /// Of a file that the cache knows, it has what earlier runs needed. Fetching ahead from the
    /// origin starts only once that proves too little.
    may_guess: AtomicBool,
}

impl Chunks {
    /// See [`chunks_of`].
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
            num_ahead: AtomicUsize::new(0),
            end_of_ahead: AtomicUsize::new(usize::MAX),
            may_guess: AtomicBool::new(!file.is_known),
        })
    }

    fn holder(&self, page_idx: usize) -> Option<usize> {
        self.chunks.partition_point(|pages| pages[0].0 <= page_idx).checked_sub(1)
    }

    fn num_bytes(&self, idx: usize) -> u64 {
        self.chunks[idx].iter().map(|(_, range)| range.end - range.start).sum()
    }

    /// Says that these columns will be read side by side, each from a page on if that is known.
    /// Unless `is_long`, only the first chunk of each is fetched ahead.
    pub fn expect(columns: &[(Arc<Self>, Option<usize>)], is_long: bool) {
        let num_chunks = columns.iter().map(|(column, _)| column.slots.len()).sum::<usize>().max(1);
        let mut queue = Vec::new();
        for (column, first_page) in columns {
            // A cache, or a disk, answers sooner than a server.
            let is_far = column.may_guess.load(Relaxed) && !column.file.is_local;
            let total = if is_far { ALL_AHEAD } else { ALL_AHEAD / 4 };
            let len = column.slots.len();
            let num_ahead = if is_long { (total * len).div_ceil(num_chunks) } else { 0 };
            column.num_ahead.store(num_ahead, Relaxed);
            let first = first_page.and_then(|page_idx| column.holder(page_idx)).unwrap_or(len);
            let wanted = (first..len.min(column.end_of_ahead.load(Relaxed).max(first + 1)))
                .take(1 + num_ahead);
            queue.extend(wanted.map(|idx| ((idx - first) * num_chunks / len, column, idx)));
        }
        queue.sort_by_key(|(turn, ..)| *turn);
        Self::start_small(queue.iter().map(|&(_, column, idx)| (column, idx)));
        queue.iter().all(|(_, column, idx)| column.start(*idx, Urgency::Later));
    }

    /// Beyond this fraction of the chunks, only those that are asked for are fetched.
    pub fn stop_ahead_at(&self, fraction: f64) {
        self.end_of_ahead.store((self.slots.len() as f64 * fraction).ceil() as usize, Relaxed);
    }

    /// The chunk that holds a page.
    pub fn get(self: &Arc<Self>, page_idx: usize) -> io::Result<Option<Arc<Chunk>>> {
        let Some(idx) = self.holder(page_idx) else { return Ok(None) };
        let slot = &self.slots[idx];
        let promised = slot.promise_ended.wait_while(lock(&slot.is_promised), |is_still| *is_still);
        drop(promised.unwrap_or_else(PoisonError::into_inner));
        slot.is_started.store(true, Relaxed);
        let is_there = slot.held.try_lock().is_ok_and(|held| held.chunk.is_some());
        let follows =
            idx.checked_sub(1).is_some_and(|before| self.slots[before].is_started.load(Relaxed));
        let num_ahead = match self.num_ahead.load(Relaxed) {
            0 if follows => NEAR,
            few @ 1..MOST_FOR_WAITING if follows && !is_there => {
                self.num_ahead.store(few + 1, Relaxed);
                few + 1
            }
            known => known,
        };
        self.fetch_after(idx, num_ahead);

        let mut held = lock(&slot.held);
        let is_kept = held.chunk.is_some() && held.is_asked_for;
        let chunk = match held.chunk.clone().or_else(|| self.cached(idx)) {
            Some(chunk) => chunk,
            None => {
                if !self.may_guess.swap(true, Relaxed) {
                    let passed_over = self.slots[idx + 1..].iter().take(num_ahead);
                    passed_over.for_each(|slot| slot.is_started.store(false, Relaxed));
                    self.fetch_after(idx, num_ahead);
                }
                self.fetched(idx)?
            }
        };
        *held = Held { chunk: Some(Arc::clone(&chunk)), is_asked_for: true, allowance: None };
        drop(held);
        if !is_kept {
            self.file.fetcher.keep(slot, self.num_bytes(idx));
        }
        // A reader that has moved on seldom comes back, and the memory can serve the next chunk.
        if !is_kept
            && follows
            && self.file.cache().is_some_and(|cache| cache.can_write() || chunk.cached_as.is_some())
        {
            self.file.fetcher.keep_briefly(&self.slots[idx - 1], self.num_bytes(idx - 1));
        }
        Ok(Some(chunk))
    }

    fn fetch_after(self: &Arc<Self>, idx: usize, count: usize) {
        let urgency = |next| if next <= idx + NEAR { Urgency::Soon } else { Urgency::Later };
        let end = self.slots.len().min(self.end_of_ahead.load(Relaxed));
        (idx + 1..end).take(count).all(|next| self.start(next, urgency(next)));
    }

    /// Whether its next chunk is likely to come from a disk.
    fn is_nearby(&self) -> bool {
        match self.may_guess.load(Relaxed) {
            true => self.file.is_local,
            false => self.file.cache().is_some_and(|cache| cache.store.speed().is_of_a_disk()),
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

    /// Says that a page of `chunk` did not decode. If it came from the cache, this gives the
    /// origin's bytes to try instead.
    pub fn reject(&self, page_idx: usize, chunk: &Chunk) -> io::Result<Option<Arc<Chunk>>> {
        let Some(idx) = self.holder(page_idx) else { return Ok(None) };
        chunk.is_bad.store(true, Relaxed);
        let mut held = lock(&self.slots[idx].held);
        self.delete(idx);
        held.chunk = None;
        held.chunk = chunk.cached_as.map(|_| self.fetched(idx)).transpose()?;
        Ok(held.chunk.clone())
    }
}
