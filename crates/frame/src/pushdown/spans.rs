//! Asks a server about the spans of one file, each a little before its turn.

use std::mem;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use skirret_scan::{Fetcher, Operation, Pushdown, Refusal, Table};

use super::{Answered, RunRequest};
use crate::Counts;

/// Rows pay only if they take a good deal less than the pages that they stand for.
const SAVED_PER_SENT: u64 = 2;

#[derive(Default)]
enum Turn {
    #[default]
    ToCome,
    Prepared(Result<Answered, Refusal>),
    Had,
}

pub(crate) struct Spans {
    table: Arc<Table>,
    /// But for the entries and the counts.
    request: RunRequest,
    /// Within the file, and in order.
    spans: Vec<(Range<u64>, Mutex<Turn>)>,
    /// Of the pages that the plan needs, on average.
    bytes_per_entry: f64,
    fetcher: Arc<Fetcher>,
    cancelled: Arc<AtomicBool>,
}

impl Spans {
    pub(crate) fn new(
        (table, request): (Arc<Table>, RunRequest),
        spans: impl Iterator<Item = Range<u64>>,
        bytes_per_entry: f64,
        fetcher: Arc<Fetcher>,
        cancelled: Arc<AtomicBool>,
    ) -> Arc<Self> {
        let spans = spans.map(|span| (span, Mutex::default())).collect();
        Arc::new(Self { table, request, spans, bytes_per_entry, fetcher, cancelled })
    }

    /// What range reads would move for so many entries.
    pub(crate) fn stored_bytes(&self, num_entries: u64) -> u64 {
        (self.bytes_per_entry * num_entries as f64) as u64
    }

    /// For the span from `start` on. With `counts`, the next one depends on it and is not asked for yet.
    pub(crate) fn take(
        self: &Arc<Self>,
        start: u64,
        counts: Option<&Counts>,
    ) -> Result<Answered, Refusal> {
        let idx = self.spans.partition_point(|(span, _)| span.start < start);
        if counts.is_none() && idx + 1 < self.spans.len() {
            let spans = Arc::clone(self);
            self.fetcher.spawn(move || {
                let mut turn = spans.turn(idx + 1);
                if matches!(*turn, Turn::ToCome) {
                    *turn = Turn::Prepared(spans.ask(idx + 1, Counts::new()));
                }
            });
        }
        let turn = mem::replace(&mut *self.turn(idx), Turn::Had);
        match turn {
            Turn::Prepared(answer) => answer,
            _ => self.ask(idx, counts.cloned().unwrap_or_default()),
        }
    }

    fn turn(&self, idx: usize) -> MutexGuard<'_, Turn> {
        self.spans[idx].1.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn ask(&self, idx: usize, counts: Counts) -> Result<Answered, Refusal> {
        let (entries, insists) =
            (self.spans[idx].0.clone(), self.fetcher.pushdown == Pushdown::Always);
        let worthwhile = self.stored_bytes(entries.end - entries.start) / SAVED_PER_SENT;
        let most_bytes = (!insists).then_some(worthwhile);
        let request = RunRequest { entries, counts, most_bytes, ..self.request.clone() };
        let server =
            self.table.server().ok_or_else(|| Refusal::Other("the server has changed".into()))?;
        let mut answered = None;
        server.ask(
            Operation::Run,
            &serde_json::to_vec(&request).expect("it is plain data"),
            &|| insists && !self.cancelled.load(Relaxed),
            &mut |body| Answered::read(body, &request, &self.table).map(|own| answered = Some(own)),
        )?;
        Ok(answered.expect("it was read"))
    }
}
