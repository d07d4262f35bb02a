//! Captures a cut's survivors during a run, and decides whether they are worth keeping.
//!
//! Nothing is known of a cut beforehand. So every capture starts, and most are abandoned after a
//! few batches. The others cost little, since their values come from pages that are in use anyway.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};

use skirret_column::Selection;
use skirret_scan::{Fingerprint, Parts, SkimWriter, Speed};

use super::skims::{Description, MAX_BYTES};
use crate::encoding::append_to;
use crate::registry::AnyPartial;
use crate::{Batch, Partial, Result, Value};

/// A skim has at most this share of the rows of the next larger one. All the skims along a chain of
/// cuts are then no larger than their source.
const MAX_SHARE: f64 = 0.5;
/// The rows to capture before judging a cut. With fewer, its selectivity is too uncertain.
const ROWS_TO_JUDGE: u64 = 500;
const SECONDS_TO_UNPACK_A_BYTE: f64 = 1e-9;

/// A skim that is being captured from one cached range. The range's tasks share it.
pub(super) struct Capture {
    pub description: Description,
    pub parts: Parts,
    pub part_keys: Vec<Fingerprint>,
    /// The capture of the last filter before its own, if there is one.
    pub enclosing: Option<Arc<Capture>>,
    /// The share of the source's rows in the smallest existing skim that contains this one.
    pub enclosing_share: f64,
    pub budget: Arc<CaptureBudget>,
    pub counters: CaptureCounters,
}

/// The progress of a [`Capture`].
#[derive(Default)]
pub(super) struct CaptureCounters {
    num_seen: AtomicU64,
    num_rows: AtomicU64,
    /// The bytes that it has taken from the budget.
    spent: AtomicUsize,
    is_abandoned: AtomicBool,
}

/// Keeps a cached range's captures within [`MAX_BYTES`], and within as many rows as it has.
pub(super) struct CaptureBudget {
    least_row_bytes: usize,
    spent: AtomicUsize,
}

impl CaptureBudget {
    pub(super) fn new(num_rows: u64) -> Self {
        Self { least_row_bytes: MAX_BYTES / num_rows.max(1) as usize, spent: 0.into() }
    }
}

impl Capture {
    pub(super) fn start(self: &Arc<Self>) -> Partial {
        Box::new(Captured { capture: Arc::clone(self), writer: SkimWriter::default() })
    }

    fn is_abandoned(&self) -> bool {
        self.counters.is_abandoned.load(Relaxed)
    }

    fn abandon(&self) {
        self.counters.is_abandoned.store(true, Relaxed);
        self.budget.spent.fetch_sub(self.counters.spent.swap(0, Relaxed), Relaxed);
    }

    /// The share of the source's rows that have passed so far.
    fn share(&self) -> f64 {
        self.counters.num_rows.load(Relaxed) as f64
            / self.counters.num_seen.load(Relaxed).max(1) as f64
    }

    /// The share of the source's rows that a later run would read without this skim.
    fn share_without(&self) -> f64 {
        let mut enclosing =
            std::iter::successors(self.enclosing.as_ref(), |capture| capture.enclosing.as_ref());
        let nearest = enclosing.find(|capture| !capture.is_abandoned());
        nearest.map_or(1.0, |capture| capture.share()).min(self.enclosing_share)
    }

    fn is_selective(&self) -> bool {
        self.share() <= MAX_SHARE * self.share_without()
    }

    /// Ends a capture, given the `seconds` that its range took to run. Returns the skim, or None if
    /// it is unselective or slower to read than the time it saves. Finish enclosing captures first.
    pub(super) fn finish(partial: Partial, seconds: f64, store: Speed) -> Option<Finished> {
        let captured: Box<Captured> = (partial as Box<dyn Any>).downcast().expect("it is one");
        let Captured { capture, mut writer } = *captured;
        let seconds_saved = seconds * (capture.share_without() - capture.share());
        let mut contents = vec![(capture.description.entries_key(), writer.take_entries())];
        let parts = capture.parts.ids().map(|part| writer.take_part(part));
        contents.extend(capture.part_keys.iter().copied().zip(parts));
        let num_bytes = contents.iter().map(|(_, bytes)| bytes.len()).sum::<usize>() as f64;
        let seconds_to_read = store.seconds_per_object
            + num_bytes * (SECONDS_TO_UNPACK_A_BYTE + 1.0 / store.bytes_per_second);
        if capture.is_abandoned() || !capture.is_selective() || seconds_saved < seconds_to_read {
            capture.abandon();
            return None;
        }
        let num_rows = capture.counters.num_rows.load(Relaxed);
        let mut described = Vec::new();
        append_to(&mut described, &Description { num_rows, ..capture.description.clone() });
        Some(Finished {
            description: (capture.description.description_key(), described),
            contents,
            seconds_saved,
        })
    }
}

/// The keys and bytes of a skim that is worth storing.
pub(super) struct Finished {
    pub description: (Fingerprint, Vec<u8>),
    pub contents: Vec<(Fingerprint, Vec<u8>)>,
    pub seconds_saved: f64,
}

/// The rows that one task has captured.
/// It is updated and merged like any partial, but never encoded.
struct Captured {
    capture: Arc<Capture>,
    writer: SkimWriter,
}

impl AnyPartial for Captured {
    /// Appends the survivors.
    /// It reads pages that the plan may not need, so an error only abandons it.
    fn update(&mut self, batch: &mut Batch) -> Result<()> {
        let Capture { counters, budget, parts, .. } = &*self.capture;
        counters.num_seen.fetch_add(batch.num_entries as u64, Relaxed);
        let num_rows = counters.num_rows.fetch_add(batch.num_rows as u64, Relaxed);
        if num_rows > ROWS_TO_JUDGE && !self.capture.is_selective() {
            self.capture.abandon();
        }
        if self.capture.is_abandoned() || batch.num_rows == 0 {
            return Ok(());
        }
        let rows = Selection::Some(batch.arrays[0].clone());
        let entries = batch.source.entries_of(batch.first_row, &rows);
        let fits = self.writer.add(batch.reader, parts, &rows, &entries).is_ok_and(|num_bytes| {
            let cost = num_bytes.max(batch.num_rows * budget.least_row_bytes);
            counters.spent.fetch_add(cost, Relaxed);
            budget.spent.fetch_add(cost, Relaxed) + cost <= MAX_BYTES
        });
        if !fits {
            self.capture.abandon();
        }
        Ok(())
    }

    fn close(&mut self) {
        match self.capture.is_abandoned() {
            true => self.writer = SkimWriter::default(),
            false => self.writer.flush(),
        }
    }

    fn merge(&mut self, later: Partial) {
        let later: Box<Self> = (later as Box<dyn Any>).downcast().expect("it is of this capture");
        self.writer.append(later.writer);
        self.close();
    }

    fn finish(self: Box<Self>) -> Value {
        Value::None
    }

    fn row_bytes(&self) -> usize {
        0
    }

    fn encode(&self, _: &mut Vec<u8>) {
        unreachable!("it never leaves its cached range");
    }
}
