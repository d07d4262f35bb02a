//! Pages: TTree baskets and RNTuple pages alike.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use skirret_column::{Buffer, DType, Values, gather_into};

use crate::bytes::Cursor;
use crate::error::ensure;
use crate::key::Key;
use crate::packing::Packing;
use crate::{Counter, Error, Fetch, Result, rntuple, ttree};

/// What is known of a page without reading it.
#[derive(Clone, Serialize, Deserialize)]
pub struct PageInfo {
    pub section_idx: usize,
    /// The entries or numbers of its section that it holds. See [`Stored`](crate::Stored).
    pub span: Range<u64>,
    pub(crate) source: PageSource,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum PageSource {
    Basket(ttree::Basket),
    RNTuple(rntuple::StoredPage),
    /// The part of a column before it was added.
    Zeros,
    /// All the numbers of a stream that is in no file.
    #[serde(skip)]
    Memory(Values),
}

/// Reads a counter for a range of entries, for the baskets that do not say where their entries start.
pub(crate) type ReadCounter<'a> = &'a dyn Fn(&Counter, Range<u64>) -> Result<Values>;

/// For a reader that has no counter at hand.
pub fn no_counter(_: &Counter, _: Range<u64>) -> Result<Values> {
    Err(Error::unsupported("a counter that is not at hand"))
}

impl PageInfo {
    /// Reads, verifies and decompresses the page, and says how many bytes that gave.
    pub fn decompress_only(&self, fetch: &dyn Fetch, read_counter: ReadCounter) -> Result<usize> {
        match &self.source {
            PageSource::Basket(basket) => Ok(basket.read(fetch, &self.span, read_counter)?.len()),
            PageSource::RNTuple(page) => Ok(page.read(fetch)?.len()),
            PageSource::Zeros | PageSource::Memory(_) => Ok(0),
        }
    }

    /// The entries of a basket as they are stored. An RNTuple has no such form.
    pub fn serialized(&self, fetch: &dyn Fetch) -> Result<Serialized> {
        match &self.source {
            PageSource::Basket(basket) => {
                Ok(basket.read(fetch, &self.span, &no_counter)?.into_serialized())
            }
            _ => Err(Error::unsupported("the serialized form of an RNTuple's entries")),
        }
    }

    pub fn load(&self, fetch: &dyn Fetch, read_counter: ReadCounter) -> Result<Page> {
        let arrays = match &self.source {
            PageSource::Basket(basket) => basket.load(fetch, &self.span, read_counter)?,
            PageSource::RNTuple(page) => vec![page.load(fetch)?],
            PageSource::Zeros => vec![Array::whole(Buffer::scratch(0), Packing::Zeros)],
            PageSource::Memory(values) => {
                let [start, end] = [self.span.start, self.span.end]
                    .map(|idx| idx as usize * values.dtype().width());
                vec![Array::whole(
                    Buffer::from(&values.bytes()[start..end]),
                    Packing::LittleEndian(values.dtype()),
                )]
            }
        };
        Ok(Page { arrays })
    }

    /// About how long decompressing it takes for each byte that it gives. `stored` are the bytes of
    /// its [extent](Self::extent).
    pub fn seconds_per_byte(&self, stored: &[u8]) -> f64 {
        let key_len = match &self.source {
            PageSource::Basket(_) => {
                Key::parse(&mut Cursor::new(stored)).map_or(0, |key| key.extent.key_len)
            }
            _ => 0,
        };
        skirret_codec::seconds_per_byte(stored.get(key_len.into()..).unwrap_or_default())
    }

    /// What reading it reads of the file, if that is one range.
    pub fn extent(&self) -> Option<Range<u64>> {
        let len = match &self.source {
            PageSource::RNTuple(page) => page.record_len()?,
            _ => self.stored_len(),
        };
        self.offset().and_then(|offset| Some(offset..offset.checked_add(len)?))
    }

    /// The bytes that it takes in the file, or in the table's own record.
    pub fn stored_len(&self) -> u64 {
        match &self.source {
            PageSource::Basket(basket) => basket.stored_len(),
            PageSource::RNTuple(page) => page.stored_len(),
            PageSource::Zeros | PageSource::Memory(_) => 0,
        }
    }

    /// Where the page is in the file, unless it is part of the table's own record or not stored.
    pub fn offset(&self) -> Option<u64> {
        match &self.source {
            PageSource::Basket(basket) => basket.offset(),
            PageSource::RNTuple(page) => Some(page.offset()),
            PageSource::Zeros | PageSource::Memory(_) => None,
        }
    }
}

/// Bytes inside a buffer.
pub struct Serialized {
    pub buffer: Buffer<u8>,
    pub range: Range<usize>,
}

/// A decompressed page. Its numbers stay packed until a batch asks for them.
pub struct Page {
    pub(crate) arrays: Vec<Array>,
}

pub(crate) struct Array {
    pub buffer: Buffer<u8>,
    /// The part of `buffer` that holds the numbers.
    pub packed: Range<usize>,
    pub packing: Packing,
    pub spacing: Spacing,
}

/// How the page's span maps to its numbers.
pub(crate) enum Spacing {
    /// So many numbers for each step of the span.
    Even(usize),
    /// The byte at which each entry starts, and then the end. They do not decrease.
    Starts(Buffer<u32>),
}

impl Array {
    /// One number for each step of the span.
    pub(crate) fn whole(buffer: Buffer<u8>, packing: Packing) -> Self {
        Self { packed: 0..buffer.len(), buffer, packing, spacing: Spacing::Even(1) }
    }

    fn bytes(&self) -> &[u8] {
        &self.buffer[self.packed.clone()]
    }

    fn locate(&self, steps: Range<usize>) -> Result<Range<usize>> {
        match &self.spacing {
            Spacing::Even(numbers) => Ok(steps.start * numbers..steps.end * numbers),
            Spacing::Starts(starts) => {
                let width = self.packing.bits() / 8;
                let (start, end) = (starts[steps.start] as usize, starts[steps.end] as usize);
                ensure!(start % width == 0 && end % width == 0, "an entry starts inside a number");
                Ok(start / width..end / width)
            }
        }
    }
}

impl Page {
    pub fn num_bytes(&self) -> u64 {
        self.arrays.iter().map(|array| array.packed.len() as u64).sum()
    }

    /// The page's own bytes, if they are just one big-endian `dtype` for each step of its span.
    pub fn into_big_endian(mut self, dtype: DType) -> std::result::Result<Serialized, Self> {
        let is_plain = |array: &mut Array| {
            array.packing == Packing::BigEndian(dtype) && matches!(array.spacing, Spacing::Even(1))
        };
        match (self.arrays.len() == 1).then(|| self.arrays.pop_if(is_plain)).flatten() {
            Some(Array { buffer, packed, .. }) => Ok(Serialized { buffer, range: packed }),
            None => Err(self),
        }
    }

    /// Fills `out` with the numbers of one array for `steps`, counted from the span's start.
    pub fn unpack(
        &self,
        array_idx: usize,
        steps: Range<usize>,
        dtype: DType,
        out: &mut [u8],
    ) -> Result<()> {
        let (array, numbers) = self.locate(array_idx, steps, out.len() / dtype.width())?;
        array.packing.unpack(array.bytes(), numbers, dtype, out);
        Ok(())
    }

    /// Like [`Self::unpack`], for only some of the numbers. They have the positions `all`.
    pub fn unpack_some(
        &self,
        array_idx: usize,
        steps: Range<usize>,
        (all, wanted): (Range<usize>, &[u32]),
        dtype: DType,
        out: &mut [u8],
    ) -> Result<()> {
        let (array, numbers) = self.locate(array_idx, steps, all.len())?;
        let counted_from = |first: usize| {
            let shift = (first as u32).wrapping_sub(all.start as u32);
            Buffer::collect(wanted.iter().map(|position| position.wrapping_add(shift)))
        };
        match array.packing.pick(array.bytes(), &counted_from(numbers.start)) {
            Some(picked) => array.packing.unpack(&picked, 0..wanted.len(), dtype, out),
            None => {
                let mut unpacked = Buffer::scratch(numbers.len() * dtype.width());
                array.packing.unpack(array.bytes(), numbers, dtype, &mut unpacked);
                gather_into(dtype, &unpacked, &counted_from(0), out);
            }
        }
        Ok(())
    }

    fn locate(
        &self,
        array_idx: usize,
        steps: Range<usize>,
        expected: usize,
    ) -> Result<(&Array, Range<usize>)> {
        ensure!(array_idx < self.arrays.len(), "it lacks one of its arrays");
        let array = &self.arrays[array_idx];
        let numbers = array.locate(steps)?;
        ensure!(
            numbers.len() == expected,
            "it holds {} numbers where its counter says {expected}",
            numbers.len()
        );
        Ok((array, numbers))
    }
}
