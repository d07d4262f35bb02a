//! Finds the cached range of each task, in a pass whose cache keeps results and skims.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, OnceLock};

use skirret_scan::Fingerprint;

use super::opening::{BoundSource, OpenFile};
use super::pass::Pass;
use crate::coordinator::Assignment;
use crate::reuse::{CachedRange, PassContext, Reuse, Work};
use crate::view::ENTRY_COLUMN;
use crate::{Action, Result, lock};

/// The most cached ranges, and bytes of results, that are looked up when a file is opened.
const MAX_RANGES_AHEAD: usize = 32;
const MAX_BYTES_AHEAD: usize = 8 << 20;

/// The state that the cached ranges of a pass share.
pub(super) struct Caching {
    /// The shared state of each analysis.
    analyses: Vec<Reuse>,
    /// See [`PrefetchHint`](crate::files::PrefetchHint).
    pub recent_columns: Arc<Mutex<Arc<[String]>>>,
}

impl Caching {
    /// Returns None unless the pass can reuse results. That takes a cache, and no Range (which ends
    /// inside a cached range), watch (which must see each entry) or server (which runs everything).
    pub(super) fn new(pass: &Pass) -> Option<Self> {
        pass.dataset.files.fetcher.cache()?;
        if !pass.range_steps.is_empty() || pass.watch().is_some() || pass.offload.is_some() {
            return None;
        }
        let analyses = pass
            .analyses
            .iter()
            .map(|analysis| Reuse::new(&analysis.bindings.physical, analysis.sink.is_some()));
        Some(Self { analyses: analyses.collect(), recent_columns: Arc::default() })
    }
}

/// The cached ranges of one file that have tasks to come.
#[derive(Default)]
pub(super) struct OpenCachedRanges {
    /// The ranges by their first entries, each with the number of entries that tasks have taken.
    open: Mutex<BTreeMap<u64, (Slot, u64)>>,
    /// The columns that are being prefetched.
    prefetched: Mutex<HashSet<String>>,
}

/// A cached range, which its first user looks up. It holds None if the range cannot be cached.
type Slot = Arc<OnceLock<Option<Arc<CachedRange>>>>;
type RangeAndWork = (Arc<CachedRange>, Arc<[Option<Work>]>);

impl OpenCachedRanges {
    /// Returns the slot of a `range`, for a task that takes `num_entries` of it.
    /// The last task removes it.
    fn slot(&self, range: &Range<u64>, num_entries: u64) -> Slot {
        let mut open = lock(&self.open);
        let (slot, num_taken) = open.entry(range.start).or_default();
        let slot = Arc::clone(slot);
        *num_taken += num_entries;
        if *num_taken == range.end - range.start {
            open.remove(&range.start);
        }
        slot
    }
}

impl Pass<'_> {
    /// Looks up the first cached ranges of a file that has just been opened.
    /// Returns those that need no run.
    pub(super) fn look_up_ahead(&self, file: &OpenFile, source: &BoundSource) -> Vec<Range<u64>> {
        let mut fully_cached = Vec::new();
        // The numbers of the entries are known only to the tasks.
        let needs_numbers = self.columns.iter().any(|name| name == ENTRY_COLUMN);
        let mut next = file.splitter().entries.start;
        let mut num_bytes = 0;
        for _ in 0..if needs_numbers { 0 } else { MAX_RANGES_AHEAD } {
            if next == file.splitter().entries.end || num_bytes > MAX_BYTES_AHEAD {
                break;
            }
            let entries = file.splitter().cached_range_of(next);
            let slot = file.cached_ranges.slot(&entries, 0);
            let Some(cached_range) = slot.get_or_init(|| self.look_up(file, source, &entries, 0))
            else {
                break;
            };
            next = entries.end;
            num_bytes += cached_range.num_bytes;
            fully_cached.extend(cached_range.is_fully_cached().then_some(entries));
        }
        fully_cached
    }

    /// Returns a task's cached range, and the work that is left on it.
    /// None unless it can be cached.
    pub(super) fn cached_range_of_task(
        &self,
        file: &OpenFile,
        task: &Assignment,
    ) -> Result<Option<RangeAndWork>> {
        if self.caching.is_none() {
            return Ok(None);
        }
        let task_entries = task.entries();
        let entries = file.splitter().cached_range_of(task_entries.start);
        let (source, covered) = self.source_at(file, task_entries.start, task)?;
        let slot = file.cached_ranges.slot(&entries, task_entries.end - task_entries.start);
        // The fingerprints are those of one file of each friend.
        let has_one_source = covered.start <= entries.start && entries.end <= covered.end;
        let look_up = || self.look_up(file, &source, &entries, task.partition.first_entry);
        let Some(cached_range) = slot.get_or_init(|| has_one_source.then(look_up).flatten()) else {
            self.prefetch_columns(file, &source, &self.columns, task_entries.start);
            return Ok(None);
        };
        let work =
            self.with_context(file, &source, entries.start, |context| cached_range.work(context));
        Ok(Some((Arc::clone(cached_range), work.expect("the pass has a cache")?)))
    }

    fn look_up(
        &self,
        file: &OpenFile,
        source: &BoundSource,
        entries: &Range<u64>,
        first_entry: u64,
    ) -> Option<Arc<CachedRange>> {
        let mut by_size = HashMap::new();
        let mut grouping = |action: &Action| {
            let least = self.entries_per_partial(action, file.splitter());
            let of_halves =
                || Fingerprint::of((self.streams(), file.splitter().count_halves(entries, least)));
            *by_size.entry(least).or_insert_with(of_halves)
        };
        let look_up = |context: &PassContext| {
            CachedRange::look_up(entries.clone(), first_entry, &mut grouping, context)
        };
        self.with_context(file, source, entries.start, look_up)?.map(Arc::new)
    }

    /// Calls `work` with the context of the cached range at `start`.
    /// None unless the pass reuses results.
    fn with_context<T>(
        &self,
        file: &OpenFile,
        source: &BoundSource,
        start: u64,
        work: impl FnOnce(&PassContext) -> T,
    ) -> Option<T> {
        let analyses =
            self.caching.as_ref()?.analyses.iter().zip(&self.analyses).zip(&source.programs);
        Some(work(&PassContext {
            view: &source.view,
            analyses: analyses
                .map(|((reuse, analysis), bound)| (reuse, analysis.linker, bound))
                .collect(),
            fetcher: &self.dataset.files.fetcher,
            num_threads: self.settings.threads,
            keep_going: &|| !self.cancelled.load(Relaxed),
            prefetch: &|columns| self.prefetch_columns(file, source, columns, start),
        }))
    }

    /// Starts to prefetch some columns from an entry on. Those of a file that is new to the cache
    /// are on their way already.
    fn prefetch_columns(
        &self,
        file: &OpenFile,
        source: &BoundSource,
        columns: &[String],
        start: u64,
    ) {
        let Some(caching) = &self.caching else { return };
        *lock(&caching.recent_columns) = columns.into();
        let mut prefetched = lock(&file.cached_ranges.prefetched);
        let new: Vec<_> =
            columns.iter().filter(|&name| prefetched.insert(name.clone())).cloned().collect();
        drop(prefetched);
        if !new.is_empty() && file.table.was_cached() {
            let entries = start..file.splitter().entries.end;
            self.dataset.files.prefetch_entries(source.view.file_idx, &file.table, &new, entries);
        }
    }
}
