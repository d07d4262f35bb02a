//! Tables that are written from other tables, and from what a frame computes.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use pyo3::prelude::*;
use skirret_frame::{Entries, Partial};
use skirret_write::{Monitor, Origin, Rows, Wanted};

use crate::errors::{OrRaise, lock};
use crate::host::{Form, type_of};
use crate::monitor::monitored;
use crate::output::{Output, Storage, format_named};
use crate::table::Table;

/// The name to write, the name to read, any counter, and whether it may not be left out.
type WantedColumn = (String, String, Option<String>, bool);

#[pyclass(frozen, module = "skirret._core")]
pub(crate) struct Rewriter(Mutex<skirret_write::Rewriter>);

impl Rewriter {
    /// Takes the rows out of a frame's partials: their entries, and then each computed column.
    /// The inner error is the input's fault.
    pub(crate) fn drain(
        &self,
        output: &Output,
        table: &Arc<skirret_scan::Table>,
        partials: &mut [Partial],
        monitor: Monitor,
    ) -> PyResult<skirret_scan::Result<()>> {
        let mut rows = Rows { entries: Vec::new(), computed: Vec::new(), stored: None };
        for partial in partials {
            match partial {
                Partial::Entries(entries) => {
                    Entries { runs: rows.entries, stored: rows.stored } = std::mem::take(entries)
                }
                Partial::Taken(taken) => rows.computed.push(taken.drain()),
                _ => unreachable!("a snapshot books only those"),
            }
        }
        output.with(|output| match lock(&self.0).append(output, table, rows, monitor) {
            Err(skirret_write::Error::Scan(cause)) => Ok(Err(cause)),
            outcome => outcome.map(Ok),
        })
    }
}

#[pymethods]
impl Rewriter {
    /// `computed` are the columns that are not stored.
    #[new]
    #[pyo3(signature = (first, columns, path, format, computed = HashMap::new()))]
    fn new(
        first: &Table,
        columns: Vec<WantedColumn>,
        path: &str,
        format: &str,
        computed: HashMap<String, Form>,
    ) -> PyResult<Self> {
        let wanted = |(name, column, counter, is_required): WantedColumn| {
            let origin = match computed.get(&column).and_then(type_of) {
                Some(ty) => Origin::Computed(ty),
                None => Origin::Stored { column, counter },
            };
            Ok(Wanted { name, origin, is_required })
        };
        let wanted = columns.into_iter().map(wanted).collect::<PyResult<_>>()?;
        let rewriter = skirret_write::Rewriter::new(&first.0, wanted, path, format_named(format));
        Ok(Self(Mutex::new(rewriter.or_raise()?)))
    }

    fn losses(&self) -> Vec<String> {
        lock(&self.0).losses().to_vec()
    }

    fn notes(&self) -> Vec<String> {
        lock(&self.0).notes().to_vec()
    }

    fn stored_columns(&self) -> Vec<String> {
        lock(&self.0).stored_columns().cloned().collect()
    }

    fn is_empty(&self) -> bool {
        lock(&self.0).is_empty()
    }

    fn start(&self, py: Python, output: &Output, storage: Storage, threads: usize) -> PyResult<()> {
        let storage = storage.on_threads(threads)?;
        py.detach(|| output.with(|output| lock(&self.0).start(output, storage)))
    }

    /// Appends every entry of `table`.
    fn append(
        &self,
        py: Python,
        output: &Output,
        table: &Table,
        report: Py<PyAny>,
    ) -> PyResult<()> {
        let entries = Some(0..table.0.num_entries()).filter(|all| !all.is_empty());
        let rows =
            Rows { entries: entries.into_iter().collect(), computed: Vec::new(), stored: None };
        monitored(py, &report, |monitor| {
            output.with(|output| lock(&self.0).append(output, &table.0, rows, monitor))
        })
    }
}
