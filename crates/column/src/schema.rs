//! The types of arrays, apart from how any file stores them.

use std::fmt;

use crate::{Array, DType, Layout, ListKind};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    Number(DType),
    Text,
    List(Box<Type>),
    Regular(usize, Box<Type>),
    Optional(Box<Type>),
    Record(Vec<(String, Type)>),
    /// A value of one of these types, or none.
    Union(Vec<Type>),
}

/// A column of a table that is written.
#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    pub description: String,
    pub ty: Type,
    /// Which field holds the lengths of this one's lists, if one does.
    pub counter_idx: Option<usize>,
}

impl Field {
    pub fn new(name: impl Into<String>, ty: Type) -> Self {
        Self { name: name.into(), description: String::new(), ty, counter_idx: None }
    }
}

impl Type {
    pub fn of(array: &Array) -> Self {
        let inner = |items| Box::new(Self::of(items));
        match array {
            Array::Numbers(values) => Self::Number(values.dtype()),
            Array::Text { .. } => Self::Text,
            Array::List { items, .. } => Self::List(inner(items)),
            Array::Regular { size, items, .. } => Self::Regular(*size, inner(items)),
            Array::Optional { items, .. } => Self::Optional(inner(items)),
            Array::Record { fields, .. } => Self::Record(
                fields.iter().map(|(name, field)| (name.clone(), Self::of(field))).collect(),
            ),
            Array::Union { variants, .. } => {
                Self::Union(variants.iter().map(|variant| Self::of(variant).present()).collect())
            }
        }
    }

    /// The type of the arrays that a column of this layout is read into.
    pub fn of_layout(layout: &Layout) -> Self {
        let in_blocks = |shape: &[u32], items| {
            let nest = |inner, &size: &u32| Self::Regular(size as usize, Box::new(inner));
            shape.iter().rfold(Self::of_layout(items), nest)
        };
        match layout {
            Layout::Numbers { dtype, .. } => Self::Number(*dtype),
            Layout::List { kind, items, .. } => match kind {
                ListKind::Variable(shape) => Self::List(Box::new(in_blocks(shape, items))),
                ListKind::Fixed(shape) => in_blocks(shape, items),
                ListKind::Text => Self::Text,
                ListKind::Optional => Self::Optional(Box::new(Self::of_layout(items))),
            },
            Layout::Record(fields) => Self::Record(
                fields.iter().map(|(name, field)| (name.clone(), Self::of_layout(field))).collect(),
            ),
            Layout::Union(variants) => Self::Union(
                variants.iter().map(|variant| Self::of_layout(variant).present()).collect(),
            ),
        }
    }

    fn present(self) -> Self {
        if let Self::Optional(inner) = self { *inner } else { self }
    }

    pub fn holds_records(&self) -> bool {
        match self {
            Self::Number(_) | Self::Text => false,
            Self::List(inner) | Self::Regular(_, inner) | Self::Optional(inner) => {
                inner.holds_records()
            }
            Self::Record(_) => true,
            Self::Union(variants) => variants.iter().any(Self::holds_records),
        }
    }
}

/// As Awkward Array spells it.
impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(dtype) => formatter.write_str(dtype.numpy_name()),
            Self::Text => formatter.write_str("string"),
            Self::List(items) => write!(formatter, "var * {items}"),
            Self::Regular(size, items) => write!(formatter, "{size} * {items}"),
            Self::Optional(inner) => write!(formatter, "option[{inner}]"),
            Self::Record(fields) => {
                let fields: Vec<_> =
                    fields.iter().map(|(name, ty)| format!("{name}: {ty}")).collect();
                write!(formatter, "{{{}}}", fields.join(", "))
            }
            Self::Union(variants) => {
                let variants: Vec<_> = variants.iter().map(Self::to_string).collect();
                write!(formatter, "union[{}]", variants.join(", "))
            }
        }
    }
}
