//! Sends tasks to a storage server, or runs the server's share of the plan locally.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use skirret_scan::{Friends, Pushdown, Refusal};

use super::opening::{BoundSource, OpenFile};
use super::output::TaskOutput;
use super::pass::{Analysis, Pass, Thread};
use super::queue::{Outcome, Role, Served};
use super::running::Running;
use crate::bind::Bindings;
use crate::coordinator::{Assignment, Counts, RangeSteps};
use crate::physical::PhysicalPlan;
use crate::pushdown::{Answer, Budget, RunRequest, SplitPlan};
use crate::view::View;
use crate::{Error, Job, Member, Result, lock};

/// The limits on a server's task, which has once to twice this many bytes of pages. A large data
/// set gets the most, which a server processes in well under a second.
const TASK_BYTES: Range<f64> = (8 << 20) as f64..(64 << 20) as f64;
/// Rows wait in memory, so a plan that returns some has shorter tasks.
const MAX_TASK_BYTES_WITH_ROWS: f64 = (16 << 20) as f64;
/// The fewest tasks of a data set that is large enough, so that they can be shared out.
const MIN_TASKS: f64 = 16.0;
/// Rows are worth sending only if the pages that they replace are this many times larger.
const SAVED_PER_SENT: u64 = 2;

/// The pushdown state of a pass.
pub(super) struct Offload<'a> {
    split: SplitPlan,
    /// What is left to do on the entries that the server selects, if anything.
    rest: Option<Analysis<'a>>,
    /// Whether the server is still asked. Any refusal but "busy" turns it off.
    pub is_on: Arc<AtomicBool>,
}

/// The pushdown state of one file.
pub(super) struct ServedFile {
    /// The template of each task's request.
    request: RunRequest,
    /// The average bytes per entry in the pages that the plan needs.
    bytes_per_entry: f64,
    pub task_entries: u64,
    /// Whether prefetching has begun, after the server has given up on the file.
    is_prefetching: AtomicBool,
}

impl<'a> Offload<'a> {
    /// Splits the plan for pushdown. None if no server is to be asked.
    pub(super) fn new(physical: &PhysicalPlan, job: &Job<'a>) -> Result<Option<Self>> {
        let files = &job.dataset.files;
        let is_required = files.fetcher.pushdown == Pushdown::Always;
        let is_on_the_web = |member: &Member| {
            let path = member.path.to_string_lossy();
            ["http://", "https://", "dav://", "davs://"]
                .iter()
                .any(|scheme| path.starts_with(scheme))
        };
        // With a cache, the columns are wanted here.
        let may_pay = files.fetcher.pushdown == Pushdown::WhereItPays
            && files.fetcher.cache().is_none()
            && files.members().iter().any(is_on_the_web);
        // Users' code on the first few entries reads too little to matter.
        if !(is_required || may_pay)
            || (physical.has_calls() && RangeSteps::new(physical).can_end_early())
        {
            return Ok(None);
        }
        let split = match (&job.dataset.friends[..], &job.watch) {
            ([], None) => SplitPlan::new(physical)?,
            ([], Some(_)) => Err("a server shows no partial results"),
            _ => Err("a server takes no friends"),
        };
        let mut split = match split {
            Ok(split) if is_required || !split.sends_all_rows => split,
            Err(obstacle) if is_required => return Err(cannot_push_down(obstacle)),
            _ => return Ok(None),
        };
        let analysis = |physical| Analysis {
            bindings: Bindings::new(physical),
            linker: job.linker,
            sink: None,
            watch: None,
        };
        let rest = split.rest.take().map(analysis);
        Ok(Some(Self { split, rest, is_on: AtomicBool::new(true).into() }))
    }
}

fn cannot_push_down(cause: impl std::fmt::Display) -> Error {
    Error::Invalid(format!("pushdown is required, but {cause}"))
}

impl Pass<'_> {
    fn requires_pushdown(&self) -> bool {
        self.dataset.files.fetcher.pushdown == Pushdown::Always
    }

    /// Whether threads may take some of the server's tasks.
    pub(super) fn may_help_server(&self) -> bool {
        self.offload.is_some() && self.num_threads() > 1 && !self.requires_pushdown()
    }

    /// Prepares the pushdown of one file. None if the file is read by range reads instead.
    pub(super) fn served_file(
        &self,
        view: &View,
        entries: Range<u64>,
    ) -> Result<Option<ServedFile>> {
        let Some(offload) = &self.offload else { return Ok(None) };
        let table = &view.main;
        let by_ranges = |cause: &str| {
            if self.requires_pushdown() {
                return Err(cannot_push_down(cause));
            }
            if table.server().is_some() && !self.range_steps.can_end_early() {
                self.dataset.files.prefetch_entries(
                    view.file_idx,
                    table,
                    &self.columns,
                    entries.clone(),
                );
            }
            Ok(None)
        };
        if table.server().is_none() || !offload.is_on.load(Relaxed) {
            let name = table.file_name();
            return by_ranges(&format!(
                "{name} does not come from `skirret serve`, or from an older one"
            ));
        }
        let is_of_friend = |name: &String| view.source.find(name).is_some_and(|(idx, _)| idx > 0);
        let has_aliases =
            self.physical_plans().any(|physical| !physical.plan.tree_aliases.is_empty());
        if has_aliases || self.columns.iter().any(is_of_friend) {
            return by_ranges("a server takes none of a tree's stored friends or aliases");
        }
        if !table.links().validity.is_empty() {
            return by_ranges("a server takes no Snapshot with variations");
        }
        let plan = offload.split.remote_plan(table)?;
        let file_bytes = table.page_bytes(&self.columns)? as f64;
        let bytes_per_entry = file_bytes / table.num_entries() as f64;
        let wanted_bytes = bytes_per_entry * (entries.end - entries.start) as f64;
        if !self.requires_pushdown() && wanted_bytes <= 8.0 * plan.num_bins() as f64 {
            return by_ranges("the histograms are larger than their input");
        }
        let most_bytes = if plan.has_rows() { MAX_TASK_BYTES_WITH_ROWS } else { TASK_BYTES.end };
        let all_bytes = file_bytes * self.dataset.files.members().len() as f64;
        let task_bytes = (all_bytes / MIN_TASKS).clamp(TASK_BYTES.start, most_bytes);
        Ok(Some(ServedFile {
            request: RunRequest {
                file_name: view.given_name.clone(),
                table: view.table_name.clone(),
                sample: view.sample.clone(),
                plan: plan.into(),
                entries,
                first_entry: 0,
                counts: Counts::new(),
                batch_entries: Some(self.settings.batch_entries),
                most_bytes: None,
            },
            bytes_per_entry,
            task_entries: (task_bytes / bytes_per_entry) as u64,
            is_prefetching: AtomicBool::new(false),
        }))
    }

    /// Estimates the bytes that range reads would move for a server's task.
    pub(super) fn page_bytes(&self, assignment: &Assignment) -> u64 {
        let entries = assignment.entries();
        let file = self.file(0, assignment.position.file_idx);
        file.served.as_ref().map_or(0, |served| served.page_bytes(entries.end - entries.start))
    }

    /// Runs the server's part of the plan. A thread runs the server's own code on range reads, so
    /// that it makes no difference who has the task.
    pub(super) fn serve(&self, assignment: &Assignment, role: Role) -> Outcome {
        let started = Instant::now();
        let served = self.try_serving(assignment, role);
        Outcome::Served { position: assignment.position, served, time: started.elapsed() }
    }

    fn try_serving(&self, assignment: &Assignment, role: Role) -> Result<Served> {
        let file = self.file(0, assignment.position.file_idx);
        let (offload, served) =
            self.offload.as_ref().zip(file.served.as_ref()).expect("it is served");
        if !offload.is_on.load(Relaxed) {
            return Ok(Served::Refused { may_take_more: false });
        }
        let request = RunRequest {
            entries: assignment.entries(),
            first_entry: assignment.partition.first_entry,
            counts: assignment.counts.clone(),
            most_bytes: (!self.requires_pushdown())
                .then(|| self.page_bytes(assignment) / SAVED_PER_SENT),
            ..served.request.clone()
        };
        let keep_going = || !self.cancelled.load(Relaxed);
        let run_here = || request.run(&file.table, 1, &Budget::new(u64::MAX), &keep_going);
        let Answer { num_entries, counts, partials } = match role {
            Role::Thread(_) => run_here()?,
            Role::Server => match request
                .send(&file.table, &|| self.requires_pushdown() && keep_going())
            {
                Ok((answer, bytes_sent)) => {
                    let totals = &self.dataset.files.fetcher.counts;
                    let events = match offload.rest {
                        Some(_) => &totals.events_selected_at_server,
                        None => &totals.events_run_at_server,
                    };
                    events.fetch_add(answer.num_entries, Relaxed);
                    let saved = served.page_bytes(answer.num_entries).saturating_sub(bytes_sent);
                    totals.saved_bytes.fetch_add(saved, Relaxed);
                    answer
                }
                Err(refusal) if self.requires_pushdown() => {
                    // Repeat the failure locally, to raise its proper error.
                    if let Refusal::Failed(_) = refusal {
                        run_here()?;
                    }
                    let name = file.table.file_name();
                    return Err(cannot_push_down(format_args!("for {name} {refusal}")));
                }
                Err(refusal) => {
                    let may_take_more = matches!(refusal, Refusal::Busy);
                    offload.is_on.fetch_and(may_take_more, Relaxed);
                    if may_take_more {
                        self.prefetch(&file, assignment, request.entries);
                    }
                    return Ok(Served::Refused { may_take_more });
                }
            },
        };
        self.note_progress(&file, num_entries);
        let ends_cached_range = file.splitter().ends_cached_range(&request.entries);
        let output = TaskOutput {
            partials: vec![partials],
            num_entries,
            ends_cached_range,
            ..TaskOutput::default()
        };
        Ok(if offload.rest.is_some() {
            Served::Selected(output)
        } else {
            Served::Ran(output, counts)
        })
    }

    /// Runs the rest of the plan on the server's survivors. Returns the whole plan's partials.
    pub(super) fn resume(
        &self,
        assignment: &mut Assignment,
        mut selected: TaskOutput,
        thread: &mut Thread,
    ) -> Result<TaskOutput> {
        let Some(Offload { split, rest: Some(rest), .. }) = &self.offload else {
            unreachable!("entries are selected only for a rest")
        };
        let file_idx = assignment.position.file_idx;
        let mut remote = selected.partials.remove(0);
        let survivors = split.survivors(&mut remote, self.file(0, file_idx).table.file_name())?;
        let mut output = TaskOutput {
            partials: vec![rest.bindings.physical.plan.start()],
            ..TaskOutput::default()
        };
        if let rows @ 1.. = survivors.table.num_entries() {
            let view = self.dataset.view(file_idx, Arc::clone(&survivors.table), Vec::new())?;
            let view = View { source: Friends::new(Arc::new(survivors), []).into(), ..view };
            let rest = std::slice::from_ref(rest);
            let mut running = Running { pass: self, assignment, thread, work: None, output };
            running.run_rows(rest, &BoundSource::new(view, rest)?, 0..rows)?;
            output = running.finish();
        }
        Ok(TaskOutput {
            partials: vec![split.joined(remote, output.partials.remove(0))],
            ..selected
        })
    }

    /// Starts to prefetch the rest of a file, once its server is no longer asked.
    pub(super) fn prefetch_if_unserved(&self, file: &OpenFile, assignment: &Assignment) {
        if let Some((offload, served)) = self.offload.as_ref().zip(file.served.as_ref())
            && !offload.is_on.load(Relaxed)
            && !served.is_prefetching.swap(true, Relaxed)
        {
            self.prefetch(file, assignment, assignment.partition.start..served.request.entries.end);
        }
    }

    fn prefetch(&self, file: &OpenFile, assignment: &Assignment, entries: Range<u64>) {
        if !self.range_steps.can_end_early() {
            let file_idx = assignment.position.file_idx;
            self.dataset.files.prefetch_entries(file_idx, &file.table, &self.columns, entries);
        }
    }

    /// Measures the speed of range reads, in bytes a second.
    pub(super) fn probe_link(&self) -> f64 {
        let served = lock(&self.files).values().rfind(|file| file.served.is_some()).cloned();
        served.map_or(0.0, |file| file.table.probe_link())
    }
}

impl ServedFile {
    fn page_bytes(&self, num_entries: u64) -> u64 {
        (self.bytes_per_entry * num_entries as f64) as u64
    }
}
