//! Terms: the compiler's description of which flat arrays make up a value.

use std::sync::Arc;

use skirret_column::{Record, Type};

use crate::program::Reg;
use crate::{CoordinateSystem, Flattened};

/// A result whose error is the message of a type error. The caller adds the span.
pub(super) type Typed<T> = Result<T, String>;

/// An array of values: one for each entry, or one for each item of some lists.
#[derive(Clone, Debug)]
pub(super) struct Term {
    pub shape: Shape,
    /// A fault code for each value. Those of a list's items are kept with the items.
    pub faults: Option<Reg>,
}

/// The structure of a term's values, down to the registers that hold them.
#[derive(Clone, Debug)]
pub(super) enum Shape {
    /// One number for each value. The register may be a constant, except for the items of a list.
    Number(Reg),
    List {
        offsets: Reg,
        items: Box<Term>,
    },
    /// A list of known length, with a term for each member. A constant index into it costs nothing.
    Tuple(Vec<Term>),
    Text {
        offsets: Reg,
        bytes: Reg,
    },
    Vector(Vector),
    /// An object, with a term for each member. No number among them is a constant.
    Record(Arc<Record>, Vec<Term>),
}

/// One of GenVector's four-vectors, as a register for each coordinate.
#[derive(Clone, Copy, Debug)]
pub(super) struct Vector {
    pub system: CoordinateSystem,
    /// None of these registers is a constant.
    pub coordinates: [Reg; 4],
}

/// A term that is known to be a list.
pub(super) struct List {
    pub offsets: Reg,
    pub items: Term,
    pub faults: Option<Reg>,
}

impl From<Reg> for Term {
    fn from(number: Reg) -> Self {
        Self::numbers(number, None)
    }
}

impl Term {
    pub(super) fn numbers(number: Reg, faults: Option<Reg>) -> Self {
        Self { shape: Shape::Number(number), faults }
    }

    pub(super) fn list(offsets: Reg, items: Self, faults: Option<Reg>) -> Self {
        Self { shape: Shape::List { offsets, items: Box::new(items) }, faults }
    }

    pub(super) fn is_list(&self) -> bool {
        matches!(self.shape, Shape::List { .. } | Shape::Tuple(_))
    }

    /// Views a string as a list of bytes. None for any other term.
    pub(super) fn bytes(&self) -> Option<List> {
        let Shape::Text { offsets, bytes } = self.shape else { return None };
        Some(List { offsets, items: bytes.into(), faults: self.faults })
    }

    /// Returns the register of numbers that cannot fault. None for any other term.
    pub(super) fn plain_numbers(&self) -> Option<Reg> {
        match self {
            Self { shape: Shape::Number(number), faults: None } => Some(*number),
            _ => None,
        }
    }

    /// Returns the register of a term that is known to be a number.
    pub(super) fn number(&self) -> Reg {
        let Shape::Number(number) = self.shape else { unreachable!("{self:?} is not a number") };
        number
    }

    /// Makes an object of the record type `ty`, from a term for each of its members.
    pub(super) fn object(ty: &Type, members: Vec<Self>) -> Self {
        let shape = match (ty, ty.system(), members.first().map(|first| &first.shape)) {
            (_, Some(system), Some(Shape::Record(_, numbers))) => {
                let coordinates = std::array::from_fn(|idx| numbers[idx].number());
                Shape::Vector(Vector { system, coordinates })
            }
            (Type::Record(record), ..) => Shape::Record(Arc::clone(record), members),
            _ => unreachable!("{ty} is no record"),
        };
        Self { shape, faults: None }
    }

    /// Makes a term from the arrays that [`Flattened::arrays`] lists for `ty`.
    pub(super) fn of_arrays(ty: &Type, arrays: &mut impl Iterator<Item = Reg>) -> Self {
        let mut next = || arrays.next().expect("the type says how many there are");
        match ty {
            Type::List(items) => Self::list(next(), Self::of_arrays(items, arrays), None),
            Type::Text => {
                Self { shape: Shape::Text { offsets: next(), bytes: next() }, faults: None }
            }
            Type::Record(record) => {
                let members = record.fields.iter().map(|(_, ty)| Self::of_arrays(ty, arrays));
                Self::object(ty, members.collect())
            }
            _ => next().into(),
        }
    }

    pub(super) fn vector(&self) -> Option<Vector> {
        if let Shape::Vector(vector) = self.shape { Some(vector) } else { None }
    }
}
