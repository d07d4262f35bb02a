//! Histograms as dicts of their fields, in which arrays of doubles are bytes.

use std::sync::Mutex;

use bytemuck::{cast_slice, pod_collect_to_vec};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use skirret_scan::{Axis, Histogram, HistogramOptions, Profile};

use crate::errors::{OrRaise, lock};
use crate::file::File;
use crate::monitor::waiting;

type AxisFields = (usize, f64, f64, String, Vec<f64>, Vec<(u64, String)>, Option<(i64, i64)>, bool);

#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct HistogramFields<'py> {
    name: String,
    title: String,
    axes: Vec<AxisFields>,
    contents_title: String,
    entries: f64,
    contents: Bound<'py, PyBytes>,
    squares: Bound<'py, PyBytes>,
    weights: f64,
    squared_weights: f64,
    moments: Vec<[f64; 2]>,
    cross_moments: [f64; 3],
    profile: Option<ProfileFields<'py>>,
    options: OptionFields,
}

#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
struct OptionFields {
    maximum: Option<f64>,
    minimum: Option<f64>,
    norm_factor: f64,
    is_average: bool,
    is_unweighted: bool,
    counts_flows: bool,
    error_option: i64,
}

/// Moves the options from one of the two structs to the other.
macro_rules! options_as {
    ($to:ident, $from:expr) => {
        $to {
            maximum: $from.maximum,
            minimum: $from.minimum,
            norm_factor: $from.norm_factor,
            is_average: $from.is_average,
            is_unweighted: $from.is_unweighted,
            counts_flows: $from.counts_flows,
            error_option: $from.error_option,
        }
    };
}

type ProfileFields<'py> = (Bound<'py, PyBytes>, Bound<'py, PyBytes>, i64, [f64; 2]);

impl<'py> HistogramFields<'py> {
    pub(crate) fn new(py: Python<'py>, mut histogram: Histogram) -> Self {
        histogram.flush();
        let packed = |doubles: &[f64]| PyBytes::new(py, cast_slice(doubles));
        let axis = |Axis { title, bins, low, high, edges, labels, zoom, can_extend }| {
            (bins, low, high, title, edges, labels, zoom, can_extend)
        };
        let profile = |Profile { weights, squared_weights, error_mode, limits }| {
            (packed(&weights), packed(&squared_weights), error_mode, limits)
        };
        Self {
            name: histogram.name,
            title: histogram.title,
            axes: histogram.axes.into_iter().map(axis).collect(),
            contents_title: histogram.contents_title,
            entries: histogram.entries,
            contents: packed(&histogram.contents),
            squares: packed(&histogram.squares),
            weights: histogram.weights,
            squared_weights: histogram.squared_weights,
            moments: histogram.moments,
            cross_moments: histogram.cross_moments,
            profile: histogram.profile.map(profile),
            options: options_as!(OptionFields, histogram.options),
        }
    }
}

impl From<HistogramFields<'_>> for Histogram {
    fn from(fields: HistogramFields) -> Self {
        let doubles = |packed: Bound<PyBytes>| pod_collect_to_vec(packed.as_bytes());
        let axis = |(bins, low, high, title, edges, labels, zoom, can_extend)| Axis {
            title,
            bins,
            low,
            high,
            edges,
            labels,
            zoom,
            can_extend,
        };
        let profile = |(weights, squared_weights, error_mode, limits)| Profile {
            weights: doubles(weights),
            squared_weights: doubles(squared_weights),
            error_mode,
            limits,
        };
        Self {
            name: fields.name,
            title: fields.title,
            axes: fields.axes.into_iter().map(axis).collect(),
            contents_title: fields.contents_title,
            entries: fields.entries,
            contents: doubles(fields.contents),
            squares: doubles(fields.squares),
            weights: fields.weights,
            squared_weights: fields.squared_weights,
            moments: fields.moments,
            cross_moments: fields.cross_moments,
            profile: fields.profile.map(profile),
            options: options_as!(HistogramOptions, fields.options),
            buffer: Vec::new(),
        }
    }
}

/// The sum of the histograms at one path in several files.
#[pyclass(frozen, module = "skirret._core")]
pub(crate) struct HistogramSum(pub Mutex<Histogram>);

#[pymethods]
impl HistogramSum {
    #[new]
    fn new(py: Python, file: &File, path: &str) -> PyResult<Self> {
        waiting(py, || file.0.histogram(path))?.map(Mutex::new).map(Self).or_raise()
    }

    /// Says whether the bins were the same.
    fn add(&self, py: Python, file: &File, path: &str) -> PyResult<bool> {
        waiting(py, || file.0.histogram(path).map(|other| lock(&self.0).add(other)))?.or_raise()
    }
}
