//! The types of physical columns, and the two forms that most numbers can be stored in.

use serde::{Deserialize, Serialize};
use skirret_codec::{delta, split, undelta, unsplit, unzigzag, zigzag};
use skirret_column::{Buffer, DType};

use crate::columnar::Packing;

/// The type of a physical column: its code in the specification, and the bits of an element.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct ColumnType {
    pub code: u16,
    pub bits: u16,
}

/// How to decode the pages of a physical column.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Encoding {
    pub packing: Packing,
    /// Whether the numbers are the ends of lists.
    pub is_index: bool,
}

/// The code of each plain type, and that of its byte-split form.
const PLAIN_AND_SPLIT: [(u16, u16); 11] = [
    (0x05, 0x11),
    (0x06, 0x12),
    (0x07, 0x13),
    (0x08, 0x14),
    (0x09, 0x15),
    (0x0A, 0x16),
    (0x0B, 0x17),
    (0x0C, 0x18),
    (0x0D, 0x19),
    (0x0E, 0x1A),
    (0x0F, 0x1B),
];

impl ColumnType {
    pub(super) const BIT: Self = Self { code: 0x00, bits: 1 };
    pub(super) const CHARACTER: Self = Self { code: 0x02, bits: 8 };
    pub(super) const INDEX: Self = Self { code: 0x0F, bits: 64 };
    pub(super) const SWITCH: Self = Self { code: 0x10, bits: 96 };

    pub(super) fn of(dtype: DType) -> Self {
        let code = match dtype {
            DType::Bool => return Self::BIT,
            DType::I8 => 0x03,
            DType::U8 => 0x04,
            DType::I16 => 0x05,
            DType::U16 => 0x06,
            DType::I32 => 0x07,
            DType::U32 => 0x08,
            DType::I64 => 0x09,
            DType::U64 => 0x0A,
            DType::F32 => 0x0C,
            DType::F64 => 0x0D,
        };
        Self { code, bits: 8 * dtype.width() as u16 }
    }

    /// Returns the bytes that an element takes in memory.
    pub(super) fn width(self) -> usize {
        usize::from(self.bits).div_ceil(8)
    }

    pub(super) fn page_len(self, num_elements: u32) -> usize {
        (num_elements as usize * usize::from(self.bits)).div_ceil(8)
    }

    /// Returns the plain form of a split type, and any other type unchanged.
    pub(super) fn plain(self) -> Self {
        let pair = PLAIN_AND_SPLIT.iter().find(|(_, split)| *split == self.code);
        pair.filter(|_| self.encoding(None).is_some())
            .map_or(self, |&(code, _)| Self { code, ..self })
    }

    /// Returns the split form of a plain type, if it has one.
    pub(super) fn split(self) -> Option<Self> {
        let pair = PLAIN_AND_SPLIT.iter().find(|(plain, _)| *plain == self.code);
        pair.map(|&(_, code)| Self { code, ..self })
    }

    pub(super) fn is_split(self) -> bool {
        self.plain() != self
    }

    /// Turns a page of the plain form into one of this split type.
    pub(super) fn split_page(self, plain: &[u8]) -> Buffer<u8> {
        let width = self.width();
        let mut numbers = Buffer::from(plain);
        let mut planes = Buffer::scratch(plain.len());
        match self.encoding(None) {
            Some(Encoding { is_index: true, .. }) => {
                delta(&numbers, width, &mut planes);
                std::mem::swap(&mut numbers, &mut planes);
            }
            Some(Encoding { packing: Packing::SplitZigzag(_), .. }) => zigzag(width, &mut numbers),
            _ => {}
        }
        split(&numbers, width, &mut planes);
        planes
    }

    /// Undoes [`Self::split_page`].
    pub(super) fn unsplit_page(self, planes: &[u8]) -> Buffer<u8> {
        let width = self.width();
        let mut numbers = Buffer::scratch(planes.len());
        unsplit(planes, width, 0, &mut numbers);
        match self.encoding(None) {
            Some(Encoding { is_index: true, .. }) => undelta(width, &mut numbers),
            Some(Encoding { packing: Packing::SplitZigzag(_), .. }) => {
                unzigzag(width, &mut numbers)
            }
            _ => {}
        }
        numbers
    }

    /// Returns how to decode this type. None if it is unknown, or needs a `range` and has none.
    pub(super) fn encoding(self, range: Option<(f64, f64)>) -> Option<Encoding> {
        let Self { code, bits } = self;
        use DType::*;
        use Packing::*;
        let packing = match code {
            0x00 => Bits,
            0x01 | 0x04 => LittleEndian(U8),
            0x02 | 0x03 => LittleEndian(I8),
            0x05 => LittleEndian(I16),
            0x06 => LittleEndian(U16),
            0x07 => LittleEndian(I32),
            0x08 | 0x0E => LittleEndian(U32),
            0x09 => LittleEndian(I64),
            0x0A | 0x0F => LittleEndian(U64),
            0x0B => Half { is_split: false },
            0x0C => LittleEndian(F32),
            0x0D => LittleEndian(F64),
            0x10 => Switch,
            0x11 => SplitZigzag(I16),
            0x12 => Split(U16),
            0x13 => SplitZigzag(I32),
            0x14 | 0x1A => Split(U32),
            0x15 => SplitZigzag(I64),
            0x16 | 0x1B => Split(U64),
            0x17 => Half { is_split: true },
            0x18 => Split(F32),
            0x19 => Split(F64),
            0x1C if (10..=31).contains(&bits) => Truncated { bits },
            0x1D if (1..=32).contains(&bits) => Quantized { bits, min: range?.0, max: range?.1 },
            _ => return None,
        };
        let is_index = matches!(code, 0x0E | 0x0F | 0x1A | 0x1B);
        (packing.bits() == bits.into()).then_some(Encoding { packing, is_index })
    }
}
