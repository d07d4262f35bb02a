//! Finds the relocations of an object by reading it with its file's streamer records.

use std::collections::HashSet;

use super::classes::Classes;
use super::frame::Tag;
use super::object::Unread;
use super::reader::Reader;
use super::relocations::{Relocation, Relocations};
use crate::bytes::Cursor;
use crate::record::Record;

/// The members `fName` and `fTitle` with their values, as far as an object has them.
pub(crate) type Names = Vec<(&'static str, String)>;

/// Finds the relocations of an object in a record, and any name and title that it has.
///
/// None if the streamer records do not account for all its pointers.
pub(crate) fn find_relocations(
    record: &Record,
    Unread { class, bytes, reference }: &Unread,
    classes: &Classes,
) -> Option<(Vec<Relocation>, Names)> {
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
    reader.relocations = Some(Relocations::new(bytes.start, *reference, record.key_len));
    let Some(objects) = reader.read(class).ok().filter(|_| reader.cursor.position() == bytes.end)
    else {
        // Without a pointer to a new object, the bytes are the same anywhere.
        return pointers.next().is_none().then(Default::default);
    };
    let relocations = reader.relocations?.collected;
    let accounted_for: HashSet<usize> =
        relocations.iter().map(|relocation| bytes.start + relocation.at).collect();
    let name = |member| Some((member, objects.top().text(member).ok()?.into_owned()));
    let names = ["fName", "fTitle"].into_iter().filter_map(name).collect();
    pointers.all(|at| accounted_for.contains(&at)).then_some((relocations, names))
}
