//! How ROOT's [vectors](skirret_column::vector_class) are described and framed in a file.

use skirret_column::{Record, Type};

use super::elements::{Element, number_code, write_base};
use super::standard;
use super::writer::ObjectWriter;
use crate::bytes::Put;

/// The version that stands for none. GenVector's classes have it, and their objects start with the
/// checksum instead.
pub(crate) const UNVERSIONED: u16 = 1;

/// Spells a class as ROOT's dictionaries do.
pub(crate) fn class_name(record: &Record) -> String {
    record.cpp_name.as_deref().unwrap_or_default().replace(">>", "> >")
}

/// Returns the class version. The vectors that have one derive from `TObject`.
pub(crate) fn version(record: &Record) -> u16 {
    match record.cpp_name.as_deref() {
        Some("TVector2" | "TVector3") => 3,
        Some("TLorentzVector") => 4,
        _ => UNVERSIONED,
    }
}

fn type_name(member: &Type) -> String {
    if let Type::Record(record) = member { class_name(record) } else { member.to_string() }
}

/// Adds text to the checksum of a class, as ROOT's `GetCheckSum` does.
pub(crate) fn mixed(checksum: u32, text: &str) -> u32 {
    text.bytes().fold(checksum, |sum, byte| sum.wrapping_mul(3).wrapping_add(byte.into()))
}

/// Computes the checksum of the class, from its name, its base, and the names and types of its
/// members.
pub(crate) fn checksum(record: &Record) -> u32 {
    let mut sum = mixed(0, &class_name(record));
    if let Some(base) = standard::layout("TObject").filter(|_| version(record) != UNVERSIONED) {
        sum = mixed(sum, base.name).wrapping_mul(3).wrapping_add(base.checksum);
    }
    record.fields.iter().fold(sum, |sum, (name, ty)| mixed(mixed(sum, name), &type_name(ty)))
}

/// Serialises the streamer element of its base and of each member. Each comes with its class name.
pub(super) fn elements(record: &Record) -> Vec<(String, Vec<u8>)> {
    let serialized = |write: &dyn Fn(&mut ObjectWriter) -> &'static str| {
        let mut out = ObjectWriter::new(0);
        (write(&mut out).into(), out.finish())
    };
    let has_base = version(record) != UNVERSIONED;
    let member = |(name, ty): &(String, Type)| {
        let type_name = &type_name(ty);
        let (class, (code, size)) = match number_code(type_name) {
            Some(number) => ("TStreamerBasicType", number),
            None if has_base => ("TStreamerObject", (61, 0)),
            None => ("TStreamerObjectAny", (62, 0)),
        };
        serialized(&|out| {
            Element { name, type_name, code, size, ..Element::default() }.write(out, 2, |_| {});
            class
        })
    };
    let base = has_base.then(|| serialized(&|out| write_base("TObject", out)));
    base.into_iter().chain(record.fields.iter().map(member)).collect()
}

/// Returns the bytes between an object's byte count and its first member.
pub(crate) fn head(record: &Record) -> Vec<u8> {
    const ON_HEAP_AND_ALIVE: u32 = 0x0300_0000;
    let mut head = Vec::new();
    match version(record) {
        UNVERSIONED => {
            head.be(0u16);
            head.be(checksum(record));
        }
        version => {
            head.be(version);
            head.be(1u16);
            head.be(0u32);
            head.be(ON_HEAP_AND_ALIVE);
        }
    }
    head
}
