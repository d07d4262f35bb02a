//! Counts requests, and renders the counts for Prometheus.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The name and the help text of each counter.
const COUNTERS: [(&str, &str); 3] = [
    ("requests_total", "Requests that have ended."),
    ("sent_bytes_total", "The bytes of their answers' bodies."),
    ("request_seconds_total", "The time that they took."),
];

/// The value of each of the [`COUNTERS`].
type Totals = [f64; COUNTERS.len()];

/// The totals of finished requests, by their kind and their status.
#[derive(Default)]
pub(crate) struct Metrics(Mutex<BTreeMap<(&'static str, u16), Totals>>);

impl Metrics {
    fn totals(&self) -> MutexGuard<'_, BTreeMap<(&'static str, u16), Totals>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Counts one finished request.
    pub(crate) fn record(&self, kind: &'static str, status: u16, bytes_sent: u64, seconds: f64) {
        let increments = [1.0, bytes_sent as f64, seconds];
        let mut by_label = self.totals();
        let totals = by_label.entry((kind, status)).or_default();
        for (total, increment) in totals.iter_mut().zip(increments) {
            *total += increment;
        }
    }

    /// Renders Prometheus's text format. Each gauge is a name, a help text and a value.
    pub(crate) fn render(&self, gauges: &[(&str, &str, usize)]) -> String {
        let head = |name, help, kind| {
            format!("# HELP skirret_{name} {help}\n# TYPE skirret_{name} {kind}\n")
        };
        let mut text = String::new();
        let by_label = self.totals();
        for (idx, (name, help)) in COUNTERS.into_iter().enumerate() {
            text += &head(name, help, "counter");
            for ((kind, status), totals) in &*by_label {
                let total = totals[idx];
                _ = writeln!(text, "skirret_{name}{{kind=\"{kind}\",status=\"{status}\"}} {total}");
            }
        }
        for &(name, help, value) in gauges {
            _ = writeln!(text, "{}skirret_{name} {value}", head(name, help, "gauge"));
        }
        text
    }
}
