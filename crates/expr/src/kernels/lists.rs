//! Kernels on the structure of lists.

use skirret_column::{Buffer, DType, Selection, Values, offsets};

use super::{combinations, expand, extremes, order, reduce};
use crate::program::{ListOp, Slot};

pub(super) fn compute(op: ListOp, args: &[&Slot], max_items: usize) -> Option<Slot> {
    let first = args[0].values();
    let own: &[u32] = first.as_slice();
    let array = |arg_idx: usize| args[arg_idx].values();
    let second = || array(1);
    Some(match op {
        ListOp::Offsets => offsets::from_lengths(own, max_items)?.into(),
        ListOp::Lengths => offsets::to_lengths(own).into(),
        ListOp::Starts => Buffer::from(&own[..own.len() - 1]).into(),
        ListOp::Owners => expand::owners(own).into(),
        ListOp::Repeat => Slot::Values(expand::repeat(own, &second())),
        ListOp::Runs => consecutive(own, &args[1].values_of_len(own.len() - 1)),
        ListOp::Remaining => expand::remaining(own).into(),
        ListOp::CopyRuns => Slot::Values(expand::copy_runs(own, &second(), &array(2))),
        ListOp::InnerLoop(op) => {
            Slot::Values(expand::inner_loop(op, own, &second(), (&array(2), &array(3))))
        }
        ListOp::Concatenate => {
            Slot::Values(expand::concatenate([(&second(), &array(2)), (&array(3), &array(4))]))
        }
        ListOp::Items => Slot::Identity(offsets::num_items(own)),
        ListOp::NumCombinations(k) => combinations::counts(own, k).into(),
        ListOp::Chosen { k, member_idx } => {
            combinations::members(own, second().as_slice(), (k, member_idx)).into()
        }
        ListOp::ChosenAt { k, member_idx } => {
            let (lengths, positions) = (second(), array(2));
            let lists = (lengths.as_slice(), positions.as_slice());
            combinations::indices_at(own, lists, (k, member_idx)).into()
        }
        ListOp::TakeLists => match args[1].selection() {
            Selection::All(_) => args[0].clone(),
            positions => {
                let lengths = positions.gather(&offsets::to_lengths(own).into());
                offsets::from_lengths(lengths.as_slice(), max_items)?.into()
            }
        },
        ListOp::TakeItems => match args[1].selection() {
            Selection::All(_) => Slot::Identity(offsets::num_items(own)),
            positions => consecutive(array(2).as_slice(), &positions.gather(&first)),
        },
        ListOp::Align => match second().as_slice() {
            other if std::ptr::eq(other, own) || other == own => {
                Slot::Identity(offsets::num_items(own))
            }
            other => consecutive(other, &first),
        },
        ListOp::MaskLists => {
            let counts = offsets::running_totals(second().cast(DType::U32).as_slice());
            Slot::Values(Selection::Some(first.clone()).gather(&counts.into()))
        }
        ListOp::Sum => Slot::Values(reduce::sum(own, &second())),
        ListOp::Product => Slot::Values(reduce::product(own, &second())),
        ListOp::Argsort => order::argsort(own, &second()).into(),
        ListOp::ArgMin | ListOp::ArgMax => {
            extremes::position_of(op == ListOp::ArgMax, own, &second()).into()
        }
    })
}

fn consecutive(offsets: &[u32], firsts: &Values) -> Slot {
    expand::runs(offsets, firsts.as_slice()).into()
}
