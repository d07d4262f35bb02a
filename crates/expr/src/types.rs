//! How expressions see a [`Type`]: as numbers, strings, records or opaque objects, inside any
//! levels of lists, and held in flat arrays.

use std::sync::LazyLock;

use skirret_column::{DType, Layout, ListKind, Type, vector_class};

/// The coordinate system of one of GenVector's four-vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CoordinateSystem {
    PxPyPzE,
    PxPyPzM,
    PtEtaPhiE,
    PtEtaPhiM,
}

impl CoordinateSystem {
    const ALL: [Self; 4] = [Self::PxPyPzE, Self::PxPyPzM, Self::PtEtaPhiE, Self::PtEtaPhiM];

    /// Looks up a system by the prefix of its ROOT typedef, such as `PtEtaPhiM` or `XYZT`.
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

    /// Returns the type of a four-vector in this system, whose coordinates are floats or doubles.
    pub fn vector_type(self, dtype: DType) -> Type {
        static TYPES: LazyLock<[[Type; 2]; 4]> = LazyLock::new(|| {
            CoordinateSystem::ALL.map(|system| PRECISIONS.map(|dtype| system.build_type(dtype)))
        });
        TYPES[self as usize][usize::from(dtype == DType::F64)].clone()
    }

    fn build_type(self, dtype: DType) -> Type {
        let class =
            format!("ROOT::Math::LorentzVector<ROOT::Math::{self:?}4D<{}>>", dtype.cpp_name());
        vector_class(&class).expect("it is one of ROOT's")
    }
}

const PRECISIONS: [DType; 2] = [DType::F32, DType::F64];

/// Returns the type that expressions see in a [computable](Layout::computable) layout. As in ROOT,
/// an array of any shape is one list.
pub fn type_in_expressions(layout: &Layout) -> Type {
    match layout {
        Layout::Numbers { dtype, .. } => Type::Number(*dtype),
        Layout::List { kind: ListKind::Text, .. } => Type::Text,
        Layout::List { items, .. } => type_in_expressions(items).list(),
        Layout::Record { class, fields } => {
            let field = |(name, field): &(String, _)| (name.clone(), type_in_expressions(field));
            Type::record(class.clone(), fields.iter().map(field).collect())
        }
        Layout::Union(_) => unreachable!("it is not computable"),
    }
}

/// Describes one of the flat arrays that hold a column.
#[derive(Clone, Copy)]
pub struct FlatArray {
    pub dtype: DType,
    /// Whether it holds the offsets of lists or strings, and so has one extra element.
    pub is_offsets: bool,
    /// The index of the offsets array whose items it holds. None if it has a value for each entry.
    pub parent_idx: Option<usize>,
}

fn add_arrays(ty: &Type, parent_idx: Option<usize>, arrays: &mut Vec<FlatArray>) {
    let items = match ty {
        Type::List(items) => items,
        Type::Text => &Type::Number(DType::U8),
        Type::Record(record) => {
            return record
                .fields
                .iter()
                .for_each(|(_, field)| add_arrays(field, parent_idx, arrays));
        }
        _ => return arrays.push(FlatArray { dtype: ty.dtype(), is_offsets: false, parent_idx }),
    };
    arrays.push(FlatArray { dtype: DType::U32, is_offsets: true, parent_idx });
    add_arrays(items, Some(arrays.len() - 1), arrays);
}

/// How a program holds the values of a type in flat arrays.
pub trait Flattened {
    /// Returns the type of the numbers, of a string's bytes, of a record's first member or of an
    /// object's address.
    fn dtype(&self) -> DType;
    /// Returns this type with its numbers changed to `dtype`. A type without numbers is unchanged.
    fn with_dtype(&self, dtype: DType) -> Type;
    /// Returns the coordinate system of the four-vectors inside the lists. None for other types.
    fn system(&self) -> Option<CoordinateSystem>;
    /// Whether the type is a number, inside any levels of lists.
    fn holds_numbers(&self) -> bool;
    /// Lists the type's flat arrays, depth first: a list's offsets come before the arrays of its
    /// items.
    fn arrays(&self) -> Vec<FlatArray>;
    /// Whether the two differ in the type of their numbers at most.
    fn is_like(&self, other: &Type) -> bool;
}

impl Flattened for Type {
    fn dtype(&self) -> DType {
        match self.innermost() {
            Self::Number(dtype) => *dtype,
            Self::Text => DType::U8,
            Self::Opaque(_) => DType::U64,
            Self::Record(record) if !record.fields.is_empty() => record.fields[0].1.dtype(),
            _ => DType::F64,
        }
    }

    fn with_dtype(&self, dtype: DType) -> Type {
        if self.holds_numbers() { Self::Number(dtype).in_lists(self.depth()) } else { self.clone() }
    }

    fn system(&self) -> Option<CoordinateSystem> {
        let record @ Self::Record(_) = self.innermost() else { return None };
        CoordinateSystem::ALL
            .into_iter()
            .find(|system| system.vector_type(record.dtype()) == *record)
    }

    fn holds_numbers(&self) -> bool {
        self.innermost().is_number()
    }

    fn arrays(&self) -> Vec<FlatArray> {
        let mut arrays = Vec::new();
        add_arrays(self, None, &mut arrays);
        arrays
    }

    fn is_like(&self, other: &Type) -> bool {
        self.with_dtype(other.dtype()) == *other
    }
}
