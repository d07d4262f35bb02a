//! The type and shape of a leaf's values.

use skirret_column::DType;

use crate::error::ensure;
use crate::streamer::{NumberType, Object, shape_of};
use crate::{Error, Result};

pub(super) fn number_type(leaf: &Object) -> Result<NumberType> {
    let (signed, unsigned) = match leaf.class {
        "TLeafF16" => return Ok(NumberType::shortened(DType::F32, &leaf.text("fTitle")?)),
        "TLeafD32" => return Ok(NumberType::shortened(DType::F64, &leaf.text("fTitle")?)),
        "TLeafO" => (DType::Bool, DType::Bool),
        "TLeafF" => (DType::F32, DType::F32),
        "TLeafD" => (DType::F64, DType::F64),
        "TLeafB" => (DType::I8, DType::U8),
        "TLeafS" => (DType::I16, DType::U16),
        "TLeafI" => (DType::I32, DType::U32),
        "TLeafL" | "TLeafG" => (DType::I64, DType::U64),
        other => return Err(Error::unsupported(format_args!("leaves of class {other}"))),
    };
    Ok(if leaf.integer("fIsUnsigned")? == 0 { signed } else { unsigned }.into())
}

/// Yields what the brackets in a leaf's title hold, except for the range of a `Double32_t`.
fn dimensions(title: &str) -> impl Iterator<Item = &str> {
    let in_brackets = title.split('[').skip(1).filter_map(|rest| Some(rest.split_once(']')?.0));
    in_brackets.filter(|inside| !inside.contains(','))
}

/// Returns the fixed dimensions, such as `[2, 3]` for `x[n][2][3]`, which only the title has. As in
/// ROOT, `x[1]` is a number.
pub(super) fn shape(leaf: &Object) -> Result<Vec<u32>> {
    let len = leaf.unsigned("fLen")?;
    ensure!(len <= i32::MAX as u64, "a leaf has the length {len}");
    if len <= 1 {
        return Ok(Vec::new());
    }
    Ok(shape_of(
        len as u32,
        dimensions(&leaf.text("fTitle")?).filter_map(|size| size.trim().parse().ok()).collect(),
    ))
}

pub(super) fn type_name(leaf: &Object) -> String {
    let element = match leaf.class {
        "TLeafC" => return "char*".into(),
        "TLeafF16" => "Float16_t",
        "TLeafD32" => "Double32_t",
        class => number_type(leaf).map_or(class, |number| number.dtype.cpp_name()),
    };
    let title = leaf.text("fTitle").unwrap_or_default();
    dimensions(&title).fold(element.into(), |name, size| format!("{name}[{size}]"))
}
