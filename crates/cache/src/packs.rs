//! Stores what runs have derived from one cached range of a table: its results, or its skims.
//!
//! An *item* is some bytes under a fingerprint. Items that are stored together share one object, a
//! *pack*, so that a thousand histograms take one request. An *index* lists the items of each pack.
//! If two processes rewrite an index at once, one may lose its items, but nothing is corrupted.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use skirret_column::parallel;
use skirret_store::{Speed, buffer_pool};

use crate::layer::Worth;
use crate::{Cache, Fingerprint, Layer, keys, lock};

/// A pack ends with the item that brings it to this size.
const PACK_BYTES: usize = 2 << 20;
/// Beyond this many packs, or these bytes, the oldest packs of an index are deleted.
const MAX_PACKS: usize = 128;
const MAX_PACKED_BYTES: usize = 256 << 20;
const LIKELY_INDEX_LEN: usize = 16 << 10;
/// How many packs are read at once from a store that is not a disk.
const READING_THREADS: usize = 8;

/// An index's entry for one pack.
#[derive(Serialize, Deserialize)]
struct PackListing {
    name: Fingerprint,
    /// The fingerprint and the length of each item, in their order in the pack.
    items: Vec<(Fingerprint, usize)>,
}

impl PackListing {
    fn num_bytes(&self) -> usize {
        self.items.iter().map(|(_, len)| len).sum()
    }
}

/// The items that one layer of a cache has for one cached range, as its index listed them when this
/// was created.
pub struct CachedItems {
    index: Index,
    /// Each item's pack, and its byte range there.
    locations: HashMap<Fingerprint, (Fingerprint, Range<usize>)>,
    /// The packs that have been read, and whether each existed.
    requested: Mutex<HashMap<Fingerprint, bool>>,
}

/// The address of an index in a cache.
#[derive(Clone)]
struct Index {
    cache: Arc<Cache>,
    layer: Layer,
    identity: String,
    name: Fingerprint,
}

impl CachedItems {
    /// Reads the index. `scope` hashes all that the items have in common, except the table's
    /// `identity`.
    pub(crate) fn new(
        cache: &Arc<Cache>,
        layer: Layer,
        identity: &str,
        scope: Fingerprint,
    ) -> Self {
        let name = keys::with_worth(scope, Worth::OF_INDICES);
        let index = Index { cache: Arc::clone(cache), layer, identity: identity.into(), name };
        let mut locations = HashMap::new();
        for PackListing { name, items } in index.read() {
            let mut start = 0;
            for (item, len) in items {
                locations.entry(item).or_insert((name, start..start + len));
                start += len;
            }
        }
        Self { index, locations, requested: Mutex::default() }
    }

    /// Returns the items of the same cached range in another layer.
    pub fn in_layer(&self, layer: Layer) -> Self {
        Self::new(&self.index.cache, layer, &self.index.identity, self.index.name)
    }

    /// Whether the cache still accepts writes.
    pub fn can_store(&self) -> bool {
        self.index.cache.can_write()
    }

    /// The read speed of the cache's store.
    pub fn speed(&self) -> Speed {
        self.index.cache.store.speed()
    }

    /// The length of an item in bytes. None if the index does not list it.
    pub fn len_of(&self, item: Fingerprint) -> Option<usize> {
        self.locations.get(&item).map(|(_, range)| range.len())
    }

    /// Reads the items, with one request for each pack. None for an item that was never stored, or
    /// has been evicted or damaged.
    pub fn get(&self, items: &[Fingerprint]) -> Vec<Option<Bytes>> {
        let mut lens = HashMap::new();
        for (name, range) in items.iter().filter_map(|item| self.locations.get(item)) {
            lens.entry(*name).and_modify(|len| *len = range.end.max(*len)).or_insert(range.end);
        }
        let threads = if self.speed().is_disk_like() { 1 } else { READING_THREADS };
        let read = |(name, len)| {
            let pack = self.index.cache.get(&self.index.key_of(name), len);
            lock(&self.requested).insert(name, pack.is_some());
            Some((name, Bytes::from_owner(Pooled(pack?))))
        };
        let packs = parallel::map(threads, lens.into_iter().collect(), read);
        let packs: HashMap<_, _> = packs.into_iter().flatten().collect();
        let bytes_of = |item| {
            let (name, range) = self.locations.get(item)?;
            let pack = packs.get(name).filter(|pack| range.end <= pack.len())?;
            Some(pack.slice(range.clone()))
        };
        items.iter().map(bytes_of).collect()
    }

    /// Stores groups of items in the background. Each group comes with the seconds that it will
    /// save, and shares no pack with another. `on_stored` is called once the cache has them.
    pub fn put(
        &self,
        groups: impl IntoIterator<Item = (Vec<(Fingerprint, Vec<u8>)>, f64)>,
        on_stored: impl FnOnce() + Send + 'static,
    ) {
        let mut listings = Vec::new();
        for (items, seconds_saved) in groups {
            let worth = Worth::of(seconds_saved, items.iter().map(|(_, bytes)| bytes.len()).sum());
            let mut items = items.into_iter().peekable();
            while items.peek().is_some() {
                let mut listed = Vec::new();
                let mut contents = Vec::new();
                let mut len = 0;
                while let Some((item, bytes)) = items.next_if(|_| len < PACK_BYTES) {
                    len += bytes.len();
                    listed.push((item, bytes.len()));
                    contents.push(bytes);
                }
                let mut payload = buffer_pool::take(len + keys::TRAILER_LEN);
                contents.into_iter().for_each(|bytes| payload.extend(bytes));
                let name = keys::with_worth(Fingerprint::of((self.index.name, &listed)), worth);
                self.index.cache.put(self.index.key_of(name), || Some(payload));
                listings.push(PackListing { name, items: listed });
            }
        }
        if !listings.is_empty() && self.can_store() {
            let index = self.index.clone();
            let requested = lock(&self.requested).clone();
            self.index.cache.writers.run(move || {
                index.extend(listings, &requested);
                if index.cache.can_write() {
                    on_stored();
                }
            });
        }
    }
}

impl Index {
    fn key_of(&self, name: Fingerprint) -> String {
        format!("{}/{name}", keys::folder_of(self.layer, &self.identity))
    }

    /// Reads the index. The packs that were written or used last come first.
    fn read(&self) -> Vec<PackListing> {
        let payload = self.cache.get(&self.key_of(self.name), LIKELY_INDEX_LEN);
        payload.and_then(|payload| postcard::from_bytes(&payload).ok()).unwrap_or_default()
    }

    /// Adds `new` packs to the index, and drops those that are gone, superseded or over the limits.
    fn extend(&self, new: Vec<PackListing>, requested: &HashMap<Fingerprint, bool>) {
        let locks = &self.cache.indexing;
        let lock_idx = usize::from(Fingerprint::of((&self.identity, self.name)).0[0]) % locks.len();
        let _guard = lock(&locks[lock_idx]);
        let mut earlier = self.read();
        earlier.retain(|listing| requested.get(&listing.name) != Some(&false));
        earlier.sort_by_key(|listing| !requested.contains_key(&listing.name));
        let mut seen_items = HashSet::new();
        let mut num_bytes = 0;
        let mut kept = Vec::<PackListing>::new();
        for listing in new.into_iter().chain(earlier) {
            let num_seen = seen_items.len();
            seen_items.extend(listing.items.iter().map(|(item, _)| *item));
            if seen_items.len() > num_seen && kept.len() < MAX_PACKS && num_bytes < MAX_PACKED_BYTES
            {
                num_bytes += listing.num_bytes();
                kept.push(listing);
            } else if kept.iter().all(|other| other.name != listing.name) {
                // A pack that cannot be deleted is left to eviction.
                _ = self.cache.store.delete(&self.key_of(listing.name));
            }
        }
        let payload = postcard::to_stdvec(&kept).expect("it is plain data");
        self.cache.put_now(&self.key_of(self.name), payload);
    }
}

/// A buffer that returns to the pool when it is dropped.
struct Pooled(Vec<u8>);

impl AsRef<[u8]> for Pooled {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Drop for Pooled {
    fn drop(&mut self) {
        buffer_pool::recycle(std::mem::take(&mut self.0));
    }
}
