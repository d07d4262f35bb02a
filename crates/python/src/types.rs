//! The core's type of a column, as Python sees it.

use pyo3::prelude::*;
use skirret_column::DType;
use skirret_frame::{Flattened, System};

use crate::errors::invalid;

#[derive(Clone, PartialEq, Eq, Hash)]
#[pyclass(frozen, eq, hash, from_py_object, module = "skirret._core")]
pub(crate) struct Type(pub skirret_column::Type);

#[pymethods]
impl Type {
    /// The inverse of `depth` and `inside`.
    #[new]
    fn new(depth: usize, inside: &str) -> PyResult<Self> {
        let innermost = match (inside, DType::from_numpy_name(inside), System::named(inside)) {
            (_, Some(dtype), _) => skirret_column::Type::Number(dtype),
            (.., Some(system)) => system.vector_type(),
            ("text", ..) => skirret_column::Type::Text,
            ("object", ..) => return Ok(Self(skirret_column::Type::Opaque(0))),
            _ => return Err(invalid(format_args!("a column cannot hold {inside}"))),
        };
        Ok(Self(innermost.in_lists(depth)))
    }

    /// Its levels of lists.
    #[getter]
    fn depth(&self) -> usize {
        self.0.depth()
    }

    /// What is inside them: a NumPy type's name, "text", a four-vector's coordinates, or "object".
    #[getter]
    fn inside(&self) -> String {
        match (self.0.innermost(), self.0.system()) {
            (skirret_column::Type::Number(dtype), _) => dtype.numpy_name().into(),
            (skirret_column::Type::Text, _) => "text".into(),
            (_, Some(system)) => format!("{system:?}"),
            _ => "object".into(),
        }
    }

    /// Whether it is numbers or strings, inside any lists.
    #[getter]
    fn is_plain(&self) -> bool {
        self.0.is_plain()
    }

    fn __getnewargs__(&self) -> (usize, String) {
        (self.depth(), self.inside())
    }
}

impl Type {
    /// None for an object, whose number the linker gives.
    pub(crate) fn unless_opaque(self) -> Option<skirret_column::Type> {
        Some(self.0).filter(|ty| !matches!(ty, skirret_column::Type::Opaque(_)))
    }
}
