//! Runs one pass over the files on a pool of threads.
//!
//! The tasks and the order of merging depend on the plan and the data alone, which makes results the
//! same to the bit on any number of threads.

mod cutter;
mod halves;
mod offload;
mod waves;

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use skirret_scan::{Pushdown, Scanner, Table};

use self::cutter::Cutter;
use self::offload::{Offload, cannot_push_down};
use crate::bind::Bindings;
use crate::code::Linker;
use crate::files::Demand;
use crate::formula::Route;
use crate::outline::Outline;
use crate::pushdown::{Spans, Split};
use crate::ranges::{Counts, Ranges};
use crate::task::{Pace, Stretch, Task};
use crate::view::ENTRY_COLUMN;
use crate::{Dataset, Error, Files, Member, Partial, Plan, Result};

const POLL_INTERVAL: Duration = Duration::from_millis(40);
/// Partials with more bins than this in all are too large to keep one for each level of halving.
const MOST_LIGHT_BINS: usize = 1 << 19;
/// What users' code would have on the main thread.
const STACK_BYTES: usize = 8 << 20;
/// So many take about a second.
const MANY_SINGLE_ENTRIES: u64 = 300_000;
/// What one finished file adds to the progress.
const WHOLE_FILE: u64 = 1 << 32;

#[derive(Clone, Copy)]
pub struct Settings<'a> {
    pub linker: &'a Linker,
    pub threads: usize,
    /// The `rdfslot_` of the first thread. Without it, all have 0, which fits any client's threads.
    pub first_slot: Option<u32>,
    /// Whether users' own code is called by one thread, in the order of the entries.
    pub keeps_order: bool,
    /// The most entries in a batch.
    pub batch_entries: usize,
}

/// The cores that this process may use, within its affinity mask and its cgroup's quota.
pub fn available_threads() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub entries: u64,
    /// From 0 to 1. Every file counts the same, since their sizes are not known in advance.
    pub fraction: f64,
}

/// How a run talks to its caller.
pub struct Hooks<'a> {
    /// Called on the thread that started the run, many times a second and at the end. Returning
    /// false cancels the run.
    pub monitor: &'a mut dyn FnMut(Progress) -> bool,
    pub warn: Warn<'a>,
    pub drain: Option<Drain<'a>>,
}

/// Called from any thread with something that the user should know.
type Warn<'a> = &'a (dyn Fn(String) + Sync);

/// Called with the partials of one stretch of entries after another, in the order of the files. It
/// takes out what it wants to stream. It may ask whether to keep going.
pub type Drain<'a> =
    &'a (dyn Fn(&Arc<Table>, &mut [Partial], &dyn Fn() -> bool) -> Result<()> + Sync);

/// The plan's axes must be fixed. `counts` say how far its ranges have come, before and after.
pub fn run_pass(
    plan: &Plan,
    dataset: &Dataset,
    settings: Settings,
    counts: &mut Counts,
    Hooks { monitor, warn, drain }: Hooks,
) -> Result<Vec<Partial>> {
    let outline = Outline::new(plan)?;
    let threads =
        if settings.keeps_order && outline.has_calls() { 1 } else { settings.threads.max(1) };
    let settings = Settings { threads, batch_entries: settings.batch_entries.max(1), ..settings };
    let (split, cancelled) = (split(&outline, dataset)?, Arc::default());
    let pass_of = |outline| Pass::new(outline, dataset, settings, warn, Arc::clone(&cancelled));
    let mut pass = Pass { drain, ..pass_of(outline) };
    if let Some(split) = &split {
        let rest = split.rest.as_ref().map(Outline::new).transpose()?.map(pass_of).map(Box::new);
        pass.offload = Some(Offload { split, rest, is_on: AtomicBool::new(true).into() });
    }
    // A pool that outlived the run would be broken in a forked process.
    let pool =
        rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build()?;
    let (sender, receiver) = mpsc::channel();
    let outcome = pool.in_place_scope(|scope| {
        let pass = &pass;
        scope.spawn(move |_| drop(sender.send(pass.run(counts))));
        loop {
            let outcome = match receiver.recv_timeout(POLL_INTERVAL) {
                Ok(outcome) => Some(outcome),
                // The worker panicked, and the scope is about to pass that on.
                Err(RecvTimeoutError::Disconnected) => return Err(Error::Cancelled),
                Err(RecvTimeoutError::Timeout) => None,
            };
            let fraction = pass.files_done.load(Relaxed) as f64
                / WHOLE_FILE as f64
                / dataset.files.members().len() as f64;
            let keeps_going =
                monitor(Progress { entries: pass.entries_done.load(Relaxed), fraction });
            if pass.cancelled.fetch_or(!keeps_going, Relaxed) || !keeps_going {
                dataset.files.fetcher.stop_streams();
            }
            if !keeps_going {
                return Err(Error::Cancelled);
            }
            if let Some(outcome) = outcome {
                return outcome;
            }
        }
    });
    drop(pass);
    dataset.reset();
    outcome
}

/// Nothing if no server is to be asked.
fn split(outline: &Outline, dataset: &Dataset) -> Result<Option<Split>> {
    let (files, insists) = (&dataset.files, dataset.files.fetcher.pushdown == Pushdown::Always);
    let is_on_the_web = |member: &Member| member.path.to_string_lossy().starts_with("http");
    // With a cache, the columns are wanted here.
    let may_pay = files.fetcher.pushdown == Pushdown::WhereItPays
        && files.fetcher.cache().is_none()
        && files.members().iter().any(is_on_the_web);
    // Your own code on the first few entries reads too little to matter.
    if !(insists || may_pay) || (outline.has_calls() && Ranges::new(outline).can_end_early()) {
        return Ok(None);
    }
    let split = if dataset.friends.is_empty() {
        Split::new(outline)?
    } else {
        Err("a server takes no friends")
    };
    match split {
        Err(obstacle) if insists => Err(cannot_push_down(obstacle)),
        split => Ok(split.ok().filter(|split| insists || !split.sends_all_rows)),
    }
}

/// The partials of some entries, and how many those were.
type Done = (Vec<Partial>, u64);

/// A stretch, and how it is cut up.
struct Work {
    stretch: Stretch,
    tasks: Cutter,
    /// If a server is asked, about pieces that are larger than tasks.
    spans: Option<(Cutter, Arc<Spans>)>,
}

impl Work {
    fn cutter(&self) -> &Cutter {
        self.spans.as_ref().map_or(&self.tasks, |(cutter, _)| cutter)
    }
}

struct Pass<'a> {
    dataset: &'a Dataset,
    /// The stored ones that it reads.
    columns: Arc<[String]>,
    bindings: Bindings<'a>,
    ranges: Ranges,
    /// Those of the largest histogram.
    most_bins: usize,
    is_heavy: bool,
    calls_python: bool,
    settings: Settings<'a>,
    warn: Warn<'a>,
    drain: Option<Drain<'a>>,
    offload: Option<Offload<'a>>,
    /// For each thread, one for each table. They keep their pages from one task to the next.
    scanners: Vec<Mutex<Vec<Scanner>>>,
    cancelled: Arc<AtomicBool>,
    entries_done: AtomicU64,
    files_done: AtomicU64,
}

impl<'a> Pass<'a> {
    fn new(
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

    fn run(&self, counts: &mut Counts) -> Result<Vec<Partial>> {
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

    fn is_cancelled(&self) -> bool {
        self.cancelled.load(Relaxed)
    }

    /// Nothing for a file that is left out, or has no entries.
    fn open(&self, file_idx: usize) -> Result<Option<Arc<Table>>> {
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

    fn take(&self, files: &Arc<Files>, file_idx: usize) -> Result<Arc<Table>> {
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

    fn work(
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
    fn stretch(
        &self,
        file_idx: usize,
        entries: Range<u64>,
        tables: Vec<(Arc<Table>, u64)>,
    ) -> Result<Stretch> {
        let (tables, table_starts) = tables.into_iter().unzip();
        let view = self.dataset.view(file_idx, tables);
        let bound = self.bindings.for_view(&view)?;
        Ok(Stretch { bound, view, entries, table_starts, entry_numbers: None })
    }

    fn cutter(&self, stretch: &Stretch) -> Result<Cutter> {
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
    fn run_piece(&self, work: &Work, entries: Range<u64>, counts: &mut Counts) -> Result<Done> {
        match &work.spans {
            Some((_, spans)) if !entries.is_empty() => {
                self.run_span((work, spans), entries, counts)
            }
            _ => self.run_task(&work.stretch, entries, counts),
        }
    }

    fn run_task(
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

    fn note_progress(&self, stretch: &Stretch, num_entries: u64) {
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

    fn empty_partials(&self) -> Vec<Partial> {
        self.bindings.outline.plan.actions.iter().map(Partial::new).collect()
    }
}
