//! Runs one pass over the files on a pool of threads.
//!
//! Files and then entries are halved recursively, and idle threads steal halves. So each thread
//! works through neighbouring tasks, whose pages it already holds. The tasks and the order of
//! merging depend on the data alone, which makes results the same to the bit on any number of
//! threads.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use skirret_scan::{File, Scanner};

use crate::bind::Bindings;
use crate::outline::Outline;
use crate::task::Task;
use crate::{Error, Partial, Plan, Result};

const POLL_INTERVAL: Duration = Duration::from_millis(40);
/// A file is cut into about this many tasks, within the limits below.
const TASKS_PER_FILE: u64 = 256;
const TASK_ENTRIES: Range<u64> = 4096..1 << 18;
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

/// Called many times a second on the thread that started the run. Returning false cancels it.
pub type Monitor<'a> = &'a mut dyn FnMut(Progress) -> bool;

pub(crate) fn run_pass(
    plan: &Plan,
    files: &[PathBuf],
    settings: Settings,
    monitor: Monitor,
) -> Result<Vec<Partial>> {
    let pass = Pass {
        bindings: Bindings::new(Outline::new(plan)?),
        settings,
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
        scope.spawn(move |_| drop(sender.send(pass.run_files(files))));
        loop {
            match receiver.recv_timeout(POLL_INTERVAL) {
                Ok(outcome) => return outcome,
                // The worker panicked, and the scope is about to pass that on.
                Err(RecvTimeoutError::Disconnected) => return Err(Error::Cancelled),
                Err(RecvTimeoutError::Timeout) => {}
            }
            let fraction =
                pass.files_done.load(Relaxed) as f64 / WHOLE_FILE as f64 / files.len() as f64;
            if !monitor(Progress { entries: pass.entries_done.load(Relaxed), fraction }) {
                pass.cancelled.store(true, Relaxed);
                return Err(Error::Cancelled);
            }
        }
    })
}

struct Pass<'a> {
    bindings: Bindings<'a>,
    settings: Settings,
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

    fn run_files(&self, files: &[PathBuf]) -> Result<Vec<Partial>> {
        self.merge_all(0..files.len() as u64, &|file_idx| self.run_file(&files[file_idx as usize]))
    }

    fn run_file(&self, path: &Path) -> Result<Vec<Partial>> {
        let table = Arc::new(File::open(path)?.table(&self.plan().table)?);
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
        self.merge_all(0..num_entries.div_ceil(task_entries), &|task_idx| {
            let entries = task_idx * task_entries..num_entries.min((task_idx + 1) * task_entries);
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
        })
    }

    fn empty_partials(&self) -> Vec<Partial> {
        self.plan().actions.iter().map(|action| Partial::new(&action.kind)).collect()
    }

    /// Runs `work` for each of `pieces` and merges the outcomes in order. An error stops the rest.
    fn merge_all(
        &self,
        pieces: Range<u64>,
        work: &(dyn Fn(u64) -> Result<Vec<Partial>> + Sync),
    ) -> Result<Vec<Partial>> {
        let middle = pieces.start.midpoint(pieces.end);
        match pieces.end - pieces.start {
            _ if self.cancelled.load(Relaxed) => return Err(Error::Cancelled),
            0 => return Ok(self.empty_partials()),
            1 => return work(middle).inspect_err(|_| self.cancelled.store(true, Relaxed)),
            _ => {}
        }
        let halves = rayon::join(
            || self.merge_all(pieces.start..middle, work),
            || self.merge_all(middle..pieces.end, work),
        );
        match halves {
            (Ok(mut earlier), Ok(later)) => {
                earlier.iter_mut().zip(later).for_each(|(earlier, later)| earlier.merge(later));
                Ok(earlier)
            }
            (Ok(_) | Err(Error::Cancelled), Err(error)) | (Err(error), _) => Err(error),
        }
    }
}
