//! Serialises strings, `std::vector`s and ROOT's vectors, as the entries of a branch that is not split.

use std::ops::Range;

use skirret_column::{Array, Type, Values};

use super::basket_buffer::{put_numbers, texts};
use crate::bytes::Put;
use crate::record::overwrite;
use crate::streamer::{BYTE_COUNT_FLAG, vectors};

const VECTOR_VERSION: u16 = 10;
/// That of a class without a version: a zero and the checksum.
const UNVERSIONED_HEAD_LEN: usize = 6;

/// An array, with what is the same for each of its values worked out.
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

    /// At the top of an entry a list has a frame, and an object has one only if it streams itself.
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

/// Puts their length before `head` and the bytes that `write` adds.
fn framed(out: &mut Vec<u8>, head: &[u8], write: impl FnOnce(&mut Vec<u8>)) {
    let start = out.len();
    out.be(0u32);
    out.extend(head);
    write(out);
    let count = (out.len() - start - 4) as u32 | BYTE_COUNT_FLAG;
    overwrite(out, start, count.to_be_bytes());
}
