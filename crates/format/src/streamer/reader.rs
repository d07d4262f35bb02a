//! Reads the objects of a record by the layouts of their classes.

use std::collections::HashMap;

use skirret_column::DType;

use super::classes::{Class, Element, ElementKind};
use super::{Classes, Member, Numbers, Object, ObjectId, Objects};
use crate::bytes::Cursor;
use crate::error::ensure;
use crate::key::Record;
use crate::{Error, Result};

/// Marks the word that gives an object's length in bytes.
pub(crate) const BYTE_COUNT_FLAG: u32 = 0x4000_0000;
const CLASS_FLAG: u32 = 0x8000_0000;
const NEW_CLASS: u32 = u32::MAX;
/// References are positions in the record plus this, so that zero can mean null.
const REFERENCE_BIAS: usize = 2;
/// Each level of sub-branches takes three; real trees have fewer than ten levels.
const MAX_DEPTH: usize = 200;

/// Reads the object of class `class` in `record`, following pointers to the classes that are wanted.
pub(crate) fn read_objects<'a>(
    record: &'a Record,
    class: &'a str,
    classes: &'a Classes,
    is_wanted: &dyn Fn(&str) -> bool,
) -> Result<Objects<'a>> {
    let mut reader = Reader {
        cursor: Cursor::new(record.bytes()),
        reference_origin: record.key_len + REFERENCE_BIAS,
        classes,
        is_wanted,
        objects: Vec::new(),
        id_by_reference: HashMap::new(),
        depth: 0,
    };
    reader.object(class)?;
    Ok(Objects(reader.objects))
}

pub(super) struct Reader<'a, 'b> {
    pub cursor: Cursor<'a>,
    reference_origin: usize,
    classes: &'a Classes,
    is_wanted: &'b dyn Fn(&str) -> bool,
    objects: Vec<Object<'a>>,
    id_by_reference: HashMap<usize, ObjectId>,
    depth: usize,
}

/// What precedes the members of a class.
pub(super) struct Frame {
    pub version: u16,
    /// Where the object ends. Some writers do not say.
    end: Option<usize>,
}

impl<'a> Reader<'a, '_> {
    fn object(&mut self, class: &'a str) -> Result<Member<'a>> {
        // The id is taken first, so that the object's members can point back to it.
        let id = ObjectId(self.objects.len());
        self.objects.push(Object::default());
        let mut object = Object { class, ..Object::default() };
        self.members(class, &mut object)?;
        self.objects[id.0] = object;
        Ok(Member::Object(id))
    }

    /// Adds to `object` the members that `class`, its own or one of its bases, writes.
    pub(super) fn members(&mut self, class: &'a str, object: &mut Object<'a>) -> Result<()> {
        ensure!(self.depth < MAX_DEPTH, "objects nest more than {MAX_DEPTH} deep");
        self.depth += 1;
        if !self.builtin(class, object)? {
            self.described(class, object)?;
        }
        self.depth -= 1;
        Ok(())
    }

    fn described(&mut self, name: &str, object: &mut Object<'a>) -> Result<()> {
        let frame = self.frame()?;
        let Some(class) = self.layout(name, &frame)? else {
            // Whoever needs one of its members will find it missing, and say so.
            return self.skip_rest(&frame).map_err(|_| {
                Error::corrupt(format_args!(
                    "no layout is given for version {} of {name}",
                    frame.version
                ))
            });
        };
        object.members.reserve(class.elements.len());
        for element in &class.elements {
            self.element(element, object)?;
        }
        self.check_end(name, &frame)
    }

    fn layout(&mut self, name: &str, frame: &Frame) -> Result<Option<&'a Class>> {
        let by_version = self.classes.by_version(name, frame.version);
        let has_checksum = frame.version == 0
            && by_version.is_none()
            && frame.end.is_some_and(|end| self.cursor.position() + 4 <= end);
        Ok(if has_checksum {
            self.classes.by_checksum(name, self.cursor.be()?)
        } else {
            by_version
        })
    }

    fn element(&mut self, element: &'a Element, object: &mut Object<'a>) -> Result<()> {
        let member = match &element.kind {
            ElementKind::Base => return self.members(&element.name, object),
            ElementKind::Number(dtype) => Member::number(&mut self.cursor, *dtype)?,
            ElementKind::FixedArray(dtype, len) => self.numbers(*dtype, *len)?,
            ElementKind::CountedArray(dtype, counter) => match self.cursor.be::<u8>()? {
                0 => self.numbers(*dtype, 0)?,
                _ => self.numbers(*dtype, object.unsigned(counter)? as usize)?,
            },
            ElementKind::String => Member::Text(self.cursor.string_bytes()?),
            ElementKind::Object => self.object(&element.type_name)?,
            ElementKind::Pointer => self.pointer()?,
            ElementKind::Framed => {
                let frame = self.frame()?;
                self.skip_rest(&frame)?;
                Member::Skipped
            }
            ElementKind::Unknown => {
                let (class, Element { name, type_name, .. }) = (object.class, element);
                return Err(Error::unsupported(format_args!("{type_name} {name} in {class}")));
            }
        };
        object.members.push((&element.name, member));
        Ok(())
    }

    pub(super) fn numbers(&mut self, dtype: DType, len: usize) -> Result<Member<'a>> {
        let bytes = self.cursor.skip(len.saturating_mul(dtype.width()))?;
        Ok(Member::Numbers(Numbers { dtype, bytes }))
    }

    pub(super) fn pointer(&mut self) -> Result<Member<'a>> {
        let reference = self.cursor.position() + self.reference_origin;
        let frame = Frame { version: 0, end: self.byte_count() };
        let class = match self.cursor.be::<u32>()? {
            0 => return Ok(Member::Null),
            NEW_CLASS => self.cursor.c_string()?,
            tag if tag & CLASS_FLAG != 0 => self.class_name_at((tag & !CLASS_FLAG) as usize)?,
            earlier => {
                let id = self.id_by_reference.get(&(earlier as usize));
                return Ok(id.map_or(Member::Skipped, |id| Member::Object(*id)));
            }
        };
        let class =
            str::from_utf8(class).map_err(|_| Error::corrupt("a class name is not text"))?;
        if frame.end.is_some() && !(self.is_wanted)(class) {
            self.skip_rest(&frame)?;
            return Ok(Member::Skipped);
        }
        self.id_by_reference.insert(reference, ObjectId(self.objects.len()));
        let object = self.object(class)?;
        self.check_end(class, &frame)?;
        Ok(object)
    }

    /// Looks the name up in the record itself, since it may be inside an object that was skipped.
    fn class_name_at(&self, reference: usize) -> Result<&'a [u8]> {
        let mut cursor = self.cursor.clone();
        cursor.seek(reference.wrapping_sub(self.reference_origin))?;
        ensure!(cursor.be::<u32>()? == NEW_CLASS, "an object refers to a class that is not there");
        cursor.c_string()
    }

    fn byte_count(&mut self) -> Option<usize> {
        let mut ahead = self.cursor.clone();
        let word = ahead.be::<u32>().ok()?;
        (word & (CLASS_FLAG | BYTE_COUNT_FLAG) == BYTE_COUNT_FLAG).then(|| {
            self.cursor = ahead;
            self.cursor.position() + (word & !BYTE_COUNT_FLAG) as usize
        })
    }

    pub(super) fn frame(&mut self) -> Result<Frame> {
        Ok(Frame { end: self.byte_count(), version: self.cursor.be()? })
    }

    pub(super) fn skip_rest(&mut self, frame: &Frame) -> Result<()> {
        match frame.end {
            Some(end) if end >= self.cursor.position() => self.cursor.seek(end),
            _ => Err(Error::corrupt("an object does not say where it ends")),
        }
    }

    pub(super) fn check_end(&self, class: &str, frame: &Frame) -> Result<()> {
        let position = self.cursor.position();
        ensure!(frame.end.is_none_or(|end| end == position), "a {class} is not as long as it says");
        Ok(())
    }
}
