//! A run of one column's pages, in memory and as a cache keeps it.

use std::mem;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use skirret_store::spare;

use crate::keys::SEAL_LEN;

/// The bytes of a page.
pub enum Form<'a> {
    /// As its file has them.
    Stored(&'a [u8]),
    Recoded {
        shared: &'a [u8],
        own: &'a [u8],
    },
}

/// What a [`Recoder`] makes of a chunk.
pub struct Recoded {
    /// What each page needs besides its own bytes.
    pub shared: Vec<u8>,
    /// Empty for a page that is to stay as it is.
    pub pages: Vec<Vec<u8>>,
}

/// Makes something else of a column's pages before they are kept.
pub struct Recoder {
    /// It tells apart what is made of the same bytes.
    pub name: String,
    /// Takes the index and the bytes of each page. It gives nothing if one is damaged.
    pub recode: Box<Recode>,
}

type Recode = dyn Fn(&[(usize, &[u8])]) -> Option<Recoded> + Send + Sync;

/// Each page of a run, with its place in the file.
pub(crate) type Pages = Vec<(usize, Range<u64>)>;

pub struct Chunk {
    /// For each page, its index, its place in `bytes`, and whether it is recoded.
    pages: Vec<(usize, Range<usize>, bool)>,
    shared: Range<usize>,
    bytes: Vec<u8>,
    pub(crate) is_from_cache: bool,
    pub(crate) is_bad: AtomicBool,
}

impl Chunk {
    /// Nothing if the bytes are not those of these pages.
    pub(crate) fn new(
        pages: &Pages,
        bytes: Vec<u8>,
        is_from_cache: bool,
        is_recoded: bool,
    ) -> Option<Arc<Self>> {
        let mut end = 0;
        let mut next = |stored_len: usize| {
            let mut rest = bytes.get(end..)?;
            let own_len = if is_recoded { leb128::read::unsigned(&mut rest).ok()? } else { 0 };
            let start = bytes.len() - rest.len();
            end = start.checked_add(if own_len > 0 { own_len as usize } else { stored_len })?;
            Some((start..end, own_len > 0))
        };
        let (shared, _) = next(0)?;
        let place = |(page_idx, range): &(usize, Range<u64>)| {
            let (place, is_recoded) = next((range.end - range.start) as usize)?;
            Some((*page_idx, place, is_recoded))
        };
        let pages = pages.iter().map(place).collect::<Option<_>>()?;
        let is_bad = AtomicBool::new(false);
        (end == bytes.len()).then(|| Arc::new(Self { pages, shared, bytes, is_from_cache, is_bad }))
    }

    pub fn page(&self, page_idx: usize) -> Option<Form<'_>> {
        let (_, place, is_recoded) =
            &self.pages[self.pages.binary_search_by_key(&page_idx, |page| page.0).ok()?];
        let (shared, own) = (&self.bytes[self.shared.clone()], &self.bytes[place.clone()]);
        Some(if *is_recoded { Form::Recoded { shared, own } } else { Form::Stored(own) })
    }

    /// What a cache keeps of it. Nothing if it is damaged.
    pub(crate) fn payload(&self, recoder: Option<&Recoder>) -> Option<Vec<u8>> {
        let mut payload = spare::take(self.bytes.len() + SEAL_LEN);
        let Some(recoder) = recoder else {
            payload.extend_from_slice(&self.bytes);
            return (!self.is_bad.load(Relaxed)).then_some(payload);
        };
        let stored: Vec<_> =
            self.pages.iter().map(|(idx, place, _)| (*idx, &self.bytes[place.clone()])).collect();
        let Recoded { shared, pages } = (recoder.recode)(&stored)?;
        let pages = pages.iter().zip(stored.iter().map(|(_, bytes)| *bytes));
        for (recoded, stored) in [(&shared, &[][..])].into_iter().chain(pages) {
            leb128::write::unsigned(&mut payload, recoded.len() as u64).ok()?;
            payload.extend_from_slice(if recoded.is_empty() { stored } else { recoded });
        }
        Some(payload)
    }
}

impl Drop for Chunk {
    fn drop(&mut self) {
        spare::give(mem::take(&mut self.bytes));
    }
}
