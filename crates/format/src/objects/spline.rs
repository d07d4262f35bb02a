//! Stored splines, as far as C++ needs them to evaluate a correction.

use crate::error::ensure;
use crate::record::Record;
use crate::streamer::{Classes, Member, Object, read_objects};
use crate::{Error, Result};

/// A `TSpline3`: a piecewise cubic polynomial.
pub struct Spline {
    /// For each knot, its x and the coefficients of the cubic that starts there.
    pub polynomials: Vec<[f64; 5]>,
}

impl Spline {
    pub(crate) fn parse(record: &Record, class: &str, classes: &Classes) -> Result<Self> {
        if class != "TSpline3" {
            return Err(Error::unsupported(format_args!("a {class}")));
        }
        let objects = read_objects(record, class, classes, &|class| class == "TSplinePoly3")?;
        let polynomial = |polynomial: &Object| {
            let [x, y, b, c, d] = ["fX", "fY", "fB", "fC", "fD"].map(|name| polynomial.float(name));
            Ok([x?, y?, b?, c?, d?])
        };
        let ids = objects.items(objects.top(), "fPoly")?.iter().filter_map(Member::as_object);
        let polynomials: Vec<_> = ids.map(|id| polynomial(&objects[id])).collect::<Result<_>>()?;
        ensure!(polynomials.len() >= 2, "it has fewer than two knots");
        Ok(Self { polynomials })
    }
}
