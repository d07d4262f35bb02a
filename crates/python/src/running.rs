//! Runs plans on this machine, watching for Ctrl-C and streaming rows into outputs.

use std::collections::BTreeMap;

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use skirret_column::Array;
use skirret_frame::{
    Counts, Error, Partial, Progress, Settings, Sink, Snapshot, Take, Value, Watch,
};

use crate::arrays::Arrays;
use crate::dataset::Dataset;
use crate::errors::{OrRaise, Raise, lock};
use crate::monitor::following;
use crate::output::Output;
use crate::plan::{JobOutput, Plan, to_python};
use crate::rewriter::Rewriter;

/// The attributes of Python's `RunSettings`.
#[derive(FromPyObject)]
pub(crate) struct RunSettings {
    threads: usize,
    first_slot: Option<u32>,
    keeps_order: bool,
    batch_entries: usize,
    cached_range_entries: u64,
}

/// The attributes of Python's `Job`.
#[derive(FromPyObject)]
pub(crate) struct Job {
    plan: Py<Plan>,
    dataset: Py<Dataset>,
    outputs: Outputs,
    watch: Option<WatchFields>,
    has_state: bool,
    input_id: Option<usize>,
    counts: Counts,
    skipped: BTreeMap<usize, String>,
}

/// The attributes of Python's `Watch`.
#[derive(FromPyObject)]
struct WatchFields {
    periods: Vec<u64>,
    action_idxs: Vec<usize>,
    show: Py<PyAny>,
}

/// The attributes of Python's `Outputs`.
#[derive(FromPyObject)]
struct Outputs {
    tables: Vec<TableOutput>,
    running_folds: Vec<RunningFold>,
}

/// The attributes of Python's `RunningFold`.
#[derive(FromPyObject)]
struct RunningFold {
    /// The actions whose rows `consume` gets. Each is a `Take`.
    action_idxs: Vec<usize>,
    consume: Py<PyAny>,
}

/// Takes the rows out of the partials of some `Take` actions.
fn drained(partials: &mut [Partial], action_idxs: &[usize]) -> Vec<Array> {
    action_idxs.iter().map(|&idx| partials[idx].get::<Take>().expect("it is one").drain()).collect()
}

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
        for TableOutput { action_idxs, rewriter, output } in &self.tables {
            let (&snapshot_idx, take_idxs) = action_idxs.split_first().expect("it has a Snapshot");
            let computed = drained(partials, take_idxs);
            let rows = std::mem::take(partials[snapshot_idx].get::<Snapshot>().expect("it is one"));
            let mut rewriter = lock(&rewriter.get().0);
            let mut first_row = 0;
            for batch in rows.batches {
                let batch_rows = first_row..first_row + batch.len;
                first_row = batch_rows.end;
                let computed =
                    computed.iter().map(|array| array.select(std::slice::from_ref(&batch_rows)));
                let fields = rewriter.fields(&batch.arrays, &computed.collect::<Vec<_>>());
                let fields =
                    fields.map_err(|cause| Error::Schema { file: file_name.into(), cause })?;
                let written = output.get().with(|output| match may_be_dropped {
                    true => rewriter.hold(output, fields),
                    false => rewriter.append(output, &fields),
                });
                written.map_err(|error| Error::Host(error.into()))?;
            }
        }
        for RunningFold { action_idxs, consume } in &self.running_folds {
            let arrays = drained(partials, action_idxs);
            if !arrays[0].is_empty() {
                Python::attach(|py| consume.call1(py, (Arrays::of(arrays),)).map(drop))
                    .map_err(|error| Error::Host(error.into()))?;
            }
        }
        Ok(())
    }

    fn is_final(&self) -> bool {
        !self.running_folds.is_empty()
    }

    fn end_file(&self, is_good: bool, keep_going: &dyn Fn() -> bool) -> Result<(), Error> {
        self.tables.iter().try_for_each(|TableOutput { rewriter, output, .. }| {
            let release =
                |output: &mut _| lock(&rewriter.get().0).release(output, is_good, keep_going);
            output.get().with(release).map_err(|error| Error::Host(error.into()))
        })
    }
}

/// Runs the jobs concurrently. Returns for each its output, or its exception, or `None` if
/// another's failure has cancelled it.
///
/// Calls `report(entries, jobs_done)` now and then. An exception in that, or Ctrl-C, ends the run.
#[pyfunction]
pub(crate) fn run<'py>(
    py: Python<'py>,
    jobs: Vec<Job>,
    settings: RunSettings,
    report: Py<PyAny>,
) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let RunSettings { threads, first_slot, keeps_order, batch_entries, cached_range_entries } =
        settings;
    let settings =
        Settings { threads, first_slot, keeps_order, batch_entries, cached_range_entries };
    let report = |py: Python, progress: Progress| {
        report.call1(py, (progress.entries, progress.jobs)).map(drop)
    };
    let outcomes = following(py, report, |keep_going| {
        let shows: Vec<_> =
            jobs.iter().map(|job| |count, values| job.show(count, values)).collect();
        let plans = jobs.iter().zip(&shows);
        let plans = plans.map(|(job, show)| (job.plan.get().plan.clone(), job.borrowed(show)));
        skirret_frame::run(plans.collect(), settings, &mut |progress| keep_going(progress))
    })?;
    let converted = |outcome: skirret_frame::Result<skirret_frame::JobOutput>| match outcome {
        Ok(output) => JobOutput::from(output).into_bound_py_any(py),
        Err(Error::Cancelled) => Ok(py.None().into_bound(py)),
        Err(error) => Ok(error.exception().into_value(py).into_bound(py).into_any()),
    };
    outcomes.or_raise()?.into_iter().map(converted).collect()
}

impl Job {
    fn show(&self, num_entries: u64, values: Vec<Value>) -> Result<(), Error> {
        let Some(watch) = &self.watch else { return Ok(()) };
        let call = |py: Python| {
            let values = values.into_iter().map(|value| to_python(py, value));
            watch.show.call1(py, (num_entries, values.collect::<PyResult<Vec<_>>>()?)).map(drop)
        };
        Python::attach(call).map_err(|error| Error::Host(error.into()))
    }

    fn borrowed<'a>(
        &'a self,
        show: &'a (dyn Fn(u64, Vec<Value>) -> Result<(), Error> + Sync),
    ) -> skirret_frame::Job<'a> {
        let Outputs { tables, running_folds } = &self.outputs;
        let watch = |fields: &'a WatchFields| Watch {
            periods: &fields.periods,
            action_idxs: &fields.action_idxs,
            show,
        };
        skirret_frame::Job {
            dataset: &self.dataset.get().0,
            linker: &self.plan.get().linker,
            sink: (tables.len() + running_folds.len() > 0).then_some(&self.outputs as _),
            watch: self.watch.as_ref().map(watch),
            has_state: self.has_state,
            input_id: self.input_id,
            counts: self.counts.clone(),
            skipped: self.skipped.clone(),
        }
    }
}
