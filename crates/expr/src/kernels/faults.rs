//! Kernels on fault codes. Where there are no faults, they cost next to nothing.

use skirret_column::{Buffer, DType, Values, vectorized};

use super::map::{map1, map2};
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
            return map1(args, |fine: u8| if fine == 0 { code } else { 0 }).into();
        }
        (FaultOp::Merge, [Slot::Nothing, other] | [other, Slot::Nothing]) => {
            return (*other).clone();
        }
        (FaultOp::Mask, [Slot::Nothing]) => return Slot::Constant(Constant::truth(false)),
        (_, [Slot::Nothing, ..]) => return Slot::Nothing,
        (FaultOp::Mask, _) => return Slot::Values(args[0].values().cast(DType::Bool)),
        (FaultOp::Gather, _) => return unless_clean(args[1].selection().gather(&args[0].values())),
        (FaultOp::Merge, _) => map2(args, u32::max),
        (FaultOp::Keep { always }, _) => {
            map2(
                args,
                |code: u32, is_used: u8| if is_used != 0 || code & always != 0 { code } else { 0 },
            )
        }
        (FaultOp::Stick, _) => {
            map1(args, |code: u32| if code & THROWS != 0 { code | STICKS } else { code })
        }
        (FaultOp::Fold, _) => worst_of_each_list(&args[0].values(), &args[1].values()),
        (FaultOp::Require(_), _) => unreachable!("it takes one mask"),
    };
    unless_clean(codes.into())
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
