//! Runs a bound plan over a range of entries of one file, batch by batch.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use skirret_column::{PartId, Selection, Values};
use skirret_expr::{Inputs, Output, Stop};
use skirret_scan::{Error as ScanError, Scanner};

use crate::bind::Bound;
use crate::{Action, Error, Partial, Result};

/// Batches are sized so that their longest array has about this many elements, which keeps the
/// arrays in use within the second-level cache.
const TARGET_ITEMS: u64 = 24_576;
/// The first batch is small, because nothing is known yet about the length of the lists.
const FIRST_BATCH_ENTRIES: usize = 256;

pub(crate) struct Task<'a> {
    pub bound: &'a Bound,
    pub actions: &'a [Action],
    pub entries: Range<u64>,
    pub cancelled: &'a AtomicBool,
}

impl Task<'_> {
    /// Gives one partial for each action.
    pub(crate) fn run(
        &self,
        scanner: &mut Scanner,
        mut max_batch_entries: usize,
    ) -> Result<Vec<Partial>> {
        loop {
            match self.attempt(scanner, max_batch_entries) {
                // The partials have seen a part of that batch, so the task starts over.
                Err(Error::TooManyItems { .. } | Error::Scan(ScanError::BatchTooLarge))
                    if max_batch_entries > 1 =>
                {
                    max_batch_entries = max_batch_entries.div_ceil(16);
                }
                outcome => return outcome,
            }
        }
    }

    fn attempt(&self, scanner: &mut Scanner, max_batch_entries: usize) -> Result<Vec<Partial>> {
        let mut partials: Vec<Partial> =
            self.actions.iter().map(|action| Partial::new(&action.kind)).collect();
        let (mut next, mut batch_entries) = (self.entries.start, FIRST_BATCH_ENTRIES);
        let mut items = 0;
        while next < self.entries.end {
            if self.cancelled.load(Ordering::Relaxed) {
                return Err(Error::Cancelled);
            }
            let end = self.entries.end.min(next + batch_entries.min(max_batch_entries) as u64);
            let num_entries = scanner.start_batch(next..end);
            let longest = self.run_batch(Batch { scanner, num_entries }, next, &mut partials)?;
            next += num_entries as u64;
            items += longest as u64;
            batch_entries =
                (TARGET_ITEMS * (next - self.entries.start) / items.max(1)).max(1) as usize;
        }
        Ok(partials)
    }

    fn run_batch(
        &self,
        mut batch: Batch,
        first_entry: u64,
        partials: &mut [Partial],
    ) -> Result<usize> {
        let mut refusal = Ok(());
        let outcome = self.bound.program.run(&mut batch, &mut |output: Output| {
            let partial = &mut partials[self.bound.action_idx_by_output[output.id.0]];
            if let Err(reason) = partial.add(output.num_rows, output.arrays) {
                refusal = Err(reason);
            }
        });
        let file = || batch.scanner.table().file_name().to_owned();
        refusal.map_err(|reason| Error::Invalid(format!("{}: {reason}", file())))?;
        outcome.map_err(|stop| match stop {
            Stop::Input(cause) => cause.into(),
            Stop::Fault(fault) => {
                Error::Fault { file: file(), entry: first_entry + fault.row as u64, fault }
            }
            Stop::TooManyItems => Error::TooManyItems { file: file(), entry: first_entry },
        })
    }
}

struct Batch<'a> {
    scanner: &'a mut Scanner,
    num_entries: usize,
}

impl Inputs for Batch<'_> {
    type Error = ScanError;

    fn num_entries(&self) -> usize {
        self.num_entries
    }

    fn numbers(&mut self, part: PartId, wanted: &Selection) -> skirret_scan::Result<Values> {
        self.scanner.numbers(part, wanted)
    }

    fn offsets(&mut self, part: PartId) -> skirret_scan::Result<Values> {
        self.scanner.offsets(part)
    }
}
