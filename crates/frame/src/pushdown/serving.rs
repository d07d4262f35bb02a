//! The server's side: from a stranger's request to the bytes of its answer.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use skirret_scan::Table;

use super::{Answer, RunRequest};
use crate::code::Linker;
use crate::passes::automatic_axes;
use crate::plan::Node;
use crate::{
    Action, Code, Dataset, Error, Files, Input, Job, Member, PIECE_ENTRIES, Partial, Partition,
    Plan, Ran, Settings, Sink, Skips, Step, run,
};

const MOST_BATCH_ENTRIES: usize = 4096;
/// Numbers of entries are added to each other.
const MOST_ENTRIES: u64 = 1 << 62;

#[derive(Clone, Copy)]
pub struct Limits {
    pub threads: usize,
    /// Of all the histograms together.
    pub bins: usize,
    pub row_bytes: u64,
}

#[derive(Debug)]
pub enum Declined {
    /// No client of ours would have sent it.
    Malformed(String),
    OverLimit(String),
    /// The rows take more than the client wants.
    NotWorthIt,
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
    /// `table` is the one that it names. `keep_going` is asked many times a second.
    pub fn answer(
        &self,
        table: Arc<Table>,
        limits: Limits,
        keep_going: &(dyn Fn() -> bool + Sync),
    ) -> Result<Vec<u8>, Declined> {
        self.vet(table.num_entries(), limits.bins)?;
        let wanted = self.most_bytes.unwrap_or(u64::MAX);
        let budget = Budget::new(wanted.min(limits.row_bytes));
        let answer = self.run(&table, limits.threads, &budget, keep_going);
        match budget.spent.into_inner() {
            spent if spent > wanted => Err(Declined::NotWorthIt),
            spent if spent > limits.row_bytes => Err(Declined::OverLimit(format!(
                "the rows take more than the limit of {} bytes",
                limits.row_bytes
            ))),
            _ => answer?
                .encode(&self.plan.actions)
                .map_err(|cause| Error::Invalid(cause.to_string()).into()),
        }
    }

    /// Computes the answer, at a server or in its place.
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
        // It has no host, and so could not run users' code even if some came through.
        let linker = Linker::default();
        let sink = self.plan.has_rows().then_some(budget as &dyn Sink);
        let job = Job { sink, counts: self.counts.clone(), ..Job::new(&dataset, &linker) };
        let batch_entries = self.batch_entries.unwrap_or(usize::MAX).min(MOST_BATCH_ENTRIES);
        let settings = Settings {
            threads,
            first_slot: None,
            keeps_order: false,
            batch_entries,
            piece_entries: PIECE_ENTRIES,
        };
        let mut outcomes =
            run(vec![(Plan::clone(&self.plan), job)], settings, &mut |_| keep_going())?;
        let Ran { num_entries, counts, partials, .. } = outcomes.remove(0)?;
        Ok(Answer { num_entries, counts, partials })
    }

    /// Checks all that booking has made sure of in our own plans.
    fn vet(&self, num_entries: u64, most_bins: usize) -> Result<(), Declined> {
        let Self { plan, entries, .. } = self;
        let are_inside = entries.start <= entries.end && entries.end <= num_entries;
        require(are_inside, "the entries lie outside the table")?;
        let mut numbers = self.counts.values().chain([&self.first_entry]);
        require(numbers.all(|&number| number < MOST_ENTRIES), "a count of entries is too large")?;
        plan.nodes.iter().enumerate().try_for_each(|(idx, node)| vet_node(idx, node))?;
        plan.actions.iter().try_for_each(|action| vet_action(action, plan.nodes.len()))?;
        match plan.num_bins() {
            bins if bins > most_bins => Err(Declined::OverLimit(format!(
                "the histograms have {bins} bins, and the limit is {most_bins}"
            ))),
            _ => Ok(()),
        }
    }
}

fn require(holds: bool, problem: &str) -> Result<(), Declined> {
    if holds { Ok(()) } else { Err(Declined::Malformed(problem.into())) }
}

fn vet_node(idx: usize, Node { parent, step }: &Node) -> Result<(), Declined> {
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

fn vet_action(action: &Action, num_steps: usize) -> Result<(), Declined> {
    require(action.node.0 <= num_steps, "an action has no step")?;
    require(!matches!(action.kind.input(), Input::Nested(None)), "a take has no type")?;
    require(automatic_axes(action).is_empty(), "an axis lacks its limits")?;
    action.check().map_err(|cause| Declined::Malformed(cause.to_string()))
}
