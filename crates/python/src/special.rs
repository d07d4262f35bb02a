//! Lends users' C++ the special functions that the C library lacks. `special.hpp` declares them.
#![allow(unsafe_code)]

use statrs::function::{beta, erf, gamma};

#[unsafe(no_mangle)]
extern "C" fn skirret_special_lower_gamma(a: f64, x: f64) -> f64 {
    gamma::checked_gamma_lr(a, x).unwrap_or(f64::NAN)
}

#[unsafe(no_mangle)]
extern "C" fn skirret_special_upper_gamma(a: f64, x: f64) -> f64 {
    gamma::checked_gamma_ur(a, x).unwrap_or(f64::NAN)
}

#[unsafe(no_mangle)]
extern "C" fn skirret_special_beta(x: f64, a: f64, b: f64) -> f64 {
    beta::checked_beta_reg(a, b, x).unwrap_or(f64::NAN)
}

#[unsafe(no_mangle)]
extern "C" fn skirret_special_inverse_erfc(p: f64) -> f64 {
    erf::erfc_inv(p)
}
