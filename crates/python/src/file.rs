use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use skirret_scan::{Entry, Fetcher};

use crate::access::Access;
use crate::errors::OrRaise;
use crate::histogram::HistogramFields;
use crate::table::Table;

#[pyclass(frozen, module = "skirret._core")]
pub(crate) struct File(pub skirret_scan::File);

fn kind_of(entry: &Entry) -> &'static str {
    match entry {
        _ if entry.is_table() => "table",
        _ if entry.is_directory() => "directory",
        _ if entry.is_histogram() => "histogram",
        _ => "other",
    }
}

#[pymethods]
impl File {
    #[new]
    #[pyo3(signature = (path, access=None))]
    fn new(py: Python, path: PathBuf, access: Option<&Access>) -> PyResult<Self> {
        let fetcher = access.map_or_else(Fetcher::plain, |access| Arc::clone(&access.0));
        py.detach(|| skirret_scan::File::open_through(&path, &fetcher)).map(Self).or_raise()
    }

    fn size(&self) -> u64 {
        self.0.size()
    }

    fn warning(&self) -> Option<String> {
        self.0.warning()
    }

    fn close(&self, py: Python) {
        py.detach(|| self.0.close());
    }

    /// The path, class and kind of each object.
    fn objects(&self, py: Python) -> PyResult<Vec<(String, String, &'static str)>> {
        let entries = py.detach(|| self.0.entries()).or_raise()?;
        Ok(entries
            .iter()
            .map(|entry| (entry.path.clone(), entry.class.clone(), kind_of(entry)))
            .collect())
    }

    fn kind(&self, py: Python, path: &str) -> PyResult<&'static str> {
        Ok(kind_of(&py.detach(|| self.0.entry(path)).or_raise()?))
    }

    fn table(&self, py: Python, path: &str) -> PyResult<Table> {
        py.detach(|| self.0.table(path)).map(Table::new).or_raise()
    }

    fn histogram<'py>(&self, py: Python<'py>, path: &str) -> PyResult<HistogramFields<'py>> {
        Ok(HistogramFields::new(py, py.detach(|| self.0.histogram(path)).or_raise()?))
    }

    /// What its writer was set to.
    fn compression(&self) -> String {
        self.0.parts().0.compression().to_string()
    }

    /// The paths of the objects that have earlier cycles.
    fn with_earlier_cycles(&self, py: Python) -> PyResult<Vec<String>> {
        let entries = py.detach(|| self.0.entries()).or_raise()?.into_iter();
        Ok(entries.filter(|entry| !entry.earlier.is_empty()).map(|entry| entry.path).collect())
    }

    /// What a table has beside its columns.
    fn extras(&self, py: Python, path: &str) -> PyResult<Vec<&'static str>> {
        Ok(py.detach(|| self.0.stored_table(path)).or_raise()?.extras())
    }
}
