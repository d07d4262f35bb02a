//! Results as plain Python values, so that nothing here needs NumPy.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use skirret_frame::{Moments, Partial};
use skirret_scan::{Axis, Histogram, Profile};

use crate::arrays::Arrays;
use crate::histogram::HistogramFields;

pub(crate) fn all_to_python(
    py: Python<'_>,
    results: Vec<Partial>,
) -> PyResult<Vec<Bound<'_, PyAny>>> {
    results.into_iter().map(|partial| to_python(py, partial)).collect()
}

fn to_python(py: Python<'_>, partial: Partial) -> PyResult<Bound<'_, PyAny>> {
    match partial {
        Partial::Count(count) => count.into_bound_py_any(py),
        Partial::Entries(_) | Partial::Kept(_) => Ok(py.None().into_bound(py)),
        Partial::Total(total) => (total.count, total.sum).into_bound_py_any(py),
        Partial::ExactTotal(total) => total.into_bound_py_any(py),
        Partial::ExactExtent(extent) => extent.0.into_bound_py_any(py),
        Partial::Extent(extent) => (extent.min, extent.max).into_bound_py_any(py),
        Partial::Moments(Moments {
            count,
            weights,
            squared_weights,
            sum,
            squared_deviations,
            extent,
            ..
        }) => (count, weights, squared_weights, sum, squared_deviations, extent.min, extent.max)
            .into_bound_py_any(py),
        Partial::Histogram(filled) => {
            HistogramFields::new(py, untitled(filled)).into_bound_py_any(py)
        }
        Partial::Taken(mut taken) => Arrays::of_one(taken.drain()).into_bound_py_any(py),
    }
}

fn untitled(filled: skirret_frame::Histogram) -> Histogram {
    let [weights, squared_weights] = filled.totals();
    let axis = |skirret_frame::Axis { bins, low, high, edges }| Axis {
        bins,
        low,
        high,
        edges,
        ..Axis::default()
    };
    let num_columns = filled.axes.len() + usize::from(filled.profile.is_some());
    let (contents, squares, profile) = match filled.profile {
        None => (filled.contents, filled.variances, None),
        Some(profile) => {
            let ([sums, squares], limits) = (profile.sums, profile.limits);
            (
                sums,
                squares,
                Some(Profile {
                    weights: filled.contents,
                    squared_weights: filled.variances,
                    error_mode: 0,
                    limits,
                }),
            )
        }
    };
    Histogram {
        name: String::new(),
        title: String::new(),
        axes: filled.axes.into_iter().map(axis).collect(),
        contents_title: String::new(),
        entries: filled.entries as f64,
        contents,
        squares,
        weights,
        squared_weights,
        moments: filled.moments[..num_columns].to_vec(),
        cross_moments: filled.cross_moments,
        profile,
        options: Default::default(),
        buffer: Vec::new(),
    }
}
