//! A run of one column's pages, in memory and as a cache keeps it.

use std::mem;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use skirret_store::spare;

use crate::keys::SEAL_LEN;
use crate::recoding::{Coding, Harvest, HarvestedPages, pays};
use crate::{Cache, Recoded, Recoder, lock};

/// The bytes of a page.
#[derive(PartialEq)]
pub enum Form<'a> {
    /// As its file has them.
    Stored(&'a [u8]),
    Recoded {
        shared: &'a [u8],
        own: &'a [u8],
    },
}

/// Each page of a run, with its place in the file.
pub(crate) type Pages = Vec<(usize, Range<u64>)>;

/// A page in a chunk.
struct Place {
    page_idx: usize,
    bytes: Range<usize>,
    is_recoded: bool,
}

pub struct Chunk {
    pages: Vec<Place>,
    shared: Range<usize>,
    bytes: Vec<u8>,
    /// None for one that has come from the origin.
    pub(crate) cached_as: Option<Coding>,
    pub(crate) is_bad: AtomicBool,
    harvest: OnceLock<Harvest>,
}

impl Chunk {
    /// Nothing if the bytes are not those of these pages.
    pub(crate) fn new(
        pages: &Pages,
        bytes: Vec<u8>,
        cached_as: Option<Coding>,
    ) -> Option<Arc<Self>> {
        let has_lengths = cached_as.is_some_and(|coding| coding != Coding::Stored);
        let mut end = 0;
        let mut next = |stored_len: usize| {
            let mut rest = bytes.get(end..)?;
            let own_len = if has_lengths { leb128::read::unsigned(&mut rest).ok()? } else { 0 };
            let start = bytes.len() - rest.len();
            end = start.checked_add(if own_len > 0 { own_len as usize } else { stored_len })?;
            Some((start..end, own_len > 0))
        };
        let (shared, _) = next(0)?;
        let place = |&(page_idx, ref range): &(usize, Range<u64>)| {
            let (bytes, is_recoded) = next((range.end - range.start) as usize)?;
            Some(Place { page_idx, bytes, is_recoded })
        };
        let pages = pages.iter().map(place).collect::<Option<_>>()?;
        let (is_bad, harvest) = Default::default();
        (end == bytes.len())
            .then(|| Arc::new(Self { pages, shared, bytes, cached_as, is_bad, harvest }))
    }

    fn position_of(&self, page_idx: usize) -> Option<usize> {
        self.pages.binary_search_by_key(&page_idx, |place| place.page_idx).ok()
    }

    fn bytes_at(&self, place: &Place) -> &[u8] {
        &self.bytes[place.bytes.clone()]
    }

    pub fn page(&self, page_idx: usize) -> Option<Form<'_>> {
        let place = &self.pages[self.position_of(page_idx)?];
        let shared = &self.bytes[self.shared.clone()];
        let own = self.bytes_at(place);
        Some(if place.is_recoded { Form::Recoded { shared, own } } else { Form::Stored(own) })
    }

    /// What a cache keeps of one whose pages are all as their file has them. Nothing if it is damaged.
    pub(crate) fn payload(&self, coding: Coding, recoder: Option<&dyn Recoder>) -> Option<Vec<u8>> {
        let Some(recoder) = recoder.filter(|_| coding != Coding::Stored) else {
            let mut payload = spare::take(self.bytes.len() + SEAL_LEN);
            payload.extend_from_slice(&self.bytes);
            return (!self.is_bad.load(Relaxed)).then_some(payload);
        };
        let stored: Vec<_> =
            self.pages.iter().map(|place| (place.page_idx, self.bytes_at(place))).collect();
        let Recoded { shared, pages } = recoder.recode(coding == Coding::Small, &stored)?;
        Some(self.recoded_payload(&shared, pages.iter().map(Vec::as_slice)))
    }

    /// Each page that is not empty in `recoded` is replaced by that.
    fn recoded_payload<'a>(
        &'a self,
        shared: &'a [u8],
        recoded: impl Iterator<Item = &'a [u8]>,
    ) -> Vec<u8> {
        let form = |(place, recoded): (&Place, &'a [u8])| match recoded {
            [] => (place.is_recoded, self.bytes_at(place)),
            _ => (true, recoded),
        };
        let forms: Vec<_> =
            [(true, shared)].into_iter().chain(self.pages.iter().zip(recoded).map(form)).collect();
        let most_len: usize = forms.iter().map(|(_, bytes)| size_of::<u64>() + bytes.len()).sum();
        let mut payload = spare::take(most_len + SEAL_LEN);
        for (is_recoded, bytes) in forms {
            let len = if is_recoded { bytes.len() as u64 } else { 0 };
            leb128::write::unsigned(&mut payload, len).expect("a vector takes any bytes");
            payload.extend_from_slice(bytes);
        }
        payload
    }

    /// Has its readers recode the pages for which that pays, to be kept under `key`. It says
    /// whether there are any.
    pub(crate) fn start_harvest(
        &self,
        cache: &Arc<Cache>,
        key: String,
        recoder: &dyn Recoder,
    ) -> bool {
        let speed = cache.store.speed();
        let unless_wanted = |place: &Place| {
            let is_wanted = !place.is_recoded
                && pays(recoder.seconds_per_byte(place.page_idx, self.bytes_at(place)), speed);
            (!is_wanted).then(Vec::new)
        };
        let recoded: Vec<_> = self.pages.iter().map(unless_wanted).collect();
        let has_work = recoded.contains(&None);
        if has_work && cache.can_write() {
            let pages = HarvestedPages { recoded, has_news: self.cached_as.is_none() }.into();
            _ = self.harvest.set(Harvest { cache: Arc::clone(cache), key, pages });
        }
        has_work
    }

    /// Whether the reader of a page should [hand it in](Self::hand_in).
    pub fn wants_recoded(&self, page_idx: usize) -> bool {
        let wanting = self.harvest.get().zip(self.position_of(page_idx));
        wanting.is_some_and(|(harvest, position)| harvest.wants(position))
    }

    /// Takes a page that is recoded to be fast. It is empty if it cannot be recoded.
    pub fn hand_in(&self, page_idx: usize, recoded: Vec<u8>) {
        let Some((harvest, position)) = self.harvest.get().zip(self.position_of(page_idx)) else {
            return;
        };
        let mut pages = lock(&harvest.pages);
        let Some(slot) = pages.recoded.get_mut(position) else { return };
        let is_news = !recoded.is_empty();
        *slot = Some(recoded);
        pages.has_news |= is_news;
        if !pages.recoded.contains(&None) {
            self.write(harvest, &mut pages);
            *pages = HarvestedPages::default();
        }
    }

    /// Writes it to the cache with the pages that have been handed in so far.
    pub(crate) fn write_harvest(&self) {
        if let Some(harvest) = self.harvest.get() {
            self.write(harvest, &mut lock(&harvest.pages));
        }
    }

    fn write(&self, harvest: &Harvest, pages: &mut HarvestedPages) {
        if mem::take(&mut pages.has_news) && !self.is_bad.load(Relaxed) {
            let recoded = pages.recoded.iter().map(|page| page.as_deref().unwrap_or_default());
            let payload = self.recoded_payload(&[], recoded);
            harvest.cache.put(harvest.key.clone(), || Some(payload));
        }
    }
}

impl Drop for Chunk {
    fn drop(&mut self) {
        self.write_harvest();
        spare::give(mem::take(&mut self.bytes));
    }
}
