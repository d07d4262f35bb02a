//! Works out from a C++ type both how its values are serialised and which parts they give.

use skirret_column::{DType, Layout, ListKind, PartId, Record};

use super::decoder::{Count, Decoder, Item, Object, ObjectForm, Pointee, TextForm};
use super::first_basket::FirstBasket;
use crate::packing::Packing;
use crate::streamer::{Class, Classes, Element, ElementKind, NumberType};
use crate::table::{Fields, Parts};
use crate::type_name::{array_class_dtype, as_items_of, split_template};
use crate::{Counter, Error, PartKind, Result, Stored, StreamId};

const MAX_DEPTH: usize = 48;
/// The most members that one branch's class has, with those of its members.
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
/// Those among the members of histograms and graphs, which hold what is drawn and fitted with them.
const DECORATIONS: [&str; 3] = ["fFunctions", "fLabels", "fModLabs"];
/// The most types that a union has.
const MAX_VARIANTS: usize = i8::MAX as usize;

pub(super) type Shape = (Item, Layout);
/// The list whose items are being described, if any.
type Parent = Option<PartId>;

/// Builds the decoder of one branch.
pub(super) struct Shaper<'a> {
    classes: &'a Classes,
    pub parts: &'a mut Parts,
    stream: StreamId,
    first_basket: FirstBasket<'a>,
    packings: Vec<Packing>,
    counters: Vec<Counter>,
    /// The types that are being described, outermost first.
    enclosing: Vec<String>,
    num_members: usize,
}

/// The members of a class so far.
#[derive(Default)]
pub(super) struct Members {
    pub items: Vec<Item>,
    pub fields: Fields,
    /// The single numbers among them and among those of its bases, which may count a later array.
    pub counters: Vec<(String, usize, NumberType)>,
}

impl Members {
    pub(super) fn counter(&self, name: &str, has_flag: bool) -> Option<Count> {
        let &(_, array, number) = self.counters.iter().rfind(|(known, ..)| known == name)?;
        Some(Count::Member { array, number, has_flag })
    }

    pub(super) fn push(&mut self, name: &str, (item, layout): Shape, number: Option<NumberType>) {
        if let (Item::Number { array, .. }, Some(number)) = (&item, number) {
            self.counters.push((name.into(), *array, number));
        }
        self.fields.push(name, layout);
        self.items.push(item);
    }

    pub(super) fn finish(
        self,
        class: &str,
        form: ObjectForm,
        layout: Option<&Class>,
    ) -> (Object, Layout) {
        let identity = layout.map(|layout| (layout.version, layout.checksum));
        (
            Object { class: class.into(), members: self.items, form, identity },
            self.fields.finish(class),
        )
    }
}

fn unsupported(type_name: &str) -> Error {
    Error::unsupported(format_args!("objects of type {type_name}"))
}

fn undescribed(class: &str) -> Error {
    unsupported(&format!("{class}, which the file does not describe"))
}

fn without_fields(item: Item) -> Shape {
    (item, Layout::EMPTY)
}

impl<'a> Shaper<'a> {
    pub(super) fn new(
        classes: &'a Classes,
        parts: &'a mut Parts,
        stream: StreamId,
        first_basket: FirstBasket<'a>,
    ) -> Self {
        let (packings, counters, enclosing) = (Vec::new(), Vec::new(), Vec::new());
        Self { classes, parts, stream, first_basket, packings, counters, enclosing, num_members: 0 }
    }

    pub(super) fn finish(self, entry: Item) -> Decoder {
        Decoder { entry, packings: self.packings, counters: self.counters }
    }

    fn array(&mut self, packing: Packing, dtype: DType) -> Stored {
        self.packings.push(packing);
        Stored {
            stream: self.stream,
            array_idx: self.packings.len() - 1,
            dtype,
            spans_entries: true,
        }
    }

    /// An array of the numbers that the decoder works out itself.
    fn derived(&mut self) -> Stored {
        self.array(Packing::LittleEndian(DType::U32), DType::U32)
    }

    /// The array that the lengths of some lists go to, and the part of their offsets.
    fn lists(&mut self, parent: Parent) -> (usize, PartId) {
        let counts = self.derived();
        let kind = PartKind::CountedLists(Counter { counts, items_per_count: 1 });
        (counts.array_idx, self.parts.add(parent, kind))
    }

    pub(super) fn counter_in_branch(&mut self, counter: Counter) -> usize {
        self.counters.push(counter);
        self.counters.len() - 1
    }

    pub(super) fn number(&mut self, number: NumberType, parent: Parent) -> Shape {
        let stored = self.array(number.packing, number.dtype);
        (
            Item::Number { array: stored.array_idx, width: number.width() },
            self.parts.numbers(parent, stored),
        )
    }

    pub(super) fn text(&mut self, form: TextForm, parent: Parent) -> Shape {
        let (lengths, offsets) = self.lists(parent);
        let bytes = self.array(Packing::LittleEndian(DType::U8), DType::U8);
        let layout =
            Layout::list(offsets, ListKind::Text, self.parts.numbers(Some(offsets), bytes));
        (Item::Text { form, lengths, bytes: bytes.array_idx }, layout)
    }

    /// A whole entry. See [`verbatim`](super::verbatim).
    pub(super) fn verbatim(&mut self) -> Shape {
        let (Item::Text { lengths, bytes, .. }, text) = self.text(TextForm::Bare, None) else {
            unreachable!("it is a string")
        };
        let origins = self.derived();
        let fields = [("bytes".into(), text), ("origin".into(), self.parts.numbers(None, origins))];
        let layout = Layout::Record { class: None, fields: fields.into() };
        (Item::Verbatim { lengths, bytes, origins: origins.array_idx }, layout)
    }

    /// An array of this shape, or just the one item if the shape is empty.
    pub(super) fn shaped(
        &mut self,
        shape: &[u32],
        parent: Parent,
        item: impl FnOnce(&mut Self, Parent) -> Result<Shape>,
    ) -> Result<Shape> {
        if shape.is_empty() {
            return item(self, parent);
        }
        let len = shape.iter().product();
        let offsets = self.parts.add(parent, PartKind::FixedLists { len });
        let (item, layout) = item(self, Some(offsets))?;
        Ok((
            Item::Repeated(len as usize, Box::new(item)),
            Layout::list(offsets, ListKind::Fixed(shape.into()), layout),
        ))
    }

    /// Blocks of numbers of this shape, as many as `count` says.
    pub(super) fn counted(
        &mut self,
        count: Count,
        shape: &[u32],
        number: NumberType,
        parent: Parent,
    ) -> Shape {
        let (lengths, offsets) = self.lists(parent);
        let (items, layout) = self.number(number, Some(offsets));
        let per_count = shape.iter().product::<u32>() as usize;
        let item = Item::Counted { count, per_count, lengths, items: Box::new(items) };
        (item, Layout::list(offsets, ListKind::Variable(shape.into()), layout))
    }

    fn container(
        &mut self,
        is_standard: bool,
        parent: Parent,
        items: impl FnOnce(&mut Self, Parent) -> Result<Shape>,
    ) -> Result<Shape> {
        let (lengths, offsets) = self.lists(parent);
        let (items, layout) = items(self, Some(offsets))?;
        let item =
            Item::Container { is_framed_as_member: is_standard, lengths, items: Box::new(items) };
        Ok((item, Layout::list(offsets, ListKind::PLAIN, layout)))
    }

    /// Describes a type, unless it contains itself or there is too much of it.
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

    /// A whole object at the top of an entry. Given its `class`, it is written without a frame.
    pub(super) fn of_entry(&mut self, type_name: &str, class: Option<&Class>) -> Result<Shape> {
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

    pub(super) fn of_type(&mut self, type_name: &str, parent: Parent) -> Result<Shape> {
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
    ) -> Result<Shape> {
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

    /// The checksums of pairs are unreliable, so they are known by their names alone.
    fn pair(&mut self, types: [&str; 2], form: ObjectForm, parent: Parent) -> Result<Shape> {
        let mut members = Members::default();
        for (name, type_name) in ["first", "second"].into_iter().zip(types) {
            members.push(name, self.of_type(type_name, parent)?, None);
        }
        let (object, layout) = members.finish("pair", form, None);
        Ok((Item::Object(object), layout))
    }

    /// The classes that a pointer to `declared` is read as.
    ///
    /// Once the first basket shows a derived class, those are all that the file describes. Too
    /// many derive from `TObject`, so for that they are just the ones in that basket.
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

    /// An optional object, or a union of such if it may be of several classes.
    fn pointer(&mut self, declared: &str, parent: Parent) -> Shape {
        let classes = self.pointee_classes(declared);
        let pointee = |class: String| {
            let (lengths, offsets) = self.lists(parent);
            let described =
                self.inside(&format!("{class}*"), |this| this.of_type(&class, Some(offsets)));
            let (object, layout) =
                described.unwrap_or_else(|obstacle| without_fields(Item::Refused(obstacle)));
            (Pointee { class, lengths, object }, Layout::list(offsets, ListKind::Optional, layout))
        };
        let (pointees, mut layouts): (_, Vec<_>) = classes.into_iter().map(pointee).unzip();
        let layout = if layouts.len() == 1 { layouts.remove(0) } else { Layout::Union(layouts) };
        (Item::Pointer { declared: declared.into(), pointees }, layout)
    }

    /// One of the [`COLLECTIONS`]. Unless it `may_hold_objects`, it is read only while it is empty.
    fn collection(&mut self, class: &str, may_hold_objects: bool, parent: Parent) -> Result<Shape> {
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

    /// An array of objects, as long as `count` says or else as its frame.
    fn counted_objects(
        &mut self,
        class: &str,
        count: Option<Count>,
        parent: Parent,
    ) -> Result<Shape> {
        // A class without members has a streamer of its own, of which the file tells nothing.
        if self.classes.latest(class).is_some_and(|class| class.elements.is_empty()) {
            return Err(undescribed(class));
        }
        let (lengths, offsets) = self.lists(parent);
        let (items, layout) = self.of_type(class, Some(offsets))?;
        let item = Item::CountedObjects { count, lengths, items: items.into() };
        Ok((item, Layout::list(offsets, ListKind::PLAIN, layout)))
    }

    fn clones(&mut self, parent: Parent) -> Result<Shape> {
        let class = self
            .first_basket
            .next_clones_class(self.classes)
            .ok_or_else(|| Error::unsupported("a TClonesArray of unknown class"))?;
        let (lengths, offsets) = self.lists(parent);
        let (items, layout) =
            self.object(&class, self.classes.latest(&class), ObjectForm::Framed, Some(offsets))?;
        Ok((Item::Clones { lengths, items }, Layout::list(offsets, ListKind::PLAIN, layout)))
    }

    /// A `TRefArray` reads as the list of its ids.
    fn references(&mut self, parent: Parent) -> Result<Shape> {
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
    ) -> Result<Shape> {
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
            // A class is described once an object of it is written, so its lists are mostly empty.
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

    fn base(
        &mut self,
        derived: &mut Members,
        name: &str,
        version: Option<u16>,
        parent: Parent,
    ) -> Result<Shape> {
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

    /// A member that can be read without its siblings.
    pub(super) fn of_element(&mut self, element: &Element, parent: Parent) -> Result<Shape> {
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
