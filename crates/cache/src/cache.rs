//! Wraps an object store with checksums and a size limit. Any failure of the store is just a miss.

use std::collections::{HashMap, HashSet};
use std::io;
use std::mem;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use skirret_store::{ObjectStore, buffer_pool};

use crate::thread_pool::ThreadPool;
use crate::uses::{Uses, now};
use crate::{Fingerprint, Layer, Recoding, keys, lock};

const WRITING_THREADS: usize = 8;
/// Starting a thread takes longer than writing a small object, so an idle writer waits this long
/// for the next.
const WRITERS_IDLE_TIME: Duration = Duration::from_millis(20);
/// [`Cache::put`] blocks while more writes than this are queued.
const MAX_QUEUED: usize = 16;
const LIKELY_SCHEMA_LEN: usize = 256 << 10;

/// The settings of a [`Cache`].
#[derive(Clone)]
pub struct CacheOptions {
    /// The cache's name in messages.
    pub name: String,
    /// The size limit in bytes. None for no limit but the store's own.
    pub max_size: Option<u64>,
    /// Whether opening a file asks the origin if it has changed.
    pub revalidates: bool,
    pub recoding: Recoding,
    /// Identifies this build of Skirret. Parsed metadata, skims and results are not shared with
    /// other builds.
    pub build: String,
}

/// A cache of pages, metadata, skims and results in an [`ObjectStore`]. It writes in the
/// background.
pub struct Cache {
    pub(crate) store: Box<dyn ObjectStore>,
    pub(crate) options: CacheOptions,
    pub(crate) writers: ThreadPool,
    can_read: AtomicBool,
    can_write: AtomicBool,
    warning: Mutex<Option<String>>,
    /// The uses that have not been logged to the store yet.
    pub(crate) uses: Mutex<Uses>,
    /// The schemas that this run has read or written. Others may have been evicted.
    schemas: Mutex<HashSet<Fingerprint>>,
    pub(crate) pruning: Mutex<()>,
    /// Striped locks, of which one is held while an index of packs is rewritten.
    pub(crate) indexing: [Mutex<()>; 32],
    /// How many records list each identity. Counted only to upgrade records of version 1.
    pub(crate) owners: OnceLock<HashMap<String, usize>>,
    pub(crate) bytes_read: AtomicU64,
    pub(crate) bytes_written: AtomicU64,
    bytes_since_pruning: AtomicU64,
}

impl Cache {
    /// Creates a cache in `store`, without touching the store yet.
    pub fn new(store: Box<dyn ObjectStore>, options: CacheOptions) -> Arc<Self> {
        Arc::new(Self {
            store,
            options,
            writers: ThreadPool::new(WRITING_THREADS, WRITERS_IDLE_TIME),
            can_read: AtomicBool::new(true),
            can_write: AtomicBool::new(true),
            warning: Mutex::default(),
            uses: Mutex::default(),
            schemas: Mutex::default(),
            pruning: Mutex::default(),
            indexing: Default::default(),
            owners: OnceLock::new(),
            bytes_read: AtomicU64::new(0),
            bytes_written: AtomicU64::new(0),
            bytes_since_pruning: AtomicU64::new(0),
        })
    }

    /// The cache's name in messages.
    pub fn name(&self) -> &str {
        &self.options.name
    }

    /// Reads an object's payload. None if it is missing or damaged, and the caller will then write
    /// it again.
    pub(crate) fn get(&self, key: &str, likely_len: usize) -> Option<Vec<u8>> {
        let object = self
            .can_read
            .load(Relaxed)
            .then(|| self.store.get(key, likely_len + keys::TRAILER_LEN))?;
        let object = object.inspect_err(|cause| {
            // Only an unreachable store is given up: one unreadable object says nothing of the
            // others.
            if cause.kind() == io::ErrorKind::HostUnreachable {
                self.can_read.store(false, Relaxed);
                self.stop_writing("cannot be reached", cause);
            }
        });
        let payload = keys::verified_payload(key, object.ok()??)?;
        self.bytes_read.fetch_add(payload.len() as u64, Relaxed);
        self.note_use(key);
        Some(payload)
    }

    /// Builds and writes a payload in the background. `make_payload` returns None if it is no
    /// longer wanted.
    pub(crate) fn put(
        self: &Arc<Self>,
        key: String,
        make_payload: impl FnOnce() -> Option<Vec<u8>> + Send + 'static,
    ) {
        if !self.can_write.load(Relaxed) {
            return;
        }
        self.writers.wait_for_room(MAX_QUEUED);
        self.note_use(&key);
        let cache = Arc::clone(self);
        self.writers.run(move || make_payload().map_or((), |payload| cache.add(&key, payload)));
    }

    /// Stores an encoded schema, and returns the hash that names it.
    pub fn keep_schema(self: &Arc<Self>, encoded: Vec<u8>) -> Fingerprint {
        let name = Fingerprint::of((&self.options.build, keys::hash([&encoded])));
        if lock(&self.schemas).insert(name) {
            self.put(keys::schema(name), || Some(encoded));
        }
        name
    }

    /// Whether this run has read or written a schema.
    pub fn has_schema(&self, name: Fingerprint) -> bool {
        lock(&self.schemas).contains(&name)
    }

    /// Reads a schema that [`Self::keep_schema`] has stored. None if it has been evicted.
    pub fn schema(&self, name: Fingerprint) -> Option<Vec<u8>> {
        let encoded = self.get(&keys::schema(name), LIKELY_SCHEMA_LEN);
        if encoded.is_some() {
            lock(&self.schemas).insert(name);
        }
        encoded
    }

    pub(crate) fn put_now(&self, key: &str, payload: Vec<u8>) {
        self.note_use(key);
        self.add(key, payload);
    }

    fn add(&self, key: &str, payload: Vec<u8>) {
        let len = payload.len() as u64;
        if self.write(key, payload) {
            self.bytes_written.fetch_add(len, Relaxed);
            // Pruning this often keeps a long run within an eighth of the limit.
            let added = self.bytes_since_pruning.fetch_add(len + 1, Relaxed);
            if self.max_size().is_some_and(|max_size| added > max_size / 8) {
                self.keep_within_size();
                // The run's log is still to come, and must fit too.
                self.bytes_since_pruning.fetch_add(1, Relaxed);
            }
        }
    }

    pub(crate) fn can_write(&self) -> bool {
        self.can_write.load(Relaxed)
    }

    pub(crate) fn keys_in(&self, folder: &str) -> Option<HashSet<String>> {
        Some(self.store.keys_in(folder).ok()?.into_iter().collect())
    }

    fn write(&self, key: &str, payload: Vec<u8>) -> bool {
        let object = keys::with_trailer(key, payload);
        let put = || self.store.put(key, &object);
        let is_written = self.can_write.load(Relaxed)
            && put().inspect_err(|cause| self.stop_writing("cannot be written", cause)).is_ok();
        buffer_pool::recycle(object);
        is_written
    }

    /// Deletes an object once the pending writes have ended. Returns whether it is gone.
    pub(crate) fn delete(&self, key: &str) -> bool {
        self.writers.wait_for_all();
        self.store.delete(key).is_ok()
    }

    /// Deletes a table's objects in some layers. Returns whether they are all gone.
    pub(crate) fn delete_layers(&self, layers: &[Layer], identity: &str) -> bool {
        layers.iter().all(|&layer| {
            let is_in_layer = |key: &String| keys::kind_of(key) == Some(keys::Kind::OfTable(layer));
            let keys = self.keys_in(&keys::folder_of(layer, identity));
            keys.is_some_and(|keys| {
                keys.into_iter().filter(is_in_layer).all(|key| self.delete(&key))
            })
        })
    }

    /// Waits for the pending writes, logs which objects were used, and prunes to the size limit.
    pub fn flush(&self) {
        // The order matters: pruning drops the logged uses of objects that are not written yet.
        self.writers.wait_for_all();
        self.record_uses();
        self.keep_within_size();
        lock(&self.schemas).clear();
    }

    fn note_use(&self, key: &str) {
        lock(&self.uses).note(key, now());
    }

    fn record_uses(&self) {
        // Without the lock, a pruning could find the uses neither here nor in a log.
        let _not_pruning = lock(&self.pruning);
        let mut uses = mem::take(&mut *lock(&self.uses));
        if !uses.is_empty() && self.can_write.load(Relaxed) {
            uses.round_up();
            // A read-only cache works just as well without the log.
            let _ = self.add_log(uses);
        }
    }

    fn max_size(&self) -> Option<u64> {
        self.options.max_size.into_iter().chain(self.store.limit()).min()
    }

    fn keep_within_size(&self) {
        let has_grown = self.bytes_since_pruning.swap(0, Relaxed) > 0;
        if has_grown
            && let Some(max_size) = self.max_size()
            && !self.store.surely_fits_in(max_size)
            && let Err(cause) = self.prune(max_size, None)
        {
            self.stop_writing("cannot be pruned", &cause);
        }
    }

    fn stop_writing(&self, problem: &str, cause: &io::Error) {
        if self.can_write.swap(false, Relaxed) {
            let name = &self.options.name;
            *lock(&self.warning) = Some(format!(
                "the cache {name} {problem}, so what it lacks is read from the origin: {cause}"
            ));
        }
    }

    pub(crate) fn take_warning(&self) -> Option<String> {
        lock(&self.warning).take()
    }
}
