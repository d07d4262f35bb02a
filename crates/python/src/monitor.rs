//! Lets Python follow, and interrupt, work that runs without the GIL.

use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};

use pyo3::prelude::*;
use skirret_column::parallel::catching_panic;
use skirret_write::Monitor;

use crate::errors::{lock, panicked};

/// Looking for Ctrl-C takes the GIL, which another thread may hold for milliseconds.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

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

fn watched<T: Send>(
    py: Python,
    report: Option<&Py<PyAny>>,
    work: impl FnOnce(Monitor) -> PyResult<T> + Send,
) -> PyResult<T> {
    let (state, caller) = (Mutex::new((Ok(()), Instant::now())), thread::current().id());
    let monitor = |fraction: f64| {
        let (interruption, last_check) = &mut *lock(&state);
        let is_due = last_check.elapsed() > SIGNAL_INTERVAL && thread::current().id() == caller;
        if interruption.is_ok() && is_due {
            *interruption = Python::attach(|py| {
                py.check_signals()?;
                report.map_or(Ok(()), |report| report.call1(py, (fraction,)).map(drop))
            });
            *last_check = Instant::now();
        }
        interruption.is_ok()
    };
    let outcome = py.detach(|| catching_panic(|| work(&monitor))).map_err(panicked).flatten();
    std::mem::replace(&mut lock(&state).0, Ok(())).and(outcome)
}
