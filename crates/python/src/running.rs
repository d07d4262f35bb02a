//! Runs plans on this machine, with a look at Ctrl-C and with outputs to stream into.

use std::collections::BTreeMap;

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use skirret_frame::{Counts, Error, Partial, Progress, Settings, Sink, Snapshot, Take};

use crate::dataset::Dataset;
use crate::errors::{OrRaise, Raise, lock};
use crate::monitor::following;
use crate::output::Output;
use crate::plan::{Plan, Ran};
use crate::rewriter::Rewriter;

/// The attributes of Python's `RunSettings`.
#[derive(FromPyObject)]
pub(crate) struct RunSettings {
    threads: usize,
    first_slot: Option<u32>,
    keeps_order: bool,
    batch_entries: usize,
}

/// The attributes of Python's `Job`.
#[derive(FromPyObject)]
pub(crate) struct Job {
    plan: Py<Plan>,
    dataset: Py<Dataset>,
    outputs: Outputs,
    has_state: bool,
    input_id: Option<usize>,
    counts: Counts,
    skipped: BTreeMap<usize, String>,
}

#[derive(FromPyObject)]
struct Outputs(Vec<TableOutput>);

/// The attributes of Python's `TableOutput`.
#[derive(FromPyObject)]
struct TableOutput {
    action_idxs: Vec<usize>,
    rewriter: Py<Rewriter>,
    output: Py<Output>,
}

impl Sink for Outputs {
    fn write(
        &self,
        file_name: &str,
        partials: &mut [Partial],
        may_be_dropped: bool,
    ) -> Result<(), Error> {
        for TableOutput { action_idxs, rewriter, output } in &self.0 {
            let (&snapshot_idx, take_idxs) = action_idxs.split_first().expect("it has a Snapshot");
            let drain = |&idx: &usize| partials[idx].get::<Take>().expect("it is one").drain();
            let computed: Vec<_> = take_idxs.iter().map(drain).collect();
            let rows = std::mem::take(partials[snapshot_idx].get::<Snapshot>().expect("it is one"));
            let mut rewriter = lock(&rewriter.get().0);
            let mut first_row = 0;
            for slice in rows.slices {
                let own_rows = first_row..first_row + slice.len;
                first_row = own_rows.end;
                let computed =
                    computed.iter().map(|array| array.select(std::slice::from_ref(&own_rows)));
                let fields = rewriter.fields(&slice.arrays, &computed.collect::<Vec<_>>());
                let fields =
                    fields.map_err(|cause| Error::Schema { file: file_name.into(), cause })?;
                let written = output.get().with(|output| match may_be_dropped {
                    true => rewriter.hold(output, fields),
                    false => rewriter.append(output, &fields),
                });
                written.map_err(|error| Error::Host(error.into()))?;
            }
        }
        Ok(())
    }

    fn end_file(&self, is_good: bool, keep_going: &dyn Fn() -> bool) -> Result<(), Error> {
        self.0.iter().try_for_each(|TableOutput { rewriter, output, .. }| {
            let release =
                |output: &mut _| lock(&rewriter.get().0).release(output, is_good, keep_going);
            output.get().with(release).map_err(|error| Error::Host(error.into()))
        })
    }
}

/// Runs the jobs at the same time. Gives for each what it has computed, or its exception, or `None`
/// if another's failure has cancelled it.
///
/// Calls `report(entries, jobs_done)` now and then. An exception in it, or Ctrl-C, ends the run.
#[pyfunction]
pub(crate) fn run<'py>(
    py: Python<'py>,
    jobs: Vec<Job>,
    settings: RunSettings,
    report: Py<PyAny>,
) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let RunSettings { threads, first_slot, keeps_order, batch_entries } = settings;
    let settings = Settings { threads, first_slot, keeps_order, batch_entries };
    let report = |py: Python, it: Progress| report.call1(py, (it.entries, it.jobs)).map(drop);
    let outcomes = following(py, report, |keep_going| {
        let plans = jobs.iter().map(|job| (job.plan.get().plan.clone(), job.borrowed()));
        skirret_frame::run(plans.collect(), settings, &mut |progress| keep_going(progress))
    })?;
    let converted = |outcome: skirret_frame::Result<skirret_frame::Ran>| match outcome {
        Ok(ran) => Ran::from(ran).into_bound_py_any(py),
        Err(Error::Cancelled) => Ok(py.None().into_bound(py)),
        Err(error) => Ok(error.exception().into_value(py).into_bound(py).into_any()),
    };
    outcomes.or_raise()?.into_iter().map(converted).collect()
}

impl Job {
    fn borrowed(&self) -> skirret_frame::Job<'_> {
        skirret_frame::Job {
            dataset: &self.dataset.get().0,
            linker: &self.plan.get().linker,
            sink: (!self.outputs.0.is_empty()).then_some(&self.outputs as _),
            has_state: self.has_state,
            input_id: self.input_id,
            counts: self.counts.clone(),
            skipped: self.skipped.clone(),
        }
    }
}
