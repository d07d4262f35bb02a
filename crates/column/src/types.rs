//! The type of a column. Files, expressions, users' code and the writer all use this one.

use std::fmt;
use std::sync::Arc;

use crate::{Array, DType, Layout, ListKind};

/// The type of a column's values, at any depth.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Number(DType),
    Text,
    List(Box<Type>),
    /// An array of a fixed length.
    Regular(usize, Box<Type>),
    Optional(Box<Type>),
    Record(Arc<Record>),
    /// A value of one of these types, or none.
    Union(Vec<Type>),
    /// An object whose members only C++ knows. The number tells such types apart.
    Opaque(usize),
}

/// The members of a class, or of a struct without a name.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Record {
    /// The class's name, without spaces between brackets. The standard library's go by their
    /// template alone: `pair`, `tuple`, and for the entries of a map the map's, such as `multimap`.
    pub cpp_name: Option<String>,
    pub fields: Vec<(String, Type)>,
}

impl Record {
    /// The standard library's maps, whose entries are records of these names.
    pub const MAPS: [&str; 4] = ["map", "multimap", "unordered_map", "unordered_multimap"];

    /// Whether a [name](Self::cpp_name) is that of one of the standard library's templates.
    pub fn is_standard(name: &str) -> bool {
        matches!(name, "pair" | "tuple") || Self::MAPS.contains(&name)
    }

    /// Spells the standard library's type, such as `std::pair<int, float>`. None for any other
    /// record.
    fn standard_name(&self) -> Option<String> {
        let template = self.cpp_name.as_deref().filter(|name| Self::is_standard(name))?;
        Some(format!("std::{template}<{}>", joined(&self.fields, |(_, ty)| ty.to_string())))
    }
}

/// A column of a table that is written.
#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    pub description: String,
    pub ty: Type,
    /// The index of the field that holds the lengths of this one's lists, if any.
    pub counter_idx: Option<usize>,
}

impl Field {
    /// Makes a field without a description or a counter.
    pub fn new(name: impl Into<String>, ty: Type) -> Self {
        Self { name: name.into(), description: String::new(), ty, counter_idx: None }
    }
}

impl Type {
    /// Makes the type of a class, or without `cpp_name` of an anonymous struct.
    pub fn record(cpp_name: Option<String>, fields: Vec<(String, Self)>) -> Self {
        Self::Record(Arc::new(Record { cpp_name, fields }))
    }

    /// Returns the type of an array's values.
    pub fn of(array: &Array) -> Self {
        let inner = |items| Box::new(Self::of(items));
        match array {
            Array::Numbers(values) => Self::Number(values.dtype()),
            Array::Text { .. } => Self::Text,
            Array::List { items, .. } => Self::List(inner(items)),
            Array::Regular { size, items, .. } => Self::Regular(*size, inner(items)),
            Array::Optional { items, .. } => Self::Optional(inner(items)),
            Array::Record { class, fields, .. } => Self::record(
                class.clone(),
                fields.iter().map(|(name, field)| (name.clone(), Self::of(field))).collect(),
            ),
            Array::Union { variants, .. } => {
                Self::Union(variants.iter().map(|variant| Self::of(variant).present()).collect())
            }
        }
    }

    /// Returns the type of the arrays that a column of this layout is read into.
    pub fn of_layout(layout: &Layout) -> Self {
        let in_blocks = |shape: &[u32], items| {
            let nest = |inner, &size: &u32| Self::Regular(size as usize, Box::new(inner));
            shape.iter().rfold(Self::of_layout(items), nest)
        };
        match layout {
            Layout::Numbers { dtype, .. } => Self::Number(*dtype),
            Layout::List { kind, items, .. } => match kind {
                ListKind::Variable(shape) => in_blocks(shape, items).list(),
                ListKind::Fixed(shape) => in_blocks(shape, items),
                ListKind::Text => Self::Text,
                ListKind::Optional => Self::Optional(Box::new(Self::of_layout(items))),
            },
            Layout::Record { class, fields } => Self::record(
                class.clone(),
                fields.iter().map(|(name, field)| (name.clone(), Self::of_layout(field))).collect(),
            ),
            Layout::Union(variants) => Self::Union(
                variants.iter().map(|variant| Self::of_layout(variant).present()).collect(),
            ),
        }
    }

    /// Strips one level of `Optional`, if there is one.
    fn present(self) -> Self {
        if let Self::Optional(inner) = self { *inner } else { self }
    }

    /// Returns the type of a list of such values.
    pub fn list(self) -> Self {
        Self::List(Box::new(self))
    }

    /// Wraps the type in `depth` more levels of lists.
    pub fn in_lists(self, depth: usize) -> Self {
        (0..depth).fold(self, |items, _| items.list())
    }

    /// Returns the type of a list's items. None for anything but a list.
    pub fn items(&self) -> Option<&Self> {
        if let Self::List(items) = self { Some(items) } else { None }
    }

    /// Counts the levels of lists around [`Self::innermost`].
    pub fn depth(&self) -> usize {
        self.items().map_or(0, |items| items.depth() + 1)
    }

    /// Returns the type inside all the levels of lists.
    pub fn innermost(&self) -> &Self {
        self.items().map_or(self, Self::innermost)
    }

    /// Whether the type is a single number, and not a list of them.
    pub fn is_number(&self) -> bool {
        matches!(self, Self::Number(_))
    }

    /// Returns the C++ name of a record. None for an anonymous one, or any other type.
    pub fn class(&self) -> Option<&str> {
        if let Self::Record(record) = self { record.cpp_name.as_deref() } else { None }
    }

    /// Whether the type is a list of the entries of a map.
    pub fn is_map(&self) -> bool {
        self.items().and_then(Self::class).is_some_and(|class| Record::MAPS.contains(&class))
    }

    /// Whether the type is numbers or strings, inside any levels of lists.
    pub fn is_plain(&self) -> bool {
        matches!(self.innermost(), Self::Number(_) | Self::Text)
    }

    /// Whether the type is a record, or has one at any depth.
    pub fn holds_records(&self) -> bool {
        match self {
            Self::Number(_) | Self::Text | Self::Opaque(_) => false,
            Self::List(inner) | Self::Regular(_, inner) | Self::Optional(inner) => {
                inner.holds_records()
            }
            Self::Record(_) => true,
            Self::Union(variants) => variants.iter().any(Self::holds_records),
        }
    }

    /// Spells the type as Awkward Array does, for messages about arrays and files.
    pub fn awkward_name(&self) -> String {
        match self {
            Self::Number(dtype) => dtype.numpy_name().into(),
            Self::Text => "string".into(),
            Self::List(items) => format!("var * {}", items.awkward_name()),
            Self::Regular(size, items) => format!("{size} * {}", items.awkward_name()),
            Self::Optional(list) if matches!(**list, Self::List(_) | Self::Regular(..)) => {
                format!("option[{}]", list.awkward_name())
            }
            Self::Optional(inner) => format!("?{}", inner.awkward_name()),
            Self::Record(record) => {
                let field = |(name, ty): &(String, Self)| format!("{name}: {}", ty.awkward_name());
                format!("{{{}}}", joined(&record.fields, field))
            }
            Self::Union(variants) => format!("union[{}]", joined(variants, Self::awkward_name)),
            Self::Opaque(_) => "unknown".into(),
        }
    }
}

/// Spells the type as C++ does.
impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(dtype) => formatter.write_str(dtype.cpp_name()),
            Self::Text => formatter.write_str("std::string"),
            Self::List(entries) if self.is_map() => entries.fmt(formatter),
            Self::List(items) => write!(formatter, "RVec<{items}>"),
            Self::Regular(size, items) => write!(formatter, "std::array<{items}, {size}>"),
            Self::Optional(inner) => write!(formatter, "std::optional<{inner}>"),
            Self::Record(record) => {
                let name = record.standard_name().or(record.cpp_name.clone());
                formatter.write_str(name.as_deref().unwrap_or("a struct"))
            }
            Self::Union(variants) => {
                write!(formatter, "std::variant<{}>", joined(variants, Self::to_string))
            }
            Self::Opaque(_) => formatter.write_str("a C++ object"),
        }
    }
}

fn joined<T>(items: &[T], spell: impl Fn(&T) -> String) -> String {
    items.iter().map(spell).collect::<Vec<_>>().join(", ")
}
