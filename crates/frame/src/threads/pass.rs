//! What the threads of one pass share, and what they do with the outcomes of its tasks.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use skirret_scan::{Pages, Reader};

use super::cached_ranges::Caching;
use super::offload::Offload;
use super::opening::{BoundSource, OpenFile};
use super::output::TaskOutput;
use super::queue::{Outcome, Role, WorkItem};
use crate::batches::PerSample;
use crate::bind::Bindings;
use crate::code::Linker;
use crate::coordinator::{Coordinator, Counts, Executor, Position, RangeSteps, Task};
use crate::physical::PhysicalPlan;
use crate::{
    Dataset, Error, Job, JobOutput, Partial, Passes, Progress, Result, Settings, Sink, Watch, lock,
};

/// The most bins for which a pass keeps a set of partials for each level of halving.
const MAX_LIGHT_BINS: usize = 1 << 19;
/// What one finished file adds to the progress.
const WHOLE_FILE: u64 = 1 << 32;

/// One plan of a pass. Several over the same files share the reading.
pub(crate) struct Analysis<'a> {
    pub bindings: Bindings,
    pub linker: &'a Linker,
    pub sink: Option<&'a dyn Sink>,
    /// The job's watch, with the passes that turn partials into provisional results.
    pub watch: Option<(Watch<'a>, &'a Passes)>,
}

/// Returns a function that marks an error as that of one of the `analyses`, if there are several.
pub(super) fn attributing_to(
    analyses: &[Analysis],
    analysis_idx: usize,
) -> impl Fn(Error) -> Error {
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
    /// The files to close. That is slow, so it waits until the queue is unlocked.
    pub unused_files: Vec<Arc<OpenFile>>,
    /// The reader of its last source, which still holds the pages at which it stopped.
    pub reader: Option<(Arc<BoundSource>, Box<dyn Reader>)>,
    /// The indices of the pass and the file that it ran last.
    pub last_file: (Option<usize>, usize),
    /// The `DefinePerSample` results for that file, by the index of the analysis.
    pub per_sample: BTreeMap<usize, PerSample>,
}

impl Thread {
    pub(super) fn new(role: Role) -> Self {
        Self {
            role,
            pass_idx: None,
            resumes_at: None,
            unused_files: Vec::new(),
            reader: None,
            last_file: (None, 0),
            per_sample: BTreeMap::new(),
        }
    }
}

/// The delivered outputs, merged on three levels so that a cache changes no bit.
#[derive(Default)]
struct Totals {
    /// The tasks of the current cached range.
    of_range: Option<TaskOutput>,
    /// The earlier cached ranges of the current file.
    of_file: Option<TaskOutput>,
    of_earlier_files: Option<TaskOutput>,
}

/// One pass over a data set on this machine's threads, for one or more analyses.
pub(crate) struct Pass<'a> {
    pub(super) dataset: &'a Dataset,
    pub(super) settings: Settings,
    pub(super) analyses: Vec<Analysis<'a>>,
    /// The stored columns that it reads.
    pub(super) columns: Arc<[String]>,
    pub(super) range_steps: RangeSteps,
    first_counts: Counts,
    pub(super) known_bad: BTreeMap<usize, String>,
    /// Whether users' own code is called by one thread, in the order of the entries.
    pub(super) is_serial: bool,
    pub(super) has_state: bool,
    /// The files of which code with state has seen some entry.
    pub(super) seen_by_state: Mutex<BTreeSet<usize>>,
    /// Whether the partials have more than [`MAX_LIGHT_BINS`].
    pub(super) is_heavy: bool,
    pub(super) calls_python: bool,
    /// Whether a task reads some pages more than once.
    pub(super) keeps_pages: bool,
    /// The decompressed bytes per entry of the friends' columns, going by their first files.
    pub(super) friend_entry_bytes: OnceLock<u64>,
    pub(super) offload: Option<Offload<'a>>,
    /// The state for reusing results and skims. None unless a cache keeps them.
    pub(super) caching: Option<Caching>,
    /// The open files, by chain index and file index.
    pub(super) files: Mutex<BTreeMap<(usize, usize), Arc<OpenFile>>>,
    totals: Mutex<Totals>,
    pub(super) warnings: Mutex<Vec<String>>,
    pub(super) cancelled: AtomicBool,
    entries_done: AtomicU64,
    files_done: AtomicU64,
}

impl<'a> Pass<'a> {
    /// Prepares a pass of jobs that read the same data.
    /// If there are several, none has a Range or state.
    pub(crate) fn new(
        jobs: Vec<(&Job<'a>, &'a Passes, PhysicalPlan)>,
        settings: Settings,
    ) -> Result<Self> {
        let (job, _, physical) = &jobs[0];
        let job = *job;
        let physical_plans = || jobs.iter().map(|(.., physical)| physical);
        let mut columns: Vec<_> = physical_plans().flat_map(PhysicalPlan::columns).collect();
        if jobs.len() > 1 {
            columns.sort();
            columns.dedup();
        }
        let num_bins = physical_plans()
            .map(|physical| physical.plan.num_bins())
            .fold(0, usize::saturating_add);
        let mut pass = Self {
            dataset: job.dataset,
            settings,
            columns: columns.into(),
            range_steps: RangeSteps::new(physical),
            first_counts: job.counts.clone(),
            known_bad: job.skipped.clone(),
            is_serial: settings.keeps_order && physical_plans().any(PhysicalPlan::has_calls),
            calls_python: physical_plans().any(|physical| physical.calls_python()),
            has_state: (job.has_state && physical.has_calls())
                || job.sink.is_some_and(Sink::is_final),
            seen_by_state: Mutex::default(),
            is_heavy: num_bins > MAX_LIGHT_BINS,
            keeps_pages: jobs.len() > 1 || physical.plan.copied_columns().next().is_some(),
            friend_entry_bytes: OnceLock::new(),
            offload: if jobs.len() > 1 { None } else { Offload::new(physical, job)? },
            analyses: Vec::from_iter(jobs.into_iter().map(|(job, passes, physical)| Analysis {
                bindings: Bindings::new(physical),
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
            caching: None,
        };
        pass.caching = Caching::new(&pass);
        Ok(pass)
    }

    pub(super) fn physical_plans(&self) -> impl Iterator<Item = &PhysicalPlan> {
        self.analyses.iter().map(|analysis| &*analysis.bindings.physical)
    }

    /// Returns the watch, if any. A watched pass has one analysis.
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
            || !self.range_steps.is_empty()
            || self.dataset.has_several_chains()
    }

    pub(super) fn coordinator(&self) -> Coordinator<TaskOutput> {
        let is_watched = self.watch().is_some();
        let streams = self.streams();
        let per_thread = if self.is_heavy { 1 } else { 3 };
        let max_in_flight = (per_thread * self.num_threads()).max(self.num_connections() + 1);
        let executor =
            Executor::Threads { max_in_flight, streams, is_serial: self.is_serial, is_watched };
        let physical_plans: Vec<_> = self.physical_plans().collect();
        let counts = self.first_counts.clone();
        Coordinator::new(&physical_plans, self.dataset, executor, counts, self.known_bad.clone())
    }

    /// Executes one work item on the calling thread.
    pub(super) fn execute(&self, item: WorkItem, thread: &mut Thread) -> Outcome {
        let WorkItem::Task(task) = item else {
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
                let output = self.run(&mut assignment, thread);
                Outcome::Ran { position, output, counts: Some(assignment.counts) }
            }
            Task::Serve(assignment) => self.serve(&assignment, thread.role),
            Task::Resume { mut assignment, selected } => {
                let output = self.resume(&mut assignment, selected, thread);
                Outcome::Ran { position: assignment.position, output, counts: None }
            }
            Task::Merge { position, earlier, later } => {
                Outcome::Ran { position, output: Ok(earlier.merged(later)), counts: None }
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

    /// Hands the next output in entry order to the watch and the sinks, and adds it to the totals.
    fn deliver(&self, file_idx: usize, mut output: TaskOutput) -> Result<()> {
        for (num_entries, step) in std::mem::take(&mut output.steps) {
            self.deliver(file_idx, step)?;
            self.show(num_entries)?;
        }
        for (idx, (analysis, partials)) in
            self.analyses.iter().zip(&mut output.partials).enumerate()
        {
            if let Some(sink) = analysis.sink {
                let file = self.file(0, file_idx);
                let write = |partials: &mut [Partial]| {
                    sink.write(file.table.file_name(), partials, self.dataset.skips_bad_files())
                };
                let written = match &output.cached_range {
                    Some(cached_range) => cached_range.as_of_whole_plan(idx, partials, write),
                    None => write(partials),
                };
                written.map_err(attributing_to(&self.analyses, idx))?;
            }
        }
        let Totals { of_range, of_file, .. } = &mut *lock(&self.totals);
        output.add_to(of_range);
        if let Some(whole_range) = of_range.take_if(|output| output.ends_cached_range) {
            whole_range.add_to(of_file);
        }
        Ok(())
    }

    /// Shows a watch what has been delivered so far.
    fn show(&self, num_entries: u64) -> Result<()> {
        let Some((watch, passes)) = self.analyses[0].watch else { return Ok(()) };
        let mut so_far = passes.plan().start();
        let totals = lock(&self.totals);
        for output in
            [&totals.of_earlier_files, &totals.of_file, &totals.of_range].into_iter().flatten()
        {
            let actions = passes.plan().actions.iter().zip(&output.partials[0]).enumerate();
            for (idx, (action, partial)) in actions {
                if !action.kind.has_rows() || watch.action_idxs.contains(&idx) {
                    so_far[idx].merge(action.copy_of(partial));
                }
            }
        }
        drop(totals);
        (watch.show)(num_entries, passes.preview(so_far)?)
    }

    fn end_file(&self, is_good: bool) -> Result<()> {
        let Totals { of_range, of_file, of_earlier_files } = &mut *lock(&self.totals);
        if let Some(rest) = of_range.take().filter(|_| is_good) {
            rest.add_to(of_file);
        }
        if let Some(of_file) = of_file.take().filter(|_| is_good) {
            TaskOutput { pages: Pages::new(), ..of_file }.add_to(of_earlier_files);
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

    /// Counts a file of which nothing is run as done.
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

    /// Ends the pass, once no more tasks are handed out.
    /// Unless `is_complete`, running ones are cancelled.
    pub(super) fn end(&self, is_complete: bool) {
        if is_complete {
            lock(&self.files).clear();
        } else {
            self.cancelled.store(true, Relaxed);
            self.dataset.files.fetcher.stop_slim();
        }
    }

    /// Closes the files, and returns each analysis's output. No task may be running.
    pub(super) fn finish(
        &self,
        outcome: Result<()>,
        coordinator: &Coordinator<TaskOutput>,
    ) -> Result<Vec<JobOutput>> {
        lock(&self.files).clear();
        self.dataset.reset();
        if let Some(message) = self.dataset.files.fetcher.take_panic() {
            return Err(Error::Panic(message));
        }
        outcome?;
        let total = lock(&self.totals).of_earlier_files.take();
        let TaskOutput { partials, num_entries, .. } = total.unwrap_or_else(|| self.start());
        let to_output = |partials| JobOutput {
            partials,
            num_entries,
            counts: coordinator.counts().clone(),
            skipped: coordinator.skipped().clone(),
            warnings: lock(&self.warnings).clone(),
        };
        Ok(partials.into_iter().map(to_output).collect())
    }

    /// Returns the output of no entries.
    pub(super) fn start(&self) -> TaskOutput {
        TaskOutput {
            partials: self.physical_plans().map(|physical| physical.plan.start()).collect(),
            ..TaskOutput::default()
        }
    }
}
