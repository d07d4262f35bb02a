//! What the threads of one pass share, and how each opens a file and runs a task.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use skirret_scan::{Scanner, Table};

use super::cutter::Cutter;
use super::offload::Offload;
use super::{Drain, Progress, Settings, Warn};
use crate::bind::Bindings;
use crate::files::Demand;
use crate::formula::Route;
use crate::outline::Outline;
use crate::pushdown::Spans;
use crate::ranges::{Counts, Ranges};
use crate::task::{Pace, Stretch, Task};
use crate::view::ENTRY_COLUMN;
use crate::{Dataset, Error, Files, Partial, Result};

/// Partials with more bins than this in all are too large to keep one for each level of halving.
const MOST_LIGHT_BINS: usize = 1 << 19;
/// So many take about a second.
const MANY_SINGLE_ENTRIES: u64 = 300_000;
/// What one finished file adds to the progress.
const WHOLE_FILE: u64 = 1 << 32;

/// The partials of some entries, and how many those were.
pub(super) type Done = (Vec<Partial>, u64);

/// A stretch, and how it is cut up.
pub(super) struct Work {
    pub stretch: Stretch,
    pub tasks: Cutter,
    /// If a server is asked, about pieces that are larger than tasks.
    pub spans: Option<(Cutter, Arc<Spans>)>,
}

impl Work {
    pub(super) fn cutter(&self) -> &Cutter {
        self.spans.as_ref().map_or(&self.tasks, |(cutter, _)| cutter)
    }
}

pub(super) struct Pass<'a> {
    pub dataset: &'a Dataset,
    /// The stored ones that it reads.
    pub columns: Arc<[String]>,
    pub bindings: Bindings<'a>,
    pub ranges: Ranges,
    /// Those of the largest histogram.
    most_bins: usize,
    pub is_heavy: bool,
    calls_python: bool,
    pub settings: Settings<'a>,
    warn: Warn<'a>,
    pub drain: Option<Drain<'a>>,
    pub offload: Option<Offload<'a>>,
    /// For each thread, one for each table. They keep their pages from one task to the next.
    scanners: Vec<Mutex<Vec<Scanner>>>,
    pub cancelled: Arc<AtomicBool>,
    pub entries_done: AtomicU64,
    files_done: AtomicU64,
}

impl<'a> Pass<'a> {
    pub(super) fn new(
        outline: Outline<'a>,
        dataset: &'a Dataset,
        settings: Settings<'a>,
        warn: Warn<'a>,
        cancelled: Arc<AtomicBool>,
    ) -> Self {
        let bins = outline.plan.actions.iter().map(|action| Partial::num_bins(&action.kind));
        let calls_python = outline.routes().any(|route| matches!(route, Route::Python(_)));
        Self {
            dataset,
            columns: outline.stored().map(|(_, name)| name.into()).collect(),
            ranges: Ranges::new(&outline),
            calls_python,
            most_bins: bins.clone().max().unwrap_or(0),
            is_heavy: bins.sum::<usize>() > MOST_LIGHT_BINS,
            bindings: Bindings::new(outline, settings.linker),
            settings,
            warn,
            drain: None,
            offload: None,
            scanners: (0..settings.threads).map(|_| Mutex::default()).collect(),
            cancelled,
            entries_done: AtomicU64::new(0),
            files_done: AtomicU64::new(0),
        }
    }

    pub(super) fn run(&self, counts: &mut Counts) -> Result<Vec<Partial>> {
        let files = &self.dataset.files;
        let numbers_chain = (files.members().len() > 1 || files.first_entry() > 0)
            && self.columns.iter().any(|name| name == ENTRY_COLUMN);
        let needs_order =
            numbers_chain || !self.ranges.is_empty() || !self.dataset.friends.is_empty();
        if needs_order || self.is_heavy || self.drain.is_some() {
            self.run_in_waves(counts)
        } else {
            self.run_in_halves()
        }
    }

    /// On the thread of that slot, whose buffers a thread of the next run takes over.
    pub(super) fn release_pages(&self, slot: usize) {
        self.scanners[slot].lock().unwrap_or_else(PoisonError::into_inner).clear();
    }

    pub(super) fn progress(&self) -> Progress {
        let files_done = self.files_done.load(Relaxed) as f64 / WHOLE_FILE as f64;
        let fraction = files_done / self.dataset.files.members().len() as f64;
        Progress { entries: self.entries_done.load(Relaxed), fraction }
    }

    pub(super) fn is_cancelled(&self) -> bool {
        self.cancelled.load(Relaxed)
    }

    /// Nothing for a file that is left out, or has no entries.
    pub(super) fn open(&self, file_idx: usize) -> Result<Option<Arc<Table>>> {
        if self.is_cancelled() {
            return Err(Error::Cancelled);
        }
        let is_skipped = self.dataset.skipped().contains_key(&file_idx);
        let table = (!is_skipped).then(|| self.take(&self.dataset.files, file_idx)).transpose();
        let table = table.map(|table| table.filter(|table| table.num_entries() > 0));
        if !matches!(table, Ok(Some(_))) {
            self.files_done.fetch_add(WHOLE_FILE, Relaxed);
        }
        table
    }

    pub(super) fn take(&self, files: &Arc<Files>, file_idx: usize) -> Result<Arc<Table>> {
        // What may be read only in part is fetched as it goes.
        let is_friend_of_part = files.window.is_some() && !Arc::ptr_eq(files, &self.dataset.files);
        let demand = (!self.ranges.can_end_early() && !is_friend_of_part).then(|| Demand {
            columns: Arc::clone(&self.columns),
            is_offloaded: self
                .offload
                .as_ref()
                .map(|own| Arc::clone(&own.is_on))
                .unwrap_or_default(),
        });
        let (table, warning) = files.take(file_idx, demand)?;
        warning.into_iter().for_each(self.warn);
        Ok(table)
    }

    pub(super) fn work(
        &self,
        file_idx: usize,
        entries: Range<u64>,
        tables: Vec<(Arc<Table>, u64)>,
    ) -> Result<Work> {
        let stretch = self.stretch(file_idx, entries, tables)?;
        let tasks = self.cutter(&stretch)?;
        Ok(Work { spans: self.spans(&stretch, &tasks)?, stretch, tasks })
    }

    /// Each table comes with the number of its first entry.
    pub(super) fn stretch(
        &self,
        file_idx: usize,
        entries: Range<u64>,
        tables: Vec<(Arc<Table>, u64)>,
    ) -> Result<Stretch> {
        let (tables, mut table_starts): (_, Vec<_>) = tables.into_iter().unzip();
        let view = self.dataset.view(file_idx, tables)?;
        // A stored friend starts where its tree does.
        table_starts.resize(view.tables.len(), table_starts[0]);
        let bound = self.bindings.for_view(&view)?;
        Ok(Stretch { bound, view, entries, table_starts, entry_numbers: None })
    }

    pub(super) fn cutter(&self, stretch: &Stretch) -> Result<Cutter> {
        let table = &stretch.view.tables[0];
        let mut page_starts = table.page_starts(table.layouts(&self.columns))?;
        page_starts
            .iter_mut()
            .for_each(|start| *start = start.saturating_add(stretch.table_starts[0]));
        // Each task makes and merges its own histograms, which must not outweigh filling them.
        let least_entries = self.most_bins as u64 * if self.is_heavy { 64 } else { 8 };
        let least_entries = least_entries.min(self.most_bins as u64 * 8 + (1 << 16));
        let python_batch =
            if self.calls_python { self.settings.batch_entries * Pace::PYTHON_FACTOR } else { 0 };
        Ok(Cutter::new(table.num_entries(), least_entries.max(python_batch as u64), page_starts))
    }

    /// One of those that the work's cutter makes.
    pub(super) fn run_piece(
        &self,
        work: &Work,
        entries: Range<u64>,
        counts: &mut Counts,
    ) -> Result<Done> {
        match &work.spans {
            Some((_, spans)) if !entries.is_empty() => {
                self.run_span((work, spans), entries, counts)
            }
            _ => self.run_task(&work.stretch, entries, counts),
        }
    }

    pub(super) fn run_task(
        &self,
        stretch: &Stretch,
        entries: Range<u64>,
        counts: &mut Counts,
    ) -> Result<Done> {
        let (slot, tables) = (rayon::current_thread_index().unwrap_or(0), &stretch.view.tables);
        let scanners = &mut *self.scanners[slot].lock().unwrap_or_else(PoisonError::into_inner);
        if !scanners
            .iter()
            .map(|scanner| Arc::as_ptr(scanner.table()))
            .eq(tables.iter().map(Arc::as_ptr))
        {
            *scanners = tables.iter().cloned().map(Scanner::new).collect();
        }
        let (mut partials, Self { ranges, cancelled, .. }) = (self.empty_partials(), self);
        let mut task = Task {
            outline: &self.bindings.outline,
            stretch,
            scanners,
            partials: &mut partials,
            ranges,
            counts,
            slot: self.settings.first_slot.map_or(0, |first| first + slot as u32),
            cancelled,
        };
        let len = task.run(entries.clone(), self.pace(stretch))? - entries.start;
        self.note_progress(stretch, len);
        Ok((partials, len))
    }

    pub(super) fn note_progress(&self, stretch: &Stretch, num_entries: u64) {
        self.entries_done.fetch_add(num_entries, Relaxed);
        let of_file = stretch.view.tables[0].num_entries();
        let share = u128::from(num_entries) * u128::from(WHOLE_FILE) / u128::from(of_file);
        self.files_done.fetch_add(share as u64, Relaxed);
    }

    fn pace(&self, stretch: &Stretch) -> Pace {
        let contested = stretch.bound.contested_state(self.ranges.can_end_early());
        let Some(name) = contested.filter(|_| self.settings.keeps_order) else {
            return Pace::new(self.settings.batch_entries, self.calls_python);
        };
        if self.entries_done.load(Relaxed) > MANY_SINGLE_ENTRIES {
            (self.warn)(format!(
                "this ran slowly, entry by entry, since its C++ shares `{name}`; \
                if that never changes, make it const or call EnableImplicitMT"
            ));
        }
        Pace::new(1, false)
    }

    pub(super) fn empty_partials(&self) -> Vec<Partial> {
        self.bindings.outline.plan.actions.iter().map(Partial::new).collect()
    }
}
