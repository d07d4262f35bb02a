//! Hands arrays to Python without a copy.

use std::sync::Mutex;

use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{RecordBatchIterator, RecordBatchReader};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyDict};
use skirret_column::{Array, DType, Values};
use skirret_scan::{ArrayReader, record_batch};

use crate::errors::{OrRaise, lock};
use crate::incoming;
use crate::monitor::interruptible;

/// Reads ranges of entries of some columns.
#[pyclass(frozen, module = "skirret._core")]
pub(crate) struct Reader(Mutex<ArrayReader>);

impl Reader {
    pub(crate) fn new(reader: ArrayReader) -> Self {
        Self(Mutex::new(reader))
    }
}

#[pymethods]
impl Reader {
    fn read(&self, py: Python, start: u64, stop: u64, threads: usize) -> PyResult<Arrays> {
        let arrays = interruptible(py, |keep_going| {
            lock(&self.0).read(start..stop, threads, keep_going).or_raise()
        })?;
        Ok(Arrays { arrays, len: (stop - start) as usize })
    }
}

/// Some columns for a range of entries.
#[pyclass(frozen, module = "skirret._core")]
pub(crate) struct Arrays {
    pub arrays: Vec<Array>,
    len: usize,
}

impl Arrays {
    /// Wraps one or more arrays of equal length.
    pub(crate) fn of(arrays: Vec<Array>) -> Self {
        Self { len: arrays[0].len(), arrays }
    }
}

#[pymethods]
impl Arrays {
    #[getter]
    fn num_bytes(&self) -> usize {
        self.arrays.iter().map(Array::num_bytes).sum()
    }

    fn __len__(&self) -> usize {
        self.len
    }

    /// Joins batches that have the same columns, end to end.
    #[staticmethod]
    fn concatenate(batches: Vec<PyRef<Self>>) -> Self {
        let column = |idx| {
            Array::concatenate(&batches.iter().map(|batch| &batch.arrays[idx]).collect::<Vec<_>>())
        };
        Self::of((0..batches[0].arrays.len()).map(column).collect())
    }

    fn slice(&self, start: usize, stop: usize) -> Self {
        let rows = start.min(self.len)..stop.max(start).min(self.len);
        let arrays = self.arrays.iter().map(|array| array.select(std::slice::from_ref(&rows)));
        Self { arrays: arrays.collect(), len: rows.len() }
    }

    /// Converts trees of buffers, in the form that `Table.of_arrays` takes.
    #[staticmethod]
    fn of_trees(trees: Vec<Bound<PyAny>>) -> PyResult<Self> {
        trees.iter().map(incoming::array).collect::<PyResult<_>>().map(Self::of)
    }

    /// Returns each array as a tree of buffers: nested tuples that start with their kind.
    fn trees<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        self.arrays.iter().map(|array| tree(py, array)).collect()
    }

    fn arrow_stream<'py>(
        &self,
        py: Python<'py>,
        names: Vec<String>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        let batch = py.detach(|| record_batch(&names, &self.arrays, self.len)).or_raise()?;
        stream_capsule(py, RecordBatchIterator::new([Ok(batch.clone())], batch.schema()))
    }
}

/// Exports batches as a capsule of the Arrow C stream interface.
pub(crate) fn stream_capsule(
    py: Python<'_>,
    batches: impl RecordBatchReader + Send + 'static,
) -> PyResult<Bound<'_, PyCapsule>> {
    PyCapsule::new_with_value(
        py,
        FFI_ArrowArrayStream::new(Box::new(batches)),
        c"arrow_array_stream",
    )
}

fn tree<'py>(py: Python<'py>, array: &Array) -> PyResult<Bound<'py, PyAny>> {
    let memory = |values: &Values| Memory(values.clone());
    match array {
        Array::Numbers(values) => ("numbers", memory(values)).into_bound_py_any(py),
        Array::Text { offsets, bytes } => {
            ("text", memory(offsets), memory(bytes)).into_bound_py_any(py)
        }
        Array::List { offsets, items } => {
            ("list", memory(offsets), tree(py, items)?).into_bound_py_any(py)
        }
        Array::Regular { len, size, items } => {
            ("regular", len, size, tree(py, items)?).into_bound_py_any(py)
        }
        Array::Optional { index, items } => {
            ("optional", memory(index), tree(py, items)?).into_bound_py_any(py)
        }
        Array::Record { len, class, fields } => {
            let trees = PyDict::new(py);
            fields.iter().try_for_each(|(name, field)| trees.set_item(name, tree(py, field)?))?;
            ("record", len, trees, class).into_bound_py_any(py)
        }
        Array::Union { tags, variants } => {
            let trees: Vec<_> =
                variants.iter().map(|variant| tree(py, variant)).collect::<PyResult<_>>()?;
            ("union", memory(tags), trees).into_bound_py_any(py)
        }
    }
}

/// Numbers that NumPy takes over. Rust does not look at them again, so they may be written to.
#[pyclass(frozen, module = "skirret._core")]
pub(crate) struct Memory(pub Values);

#[pymethods]
impl Memory {
    #[getter]
    fn __array_interface__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let dtype = self.0.dtype();
        let kind = match dtype {
            DType::Bool => 'b',
            _ if dtype.is_float() => 'f',
            _ if dtype.is_unsigned() => 'u',
            _ => 'i',
        };
        let interface = PyDict::new(py);
        interface.set_item("version", 3)?;
        interface.set_item("shape", (self.0.len(),))?;
        interface.set_item("typestr", format!("<{kind}{}", dtype.width()))?;
        interface.set_item("data", (self.0.bytes().as_ptr().expose_provenance(), false))?;
        Ok(interface)
    }
}
