//! Runs a bound plan over some rows of a source, batch by batch.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use skirret_column::{Buffer, PartId, Selection, Values};
use skirret_expr::{Inputs, Output, Stop};
use skirret_histogram::BinMemo;
use skirret_scan::{Error as ScanError, Reader, Source};

use crate::actions::histogram;
use crate::bind::{BoundPlan, Consumer};
use crate::code::{CallRows, Calls, Role};
use crate::coordinator::{Counts, RangeSteps};
use crate::physical::PhysicalPlan;
use crate::view::Part;
use crate::{Batch, Error, NodeId, Partial, Result};

/// Batches are sized so that their longest array has about this many elements, which keeps the
/// arrays in use within the second-level cache.
const TARGET_ITEMS: u64 = 24_576;
/// The first batch is small, because nothing is known yet about the length of the lists.
const FIRST_BATCH_ENTRIES: usize = 256;
/// A call of a Python function takes tens of microseconds, which is worth leaving the cache for.
const PYTHON_FACTOR: usize = 16;

/// The limits on the size of a batch.
#[derive(Clone, Copy)]
pub(crate) struct BatchSize {
    first_entries: usize,
    pub max_entries: usize,
    target_items: u64,
}

impl BatchSize {
    pub(crate) fn new(max_entries: usize, physical: &PhysicalPlan) -> Self {
        let factor = if physical.calls_python() { PYTHON_FACTOR } else { 1 };
        Self {
            first_entries: FIRST_BATCH_ENTRIES * factor * factor,
            max_entries: max_entries.saturating_mul(factor),
            target_items: TARGET_ITEMS * factor as u64,
        }
    }
}

/// One task's loop over the batches of a source, for one analysis.
pub(crate) struct Batches<'a> {
    pub physical: &'a PhysicalPlan,
    pub bound: &'a BoundPlan,
    pub source: &'a dyn Source,
    pub reader: &'a mut dyn Reader,
    /// The number in the data set of the file's first entry.
    pub first_entry: u64,
    /// One partial for each action.
    pub partials: &'a mut [Partial],
    pub range_steps: &'a RangeSteps,
    pub counts: &'a mut Counts,
    pub slot: u32,
    pub cancelled: &'a AtomicBool,
    /// Whether users' own code has been given any entry.
    pub has_called: bool,
    pub per_sample: &'a mut PerSample,
    /// Whether to release the reader's pages after each batch.
    pub drops_pages: bool,
}

/// The memoised call of each `DefinePerSample` for the current file.
pub(crate) type PerSample = BTreeMap<NodeId, Calls>;

impl Batches<'_> {
    /// Runs the plan on `rows`.
    /// Returns the row at which it stopped: before the end if a Range ends.
    pub(crate) fn run(&mut self, rows: Range<u64>, size: BatchSize) -> Result<u64> {
        let mut next = rows.start;
        let mut batch_entries = size.first_entries;
        let mut items = 0;
        self.reader.expect_until(rows.end);
        while next < rows.end && !self.is_past_ranges(next) {
            let end = rows.end.min(next + batch_entries.min(size.max_entries) as u64);
            let end = next + self.reader.start_batch(next..end) as u64;
            let longest = self.run_batch(next..end, 0, &mut Calls::default())?;
            if self.drops_pages {
                self.reader.take_pages();
            }
            // One huge entry should not shrink the batches for the rest of the task.
            items += (longest as u64).min(8 * size.target_items);
            next = end;
            batch_entries =
                (size.target_items * (next - rows.start) / items.max(1)).max(1) as usize;
        }
        Ok(next)
    }

    fn is_past_ranges(&self, row: u64) -> bool {
        self.range_steps.are_done(self.counts, self.first_entry + row)
    }

    /// Runs the reader's current batch, and returns the length of its longest array. It skips the
    /// first `already_delivered` outputs, which an earlier attempt has handled.
    fn run_batch(
        &mut self,
        rows: Range<u64>,
        already_delivered: usize,
        calls: &mut Calls,
    ) -> Result<usize> {
        let bound = self.bound;
        let source = self.source;
        let mut inputs = BatchInputs {
            batches: self,
            rows: rows.clone(),
            calls,
            counts_after: Counts::new(),
            derived: BinMemo::default(),
            num_delivered: 0,
            already_delivered,
        };
        let outcome = bound.program.run(&mut inputs);
        let BatchInputs { counts_after, num_delivered, .. } = inputs;
        let may_retry_in_halves = match &outcome {
            Err(Stop::TooManyItems | Stop::Input(Error::Scan(ScanError::BatchTooLarge))) => true,
            // The run may be over before the entry with the fault.
            Err(Stop::Fault(_) | Stop::Input(Error::Call { .. })) => {
                self.range_steps.can_end_early() && calls.can_be_repeated()
            }
            _ => false,
        };
        let file = || source.name().to_owned();
        match outcome {
            Ok(longest) => {
                self.counts.extend(counts_after);
                Ok(longest)
            }
            // Outputs come in a fixed order, so the halves carry on where the whole stopped.
            Err(_) if may_retry_in_halves && rows.end - rows.start > 1 => {
                let middle = rows.start.midpoint(rows.end);
                let mut longest = 0;
                for half in [rows.start..middle, middle..rows.end] {
                    if !self.is_past_ranges(half.start) {
                        self.reader.start_batch(half.clone());
                        longest +=
                            self.run_batch(half, num_delivered.max(already_delivered), calls)?;
                    }
                }
                Ok(longest)
            }
            Err(Stop::TooManyItems) => {
                Err(Error::TooManyItems { file: file(), entry: source.entry_of(rows.start) })
            }
            Err(Stop::Fault(fault)) => {
                let entry = source.entry_of(rows.start + fault.row as u64);
                Err(Error::Fault { file: file(), entry, fault })
            }
            Err(Stop::Input(Error::Scan(ScanError::Cancelled))) => Err(Error::Cancelled),
            Err(Stop::Input(cause)) => Err(cause),
        }
    }
}

/// Connects a program to the reader, the calls and the partials, for one batch.
struct BatchInputs<'a, 'b> {
    batches: &'a mut Batches<'b>,
    rows: Range<u64>,
    calls: &'a mut Calls,
    counts_after: Counts,
    derived: BinMemo,
    num_delivered: usize,
    already_delivered: usize,
}

impl BatchInputs<'_, '_> {
    /// Returns how many entries a Range has seen before this batch.
    fn count_before(&self, cut: usize) -> u64 {
        let Batches { range_steps, counts, first_entry, .. } = &*self.batches;
        range_steps.count(cut, counts, first_entry + self.rows.start)
    }
}

impl Inputs for BatchInputs<'_, '_> {
    type Error = Error;

    fn num_entries(&self) -> usize {
        (self.rows.end - self.rows.start) as usize
    }

    fn check_cancelled(&self) -> Result<()> {
        if self.batches.cancelled.load(Ordering::Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    fn numbers(&mut self, part: PartId, selection: &Selection) -> Result<Values> {
        let Batches { source, reader, first_entry, slot, .. } = self.batches;
        match Part::of(part) {
            Part::Entry => {
                let mut entries = source.entries_of(self.rows.start, selection);
                entries.iter_mut().for_each(|entry| *entry += *first_entry);
                Ok(entries.into())
            }
            Part::Slot => Ok(Buffer::filled(selection.len(), *slot).into()),
            Part::Stored(part) => Ok(reader.numbers(part, selection)?),
        }
    }

    fn offsets(&mut self, part: PartId) -> Result<Values> {
        let Part::Stored(part) = Part::of(part) else { unreachable!("it is no list") };
        Ok(self.batches.reader.offsets(part)?)
    }

    fn call(
        &mut self,
        number: usize,
        entries: &Selection,
        arrays: &[Values],
    ) -> Result<Vec<Values>> {
        self.batches.has_called |= !entries.is_empty();
        let Batches { physical, bound, source, .. } = *self.batches;
        let site = &bound.call_sites[number];
        let rows = CallRows { source, first_row: self.rows.start, selection: entries };
        match &site.role {
            // Every batch calls as if for the file's first row, and so gets the memoised result.
            Role::Column { per_sample: Some(node), .. } => {
                let calls = self.batches.per_sample.entry(*node).or_default();
                calls.make(physical, 0, site, CallRows { first_row: 0, ..rows }, arrays)
            }
            Role::Column { .. } => self.calls.make(physical, number, site, rows, arrays),
            Role::Loop { range_steps, .. } => {
                let state = |&(cut, [begin, end, stride]): &(_, [u64; 3])| {
                    Values::from(&[self.count_before(cut), begin, end, stride][..])
                };
                let arrays: Vec<_> =
                    arrays.iter().cloned().chain(range_steps.iter().map(state)).collect();
                self.calls.make(physical, number, site, rows, &arrays)
            }
        }
    }

    fn count(&mut self, cut: usize, num_rows: usize) -> u64 {
        let before = self.count_before(cut);
        self.counts_after.insert(cut, before + num_rows as u64);
        before
    }

    fn deliver(&mut self, Output { id, num_rows, arrays }: Output) -> Result<()> {
        if self.num_delivered >= self.already_delivered {
            let num_entries = self.num_entries();
            let Batches { bound, source, reader, partials, .. } = self.batches;
            let first_row = self.rows.start;
            let mut batch = Batch {
                num_rows,
                arrays,
                num_entries,
                first_row,
                source: *source,
                reader: *reader,
                derived: &mut self.derived,
            };
            match bound.consumers[id.0] {
                Consumer::One(action_idx) => partials[action_idx].update(&mut batch)?,
                Consumer::Together(action_idxs) => {
                    let partials = partials.get_disjoint_mut(action_idxs).expect("they differ");
                    histogram::update_together(partials, &mut batch);
                }
            }
        }
        self.num_delivered += 1;
        Ok(())
    }
}
