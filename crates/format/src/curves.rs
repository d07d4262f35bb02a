//! The objects beside histograms that corrections are stored as: graphs, efficiencies, splines and
//! functions.

use crate::error::ensure;
use crate::key::Record;
use crate::streamer::{Classes, Member, Object, Objects, read_objects};
use crate::{Error, Histogram, Result};

/// The bits of a `TEfficiency` for the posterior's mode, the shortest interval and a prior for each bin.
const RARE_OPTIONS: u32 = 0b111 << 15;
const IS_WEIGHTED: u32 = 1 << 18;

pub enum Curve {
    /// The x and y of the points, and any errors: left, right, down and up.
    Graph(Vec<Vec<f64>>),
    Efficiency {
        /// What has passed, and all.
        histograms: Box<[Histogram; 2]>,
        /// ROOT's `EStatOption`.
        option: i64,
        level: f64,
        /// The parameters of a beta distribution.
        prior: [f64; 2],
        is_weighted: bool,
    },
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
        let is_wanted = |class: &str| {
            matches!(class, "TFormula" | "TSplinePoly3")
                || ["TH1", "TH2", "TH3"].iter().any(|it| class.starts_with(it))
        };
        let read = || read_objects(record, class, classes, &is_wanted);
        let bytes = record.bytes();
        match class {
            "TGraph" => graph(read()?.top(), &[], bytes),
            "TGraphErrors" => graph(read()?.top(), &["fEX", "fEX", "fEY", "fEY"], bytes),
            "TGraphAsymmErrors" => {
                graph(read()?.top(), &["fEXlow", "fEXhigh", "fEYlow", "fEYhigh"], bytes)
            }
            "TEfficiency" => efficiency(&read()?, bytes),
            "TSpline3" => spline(&read()?),
            "TF1" | "TF2" => function(&read()?, bytes),
            _ => Err(Error::unsupported(format_args!("a {class}"))),
        }
    }
}

fn graph(top: &Object, errors: &[&str], record: &[u8]) -> Result<Curve> {
    let row = |name: &&str| Ok(top.numbers(name)?.to_doubles(record));
    let rows: Vec<_> = ["fX", "fY"].iter().chain(errors).map(row).collect::<Result<_>>()?;
    ensure!(rows.iter().all(|row| row.len() == rows[0].len()), "its arrays differ in length");
    Ok(Curve::Graph(rows))
}

fn efficiency(objects: &Objects, record: &[u8]) -> Result<Curve> {
    let top = objects.top();
    let option = top.integer("fStatisticOption")?;
    if top.bits & RARE_OPTIONS != 0 || !matches!(option, 0..=3 | 5..=7) {
        return Err(Error::unsupported("its kind of interval"));
    }
    let histogram = |name| Histogram::of_object(objects, objects.child(top, name)?, record);
    let histograms = [histogram("fPassedHistogram")?, histogram("fTotalHistogram")?];
    Ok(Curve::Efficiency {
        histograms: histograms.into(),
        option,
        level: top.float("fConfLevel")?,
        prior: [top.float("fBeta_alpha")?, top.float("fBeta_beta")?],
        is_weighted: top.bits & IS_WEIGHTED != 0,
    })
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
