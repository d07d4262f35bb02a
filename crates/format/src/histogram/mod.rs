//! `TH1`, `TH2`, `TH3`, `TProfile` and `TProfile2D`, in any of their number types.

mod buffer;
mod limits;
mod sum;
mod write;

pub use limits::covering_limits;

use crate::error::ensure;
use crate::key::Record;
use crate::streamer::{Classes, Member, Object, Objects, read_objects};
use crate::{Error, Result};

// Bits of a `TAxis`.
const IS_ZOOMED: u32 = 1 << 11;
const HAS_INTEGER_LIMITS: u32 = 1 << 22;
/// A bit of its `fBits2`.
const CAN_EXTEND: u16 = 1 << 1;
// Bits of a `TH1`.
const IS_AVERAGE: u32 = 1 << 18;
const IS_UNWEIGHTED: u32 = 1 << 19;
const HAS_POWER_OF_TWO_LIMITS: u32 = 1 << 20;
/// What `fMaximum` and `fMinimum` hold unless they were set.
const UNSET: f64 = -1111.0;
// Values of `fStatOverflows`.
const FLOWS_COUNT: i64 = 1;
const FLOWS_AS_SET_GLOBALLY: i64 = 2;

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
    pub options: HistogramOptions,
    /// Entries that are in no bin yet, each a weight and its values. See [`Self::flush`].
    pub buffer: Vec<f64>,
}

/// The stored settings that change what a histogram's methods give.
#[derive(Clone, Default)]
pub struct HistogramOptions {
    /// What `GetMaximum` and `GetMinimum` give in place of a bin's content.
    pub maximum: Option<f64>,
    pub minimum: Option<f64>,
    /// Unless it is zero, the sum of weights that the histogram is drawn with.
    pub norm_factor: f64,
    /// Whether `Add` averages the bins.
    pub is_average: bool,
    /// Whether a weight leaves the squares unkept.
    pub is_unweighted: bool,
    /// Whether the statistics take in the flows.
    pub counts_flows: bool,
    /// ROOT's `EBinErrorOpt`.
    pub error_option: i64,
}

#[derive(Clone, Default)]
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
    /// Whether it grows to take in a value beyond its limits.
    pub can_extend: bool,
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
        Self::of_object(&objects, objects.top(), record.bytes())
    }

    /// `top` is one of the `objects` of a `record`.
    pub(crate) fn of_object(objects: &Objects, top: &Object, record: &[u8]) -> Result<Self> {
        let (class, reader) = (top.class, Reader { objects, top, record });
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
        let buffer = reader.buffer(1 + dimensions + usize::from(is_profile))?;
        if !buffer.is_empty() && axes.iter().any(|axis| !axis.has_limits()) {
            reader.require_usual_limits()?;
        }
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
            options: reader.options(),
            buffer,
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
    top: &'a Object<'a>,
    record: &'a [u8],
}

impl Reader<'_> {
    fn array(&self, owner: &Object, name: &str) -> Result<Vec<f64>> {
        Ok(self.objects.child(owner, name)?.numbers("fArray")?.to_doubles(self.record))
    }

    fn axis(&self, name: &str) -> Result<Axis> {
        let axis = self.objects.child(self.top, name)?;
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
        let labels = labels.filter_map(label).collect();
        let can_extend = axis.integer("fBits2").is_ok_and(|bits| bits as u16 & CAN_EXTEND != 0);
        Ok(Axis { title, bins, low, high, edges, zoom, labels, can_extend })
    }

    /// Early versions lack some of the members.
    fn options(&self) -> HistogramOptions {
        let top = self.top;
        let if_set = |name| top.float(name).ok().filter(|&limit| limit != UNSET);
        HistogramOptions {
            maximum: if_set("fMaximum"),
            minimum: if_set("fMinimum"),
            norm_factor: top.float("fNormFactor").unwrap_or(0.0),
            is_average: top.bits & IS_AVERAGE != 0,
            is_unweighted: top.bits & IS_UNWEIGHTED != 0,
            counts_flows: top.integer("fStatOverflows").is_ok_and(|mode| mode == FLOWS_COUNT),
            error_option: top.integer("fBinStatErrOpt").unwrap_or(0),
        }
    }

    /// `fBuffer` starts with its number of entries, which is negative once they are in the bins.
    fn buffer(&self, entry_len: usize) -> Result<Vec<f64>> {
        let stored = self.top.numbers("fBuffer");
        let stored = stored.map_or(Vec::new(), |numbers| numbers.to_doubles(self.record));
        let Some((&count, entries)) = stored.split_first() else { return Ok(Vec::new()) };
        let len = (count as usize).saturating_mul(entry_len);
        ensure!(len <= entries.len(), "its buffer is too short for its entries");
        Ok(entries[..len].to_vec())
    }

    /// ROOT has two rarer rules for the limits of an axis.
    fn require_usual_limits(&self) -> Result<()> {
        let top = self.top;
        let is_integer = |name| {
            self.objects.child(top, name).is_ok_and(|axis| axis.bits & HAS_INTEGER_LIMITS != 0)
        };
        if top.bits & HAS_POWER_OF_TWO_LIMITS != 0
            || ["fXaxis", "fYaxis", "fZaxis"].into_iter().any(is_integer)
        {
            return Err(Error::unsupported(
                "its entries are still in the buffer, and its limits are to be integers or powers of two",
            ));
        }
        Ok(())
    }

    fn profile(&self, dimensions: usize) -> Result<Profile> {
        let [low, high] = if dimensions == 1 { ["fYmin", "fYmax"] } else { ["fZmin", "fZmax"] };
        let top = self.top;
        Ok(Profile {
            weights: self.array(top, "fBinEntries")?,
            squared_weights: self.array(top, "fBinSumw2").unwrap_or_default(),
            error_mode: top.integer("fErrorMode")?,
            limits: [top.float(low)?, top.float(high)?],
        })
    }
}
