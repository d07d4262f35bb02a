//! `skirret serve`: a read-only HTTP server that also selects columns and events, and fills
//! histograms.
//!
//! The listening process only moves bytes. Whatever parses a file or a plan is a *job*, and runs in
//! a worker process, whose memory the kernel limits and which can be killed at any moment.

mod access_log;
mod body;
mod folder;
mod jobs;
mod listener;
mod metrics;
mod ranges;
mod routes;
mod worker;

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

pub use listener::serve;
pub use worker::work;

/// The settings of a server.
pub struct Config {
    pub folder: PathBuf,
    pub host: String,
    pub port: u16,
    /// Whether other hosts may connect without a token.
    pub is_public: bool,
    pub token: Option<String>,
    /// The PEM files for TLS. None for plain HTTP.
    pub certificate_and_key: Option<(PathBuf, PathBuf)>,
    /// How many jobs run at once.
    pub jobs: usize,
    /// The memory limit of each job.
    pub memory_bytes: u64,
    /// The time limit of each job.
    pub time: Duration,
    /// The command that starts a process which calls [`work`].
    pub worker_command: Vec<OsString>,
}
