//! Operators on numbers that C++ has already brought to one type.

use skirret_column::{Buffer, DType, Values, with_type_in, with_width};

use super::map::{map2, map3};
use crate::program::{Arithmetic, Comparison, Elementwise, Slot};

pub(crate) fn elementwise(op: Elementwise, args: &[&Slot], dtype: DType) -> Values {
    let bytes = match op {
        Elementwise::Cast => return args[0].values_of_len(1).cast(dtype),
        Elementwise::Math(function) => return function.apply(args, dtype),
        Elementwise::Arithmetic(op) if dtype.is_float() => float_arithmetic(op, args, dtype),
        Elementwise::Arithmetic(op) => integer_arithmetic(op, args, dtype),
        Elementwise::Compare(op) => compare(op, args),
        Elementwise::Select => with_width!(dtype, T => {
            map3(args, |mask: u8, a: T, b: T| if mask != 0 { a } else { b }).into_bytes()
        }),
    };
    Values::new(dtype, bytes)
}

fn float_arithmetic(op: Arithmetic, args: &[&Slot], dtype: DType) -> Buffer<u8> {
    with_type_in!(dtype, [F32: f32, F64: f64], T => match op {
        Arithmetic::Add => map2(args, |a: T, b: T| a + b),
        Arithmetic::Subtract => map2(args, |a: T, b: T| a - b),
        Arithmetic::Multiply => map2(args, |a: T, b: T| a * b),
        Arithmetic::Divide => map2(args, |a: T, b: T| a / b),
        _ => unreachable!("{op:?} is for integers"),
    }
    .into_bytes())
}

fn integer_arithmetic(op: Arithmetic, args: &[&Slot], dtype: DType) -> Buffer<u8> {
    use Arithmetic::*;
    match op {
        // These depend on the sign. The others are the same for both types of a width.
        Divide | Remainder | ShiftRight => {
            with_type_in!(dtype, [I32: i32, U32: u32, I64: i64, U64: u64], T => match op {
                Divide => map2(args, |a: T, b: T| if b == 0 { 0 } else { a.wrapping_div(b) }),
                Remainder => map2(args, |a: T, b: T| if b == 0 { 0 } else { a.wrapping_rem(b) }),
                _ => map2(args, |a: T, b: T| a.wrapping_shr((b & 63) as u8 as u32)),
            }
            .into_bytes())
        }
        _ => with_type_in!(dtype, [Bool: u8, I32 | U32: u32, I64 | U64: u64], T => match op {
            Add => map2(args, T::wrapping_add),
            Subtract => map2(args, T::wrapping_sub),
            Multiply => map2(args, T::wrapping_mul),
            And => map2(args, |a: T, b: T| a & b),
            Or => map2(args, |a: T, b: T| a | b),
            Xor => map2(args, |a: T, b: T| a ^ b),
            _ => map2(args, |a: T, b: T| a.wrapping_shl((b & 63) as u16 as u32)),
        }
        .into_bytes()),
    }
}

fn compare(op: Comparison, args: &[&Slot]) -> Buffer<u8> {
    with_type_in!(args[0].dtype(), [I32: i32, U32: u32, I64: i64, U64: u64, F32: f32, F64: f64], T => {
        match op {
            Comparison::Less => map2(args, |a: T, b: T| u8::from(a < b)),
            Comparison::LessOrEqual => map2(args, |a: T, b: T| u8::from(a <= b)),
            Comparison::Equal => map2(args, |a: T, b: T| u8::from(a == b)),
            Comparison::NotEqual => map2(args, |a: T, b: T| u8::from(a != b)),
        }
    })
}
