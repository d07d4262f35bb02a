//! ROOT's serialisation of C++ objects. A file describes its own classes in streamer records, so
//! no list of class versions is needed to read them.

mod builtin;
mod classes;
mod object;
mod reader;

pub(crate) use classes::Classes;
pub(crate) use object::{Member, Numbers, Object, ObjectId, Objects};
pub(crate) use reader::{BYTE_COUNT_FLAG, read_objects};
