//! Runs the plans of some frames on this machine's threads.

use std::collections::{BTreeMap, HashMap};
use std::iter::Sum;

use crate::code::Linker;
use crate::coordinator::RangeSteps;
use crate::physical::PhysicalPlan;
use crate::threads::{Pass, run_passes};
use crate::{Counts, Dataset, Error, Partial, Passes, Plan, Result, Value};

/// The settings of a run, which all its jobs share.
#[derive(Clone, Copy)]
pub struct Settings {
    pub threads: usize,
    /// The `rdfslot_` of the first thread. Without it, all have 0, which fits any client's threads.
    pub first_slot: Option<u32>,
    /// Whether users' own code is called by one thread, in the order of the entries.
    pub keeps_order: bool,
    /// The most entries in a batch.
    pub batch_entries: usize,
    /// The fewest entries in a cached range, unless the file has only one. Usually
    /// [`CACHED_RANGE_ENTRIES`](crate::CACHED_RANGE_ENTRIES).
    pub cached_range_entries: u64,
}

/// The context in which a plan runs: its data, its linked code and its outputs.
pub struct Job<'a> {
    pub dataset: &'a Dataset,
    pub linker: &'a Linker,
    pub sink: Option<&'a dyn Sink>,
    pub watch: Option<Watch<'a>>,
    /// Whether users' own code is known to keep state from one entry to the next.
    pub has_state: bool,
    /// Identifies the input. Jobs with the same id read the same data in the same way, and may
    /// share a pass.
    pub input_id: Option<usize>,
    /// How many entries each Range has seen before, if the data set is a partition of a larger one.
    pub counts: Counts,
    /// The files that are known to be bad, each with the cause.
    pub skipped: BTreeMap<usize, String>,
}

impl<'a> Job<'a> {
    /// Makes a job without a sink or a watch, which shares no pass.
    pub fn new(dataset: &'a Dataset, linker: &'a Linker) -> Self {
        Self {
            dataset,
            linker,
            sink: None,
            watch: None,
            has_state: false,
            input_id: None,
            counts: Counts::new(),
            skipped: BTreeMap::new(),
        }
    }
}

/// Drains the rows from a run's partials as they come, so that they need not all be in memory.
///
/// # Life cycle
///
/// For each file that has entries to run, in chain order:
///
/// 1. [`write`](Self::write) gets the partials of each task, in entry order.
/// 2. [`end_file`](Self::end_file) commits the file's rows, or discards them if it is skipped.
///
/// Calls may come from any thread, but never two at once. After an error or a cancellation the run
/// just stops, without a last `end_file`.
pub trait Sink: Sync {
    /// Takes the rows out of one task's partials. With `may_be_dropped`, it must hold them back
    /// until their file ends well.
    fn write(&self, file_name: &str, partials: &mut [Partial], may_be_dropped: bool) -> Result<()>;

    /// Writes the rows that were held back if `is_good`, and else drops them. It polls
    /// `keep_going`, since that may take long.
    fn end_file(&self, is_good: bool, keep_going: &dyn Fn() -> bool) -> Result<()>;

    /// Whether users' code gets the rows at once, so that they cannot be dropped later.
    fn is_final(&self) -> bool {
        false
    }
}

/// A callback that gets the results so far, at each multiple of one of the `periods`.
#[derive(Clone, Copy)]
pub struct Watch<'a> {
    /// Intervals in entries, all above zero.
    pub periods: &'a [u64],
    /// The actions whose rows are wanted. Those of others are not copied.
    pub action_idxs: &'a [usize],
    /// CallResults with the number of entries so far, and the provisional results.
    pub show: &'a (dyn Fn(u64, Vec<Value>) -> Result<()> + Sync),
}

impl Watch<'_> {
    /// Returns the next number of entries at which results are shown.
    pub(crate) fn next_after(&self, num_entries: u64) -> u64 {
        let next = |period: &u64| (num_entries / period + 1).saturating_mul(*period);
        self.periods.iter().map(next).min().unwrap_or(u64::MAX)
    }
}

/// The output of a job that has succeeded.
pub struct JobOutput {
    /// One partial for each of the plan's actions.
    pub partials: Vec<Partial>,
    /// The entries that the last pass went through, in the files that are not skipped.
    pub num_entries: u64,
    pub counts: Counts,
    pub skipped: BTreeMap<usize, String>,
    /// Messages for the user, such as that a file had to be recovered.
    pub warnings: Vec<String>,
}

/// How far a run has come, summed over its jobs.
#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    pub entries: u64,
    /// The jobs done, each from 0 to 1.
    /// Every file counts the same, since their sizes are not known yet.
    pub jobs: f64,
}

impl Sum for Progress {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        let add = |a: Self, b: Self| Self { entries: a.entries + b.entries, jobs: a.jobs + b.jobs };
        all.fold(Self::default(), add)
    }
}

/// A job that has a pass still to run.
struct Unfinished<'a> {
    job_idx: usize,
    passes: Passes,
    job: Job<'a>,
    /// The warnings of its earlier pass.
    warnings: Vec<String>,
}

/// Runs the plans concurrently, and returns the outcome of each. If one fails, the others are
/// [cancelled](Error::Cancelled).
///
/// `monitor` is called on this thread many times a second. Returning false cancels the run.
pub fn run(
    plans: Vec<(Plan, Job)>,
    settings: Settings,
    monitor: &mut dyn FnMut(Progress) -> bool,
) -> Result<Vec<Result<JobOutput>>> {
    let settings = Settings {
        threads: settings.threads.max(1),
        batch_entries: settings.batch_entries.max(1),
        ..settings
    };
    let mut outcomes: Vec<_> = plans.iter().map(|_| Err(Error::Cancelled)).collect();
    let mut unfinished = Vec::new();
    for (job_idx, (plan, job)) in plans.into_iter().enumerate() {
        let passes = Passes::new(plan, job.dataset)?;
        unfinished.push(Unfinished { job_idx, passes, job, warnings: Vec::new() });
    }
    while !unfinished.is_empty() {
        let jobs: Vec<_> =
            unfinished.iter().map(|Unfinished { passes, job, .. }| (passes, job)).collect();
        let shares = jobs.iter().map(|(passes, _)| passes.share_of_next());
        let share = shares.sum::<f64>() / jobs.len() as f64;
        let to_come: f64 = jobs.iter().map(|(passes, _)| 1.0 - passes.progress()).sum();
        let before = outcomes.len() as f64 - to_come;
        let mut monitor = |progress: Progress| {
            monitor(Progress { jobs: before + share * progress.jobs, ..progress })
        };
        let of_pass = run_once(&jobs, settings, &mut monitor)?;
        let has_failed = of_pass.iter().any(Result::is_err);
        for (Unfinished { job_idx, mut passes, job, warnings }, output) in
            std::mem::take(&mut unfinished).into_iter().zip(of_pass)
        {
            let finished = output.and_then(|mut output| {
                output.warnings.extend(warnings);
                let results =
                    passes.finish_one(std::mem::take(&mut output.partials), &output.skipped)?;
                Ok((results, output))
            });
            match finished {
                Ok((Some(partials), output)) => {
                    outcomes[job_idx] = Ok(JobOutput { partials, ..output })
                }
                Ok((None, JobOutput { skipped, warnings, .. })) if !has_failed => {
                    let job = Job { sink: None, skipped, ..job };
                    unfinished.push(Unfinished { job_idx, passes, job, warnings });
                }
                Ok(_) => {}
                Err(error) => outcomes[job_idx] = Err(error),
            }
        }
    }
    Ok(outcomes)
}

/// Runs one pass of each plan. Plans over the same input share a pass where they can.
fn run_once(
    jobs: &[(&Passes, &Job)],
    settings: Settings,
    monitor: &mut dyn FnMut(Progress) -> bool,
) -> Result<Vec<Result<JobOutput>>> {
    let mut groups = Vec::<Vec<_>>::new();
    let mut group_idx_by_input = HashMap::new();
    for (job_idx, &(passes, job)) in jobs.iter().enumerate() {
        let physical = PhysicalPlan::new(passes.plan().clone())?;
        let is_serial = settings.keeps_order && physical.has_calls();
        let group_idx = match job.input_id.filter(|_| can_share(job, &physical)) {
            Some(id) => *group_idx_by_input.entry((id, is_serial)).or_insert(groups.len()),
            None => groups.len(),
        };
        groups.resize_with(groups.len().max(group_idx + 1), Vec::new);
        groups[group_idx].push((job_idx, (job, passes, physical)));
    }
    let (job_idxs, members): (Vec<Vec<_>>, Vec<Vec<_>>) =
        groups.into_iter().map(|group| group.into_iter().unzip()).unzip();
    let passes = members.into_iter().map(|members| Pass::new(members, settings));
    let passes: Vec<_> = passes.collect::<Result<_>>()?;
    let mut outcomes: Vec<_> = jobs.iter().map(|_| Err(Error::Cancelled)).collect();
    for (job_idxs, outcome) in job_idxs.into_iter().zip(run_passes(&passes, monitor)) {
        match outcome {
            Ok(outputs) => job_idxs
                .into_iter()
                .zip(outputs)
                .for_each(|(idx, output)| outcomes[idx] = Ok(output)),
            Err(Error::OfAnalysis { analysis_idx, cause }) => {
                outcomes[job_idxs[analysis_idx]] = Err(*cause)
            }
            Err(error) => outcomes[job_idxs[0]] = Err(error),
        }
    }
    Ok(outcomes)
}

/// Whether a job can share a pass. It cannot if it skips files (one may be bad for just one plan),
/// has state (which needs its calls in order), a watch (which splits tasks) or a Range (which ends
/// the pass).
fn can_share(job: &Job, physical: &PhysicalPlan) -> bool {
    !(job.dataset.skips_bad_files() || job.has_state || job.watch.is_some())
        && RangeSteps::new(physical).is_empty()
}
