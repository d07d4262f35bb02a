//! Serialises strings, `std::vector`s and ROOT's vectors, as the entries of a branch that is not split.

use std::ops::Range;

use skirret_codec::to_big_endian;
use skirret_column::{Array, Type, Values};

use crate::bytes::{Put, overwrite};
use crate::streamer::{BYTE_COUNT_FLAG, vectors};

const VECTOR_VERSION: u16 = 10;
/// The length of the head of a class without a version: a zero and the checksum.
const UNVERSIONED_HEAD_LEN: usize = 6;

/// Serialises the values of an array. What is the same for all of them is computed once.
pub(super) enum Encoder<'a> {
    Numbers(&'a Array),
    Text { offsets: &'a Values, bytes: &'a Values },
    List { offsets: &'a [i64], items: Box<Self> },
    Object { head: Vec<u8>, members: Vec<Self> },
}

impl<'a> Encoder<'a> {
    pub(super) fn new(array: &'a Array) -> Self {
        match (array, Type::of(array)) {
            (Array::Text { offsets, bytes }, _) => Self::Text { offsets, bytes },
            (Array::List { offsets, items }, _) => {
                Self::List { offsets: offsets.as_slice(), items: Self::new(items).into() }
            }
            (Array::Record { fields, .. }, Type::Record(record)) => {
                let members = fields.iter().map(|(_, member)| Self::new(member)).collect();
                Self::Object { head: vectors::head(&record), members }
            }
            _ => Self::Numbers(array),
        }
    }

    /// Appends one value as a whole entry. There a list has a frame, and an object has one only if
    /// it streams itself.
    pub(super) fn put_entry(&self, out: &mut Vec<u8>, idx: usize) {
        match self {
            Self::List { .. } => {
                framed(out, &VECTOR_VERSION.to_be_bytes(), |out| self.put(out, idx..idx + 1))
            }
            Self::Object { head, members } if head.len() == UNVERSIONED_HEAD_LEN => {
                members.iter().for_each(|member| member.put(out, idx..idx + 1));
            }
            _ => self.put(out, idx..idx + 1),
        }
    }

    fn put(&self, out: &mut Vec<u8>, idxs: Range<usize>) {
        match self {
            Self::Numbers(array) => put_numbers(out, array, idxs),
            Self::Text { offsets, bytes } => {
                texts(offsets, bytes, idxs).for_each(|text| out.string(text))
            }
            Self::List { offsets, items } => {
                for bounds in offsets[idxs.start..=idxs.end].windows(2) {
                    out.be((bounds[1] - bounds[0]) as u32);
                    items.put(out, bounds[0] as usize..bounds[1] as usize);
                }
            }
            Self::Object { head, members } => {
                for idx in idxs {
                    framed(out, head, |out| {
                        members.iter().for_each(|member| member.put(out, idx..idx + 1))
                    });
                }
            }
        }
    }
}

/// Appends a byte count, `head`, and the bytes that `write` adds.
fn framed(out: &mut Vec<u8>, head: &[u8], write: impl FnOnce(&mut Vec<u8>)) {
    let start = out.len();
    out.be(0u32);
    out.extend(head);
    write(out);
    let count = (out.len() - start - 4) as u32 | BYTE_COUNT_FLAG;
    overwrite(out, start, count.to_be_bytes());
}
/// Returns the numbers inside any lists of fixed size, and how many bytes one value of `array`
/// takes.
pub(super) fn flattened(array: &Array) -> (&Values, usize) {
    match array {
        Array::Numbers(values) => (values, values.dtype().width()),
        Array::Regular { size, items, .. } => {
            let (values, item_len) = flattened(items);
            (values, size * item_len)
        }
        _ => unreachable!("a leaf holds numbers"),
    }
}

/// Appends the values of `array` at `range`, big-endian.
pub(super) fn put_numbers(out: &mut Vec<u8>, array: &Array, range: Range<usize>) {
    let (values, len) = flattened(array);
    let start = out.len();
    let numbers = &values.bytes()[range.start * len..range.end * len];
    out.resize(start + numbers.len(), 0);
    to_big_endian(numbers, values.dtype().width(), &mut out[start..]);
}

/// Yields the bytes of the strings at `range`.
pub(super) fn texts<'a>(
    offsets: &'a Values,
    bytes: &'a Values,
    range: Range<usize>,
) -> impl Iterator<Item = &'a [u8]> {
    let bounds = offsets.as_slice::<i64>()[range.start..=range.end].windows(2);
    bounds.map(|bounds| &bytes.bytes()[bounds[0] as usize..bounds[1] as usize])
}
