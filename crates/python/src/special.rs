//! Exports the special functions that Python and users' C++ lack. `special.hpp` declares them.
#![allow(unsafe_code)]

use pyo3::prelude::*;
use skirret_histogram::intervals::{self, Method};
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

#[unsafe(no_mangle)]
extern "C" fn skirret_special_landau_density(v: f64) -> f64 {
    skirret_expr::landau_density(v)
}

#[unsafe(no_mangle)]
extern "C" fn skirret_special_efficiency_limit(
    method: i32,
    total: f64,
    passed: f64,
    level: f64,
    is_upper: bool,
) -> f64 {
    efficiency_limit(method, total, passed, level, is_upper)
}

/// One end of the interval of an efficiency. `method` is the number of a [`Method`].
#[pyfunction]
pub(crate) fn efficiency_limit(
    method: i32,
    total: f64,
    passed: f64,
    level: f64,
    is_upper: bool,
) -> f64 {
    let is_sound = total.is_finite() && (0.0..=1.0).contains(&level);
    let method = Method::of_code(method).filter(|_| is_sound);
    method.map_or(f64::NAN, |method| method.limit(total, passed, level, is_upper))
}

#[pyfunction]
pub(crate) fn upper_gamma(a: f64, x: f64) -> f64 {
    skirret_special_upper_gamma(a, x)
}

#[pyfunction]
pub(crate) fn gamma_quantile(probability: f64, shape: f64) -> f64 {
    intervals::gamma_quantile(probability, shape)
}

#[pyfunction]
pub(crate) fn normal_quantile(probability: f64) -> f64 {
    if (0.0..=1.0).contains(&probability) {
        intervals::normal_quantile(probability)
    } else {
        f64::NAN
    }
}
