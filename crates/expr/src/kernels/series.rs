//! `sin`, `cos`, `sinh` and `cosh` of floats, which every momentum needs, as Taylor series in
//! double.
//!
//! A double has 29 bits more than the result, so a plain series needs none of a library's error
//! compensation, and takes a fraction of its time. These kernels need a fused multiply-add.

use std::f64::consts::{FRAC_1_PI, LN_2, LOG2_E, PI};

use bytemuck::{cast_slice, cast_slice_mut};
use skirret_column::vectorized;

use super::map::map1;
use super::rounding::ROUNDER;

/// The largest angle for the series. Up to here, the number of half turns times `PI_HIGH` is exact.
const LARGEST_ANGLE: f32 = 1e5;
const PI_HIGH: f64 = f64::from_bits(PI.to_bits() & !0xf_ffff);
const PI_LOW: f64 = (PI - PI_HIGH) + 1.224_646_799_147_353_2e-16;

/// Returns 1 / n! for every other n, from `first` (0 or 1) on.
const fn coefficients<const LEN: usize>(first: usize) -> [f64; LEN] {
    let mut all = [1.0; LEN];
    let mut idx = 1;
    while idx < LEN {
        let n = first + 2 * idx;
        all[idx] = all[idx - 1] / (n * (n - 1)) as f64;
        idx += 1;
    }
    all
}

#[inline(always)]
fn polynomial<const LEN: usize>(coefficients: [f64; LEN], x: f64) -> f64 {
    coefficients[..LEN - 1].iter().rfold(coefficients[LEN - 1], |sum, &term| sum.mul_add(x, term))
}

pub(super) fn sin(args: &[&[u8]], out: &mut [u8]) {
    shifted_sine(args, out, 0.0, f64::sin);
}

pub(super) fn cos(args: &[&[u8]], out: &mut [u8]) {
    shifted_sine(args, out, 0.5, f64::cos);
}

/// Computes sin(x + `shift` π). Angles above [`LARGEST_ANGLE`] are redone with `of_large`.
fn shifted_sine(args: &[&[u8]], out: &mut [u8], shift: f64, of_large: fn(f64) -> f64) {
    map1(args, out, move |x: f32| {
        let nearest = f64::from(x).mul_add(FRAC_1_PI, shift) + ROUNDER;
        let half_turns = (nearest - ROUNDER) - shift;
        let rest = half_turns.mul_add(-PI_LOW, half_turns.mul_add(-PI_HIGH, x.into()));
        let sine = rest * polynomial(const { coefficients::<9>(1) }, -rest * rest);
        f64::from_bits(sine.to_bits() ^ (nearest.to_bits() << 63)) as f32
    });
    let angles = cast_slice::<u8, f32>(args[0]);
    let is_large = |x: &f32| x.abs() > LARGEST_ANGLE;
    if vectorized!(angles.iter().fold(false, |any, x| any | is_large(x))) {
        let pairs = cast_slice_mut::<u8, f32>(out).iter_mut().zip(angles);
        pairs.filter(|(_, x)| is_large(x)).for_each(|(slot, &x)| *slot = of_large(x.into()) as f32);
    }
}

pub(super) fn sinh(args: &[&[u8]], out: &mut [u8]) {
    map1(args, out, |x: f32| (hyperbolic(x, -1.0) as f32).copysign(x));
}

pub(super) fn cosh(args: &[&[u8]], out: &mut [u8]) {
    map1(args, out, |x: f32| hyperbolic(x, 1.0) as f32);
}

/// Computes (e^|x| + `sign` e^-|x|) / 2, by the addition theorems around the nearest multiple of ln
/// 2.
#[inline(always)]
fn hyperbolic(x: f32, sign: f64) -> f64 {
    // Clamping changes nothing: beyond 100 the result overflows a float anyway.
    let x = f64::from(if x.abs() > 100.0 { 100.0 } else { x.abs() });
    let nearest = x.mul_add(LOG2_E, ROUNDER);
    let rest = (nearest - ROUNDER).mul_add(-LN_2, x);
    let sinh = rest * polynomial(const { coefficients::<6>(1) }, rest * rest);
    let cosh = polynomial(const { coefficients::<6>(0) }, rest * rest);
    let half = 0.5f64.to_bits();
    let exponent = nearest.to_bits() << 52;
    let rising = f64::from_bits(half.wrapping_add(exponent));
    let falling = sign * f64::from_bits(half.wrapping_sub(exponent));
    cosh.mul_add(rising + falling, sinh * (rising - falling))
}
