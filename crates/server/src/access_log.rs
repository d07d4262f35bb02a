//! The access log.

use std::io::{self, Write};
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Instant;

use chrono::{SecondsFormat, Utc};

use crate::metrics::Metrics;

/// The status of a request whose client hung up first, as in nginx's logs.
const CLIENT_LEFT: u16 = 499;

/// One request's line in the access log. Dropping it writes the line and updates the metrics.
pub(crate) struct LogEntry {
    metrics: Arc<Metrics>,
    started: Instant,
    peer: IpAddr,
    /// The method and the path, without the query, which may hold a secret.
    request: String,
    kind: &'static str,
    pub status: u16,
    pub bytes_sent: u64,
}

impl LogEntry {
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

impl Drop for LogEntry {
    fn drop(&mut self) {
        let Self { peer, request, kind, status, bytes_sent, .. } = &*self;
        let seconds = self.started.elapsed().as_secs_f64();
        self.metrics.record(kind, *status, *bytes_sent, seconds);
        let time = Utc::now().to_rfc3339_opts(SecondsFormat::Millis, true);
        let line = format!("{time} {peer} {request:?} {kind} {status} {bytes_sent} {seconds:.3}\n");
        // A log that nobody reads any more is no cause to stop serving.
        _ = io::stderr().write_all(line.as_bytes());
    }
}
