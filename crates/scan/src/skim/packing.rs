//! Packs a skim's arrays as fragments: each is a count of numbers, a length in bytes, and the
//! packed numbers.

use std::sync::LazyLock;

use skirret_codec::{Encoding, Packer};
use skirret_column::{Buffer, DType, Values};

/// The most numbers in a fragment, which should stay in the CPU's cache while it is unpacked.
const MAX_FRAGMENT_LEN: usize = 16 << 10;

static OF_NUMBERS: LazyLock<Encoding> = LazyLock::new(|| encoding("split+lz4:1"));
static OF_ENTRIES: LazyLock<Encoding> = LazyLock::new(|| encoding("delta+split+lz4:1"));

fn encoding(name: &str) -> Encoding {
    name.parse().expect("it is valid")
}

fn packer(encoding: Encoding, dtype: DType) -> Packer {
    Packer::new(encoding, dtype, &[]).expect("it takes no dictionary")
}

pub(super) fn append(out: &mut Vec<u8>, numbers: &[u8], dtype: DType) {
    append_as(*OF_NUMBERS, out, numbers, dtype);
}

pub(super) fn append_entries(out: &mut Vec<u8>, entries: &[u8]) {
    append_as(*OF_ENTRIES, out, entries, DType::U64);
}

fn append_as(encoding: Encoding, out: &mut Vec<u8>, numbers: &[u8], dtype: DType) {
    for fragment in numbers.chunks(MAX_FRAGMENT_LEN * dtype.width()) {
        let packed = packer(encoding, dtype).pack_unchecked(fragment);
        out.extend(((fragment.len() / dtype.width()) as u32).to_le_bytes());
        out.extend((packed.len() as u32).to_le_bytes());
        out.extend(packed);
    }
}

pub(super) fn unpack(packed: &[u8], dtype: DType) -> Option<Values> {
    unpack_as(*OF_NUMBERS, packed, dtype)
}

pub(super) fn unpack_entries(packed: &[u8]) -> Option<Values> {
    unpack_as(*OF_ENTRIES, packed, DType::U64)
}

/// Splits packed bytes into fragments, each with its count of numbers. None if they are truncated.
pub(super) fn fragments(mut packed: &[u8]) -> Option<Vec<(usize, &[u8])>> {
    let mut fragments = Vec::new();
    while !packed.is_empty() {
        let (count, rest) = packed.split_first_chunk()?;
        let (len, rest) = rest.split_first_chunk()?;
        let (fragment, rest) = rest.split_at_checked(u32::from_le_bytes(*len) as usize)?;
        fragments.push((u32::from_le_bytes(*count) as usize, fragment));
        packed = rest;
    }
    Some(fragments)
}

pub(super) fn num_numbers(fragments: &[(usize, &[u8])]) -> usize {
    fragments.iter().map(|(count, _)| count).sum()
}

fn unpack_as(encoding: Encoding, packed: &[u8], dtype: DType) -> Option<Values> {
    let fragments = fragments(packed)?;
    let mut numbers = Buffer::<u8>::scratch(num_numbers(&fragments) * dtype.width());
    let mut rest = &mut numbers[..];
    for (count, fragment) in fragments {
        let unpacked = packer(encoding, dtype).unpack_unchecked(fragment, count).ok()?;
        rest.split_off_mut(..unpacked.len())?.copy_from_slice(&unpacked);
    }
    Some(Values::new(dtype, numbers))
}
