//! Picks numbers by their positions.

use bytemuck::{cast_slice, cast_slice_mut};

use crate::{DType, Number, with_width};

const LANES: usize = 16;

/// Fills `out` with the `values` at `positions`. A position past the end gives zero.
pub fn gather_into(dtype: DType, values: &[u8], positions: &[u32], out: &mut [u8]) {
    #[cfg(target_arch = "x86_64")]
    if let (4, Some(avx512)) = (dtype.width(), crate::simd::level().as_avx512()) {
        return windowed::gather(avx512, cast_slice(values), positions, cast_slice_mut(out));
    }
    with_width!(dtype, T => one_by_one::<T>(cast_slice(values), positions, cast_slice_mut(out)));
}

fn one_by_one<T: Number>(values: &[T], positions: &[u32], out: &mut [T]) {
    let Some(last) = values.len().checked_sub(1) else { return out.fill(T::default()) };
    // Positions past the end come at random, as with `v[0]` of empty lists, so clamp and select
    // instead of branching.
    let or_zero = |position: u32| {
        let value = values[last.min(position as usize)];
        std::hint::select_unpredictable(position as usize <= last, value, T::default())
    };
    let (groups, rest) = positions.as_chunks::<{ LANES / 2 }>();
    let (out_groups, out_rest) = out.as_chunks_mut::<{ LANES / 2 }>();
    for (slots, group) in out_groups.iter_mut().zip(groups) {
        if group.iter().all(|&position| position as usize <= last) {
            slots.iter_mut().zip(group).for_each(|(slot, &at)| *slot = values[at as usize]);
        } else {
            slots.iter_mut().zip(group).for_each(|(slot, &at)| *slot = or_zero(at));
        }
    }
    out_rest.iter_mut().zip(rest).for_each(|(slot, &position)| *slot = or_zero(position));
}

/// A gather of 32-bit values for AVX-512.
///
/// Neighbouring positions mostly lie close together: in one list, or among a filter's survivors.
/// Then a window of four vectors holds all their values, and two permutations do the work of
/// sixteen loads. A group with a valid position outside the window goes to [`one_by_one`].
#[cfg(target_arch = "x86_64")]
mod windowed {
    use std::arch::x86_64::*;

    use fearless_simd::prelude::*;
    use fearless_simd::u32x16;

    use super::{LANES, one_by_one};

    /// The least distance by which a window starts before a group's first and last positions.
    const BEHIND: u32 = 12;

    fearless_simd::kernel!(
        pub(super) fn gather(avx512: Avx512, values: &[u32], positions: &[u32], out: &mut [u32]) {
            let lines = values.as_chunks::<LANES>().0;
            let load = |lanes| __m512i::from(u32x16::load_array_ref(avx512, lanes));
            let splat = |number: u32| _mm512_set1_epi32(number as i32);
            let len = splat(values.len().min(u32::MAX as usize) as u32);
            let (groups, rest) = positions.as_chunks::<LANES>();
            let (out_groups, out_rest) = out.as_chunks_mut::<LANES>();
            let Some(last_line) = lines.len().checked_sub(4) else {
                return one_by_one(values, positions, out);
            };
            for (slots, group) in out_groups.iter_mut().zip(groups) {
                let low = group[0].min(group[LANES - 1]).saturating_sub(BEHIND);
                let line = (low as usize / LANES).min(last_line);
                let targets = load(group);
                let within = _mm512_sub_epi32(targets, splat((line * LANES) as u32));
                let is_near = _mm512_cmplt_epu32_mask(within, splat(64));
                if is_near != u16::MAX && is_near != _mm512_cmplt_epu32_mask(targets, len) {
                    one_by_one(values, group, slots);
                    continue;
                }
                let Some([a, b, c, d]) = lines[line..].first_chunk() else { unreachable!() };
                let low = _mm512_maskz_permutex2var_epi32(is_near, load(a), within, load(b));
                let high = _mm512_permutex2var_epi32(load(c), within, load(d));
                let is_high = _mm512_mask_test_epi32_mask(is_near, within, splat(32));
                u32x16::simd_from(avx512, _mm512_mask_mov_epi32(low, is_high, high))
                    .store_array(slots);
            }
            one_by_one(values, rest, out_rest);
        }
    );
}

#[cfg(test)]
mod tests {
    use crate::simd::at_baseline;
    use crate::{Selection, Values};

    #[test]
    fn positions_near_far_and_past_the_end_give_their_values() {
        for (len, stride, scatter) in
            [(0, 1, 1), (63, 1, 9), (64, 1, 30), (999, 2, 17), (999, 5, 90)]
        {
            let values: Vec<u32> = (1..=len).collect();
            let position = |idx: u32| match idx % 37 {
                0 => u32::MAX,
                _ => idx * stride + idx * idx % scatter,
            };
            let positions: Vec<u32> = (0..603).map(position).collect();
            let expected: Vec<u32> =
                positions.iter().map(|&at| if at < len { at + 1 } else { 0 }).collect();
            let gather =
                || Selection::Some(positions[..].into()).gather(&Values::from(&values[..]));
            assert_eq!(gather().as_slice::<u32>(), expected);
            assert_eq!(at_baseline(gather).as_slice::<u32>(), expected);
        }
    }
}
