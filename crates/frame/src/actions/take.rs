//! Collects a column's values, in the order of the entries.

use serde::{Deserialize, Serialize};
use skirret_column::{DType, Values, offsets};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Taken {
    column: String,
    pub dtype: DType,
    /// For each level of lists, outermost first, their lengths.
    pub lengths: Vec<Vec<u32>>,
    /// The numbers. Each batch's stay apart, so that merging copies none.
    pub pieces: Vec<Vec<u8>>,
}

impl Taken {
    pub(super) fn new(column: String, dtype: DType, depth: usize) -> Self {
        Self { column, dtype, lengths: vec![Vec::new(); depth], pieces: Vec::new() }
    }

    pub(super) fn add(&mut self, arrays: &[Values]) -> Result<(), String> {
        let stored = &arrays[self.lengths.len()];
        let Some(numbers) = stored.cast_exactly(self.dtype) else {
            let (column, found, wanted) =
                (&self.column, stored.dtype().cpp_name(), self.dtype.cpp_name());
            return Err(format!(
                "\"{column}\" has {found} values that do not fit the first file's {wanted}; Define a column with a cast"
            ));
        };
        for (lengths, offsets) in self.lengths.iter_mut().zip(arrays) {
            lengths.extend_from_slice(&offsets::to_lengths(offsets.as_slice()));
        }
        self.pieces.extend((!numbers.is_empty()).then(|| numbers.bytes().to_vec()));
        Ok(())
    }

    pub(super) fn merge(&mut self, later: Self) {
        self.lengths
            .iter_mut()
            .zip(later.lengths)
            .for_each(|(lengths, later)| lengths.extend(later));
        self.pieces.extend(later.pieces);
    }
}
