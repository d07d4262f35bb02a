//! Kernels that reduce each list to one number.

use std::array;
use std::hint::select_unpredictable;
use std::ops::{Add, BitAnd, Not};

use bytemuck::cast;
use skirret_column::{Buffer, DType, Number, Values, with_type_in, with_width};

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
        return match dtype {
            DType::F32 => float_sums::<f32, u32>(offsets, items.as_slice()).into(),
            _ => float_sums::<f64, u64>(offsets, items.as_slice()).into(),
        };
    }
    // One running total avoids a branch for each list. Integers wrap around, so the difference of
    // two totals is exact.
    with_width!(dtype, T => {
        let mut totals = Buffer::<T>::filled(items.len() + 1, 0);
        let mut total = 0;
        for (slot, item) in totals[1..].iter_mut().zip(items.as_slice::<T>()) {
            total = item.wrapping_add(total);
            *slot = total;
        }
        let totals = &*totals;
        let bounds = offsets.iter().zip(&offsets[1..]);
        let sums = bounds.map(|(&start, &end)| totals[end as usize].wrapping_sub(totals[start as usize]));
        Values::new(dtype, Buffer::collect(sums))
    })
}

/// Sums each list from the left, as ROOT does, since rounding depends on the order.
fn float_sums<T, Bits>(offsets: &[u32], items: &[T]) -> Buffer<T>
where
    T: Number + Add<Output = T>,
    Bits: Number + BitAnd<Output = Bits> + Not<Output = Bits>,
{
    /// How many items are added without a branch. Those past the list's end are masked to zero,
    /// which changes no sum.
    const USUAL: usize = 4;
    let none = Bits::default();
    let bounds = offsets.iter().zip(&offsets[1..]);
    let masks: [Bits; 2 * USUAL] = array::from_fn(|idx| if idx < USUAL { !none } else { none });
    Buffer::collect(bounds.map(|(&start, &end)| {
        let mut sum = T::default();
        let mut rest = start as usize..end as usize;
        let len = (end - start) as usize;
        if let Some(first) = items[rest.start..].first_chunk::<USUAL>() {
            let lacking = select_unpredictable(len < USUAL, USUAL.wrapping_sub(len), 0);
            for (&item, &mask) in first.iter().zip(&masks[lacking..lacking + USUAL]) {
                sum = sum + cast(cast::<T, Bits>(item) & mask);
            }
            rest.start += USUAL;
        }
        rest.fold(sum, |sum, idx| sum + items[idx])
    }))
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
