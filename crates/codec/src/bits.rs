//! Bit shuffling, and the packing of bools into bits.

use bytemuck::cast_slice_mut;
use skirret_column::{Buffer, vectorized};

use crate::{split, unsplit};

/// Fills `planes` with the lowest bit of every number, then the second, and so on, each from the
/// low end of a byte. Planes are whole bytes, so up to seven last numbers follow as they are.
///
/// It is fast because no step handles single bits: it splits bytes, transposes 8×8 bits in a word,
/// and splits again.
pub fn bitshuffle(numbers: &[u8], width: usize, planes: &mut [u8]) {
    let (numbers, rest) = numbers.split_at(shuffled_len(numbers.len(), width));
    let mut byte_planes = Buffer::scratch(numbers.len());
    split(numbers, width, &mut byte_planes);
    transpose_squares(&mut byte_planes);
    let plane_len = (numbers.len() / width).max(1);
    for (squares, bit_planes) in byte_planes.chunks(plane_len).zip(planes.chunks_mut(plane_len)) {
        split(squares, 8, bit_planes);
    }
    planes[numbers.len()..].copy_from_slice(rest);
}

/// Reverses [`bitshuffle`].
pub fn unbitshuffle(planes: &[u8], width: usize, numbers: &mut [u8]) {
    let (planes, rest) = planes.split_at(shuffled_len(planes.len(), width));
    let mut byte_planes = Buffer::scratch(planes.len());
    let plane_len = (planes.len() / width).max(1);
    for (bit_planes, squares) in planes.chunks(plane_len).zip(byte_planes.chunks_mut(plane_len)) {
        unsplit(bit_planes, 8, 0, squares);
    }
    transpose_squares(&mut byte_planes);
    unsplit(&byte_planes, width, 0, &mut numbers[..planes.len()]);
    numbers[planes.len()..].copy_from_slice(rest);
}

fn shuffled_len(len: usize, width: usize) -> usize {
    len - len % (8 * width)
}

/// Transposes each eight bytes as an 8×8 matrix of bits.
fn transpose_squares(bytes: &mut [u8]) {
    // Each round swaps the off-diagonal corners of tiles twice as large: their distance, and a mask
    // of one.
    const CORNERS: [(u32, u64); 3] =
        [(7, 0x00aa_00aa_00aa_00aa), (14, 0x0000_cccc_0000_cccc), (28, 0x0000_0000_f0f0_f0f0)];
    vectorized! {
        for square in cast_slice_mut::<u8, u64>(bytes) {
            for (distance, corner) in CORNERS {
                let differing = (*square ^ (*square >> distance)) & corner;
                *square ^= differing | (differing << distance);
            }
        }
    }
}

/// Packs bools, each 0 or 1, eight to a byte, starting at its lowest bit.
pub fn pack_bools(bools: &[u8]) -> Buffer<u8> {
    /// Multiplying by it gathers the lowest bit of each byte in the highest byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let (groups, rest) = bools.as_chunks::<8>();
    let mut bits = Buffer::scratch(bools.len().div_ceil(8));
    vectorized! {
        for (byte, group) in bits.iter_mut().zip(groups) {
            *byte = (u64::from_le_bytes(*group).wrapping_mul(GATHER) >> 56) as u8;
        }
    }
    if let Some(last) = bits.get_mut(groups.len()) {
        *last = rest.iter().rev().fold(0, |byte, bit| byte << 1 | bit);
    }
    bits
}

/// Reverses [`pack_bools`], for `len` bools.
pub fn unpack_bools(bits: &[u8], len: usize) -> Buffer<u8> {
    let mut squares = vectorized!(Buffer::collect(bits.iter().map(|&byte| u64::from(byte))));
    // A square's first row becomes its first column: the lowest bit of each byte.
    transpose_squares(cast_slice_mut(&mut squares));
    let mut bools = squares.into_bytes();
    bools.truncate(len);
    bools
}
