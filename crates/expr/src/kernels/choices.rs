//! The ways to choose `k` of a list's items, in lexicographic order.

use skirret_column::{Buffer, offsets};

/// The results for lists shorter than this are worked out once in a batch.
const REMEMBERED: usize = 64;

/// The binomial coefficient, or `u32::MAX` if it is larger.
fn binomial(n: u32, k: u32) -> u32 {
    let Some(rest) = n.checked_sub(k) else { return 0 };
    let step = |count: u32, taken: u32| {
        u32::try_from(u64::from(count) * u64::from(n - taken) / u64::from(taken + 1)).ok()
    };
    (0..k.min(rest)).try_fold(1, step).unwrap_or(u32::MAX)
}

pub(super) fn count(lengths: &[u32], k: u32) -> Buffer<u32> {
    let known: [u32; REMEMBERED] = std::array::from_fn(|n| binomial(n as u32, k));
    let lookup = |&n: &u32| known.get(n as usize).copied().unwrap_or_else(|| binomial(n, k));
    Buffer::collect(lengths.iter().map(lookup))
}

/// For each choice from each list, the position of its `member`-th item.
pub(super) fn members(lengths: &[u32], choice_offsets: &[u32], k: u32, member: u32) -> Buffer<u32> {
    let mut buffer = Buffer::scratch(offsets::num_items(choice_offsets));
    let out = &mut *buffer;
    let mut first_with_length = [None; REMEMBERED];
    for (&n, bounds) in lengths.iter().zip(choice_offsets.windows(2)) {
        let (start, end) = (bounds[0] as usize, bounds[1] as usize);
        match first_with_length.get_mut(n as usize) {
            Some(Some(first)) => out.copy_within(*first..*first + (end - start), start),
            unknown => {
                enumerate(n, k, member, &mut out[start..end]);
                unknown.into_iter().for_each(|first| *first = Some(start));
            }
        }
    }
    buffer
}

fn enumerate(n: u32, k: u32, member: u32, out: &mut [u32]) {
    let mut chosen: Vec<u32> = (0..k).collect();
    for slot in out {
        *slot = chosen[member as usize];
        // Advance the last member that has room, and line up the later ones behind it.
        if let Some(idx) = (0..k).rfind(|&idx| chosen[idx as usize] < n - k + idx) {
            let next = chosen[idx as usize] + 1..;
            chosen[idx as usize..].iter_mut().zip(next).for_each(|(member, item)| *member = item);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_saturate() {
        assert_eq!(
            *count(&[0, 2, 3, 5, 100, 3000, u32::MAX], 3),
            [0, 0, 1, 10, 161_700, u32::MAX, u32::MAX]
        );
        assert_eq!(binomial(40, 39), 40);
    }

    #[test]
    fn pairs_come_in_lexicographic_order() {
        let member = |member| members(&[4, 1, 4], &[0, 6, 6, 12], 2, member).to_vec();
        assert_eq!(member(0), [0, 0, 0, 1, 1, 2].repeat(2));
        assert_eq!(member(1), [1, 2, 3, 2, 3, 3].repeat(2));
    }
}
