//! `TH1`, `TH2`, `TH3`, `TProfile` and `TProfile2D`, in any of their number types.

mod sum;
mod write;

use crate::Result;
use crate::error::ensure;
use crate::key::Record;
use crate::streamer::{Classes, Member, Object, Objects, read_objects};

const IS_ZOOMED: u32 = 1 << 11;

pub struct Histogram {
    pub name: String,
    pub title: String,
    /// Those that it has. A lower one's index runs faster.
    pub axes: Vec<Axis>,
    /// The title of the axis that the contents are drawn along.
    pub contents_title: String,
    pub entries: f64,
    /// The sum of the weights in each bin, with the flows. In a profile, the sum of weight times y.
    pub contents: Vec<f64>,
    /// Likewise with the squares. Empty if they were not kept.
    pub squares: Vec<f64>,
    /// The sum of the weights inside the axes, or zero if the contents were set by hand.
    pub weights: f64,
    pub squared_weights: f64,
    /// For each axis, and for a profile's y, the weighted sums of the values and of their squares.
    pub moments: Vec<[f64; 2]>,
    /// The weighted sums of xy, xz and yz, where it has those axes.
    pub cross_moments: [f64; 3],
    pub profile: Option<Profile>,
}

pub struct Axis {
    pub title: String,
    pub bins: usize,
    pub low: f64,
    pub high: f64,
    /// Empty if the bins are equal.
    pub edges: Vec<f64>,
    /// Each with its bin.
    pub labels: Vec<(u64, String)>,
    /// The first and last bin that count, if it was zoomed.
    pub zoom: Option<(i64, i64)>,
}

pub struct Profile {
    /// For each bin.
    pub weights: Vec<f64>,
    /// Empty if they were not kept.
    pub squared_weights: Vec<f64>,
    /// ROOT's `EErrorType`.
    pub error_mode: i64,
    /// The values of y that it takes in. If the limits are equal, it takes all.
    pub limits: [f64; 2],
}

impl Histogram {
    pub(crate) fn parse(record: &Record, class: &str, classes: &Classes) -> Result<Self> {
        let objects = read_objects(record, class, classes, &|class| {
            matches!(class, "THashList" | "TObjString")
        })?;
        let (top, reader) = (objects.top(), Reader { objects: &objects, record: record.bytes() });
        let is_profile = class.starts_with("TProfile");
        let dimensions =
            class.bytes().find(u8::is_ascii_digit).map_or(1, |digit| usize::from(digit - b'0'));
        let mut axes: Vec<Axis> = ["fXaxis", "fYaxis", "fZaxis"]
            .map(|name| reader.axis(name))
            .into_iter()
            .collect::<Result<_>>()?;
        let contents_title =
            axes.drain(dimensions..).next().map(|axis| axis.title).unwrap_or_default();
        let moments = ["x", "y", "z"][..dimensions + usize::from(is_profile)].iter().map(|axis| {
            // Early profiles did not keep those of y.
            [format!("fTsumw{axis}"), format!("fTsumw{axis}2")]
                .map(|name| top.float(&name).unwrap_or(f64::NAN))
        });
        let histogram = Self {
            name: top.text("fName")?.into(),
            title: top.text("fTitle")?.into(),
            axes,
            contents_title,
            entries: top.float("fEntries")?,
            contents: top.numbers("fArray")?.to_doubles(reader.record),
            squares: reader.array(top, "fSumw2")?,
            weights: top.float("fTsumw")?,
            squared_weights: top.float("fTsumw2")?,
            moments: moments.collect(),
            cross_moments: ["fTsumwxy", "fTsumwxz", "fTsumwyz"]
                .map(|name| top.float(name).unwrap_or(0.0)),
            profile: is_profile.then(|| reader.profile(dimensions)).transpose()?,
        };
        histogram.check_sizes().map(|()| histogram)
    }

    fn check_sizes(&self) -> Result<()> {
        let cells =
            self.axes.iter().try_fold(1usize, |cells, axis| cells.checked_mul(axis.bins + 2));
        let fits = |array: &[f64]| Some(array.len()) == cells;
        let fits_if_kept = |array: &[f64]| array.is_empty() || fits(array);
        let profile_fits = |profile: &Profile| {
            fits(&profile.weights) && fits(&self.squares) && fits_if_kept(&profile.squared_weights)
        };
        ensure!(
            fits(&self.contents)
                && fits_if_kept(&self.squares)
                && self.profile.as_ref().is_none_or(profile_fits),
            "its contents do not fit its axes"
        );
        Ok(())
    }
}

struct Reader<'a> {
    objects: &'a Objects<'a>,
    record: &'a [u8],
}

impl Reader<'_> {
    fn array(&self, owner: &Object, name: &str) -> Result<Vec<f64>> {
        Ok(self.objects.child(owner, name)?.numbers("fArray")?.to_doubles(self.record))
    }

    fn axis(&self, name: &str) -> Result<Axis> {
        let axis = self.objects.child(self.objects.top(), name)?;
        let (bins, edges) = (axis.unsigned("fNbins")? as usize, self.array(axis, "fXbins")?);
        ensure!(
            bins > 0 && (edges.is_empty() || edges.len() == bins + 1),
            "an axis has the wrong number of edges"
        );
        let labels = self
            .objects
            .items(axis, "fLabels")
            .unwrap_or_default()
            .iter()
            .filter_map(Member::as_object);
        let label = |id| {
            Some((self.objects[id].unique_id.into(), self.objects[id].text("fString").ok()?.into()))
        };
        let (title, low, high) =
            (axis.text("fTitle")?.into(), axis.float("fXmin")?, axis.float("fXmax")?);
        let zoom = (axis.integer("fFirst")?, axis.integer("fLast")?);
        let zoom = (axis.bits & IS_ZOOMED != 0).then_some(zoom);
        Ok(Axis { title, bins, low, high, edges, zoom, labels: labels.filter_map(label).collect() })
    }

    fn profile(&self, dimensions: usize) -> Result<Profile> {
        let [low, high] = if dimensions == 1 { ["fYmin", "fYmax"] } else { ["fZmin", "fZmax"] };
        let top = self.objects.top();
        Ok(Profile {
            weights: self.array(top, "fBinEntries")?,
            squared_weights: self.array(top, "fBinSumw2").unwrap_or_default(),
            error_mode: top.integer("fErrorMode")?,
            limits: [top.float(low)?, top.float(high)?],
        })
    }
}
