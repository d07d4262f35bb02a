//! The core's type of a column, as Python sees it.

use pyo3::prelude::*;
use skirret_column::{DType, vector_class};
use skirret_frame::CoordinateSystem;

use crate::errors::invalid;

/// A column's type: levels of lists around numbers, text, records or C++ objects.
#[derive(Clone, PartialEq, Eq, Hash)]
#[pyclass(frozen, eq, hash, from_py_object, module = "skirret._core")]
pub(crate) struct Type(pub skirret_column::Type);

#[pymethods]
impl Type {
    /// Makes a type from its `depth` and `inside`.
    /// A four-vector of doubles goes by its coordinate system.
    #[new]
    fn new(depth: usize, inside: &str) -> PyResult<Self> {
        let innermost =
            match (inside, DType::from_numpy_name(inside), CoordinateSystem::named(inside)) {
                (_, Some(dtype), _) => skirret_column::Type::Number(dtype),
                (.., Some(system)) => system.vector_type(DType::F64),
                ("text", ..) => skirret_column::Type::Text,
                ("object", ..) => return Ok(Self(skirret_column::Type::Opaque(0))),
                _ => return Err(invalid(format_args!("a column cannot hold {inside}"))),
            };
        Ok(Self(innermost.in_lists(depth)))
    }

    /// The number of levels of lists.
    #[getter]
    fn depth(&self) -> usize {
        self.0.depth()
    }

    /// The innermost type: a NumPy type's name, "text", "record", or "object" if only C++ knows it.
    #[getter]
    fn inside(&self) -> &'static str {
        match self.0.innermost() {
            skirret_column::Type::Number(dtype) => dtype.numpy_name(),
            skirret_column::Type::Text => "text",
            skirret_column::Type::Record(_) => "record",
            _ => "object",
        }
    }

    /// The class of the innermost records, if they have one.
    #[getter]
    fn class_name(&self) -> Option<&str> {
        self.0.innermost().class()
    }

    /// The name and type of each member of the innermost records.
    #[getter]
    fn members(&self) -> Vec<(String, Self)> {
        let skirret_column::Type::Record(record) = self.0.innermost() else { return Vec::new() };
        record.fields.iter().map(|(name, ty)| (name.clone(), Self(ty.clone()))).collect()
    }

    /// Returns the same innermost type inside `depth` levels of lists.
    fn with_depth(&self, depth: usize) -> Self {
        Self(self.0.innermost().clone().in_lists(depth))
    }

    /// Returns the type of one of ROOT's vectors, by the name of its class.
    #[staticmethod]
    fn of_vector(class_name: &str) -> Option<Self> {
        vector_class(class_name).map(Self)
    }

    #[staticmethod]
    fn from_json(json: &str) -> PyResult<Self> {
        serde_json::from_str(json).map(Self).map_err(invalid)
    }

    fn json(&self) -> PyResult<String> {
        serde_json::to_string(&self.0).map_err(invalid)
    }

    /// Whether it is numbers or strings, inside any lists.
    #[getter]
    fn is_plain(&self) -> bool {
        self.0.is_plain()
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<(Bound<'py, PyAny>, (String,))> {
        Ok((this.get_type().getattr("from_json")?, (this.get().json()?,)))
    }
}

impl Type {
    /// Returns the core's type. None for a C++ object, which the linker numbers itself.
    pub(crate) fn unless_opaque(self) -> Option<skirret_column::Type> {
        Some(self.0).filter(|ty| !matches!(ty, skirret_column::Type::Opaque(_)))
    }
}
