//! `skirret serve`: a read-only HTTP server that also selects columns and events, and fills histograms.
//!
//! The process that listens only moves bytes. Whatever parses a file or a plan is a *job*, and runs in
//! a worker process, which the kernel holds to its memory and which can be killed at any moment.

mod body;
mod folder;
mod jobs;
mod listener;
mod ranges;
mod routes;
mod visits;
mod worker;

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

pub use listener::serve;
pub use worker::work;

pub struct Config {
    pub folder: PathBuf,
    pub host: String,
    pub port: u16,
    /// Whether other hosts may come without a token.
    pub is_public: bool,
    pub token: Option<String>,
    /// PEM files.
    pub certificate_and_key: Option<(PathBuf, PathBuf)>,
    /// How many run at once.
    pub jobs: usize,
    /// For each job, as is the time.
    pub memory_bytes: u64,
    pub time: Duration,
    /// It starts a process that calls [`work`].
    pub worker_command: Vec<OsString>,
}
