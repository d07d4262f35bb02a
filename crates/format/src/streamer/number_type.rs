//! How a number is serialised, which for `Double32_t` and `Float16_t` a comment decides.

use std::f64::consts::PI;

use serde::{Deserialize, Serialize};
use skirret_column::DType;

use crate::columnar::Packing;

/// How a number is stored, and the type that it is read as.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct NumberType {
    pub packing: Packing,
    /// Its type in memory.
    pub dtype: DType,
}

impl From<DType> for NumberType {
    fn from(dtype: DType) -> Self {
        Self { packing: Packing::BigEndian(dtype), dtype }
    }
}

impl NumberType {
    /// Returns its size on disk, in bytes.
    pub(crate) fn width(self) -> usize {
        self.packing.bits() / 8
    }

    /// Looks up one of ROOT's type codes. None if it is no number's. A `long` takes eight bytes on
    /// disk, on any machine.
    pub(crate) fn from_code(code: i64, comment: &str) -> Option<Self> {
        Some(Self::from(match code {
            1 | 10 => DType::I8,
            2 => DType::I16,
            3 | 6 => DType::I32,
            4 | 16 => DType::I64,
            5 => DType::F32,
            8 => DType::F64,
            9 => return Some(Self::shortened(DType::F64, comment)),
            11 => DType::U8,
            12 => DType::U16,
            13 | 15 => DType::U32,
            14 | 17 => DType::U64,
            18 => DType::Bool,
            19 => return Some(Self::shortened(DType::F32, comment)),
            _ => return None,
        }))
    }

    pub(crate) fn from_name(name: &str) -> Option<Self> {
        match name {
            "Double32_t" => Some(Self::shortened(DType::F64, "")),
            "Float16_t" => Some(Self::shortened(DType::F32, "")),
            _ => DType::from_cpp_name(name).map(Self::from),
        }
    }

    /// Returns the type of a `Double32_t` or a `Float16_t`, whose comment may hold `[min, max]` or
    /// `[min, max, bits]`.
    pub(crate) fn shortened(dtype: DType, comment: &str) -> Self {
        let in_brackets =
            comment.split('[').skip(1).filter_map(|rest| Some(rest.split_once(']')?.0));
        // The first brackets may hold the length of an array.
        let range = in_brackets.take(6).find(|inside| inside.contains(',')).unwrap_or("");
        let mut fields = range.split(',').map(limit);
        let min = fields.next().unwrap_or(0.0);
        let max = fields.next().unwrap_or(0.0);
        let bits = fields
            .next()
            .map(|bits| bits as u32)
            .filter(|bits| (2..=32).contains(bits))
            .unwrap_or(32);
        let packing = if min < max {
            let steps = 1u32.checked_shl(bits).unwrap_or(u32::MAX);
            Packing::Scaled { factor: f64::from(steps) / (max - min), min }
        } else if bits < 15 {
            Packing::ShortMantissa { bits }
        } else if dtype == DType::F32 {
            Packing::ShortMantissa { bits: 12 }
        } else {
            Packing::BigEndian(DType::F32)
        };
        Self { packing, dtype }
    }
}

/// Parses a limit of a range as ROOT does: a few multiples of pi by name, and otherwise the number
/// that it starts with.
fn limit(text: &str) -> f64 {
    const NAMED: [(&str, f64); 6] =
        [("2pi", 2.0), ("2*pi", 2.0), ("twopi", 2.0), ("pi/2", 0.5), ("pi/4", 0.25), ("pi", 1.0)];
    let text = text.replace(' ', "").to_ascii_lowercase();
    if let Some((_, multiple)) = NAMED.iter().find(|(name, _)| text.contains(name)) {
        return multiple * if text.contains('-') { -PI } else { PI };
    }
    (1..=text.len().min(64)).rev().find_map(|len| text.get(..len)?.parse().ok()).unwrap_or(0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_comment_decides_the_packing() {
        let packing = |comment| NumberType::shortened(DType::F64, comment).packing;
        assert_eq!(
            packing("[n][-pi, 2*pi, 4] angle"),
            Packing::Scaled { factor: 16.0 / (3.0 * PI), min: -PI }
        );
        assert_eq!(packing("[0.f,0.f,14]"), Packing::ShortMantissa { bits: 14 });
        assert_eq!(packing("[0,0,15]"), Packing::BigEndian(DType::F32));
        assert_eq!(packing("energy [GeV]"), Packing::BigEndian(DType::F32));
    }
}
