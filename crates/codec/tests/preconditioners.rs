//! Checks each vectorised preconditioner against a reference that takes one number or one bit at a
//! time.

use skirret_codec::{bitshuffle, delta, split, unbitshuffle, undelta, unsplit, unzigzag, zigzag};
use skirret_column::{Buffer, simd};

type Kernel = fn(&[u8], usize, &mut [u8]);

/// Checks both directions at every width, around every vector's length, on both instruction sets.
fn check(forward: Kernel, backward: Kernel, reference: fn(&[u8], usize) -> Vec<u8>) {
    let check_all = || {
        for width in [1, 2, 4, 8] {
            for count in (0..=137).chain([1023, 1024, 4099]) {
                let run = |kernel: Kernel, input: &[u8]| {
                    let mut out = Buffer::filled(input.len(), 0x5a);
                    kernel(&Buffer::from(input), width, &mut out);
                    out.to_vec()
                };
                let numbers = numbers(count, width);
                let expected = reference(&numbers, width);
                assert_eq!(run(forward, &numbers), expected, "{count} of width {width}");
                assert_eq!(run(backward, &expected), numbers, "{count} of width {width}, back");
            }
        }
    };
    check_all();
    simd::at_baseline(check_all);
}

/// Noise, with the extremes among it.
fn numbers(count: u64, width: usize) -> Vec<u8> {
    let lowest = -1 << (8 * width - 1);
    let number = |idx: u64| match idx % 11 {
        3 => lowest,
        4 => !lowest,
        7 => -1,
        8 => 0,
        _ => skirret_codec::xxh3(&(count << 32 | idx).to_le_bytes()).into(),
    };
    to_bytes((0..count).map(number), width)
}

fn to_bytes(numbers: impl Iterator<Item = i128>, width: usize) -> Vec<u8> {
    numbers.flat_map(|number| number.to_le_bytes().into_iter().take(width)).collect()
}

fn signed(bytes: &[u8], width: usize) -> impl Iterator<Item = i128> {
    bytes.chunks(width).map(|number| {
        let (&highest, lower) = number.split_last().unwrap();
        lower
            .iter()
            .rev()
            .fold(i128::from(highest as i8), |sum, &byte| 256 * sum + i128::from(byte))
    })
}

fn in_place(kernel: fn(usize, &mut [u8]), input: &[u8], width: usize, out: &mut [u8]) {
    out.copy_from_slice(input);
    kernel(width, out);
}

#[test]
fn split_agrees_with_its_twin() {
    let reference = |numbers: &[u8], width| {
        (0..width).flat_map(|idx| numbers.chunks(width).map(move |number| number[idx])).collect()
    };
    check(split, |planes, width, out| unsplit(planes, width, 0, out), reference);
}

#[test]
fn bitshuffle_agrees_with_its_twin() {
    check(bitshuffle, unbitshuffle, |numbers, width| {
        let count = numbers.len() / width / 8 * 8;
        let mut planes = vec![0; count * width];
        for (idx, number) in signed(numbers, width).take(count).enumerate() {
            for bit_idx in 0..8 * width {
                planes[(bit_idx * count + idx) / 8] |= ((number >> bit_idx & 1) as u8) << (idx % 8);
            }
        }
        [&planes, &numbers[count * width..]].concat()
    });
}

#[test]
fn delta_agrees_with_its_twin() {
    let reference = |numbers: &[u8], width| {
        let previous = [0].into_iter().chain(signed(numbers, width));
        to_bytes(signed(numbers, width).zip(previous).map(|(number, last)| number - last), width)
    };
    check(delta, |deltas, width, out| in_place(undelta, deltas, width, out), reference);
}

#[test]
fn zigzag_agrees_with_its_twin() {
    check(
        |numbers, width, out| in_place(zigzag, numbers, width, out),
        |folded, width, out| in_place(unzigzag, folded, width, out),
        |numbers, width| {
            let fold = |number| if number < 0 { -2 * number - 1 } else { 2 * number };
            to_bytes(signed(numbers, width).map(fold), width)
        },
    );
}
