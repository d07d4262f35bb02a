//! The layouts of classes, as a file's streamer records give them.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::{Member, NumberType, Object, Objects, read_objects};
use crate::Fetch;
use crate::Result;
use crate::bytes::Cursor;
use crate::key::{Extent, Key, Record};
use crate::table::shape_of;

/// Added to a type code for `T x[3]`, and twice for `T *x; //[n]`.
const ARRAY_CODE: i64 = 20;

#[derive(Default)]
pub(crate) struct Classes {
    by_name: HashMap<String, Vec<Class>>,
}

/// One version of a class.
pub(crate) struct Class {
    pub version: i64,
    pub checksum: i64,
    pub elements: Vec<Element>,
}

/// A base class or a member.
pub(crate) struct Element {
    pub name: String,
    pub type_name: String,
    pub kind: ElementKind,
    /// The sizes of its dimensions, if it is an array of fixed size.
    pub shape: Vec<u32>,
}

pub(crate) enum ElementKind {
    Base {
        version: Option<u16>,
    },
    /// A `TObject` base that the class asked ROOT not to write.
    Absent,
    Number(NumberType),
    /// The bits of a `TObject`, which are sometimes followed by two more bytes.
    Bits,
    /// An array whose length is in an earlier member, of this name.
    CountedArray(NumberType, String),
    /// A `TString`.
    String,
    /// A `char *`.
    CString,
    /// An object written in place, without the name of its class.
    Object,
    /// An object that may be null, of a derived class, or one that was written before.
    Pointer,
    /// A container or a string of the standard library.
    Container,
    /// An array of objects whose length is in an earlier member, of this name.
    CountedObjects(String),
    /// Anything else that starts with its length in bytes.
    Framed,
    Unknown,
}

/// A record's sizes and bytes, and what they say.
type Parsed = (Extent, Vec<u8>, Arc<Classes>);

thread_local! {
    /// The files of a chain mostly have the same record, and parsing it is half of opening one.
    static LATEST: RefCell<Option<Parsed>> = const { RefCell::new(None) };
}

impl Classes {
    pub(crate) fn read(fetch: &dyn Fetch, offset: u64, stored_len: u32) -> Result<Arc<Self>> {
        let stored = fetch.read(offset, stored_len.into())?;
        let extent = Key::parse(&mut Cursor::new(&stored))?.extent;
        let payload = stored.get(extent.key_len.into()..).unwrap_or_default().to_vec();
        LATEST.with_borrow_mut(|latest| {
            if let Some((known, bytes, classes)) = latest
                && extent == (Extent { offset, ..*known })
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
        let (none, mut classes) = (Self::default(), Self::default());
        let is_wanted = |class: &str| class.starts_with("TStreamer") || class == "TObjArray";
        let objects = read_objects(record, "TList", &none, &is_wanted)?;
        for info in objects.top().items.iter().filter_map(Member::as_object) {
            let info = &objects[info];
            let versions = classes.by_name.entry(info.text("fName")?.into_owned()).or_default();
            versions.push(Class::from_info(&objects, info, record.bytes())?);
        }
        Ok(classes)
    }

    pub(crate) fn by_version(&self, name: &str, version: u16) -> Option<&Class> {
        self.by_name.get(name)?.iter().find(|class| class.version == version.into())
    }

    /// The one version that the file has.
    pub(crate) fn only(&self, name: &str) -> Option<&Class> {
        self.by_name.get(name).filter(|versions| versions.len() == 1)?.first()
    }

    /// The latest version, for an object whose own is known only once it is read.
    pub(crate) fn latest(&self, name: &str) -> Option<&Class> {
        self.by_name.get(name)?.iter().max_by_key(|class| class.version)
    }

    /// The bases of a class, at any remove.
    pub(crate) fn bases_of(&self, name: &str) -> Vec<&str> {
        let mut seen = HashSet::new();
        let mut found = Vec::new();
        let mut to_visit = vec![name];
        while let Some(name) = to_visit.pop() {
            let elements = self.latest(name).into_iter().flat_map(|class| &class.elements);
            let bases = elements.filter(|element| matches!(element.kind, ElementKind::Base { .. }));
            for base in bases.map(|base| &*base.name).filter(|name| seen.insert(*name)) {
                found.push(base);
                to_visit.push(base);
            }
        }
        found
    }

    pub(crate) fn derives_from(&self, name: &str, base: &str) -> bool {
        self.bases_of(name).contains(&base)
    }

    /// The names of the classes that derive from `base`, sorted.
    pub(crate) fn derived_from(&self, base: &str) -> Vec<&str> {
        let names = self.by_name.keys().map(String::as_str);
        let mut derived: Vec<_> = names.filter(|name| self.derives_from(name, base)).collect();
        derived.sort_unstable();
        derived
    }

    /// Classes without a version of their own are told apart by a checksum.
    pub(crate) fn by_checksum(&self, name: &str, checksum: u32) -> Option<&Class> {
        self.by_name.get(name)?.iter().find(|class| class.checksum == checksum.into())
    }
}

impl Class {
    /// The standard container that it is written as, if it has a collection proxy.
    pub(crate) fn as_container(&self) -> Option<&str> {
        match &self.elements[..] {
            [Element { name, type_name, kind: ElementKind::Container, .. }]
                if name == Element::WHOLE =>
            {
                Some(type_name)
            }
            _ => None,
        }
    }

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
    const WHOLE: &str = "This";

    fn from_info(info: &Object, record: &[u8]) -> Result<Self> {
        let (code, type_name) = (info.integer("fType")?, info.text("fTypeName")?);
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

        let (total, sizes) = (info.unsigned("fArrayLength")?, info.numbers("fMaxIndex")?);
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
