use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::prelude::*;
use skirret_frame::{Action, Error, NodeId, Progress, Settings};

use crate::errors::OrRaise;
use crate::{open_table, results};

/// The Defines and Filters of one frame. Nodes are numbers, and actions are JSON.
#[pyclass(frozen, module = "skirret._core")]
pub(crate) struct Graph {
    inner: Mutex<skirret_frame::Graph>,
    files: Vec<PathBuf>,
}

impl Graph {
    fn lock(&self) -> MutexGuard<'_, skirret_frame::Graph> {
        self.inner.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn book(&self, action: &str) -> Result<Action, Error> {
        let action = serde_json::from_str(action)
            .map_err(|cause| Error::Invalid(format!("bad action: {cause}")))?;
        self.lock().book(action)
    }
}

#[pymethods]
impl Graph {
    #[new]
    fn new(py: Python, table: String, files: Vec<PathBuf>, ignore_bounds: bool) -> PyResult<Self> {
        let first_file =
            files.first().ok_or_else(|| Error::Invalid("no files were given".into())).or_raise()?;
        let first_table = open_table(py, first_file.clone(), &table)?;
        Ok(Self {
            inner: Mutex::new(skirret_frame::Graph::new(table, first_table, ignore_bounds)),
            files,
        })
    }

    fn define(&self, parent: usize, name: &str, expression: &str) -> PyResult<usize> {
        Ok(self.lock().define(NodeId(parent), name, expression).or_raise()?.0)
    }

    fn filter(&self, parent: usize, expression: &str) -> PyResult<usize> {
        Ok(self.lock().filter(NodeId(parent), expression).or_raise()?.0)
    }

    fn check(&self, action: &str) -> PyResult<()> {
        self.book(action).map(drop).or_raise()
    }

    fn column_names(&self, node: usize) -> Vec<String> {
        self.lock().column_names(NodeId(node)).into_iter().map(String::from).collect()
    }

    /// Calls `report(entries, fraction)` now and then. An exception in it, or Ctrl-C, ends the run.
    fn run<'py>(
        &self,
        py: Python<'py>,
        actions: Vec<String>,
        threads: usize,
        batch_entries: usize,
        report: Py<PyAny>,
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let actions =
            actions.iter().map(|action| self.book(action)).collect::<Result<_, _>>().or_raise()?;
        let plan = self.lock().plan(actions);
        let mut interruption = Ok(());
        let mut monitor = |Progress { entries, fraction }| {
            interruption = Python::attach(|py| {
                py.check_signals()?;
                report.call1(py, (entries, fraction)).map(drop)
            });
            interruption.is_ok()
        };
        let settings = Settings { threads, batch_entries };
        let outcome = py.detach(|| skirret_frame::run(plan, &self.files, settings, &mut monitor));
        interruption?;
        outcome.or_raise()?.into_iter().map(|partial| results::to_python(py, partial)).collect()
    }
}
