//! Tables that are written from other tables, and from what a frame computes.

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;

use pyo3::prelude::*;
use skirret_write::{ColumnSource, OutputColumn};

use crate::errors::{OrRaise, lock};
use crate::output::{Output, Storage, format_named};
use crate::table::Table;
use crate::types::Type;

/// The attributes of Python's `OutputColumn`.
#[derive(FromPyObject)]
struct ColumnFields {
    name: String,
    source_name: String,
    counter: Option<String>,
    is_listed: bool,
}

/// Writes a table from the columns of another, and from computed ones.
#[pyclass(frozen, module = "skirret._core")]
pub(crate) struct Rewriter(pub Mutex<skirret_write::Rewriter>);

#[pymethods]
impl Rewriter {
    /// Plans the table. `computed` are the columns that are not stored, and `verbatim` the branches
    /// that are copied as they are.
    #[new]
    #[pyo3(signature = (first, columns, path, format, computed = HashMap::new(), verbatim = HashSet::new()))]
    fn new(
        first: &Table,
        columns: Vec<ColumnFields>,
        path: &str,
        format: &str,
        computed: HashMap<String, Type>,
        verbatim: HashSet<String>,
    ) -> PyResult<Self> {
        let to_column = |ColumnFields { name, source_name: column, counter, is_listed }| {
            let origin = match computed.get(&column) {
                Some(Type(ty)) => ColumnSource::Computed(ty.clone()),
                None if verbatim.contains(&column) => ColumnSource::Verbatim(column),
                None => ColumnSource::Stored { column, counter },
            };
            OutputColumn { name, origin, is_required: is_listed }
        };
        let columns = columns.into_iter().map(to_column).collect();
        let rewriter = skirret_write::Rewriter::new(&first.0, columns, path, format_named(format));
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
}
