//! The server's side: validates an untrusted request, runs it, and encodes the answer.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use skirret_scan::Table;

use super::{Answer, RunRequest};
use crate::code::Linker;
use crate::passes::automatic_axes;
use crate::plan::Node;
use crate::{
    Action, CACHED_RANGE_ENTRIES, Code, Dataset, Error, Files, Input, Job, JobOutput, Member,
    Partial, Partition, Plan, Settings, Sink, Skips, Step, run,
};

const MAX_BATCH_ENTRIES: usize = 4096;
/// The limit on a request's entry numbers, so that their sums cannot overflow.
const MAX_ENTRIES: u64 = 1 << 62;

/// The resources that a server allows one request.
#[derive(Clone, Copy)]
pub struct Limits {
    pub threads: usize,
    /// The bins of all the histograms together.
    pub bins: usize,
    pub row_bytes: u64,
}

/// Why a server has not answered a request.
#[derive(Debug)]
pub enum Declined {
    /// The request is invalid: no client of ours would have sent it.
    Malformed(String),
    OverLimit(String),
    /// The rows take more than the client wants.
    TooManyRows,
    Failed(Error),
}

impl<E: Into<Error>> From<E> for Declined {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

/// Counts the bytes of the rows that will be sent, and ends the run once they are too many.
pub(crate) struct Budget {
    spent: AtomicU64,
    limit: u64,
}

impl Budget {
    pub(crate) fn new(limit: u64) -> Self {
        Self { spent: AtomicU64::new(0), limit }
    }
}

impl Sink for Budget {
    fn write(&self, _: &str, partials: &mut [Partial], _: bool) -> crate::Result<()> {
        let num_bytes = partials.iter().map(|partial| partial.row_bytes() as u64).sum();
        let spent = self.spent.fetch_add(num_bytes, Relaxed) + num_bytes;
        if spent > self.limit { Err(Error::Cancelled) } else { Ok(()) }
    }

    fn end_file(&self, _: bool, _: &dyn Fn() -> bool) -> crate::Result<()> {
        Ok(())
    }
}

impl RunRequest {
    /// Validates and runs the request on `table`, the one that it names, and returns the encoded
    /// answer. `keep_going` is polled many times a second.
    pub fn answer(
        &self,
        table: Arc<Table>,
        limits: Limits,
        keep_going: &(dyn Fn() -> bool + Sync),
    ) -> Result<Vec<u8>, Declined> {
        self.validate(table.num_entries(), limits.bins)?;
        let client_limit = self.most_bytes.unwrap_or(u64::MAX);
        let budget = Budget::new(client_limit.min(limits.row_bytes));
        let answer = self.run(&table, limits.threads, &budget, keep_going);
        match budget.spent.into_inner() {
            spent if spent > client_limit => Err(Declined::TooManyRows),
            spent if spent > limits.row_bytes => Err(Declined::OverLimit(format!(
                "the rows take more than the limit of {} bytes",
                limits.row_bytes
            ))),
            _ => answer?
                .encode(&self.plan.actions)
                .map_err(|cause| Error::Invalid(cause.to_string()).into()),
        }
    }

    /// Computes the answer, at a server or locally in its place.
    pub(crate) fn run(
        &self,
        table: &Arc<Table>,
        threads: usize,
        budget: &Budget,
        keep_going: &dyn Fn() -> bool,
    ) -> crate::Result<Answer> {
        let partition = Partition {
            first_entry: self.first_entry,
            ..Partition::exact(self.entries.clone(), table.num_entries())
        };
        let member = Member {
            given_name: Some(self.file_name.clone()),
            table: self.table.clone(),
            sample: self.sample.clone(),
            ..Member::default()
        };
        let files = Files::of_table(Arc::clone(table), member, Some(partition));
        let dataset = Dataset::new(files, Vec::new(), Skips::Nothing)?;
        // Without a host, users' code cannot run even if some got past validation.
        let linker = Linker::default();
        let sink = self.plan.has_rows().then_some(budget as &dyn Sink);
        let job = Job { sink, counts: self.counts.clone(), ..Job::new(&dataset, &linker) };
        let batch_entries = self.batch_entries.unwrap_or(usize::MAX).min(MAX_BATCH_ENTRIES);
        let settings = Settings {
            threads,
            first_slot: None,
            keeps_order: false,
            batch_entries,
            cached_range_entries: CACHED_RANGE_ENTRIES,
        };
        let mut outcomes =
            run(vec![(Plan::clone(&self.plan), job)], settings, &mut |_| keep_going())?;
        let JobOutput { num_entries, counts, partials, .. } = outcomes.remove(0)?;
        Ok(Answer { num_entries, counts, partials })
    }

    /// Checks everything that booking guarantees in our own plans, and the limit on bins.
    fn validate(&self, num_entries: u64, max_bins: usize) -> Result<(), Declined> {
        let Self { plan, entries, .. } = self;
        let are_inside = entries.start <= entries.end && entries.end <= num_entries;
        require(are_inside, "the entries lie outside the table")?;
        let mut numbers = self.counts.values().chain([&self.first_entry]);
        require(numbers.all(|&number| number < MAX_ENTRIES), "a count of entries is too large")?;
        plan.nodes.iter().enumerate().try_for_each(|(idx, node)| validate_node(idx, node))?;
        plan.actions.iter().try_for_each(|action| validate_action(action, plan.nodes.len()))?;
        match plan.num_bins() {
            bins if bins > max_bins => Err(Declined::OverLimit(format!(
                "the histograms have {bins} bins, and the limit is {max_bins}"
            ))),
            _ => Ok(()),
        }
    }
}

fn require(holds: bool, problem: &str) -> Result<(), Declined> {
    if holds { Ok(()) } else { Err(Declined::Malformed(problem.into())) }
}

fn validate_node(idx: usize, Node { parent, step }: &Node) -> Result<(), Declined> {
    require(parent.0 <= idx, "a step comes before its parent")?;
    let is_built_in = step.code().is_none_or(Code::is_built_in);
    require(is_built_in, "a server runs no C++ or Python, only the built-in language")?;
    match step {
        Step::Range { begin, end, stride } => {
            require(begin <= end && *stride > 0, "a range is backwards, or has no stride")
        }
        _ => Ok(()),
    }
}

fn validate_action(action: &Action, num_steps: usize) -> Result<(), Declined> {
    require(action.node.0 <= num_steps, "an action has no step")?;
    require(!matches!(action.kind.input(), Input::Nested(None)), "a take has no type")?;
    require(automatic_axes(action).is_empty(), "an axis lacks its limits")?;
    action.check().map_err(|cause| Declined::Malformed(cause.to_string()))
}
