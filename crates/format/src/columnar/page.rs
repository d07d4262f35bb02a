//! A decompressed page, and unpacking numbers from it.

use std::ops::Range;

use skirret_column::{Buffer, DType, Values, gather_into};

use super::packing::Packing;
use super::part::Counter;
use crate::error::ensure;
use crate::{Error, Result};

/// A callback that reads a counter for a range of entries, for baskets without entry offsets.
pub(crate) type ReadCounter<'a> = &'a dyn Fn(&Counter, Range<u64>) -> Result<Values>;

/// The callback for callers that cannot read counters. It always fails.
pub fn no_counter(_: &Counter, _: Range<u64>) -> Result<Values> {
    Err(Error::unsupported("a counter that is not at hand"))
}

/// A basket's entries in their big-endian, stored form: the `range` of `buffer`.
pub struct Serialized {
    pub buffer: Buffer<u8>,
    pub range: Range<usize>,
}

/// A decompressed page. Its numbers stay packed until a batch asks for them.
pub struct Page {
    pub(crate) arrays: Vec<Array>,
}

/// One flat array of a page, still packed.
pub(crate) struct Array {
    pub buffer: Buffer<u8>,
    /// The part of `buffer` that holds the numbers.
    pub packed: Range<usize>,
    pub packing: Packing,
    pub spacing: Spacing,
}

/// How positions in a page's range map to an array's numbers. A position is an entry in a TTree,
/// and an element in an RNTuple.
pub(crate) enum Spacing {
    /// Each position has this many numbers.
    Even(usize),
    /// The byte at which each entry starts, and then the end. They do not decrease.
    Starts(Buffer<u32>),
}

impl Array {
    /// Makes an array of all of `buffer`, with one number for each position.
    pub(crate) fn whole(buffer: Buffer<u8>, packing: Packing) -> Self {
        Self { packed: 0..buffer.len(), buffer, packing, spacing: Spacing::Even(1) }
    }

    fn bytes(&self) -> &[u8] {
        &self.buffer[self.packed.clone()]
    }

    /// Maps a range of positions in the page to the range of their numbers.
    fn locate(&self, positions: Range<usize>) -> Result<Range<usize>> {
        match &self.spacing {
            Spacing::Even(numbers) => Ok(positions.start * numbers..positions.end * numbers),
            Spacing::Starts(starts) => {
                let width = self.packing.bits() / 8;
                let start = starts[positions.start] as usize;
                let end = starts[positions.end] as usize;
                ensure!(
                    start.is_multiple_of(width) && end.is_multiple_of(width),
                    "an entry starts inside a number"
                );
                Ok(start / width..end / width)
            }
        }
    }
}

impl Page {
    /// Returns the size of the packed numbers, without any entry offsets.
    pub fn num_bytes(&self) -> u64 {
        self.arrays.iter().map(|array| array.packed.len() as u64).sum()
    }

    /// Returns the page's bytes without a copy if each position is one big-endian `dtype`, and else
    /// the page itself.
    pub fn into_big_endian(mut self, dtype: DType) -> std::result::Result<Serialized, Self> {
        let is_plain = |array: &mut Array| {
            array.packing == Packing::BigEndian(dtype) && matches!(array.spacing, Spacing::Even(1))
        };
        match (self.arrays.len() == 1).then(|| self.arrays.pop_if(is_plain)).flatten() {
            Some(Array { buffer, packed, .. }) => Ok(Serialized { buffer, range: packed }),
            None => Err(self),
        }
    }

    /// Unpacks one array's numbers at `positions`, which count from the start of the page, into
    /// `out`.
    pub fn unpack(
        &self,
        array_idx: usize,
        positions: Range<usize>,
        dtype: DType,
        out: &mut [u8],
    ) -> Result<()> {
        let (array, numbers) = self.locate(array_idx, positions, out.len() / dtype.width())?;
        array.packing.unpack(array.bytes(), numbers, dtype, out);
        Ok(())
    }

    /// Like [`Self::unpack`], but only for the `selected` numbers. Their indices are on a scale on
    /// which the numbers at `positions` take the range `all`.
    pub fn unpack_selected(
        &self,
        array_idx: usize,
        positions: Range<usize>,
        (all, selected): (Range<usize>, &[u32]),
        dtype: DType,
        out: &mut [u8],
    ) -> Result<()> {
        let (array, numbers) = self.locate(array_idx, positions, all.len())?;
        let counted_from = |first: usize| {
            let shift = (first as u32).wrapping_sub(all.start as u32);
            Buffer::collect(selected.iter().map(|idx| idx.wrapping_add(shift)))
        };
        match array.packing.pick(array.bytes(), &counted_from(numbers.start)) {
            Some(picked) => array.packing.unpack(&picked, 0..selected.len(), dtype, out),
            None => {
                let mut unpacked = Buffer::scratch(numbers.len() * dtype.width());
                array.packing.unpack(array.bytes(), numbers, dtype, &mut unpacked);
                gather_into(dtype, &unpacked, &counted_from(0), out);
            }
        }
        Ok(())
    }

    /// Finds an array and its numbers at `positions`, and checks that there are `expected` of them.
    fn locate(
        &self,
        array_idx: usize,
        positions: Range<usize>,
        expected: usize,
    ) -> Result<(&Array, Range<usize>)> {
        ensure!(array_idx < self.arrays.len(), "it lacks one of its arrays");
        let array = &self.arrays[array_idx];
        let numbers = array.locate(positions)?;
        ensure!(
            numbers.len() == expected,
            "it holds {} numbers where its counter says {expected}",
            numbers.len()
        );
        Ok((array, numbers))
    }
}
