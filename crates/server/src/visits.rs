//! The access log, and the metrics.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::io::{self, Write as _};
use std::net::IpAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use chrono::{SecondsFormat, Utc};

/// As in nginx's logs.
const CLIENT_LEFT: u16 = 499;

/// Requests, bytes and seconds.
type Totals = [f64; 3];

/// By the kind of request, and the status.
#[derive(Default)]
pub(crate) struct Metrics(Mutex<BTreeMap<(&'static str, u16), Totals>>);

impl Metrics {
    fn totals(&self) -> MutexGuard<'_, BTreeMap<(&'static str, u16), Totals>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// In Prometheus's text format. Each gauge has its name, its meaning and its value.
    pub(crate) fn render(&self, gauges: &[(&str, &str, usize)]) -> String {
        const COUNTERS: [(&str, &str); 3] = [
            ("requests_total", "Requests that have ended."),
            ("sent_bytes_total", "The bytes of their answers' bodies."),
            ("request_seconds_total", "The time that they took."),
        ];
        let head = |name, help, kind| {
            format!("# HELP skirret_{name} {help}\n# TYPE skirret_{name} {kind}\n")
        };
        let (mut text, totals) = (String::new(), self.totals());
        for (idx, (name, help)) in COUNTERS.into_iter().enumerate() {
            text += &head(name, help, "counter");
            for ((kind, status), own) in &*totals {
                _ = writeln!(
                    text,
                    "skirret_{name}{{kind=\"{kind}\",status=\"{status}\"}} {}",
                    own[idx]
                );
            }
        }
        for &(name, help, value) in gauges {
            _ = writeln!(text, "{}skirret_{name} {value}", head(name, help, "gauge"));
        }
        text
    }
}

/// One request. It is logged and counted when this is dropped.
pub(crate) struct Visit {
    metrics: Arc<Metrics>,
    started: Instant,
    peer: IpAddr,
    /// The method and the path. A query may hold a secret.
    request: String,
    kind: &'static str,
    pub status: u16,
    pub bytes_sent: u64,
}

impl Visit {
    pub(crate) fn new(
        metrics: Arc<Metrics>,
        peer: IpAddr,
        request: String,
        kind: &'static str,
    ) -> Self {
        Self {
            metrics,
            started: Instant::now(),
            peer,
            request,
            kind,
            status: CLIENT_LEFT,
            bytes_sent: 0,
        }
    }
}

impl Drop for Visit {
    fn drop(&mut self) {
        let Self { peer, request, kind, status, bytes_sent, .. } = &*self;
        let seconds = self.started.elapsed().as_secs_f64();
        let own = [1.0, *bytes_sent as f64, seconds];
        for (total, own) in
            self.metrics.totals().entry((kind, *status)).or_default().iter_mut().zip(own)
        {
            *total += own;
        }
        let time = Utc::now().to_rfc3339_opts(SecondsFormat::Millis, true);
        let line = format!("{time} {peer} {request:?} {kind} {status} {bytes_sent} {seconds:.3}\n");
        // A log that nobody reads any more is no cause to stop serving.
        _ = io::stderr().write_all(line.as_bytes());
    }
}
