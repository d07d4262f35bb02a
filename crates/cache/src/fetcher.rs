//! What the files of one analysis share: connections, a cache, a thread pool and a memory budget.

use std::collections::VecDeque;
use std::mem;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use serde::Serialize;
use skirret_store::{Network, Options, is_url};

use crate::chunks::Slot;
use crate::thread_pool::{ThreadPool, Urgency};
use crate::{Cache, Chunk, RemoteFile, keys, lock};

const FETCHING_THREADS: usize = 32;
/// The most bytes that are prefetched, or being prefetched, and not yet requested.
const PREFETCH_BYTES: u64 = 128 << 20;
/// The part of that budget that prefetches which are not urgent may use.
const FAR_PREFETCH_BYTES: u64 = 96 << 20;
/// A disk needs less prefetching, so its bytes count this many times against the budget.
const DISK_WEIGHT: u64 = 8;
/// The most bytes of requested chunks that stay in memory, in case they are requested again.
const RECENT_BYTES: u64 = 96 << 20;
/// The same limit for chunks that their reader has moved past, and that the cache has.
const FINISHED_BYTES: u64 = 8 << 20;

/// A fetcher's traffic and counters so far. Reaches Python as JSON.
#[derive(Serialize)]
pub struct Totals<'a> {
    pub requests: u64,
    pub origin_bytes: u64,
    pub cache_bytes: u64,
    pub cache_bytes_written: u64,
    #[serde(flatten)]
    pub counts: &'a Counts,
}

/// Counts what storage servers have done, and what runs have taken from the cache.
#[derive(Default, Serialize)]
pub struct Counts {
    pub events_run_at_server: AtomicU64,
    pub events_selected_at_server: AtomicU64,
    pub saved_bytes: AtomicU64,
    pub slim_bytes: AtomicU64,
    pub results_reused: AtomicU64,
    pub results_stored: AtomicU64,
    pub events_from_results: AtomicU64,
    pub events_from_skims: AtomicU64,
}

/// When a storage server is asked for more than ranges.
#[derive(Clone, Copy, PartialEq)]
pub enum Pushdown {
    Never,
    WhereItPays,
    Always,
}

/// Opens remote and cached files, and prefetches their chunks within one memory budget.
pub struct Fetcher {
    pub(crate) network: Network,
    pub(crate) cache: Option<Arc<Cache>>,
    pub pushdown: Pushdown,
    pub counts: Counts,
    /// Incremented to stop the slim responses that are being received.
    pub(crate) slim_generation: AtomicU64,
    workers: ThreadPool,
    prefetch_bytes: Arc<AtomicU64>,
    /// The chunks within [`RECENT_BYTES`].
    recent: Mutex<Recent>,
    /// The chunks within [`FINISHED_BYTES`].
    finished: Mutex<Recent>,
    files: Mutex<Vec<Weak<RemoteFile>>>,
    /// The chunks whose readers are recoding them.
    recodes: Mutex<Vec<Weak<Chunk>>>,
    warnings: Mutex<Vec<String>>,
}

/// A queue of chunks in memory, which releases the oldest when it is over a budget.
#[derive(Default)]
struct Recent {
    /// Oldest first, each with its size.
    slots: VecDeque<(Weak<Slot>, u64)>,
    total: u64,
}

impl Recent {
    fn add(recent: &Mutex<Self>, budget: u64, slot: &Arc<Slot>, num_bytes: u64) {
        let mut evicted = Vec::new();
        {
            let Self { slots, total } = &mut *lock(recent);
            while *total > budget
                && let Some((oldest, len)) = slots.pop_front()
            {
                *total -= len;
                evicted.extend(oldest.upgrade());
            }
            slots.push_back((Arc::downgrade(slot), num_bytes));
            *total += num_bytes;
        }
        evicted.iter().for_each(|slot| slot.release());
    }
}

/// A share of the prefetch budget, which is returned when this is dropped.
pub(crate) struct Reservation(Arc<AtomicU64>, u64);

impl Drop for Reservation {
    fn drop(&mut self) {
        self.0.fetch_sub(self.1, Relaxed);
    }
}

impl Fetcher {
    /// Creates a fetcher. Its threads start only when there is work.
    pub fn new(network: Network, cache: Option<Arc<Cache>>, pushdown: Pushdown) -> Arc<Self> {
        Arc::new(Self {
            network,
            cache,
            pushdown,
            counts: Counts::default(),
            slim_generation: AtomicU64::new(0),
            workers: ThreadPool::new(FETCHING_THREADS, Duration::ZERO),
            prefetch_bytes: Arc::default(),
            recent: Mutex::default(),
            finished: Mutex::default(),
            files: Mutex::default(),
            recodes: Mutex::default(),
            warnings: Mutex::default(),
        })
    }

    /// Creates a fetcher without credentials, a cache or pushdown.
    pub fn plain() -> Arc<Self> {
        Self::new(Network::new(Options::default()), None, Pushdown::Never)
    }

    /// The connections and credentials that its files use.
    pub fn network(&self) -> &Network {
        &self.network
    }

    /// The cache that its files are read through, if any.
    pub fn cache(&self) -> Option<&Arc<Cache>> {
        self.cache.as_ref()
    }

    pub(crate) fn record_key(&self, location: &Path) -> String {
        keys::record(&keys::hash([self.network.location_id(location)]))
    }

    /// Whether opening the file at `location` involves only disks, and no server.
    pub fn is_on_disks(&self, location: &Path) -> bool {
        !is_url(location) && self.cache().is_none_or(|cache| cache.store.speed().is_disk_like())
    }

    /// Whether the cache has a record of the file at `location`.
    pub fn is_cached(&self, location: &Path) -> bool {
        self.cache().is_some_and(|cache| cache.get(&self.record_key(location), 0).is_some())
    }

    /// Takes the message of a panic in the background, if there has been one since the last call.
    pub fn take_panic(&self) -> Option<String> {
        self.workers.take_panic().or_else(|| self.cache()?.writers.take_panic())
    }

    /// Runs `job` in the background.
    pub fn spawn(&self, job: impl FnOnce() + Send + 'static) {
        self.workers.run(job);
    }

    /// Blocks until no fetch or spawned job is running.
    pub fn wait(&self) {
        self.workers.wait_for_all();
    }

    /// Queues `job` to prefetch `num_bytes`. Returns false, and drops the job, if the budget has no
    /// room.
    pub(crate) fn prefetch(
        &self,
        num_bytes: u64,
        urgency: Urgency,
        is_on_disk: bool,
        job: impl FnOnce(Reservation) + Send + 'static,
    ) -> bool {
        let reservation =
            self.reserve(num_bytes * if is_on_disk { DISK_WEIGHT } else { 1 }, urgency);
        reservation
            .map(|reservation| self.workers.transfer(num_bytes, urgency, || job(reservation)))
            .is_some()
    }

    /// Reserves a share of the prefetch budget. None if it has no room.
    pub(crate) fn reserve(&self, num_bytes: u64, urgency: Urgency) -> Option<Reservation> {
        let budget = if urgency == Urgency::Soon { PREFETCH_BYTES } else { FAR_PREFETCH_BYTES };
        let is_allowed = self.prefetch_bytes.fetch_add(num_bytes, Relaxed) + num_bytes <= budget;
        Some(Reservation(Arc::clone(&self.prefetch_bytes), num_bytes)).filter(|_| is_allowed)
    }

    /// Stops receiving slim responses, each after its current chunk.
    pub fn stop_slim(&self) {
        self.slim_generation.fetch_add(1, Relaxed);
    }

    /// Keeps a requested chunk in memory, releasing the oldest if needed.
    pub(crate) fn keep(&self, slot: &Arc<Slot>, num_bytes: u64) {
        Recent::add(&self.recent, RECENT_BYTES, slot, num_bytes);
    }

    pub(crate) fn keep_briefly(&self, slot: &Arc<Slot>, num_bytes: u64) {
        Recent::add(&self.finished, FINISHED_BYTES, slot, num_bytes);
    }

    pub(crate) fn register(&self, file: &Arc<RemoteFile>) {
        let mut files = lock(&self.files);
        files.retain(|file| file.strong_count() > 0);
        files.push(Arc::downgrade(file));
    }

    pub(crate) fn register_recode(&self, chunk: &Arc<Chunk>) {
        let mut recodes = lock(&self.recodes);
        recodes.retain(|chunk| chunk.strong_count() > 0);
        recodes.push(Arc::downgrade(chunk));
    }

    pub(crate) fn warn(&self, warning: String) {
        lock(&self.warnings).push(warning);
    }

    /// Finishes all writes to the cache, and returns the warnings since the last call.
    pub fn flush(&self) -> Vec<String> {
        if let Some(cache) = &self.cache {
            self.wait();
            let files: Vec<_> = lock(&self.files).iter().filter_map(Weak::upgrade).collect();
            files.iter().for_each(|file| file.save());
            let chunks: Vec<_> = lock(&self.recodes).iter().filter_map(Weak::upgrade).collect();
            chunks.iter().for_each(|chunk| chunk.write_recoded());
            cache.flush();
            lock(&self.warnings).extend(cache.take_warning());
        }
        mem::take(&mut lock(&self.warnings))
    }

    /// Reads the traffic counters of the network and the cache.
    pub fn totals(&self) -> Totals<'_> {
        let of_cache = |count: fn(&Cache) -> &AtomicU64| {
            self.cache.as_ref().map_or(0, |cache| count(cache).load(Relaxed))
        };
        Totals {
            requests: self.network.traffic().requests.load(Relaxed),
            origin_bytes: self.network.traffic().bytes.load(Relaxed),
            cache_bytes: of_cache(|cache| &cache.bytes_read),
            cache_bytes_written: of_cache(|cache| &cache.bytes_written),
            counts: &self.counts,
        }
    }
}
