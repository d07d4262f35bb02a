//! Operators on numbers that C++ has already brought to one type.

use skirret_column::{DType, cast_into, with_type_in, with_width};

use super::map::{map2, map3};
use super::rounding::ROUNDER;
use crate::program::{Arithmetic, Comparison, Elementwise};

/// Applies `op` to arrays of equal length. `from` is the first argument's type, and `to` the
/// result's.
pub(crate) fn elementwise(op: Elementwise, from: DType, args: &[&[u8]], to: DType, out: &mut [u8]) {
    match op {
        Elementwise::Cast => cast_into(from, args[0], to, out),
        Elementwise::Math(function) => function.apply(to, args, out),
        Elementwise::Arithmetic(op) if to.is_float() => float_arithmetic(op, to, args, out),
        Elementwise::Arithmetic(op) => integer_arithmetic(op, to, args, out),
        Elementwise::Compare(op) => compare(op, from, args, out),
        Elementwise::AddProduct => with_type_in!(to, [F32: f32, F64: f64], T => {
            map3(args, out, |sum: T, a: T, b: T| sum + a * b);
        }),
        Elementwise::SubtractProduct => with_type_in!(to, [F32: f32, F64: f64], T => {
            map3(args, out, |sum: T, a: T, b: T| sum - a * b);
        }),
        Elementwise::Select => with_width!(to, T => {
            map3(args, out, |mask: u8, a: T, b: T| if mask != 0 { a } else { b });
        }),
    }
}

fn float_arithmetic(op: Arithmetic, dtype: DType, args: &[&[u8]], out: &mut [u8]) {
    with_type_in!(dtype, [F32: f32, F64: f64], T => match op {
        Arithmetic::Add => map2(args, out, |a: T, b: T| a + b),
        Arithmetic::Subtract => map2(args, out, |a: T, b: T| a - b),
        Arithmetic::Multiply => map2(args, out, |a: T, b: T| a * b),
        Arithmetic::Divide => map2(args, out, |a: T, b: T| a / b),
        _ => unreachable!("{op:?} is for integers"),
    })
}

fn integer_arithmetic(op: Arithmetic, dtype: DType, args: &[&[u8]], out: &mut [u8]) {
    use Arithmetic::*;
    match op {
        // Shifting right and dividing depend on the sign. The rest share one kernel for each width.
        ShiftRight => with_type_in!(dtype, [I32: i32, U32: u32, I64: i64, U64: u64], T => {
            map2(args, out, |a: T, b: T| a.wrapping_shr((b & 63) as u8 as u32));
        }),
        Divide | Remainder if dtype.width() == 8 => {
            with_type_in!(dtype, [I64: i64, U64: u64], T => match op {
                Divide => map2(args, out, |a: T, b: T| if b == 0 { 0 } else { a.wrapping_div(b) }),
                _ => map2(args, out, |a: T, b: T| if b == 0 { 0 } else { a.wrapping_rem(b) }),
            });
        }
        Divide | Remainder => with_type_in!(dtype, [I32: i32, U32: u32], T => {
            map2(args, out, |a: T, b: T| {
                let quotient = quotient(a.into(), b.into()) as T;
                let rest = a.wrapping_sub(quotient.wrapping_mul(b));
                if b == 0 { 0 } else if op == Divide { quotient } else { rest }
            });
        }),
        _ => with_type_in!(dtype, [Bool: u8, I32 | U32: u32, I64 | U64: u64], T => match op {
            Add => map2(args, out, T::wrapping_add),
            Subtract => map2(args, out, T::wrapping_sub),
            Multiply => map2(args, out, T::wrapping_mul),
            And => map2(args, out, |a: T, b: T| a & b),
            Or => map2(args, out, |a: T, b: T| a | b),
            Xor => map2(args, out, |a: T, b: T| a ^ b),
            _ => map2(args, out, |a: T, b: T| a.wrapping_shl((b & 63) as u16 as u32)),
        }),
    }
}

/// Divides two 32-bit integers, and returns the quotient in the lowest bits. Vector units cannot
/// divide integers, but a double has enough digits that its truncated quotient is exact.
#[inline(always)]
fn quotient(dividend: f64, divisor: f64) -> u64 {
    ((dividend / divisor).trunc() + ROUNDER).to_bits()
}

fn compare(op: Comparison, dtype: DType, args: &[&[u8]], out: &mut [u8]) {
    with_type_in!(dtype, [Bool: u8, I32: i32, U32: u32, I64: i64, U64: u64, F32: f32, F64: f64], T => {
        match op {
            Comparison::Less => map2(args, out, |a: T, b: T| u8::from(a < b)),
            Comparison::LessOrEqual => map2(args, out, |a: T, b: T| u8::from(a <= b)),
            Comparison::Equal => map2(args, out, |a: T, b: T| u8::from(a == b)),
            Comparison::NotEqual => map2(args, out, |a: T, b: T| u8::from(a != b)),
        }
    })
}

#[cfg(test)]
mod tests {
    use bytemuck::{cast_slice, cast_slice_mut};

    use super::*;

    #[test]
    fn division_is_exact_up_to_the_limits() {
        let numbers =
            [0, 1, -1, 2, 3, -7, 49, 65_537, i32::MAX - 1, i32::MAX, i32::MIN, i32::MIN + 1];
        for (a, b) in numbers.iter().flat_map(|&a| numbers.map(|b| (a, b))) {
            let apply = |op, dtype| {
                let mut out = [0i32];
                integer_arithmetic(
                    op,
                    dtype,
                    &[cast_slice(&[a]), cast_slice(&[b])],
                    cast_slice_mut(&mut out),
                );
                out[0]
            };
            let actual = [DType::I32, DType::U32].map(|dtype| {
                (apply(Arithmetic::Divide, dtype), apply(Arithmetic::Remainder, dtype))
            });
            let c = a as u32;
            let d = b as u32;
            let expected = match b {
                0 => [(0, 0); 2],
                _ => [(a.wrapping_div(b), a.wrapping_rem(b)), ((c / d) as i32, (c % d) as i32)],
            };
            assert_eq!(actual, expected, "{a}, {b}");
        }
    }
}
