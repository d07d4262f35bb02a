//! The work queue: the coordinators of a pool's passes, and which one a thread serves next.

use std::collections::VecDeque;
use std::time::Duration;

use super::balance::Balance;
use super::output::TaskOutput;
use super::pass::{Pass, Thread};
use crate::coordinator::{Coordinator, Counts, Opened, Position, Task, Worker};
use crate::{Error, JobOutput, Result, Sink, lock};

/// The job of one of the pool's threads.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// A compute thread, with its slot.
    Thread(usize),
    /// A connection, which only waits for a storage server's answers.
    Server,
}

/// What a thread does next, outside the queue's lock.
#[expect(clippy::large_enum_variant, reason = "nearly all are tasks")]
pub(super) enum WorkItem {
    Task(Task<TaskOutput>),
    /// Measure how fast range reads would be.
    ProbeLink,
}

/// The outcome of a [`WorkItem`].
pub(super) enum Outcome {
    Opened { chain_idx: usize, file_idx: usize, opened: Result<Opened> },
    Ran { position: Position, output: Result<TaskOutput>, counts: Option<Counts> },
    Served { position: Position, served: Result<Served>, time: Duration },
    Delivered { file_idx: Option<usize>, outcome: Result<()> },
    Probed { bytes_per_second: f64 },
}

/// The outcome of a server's share of a plan, wherever that ran.
pub(super) enum Served {
    Ran(TaskOutput, Counts),
    Selected(TaskOutput),
    Refused { may_take_more: bool },
}

/// A pass and its scheduling state.
struct Run<'a> {
    pass: &'a Pass<'a>,
    coordinator: Coordinator<TaskOutput>,
    balance: Balance,
    /// None until it has ended.
    outcome: Option<Result<()>>,
}

/// All the runs of a pool. One mutex guards it.
pub(super) struct Queue<'a> {
    runs: Vec<Run<'a>>,
    /// The runs that have begun and not ended.
    active: Vec<usize>,
    /// The waiting runs that any thread may begin.
    parallel: VecDeque<usize>,
    /// The waiting runs whose user code takes one call at a time.
    /// The first thread does them in order.
    serial: VecDeque<usize>,
    pub num_idle: usize,
}

impl<'a> Queue<'a> {
    pub(super) fn new(passes: &'a [Pass<'a>]) -> Self {
        let run = |pass: &'a Pass| Run {
            pass,
            coordinator: pass.coordinator(),
            balance: Balance::new(pass.num_connections()),
            outcome: None,
        };
        let (serial, parallel) = (0..passes.len()).partition(|&idx| passes[idx].is_serial);
        Self {
            runs: passes.iter().map(run).collect(),
            active: Vec::new(),
            parallel,
            serial,
            num_idle: 0,
        }
    }

    pub(super) fn is_over(&self) -> bool {
        self.active.is_empty() && self.parallel.is_empty() && self.serial.is_empty()
    }

    /// Returns a thread's next work item, with its pass's index. A thread stays with its run while
    /// that has work. Then it begins another, or else joins one.
    pub(super) fn take(&mut self, thread: &mut Thread) -> Option<(usize, WorkItem)> {
        if let Some(taken) = thread.pass_idx.and_then(|idx| self.take_from(idx, thread)) {
            return Some(taken);
        }
        thread.resumes_at = None;
        while let Some(idx) = self.begin(thread.role) {
            if let Some(taken) = self.take_from(idx, thread) {
                return Some(taken);
            }
        }
        self.active.clone().into_iter().find_map(|idx| self.take_from(idx, thread))
    }

    fn begin(&mut self, role: Role) -> Option<usize> {
        let Role::Thread(slot) = role else { return None };
        let is_free = slot == 0 && !self.active.iter().any(|&idx| self.runs[idx].pass.is_serial);
        // Runs that wait for a server leave their threads idle, but hold files open.
        let has_room = |idx: &usize| self.active.len() < 2 * self.runs[*idx].pass.num_threads();
        let idx = match self.serial.front() {
            Some(_) if is_free => self.serial.pop_front(),
            _ if self.parallel.front().is_some_and(has_room) => self.parallel.pop_front(),
            _ => None,
        }?;
        self.active.push(idx);
        Some(idx)
    }

    fn take_from(&mut self, idx: usize, thread: &mut Thread) -> Option<(usize, WorkItem)> {
        let Run { pass, coordinator, balance, outcome: None } = &mut self.runs[idx] else {
            return None;
        };
        let is_server = thread.role == Role::Server;
        let may_work = match thread.role {
            Role::Thread(slot) => slot < pass.num_threads(),
            Role::Server => balance.server_has_room(),
        };
        if !may_work {
            return None;
        }
        let may_help = pass.may_help_server() && !is_server;
        let helps_server = may_help && balance.wants_help(pass.progress().jobs);
        match coordinator.next(Worker { is_server, helps_server, resumes_at: thread.resumes_at }) {
            Ok(Some(task)) => {
                if let (Task::Serve(assignment), true) = (&task, is_server) {
                    balance.asked(pass.page_bytes(assignment));
                }
                // Under the queue's lock, so that the file cannot be skipped in between.
                if let Task::Deliver { file_idx, .. } = &task
                    && pass
                        .analyses
                        .iter()
                        .any(|analysis| analysis.sink.is_some_and(Sink::is_final))
                {
                    lock(&pass.seen_by_state).insert(*file_idx);
                }
                thread.pass_idx = Some(idx);
                return Some((idx, WorkItem::Task(task)));
            }
            Ok(None) if !is_server && coordinator.is_finished() => self.end(idx, Ok(())),
            Ok(None) if may_help && coordinator.server_has_backlog() && balance.starts_probe() => {
                return Some((idx, WorkItem::ProbeLink));
            }
            Ok(None) => {}
            Err(error) => self.fail(idx, error),
        }
        None
    }

    pub(super) fn report(&mut self, idx: usize, outcome: Outcome, thread: &mut Thread) {
        let run = &mut self.runs[idx];
        let has_failed = run.outcome.is_some();
        match run.report(outcome, thread) {
            Err(error) if !has_failed => self.fail(idx, error),
            _ => {}
        }
    }

    fn end(&mut self, idx: usize, outcome: Result<()>) {
        self.active.retain(|&other| other != idx);
        self.runs[idx].pass.end(outcome.is_ok());
        self.runs[idx].outcome.get_or_insert(outcome);
    }

    /// Fails a run, and cancels the others.
    /// One whose code has state goes on, since it cannot be repeated.
    fn fail(&mut self, idx: usize, error: Error) {
        self.end(idx, Err(error));
        self.parallel.clear();
        self.serial.clear();
        for other in self.active.clone() {
            if !self.runs[other].pass.has_state {
                self.end(other, Err(Error::Cancelled));
            }
        }
    }

    /// Ends every run. The first that has not ended yet gets the error.
    pub(super) fn stop(&mut self, error: Error) {
        if let Some(idx) = self.runs.iter().position(|run| run.outcome.is_none()) {
            self.fail(idx, error);
        }
        self.active.clone().into_iter().for_each(|idx| self.end(idx, Err(Error::Cancelled)));
    }

    pub(super) fn outcomes(self) -> Vec<Result<Vec<JobOutput>>> {
        let outcome = |Run { pass, coordinator, outcome, .. }| {
            pass.finish(outcome.unwrap_or(Err(Error::Cancelled)), &coordinator)
        };
        self.runs.into_iter().map(outcome).collect()
    }
}

impl Run<'_> {
    fn report(&mut self, outcome: Outcome, thread: &mut Thread) -> Result<()> {
        match outcome {
            Outcome::Opened { chain_idx, file_idx, opened } => {
                let opened =
                    opened.map(Some).or_else(|error| self.skip(file_idx, error).map(|()| None))?;
                let splitter = opened.as_ref().and_then(|opened| opened.splitter.as_ref());
                thread.resumes_at =
                    splitter.map(|splitter| Position { file_idx, offset: splitter.entries.start });
                self.coordinator.opened(chain_idx, file_idx, opened);
            }
            Outcome::Ran { position, output: Ok(output), counts } => {
                self.coordinator.ran(position, output, counts);
                // This thread has most likely opened the file, and freeing another's memory is slow.
                if !self.coordinator.has_tasks_of(position.file_idx) {
                    thread.unused_files = self.pass.unused_files(&self.coordinator);
                }
            }
            Outcome::Ran { position, output: Err(error), .. } => self.abandon(position, error)?,
            Outcome::Served { position, served, time } => {
                self.balance.note(thread.role, time);
                match served {
                    Ok(Served::Ran(output, counts)) => {
                        self.coordinator.ran(position, output, Some(counts))
                    }
                    Ok(Served::Selected(output)) => self.coordinator.selected(position, output),
                    Ok(Served::Refused { may_take_more }) => {
                        self.coordinator.refused(position, may_take_more)
                    }
                    Err(error) => self.abandon(position, error)?,
                }
            }
            Outcome::Delivered { file_idx, outcome } => {
                match (outcome, file_idx) {
                    (Err(error), Some(file_idx)) => self.skip(file_idx, error)?,
                    (outcome, _) => outcome?,
                }
                self.coordinator.delivered();
                thread.unused_files = self.pass.unused_files(&self.coordinator);
            }
            Outcome::Probed { bytes_per_second } => self.balance.probed(bytes_per_second),
        }
        Ok(())
    }

    fn abandon(&mut self, position: Position, error: Error) -> Result<()> {
        self.skip(position.file_idx, error)?;
        self.coordinator.abandon(position);
        Ok(())
    }

    /// Skips a file if that is allowed and the error is its fault. Otherwise it returns the error.
    fn skip(&mut self, file_idx: usize, error: Error) -> Result<()> {
        if !self.pass.dataset.may_skip_for(&error) {
            return Err(error);
        }
        if lock(&self.pass.seen_by_state).contains(&file_idx) {
            return Err(Error::SeenByState(error.to_string()));
        }
        self.coordinator.skip(file_idx, error.to_string())
    }
}
