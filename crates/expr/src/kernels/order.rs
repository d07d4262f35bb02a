//! Kernels that sort and search.

use skirret_column::{Buffer, Number, Values, with_type, with_type_in};

/// NaN comes last.
pub(super) fn argsort(offsets: &[u32], items: &Values) -> Buffer<u32> {
    with_type!(items.dtype(), T => argsort_as::<T>(offsets, items.as_slice()))
}

fn argsort_as<T: Number>(offsets: &[u32], items: &[T]) -> Buffer<u32> {
    let is_nan = |item: T| item.partial_cmp(&item).is_none();
    let mut order = Buffer::scratch(items.len());
    for (&start, &end) in offsets.iter().zip(&offsets[1..]) {
        let (list, order) =
            (&items[start as usize..end as usize], &mut order[start as usize..end as usize]);
        (0..).zip(order.iter_mut()).for_each(|(position, slot)| *slot = position);
        order.sort_by(|&a: &u32, &b| {
            let (a, b) = (list[a as usize], list[b as usize]);
            a.partial_cmp(&b).unwrap_or_else(|| is_nan(a).cmp(&is_nan(b)))
        });
    }
    order
}

/// NaN is above all the bounds.
pub(super) fn search(bounds: &Values, numbers: &Values) -> Buffer<u32> {
    with_type_in!(numbers.dtype(), [F64: f64, U64: u64], T => {
        let bounds = bounds.as_slice::<T>();
        let rank = |number: &T| bounds.partition_point(|bound| !number.lt(bound)) as u32;
        Buffer::collect(numbers.as_slice().iter().map(rank))
    })
}
