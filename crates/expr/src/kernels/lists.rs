//! Kernels on the structure of lists.
//!
//! Lists are short and of random length, so a loop over each one would mostly wait on mispredicted
//! branches. These kernels loop over all items at once, or write a fixed number for each list.

use skirret_column::{Buffer, Selection, Values, offsets, vectorized};

use super::{choices, reduce};
use crate::program::{ListOp, Slot};

pub(super) fn compute(op: ListOp, args: &[&Slot], max_items: usize) -> Option<Slot> {
    let first = args[0].values();
    let own: &[u32] = first.as_slice();
    let second = || args[1].values();
    Some(match op {
        ListOp::Offsets => offsets::from_lengths(own, max_items)?.into(),
        ListOp::Lengths => offsets::to_lengths(own).into(),
        ListOp::Starts => Buffer::from(&own[..own.len() - 1]).into(),
        ListOp::Owners => runs(own, 0.., 0).into(),
        ListOp::Runs => consecutive(own, &args[1].values_of_len(own.len() - 1)),
        ListOp::TakeLists => match args[1].selection() {
            Selection::All(_) => args[0].clone(),
            positions => {
                let lengths = positions.gather(&offsets::to_lengths(own).into());
                offsets::from_lengths(lengths.as_slice(), max_items)?.into()
            }
        },
        ListOp::TakeItems => match args[1].selection() {
            Selection::All(_) => Slot::Identity(offsets::num_items(own)),
            positions => consecutive(args[2].values().as_slice(), &positions.gather(&first)),
        },
        ListOp::Align => match second().as_slice() {
            other if other == own => Slot::Identity(offsets::num_items(own)),
            other => consecutive(other, &first),
        },
        ListOp::MaskLists => {
            let counts = reduce::running_totals(second().as_slice::<u8>(), |count: u32, keep| {
                count + u32::from(keep)
            });
            Slot::Values(Selection::Some(first.clone()).gather(&counts.into()))
        }
        ListOp::Sum => Slot::Values(reduce::sum(own, &second())),
        ListOp::ArgMin => reduce::arg_min(own, &second()).into(),
        ListOp::ArgMax => reduce::arg_max(own, &second()).into(),
        ListOp::CountChoices { k } => choices::count(own, k).into(),
        ListOp::Choices { k, member } => {
            choices::members(own, second().as_slice(), k, member).into()
        }
    })
}

fn consecutive(offsets: &[u32], firsts: &Values) -> Slot {
    runs(offsets, firsts.as_slice().iter().copied(), 1).into()
}

/// Fills each list with its first number, that plus `step`, and so on.
#[inline(always)]
fn runs(offsets: &[u32], firsts: impl Iterator<Item = u32>, step: u32) -> Buffer<u32> {
    const LANES: usize = 8;
    let len = offsets::num_items(offsets);
    let mut buffer = Buffer::scratch(len + LANES);
    let out = &mut *buffer;
    vectorized! {
        for ((&start, &end), mut next) in offsets.iter().zip(&offsets[1..]).zip(firsts) {
            let mut position = start as usize;
            // What spills past the list's end is overwritten by the lists after it.
            loop {
                for (lane, slot) in (0..).zip(&mut out[position..position + LANES]) {
                    *slot = next.wrapping_add(lane * step);
                }
                position += LANES;
                next = next.wrapping_add(LANES as u32 * step);
                if position >= end as usize {
                    break;
                }
            }
        }
    }
    buffer.truncate(len);
    buffer
}
