//! Makes an [`Instance`] of a record.

use std::collections::HashMap;
use std::sync::Arc;

use skirret_column::DType;
use skirret_histogram::Histogram;

use super::{Body, Instance, Opaque, Value, axis, function, histogram, sparse};
use crate::bytes::Cursor;
use crate::error::ensure;
use crate::key::Record;
use crate::streamer::{
    Catalogue, Classes, Form, Member, Numbers, Object, ObjectId, Objects, TOP_REFERENCE, Unread,
    form_of, is_standard_object, read_objects, read_objects_at,
};
use crate::{Entry, Result};

/// The bits of a `TObject` that mean something in a file, but for the one of a `TRef`'s target.
const LASTING_BITS: u32 = 0x00ff_ffef;
/// An object that is pointed to from several places is copied for each. This bounds the copies.
const MAX_COPIES: usize = 64;
const MAX_DEPTH: usize = 50;

/// What the file of a record says about its classes.
pub(crate) struct Origin<'a> {
    pub classes: &'a Classes,
    pub catalogue: &'a dyn Fn() -> Result<Arc<Catalogue>>,
}

pub(crate) fn read_instance(record: &Record, entry: &Entry, origin: &Origin) -> Result<Instance> {
    if is_read_in_place(&entry.class) {
        let objects = read_objects(record, &entry.class, origin.classes, &is_read_in_place)?;
        return converted(&objects, record, origin);
    }
    let bytes = 0..record.bytes().len();
    let whole = Unread { class: &entry.class, bytes, reference: TOP_REFERENCE };
    let mut instance = read_apart(record, &whole, origin)?;
    if let Body::Opaque(_) = instance.body {
        if let Value::Null = instance.get("fName") {
            instance.set("fName", entry.path.rsplit('/').next().unwrap_or_default());
        }
        instance.set("fTitle", &*entry.title);
    }
    Ok(instance)
}

/// Whether an object of this class is always taken apart, with the one that points to it.
fn is_read_in_place(class: &str) -> bool {
    is_standard_object(class) && !function::is_function_class(class)
}

/// Reads an object of any other class: a function if it can be taken apart, and else an opaque one.
fn read_apart(record: &Record, unread: &Unread, origin: &Origin) -> Result<Instance> {
    let as_function = || {
        let objects = read_objects_at(record, unread, origin.classes, &is_standard_object).ok()?;
        function::fits_todays_layout(objects.top())
            .then(|| converted(&objects, record, origin).ok())?
    };
    let function = function::is_function_class(unread.class).then(as_function).flatten();
    function.map_or_else(|| Opaque::instance(record, unread, origin), Ok)
}

pub(super) fn converted(objects: &Objects, record: &Record, origin: &Origin) -> Result<Instance> {
    let stored = Stored { objects, record: record.bytes() };
    Converter { stored, record, origin, copies: HashMap::new(), path: Vec::new() }
        .instance(objects.top_id())
}

/// Reads only the numbers of a `TH1`, which is all that merging needs of any but the first.
pub(crate) fn read_histogram(record: &Record, class: &str, classes: &Classes) -> Result<Histogram> {
    let objects = read_objects(record, class, classes, &is_of_labels)?;
    histogram::read(Stored { objects: &objects, record: record.bytes() }, objects.top())
}

pub(super) fn is_of_labels(class: &str) -> bool {
    matches!(class, "THashList" | "TObjString")
}

/// The objects of a record, whose arrays are still in its bytes.
#[derive(Clone, Copy)]
pub(super) struct Stored<'a> {
    pub objects: &'a Objects<'a>,
    pub record: &'a [u8],
}

impl<'a> Stored<'a> {
    /// The numbers of a member that is an array, a `TArray`, or a vector of `dtype`.
    pub(super) fn numbers(self, owner: &Object, name: &str, dtype: DType) -> Result<Vec<f64>> {
        let numbers = match owner.member(name)? {
            Member::Object(id) => self.objects[*id].numbers("fArray")?,
            Member::Framed(range) => {
                let mut cursor = owner.framed(name, self.record)?;
                let len = cursor.be::<u32>()? as usize * dtype.width();
                let bytes = cursor.skip(len)?;
                Numbers { dtype, bytes: range.start + bytes.start..range.start + bytes.end }
            }
            Member::Null => return Ok(Vec::new()),
            _ => owner.numbers(name)?,
        };
        Ok(numbers.to_doubles(self.record))
    }

    pub(super) fn doubles(self, owner: &Object, name: &str) -> Result<Vec<f64>> {
        self.numbers(owner, name, DType::F64)
    }

    /// The objects in a member that is a collection.
    pub(super) fn items(self, owner: &Object, name: &str) -> impl Iterator<Item = &'a Object<'a>> {
        let items = self.objects.items(owner, name).unwrap_or_default();
        items.iter().filter_map(Member::as_object).map(move |id| &self.objects[id])
    }
}

struct Converter<'a> {
    stored: Stored<'a>,
    record: &'a Record,
    origin: &'a Origin<'a>,
    copies: HashMap<ObjectId, usize>,
    /// The objects that the current one lies in.
    path: Vec<ObjectId>,
}

impl Converter<'_> {
    fn instance(&mut self, id: ObjectId) -> Result<Instance> {
        let object = &self.stored.objects[id];
        let copies = self.copies.entry(id).or_default();
        *copies += 1;
        ensure!(
            *copies <= MAX_COPIES && self.path.len() < MAX_DEPTH,
            "its objects nest too deep, or point to each other too often"
        );
        self.path.push(id);
        let (body, in_body): (_, fn(&str) -> bool) = match object.class {
            class if histogram::is_histogram_class(class) => {
                (Body::Bins(histogram::read(self.stored, object)?.into()), histogram::is_in_body)
            }
            class if sparse::precision_of(class).is_some() => {
                (Body::Bins(sparse::read(self.stored, object)?.into()), sparse::is_in_body)
            }
            "TList" | "THashList" | "TObjArray" => (self.items(object)?, |_| false),
            "TAxis" if self.path.len() > 1 => (Body::None, axis::is_in_body),
            "TAxis" => {
                (Body::Bins(axis::read_alone(self.stored, object)?.into()), axis::is_in_body)
            }
            _ => (Body::None, |_| false),
        };
        let mut members = Vec::with_capacity(object.members.len() + 2);
        members.push(("fUniqueID".into(), Value::Integer(object.unique_id.into())));
        members.push(("fBits".into(), Value::Integer((object.bits & LASTING_BITS).into())));
        for (name, member) in object.members.iter().filter(|(name, _)| !in_body(name)) {
            members.push(((*name).into(), self.value(object, name, member)?));
        }
        self.path.pop();
        Ok(Instance { class: object.class.into(), members, body })
    }

    fn items(&mut self, collection: &Object) -> Result<Body> {
        let mut items = Vec::new();
        for (idx, item) in collection.items.iter().enumerate() {
            let option = collection.options.get(idx).copied().unwrap_or_default();
            let mut item = self.pointee(item)?;
            // An axis in a list has bins of its own, unlike those of a `THn`.
            if let Some(axis) = item.as_mut().filter(|item| item.class == "TAxis")
                && let Some(id) = collection.items[idx].as_object()
            {
                axis.body =
                    Body::Bins(axis::read_alone(self.stored, &self.stored.objects[id])?.into());
            }
            items.push((item, String::from_utf8_lossy(option).into_owned()));
        }
        Ok(Body::Items(items))
    }

    /// None for a null pointer, and for one that leads back to an object that this one lies in.
    fn pointee(&mut self, member: &Member) -> Result<Option<Instance>> {
        match member {
            Member::Object(id) if !self.path.contains(id) => self.instance(*id).map(Some),
            Member::Unread(unread) => read_apart(self.record, unread, self.origin).map(Some),
            _ => Ok(None),
        }
    }

    fn value(&mut self, owner: &Object, name: &str, member: &Member) -> Result<Value> {
        Ok(match member {
            Member::Integer(integer) => Value::Integer(*integer),
            Member::Float(real) => Value::Real(*real),
            Member::Text(_) => Value::Text(owner.text(name)?.into()),
            Member::Numbers(_) => Value::Numbers(self.stored.doubles(owner, name)?),
            Member::Object(id) if self.stored.objects[*id].class.starts_with("TArray") => {
                Value::Numbers(self.stored.doubles(owner, name)?)
            }
            Member::Framed(bytes) => match form_of(owner.class, name) {
                Some(Form::Vector("pair<double,double>")) => {
                    self.pairs(owner, name, bytes.start)?
                }
                Some(Form::Vector("double")) => Value::Numbers(self.stored.doubles(owner, name)?),
                Some(Form::Vector("string")) => {
                    function::read_names(owner.framed(name, self.stored.record)?)?
                }
                Some(Form::Numbering) => {
                    let (cursor, is_memberwise) = self.of_pairs(owner, name, bytes.start)?;
                    function::read_numbered_names(cursor, is_memberwise)?
                }
                _ => Value::Null,
            },
            _ => self.pointee(member)?.map_or(Value::Null, Value::from),
        })
    }

    /// The bytes of a container of pairs from its count on, and whether they go member by member.
    fn of_pairs(&self, owner: &Object, name: &str, start: usize) -> Result<(Cursor<'_>, bool)> {
        const IS_MEMBERWISE: u8 = 0x40;
        let mut cursor = owner.framed(name, self.stored.record)?;
        let is_memberwise = self.stored.record[start - 2] & IS_MEMBERWISE != 0;
        if is_memberwise && cursor.be::<u16>()? == 0 {
            let _checksum = cursor.skip(4)?;
        }
        Ok((cursor, is_memberwise))
    }

    /// A vector of pairs, which starts at `start`, as each pair's two numbers in turn.
    fn pairs(&self, owner: &Object, name: &str, start: usize) -> Result<Value> {
        let (mut cursor, is_memberwise) = self.of_pairs(owner, name, start)?;
        let count = cursor.be::<u32>()? as usize;
        ensure!(is_memberwise || count == 0, "its pairs are not written member by member");
        let halves: Vec<f64> = (0..2 * count).map(|_| cursor.be()).collect::<Result<_>>()?;
        Ok(Value::Numbers((0..count).flat_map(|idx| [halves[idx], halves[count + idx]]).collect()))
    }
}
