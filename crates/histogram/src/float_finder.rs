//! Finds the bins of floats on an axis of equal bins, without widening them to doubles.
//!
//! It is fast because a vector holds twice as many floats, and scaling takes few instructions. It
//! is right because the few values that rounding could carry over an edge are found in double.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x8, u32x8};
use skirret_column::{Buffer, simd};

use crate::Axis;

/// Adding this rounds a float to a whole number, and leaves that in the lowest bits.
const ROUNDER: f32 = (1 << 23) as f32;
/// The largest rounding error, as a fraction of a bin. Beyond it so many values would be redone in
/// double that doubles alone are faster.
const MAX_ERROR: f64 = 0.002;

/// An axis of equal bins, with its scaling rounded to floats.
pub(crate) struct FloatFinder<'a> {
    axis: &'a Axis,
    /// `(value - origin) * scale` is a bin's number at its centre.
    origin: f32,
    scale: f32,
    /// The largest distance from a bin's centre, in bins, at which rounding cannot have changed the
    /// bin.
    reach: f32,
}

impl<'a> FloatFinder<'a> {
    /// Prepares the search. None unless the bins are equal, and floats tell them well apart.
    pub(crate) fn new(axis: &'a Axis) -> Option<Self> {
        let scale = 1.0 / axis.mean_width();
        let origin = axis.low - axis.mean_width() / 2.0;
        // Each of four roundings errs by at most half an epsilon of the scaled origin, or of the
        // bin's number.
        let magnitudes = (origin * scale).abs() + axis.bins as f64 + 1.0;
        let error = 4.0 * f64::from(f32::EPSILON) * magnitudes;
        let is_usable =
            axis.edges.is_empty() && error < MAX_ERROR && (1e-25..1e25).contains(&scale);
        is_usable.then_some(Self {
            axis,
            origin: origin as f32,
            scale: scale as f32,
            reach: (0.5 - error) as f32,
        })
    }

    /// Returns what [`Axis::bins_of`] does for the same values as doubles.
    pub(crate) fn bins_of(&self, values: &[f32]) -> Buffer<u32> {
        let Self { axis, origin, scale, reach } = *self;
        let in_double = axis.even_finder();
        let mut bins = Buffer::scratch(values.len());
        let (groups, rest) = values.as_chunks::<8>();
        let (out_groups, out_rest) = bins.as_chunks_mut::<8>();
        dispatch!(simd::level(), simd => {
            let overflow = f32x8::splat(simd, axis.bins as f32 + 1.0);
            let underflow = f32x8::splat(simd, 0.0);
            for (slots, group) in out_groups.iter_mut().zip(groups) {
                let position = (f32x8::load_array_ref(simd, group) - origin) * scale;
                // A NaN is in the overflow.
                let position = position.simd_lt(overflow).select(position, overflow).max(underflow);
                let rounded = position + ROUNDER;
                if (position - (rounded - ROUNDER)).abs().simd_gt(reach).any_true() {
                    for (slot, &value) in slots.iter_mut().zip(group) {
                        *slot = in_double(value.into());
                    }
                } else {
                    (rounded.bitcast::<u32x8<_>>() - ROUNDER.to_bits()).store_array(slots);
                }
            }
        });
        for (slot, &value) in out_rest.iter_mut().zip(rest) {
            *slot = in_double(value.into());
        }
        bins
    }
}

#[cfg(test)]
mod tests {
    use std::iter::successors;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use skirret_column::simd::at_baseline;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn floats_are_in_the_bins_of_their_doubles(bins in 1..200usize, offset in -15.0..15f64, exponent in -20.0..20f64) {
            let range = 10f64.powf(exponent);
            let axis = Axis::even(bins, offset * range, (offset + 1.0) * range);
            let finder = FloatFinder::new(&axis).unwrap();
            let edges = (0..=bins).map(|idx| (axis.low + idx as f64 * axis.mean_width()) as f32);
            let around = |edge: f32| {
                let distances = successors(Some(1e-8 * axis.mean_width() as f32), |step| Some(step * 2.0));
                distances.take(26).flat_map(move |distance| [edge - distance, edge + distance])
            };
            let odd = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, f32::MAX, f32::MIN, 0.0, 1e-44];
            // Each value fills a group, so that no neighbour sends it the slow way.
            let values: Vec<f32> = edges.flat_map(around).chain(odd).flat_map(|value| [value; 8]).chain(odd).collect();
            let expected = axis.bins_of(&values.iter().map(|&value| value.into()).collect::<Vec<_>>());
            prop_assert_eq!(&*finder.bins_of(&values), &*expected);
            prop_assert_eq!(&*at_baseline(|| finder.bins_of(&values)), &*expected);
        }
    }
}
