//! Tracks when objects were last used. S3 keeps no access times, so each run writes a log of them.

use std::collections::{BTreeMap, HashMap};
use std::time::{SystemTime, UNIX_EPOCH};

use twox_hash::XxHash3_64;

/// The most bytes that one object adds to a log.
pub(crate) const MAX_BYTES_PER_OBJECT: u64 = 16;

/// The time in milliseconds since 1970.
pub(crate) fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_millis() as u64)
}

/// The time of each object's last use, by a short hash of its key. A collision merely keeps the
/// older object for longer.
#[derive(Clone, Default)]
pub(crate) struct Uses(HashMap<u32, u64>);

fn short_hash(key: &str) -> u32 {
    XxHash3_64::oneshot(key.as_bytes()) as u32
}

impl Uses {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn last(&self, key: &str) -> Option<u64> {
        self.0.get(&short_hash(key)).copied()
    }

    pub(crate) fn note(&mut self, key: &str, time: u64) {
        self.note_hash(short_hash(key), time);
    }

    fn note_hash(&mut self, hash: u32, time: u64) {
        let last = self.0.entry(hash).or_default();
        *last = time.max(*last);
    }

    /// Rounds each use's age down to whole seconds, so that many share a time and the log is short.
    pub(crate) fn round_up(&mut self) {
        let now = now();
        self.0.values_mut().for_each(|time| *time = now - now.saturating_sub(*time) / 1000 * 1000);
    }

    /// Merges in a log that [`Self::log`] has encoded.
    pub(crate) fn merge(&mut self, mut log: &[u8]) {
        while let Some((time, rest)) = log.split_first_chunk()
            && let Some((count, rest)) = rest.split_first_chunk()
            && let Some(split) = rest.split_at_checked(4 * u32::from_le_bytes(*count) as usize)
        {
            for hash in split.0.as_chunks().0 {
                self.note_hash(u32::from_le_bytes(*hash), u64::from_le_bytes(*time));
            }
            log = split.1;
        }
    }

    /// Encodes the uses: for each time, the number of hashes and the hashes.
    pub(crate) fn log(&self) -> Vec<u8> {
        let mut by_time = BTreeMap::<u64, Vec<u32>>::new();
        self.0.iter().for_each(|(hash, time)| by_time.entry(*time).or_default().push(*hash));
        let mut log = Vec::new();
        for (time, hashes) in by_time {
            log.extend(time.to_le_bytes());
            log.extend((hashes.len() as u32).to_le_bytes());
            log.extend(hashes.iter().flat_map(|hash| hash.to_le_bytes()));
        }
        log
    }
}
