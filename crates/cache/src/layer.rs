//! The layers of a cache, and what a byte of each is worth when something must be evicted.

use serde::{Deserialize, Serialize};

/// A kind of thing that a cache keeps of a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Layer {
    Pages,
    Metadata,
    Skims,
    Results,
}

impl Layer {
    pub(crate) const ALL: [Self; 4] = [Self::Pages, Self::Metadata, Self::Skims, Self::Results];
}

/// The time that one byte of an object saves, as log2 of picoseconds.
#[derive(Clone, Copy)]
pub(crate) struct Worth(pub u8);

impl Worth {
    /// The worth of pages: that of fetching or decompressing 120 MB a second.
    pub(crate) const OF_PAGES: Self = Self(13);
    /// Metadata is worth more, since a file's pages cannot be found without it.
    pub(crate) const OF_METADATA: Self = Self(15);
    /// The highest worth, for the small objects that lead to others.
    pub(crate) const OF_INDICES: Self = Self(26);

    pub(crate) fn of(seconds_saved: f64, num_bytes: usize) -> Self {
        let picoseconds = seconds_saved * 1e12 / num_bytes.max(1) as f64;
        Self((picoseconds.log2() as u8).min(Self::OF_INDICES.0 - 1))
    }

    /// The eviction score: the worth, divided by the time since the last use.
    pub(crate) fn after(self, unused_milliseconds: u64) -> f64 {
        f64::from(self.0).exp2() / (unused_milliseconds as f64 + 1000.0)
    }
}
