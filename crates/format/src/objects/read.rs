//! Converts a record into an [`Instance`].

use std::collections::HashMap;

use skirret_histogram::Histogram;

use super::instance::{Body, Instance, Value};
use super::opaque::{Opaque, Origin};
use super::stored::Stored;
use super::{axis, function, histogram, sparse};
use crate::Result;
use crate::bytes::Cursor;
use crate::container::Entry;
use crate::error::ensure;
use crate::record::Record;
use crate::streamer::{
    Classes, Form, Member, Object, ObjectId, Objects, TOP_REFERENCE, Unread, form_of,
    is_standard_object, read_objects, read_objects_at,
};

/// The bits of a `TObject` that mean something in a file, except the one that marks a `TRef`'s
/// target.
const LASTING_BITS: u32 = 0x00ff_ffef;
/// An object that is pointed to from several places is copied for each. This bounds the copies.
const MAX_COPIES: usize = 64;
const MAX_DEPTH: usize = 50;

/// Reads the object of `entry` from its `record`.
pub(crate) fn read_instance(record: &Record, entry: &Entry, origin: &Origin) -> Result<Instance> {
    if is_read_in_place(&entry.class) {
        let objects = read_objects(record, &entry.class, origin.classes, &is_read_in_place)?;
        return converted(&objects, record, origin);
    }
    let bytes = 0..record.bytes().len();
    let whole = Unread { class: &entry.class, bytes, reference: TOP_REFERENCE };
    let mut instance = read_skipped(record, &whole, origin)?;
    if let Body::Opaque(_) = instance.body {
        if let Value::Null = instance.get("fName") {
            instance.set("fName", entry.path.rsplit('/').next().unwrap_or_default());
        }
        instance.set("fTitle", &*entry.title);
    }
    Ok(instance)
}

/// Whether objects of this class are always parsed, in the same pass as an object that points to
/// them.
fn is_read_in_place(class: &str) -> bool {
    is_standard_object(class) && !function::is_function_class(class)
}

/// Reads an object that the first pass has skipped: as a function if that fits today's layout, and
/// else as opaque.
fn read_skipped(record: &Record, unread: &Unread, origin: &Origin) -> Result<Instance> {
    let as_function = || {
        let objects = read_objects_at(record, unread, origin.classes, &is_standard_object).ok()?;
        function::fits_todays_layout(objects.top())
            .then(|| converted(&objects, record, origin).ok())?
    };
    let function = function::is_function_class(unread.class).then(as_function).flatten();
    if let Some(function) = function {
        return Ok(function);
    }
    let (opaque, names) = Opaque::read(record, unread, origin)?;
    let mut instance = Instance::new(unread.class, Body::Opaque(opaque.into()));
    names.into_iter().for_each(|(member, text)| instance.set(member, &*text));
    Ok(instance)
}

/// Converts the top object of a record, and all that it points to.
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

/// Whether the labels of an axis are made of this class.
pub(super) fn is_of_labels(class: &str) -> bool {
    matches!(class, "THashList" | "TObjString")
}

/// Converts objects that point to each other into a tree of instances.
struct Converter<'a> {
    stored: Stored<'a>,
    record: &'a Record,
    origin: &'a Origin<'a>,
    /// How often each object has been converted.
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

    /// Converts the object that a member points to. None for a null pointer, and for one back to an
    /// enclosing object.
    fn pointee(&mut self, member: &Member) -> Result<Option<Instance>> {
        match member {
            Member::Object(id) if !self.path.contains(id) => self.instance(*id).map(Some),
            Member::Unread(unread) => read_skipped(self.record, unread, self.origin).map(Some),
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

    /// Returns a cursor at the count of a container of pairs, and whether they are written
    /// member-wise.
    fn of_pairs(&self, owner: &Object, name: &str, start: usize) -> Result<(Cursor<'_>, bool)> {
        const IS_MEMBERWISE: u8 = 0x40;
        let mut cursor = owner.framed(name, self.stored.record)?;
        let is_memberwise = self.stored.record[start - 2] & IS_MEMBERWISE != 0;
        if is_memberwise && cursor.be::<u16>()? == 0 {
            let _checksum = cursor.skip(4)?;
        }
        Ok((cursor, is_memberwise))
    }

    /// Reads a vector of pairs, which starts at `start`, as each pair's two numbers in turn.
    fn pairs(&self, owner: &Object, name: &str, start: usize) -> Result<Value> {
        let (mut cursor, is_memberwise) = self.of_pairs(owner, name, start)?;
        let count = cursor.be::<u32>()? as usize;
        ensure!(is_memberwise || count == 0, "its pairs are not written member by member");
        let halves: Vec<f64> = (0..2 * count).map(|_| cursor.be()).collect::<Result<_>>()?;
        Ok(Value::Numbers((0..count).flat_map(|idx| [halves[idx], halves[count + idx]]).collect()))
    }
}
