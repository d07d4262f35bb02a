//! Sequences of values in postcard's encoding, the wire and cache format of partials.

use std::mem;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) fn append_to(bytes: &mut Vec<u8>, value: &impl Serialize) {
    *bytes = postcard::to_extend(value, mem::take(bytes)).expect("it is plain data");
}

/// Decodes a value from the start of `bytes`, and advances past it. None if it is malformed.
pub(crate) fn take_from<T: DeserializeOwned>(bytes: &mut &[u8]) -> Option<T> {
    let (value, rest) = postcard::take_from_bytes(bytes).ok()?;
    *bytes = rest;
    Some(value)
}
