//! Turns the entries of a basket into arrays of numbers.

use std::ops::Range;

use skirret_column::{Buffer, DType};

use super::basket::Contents;
use crate::bytes::Cursor;
use crate::error::ensure;
use crate::packing::Packing;
use crate::page::{Array, ReadCounter, Spacing};
use crate::streamer::BYTE_COUNT_FLAG;
use crate::{Counter, Result};

/// A vector's byte count, version and length.
const VECTOR_HEADER_LEN: usize = 10;
/// Most vectors are shorter than this, and one copy of a fixed size is cheaper than an exact one.
const SHORT_COPY: usize = 32;

/// What each entry of a branch consists of.
pub(super) enum EntryFormat {
    /// So many numbers.
    Fixed { dtype: DType, numbers: usize },
    /// As many numbers as another branch says.
    Counted { dtype: DType, counter: Counter },
    /// A `std::vector`, which gives two arrays: the lengths and the numbers.
    Vector { dtype: DType },
}

impl EntryFormat {
    pub(super) fn decode(
        &self,
        basket: Contents,
        entries: &Range<u64>,
        read_counter: ReadCounter,
    ) -> Result<Vec<Array>> {
        let (dtype, spacing) = match *self {
            Self::Fixed { dtype, numbers } => {
                let expected = basket.num_entries.checked_mul(numbers * dtype.width());
                ensure!(expected == Some(basket.data.len()), "its size does not fit its type");
                (dtype, Spacing::Even(numbers))
            }
            Self::Counted { dtype, counter } => {
                let starts = match basket.entry_starts()? {
                    Some(starts) => starts,
                    None => {
                        let counts = read_counter(&counter, entries.clone())?.cast(DType::U64);
                        let bytes_per_count = counter.items_per_count as usize * dtype.width();
                        implied_starts(counts.as_slice(), bytes_per_count, basket.data.len())?
                    }
                };
                (dtype, Spacing::Starts(starts))
            }
            Self::Vector { dtype } => return split_vectors(&basket, dtype),
        };
        let packing = Packing::BigEndian(dtype);
        Ok(vec![Array { buffer: basket.buffer, packed: basket.data, packing, spacing }])
    }
}

fn implied_starts(counts: &[u64], bytes_per_count: usize, data_len: usize) -> Result<Buffer<u32>> {
    let mut starts = Buffer::filled(counts.len() + 1, 0);
    let mut total = 0u64;
    for (end, count) in starts[1..].iter_mut().zip(counts) {
        total = total.saturating_add(count.saturating_mul(bytes_per_count as u64));
        *end = total as u32;
    }
    ensure!(total == data_len as u64, "its size does not fit its counter");
    Ok(starts)
}

fn split_vectors(basket: &Contents, dtype: DType) -> Result<Vec<Array>> {
    let data = &basket.buffer[basket.data.clone()];
    ensure!(
        basket.num_entries <= data.len() / VECTOR_HEADER_LEN,
        "it is too short for its entries"
    );
    let mut lengths = Buffer::<u32>::scratch(basket.num_entries);
    let mut starts = Buffer::<u32>::filled(basket.num_entries + 1, 0);
    let mut numbers = Buffer::<u8>::scratch(data.len() + SHORT_COPY);

    let (mut cursor, mut filled, out) = (Cursor::new(data), 0, &mut *numbers);
    for (length, end) in lengths.iter_mut().zip(&mut starts[1..]) {
        let byte_count = (cursor.be::<u32>()? ^ BYTE_COUNT_FLAG) as usize;
        let _version: u16 = cursor.be()?;
        *length = cursor.be()?;
        let source = cursor.skip(*length as usize * dtype.width())?;
        ensure!(byte_count + 4 == VECTOR_HEADER_LEN + source.len(), "a vector has two lengths");
        match data[source.start..].first_chunk::<SHORT_COPY>() {
            Some(short) if source.len() <= SHORT_COPY => {
                out[filled..][..SHORT_COPY].copy_from_slice(short);
            }
            _ => out[filled..][..source.len()].copy_from_slice(&data[source.clone()]),
        }
        filled += source.len();
        *end = filled as u32;
    }
    ensure!(cursor.remaining() == 0, "it is longer than its entries");

    let (packing, spacing) = (Packing::BigEndian(dtype), Spacing::Starts(starts));
    Ok(vec![
        Array::whole(lengths.into_bytes(), Packing::LittleEndian(DType::U32)),
        Array { buffer: numbers, packed: 0..filled, packing, spacing },
    ])
}
