//! Kernels on fault codes. A batch without faults has empty slots, on which they return at once.

use skirret_column::{Buffer, DType, Number, Values, vectorized};

use super::reduce::per_list;
use crate::fault::{STICKS, THROWS};
use crate::program::{Constant, FaultOp, Slot};

pub(super) fn compute(op: FaultOp, args: &[&Slot]) -> Slot {
    let codes = match (op, args) {
        (FaultOp::Require(code), [is_fine]) => {
            let mask = is_fine.values();
            if vectorized!(mask.bytes().iter().fold(1, |all, fine| all & fine)) == 1 {
                return Slot::Empty;
            }
            return map_codes(&mask, |fine: u8| if fine == 0 { code } else { 0 }).into();
        }
        (FaultOp::Merge, [Slot::Empty, other] | [other, Slot::Empty]) => {
            return (*other).clone();
        }
        (FaultOp::Mask, [Slot::Empty]) => return Slot::Constant(Constant::truth(false)),
        (FaultOp::Materialize, [Slot::Empty, rows]) => {
            return Buffer::filled(rows.selection().len(), 0u32).into();
        }
        (FaultOp::Materialize, _) => return args[0].clone(),
        (FaultOp::FromCodes, _) => return to_slot(args[0].values()),
        (_, [Slot::Empty, ..]) => return Slot::Empty,
        (FaultOp::Mask, _) => return Slot::Values(args[0].values().cast(DType::Bool)),
        (FaultOp::Gather, _) => return to_slot(args[1].selection().gather(&args[0].values())),
        (FaultOp::Merge, _) => map_code_pairs(args, u32::max),
        (FaultOp::Keep { always }, _) => {
            map_code_pairs(
                args,
                |code, is_used: u8| {
                    if is_used != 0 || code & always != 0 { code } else { 0 }
                },
            )
        }
        (FaultOp::Stick, _) => {
            map_codes(
                &args[0].values(),
                |code: u32| if code & THROWS != 0 { code | STICKS } else { code },
            )
        }
        (FaultOp::Fold, _) => worst_of_each_list(&args[0].values(), &args[1].values()),
        (FaultOp::Require(_), _) => unreachable!("it takes one mask"),
    };
    to_slot(codes.into())
}

#[inline(always)]
fn map_codes<T: Number>(values: &Values, code: impl Fn(T) -> u32) -> Buffer<u32> {
    vectorized!(Buffer::collect(values.as_slice().iter().map(|&value| code(value))))
}

/// Combines the codes in the first argument with the second argument, which may be a constant.
#[inline(always)]
fn map_code_pairs<T: Number>(args: &[&Slot], code: impl Fn(u32, T) -> u32) -> Buffer<u32> {
    let codes = args[0].values();
    let others = args[1].values_of_len(codes.len());
    let pairs = codes.as_slice().iter().zip(others.as_slice());
    vectorized!(Buffer::collect(pairs.map(|(&fault, &other)| code(fault, other))))
}

fn worst_of_each_list(codes: &Values, offsets: &Values) -> Buffer<u32> {
    per_list(offsets.as_slice(), codes.as_slice::<u32>(), |list| {
        list.iter().fold(0, |a, &b| a.max(b))
    })
}

/// Wraps `codes` in a slot, which is empty if all are zero.
fn to_slot(codes: Values) -> Slot {
    let any = vectorized!(codes.as_slice::<u32>().iter().fold(0, |any, code| any | code));
    if any == 0 { Slot::Empty } else { Slot::Values(codes) }
}

/// Returns the position and the code of the first fault, if any.
pub(crate) fn first_fault(faults: &Slot) -> Option<(usize, u32)> {
    let Slot::Values(codes) = faults else { return None };
    codes.as_slice::<u32>().iter().copied().enumerate().find(|&(_, code)| code != 0)
}
