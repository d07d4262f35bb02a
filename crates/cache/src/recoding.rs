//! Whether pages are cached as they are in their file, or in a form that is faster or smaller.

use std::sync::{Arc, Mutex};

use serde::Deserialize;
use skirret_store::Speed;

use crate::{Cache, lock};

/// The seconds to unpack a recoded page, per unpacked byte.
const SECONDS_TO_UNPACK: f64 = 5e-10;
/// How much larger a recoded page is than under a slow codec, per unpacked byte.
const GROWTH: f64 = 0.3;

/// The user's choice of how a cache recodes pages.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Recoding {
    Never,
    /// Like `Fast`, but only for pages that would then be read faster.
    WherePays,
    Fast,
    Small,
}

/// The form of a chunk in a cache. It is part of the chunk's key.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Coding {
    Stored,
    Fast,
    Small,
}

/// A chunk's pages as a [`Recoder`] returns them.
pub struct Recoded {
    /// What every page needs besides its own bytes, such as a dictionary.
    pub shared: Vec<u8>,
    /// The bytes of each page. Empty for one that stays as stored.
    pub pages: Vec<Vec<u8>>,
}

/// Recodes the pages of one stream, whose format the cache does not know.
///
/// [`Chunks::new`](crate::Chunks::new) takes one for each stream, and its [`name`](Self::name) goes
/// into the keys of recoded chunks. Under `Fast` and `Small`, a writer thread passes each new chunk
/// to [`recode`](Self::recode). Under `WherePays`, [`seconds_per_byte`](Self::seconds_per_byte)
/// picks the pages, and their readers recode and [submit](crate::Chunk::submit_recoded) them.
pub trait Recoder: Send + Sync {
    /// A name that tells apart streams which share their bytes in the file.
    fn name(&self) -> &str;

    /// Estimates a page's decompression time, per decompressed byte.
    fn seconds_per_byte(&self, page_idx: usize, stored: &[u8]) -> f64;

    /// Recodes a chunk, given each page's index and stored bytes. None if a page is damaged.
    fn recode(&self, is_small: bool, pages: &[(usize, &[u8])]) -> Option<Recoded>;
}

/// Whether a page is read sooner from a store if it is recoded.
pub(crate) fn pays(seconds_per_byte: f64, store: Speed) -> bool {
    seconds_per_byte > SECONDS_TO_UNPACK + GROWTH / store.bytes_per_second
}

/// A chunk that its readers are recoding page by page, and where it will be cached.
///
/// A reader has just decompressed the page, so recoding costs no second decompression. The pages
/// that nobody reads stay as they are, until some run does.
pub(crate) struct PendingRecode {
    pub cache: Arc<Cache>,
    pub key: String,
    pub pages: Mutex<RecodedPages>,
}

/// The pages of a [`PendingRecode`] so far.
#[derive(Default)]
pub(crate) struct RecodedPages {
    /// By position in the chunk: None while a page is awaited, and empty if it stays as stored.
    pub recoded: Vec<Option<Vec<u8>>>,
    /// Whether the cache lacks some of this.
    pub is_dirty: bool,
}

impl PendingRecode {
    pub(crate) fn wants(&self, position: usize) -> bool {
        lock(&self.pages).recoded.get(position).is_some_and(Option::is_none)
    }
}
