//! Loads a branch's basket into arrays, using its counter to avoid decompressing the entry offsets.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use skirret_column::Buffer;

use super::basket_contents::{Contents, CountedStarts, EmbeddedBasket, read_embedded, read_stored};
use super::entries::EntryFormat;
use crate::columnar::{Array, ReadCounter};
use crate::error::ensure;
use crate::record::Record;
use crate::{Fetch, Result};

/// A basket that has not been read yet: where it is, and how to decode its entries.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Basket {
    pub(super) place: Place,
    pub(super) format: Arc<EntryFormat>,
}

/// Where a basket is: in a record of its own, or inside the tree's.
#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Place {
    Stored {
        offset: u64,
        stored_len: u32,
    },
    #[serde(skip)]
    Embedded(Arc<Record>, EmbeddedBasket),
}

impl Basket {
    pub(crate) fn offset(&self) -> Option<u64> {
        if let Place::Stored { offset, .. } = self.place { Some(offset) } else { None }
    }

    pub(crate) fn stored_len(&self) -> u64 {
        match &self.place {
            Place::Stored { stored_len, .. } => u64::from(*stored_len),
            Place::Embedded(_, basket) => basket.stored_len(),
        }
    }

    pub(crate) fn load(
        &self,
        fetch: &dyn Fetch,
        entries: &Range<u64>,
        read_counter: ReadCounter,
    ) -> Result<Vec<Array>> {
        let contents = self.read(fetch, entries, read_counter)?;
        let lacks_table = contents.lacks_table;
        match self.format.decode(contents, entries, read_counter) {
            // The counter cannot be read, or does not fit. Decode again with the stored offset
            // table.
            Err(_) if lacks_table => {
                self.format.decode(self.unpack(fetch, entries, None)?, entries, read_counter)
            }
            decoded => decoded,
        }
    }

    pub(crate) fn is_counted(&self) -> bool {
        matches!(*self.format, EntryFormat::Counted { .. })
    }

    pub(crate) fn counted_starts(
        &self,
        entries: &Range<u64>,
        data_len: usize,
        read_counter: ReadCounter,
    ) -> Result<Buffer<u32>> {
        self.format.counted_starts(entries, data_len, read_counter)
    }

    /// Reads and decompresses the basket.
    ///
    /// With a counter, decompression may stop before the offset table, which can take longer than
    /// the data. The counter implies the same offsets, and must add up to the size of the data.
    pub(crate) fn read(
        &self,
        fetch: &dyn Fetch,
        entries: &Range<u64>,
        read_counter: ReadCounter,
    ) -> Result<Contents> {
        let starts = |data_len| self.counted_starts(entries, data_len, read_counter).ok();
        self.unpack(fetch, entries, self.is_counted().then_some(&starts))
    }

    fn unpack(
        &self,
        fetch: &dyn Fetch,
        entries: &Range<u64>,
        counted: Option<CountedStarts>,
    ) -> Result<Contents> {
        let contents = match &self.place {
            Place::Stored { offset, stored_len } => {
                read_stored(fetch, *offset, *stored_len, counted)?
            }
            Place::Embedded(record, basket) => read_embedded(record.bytes(), basket),
        };
        let actual = contents.num_entries as u64;
        let expected = entries.end - entries.start;
        ensure!(actual == expected, "it has {actual} entries where its branch says {expected}");
        Ok(contents)
    }
}
