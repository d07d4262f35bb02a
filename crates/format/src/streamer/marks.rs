//! Finds the places in an object's bytes that must change when it moves to another record.

use std::collections::HashSet;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::reader::Reader;
use super::{Classes, REFERENCE_BIAS, Tag, Unread};
use crate::bytes::Cursor;
use crate::key::Record;
use crate::{Error, Result};

/// Its positions count from the start of the object.
#[derive(Serialize, Deserialize)]
pub(crate) struct Mark {
    pub at: usize,
    pub kind: MarkKind,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum MarkKind {
    /// The byte count of something that lasts until `end`.
    Count { end: usize },
    /// A pointer to a new object: its byte count, and the tag of its class.
    New { class: String, members_at: usize, end: usize },
    /// A pointer to the object whose mark is at `target`. None if that lies outside.
    Earlier { target: Option<usize> },
    /// A pointer to the object itself.
    Itself,
}

/// Collects marks while an object is read.
pub(super) struct Marks {
    /// Where the object starts in its record.
    start: usize,
    /// What pointers call the object.
    own_reference: usize,
    key_len: usize,
    found: Vec<Mark>,
}

impl Marks {
    pub(super) fn note_count(&mut self, at: usize, end: usize) {
        self.found
            .push(Mark { at: at - self.start, kind: MarkKind::Count { end: end - self.start } });
    }

    pub(super) fn note_tag(&mut self, bytes: Range<usize>, tag: &Tag) -> Result<()> {
        let kind = match tag {
            Tag::Null => return Ok(()),
            Tag::Earlier(reference) if *reference == self.own_reference => MarkKind::Itself,
            Tag::Earlier(reference) => MarkKind::Earlier {
                target: reference.checked_sub(self.key_len + REFERENCE_BIAS + self.start),
            },
            Tag::New { class, frame, .. } => MarkKind::New {
                class: String::from_utf8_lossy(class).into(),
                members_at: bytes.end - self.start,
                end: frame.end.ok_or(Error::unsupported("a pointer without a length"))?
                    - self.start,
            },
        };
        self.found.push(Mark { at: bytes.start - self.start, kind });
        Ok(())
    }
}

type Names = Vec<(&'static str, String)>;

/// The marks of an object in a record, and any name and title of it.
///
/// None if the streamer records do not account for all its pointers.
pub(crate) fn marks_of(
    record: &Record,
    Unread { class, bytes, reference }: &Unread,
    classes: &Classes,
) -> Option<(Vec<Mark>, Names)> {
    let is_new_object = |&at: &usize| {
        let mut cursor = Cursor::new(record.bytes());
        let tag = cursor.seek(at).and_then(|()| Tag::read(&mut cursor, record.key_len));
        matches!(tag, Ok(Tag::New { class, frame, .. })
            if frame.end.is_some_and(|end| end <= bytes.end) && class.first().is_some_and(u8::is_ascii_alphabetic))
    };
    // A tag has its top bit set, after a byte count. That rules out nearly all other bytes.
    let may_be_tag =
        |at: &usize| matches!(record.bytes()[*at..], [0x40..0x80, _, _, _, 0x80..=0xff, ..]);
    let mut pointers = bytes.clone().filter(may_be_tag).filter(is_new_object);

    let mut reader = Reader::new(record, classes, &|_| true);
    reader.cursor.seek(bytes.start).ok()?;
    reader.marks = Some(Marks {
        start: bytes.start,
        own_reference: *reference,
        key_len: record.key_len,
        found: Vec::new(),
    });
    let Some(objects) = reader.read(class).ok().filter(|_| reader.cursor.position() == bytes.end)
    else {
        // Without a pointer to a new object, the bytes are the same anywhere.
        return pointers.next().is_none().then(Default::default);
    };
    let marks = reader.marks?.found;
    let marked: HashSet<usize> = marks.iter().map(|mark| bytes.start + mark.at).collect();
    let name = |member| Some((member, objects.top().text(member).ok()?.into_owned()));
    let names = ["fName", "fTitle"].into_iter().filter_map(name).collect();
    pointers.all(|at| marked.contains(&at)).then_some((marks, names))
}
