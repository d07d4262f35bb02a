//! Lets Python follow, and interrupt, work that runs without the GIL.

use std::time::{Duration, Instant};

use pyo3::prelude::*;

/// Looking for Ctrl-C takes the GIL, which another thread may hold for milliseconds.
pub(crate) const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// Runs `work` with a monitor that calls `report(fraction)` now and then. An exception in that, or
/// Ctrl-C, has the monitor say stop, and is raised.
pub(crate) fn monitored<T: Send>(
    py: Python,
    report: &Py<PyAny>,
    work: impl FnOnce(&mut dyn FnMut(f64) -> bool) -> PyResult<T> + Send,
) -> PyResult<T> {
    let (mut interruption, mut last_check) = (Ok(()), Instant::now());
    let mut monitor = |fraction: f64| {
        if interruption.is_ok() && last_check.elapsed() > SIGNAL_INTERVAL {
            interruption = Python::attach(|py| {
                py.check_signals()?;
                report.call1(py, (fraction,)).map(drop)
            });
            last_check = Instant::now();
        }
        interruption.is_ok()
    };
    let outcome = py.detach(|| work(&mut monitor));
    interruption.and(outcome)
}
