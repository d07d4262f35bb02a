//! The kernels: the loops that carry out instructions, each over a whole batch.

mod combinations;
mod elementwise;
mod expand;
mod extremes;
mod faults;
mod landau;
mod lists;
mod map;
mod math;
mod reduce;
mod rounding;
mod series;
mod sort;

pub(crate) use elementwise::elementwise;
pub(crate) use faults::first_fault;
pub use landau::landau_density;
pub(crate) use math::MathFunction;
use skirret_column::{Buffer, DType, Selection, search, with_type_in};

use crate::program::{Elementwise, Op, Slot};

/// Runs an operation that needs only its arguments. None if it would make over `max_items` items.
pub(crate) fn compute(op: Op, args: &[&Slot], dtype: DType, max_items: usize) -> Option<Slot> {
    Some(match op {
        Op::Constant(constant) => Slot::Constant(constant),
        Op::Fill => Slot::Values(args[0].values_of_len(args[1].len().expect("it is an array"))),
        Op::Nonzero => Selection::from_mask(args[0].values().as_slice()).into(),
        Op::Gather => match args {
            [values, Slot::Identity(_)] => (*values).clone(),
            [Slot::Identity(_), positions] => (*positions).clone(),
            _ => Slot::Values(args[1].selection().gather(&args[0].values())),
        },
        Op::Invert => {
            let positions = args[0].selection();
            let mut rows = Buffer::filled(args[1].selection().len(), u32::MAX);
            (0..positions.len()).for_each(|row| rows[positions.position(row)] = row as u32);
            rows.into()
        }
        Op::Returned(idx) => match args[0] {
            Slot::Returned(arrays) => Slot::Values(arrays[idx].clone()),
            other => unreachable!("{other:?} is no call"),
        },
        Op::Search => {
            let bounds = args[0].values();
            let numbers = args[1].values();
            with_type_in!(numbers.dtype(), [F64: f64, U64: u64], T => {
                search::<T>(bounds.as_slice(), numbers.as_slice()).into()
            })
        }
        Op::Pick => Slot::Values(Selection::Some(args[1].values()).gather(&args[0].values())),
        // Casts run outside chains too, because one between integers of one width copies nothing.
        Op::Elementwise(Elementwise::Cast) => match args[0] {
            Slot::Constant(constant) => Slot::Constant(constant.cast(dtype)),
            array => Slot::Values(array.values().cast(dtype)),
        },
        Op::List(op) => lists::compute(op, args, max_items)?,
        Op::Fault(op) => faults::compute(op, args),
        _ => unreachable!("{op:?} needs more than its arguments"),
    })
}
