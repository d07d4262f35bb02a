//! An object as a value: its class, and its members by name.

use std::sync::Arc;

use skirret_histogram::Histogram;

use super::opaque::Opaque;

/// An object of one of ROOT's classes.
#[derive(Clone, Default)]
pub struct Instance {
    pub class: String,
    /// Its members and those of its bases, by ROOT's names. A missing one is written as zero or
    /// empty.
    pub members: Vec<(String, Value)>,
    pub body: Body,
}

/// What an object holds in a form of its own, in place of some of its members.
#[derive(Clone, Default)]
pub enum Body {
    #[default]
    None,
    /// A collection's items, each with its option for drawing.
    Items(Vec<(Option<Instance>, String)>),
    /// The bins, statistics and axes of a `TH1` or a `THn`.
    Bins(Box<Histogram>),
    Opaque(Arc<Opaque>),
}

/// The value of a member of an [`Instance`].
#[derive(Clone, Default)]
pub enum Value {
    #[default]
    Null,
    Integer(i64),
    Real(f64),
    Text(String),
    /// An array or a vector of any type of numbers.
    Numbers(Vec<f64>),
    Texts(Vec<String>),
    Object(Box<Instance>),
}

impl Instance {
    pub(crate) fn new(class: &str, body: Body) -> Self {
        Self { class: class.into(), members: Vec::new(), body }
    }

    pub(crate) fn of_items(class: &str, items: impl Iterator<Item = Self>) -> Self {
        Self::new(class, Body::Items(items.map(|item| (Some(item), String::new())).collect()))
    }

    /// Returns the items of a collection, and none for any other object.
    pub(super) fn items(&self) -> &[(Option<Self>, String)] {
        if let Body::Items(items) = &self.body { items } else { &[] }
    }

    /// Returns the member `name`, or null if it is missing.
    pub fn get(&self, name: &str) -> &Value {
        let member = self.members.iter().find(|(member_name, _)| member_name == name);
        member.map_or(&Value::Null, |(_, value)| value)
    }

    /// Returns the member `name`, adding it as null if it is missing.
    pub(crate) fn get_mut(&mut self, name: &str) -> &mut Value {
        let idx =
            self.members.iter().position(|(member_name, _)| member_name == name).unwrap_or_else(
                || {
                    self.members.push((name.into(), Value::Null));
                    self.members.len() - 1
                },
            );
        &mut self.members[idx].1
    }

    pub(crate) fn set(&mut self, name: &str, value: impl Into<Value>) {
        *self.get_mut(name) = value.into();
    }

    /// Takes out a member that is an object. If there is none, returns a new one of `class`.
    pub(crate) fn take_object(&mut self, name: &str, class: &str) -> Self {
        match std::mem::take(self.get_mut(name)) {
            Value::Object(object) => *object,
            _ => Self::new(class, Body::None),
        }
    }

    pub(crate) fn bits(&self) -> u32 {
        self.get("fBits").integer() as u32
    }

    pub(crate) fn set_bit(&mut self, bit: u32, is_set: bool) {
        self.set("fBits", i64::from(self.bits() & !bit | if is_set { bit } else { 0 }));
    }
}

impl Value {
    pub(crate) fn integer(&self) -> i64 {
        match *self {
            Self::Integer(integer) => integer,
            _ => self.real() as i64,
        }
    }

    pub(crate) fn real(&self) -> f64 {
        match *self {
            Self::Integer(integer) => integer as f64,
            Self::Real(real) => real,
            _ => 0.0,
        }
    }

    pub(crate) fn text(&self) -> &str {
        if let Self::Text(text) = self { text } else { "" }
    }

    pub(crate) fn texts(&self) -> &[String] {
        if let Self::Texts(texts) = self { texts } else { &[] }
    }

    pub(crate) fn numbers(&self) -> &[f64] {
        if let Self::Numbers(numbers) = self { numbers } else { &[] }
    }
}

macro_rules! value_from {
    ($($source:ty => $variant:ident),+) => {$(
        impl From<$source> for Value {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )+};
}
value_from!(i64 => Integer, f64 => Real, &str => Text, Vec<f64> => Numbers, Instance => Object);

impl From<usize> for Value {
    fn from(count: usize) -> Self {
        Self::Integer(count as i64)
    }
}
