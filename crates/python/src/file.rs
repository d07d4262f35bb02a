use std::path::PathBuf;

use bytemuck::cast_slice;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};
use skirret_scan::{Axis, Entry, Profile};

use crate::errors::OrRaise;
use crate::table::Table;

#[pyclass(frozen, module = "skirret._core")]
pub(crate) struct File(skirret_scan::File);

fn kind_of(entry: &Entry) -> &'static str {
    match entry {
        _ if entry.is_table() => "table",
        _ if entry.is_directory() => "directory",
        _ => "other",
    }
}

#[pymethods]
impl File {
    #[new]
    fn new(py: Python, path: PathBuf) -> PyResult<Self> {
        py.detach(|| skirret_scan::File::open(&path)).map(Self).or_raise()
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

    /// The fields of a histogram by name. Arrays of doubles are bytes.
    fn histogram<'py>(&self, py: Python<'py>, path: &str) -> PyResult<Bound<'py, PyDict>> {
        let histogram = py.detach(|| self.0.histogram(path)).or_raise()?;
        let packed = |doubles: &[f64]| PyBytes::new(py, cast_slice(doubles));
        let axis = |Axis { title, bins, low, high, edges, labels, zoom }| {
            (bins, low, high, title, edges, labels, zoom)
        };
        let profile = |Profile { weights, squared_weights, error_mode, .. }| {
            (packed(&weights), packed(&squared_weights), error_mode)
        };

        let fields = PyDict::new(py);
        fields.set_item("name", histogram.name)?;
        fields.set_item("title", histogram.title)?;
        fields.set_item("axes", histogram.axes.into_iter().map(axis).collect::<Vec<_>>())?;
        fields.set_item("contents_title", histogram.contents_title)?;
        fields.set_item("entries", histogram.entries)?;
        fields.set_item("contents", packed(&histogram.contents))?;
        fields.set_item("squares", packed(&histogram.squares))?;
        fields.set_item("weights", histogram.weights)?;
        fields.set_item("moments", histogram.moments)?;
        fields.set_item("profile", histogram.profile.map(profile))?;
        Ok(fields)
    }
}
