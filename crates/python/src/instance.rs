//! Stored objects as dicts of their members, in which an array is the bytes of its doubles.
//!
//! Beside the members, a dict has "class", and perhaps "items", "bins", "opaque" or "deferred".

use std::sync::Arc;

use bytemuck::{cast_slice, pod_collect_to_vec};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyFloat, PyList, PyString};
use pyo3::{IntoPyObjectExt, intern};
use skirret_scan::{Body, Instance, Value};

use crate::errors::invalid;
use crate::histogram::Histogram;

/// An object of a class that we do not know.
#[pyclass(frozen, module = "skirret._core")]
pub(crate) struct Opaque(Arc<skirret_scan::Opaque>);

#[pymethods]
impl Opaque {
    /// Unpickles an object.
    #[new]
    fn new(pickled: &[u8]) -> PyResult<Self> {
        postcard::from_bytes(pickled).map(Self).map_err(invalid)
    }

    fn __getnewargs__(&self) -> PyResult<(Vec<u8>,)> {
        Ok((postcard::to_stdvec(&self.0).map_err(invalid)?,))
    }

    /// Returns the object itself, since it is immutable.
    fn __deepcopy__(this: Py<Self>, _memo: Bound<PyAny>) -> Py<Self> {
        this
    }

    #[getter]
    fn bases(&self) -> Vec<String> {
        self.0.bases.clone()
    }
}

/// The members of a histogram that have not been read yet.
#[pyclass(frozen, module = "skirret._core")]
pub(crate) struct Deferred(pub skirret_scan::Deferred);

#[pymethods]
impl Deferred {
    fn members<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let mut whole = self.0.whole().map_err(invalid)?;
        whole.members.retain(|(name, _)| name != "fName" && name != "fTitle");
        to_python(py, Instance { body: Body::None, ..whole })
    }
}

pub(crate) fn to_python(py: Python, instance: Instance) -> PyResult<Bound<PyDict>> {
    let dict = PyDict::new(py);
    dict.set_item(intern!(py, "class"), instance.class)?;
    for (name, value) in instance.members {
        let value = match value {
            Value::Null => py.None().into_bound(py),
            Value::Integer(integer) => integer.into_bound_py_any(py)?,
            Value::Real(real) => real.into_bound_py_any(py)?,
            Value::Text(text) => text.into_bound_py_any(py)?,
            Value::Numbers(numbers) => PyBytes::new(py, cast_slice(&numbers)).into_any(),
            Value::Texts(texts) => texts.into_bound_py_any(py)?,
            Value::Object(object) => to_python(py, *object)?.into_any(),
        };
        dict.set_item(PyString::intern(py, &name), value)?;
    }
    match instance.body {
        Body::None => {}
        Body::Bins(bins) => dict.set_item(intern!(py, "bins"), Histogram(*bins))?,
        Body::Opaque(opaque) => dict.set_item("opaque", Opaque(opaque))?,
        Body::Items(items) => {
            let converted = |(item, option): (Option<Instance>, String)| {
                Ok((item.map(|item| to_python(py, item)).transpose()?, option))
            };
            dict.set_item(
                "items",
                items.into_iter().map(converted).collect::<PyResult<Vec<_>>>()?,
            )?;
        }
    }
    Ok(dict)
}

pub(crate) fn from_python(dict: &Bound<PyDict>) -> PyResult<Instance> {
    let mut instance = Instance::default();
    for (name, value) in dict {
        match &*name.extract::<String>()? {
            "class" => instance.class = value.extract()?,
            "bins" => {
                instance.body =
                    Body::Bins(value.cast::<Histogram>()?.try_borrow()?.0.clone().into())
            }
            "opaque" => instance.body = Body::Opaque(Arc::clone(&value.cast::<Opaque>()?.get().0)),
            "items" => {
                let items: Vec<(Option<Bound<PyDict>>, String)> = value.extract()?;
                let converted = |(item, option): (Option<_>, _)| {
                    Ok((item.as_ref().map(from_python).transpose()?, option))
                };
                instance.body =
                    Body::Items(items.into_iter().map(converted).collect::<PyResult<_>>()?);
            }
            name => instance.members.push((name.into(), value_of(&value)?)),
        }
    }
    Ok(instance)
}

fn value_of(value: &Bound<PyAny>) -> PyResult<Value> {
    Ok(if value.is_none() {
        Value::Null
    } else if let Ok(real) = value.cast::<PyFloat>() {
        Value::Real(real.value())
    } else if value.is_instance_of::<PyString>() {
        Value::Text(value.extract()?)
    } else if let Ok(packed) = value.cast::<PyBytes>() {
        Value::Numbers(pod_collect_to_vec(packed.as_bytes()))
    } else if value.is_instance_of::<PyList>() {
        Value::Texts(value.extract()?)
    } else if let Ok(members) = value.cast::<PyDict>() {
        Value::Object(from_python(members)?.into())
    } else {
        Value::Integer(value.extract()?)
    })
}

/// Merges two objects, as merging their files would.
#[pyfunction]
pub(crate) fn merged<'py>(
    first: &Bound<'py, PyDict>,
    second: &Bound<PyDict>,
) -> PyResult<Bound<'py, PyDict>> {
    let mut sum = from_python(first)?;
    sum.merge(from_python(second)?)
        .map_err(|cause| invalid(format!("they cannot be merged: {cause}")))?;
    to_python(first.py(), sum)
}
