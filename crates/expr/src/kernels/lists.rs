//! Kernels on the structure of lists.

use skirret_column::{Buffer, Selection, Values, offsets, with_type_in, with_width};

use super::{expand, order, reduce};
use crate::program::{Arithmetic, ListOp, Slot};

pub(super) fn compute(op: ListOp, args: &[&Slot], max_items: usize) -> Option<Slot> {
    let first = args[0].values();
    let own: &[u32] = first.as_slice();
    let second = || args[1].values();
    Some(match op {
        ListOp::Offsets => offsets::from_lengths(own, max_items)?.into(),
        ListOp::Lengths => offsets::to_lengths(own).into(),
        ListOp::Starts => Buffer::from(&own[..own.len() - 1]).into(),
        ListOp::Owners => expand::spread(own, &Buffer::collect(0..own.len() as u32)).into(),
        ListOp::OwnersOf => {
            let owner = |&position: &u32| own[1..].partition_point(|&end| end <= position) as u32;
            Buffer::collect(second().as_slice().iter().map(owner)).into()
        }
        ListOp::Spread => {
            let values = second();
            Slot::Values(
                with_width!(values.dtype(), T => Values::new(values.dtype(), expand::spread::<T>(own, values.as_slice()))),
            )
        }
        ListOp::CopyRuns => {
            let (firsts, values) = (args[1].values_of_len(own.len() - 1), args[2].values());
            Slot::Values(with_width!(values.dtype(), T => {
                Values::new(values.dtype(), expand::copy_runs::<T>(own, firsts.as_slice(), values.as_slice()))
            }))
        }
        ListOp::Runs => consecutive(own, &args[1].values_of_len(own.len() - 1)),
        ListOp::CombineRuns(op) => Slot::Values(combine_runs(op, own, &args[1..])),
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
        ListOp::Product => Slot::Values(reduce::product(own, &second())),
        ListOp::Argsort => order::argsort(own, &second()).into(),
        ListOp::ArgMin => reduce::arg_min(own, &second()).into(),
        ListOp::ArgMax => reduce::arg_max(own, &second()).into(),
    })
}

fn consecutive(offsets: &[u32], firsts: &Values) -> Slot {
    expand::runs(offsets, firsts.as_slice()).into()
}

fn combine_runs(op: Arithmetic, offsets: &[u32], args: &[&Slot]) -> Values {
    let (per_list, firsts, values) =
        (args[0].values(), args[1].values_of_len(offsets.len() - 1), args[2].values());
    with_type_in!(values.dtype(), [F32: f32, F64: f64], T => {
        let (per_list, runs) = (per_list.as_slice::<T>(), (firsts.as_slice(), values.as_slice()));
        Values::from(match op {
            Arithmetic::Add => expand::combine_runs(offsets, per_list, runs, |a, b| a + b),
            Arithmetic::Subtract => expand::combine_runs(offsets, per_list, runs, |a, b| a - b),
            Arithmetic::Multiply => expand::combine_runs(offsets, per_list, runs, |a, b| a * b),
            _ => expand::combine_runs(offsets, per_list, runs, |a, b| a / b),
        })
    })
}
