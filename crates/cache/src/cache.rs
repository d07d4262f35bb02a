//! A store of checked objects that never fails its user: any trouble with it is a miss.

use std::collections::{HashMap, HashSet};
use std::io;
use std::mem;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use skirret_store::{ObjectStore, spare};

use crate::uses::{Uses, now};
use crate::workers::Workers;
use crate::{Fingerprint, Layer, Recoding, keys, lock};

const WRITING_THREADS: usize = 8;
/// Starting a thread takes longer than writing a small object, so a writer waits for the next.
const WRITERS_IDLE_TIME: Duration = Duration::from_millis(20);
/// Whoever would queue more objects than this waits.
const MOST_QUEUED: usize = 16;
const LIKELY_SCHEMA_LEN: usize = 256 << 10;

#[derive(Clone)]
pub struct CacheOptions {
    /// What to call it in messages.
    pub name: String,
    pub max_size: Option<u64>,
    /// Whether the origin is asked if a file has changed.
    pub revalidates: bool,
    pub recoding: Recoding,
    /// Names the engine. Only pages are shared with others.
    pub build: String,
}

pub struct Cache {
    pub(crate) store: Box<dyn ObjectStore>,
    pub(crate) options: CacheOptions,
    pub(crate) writers: Workers,
    can_read: AtomicBool,
    can_write: AtomicBool,
    warning: Mutex<Option<String>>,
    /// Those that no log in the store has yet.
    pub(crate) uses: Mutex<Uses>,
    /// The schemas that have been written, and not missed since.
    schemas: Mutex<HashSet<Fingerprint>>,
    pub(crate) pruning: Mutex<()>,
    /// One is held while an index of bundles is rewritten. Its name decides which.
    pub(crate) indexing: [Mutex<()>; 32],
    /// How many records list each identity. It is counted only for records of version 1.
    pub(crate) owners: OnceLock<HashMap<String, usize>>,
    pub(crate) bytes_read: AtomicU64,
    pub(crate) bytes_written: AtomicU64,
    bytes_since_pruning: AtomicU64,
}

impl Cache {
    pub fn new(store: Box<dyn ObjectStore>, options: CacheOptions) -> Arc<Self> {
        Arc::new(Self {
            store,
            options,
            writers: Workers::new(WRITING_THREADS, WRITERS_IDLE_TIME),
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

    pub fn name(&self) -> &str {
        &self.options.name
    }

    /// Nothing also for an object that is damaged, which the caller will then write anew.
    pub(crate) fn get(&self, key: &str, likely_len: usize) -> Option<Vec<u8>> {
        let found = self
            .can_read
            .load(Relaxed)
            .then(|| self.store.get(key, likely_len + keys::SEAL_LEN))?;
        let found = found.inspect_err(|cause| {
            // One object that may not be read, or is in the way, says nothing of the others.
            if cause.kind() == io::ErrorKind::HostUnreachable {
                self.can_read.store(false, Relaxed);
                self.stop_writing("cannot be reached", cause);
            }
        });
        let payload = keys::unsealed(key, found.ok()??)?;
        self.bytes_read.fetch_add(payload.len() as u64, Relaxed);
        self.note_use(key);
        Some(payload)
    }

    /// The payload is made and written behind the caller. By then it may not be wanted any more.
    pub(crate) fn put(
        self: &Arc<Self>,
        key: String,
        make_payload: impl FnOnce() -> Option<Vec<u8>> + Send + 'static,
    ) {
        if !self.can_write.load(Relaxed) {
            return;
        }
        self.writers.wait_for_room(MOST_QUEUED);
        self.note_use(&key);
        let cache = Arc::clone(self);
        self.writers.run(move || make_payload().map_or((), |payload| cache.add(&key, payload)));
    }

    /// Stores an encoded schema under a hash of it, which it gives.
    pub fn keep_schema(self: &Arc<Self>, encoded: Vec<u8>) -> Fingerprint {
        let name = Fingerprint::of((&self.options.build, keys::hash([&encoded])));
        if lock(&self.schemas).insert(name) {
            self.put(keys::schema(name), || Some(encoded));
        }
        name
    }

    /// Reads what [`Self::keep_schema`] has stored.
    pub fn schema(&self, name: Fingerprint) -> Option<Vec<u8>> {
        let encoded = self.get(&keys::schema(name), LIKELY_SCHEMA_LEN);
        if encoded.is_none() {
            lock(&self.schemas).remove(&name);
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
            // So a long run goes no more than an eighth beyond the limit.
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
        let object = keys::sealed(key, payload);
        let put = || self.store.put(key, &object);
        let is_written = self.can_write.load(Relaxed)
            && put().inspect_err(|cause| self.stop_writing("cannot be written", cause)).is_ok();
        spare::give(object);
        is_written
    }

    /// Says whether it is gone.
    pub(crate) fn delete(&self, key: &str) -> bool {
        self.writers.wait_for_all();
        self.store.delete(key).is_ok()
    }

    /// Deletes a table's objects in some layers, and says whether they are all gone.
    pub(crate) fn delete_layers(&self, layers: &[Layer], identity: &str) -> bool {
        layers.iter().all(|&layer| {
            let is_own = |key: &String| keys::kind_of(key) == Some(keys::Kind::OfTable(layer));
            let keys = self.keys_in(&keys::folder_of(layer, identity));
            keys.is_some_and(|keys| keys.into_iter().filter(is_own).all(|key| self.delete(&key)))
        })
    }

    /// Finishes the writing, records what was used, and keeps the size within its limit.
    pub fn flush(&self) {
        // In this order, since a pruning drops the logged uses of objects that are not there yet.
        self.writers.wait_for_all();
        self.record_uses();
        self.keep_within_size();
    }

    fn note_use(&self, key: &str) {
        lock(&self.uses).note(key, now());
    }

    fn record_uses(&self) {
        // Meanwhile a pruning would find them neither here nor in a log.
        let _not_pruning = lock(&self.pruning);
        let mut uses = mem::take(&mut *lock(&self.uses));
        if !uses.is_empty() && self.can_write.load(Relaxed) {
            uses.round_up();
            // A cache that may only be read serves as well without.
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
