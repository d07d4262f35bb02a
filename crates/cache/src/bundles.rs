//! Keeps what runs have derived from one piece of a table: its results, or its skims.
//!
//! *Items* are bytes with a fingerprint. Those that are stored together share an object, a
//! *bundle*, so that a thousand histograms take one request. An *index* lists the items of each
//! bundle. Of two processes that rewrite an index at once, one may lose its items, and nothing else.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use skirret_column::parallel;
use skirret_store::{Speed, spare};

use crate::layer::Worth;
use crate::{Cache, Fingerprint, Layer, keys, lock};

/// A bundle ends with the item that brings it to this size.
const BUNDLE_BYTES: usize = 2 << 20;
/// Beyond these, the oldest bundles of an index are deleted.
const MOST_BUNDLES: usize = 128;
const MOST_BYTES: usize = 256 << 20;
const LIKELY_INDEX_LEN: usize = 16 << 10;
/// A store that is no disk is asked for so many bundles at once.
const READING_THREADS: usize = 8;

/// What an index says of a bundle. Its items follow each other, in this order.
#[derive(Serialize, Deserialize)]
struct Listing {
    name: Fingerprint,
    /// Each with its length.
    items: Vec<(Fingerprint, usize)>,
}

impl Listing {
    fn num_bytes(&self) -> usize {
        self.items.iter().map(|(_, len)| len).sum()
    }
}

/// The items of one piece in one layer, as they were when this was made.
pub struct Bundles {
    index: Index,
    /// Each item's bundle, and its place there.
    places: HashMap<Fingerprint, (Fingerprint, Range<usize>)>,
    /// The bundles that have been asked for, and whether each was there.
    visited: Mutex<HashMap<Fingerprint, bool>>,
}

#[derive(Clone)]
struct Index {
    cache: Arc<Cache>,
    layer: Layer,
    identity: String,
    name: Fingerprint,
}

impl Bundles {
    /// `scope` covers all that the items have in common, but for the table's `identity`.
    pub(crate) fn new(
        cache: &Arc<Cache>,
        layer: Layer,
        identity: &str,
        scope: Fingerprint,
    ) -> Self {
        let name = keys::with_worth(scope, Worth::OF_INDICES);
        let index = Index { cache: Arc::clone(cache), layer, identity: identity.into(), name };
        let mut places = HashMap::new();
        for Listing { name, items } in index.read() {
            let mut start = 0;
            for (item, len) in items {
                places.entry(item).or_insert((name, start..start + len));
                start += len;
            }
        }
        Self { index, places, visited: Mutex::default() }
    }

    /// The items of the same piece in another layer.
    pub fn in_layer(&self, layer: Layer) -> Self {
        Self::new(&self.index.cache, layer, &self.index.identity, self.index.name)
    }

    pub fn can_store(&self) -> bool {
        self.index.cache.can_write()
    }

    pub fn speed(&self) -> Speed {
        self.index.cache.store.speed()
    }

    /// None for an item that the index does not list.
    pub fn len_of(&self, item: Fingerprint) -> Option<usize> {
        self.places.get(&item).map(|(_, place)| place.len())
    }

    /// Reads the items. One that was never stored, or has been evicted or damaged, is None.
    pub fn get(&self, items: &[Fingerprint]) -> Vec<Option<Bytes>> {
        let mut lens = HashMap::new();
        for (name, place) in items.iter().filter_map(|item| self.places.get(item)) {
            lens.entry(*name).and_modify(|len| *len = place.end.max(*len)).or_insert(place.end);
        }
        let threads = if self.speed().is_of_a_disk() { 1 } else { READING_THREADS };
        let read = |(name, len)| {
            let bundle = self.index.cache.get(&self.index.key_of(name), len);
            lock(&self.visited).insert(name, bundle.is_some());
            Some((name, Bytes::from_owner(Spare(bundle?))))
        };
        let bundles = parallel::map(threads, lens.into_iter().collect(), read);
        let bundles: HashMap<_, _> = bundles.into_iter().flatten().collect();
        let bytes_of = |item| {
            let (name, place) = self.places.get(item)?;
            let bundle = bundles.get(name).filter(|bundle| place.end <= bundle.len())?;
            Some(bundle.slice(place.clone()))
        };
        items.iter().map(bytes_of).collect()
    }

    /// Stores groups of items behind the caller. Each group comes with the seconds that it will
    /// save, and shares no bundle with another. `on_stored` is called if the cache has taken them.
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
                while let Some((item, bytes)) = items.next_if(|_| len < BUNDLE_BYTES) {
                    len += bytes.len();
                    listed.push((item, bytes.len()));
                    contents.push(bytes);
                }
                let mut payload = spare::take(len + keys::SEAL_LEN);
                contents.into_iter().for_each(|bytes| payload.extend(bytes));
                let name = keys::with_worth(Fingerprint::of((self.index.name, &listed)), worth);
                self.index.cache.put(self.index.key_of(name), || Some(payload));
                listings.push(Listing { name, items: listed });
            }
        }
        if !listings.is_empty() && self.can_store() {
            let index = self.index.clone();
            let visited = lock(&self.visited).clone();
            self.index.cache.writers.run(move || {
                index.extend(listings, &visited);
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

    /// The bundles that were written or used last come first.
    fn read(&self) -> Vec<Listing> {
        let payload = self.cache.get(&self.key_of(self.name), LIKELY_INDEX_LEN);
        payload.and_then(|payload| postcard::from_bytes(&payload).ok()).unwrap_or_default()
    }

    /// Adds bundles, and drops those that are gone, replaced or too many.
    fn extend(&self, new: Vec<Listing>, visited: &HashMap<Fingerprint, bool>) {
        let locks = &self.cache.indexing;
        let lock_idx = usize::from(Fingerprint::of((&self.identity, self.name)).0[0]) % locks.len();
        let _one_at_a_time = lock(&locks[lock_idx]);
        let mut earlier = self.read();
        earlier.retain(|listing| visited.get(&listing.name) != Some(&false));
        earlier.sort_by_key(|listing| !visited.contains_key(&listing.name));
        let mut known = HashSet::new();
        let mut num_bytes = 0;
        let mut kept = Vec::<Listing>::new();
        for listing in new.into_iter().chain(earlier) {
            let num_known = known.len();
            known.extend(listing.items.iter().map(|(item, _)| *item));
            if known.len() > num_known && kept.len() < MOST_BUNDLES && num_bytes < MOST_BYTES {
                num_bytes += listing.num_bytes();
                kept.push(listing);
            } else if kept.iter().all(|other| other.name != listing.name) {
                // One that cannot be deleted is left to eviction.
                _ = self.cache.store.delete(&self.key_of(listing.name));
            }
        }
        let payload = postcard::to_stdvec(&kept).expect("it is plain data");
        self.cache.put_now(&self.key_of(self.name), payload);
    }
}

/// A buffer that goes back to the spare ones.
struct Spare(Vec<u8>);

impl AsRef<[u8]> for Spare {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Drop for Spare {
    fn drop(&mut self) {
        spare::give(std::mem::take(&mut self.0));
    }
}
