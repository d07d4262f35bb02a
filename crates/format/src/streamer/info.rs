//! Parses a file's `TStreamerInfo` records into class layouts.

use std::cell::RefCell;
use std::sync::Arc;

use super::classes::{Class, Classes, Element, ElementKind, shape_of};
use super::number_type::NumberType;
use super::object::{Member, Object, Objects};
use super::reader::read_objects;
use crate::bytes::Cursor;
use crate::record::{Extent, Key, Record};
use crate::{Fetch, Result};

/// Added to a type code once for `T x[3]`, and twice for `T *x; //[n]`.
const ARRAY_CODE: i64 = 20;

/// A record's sizes and stored payload, and the classes parsed from it.
type Parsed = (Extent, Vec<u8>, Arc<Classes>);

thread_local! {
    /// The record that this thread parsed last. The files of a chain mostly have the same one, and
    /// parsing it is half of opening a file.
    static LATEST: RefCell<Option<Parsed>> = const { RefCell::new(None) };
}

impl Classes {
    /// Reads the streamer records at `offset`. Reuses the last result if their stored bytes are
    /// equal.
    pub(crate) fn read(fetch: &dyn Fetch, offset: u64, stored_len: u32) -> Result<Arc<Self>> {
        let stored = fetch.read(offset, stored_len.into())?;
        let extent = Key::parse(&mut Cursor::new(&stored))?.extent;
        let payload = stored.get(extent.key_len.into()..).unwrap_or_default().to_vec();
        LATEST.with_borrow_mut(|latest| {
            if let Some((latest_extent, bytes, classes)) = latest
                && extent == (Extent { offset, ..*latest_extent })
                && *bytes == payload
            {
                return Ok(Arc::clone(classes));
            }
            let classes = Arc::new(Self::parse(&Record::unpack(stored, offset, extent)?)?);
            *latest = Some((extent, payload, Arc::clone(&classes)));
            Ok(classes)
        })
    }

    pub(crate) fn parse(record: &Record) -> Result<Self> {
        let no_classes = Self::default();
        let mut classes = Self::default();
        let is_wanted = |class: &str| class.starts_with("TStreamer") || class == "TObjArray";
        let objects = read_objects(record, "TList", &no_classes, &is_wanted)?;
        for info in objects.top().items.iter().filter_map(Member::as_object) {
            let info = &objects[info];
            let versions = classes.by_name.entry(info.text("fName")?.into_owned()).or_default();
            versions.push(Class::from_info(&objects, info, record.bytes())?);
        }
        Ok(classes)
    }
}

impl Class {
    fn from_info(objects: &Objects, info: &Object, record: &[u8]) -> Result<Self> {
        let elements = objects.items(info, "fElements")?.iter().filter_map(Member::as_object);
        Ok(Self {
            version: info.integer("fClassVersion")?,
            checksum: info.integer("fCheckSum")?,
            elements: elements
                .map(|id| Element::from_info(&objects[id], record))
                .collect::<Result<_>>()?,
        })
    }
}

impl Element {
    fn from_info(info: &Object, record: &[u8]) -> Result<Self> {
        let code = info.integer("fType")?;
        let type_name = info.text("fTypeName")?;
        // Before there was a code for `bool`, it had that of `unsigned char`.
        let is_old_bool = code % ARRAY_CODE == 11 && matches!(&*type_name, "bool" | "Bool_t");
        let number_code = if is_old_bool { 18 } else { code % ARRAY_CODE };
        let kind = match (code, NumberType::from_code(number_code, &info.text("fTitle")?)) {
            (-1, _) => ElementKind::Absent,
            _ if info.class == "TStreamerBase" => {
                let version = info.unsigned("fBaseVersion").ok();
                ElementKind::Base { version: version.and_then(|version| version.try_into().ok()) }
            }
            _ if info.class.starts_with("TStreamerSTL") => ElementKind::Container,
            (7, _) => ElementKind::CString,
            (15, _) => ElementKind::Bits,
            (0..=39, Some(number)) => ElementKind::Number(number),
            (40..=59, Some(number)) => {
                ElementKind::CountedArray(number, info.text("fCountName")?.into())
            }
            (61..=63 | 66..=68 | 81 | 82, _) => ElementKind::Object,
            (64 | 69, _) => ElementKind::Pointer,
            (65 | 85, _) => ElementKind::String,
            (501, _) if info.class == "TStreamerLoop" && !type_name.ends_with("**") => {
                ElementKind::CountedObjects(info.text("fCountName")?.into())
            }
            (86 | 87 | 500 | 501 | 521, _) => ElementKind::Framed,
            _ => ElementKind::Unknown,
        };

        let total = info.unsigned("fArrayLength")?;
        let sizes = info.numbers("fMaxIndex")?;
        let num_dimensions = sizes.len().min(info.unsigned("fArrayDim")? as usize);
        let size = |idx| sizes.unsigned(record, idx).unwrap_or(0) as u32;
        let shape = if total == 0 {
            Vec::new()
        } else {
            shape_of(total as u32, (0..num_dimensions).map(size).collect())
        };
        let type_name = type_name.trim_start_matches("const ").trim_end_matches('*').to_owned();
        let name = info.text("fName")?.into_owned();
        // A class that ROOT treats as a collection has just this member. Its comment names the items.
        let comment = info.text("fTitle")?;
        let items = comment
            .strip_prefix('<')
            .and_then(|rest| rest.rsplit_once('>'))
            .filter(|_| name == Self::WHOLE);
        let type_name = items.map_or(type_name, |(items, _)| format!("vector<{items}>"));
        Ok(Self { name, type_name, kind, shape })
    }
}
