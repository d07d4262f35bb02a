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
        max_batch_entries: usize,
    ) -> Result<Vec<Partial>> {
        let mut partials: Vec<Partial> =
            self.actions.iter().map(|action| Partial::new(&action.kind)).collect();
        let (mut next, mut batch_entries, mut items) = (self.entries.start, FIRST_BATCH_ENTRIES, 0);
        while next < self.entries.end {
            let end = self.entries.end.min(next + batch_entries.min(max_batch_entries) as u64);
            let end = next + scanner.start_batch(next..end) as u64;
            // One huge entry should not shrink the batches for the rest of the task.
            items += (self.run_batch(scanner, next..end, 0, &mut partials)? as u64)
                .min(8 * TARGET_ITEMS);
            next = end;
            batch_entries =
                (TARGET_ITEMS * (next - self.entries.start) / items.max(1)).max(1) as usize;
        }
        Ok(partials)
    }

    /// Gives the length of the batch's longest array. The first `already_fed` outputs are left out.
    fn run_batch(
        &self,
        scanner: &mut Scanner,
        entries: Range<u64>,
        already_fed: usize,
        partials: &mut [Partial],
    ) -> Result<usize> {
        let (num_entries, mut fed, mut refusal) = (scanner.start_batch(entries.clone()), 0, Ok(()));
        let mut batch = Batch { scanner, num_entries, cancelled: self.cancelled };
        let outcome = self.bound.program.run(&mut batch, &mut |output: Output| {
            fed += 1;
            if fed > already_fed && refusal.is_ok() {
                refusal = partials[self.bound.action_idx_by_output[output.id.0]].add(
                    entries.start,
                    output.num_rows,
                    output.arrays,
                );
            }
        });
        let file = || scanner.table().file_name().to_owned();
        refusal.map_err(|reason| Error::Invalid(format!("{}: {reason}", file())))?;
        match outcome {
            Ok(longest) => Ok(longest),
            // Outputs come in a fixed order, so the halves carry on where the whole stopped.
            Err(Stop::TooManyItems | Stop::Input(ScanError::BatchTooLarge)) if num_entries > 1 => {
                let (middle, fed) = (entries.start.midpoint(entries.end), fed.max(already_fed));
                let first = self.run_batch(scanner, entries.start..middle, fed, partials)?;
                Ok(first + self.run_batch(scanner, middle..entries.end, fed, partials)?)
            }
            Err(Stop::TooManyItems) => {
                Err(Error::TooManyItems { file: file(), entry: entries.start })
            }
            Err(Stop::Fault(fault)) => {
                Err(Error::Fault { file: file(), entry: entries.start + fault.row as u64, fault })
            }
            Err(Stop::Input(ScanError::Cancelled)) => Err(Error::Cancelled),
            Err(Stop::Input(cause)) => Err(cause.into()),
        }
    }
}

struct Batch<'a> {
    scanner: &'a mut Scanner,
    num_entries: usize,
    cancelled: &'a AtomicBool,
}

impl Inputs for Batch<'_> {
    type Error = ScanError;

    fn num_entries(&self) -> usize {
        self.num_entries
    }

    fn check_cancelled(&self) -> skirret_scan::Result<()> {
        if self.cancelled.load(Ordering::Relaxed) { Err(ScanError::Cancelled) } else { Ok(()) }
    }

    fn numbers(&mut self, part: PartId, wanted: &Selection) -> skirret_scan::Result<Values> {
        self.scanner.numbers(part, wanted)
    }

    fn offsets(&mut self, part: PartId) -> skirret_scan::Result<Values> {
        self.scanner.offsets(part)
    }
}
