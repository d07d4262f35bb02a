//! Serialises the objects of one record.

use std::collections::{BTreeSet, HashMap};
use std::ops::{Deref, DerefMut};

use super::frame::{BYTE_COUNT_FLAG, CLASS_FLAG, NEW_CLASS, REFERENCE_BIAS, TOP_REFERENCE};
use super::layouts::Layout;
use super::standard;
use crate::bytes::{Put, Scalar, overwrite};

/// The value by which a pointer refers to an object that was written before.
#[derive(Clone, Copy)]
pub(crate) struct Reference(u32);

/// Serialises the objects of one record. It dereferences to its bytes, which take plain numbers and
/// strings.
pub(crate) struct ObjectWriter {
    bytes: Vec<u8>,
    key_len: usize,
    class_tags: HashMap<String, u32>,
    standard_classes: BTreeSet<&'static str>,
    /// The object that was started last.
    pub latest: Reference,
}

impl ObjectWriter {
    pub(crate) fn new(key_len: usize) -> Self {
        let class_tags = HashMap::new();
        let standard_classes = BTreeSet::new();
        Self {
            bytes: Vec::new(),
            key_len,
            class_tags,
            standard_classes,
            latest: Reference(TOP_REFERENCE as u32),
        }
    }

    /// Yields the standard classes that were written, which the file must describe.
    pub(crate) fn standard_classes(&self) -> impl Iterator<Item = &'static str> {
        self.standard_classes.iter().copied()
    }

    pub(crate) fn finish(self) -> Vec<u8> {
        self.bytes
    }

    /// Writes a byte count, and then the bytes that `write` adds.
    fn counted(&mut self, write: impl FnOnce(&mut Self)) {
        let start = self.start_count();
        write(self);
        self.end_count(start);
    }

    /// Leaves room for a byte count, and returns its position.
    pub(crate) fn start_count(&mut self) -> usize {
        self.be(0u32);
        self.len() - 4
    }

    /// Fills in the byte count at `start`, for all that was written since.
    pub(crate) fn end_count(&mut self, start: usize) {
        let count = (self.len() - start - 4) as u32 | BYTE_COUNT_FLAG;
        overwrite(self, start, count.to_be_bytes());
    }

    /// Writes a byte count and `version`, and then the bytes that `write` adds.
    pub(crate) fn framed(&mut self, version: u16, write: impl FnOnce(&mut Self)) {
        self.counted(|out| {
            out.be(version);
            write(out);
        });
    }

    /// Frames the members of a [`standard`] class, which `write` adds.
    pub(crate) fn members(&mut self, class: &str, write: impl FnOnce(&mut Self)) {
        let Layout { name, version, .. } = standard::layout(class).expect("it is a standard class");
        self.standard_classes.insert(name);
        self.framed(*version, write);
    }

    /// Makes the file describe `class`, if it is a standard one.
    pub(crate) fn needs_description_of(&mut self, class: &str) {
        self.standard_classes.extend(standard::layout(class).map(|layout| layout.name));
    }

    /// Writes a `TIOFeatures`. The class has no version, so its checksum follows in place of one.
    pub(crate) fn io_features(&mut self, bits: u8) {
        let layout = standard::layout("ROOT::TIOFeatures").expect("it is a standard class");
        self.framed(0, |out| {
            out.be(layout.checksum);
            out.push(bits);
        });
    }

    /// Returns the reference that an object gets if its [pointer](Self::pointer) is written next.
    pub(crate) fn next_reference(&self) -> Reference {
        Reference((self.key_len + self.len() + REFERENCE_BIAS) as u32)
    }

    /// Writes a pointer to a new object, which `write` adds.
    pub(crate) fn pointer(&mut self, class: &str, write: impl FnOnce(&mut Self)) {
        self.latest = self.next_reference();
        self.counted(|out| {
            out.class_tag(class);
            write(out);
        });
    }

    /// Writes the name of a class the first time, and a reference to that afterwards.
    pub(crate) fn class_tag(&mut self, class: &str) {
        if let Some(&tag) = self.class_tags.get(class) {
            self.be(tag | CLASS_FLAG);
        } else {
            self.class_tags.insert(class.into(), self.next_reference().0);
            self.be(NEW_CLASS);
            self.extend(class.bytes().chain([0]));
        }
    }

    /// Writes a pointer to an object that was written before.
    pub(crate) fn earlier(&mut self, reference: Reference) {
        self.be(reference.0);
    }

    pub(crate) fn null(&mut self) {
        self.be(0u32);
    }

    pub(crate) fn numbers<T: Scalar>(&mut self, numbers: impl IntoIterator<Item = T>) {
        numbers.into_iter().for_each(|number| self.be(number));
    }

    /// Writes a member `T *x; //[n]`.
    pub(crate) fn counted_array<T: Scalar>(&mut self, numbers: impl ExactSizeIterator<Item = T>) {
        self.push(u8::from(numbers.len() > 0));
        self.numbers(numbers);
    }

    pub(crate) fn tobject(&mut self, id: u32, bits: u32) {
        self.be(1u16);
        self.numbers([id, bits]);
    }

    pub(crate) fn named(&mut self, name: &str, title: &str, bits: u32) {
        self.members("TNamed", |out| {
            out.tobject(0, bits);
            out.string(name);
            out.string(title);
        });
    }

    pub(crate) fn object_array<T>(
        &mut self,
        items: impl ExactSizeIterator<Item = T>,
        mut write: impl FnMut(&mut Self, T),
    ) {
        self.members("TObjArray", |out| {
            out.tobject(0, 0);
            out.string("");
            out.numbers([items.len() as u32, 0]);
            items.for_each(|item| write(out, item));
        });
    }

    pub(crate) fn list<T>(
        &mut self,
        name: &str,
        items: impl ExactSizeIterator<Item = T>,
        mut write: impl FnMut(&mut Self, T),
    ) {
        self.members("TList", |out| {
            out.tobject(0, 0);
            out.string(name);
            out.be(items.len() as u32);
            for item in items {
                write(out, item);
                out.string("");
            }
        });
    }

    /// Writes ROOT's default line, fill and marker attributes.
    pub(crate) fn attributes(&mut self) {
        self.members("TAttLine", |out| out.numbers([602i16, 1, 1]));
        self.fill_attributes();
        self.members("TAttMarker", |out| {
            out.numbers([1i16, 1]);
            out.be(1f32);
        });
    }

    pub(crate) fn fill_attributes(&mut self) {
        self.members("TAttFill", |out| out.numbers([0i16, 1001]));
    }
}

impl Deref for ObjectWriter {
    type Target = Vec<u8>;

    fn deref(&self) -> &Vec<u8> {
        &self.bytes
    }
}

impl DerefMut for ObjectWriter {
    fn deref_mut(&mut self) -> &mut Vec<u8> {
        &mut self.bytes
    }
}
