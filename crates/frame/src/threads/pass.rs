//! What the threads of one pass share, and what they do with the outcomes of its tasks.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use skirret_scan::{Pages, Reader};

use super::done::Done;
use super::offload::Offload;
use super::opening::{BoundSource, OpenFile};
use super::pieces::Remembering;
use super::queue::{Errand, Outcome, Role};
use crate::batches::PerSample;
use crate::bind::Bindings;
use crate::code::Linker;
use crate::coordinator::{Carriers, Coordinator, Counts, Position, Ranges, Task};
use crate::outline::Outline;
use crate::{
    Dataset, Error, Job, Partial, Passes, Progress, Ran, Result, Settings, Sink, Watch, lock,
};

/// Partials with more bins than this in all are too large to keep one for each level of halving.
const MOST_LIGHT_BINS: usize = 1 << 19;
/// What one finished file adds to the progress.
const WHOLE_FILE: u64 = 1 << 32;

/// One plan of a pass. Several over the same files share the reading.
pub(crate) struct Analysis<'a> {
    pub bindings: Bindings,
    pub linker: &'a Linker,
    pub sink: Option<&'a dyn Sink>,
    /// With the passes that say what the partials mean for the results.
    pub watch: Option<(Watch<'a>, &'a Passes)>,
}

/// Marks an error as that of one of the `analyses`, if there are several.
pub(super) fn blaming(analyses: &[Analysis], analysis_idx: usize) -> impl Fn(Error) -> Error {
    move |cause| match analyses {
        [_] => cause,
        _ => Error::OfAnalysis { analysis_idx, cause: cause.into() },
    }
}

/// What a thread keeps from one task to the next.
pub(super) struct Thread {
    pub role: Role,
    pub pass_idx: Option<usize>,
    pub resumes_at: Option<Position>,
    /// Closing them takes long, so that waits until the queue is unlocked.
    pub unused_files: Vec<Arc<OpenFile>>,
    /// It still holds the pages at which it stopped.
    pub reader: Option<(Arc<BoundSource>, Box<dyn Reader>)>,
    /// The indices of the pass and the file that it ran last, and what each analysis has for them.
    pub per_sample: ((Option<usize>, usize), BTreeMap<usize, PerSample>),
}

impl Thread {
    pub(super) fn new(role: Role) -> Self {
        Self {
            role,
            pass_idx: None,
            resumes_at: None,
            unused_files: Vec::new(),
            reader: None,
            per_sample: Default::default(),
        }
    }
}

pub(crate) struct Pass<'a> {
    pub(super) dataset: &'a Dataset,
    pub(super) settings: Settings,
    pub(super) analyses: Vec<Analysis<'a>>,
    /// The stored ones that it reads.
    pub(super) columns: Arc<[String]>,
    pub(super) ranges: Ranges,
    first_counts: Counts,
    pub(super) known_bad: BTreeMap<usize, String>,
    /// Whether users' own code is called by one thread, in the order of the entries.
    pub(super) is_serial: bool,
    pub(super) has_state: bool,
    /// The files of which code with state has been given some entry.
    pub(super) seen_by_state: Mutex<BTreeSet<usize>>,
    pub(super) is_heavy: bool,
    pub(super) calls_python: bool,
    /// Whether a task reads some pages more than once.
    pub(super) keeps_pages: bool,
    /// What an entry of the friends takes in those pages, going by their first files.
    pub(super) friend_entry_bytes: OnceLock<u64>,
    pub(super) offload: Option<Offload<'a>>,
    /// None unless a cache remembers its pieces.
    pub(super) remembering: Option<Remembering>,
    /// By the indices of their chains, and their own.
    pub(super) files: Mutex<BTreeMap<(usize, usize), Arc<OpenFile>>>,
    /// What has been delivered of the current piece, of the earlier ones of its file, and of all
    /// the earlier files.
    totals: Mutex<[Option<Done>; 3]>,
    pub(super) warnings: Mutex<Vec<String>>,
    pub(super) cancelled: AtomicBool,
    entries_done: AtomicU64,
    files_done: AtomicU64,
}

impl<'a> Pass<'a> {
    /// The jobs read the same data. If there are several, none has a Range or state.
    pub(crate) fn new(
        jobs: Vec<(&Job<'a>, &'a Passes, Outline)>,
        settings: Settings,
    ) -> Result<Self> {
        let (job, _, outline) = &jobs[0];
        let job = *job;
        let outlines = || jobs.iter().map(|(.., outline)| outline);
        let mut columns: Vec<_> = outlines().flat_map(Outline::columns).collect();
        if jobs.len() > 1 {
            columns.sort();
            columns.dedup();
        }
        let num_bins =
            outlines().map(|outline| outline.plan.num_bins()).fold(0, usize::saturating_add);
        let mut pass = Self {
            dataset: job.dataset,
            settings,
            columns: columns.into(),
            ranges: Ranges::new(outline),
            first_counts: job.counts.clone(),
            known_bad: job.skipped.clone(),
            is_serial: settings.keeps_order && outlines().any(Outline::has_calls),
            calls_python: outlines().any(|outline| outline.calls_python()),
            has_state: (job.has_state && outline.has_calls())
                || job.sink.is_some_and(Sink::is_final),
            seen_by_state: Mutex::default(),
            is_heavy: num_bins > MOST_LIGHT_BINS,
            keeps_pages: jobs.len() > 1 || outline.plan.copied_columns().next().is_some(),
            friend_entry_bytes: OnceLock::new(),
            offload: if jobs.len() > 1 { None } else { Offload::new(outline, job)? },
            analyses: Vec::from_iter(jobs.into_iter().map(|(job, passes, outline)| Analysis {
                bindings: Bindings::new(outline),
                linker: job.linker,
                sink: job.sink,
                watch: job.watch.map(|watch| (watch, passes)),
            })),
            files: Mutex::default(),
            totals: Mutex::default(),
            warnings: Mutex::default(),
            cancelled: AtomicBool::new(false),
            entries_done: AtomicU64::new(0),
            files_done: AtomicU64::new(0),
            remembering: None,
        };
        pass.remembering = Remembering::new(&pass);
        Ok(pass)
    }

    pub(super) fn outlines(&self) -> impl Iterator<Item = &Outline> {
        self.analyses.iter().map(|analysis| &*analysis.bindings.outline)
    }

    /// A pass that is watched has one analysis.
    pub(super) fn watch(&self) -> Option<Watch<'a>> {
        self.analyses[0].watch.map(|(watch, _)| watch)
    }

    pub(super) fn num_threads(&self) -> usize {
        if self.is_serial { 1 } else { self.settings.threads }
    }

    /// The most requests that a server gets at once.
    pub(super) fn num_connections(&self) -> usize {
        if self.offload.is_some() { 2 * self.num_threads() } else { 0 }
    }

    /// Whether each task is delivered by itself, and not merged with its neighbours first.
    pub(super) fn streams(&self) -> bool {
        self.is_heavy
            || self.watch().is_some()
            || self.analyses.iter().any(|analysis| analysis.sink.is_some())
            || !self.ranges.is_empty()
            || self.dataset.has_several_chains()
    }

    pub(super) fn coordinator(&self) -> Coordinator<Done> {
        let is_watched = self.watch().is_some();
        let streams = self.streams();
        let per_thread = if self.is_heavy { 1 } else { 3 };
        let window = (per_thread * self.num_threads()).max(self.num_connections() + 1);
        let carriers = Carriers::Threads { window, streams, is_serial: self.is_serial, is_watched };
        let outlines: Vec<_> = self.outlines().collect();
        let counts = self.first_counts.clone();
        Coordinator::new(&outlines, self.dataset, carriers, counts, self.known_bad.clone())
    }

    pub(super) fn carry(&self, errand: Errand, thread: &mut Thread) -> Outcome {
        let Errand::Task(task) = errand else {
            return Outcome::Probed { bytes_per_second: self.probe_link() };
        };
        match task {
            Task::Open { chain_idx, files } => {
                thread.reader.take_if(|_| chain_idx == 0);
                let opened = self.open(chain_idx, files.start);
                Outcome::Opened { chain_idx, file_idx: files.start, opened }
            }
            Task::Run(mut assignment) => {
                let position = assignment.position;
                thread.resumes_at = Some(Position { offset: assignment.partition.end, ..position });
                let done = self.run(&mut assignment, thread);
                Outcome::Ran { position, done, counts: Some(assignment.counts) }
            }
            Task::Serve(assignment) => self.serve(&assignment, thread.role),
            Task::Resume { mut assignment, selected } => {
                let done = self.resume(&mut assignment, selected, thread);
                Outcome::Ran { position: assignment.position, done, counts: None }
            }
            Task::Merge { position, earlier, later } => {
                Outcome::Ran { position, done: Ok(earlier.merged(later)), counts: None }
            }
            Task::Deliver { file_idx, partials } => Outcome::Delivered {
                file_idx: Some(file_idx),
                outcome: self.deliver(file_idx, partials),
            },
            Task::EndFile { is_good } => {
                Outcome::Delivered { file_idx: None, outcome: self.end_file(is_good) }
            }
        }
    }

    fn deliver(&self, file_idx: usize, mut done: Done) -> Result<()> {
        for (num_entries, step) in std::mem::take(&mut done.steps) {
            self.deliver(file_idx, step)?;
            self.show(num_entries)?;
        }
        for (idx, (analysis, partials)) in self.analyses.iter().zip(&mut done.partials).enumerate()
        {
            if let Some(sink) = analysis.sink {
                let file = self.file(0, file_idx);
                let write = |partials: &mut [Partial]| {
                    sink.write(file.table.file_name(), partials, self.dataset.skips_bad_files())
                };
                let written = match &done.piece {
                    Some(piece) => piece.as_of_whole_plan(idx, partials, write),
                    None => write(partials),
                };
                written.map_err(blaming(&self.analyses, idx))?;
            }
        }
        let [of_piece, of_file, _] = &mut *lock(&self.totals);
        done.add_to(of_piece);
        if let Some(whole_piece) = of_piece.take_if(|done| done.ends_piece) {
            whole_piece.add_to(of_file);
        }
        Ok(())
    }

    /// Shows a watch what has been delivered so far.
    fn show(&self, num_entries: u64) -> Result<()> {
        let Some((watch, passes)) = self.analyses[0].watch else { return Ok(()) };
        let mut so_far = passes.plan().start();
        for done in lock(&self.totals).iter().rev().flatten() {
            let actions = passes.plan().actions.iter().zip(&done.partials[0]).enumerate();
            for (idx, (action, partial)) in actions {
                if !action.kind.has_rows() || watch.action_idxs.contains(&idx) {
                    so_far[idx].merge(action.copy_of(partial));
                }
            }
        }
        (watch.show)(num_entries, passes.preview(so_far)?)
    }

    fn end_file(&self, is_good: bool) -> Result<()> {
        let [of_piece, of_file, total] = &mut *lock(&self.totals);
        if let Some(rest) = of_piece.take().filter(|_| is_good) {
            rest.add_to(of_file);
        }
        if let Some(of_file) = of_file.take().filter(|_| is_good) {
            Done { pages: Pages::new(), ..of_file }.add_to(total);
        }
        let mut sinks = self.analyses.iter().filter_map(|analysis| analysis.sink);
        sinks.try_for_each(|sink| sink.end_file(is_good, &|| !self.cancelled.load(Relaxed)))
    }

    pub(super) fn note_progress(&self, file: &OpenFile, num_entries: u64) {
        self.entries_done.fetch_add(num_entries, Relaxed);
        let share =
            u128::from(num_entries) * u128::from(WHOLE_FILE) / u128::from(file.table.num_entries());
        self.files_done.fetch_add(share as u64, Relaxed);
    }

    /// For a file of which nothing is run.
    pub(super) fn note_passed_over(&self) {
        self.files_done.fetch_add(WHOLE_FILE, Relaxed);
    }

    pub(super) fn progress(&self) -> Progress {
        let files_done = self.files_done.load(Relaxed) as f64 / WHOLE_FILE as f64;
        let fraction = files_done / self.dataset.files.members().len() as f64;
        let count = self.analyses.len();
        Progress {
            entries: self.entries_done.load(Relaxed) * count as u64,
            jobs: fraction * count as f64,
        }
    }

    /// Called once no more of its tasks are handed out. Unless it `is_complete`, the others stop.
    pub(super) fn end(&self, is_complete: bool) {
        if is_complete {
            lock(&self.files).clear();
        } else {
            self.cancelled.store(true, Relaxed);
            self.dataset.files.fetcher.stop_streams();
        }
    }

    /// Called once no task is running.
    pub(super) fn finish(
        &self,
        outcome: Result<()>,
        coordinator: &Coordinator<Done>,
    ) -> Result<Vec<Ran>> {
        lock(&self.files).clear();
        self.dataset.reset();
        if let Some(message) = self.dataset.files.fetcher.take_panic() {
            return Err(Error::Panic(message));
        }
        outcome?;
        let total = lock(&self.totals)[2].take();
        let Done { partials, num_entries, .. } = total.unwrap_or_else(|| self.start());
        let ran = |partials| Ran {
            partials,
            num_entries,
            counts: coordinator.counts().clone(),
            skipped: coordinator.skipped().clone(),
            warnings: lock(&self.warnings).clone(),
        };
        Ok(partials.into_iter().map(ran).collect())
    }

    /// What no entries give.
    pub(super) fn start(&self) -> Done {
        Done {
            partials: self.outlines().map(|outline| outline.plan.start()).collect(),
            ..Done::default()
        }
    }
}
