//! Stored splines and functions, as dicts of their fields.

use pyo3::prelude::*;
use skirret_scan::Curve;

#[derive(IntoPyObject)]
pub(crate) enum CurveFields {
    Spline { rows: Vec<[f64; 5]> },
    Function { formula: String, parameters: Vec<(String, f64)>, range: [f64; 2], num_points: i64 },
}

impl From<Curve> for CurveFields {
    fn from(curve: Curve) -> Self {
        match curve {
            Curve::Spline(rows) => Self::Spline { rows },
            Curve::Function { formula, parameters, range, num_points } => {
                Self::Function { formula, parameters, range, num_points }
            }
        }
    }
}
