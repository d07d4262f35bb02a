//! Turns the entries of a basket into arrays of numbers.

use std::ops::Range;

use skirret_column::{Buffer, DType};

use super::basket::Contents;
use super::decoder::Decoder;
use crate::error::ensure;
use crate::page::{Array, ReadCounter, Spacing};
use crate::streamer::NumberType;
use crate::{Counter, Error, Result};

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
            Self::Counted { number, .. } => {
                let implied = || self.counted_starts(entries, basket.data.len(), read_counter);
                let starts = basket.entry_starts()?.map_or_else(implied, Ok)?;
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

    /// Where the counter says that each entry starts, and then the end.
    pub(super) fn counted_starts(
        &self,
        entries: &Range<u64>,
        data_len: usize,
        read_counter: ReadCounter,
    ) -> Result<Buffer<u32>> {
        let Self::Counted { number, counter } = self else {
            return Err(Error::corrupt("it has no counter"));
        };
        let bytes_per_count = u64::from(counter.items_per_count) * number.width() as u64;
        let counts = read_counter(counter, entries.clone())?.cast(DType::U64);
        let (mut starts, mut total) = (Buffer::scratch(counts.len() + 1), 0u64);
        starts[0] = 0;
        for (end, count) in starts[1..].iter_mut().zip(counts.as_slice::<u64>()) {
            total = total.saturating_add(count.saturating_mul(bytes_per_count));
            *end = total as u32;
        }
        ensure!(total == data_len as u64, "its size does not fit its counter");
        Ok(starts)
    }
}
