//! What the files of one analysis share: connections, a cache, threads and a budget of memory.

use std::collections::VecDeque;
use std::mem;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use serde::Serialize;
use skirret_store::{Network, Options, is_url};

use crate::chunks::Slot;
use crate::workers::{Urgency, Workers};
use crate::{Cache, Chunk, RemoteFile, keys, lock};

const FETCHING_THREADS: usize = 32;
/// The most that is fetched, or being fetched, before anyone has asked for it.
const AHEAD_BYTES: u64 = 128 << 20;
/// What is not needed soon gets only this much of it.
const FAR_AHEAD_BYTES: u64 = 96 << 20;
/// A disk answers so soon that less is enough, so its bytes count this many times.
const NEARBY_WEIGHT: u64 = 8;
/// The most that is kept of chunks that were asked for, in case they are again.
const RECENT_BYTES: u64 = 96 << 20;
/// Likewise for those that a reader has moved on from, and that the cache has.
const FINISHED_BYTES: u64 = 8 << 20;

#[derive(Serialize)]
pub struct Totals<'a> {
    pub requests: u64,
    pub origin_bytes: u64,
    pub cache_bytes: u64,
    pub cache_bytes_written: u64,
    #[serde(flatten)]
    pub counts: &'a Counts,
}

/// What storage servers have done, and what runs have taken from the cache.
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

/// Whether a storage server is asked for more than ranges.
#[derive(Clone, Copy, PartialEq)]
pub enum Pushdown {
    Never,
    WhereItPays,
    Always,
}

pub struct Fetcher {
    pub(crate) network: Network,
    pub(crate) cache: Option<Arc<Cache>>,
    pub pushdown: Pushdown,
    pub counts: Counts,
    /// A stream ends when this changes.
    pub(crate) era_of_streams: AtomicU64,
    workers: Workers,
    ahead_bytes: Arc<AtomicU64>,
    recent: Mutex<Recent>,
    finished: Mutex<Recent>,
    files: Mutex<Vec<Weak<RemoteFile>>>,
    /// The chunks whose readers are recoding them.
    harvests: Mutex<Vec<Weak<Chunk>>>,
    warnings: Mutex<Vec<String>>,
}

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

/// A part of the budget for fetching ahead, which returns to it when this is dropped.
pub(crate) struct Allowance(Arc<AtomicU64>, u64);

impl Drop for Allowance {
    fn drop(&mut self) {
        self.0.fetch_sub(self.1, Relaxed);
    }
}

impl Fetcher {
    pub fn new(network: Network, cache: Option<Arc<Cache>>, pushdown: Pushdown) -> Arc<Self> {
        Arc::new(Self {
            network,
            cache,
            pushdown,
            counts: Counts::default(),
            era_of_streams: AtomicU64::new(0),
            workers: Workers::new(FETCHING_THREADS, Duration::ZERO),
            ahead_bytes: Arc::default(),
            recent: Mutex::default(),
            finished: Mutex::default(),
            files: Mutex::default(),
            harvests: Mutex::default(),
            warnings: Mutex::default(),
        })
    }

    /// Without credentials or a cache.
    pub fn plain() -> Arc<Self> {
        Self::new(Network::new(Options::default()), None, Pushdown::Never)
    }

    pub fn network(&self) -> &Network {
        &self.network
    }

    pub fn cache(&self) -> Option<&Arc<Cache>> {
        self.cache.as_ref()
    }

    pub(crate) fn record_key(&self, location: &Path) -> String {
        keys::record(&keys::hash([self.network.naming(location)]))
    }

    /// Whether no server has a part in opening the file at `location`.
    pub fn is_on_disks(&self, location: &Path) -> bool {
        !is_url(location) && self.cache().is_none_or(|cache| cache.store.speed().is_of_a_disk())
    }

    /// Whether the cache has a record of the file at `location`.
    pub fn is_cached(&self, location: &Path) -> bool {
        self.cache().is_some_and(|cache| cache.get(&self.record_key(location), 0).is_some())
    }

    /// The message of a panic in the background, if there has been one since the last call.
    pub fn take_panic(&self) -> Option<String> {
        self.workers.take_panic().or_else(|| self.cache()?.writers.take_panic())
    }

    /// Runs `job` in the background.
    pub fn spawn(&self, job: impl FnOnce() + Send + 'static) {
        self.workers.run(job);
    }

    /// Until nothing runs in the background.
    pub fn wait(&self) {
        self.workers.wait_for_all();
    }

    /// Has `job` fetch so many bytes in the background. It says whether the budget allowed that.
    pub(crate) fn fetch_ahead(
        &self,
        num_bytes: u64,
        urgency: Urgency,
        is_nearby: bool,
        job: impl FnOnce(Allowance) + Send + 'static,
    ) -> bool {
        let allowance =
            self.allowance(num_bytes * if is_nearby { NEARBY_WEIGHT } else { 1 }, urgency);
        allowance.map(|given| self.workers.transfer(num_bytes, urgency, || job(given))).is_some()
    }

    pub(crate) fn allowance(&self, num_bytes: u64, urgency: Urgency) -> Option<Allowance> {
        let budget = if urgency == Urgency::Soon { AHEAD_BYTES } else { FAR_AHEAD_BYTES };
        let is_allowed = self.ahead_bytes.fetch_add(num_bytes, Relaxed) + num_bytes <= budget;
        Some(Allowance(Arc::clone(&self.ahead_bytes), num_bytes)).filter(|_| is_allowed)
    }

    /// Each ends after the chunk that it is at.
    pub fn stop_streams(&self) {
        self.era_of_streams.fetch_add(1, Relaxed);
    }

    /// Keeps a chunk that was asked for, at the cost of the oldest.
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

    pub(crate) fn register_harvest(&self, chunk: &Arc<Chunk>) {
        let mut harvests = lock(&self.harvests);
        harvests.retain(|chunk| chunk.strong_count() > 0);
        harvests.push(Arc::downgrade(chunk));
    }

    pub(crate) fn warn(&self, warning: String) {
        lock(&self.warnings).push(warning);
    }

    /// Finishes what is being written to the cache, and gives what the user should know.
    pub fn settle(&self) -> Vec<String> {
        if let Some(cache) = &self.cache {
            self.wait();
            let files: Vec<_> = lock(&self.files).iter().filter_map(Weak::upgrade).collect();
            files.iter().for_each(|file| file.save());
            let chunks: Vec<_> = lock(&self.harvests).iter().filter_map(Weak::upgrade).collect();
            chunks.iter().for_each(|chunk| chunk.write_harvest());
            cache.flush();
            lock(&self.warnings).extend(cache.take_warning());
        }
        mem::take(&mut lock(&self.warnings))
    }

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
