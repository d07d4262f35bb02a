//! Shared, immutable arrays of numbers.

use std::sync::Arc;

use bytemuck::Pod;

use crate::{Buffer, DType, Number, cast_into};

/// An immutable array of numbers whose type is known at run time. Clones share the memory.
#[derive(Clone, Debug)]
pub struct Values {
    dtype: DType,
    bytes: Arc<Buffer<u8>>,
}

impl Values {
    /// Takes the bytes of `buffer` as numbers of type `dtype`.
    pub fn new<T: Pod>(dtype: DType, buffer: Buffer<T>) -> Self {
        Self { dtype, bytes: Arc::new(buffer.into_bytes()) }
    }

    /// Returns the type of the numbers.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// Counts the numbers, not their bytes.
    pub fn len(&self) -> usize {
        self.bytes.len() / self.dtype.width()
    }

    /// Whether the array holds no number.
    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// Returns the numbers' bytes, in native order and aligned to a cache line.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Reinterprets the numbers as `T`, which must have the same width.
    #[inline]
    pub fn as_slice<T: Pod>(&self) -> &[T] {
        assert_eq!(size_of::<T>(), self.dtype.width());
        bytemuck::cast_slice(&self.bytes)
    }

    /// Whether the two are the same array in memory, and not just equal.
    pub fn is(&self, other: &Self) -> bool {
        self.dtype == other.dtype && Arc::ptr_eq(&self.bytes, &other.bytes)
    }

    /// Converts each number as C++ does. Between integers of one width, the memory is shared.
    pub fn cast(&self, to: DType) -> Self {
        let from = self.dtype;
        let between_integers = !from.is_float() && !to.is_float() && to != DType::Bool;
        if from == to || (between_integers && from.width() == to.width()) {
            return Self { dtype: to, bytes: Arc::clone(&self.bytes) };
        }
        let mut out = Buffer::<u8>::scratch(self.len() * to.width());
        cast_into(from, self.bytes(), to, &mut out);
        Self::new(to, out)
    }

    /// Converts the numbers. None if that would change any.
    pub fn cast_exactly(&self, to: DType) -> Option<Self> {
        let converted = self.cast(to);
        // Converting back finds lost digits, and comparing as doubles finds a lost sign.
        let is_exact = || {
            converted.cast(self.dtype).bytes() == self.bytes()
                && converted.cast(DType::F64).bytes() == self.cast(DType::F64).bytes()
        };
        (to == self.dtype || is_exact()).then_some(converted)
    }
}

impl<T: Number> From<Buffer<T>> for Values {
    fn from(buffer: Buffer<T>) -> Self {
        Self::new(T::DTYPE, buffer)
    }
}

impl<T: Number> From<&[T]> for Values {
    fn from(numbers: &[T]) -> Self {
        Buffer::from(numbers).into()
    }
}

/// Compares bits, so a NaN equals itself and the two zeros differ.
impl PartialEq for Values {
    fn eq(&self, other: &Self) -> bool {
        (self.dtype, self.bytes()) == (other.dtype, other.bytes())
    }
}

impl AsRef<[u8]> for Values {
    fn as_ref(&self) -> &[u8] {
        self.bytes()
    }
}
