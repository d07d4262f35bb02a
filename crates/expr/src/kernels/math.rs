//! The functions of `<cmath>`.
//!
//! The common transcendental ones are vectorised, and are within 1 ULP of the exact value. A float
//! goes through a cheaper double kernel and is then rounded, which costs as much as a float kernel
//! and is nearly always correctly rounded. The other functions are called for each element.

use bytemuck::{cast_slice, cast_slice_mut};
use elem_simd_math::f64x::{u10, u35};
use fearless_simd::prelude::*;
use fearless_simd::{Level, Simd};
use libm::Libm;
use skirret_column::{Buffer, DType, cast_into, simd, vectorized};
use smallvec::SmallVec;

use super::map::{map1, map2, map3};
use super::{landau_density, series};

/// A kernel: it reads the bytes of each argument's array, and fills those of the result.
type Loop = fn(&[&[u8]], &mut [u8]);

/// Identifies a function by its index in [`FUNCTIONS`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct MathFunction(usize);

impl MathFunction {
    pub(crate) fn named(name: &str) -> Option<Self> {
        FUNCTIONS.iter().position(|function| function.name == name).map(Self)
    }

    /// Lists the names that expressions may call. One with a space is for the compiler's own use.
    pub(crate) fn names() -> impl Iterator<Item = &'static str> {
        FUNCTIONS.iter().map(|function| function.name).filter(|name| !name.contains(' '))
    }

    pub(crate) fn arity(self) -> usize {
        FUNCTIONS[self.0].arity
    }

    pub(super) fn apply(self, dtype: DType, args: &[&[u8]], out: &mut [u8]) {
        let Function { float, double, .. } = &FUNCTIONS[self.0];
        if dtype == DType::F32 { float(args, out) } else { double(args, out) }
    }
}

/// A function's kernels for floats and for doubles.
struct Function {
    name: &'static str,
    arity: usize,
    float: Loop,
    double: Loop,
}

/// Defines a [`Function`] by its value for one element, whose type is `T`.
macro_rules! scalar {
    ($name:literal, |$a:ident| $body:expr) => { scalar!($name, 1, map1, |$a| $body) };
    ($name:literal, |$a:ident, $b:ident| $body:expr) => { scalar!($name, 2, map2, |$a, $b| $body) };
    ($name:literal, $arity:literal, $map:ident, |$($arg:ident),+| $body:expr) => {
        Function {
            name: $name,
            arity: $arity,
            float: |args, out| {
                type T = f32;
                $map(args, out, |$($arg: T),+| -> T { $body });
            },
            double: |args, out| {
                type T = f64;
                $map(args, out, |$($arg: T),+| -> T { $body });
            },
        }
    };
}

/// Defines a [`Function`] by a SIMD kernel for floats, one for doubles, and the method of `f64` to
/// fall back on. A kernel marked `float:` takes floats. Otherwise they are widened first.
macro_rules! vector {
    ($name:literal, float: $float:expr, $for_double:path, $method:ident($arg:ident)) => {
        Function {
            name: $name,
            arity: 1,
            float: |args, out| match simd::has_fma() {
                true => $float(args, out),
                false => map1(args, out, |x: f32| f64::$method(x.into()) as f32),
            },
            double: vector!(@kernel $for_double, $method($arg)),
        }
    };
    ($name:literal, $for_float:path, $for_double:path, $method:ident($($arg:ident),+)) => {
        Function {
            name: $name,
            arity: [$(stringify!($arg)),+].len(),
            float: |args, out| in_double(args, out, vector!(@kernel $for_float, $method($($arg),+))),
            double: vector!(@kernel $for_double, $method($($arg),+)),
        }
    };
    (@kernel $kernel:path, $method:ident($($arg:ident),+)) => {{
        struct This;
        impl Kernel<{ [$(stringify!($arg)),+].len() }> for This {
            #[inline(always)]
            fn lanes<S: Simd>(simd: S, args: &[S::f64s]) -> S::f64s {
                let &[$($arg),+] = args else { unreachable!() };
                $kernel(simd, $($arg),+)
            }

            fn one(args: &[f64]) -> f64 {
                let &[$($arg),+] = args else { unreachable!() };
                f64::$method($($arg),+)
            }
        }
        This::apply
    }};
}

static FUNCTIONS: &[Function] = &[
    // The deterministic kernels give a value that does not depend on its neighbours in the batch.
    vector!("sin", float: series::sin, u10::sin_deterministic, sin(x)),
    vector!("cos", float: series::cos, u10::cos_deterministic, cos(x)),
    vector!("tan", u35::tan_deterministic, u10::tan_deterministic, tan(x)),
    vector!("asin", u35::asin, u10::asin, asin(x)),
    vector!("acos", u35::acos, u10::acos, acos(x)),
    vector!("atan", u35::atan, u10::atan, atan(x)),
    vector!("atan2", u35::atan2, u10::atan2, atan2(y, x)),
    vector!("sinh", float: series::sinh, u10::sinh, sinh(x)),
    vector!("cosh", float: series::cosh, u10::cosh, cosh(x)),
    vector!("tanh", u35::tanh, u10::tanh, tanh(x)),
    vector!("exp", u10::exp, u10::exp, exp(x)),
    vector!("log", u35::log, u10::log, ln(x)),
    scalar!("sqrt", |x| x.sqrt()),
    scalar!("fabs", |x| x.abs()),
    scalar!("floor", |x| x.floor()),
    scalar!("ceil", |x| x.ceil()),
    scalar!("trunc", |x| x.trunc()),
    scalar!("round", |x| x.round()),
    scalar!("rint", |x| x.round_ties_even()),
    scalar!("nearbyint", |x| x.round_ties_even()),
    scalar!("copysign", |x, y| x.copysign(y)),
    scalar!("fmin", |x, y| x.min(y)),
    scalar!("fmax", |x, y| x.max(y)),
    scalar!("fdim", |x, y| if x <= y { 0.0 } else { x - y }),
    scalar!("fma", 3, map3, |x, y, z| x.mul_add(y, z)),
    Function {
        name: "fmod",
        arity: 2,
        float: |args, out| in_double(args, out, fmod),
        double: fmod,
    },
    scalar!("remainder", |x, y| Libm::<T>::remainder(x, y)),
    scalar!("nextafter", |x, y| Libm::<T>::nextafter(x, y)),
    scalar!("ldexp", |x, exponent| Libm::<T>::ldexp(x, exponent as i32)),
    scalar!("logb", |x| match x.is_finite() && x != 0.0 {
        true => Libm::<T>::ilogb(x) as T,
        false => x.abs().ln(),
    }),
    scalar!("pow", |x, y| x.powf(y)),
    scalar!("hypot", |x, y| x.hypot(y)),
    scalar!("cbrt", |x| x.cbrt()),
    scalar!("exp2", |x| x.exp2()),
    scalar!("expm1", |x| x.exp_m1()),
    scalar!("log2", |x| x.log2()),
    scalar!("log10", |x| x.log10()),
    scalar!("log1p", |x| x.ln_1p()),
    scalar!("asinh", |x| Libm::<T>::asinh(x)),
    scalar!("acosh", |x| Libm::<T>::acosh(x)),
    scalar!("atanh", |x| Libm::<T>::atanh(x)),
    scalar!("erf", |x| Libm::<T>::erf(x)),
    scalar!("erfc", |x| Libm::<T>::erfc(x)),
    scalar!("lgamma", |x| Libm::<T>::lgamma(x)),
    scalar!("tgamma", |x| Libm::<T>::tgamma(x)),
    scalar!("landau density", |x| landau_density(x as _) as _),
    // The system library's functions, which ROOT calls too, for formulas that amplify the last bit.
    scalar!("system sin", |x| x.sin()),
    scalar!("system cos", |x| x.cos()),
    scalar!("system sinh", |x| x.sinh()),
];

/// Runs a kernel for doubles on floats: widens the arguments, and rounds the result.
fn in_double(args: &[&[u8]], out: &mut [u8], kernel: Loop) {
    let widen = |floats: &&[u8]| {
        let mut doubles = Buffer::scratch(2 * floats.len());
        cast_into(DType::F32, floats, DType::F64, &mut doubles);
        doubles
    };
    let widened: SmallVec<[Buffer<u8>; 2]> = args.iter().map(widen).collect();
    let mut result = Buffer::scratch(2 * out.len());
    kernel(&widened.iter().map(|arg| &**arg).collect::<SmallVec<[_; 2]>>(), &mut result);
    cast_into(DType::F64, &result, DType::F32, out);
}

/// Computes `fmod` of doubles. For angles, `|x| < 2 |y|` nearly always holds. Then one subtraction
/// is exact (Sterbenz's lemma), and unlike `%` it vectorises.
fn fmod(args: &[&[u8]], out: &mut [u8]) {
    let pairs = cast_slice::<u8, f64>(args[0]).iter().zip(cast_slice::<u8, f64>(args[1]));
    if vectorized!(pairs.fold(true, |all, (x, y)| all & (x.abs() < 2.0 * y.abs()))) {
        let reduced = |x: f64, y: f64| if x < y { x } else { x - y };
        map2(args, out, |x: f64, y: f64| reduced(x.abs(), y.abs()).copysign(x));
    } else {
        map2(args, out, |x: f64, y: f64| x % y);
    }
}

/// A function of doubles with a SIMD and a scalar form, and the loop that applies it to arrays.
trait Kernel<const ARITY: usize> {
    fn lanes<S: Simd>(simd: S, args: &[S::f64s]) -> S::f64s;
    fn one(args: &[f64]) -> f64;

    fn apply(args: &[&[u8]], out: &mut [u8]) {
        let blocks = std::array::from_fn(|idx| cast_slice(args[idx]));
        let out = cast_slice_mut(out);
        match simd::level() {
            #[cfg(target_arch = "x86_64")]
            Level::Avx512(avx512) => Self::over_vectors(avx512, blocks, out),
            #[cfg(target_arch = "x86_64")]
            Level::Avx2(avx2) => Self::over_vectors(avx2, blocks, out),
            #[cfg(target_arch = "aarch64")]
            Level::Neon(neon) => Self::over_vectors(neon, blocks, out),
            // Without fused multiply-add the kernels are slower than the system's functions.
            _ => (0..out.len()).for_each(|idx| out[idx] = Self::one(&blocks.map(|b| b[idx]))),
        }
    }

    /// Pads the tail to a whole vector, so that a value's bits do not depend on its position.
    fn over_vectors<S: Simd>(simd: S, blocks: [&[f64]; ARITY], out: &mut [f64]) {
        const MAX_LANES: usize = 8;
        let lanes = S::f64s::LEN;
        let whole = out.len() - out.len() % lanes;
        let (body, tail) = out.split_at_mut(whole);
        Self::over_whole_vectors(simd, blocks, body);
        if !tail.is_empty() {
            let mut padded = [[1.0; MAX_LANES]; ARITY];
            let mut result = [0.0; MAX_LANES];
            for (padded, block) in padded.iter_mut().zip(blocks) {
                padded[..tail.len()].copy_from_slice(&block[whole..]);
            }
            Self::over_whole_vectors(simd, padded.each_ref().map(|p| &p[..]), &mut result[..lanes]);
            tail.copy_from_slice(&result[..tail.len()]);
        }
    }

    #[inline(never)]
    fn over_whole_vectors<S: Simd>(simd: S, blocks: [&[f64]; ARITY], out: &mut [f64]) {
        let lanes = S::f64s::LEN;
        simd.vectorize(
            #[inline(always)]
            || {
                for (vector_idx, slots) in out.chunks_exact_mut(lanes).enumerate() {
                    let mut args = [S::f64s::splat(simd, 0.0); ARITY];
                    for (arg, block) in args.iter_mut().zip(blocks) {
                        *arg = S::f64s::from_slice(simd, &block[vector_idx * lanes..][..lanes]);
                    }
                    Self::lanes(simd, &args).store_slice(slots);
                }
            },
        );
    }
}

#[cfg(test)]
mod tests {
    use skirret_column::Values;

    use super::*;

    type Reference = fn(f64) -> f64;
    const VECTORISED: [(&str, Reference); 11] = [
        ("sin", f64::sin),
        ("cos", f64::cos),
        ("tan", f64::tan),
        ("asin", f64::asin),
        ("acos", f64::acos),
        ("atan", f64::atan),
        ("sinh", f64::sinh),
        ("cosh", f64::cosh),
        ("tanh", f64::tanh),
        ("exp", f64::exp),
        ("log", f64::ln),
    ];

    /// Both signs and every magnitude, densest where physics is. Not a multiple of any vector's length.
    fn arguments() -> Vec<f64> {
        let dense = (-20_000..20_000).map(|step| f64::from(step) * 3.7e-4);
        let wide =
            (-3000..3000).map(|step| 1.1f64.powi(step) * if step % 2 == 0 { 1.0 } else { -1.0 });
        dense.chain(wide).chain([f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0, 709.0]).collect()
    }

    fn apply(name: &str, arguments: &Values) -> Values {
        let dtype = arguments.dtype();
        let mut out = Buffer::scratch(arguments.bytes().len());
        MathFunction::named(name).unwrap().apply(dtype, &[arguments.bytes()], &mut out);
        Values::new(dtype, out)
    }

    #[test]
    fn fmod_is_exact() {
        let numbers = [0.0, -0.0, 1.0, -3.0, 3.0, 5.9, -6.0, 6.1, 1e308, f64::INFINITY, f64::NAN];
        for (x, y) in numbers.iter().flat_map(|&x| numbers.map(|y| (x, y))) {
            let mut out = [0.0f64];
            fmod(&[cast_slice(&[x]), cast_slice(&[y])], cast_slice_mut(&mut out));
            assert_eq!(format!("{:?}", out[0]), format!("{:?}", x % y), "{x} % {y}");
        }
    }

    #[test]
    fn floats_are_within_one_ulp() {
        let arguments = Values::from(&arguments()[..]).cast(DType::F32);
        for (name, reference) in VECTORISED {
            for (&x, &actual) in
                arguments.as_slice::<f32>().iter().zip(apply(name, &arguments).as_slice::<f32>())
            {
                let expected = reference(x.into()) as f32;
                let is_close = actual.to_bits().abs_diff(expected.to_bits()) <= 1;
                assert!(
                    is_close || (actual.is_nan() && expected.is_nan()),
                    "{name}({x:e}) = {actual:e}"
                );
            }
        }
    }

    /// The system's functions, which stand in for the exact values, are off by up to two themselves.
    #[test]
    fn doubles_are_within_three_ulp_of_the_systems() {
        let arguments = Values::from(&arguments()[..]);
        for (name, reference) in VECTORISED {
            for (&x, &actual) in
                arguments.as_slice::<f64>().iter().zip(apply(name, &arguments).as_slice::<f64>())
            {
                let is_close = actual.to_bits().abs_diff(reference(x).to_bits()) <= 3;
                assert!(
                    is_close || (actual.is_nan() && reference(x).is_nan()),
                    "{name}({x:e}) = {actual:e}"
                );
            }
        }
    }

    #[test]
    fn a_value_does_not_depend_on_its_neighbours() {
        let arguments = [0.5, 1e22, 14.9, 3e5, 0.99, 1e-3, 100.0, 0.7, 2.0f64];
        for (name, _) in VECTORISED {
            for dtype in [DType::F32, DType::F64] {
                let of = |arguments: &[f64]| apply(name, &Values::from(arguments).cast(dtype));
                let alone = arguments.iter().flat_map(|&x| of(&[x]).bytes().to_vec());
                assert_eq!(of(&arguments).bytes(), alone.collect::<Vec<u8>>(), "{name}");
            }
        }
    }
}
