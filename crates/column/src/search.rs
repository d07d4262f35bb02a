//! Places many numbers among a few ascending bounds.

use std::hint::select_unpredictable;

use crate::{Buffer, Number, vectorized};

/// The most bounds for which comparing a vector with each is faster than a binary search in each
/// lane.
const FEW_BOUNDS: usize = 24;
const LANES: usize = 8;

/// Counts, for each number, the bounds that are not above it. NaN is above them all.
pub fn search<T: Number>(bounds: &[T], numbers: &[T]) -> Buffer<u32> {
    let mut ranks = Buffer::scratch(numbers.len());
    let (groups, rest) = numbers.as_chunks::<LANES>();
    let (out_groups, out_rest) = ranks.as_chunks_mut::<LANES>();
    vectorized! {
        for (out, group) in out_groups.iter_mut().zip(groups) {
            *out = match bounds.len() {
                ..=FEW_BOUNDS => by_counting(bounds, group),
                _ => by_halving(bounds, group),
            };
        }
    }
    for (slot, number) in out_rest.iter_mut().zip(rest) {
        *slot = bounds.partition_point(|bound| !number.lt(bound)) as u32;
    }
    ranks
}

#[inline(always)]
fn by_counting<T: Number>(bounds: &[T], numbers: &[T; LANES]) -> [u32; LANES] {
    let mut ranks = [bounds.len() as u32; LANES];
    for bound in bounds {
        for (rank, number) in ranks.iter_mut().zip(numbers) {
            *rank -= u32::from(number < bound);
        }
    }
    ranks
}

/// Runs branchless binary searches in lockstep, so that their loads overlap.
#[inline(always)]
fn by_halving<T: Number>(bounds: &[T], numbers: &[T; LANES]) -> [u32; LANES] {
    let mut ranks = [0; LANES];
    let mut candidates = bounds.len() + 1;
    while candidates > 1 {
        let half = candidates / 2;
        for (rank, number) in ranks.iter_mut().zip(numbers) {
            let higher = *rank + half;
            *rank = select_unpredictable(*number < bounds[higher - 1], *rank, higher);
        }
        candidates -= half;
    }
    ranks.map(|rank| rank as u32)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::at_baseline;

    #[test]
    fn any_number_of_bounds_gives_the_ranks_of_a_plain_count() {
        let halves = (-3..99).map(|halves| f64::from(halves) / 2.0);
        let numbers: Vec<f64> = [f64::NAN].into_iter().chain(halves).chain([f64::NAN]).collect();
        for (len, numbers) in (0..70).flat_map(|len| [(len, &numbers[..]), (len, &numbers[1..])]) {
            let bounds: Vec<f64> = (0..len).map(|idx| f64::from(idx * 2 / 3)).collect();
            let rank = |number: &f64| bounds.iter().filter(|bound| !number.lt(bound)).count();
            let expected: Vec<u32> = numbers.iter().map(|number| rank(number) as u32).collect();
            assert_eq!(*search(&bounds, numbers), expected);
            assert_eq!(*at_baseline(|| search(&bounds, numbers)), expected);
        }
    }
}
