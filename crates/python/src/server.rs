//! `skirret serve`, and the processes that run its jobs.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use pyo3::prelude::*;
use skirret_server::Config;

use crate::errors::invalid;

/// The attributes of Python's `Settings`.
#[derive(FromPyObject)]
pub(crate) struct Settings {
    folder: PathBuf,
    host: String,
    port: u16,
    is_public: bool,
    token: Option<String>,
    certificate_and_key: Option<(PathBuf, PathBuf)>,
    jobs: usize,
    memory_bytes: u64,
    seconds: f64,
    worker_command: Vec<OsString>,
}

/// Runs the server until SIGTERM or SIGINT. Calls `announce(url, is_loopback)` once it listens.
#[pyfunction]
pub(crate) fn serve(py: Python, settings: Settings, announce: Py<PyAny>) -> PyResult<()> {
    let config = Config {
        folder: settings.folder,
        host: settings.host,
        port: settings.port,
        is_public: settings.is_public,
        token: settings.token,
        certificate_and_key: settings.certificate_and_key,
        jobs: settings.jobs,
        memory_bytes: settings.memory_bytes,
        time: Duration::try_from_secs_f64(settings.seconds).map_err(invalid)?,
        worker_command: settings.worker_command,
    };
    let announce = |url: String, is_loopback| {
        _ = Python::attach(|py| announce.call1(py, (url, is_loopback)));
    };
    py.detach(|| skirret_server::serve(config, announce)).map_err(invalid)
}

/// Runs the main loop of one of the server's worker processes.
#[pyfunction]
pub(crate) fn work_for_server(py: Python) -> PyResult<()> {
    py.detach(skirret_server::work).map_err(invalid)
}
