//! One piece of a file in one pass: the results that the cache had, and those that it gets.

use std::mem;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use skirret_scan::{Bundles, Fetcher, Fingerprint, Layer};

use super::capture::Capture;
use super::fingerprints::Fingerprints;
use super::work::{Planner, Work};
use super::{Reuse, count_item, placeholder};
use crate::actions::sums::Count;
use crate::bind::Bound;
use crate::code::Linker;
use crate::view::View;
use crate::{Action, Partial, Result, lock};

/// Results are stored for as long as reading them takes less time than the piece has taken, within
/// these limits.
const STORED_BYTES: Range<f64> = (1 << 20) as f64..(64 << 20) as f64;
const MOST_BYTES_PER_SECOND: f64 = 5e8;

/// What a piece needs of its pass.
pub(crate) struct Surroundings<'a> {
    pub view: &'a View,
    /// For each analysis: what its pieces share, its linker, and its whole program for `view`.
    pub analyses: Vec<(&'a Reuse, &'a Linker, &'a Arc<Bound>)>,
    pub fetcher: &'a Arc<Fetcher>,
    pub num_threads: usize,
    pub keep_going: &'a (dyn Fn() -> bool + Sync),
    /// Told of the columns whose pages are about to be read.
    pub expect: &'a (dyn Fn(&[String]) + Sync),
}

/// It is [recalled](Self::recall) before its first task. Its tasks do its [work](Self::work), and
/// their merged partials [complete](Self::complete) it.
pub(crate) struct Piece {
    pub entries: Range<u64>,
    /// What the results that were found take.
    pub num_bytes: usize,
    fetcher: Arc<Fetcher>,
    results: Bundles,
    skims: OnceLock<Bundles>,
    analyses: Vec<Recalled>,
    /// For each analysis, unless it has nothing to run. The first task plans it for all.
    work: Mutex<Option<Arc<[Option<Work>]>>>,
    nanoseconds: AtomicU64,
}

/// What the cache had of one analysis.
#[derive(Default)]
struct Recalled {
    fingerprints: Fingerprints,
    /// What each action's partial is kept under, if it can be.
    items: Vec<Option<Fingerprint>>,
    found: Mutex<Vec<Option<Partial>>>,
    /// The actions that have no partial yet.
    lacking_idxs: Vec<usize>,
}

impl Piece {
    /// Reads the results that the cache has. `grouping` stands for how an action's partials are
    /// merged. None if the file has no fingerprint.
    pub(crate) fn recall(
        entries: Range<u64>,
        first_entry: u64,
        grouping: &mut dyn FnMut(&Action) -> Fingerprint,
        around: &Surroundings,
    ) -> Option<Self> {
        let results = around.view.main.bundles(Layer::Results, &entries)?;
        let mut analyses = Vec::new();
        for (Reuse { outline, recipes, .. }, _, bound) in &around.analyses {
            let fingerprints = Fingerprints::new(outline, recipes, around.view, bound, first_entry);
            let item = |(idx, action): (usize, &Action)| match action.kind.get::<Count>() {
                Some(_) => fingerprints.cuts.get(&outline.feeds[idx].0).copied().map(count_item),
                None => Some(Fingerprint::of((fingerprints.actions[idx]?, grouping(action)))),
            };
            let items = outline.plan.actions.iter().enumerate().map(item).collect();
            analyses.push(Recalled { fingerprints, items, ..Recalled::default() });
        }
        let wanted: Vec<_> = analyses.iter().flat_map(|it| &it.items).flatten().copied().collect();
        let stored = results.get(&wanted);
        let num_bytes = stored.iter().flatten().map(|bytes| bytes.len()).sum();
        let mut stored = stored.into_iter();
        for (recalled, (reuse, ..)) in analyses.iter_mut().zip(&around.analyses) {
            let mut found = Vec::new();
            for (item, action) in recalled.items.iter().zip(&reuse.outline.plan.actions) {
                let bytes = item.and_then(|_| stored.next()?);
                found.push(bytes.and_then(|it| action.kind.decode(&action.columns, &mut &it[..])));
            }
            recalled.lacking_idxs = (0..found.len()).filter(|&idx| found[idx].is_none()).collect();
            recalled.found = found.into();
        }
        Some(Self {
            entries,
            num_bytes,
            fetcher: Arc::clone(around.fetcher),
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
    pub(crate) fn is_remembered(&self) -> bool {
        self.analyses.iter().all(|analysis| analysis.lacking_idxs.is_empty())
    }

    /// What its tasks run for each analysis.
    pub(crate) fn work(&self, around: &Surroundings) -> Result<Arc<[Option<Work>]>> {
        let mut known = lock(&self.work);
        if let Some(work) = &*known {
            return Ok(Arc::clone(work));
        }
        let plan = |(recalled, &(reuse, linker, bound)): (&Recalled, _)| {
            if recalled.lacking_idxs.is_empty() {
                return Ok(None);
            }
            let planner = Planner {
                reuse,
                linker,
                bound,
                fingerprints: &recalled.fingerprints,
                action_idxs: &recalled.lacking_idxs,
                results: &self.results,
                skims: self.skims.get_or_init(|| self.results.in_layer(Layer::Skims)),
                num_entries: self.num_entries(),
                around,
            };
            planner.plan().map(Some)
        };
        let work: Arc<[_]> =
            self.analyses.iter().zip(&around.analyses).map(plan).collect::<Result<_>>()?;
        let on_file = work.iter().flatten().filter(|work| work.skim.is_none());
        (around.expect)(&on_file.flat_map(|work| work.outline.columns()).collect::<Vec<_>>());
        Ok(Arc::clone(known.insert(work)))
    }

    /// Adds the time of one of its tasks, which is what remembering it saves.
    pub(crate) fn add_time(&self, time: Duration) {
        self.nanoseconds.fetch_add(time.as_nanos() as u64, Relaxed);
    }

    /// Shows `visit` the `partials` of an analysis's work in the places that the whole plan has for them.
    pub(crate) fn as_of_whole_plan<T>(
        &self,
        analysis_idx: usize,
        partials: &mut [Partial],
        visit: impl FnOnce(&mut [Partial]) -> T,
    ) -> T {
        let Recalled { items, lacking_idxs, .. } = &self.analyses[analysis_idx];
        let mut all: Vec<_> = items.iter().map(|_| placeholder()).collect();
        let mut exchange = |all: &mut [Partial]| {
            lacking_idxs
                .iter()
                .zip(&mut *partials)
                .for_each(|(&idx, own)| mem::swap(&mut all[idx], own));
        };
        exchange(&mut all);
        let outcome = visit(&mut all);
        exchange(&mut all);
        outcome
    }

    /// Takes the partials of its work for all its entries, and stores what is worth it. It gives
    /// the partials of each whole plan.
    pub(crate) fn complete(&self, computed: Vec<Vec<Partial>>) -> Vec<Vec<Partial>> {
        let work = lock(&self.work).take().expect("a task has planned it");
        let seconds = self.nanoseconds.load(Relaxed) as f64 / 1e9;
        let speed = self.results.speed();
        let affordable = seconds * speed.bytes_per_second.min(MOST_BYTES_PER_SECOND);
        let mut room = affordable.clamp(STORED_BYTES.start, STORED_BYTES.end) as usize;
        let mut results = Vec::new();
        let mut store = |item: Option<Fingerprint>, action: &Action, partial: &Partial| {
            let least_bytes = partial.row_bytes() + size_of::<f64>() * action.kind.num_bins();
            let Some(item) = item.filter(|_| least_bytes <= room) else { return false };
            let mut bytes = Vec::new();
            partial.encode(&mut bytes);
            room = room.saturating_sub(bytes.len());
            results.push((item, bytes));
            true
        };
        let counts = &self.fetcher.counts;
        let mut num_stored = 0;
        let mut skims = Vec::new();
        let mut all = Vec::new();
        for ((recalled, work), computed) in self.analyses.iter().zip(&*work).zip(computed) {
            let mut partials = mem::take(&mut *lock(&recalled.found));
            counts.results_reused.fetch_add(partials.iter().flatten().count() as u64, Relaxed);
            if let Some(Work { outline, counted, captures, .. }) = work {
                let mut computed = outline.plan.actions.iter().zip(computed);
                for (&idx, (action, partial)) in recalled.lacking_idxs.iter().zip(&mut computed) {
                    num_stored += u64::from(store(recalled.items[idx], action, &partial));
                    partials[idx] = Some(partial);
                }
                for (cut, (action, count)) in counted.iter().zip(&mut computed) {
                    store(Some(count_item(recalled.fingerprints.cuts[cut])), action, &count);
                }
                let captured =
                    captures.iter().zip(computed).filter(|(capture, _)| capture.is_some());
                skims.extend(
                    captured.filter_map(|(_, (_, it))| Capture::finish(it, seconds, speed)),
                );
            }
            all.push(
                partials.into_iter().map(|it| it.expect("it was found or computed")).collect(),
            );
        }
        let fetcher = Arc::clone(&self.fetcher);
        let count_stored = move || _ = fetcher.counts.results_stored.fetch_add(num_stored, Relaxed);
        self.results.put([(results, seconds)], count_stored);
        if let Some(bundles) = self.skims.get() {
            // A run reads every description, and the contents of only one skim.
            let descriptions = skims.iter().map(|skim| skim.description.clone()).collect();
            let contents = skims.into_iter().map(|skim| (skim.contents, skim.seconds_saved));
            bundles.put(contents.chain([(descriptions, seconds)]), || ());
        }
        if self.is_remembered() {
            counts.events_from_results.fetch_add(self.num_entries(), Relaxed);
        } else if work.iter().flatten().all(|work| work.skim.is_some()) {
            counts.events_from_skims.fetch_add(self.num_entries(), Relaxed);
        }
        all
    }
}
