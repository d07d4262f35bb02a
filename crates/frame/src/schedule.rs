//! Runs one pass over the files on a pool of threads.
//!
//! Files and then entries are halved recursively, and idle threads steal halves. So each thread
//! works through neighbouring tasks, whose pages it already holds. The tasks and the order of
//! merging depend on the data alone, which makes results the same to the bit on any number of
//! threads. Entries are cut where pages end, if possible, so that no page is decompressed twice.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use skirret_scan::{Scanner, Table};

use crate::bind::Bindings;
use crate::outline::Outline;
use crate::task::Task;
use crate::{Error, Files, Partial, Plan, Result};

const POLL_INTERVAL: Duration = Duration::from_millis(40);
/// A file is cut into about this many tasks, within the limits below.
const TASKS_PER_FILE: u64 = 256;
const TASK_ENTRIES: Range<u64> = 2048..1 << 17;
/// What one finished file adds to the progress.
const WHOLE_FILE: u64 = 1 << 32;

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub threads: usize,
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

/// Called on the thread that started the run, many times a second and at the end. Returning false
/// cancels the run.
pub type Monitor<'a> = &'a mut dyn FnMut(Progress) -> bool;

/// Called from any thread with something that the user should know.
pub type Warn<'a> = &'a (dyn Fn(String) + Sync);

/// Called with the partials of one stretch of entries after another, in the order of the files. It
/// takes out what it wants to stream. It may ask whether to keep going, and says so itself.
pub type Drain<'a> = &'a (dyn Fn(&Arc<Table>, &mut [Partial], &dyn Fn() -> bool) -> bool + Sync);

pub(crate) fn run_pass(
    plan: &Plan,
    files: &Arc<Files>,
    settings: Settings,
    monitor: Monitor,
    warn: Warn,
    drain: Option<Drain>,
) -> Result<Vec<Partial>> {
    let outline = Outline::new(plan)?;
    let pass = Pass {
        files,
        columns: outline.stored_homes.keys().cloned().collect(),
        bindings: Bindings::new(outline),
        settings,
        warn,
        drain,
        scanners: (0..settings.threads.max(1)).map(|_| Mutex::default()).collect(),
        cancelled: AtomicBool::new(false),
        entries_done: AtomicU64::new(0),
        files_done: AtomicU64::new(0),
    };
    // A pool that outlived the run would be broken in a forked process.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(settings.threads.max(1)).build()?;
    let (sender, receiver) = mpsc::channel();
    pool.in_place_scope(|scope| {
        let pass = &pass;
        scope.spawn(move |_| drop(sender.send(pass.run_files())));
        loop {
            let outcome = match receiver.recv_timeout(POLL_INTERVAL) {
                Ok(outcome) => Some(outcome),
                // The worker panicked, and the scope is about to pass that on.
                Err(RecvTimeoutError::Disconnected) => return Err(Error::Cancelled),
                Err(RecvTimeoutError::Timeout) => None,
            };
            let fraction = pass.files_done.load(Relaxed) as f64
                / WHOLE_FILE as f64
                / files.paths().len() as f64;
            if !monitor(Progress { entries: pass.entries_done.load(Relaxed), fraction }) {
                pass.cancelled.store(true, Relaxed);
                return Err(Error::Cancelled);
            }
            if let Some(outcome) = outcome {
                return outcome;
            }
        }
    })
}

struct Pass<'a> {
    files: &'a Arc<Files>,
    /// The stored ones that it reads.
    columns: Arc<[String]>,
    bindings: Bindings<'a>,
    settings: Settings,
    warn: Warn<'a>,
    drain: Option<Drain<'a>>,
    /// One for each thread. It keeps its pages from one task to the next.
    scanners: Vec<Mutex<Option<Scanner>>>,
    cancelled: AtomicBool,
    entries_done: AtomicU64,
    files_done: AtomicU64,
}

impl Pass<'_> {
    fn plan(&self) -> &Plan {
        self.bindings.outline.plan
    }

    fn run_files(&self) -> Result<Vec<Partial>> {
        let files = self.files.paths();
        if files.is_empty() {
            return Ok(self.empty_partials());
        }
        let halve = |files: &Range<u64>| {
            (files.end - files.start > 1).then(|| files.start.midpoint(files.end))
        };
        let (all, run_file) =
            (0..files.len() as u64, |file: Range<u64>| self.run_file(file.start as usize));
        self.merge_all(all, self.drain.is_some(), &halve, &run_file)
    }

    fn run_file(&self, file_idx: usize) -> Result<Vec<Partial>> {
        let (table, warning) = self.files.take(file_idx, &self.columns)?;
        warning.into_iter().for_each(self.warn);
        let (num_entries, actions) = (table.num_entries(), &self.plan().actions);
        if num_entries == 0 {
            self.files_done.fetch_add(WHOLE_FILE, Relaxed);
            return Ok(self.empty_partials());
        }
        let bound = self.bindings.for_table(&table)?;

        // Each task makes and merges its own histograms, which must not outweigh filling them.
        let largest_partial = actions.iter().map(|action| Partial::num_bins(&action.kind)).max();
        let task_entries =
            num_entries.div_ceil(TASKS_PER_FILE).clamp(TASK_ENTRIES.start, TASK_ENTRIES.end);
        let task_entries = task_entries.max(8 * largest_partial.unwrap_or(0) as u64);
        let names = self.bindings.outline.stored_homes.keys();
        let page_starts =
            table.page_starts(names.filter_map(|name| table.column(name)?.layout.as_ref().ok()))?;
        let halve = |entries: &Range<u64>| {
            (entries.end - entries.start >= 2 * task_entries).then(|| cut(entries, &page_starts))
        };
        let run_task = |entries: Range<u64>| {
            let len = entries.end - entries.start;
            let worker = &self.scanners[rayon::current_thread_index().unwrap_or(0)];
            let mut scanner = worker.lock().unwrap_or_else(PoisonError::into_inner);
            scanner.take_if(|scanner| !Arc::ptr_eq(scanner.table(), &table));
            let scanner = scanner.get_or_insert_with(|| Scanner::new(Arc::clone(&table)));
            let task = Task { bound: &bound, actions, entries, cancelled: &self.cancelled };
            let partials = task.run(scanner, self.settings.batch_entries.max(1))?;
            self.entries_done.fetch_add(len, Relaxed);
            self.files_done.fetch_add(len * WHOLE_FILE / num_entries, Relaxed);
            Ok(partials)
        };
        let Some(drain) = self.drain else {
            return self.merge_all(0..num_entries, false, &halve, &run_task);
        };
        // The cuts are the same, but only a stretch with a task for each thread runs at once.
        let stretch_entries = task_entries.saturating_mul(2 * self.settings.threads as u64);
        let halve_long = |entries: &Range<u64>| {
            halve(entries).filter(|_| entries.end - entries.start >= stretch_entries)
        };
        self.merge_all(0..num_entries, true, &halve_long, &|stretch| {
            let mut partials = self.merge_all(stretch, false, &halve, &run_task)?;
            let is_drained = drain(&table, &mut partials, &|| !self.cancelled.load(Relaxed));
            if is_drained { Ok(partials) } else { Err(Error::Cancelled) }
        })
    }

    fn empty_partials(&self) -> Vec<Partial> {
        self.plan().actions.iter().map(|action| Partial::new(&action.kind)).collect()
    }

    /// Halves `whole` for as long as `halve` gives a place, runs `work` on each piece, and merges
    /// the outcomes in order. An error stops the rest.
    fn merge_all(
        &self,
        whole: Range<u64>,
        one_by_one: bool,
        halve: &(impl Fn(&Range<u64>) -> Option<u64> + Sync),
        work: &(impl Fn(Range<u64>) -> Result<Vec<Partial>> + Sync),
    ) -> Result<Vec<Partial>> {
        if self.cancelled.load(Relaxed) {
            return Err(Error::Cancelled);
        }
        let Some(middle) = halve(&whole) else {
            return work(whole).inspect_err(|_| self.cancelled.store(true, Relaxed));
        };
        let half = |half| self.merge_all(half, one_by_one, halve, work);
        let (earlier, later) = (|| half(whole.start..middle), || half(middle..whole.end));
        let halves = if one_by_one { (earlier(), later()) } else { rayon::join(earlier, later) };
        match halves {
            (Ok(mut earlier), Ok(later)) => {
                earlier.iter_mut().zip(later).for_each(|(earlier, later)| earlier.merge(later));
                Ok(earlier)
            }
            (Ok(_) | Err(Error::Cancelled), Err(error)) | (Err(error), _) => Err(error),
        }
    }
}

/// The start of a page that is nearest the middle of `entries`, unless that is far off.
fn cut(entries: &Range<u64>, page_starts: &[u64]) -> u64 {
    let middle = entries.start.midpoint(entries.end);
    let after = page_starts.partition_point(|&start| start < middle);
    let neighbours = page_starts.iter().copied().skip(after.saturating_sub(1)).take(2);
    let nearest = neighbours.min_by_key(|start| start.abs_diff(middle));
    nearest
        .filter(|start| start.abs_diff(middle) < (entries.end - entries.start) * 7 / 16)
        .unwrap_or(middle)
}

#[cfg(test)]
mod tests {
    use super::cut;

    #[test]
    fn a_cut_moves_to_a_page_start_but_never_to_an_end() {
        assert_eq!(cut(&(100..200), &[0, 100, 130, 175, 200]), 130);
        assert_eq!(cut(&(100..200), &[0, 100, 199]), 150);
        assert_eq!(cut(&(100..200), &[]), 150);
    }
}
