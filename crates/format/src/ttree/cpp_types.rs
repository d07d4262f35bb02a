//! Describes C++ types and classes to the decoder: how their values are serialised, and which parts
//! they have.

use skirret_column::{DType, Layout, ListKind, Record};

use super::decoder_builder::{DecoderBuilder, Decoding, Members, Parent};
use super::item::{Count, Item, Object, ObjectForm, Pointee, TextForm};
use crate::columnar::Packing;
use crate::streamer::{Class, Element, ElementKind, NumberType};
use crate::type_name::{array_class_dtype, as_items_of, split_template};
use crate::{Error, Result};

const MAX_DEPTH: usize = 48;
/// The limit on the members of one branch's class, including nested ones.
const MAX_MEMBERS: usize = 20_000;
const SEQUENCES: [&str; 9] = [
    "vector",
    "list",
    "deque",
    "forward_list",
    "set",
    "multiset",
    "unordered_set",
    "unordered_multiset",
    "ROOT::VecOps::RVec",
];

/// ROOT's own lists of pointers to objects of any class.
const COLLECTIONS: [&str; 3] = ["TList", "THashList", "TObjArray"];
/// The members of histograms and graphs that hold what is drawn or fitted with them. They are read
/// only while empty.
const DECORATIONS: [&str; 3] = ["fFunctions", "fLabels", "fModLabs"];
/// The limit on the variants of a union.
const MAX_VARIANTS: usize = i8::MAX as usize;

fn unsupported(type_name: &str) -> Error {
    Error::unsupported(format_args!("objects of type {type_name}"))
}

fn undescribed(class: &str) -> Error {
    unsupported(&format!("{class}, which the file does not describe"))
}

fn without_fields(item: Item) -> Decoding {
    (item, Layout::EMPTY)
}

impl DecoderBuilder<'_> {
    /// Calls `describe` one level deeper. Fails if the type contains itself, or is too deep or large.
    fn inside<T>(
        &mut self,
        type_name: &str,
        describe: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if self.enclosing.iter().any(|outer| outer == type_name) {
            return Err(Error::unsupported(format_args!("{type_name}, which contains itself")));
        }
        if self.enclosing.len() == MAX_DEPTH || self.num_members > MAX_MEMBERS {
            let limits = format!("more than {MAX_DEPTH} levels or {MAX_MEMBERS} members");
            return Err(Error::unsupported(format_args!(
                "{}, which has {limits}",
                self.enclosing[0]
            )));
        }
        self.enclosing.push(type_name.into());
        let described = describe(self);
        self.enclosing.pop();
        described
    }

    /// Describes the object that is a whole entry. Given its `class`, it is written without a
    /// frame.
    pub(super) fn of_entry(&mut self, type_name: &str, class: Option<&Class>) -> Result<Decoding> {
        let template = split_template(type_name).map_or("", |(template, _)| template);
        let is_container = SEQUENCES.contains(&template)
            || Record::MAPS.contains(&template)
            || template == "bitset";
        match class {
            _ if matches!(type_name, "string" | "std::string" | "TString") => {
                Ok(self.text(TextForm::Bare, None))
            }
            Some(_) if !is_container && !COLLECTIONS.contains(&type_name) => {
                self.of_class(type_name, class, ObjectForm::Unframed, None)
            }
            _ => self.of_type(type_name, None),
        }
    }

    /// Describes a value by the name of its type.
    pub(super) fn of_type(&mut self, type_name: &str, parent: Parent) -> Result<Decoding> {
        let type_name = type_name.trim_start_matches("const ").trim();
        self.num_members += 1;
        if let Some(number) = NumberType::from_name(type_name) {
            return Ok(self.number(number, parent));
        }
        if let Some(dtype) = array_class_dtype(type_name) {
            return self
                .container(false, parent, |this, parent| Ok(this.number(dtype.into(), parent)));
        }
        match (type_name, split_template(type_name)) {
            ("TString", _) => Ok(self.text(TextForm::Bare, parent)),
            ("string" | "std::string", _) => Ok(self.text(TextForm::Standard, parent)),
            ("TObject", _) => Ok(without_fields(Item::TObject { reference: None })),
            ("TDatime", _) => Ok(self.number(DType::U32.into(), parent)),
            ("TRef", _) => {
                let id = self.derived();
                Ok((
                    Item::TObject { reference: Some(id.array_idx) },
                    self.parts.numbers(parent, id),
                ))
            }
            ("TRefArray", _) => self.references(parent),
            ("TClonesArray", _) => self.clones(parent),
            ("TMap", _) => Err(unsupported(type_name)),
            _ if COLLECTIONS.contains(&type_name) => self.collection(type_name, true, parent),
            _ if type_name.ends_with('*') => {
                Ok(self.pointer(type_name[..type_name.len() - 1].trim(), parent))
            }
            (_, Some((template, arguments))) => {
                self.of_template(type_name, template, &arguments, parent)
            }
            _ => {
                self.of_class(type_name, self.classes.latest(type_name), ObjectForm::Framed, parent)
            }
        }
    }

    fn of_template(
        &mut self,
        type_name: &str,
        template: &str,
        arguments: &[&str],
        parent: Parent,
    ) -> Result<Decoding> {
        match arguments {
            [item, ..] if SEQUENCES.contains(&template) => self.inside(type_name, |this| {
                this.container(true, parent, |this, parent| this.of_type(item, parent))
            }),
            [key, value, ..] if Record::MAPS.contains(&template) => {
                self.inside(type_name, |this| {
                    this.container(true, parent, |this, parent| {
                        let (entry, layout) =
                            this.pair([key, value], ObjectForm::MapEntry, parent)?;
                        Ok((entry, as_items_of(type_name, layout)))
                    })
                })
            }
            [first, second] if template == "pair" => self
                .inside(type_name, |this| this.pair([first, second], ObjectForm::Framed, parent)),
            _ if template == "bitset" => self.container(true, parent, |this, parent| {
                Ok(this.number(DType::Bool.into(), parent))
            }),
            _ => {
                self.of_class(type_name, self.classes.latest(type_name), ObjectForm::Framed, parent)
            }
        }
    }

    /// Describes a pair. Their checksums are unreliable, so pairs are known by their names alone.
    fn pair(&mut self, types: [&str; 2], form: ObjectForm, parent: Parent) -> Result<Decoding> {
        let mut members = Members::default();
        for (name, type_name) in ["first", "second"].into_iter().zip(types) {
            members.push(name, self.of_type(type_name, parent)?, None);
        }
        let (object, layout) = members.finish("pair", form, None);
        Ok((Item::Object(object), layout))
    }

    /// Lists the classes that a pointer to `declared` is read as.
    ///
    /// If the first basket shows a derived class, these are all the derived classes that the file
    /// describes. Too many derive from `TObject`, so for that they are just the ones in that
    /// basket.
    fn pointee_classes(&self, declared: &str) -> Vec<String> {
        let is_derived = |class: &&str| {
            let is_collection = COLLECTIONS.contains(class) || *class == "TClonesArray";
            (is_collection && declared == "TObject") || self.classes.derives_from(class, declared)
        };
        let described = self.classes.derived_from(declared);
        let seen = match described.is_empty() && declared != "TObject" {
            true => Vec::new(),
            false => self.first_basket.pointed_classes().filter(is_derived).collect(),
        };
        let classes = match (seen.is_empty(), declared) {
            (true, _) => vec![declared],
            (false, "TObject") => seen,
            (false, _) => [vec![declared], described].concat(),
        };
        classes.into_iter().take(MAX_VARIANTS).map(String::from).collect()
    }

    /// Describes a pointer: an optional object, or a union of such if it may be of several classes.
    fn pointer(&mut self, declared: &str, parent: Parent) -> Decoding {
        let classes = self.pointee_classes(declared);
        let pointee = |class: String| {
            let (lengths, offsets) = self.lists(parent);
            let described =
                self.inside(&format!("{class}*"), |this| this.of_type(&class, Some(offsets)));
            let (object, layout) =
                described.unwrap_or_else(|error| without_fields(Item::Refused(error)));
            (Pointee { class, lengths, object }, Layout::list(offsets, ListKind::Optional, layout))
        };
        let (pointees, mut layouts): (_, Vec<_>) = classes.into_iter().map(pointee).unzip();
        let layout = if layouts.len() == 1 { layouts.remove(0) } else { Layout::Union(layouts) };
        (Item::Pointer { declared: declared.into(), pointees }, layout)
    }

    /// Describes one of the [`COLLECTIONS`]. Unless it `may_hold_objects`, it is read only while it
    /// is empty.
    fn collection(
        &mut self,
        class: &str,
        may_hold_objects: bool,
        parent: Parent,
    ) -> Result<Decoding> {
        let (lengths, offsets) = self.lists(parent);
        let (items, layout) =
            match may_hold_objects && self.pointee_classes("TObject") != ["TObject"] {
                true => self.inside(class, |this| Ok(this.pointer("TObject", Some(offsets))))?,
                false => without_fields(Item::Refused(Error::unsupported(format_args!(
                    "a {class} that holds objects, where none were expected"
                )))),
            };
        let item =
            Item::Collection { is_array: class == "TObjArray", lengths, items: items.into() };
        Ok((item, Layout::list(offsets, ListKind::PLAIN, layout)))
    }

    /// Describes an array of objects, as long as `count` says or else as fills its frame.
    fn counted_objects(
        &mut self,
        class: &str,
        count: Option<Count>,
        parent: Parent,
    ) -> Result<Decoding> {
        // A class without members has a streamer of its own, of which the file tells nothing.
        if self.classes.latest(class).is_some_and(|class| class.elements.is_empty()) {
            return Err(undescribed(class));
        }
        let (lengths, offsets) = self.lists(parent);
        let (items, layout) = self.of_type(class, Some(offsets))?;
        let item = Item::CountedObjects { count, lengths, items: items.into() };
        Ok((item, Layout::list(offsets, ListKind::PLAIN, layout)))
    }

    fn clones(&mut self, parent: Parent) -> Result<Decoding> {
        let class = self
            .first_basket
            .next_clones_class(self.classes)
            .ok_or_else(|| Error::unsupported("a TClonesArray of unknown class"))?;
        let (lengths, offsets) = self.lists(parent);
        let (items, layout) =
            self.object(&class, self.classes.latest(&class), ObjectForm::Framed, Some(offsets))?;
        Ok((Item::Clones { lengths, items }, Layout::list(offsets, ListKind::PLAIN, layout)))
    }

    /// Describes a `TRefArray`, which reads as the list of its ids.
    fn references(&mut self, parent: Parent) -> Result<Decoding> {
        let (name, _) = self.text(TextForm::Bare, parent);
        let len = self.array(Packing::BigEndian(DType::I32), DType::I32).array_idx;
        let unused = self.array(Packing::BigEndian(DType::U8), DType::U8).array_idx;
        let count = Count::Member { array: len, number: DType::I32.into(), has_flag: false };
        let (ids, layout) = self.counted(count, &[], DType::U32.into(), parent);
        let lower_bound_and_process = Item::Number { array: unused, width: 6 };
        let members = vec![
            Item::TObject { reference: None },
            name,
            Item::Number { array: len, width: 4 },
            lower_bound_and_process,
            ids,
        ];
        let object =
            Object { class: "TRefArray".into(), members, form: ObjectForm::Framed, identity: None };
        Ok((Item::Object(object), layout))
    }

    fn of_class(
        &mut self,
        name: &str,
        class: Option<&Class>,
        form: ObjectForm,
        parent: Parent,
    ) -> Result<Decoding> {
        if let Some(container) = class.and_then(Class::as_container) {
            return self.inside(name, |this| this.of_type(container, parent));
        }
        let (object, layout) = self.object(name, class, form, parent)?;
        Ok((Item::Object(object), layout))
    }

    fn object(
        &mut self,
        name: &str,
        class: Option<&Class>,
        form: ObjectForm,
        parent: Parent,
    ) -> Result<(Object, Layout)> {
        let members = match class {
            Some(class) => self.members(name, &class.elements, parent)?,
            // ROOT describes a class only once an object of it is written, so these lists are
            // mostly empty.
            None if parent.is_some() => {
                Members { items: vec![Item::Refused(undescribed(name))], ..Members::default() }
            }
            None => return Err(undescribed(name)),
        };
        Ok(members.finish(name, form, class))
    }

    fn members(&mut self, class: &str, elements: &[Element], parent: Parent) -> Result<Members> {
        self.inside(class, |this| {
            let mut members = Members::default();
            elements
                .iter()
                .try_for_each(|element| this.add_member(&mut members, element, parent))?;
            Ok(members)
        })
    }

    fn add_member(
        &mut self,
        members: &mut Members,
        element: &Element,
        parent: Parent,
    ) -> Result<()> {
        let Element { name, kind, shape, .. } = element;
        self.num_members += 1;
        match kind {
            ElementKind::Absent => {}
            ElementKind::Base { version } => {
                let (item, layout) = self.base(members, name, *version, parent)?;
                members.items.push(item);
                members.fields.inherit(name, layout);
            }
            ElementKind::CountedArray(number, counter) => {
                let count = members.counter(counter, true).filter(|_| shape.is_empty());
                let count = count.ok_or_else(|| {
                    Error::unsupported(format_args!("the array {name}[{counter}]"))
                })?;
                members.push(name, self.counted(count, &[], *number, parent), None);
            }
            ElementKind::CountedObjects(counter) if shape.is_empty() => {
                let count = members.counter(counter, false);
                members.push(name, self.counted_objects(&element.type_name, count, parent)?, None);
            }
            _ => {
                let number =
                    if let ElementKind::Number(number) = kind { Some(*number) } else { None };
                members.push(name, self.of_element(element, parent)?, number);
            }
        }
        Ok(())
    }

    /// Describes a base class, and hands its counters on to the `derived` one.
    fn base(
        &mut self,
        derived: &mut Members,
        name: &str,
        version: Option<u16>,
        parent: Parent,
    ) -> Result<Decoding> {
        let class = version
            .and_then(|version| self.classes.by_version(name, version))
            .or(self.classes.latest(name));
        let is_special = matches!(name, "TObject" | "TString" | "TDatime" | "TClonesArray")
            || COLLECTIONS.contains(&name)
            || array_class_dtype(name).is_some();
        if is_special {
            return self.of_type(name, parent);
        }
        // A base that the file does not describe is taken as empty, which its frame will confirm.
        let mut members = self.members(name, class.map_or(&[], |class| &class.elements), parent)?;
        derived.counters.append(&mut members.counters);
        // ROOT writes a `TNamed` whole, even where other bases go member by member.
        let form = if name == "TNamed" { ObjectForm::Framed } else { ObjectForm::Base };
        let (object, layout) = members.finish(name, form, class);
        Ok((Item::Object(object), layout))
    }

    /// Describes a member that can be read without its siblings.
    pub(super) fn of_element(&mut self, element: &Element, parent: Parent) -> Result<Decoding> {
        let Element { name, type_name, kind, shape } = element;
        self.shaped(shape, parent, |this, parent| match kind {
            ElementKind::Number(number) => Ok(this.number(*number, parent)),
            ElementKind::Bits => {
                let bits = this.derived();
                Ok((Item::Bits { array: bits.array_idx }, this.parts.numbers(parent, bits)))
            }
            ElementKind::String => Ok(this
                .text(if shape.is_empty() { TextForm::Bare } else { TextForm::Standard }, parent)),
            ElementKind::CString => Ok(this.text(TextForm::Pointer, parent)),
            ElementKind::Base { version } => {
                this.base(&mut Members::default(), name, *version, parent)
            }
            ElementKind::Object
                if DECORATIONS.contains(&&**name) && COLLECTIONS.contains(&&**type_name) =>
            {
                this.collection(type_name, false, parent)
            }
            ElementKind::CountedObjects(_) if parent.is_none() => {
                this.counted_objects(type_name, None, parent)
            }
            ElementKind::Object | ElementKind::Container => this.of_type(type_name, parent),
            ElementKind::Pointer => Ok(this.pointer(type_name, parent)),
            _ => Err(Error::unsupported(format_args!("the member {name}, of type {type_name}"))),
        })
    }
}
