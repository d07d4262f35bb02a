//! Runs a bound plan over a range of entries of one file, batch by batch.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use skirret_column::{Buffer, PartId, Selection, Values};
use skirret_expr::{Inputs, Output, Stop};
use skirret_scan::{Error as ScanError, Scanner};

use crate::bind::Bound;
use crate::code::Calls;
use crate::outline::Outline;
use crate::ranges::{Counts, Ranges};
use crate::view::{Part, View};
use crate::{Error, Partial, Result};

/// Batches are sized so that their longest array has about this many elements, which keeps the
/// arrays in use within the second-level cache.
const TARGET_ITEMS: u64 = 24_576;
/// The first batch is small, because nothing is known yet about the length of the lists.
const FIRST_BATCH_ENTRIES: usize = 256;

/// How large batches are.
#[derive(Clone, Copy)]
pub(crate) struct Pace {
    first_entries: usize,
    most_entries: usize,
    target_items: u64,
}

impl Pace {
    /// A call of a Python function takes tens of microseconds, which is worth leaving the cache for.
    pub(crate) const PYTHON_FACTOR: usize = 16;

    pub(crate) fn new(most_entries: usize, calls_python: bool) -> Self {
        let factor = if calls_python { Self::PYTHON_FACTOR } else { 1 };
        Self {
            first_entries: FIRST_BATCH_ENTRIES * factor * factor,
            most_entries: most_entries.saturating_mul(factor),
            target_items: TARGET_ITEMS * factor as u64,
        }
    }
}

/// Some entries that lie in one file of the chain, and in one of each friend.
pub(crate) struct Stretch {
    pub view: View,
    pub bound: Arc<Bound>,
    /// Numbered within the data set, where a pass needs that, and else within the file.
    pub entries: Range<u64>,
    /// Likewise, the first entry of each of the view's tables.
    pub table_starts: Vec<u64>,
    /// The `rdfentry_` of each, if the table holds only what a server has selected.
    pub entry_numbers: Option<Vec<u64>>,
}

pub(crate) struct Task<'a> {
    pub outline: &'a Outline<'a>,
    pub stretch: &'a Stretch,
    /// One for each of the view's tables.
    pub scanners: &'a mut [Scanner],
    /// One for each action.
    pub partials: &'a mut [Partial],
    pub ranges: &'a Ranges,
    pub counts: &'a mut Counts,
    pub slot: u32,
    pub cancelled: &'a AtomicBool,
}

impl Task<'_> {
    /// Gives the entry at which it stopped.
    pub(crate) fn run(&mut self, entries: Range<u64>, pace: Pace) -> Result<u64> {
        let (mut next, mut batch_entries, mut items) = (entries.start, pace.first_entries, 0);
        while next < entries.end && !self.ranges.are_done(self.counts, next) {
            let end = entries.end.min(next + batch_entries.min(pace.most_entries) as u64);
            let end = self.start_batch(next..end);
            // One huge entry should not shrink the batches for the rest of the task.
            items += (self.run_batch(next..end, 0, &mut Calls::default())? as u64)
                .min(8 * pace.target_items);
            next = end;
            batch_entries =
                (pace.target_items * (next - entries.start) / items.max(1)).max(1) as usize;
        }
        Ok(next)
    }

    /// Gives the batch's end, which is sooner where a section of some table ends.
    fn start_batch(&mut self, entries: Range<u64>) -> u64 {
        let scanners = self.scanners.iter_mut().zip(&self.stretch.table_starts);
        scanners.fold(entries.end, |end, (scanner, start)| {
            entries.start + scanner.start_batch(entries.start - start..end - start) as u64
        })
    }

    /// Gives the length of the batch's longest array. The first `already_fed` outputs are left out.
    fn run_batch(
        &mut self,
        entries: Range<u64>,
        already_fed: usize,
        calls: &mut Calls,
    ) -> Result<usize> {
        if self.ranges.are_done(self.counts, entries.start) {
            return Ok(0);
        }
        self.start_batch(entries.clone());
        let Self {
            stretch: Stretch { bound, view, table_starts, .. },
            ranges,
            slot,
            cancelled,
            ..
        } = *self;
        let (first_in_file, mut fed, mut refusal) = (entries.start - table_starts[0], 0, Ok(()));
        let mut batch = Batch {
            outline: self.outline,
            stretch: self.stretch,
            calls,
            scanners: self.scanners,
            entries: entries.clone(),
            slot,
            cancelled,
            ranges,
            counts_before: self.counts,
            counts_after: Counts::new(),
        };
        let outcome = bound.program.run(&mut batch, &mut |output: Output| {
            fed += 1;
            if fed > already_fed && refusal.is_ok() {
                let partial = &mut self.partials[bound.action_idx_by_output[output.id.0]];
                refusal = partial.add(first_in_file, output.num_rows, output.arrays);
            }
        });
        let (counts, file) = (batch.counts_after, || view.file_name().to_owned());
        refusal.map_err(|reason| Error::Invalid(format!("{}: {reason}", file())))?;
        let halves_may_do = match &outcome {
            Err(Stop::TooManyItems | Stop::Input(Error::Scan(ScanError::BatchTooLarge))) => true,
            // The run may be over before the entry with the fault.
            Err(Stop::Fault(_) | Stop::Input(Error::Call { .. })) => ranges.can_end_early(),
            _ => false,
        };
        match outcome {
            Ok(longest) => {
                self.counts.extend(counts);
                Ok(longest)
            }
            // Outputs come in a fixed order, so the halves carry on where the whole stopped.
            Err(_) if halves_may_do && entries.end - entries.start > 1 => {
                let (middle, fed) = (entries.start.midpoint(entries.end), fed.max(already_fed));
                Ok(self.run_batch(entries.start..middle, fed, calls)?
                    + self.run_batch(middle..entries.end, fed, calls)?)
            }
            Err(Stop::TooManyItems) => {
                Err(Error::TooManyItems { file: file(), entry: first_in_file })
            }
            Err(Stop::Fault(fault)) => {
                Err(Error::Fault { file: file(), entry: first_in_file + fault.row as u64, fault })
            }
            Err(Stop::Input(Error::Scan(ScanError::Cancelled))) => Err(Error::Cancelled),
            Err(Stop::Input(cause)) => Err(cause),
        }
    }
}

struct Batch<'a> {
    outline: &'a Outline<'a>,
    stretch: &'a Stretch,
    calls: &'a mut Calls,
    scanners: &'a mut [Scanner],
    entries: Range<u64>,
    slot: u32,
    cancelled: &'a AtomicBool,
    ranges: &'a Ranges,
    counts_before: &'a Counts,
    counts_after: Counts,
}

impl Inputs for Batch<'_> {
    type Error = Error;

    fn num_entries(&self) -> usize {
        (self.entries.end - self.entries.start) as usize
    }

    fn check_cancelled(&self) -> Result<()> {
        if self.cancelled.load(Ordering::Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    fn numbers(&mut self, part: PartId, wanted: &Selection) -> Result<Values> {
        let entry = |idx| {
            let own = self.entries.start + wanted.position(idx) as u64;
            self.stretch.entry_numbers.as_ref().map_or(own, |numbers| numbers[own as usize])
        };
        match Part::of(part) {
            Part::Entry => Ok(Buffer::collect((0..wanted.len()).map(entry)).into()),
            Part::Slot => Ok(Buffer::filled(wanted.len(), self.slot).into()),
            Part::Stored(table_idx, part) => Ok(self.scanners[table_idx].numbers(part, wanted)?),
        }
    }

    fn offsets(&mut self, part: PartId) -> Result<Values> {
        let Part::Stored(table_idx, part) = Part::of(part) else { unreachable!("it is no list") };
        Ok(self.scanners[table_idx].offsets(part)?)
    }

    fn call(
        &mut self,
        number: usize,
        entries: &Selection,
        arrays: &[Values],
    ) -> Result<Vec<Values>> {
        let Stretch { bound, view, table_starts, .. } = self.stretch;
        let place = (view.file_name(), self.entries.start - table_starts[0], entries);
        self.calls.make((self.outline, number, &bound.call_sites[number]), place, arrays)
    }

    fn count(&mut self, cut: usize, num_rows: usize) -> u64 {
        let before = self.ranges.count(cut, self.counts_before, self.entries.start);
        self.counts_after.insert(cut, before + num_rows as u64);
        before
    }
}
