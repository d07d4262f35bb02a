//! Kernels on fault codes. Where there are no faults, they cost next to nothing.

use skirret_column::{Buffer, DType, Number, Values, vectorized};

use super::reduce::per_list;
use crate::fault::{STICKS, THROWS};
use crate::program::{Constant, FaultOp, Slot};

pub(super) fn compute(op: FaultOp, args: &[&Slot]) -> Slot {
    let codes = match (op, args) {
        (FaultOp::Require(code), [is_fine]) => {
            let mask = is_fine.values();
            if vectorized!(mask.bytes().iter().fold(1, |all, fine| all & fine)) == 1 {
                return Slot::Nothing;
            }
            return each(&mask, |fine: u8| if fine == 0 { code } else { 0 }).into();
        }
        (FaultOp::Merge, [Slot::Nothing, other] | [other, Slot::Nothing]) => {
            return (*other).clone();
        }
        (FaultOp::Mask, [Slot::Nothing]) => return Slot::Constant(Constant::truth(false)),
        (FaultOp::SpellOut, [Slot::Nothing, rows]) => {
            return Buffer::filled(rows.selection().len(), 0u32).into();
        }
        (FaultOp::SpellOut, _) => return args[0].clone(),
        (FaultOp::TakeIn, _) => return unless_clean(args[0].values()),
        (_, [Slot::Nothing, ..]) => return Slot::Nothing,
        (FaultOp::Mask, _) => return Slot::Values(args[0].values().cast(DType::Bool)),
        (FaultOp::Gather, _) => return unless_clean(args[1].selection().gather(&args[0].values())),
        (FaultOp::Merge, _) => beside(args, u32::max),
        (FaultOp::Keep { always }, _) => {
            beside(
                args,
                |code, is_used: u8| {
                    if is_used != 0 || code & always != 0 { code } else { 0 }
                },
            )
        }
        (FaultOp::Stick, _) => {
            each(
                &args[0].values(),
                |code: u32| if code & THROWS != 0 { code | STICKS } else { code },
            )
        }
        (FaultOp::Fold, _) => worst_of_each_list(&args[0].values(), &args[1].values()),
        (FaultOp::Require(_), _) => unreachable!("it takes one mask"),
    };
    unless_clean(codes.into())
}

#[inline(always)]
fn each<T: Number>(values: &Values, code: impl Fn(T) -> u32) -> Buffer<u32> {
    vectorized!(Buffer::collect(values.as_slice().iter().map(|&value| code(value))))
}

/// The first argument holds codes. The second may be a constant.
#[inline(always)]
fn beside<T: Number>(args: &[&Slot], code: impl Fn(u32, T) -> u32) -> Buffer<u32> {
    let codes = args[0].values();
    let others = args[1].values_of_len(codes.len());
    let pairs = codes.as_slice().iter().zip(others.as_slice());
    vectorized!(Buffer::collect(pairs.map(|(&own, &other)| code(own, other))))
}

fn worst_of_each_list(codes: &Values, offsets: &Values) -> Buffer<u32> {
    per_list(offsets.as_slice(), codes.as_slice::<u32>(), |list| {
        list.iter().fold(0, |a, &b| a.max(b))
    })
}

fn unless_clean(codes: Values) -> Slot {
    let any = vectorized!(codes.as_slice::<u32>().iter().fold(0, |any, code| any | code));
    if any == 0 { Slot::Nothing } else { Slot::Values(codes) }
}

/// The position and code of the first fault.
pub(crate) fn first_fault(faults: &Slot) -> Option<(usize, u32)> {
    let Slot::Values(codes) = faults else { return None };
    codes.as_slice::<u32>().iter().copied().enumerate().find(|&(_, code)| code != 0)
}
