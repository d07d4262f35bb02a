//! Results as plain Python values. Arrays are bytes, so that nothing here needs NumPy.

use bytemuck::cast_slice;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes};
use skirret_frame::{Axis, Histogram, Partial, Taken};

pub(crate) fn to_python(py: Python<'_>, partial: Partial) -> PyResult<Bound<'_, PyAny>> {
    match partial {
        Partial::Count(count) => count.into_bound_py_any(py),
        Partial::Entries(_) => Ok(py.None().into_bound(py)),
        Partial::Total(total) => (total.count, total.sum).into_bound_py_any(py),
        Partial::Extent(extent) => (extent.min, extent.max).into_bound_py_any(py),
        Partial::Histogram(Histogram {
            axis: Axis { bins, low, high },
            entries,
            contents,
            variances,
            moments,
        }) => {
            let [contents, variances] =
                [contents, variances].map(|sums| PyBytes::new(py, cast_slice(&sums)));
            ((bins, low, high), entries, contents, variances, moments).into_bound_py_any(py)
        }
        Partial::Taken(Taken { dtype, lengths, pieces, .. }) => {
            let lengths: Vec<_> =
                lengths.iter().map(|level| PyBytes::new(py, cast_slice(level))).collect();
            (dtype.numpy_name(), joined(py, pieces)?, lengths).into_bound_py_any(py)
        }
    }
}

fn joined(py: Python<'_>, pieces: Vec<Vec<u8>>) -> PyResult<Bound<'_, PyByteArray>> {
    PyByteArray::new_with(py, pieces.iter().map(Vec::len).sum(), |mut rest| {
        for piece in pieces {
            let (filled, after) = rest.split_at_mut(piece.len());
            filled.copy_from_slice(&piece);
            rest = after;
        }
        Ok(())
    })
}
