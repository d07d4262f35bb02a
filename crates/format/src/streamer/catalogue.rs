//! The streamer records of a file that is being written. Those from other files are copied
//! unparsed.

use serde::{Deserialize, Serialize};
use skirret_column::Type;

use super::classes::Classes;
use super::frame::{Frame, Tag, read_tobject};
use super::writer::ObjectWriter;
use super::{standard, vectors};
use crate::bytes::{Cursor, Put};
use crate::record::Record;
use crate::{Error, Result};

const INFO_VERSION: u16 = 9;

/// A set of streamer records and schema evolution rules, which can be written to any file.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Catalogue {
    classes: Vec<ClassRecord>,
    /// The schema evolution rules.
    rules: Vec<Opaque>,
}

/// The class and the bytes of an object that points to no other, and so can be put anywhere.
type Opaque = (String, Vec<u8>);

/// One `TStreamerInfo`, with its elements still serialised.
#[derive(Clone, Serialize, Deserialize)]
struct ClassRecord {
    name: String,
    version: i32,
    checksum: u32,
    /// The version of this record itself, and the bytes of its `TNamed`.
    head: (u16, Vec<u8>),
    elements: Vec<Opaque>,
}

impl ClassRecord {
    fn new(name: String, version: i32, checksum: u32, elements: Vec<Opaque>) -> Self {
        let mut named = ObjectWriter::new(0);
        named.named(&name, "", 0);
        Self { name, version, checksum, head: (INFO_VERSION, named.finish()), elements }
    }

    /// Whether a file that has this record needs no `other`. Versions up to 1 are those of classes
    /// without one, which their checksums tell apart.
    fn takes_place_of(&self, other: &Self) -> bool {
        (&self.name, self.version) == (&other.name, other.version)
            && (self.checksum == other.checksum || self.version > 1 || self.is_standard())
    }

    /// Whether it is a standard class, whose checksum has changed between releases where its layout
    /// has not.
    fn is_standard(&self) -> bool {
        standard::layout(&self.name).is_some()
    }
}

impl Catalogue {
    pub(crate) fn parse(record: &Record) -> Result<Self> {
        let mut parser = Parser { cursor: Cursor::new(record.bytes()), key_len: record.key_len };
        let mut catalogue = Self::default();
        parser.list(|parser, class, end| {
            match class {
                b"TStreamerInfo" => catalogue.classes.push(parser.class_record()?),
                b"TList" => parser.list(|parser, class, end| {
                    parser.opaque(class, end).map(|rule| catalogue.rules.push(rule))
                })?,
                _ => {}
            }
            parser.cursor.seek(end)
        })?;
        Ok(catalogue)
    }

    /// Returns the name of a class that the two describe differently under one version.
    pub fn conflict_with(&self, other: &Self) -> Option<&str> {
        let clashes = |class: &&ClassRecord| {
            let differs = |other_class: &ClassRecord| {
                class.takes_place_of(other_class)
                    && class.checksum != other_class.checksum
                    && !class.is_standard()
            };
            other.classes.iter().any(differs)
        };
        self.classes.iter().find(clashes).map(|class| &*class.name)
    }

    /// Counts the classes that it describes. The count never falls.
    pub(crate) fn len(&self) -> usize {
        self.classes.len()
    }

    /// Adds the classes and rules of `other` that it lacks.
    pub fn merge(&mut self, other: &Self) {
        other.classes.iter().for_each(|class| _ = self.add(class.clone()));
        for rule in &other.rules {
            if !self.rules.contains(rule) {
                self.rules.push(rule.clone());
            }
        }
    }

    /// Adds a class unless it is described already. Returns whether it was new.
    fn add(&mut self, class: ClassRecord) -> bool {
        let is_new = !self.classes.iter().any(|listed| listed.takes_place_of(&class));
        self.classes.extend(is_new.then_some(class));
        is_new
    }

    /// Describes these standard classes, and those that they depend on.
    pub(crate) fn add_standard(&mut self, names: impl Iterator<Item = &'static str>) {
        for layout in names.filter_map(standard::layout) {
            let name = layout.name;
            let version = i32::from(layout.version);
            if self.classes.iter().any(|listed| listed.name == name && listed.version == version) {
                continue;
            }
            self.add(ClassRecord::new(name.into(), version, layout.checksum, layout.elements()));
            self.add_standard(layout.needs().collect::<Vec<_>>().into_iter());
        }
    }

    /// Describes any of ROOT's vectors that a type holds.
    pub(crate) fn add_vectors(&mut self, ty: &Type) {
        let Type::Record(record) = ty.innermost() else { return };
        let version = vectors::version(record).into();
        self.add(ClassRecord::new(
            vectors::class_name(record),
            version,
            vectors::checksum(record),
            vectors::elements(record),
        ));
        record.fields.iter().for_each(|(_, member)| self.add_vectors(member));
    }

    /// Parses its records into class layouts.
    pub(crate) fn classes(&self) -> Result<Classes> {
        let mut out = ObjectWriter::new(0);
        self.write(&mut out);
        let bytes = out.finish();
        Classes::parse(&Record { payload: 0..bytes.len(), buffer: bytes[..].into(), key_len: 0 })
    }

    pub(crate) fn write(&self, out: &mut ObjectWriter) {
        let write_opaque = |out: &mut ObjectWriter, (class, bytes): &Opaque| {
            out.pointer(class, |out| out.extend(bytes));
        };
        let num_items = self.classes.len() + usize::from(!self.rules.is_empty());
        out.list("", 0..num_items, |out, idx| match self.classes.get(idx) {
            Some(class) => out.pointer("TStreamerInfo", |out| {
                out.framed(class.head.0, |out| {
                    out.extend(&class.head.1);
                    out.be(class.checksum);
                    out.be(class.version);
                    let elements = class.elements.iter();
                    out.pointer("TObjArray", |out| out.object_array(elements, write_opaque));
                });
            }),
            None => {
                out.pointer("TList", |out| {
                    out.list("listOfRules", self.rules.iter(), write_opaque)
                });
            }
        });
    }
}

/// Splits the `StreamerInfo` list into its records, without parsing their elements.
struct Parser<'a> {
    cursor: Cursor<'a>,
    key_len: usize,
}

impl<'a> Parser<'a> {
    /// Reads a pointer's tag, and returns the class of the object that follows and where it ends.
    /// None if it is null.
    fn pointer(&mut self) -> Result<Option<(&'a [u8], usize)>> {
        match Tag::read(&mut self.cursor, self.key_len)? {
            Tag::Null => Ok(None),
            Tag::New { class, frame: Frame { end: Some(end), .. }, .. } => Ok(Some((class, end))),
            _ => Err(Error::unsupported("streamer records that point to each other")),
        }
    }

    /// Reads the start of a `TList` or `TObjArray`, and returns the number of its items.
    fn collection_head(&mut self) -> Result<u32> {
        Frame::read(&mut self.cursor)?;
        read_tobject(&mut self.cursor)?;
        let _name = self.cursor.string_bytes()?;
        self.cursor.be()
    }

    fn list(&mut self, mut item: impl FnMut(&mut Self, &[u8], usize) -> Result<()>) -> Result<()> {
        for _ in 0..self.collection_head()? {
            if let Some((class, end)) = self.pointer()? {
                item(self, class, end)?;
            }
            let _drawing_option = self.cursor.string_bytes()?;
        }
        Ok(())
    }

    fn opaque(&mut self, class: &[u8], end: usize) -> Result<Opaque> {
        let bytes = self.cursor.take(end.wrapping_sub(self.cursor.position()))?;
        Ok((String::from_utf8_lossy(class).into_owned(), bytes.to_vec()))
    }

    fn class_record(&mut self) -> Result<ClassRecord> {
        let info_version = Frame::read(&mut self.cursor)?.version;
        let named = self.cursor.rest();
        Frame::read(&mut self.cursor)?;
        read_tobject(&mut self.cursor)?;
        let name = self.cursor.string()?.into_owned();
        let _title = self.cursor.string_bytes()?;
        let head = (info_version, named[..named.len() - self.cursor.remaining()].to_vec());
        let checksum = self.cursor.be()?;
        let version = self.cursor.be()?;
        let mut elements = Vec::new();
        if self.pointer()?.is_some() {
            let len = self.collection_head()?;
            let _lower_bound = self.cursor.skip(4)?;
            for _ in 0..len {
                if let Some((class, end)) = self.pointer()? {
                    elements.push(self.opaque(class, end)?);
                }
            }
        }
        Ok(ClassRecord { name, version, checksum, head, elements })
    }
}
