//! The loops that all element-wise kernels share. Their arrays are bytes, aligned for their types.

use bytemuck::{cast_slice, cast_slice_mut};
use skirret_column::{Number, vectorized};

#[inline(always)]
pub(super) fn map1<A: Number, R: Number>(
    args: &[&[u8]],
    out: &mut [u8],
    function: impl Fn(A) -> R,
) {
    let first = cast_slice(args[0]);
    let out = cast_slice_mut(out);
    vectorized! {
        for (slot, &a) in out.iter_mut().zip(first) {
            *slot = function(a);
        }
    }
}

#[inline(always)]
pub(super) fn map2<A: Number, R: Number>(
    args: &[&[u8]],
    out: &mut [u8],
    function: impl Fn(A, A) -> R,
) {
    let first = cast_slice(args[0]);
    let second = cast_slice(args[1]);
    let out = cast_slice_mut(out);
    vectorized! {
        for ((slot, &a), &b) in out.iter_mut().zip(first).zip(second) {
            *slot = function(a, b);
        }
    }
}

#[inline(always)]
pub(super) fn map3<A: Number, B: Number, R: Number>(
    args: &[&[u8]],
    out: &mut [u8],
    function: impl Fn(A, B, B) -> R,
) {
    let first = cast_slice(args[0]);
    let second = cast_slice(args[1]);
    let third = cast_slice(args[2]);
    let out = cast_slice_mut(out);
    vectorized! {
        for (((slot, &a), &b), &c) in out.iter_mut().zip(first).zip(second).zip(third) {
            *slot = function(a, b, c);
        }
    }
}
