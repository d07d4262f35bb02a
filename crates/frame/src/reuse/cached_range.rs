//! One cached range of a file in one pass: the results that the cache had, and those that it gets.

use std::mem;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use skirret_scan::{CachedItems, Fetcher, Fingerprint, Layer};

use super::capture::Capture;
use super::fingerprints::Fingerprints;
use super::work::{Planner, Work};
use super::{Reuse, count_key, placeholder};
use crate::actions::sums::Count;
use crate::bind::BoundPlan;
use crate::code::Linker;
use crate::view::View;
use crate::{Action, Partial, Result, lock};

/// The limits on the bytes of results stored for one range. Within them, results are stored while
/// reading them takes less time than computing them did.
const STORED_BYTES: Range<f64> = (1 << 20) as f64..(64 << 20) as f64;
const MAX_BYTES_PER_SECOND: f64 = 5e8;

/// What a cached range needs from its pass.
pub(crate) struct PassContext<'a> {
    pub view: &'a View,
    /// For each analysis: its shared state, its linker, and its whole program for `view`.
    pub analyses: Vec<(&'a Reuse, &'a Linker, &'a Arc<BoundPlan>)>,
    pub fetcher: &'a Arc<Fetcher>,
    pub num_threads: usize,
    pub keep_going: &'a (dyn Fn() -> bool + Sync),
    /// Starts to prefetch the columns whose pages are about to be read.
    pub prefetch: &'a (dyn Fn(&[String]) + Sync),
}

/// A range of a file's entries for which a cache keeps results and skims.
///
/// It is [looked up](Self::look_up) before its first task. Its tasks do its [work](Self::work), and
/// their merged partials [complete](Self::complete) it.
pub(crate) struct CachedRange {
    pub entries: Range<u64>,
    /// The size of the results that the cache had.
    pub num_bytes: usize,
    fetcher: Arc<Fetcher>,
    results: CachedItems,
    skims: OnceLock<CachedItems>,
    analyses: Vec<CachedResults>,
    /// The work of each analysis, or None if it has nothing to run.
    /// The first task plans it for all.
    work: Mutex<Option<Arc<[Option<Work>]>>>,
    nanoseconds: AtomicU64,
}

/// The results that the cache had of one analysis.
#[derive(Default)]
struct CachedResults {
    fingerprints: Fingerprints,
    /// The cache key of each action's partial. None for one that cannot be cached.
    keys: Vec<Option<Fingerprint>>,
    hits: Mutex<Vec<Option<Partial>>>,
    /// The actions that have no partial yet.
    lacking_idxs: Vec<usize>,
}

impl CachedRange {
    /// Reads the results that the cache has for `entries`. `grouping` hashes how an action's
    /// partials are merged. None if the file has no fingerprint.
    pub(crate) fn look_up(
        entries: Range<u64>,
        first_entry: u64,
        grouping: &mut dyn FnMut(&Action) -> Fingerprint,
        context: &PassContext,
    ) -> Option<Self> {
        let results = context.view.main.cached_items(Layer::Results, &entries)?;
        let mut analyses = Vec::new();
        for (Reuse { physical, operation_hashes, .. }, _, bound) in &context.analyses {
            let fingerprints =
                Fingerprints::new(physical, operation_hashes, context.view, bound, first_entry);
            let key = |(idx, action): (usize, &Action)| match action.kind.get::<Count>() {
                Some(_) => {
                    fingerprints.cuts.get(&physical.action_inputs[idx].cut).copied().map(count_key)
                }
                None => Some(Fingerprint::of((fingerprints.actions[idx]?, grouping(action)))),
            };
            let keys = physical.plan.actions.iter().enumerate().map(key).collect();
            analyses.push(CachedResults { fingerprints, keys, ..CachedResults::default() });
        }
        let all_keys: Vec<_> =
            analyses.iter().flat_map(|analysis| &analysis.keys).flatten().copied().collect();
        let stored = results.get(&all_keys);
        let num_bytes = stored.iter().flatten().map(|bytes| bytes.len()).sum();
        let mut stored = stored.into_iter();
        for (cached, (reuse, ..)) in analyses.iter_mut().zip(&context.analyses) {
            let mut hits = Vec::new();
            for (key, action) in cached.keys.iter().zip(&reuse.physical.plan.actions) {
                let bytes = key.and_then(|_| stored.next()?);
                hits.push(
                    bytes.and_then(|bytes| action.kind.decode(&action.columns, &mut &bytes[..])),
                );
            }
            cached.lacking_idxs = (0..hits.len()).filter(|&idx| hits[idx].is_none()).collect();
            cached.hits = hits.into();
        }
        Some(Self {
            entries,
            num_bytes,
            fetcher: Arc::clone(context.fetcher),
            analyses,
            results,
            skims: OnceLock::new(),
            work: Mutex::default(),
            nanoseconds: AtomicU64::new(0),
        })
    }

    pub(crate) fn num_entries(&self) -> u64 {
        self.entries.end - self.entries.start
    }

    /// Whether nothing is left to run.
    pub(crate) fn is_fully_cached(&self) -> bool {
        self.analyses.iter().all(|analysis| analysis.lacking_idxs.is_empty())
    }

    /// Returns what the range's tasks run for each analysis. The first call plans it.
    pub(crate) fn work(&self, context: &PassContext) -> Result<Arc<[Option<Work>]>> {
        let mut planned = lock(&self.work);
        if let Some(work) = &*planned {
            return Ok(Arc::clone(work));
        }
        let plan = |(cached, &(reuse, linker, bound)): (&CachedResults, _)| {
            if cached.lacking_idxs.is_empty() {
                return Ok(None);
            }
            let planner = Planner {
                reuse,
                linker,
                bound,
                fingerprints: &cached.fingerprints,
                action_idxs: &cached.lacking_idxs,
                results: &self.results,
                skims: self.skims.get_or_init(|| self.results.in_layer(Layer::Skims)),
                num_entries: self.num_entries(),
                context,
            };
            planner.plan().map(Some)
        };
        let work: Arc<[_]> =
            self.analyses.iter().zip(&context.analyses).map(plan).collect::<Result<_>>()?;
        let on_file = work.iter().flatten().filter(|work| work.skim.is_none());
        (context.prefetch)(&on_file.flat_map(|work| work.physical.columns()).collect::<Vec<_>>());
        Ok(Arc::clone(planned.insert(work)))
    }

    /// Adds the time of one task, which is what caching its results saves.
    pub(crate) fn add_time(&self, time: Duration) {
        self.nanoseconds.fetch_add(time.as_nanos() as u64, Relaxed);
    }

    /// Calls `visit` with the `partials` of an analysis's work, indexed as in the whole plan.
    pub(crate) fn as_of_whole_plan<T>(
        &self,
        analysis_idx: usize,
        partials: &mut [Partial],
        visit: impl FnOnce(&mut [Partial]) -> T,
    ) -> T {
        let CachedResults { keys, lacking_idxs, .. } = &self.analyses[analysis_idx];
        let mut all: Vec<_> = keys.iter().map(|_| placeholder()).collect();
        let mut exchange = |all: &mut [Partial]| {
            lacking_idxs
                .iter()
                .zip(&mut *partials)
                .for_each(|(&idx, partial)| mem::swap(&mut all[idx], partial));
        };
        exchange(&mut all);
        let outcome = visit(&mut all);
        exchange(&mut all);
        outcome
    }

    /// Takes the merged partials of the range's work, and stores those that are worth it. Returns
    /// the partials of each whole plan.
    pub(crate) fn complete(&self, computed: Vec<Vec<Partial>>) -> Vec<Vec<Partial>> {
        let work = lock(&self.work).take().expect("a task has planned it");
        let seconds = self.nanoseconds.load(Relaxed) as f64 / 1e9;
        let speed = self.results.speed();
        let affordable = seconds * speed.bytes_per_second.min(MAX_BYTES_PER_SECOND);
        let mut room = affordable.clamp(STORED_BYTES.start, STORED_BYTES.end) as usize;
        let mut results = Vec::new();
        let mut store = |key: Option<Fingerprint>, action: &Action, partial: &Partial| {
            let least_bytes = partial.row_bytes() + size_of::<f64>() * action.kind.num_bins();
            let Some(key) = key.filter(|_| least_bytes <= room) else { return false };
            let mut bytes = Vec::new();
            partial.encode(&mut bytes);
            room = room.saturating_sub(bytes.len());
            results.push((key, bytes));
            true
        };
        let counts = &self.fetcher.counts;
        let mut num_stored = 0;
        let mut skims = Vec::new();
        let mut all = Vec::new();
        for ((cached, work), computed) in self.analyses.iter().zip(&*work).zip(computed) {
            let mut partials = mem::take(&mut *lock(&cached.hits));
            counts.results_reused.fetch_add(partials.iter().flatten().count() as u64, Relaxed);
            if let Some(Work { physical, counted, captures, .. }) = work {
                let mut computed = physical.plan.actions.iter().zip(computed);
                for (&idx, (action, partial)) in cached.lacking_idxs.iter().zip(&mut computed) {
                    num_stored += u64::from(store(cached.keys[idx], action, &partial));
                    partials[idx] = Some(partial);
                }
                for (cut, (action, count)) in counted.iter().zip(&mut computed) {
                    store(Some(count_key(cached.fingerprints.cuts[cut])), action, &count);
                }
                let captured =
                    captures.iter().zip(computed).filter(|(capture, _)| capture.is_some());
                skims.extend(
                    captured
                        .filter_map(|(_, (_, partial))| Capture::finish(partial, seconds, speed)),
                );
            }
            all.push(
                partials
                    .into_iter()
                    .map(|partial| partial.expect("it was found or computed"))
                    .collect(),
            );
        }
        let fetcher = Arc::clone(&self.fetcher);
        let count_stored = move || _ = fetcher.counts.results_stored.fetch_add(num_stored, Relaxed);
        self.results.put([(results, seconds)], count_stored);
        if let Some(cached) = self.skims.get() {
            // A run reads every description, and the contents of only one skim.
            let descriptions = skims.iter().map(|skim| skim.description.clone()).collect();
            let contents = skims.into_iter().map(|skim| (skim.contents, skim.seconds_saved));
            cached.put(contents.chain([(descriptions, seconds)]), || ());
        }
        if self.is_fully_cached() {
            counts.events_from_results.fetch_add(self.num_entries(), Relaxed);
        } else if work.iter().flatten().all(|work| work.skim.is_some()) {
            counts.events_from_skims.fetch_add(self.num_entries(), Relaxed);
        }
        all
    }
}
