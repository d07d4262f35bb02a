//! Whether pages are kept as their file has them, or in a form that is faster or smaller.

use std::sync::{Arc, Mutex};

use serde::Deserialize;
use skirret_store::Speed;

use crate::{Cache, lock};

/// Seconds for each byte that a recoded page unpacks to: to unpack it, and the share of that byte
/// by which it is larger than under a slow codec.
const SECONDS_TO_UNPACK: f64 = 5e-10;
const GROWTH: f64 = 0.3;

/// What a cache makes of pages.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Recoding {
    Never,
    /// As `Fast`, for each page whose codec takes longer than that would.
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

/// What a [`Recoder`] makes of a chunk.
pub struct Recoded {
    /// What each page needs besides its own bytes.
    pub shared: Vec<u8>,
    /// Empty for a page that is to stay as it is.
    pub pages: Vec<Vec<u8>>,
}

/// Knows the pages of one column, which a cache does not.
pub trait Recoder: Send + Sync {
    /// Tells apart the columns that share their bytes.
    fn name(&self) -> &str;

    /// About how long the codec of a page takes for each byte that it gives.
    fn seconds_per_byte(&self, page_idx: usize, stored: &[u8]) -> f64;

    /// Takes the index and the bytes of each page. It gives nothing if one is damaged.
    fn recode(&self, is_small: bool, pages: &[(usize, &[u8])]) -> Option<Recoded>;
}

/// Whether a page is read sooner from a store if it is recoded.
pub(crate) fn pays(seconds_per_byte: f64, store: Speed) -> bool {
    seconds_per_byte > SECONDS_TO_UNPACK + GROWTH / store.bytes_per_second
}

/// The pages of a chunk that its readers have recoded so far.
///
/// A reader has just decompressed the page, so recoding costs no second decompression. The pages
/// that nobody reads stay as they are, until some run does.
pub(crate) struct Harvest {
    pub cache: Arc<Cache>,
    pub key: String,
    pub pages: Mutex<HarvestedPages>,
}

#[derive(Default)]
pub(crate) struct HarvestedPages {
    /// By the place of a page in the chunk. None while it is wanted, and empty if it stays as it is.
    pub recoded: Vec<Option<Vec<u8>>>,
    /// Whether the cache lacks some of this.
    pub has_news: bool,
}

impl Harvest {
    pub(crate) fn wants(&self, position: usize) -> bool {
        lock(&self.pages).recoded.get(position).is_some_and(Option::is_none)
    }
}
