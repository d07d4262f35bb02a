//! Reads the objects of a record by the layouts of their classes.

use skirret_column::DType;

use super::classes::{Class, Classes, Element, ElementKind};
use super::frame::{Frame, Tag};
use super::number_type::NumberType;
use super::object::{Member, Numbers, Object, ObjectId, Objects, Unread};
use super::relocations::Relocations;
use crate::bytes::Cursor;
use crate::columnar::Packing;
use crate::error::ensure;
use crate::record::Record;
use crate::{Error, Result};

/// The limit on nesting. Each level of sub-branches takes three, and real trees have fewer than ten
/// levels.
const MAX_DEPTH: usize = 200;
/// How many extra members to reserve for base classes, which spares most objects a second
/// allocation.
const USUALLY_INHERITED: usize = 3;

/// Reads the object of class `class` in `record`, following pointers to the classes that are wanted.
pub(crate) fn read_objects<'a>(
    record: &'a Record,
    class: &'a str,
    classes: &'a Classes,
    is_wanted: &dyn Fn(&str) -> bool,
) -> Result<Objects<'a>> {
    Reader::new(record, classes, is_wanted).read(class)
}

/// Like [`read_objects`], for an object inside the record that an earlier read has skipped.
pub(crate) fn read_objects_at<'a>(
    record: &'a Record,
    unread: &Unread<'a>,
    classes: &'a Classes,
    is_wanted: &dyn Fn(&str) -> bool,
) -> Result<Objects<'a>> {
    let mut reader = Reader::new(record, classes, is_wanted);
    reader.cursor.seek(unread.bytes.start)?;
    reader.read(unread.class)
}

/// Like [`read_objects`], but also notes where each number is, so that the record can be edited.
pub(crate) fn read_objects_with_positions<'a>(
    record: &'a Record,
    class: &'a str,
    classes: &'a Classes,
    is_wanted: &dyn Fn(&str) -> bool,
) -> Result<Objects<'a>> {
    Reader { notes_positions: true, ..Reader::new(record, classes, is_wanted) }.read(class)
}

/// The state of deserialising one record.
pub(super) struct Reader<'a, 'b> {
    pub cursor: Cursor<'a>,
    key_len: usize,
    classes: &'a Classes,
    is_wanted: &'b dyn Fn(&str) -> bool,
    notes_positions: bool,
    objects: Vec<Object<'a>>,
    /// The objects read through pointers so far, with their references, which ascend.
    pointees: Vec<(usize, ObjectId)>,
    depth: usize,
    /// Collects the positions of tags and byte counts, if it is set.
    pub relocations: Option<Relocations>,
}

impl<'a, 'b> Reader<'a, 'b> {
    pub(super) fn new(
        record: &'a Record,
        classes: &'a Classes,
        is_wanted: &'b dyn Fn(&str) -> bool,
    ) -> Self {
        Self {
            cursor: Cursor::new(record.bytes()),
            key_len: record.key_len,
            classes,
            is_wanted,
            notes_positions: false,
            objects: Vec::new(),
            pointees: Vec::new(),
            depth: 0,
            relocations: None,
        }
    }

    pub(super) fn read(&mut self, class: &'a str) -> Result<Objects<'a>> {
        self.object(class)?;
        Ok(Objects(std::mem::take(&mut self.objects)))
    }

    fn object(&mut self, class: &'a str) -> Result<Member<'a>> {
        // The id is taken first, so that the object's members can point back to it.
        let id = ObjectId(self.objects.len());
        self.objects.push(Object::default());
        let mut object = Object { class, ..Object::default() };
        self.members(class, &mut object)?;
        self.objects[id.0] = object;
        Ok(Member::Object(id))
    }

    /// Reads into `object` the members that `class` writes, which is its own class or a base.
    pub(super) fn members(&mut self, class: &'a str, object: &mut Object<'a>) -> Result<()> {
        ensure!(self.depth < MAX_DEPTH, "objects nest more than {MAX_DEPTH} deep");
        self.depth += 1;
        if !self.builtin(class, object)? {
            self.described(class, object)?;
        }
        self.depth -= 1;
        Ok(())
    }

    /// Reads the members of a class by its streamer record, or skips them if the file has none.
    fn described(&mut self, name: &str, object: &mut Object<'a>) -> Result<()> {
        let frame = self.frame()?;
        if name == object.class {
            object.version = frame.version;
        }
        let Some(class) = self.layout(name, &frame)? else {
            if name.starts_with("TLeaf") {
                self.undescribed_leaf(name, object)?;
            }
            ensure!(self.relocations.is_none(), "no layout is given for {name}");
            // Whoever needs one of its members will find it missing, and say so.
            return frame.skip_rest(&mut self.cursor).map_err(|_| {
                Error::corrupt(format_args!(
                    "no layout is given for version {} of {name}",
                    frame.version
                ))
            });
        };
        if object.members.is_empty() {
            object.members.reserve(class.elements.len() + USUALLY_INHERITED);
        }
        for element in &class.elements {
            self.element(element, object)?;
        }
        frame.check_end(&self.cursor, name)
    }

    /// Looks up a class by the frame's version, or by the checksum that follows a version of zero.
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
        let len =
            element.shape.iter().fold(1, |len: usize, &size| len.saturating_mul(size as usize));
        let member = match (&element.kind, element.shape.is_empty()) {
            (ElementKind::Absent, _) => return Ok(()),
            (ElementKind::Base { .. }, _) => return self.members(&element.name, object),
            (ElementKind::Number(number), is_one) => match number.packing {
                Packing::BigEndian(dtype) if is_one => {
                    if self.notes_positions {
                        let bytes = self.cursor.clone().skip(dtype.width())?;
                        object.positions.push((&element.name, Numbers { dtype, bytes }));
                    }
                    Member::number(&mut self.cursor, dtype)?
                }
                Packing::BigEndian(dtype) => self.numbers(dtype, len)?,
                _ => {
                    self.cursor.skip(len.saturating_mul(number.width())).map(|_| Member::Skipped)?
                }
            },
            (
                ElementKind::CountedArray(
                    NumberType { packing: Packing::BigEndian(dtype), .. },
                    counter,
                ),
                true,
            ) => {
                let is_there = self.cursor.be::<u8>()? != 0;
                self.numbers(*dtype, if is_there { object.unsigned(counter)? as usize } else { 0 })?
            }
            (ElementKind::String, true) => Member::Text(self.cursor.string_bytes()?),
            (ElementKind::Object, true) => self.object(&element.type_name)?,
            (ElementKind::Pointer, true) => self.pointer()?,
            (ElementKind::CountedObjects(counter), true)
                if (self.is_wanted)(element.type_name.trim_end_matches('*')) =>
            {
                self.counted_objects(
                    element.type_name.trim_end_matches('*'),
                    object.unsigned(counter)?,
                )?
            }
            (ElementKind::Container, true) if element.type_name == "vector<TObject*>" => {
                self.vector_of_pointers()?
            }
            (ElementKind::Container | ElementKind::CountedObjects(_) | ElementKind::Framed, _) => {
                let frame = self.frame()?;
                let start = self.cursor.position();
                if self.relocations.is_some() && element.type_name.contains('*') {
                    // Only a plain sequence of pointers can be followed.
                    (0..self.cursor.be::<u32>()?).try_for_each(|_| self.pointer().map(drop))?;
                    frame.check_end(&self.cursor, &element.type_name)?;
                }
                frame.skip_rest(&mut self.cursor)?;
                Member::Framed(start..self.cursor.position())
            }
            _ => {
                let class = object.class;
                let Element { name, type_name, .. } = element;
                return Err(Error::unsupported(format_args!("{type_name} {name} in {class}")));
            }
        };
        object.members.push((&element.name, member));
        Ok(())
    }

    /// Reads `count` objects of `class`, and returns them as one collection.
    fn counted_objects(&mut self, class: &'a str, count: u64) -> Result<Member<'a>> {
        let frame = self.frame()?;
        let items = (0..count).map(|_| self.object(class)).collect::<Result<_>>()?;
        frame.check_end(&self.cursor, class)?;
        self.objects.push(Object { class, items, ..Object::default() });
        Ok(Member::Object(ObjectId(self.objects.len() - 1)))
    }

    /// Reads a `vector<TObject*>`, and returns it as a `TObjArray`.
    fn vector_of_pointers(&mut self) -> Result<Member<'a>> {
        let frame = self.frame()?;
        let items = (0..self.cursor.be::<u32>()?).map(|_| self.pointer()).collect::<Result<_>>()?;
        frame.check_end(&self.cursor, "a vector of pointers")?;
        self.objects.push(Object { class: "TObjArray", items, ..Object::default() });
        Ok(Member::Object(ObjectId(self.objects.len() - 1)))
    }

    pub(super) fn numbers(&mut self, dtype: DType, len: usize) -> Result<Member<'a>> {
        let bytes = self.cursor.skip(len.saturating_mul(dtype.width()))?;
        Ok(Member::Numbers(Numbers { dtype, bytes }))
    }

    pub(super) fn pointer(&mut self) -> Result<Member<'a>> {
        let start = self.cursor.position();
        let tag = Tag::read(&mut self.cursor, self.key_len)?;
        if let Some(relocations) = &mut self.relocations {
            relocations.note_tag(start..self.cursor.position(), &tag)?;
        }
        let (class, reference, frame) = match tag {
            Tag::Null => return Ok(Member::Null),
            Tag::Earlier(reference) => {
                let pointee_idx =
                    self.pointees.binary_search_by_key(&reference, |&(earlier, _)| earlier);
                return Ok(
                    pointee_idx.map_or(Member::Skipped, |idx| Member::Object(self.pointees[idx].1))
                );
            }
            Tag::New { class, reference, frame } => (class, reference, frame),
        };
        let class =
            str::from_utf8(class).map_err(|_| Error::corrupt("a class name is not text"))?;
        if frame.end.is_some() && !(self.is_wanted)(class) {
            let start = self.cursor.position();
            frame.skip_rest(&mut self.cursor)?;
            return Ok(Member::Unread(Unread {
                class,
                bytes: start..self.cursor.position(),
                reference,
            }));
        }
        self.pointees.push((reference, ObjectId(self.objects.len())));
        let object = self.object(class)?;
        frame.check_end(&self.cursor, class)?;
        Ok(object)
    }

    pub(super) fn frame(&mut self) -> Result<Frame> {
        let start = self.cursor.position();
        let frame = Frame::read(&mut self.cursor)?;
        if let Some((relocations, end)) = self.relocations.as_mut().zip(frame.end) {
            relocations.note_count(start, end);
        }
        Ok(frame)
    }
}
