//! ROOT files that are open for reading.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use skirret_scan::{Entry, Fetcher, Merging, merging_of};

use crate::access::Access;
use crate::errors::OrRaise;
use crate::instance;
use crate::monitor::waiting_if;
use crate::table::Table;

/// An open file. Its objects are named by their paths.
#[pyclass(frozen, module = "skirret._core")]
pub(crate) struct File(pub skirret_scan::File);

/// The description of one object in a file, at its latest cycle.
#[pyclass(frozen, get_all, module = "skirret._core")]
pub(crate) struct ObjectSummary {
    path: String,
    class_name: String,
    /// "table", "directory", "histogram", "mergeable", "never merged" or "other".
    kind: &'static str,
}

/// The description of one key: one cycle of an object.
#[pyclass(frozen, get_all, module = "skirret._core")]
pub(crate) struct KeySummary {
    path: String,
    class_name: String,
    title: String,
    cycle: u16,
}

fn kind_of(entry: &Entry) -> &'static str {
    match entry {
        _ if entry.is_table() => "table",
        _ if entry.is_directory() => "directory",
        _ if entry.is_histogram() => "histogram",
        _ => match merging_of(&entry.class) {
            Merging::Merged => "mergeable",
            Merging::Kept => "never merged",
            Merging::Unknown => "other",
        },
    }
}

impl File {
    fn waiting<T: Send>(&self, py: Python, work: impl FnOnce() -> T + Send) -> PyResult<T> {
        waiting_if(py, self.0.is_remote(), work)
    }
}

#[pymethods]
impl File {
    #[new]
    #[pyo3(signature = (path, access=None))]
    fn new(py: Python, path: PathBuf, access: Option<&Access>) -> PyResult<Self> {
        let fetcher = access.map_or_else(Fetcher::plain, |access| Arc::clone(&access.0));
        let is_remote = skirret_scan::File::is_fetched(&path, &fetcher);
        waiting_if(py, is_remote, || skirret_scan::File::open_through(&path, &fetcher))?
            .map(Self)
            .or_raise()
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

    fn objects(&self, py: Python) -> PyResult<Vec<ObjectSummary>> {
        let entries = self.waiting(py, || self.0.entries())?.or_raise()?;
        let summary = |entry: Entry| ObjectSummary {
            kind: kind_of(&entry),
            path: entry.path,
            class_name: entry.class,
        };
        Ok(entries.into_iter().map(summary).collect())
    }

    fn kind(&self, py: Python, path: &str) -> PyResult<&'static str> {
        Ok(kind_of(&self.waiting(py, || self.0.entry(path))?.or_raise()?))
    }

    fn table(&self, py: Python, path: &str) -> PyResult<Table> {
        self.waiting(py, || self.0.table(path))?.map(Table::new).or_raise()
    }

    #[pyo3(signature = (path, may_defer=false))]
    fn object<'py>(
        &self,
        py: Python<'py>,
        path: &str,
        may_defer: bool,
    ) -> PyResult<Bound<'py, PyDict>> {
        let (read, rest) =
            self.waiting(py, || self.0.instance_deferring(path, may_defer))?.or_raise()?;
        let members = instance::to_python(py, read)?;
        if let Some(rest) = rest {
            members.set_item(intern!(py, "deferred"), instance::Deferred(rest))?;
        }
        Ok(members)
    }

    fn bases_of(&self, py: Python, class: &str) -> PyResult<Vec<String>> {
        self.waiting(py, || self.0.bases_of(class))?.or_raise()
    }

    fn spline(&self, py: Python, path: &str) -> PyResult<Vec<[f64; 5]>> {
        Ok(self.waiting(py, || self.0.spline(path))?.or_raise()?.polynomials)
    }

    /// Returns the file's default compression, as text.
    fn compression(&self) -> String {
        self.0.parts().0.compression().to_string()
    }

    /// Returns the file's default compression, as ROOT's number.
    fn compression_setting(&self) -> u32 {
        self.0.parts().0.compression().setting()
    }

    fn title(&self, py: Python) -> PyResult<String> {
        self.waiting(py, || self.0.title())?.or_raise()
    }

    /// Lists all keys. The latest cycle of a name comes first.
    fn keys(&self, py: Python) -> PyResult<Vec<KeySummary>> {
        let entries = self.waiting(py, || self.0.entries())?.or_raise()?;
        let cycles =
            entries.iter().flat_map(|entry| [entry].into_iter().chain(entry.earlier.iter().rev()));
        let summary = |key: &Entry| KeySummary {
            path: key.path.clone(),
            class_name: key.class.clone(),
            title: key.title.clone(),
            cycle: key.cycle,
        };
        Ok(cycles.map(summary).collect())
    }

    /// Returns the paths of the objects with earlier cycles, other than a tree's backups of itself.
    fn with_earlier_cycles(&self, py: Python) -> PyResult<Vec<String>> {
        let has_only_backups = |entry: &Entry| {
            let table = |cycle| self.0.stored_table(&format!("{};{cycle}", entry.path));
            let is_backup = |earlier: &Entry| {
                Some(table(earlier.cycle).ok()?.is_backup_of(&table(entry.cycle).ok()?))
            };
            entry.earlier.iter().all(|earlier| is_backup(earlier) == Some(true))
        };
        self.waiting(py, || {
            let entries = self.0.entries().or_raise()?.into_iter();
            Ok(entries.filter(|entry| !has_only_backups(entry)).map(|entry| entry.path).collect())
        })?
    }

    /// Whether a table has neither entries nor columns.
    fn is_void(&self, py: Python, path: &str) -> PyResult<bool> {
        let table = self.waiting(py, || self.0.table(path))?.or_raise()?;
        Ok(table.num_entries() == 0 && table.columns().is_empty())
    }

    fn holds_tree(&self, py: Python, path: &str) -> PyResult<bool> {
        self.waiting(py, || skirret_write::holds_tree(&self.0, path))?.or_raise()
    }

    /// Names what a table stores beside its columns.
    fn extras(&self, py: Python, path: &str) -> PyResult<Vec<&'static str>> {
        Ok(self.waiting(py, || self.0.stored_table(path))?.or_raise()?.extras())
    }
}
