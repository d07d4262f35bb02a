use std::collections::HashMap;
use std::mem;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use pyo3::prelude::*;
use skirret_column::Type;
use skirret_frame::{Action, Drain, Error, Files, NodeId, Progress, Settings};

use crate::access::Access;
use crate::errors::{OrRaise, invalid, lock};
use crate::output::Output;
use crate::results;
use crate::rewriter::{Rewriter, WantedColumn};
use crate::table::Table;

/// The Defines and Filters of one frame. Nodes are numbers, and actions are JSON.
#[pyclass(frozen, module = "skirret._core")]
pub(crate) struct Graph {
    inner: Mutex<skirret_frame::Graph>,
    files: Arc<Files>,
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
    fn new(
        py: Python,
        table: String,
        paths: Vec<PathBuf>,
        ignore_bounds: bool,
        access: &Access,
    ) -> PyResult<Self> {
        if paths.is_empty() {
            return Err(invalid("no files were given"));
        }
        let files = Files::new(paths, table.clone(), Arc::clone(&access.0));
        let first_table = py.detach(|| files.first_table()).or_raise()?;
        Ok(Self {
            inner: Mutex::new(skirret_frame::Graph::new(table, first_table, ignore_bounds)),
            files,
        })
    }

    #[getter]
    fn files(&self) -> Vec<PathBuf> {
        self.files.paths().to_vec()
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

    fn first_table(&self) -> Table {
        Table(Arc::clone(lock(&self.inner).first_table()))
    }

    fn defined_names(&self, node: usize) -> Vec<String> {
        let graph = lock(&self.inner);
        graph.defined_columns(NodeId(node)).into_iter().map(|(name, _)| name.into()).collect()
    }

    /// Plans a table at `path` with these of the columns that `node` sees.
    fn rewriter(
        &self,
        node: usize,
        columns: Vec<WantedColumn>,
        path: &str,
        format: &str,
    ) -> PyResult<Rewriter> {
        let graph = lock(&self.inner);
        let defined: HashMap<_, _> = graph.defined_columns(NodeId(node)).into_iter().collect();
        let computed = |name: &str| {
            let ty = defined.get(name)?;
            Some((0..ty.depth).fold(Type::Number(ty.dtype), |items, _| Type::List(Box::new(items))))
        };
        Rewriter::plan(graph.first_table(), columns, computed, (path, format))
    }

    /// Gives each action's result, any warnings, and the number of entries. Each of `snapshots` streams a range of the
    /// actions into an output.
    ///
    /// Calls `report(entries, fraction)` now and then. An exception in it, or Ctrl-C, ends the run.
    fn run<'py>(
        &self,
        py: Python<'py>,
        actions: Vec<String>,
        snapshots: Vec<(usize, usize, Py<Rewriter>, Py<Output>)>,
        threads: usize,
        batch_entries: usize,
        report: Py<PyAny>,
    ) -> PyResult<(Vec<Bound<'py, PyAny>>, Vec<String>, u64)> {
        let actions =
            actions.iter().map(|action| self.book(action)).collect::<Result<_, _>>().or_raise()?;
        let plan = lock(&self.inner).plan(actions);
        let (mut interruption, mut num_entries) = (Ok(()), 0);
        let mut monitor = |Progress { entries, fraction }| {
            num_entries = entries;
            interruption = Python::attach(|py| {
                py.check_signals()?;
                report.call1(py, (entries, fraction)).map(drop)
            });
            interruption.is_ok()
        };
        let settings = Settings { threads, batch_entries };
        let warnings = Mutex::new(Vec::new());
        let warn = |warning| lock(&warnings).push(warning);
        let failure = Mutex::new(Ok(()));
        let drain: Drain = &|table, partials, keep_going| {
            let drained = snapshots.iter().try_for_each(|(start, end, rewriter, output)| {
                let partials = &mut partials[*start..*end];
                rewriter.get().drain(output.get(), table, partials, &mut |_| keep_going())
            });
            drained.map_err(|error| *lock(&failure) = Err(error)).is_ok()
        };
        let drain = Some(drain).filter(|_| !snapshots.is_empty());
        let outcome = py
            .detach(|| skirret_frame::run(plan, &self.files, settings, &mut monitor, &warn, drain));
        interruption?;
        mem::replace(&mut *lock(&failure), Ok(()))?;
        let results =
            outcome.or_raise()?.into_iter().map(|partial| results::to_python(py, partial));
        Ok((results.collect::<PyResult<_>>()?, lock(&warnings).clone(), num_entries))
    }
}
