//! ROOT's serialisation of C++ objects. A file describes its own classes in streamer records, so
//! no list of class versions is needed to read them.

mod builtin;
mod catalogue;
mod classes;
mod elements;
mod find_relocations;
mod frame;
mod info;
mod layouts;
mod number_type;
mod object;
mod picture_layouts;
mod reader;
mod relocations;
mod standard;
pub(crate) mod vectors;
mod writer;

pub use catalogue::Catalogue;
pub(crate) use classes::{Class, Classes, Element, ElementKind, shape_of};
pub(crate) use find_relocations::{Names, find_relocations};
pub(crate) use frame::{
    BYTE_COUNT_FLAG, Frame, NEW_CLASS, TOP_REFERENCE, Tag, read_bits, read_tobject,
    refers_to_positions,
};
pub(crate) use number_type::NumberType;
pub(crate) use object::{Member, Numbers, Object, ObjectId, Objects, Unread};
pub(crate) use reader::{read_objects, read_objects_at, read_objects_with_positions};
pub(crate) use relocations::{Relocation, RelocationKind};
pub(crate) use standard::{
    Declaration, Form, declarations_of, form_of, is_picture, is_standard_object,
};
pub(crate) use writer::{ObjectWriter, Reference};
