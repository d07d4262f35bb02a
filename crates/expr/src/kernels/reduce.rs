//! Kernels that give one number for each list.

use std::hint::select_unpredictable;
use std::ops::Add;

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
    // Integers wrap around, so the difference of two running totals is exact.
    with_width!(dtype, T => {
        let (mut totals, mut total) = (Buffer::<T>::filled(items.len() + 1, 0), 0);
        for (slot, item) in totals[1..].iter_mut().zip(items.as_slice::<T>()) {
            total = item.wrapping_add(total);
            *slot = total;
        }
        let (totals, bounds) = (&*totals, offsets.iter().zip(&offsets[1..]));
        let sums = bounds.map(|(&start, &end)| totals[end as usize].wrapping_sub(totals[start as usize]));
        Values::new(dtype, Buffer::collect(sums))
    })
}

/// Rounding depends on the order, so this adds from the left as ROOT does.
fn float_sums<T: Number + Add<Output = T>, Bits: Number>(
    offsets: &[u32],
    items: &[T],
) -> Buffer<T> {
    /// So many items are added without a branch. A zero stands for each that a list lacks.
    const USUAL: usize = 4;
    let (zero, bounds) = (T::default(), offsets.iter().zip(&offsets[1..]));
    Buffer::collect(bounds.map(|(&start, &end)| {
        let (mut sum, mut rest) = (zero, start as usize..end as usize);
        if let Some(first) = items[rest.start..].first_chunk::<USUAL>() {
            for (idx, &item) in first.iter().enumerate() {
                // Only between integers is there a choice without a branch.
                let bits: Bits =
                    select_unpredictable(idx < rest.len(), cast(item), Bits::default());
                sum = sum + cast(bits);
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
