use std::path::PathBuf;
use std::sync::Mutex;

use pyo3::prelude::*;
use skirret_frame::{Action, Error, NodeId, Progress, Settings};
use skirret_scan::File;

use crate::errors::{OrRaise, lock};
use crate::results;

/// The Defines and Filters of one frame. Nodes are numbers, and actions are JSON.
#[pyclass(frozen, module = "skirret._core")]
pub(crate) struct Graph {
    inner: Mutex<skirret_frame::Graph>,
    files: Vec<PathBuf>,
}

impl Graph {
    fn book(&self, action: &str) -> Result<Action, Error> {
        let action = serde_json::from_str(action)
            .map_err(|cause| Error::Invalid(format!("bad action: {cause}")))?;
        lock(&self.inner).book(action)
    }
}

#[pymethods]
impl Graph {
    #[new]
    fn new(py: Python, table: String, files: Vec<PathBuf>, ignore_bounds: bool) -> PyResult<Self> {
        let first_file =
            files.first().ok_or_else(|| Error::Invalid("no files were given".into())).or_raise()?;
        let first_table = py.detach(|| File::open(first_file)?.table(&table)).or_raise()?;
        Ok(Self {
            inner: Mutex::new(skirret_frame::Graph::new(table, first_table, ignore_bounds)),
            files,
        })
    }

    fn define(&self, parent: usize, name: &str, expression: &str) -> PyResult<usize> {
        Ok(lock(&self.inner).define(NodeId(parent), name, expression).or_raise()?.0)
    }

    fn filter(&self, parent: usize, expression: &str) -> PyResult<usize> {
        Ok(lock(&self.inner).filter(NodeId(parent), expression).or_raise()?.0)
    }

    fn check(&self, action: &str) -> PyResult<()> {
        self.book(action).map(drop).or_raise()
    }

    fn column_names(&self, node: usize) -> Vec<String> {
        lock(&self.inner).column_names(NodeId(node)).into_iter().map(String::from).collect()
    }

    /// Gives each action's result, and any warnings.
    ///
    /// Calls `report(entries, fraction)` now and then. An exception in it, or Ctrl-C, ends the run.
    fn run<'py>(
        &self,
        py: Python<'py>,
        actions: Vec<String>,
        threads: usize,
        batch_entries: usize,
        report: Py<PyAny>,
    ) -> PyResult<(Vec<Bound<'py, PyAny>>, Vec<String>)> {
        let actions =
            actions.iter().map(|action| self.book(action)).collect::<Result<_, _>>().or_raise()?;
        let plan = lock(&self.inner).plan(actions);
        let mut interruption = Ok(());
        let mut monitor = |Progress { entries, fraction }| {
            interruption = Python::attach(|py| {
                py.check_signals()?;
                report.call1(py, (entries, fraction)).map(drop)
            });
            interruption.is_ok()
        };
        let settings = Settings { threads, batch_entries };
        let warnings = Mutex::new(Vec::new());
        let warn = |warning| lock(&warnings).push(warning);
        let outcome =
            py.detach(|| skirret_frame::run(plan, &self.files, settings, &mut monitor, &warn));
        interruption?;
        let results =
            outcome.or_raise()?.into_iter().map(|partial| results::to_python(py, partial));
        Ok((results.collect::<PyResult<_>>()?, lock(&warnings).clone()))
    }
}
