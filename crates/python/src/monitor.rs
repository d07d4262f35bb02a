//! Lets Python follow, and interrupt, work that runs without the GIL.

use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};

use pyo3::prelude::*;
use skirret_column::parallel::catching_panic;
use skirret_store::interruption::run_interruptibly;
use skirret_write::Monitor;

use crate::errors::{lock, panicked};

/// The time between checks for Ctrl-C. Each takes the GIL, which another thread may hold for
/// milliseconds.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(40);

/// Runs `work` with a monitor that calls `report(fraction)` now and then. An exception in that, or
/// Ctrl-C, makes the monitor return false, and is raised.
pub(crate) fn monitored<T: Send>(
    py: Python,
    report: &Py<PyAny>,
    work: impl FnOnce(Monitor) -> PyResult<T> + Send,
) -> PyResult<T> {
    watched(py, Some(report), work)
}

/// Runs `work` with a `keep_going` callback, which any thread may poll. Only this one sees Ctrl-C.
pub(crate) fn interruptible<T: Send>(
    py: Python,
    work: impl FnOnce(&(dyn Fn() -> bool + Sync)) -> PyResult<T> + Send,
) -> PyResult<T> {
    watched(py, None, |monitor| work(&|| monitor(0.0)))
}

/// Runs `work` without the GIL. Ctrl-C interrupts its waits for the network, but nothing else.
pub(crate) fn waiting<T: Send>(py: Python, work: impl FnOnce() -> T + Send) -> PyResult<T> {
    watched(py, None, |_| Ok(work()))
}

/// Like [`waiting`] if `is_remote`. Otherwise it only releases the GIL: a short call does not pay
/// for a thread.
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

/// What the threads of a [`following`] call share.
struct Shared<Progress> {
    exception: Option<PyErr>,
    latest: Option<Progress>,
    last_check: Instant,
}

/// Runs `work` with a monitor, to which any thread may tell its progress. This thread reports that
/// now and then, and looks for Ctrl-C. After an exception the monitor returns false.
pub(crate) fn following<Progress: Copy + Send, T: Send>(
    py: Python,
    report: impl Fn(Python, Progress) -> PyResult<()> + Sync,
    work: impl FnOnce(&(dyn Fn(Progress) -> bool + Sync)) -> T + Send,
) -> PyResult<T> {
    let state = Mutex::new(Shared { exception: None, latest: None, last_check: Instant::now() });
    let caller = thread::current().id();
    let keep_going = |progress: Option<Progress>| {
        let mut guard = lock(&state);
        let Shared { exception, latest, last_check } = &mut *guard;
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
        let Shared { exception, last_check, .. } = &mut *lock(&state);
        *exception = raised.err();
        *last_check = Instant::now();
        exception.is_none()
    };
    let monitor = |progress| keep_going(Some(progress));
    let outcome = py.detach(|| run_interruptibly(|| work(&monitor), || keep_going(None)));
    lock(&state).exception.take().map_or(Ok(outcome), Err)
}
