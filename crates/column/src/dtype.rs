//! The types of numbers, and macros that pick a kernel for one at run time.

use bytemuck::Pod;
use serde::{Deserialize, Serialize};

/// The type of the numbers in a buffer. A `Bool` takes one byte, which is 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum DType {
    Bool,
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

impl DType {
    pub const ALL: [Self; 11] = {
        use DType::*;
        [Bool, I8, U8, I16, U16, I32, U32, I64, U64, F32, F64]
    };

    /// The size of one number, in bytes.
    pub const fn width(self) -> usize {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// Whether the type is `float` or `double`.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// Whether the type has no negative values, which is also true of `Bool`.
    pub const fn is_unsigned(self) -> bool {
        matches!(self, Self::Bool | Self::U8 | Self::U16 | Self::U32 | Self::U64)
    }

    /// Returns the C++ spelling on 64-bit Linux, such as `unsigned long`.
    pub const fn cpp_name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::I8 => "char",
            Self::U8 => "unsigned char",
            Self::I16 => "short",
            Self::U16 => "unsigned short",
            Self::I32 => "int",
            Self::U32 => "unsigned int",
            Self::I64 => "long",
            Self::U64 => "unsigned long",
            Self::F32 => "float",
            Self::F64 => "double",
        }
    }

    /// Returns NumPy's name, such as `uint64`.
    pub const fn numpy_name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::I8 => "int8",
            Self::U8 => "uint8",
            Self::I16 => "int16",
            Self::U16 => "uint16",
            Self::I32 => "int32",
            Self::U32 => "uint32",
            Self::I64 => "int64",
            Self::U64 => "uint64",
            Self::F32 => "float32",
            Self::F64 => "float64",
        }
    }

    /// Parses a name that [`Self::numpy_name`] returns.
    pub fn from_numpy_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|dtype| dtype.numpy_name() == name)
    }

    /// Parses a C++ or ROOT type name in its usual spelling, as on 64-bit Linux.
    pub fn from_cpp_name(name: &str) -> Option<Self> {
        Some(match name.strip_prefix("std::").unwrap_or(name) {
            "bool" | "Bool_t" => Self::Bool,
            "char" | "signed char" | "Char_t" | "int8_t" => Self::I8,
            "unsigned char" | "UChar_t" | "uint8_t" => Self::U8,
            "short" | "Short_t" | "int16_t" => Self::I16,
            "unsigned short" | "UShort_t" | "uint16_t" => Self::U16,
            "int" | "Int_t" | "int32_t" => Self::I32,
            "unsigned" | "unsigned int" | "UInt_t" | "uint32_t" => Self::U32,
            "long" | "long long" | "Long_t" | "Long64_t" | "int64_t" => Self::I64,
            "unsigned long" | "unsigned long long" | "ULong_t" | "ULong64_t" | "uint64_t"
            | "size_t" => Self::U64,
            "float" | "Float_t" => Self::F32,
            "double" | "Double_t" => Self::F64,
            _ if name == "std::byte" => Self::U8,
            _ => return None,
        })
    }
}

/// A Rust type that holds the numbers of a [`DType`].
pub trait Number: Pod + PartialOrd + Default + Send + Sync {
    const DTYPE: DType;
}

macro_rules! numbers {
    ($($type:ty => $dtype:ident),*) => {
        $(impl Number for $type {
            const DTYPE: DType = DType::$dtype;
        })*
    };
}
numbers!(i8 => I8, u8 => U8, i16 => I16, u16 => U16, i32 => I32, u32 => U32);
numbers!(i64 => I64, u64 => U64, f32 => F32, f64 => F64);

/// Evaluates `$body` with `$T` as the Rust type of `$dtype`, if that is one of those listed.
#[macro_export]
macro_rules! with_type_in {
    ($dtype:expr, [$($($variant:ident)|+ : $type:ty),+], $T:ident => $body:expr) => {
        match $dtype {
            $($($crate::DType::$variant)|+ => {
                type $T = $type;
                $body
            })+
            #[allow(unreachable_patterns)]
            other => unreachable!("no kernel for {other:?}"),
        }
    };
}

/// Evaluates `$body` with `$T` as the Rust type of `$dtype`.
#[macro_export]
macro_rules! with_type {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::with_type_in!(
            $dtype,
            [Bool | U8: u8, I8: i8, I16: i16, U16: u16, I32: i32, U32: u32, I64: i64, U64: u64,
                F32: f32, F64: f64],
            $T => $body
        )
    };
}

/// Like [`with_type`], for kernels that only move numbers: `$T` is an unsigned type of their width.
#[macro_export]
macro_rules! with_width {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::with_type_in!(
            $dtype,
            [Bool | U8 | I8: u8, I16 | U16: u16, I32 | U32 | F32: u32, I64 | U64 | F64: u64],
            $T => $body
        )
    };
}
