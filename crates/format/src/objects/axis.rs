//! Converts between the members of a `TAxis` and an [`Axis`].

use skirret_histogram::{Axis, Histogram};

use super::instance::{Body, Instance};
use super::stored::Stored;
use crate::streamer::Object;
use crate::{Error, Result};

const HAS_RANGE: u32 = 1 << 11;
const IS_INTEGER: u32 = 1 << 22;
// Bits of its `fBits2`.
const IS_ALPHANUMERIC: i64 = 1 << 0;
const CAN_EXTEND: i64 = 1 << 1;
const STAYS_NUMERIC: i64 = 1 << 2;
const OF_AXIS: i64 = IS_ALPHANUMERIC | CAN_EXTEND | STAYS_NUMERIC;

/// Whether [`Axis`] holds this member, so that an instance does not list it.
pub(super) fn is_in_body(member: &str) -> bool {
    matches!(member, "fNbins" | "fXmin" | "fXmax" | "fXbins" | "fFirst" | "fLast" | "fLabels")
}

pub(super) fn read(stored: Stored, object: &Object) -> Result<Axis> {
    let bins = object.unsigned("fNbins")? as usize;
    let flags = object.integer("fBits2").unwrap_or(0);
    let end = |name| object.integer(name).map(|bin| (bin.max(0) as usize).min(bins + 1));
    let mut axis = Axis {
        edges: stored.doubles(object, "fXbins")?,
        range: Some((end("fFirst")?, end("fLast")?)).filter(|_| object.bits & HAS_RANGE != 0),
        can_extend: flags & CAN_EXTEND != 0,
        is_alphanumeric: flags & IS_ALPHANUMERIC != 0,
        stays_numeric: flags & STAYS_NUMERIC != 0,
        is_integer: object.bits & IS_INTEGER != 0,
        ..Axis::even(bins, object.float("fXmin")?, object.float("fXmax")?)
    };
    for label in stored.items(object, "fLabels") {
        if (1..=bins).contains(&(label.unique_id as usize)) {
            axis.labels.set(label.unique_id as usize, &label.text("fString")?);
        }
    }
    Ok(axis)
}

/// Reads an axis that belongs to no histogram, as the only axis of an empty histogram.
pub(super) fn read_alone(stored: Stored, object: &Object) -> Result<Histogram> {
    Histogram::new_sparse(vec![read(stored, object)?]).map_err(Error::corrupt)
}

/// Sets the members of a `TAxis` from `axis`.
pub(super) fn complete(object: &mut Instance, axis: &Axis) {
    let (first, last) = axis.range.unwrap_or_default();
    let flags = (IS_ALPHANUMERIC * i64::from(axis.is_alphanumeric))
        | (CAN_EXTEND * i64::from(axis.can_extend))
        | (STAYS_NUMERIC * i64::from(axis.stays_numeric));
    object.body = Body::None;
    object.set("fNbins", axis.bins);
    object.set("fXmin", axis.low);
    object.set("fXmax", axis.high);
    object.set("fXbins", axis.edges.clone());
    object.set("fFirst", first);
    object.set("fLast", last);
    object.set("fBits2", object.get("fBits2").integer() & !OF_AXIS | flags);
    object.set_bit(HAS_RANGE, axis.range.is_some());
    object.set_bit(IS_INTEGER, axis.is_integer);
    if !axis.labels.is_empty() {
        let labels = axis.labels.iter().map(|(bin, text)| {
            let mut label = Instance::new("TObjString", Body::None);
            label.set("fUniqueID", bin);
            label.set("fString", text);
            label
        });
        object.set("fLabels", Instance::of_items("THashList", labels));
    }
}
