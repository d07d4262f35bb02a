//! Turns the entries of a basket into arrays of numbers.

use std::ops::Range;

use skirret_column::{Buffer, DType};

use super::basket::Contents;
use super::decoder::Decoder;
use crate::error::ensure;
use crate::page::{Array, ReadCounter, Spacing};
use crate::streamer::NumberType;
use crate::{Counter, Result};

/// What each entry of a branch consists of. The first two need no decoding: that is the bulk path.
pub(super) enum EntryFormat {
    /// So many numbers.
    Fixed { number: NumberType, len: usize },
    /// As many numbers as another branch says.
    Counted { number: NumberType, counter: Counter },
    /// Objects, which are taken apart into one array for each part.
    Streamed(Decoder),
}

impl EntryFormat {
    pub(super) fn decode(
        &self,
        basket: Contents,
        entries: &Range<u64>,
        read_counter: ReadCounter,
    ) -> Result<Vec<Array>> {
        let counts =
            |counter: &Counter| Ok(read_counter(counter, entries.clone())?.cast(DType::U64));
        let (number, spacing) = match self {
            Self::Fixed { number, len } => {
                let expected = basket.num_entries.checked_mul(len * number.width());
                ensure!(expected == Some(basket.data.len()), "its size does not fit its type");
                (number, Spacing::Even(*len))
            }
            Self::Counted { number, counter } => {
                let bytes_per_count = counter.items_per_count as usize * number.width();
                let starts = match basket.entry_starts()? {
                    Some(starts) => starts,
                    None => implied_starts(
                        counts(counter)?.as_slice(),
                        bytes_per_count,
                        basket.data.len(),
                    )?,
                };
                (number, Spacing::Starts(starts))
            }
            Self::Streamed(decoder) => {
                let counts: Vec<_> = decoder.counters.iter().map(counts).collect::<Result<_>>()?;
                return decoder.decode(&basket, &counts);
            }
        };
        Ok(vec![Array {
            buffer: basket.buffer,
            packed: basket.data,
            packing: number.packing,
            spacing,
        }])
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
