//! The layouts of classes, as a file's streamer records give them.

use std::collections::{HashMap, HashSet};

use super::number_type::NumberType;

/// The layouts of all the classes that a file describes, each in one or more versions.
#[derive(Default)]
pub(crate) struct Classes {
    pub(super) by_name: HashMap<String, Vec<Class>>,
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

/// How a base class or a member is serialised.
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

impl Classes {
    pub(crate) fn by_version(&self, name: &str, version: u16) -> Option<&Class> {
        self.by_name.get(name)?.iter().find(|class| class.version == version.into())
    }

    /// Returns the layout of a class, if the file has exactly one version of it.
    pub(crate) fn only(&self, name: &str) -> Option<&Class> {
        self.by_name.get(name).filter(|versions| versions.len() == 1)?.first()
    }

    /// Returns the latest version of a class, for objects whose version is known only once they are
    /// read.
    pub(crate) fn latest(&self, name: &str) -> Option<&Class> {
        self.by_name.get(name)?.iter().max_by_key(|class| class.version)
    }

    /// Lists the direct and indirect bases of a class.
    pub(crate) fn bases_of(&self, name: &str) -> Vec<&str> {
        let mut seen = HashSet::new();
        let mut all_bases = Vec::new();
        let mut pending = vec![name];
        while let Some(name) = pending.pop() {
            let elements = self.latest(name).into_iter().flat_map(|class| &class.elements);
            let bases = elements.filter(|element| matches!(element.kind, ElementKind::Base { .. }));
            for base in bases.map(|base| &*base.name).filter(|name| seen.insert(*name)) {
                all_bases.push(base);
                pending.push(base);
            }
        }
        all_bases
    }

    pub(crate) fn derives_from(&self, name: &str, base: &str) -> bool {
        self.bases_of(name).contains(&base)
    }

    /// Lists the classes that derive from `base`, sorted by name.
    pub(crate) fn derived_from(&self, base: &str) -> Vec<&str> {
        let names = self.by_name.keys().map(String::as_str);
        let mut derived: Vec<_> = names.filter(|name| self.derives_from(name, base)).collect();
        derived.sort_unstable();
        derived
    }

    /// Looks up a class that has no version of its own by its checksum.
    pub(crate) fn by_checksum(&self, name: &str, checksum: u32) -> Option<&Class> {
        self.by_name.get(name)?.iter().find(|class| class.checksum == checksum.into())
    }
}

impl Element {
    /// The name of the only member of a class that has a collection proxy.
    pub(super) const WHOLE: &str = "This";
}

impl Class {
    /// Returns the standard container that the class is written as, if it has a collection proxy.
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
}
/// Returns the `sizes` of an array's dimensions if their product is `len`, and else one dimension
/// of `len`.
pub(crate) fn shape_of(len: u32, sizes: Vec<u32>) -> Vec<u32> {
    const MAX_DIMENSIONS: usize = 16;
    let product = sizes.iter().try_fold(1u32, |product, &size| product.checked_mul(size));
    if product == Some(len) && (1..=MAX_DIMENSIONS).contains(&sizes.len()) {
        sizes
    } else {
        vec![len]
    }
}
