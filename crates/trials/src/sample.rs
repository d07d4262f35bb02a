//! Ranks the columns of a table by size, and reads a sample of one.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::slice;
use std::sync::Arc;

use skirret_codec::Content;
use skirret_column::{Array, Layout, Values};
use skirret_format::ErrorKind;
use skirret_scan::{ArrayReader, Error, Result, Table};

/// Larger samples are skipped: a column with such an entry would use up all the time.
const MAX_SAMPLE_BYTES: usize = 4 << 20;

/// A column that may be sampled.
pub(crate) struct Candidate {
    pub column_idx: usize,
    pub stored_bytes: u64,
    /// How many columns have the same outermost lists.
    num_sharing: usize,
}

/// Lists the distinct, readable columns, largest first.
pub(crate) fn candidates(table: &Table) -> Result<Vec<Candidate>> {
    let distinct = table.columns().iter().enumerate().filter(|(_, column)| column.is_distinct());
    let readable: Vec<_> =
        distinct.filter_map(|(idx, column)| Some((idx, column.layout.as_ref().ok()?))).collect();
    let mut num_sharing = HashMap::new();
    readable.iter().for_each(|(_, layout)| *num_sharing.entry(layout.part()).or_insert(0) += 1);
    let candidate = |&(column_idx, layout): &(usize, &Layout)| {
        let (unshared_bytes, offset_bytes) = table.stored_bytes(layout)?;
        let num_sharing = num_sharing[&layout.part()];
        Ok(Candidate {
            column_idx,
            stored_bytes: unshared_bytes + offset_bytes / num_sharing as u64,
            num_sharing,
        })
    };
    let mut candidates: Vec<_> = readable.iter().map(candidate).collect::<Result<_>>()?;
    candidates.sort_by_key(|candidate| Reverse(candidate.stored_bytes));
    Ok(candidates)
}

/// A range of one column's entries, decoded.
pub(crate) struct Sample {
    pub array: Array,
    /// The table's entries divided by the sample's.
    pub scale: f64,
    /// The column's share of the offsets of its outermost lists, where columns share those.
    pub share_of_ends: f64,
    /// Whether a tree would store its lists with a counter.
    pub is_counted: bool,
}

impl Sample {
    /// Reads about `num_bytes` of a column, from the fraction `position` of its entries on. None if
    /// it is unsupported or too large.
    pub(crate) fn read(
        table: &Arc<Table>,
        column: &Candidate,
        position: f64,
        num_bytes: usize,
    ) -> Result<Option<Self>> {
        let total = table.num_entries();
        let mut len = 1;
        let mut reader = ArrayReader::new(Arc::clone(table), &[column.column_idx])?;
        let array = loop {
            let start = ((position * total as f64) as u64).min(total - len);
            let array = match reader.read(start..start + len, 1, &|| true) {
                Err(Error::Format { cause, .. }) if cause.kind == ErrorKind::Unsupported => {
                    return Ok(None);
                }
                arrays => arrays?.remove(0),
            };
            if array.num_bytes() >= num_bytes || len == total || len > num_bytes as u64 {
                break array;
            }
            len = total.min(4 * len);
        };
        let fitting = 0..(array.len() * num_bytes).div_ceil(array.num_bytes().max(num_bytes));
        let array = array.select(slice::from_ref(&fitting));
        Ok((array.num_bytes() <= MAX_SAMPLE_BYTES).then(|| Self {
            scale: total as f64 / array.len() as f64,
            share_of_ends: 1.0 / column.num_sharing as f64,
            is_counted: table.counter_of(column.column_idx).is_some() || column.num_sharing > 1,
            array,
        }))
    }

    /// Lists the array's buffers, each with its content and the column's share of it.
    pub(crate) fn buffers(&self) -> Vec<(Content, &Values, f64)> {
        let mut buffers = Vec::new();
        collect_buffers(&self.array, &mut buffers);
        if let (Array::List { .. }, Some(ends)) = (&self.array, buffers.first_mut()) {
            ends.2 = self.share_of_ends;
        }
        buffers
    }

    pub(crate) fn array_bytes(&self) -> f64 {
        self.buffers().iter().map(|(_, values, share)| values.bytes().len() as f64 * share).sum()
    }
}

fn collect_buffers<'a>(array: &'a Array, buffers: &mut Vec<(Content, &'a Values, f64)>) {
    let numbers = |values: &'a Values| (Content::Numbers(values.dtype()), values, 1.0);
    match array {
        Array::Numbers(values) => buffers.push(numbers(values)),
        Array::Text { offsets, bytes } => {
            buffers.extend([(Content::ListEnds, offsets, 1.0), numbers(bytes)])
        }
        Array::List { offsets: ends, items } | Array::Optional { index: ends, items } => {
            buffers.push((Content::ListEnds, ends, 1.0));
            collect_buffers(items, buffers);
        }
        Array::Regular { items, .. } => collect_buffers(items, buffers),
        Array::Record { fields, .. } => {
            fields.iter().for_each(|(_, field)| collect_buffers(field, buffers))
        }
        Array::Union { variants, .. } => {
            variants.iter().for_each(|variant| collect_buffers(variant, buffers))
        }
    }
}
