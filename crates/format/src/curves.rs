//! Stored splines and functions, as far as C++ needs them to evaluate a correction.

use crate::error::ensure;
use crate::key::Record;
use crate::streamer::{Classes, Member, Object, Objects, read_objects};
use crate::{Error, Result};

pub enum Curve {
    /// For each knot, its x and the coefficients of the cubic that starts there.
    Spline(Vec<[f64; 5]>),
    Function {
        /// With each parameter's name in square brackets.
        formula: String,
        parameters: Vec<(String, f64)>,
        range: [f64; 2],
        num_points: i64,
    },
}

impl Curve {
    pub(crate) fn parse(record: &Record, class: &str, classes: &Classes) -> Result<Self> {
        let is_wanted = |class: &str| matches!(class, "TFormula" | "TSplinePoly3");
        let read = || read_objects(record, class, classes, &is_wanted);
        let bytes = record.bytes();
        match class {
            "TSpline3" => spline(&read()?),
            "TF1" | "TF2" => function(&read()?, bytes),
            _ => Err(Error::unsupported(format_args!("a {class}"))),
        }
    }
}

fn spline(objects: &Objects) -> Result<Curve> {
    let piece = |piece: &Object| {
        let [x, y, b, c, d] = ["fX", "fY", "fB", "fC", "fD"].map(|name| piece.float(name));
        Ok([x?, y?, b?, c?, d?])
    };
    let ids = objects.items(objects.top(), "fPoly")?.iter().filter_map(Member::as_object);
    let pieces: Vec<_> = ids.map(|id| piece(&objects[id])).collect::<Result<_>>()?;
    ensure!(pieces.len() >= 2, "it has fewer than two knots");
    Ok(Curve::Spline(pieces))
}

fn function(objects: &Objects, record: &[u8]) -> Result<Curve> {
    let top = objects.top();
    let formula = objects.child(top, "fFormula");
    let formula = formula.map_err(|_| Error::unsupported("a function of code, or of ROOT 5"))?;
    if top.integer("fNormalized").is_ok_and(|is_normalized| is_normalized != 0) {
        return Err(Error::unsupported("a function that is normalised"));
    }
    let mut values = formula.framed("fClingParameters", record)?;
    let values: Vec<f64> = (0..values.be::<u32>()?).map(|_| values.be()).collect::<Result<_>>()?;
    let mut parameters: Vec<_> = values.into_iter().map(|value| (String::new(), value)).collect();
    let mut idx_by_name = formula.framed("fParams", record)?;
    for _ in 0..idx_by_name.be::<u32>()? {
        let name = idx_by_name.string_bytes()?;
        let parameter = parameters.get_mut(idx_by_name.be::<u32>()? as usize);
        let parameter = parameter.ok_or_else(|| Error::corrupt("a parameter has no value"))?;
        parameter.0 = String::from_utf8_lossy(name).into();
    }
    Ok(Curve::Function {
        formula: formula.text("fFormula")?.into(),
        parameters,
        range: [top.float("fXmin")?, top.float("fXmax")?],
        num_points: top.integer("fNpx")?,
    })
}
