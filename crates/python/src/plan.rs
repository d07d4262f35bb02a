//! Plans and their outputs. Between processes a plan is JSON, and partials are bytes.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyDict;
use skirret_frame::code::Linker;
use skirret_frame::{Counts, Partial, Value, merged};

use crate::arrays::Arrays;
use crate::errors::{OrRaise, invalid, lock, parsed};
use crate::histogram::Histogram;
use crate::host::Host;

/// A plan, and what has been compiled for it.
#[pyclass(frozen, module = "skirret._core")]
pub(crate) struct Plan {
    pub plan: skirret_frame::Plan,
    pub linker: Arc<Linker>,
}

impl Plan {
    /// Decodes the partials of all the actions. None stands for the empty partials.
    pub(crate) fn decode(&self, bytes: Option<&[u8]>) -> PyResult<Vec<Partial>> {
        let partials =
            bytes.map_or_else(|| Some(self.plan.start()), |bytes| self.plan.decode(bytes));
        partials.ok_or_else(|| invalid("a task's results do not fit its plan"))
    }
}

#[pymethods]
impl Plan {
    #[new]
    fn new(json: &str, host: Py<PyAny>) -> PyResult<Self> {
        Ok(Self { plan: parsed(json)?, linker: Linker::new(Host(host)).into() })
    }

    fn json(&self) -> PyResult<String> {
        serde_json::to_string(&self.plan).map_err(invalid)
    }

    /// Returns the stored columns that the plan reads.
    fn columns(&self) -> PyResult<Vec<String>> {
        self.plan.columns().or_raise()
    }

    fn has_calls(&self) -> PyResult<bool> {
        self.plan.has_calls().or_raise()
    }

    /// Merges the partials of neighbouring tasks, in their order.
    fn merge(&self, py: Python, all: Vec<PyBackedBytes>) -> PyResult<Vec<u8>> {
        py.detach(|| {
            let mut total = self.decode(all.first().map(|first| &**first))?;
            for later in all.iter().skip(1) {
                total = merged(total, self.decode(Some(later))?);
            }
            Ok(encoded(&total))
        })
    }
}

fn encoded(partials: &[Partial]) -> Vec<u8> {
    let mut bytes = Vec::new();
    partials.iter().for_each(|partial| partial.encode(&mut bytes));
    bytes
}

/// The output of a job. Its partials can be taken once.
#[pyclass(frozen, module = "skirret._core")]
pub(crate) struct JobOutput {
    partials: Mutex<Vec<Partial>>,
    #[pyo3(get)]
    entries: u64,
    #[pyo3(get)]
    counts: Counts,
    #[pyo3(get)]
    skipped: BTreeMap<usize, String>,
    #[pyo3(get)]
    warnings: Vec<String>,
}

impl From<skirret_frame::JobOutput> for JobOutput {
    fn from(output: skirret_frame::JobOutput) -> Self {
        let skirret_frame::JobOutput { partials, num_entries, counts, skipped, warnings } = output;
        Self { partials: partials.into(), entries: num_entries, counts, skipped, warnings }
    }
}

#[pymethods]
impl JobOutput {
    fn take_results<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        finished(py, std::mem::take(&mut *lock(&self.partials)))
    }

    fn take_partials(&self, py: Python) -> Vec<u8> {
        py.detach(|| encoded(&std::mem::take(&mut *lock(&self.partials))))
    }
}

pub(crate) fn finished(py: Python<'_>, partials: Vec<Partial>) -> PyResult<Vec<Bound<'_, PyAny>>> {
    partials.into_iter().map(|partial| to_python(py, partial.finish())).collect()
}

/// Converts a result to plain Python values, so that nothing here needs NumPy.
pub(crate) fn to_python(py: Python<'_>, value: Value) -> PyResult<Bound<'_, PyAny>> {
    match value {
        Value::None => Ok(py.None().into_bound(py)),
        Value::Integer(integer) => integer.into_bound_py_any(py),
        Value::Real(real) => real.into_bound_py_any(py),
        Value::Fields(fields) => {
            let dict = PyDict::new(py);
            fields
                .into_iter()
                .try_for_each(|(name, value)| dict.set_item(name, to_python(py, value)?))?;
            Ok(dict.into_any())
        }
        Value::Array(array) => Arrays::of(vec![array]).into_bound_py_any(py),
        Value::Histogram(histogram) => Histogram(*histogram).into_bound_py_any(py),
    }
}
