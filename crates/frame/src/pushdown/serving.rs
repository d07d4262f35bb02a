//! The server's side: from a request to the bytes of its answer.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use skirret_scan::{RowReader, Table};

use super::RunRequest;
use super::answer::{Answer, PackedSlice};
use crate::code::Linker;
use crate::{
    ActionKind, Dataset, Drain, Error, Files, Hooks, Member, Partial, Progress, Settings, Skips,
    Window, run_pass,
};

const MOST_BATCH_ENTRIES: usize = 4096;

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

/// Counts the bytes of the rows that will be sent.
struct Budget {
    spent: AtomicU64,
    wanted: u64,
    allowed: u64,
}

impl Budget {
    fn spend(&self, num_bytes: usize) -> Result<(), Declined> {
        match self.spent.fetch_add(num_bytes as u64, Relaxed) + num_bytes as u64 {
            spent if spent > self.wanted => Err(Declined::NotWorthIt),
            spent if spent > self.allowed => Err(Declined::OverLimit(format!(
                "the rows take more than the limit of {} bytes",
                self.allowed
            ))),
            _ => Ok(()),
        }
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
        let budget = Budget { spent: AtomicU64::new(0), wanted, allowed: limits.row_bytes };
        let mut answer = self.run(&table, limits.threads, &budget, keep_going)?;
        for (action, partial) in self.plan.actions.iter().zip(&answer.partials) {
            let mut slices = Vec::new();
            if let (ActionKind::Entries { stored }, Partial::Entries(entries)) =
                (&action.kind, partial)
            {
                let mut reader = RowReader::new(&table, stored.iter())?;
                reader.read(&entries.runs, limits.threads, &|_| keep_going(), |slice| {
                    budget.spend(slice.arrays.iter().map(|array| array.num_bytes()).sum())?;
                    slices.push(PackedSlice::of(slice));
                    Ok::<_, Declined>(())
                })?;
            }
            answer.stored.push(slices);
        }
        answer.encode().map_err(|cause| Error::Invalid(cause.to_string()).into())
    }

    fn run(
        &self,
        table: &Arc<Table>,
        threads: usize,
        budget: &Budget,
        keep_going: &dyn Fn() -> bool,
    ) -> Result<Answer, Declined> {
        let Self { first_entry, ref entries, .. } = *self;
        let parts = table.num_entries().max(1);
        let window =
            Window { first_entry, start: entries.start, end: entries.end, parts, spacing: 0 };
        let member =
            Member { table: self.table.clone(), sample: self.sample.clone(), ..Member::default() };
        let files = Files::of_table(Arc::clone(table), member, Some(window));
        let settings = Settings {
            // It has no host, and so could not run users' code even if some came through.
            linker: &Linker::default(),
            threads,
            first_slot: None,
            keeps_order: false,
            batch_entries: self.batch_entries.unwrap_or(usize::MAX).min(MOST_BATCH_ENTRIES),
        };
        let weigh: Drain = &|_, partials, _| {
            budget
                .spend(partials.iter().map(Partial::row_bytes).sum())
                .map_err(|_| Error::Cancelled)
        };
        let has_rows = self.plan.actions.iter().any(|action| action.kind.has_rows());
        let (mut counts, mut num_entries) = (self.counts.clone(), 0);
        let monitor = &mut |Progress { entries, .. }| {
            num_entries = entries;
            keep_going()
        };
        let hooks = Hooks { monitor, warn: &drop, drain: has_rows.then_some(weigh) };
        let dataset = Dataset::new(files, Vec::new(), Skips::Nothing)?;
        let partials = run_pass(&self.plan, &dataset, settings, &mut counts, hooks);
        budget.spend(0)?;
        Ok(Answer { partials: partials?, num_entries, counts, stored: Vec::new() })
    }
}
