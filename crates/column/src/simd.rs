//! Run-time choice of vector instructions.
//!
//! A kernel is a plain loop inside [`vectorized!`](crate::vectorized), which compiles it once for
//! each instruction set. Rust never fuses or reorders floating-point operations, so all versions
//! give the same bits.

use std::cell::Cell;

use fearless_simd::{Level, Simd};

thread_local! {
    static BASELINE_ONLY: Cell<bool> = const { Cell::new(false) };
}

/// Returns the instruction set that kernels on this thread use.
#[inline]
pub fn level() -> Level {
    if BASELINE_ONLY.get() { Level::baseline() } else { Level::new() }
}

/// Whether [`vectorized!`](crate::vectorized) code has an instruction for `mul_add`.
pub fn has_fma() -> bool {
    #[cfg(target_arch = "x86_64")]
    return matches!(level(), Level::Avx2(_) | Level::Avx512(_));
    #[cfg(not(target_arch = "x86_64"))]
    cfg!(target_arch = "aarch64")
}

/// Runs `work` as on a processor without wide vectors, for tests that compare the two.
pub fn at_baseline<R>(work: impl FnOnce() -> R) -> R {
    let before = BASELINE_ONLY.replace(true);
    let result = work();
    BASELINE_ONLY.set(before);
    result
}

/// Runs `kernel` with the widest instruction set. Call it through `vectorized!`.
#[doc(hidden)]
#[inline(always)]
pub fn dispatch<R>(kernel: impl FnOnce() -> R) -> R {
    match level() {
        #[cfg(target_arch = "x86_64")]
        Level::Avx512(avx512) => avx512.vectorize(kernel),
        #[cfg(target_arch = "x86_64")]
        Level::Avx2(avx2) => avx2.vectorize(kernel),
        #[cfg(target_arch = "aarch64")]
        Level::Neon(neon) => neon.vectorize(kernel),
        _ => kernel(),
    }
}

/// Runs a block with the widest vector instructions that the processor has. Only code that is
/// inlined into the block benefits, so mark its helpers `#[inline(always)]`.
#[macro_export]
macro_rules! vectorized {
    ($($body:tt)*) => {
        $crate::simd::dispatch(
            #[inline(always)]
            || { $($body)* },
        )
    };
}
