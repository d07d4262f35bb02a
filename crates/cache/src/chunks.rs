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

/// The bytes of a page.
pub enum Form<'a> {
    /// As its file has them.
    Stored(&'a [u8]),
    Recoded(&'a [u8]),
}

/// Makes something else of a column's pages before they are kept.
pub struct Recoder {
    /// It tells apart what is made of the same bytes.
    pub name: String,
    /// Takes the index and the bytes of a page. It gives nothing for a page that is to stay as it
    /// is, and an error for one that is damaged.
    pub recode: Box<Recode>,
}

type Recode = dyn Fn(usize, &[u8]) -> Result<Option<Vec<u8>>, ()> + Send + Sync;

/// Each page of a run, with its place in the file.
type Pages = Vec<(usize, Range<u64>)>;

pub struct Chunk {
    /// For each page, its index, its place in `bytes`, and whether it is recoded.
    pages: Vec<(usize, Range<usize>, bool)>,
    bytes: Vec<u8>,
    is_from_cache: bool,
    is_bad: AtomicBool,
}

impl Chunk {
    /// Nothing if the bytes are not those of these pages.
    fn new(
        pages: &Pages,
        bytes: Vec<u8>,
        is_from_cache: bool,
        is_framed: bool,
    ) -> Option<Arc<Self>> {
        let mut end = 0;
        let place = |(page_idx, range): &(usize, Range<u64>)| {
            let (mut len, mut is_recoded) = ((range.end - range.start) as usize, false);
            if is_framed {
                let recoded_len = u32::from_le_bytes(*bytes.get(end..)?.first_chunk()?) as usize;
                (end, is_recoded) = (end + 4, recoded_len > 0);
                len = if is_recoded { recoded_len } else { len };
            }
            end += len;
            Some((*page_idx, end - len..end, is_recoded))
        };
        let pages = pages.iter().map(place).collect::<Option<_>>()?;
        (end == bytes.len())
            .then(|| Arc::new(Self { pages, bytes, is_from_cache, is_bad: AtomicBool::new(false) }))
    }

    pub fn page(&self, page_idx: usize) -> Option<Form<'_>> {
        let (_, place, is_recoded) =
            &self.pages[self.pages.binary_search_by_key(&page_idx, |page| page.0).ok()?];
        Some(if *is_recoded { Form::Recoded } else { Form::Stored }(&self.bytes[place.clone()]))
    }

    /// What a cache keeps of it. Nothing if it is damaged.
    fn payload(&self, recoder: Option<&Recoder>) -> Option<Vec<u8>> {
        let Some(recoder) = recoder else {
            return (!self.is_bad.load(Relaxed)).then(|| self.bytes.clone());
        };
        let mut payload = Vec::new();
        for (page_idx, place, _) in &self.pages {
            let stored = &self.bytes[place.clone()];
            let recoded = (recoder.recode)(*page_idx, stored).ok()?;
            payload.extend((recoded.as_ref().map_or(0, Vec::len) as u32).to_le_bytes());
            payload.extend(recoded.as_deref().unwrap_or(stored));
        }
        Some(payload)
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
    recoder: Option<Arc<Recoder>>,
    chunks: Vec<Pages>,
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
        recoder: Option<Recoder>,
        pages: impl Iterator<Item = Option<Range<u64>>>,
    ) -> Arc<Self> {
        let (mut chunks, mut num_bytes) = (Vec::<Pages>::new(), CHUNK_BYTES);
        let is_inside = |range: &Range<u64>| !range.is_empty() && range.end <= file.size();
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
        Arc::new(Self {
            file: Arc::clone(file),
            identity,
            recoder: recoder.map(Arc::new),
            slots: chunks.iter().map(|_| Arc::default()).collect(),
            chunks,
            num_ahead: AtomicUsize::new(0),
            may_guess: AtomicBool::new(!file.is_known),
        })
    }

    fn holder(&self, page_idx: usize) -> Option<usize> {
        self.chunks.partition_point(|pages| pages[0].0 <= page_idx).checked_sub(1)
    }

    fn num_bytes(&self, idx: usize) -> u64 {
        self.chunks[idx].iter().map(|(_, range)| range.end - range.start).sum()
    }

    fn key(&self, idx: usize) -> Option<String> {
        let bounds = self.chunks[idx].iter().flat_map(|(_, range)| [range.start, range.end]);
        let bounds: Vec<u8> = bounds.flat_map(u64::to_le_bytes).collect();
        let form = self.recoder.as_ref().map_or("stored", |recoder| &recoder.name);
        let folder = keys::chunks_of(self.identity.0.as_ref()?);
        Some(format!("{folder}/{}", keys::hash([form.as_bytes(), &bounds])))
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

    fn cached(&self, idx: usize) -> Option<Arc<Chunk>> {
        let bytes = self.file.cache()?.get(&self.key(idx)?)?;
        Chunk::new(&self.chunks[idx], bytes, true, self.recoder.is_some())
    }

    fn fetched(&self, idx: usize) -> io::Result<Arc<Chunk>> {
        let ranges: Vec<_> = self.chunks[idx].iter().map(|(_, range)| range.clone()).collect();
        let chunk = Chunk::new(&self.chunks[idx], self.file.read_origin(&ranges)?, false, false);
        let chunk = chunk.ok_or(io::ErrorKind::UnexpectedEof)?;
        if let Some((cache, key)) = self.file.cache().zip(self.key(idx)) {
            let (chunk, recoder) = (Arc::clone(&chunk), self.recoder.clone());
            cache.put(key, move || chunk.payload(recoder.as_deref()));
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
