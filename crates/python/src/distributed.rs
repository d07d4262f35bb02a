//! A run in pieces, for a cluster. Plans travel as JSON, and partials as bytes.

use std::sync::Mutex;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use skirret_frame::code::Linker;
use skirret_frame::{Counts, Order, Partial, Plan, run_pass};

use crate::dataset::Dataset;
use crate::errors::{OrRaise, invalid, lock, parsed};
use crate::host::Host;
use crate::results;
use crate::running::{Outcome, RunSettings, Snapshot, hooked};

/// The partials, and how far the ranges have come.
type Computed = (Vec<u8>, Counts);

fn packed(partials: &[Partial]) -> Vec<u8> {
    postcard::to_stdvec(partials).expect("they are plain data")
}

fn unpacked(bytes: &[u8]) -> PyResult<Vec<Partial>> {
    postcard::from_bytes(bytes).map_err(invalid)
}

/// Those of neighbouring tasks, in their order.
#[pyfunction]
pub(crate) fn merge_partials(py: Python, all: Vec<PyBackedBytes>) -> PyResult<Vec<u8>> {
    py.detach(|| {
        let mut each = all.iter().map(|bytes| unpacked(bytes));
        let first = each.next().unwrap_or_else(|| Err(invalid("there is nothing to merge")))?;
        Ok(packed(
            &each.try_fold(first, |so_far, next| next.map(|next| Partial::merged(so_far, next)))?,
        ))
    })
}

/// The client's side of a run.
#[pyclass(frozen, module = "skirret._core")]
pub(crate) struct Passes(pub Mutex<skirret_frame::Passes>);

#[pymethods]
impl Passes {
    fn plan(&self) -> PyResult<String> {
        serde_json::to_string(lock(&self.0).plan()).map_err(invalid)
    }

    fn order(&self) -> PyResult<TaskOrder> {
        Order::new(lock(&self.0).plan()).map(TaskOrder).or_raise()
    }

    fn progress(&self) -> (f64, f64) {
        lock(&self.0).progress()
    }

    fn finish_one<'py>(
        &self,
        py: Python<'py>,
        partials: &[u8],
    ) -> PyResult<Option<Vec<Bound<'py, PyAny>>>> {
        let results =
            py.detach(|| unpacked(partials).map(|partials| lock(&self.0).finish_one(partials)))?;
        results.map(|results| results::all_to_python(py, results)).transpose()
    }
}

#[pyclass(frozen, module = "skirret._core")]
pub(crate) struct TaskOrder(Order);

#[pymethods]
impl TaskOrder {
    #[getter]
    fn numbers_entries(&self) -> bool {
        self.0.numbers_entries
    }

    #[getter]
    fn has_calls(&self) -> bool {
        self.0.has_calls
    }

    #[getter]
    fn columns(&self) -> Vec<String> {
        self.0.columns.clone()
    }

    #[getter]
    fn can_end_early(&self) -> bool {
        self.0.can_end_early()
    }

    fn is_done(&self, counts: Counts, entry: u64) -> bool {
        self.0.is_done(&counts, entry)
    }

    fn is_counting(&self, counts: Counts, entry: u64) -> bool {
        self.0.is_counting(&counts, entry)
    }
}

/// A worker's side of one pass. Its tasks share what is compiled.
#[pyclass(frozen, module = "skirret._core")]
pub(crate) struct Pass(Plan, Linker);

#[pymethods]
impl Pass {
    #[new]
    fn new(plan: &str, host: Py<PyAny>) -> PyResult<Self> {
        Ok(Self(parsed(plan)?, Linker::new(Host(host))))
    }

    fn run(
        &self,
        py: Python,
        dataset: &Dataset,
        mut counts: Counts,
        snapshots: Vec<Snapshot>,
        settings: RunSettings,
        report: Py<PyAny>,
    ) -> PyResult<Option<Outcome<Computed>>> {
        hooked(py, &snapshots, &report, |hooks| {
            let partials =
                run_pass(&self.0, &dataset.0, settings.with(&self.1), &mut counts, hooks)?;
            Ok((packed(&partials), counts))
        })
    }
}
