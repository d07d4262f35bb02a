//! The run-time contents of a register.

use skirret_column::{Buffer, Selection, Values, vectorized};

use super::Constant;

/// The contents of a register while a batch runs.
#[derive(Clone, Debug, Default)]
pub(crate) enum Slot {
    /// Not computed, no longer needed, or an array of fault codes that are all zero.
    #[default]
    Empty,
    Constant(Constant),
    Values(Values),
    /// The positions from zero to this length. They stay implicit, so a gather with them is free.
    Identity(usize),
    /// All the arrays that a call of users' code returned.
    Returned(Vec<Values>),
}

impl Slot {
    /// Returns the array's length. None for a constant, or anything else that is no array.
    pub(crate) fn len(&self) -> Option<usize> {
        match self {
            Self::Empty | Self::Constant(_) | Self::Returned(_) => None,
            Self::Values(values) => Some(values.len()),
            Self::Identity(len) => Some(*len),
        }
    }

    /// Whether the two are the same array in memory, and not just equal.
    pub(crate) fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Values(left), Self::Values(right)) => left.is(right),
            (Self::Identity(left), Self::Identity(right)) => left == right,
            _ => false,
        }
    }

    /// Returns the array. Panics for a constant, which the compiler must have ruled out.
    pub(crate) fn values(&self) -> Values {
        match self {
            Self::Values(values) => values.clone(),
            Self::Identity(len) => vectorized!(Buffer::collect(0..*len as u32)).into(),
            _ => unreachable!("{self:?} has no length"),
        }
    }

    /// Returns the array, or a constant repeated `len` times.
    pub(crate) fn values_of_len(&self, len: usize) -> Values {
        if let Self::Constant(constant) = self { constant.repeat(len) } else { self.values() }
    }

    pub(crate) fn selection(&self) -> Selection {
        if let Self::Identity(len) = self {
            Selection::All(*len)
        } else {
            Selection::Some(self.values())
        }
    }
}

impl From<Selection> for Slot {
    fn from(selection: Selection) -> Self {
        match selection {
            Selection::All(len) => Self::Identity(len),
            Selection::Some(positions) => Self::Values(positions),
        }
    }
}

impl From<Buffer<u32>> for Slot {
    fn from(buffer: Buffer<u32>) -> Self {
        Self::Values(buffer.into())
    }
}
