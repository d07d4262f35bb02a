//! Collects a column's values, in the order of the entries.

use std::mem;

use serde::{Deserialize, Serialize};
use skirret_column::{Appender, Array, Buffer, Type, Values, offsets};
use skirret_expr::Flattened;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Taken {
    column: String,
    ty: Type,
    /// For each level of lists, outermost first, their lengths. Strings are one more level.
    lengths: Vec<Vec<u32>>,
    /// The numbers. Each batch's stay apart, so that merging copies none.
    pieces: Vec<Vec<u8>>,
}

impl Taken {
    pub(super) fn new(column: String, ty: Type) -> Self {
        Self { column, lengths: vec![Vec::new(); ty.levels()], ty, pieces: Vec::new() }
    }

    pub(crate) fn column(&self) -> &str {
        &self.column
    }

    pub(super) fn num_bytes(&self) -> usize {
        4 * self.lengths.iter().map(Vec::len).sum::<usize>() + self.number_bytes()
    }

    fn number_bytes(&self) -> usize {
        self.pieces.iter().map(Vec::len).sum()
    }

    /// Whether it is of the same column, and each level has what the lengths of the last add up to.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        let (width, num_bytes) = (self.ty.dtype().width(), self.number_bytes());
        let sums =
            self.lengths.iter().map(|level| level.iter().map(|&len| len as usize).sum::<usize>());
        let found = self.lengths.iter().map(Vec::len).chain([num_bytes / width]).skip(1);
        (&self.column, &self.ty, self.lengths.len())
            == (&other.column, &other.ty, other.lengths.len())
            && num_bytes.is_multiple_of(width)
            && sums.eq(found)
    }

    pub(super) fn add(&mut self, arrays: &[Values]) -> Result<(), String> {
        let stored = &arrays[self.lengths.len()];
        let Some(numbers) = stored.cast_exactly(self.ty.dtype()) else {
            let (column, found, wanted) =
                (&self.column, stored.dtype().cpp_name(), self.ty.dtype().cpp_name());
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

    /// Gives what it has collected, and starts again.
    pub fn drain(&mut self) -> Array {
        let pieces = mem::take(&mut self.pieces);
        let mut numbers = Appender::with_capacity(pieces.iter().map(Vec::len).sum());
        pieces.into_iter().for_each(|piece| numbers.grow(piece.len()).copy_from_slice(&piece));
        let numbers = Array::Numbers(Values::new(self.ty.dtype(), numbers.finish()));
        let is_text = *self.ty.innermost() == Type::Text;
        self.lengths.iter_mut().map(mem::take).rfold(numbers, |items, lengths| {
            let mut offsets = Buffer::filled(lengths.len() + 1, 0i64);
            (0..lengths.len())
                .for_each(|idx| offsets[idx + 1] = offsets[idx] + i64::from(lengths[idx]));
            match items {
                Array::Numbers(bytes) if is_text => Array::Text { offsets: offsets.into(), bytes },
                items => Array::List { offsets: offsets.into(), items: Box::new(items) },
            }
        })
    }

    pub(super) fn merge(&mut self, later: Self) {
        self.lengths
            .iter_mut()
            .zip(later.lengths)
            .for_each(|(lengths, later)| lengths.extend(later));
        self.pieces.extend(later.pieces);
    }
}
