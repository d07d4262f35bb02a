//! The ways in which numbers are laid out in a decompressed page.

use std::ops::Range;

use bytemuck::cast_slice_mut;
use serde::{Deserialize, Serialize};
use skirret_codec::{from_big_endian, unpack_bools, unsplit, unzigzag};
use skirret_column::{Buffer, DType, cast_into, with_width};

/// How the numbers of one array are stored.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Packing {
    BigEndian(DType),
    LittleEndian(DType),
    /// Byte planes: all lowest bytes, then all second bytes, and so on.
    Split(DType),
    SplitZigzag(DType),
    Bits,
    Half {
        is_split: bool,
    },
    /// The highest bits of a float.
    Truncated {
        bits: u16,
    },
    /// Equal steps from `min` to `max`.
    Quantized {
        bits: u16,
        min: f64,
        max: f64,
    },
    /// A TTree's `Double32_t` or `Float16_t` with a range: big-endian steps of `1 / factor`.
    Scaled {
        factor: f64,
        min: f64,
    },
    /// A `Double32_t` or `Float16_t` without a range: a byte of exponent, then two with the sign
    /// and `bits` of mantissa.
    ShortMantissa {
        bits: u32,
    },
    /// A variant's position and tag. They unpack to one number, with the tag in its highest byte.
    Switch,
    /// Nothing is stored, and every number is zero.
    Zeros,
}

impl Packing {
    /// Returns the stored size of one number, in bits.
    pub(crate) fn bits(self) -> usize {
        match self {
            Self::Bits => 1,
            Self::Half { .. } => 16,
            Self::Truncated { bits } | Self::Quantized { bits, .. } => bits.into(),
            Self::Scaled { .. } => 32,
            Self::ShortMantissa { .. } => 24,
            Self::Switch => 96,
            Self::Zeros => 0,
            _ => self.dtype().width() * 8,
        }
    }

    /// Returns the type that the numbers have before any conversion.
    pub(crate) fn dtype(self) -> DType {
        match self {
            Self::BigEndian(dtype)
            | Self::LittleEndian(dtype)
            | Self::Split(dtype)
            | Self::SplitZigzag(dtype) => dtype,
            Self::Bits | Self::Zeros => DType::Bool,
            Self::Switch => DType::U64,
            Self::Half { .. } | Self::Truncated { .. } | Self::ShortMantissa { .. } => DType::F32,
            Self::Quantized { .. } | Self::Scaled { .. } => DType::F64,
        }
    }

    /// Unpacks the numbers at `range` from `packed` into `out`, converted to `dtype`.
    pub(crate) fn unpack(self, packed: &[u8], range: Range<usize>, dtype: DType, out: &mut [u8]) {
        let stored_dtype = self.dtype();
        if stored_dtype == dtype {
            return self.unpack_as_stored(packed, range, out);
        }
        // Aligned little-endian numbers are already as in memory, so they convert without a copy.
        if let Self::LittleEndian(_) = self
            && packed.as_ptr().addr().is_multiple_of(stored_dtype.width())
        {
            let in_place =
                &packed[range.start * stored_dtype.width()..range.end * stored_dtype.width()];
            return cast_into(stored_dtype, in_place, dtype, out);
        }
        let mut unconverted = Buffer::scratch(range.len() * stored_dtype.width());
        self.unpack_as_stored(packed, range, &mut unconverted);
        cast_into(stored_dtype, &unconverted, dtype, out);
    }

    /// Gathers the numbers at `positions`, still packed, so that only those need unpacking. None
    /// unless they are of a plain or split type.
    pub(crate) fn pick(self, packed: &[u8], positions: &[u32]) -> Option<Buffer<u8>> {
        let (Self::BigEndian(dtype)
        | Self::LittleEndian(dtype)
        | Self::Split(dtype)
        | Self::SplitZigzag(dtype)) = self
        else {
            return None;
        };
        let mut picked = Buffer::scratch(positions.len() * dtype.width());
        if matches!(self, Self::Split(_) | Self::SplitZigzag(_)) {
            let planes = packed.chunks(packed.len().div_ceil(dtype.width()).max(1));
            for (plane, out) in planes.zip(picked.chunks_mut(positions.len().max(1))) {
                pick::<1>(plane, positions, out);
            }
        } else {
            with_width!(dtype, T => pick::<{ size_of::<T>() }>(packed, positions, &mut picked));
        }
        Some(picked)
    }

    fn unpack_as_stored(self, packed: &[u8], range: Range<usize>, out: &mut [u8]) {
        let width = self.bits() / 8;
        let plain = || &packed[range.start * width..range.end * width];
        match self {
            // Any byte but zero is true, and kernels rely on getting exactly one.
            Self::BigEndian(DType::Bool) => cast_into(DType::U8, plain(), DType::Bool, out),
            Self::BigEndian(_) => from_big_endian(plain(), width, out),
            Self::LittleEndian(_) => out.copy_from_slice(plain()),
            Self::Split(_) => unsplit(packed, width, range.start, out),
            Self::SplitZigzag(_) => {
                unsplit(packed, width, range.start, out);
                unzigzag(width, out);
            }
            Self::Bits => unpack_bits(packed, range, out),
            Self::Half { is_split } => {
                let words = if is_split { Self::Split } else { Self::LittleEndian };
                let mut halves = Buffer::<u16>::scratch(range.len());
                words(DType::U16).unpack_as_stored(packed, range, cast_slice_mut(&mut halves));
                for (slot, &half) in cast_slice_mut::<u8, f32>(out).iter_mut().zip(halves.iter()) {
                    *slot = half::f16::from_bits(half).to_f32();
                }
            }
            Self::Truncated { bits } => {
                for (slot, idx) in cast_slice_mut::<u8, u32>(out).iter_mut().zip(range) {
                    *slot = bit_field(packed, idx, bits) << (32 - bits);
                }
            }
            Self::Quantized { bits, min, max } => {
                let step = (max - min) / ((1u64 << bits) - 1) as f64;
                for (slot, idx) in cast_slice_mut::<u8, f64>(out).iter_mut().zip(range) {
                    *slot = min + f64::from(bit_field(packed, idx, bits)) * step;
                }
            }
            Self::Scaled { factor, min } => {
                for (slot, steps) in
                    cast_slice_mut::<u8, f64>(out).iter_mut().zip(plain().as_chunks().0)
                {
                    *slot = f64::from(u32::from_be_bytes(*steps)) / factor + min;
                }
            }
            Self::ShortMantissa { bits } => {
                for (slot, &[exponent, high, low]) in
                    cast_slice_mut::<u8, u32>(out).iter_mut().zip(plain().as_chunks().0)
                {
                    let word = u32::from(u16::from_be_bytes([high, low]));
                    let mantissa = word & ((2 << bits) - 1);
                    let sign = word >> (bits + 1) & 1;
                    *slot = sign << 31 | u32::from(exponent) << 23 | mantissa << (23 - bits);
                }
            }
            Self::Switch => {
                for (slot, stored) in out.chunks_exact_mut(8).zip(plain().chunks_exact(12)) {
                    // Positions in a cluster are far below 2^56, and a variant has at most 125 types.
                    slot.copy_from_slice(&stored[..8]);
                    slot[7] = stored[8];
                }
            }
            Self::Zeros => out.fill(0),
        }
    }
}

fn pick<const WIDTH: usize>(packed: &[u8], positions: &[u32], out: &mut [u8]) {
    let numbers = packed.as_chunks::<WIDTH>().0;
    for (slot, &position) in out.as_chunks_mut().0.iter_mut().zip(positions) {
        *slot = numbers[position as usize];
    }
}

fn unpack_bits(packed: &[u8], range: Range<usize>, out: &mut [u8]) {
    let bytes = &packed[range.start / 8..range.end.div_ceil(8)];
    out.copy_from_slice(&unpack_bools(bytes, 8 * bytes.len())[range.start % 8..][..range.len()]);
}

/// Extracts the field at `idx` from consecutive fields of up to 32 bits, lowest bit first.
fn bit_field(packed: &[u8], idx: usize, bits: u16) -> u32 {
    let first_bit = idx * usize::from(bits);
    let rest = &packed[first_bit / 8..];
    let word = rest.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; 8];
        padded[..rest.len()].copy_from_slice(rest);
        padded
    });
    ((u64::from_le_bytes(word) >> (first_bit % 8)) & ((1 << bits) - 1)) as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bits_unpack_from_any_position() {
        let packed: Vec<u8> = (0..=255).collect();
        for range in [0..2048, 3..5, 7..1001, 2048..2048] {
            let expected: Vec<u8> =
                range.clone().map(|bit| packed[bit / 8] >> (bit % 8) & 1).collect();
            let mut out = vec![9; range.len()];
            Packing::Bits.unpack(&packed, range, DType::Bool, &mut out);
            assert_eq!(out, expected);
        }
    }

    #[test]
    fn a_bool_that_was_never_assigned_reads_as_true() {
        let mut out = [9; 3];
        Packing::BigEndian(DType::Bool).unpack(&[0, 1, 0x99], 0..3, DType::Bool, &mut out);
        assert_eq!(out, [0, 1, 1]);
    }
}
