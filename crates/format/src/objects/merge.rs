//! Merges two objects as their classes' `Merge` methods do in ROOT.

use skirret_histogram::{Histogram, Precision};

use super::{Body, Instance, Value, histogram, sparse};

/// What ROOT does with objects of one class that have the same path in several files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Merging {
    /// It makes one of them, and so can we.
    Merged,
    /// It has no way to merge them, and keeps each.
    Kept,
    Unknown,
}

const NEVER_MERGED: [&str; 25] = [
    "TObject",
    "TNamed",
    "TObjString",
    "TAxis",
    "TCanvas",
    "TPad",
    "TF1",
    "TF2",
    "TF3",
    "TFormula",
    "TMacro",
    "TProcessID",
    "TSpline3",
    "TSpline5",
    "TLegend",
    "TLatex",
    "TPaveText",
    "TFitResult",
    "RooFitResult",
    "RooWorkspace",
    "TDatime",
    "TTime",
    "TUUID",
    "TMap",
    "string",
];
const GRAPHS: [&str; 3] = ["TGraph", "TGraphErrors", "TGraphAsymmErrors"];

pub fn merging_of(class: &str) -> Merging {
    let is_of = |prefixes: &[&str]| prefixes.iter().any(|prefix| class.starts_with(prefix));
    let is_other = matches!(
        class,
        "TEfficiency" | "TList" | "THashList" | "TObjArray" | "THStack" | "TMultiGraph"
    );
    if NEVER_MERGED.contains(&class) || is_of(&["TVectorT<", "TMatrixT", "vector<", "map<"]) {
        Merging::Kept
    } else if histogram::is_histogram_class(class)
        || sparse::precision_of(class).is_some()
        || GRAPHS.contains(&class)
        || is_other
        || is_of(&["TParameter<"])
    {
        Merging::Merged
    } else {
        Merging::Unknown
    }
}

/// The error says why the two cannot be merged.
type Outcome = Result<(), String>;

impl Instance {
    pub fn merge(&mut self, mut other: Self) -> Outcome {
        let class = self.class.clone();
        let differ = format!("one is a {class}, and another a {}", other.class);
        match (&mut self.body, std::mem::take(&mut other.body)) {
            (Body::Opaque(_), _) | (_, Body::Opaque(_)) => {
                Err(format!("a {class} cannot be merged"))
            }
            (Body::Bins(_), Body::Bins(theirs)) if class != "TAxis" => self.merge_bins(&theirs),
            (Body::Items(own), Body::Items(theirs)) => merge_items(own, theirs),
            _ if GRAPHS.contains(&&*class) && GRAPHS.contains(&&*other.class) => {
                self.append_points(&other);
                Ok(())
            }
            _ if class != other.class => Err(differ),
            _ if class.starts_with("TParameter<") => self.merge_parameter(&other),
            _ if class == "TEfficiency" => self.merge_efficiency(other),
            _ if class == "THStack" => self.merge_member("fHists", "TList", &mut other),
            _ if class == "TMultiGraph" => self.merge_member("fGraphs", "TList", &mut other),
            _ => Err(format!("a {class} cannot be merged")),
        }
    }

    /// Makes a histogram one of doubles if `other` has another precision, so that no sum is cut.
    pub fn widen_for(&mut self, other: &Histogram) {
        if let Body::Bins(own) = &mut self.body
            && own.precision != other.precision
            && histogram::suits(&self.class, other)
        {
            own.precision = Precision::Double;
            self.class = format!("TH{}D", own.axes.len());
        }
    }

    /// Adds a histogram to its own.
    pub fn merge_bins(&mut self, other: &Histogram) -> Outcome {
        match &mut self.body {
            Body::Bins(own) => own.merge(other).map_err(|cause| cause.to_string()),
            _ => Err(format!("one is a {}, and another a histogram", self.class)),
        }
    }

    fn merge_member(&mut self, name: &str, class: &str, other: &mut Self) -> Outcome {
        let mut own = self.take_object(name, class);
        let merged = own.merge(other.take_object(name, class));
        self.set(name, own);
        merged
    }

    fn merge_efficiency(&mut self, mut other: Self) -> Outcome {
        for name in ["fPassedHistogram", "fTotalHistogram"] {
            self.merge_member(name, "TH1D", &mut other)?;
        }
        let [own, theirs] = [&*self, &other].map(|each| each.get("fWeight").real());
        self.set("fWeight", own * theirs / (own + theirs));
        Ok(())
    }

    /// Its bits say how. By default the values are added, or for truth values or-ed.
    fn merge_parameter(&mut self, other: &Self) -> Outcome {
        const MULTIPLY: u32 = 1 << 16;
        const MAX: u32 = 1 << 17;
        const MIN: u32 = 1 << 18;
        const FIRST: u32 = 1 << 19;
        const LAST: u32 = 1 << 20;
        const IS_CONSTANT: u32 = 1 << 21;
        let (own, theirs) = (self.get("fVal").clone(), other.get("fVal").clone());
        let mode = [MULTIPLY, MAX, MIN, LAST, FIRST].into_iter().find(|bit| self.bits() & bit != 0);
        let is_bool = self.class == "TParameter<bool>";
        let value = match (mode, &own) {
            (Some(FIRST), _) => own.clone(),
            (Some(LAST), _) => theirs.clone(),
            (_, &Value::Integer(a)) => {
                let b = theirs.integer();
                let exact = match mode {
                    Some(MULTIPLY) => a.checked_mul(b),
                    Some(MIN) => Some(a.min(b)),
                    _ if mode.is_some() || is_bool => Some(a.max(b)),
                    _ => a.checked_add(b),
                };
                let fits =
                    |&sum: &i64| self.class != "TParameter<int>" || i32::try_from(sum).is_ok();
                Value::Integer(
                    exact
                        .filter(fits)
                        .ok_or(format!("the result is too large for a {}", self.class))?,
                )
            }
            _ => {
                let (a, b) = (own.real(), theirs.real());
                let result = match mode {
                    Some(MULTIPLY) => a * b,
                    Some(MIN) => a.min(b),
                    Some(_) => a.max(b),
                    None => a + b,
                };
                Value::Real(if self.class == "TParameter<float>" {
                    (result as f32).into()
                } else {
                    result
                })
            }
        };
        if (own.real(), own.integer()) != (theirs.real(), theirs.integer()) {
            self.set_bit(IS_CONSTANT, false);
        }
        self.set("fVal", value);
        Ok(())
    }

    /// The other's errors are kept as far as this one's class has any.
    fn append_points(&mut self, other: &Self) {
        let count = |graph: &Self| graph.get("fNpoints").integer().max(0) as usize;
        let row = |name: &str, idx: usize| other.get(name).numbers().get(idx).copied();
        let error = |name: &str, idx: usize| {
            let symmetric = &name[..3];
            let sides =
                row(&format!("{symmetric}low"), idx).zip(row(&format!("{symmetric}high"), idx));
            let mean = sides.map(|(low, high)| ((low * low + high * high) / 2.0).sqrt());
            row(name, idx).or(row(symmetric, idx)).or(mean)
        };
        let errors: &[&str] = match &*self.class {
            "TGraph" => &[],
            "TGraphErrors" => &["fEX", "fEY"],
            _ => &["fEXlow", "fEXhigh", "fEYlow", "fEYhigh"],
        };
        let num_own = count(self);
        for &name in ["fX", "fY"].iter().chain(errors) {
            let value = |idx| if name.len() == 2 { row(name, idx) } else { error(name, idx) };
            let mut values = match std::mem::take(self.get_mut(name)) {
                Value::Numbers(values) => values,
                _ => Vec::new(),
            };
            values
                .extend((0..other.get("fX").numbers().len()).map(|idx| value(idx).unwrap_or(0.0)));
            self.set(name, values);
        }
        self.set("fNpoints", num_own + count(other));
        // The axes that it was drawn with would hide the new points.
        const HAS_STALE_AXES: u32 = 1 << 17;
        self.set_bit(HAS_STALE_AXES, true);
    }
}

/// Merges the items at each place. Those that ROOT never merges are appended.
fn merge_items(
    own: &mut Vec<(Option<Instance>, String)>,
    theirs: Vec<(Option<Instance>, String)>,
) -> Outcome {
    for (idx, (item, option)) in theirs.into_iter().enumerate() {
        let Some(item) = item else { continue };
        let name = item.get("fName").text().to_owned();
        match own.get_mut(idx) {
            _ if merging_of(&item.class) == Merging::Kept => own.push((Some(item), option)),
            Some((Some(first), _)) if first.get("fName").text() == name => {
                first.merge(item).map_err(|cause| format!("its item \"{name}\": {cause}"))?;
            }
            _ => return Err(format!("only one of them has \"{name}\" at place {idx}")),
        }
    }
    Ok(())
}
