//! Relocations: the positions in an object's bytes that must change when it moves to another
//! record.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::frame::{REFERENCE_BIAS, Tag};
use crate::{Error, Result};

/// A byte count or a pointer in a serialised object. Positions count from the start of the object.
#[derive(Serialize, Deserialize)]
pub(crate) struct Relocation {
    pub at: usize,
    pub kind: RelocationKind,
}

/// What is at the position of a [`Relocation`].
#[derive(Serialize, Deserialize)]
pub(crate) enum RelocationKind {
    /// The byte count of something that lasts until `end`.
    Count { end: usize },
    /// A pointer to a new object: its byte count, and the tag of its class.
    New { class: String, members_at: usize, end: usize },
    /// A pointer to the object whose relocation is at `target`. None if that lies outside.
    Earlier { target: Option<usize> },
    /// A pointer to the object itself.
    Itself,
}

/// Collects the relocations of an object while it is read.
pub(super) struct Relocations {
    /// Where the object starts in its record.
    start: usize,
    /// The reference by which pointers name the object.
    own_reference: usize,
    key_len: usize,
    pub collected: Vec<Relocation>,
}

impl Relocations {
    pub(super) fn new(start: usize, own_reference: usize, key_len: usize) -> Self {
        Self { start, own_reference, key_len, collected: Vec::new() }
    }

    pub(super) fn note_count(&mut self, at: usize, end: usize) {
        self.collected.push(Relocation {
            at: at - self.start,
            kind: RelocationKind::Count { end: end - self.start },
        });
    }

    pub(super) fn note_tag(&mut self, bytes: Range<usize>, tag: &Tag) -> Result<()> {
        let kind = match tag {
            Tag::Null => return Ok(()),
            Tag::Earlier(reference) if *reference == self.own_reference => RelocationKind::Itself,
            Tag::Earlier(reference) => RelocationKind::Earlier {
                target: reference.checked_sub(self.key_len + REFERENCE_BIAS + self.start),
            },
            Tag::New { class, frame, .. } => RelocationKind::New {
                class: String::from_utf8_lossy(class).into(),
                members_at: bytes.end - self.start,
                end: frame.end.ok_or(Error::unsupported("a pointer without a length"))?
                    - self.start,
            },
        };
        self.collected.push(Relocation { at: bytes.start - self.start, kind });
        Ok(())
    }
}
