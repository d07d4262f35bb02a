//! Finds the least or the greatest item of each list.
//!
//! As with `std::max_element`, the first of equals wins, and so does a NaN in first place.

use fearless_simd::prelude::*;
use fearless_simd::{Simd, SimdElement, dispatch};
use skirret_column::{Buffer, DType, Number, Values, simd, with_type};

use super::reduce::per_list;

/// The longest list that [`by_vectors`] takes. It keeps indices in floats, which are exact up to
/// here.
const LONGEST: usize = 1 << 23;

/// Returns the index of each list's greatest or least item, or zero for an empty list.
pub(super) fn position_of(is_max: bool, offsets: &[u32], items: &Values) -> Buffer<u32> {
    #[inline(always)]
    fn of_floats<S: Simd>(simd: S, is_max: bool, offsets: &[u32], items: &Values) -> Buffer<u32> {
        match items.dtype() {
            DType::F32 => by_vectors::<S, S::f32s>(
                simd,
                is_max,
                offsets,
                items.as_slice(),
                |x| x as f32,
                |x| x as u32,
            ),
            _ => {
                by_vectors::<S, S::f64s>(simd, is_max, offsets, items.as_slice(), f64::from, |x| {
                    x as u32
                })
            }
        }
    }
    if items.dtype().is_float() {
        return dispatch!(simd::level(), simd => of_floats(simd, is_max, offsets, items));
    }
    with_type!(items.dtype(), T => {
        per_list(offsets, items.as_slice::<T>(), |list| one_by_one(is_max, list))
    })
}

fn one_by_one<T: PartialOrd + Copy>(is_max: bool, list: &[T]) -> u32 {
    let Some(&first) = list.first() else { return 0 };
    let better = |best: (u32, T), (idx, &item): (u32, &T)| {
        let wins = if is_max { item > best.1 } else { item < best.1 };
        std::hint::select_unpredictable(wins, (idx, item), best)
    };
    (0..).zip(list).fold((0, first), better).0
}

/// Searches a vector at a time, so a short list takes one step and no branch. Each lane keeps its
/// least item and that item's index. Lanes past the list's end are masked, and ties go to the
/// lowest index, so the result is that of [`one_by_one`].
#[inline(always)]
fn by_vectors<S: Simd, V: SimdFloat<S, Element: Number + SimdElement + PartialOrd>>(
    simd: S,
    is_max: bool,
    offsets: &[u32],
    items: &[V::Element],
    to_float: impl Fn(i32) -> V::Element,
    from_float: impl Fn(V::Element) -> u32,
) -> Buffer<u32> {
    let sign = V::splat(simd, to_float(if is_max { -1 } else { 1 }));
    let lanes = V::from_fn(simd, |lane| to_float(lane as i32));
    let nowhere = to_float(i32::MAX);
    let bounds = offsets.iter().zip(&offsets[1..]);
    let mut positions = Buffer::scratch(bounds.len());
    for (slot, (&start, &end)) in positions.iter_mut().zip(bounds) {
        let len = (end - start) as usize;
        let start = start as usize;
        let padded = items.get(start..start + len.max(1).next_multiple_of(V::LEN));
        let Some(padded) = padded.filter(|_| len <= LONGEST) else {
            *slot = one_by_one(is_max, &items[start..start + len]);
            continue;
        };
        let mut least = sign * padded[0];
        let mut least_idx = V::splat(simd, to_float(0));
        let mut here = lanes;
        for group in padded.chunks_exact(V::LEN) {
            let group = sign * V::from_slice(simd, group);
            let wins = here.simd_lt(to_float(len as i32)) & group.simd_lt(least);
            (least, least_idx) = (wins.select(group, least), wins.select(here, least_idx));
            here += to_float(V::LEN as i32);
        }
        // With a NaN in first place, no lane loses.
        let loses = least.simd_gt(least.reduce_min());
        *slot = from_float(loses.select(V::splat(simd, nowhere), least_idx).reduce_min());
    }
    positions
}

#[cfg(test)]
mod tests {
    use skirret_column::offsets;

    use super::*;

    #[test]
    fn vectors_find_what_a_plain_search_does() {
        let lengths: Vec<u32> = (0..300).map(|idx| idx * idx % 71).collect();
        let offsets = offsets::running_totals(&lengths);
        let item = |idx: usize| match idx * idx % 1009 % 43 {
            0..4 => f64::NAN,
            4 => f64::INFINITY,
            5 => -0.0,
            other => other as f64 - 20.0,
        };
        let items: Vec<f64> = (0..offsets::num_items(&offsets)).map(item).collect();
        for (is_max, dtype) in [(false, DType::F32), (true, DType::F32), (true, DType::F64)] {
            let expected = per_list(&offsets, &items, |list| one_by_one(is_max, list));
            let actual = || position_of(is_max, &offsets, &Values::from(&items[..]).cast(dtype));
            assert_eq!((&*actual(), &*simd::at_baseline(actual)), (&*expected, &*expected));
        }
    }
}
