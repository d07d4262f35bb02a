//! Dispatches the operations on lists to their kernels.

use skirret_column::{Buffer, DType, Selection, Values, offsets};

use super::{combinations, expand, extremes, reduce, sort};
use crate::program::{ListOp, Slot};

/// Runs a list operation. None if the result would have more than `max_items` items.
pub(super) fn compute(op: ListOp, args: &[&Slot], max_items: usize) -> Option<Slot> {
    let first = args[0].values();
    // The first argument is offsets, except for the two operations that take lengths.
    let bounds: &[u32] = first.as_slice();
    let array = |arg_idx: usize| args[arg_idx].values();
    let second = || array(1);
    Some(match op {
        ListOp::Offsets => offsets::from_lengths(bounds, max_items)?.into(),
        ListOp::Lengths => offsets::to_lengths(bounds).into(),
        ListOp::Starts => Buffer::from(&bounds[..bounds.len() - 1]).into(),
        ListOp::Parents => expand::parents(bounds).into(),
        ListOp::Repeat => Slot::Values(expand::repeat(bounds, &second())),
        ListOp::Runs => consecutive(bounds, &args[1].values_of_len(bounds.len() - 1)),
        ListOp::Remaining => expand::remaining(bounds).into(),
        ListOp::CopyRuns => Slot::Values(expand::copy_runs(bounds, &second(), &array(2))),
        ListOp::InnerLoop(op) => {
            Slot::Values(expand::inner_loop(op, bounds, &second(), &array(2), &array(3)))
        }
        ListOp::Concatenate => Slot::Values(expand::concatenate(
            second().as_slice(),
            &array(2),
            array(3).as_slice(),
            &array(4),
        )),
        ListOp::Items => Slot::Identity(offsets::num_items(bounds)),
        ListOp::NumCombinations(k) => combinations::counts(bounds, k).into(),
        ListOp::Chosen { k, member_idx } => {
            combinations::members(bounds, second().as_slice(), k, member_idx).into()
        }
        ListOp::ChosenAt { k, member_idx } => {
            let lengths = second();
            let positions = array(2);
            combinations::indices_at(
                bounds,
                lengths.as_slice(),
                positions.as_slice(),
                k,
                member_idx,
            )
            .into()
        }
        ListOp::TakeLists => match args[1].selection() {
            Selection::All(_) => args[0].clone(),
            positions => {
                let lengths = positions.gather(&offsets::to_lengths(bounds).into());
                offsets::from_lengths(lengths.as_slice(), max_items)?.into()
            }
        },
        ListOp::TakeItems => match args[1].selection() {
            Selection::All(_) => Slot::Identity(offsets::num_items(bounds)),
            positions => consecutive(array(2).as_slice(), &positions.gather(&first)),
        },
        ListOp::Align => match second().as_slice() {
            // Lists that are paired up nearly always have equal offsets, and then nothing moves.
            other if std::ptr::eq(other, bounds) || other == bounds => {
                Slot::Identity(offsets::num_items(bounds))
            }
            other => consecutive(other, &first),
        },
        ListOp::MaskLists => {
            // A masked list starts at the count of the items that were kept before it.
            let counts = offsets::running_totals(second().cast(DType::U32).as_slice());
            Slot::Values(Selection::Some(first.clone()).gather(&counts.into()))
        }
        ListOp::Sum => Slot::Values(reduce::sum(bounds, &second())),
        ListOp::Product => Slot::Values(reduce::product(bounds, &second())),
        ListOp::Argsort => sort::argsort(bounds, &second()).into(),
        ListOp::ArgMin | ListOp::ArgMax => {
            extremes::position_of(op == ListOp::ArgMax, bounds, &second()).into()
        }
    })
}

fn consecutive(offsets: &[u32], firsts: &Values) -> Slot {
    expand::runs(offsets, firsts.as_slice()).into()
}
