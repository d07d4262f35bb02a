//! What a [`Type`] means to expressions: numbers, strings, four-vectors or opaque objects, inside
//! any levels of lists.

use std::iter::repeat_n;
use std::sync::{Arc, LazyLock};

use skirret_column::{DType, Layout, ListKind, Record, Type};

/// The coordinates in which one of GenVector's four-vectors is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum System {
    PxPyPzE,
    PxPyPzM,
    PtEtaPhiE,
    PtEtaPhiM,
}

impl System {
    const ALL: [Self; 4] = [Self::PxPyPzE, Self::PxPyPzM, Self::PtEtaPhiE, Self::PtEtaPhiM];

    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "PxPyPzE" | "XYZT" => Self::PxPyPzE,
            "PxPyPzM" => Self::PxPyPzM,
            "PtEtaPhiE" => Self::PtEtaPhiE,
            "PtEtaPhiM" => Self::PtEtaPhiM,
            _ => return None,
        })
    }

    pub(crate) fn coordinate_names(self) -> [&'static str; 4] {
        match self {
            Self::PxPyPzE => ["Px", "Py", "Pz", "E"],
            Self::PxPyPzM => ["Px", "Py", "Pz", "M"],
            Self::PtEtaPhiE => ["Pt", "Eta", "Phi", "E"],
            Self::PtEtaPhiM => ["Pt", "Eta", "Phi", "M"],
        }
    }

    /// The type of a four-vector in this system: a record of its coordinates.
    pub fn vector_type(self) -> Type {
        static TYPES: LazyLock<[Type; 4]> = LazyLock::new(|| {
            System::ALL.map(|system| {
                let field = |name: &str| (name.into(), Type::Number(DType::F64));
                Type::Record(Arc::new(Record {
                    cpp_name: Some(format!("ROOT::Math::{system:?}Vector")),
                    fields: system.coordinate_names().map(field).into(),
                }))
            })
        });
        TYPES[self as usize].clone()
    }
}

/// The type that expressions see in a stored column, if they can use it. As in ROOT, an array of any
/// shape is one list.
pub fn type_in_expressions(layout: &Layout) -> Option<Type> {
    match layout {
        Layout::Numbers { dtype, .. } => Some(Type::Number(*dtype)),
        Layout::List { kind: ListKind::Text, .. } => Some(Type::Text),
        Layout::List { kind: ListKind::Variable(_) | ListKind::Fixed(_), items, .. } => {
            type_in_expressions(items).map(Type::list)
        }
        _ => None,
    }
}

/// How a program holds the values of a type in flat arrays.
pub trait Flattened {
    /// The type of the numbers, of a string's bytes, of a vector's coordinates or of an address.
    fn dtype(&self) -> DType;
    /// The same lists around another type of number. Any other type stays as it is.
    fn with_dtype(&self, dtype: DType) -> Type;
    /// The coordinates of the four-vectors that it holds, if it holds any.
    fn system(&self) -> Option<System>;
    fn holds_numbers(&self) -> bool;
    /// Counts its arrays of offsets. A string is one more level of lists.
    fn levels(&self) -> usize;
    /// Its flat arrays: the offsets, outermost first, and then the numbers or coordinates.
    fn arrays(&self) -> impl Iterator<Item = DType> + use<Self>;
    /// Whether the two differ in the type of their numbers at most.
    fn is_like(&self, other: &Type) -> bool;
}

impl Flattened for Type {
    fn dtype(&self) -> DType {
        match self.innermost() {
            Self::Number(dtype) => *dtype,
            Self::Text => DType::U8,
            Self::Opaque(_) => DType::U64,
            _ => DType::F64,
        }
    }

    fn with_dtype(&self, dtype: DType) -> Type {
        if self.holds_numbers() { Self::Number(dtype).in_lists(self.depth()) } else { self.clone() }
    }

    fn system(&self) -> Option<System> {
        let record @ Self::Record(_) = self.innermost() else { return None };
        System::ALL.into_iter().find(|system| system.vector_type() == *record)
    }

    fn holds_numbers(&self) -> bool {
        self.innermost().is_number()
    }

    fn levels(&self) -> usize {
        self.depth() + usize::from(*self.innermost() == Self::Text)
    }

    fn arrays(&self) -> impl Iterator<Item = DType> + use<> {
        let num_leaves = if self.system().is_some() { 4 } else { 1 };
        repeat_n(DType::U32, self.levels()).chain(repeat_n(self.dtype(), num_leaves))
    }

    fn is_like(&self, other: &Type) -> bool {
        self.with_dtype(other.dtype()) == *other
    }
}
