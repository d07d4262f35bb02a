//! Expressions as functions of points and parameters. An array is the bytes of its doubles.

use bytemuck::{cast_slice, pod_collect_to_vec};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyBytes;

use crate::errors::invalid;

/// A compiled expression, such as a `TF1`'s formula.
#[pyclass(frozen, module = "skirret._core")]
pub(crate) struct Function(skirret_expr::Function);

#[pymethods]
impl Function {
    /// Compiles `text`. `names` are those of the coordinates, and then those of the parameters.
    #[new]
    fn new(text: &str, names: Vec<String>) -> PyResult<Self> {
        skirret_expr::Function::compile(text, &names).map(Self).map_err(invalid)
    }

    /// Evaluates the function at the points that have these coordinates.
    fn values<'py>(
        &self,
        py: Python<'py>,
        coordinates: Vec<PyBackedBytes>,
        parameters: &[u8],
    ) -> PyResult<Bound<'py, PyBytes>> {
        let coordinates: Vec<Vec<f64>> =
            coordinates.iter().map(|packed| pod_collect_to_vec(packed)).collect();
        let parameters: Vec<f64> = pod_collect_to_vec(parameters);
        let arguments: Vec<&[f64]> =
            coordinates.iter().map(Vec::as_slice).chain(parameters.chunks(1)).collect();
        let values = self.0.values(&arguments, coordinates.first().map_or(1, Vec::len));
        Ok(PyBytes::new(py, cast_slice(&values.map_err(invalid)?)))
    }
}
