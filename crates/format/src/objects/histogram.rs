//! Converts between the members of a `TH1`, `TH2`, `TH3` or a profile and a [`Histogram`].

use skirret_histogram::{
    Axis, Buffer, ErrorMode, Histogram, Options, Precision, Profile, Statistics,
};

use super::axis;
use super::instance::{Instance, Value};
use super::stored::Stored;
use crate::error::ensure;
use crate::streamer::Object;
use crate::{Error, Result};

const IS_AVERAGE: u32 = 1 << 18;
const IS_UNWEIGHTED: u32 = 1 << 19;
const HAS_POWER_OF_TWO_LIMITS: u32 = 1 << 20;
/// What `fMaximum` and `fMinimum` hold unless they were set.
const UNSET: f64 = -1111.0;
// Values of `fStatOverflows`.
const FLOWS_COUNT: i64 = 1;
const FLOWS_AS_SET_GLOBALLY: i64 = 2;

const AXES: [&str; 3] = ["fXaxis", "fYaxis", "fZaxis"];
const MOMENTS: [[&str; 2]; 4] = [
    ["fTsumwx", "fTsumwx2"],
    ["fTsumwy", "fTsumwy2"],
    ["fTsumwz", "fTsumwz2"],
    ["fTsumwt", "fTsumwt2"],
];
const PRODUCTS: [&str; 3] = ["fTsumwxy", "fTsumwxz", "fTsumwyz"];
/// The members that limit a profile's values, by the number of its axes.
const LIMITS: [[&str; 2]; 3] = [["fYmin", "fYmax"], ["fZmin", "fZmax"], ["fTmin", "fTmax"]];

/// Returns the number of axes of a histogram class, and its precision, which is None for a profile.
fn shape_of(class: &str) -> Option<(usize, Option<Precision>)> {
    match *class.as_bytes() {
        [b'T', b'H', digit @ b'1'..=b'3', letter] => {
            Some(((digit - b'0').into(), Some(Precision::of_letter(letter.into())?)))
        }
        _ => Some((
            1 + ["TProfile", "TProfile2D", "TProfile3D"].iter().position(|&name| name == class)?,
            None,
        )),
    }
}

pub(crate) fn is_histogram_class(class: &str) -> bool {
    shape_of(class).is_some()
}

/// Whether [`Histogram`] holds this member, so that an instance does not list it.
pub(super) fn is_in_body(member: &str) -> bool {
    member.starts_with("fTsumw")
        || LIMITS.as_flattened().contains(&member)
        || matches!(
            member,
            "fNcells"
                | "fEntries"
                | "fArray"
                | "fSumw2"
                | "fBuffer"
                | "fBufferSize"
                | "fMaximum"
                | "fMinimum"
                | "fNormFactor"
                | "fBinEntries"
                | "fBinSumw2"
                | "fErrorMode"
        )
}

/// Reads the bins, axes and statistics. Early versions of the classes lack some of the members.
pub(super) fn read(stored: Stored, object: &Object) -> Result<Histogram> {
    let no_histogram = || Error::unsupported(format_args!("a {} as a histogram", object.class));
    let (num_axes, precision) = shape_of(object.class).ok_or_else(no_histogram)?;
    let num_values = num_axes + usize::from(precision.is_none());
    let axis = |name: &&str| axis::read(stored, stored.objects.child(object, name)?);
    let number = |name: &str| object.float(name).unwrap_or(0.0);
    let if_set = |name| object.float(name).ok().filter(|&limit| limit != UNSET);
    let mut histogram = Histogram {
        axes: AXES[..num_axes].iter().map(axis).collect::<Result<_>>()?,
        precision: precision.unwrap_or_default(),
        weights: stored.doubles(object, "fArray")?,
        squares: Some(stored.doubles(object, "fSumw2")?),
        entries: object.float("fEntries")?,
        kept_statistics: Statistics {
            weights: object.float("fTsumw")?,
            squared_weights: object.float("fTsumw2")?,
            moments: MOMENTS[..num_values].iter().map(|names| names.map(number)).collect(),
            products: PRODUCTS.map(number),
        },
        options: Options {
            maximum: if_set("fMaximum"),
            minimum: if_set("fMinimum"),
            norm_factor: number("fNormFactor"),
            is_average: object.bits & IS_AVERAGE != 0,
            is_unweighted: object.bits & IS_UNWEIGHTED != 0,
            counts_flows: object.integer("fStatOverflows").is_ok_and(|mode| mode == FLOWS_COUNT),
        },
        buffer: read_buffer(stored, object, 1 + num_values)?,
        ..Histogram::default()
    };
    if precision.is_none() {
        histogram.profile = Some(Profile {
            sums: std::mem::replace(&mut histogram.weights, stored.doubles(object, "fBinEntries")?),
            squares: histogram.squares.take().unwrap_or_default(),
            limits: LIMITS[num_axes - 1].map(number),
            error_mode: ErrorMode::of_code(object.integer("fErrorMode")?),
        });
        histogram.squares = stored.doubles(object, "fBinSumw2").ok();
        if object.get(MOMENTS[num_axes][0]).is_none() {
            // Without the sums of its values, all statistics must come from the bins.
            histogram.kept_statistics.weights = 0.0;
        }
    }
    histogram.squares.take_if(|squares| squares.is_empty());
    histogram.validate().map_err(Error::corrupt)?;
    if histogram.num_buffered() > 0 && object.bits & HAS_POWER_OF_TWO_LIMITS != 0 {
        let problem = "its entries are still in the buffer, and its limits are to be powers of two";
        return Err(Error::unsupported(problem));
    }
    Ok(histogram)
}

/// Reads `fBuffer`, which starts with its number of entries. That is negative once they are in the
/// bins.
fn read_buffer(stored: Stored, object: &Object, entry_len: usize) -> Result<Option<Buffer>> {
    let numbers =
        object.numbers("fBuffer").map_or(Vec::new(), |buffer| buffer.to_doubles(stored.record));
    let Some((&count, room)) = numbers.split_first() else { return Ok(None) };
    let len = (count.abs() as usize).saturating_mul(entry_len);
    ensure!(len <= room.len(), "its buffer is too short for its entries");
    let capacity = room.len() / entry_len;
    Ok(Some(Buffer { capacity, values: room[..len].to_vec(), is_flushed: count < 0.0 }))
}

/// Whether `class` can hold `histogram`: it is dense, has as many axes, and both or neither are
/// profiles.
pub(super) fn suits(class: &str, histogram: &Histogram) -> bool {
    shape_of(class).is_some_and(|(num_axes, precision)| {
        let is_profile = histogram.profile.is_some();
        histogram.sparse.is_none()
            && num_axes == histogram.axes.len()
            && precision.is_none() == is_profile
    })
}

/// Sets the members of `object` from `histogram`.
pub(super) fn complete(object: &mut Instance, histogram: Histogram) {
    let unused = Axis::even(1, 0.0, 1.0);
    for (idx, name) in AXES.into_iter().enumerate() {
        let mut axis_object = object.take_object(name, "TAxis");
        axis::complete(&mut axis_object, histogram.axes.get(idx).unwrap_or(&unused));
        object.set(name, axis_object);
    }
    let Histogram { kept_statistics: statistics, options, .. } = &histogram;
    object.set("fNcells", histogram.num_cells());
    object.set("fEntries", histogram.entries);
    object.set("fTsumw", statistics.weights);
    object.set("fTsumw2", statistics.squared_weights);
    let moments = MOMENTS.as_flattened().iter().zip(statistics.moments.as_flattened());
    for (name, &sum) in moments.chain(PRODUCTS.iter().zip(&statistics.products)) {
        object.set(name, sum);
    }
    object.set("fMaximum", options.maximum.unwrap_or(UNSET));
    object.set("fMinimum", options.minimum.unwrap_or(UNSET));
    object.set("fNormFactor", options.norm_factor);
    object.set_bit(IS_AVERAGE, options.is_average);
    object.set_bit(IS_UNWEIGHTED, options.is_unweighted);
    let flows = object.get_mut("fStatOverflows");
    if matches!(flows, Value::Null) {
        *flows = FLOWS_AS_SET_GLOBALLY.into();
    }
    if let Some(Buffer { capacity, values, is_flushed }) = &histogram.buffer {
        let entry_len = 1 + histogram.num_values();
        let count = (values.len() / entry_len) as f64;
        let mut numbers = [&[if *is_flushed { -count } else { count }], &values[..]].concat();
        numbers.resize(numbers.len().max(1 + capacity * entry_len), 0.0);
        object.set("fBufferSize", numbers.len());
        object.set("fBuffer", numbers);
    }
    let squares = histogram.squares.unwrap_or_default();
    let Some(profile) = histogram.profile else {
        object.set("fArray", histogram.weights);
        return object.set("fSumw2", squares);
    };
    object.set("fArray", profile.sums);
    object.set("fSumw2", profile.squares);
    object.set("fBinEntries", histogram.weights);
    object.set("fBinSumw2", squares);
    object.set("fErrorMode", profile.error_mode as i64);
    for (name, limit) in LIMITS[histogram.axes.len() - 1].into_iter().zip(profile.limits) {
        object.set(name, limit);
    }
}
