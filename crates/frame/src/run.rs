//! Runs the plans of some frames on this machine's threads.

use std::collections::{BTreeMap, HashMap};
use std::iter::Sum;

use crate::code::Linker;
use crate::coordinator::Ranges;
use crate::outline::Outline;
use crate::threads::{Pass, run_passes};
use crate::{Counts, Dataset, Error, Partial, Passes, Plan, Result, Value};

#[derive(Clone, Copy)]
pub struct Settings {
    pub threads: usize,
    /// The `rdfslot_` of the first thread. Without it, all have 0, which fits any client's threads.
    pub first_slot: Option<u32>,
    /// Whether users' own code is called by one thread, in the order of the entries.
    pub keeps_order: bool,
    /// The most entries in a batch.
    pub batch_entries: usize,
    /// The fewest entries in a piece of a file that has several. See [`PIECE_ENTRIES`](crate::PIECE_ENTRIES).
    pub piece_entries: u64,
}

/// What a plan runs on, and with.
pub struct Job<'a> {
    pub dataset: &'a Dataset,
    pub linker: &'a Linker,
    pub sink: Option<&'a dyn Sink>,
    pub watch: Option<Watch<'a>>,
    /// Whether users' own code is known to remember anything from one entry to the next.
    pub has_state: bool,
    /// Jobs with the same number read the same data in the same way.
    pub input_id: Option<usize>,
    /// How far the Ranges have come before the data set, if it is a partition of a larger one.
    pub counts: Counts,
    /// The files that are known to be bad, each with the cause.
    pub skipped: BTreeMap<usize, String>,
}

impl<'a> Job<'a> {
    pub fn new(dataset: &'a Dataset, linker: &'a Linker) -> Self {
        let (counts, skipped) = Default::default();
        Self {
            dataset,
            linker,
            sink: None,
            watch: None,
            has_state: false,
            input_id: None,
            counts,
            skipped,
        }
    }
}

/// Takes rows out of a run's partials as they come, so that they need not all be in memory.
pub trait Sink: Sync {
    /// Called with the partials of one task after another, in the order of the entries. If
    /// `may_be_dropped`, the rows do not count until their file ends well.
    fn write(&self, file_name: &str, partials: &mut [Partial], may_be_dropped: bool) -> Result<()>;

    /// Writing what was held may take long, so it asks whether to `keep_going`.
    fn end_file(&self, is_good: bool, keep_going: &dyn Fn() -> bool) -> Result<()>;

    /// Whether users' code gets the rows at once, so that none can be dropped any more.
    fn is_final(&self) -> bool {
        false
    }
}

/// Asks for the results so far, whenever a multiple of one of the `periods` of entries has been run.
#[derive(Clone, Copy)]
pub struct Watch<'a> {
    /// None of them is zero.
    pub periods: &'a [u64],
    /// The actions whose rows are wanted. Those of others would be copied each time for nothing.
    pub action_idxs: &'a [usize],
    /// Takes the number of entries, and what is known by then of each result.
    pub show: &'a (dyn Fn(u64, Vec<Value>) -> Result<()> + Sync),
}

impl Watch<'_> {
    /// The next number of entries at which results are shown.
    pub(crate) fn next_after(&self, num_entries: u64) -> u64 {
        let next = |period: &u64| (num_entries / period + 1).saturating_mul(*period);
        self.periods.iter().map(next).min().unwrap_or(u64::MAX)
    }
}

/// What a job has given.
pub struct Ran {
    /// One for each of the plan's actions.
    pub partials: Vec<Partial>,
    /// Those that the last pass went through, in the files that are not skipped.
    pub num_entries: u64,
    pub counts: Counts,
    pub skipped: BTreeMap<usize, String>,
    /// What the user should know.
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    pub entries: u64,
    /// From 0 to 1 for each job. Every file counts the same, since their sizes are not known yet.
    pub jobs: f64,
}

impl Sum for Progress {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        let add = |a: Self, b: Self| Self { entries: a.entries + b.entries, jobs: a.jobs + b.jobs };
        all.fold(Self::default(), add)
    }
}

/// Runs the plans at the same time, and gives the outcome of each. If one fails, others are
/// [cancelled](Error::Cancelled).
///
/// `monitor` is called on this thread many times a second. Returning false cancels the run.
pub fn run(
    plans: Vec<(Plan, Job)>,
    settings: Settings,
    monitor: &mut dyn FnMut(Progress) -> bool,
) -> Result<Vec<Result<Ran>>> {
    let settings = Settings {
        threads: settings.threads.max(1),
        batch_entries: settings.batch_entries.max(1),
        ..settings
    };
    let mut outcomes: Vec<_> = plans.iter().map(|_| Err(Error::Cancelled)).collect();
    let mut unfinished = Vec::new();
    for (idx, (plan, job)) in plans.into_iter().enumerate() {
        unfinished.push((idx, Passes::new(plan, job.dataset)?, job, Vec::new()));
    }
    while !unfinished.is_empty() {
        let jobs: Vec<_> = unfinished.iter().map(|(_, passes, job, _)| (passes, job)).collect();
        let shares = unfinished.iter().map(|(_, passes, ..)| passes.share_of_next());
        let share = shares.sum::<f64>() / jobs.len() as f64;
        let to_come: f64 = unfinished.iter().map(|(_, passes, ..)| 1.0 - passes.progress()).sum();
        let before = outcomes.len() as f64 - to_come;
        let mut monitor = |it: Progress| monitor(Progress { jobs: before + share * it.jobs, ..it });
        let of_pass = run_once(&jobs, settings, &mut monitor)?;
        let has_failed = of_pass.iter().any(Result::is_err);
        for ((idx, mut passes, job, warnings), ran) in
            std::mem::take(&mut unfinished).into_iter().zip(of_pass)
        {
            let finished = ran.and_then(|mut ran| {
                ran.warnings.extend(warnings);
                let results = passes.finish_one(std::mem::take(&mut ran.partials), &ran.skipped)?;
                Ok((results, ran))
            });
            match finished {
                Ok((Some(partials), ran)) => outcomes[idx] = Ok(Ran { partials, ..ran }),
                Ok((None, Ran { skipped, warnings, .. })) if !has_failed => {
                    unfinished.push((idx, passes, Job { sink: None, skipped, ..job }, warnings));
                }
                Ok(_) => {}
                Err(error) => outcomes[idx] = Err(error),
            }
        }
    }
    Ok(outcomes)
}

/// Runs one pass of each plan. Those that can share the reading do.
fn run_once(
    jobs: &[(&Passes, &Job)],
    settings: Settings,
    monitor: &mut dyn FnMut(Progress) -> bool,
) -> Result<Vec<Result<Ran>>> {
    let mut groups = Vec::<Vec<_>>::new();
    let mut group_idx_by_input = HashMap::new();
    for (job_idx, &(passes, job)) in jobs.iter().enumerate() {
        let outline = Outline::new(passes.plan().clone())?;
        let is_serial = settings.keeps_order && outline.has_calls();
        let group_idx = match job.input_id.filter(|_| can_share(job, &outline)) {
            Some(id) => *group_idx_by_input.entry((id, is_serial)).or_insert(groups.len()),
            None => groups.len(),
        };
        groups.resize_with(groups.len().max(group_idx + 1), Vec::new);
        groups[group_idx].push((job_idx, (job, passes, outline)));
    }
    let (job_idxs, members): (Vec<Vec<_>>, Vec<Vec<_>>) =
        groups.into_iter().map(|group| group.into_iter().unzip()).unzip();
    let passes = members.into_iter().map(|members| Pass::new(members, settings));
    let passes: Vec<_> = passes.collect::<Result<_>>()?;
    let mut outcomes: Vec<_> = jobs.iter().map(|_| Err(Error::Cancelled)).collect();
    for (job_idxs, outcome) in job_idxs.into_iter().zip(run_passes(&passes, monitor)) {
        match outcome {
            Ok(of_each) => {
                job_idxs.into_iter().zip(of_each).for_each(|(idx, ran)| outcomes[idx] = Ok(ran))
            }
            Err(Error::OfAnalysis { analysis_idx, cause }) => {
                outcomes[job_idxs[analysis_idx]] = Err(*cause)
            }
            Err(error) => outcomes[job_idxs[0]] = Err(error),
        }
    }
    Ok(outcomes)
}

/// Whether a job gives the same in a pass with others. One file may be bad for just one plan, state
/// needs the calls in their order, a watch cuts the tasks, and a Range ends the pass.
fn can_share(job: &Job, outline: &Outline) -> bool {
    !(job.dataset.skips_bad_files() || job.has_state || job.watch.is_some())
        && Ranges::new(outline).is_empty()
}
