//! Reads a stream's chunks from a cache and writes them to it, recoded or as they are.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::Chunks;
use crate::recoding::Coding::{self, Fast, Small, Stored};
use crate::{Chunk, Form, Layer, Recoding, keys};

impl Chunks {
    /// The cache key of a chunk in one form. None if it cannot be cached in that form.
    pub(super) fn key(&self, idx: usize, coding: Coding) -> Option<String> {
        let bounds = self.chunks[idx].iter().flat_map(|(_, range)| [range.start, range.end]);
        let bounds: Vec<u8> = bounds.flat_map(u64::to_le_bytes).collect();
        let form = match coding {
            Stored => "stored".into(),
            Fast => format!("fast {}", self.recoder.as_ref()?.name()),
            Small => format!("small {}", self.recoder.as_ref()?.name()),
        };
        let folder = keys::folder_of(Layer::Pages, self.identity.0.as_ref()?);
        Some(format!("{folder}/{}", keys::hash([form.as_bytes(), &bounds])))
    }

    fn recoding(&self) -> Recoding {
        let cache = self.file.cache().filter(|_| self.recoder.is_some());
        cache.map_or(Recoding::Never, |cache| cache.options.recoding)
    }

    /// The forms to look for in the cache, in order. A chunk from the origin is written in the
    /// first, unless it is recoded page by page.
    pub(super) fn codings(&self) -> &'static [Coding] {
        match self.recoding() {
            Recoding::Never => &[Stored],
            Recoding::Fast => &[Fast, Stored],
            Recoding::Small => &[Small, Stored],
            Recoding::WherePays if self.stays_stored.load(Relaxed) => &[Stored, Fast, Small],
            Recoding::WherePays => &[Fast, Stored, Small],
        }
    }

    fn read_cached(&self, idx: usize, coding: Coding) -> Option<Arc<Chunk>> {
        let likely_len = self.num_bytes(idx) as usize * if coding == Fast { 3 } else { 1 };
        let bytes = self.file.cache()?.get(&self.key(idx, coding)?, likely_len)?;
        Chunk::new(&self.chunks[idx], bytes, Some(coding))
    }

    /// Reads a chunk from the cache, and has it recoded if its form is not the wanted one.
    pub(super) fn cached(&self, idx: usize) -> Option<Arc<Chunk>> {
        let chunk = self.codings().iter().find_map(|&coding| self.read_cached(idx, coding))?;
        self.keep(idx, &chunk);
        Some(chunk)
    }

    /// Arranges for the cache to get a chunk in the form that it should have.
    pub(super) fn keep(&self, idx: usize, chunk: &Arc<Chunk>) {
        let Some(cache) = self.file.cache() else { return };
        let starts_recode = || {
            let recoding = self.key(idx, Fast).zip(self.recoder.as_deref());
            let is_started =
                recoding.is_some_and(|(key, recoder)| chunk.start_recode(cache, key, recoder));
            if is_started {
                self.file.fetcher.register_recode(chunk);
            }
            is_started
        };
        let coding = match (self.recoding(), chunk.cached_as) {
            (_, Some(Small)) | (Recoding::Never, Some(_)) => return,
            (_, Some(Fast)) => {
                starts_recode();
                return;
            }
            (Recoding::WherePays, cached_as) => {
                let stays_stored = !starts_recode();
                self.stays_stored.store(stays_stored, Relaxed);
                if !stays_stored || cached_as.is_some() {
                    return;
                }
                Stored
            }
            _ => self.codings()[0],
        };
        if let Some(key) = self.key(idx, coding) {
            let chunk = Arc::clone(chunk);
            let recoder = self.recoder.clone();
            cache.put(key, move || chunk.payload(coding, recoder.as_deref()));
        }
    }

    /// Writes a chunk from the origin synchronously, for a reader that will look for it in the
    /// cache.
    pub(super) fn keep_now(&self, idx: usize, chunk: &Chunk) {
        let coding =
            if self.recoding() == Recoding::WherePays { Stored } else { self.codings()[0] };
        if let Some((cache, key)) = self.file.cache().zip(self.key(idx, coding))
            && let Some(payload) = chunk.payload(coding, self.recoder.as_deref())
        {
            cache.put_now(&key, payload);
        }
    }

    /// Deletes a chunk from the cache in every form that is looked for.
    pub(super) fn delete(&self, idx: usize) {
        let Some(cache) = self.file.cache() else { return };
        let keys = self.codings().iter().filter_map(|&coding| self.key(idx, coding));
        keys.for_each(|key| _ = cache.delete(&key));
    }

    /// Deletes the cached chunks that differ from the origin. `are_alike` compares one page: it
    /// takes the page's index, its stored bytes, and the shared bytes and the data of its recoded
    /// form.
    pub fn compare_with_origin(
        &self,
        are_alike: impl Fn(usize, &[u8], &[u8], &[u8]) -> bool,
    ) -> io::Result<()> {
        let Some(cache) = self.file.cache() else { return Ok(()) };
        for (idx, pages) in self.chunks.iter().enumerate() {
            for coding in [Stored, Fast, Small] {
                let in_cache = self.key(idx, coding).zip(self.read_cached(idx, coding));
                let Some((key, cached)) = in_cache else { continue };
                let stored = self.read_origin(idx)?;
                let is_right = |&(page_idx, _): &(usize, _)| match (
                    stored.page(page_idx),
                    cached.page(page_idx),
                ) {
                    (Some(Form::Stored(stored)), Some(Form::Recoded { shared, data })) => {
                        are_alike(page_idx, stored, shared, data)
                    }
                    (stored, cached) => stored == cached,
                };
                if !pages.iter().all(is_right) && !cache.delete(&key) {
                    return Err(io::Error::other("a chunk differs from it, and cannot be removed"));
                }
            }
        }
        Ok(())
    }
}
