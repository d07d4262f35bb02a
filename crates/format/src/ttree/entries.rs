//! Turns the entries of a basket into arrays of numbers.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use skirret_column::{Buffer, DType, offsets};

use super::basket_contents::Contents;
use super::item::Decoder;
use crate::columnar::{Array, Counter, ReadCounter, Spacing};
use crate::error::ensure;
use crate::streamer::NumberType;
use crate::{Error, Result};

/// What each entry of a branch consists of. The first two need no decoding: that is the bulk path.
#[derive(Serialize, Deserialize)]
pub(super) enum EntryFormat {
    /// A fixed count of numbers.
    Fixed { number: NumberType, len: usize },
    /// As many numbers as another branch says.
    Counted { number: NumberType, counter: Counter },
    /// Objects, which are taken apart into one array for each part.
    Streamed(Decoder),
}

impl EntryFormat {
    /// Turns a decompressed basket, which holds `entries`, into its arrays.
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

    /// Computes from the counter where each entry starts, and then the end, which must be
    /// `data_len`.
    pub(super) fn counted_starts(
        &self,
        entries: &Range<u64>,
        data_len: usize,
        read_counter: ReadCounter,
    ) -> Result<Buffer<u32>> {
        let Self::Counted { number, counter } = self else {
            return Err(Error::corrupt("it has no counter"));
        };
        let counts = read_counter(counter, entries.clone())?;
        let bytes_per_count = counter.items_per_count.checked_mul(number.width() as u32);
        bytes_per_count
            .and_then(|bytes| offsets::from_counts(&counts, bytes, data_len))
            .filter(|starts| offsets::num_items(starts) == data_len)
            .ok_or_else(|| Error::corrupt("its size does not fit its counter"))
    }
}
