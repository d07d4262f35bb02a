//! What a run of the frame needs of Python: a look at Ctrl-C, and outputs to stream into.

use std::sync::Mutex;

use pyo3::prelude::*;
use skirret_frame::code::Linker;
use skirret_frame::{Drain, Error, Hooks, Progress, Settings};

use crate::errors::{OrRaise, lock};
use crate::monitor::following;
use crate::output::Output;
use crate::rewriter::Rewriter;

/// It streams a range of the results into an output.
pub(crate) type Snapshot = (usize, usize, Py<Rewriter>, Py<Output>);
/// What was computed, any warnings, and the number of entries.
pub(crate) type Outcome<T> = (T, Vec<String>, u64);

#[derive(FromPyObject)]
pub(crate) struct RunSettings {
    threads: usize,
    first_slot: Option<u32>,
    keeps_order: bool,
    batch_entries: usize,
}

impl RunSettings {
    pub(crate) fn with<'a>(&self, linker: &'a Linker) -> Settings<'a> {
        let Self { threads, first_slot, keeps_order, batch_entries } = *self;
        Settings { linker, threads, first_slot, keeps_order, batch_entries }
    }
}

/// It gives nothing if the run must start again, without a file that turned out to be bad.
///
/// Calls `report(entries, fraction)` now and then. An exception in it, or Ctrl-C, ends the run.
pub(crate) fn hooked<T: Send>(
    py: Python,
    snapshots: &[Snapshot],
    report: &Py<PyAny>,
    run: impl FnOnce(Hooks) -> skirret_frame::Result<T> + Send,
) -> PyResult<Option<Outcome<T>>> {
    let (warnings, failure) = (Mutex::new(Vec::new()), Mutex::new(Ok(())));
    let warn = |warning| lock(&warnings).push(warning);
    let drain: Drain = &|table, partials, keep_going| {
        snapshots.iter().try_for_each(|(start, end, rewriter, output)| {
            let partials = &mut partials[*start..*end];
            match rewriter.get().drain(output.get(), table, partials, &|_| keep_going()) {
                Ok(of_input) => Ok(of_input?),
                Err(error) => Err(Error::Cancelled).inspect_err(|_| *lock(&failure) = Err(error)),
            }
        })
    };
    let drain = Some(drain).filter(|_| !snapshots.is_empty());
    let report = |py: Python, progress: (u64, f64)| report.call1(py, progress).map(drop);
    let (outcome, num_entries) = following(py, report, |keep_going| {
        let mut num_entries = 0;
        let mut monitor = |Progress { entries, fraction }| {
            num_entries = entries;
            keep_going((entries, fraction))
        };
        (run(Hooks { monitor: &mut monitor, warn: &warn, drain }), num_entries)
    })?;
    std::mem::replace(&mut *lock(&failure), Ok(()))?;
    if let Err(Error::Restart) = outcome {
        return Ok(None);
    }
    Ok(Some((outcome.or_raise()?, lock(&warnings).clone(), num_entries)))
}
