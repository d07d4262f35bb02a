//! Captures the survivors of a cut while a piece runs, and decides whether they are worth keeping.
//!
//! Nothing is known of a cut beforehand. So every capture starts, and most are abandoned after a few
//! batches. The others cost little, since their values come from pages that are in use anyway.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};

use skirret_column::Selection;
use skirret_scan::{Fingerprint, Parts, SkimWriter, Speed};

use super::skims::{Description, MOST_BYTES};
use crate::encoding::append_to;
use crate::registry::AnyPartial;
use crate::{Batch, Partial, Result, Value};

/// A skim has at most this share of the rows of the next larger one. All the skims along a chain of
/// cuts are then no larger than their source.
const MOST_SHARE: f64 = 0.5;
/// With fewer rows, a share is too uncertain to abandon a capture for.
const ROWS_TO_JUDGE: u64 = 500;
const SECONDS_TO_UNPACK_A_BYTE: f64 = 1e-9;

/// One skim that is being captured from one piece.
pub(super) struct Capture {
    pub description: Description,
    pub parts: Parts,
    pub part_items: Vec<Fingerprint>,
    /// The capture of the last filter before its own, if there is one.
    pub enclosing: Option<Arc<Capture>>,
    /// The share of the source's rows in the smallest skim that exists and has all of its own.
    pub enclosing_share: f64,
    pub allowance: Arc<Allowance>,
    pub tally: Tally,
}

#[derive(Default)]
pub(super) struct Tally {
    num_seen: AtomicU64,
    num_rows: AtomicU64,
    /// Its part of the allowance.
    spent: AtomicUsize,
    is_abandoned: AtomicBool,
}

/// Keeps all the captures of a piece within [`MOST_BYTES`], and within as many rows as it has.
pub(super) struct Allowance {
    least_row_bytes: usize,
    spent: AtomicUsize,
}

impl Allowance {
    pub(super) fn new(num_rows: u64) -> Self {
        Self { least_row_bytes: MOST_BYTES / num_rows.max(1) as usize, spent: 0.into() }
    }
}

impl Capture {
    pub(super) fn start(self: &Arc<Self>) -> Partial {
        Box::new(Captured { capture: Arc::clone(self), writer: SkimWriter::default() })
    }

    fn is_abandoned(&self) -> bool {
        self.tally.is_abandoned.load(Relaxed)
    }

    fn abandon(&self) {
        self.tally.is_abandoned.store(true, Relaxed);
        self.allowance.spent.fetch_sub(self.tally.spent.swap(0, Relaxed), Relaxed);
    }

    /// The share of the source's rows that have passed so far.
    fn share(&self) -> f64 {
        self.tally.num_rows.load(Relaxed) as f64 / self.tally.num_seen.load(Relaxed).max(1) as f64
    }

    /// The share of the source's rows that a later run would read without this skim.
    fn share_without(&self) -> f64 {
        let mut enclosing =
            std::iter::successors(self.enclosing.as_ref(), |it| it.enclosing.as_ref());
        let nearest = enclosing.find(|capture| !capture.is_abandoned());
        nearest.map_or(1.0, |capture| capture.share()).min(self.enclosing_share)
    }

    fn is_selective(&self) -> bool {
        self.share() <= MOST_SHARE * self.share_without()
    }

    /// The items to store, and the seconds that they would save of the `seconds` that the piece has
    /// taken. None if reading them would take longer than that. Enclosing captures go first.
    pub(super) fn finish(partial: Partial, seconds: f64, store: Speed) -> Option<Finished> {
        let captured: Box<Captured> = (partial as Box<dyn Any>).downcast().expect("it is one");
        let Captured { capture, mut writer } = *captured;
        let seconds_saved = seconds * (capture.share_without() - capture.share());
        let mut contents = vec![(capture.description.entries_item(), writer.take_entries())];
        let parts = capture.parts.ids().map(|part| writer.take_part(part));
        contents.extend(capture.part_items.iter().copied().zip(parts));
        let num_bytes = contents.iter().map(|(_, bytes)| bytes.len()).sum::<usize>() as f64;
        let seconds_to_read = store.seconds_per_object
            + num_bytes * (SECONDS_TO_UNPACK_A_BYTE + 1.0 / store.bytes_per_second);
        if capture.is_abandoned() || !capture.is_selective() || seconds_saved < seconds_to_read {
            capture.abandon();
            return None;
        }
        let num_rows = capture.tally.num_rows.load(Relaxed);
        let mut described = Vec::new();
        append_to(&mut described, &Description { num_rows, ..capture.description.clone() });
        Some(Finished {
            description: (capture.description.own_item(), described),
            contents,
            seconds_saved,
        })
    }
}

/// The items of a skim that is worth keeping.
pub(super) struct Finished {
    pub description: (Fingerprint, Vec<u8>),
    pub contents: Vec<(Fingerprint, Vec<u8>)>,
    pub seconds_saved: f64,
}

/// What one task has captured. It is fed and merged like any partial, but never leaves its piece.
struct Captured {
    capture: Arc<Capture>,
    writer: SkimWriter,
}

impl AnyPartial for Captured {
    /// It reads pages that the plan may not need, so an error only abandons it.
    fn update(&mut self, batch: &mut Batch) -> Result<()> {
        let Capture { tally, allowance, parts, .. } = &*self.capture;
        tally.num_seen.fetch_add(batch.num_entries as u64, Relaxed);
        let num_rows = tally.num_rows.fetch_add(batch.num_rows as u64, Relaxed);
        if num_rows > ROWS_TO_JUDGE && !self.capture.is_selective() {
            self.capture.abandon();
        }
        if self.capture.is_abandoned() || batch.num_rows == 0 {
            return Ok(());
        }
        let rows = Selection::Some(batch.arrays[0].clone());
        let entries = batch.source.entries_of(batch.first_row, &rows);
        let fits = self.writer.add(batch.reader, parts, &rows, &entries).is_ok_and(|num_bytes| {
            let cost = num_bytes.max(batch.num_rows * allowance.least_row_bytes);
            tally.spent.fetch_add(cost, Relaxed);
            allowance.spent.fetch_add(cost, Relaxed) + cost <= MOST_BYTES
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
        unreachable!("it never leaves its piece");
    }
}
