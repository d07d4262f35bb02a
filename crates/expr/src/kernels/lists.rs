//! Kernels on the structure of lists.

use std::array;

use skirret_column::{Buffer, DType, Selection, Values, offsets, with_type_in};

use super::{combinations, expand, extremes, order, reduce, trios};
use crate::program::{ListOp, Slot};

pub(super) fn compute(op: ListOp, args: &[&Slot], max_items: usize) -> Option<Slot> {
    let first = args[0].values();
    let own: &[u32] = first.as_slice();
    let second = || args[1].values();
    Some(match op {
        ListOp::Offsets => offsets::from_lengths(own, max_items)?.into(),
        ListOp::Lengths => offsets::to_lengths(own).into(),
        ListOp::Starts => Buffer::from(&own[..own.len() - 1]).into(),
        ListOp::Owners => expand::owners(own).into(),
        ListOp::Items => Slot::Identity(offsets::num_items(own)),
        ListOp::NumCombinations(k) => combinations::counts(own, k).into(),
        ListOp::Chosen { k, member_idx } => {
            let (lengths, ends) = (second(), args[2].values());
            combinations::members(own, (lengths.as_slice(), ends.as_slice()), (k, member_idx))
                .into()
        }
        ListOp::ChosenAt { k, member_idx } => {
            let (lengths, positions) = (second(), args[2].values());
            let lists = (lengths.as_slice(), positions.as_slice());
            combinations::indices_at(own, lists, (k, member_idx)).into()
        }
        ListOp::TrioSteps => {
            trios::steps(own, second().as_slice(), args[2].values().as_slice()).into()
        }
        ListOp::SumOfTrios => {
            let [steps, seconds, thirds, a, b, c] = array::from_fn(|idx| args[idx + 1].values());
            let tails = [(&b, seconds.as_slice()), (&c, thirds.as_slice())];
            Slot::Values(with_type_in!(a.dtype(), [F32: f32, F64: f64], T => {
                trios::sums::<T>(own, steps.as_slice(), a.as_slice(), tails).into()
            }))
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
            positions => consecutive(args[2].values().as_slice(), &positions.gather(&first)),
        },
        ListOp::Align => match second().as_slice() {
            other if other == own => Slot::Identity(offsets::num_items(own)),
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
