//! Merges two objects as their classes' `Merge` methods do in ROOT.

use skirret_histogram::{Histogram, Precision};

use super::instance::{Body, Instance, Value};
use super::{histogram, sparse};

/// What ROOT does with objects of one class that have the same path in several files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Merging {
    /// ROOT merges them into one, and so can we.
    Merged,
    /// ROOT has no way to merge them, and keeps each.
    Kept,
    /// We do not know what ROOT does with the class.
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

/// Looks up how objects of `class` are merged.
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

/// The result of a merge. The error says why the two cannot be merged.
type Outcome = Result<(), String>;

impl Instance {
    /// Merges `other` into this object, as the class's `Merge` does.
    pub fn merge(&mut self, mut other: Self) -> Outcome {
        let class = self.class.clone();
        let differ = format!("one is a {class}, and another a {}", other.class);
        match (&mut self.body, std::mem::take(&mut other.body)) {
            (Body::Opaque(_), _) | (_, Body::Opaque(_)) => {
                Err(format!("a {class} cannot be merged"))
            }
            (Body::Bins(_), Body::Bins(other_body)) if class != "TAxis" => {
                self.merge_bins(&other_body)
            }
            (Body::Items(items), Body::Items(other_body)) => merge_items(items, other_body),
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

    /// Makes a histogram one of doubles if `other` has another precision, so that no sum is
    /// truncated.
    pub fn widen_for(&mut self, other: &Histogram) {
        if let Body::Bins(bins) = &mut self.body
            && bins.precision != other.precision
            && histogram::suits(&self.class, other)
        {
            bins.precision = Precision::Double;
            self.class = format!("TH{}D", bins.axes.len());
        }
    }

    /// Merges `other` into the bins of this object, which must be a histogram.
    pub fn merge_bins(&mut self, other: &Histogram) -> Outcome {
        match &mut self.body {
            Body::Bins(bins) => bins.merge(other).map_err(|cause| cause.to_string()),
            _ => Err(format!("one is a {}, and another a histogram", self.class)),
        }
    }

    fn merge_member(&mut self, name: &str, class: &str, other: &mut Self) -> Outcome {
        let mut member = self.take_object(name, class);
        let merged = member.merge(other.take_object(name, class));
        self.set(name, member);
        merged
    }

    fn merge_efficiency(&mut self, mut other: Self) -> Outcome {
        for name in ["fPassedHistogram", "fTotalHistogram"] {
            self.merge_member(name, "TH1D", &mut other)?;
        }
        let [weight, other_weight] =
            [&*self, &other].map(|efficiency| efficiency.get("fWeight").real());
        self.set("fWeight", weight * other_weight / (weight + other_weight));
        Ok(())
    }

    /// Merges a `TParameter` in the mode that its bits select. By default numbers are added, and
    /// bools are or-ed.
    fn merge_parameter(&mut self, other: &Self) -> Outcome {
        const MULTIPLY: u32 = 1 << 16;
        const MAX: u32 = 1 << 17;
        const MIN: u32 = 1 << 18;
        const FIRST: u32 = 1 << 19;
        const LAST: u32 = 1 << 20;
        const IS_CONSTANT: u32 = 1 << 21;
        let value = self.get("fVal").clone();
        let other_value = other.get("fVal").clone();
        let mode = [MULTIPLY, MAX, MIN, LAST, FIRST].into_iter().find(|bit| self.bits() & bit != 0);
        let is_bool = self.class == "TParameter<bool>";
        let merged = match (mode, &value) {
            (Some(FIRST), _) => value.clone(),
            (Some(LAST), _) => other_value.clone(),
            (_, &Value::Integer(a)) => {
                let b = other_value.integer();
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
                let a = value.real();
                let b = other_value.real();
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
        if (value.real(), value.integer()) != (other_value.real(), other_value.integer()) {
            self.set_bit(IS_CONSTANT, false);
        }
        self.set("fVal", merged);
        Ok(())
    }

    /// Appends the points of another graph. Its errors are kept as far as this graph's class has
    /// any.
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
        let num_points = count(self);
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
        self.set("fNpoints", num_points + count(other));
        // The axes that it was drawn with would hide the new points.
        const HAS_STALE_AXES: u32 = 1 << 17;
        self.set_bit(HAS_STALE_AXES, true);
    }
}

/// Merges two collections item by item. Items of classes that ROOT never merges are appended.
fn merge_items(
    items: &mut Vec<(Option<Instance>, String)>,
    other_items: Vec<(Option<Instance>, String)>,
) -> Outcome {
    for (idx, (item, option)) in other_items.into_iter().enumerate() {
        let Some(item) = item else { continue };
        let name = item.get("fName").text().to_owned();
        match items.get_mut(idx) {
            _ if merging_of(&item.class) == Merging::Kept => items.push((Some(item), option)),
            Some((Some(first), _)) if first.get("fName").text() == name => {
                first.merge(item).map_err(|cause| format!("its item \"{name}\": {cause}"))?;
            }
            _ => return Err(format!("only one of them has \"{name}\" at place {idx}")),
        }
    }
    Ok(())
}
