//! The types in which C++ does arithmetic.

use skirret_column::DType;

/// Applies the integer promotions: nothing narrower than `int` takes part in arithmetic.
pub(super) fn promoted(dtype: DType) -> DType {
    if dtype.width() < 4 { DType::I32 } else { dtype }
}

/// Returns the type that the usual arithmetic conversions bring two operands to.
pub(super) fn arithmetic_type(a: DType, b: DType) -> DType {
    let a = promoted(a);
    let b = promoted(b);
    let rank = |dtype: &DType| (dtype.is_float(), dtype.width(), dtype.is_unsigned());
    std::cmp::max_by_key(a, b, rank)
}

/// Returns `std::common_type`, which is also the type of `?:`.
pub(super) fn common_type(a: DType, b: DType) -> DType {
    if a == b { a } else { arithmetic_type(a, b) }
}
