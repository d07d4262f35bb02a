//! Pages as a cache recodes them. This form must stay readable; see `docs/cache-format.md`.

use bytemuck::cast_slice;
use skirret_codec::{Encoding, Packer};
use skirret_column::{Buffer, DType};

use super::page_info::{PageInfo, PageSource};
use crate::bytes::Cursor;
use crate::columnar::{Array, Packing, Page, ReadCounter, Spacing};
use crate::error::ensure;
use crate::{Error, Result};

/// A block names its encoding by an index into this list, which may only grow.
const ENCODINGS: [&str; 9] = [
    "split+lz4:1",
    "delta+split+lz4:1",
    "pcodec:12",
    "zstd:8",
    "split+zstd:8",
    "zigzag+split+zstd:8",
    "delta+split+zstd:8",
    "bitshuffle+zstd:8",
    "split+zstd-dictionary:8",
];
const WITH_DICTIONARY: u8 = 8;
/// The encoding code for a block that repeats one number.
const CONSTANT: u8 = 255;
/// An array names its type by an index into this list, which may only grow. Bools here are bytes.
const TYPES: [DType; 11] = {
    use DType::*;
    [Bool, I8, U8, I16, U16, I32, U32, I64, U64, F32, F64]
};
/// The type code for bools that are packed as bits.
const BITS: u8 = 11;

/// The codes that follow an array's numbers, to say where its entries start. A code `n` from `EVEN`
/// on means that each entry has `n - EVEN` numbers.
const STARTS: u64 = 0;
const BY_COUNTER: u64 = 1;
const BY_LENGTHS: u64 = 2;
const EVEN: u64 = 3;

/// A dictionary pays only for at least this many pages, of at most this mean size.
const MIN_TRAINING_PAGES: usize = 8;
const MAX_TRAINING_PAGE_LEN: usize = 16 << 10;

/// Whether pages are recoded to load fast or to take little space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RecodeGoal {
    Fast,
    Small,
}

impl RecodeGoal {
    /// Returns the encodings to try. Each block takes the one that makes it smallest.
    fn encodings(self, ascends: bool) -> &'static [u8] {
        match self {
            Self::Fast if ascends => &[1],
            Self::Fast => &[0],
            Self::Small => &[2, 3, 4, 5, 6, 7],
        }
    }

    /// Recodes some pages of one stream, and returns a dictionary, which may be empty, and their
    /// bytes.
    ///
    /// A page stays empty unless it is plain numbers, perhaps after the lengths of their lists: the
    /// order of a class's arrays may change between releases.
    pub fn recode(self, pages: &[(&PageInfo, Option<&Page>)]) -> (Vec<u8>, Vec<Vec<u8>>) {
        let plain: Vec<_> = pages
            .iter()
            .map(|(info, page)| Plain::of((*page)?, self == Self::Small && info.is_counted()))
            .map(Option::unwrap_or_default)
            .collect();
        let recode_with = |dictionary: Vec<u8>| {
            let pages = plain.iter().map(|arrays| self.page(arrays, &dictionary)).collect();
            (dictionary, pages)
        };
        let dictionary = (self == Self::Small).then(|| trained(&plain)).flatten();
        let candidates = [Vec::new()].into_iter().chain(dictionary).map(recode_with);
        let size = |(dictionary, pages): &(Vec<u8>, Vec<Vec<u8>>)| {
            pages.iter().chain([dictionary]).map(Vec::len).sum::<usize>()
        };
        candidates.min_by_key(size).expect("there is one without a dictionary")
    }

    /// Encodes the arrays of one page.
    fn page(self, arrays: &[Plain], dictionary: &[u8]) -> Vec<u8> {
        let mut out = Vec::new();
        for Plain { type_code, dtype, numbers, spacing, starts } in arrays {
            out.push(*type_code);
            put_block(&mut out, numbers, *dtype, self.encodings(false), dictionary);
            put_number(&mut out, *spacing);
            if *spacing == STARTS {
                put_block(&mut out, cast_slice(starts), DType::U32, self.encodings(true), &[]);
            }
        }
        out
    }
}

/// An array with its numbers unpacked.
struct Plain<'a> {
    type_code: u8,
    dtype: DType,
    numbers: Buffer<u8>,
    /// The code that says where its entries start.
    spacing: u64,
    starts: &'a [u32],
}

impl<'a> Plain<'a> {
    /// Unpacks a page's arrays. None if there are more than two, or one has a packing that is not
    /// recoded.
    fn of(page: &'a Page, is_counted: bool) -> Option<Vec<Self>> {
        let mut arrays = Vec::<Self>::new();
        for Array { buffer, packed, packing, spacing } in &page.arrays {
            let (type_code, dtype, numbers) = unpacked(&buffer[packed.clone()], *packing)?;
            let follows_lengths = |starts: &[u32]| {
                let implied = |lengths: &Self| starts_of(&lengths.numbers, lengths.dtype, dtype);
                arrays.last().and_then(implied).is_some_and(|implied| *implied == *starts)
            };
            let (spacing, starts) = match spacing {
                Spacing::Even(step) => (EVEN + *step as u64, &[][..]),
                Spacing::Starts(_) if is_counted => (BY_COUNTER, &[][..]),
                Spacing::Starts(starts) if follows_lengths(starts) => (BY_LENGTHS, &[][..]),
                Spacing::Starts(starts) => (STARTS, &starts[..]),
            };
            arrays.push(Self { type_code, dtype, numbers, spacing, starts });
        }
        Some(arrays).filter(|arrays| arrays.len() <= 2)
    }
}

/// Returns the type code, the type and the little-endian bytes of packed numbers. Bits stay packed.
fn unpacked(packed: &[u8], packing: Packing) -> Option<(u8, DType, Buffer<u8>)> {
    use Packing::*;
    match packing {
        Bits => Some((BITS, DType::U8, Buffer::from(packed))),
        BigEndian(dtype) | LittleEndian(dtype) | Split(dtype) | SplitZigzag(dtype)
            if packed.len().is_multiple_of(dtype.width()) =>
        {
            let mut numbers = Buffer::scratch(packed.len());
            packing.unpack(packed, 0..packed.len() / dtype.width(), dtype, &mut numbers);
            Some((TYPES.iter().position(|&listed| listed == dtype)? as u8, dtype, numbers))
        }
        _ => None,
    }
}

/// Computes from the `lengths` of lists the byte at which each starts, and then the end.
fn starts_of(lengths: &[u8], dtype: DType, items: DType) -> Option<Buffer<u32>> {
    let lengths: &[u32] = cast_slice(Some(lengths).filter(|_| dtype == DType::U32)?);
    let mut starts = Buffer::filled(lengths.len() + 1, 0);
    let mut total = 0u32;
    for (end, length) in starts[1..].iter_mut().zip(lengths) {
        total = total.checked_add(length.checked_mul(items.width() as u32)?)?;
        *end = total;
    }
    Some(starts)
}

/// Trains a dictionary on the last array of each page. None if that is unlikely to pay.
fn trained(pages: &[Vec<Plain>]) -> Option<Vec<u8>> {
    let arrays: Vec<_> = pages.iter().filter_map(|arrays| arrays.last()).collect();
    let samples: Vec<_> = arrays.iter().map(|array| &array.numbers[..]).collect();
    let mean_len = samples.iter().map(|numbers| numbers.len()).sum::<usize>() / pages.len().max(1);
    if samples.len() < MIN_TRAINING_PAGES || mean_len > MAX_TRAINING_PAGE_LEN {
        return None;
    }
    let packer =
        Packer::trained(encoding(WITH_DICTIONARY).ok()?, arrays[0].dtype, &samples).ok()?;
    Some(packer.dictionary().to_vec()).filter(|dictionary| !dictionary.is_empty())
}

fn encoding(code: u8) -> Result<Encoding> {
    let name = ENCODINGS.get(usize::from(code)).unwrap_or(&"a later one");
    name.parse().map_err(Error::corrupt)
}

fn put_number(out: &mut Vec<u8>, number: u64) {
    leb128::write::unsigned(out, number).expect("a vector takes any bytes");
}

fn number(cursor: &mut Cursor) -> Result<u32> {
    let mut rest = cursor.rest();
    let number = leb128::read::unsigned(&mut rest).map_err(Error::corrupt)?;
    cursor.skip(cursor.remaining() - rest.len())?;
    number.try_into().map_err(Error::corrupt)
}

/// Appends numbers as a block: its encoding's code, their count, its length and its bytes.
fn put_block(out: &mut Vec<u8>, numbers: &[u8], dtype: DType, codes: &[u8], dictionary: &[u8]) {
    let pack = |&code: &u8| {
        let packer = Packer::new(encoding(code).ok()?, dtype, dictionary).ok()?;
        Some((code, packer.pack_unchecked(numbers)))
    };
    let width = dtype.width();
    let (code, packed) = match numbers.split_at_checked(width) {
        Some((first, rest)) if numbers.starts_with(rest) => (CONSTANT, first.to_vec()),
        _ => {
            let codes = codes.iter().chain((!dictionary.is_empty()).then_some(&WITH_DICTIONARY));
            let smallest = codes.filter_map(pack).min_by_key(|(_, packed)| packed.len());
            smallest.expect("the encodings are valid")
        }
    };
    out.push(code);
    put_number(out, (numbers.len() / width) as u64);
    put_number(out, packed.len() as u64);
    out.extend(packed);
}

/// Reads what [`put_block`] appends.
fn block(cursor: &mut Cursor, dtype: DType, dictionary: &[u8]) -> Result<Buffer<u8>> {
    let code = cursor.le::<u8>()?;
    let count = number(cursor)? as usize;
    let len = number(cursor)?;
    let packed = cursor.take(len as usize)?;
    if code != CONSTANT {
        return Ok(
            Packer::new(encoding(code)?, dtype, dictionary)?.unpack_unchecked(packed, count)?
        );
    }
    ensure!(packed.len() == dtype.width(), "a constant is not one number");
    Ok(Buffer::from(&packed.repeat(count)[..]))
}

impl PageInfo {
    /// Recodes one page with [`RecodeGoal::Fast`]. The result is empty if the page cannot be recoded.
    ///
    /// The entry offsets are left out if `read_counter` shows that the counter implies them.
    pub fn recode(&self, page: &Page, read_counter: ReadCounter) -> Vec<u8> {
        let is_counted = match (&self.source, &page.arrays[..]) {
            (
                PageSource::Basket(basket),
                [Array { packed, spacing: Spacing::Starts(starts), .. }],
            ) => {
                let counted = basket.counted_starts(&self.range, packed.len(), read_counter);
                counted.is_ok_and(|counted| *counted == **starts)
            }
            _ => false,
        };
        RecodeGoal::Fast.page(&Plain::of(page, is_counted).unwrap_or_default(), &[])
    }

    /// Whether the page is a basket whose entry offsets follow from a counter.
    fn is_counted(&self) -> bool {
        matches!(&self.source, PageSource::Basket(basket) if basket.is_counted())
    }

    /// Loads the page from the output of [`RecodeGoal::recode`] or [`Self::recode`].
    pub fn load_recoded(
        &self,
        dictionary: &[u8],
        recoded: &[u8],
        read_counter: ReadCounter,
    ) -> Result<Page> {
        let mut cursor = Cursor::new(recoded);
        let mut arrays = Vec::<Array>::new();
        while cursor.remaining() > 0 {
            let (packing, dtype) = match cursor.le::<u8>()? {
                BITS => (Packing::Bits, DType::U8),
                code @ ..BITS => {
                    (Packing::LittleEndian(TYPES[code as usize]), TYPES[code as usize])
                }
                _ => return Err(Error::corrupt("a recoded page has an unknown type")),
            };
            let buffer = block(&mut cursor, dtype, dictionary)?;
            let starts = match (u64::from(number(&mut cursor)?), &self.source) {
                (step @ EVEN.., _) => Ok(Spacing::Even((step - EVEN) as usize)),
                (STARTS, _) => {
                    let starts = block(&mut cursor, DType::U32, &[])?;
                    Ok(Spacing::Starts(Buffer::from(cast_slice::<u8, u32>(&starts))))
                }
                (BY_COUNTER, PageSource::Basket(basket)) => basket
                    .counted_starts(&self.range, buffer.len(), read_counter)
                    .map(Spacing::Starts),
                _ => arrays
                    .last()
                    .and_then(|lengths| starts_of(&lengths.buffer, lengths.packing.dtype(), dtype))
                    .map(Spacing::Starts)
                    .ok_or_else(|| Error::corrupt("a recoded page lacks its lengths")),
            };
            arrays.push(Array { packed: 0..buffer.len(), buffer, packing, spacing: starts? });
        }
        Ok(Page { arrays })
    }
}
