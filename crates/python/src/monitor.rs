//! Lets Python follow, and interrupt, work that runs without the GIL.

use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};

use pyo3::prelude::*;
use skirret_column::parallel::catching_panic;
use skirret_store::interruption::watching;
use skirret_write::Monitor;

use crate::errors::{lock, panicked};

/// Looking for Ctrl-C takes the GIL, which another thread may hold for milliseconds.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(40);

/// Runs `work` with a monitor that calls `report(fraction)` now and then. An exception in that, or
/// Ctrl-C, has the monitor say stop, and is raised.
pub(crate) fn monitored<T: Send>(
    py: Python,
    report: &Py<PyAny>,
    work: impl FnOnce(Monitor) -> PyResult<T> + Send,
) -> PyResult<T> {
    watched(py, Some(report), work)
}

/// Any thread may ask whether to keep going, but only this one sees Ctrl-C.
pub(crate) fn interruptible<T: Send>(
    py: Python,
    work: impl FnOnce(&(dyn Fn() -> bool + Sync)) -> PyResult<T> + Send,
) -> PyResult<T> {
    watched(py, None, |monitor| work(&|| monitor(0.0)))
}

/// For work that may wait for the network, and that Ctrl-C need not stop otherwise.
pub(crate) fn waiting<T: Send>(py: Python, work: impl FnOnce() -> T + Send) -> PyResult<T> {
    watched(py, None, |_| Ok(work()))
}

/// For calls that are too short to pay for a thread, unless they do go to a server.
pub(crate) fn waiting_if<T: Send>(
    py: Python,
    is_remote: bool,
    work: impl FnOnce() -> T + Send,
) -> PyResult<T> {
    if is_remote { waiting(py, work) } else { Ok(py.detach(work)) }
}

fn watched<T: Send>(
    py: Python,
    report: Option<&Py<PyAny>>,
    work: impl FnOnce(Monitor) -> PyResult<T> + Send,
) -> PyResult<T> {
    let report = |py: Python, fraction: f64| {
        report.map_or(Ok(()), |report| report.call1(py, (fraction,)).map(drop))
    };
    following(py, report, |monitor| catching_panic(|| work(monitor)))?.map_err(panicked)?
}

/// Runs `work` with a monitor, to which any thread may tell its progress. This thread reports that
/// now and then, and looks for Ctrl-C. After an exception the monitor says stop.
pub(crate) fn following<Progress: Copy + Send, T: Send>(
    py: Python,
    report: impl Fn(Python, Progress) -> PyResult<()> + Sync,
    work: impl FnOnce(&(dyn Fn(Progress) -> bool + Sync)) -> T + Send,
) -> PyResult<T> {
    let (state, caller) = (Mutex::new((None, None, Instant::now())), thread::current().id());
    let keep_going = |progress: Option<Progress>| {
        let mut guard = lock(&state);
        let (exception, latest, last_check) = &mut *guard;
        *latest = progress.or(*latest);
        let is_due = last_check.elapsed() > SIGNAL_INTERVAL && thread::current().id() == caller;
        if exception.is_some() || !is_due {
            return exception.is_none();
        }
        let latest = *latest;
        // The others must not wait while this one waits for the GIL.
        drop(guard);
        let raised = Python::attach(|py| {
            py.check_signals()?;
            latest.map_or(Ok(()), |progress| report(py, progress))
        });
        let (exception, _, last_check) = &mut *lock(&state);
        (*exception, *last_check) = (raised.err(), Instant::now());
        exception.is_none()
    };
    let monitor = |progress| keep_going(Some(progress));
    let outcome = py.detach(|| watching(|| work(&monitor), || keep_going(None)));
    lock(&state).0.take().map_or(Ok(outcome), Err)
}
