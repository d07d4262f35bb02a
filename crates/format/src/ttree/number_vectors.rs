//! Takes apart a basket of `std::vector`s of numbers, which is what most of ATLAS's branches hold.
//!
//! It is fast because the basket's table gives each length, so no entry waits for the one before
//! it. It is right because each entry's header must say the same. If one does not, the
//! [general decoder](super::decoder) gets the basket.

use skirret_column::{Appender, Buffer, vectorized};

use super::item::{Decoder, Item, MEMBER_WISE};
use crate::columnar::{Array, Spacing};
use crate::streamer::BYTE_COUNT_FLAG;

/// An entry starts with four bytes that count those after them, two of a version, and four of a length.
const HEADER_LEN: u32 = 10;

/// Returns the arrays of lengths and of numbers. None if the general decoder must take the basket.
///
/// `starts` must ascend from zero to the length of `data`.
pub(super) fn decode(decoder: &Decoder, data: &[u8], starts: &[u32]) -> Option<Vec<Array>> {
    let Item::Container { is_framed_as_member: true, lengths: 0, items } = &decoder.entry else {
        return None;
    };
    let (&Item::Number { array: 1, width }, &[length_packing, number_packing]) =
        (&**items, &decoder.packings[..])
    else {
        return None;
    };
    let mut lengths = Buffer::<u32>::scratch(starts.len() - 1);
    let mut numbers = Appender::with_capacity(data.len());
    for (length, (&start, &end)) in lengths.iter_mut().zip(starts.iter().zip(&starts[1..])) {
        let (header, rest) =
            data[start as usize..].split_first_chunk::<{ HEADER_LEN as usize }>()?;
        let [a, b, c, d, version @ .., e, f, g, h] = *header;
        let num_bytes = (end - start).checked_sub(HEADER_LEN)? as usize;
        *length = u32::from_be_bytes([e, f, g, h]);
        let fits = u32::from_be_bytes([a, b, c, d]).wrapping_sub(BYTE_COUNT_FLAG)
            == end - start - 4
            && u16::from_be_bytes(version) & MEMBER_WISE == 0
            && *length as usize * width == num_bytes;
        if !fits {
            return None;
        }
        numbers.push_start_of(rest, num_bytes);
    }
    let entries = || (0..starts.len() as u32).zip(starts);
    let array = |buffer: Buffer<u8>, packing, starts| Array {
        spacing: Spacing::Starts(starts),
        ..Array::whole(buffer, packing)
    };
    let length_starts = vectorized!(Buffer::collect(entries().map(|(idx, _)| 4 * idx)));
    let number_starts =
        vectorized!(Buffer::collect(entries().map(|(idx, start)| start - HEADER_LEN * idx)));
    Some(vec![
        array(lengths.into_bytes(), length_packing, length_starts),
        array(numbers.finish(), number_packing, number_starts),
    ])
}
