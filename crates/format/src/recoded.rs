//! Pages as a cache recodes them. `docs/cache.md` specifies this form, which must stay readable.

use skirret_codec::{Encoding, Packer};
use skirret_column::{Buffer, DType};

use crate::bytes::{Cursor, Put};
use crate::packing::Packing;
use crate::page::{Array, Spacing};
use crate::{Error, Page, Result};

/// What a recoding is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aim {
    Fast,
    Small,
}

impl Aim {
    pub fn name(self) -> &'static str {
        if self == Self::Fast { "fast" } else { "small" }
    }

    /// Each page takes the smallest of these. Dictionaries gain nothing on pages of real sizes.
    fn encodings(self) -> &'static [&'static str] {
        match self {
            Self::Fast => &["split+lz4:1"],
            Self::Small => {
                &["pcodec:8", "zstd:6", "split+zstd:6", "zigzag+split+zstd:6", "bitshuffle+zstd:6"]
            }
        }
    }
}

const FOR_BITS: &str = "bits";

impl Page {
    /// Nothing unless it is plain numbers, perhaps after the lengths of their lists. The arrays of
    /// anything more are as the decoder of one release happens to lay them out.
    pub fn recoded(&self, aim: Aim) -> Option<Vec<u8>> {
        let arrays = (1..=2).contains(&self.arrays.len()).then_some(&self.arrays)?;
        Some(arrays.iter().map(|array| array.recoded(aim)).collect::<Option<Vec<_>>>()?.concat())
    }

    pub fn from_recoded(recoded: &[u8]) -> Result<Self> {
        let (mut cursor, mut arrays) = (Cursor::new(recoded), Vec::new());
        while cursor.remaining() > 0 {
            arrays.push(Array::from_recoded(&mut cursor)?);
        }
        Ok(Self { arrays })
    }
}

impl Array {
    fn recoded(&self, aim: Aim) -> Option<Vec<u8>> {
        use Packing::*;
        let Self { buffer, packed, packing, spacing } = self;
        let (packed, mut out) = (&buffer[packed.clone()], Vec::new());
        let (dtype, numbers) = match *packing {
            Bits => (DType::U8, Buffer::from(packed)),
            BigEndian(dtype) | LittleEndian(dtype) | Split(dtype) | SplitZigzag(dtype)
                if packed.len() % dtype.width() == 0 =>
            {
                let mut numbers = Buffer::scratch(packed.len());
                packing.unpack(packed, 0..packed.len() / dtype.width(), dtype, &mut numbers);
                (dtype, numbers)
            }
            _ => return None,
        };
        out.string(if *packing == Bits { FOR_BITS } else { dtype.numpy_name() });
        put_packed(&mut out, &numbers, dtype, aim.encodings());
        match spacing {
            Spacing::Even(step) => out.little(u32::try_from(*step).ok()?),
            Spacing::Starts(starts) => {
                out.little(u32::MAX);
                let encodings = if aim == Aim::Fast {
                    &["delta+split+lz4:1"][..]
                } else {
                    &["pcodec:8", "delta+split+zstd:6"]
                };
                put_packed(&mut out, bytemuck::cast_slice(starts), DType::U32, encodings);
            }
        }
        Some(out)
    }

    fn from_recoded(cursor: &mut Cursor) -> Result<Self> {
        let name = cursor.string()?;
        let packing = match DType::ALL.into_iter().find(|dtype| dtype.numpy_name() == name) {
            Some(dtype) => Packing::LittleEndian(dtype),
            None if name == FOR_BITS => Packing::Bits,
            None => return Err(Error::corrupt("a recoded page has an unknown type")),
        };
        let buffer =
            packed(cursor, if packing == Packing::Bits { DType::U8 } else { packing.dtype() })?;
        let spacing = match cursor.le::<u32>()? {
            u32::MAX => Spacing::Starts(Buffer::from(bytemuck::cast_slice::<u8, u32>(&packed(
                cursor,
                DType::U32,
            )?))),
            step => Spacing::Even(step as usize),
        };
        Ok(Self { packed: 0..buffer.len(), buffer, packing, spacing })
    }
}

fn put_packed(out: &mut Vec<u8>, numbers: &[u8], dtype: DType, encodings: &[&str]) {
    let pack = |&name: &&'_ str| {
        let packer = Packer::new(name.parse().ok()?, dtype, &[]).ok()?;
        Some((name.to_owned(), packer.pack(numbers)))
    };
    let smallest =
        encodings.iter().filter_map(pack).min_by_key(|(name, packed)| name.len() + packed.len());
    let (name, packed) = smallest.expect("the encodings are valid");
    out.string(name);
    out.little((numbers.len() / dtype.width()) as u32);
    out.little(packed.len() as u32);
    out.extend(packed);
}

fn packed(cursor: &mut Cursor, dtype: DType) -> Result<Buffer<u8>> {
    let encoding: Encoding = cursor.string()?.parse().map_err(Error::corrupt)?;
    let (count, len) = (cursor.le::<u32>()?, cursor.le::<u32>()?);
    Ok(Packer::new(encoding, dtype, &[])?.unpack(cursor.take(len as usize)?, count as usize)?)
}
