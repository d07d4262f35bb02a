//! Converts arrays from Python: nested tuples as `Arrays.trees` makes them, with bytes for buffers.

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use skirret_column::{Array, Buffer, DType, Values};

use crate::errors::invalid;

pub(crate) fn array(tree: &Bound<PyAny>) -> PyResult<Array> {
    let item = |idx: usize| tree.get_item(idx);
    let values = |idx, dtype| -> PyResult<Values> {
        Ok(Values::new(dtype, Buffer::from(item(idx)?.cast::<PyBytes>()?.as_bytes())))
    };
    let inner = |idx| array(&item(idx)?).map(Box::new);
    let array = match &*item(0)?.extract::<String>()? {
        "numbers" => {
            let name: String = item(1)?.extract()?;
            let dtype = DType::from_numpy_name(&name);
            Array::Numbers(values(
                2,
                dtype.ok_or_else(|| invalid(format!("no number is {name}")))?,
            )?)
        }
        "text" => Array::Text { offsets: values(1, DType::I64)?, bytes: values(2, DType::U8)? },
        "list" => Array::List { offsets: values(1, DType::I64)?, items: inner(2)? },
        "regular" => {
            Array::Regular { len: item(1)?.extract()?, size: item(2)?.extract()?, items: inner(3)? }
        }
        "optional" => {
            let is_present = values(1, DType::Bool)?;
            Array::optional(is_present.bytes().iter().map(|&flag| flag != 0), *inner(2)?)
        }
        "record" => {
            let fields = item(2)?.extract::<Vec<(String, Bound<PyAny>)>>()?.into_iter();
            let fields = fields.map(|(name, tree)| Ok((name, array(&tree)?)));
            Array::Record {
                len: item(1)?.extract()?,
                class: item(3)?.extract()?,
                fields: fields.collect::<PyResult<_>>()?,
            }
        }
        _ => {
            let variants: Vec<Bound<PyAny>> = item(2)?.extract()?;
            Array::union(item(1)?.extract()?, variants.iter().map(array).collect::<PyResult<_>>()?)
        }
    };
    if is_consistent(&array) {
        Ok(array)
    } else {
        Err(invalid("an array's buffers do not fit together"))
    }
}

/// Whether an array's buffers fit together. Awkward Array does not check what it is built from.
fn is_consistent(array: &Array) -> bool {
    let covers = |offsets: &Values, num_items: usize| {
        let offsets = offsets.as_slice::<i64>();
        offsets.first() == Some(&0)
            && offsets.last() == Some(&(num_items as i64))
            && offsets.is_sorted()
    };
    match array {
        Array::Numbers(_) => true,
        Array::Text { offsets, bytes } => covers(offsets, bytes.len()),
        Array::List { offsets, items } => covers(offsets, items.len()),
        Array::Regular { len, size, items } => len.checked_mul(*size) == Some(items.len()),
        Array::Optional { index, items } => {
            index.as_slice::<i64>().iter().filter(|&&at| at >= 0).count() == items.len()
        }
        Array::Record { len, fields, .. } => fields.iter().all(|(_, field)| field.len() == *len),
        Array::Union { tags, variants } => {
            variants.iter().all(|variant| variant.len() == tags.len())
        }
    }
}
