//! Hashes of everything that a value depends on.

use std::fmt;
use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_128;

/// A 128-bit hash, long enough never to collide. Comparable only within one build.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Fingerprint(pub [u8; 16]);

/// A `Hasher` that collects its input, since `Hasher::finish` returns only 64 bits.
struct Collector(Vec<u8>);

impl Hasher for Collector {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        XxHash3_128::oneshot(&self.0) as u64
    }
}

impl Fingerprint {
    /// Hashes `content` with XXH3.
    pub fn of(content: impl Hash) -> Self {
        let mut collector = Collector(Vec::with_capacity(128));
        content.hash(&mut collector);
        Self(XxHash3_128::oneshot(&collector.0).to_be_bytes())
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:032x}", u128::from_be_bytes(self.0))
    }
}
