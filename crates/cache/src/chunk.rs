//! A chunk: consecutive pages of one stream, in memory and in the form that a cache stores.

use std::mem;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use skirret_store::buffer_pool;

use crate::keys::TRAILER_LEN;
use crate::recoding::{Coding, PendingRecode, RecodedPages, pays};
use crate::{Cache, Recoded, Recoder, lock};

/// The bytes of a page in a chunk.
#[derive(PartialEq)]
pub enum Form<'a> {
    /// The bytes as they are in the file.
    Stored(&'a [u8]),
    /// Recoded by the cache: the page's `data`, and what all pages of the chunk share, such as a
    /// dictionary.
    Recoded { shared: &'a [u8], data: &'a [u8] },
}

/// The pages of a chunk: each one's index in its stream, and its byte range in the file.
pub(crate) type Pages = Vec<(usize, Range<u64>)>;

/// Where a page lies in a chunk's bytes.
struct PageInChunk {
    page_idx: usize,
    bytes: Range<usize>,
    is_recoded: bool,
}

/// About 1 MiB of a stream's pages, in memory.
pub struct Chunk {
    pages: Vec<PageInChunk>,
    shared: Range<usize>,
    bytes: Vec<u8>,
    /// The form that it had in the cache. None if it came from the origin.
    pub(crate) cached_as: Option<Coding>,
    /// Set once a page has failed to decode, so that the chunk is not cached.
    pub(crate) is_bad: AtomicBool,
    recode: OnceLock<PendingRecode>,
}

impl Chunk {
    /// Splits `bytes` into `pages`. None if the lengths do not match.
    pub(crate) fn new(
        pages: &Pages,
        bytes: Vec<u8>,
        cached_as: Option<Coding>,
    ) -> Option<Arc<Self>> {
        // In a recoded chunk each page follows its length, which is zero if it stays as stored.
        let has_lengths = cached_as.is_some_and(|coding| coding != Coding::Stored);
        let mut end = 0;
        let mut next = |stored_len: usize| {
            let mut rest = bytes.get(end..)?;
            let recoded_len =
                if has_lengths { leb128::read::unsigned(&mut rest).ok()? } else { 0 };
            let start = bytes.len() - rest.len();
            end = start.checked_add(if recoded_len > 0 {
                recoded_len as usize
            } else {
                stored_len
            })?;
            Some((start..end, recoded_len > 0))
        };
        let (shared, _) = next(0)?;
        let page = |&(page_idx, ref range): &(usize, Range<u64>)| {
            let (bytes, is_recoded) = next((range.end - range.start) as usize)?;
            Some(PageInChunk { page_idx, bytes, is_recoded })
        };
        let pages = pages.iter().map(page).collect::<Option<_>>()?;
        (end == bytes.len()).then(|| {
            Arc::new(Self {
                pages,
                shared,
                bytes,
                cached_as,
                is_bad: AtomicBool::new(false),
                recode: OnceLock::new(),
            })
        })
    }

    fn position_of(&self, page_idx: usize) -> Option<usize> {
        self.pages.binary_search_by_key(&page_idx, |page| page.page_idx).ok()
    }

    fn bytes_at(&self, page: &PageInChunk) -> &[u8] {
        &self.bytes[page.bytes.clone()]
    }

    /// The bytes of a page, by its index in the stream. None if it is not in this chunk.
    pub fn page(&self, page_idx: usize) -> Option<Form<'_>> {
        let page = &self.pages[self.position_of(page_idx)?];
        let shared = &self.bytes[self.shared.clone()];
        let data = self.bytes_at(page);
        Some(if page.is_recoded { Form::Recoded { shared, data } } else { Form::Stored(data) })
    }

    /// Builds the cache's payload for a chunk whose pages are all as stored. None if it is damaged.
    pub(crate) fn payload(&self, coding: Coding, recoder: Option<&dyn Recoder>) -> Option<Vec<u8>> {
        let Some(recoder) = recoder.filter(|_| coding != Coding::Stored) else {
            let mut payload = buffer_pool::take(self.bytes.len() + TRAILER_LEN);
            payload.extend_from_slice(&self.bytes);
            return (!self.is_bad.load(Relaxed)).then_some(payload);
        };
        let stored: Vec<_> =
            self.pages.iter().map(|page| (page.page_idx, self.bytes_at(page))).collect();
        let Recoded { shared, pages } = recoder.recode(coding == Coding::Small, &stored)?;
        Some(self.recoded_payload(&shared, pages.iter().map(Vec::as_slice)))
    }

    /// Builds a payload in which each non-empty item of `recoded` replaces its page.
    fn recoded_payload<'a>(
        &'a self,
        shared: &'a [u8],
        recoded: impl Iterator<Item = &'a [u8]>,
    ) -> Vec<u8> {
        let form = |(page, recoded): (&PageInChunk, &'a [u8])| match recoded {
            [] => (page.is_recoded, self.bytes_at(page)),
            _ => (true, recoded),
        };
        let forms: Vec<_> =
            [(true, shared)].into_iter().chain(self.pages.iter().zip(recoded).map(form)).collect();
        let max_len: usize = forms.iter().map(|(_, bytes)| size_of::<u64>() + bytes.len()).sum();
        let mut payload = buffer_pool::take(max_len + TRAILER_LEN);
        for (is_recoded, bytes) in forms {
            let len = if is_recoded { bytes.len() as u64 } else { 0 };
            leb128::write::unsigned(&mut payload, len).expect("a vector takes any bytes");
            payload.extend_from_slice(bytes);
        }
        payload
    }

    /// Asks the chunk's readers to recode the pages for which that pays, to be cached under `key`.
    /// Returns whether there are any.
    pub(crate) fn start_recode(
        &self,
        cache: &Arc<Cache>,
        key: String,
        recoder: &dyn Recoder,
    ) -> bool {
        let speed = cache.store.speed();
        let unless_wanted = |page: &PageInChunk| {
            let is_wanted = !page.is_recoded
                && pays(recoder.seconds_per_byte(page.page_idx, self.bytes_at(page)), speed);
            (!is_wanted).then(Vec::new)
        };
        let recoded: Vec<_> = self.pages.iter().map(unless_wanted).collect();
        let has_work = recoded.contains(&None);
        if has_work && cache.can_write() {
            let pages = RecodedPages { recoded, is_dirty: self.cached_as.is_none() }.into();
            _ = self.recode.set(PendingRecode { cache: Arc::clone(cache), key, pages });
        }
        has_work
    }

    /// Whether the reader of a page should recode it and [submit it](Self::submit_recoded).
    pub fn wants_recoded(&self, page_idx: usize) -> bool {
        let pending = self.recode.get().zip(self.position_of(page_idx));
        pending.is_some_and(|(recode, position)| recode.wants(position))
    }

    /// Takes a page in its fast form, or empty if it cannot be recoded. The last page writes the
    /// chunk to the cache.
    pub fn submit_recoded(&self, page_idx: usize, recoded: Vec<u8>) {
        let Some((recode, position)) = self.recode.get().zip(self.position_of(page_idx)) else {
            return;
        };
        let mut pages = lock(&recode.pages);
        let Some(slot) = pages.recoded.get_mut(position) else { return };
        let is_recoded = !recoded.is_empty();
        *slot = Some(recoded);
        pages.is_dirty |= is_recoded;
        if !pages.recoded.contains(&None) {
            self.write(recode, &mut pages);
            *pages = RecodedPages::default();
        }
    }

    /// Writes the chunk to the cache, with the pages that have been submitted so far.
    pub(crate) fn write_recoded(&self) {
        if let Some(recode) = self.recode.get() {
            self.write(recode, &mut lock(&recode.pages));
        }
    }

    fn write(&self, recode: &PendingRecode, pages: &mut RecodedPages) {
        if mem::take(&mut pages.is_dirty) && !self.is_bad.load(Relaxed) {
            let recoded = pages.recoded.iter().map(|page| page.as_deref().unwrap_or_default());
            let payload = self.recoded_payload(&[], recoded);
            recode.cache.put(recode.key.clone(), || Some(payload));
        }
    }
}

impl Drop for Chunk {
    fn drop(&mut self) {
        self.write_recoded();
        buffer_pool::recycle(mem::take(&mut self.bytes));
    }
}
