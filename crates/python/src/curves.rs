//! Stored graphs, efficiencies, splines and functions, as dicts of their fields.

use pyo3::prelude::*;
use skirret_scan::Curve;

use crate::histogram::HistogramFields;

#[derive(IntoPyObject)]
pub(crate) enum CurveFields<'py> {
    Rows {
        rows: Vec<Vec<f64>>,
    },
    Efficiency {
        histograms: Vec<HistogramFields<'py>>,
        option: i64,
        level: f64,
        prior: [f64; 2],
        is_weighted: bool,
    },
    Function {
        formula: String,
        parameters: Vec<(String, f64)>,
        range: [f64; 2],
        num_points: i64,
    },
}

impl<'py> CurveFields<'py> {
    pub(crate) fn new(py: Python<'py>, curve: Curve) -> Self {
        match curve {
            Curve::Graph(rows) => Self::Rows { rows },
            Curve::Spline(pieces) => {
                Self::Rows { rows: pieces.into_iter().map(Vec::from).collect() }
            }
            Curve::Efficiency { histograms, option, level, prior, is_weighted } => {
                let histograms = histograms.map(|each| HistogramFields::new(py, each)).into();
                Self::Efficiency { histograms, option, level, prior, is_weighted }
            }
            Curve::Function { formula, parameters, range, num_points } => {
                Self::Function { formula, parameters, range, num_points }
            }
        }
    }
}
