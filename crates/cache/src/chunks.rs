//! The pages of one column, in runs that are fetched and cached together.

use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use crate::fetcher::Allowance;
use crate::{Identity, RemoteFile, keys, lock};

/// A chunk ends with the page that brings it to this size. It is part of the stored format.
const CHUNK_BYTES: u64 = 1 << 20;
/// How many chunks of one column may be fetched ahead of the one that is read.
const MOST_AHEAD: usize = 16;

pub struct Chunk {
    ranges: Vec<Range<u64>>,
    bytes: Arc<Vec<u8>>,
    is_from_cache: bool,
    is_bad: Arc<AtomicBool>,
}

impl Chunk {
    /// The bytes at this offset of the file, if they are within one of its pages.
    pub fn get(&self, offset: u64, len: usize) -> Option<&[u8]> {
        let mut position = 0;
        for range in &self.ranges {
            if range.start <= offset && offset + len as u64 <= range.end {
                return Some(&self.bytes[(position + offset - range.start) as usize..][..len]);
            }
            position += range.end - range.start;
        }
        None
    }
}

/// Whoever loads the chunk holds the lock meanwhile, so others wait for it.
#[derive(Default)]
pub(crate) struct Slot {
    held: Mutex<Held>,
    /// Whether it has been queued or asked for. Each is fetched ahead once at most.
    is_started: AtomicBool,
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

pub struct Chunks {
    file: Arc<RemoteFile>,
    identity: Identity,
    /// For each chunk, its first page and the places of its pages.
    chunks: Vec<(usize, Vec<Range<u64>>)>,
    slots: Vec<Arc<Slot>>,
    num_ahead: AtomicUsize,
    /// Of a file that the cache knows, it has what earlier runs needed. Fetching ahead from the
    /// origin starts only once that proves too little.
    may_guess: AtomicBool,
}

impl Chunks {
    /// `pages` has the place of each page, unless it has none of its own.
    pub fn new(
        file: &Arc<RemoteFile>,
        identity: Identity,
        pages: impl Iterator<Item = Option<Range<u64>>>,
    ) -> Arc<Self> {
        let (mut chunks, mut num_bytes) = (Vec::<(usize, Vec<_>)>::new(), CHUNK_BYTES);
        let is_inside = |range: &Range<u64>| !range.is_empty() && range.end <= file.size();
        for (page_idx, range) in
            pages.enumerate().filter_map(|(idx, range)| Some((idx, range.filter(is_inside)?)))
        {
            if num_bytes >= CHUNK_BYTES {
                chunks.push((page_idx, Vec::new()));
                num_bytes = 0;
            }
            num_bytes += range.end - range.start;
            chunks.last_mut().expect("one was started").1.push(range);
        }
        Arc::new(Self {
            file: Arc::clone(file),
            identity,
            slots: chunks.iter().map(|_| Arc::default()).collect(),
            chunks,
            num_ahead: AtomicUsize::new(0),
            may_guess: AtomicBool::new(!file.is_known),
        })
    }

    fn holder(&self, page_idx: usize) -> Option<usize> {
        self.chunks.partition_point(|(first, _)| *first <= page_idx).checked_sub(1)
    }

    fn num_bytes(&self, idx: usize) -> u64 {
        self.chunks[idx].1.iter().map(|range| range.end - range.start).sum()
    }

    fn key(&self, idx: usize) -> Option<String> {
        let bounds = self.chunks[idx].1.iter().flat_map(|range| [range.start, range.end]);
        let bounds: Vec<u8> = bounds.flat_map(u64::to_le_bytes).collect();
        Some(format!(
            "{}/{}",
            keys::chunks_of(self.identity.0.as_ref()?),
            keys::hash([b"stored", &bounds[..]])
        ))
    }

    /// Says that the column will be read from this page on, and how many chunks to keep ahead.
    pub fn expect(self: &Arc<Self>, page_idx: Option<usize>, num_ahead: usize) {
        self.num_ahead.store(num_ahead.min(MOST_AHEAD), Relaxed);
        if let Some(idx) = page_idx.and_then(|page_idx| self.holder(page_idx)) {
            self.fetch_ahead(idx, 1 + usize::from(num_ahead > 0));
        }
    }

    /// The chunk that holds a page.
    pub fn get(self: &Arc<Self>, page_idx: usize) -> io::Result<Option<Arc<Chunk>>> {
        let Some(idx) = self.holder(page_idx) else { return Ok(None) };
        let slot = &self.slots[idx];
        slot.is_started.store(true, Relaxed);
        // A column that is read in order is worth fetching ever further ahead.
        let follows =
            idx.checked_sub(1).is_some_and(|before| self.slots[before].is_started.load(Relaxed));
        let num_ahead = self.num_ahead.load(Relaxed).max(2 * usize::from(follows));
        self.fetch_ahead(idx + 1, num_ahead);

        let mut held = lock(&slot.held);
        let is_kept = held.chunk.is_some() && held.is_asked_for;
        let chunk = match held.chunk.clone().or_else(|| self.cached(idx)) {
            Some(chunk) => chunk,
            None => {
                if !self.may_guess.swap(true, Relaxed) {
                    self.slots[idx + 1..]
                        .iter()
                        .take(num_ahead)
                        .for_each(|slot| slot.is_started.store(false, Relaxed));
                    self.fetch_ahead(idx + 1, num_ahead);
                }
                self.fetched(idx)?
            }
        };
        *held = Held { chunk: Some(Arc::clone(&chunk)), is_asked_for: true, allowance: None };
        drop(held);
        if !is_kept {
            self.file.fetcher.keep(slot, self.num_bytes(idx));
        }
        Ok(Some(chunk))
    }

    fn fetch_ahead(self: &Arc<Self>, first_idx: usize, count: usize) {
        for idx in (first_idx..self.slots.len()).take(count) {
            if self.slots[idx].is_started.load(Relaxed) {
                continue;
            }
            let Some(allowance) = self.file.fetcher.allowance(self.num_bytes(idx)) else { return };
            self.slots[idx].is_started.store(true, Relaxed);
            let chunks = Arc::downgrade(self);
            self.file.fetcher.spawn(move || {
                let Some(chunks) =
                    chunks.upgrade().filter(|chunks| !chunks.file.is_closed.load(Relaxed))
                else {
                    return;
                };
                let mut held = lock(&chunks.slots[idx].held);
                if held.chunk.is_none() && !held.is_asked_for {
                    // A failure is left for whoever needs the chunk to meet.
                    let guess =
                        || chunks.may_guess.load(Relaxed).then(|| chunks.fetched(idx).ok())?;
                    held.chunk = chunks.cached(idx).or_else(guess);
                    held.allowance = held.chunk.is_some().then_some(allowance);
                }
            });
        }
    }

    fn chunk(&self, idx: usize, bytes: Vec<u8>, is_from_cache: bool) -> Arc<Chunk> {
        let ranges = self.chunks[idx].1.clone();
        Arc::new(Chunk { ranges, bytes: Arc::new(bytes), is_from_cache, is_bad: Arc::default() })
    }

    fn cached(&self, idx: usize) -> Option<Arc<Chunk>> {
        let bytes = self.file.cache()?.get(&self.key(idx)?)?;
        (bytes.len() as u64 == self.num_bytes(idx)).then(|| self.chunk(idx, bytes, true))
    }

    fn fetched(&self, idx: usize) -> io::Result<Arc<Chunk>> {
        let chunk = self.chunk(idx, self.file.read_origin(&self.chunks[idx].1)?, false);
        if let Some((cache, key)) = self.file.cache().zip(self.key(idx)) {
            let is_bad = Arc::clone(&chunk.is_bad);
            cache.put(key, Arc::clone(&chunk.bytes), move || !is_bad.load(Relaxed));
        }
        Ok(chunk)
    }

    /// Says that a page of `chunk` did not decode. If it came from the cache, this gives the
    /// origin's bytes to try instead.
    pub fn reject(&self, page_idx: usize, chunk: &Chunk) -> io::Result<Option<Arc<Chunk>>> {
        let Some(idx) = self.holder(page_idx) else { return Ok(None) };
        chunk.is_bad.store(true, Relaxed);
        let mut held = lock(&self.slots[idx].held);
        if let Some((cache, key)) = self.file.cache().zip(self.key(idx)) {
            cache.delete(&key);
        }
        held.chunk = None;
        held.chunk = chunk.is_from_cache.then(|| self.fetched(idx)).transpose()?;
        Ok(held.chunk.clone())
    }
}
