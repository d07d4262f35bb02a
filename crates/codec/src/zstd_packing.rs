//! Compresses one of ROOT's blocks with ZSTD, into one frame.

use std::cell::RefCell;

use skirret_column::Buffer;
use zstd::zstd_safe::zstd_sys::ZSTD_EndDirective::{ZSTD_e_end, ZSTD_e_flush};
use zstd::zstd_safe::{CCtx, CParameter, InBuffer, OutBuffer, ResetDirective, Strategy};

/// The shortest plane that repays an entropy table of its own.
pub(crate) const SHORTEST_OWN_PLANE: usize = 512;
/// The lowest level that also tries [`ENTROPY_ONLY`]. Below it, that would double the time.
const FIRST_LEVEL_OF_TWO_TRIES: u8 = 3;

/// A smaller window for the middle levels, whose parameters are meant for long texts, and whose
/// tables outgrow the processor's cache. On baskets of megabytes, it takes 40% of the time for 0.5%
/// more bytes.
const NARROW_WINDOW_LOG: u32 = 20;
const NARROW: [CParameter; 2] = [CParameter::WindowLog(NARROW_WINDOW_LOG), CParameter::HashLog(19)];
/// Parameters that find few matches. A plane of counts or of exponents is mostly independent bytes,
/// in which matches are chance, and cost more than the entropy coder alone would take.
const ENTROPY_ONLY: [CParameter; 3] =
    [CParameter::Strategy(Strategy::ZSTD_fast), CParameter::MinMatch(7), CParameter::HashLog(6)];

thread_local! {
    static CONTEXT: RefCell<CCtx<'static>> = RefCell::default();
}

/// Converts one of ROOT's levels, which it doubles for the library.
pub(crate) fn libzstd_level(level: u8) -> i32 {
    2 * i32::from(level)
}

/// Compresses `data` into `out`, and returns the packed length. None if `out` is too short.
pub(crate) fn pack(data: &[u8], level: u8, plane_len: usize, out: &mut [u8]) -> Option<usize> {
    let is_narrowed = (4..=5).contains(&level) && data.len() > 1 << NARROW_WINDOW_LOG;
    let parameters = if is_narrowed { &NARROW[..] } else { &[] };
    if !(SHORTEST_OWN_PLANE..data.len()).contains(&plane_len) {
        return with_context(level, parameters, |context| context.compress2(out, data).ok());
    }
    let len = with_context(level, parameters, |context| by_planes(context, data, plane_len, out));
    if level < FIRST_LEVEL_OF_TWO_TRIES {
        return len;
    }
    let mut other = Buffer::scratch(out.len());
    let other_len =
        with_context(1, &ENTROPY_ONLY, |context| by_planes(context, data, plane_len, &mut other));
    match other_len.filter(|&other_len| len.is_none_or(|len| other_len < len)) {
        Some(shorter) => {
            out[..shorter].copy_from_slice(&other[..shorter]);
            Some(shorter)
        }
        None => len,
    }
}

fn with_context(
    level: u8,
    parameters: &[CParameter],
    compress: impl FnOnce(&mut CCtx) -> Option<usize>,
) -> Option<usize> {
    CONTEXT.with_borrow_mut(|context| {
        context.reset(ResetDirective::SessionAndParameters).ok()?;
        context.set_parameter(CParameter::CompressionLevel(libzstd_level(level))).ok()?;
        for &parameter in parameters {
            context.set_parameter(parameter).ok()?;
        }
        compress(context)
    })
}

/// Compresses with a flush after each plane. That ends one of ZSTD's own blocks, so no entropy
/// table has to serve two planes.
fn by_planes(context: &mut CCtx, data: &[u8], plane_len: usize, out: &mut [u8]) -> Option<usize> {
    context.set_pledged_src_size(Some(data.len() as u64)).ok()?;
    let mut out = OutBuffer::around(out);
    for (plane_idx, plane) in data.chunks(plane_len).enumerate() {
        let is_last = (plane_idx + 1) * plane_len >= data.len();
        let end = if is_last { ZSTD_e_end } else { ZSTD_e_flush };
        let mut input = InBuffer::around(plane);
        let unflushed = context.compress_stream2(&mut out, &mut input, end).ok()?;
        if unflushed > 0 || input.pos() < plane.len() {
            return None;
        }
    }
    Some(out.pos())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_of_jets_take_a_tenth_less_than_with_a_search_for_matches() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut planes: Vec<u8> = (0..100_000).map(|_| random.f64().log(0.75) as u8).collect();
        planes.resize(400_000, 0);
        let mut out = vec![0; planes.len()];
        let searched =
            with_context(5, &[], |context| by_planes(context, &planes, 100_000, &mut out)).unwrap();
        let len = pack(&planes, 5, 100_000, &mut out).unwrap();
        assert!(len < searched * 9 / 10, "{len}, {searched}");
        assert_eq!(zstd::bulk::decompress(&out[..len], planes.len()).unwrap(), planes);
    }
}
