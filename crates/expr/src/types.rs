//! The types of values.

use std::fmt;
use std::iter::repeat_n;

use serde::{Deserialize, Serialize};
use skirret_column::{DType, Layout, ListKind};

/// Numbers, strings or four-vectors, inside `depth` levels of lists; or else an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Type {
    pub kind: Kind,
    /// That of the numbers, of a string's bytes, or of a vector's coordinates.
    pub dtype: DType,
    pub depth: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Kind {
    Number,
    Text,
    Vector(System),
    /// One of some type that only C++ knows. Its address stands for it.
    Object(usize),
}

/// The coordinates in which one of GenVector's four-vectors is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum System {
    PxPyPzE,
    PxPyPzM,
    PtEtaPhiE,
    PtEtaPhiM,
}

impl System {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "PxPyPzE" | "XYZT" => Self::PxPyPzE,
            "PxPyPzM" => Self::PxPyPzM,
            "PtEtaPhiE" => Self::PtEtaPhiE,
            "PtEtaPhiM" => Self::PtEtaPhiM,
            _ => return None,
        })
    }
}

impl Type {
    pub const TEXT: Self = Self { kind: Kind::Text, dtype: DType::U8, depth: 0 };

    pub const fn number(dtype: DType) -> Self {
        Self { kind: Kind::Number, dtype, depth: 0 }
    }

    pub const fn vector(system: System) -> Self {
        Self { kind: Kind::Vector(system), dtype: DType::F64, depth: 0 }
    }

    /// Nothing for a column that expressions cannot use.
    pub fn of_layout(layout: &Layout) -> Option<Self> {
        match layout {
            Layout::Numbers { dtype, .. } => Some(Self::number(*dtype)),
            Layout::List { kind: ListKind::Text, .. } => Some(Self::TEXT),
            Layout::List { kind: ListKind::Variable(_) | ListKind::Fixed(_), items, .. } => {
                Self::of_layout(items).map(Self::list)
            }
            _ => None,
        }
    }

    pub(crate) fn list(self) -> Self {
        Self { depth: self.depth + 1, ..self }
    }

    pub(crate) fn items(self) -> Option<Self> {
        Some(Self { depth: self.depth.checked_sub(1)?, ..self })
    }

    /// How many arrays of offsets it has. A string is one more level.
    pub fn levels(self) -> usize {
        self.depth + usize::from(self.kind == Kind::Text)
    }

    /// The flat arrays of a column: its offsets, outermost first, and its numbers or coordinates.
    pub fn arrays(self) -> impl Iterator<Item = DType> {
        let num_leaves = if let Kind::Vector(_) = self.kind { 4 } else { 1 };
        repeat_n(DType::U32, self.levels()).chain(repeat_n(self.dtype, num_leaves))
    }

    pub fn is_number(self) -> bool {
        (self.kind, self.depth) == (Kind::Number, 0)
    }

    /// Whether the two differ in the type of their numbers at most.
    pub fn is_like(self, other: Self) -> bool {
        (self.kind, self.depth) == (other.kind, other.depth)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (open, close) = ("RVec<".repeat(self.depth), ">".repeat(self.depth));
        match self.kind {
            Kind::Number => write!(formatter, "{open}{}{close}", self.dtype.cpp_name()),
            Kind::Text => write!(formatter, "{open}std::string{close}"),
            Kind::Vector(system) => write!(formatter, "{open}ROOT::Math::{system:?}Vector{close}"),
            Kind::Object(_) => write!(formatter, "a C++ object"),
        }
    }
}
