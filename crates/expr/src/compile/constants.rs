//! The named constants of C++ and ROOT.

use std::f64::consts;

use crate::program::Constant;

/// Whether `name` is a built-in constant, and so means something even if no column has that name.
pub fn is_constant_name(name: &str) -> bool {
    named(name).is_some()
}

pub(super) fn named(name: &str) -> Option<Constant> {
    Some(match name {
        "true" | "kTRUE" => Constant::truth(true),
        "false" | "kFALSE" => Constant::truth(false),
        "M_PI" | "std::numbers::pi" => Constant::of(consts::PI),
        "M_PI_2" => Constant::of(consts::FRAC_PI_2),
        "M_PI_4" => Constant::of(consts::FRAC_PI_4),
        "M_1_PI" => Constant::of(consts::FRAC_1_PI),
        "M_2_PI" => Constant::of(consts::FRAC_2_PI),
        "M_2_SQRTPI" => Constant::of(consts::FRAC_2_SQRT_PI),
        "M_E" => Constant::of(consts::E),
        "M_LN2" => Constant::of(consts::LN_2),
        "M_LN10" => Constant::of(consts::LN_10),
        "M_LOG2E" => Constant::of(consts::LOG2_E),
        "M_LOG10E" => Constant::of(consts::LOG10_E),
        "M_SQRT2" => Constant::of(consts::SQRT_2),
        "M_SQRT1_2" => Constant::of(consts::FRAC_1_SQRT_2),
        "NAN" => Constant::of(f32::NAN),
        "INFINITY" => Constant::of(f32::INFINITY),
        "HUGE_VAL" => Constant::of(f64::INFINITY),
        "FLT_MAX" => Constant::of(f32::MAX),
        "FLT_MIN" => Constant::of(f32::MIN_POSITIVE),
        "FLT_EPSILON" => Constant::of(f32::EPSILON),
        "DBL_MAX" => Constant::of(f64::MAX),
        "DBL_MIN" => Constant::of(f64::MIN_POSITIVE),
        "DBL_EPSILON" => Constant::of(f64::EPSILON),
        "INT_MAX" => Constant::of(i32::MAX),
        "INT_MIN" => Constant::of(i32::MIN),
        "UINT_MAX" => Constant::of(u32::MAX),
        _ => return None,
    })
}
