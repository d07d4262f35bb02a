//! Selection vectors: the positions that pass a filter.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, u32x8};

use crate::{Buffer, Values, gather_into, simd};

/// Positions in an array.
#[derive(Clone, Debug)]
pub enum Selection {
    /// Every position of an array of this length, in order.
    All(usize),
    /// These `u32` positions.
    Some(Values),
}

/// For each byte, the positions of its set bits, in order.
static SET_BITS: [[u32; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut byte = 0usize;
    while byte < 256 {
        let mut rest = byte;
        let mut count = 0;
        while rest != 0 {
            table[byte][count] = rest.trailing_zeros();
            rest &= rest - 1;
            count += 1;
        }
        byte += 1;
    }
    table
};

impl Selection {
    /// Selects the positions at which `mask`, whose bytes are 0 or 1, is 1.
    pub fn from_mask(mask: &[u8]) -> Self {
        // Eight positions are written at a time and the surplus is overwritten, because a branch
        // for each element would be mispredicted all the time.
        let mut buffer = Buffer::<u32>::scratch(mask.len() + 8);
        let positions = &mut *buffer;
        let (groups, rest) = mask.as_chunks::<8>();
        let mut count = dispatch!(simd::level(), simd => {
            let mut count = 0;
            for (group_idx, group) in groups.iter().enumerate() {
                // The multiplication gathers the lowest bit of each byte in the highest byte.
                let bits = u64::from_le_bytes(*group).wrapping_mul(0x0102_0408_1020_4080) >> 56;
                let set_bits = u32x8::load_array_ref(simd, &SET_BITS[bits as usize]);
                (set_bits + group_idx as u32 * 8).store_slice(&mut positions[count..count + 8]);
                count += bits.count_ones() as usize;
            }
            count
        });
        for (position, &keep) in (groups.len() as u32 * 8..).zip(rest) {
            positions[count] = position;
            count += usize::from(keep);
        }
        if count == mask.len() {
            return Self::All(count);
        }
        buffer.truncate(count);
        Self::Some(buffer.into())
    }

    /// Counts the selected positions.
    pub fn len(&self) -> usize {
        match self {
            Self::All(len) => *len,
            Self::Some(positions) => positions.len(),
        }
    }

    /// Whether no position is selected.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Returns the `idx`th selected position.
    pub fn position(&self, idx: usize) -> usize {
        match self {
            Self::All(_) => idx,
            Self::Some(positions) => positions.as_slice::<u32>()[idx] as usize,
        }
    }

    /// Whether any position lies in `range`. The positions must be sorted.
    pub fn touches(&self, range: Range<usize>) -> bool {
        let Self::Some(positions) = self else { return range.start < range.end.min(self.len()) };
        let positions = positions.as_slice::<u32>();
        let first = positions.partition_point(|&position| (position as usize) < range.start);
        positions.get(first).is_some_and(|&position| (position as usize) < range.end)
    }

    /// Returns the selected numbers, without a copy if that is all. A position past the end gives
    /// zero.
    pub fn gather(&self, values: &Values) -> Values {
        let Self::Some(positions) = self else { return values.clone() };
        let dtype = values.dtype();
        let mut out = Buffer::<u8>::scratch(positions.len() * dtype.width());
        gather_into(dtype, values.bytes(), positions.as_slice(), &mut out);
        Values::new(dtype, out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::at_baseline;

    fn positions(selection: &Selection) -> Vec<usize> {
        (0..selection.len()).map(|idx| selection.position(idx)).collect()
    }

    #[test]
    fn every_short_mask_selects_its_ones() {
        for bits in 0..1u32 << 11 {
            let mask: Vec<u8> = (0..11).map(|bit| (bits >> bit) as u8 & 1).collect();
            let expected: Vec<usize> = (0..11).filter(|&idx| mask[idx] == 1).collect();
            assert_eq!(positions(&Selection::from_mask(&mask)), expected);
            assert_eq!(positions(&at_baseline(|| Selection::from_mask(&mask))), expected);
        }
    }

    #[test]
    fn a_position_past_the_end_gathers_zero() {
        let selection = Selection::Some(Values::from(&[1, u32::MAX, 0, 2][..]));
        let gathered = selection.gather(&Values::from(&[1.5f64, 2.5][..]));
        assert_eq!(gathered.as_slice::<f64>(), [2.5, 0.0, 1.5, 0.0]);
    }

    #[test]
    fn a_selection_touches_only_ranges_that_hold_a_position() {
        let selection = Selection::from_mask(&[0, 1, 0, 0, 1]);
        let touched = [0..1, 0..2, 2..4, 4..9, 5..9].map(|range| selection.touches(range));
        assert_eq!(touched, [false, true, false, true, false]);
    }
}
