//! Where a page is stored, and how to load it, be it a TTree basket or an RNTuple page.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use skirret_column::{Buffer, Values};

use crate::bytes::Cursor;
use crate::columnar::{Array, Packing, Page, ReadCounter, Serialized, no_counter};
use crate::record::Key;
use crate::rntuple::StoredPage;
use crate::ttree::Basket;
use crate::{Error, Fetch, Result};

/// What is known of a page without reading it.
#[derive(Clone, Serialize, Deserialize)]
pub struct PageInfo {
    /// The index of its section. See [`Table::section_starts`](crate::Table::section_starts).
    pub section_idx: usize,
    /// The range of entries or numbers that it holds, within its section. See
    /// [`Stored`](crate::Stored).
    pub range: Range<u64>,
    pub(crate) source: PageSource,
}

/// Where a page's bytes come from.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum PageSource {
    Basket(Basket),
    RNTuple(StoredPage),
    /// The elements of an RNTuple column from before it was added.
    Zeros,
    /// All the numbers of a stream that is in no file.
    #[serde(skip)]
    Memory(Values),
}

impl PageInfo {
    /// Reads, verifies and decompresses the page, and returns its decompressed size in bytes.
    pub fn decompress_only(&self, fetch: &dyn Fetch, read_counter: ReadCounter) -> Result<usize> {
        match &self.source {
            PageSource::Basket(basket) => Ok(basket.read(fetch, &self.range, read_counter)?.len()),
            PageSource::RNTuple(page) => Ok(page.read(fetch)?.len()),
            PageSource::Zeros | PageSource::Memory(_) => Ok(0),
        }
    }

    /// Reads the entries of a basket as they are serialised. Fails for any other kind of page.
    pub fn serialized(&self, fetch: &dyn Fetch) -> Result<Serialized> {
        match &self.source {
            PageSource::Basket(basket) => {
                Ok(basket.read(fetch, &self.range, &no_counter)?.into_serialized())
            }
            _ => Err(Error::unsupported("the serialized form of an RNTuple's entries")),
        }
    }

    /// Reads and decompresses the page, and splits any objects in it into flat arrays.
    pub fn load(&self, fetch: &dyn Fetch, read_counter: ReadCounter) -> Result<Page> {
        let arrays = match &self.source {
            PageSource::Basket(basket) => basket.load(fetch, &self.range, read_counter)?,
            PageSource::RNTuple(page) => vec![page.load(fetch)?],
            PageSource::Zeros => vec![Array::whole(Buffer::scratch(0), Packing::Zeros)],
            PageSource::Memory(values) => {
                let [start, end] = [self.range.start, self.range.end]
                    .map(|idx| idx as usize * values.dtype().width());
                vec![Array::whole(
                    Buffer::from(&values.bytes()[start..end]),
                    Packing::LittleEndian(values.dtype()),
                )]
            }
        };
        Ok(Page { arrays })
    }

    /// Estimates the decompression time for each byte of output. `stored` are the bytes of the
    /// page's [extent](Self::extent).
    pub fn seconds_per_byte(&self, stored: &[u8]) -> f64 {
        let key_len = match &self.source {
            PageSource::Basket(_) => {
                Key::parse(&mut Cursor::new(stored)).map_or(0, |key| key.extent.key_len)
            }
            _ => 0,
        };
        skirret_codec::seconds_per_byte(stored.get(key_len.into()..).unwrap_or_default())
    }

    /// Returns the bytes of the file that loading the page reads. None unless they are one range.
    pub fn extent(&self) -> Option<Range<u64>> {
        let len = match &self.source {
            PageSource::RNTuple(page) => page.record_len()?,
            _ => self.stored_len(),
        };
        self.offset().and_then(|offset| Some(offset..offset.checked_add(len)?))
    }

    /// Returns the bytes that the page takes in the file, or in the table's own record.
    pub fn stored_len(&self) -> u64 {
        match &self.source {
            PageSource::Basket(basket) => basket.stored_len(),
            PageSource::RNTuple(page) => page.stored_len(),
            PageSource::Zeros | PageSource::Memory(_) => 0,
        }
    }

    /// Returns the page's position in the file. None if it is inside the table's record, or not
    /// stored.
    pub fn offset(&self) -> Option<u64> {
        match &self.source {
            PageSource::Basket(basket) => basket.offset(),
            PageSource::RNTuple(page) => Some(page.offset()),
            PageSource::Zeros | PageSource::Memory(_) => None,
        }
    }
}
