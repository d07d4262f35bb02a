//! Decompresses a basket: the entries of one branch, and often a table of their offsets.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};
use skirret_codec::{from_big_endian, to_big_endian};
use skirret_column::{Buffer, offsets, vectorized};

use crate::bytes::Cursor;
use crate::columnar::Serialized;
use crate::error::ensure;
use crate::record::{BasketHeader, Key, Record, StoredRecord};
use crate::streamer::Object;
use crate::{Fetch, Result};

/// A callback that computes from a counter where each entry starts, and then the end, given the
/// data's length.
pub(super) type CountedStarts<'a> = &'a dyn Fn(usize) -> Option<Buffer<u32>>;

/// A basket that was still being filled when the tree was written, as ranges of the tree's record.
#[derive(Clone)]
pub(super) struct EmbeddedBasket {
    pub num_entries: u32,
    key_len: usize,
    data: Range<usize>,
    table: Range<usize>,
}

impl EmbeddedBasket {
    /// Locates the arrays of a `TBasket` object. None if it has no entries.
    pub(super) fn new(basket: &Object) -> Result<Option<Self>> {
        let num_entries = basket.unsigned("fNevBuf")? as u32;
        if num_entries == 0 || basket.get("fBuffer").is_none() {
            return Ok(None);
        }
        let key_len = basket.unsigned("fKeylen")? as usize;
        let buffer = basket.numbers("fBuffer")?;
        ensure!(key_len <= buffer.len(), "a basket is shorter than its key");
        let data = buffer.bytes.start + key_len..buffer.bytes.end;
        let table = basket.numbers("fEntryOffset").map_or(0..0, |table| table.bytes);
        Ok(Some(Self { num_entries, key_len, data, table }))
    }

    pub(super) fn stored_len(&self) -> u64 {
        (self.data.len() + self.table.len()) as u64
    }
}

/// A decompressed basket.
pub(crate) struct Contents {
    pub(super) buffer: Buffer<u8>,
    pub(super) data: Range<usize>,
    pub(super) num_entries: usize,
    /// Where `buffer` has the big-endian entry offsets, which count from the start of the key.
    /// Empty if there are none.
    table: Range<usize>,
    table_holds_sizes: bool,
    /// Whether decompression stopped before the offset table.
    pub(super) lacks_table: bool,
    pub(super) key_len: usize,
}

impl Contents {
    pub(crate) fn into_serialized(self) -> Serialized {
        Serialized { buffer: self.buffer, range: self.data }
    }

    pub(crate) fn len(&self) -> usize {
        self.data.len() + self.table.len()
    }

    /// Returns ROOT's displacement of an entry: where it lay when it was first written. None if the
    /// basket has no table of displacements.
    pub(super) fn displacement_of(&self, entry_idx: usize) -> Option<usize> {
        let after_starts =
            self.buffer[self.table.clone()].get(4 * (self.num_entries + 2 + entry_idx)..)?;
        after_starts.first_chunk().map(|bytes| u32::from_be_bytes(*bytes) as usize)
    }

    /// Returns where each entry starts in the data, and then the data's end. None without an offset
    /// table.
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

/// Reads and decompresses a basket that is a record of its own.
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
    let min_len = if counted.is_some() { data_len } else { usize::MAX };
    let Record { buffer, payload, key_len } =
        Record::unpack_start(stored, offset, extent, min_len, &predict)?;
    ensure!(data_len <= payload.len(), "its data ends outside it");
    let data = payload.start..payload.start + data_len;
    Ok(Contents {
        buffer,
        // The table starts with its own length.
        table: (data.end + 4).min(payload.end)..payload.end,
        data,
        num_entries: header.num_entries as usize,
        table_holds_sizes: header.table_holds_sizes(),
        lacks_table: payload.len() < extent.object_len as usize,
        key_len,
    })
}

/// Writes the offset table as ROOT would: its length, where each entry starts in the record, and a
/// zero. Returns false if `table` has another size.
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

pub(super) fn read_embedded(record: &[u8], basket: &EmbeddedBasket) -> Contents {
    let data = &record[basket.data.clone()];
    let table = &record[basket.table.clone()];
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
