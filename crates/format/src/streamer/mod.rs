//! ROOT's serialisation of C++ objects. A file describes its own classes in streamer records, so
//! no list of class versions is needed to read them.

mod builtin;
mod catalogue;
mod classes;
mod frame;
mod layouts;
mod marks;
mod number_type;
mod object;
mod picture_layouts;
mod reader;
mod standard;
pub(crate) mod vectors;
mod writer;

pub use catalogue::Catalogue;
pub(crate) use classes::{Class, Classes, Element, ElementKind};
pub(crate) use frame::{
    BYTE_COUNT_FLAG, CLASS_FLAG, Frame, NEW_CLASS, REFERENCE_BIAS, TOP_REFERENCE, Tag, read_bits,
    read_tobject,
};
pub(crate) use marks::{Mark, MarkKind, marks_of};
pub(crate) use number_type::NumberType;
pub(crate) use object::{Member, Numbers, Object, ObjectId, Objects, Unread};
pub(crate) use reader::{read_objects, read_objects_at, read_objects_with_places};
pub(crate) use standard::{
    Declaration, Form, declarations_of, form_of, is_picture, is_standard_object,
};
pub(crate) use writer::{ObjectWriter, Reference};
