//! Sorts lists. Ties keep their order, and NaN comes last.

use fearless_simd::prelude::*;
use fearless_simd::{Simd, dispatch, u64x8};
use skirret_column::{Buffer, DType, Number, Values, simd, vectorized};

const LANES: usize = 8;
const SIGN: u64 = 1 << 63;

/// Returns, for each list, the indices that sort it.
pub(super) fn argsort(offsets: &[u32], items: &Values) -> Buffer<u32> {
    let keys = keys(items);
    let mut buffer = Buffer::scratch(items.len() + LANES);
    let keys = &*keys;
    let order = &mut *buffer;
    dispatch!(simd::level(), simd => {
        for (&start, &end) in offsets.iter().zip(&offsets[1..]) {
            let keys = &keys[start as usize..];
            let order = &mut order[start as usize..];
            match (end - start) as usize {
                len @ ..=LANES => sort_short(simd, keys, len, order),
                len => sort_long(keys, &mut order[..len]),
            }
        }
    });
    buffer.truncate(items.len());
    buffer
}

/// Maps the items to `u64` keys with the same order, so one kernel sorts all types. A vector of
/// padding follows.
fn keys(items: &Values) -> Buffer<u64> {
    match items.dtype() {
        dtype if dtype.is_float() => padded(items, |item: f64| {
            // Adding zero makes the two zeros equal.
            let bits = (item + 0.0).to_bits();
            let key = if item < 0.0 { !bits } else { bits | SIGN };
            if item.is_nan() { u64::MAX } else { key }
        }),
        DType::U64 => padded(items, |item: u64| item),
        _ => padded(items, |item: i64| item as u64 ^ SIGN),
    }
}

fn padded<T: Number>(items: &Values, key: impl Fn(T) -> u64) -> Buffer<u64> {
    let items = items.cast(T::DTYPE);
    let mut keys = Buffer::scratch(items.len() + LANES);
    vectorized!(keys.iter_mut().zip(items.as_slice()).for_each(|(slot, &item)| *slot = key(item)));
    keys
}

/// Sorts up to [`LANES`] keys without a branch: an item's place is the count of those that go
/// before it. Unused lanes sort last, and what they write is overwritten by the next lists.
#[inline(always)]
fn sort_short<S: Simd>(simd: S, keys: &[u64], len: usize, order: &mut [u32]) {
    let lanes = u64x8::from_fn(simd, |lane| lane as u64);
    let order = &mut order[..LANES];
    let highest = u64x8::splat(simd, u64::MAX);
    let keys = lanes.simd_lt(len as u64).select(u64x8::from_slice(simd, &keys[..LANES]), highest);
    let mut places = u64x8::splat(simd, 0);
    for (lane, &key) in (0..).zip(keys.as_slice()) {
        let is_after = keys.simd_gt(key) | (keys.simd_eq(key) & lanes.simd_gt(lane));
        places = is_after.select(places + 1, places);
    }
    for (position, &place) in (0..).zip(places.as_slice()) {
        order[place as usize % LANES] = position;
    }
}

fn sort_long(keys: &[u64], order: &mut [u32]) {
    (0..).zip(order.iter_mut()).for_each(|(position, slot)| *slot = position);
    order.sort_by_key(|&position| keys[position as usize]);
}

#[cfg(test)]
mod tests {
    use skirret_column::{offsets, with_type};

    use super::*;

    fn plainly<T: Number>(list: &[T]) -> Vec<u32> {
        let is_nan = |item: &T| item.partial_cmp(item).is_none();
        let mut order: Vec<u32> = (0..list.len() as u32).collect();
        order.sort_by(|&a, &b| {
            let a = &list[a as usize];
            let b = &list[b as usize];
            a.partial_cmp(b).unwrap_or_else(|| is_nan(a).cmp(&is_nan(b)))
        });
        order
    }

    #[test]
    fn lists_of_every_type_and_length_sort_as_by_comparing() {
        let lengths: Vec<u32> = (0..200).map(|idx| idx * idx % 13).collect();
        let offsets = offsets::running_totals(&lengths);
        let kinds = [f64::NAN, -f64::NAN, 0.0, -0.0, -1.0, 2.5, -1e300, 1e19, f64::INFINITY, 200.0];
        let items = (0..offsets::num_items(&offsets)).map(|idx| kinds[idx * idx % 1009 % 10]);
        let items = Values::from(Buffer::collect(items));
        for items in DType::ALL.map(|dtype| items.cast(dtype)) {
            let expected: Vec<u32> = with_type!(items.dtype(), T => {
                let list = |ends: &[u32]| &items.as_slice::<T>()[ends[0] as usize..ends[1] as usize];
                offsets.windows(2).map(list).flat_map(plainly).collect()
            });
            assert_eq!(*argsort(&offsets, &items), expected);
            assert_eq!(*simd::at_baseline(|| argsort(&offsets, &items)), expected);
        }
    }
}
