//! The special cases of stored functions: `TF1`, `TF2` and `TFormula`.
//!
//! A function is parsed into members only if today's layout has room for all of it. So a function
//! of ROOT 5, a convolution and a normalised sum stay opaque, and lose nothing when they are
//! copied.

use super::instance::Value;
use crate::Result;
use crate::bytes::{Cursor, Put};
use crate::error::ensure;
use crate::streamer::{Member, Object, ObjectWriter};

pub(super) fn is_function_class(class: &str) -> bool {
    matches!(class, "TF1" | "TF2" | "TFormula")
}

pub(super) fn fits_todays_layout(function: &Object) -> bool {
    match (function.class, function.get("fFormula")) {
        ("TFormula", _) => function.get("fClingParameters").is_some(),
        (_, Some(Member::Null | Member::Object(_))) => {
            matches!(function.get("fComposition"), None | Some(Member::Null))
        }
        _ => false,
    }
}

/// Reads a `vector<string>`.
pub(super) fn read_names(mut cursor: Cursor) -> Result<Value> {
    let names = (0..cursor.be::<u32>()?).map(|_| read_name(&mut cursor));
    names.collect::<Result<_>>().map(Value::Texts)
}

/// Reads a map from the names of parameters to their numbers, as the names in that order.
pub(super) fn read_numbered_names(mut cursor: Cursor, is_memberwise: bool) -> Result<Value> {
    let mut pairs = Vec::new();
    for _ in 0..cursor.be::<u32>()? {
        let name = read_name(&mut cursor)?;
        pairs.push((if is_memberwise { 0 } else { cursor.be::<u32>()? }, name));
    }
    if is_memberwise {
        for (number, _) in &mut pairs {
            *number = cursor.be()?;
        }
    }
    pairs.sort();
    ensure!(
        pairs.iter().zip(0..).all(|((number, _), idx)| *number == idx),
        "its parameters are not numbered in turn"
    );
    Ok(Value::Texts(pairs.into_iter().map(|(_, name)| name).collect()))
}

fn read_name(cursor: &mut Cursor) -> Result<String> {
    Ok(String::from_utf8_lossy(cursor.string_bytes()?).into())
}

/// Writes the items of a `vector<string>`, or with numbers those of a map.
pub(super) fn write_names(names: &[String], are_numbered: bool, out: &mut ObjectWriter) {
    out.be(names.len() as u32);
    for (name, number) in names.iter().zip(0u32..) {
        out.string(name);
        if are_numbered {
            out.be(number);
        }
    }
}
