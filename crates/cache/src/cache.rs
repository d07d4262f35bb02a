//! A store of checked objects that never fails its user: any trouble with it is a miss.

use std::collections::BTreeMap;
use std::io;
use std::mem;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use skirret_store::ObjectStore;

use crate::upkeep::now;
use crate::workers::Workers;
use crate::{keys, lock};

const WRITING_THREADS: usize = 8;
/// Whoever would queue more objects than this waits.
const MOST_QUEUED: usize = 32;

#[derive(Clone)]
pub struct CacheOptions {
    /// What to call it in messages.
    pub name: String,
    pub max_size: Option<u64>,
    /// Whether the origin is asked if a file has changed.
    pub revalidates: bool,
    /// The name of what is made of pages before they are kept, if anything is.
    pub recoding: Option<String>,
}

pub struct Cache {
    pub(crate) store: Box<dyn ObjectStore>,
    pub(crate) options: CacheOptions,
    writers: Workers,
    can_read: AtomicBool,
    can_write: AtomicBool,
    warning: Mutex<Option<String>>,
    /// When this process last read or wrote each key, and whether a log in the store says so.
    pub(crate) uses: Mutex<BTreeMap<String, (u64, bool)>>,
    pub(crate) bytes_read: AtomicU64,
    pub(crate) bytes_written: AtomicU64,
    bytes_since_pruning: AtomicU64,
}

impl Cache {
    pub fn new(store: Box<dyn ObjectStore>, options: CacheOptions) -> Arc<Self> {
        Arc::new(Self {
            store,
            options,
            writers: Workers::new(WRITING_THREADS),
            can_read: AtomicBool::new(true),
            can_write: AtomicBool::new(true),
            warning: Mutex::default(),
            uses: Mutex::default(),
            bytes_read: AtomicU64::new(0),
            bytes_written: AtomicU64::new(0),
            bytes_since_pruning: AtomicU64::new(0),
        })
    }

    pub fn name(&self) -> &str {
        &self.options.name
    }

    pub fn recoding(&self) -> Option<&str> {
        self.options.recoding.as_deref()
    }

    /// Nothing also for an object that is damaged, which the caller will then write anew.
    pub(crate) fn get(&self, key: &str) -> Option<Vec<u8>> {
        let found = self.can_read.load(Relaxed).then(|| self.store.get(key))?;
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
        let cache = Arc::clone(self);
        self.writers.run(move || {
            if let Some(payload) = make_payload().filter(|payload| cache.write(&key, payload)) {
                cache.bytes_written.fetch_add(payload.len() as u64, Relaxed);
                // So a long run goes no more than an eighth beyond the limit.
                let added = cache.bytes_since_pruning.fetch_add(payload.len() as u64 + 1, Relaxed);
                if cache.options.max_size.is_some_and(|max_size| added > max_size / 8) {
                    cache.keep_within_size();
                }
            }
        });
    }

    fn write(&self, key: &str, payload: &[u8]) -> bool {
        self.note_use(key);
        let put = || self.store.put(key, &keys::sealed(key, payload));
        self.can_write.load(Relaxed)
            && put().inspect_err(|cause| self.stop_writing("cannot be written", cause)).is_ok()
    }

    /// Says whether it is gone.
    pub(crate) fn delete(&self, key: &str) -> bool {
        self.writers.wait_for_all();
        self.store.delete(key).is_ok()
    }

    /// Says whether they are all gone.
    pub(crate) fn delete_chunks_of(&self, identity: &str) -> bool {
        let is_chunk = |key: &String| keys::kind_of(key) == Some(keys::Kind::Chunk);
        let listed = self.store.list(&keys::chunks_of(identity));
        listed.is_ok_and(|listed| {
            listed
                .into_iter()
                .map(|object| object.key)
                .filter(is_chunk)
                .all(|key| self.delete(&key))
        })
    }

    /// Finishes the writing, records what was used, and keeps the size within its limit.
    pub fn flush(&self) {
        self.writers.wait_for_all();
        self.record_uses();
        self.keep_within_size();
    }

    fn note_use(&self, key: &str) {
        lock(&self.uses).insert(key.into(), (now(), false));
    }

    fn record_uses(&self) {
        let line = |(key, (time, is_logged)): (&String, &mut (u64, bool))| {
            (!mem::replace(is_logged, true)).then(|| format!("{time} {key}\n"))
        };
        let lines: String = lock(&self.uses).iter_mut().filter_map(line).collect();
        if !lines.is_empty() && self.can_write.load(Relaxed) {
            let key = keys::new_uses();
            // A cache that may only be read serves as well without.
            let _ = self.store.put(&key, &keys::sealed(&key, lines.as_bytes()));
        }
    }

    fn keep_within_size(&self) {
        let has_grown = self.bytes_since_pruning.swap(0, Relaxed) > 0;
        if let Some(max_size) = self.options.max_size.filter(|_| has_grown) {
            self.record_uses();
            if let Err(cause) = self.prune(max_size) {
                self.stop_writing("cannot be pruned", &cause);
            }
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
