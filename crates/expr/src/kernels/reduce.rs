//! Kernels that give one number for each list.

use std::ops::Add;

use skirret_column::{Buffer, Number, Values, with_type, with_type_in, with_width};

/// The total before each item, and then that of all.
#[inline(always)]
pub(super) fn running_totals<T: Number, R: Number>(
    items: &[T],
    add: impl Fn(R, T) -> R,
) -> Buffer<R> {
    let (mut totals, mut total) = (Buffer::scratch(items.len() + 1), R::default());
    totals[0] = total;
    for (slot, &item) in totals[1..].iter_mut().zip(items) {
        total = add(total, item);
        *slot = total;
    }
    totals
}

#[inline(always)]
pub(super) fn per_list<T, R: Number>(
    offsets: &[u32],
    items: &[T],
    reduce: impl Fn(&[T]) -> R,
) -> Buffer<R> {
    let bounds = offsets.iter().zip(&offsets[1..]);
    Buffer::collect(bounds.map(|(&start, &end)| reduce(&items[start as usize..end as usize])))
}

pub(super) fn sum(offsets: &[u32], items: &Values) -> Values {
    let dtype = items.dtype();
    if dtype.is_float() {
        return with_type_in!(dtype, [F32: f32, F64: f64], T => float_sums::<T>(offsets, items.as_slice()).into());
    }
    // Integers wrap around, so the difference of two running totals is exact.
    with_width!(dtype, T => {
        let totals = running_totals(items.as_slice(), T::wrapping_add);
        let (totals, bounds) = (&*totals, offsets.iter().zip(&offsets[1..]));
        let sums = bounds.map(|(&start, &end)| totals[end as usize].wrapping_sub(totals[start as usize]));
        Values::new(dtype, Buffer::collect(sums))
    })
}

/// Rounding depends on the order, so this adds from the left as ROOT does.
fn float_sums<T: Number + Add<Output = T>>(offsets: &[u32], items: &[T]) -> Buffer<T> {
    per_list(offsets, items, |list| list.iter().fold(T::default(), |sum, &item| sum + item))
}

pub(super) fn arg_min(offsets: &[u32], items: &Values) -> Buffer<u32> {
    with_type!(items.dtype(), T => arg_best(offsets, items.as_slice(), |a: T, b| a < b))
}

pub(super) fn arg_max(offsets: &[u32], items: &Values) -> Buffer<u32> {
    with_type!(items.dtype(), T => arg_best(offsets, items.as_slice(), |a: T, b| a > b))
}

/// As `std::max_element`: the first of equals wins, and so does a NaN in first place.
fn arg_best<T: Number>(offsets: &[u32], items: &[T], beats: impl Fn(T, T) -> bool) -> Buffer<u32> {
    per_list(offsets, items, |list| {
        let mut best = (0, list.first().copied().unwrap_or_default());
        for (idx, &item) in (0..).zip(list) {
            best = std::hint::select_unpredictable(beats(item, best.1), (idx, item), best);
        }
        best.0
    })
}
