//! The client's side of a run on a cluster. Python executes the tasks, which it gets as JSON.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use pyo3::prelude::*;
use skirret_frame::{Counts, Executor, Opened, Worker};

use crate::dataset::Dataset;
use crate::errors::{OrRaise, invalid, lock, parsed};
use crate::plan::{Plan, finished, to_python};

/// The one or two passes of a plan. Wraps [`skirret_frame::Passes`].
#[pyclass(frozen, module = "skirret._core")]
pub(crate) struct Passes {
    passes: Mutex<skirret_frame::Passes>,
    whole: Py<Plan>,
}

#[pymethods]
impl Passes {
    #[new]
    fn new(whole: Py<Plan>, dataset: &Dataset) -> PyResult<Self> {
        let passes = skirret_frame::Passes::new(whole.get().plan.clone(), &dataset.0).or_raise()?;
        Ok(Self { passes: passes.into(), whole })
    }

    fn plan(&self) -> Plan {
        Plan {
            plan: lock(&self.passes).plan().clone(),
            linker: Arc::clone(&self.whole.get().linker),
        }
    }

    /// Converts the `fraction` done of the current pass to that of the whole run.
    fn progress(&self, fraction: f64) -> f64 {
        let passes = lock(&self.passes);
        passes.progress() + passes.share_of_next() * fraction
    }

    fn preview<'py>(&self, py: Python<'py>, partials: &[u8]) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let partials = self.plan().decode(Some(partials))?;
        lock(&self.passes)
            .preview(partials)
            .or_raise()?
            .into_iter()
            .map(|value| to_python(py, value))
            .collect()
    }

    fn finish_one<'py>(
        &self,
        py: Python<'py>,
        partials: Option<&[u8]>,
        skipped: BTreeMap<usize, String>,
    ) -> PyResult<Option<Vec<Bound<'py, PyAny>>>> {
        let results = py.detach(|| {
            let partials = self.plan().decode(partials)?;
            lock(&self.passes).finish_one(partials, &skipped).or_raise()
        })?;
        results.map(|results| finished(py, results)).transpose()
    }
}

/// The scheduler of one pass. Wraps [`skirret_frame::Coordinator`], with a partition's index in
/// place of its partials.
#[pyclass(frozen, module = "skirret._core")]
pub(crate) struct Coordinator(Mutex<skirret_frame::Coordinator<usize>>);

#[pymethods]
impl Coordinator {
    #[new]
    fn new(
        plan: &Plan,
        dataset: &Dataset,
        num_partitions: usize,
        num_cores: usize,
        skipped: BTreeMap<usize, String>,
    ) -> PyResult<Self> {
        let executor = Executor::Cluster { num_partitions, num_cores };
        let coordinator =
            skirret_frame::Coordinator::on_cluster(&plan.plan, &dataset.0, executor, skipped);
        Ok(Self(coordinator.or_raise()?.into()))
    }

    fn next(&self) -> PyResult<Option<String>> {
        let task = lock(&self.0).next(Worker::default()).or_raise()?;
        task.map(|task| serde_json::to_string(&task).map_err(invalid)).transpose()
    }

    fn opened(&self, chain_idx: usize, file_idx: usize, num_entries: u64, is_checked: bool) {
        lock(&self.0).opened(
            chain_idx,
            file_idx,
            Some(Opened { num_entries, is_checked, splitter: None }),
        );
    }

    /// Reports that a partition has been run. `position` is JSON.
    fn ran(&self, position: &str, partition_idx: usize, counts: Counts) -> PyResult<()> {
        lock(&self.0).ran(parsed(position)?, partition_idx, Some(counts));
        Ok(())
    }

    fn delivered(&self) {
        lock(&self.0).delivered();
    }

    fn skip(&self, file_idx: usize, cause: String) -> PyResult<()> {
        lock(&self.0).skip(file_idx, cause).or_raise()
    }

    fn wants_checks(&self) -> bool {
        lock(&self.0).wants_checks()
    }

    fn is_finished(&self) -> bool {
        lock(&self.0).is_finished()
    }

    fn skipped(&self) -> BTreeMap<usize, String> {
        lock(&self.0).skipped().clone()
    }
}
