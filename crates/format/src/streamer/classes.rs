//! The layouts of classes, as a file's streamer records give them.

use std::collections::HashMap;

use skirret_column::DType;

use super::{Member, Object, Objects, read_objects};
use crate::Result;
use crate::key::Record;

/// Added to a type code for `T x[3]`, and twice for `T *x; //[n]`.
const ARRAY_CODE: i64 = 20;

#[derive(Default)]
pub(crate) struct Classes {
    by_name: HashMap<String, Vec<Class>>,
}

/// One version of a class.
pub(crate) struct Class {
    version: i64,
    checksum: i64,
    pub elements: Vec<Element>,
}

/// A base class or a member.
pub(crate) struct Element {
    pub name: String,
    pub type_name: String,
    pub kind: ElementKind,
}

pub(crate) enum ElementKind {
    Base,
    Number(DType),
    FixedArray(DType, usize),
    /// An array whose length is in an earlier member, of this name.
    CountedArray(DType, String),
    String,
    /// An object written in place, without the name of its class.
    Object,
    /// An object that may be null, of a derived class, or one that was written before.
    Pointer,
    /// Anything else that starts with its length in bytes.
    Framed,
    Unknown,
}

impl Classes {
    pub(crate) fn parse(record: &Record) -> Result<Self> {
        let (none, mut classes) = (Self::default(), Self::default());
        let is_wanted = |class: &str| class.starts_with("TStreamer") || class == "TObjArray";
        let objects = read_objects(record, "TList", &none, &is_wanted)?;
        for info in objects.top().items.iter().filter_map(Member::as_object) {
            let info = &objects[info];
            let versions = classes.by_name.entry(info.text("fName")?.into_owned()).or_default();
            versions.push(Class::from_info(&objects, info)?);
        }
        Ok(classes)
    }

    pub(crate) fn by_version(&self, name: &str, version: u16) -> Option<&Class> {
        self.by_name.get(name)?.iter().find(|class| class.version == version.into())
    }

    /// Classes without a version of their own are told apart by a checksum.
    pub(crate) fn by_checksum(&self, name: &str, checksum: u32) -> Option<&Class> {
        self.by_name.get(name)?.iter().find(|class| class.checksum == checksum.into())
    }
}

impl Class {
    fn from_info(objects: &Objects, info: &Object) -> Result<Self> {
        let elements = objects.items(info, "fElements")?.iter().filter_map(Member::as_object);
        Ok(Self {
            version: info.integer("fClassVersion")?,
            checksum: info.integer("fCheckSum")?,
            elements: elements.map(|id| Element::from_info(&objects[id])).collect::<Result<_>>()?,
        })
    }
}

impl Element {
    fn from_info(info: &Object) -> Result<Self> {
        let code = info.integer("fType")?;
        let array_len = info.unsigned("fArrayLength")? as usize;
        let kind = match (code / ARRAY_CODE, number_type(code % ARRAY_CODE)) {
            _ if info.class == "TStreamerBase" => ElementKind::Base,
            (0, Some(dtype)) => ElementKind::Number(dtype),
            (1, Some(dtype)) if array_len > 0 => ElementKind::FixedArray(dtype, array_len),
            (2, Some(dtype)) => ElementKind::CountedArray(dtype, info.text("fCountName")?.into()),
            _ => match code {
                61..=63 | 66..=68 => ElementKind::Object,
                64 | 69 => ElementKind::Pointer,
                65 => ElementKind::String,
                300 | 365 | 500 | 501 => ElementKind::Framed,
                _ => ElementKind::Unknown,
            },
        };
        let type_name = info.text("fTypeName")?.trim_end_matches('*').to_owned();
        Ok(Self { name: info.text("fName")?.into(), type_name, kind })
    }
}

/// The numbers among ROOT's type codes. A `long` takes eight bytes on disk, whatever the machine.
fn number_type(code: i64) -> Option<DType> {
    Some(match code {
        1 | 10 => DType::I8,
        2 => DType::I16,
        3 | 6 => DType::I32,
        4 | 16 => DType::I64,
        5 => DType::F32,
        8 => DType::F64,
        11 => DType::U8,
        12 => DType::U16,
        13 | 15 => DType::U32,
        14 | 17 => DType::U64,
        18 => DType::Bool,
        _ => return None,
    })
}
