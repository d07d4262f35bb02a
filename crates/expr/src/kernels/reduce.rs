//! Kernels that give one number for each list.

use std::ops::Add;

use skirret_column::{Buffer, Number, Values, vectorized, with_type, with_type_in, with_width};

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

pub(super) fn product(offsets: &[u32], items: &Values) -> Values {
    let dtype = items.dtype();
    if dtype.is_float() {
        return with_type_in!(dtype, [F32: f32, F64: f64], T => {
            per_list(offsets, items.as_slice::<T>(), |list| list.iter().product::<T>()).into()
        });
    }
    with_width!(dtype, T => {
        let product = |list: &[T]| list.iter().fold(1, |product: T, &item| product.wrapping_mul(item));
        Values::new(dtype, per_list(offsets, items.as_slice(), product))
    })
}

pub(super) fn arg_min(offsets: &[u32], items: &Values) -> Buffer<u32> {
    with_type!(items.dtype(), T => arg_best(offsets, items.as_slice(), |a: T, b| a < b))
}

pub(super) fn arg_max(offsets: &[u32], items: &Values) -> Buffer<u32> {
    with_type!(items.dtype(), T => arg_best(offsets, items.as_slice(), |a: T, b| a > b))
}

/// As `std::max_element`: the first of equals wins, and so does a NaN in first place.
fn arg_best<T: Number>(offsets: &[u32], items: &[T], beats: impl Fn(T, T) -> bool) -> Buffer<u32> {
    const LANES: usize = 8;
    let better = |best: T, item: T| if beats(item, best) { item } else { best };
    let bounds = offsets.iter().zip(&offsets[1..]);
    let mut positions = Buffer::scratch(bounds.len());
    vectorized! {
        for (slot, (&start, &end)) in positions.iter_mut().zip(bounds) {
            let list = &items[start as usize..end as usize];
            let first = list.first().copied().unwrap_or_default();
            // A long list is searched twice with vectors: for the best value, and for its group.
            let mut candidates = 0..list.len();
            if let Some(last_group) = list.last_chunk::<LANES>().filter(|_| list.len() >= 2 * LANES) {
                let (groups, mut lanes) = (list.as_chunks::<LANES>().0, last_group.map(|item| better(first, item)));
                for group in groups {
                    lanes = std::array::from_fn(|lane| better(lanes[lane], group[lane]));
                }
                let best = lanes.into_iter().fold(first, better);
                let holds_best = |group: &[T; LANES]| group.iter().fold(false, |found, &item| found | (item == best));
                let group_idx = groups.iter().position(holds_best).unwrap_or(groups.len());
                candidates = group_idx * LANES..list.len().min((group_idx + 1) * LANES);
            }
            let mut best = (0, first);
            for (idx, &item) in candidates.clone().zip(&list[candidates]) {
                best = std::hint::select_unpredictable(beats(item, best.1), (idx, item), best);
            }
            *slot = best.0 as u32;
        }
    }
    positions
}
