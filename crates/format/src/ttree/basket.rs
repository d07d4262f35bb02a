//! Reads a basket: the entries of one branch, and often a table of where each of them starts.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::{cast_slice, cast_slice_mut};
use serde::{Deserialize, Serialize};
use skirret_codec::{from_big_endian, to_big_endian};
use skirret_column::{Buffer, offsets, vectorized};

use super::entries::EntryFormat;
use crate::bytes::Cursor;
use crate::error::ensure;
use crate::key::{Key, Record};
use crate::page::{Array, ReadCounter, Serialized};
use crate::streamer::Object;
use crate::{Error, Fetch, Result, StoredRecord};

/// The one I/O feature so far: the table holds sizes in place of offsets, or is left out.
const GENERATE_OFFSET_MAP: u8 = 1;

/// Where a basket's counter says that each entry starts, and then the end, in data of some length.
type CountedStarts<'a> = &'a dyn Fn(usize) -> Option<Buffer<u32>>;

/// The fields that a basket adds to its key.
pub(crate) struct BasketHeader {
    io_features: u8,
    pub num_entries: u32,
    /// Counted from the start of the key.
    pub data_end: u32,
    pub flag: u8,
}

impl BasketHeader {
    pub(crate) fn parse(cursor: &mut Cursor) -> Result<Self> {
        let _version_and_buffer_size = cursor.skip(6)?;
        // The sign of this size is how ROOT added a field without changing the version.
        let io_features = if cursor.be::<i32>()? < 0 { cursor.be()? } else { 0 };
        if io_features & !GENERATE_OFFSET_MAP != 0 {
            return Err(Error::unsupported(format_args!("the I/O features {io_features:#x}")));
        }
        let (num_entries, data_end, flag) = (cursor.be()?, cursor.be()?, cursor.be()?);
        Ok(Self { io_features, num_entries, data_end, flag })
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Basket {
    pub(super) place: Place,
    pub(super) format: Arc<EntryFormat>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Place {
    Stored {
        offset: u64,
        stored_len: u32,
    },
    #[serde(skip)]
    Embedded(Arc<Record>, EmbeddedBasket),
}

/// A basket that was still being filled when the tree was written, as ranges of the tree's record.
#[derive(Clone)]
pub(super) struct EmbeddedBasket {
    pub num_entries: u32,
    key_len: usize,
    data: Range<usize>,
    table: Range<usize>,
}

impl EmbeddedBasket {
    /// Gives nothing for a basket without entries.
    pub(super) fn new(basket: &Object) -> Result<Option<Self>> {
        let num_entries = basket.unsigned("fNevBuf")? as u32;
        if num_entries == 0 || basket.get("fBuffer").is_none() {
            return Ok(None);
        }
        let (key_len, buffer) = (basket.unsigned("fKeylen")? as usize, basket.numbers("fBuffer")?);
        ensure!(key_len <= buffer.len(), "a basket is shorter than its key");
        let data = buffer.bytes.start + key_len..buffer.bytes.end;
        let table = basket.numbers("fEntryOffset").map_or(0..0, |table| table.bytes);
        Ok(Some(Self { num_entries, key_len, data, table }))
    }
}

/// A decompressed basket.
pub(crate) struct Contents {
    pub(super) buffer: Buffer<u8>,
    pub(super) data: Range<usize>,
    pub(super) num_entries: usize,
    /// Big-endian offsets, counted from the start of the key. Empty if there are none.
    table: Range<usize>,
    table_holds_sizes: bool,
    /// Whether decompression stopped before it.
    lacks_table: bool,
    pub(super) key_len: usize,
}

impl Contents {
    pub(crate) fn into_serialized(self) -> Serialized {
        Serialized { buffer: self.buffer, range: self.data }
    }

    pub(crate) fn len(&self) -> usize {
        self.data.len() + self.table.len()
    }

    /// Where an entry lay when it was first written, if it has been moved. ROOT calls that its
    /// displacement, and has a second table for it.
    pub(super) fn origin_of(&self, entry_idx: usize) -> Option<usize> {
        let after_starts =
            self.buffer[self.table.clone()].get(4 * (self.num_entries + 2 + entry_idx)..)?;
        after_starts.first_chunk().map(|bytes| u32::from_be_bytes(*bytes) as usize)
    }

    /// Where each entry starts in the data, and then the data's end, if the basket says.
    pub(super) fn entry_starts(&self) -> Result<Option<Buffer<u32>>> {
        if self.table.is_empty() {
            return Ok(None);
        }
        let table = Cursor::new(&self.buffer[self.table.clone()]).take(self.num_entries * 4)?;
        let mut starts = Buffer::<u32>::scratch(self.num_entries + 1);
        starts[self.num_entries] = self.data.len() as u32;
        let stored = &mut starts[..self.num_entries];
        from_big_endian(table, 4, cast_slice_mut(stored));
        if self.table_holds_sizes {
            let mut total = 0;
            for start in stored {
                total = start.wrapping_add(total);
                *start = total;
            }
        } else {
            let key_len = self.key_len as u32;
            vectorized!(stored.iter_mut().for_each(|start| *start = start.wrapping_sub(key_len)));
        }
        ensure!(offsets::ascend(&starts) && starts[0] == 0, "its entries are out of order");
        Ok(Some(starts))
    }
}

impl Basket {
    pub(crate) fn offset(&self) -> Option<u64> {
        if let Place::Stored { offset, .. } = self.place { Some(offset) } else { None }
    }

    pub(crate) fn stored_len(&self) -> u64 {
        match &self.place {
            Place::Stored { stored_len, .. } => u64::from(*stored_len),
            Place::Embedded(_, basket) => (basket.data.len() + basket.table.len()) as u64,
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
            // The counter is out of reach, or does not fit. The table tells where that matters.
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

    /// A table can take longer to decompress than the data, and a counter says the same.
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
        let (found, expected) = (contents.num_entries as u64, entries.end - entries.start);
        ensure!(found == expected, "it has {found} entries where its branch says {expected}");
        Ok(contents)
    }
}

pub(super) fn read_stored(
    fetch: &dyn Fetch,
    offset: u64,
    stored_len: u32,
    counted: Option<CountedStarts>,
) -> Result<Contents> {
    unpack_record(fetch.read(offset, stored_len.into())?, offset, counted)
}

/// Reads a basket that is in no file yet.
pub(super) fn read_unplaced(record: &StoredRecord) -> Result<Contents> {
    let mut record = record.clone();
    record.place(0, 0, record.payload.len())?;
    unpack_record(Buffer::from(&[record.key, record.payload].concat()[..]), 0, None)
}

fn unpack_record(
    stored: Buffer<u8>,
    offset: u64,
    counted: Option<CountedStarts>,
) -> Result<Contents> {
    let mut cursor = Cursor::new(&stored);
    let Key { extent, class, .. } = Key::parse(&mut cursor)?;
    ensure!(class == "TBasket", "something other than a basket is there");
    let header = BasketHeader::parse(&mut cursor)?;
    ensure!(cursor.position() == extent.key_len.into(), "its key is not as long as it says");

    let data_len = (header.data_end as usize).wrapping_sub(extent.key_len.into());
    let predict = |table: &mut [u8]| {
        let starts = counted.and_then(|counted| counted(data_len));
        starts.is_some_and(|starts| predict_table(starts, extent.key_len, table))
    };
    let wanted = if counted.is_some() { data_len } else { usize::MAX };
    let Record { buffer, payload, key_len } =
        Record::unpack_start(stored, offset, extent, (wanted, &predict))?;
    ensure!(data_len <= payload.len(), "its data ends outside it");
    let data = payload.start..payload.start + data_len;
    Ok(Contents {
        buffer,
        // The table starts with its own length.
        table: (data.end + 4).min(payload.end)..payload.end,
        data,
        num_entries: header.num_entries as usize,
        table_holds_sizes: header.io_features & GENERATE_OFFSET_MAP != 0,
        lacks_table: payload.len() < extent.object_len as usize,
        key_len,
    })
}

/// Writes the table as ROOT would: its length, where each entry starts in the record, and a zero.
fn predict_table(mut starts: Buffer<u32>, key_len: u16, table: &mut [u8]) -> bool {
    let len = starts.len();
    if table.len() != 4 * (1 + len) {
        return false;
    }
    vectorized!(starts.iter_mut().for_each(|start| *start = start.wrapping_add(key_len.into())));
    starts[len - 1] = 0;
    table[..4].copy_from_slice(&(len as u32).to_be_bytes());
    to_big_endian(cast_slice(&starts), 4, &mut table[4..]);
    true
}

fn read_embedded(record: &[u8], basket: &EmbeddedBasket) -> Contents {
    let (data, table) = (&record[basket.data.clone()], &record[basket.table.clone()]);
    Contents {
        buffer: Buffer::from(&[data, table].concat()[..]),
        data: 0..data.len(),
        num_entries: basket.num_entries as usize,
        table: data.len()..data.len() + table.len(),
        table_holds_sizes: false,
        lacks_table: false,
        key_len: basket.key_len,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A wrong prediction would only be slow, so no other test would notice one.
    #[test]
    fn the_predicted_table_is_the_one_that_root_writes() {
        let file = include_bytes!("../../../../tests/fixtures/codec-lzma-ttree.root");
        let mut num_compared = 0;
        let mut offset = 100;
        while let Ok(Key { extent, class, .. }) = Key::parse(&mut Cursor::new(&file[offset..])) {
            let record = Buffer::from(&file[offset..][..extent.stored_len as usize]);
            if class == "TBasket"
                && let whole = unpack_record(record, offset as u64, None).unwrap()
                && !whole.table.is_empty()
            {
                let table = &whole.buffer[whole.data.end..whole.table.end];
                let starts = table[4..].as_chunks().0[..whole.num_entries].iter();
                let starts = starts.map(|start| u32::from_be_bytes(*start) - whole.key_len as u32);
                let starts: Vec<_> = starts.chain([whole.data.len() as u32]).collect();
                let mut predicted = vec![0; table.len()];
                assert!(predict_table(Buffer::from(&starts[..]), extent.key_len, &mut predicted));
                assert_eq!(predicted, table);
                num_compared += 1;
            }
            offset += extent.stored_len as usize;
        }
        assert!(num_compared > 0);
    }
}
