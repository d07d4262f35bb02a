//! The loops that all element-wise kernels share.

use std::ops::Range;

use skirret_column::{Buffer, Number, Values, vectorized};
use smallvec::SmallVec;

use crate::program::Slot;

/// A constant is repeated this often and reused, so one loop serves arrays and constants alike.
const BLOCK_LEN: usize = 512;

/// An argument that gives its numbers a block at a time.
pub(super) struct Operand {
    values: Values,
    is_constant: bool,
}

impl Operand {
    pub(super) fn new(slot: &Slot, len: usize) -> Self {
        Self { values: slot.values_of_len(len.min(BLOCK_LEN)), is_constant: slot.len().is_none() }
    }

    pub(super) fn block<T: Number>(&self, range: Range<usize>) -> &[T] {
        &self.values.as_slice()[if self.is_constant { 0..range.len() } else { range }]
    }
}

/// Fills one block of the result, given the operands and the block's place.
type BlockKernel<'a, R> = &'a dyn Fn(&mut [R], &[Operand], Range<usize>);

pub(super) fn by_blocks<R: Number>(args: &[&Slot], kernel: BlockKernel<R>) -> Buffer<R> {
    let len = args.iter().find_map(|arg| arg.len()).unwrap_or(1);
    debug_assert!(args.iter().all(|arg| arg.len().is_none_or(|own| own == len)));
    let operands: SmallVec<[Operand; 3]> = args.iter().map(|arg| Operand::new(arg, len)).collect();
    let has_constant = operands.iter().any(|operand| operand.is_constant);
    let block_len = if has_constant { BLOCK_LEN } else { len.max(1) };
    let mut result = Buffer::scratch(len);
    for (block_idx, block) in result.chunks_mut(block_len).enumerate() {
        let start = block_idx * block_len;
        kernel(block, &operands, start..start + block.len());
    }
    result
}

#[inline(always)]
pub(super) fn map1<A: Number, R: Number>(args: &[&Slot], function: impl Fn(A) -> R) -> Buffer<R> {
    by_blocks(args, &|out, operands, range| {
        let first = operands[0].block(range);
        vectorized! {
            for (slot, &a) in out.iter_mut().zip(first) {
                *slot = function(a);
            }
        }
    })
}

#[inline(always)]
pub(super) fn map2<A: Number, B: Number, R: Number>(
    args: &[&Slot],
    function: impl Fn(A, B) -> R,
) -> Buffer<R> {
    by_blocks(args, &|out, operands, range| {
        let (first, second) = (operands[0].block(range.clone()), operands[1].block(range));
        vectorized! {
            for ((slot, &a), &b) in out.iter_mut().zip(first).zip(second) {
                *slot = function(a, b);
            }
        }
    })
}

#[inline(always)]
pub(super) fn map3<A: Number, B: Number, R: Number>(
    args: &[&Slot],
    function: impl Fn(A, B, B) -> R,
) -> Buffer<R> {
    by_blocks(args, &|out, operands, range| {
        let first = operands[0].block(range.clone());
        let (second, third) = (operands[1].block(range.clone()), operands[2].block(range));
        vectorized! {
            for (((slot, &a), &b), &c) in out.iter_mut().zip(first).zip(second).zip(third) {
                *slot = function(a, b, c);
            }
        }
    })
}
