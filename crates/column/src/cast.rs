//! Conversions between number types, by the rules of C++.

use bytemuck::{cast_slice, cast_slice_mut};

use crate::{DType, Number, vectorized, with_type, with_type_in, with_width};

/// Converts the numbers in `input` and fills `out` with them. Both must be aligned for their type.
#[allow(clippy::unnecessary_cast, reason = "the macros expand `as` for equal types too")]
pub fn cast_into(from: DType, input: &[u8], to: DType, out: &mut [u8]) {
    if to == DType::Bool {
        with_type!(from, F => convert(input, out, |x: F| u8::from(x != F::default())));
    } else if to.is_float() {
        with_type!(from, F => with_type_in!(to, [F32: f32, F64: f64], T => {
            convert(input, out, |x: F| x as T);
        }));
    } else if from.is_float() {
        with_type_in!(from, [F32: f32, F64: f64], F => with_width!(to, T => {
            convert(input, out, |x: F| truncate(x as f64, to) as T);
        }));
    } else {
        with_type!(from, F => with_width!(to, T => convert(input, out, |x: F| x as T)));
    }
}

#[inline(always)]
fn convert<F: Number, T: Number>(input: &[u8], out: &mut [u8], conversion: impl Fn(F) -> T) {
    let input: &[F] = cast_slice(input);
    let out: &mut [T] = cast_slice_mut(out);
    assert_eq!(input.len(), out.len());
    vectorized! {
        for (slot, &number) in out.iter_mut().zip(input) {
            *slot = conversion(number);
        }
    }
}

/// Truncates a float to an integer. C++ leaves a number that does not fit undefined. This returns
/// what x86-64, and so ROOT, does: the lowest value of the register that it converts in.
#[inline(always)]
fn truncate(number: f64, to: DType) -> i64 {
    const TWO_TO_63: f64 = (1u64 << 63) as f64;
    match to {
        DType::U64 if number >= TWO_TO_63 => number as u64 as i64,
        DType::U64 | DType::I64 | DType::U32 if number.abs() < TWO_TO_63 => number as i64,
        DType::U64 | DType::I64 | DType::U32 => i64::MIN,
        _ if number.abs() < -f64::from(i32::MIN) => number as i64,
        _ => i32::MIN.into(),
    }
}

/// Returns the least float that is not below `limit`. For any float, `x < limit` and
/// `x < float_at_least(limit)` agree, so it can be compared without being widened.
pub fn float_at_least(limit: f64) -> f32 {
    let nearest = limit as f32;
    if f64::from(nearest) < limit { nearest.next_up() } else { nearest }
}

#[cfg(test)]
mod tests {
    use crate::{DType, Values};

    #[test]
    fn floats_truncate_toward_zero() {
        let floats = Values::from(&[-2.7f32, 2.7, f32::NAN, 3e9][..]);
        assert_eq!(floats.cast(DType::I32).as_slice::<i32>(), [-2, 2, i32::MIN, i32::MIN]);
        assert_eq!(floats.cast(DType::U32).as_slice::<u32>(), [u32::MAX - 1, 2, 0, 3_000_000_000]);
        assert_eq!(floats.cast(DType::Bool).as_slice::<u8>(), [1, 1, 1, 1]);
    }

    #[test]
    fn integers_extend_by_their_own_sign_and_wrap() {
        let shorts = Values::from(&[-1i16, 256][..]);
        assert_eq!(shorts.cast(DType::U64).as_slice::<u64>(), [u64::MAX, 256]);
        assert_eq!(shorts.cast(DType::U8).as_slice::<u8>(), [255, 0]);
        assert_eq!(shorts.cast(DType::Bool).as_slice::<u8>(), [1, 1]);
        assert_eq!(shorts.cast(DType::U16).cast(DType::F32).as_slice::<f32>(), [65535.0, 256.0]);
    }
}
