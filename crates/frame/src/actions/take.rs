//! `Take` and `AsNumpy`: a column's values, in the order of the entries.

use std::mem;

use serde::{Deserialize, Serialize};
use skirret_column::{Appender, Array, Buffer, Type, Values, offsets};
use skirret_expr::Flattened;

use crate::{Accumulator, Batch, Error, Input, Result, Value, register};

#[derive(Serialize, Deserialize)]
pub struct Take {
    /// The type that the column has in the first file. Booking fills it in.
    pub(crate) wanted: Option<Type>,
    /// Whether it is the table's own column, whatever the steps have made of its name.
    #[serde(default)]
    pub(crate) is_stored: bool,
}
register!(Take);

#[derive(Serialize, Deserialize)]
pub struct Taken {
    pub(crate) column: String,
    ty: Type,
    /// For each level of lists, outermost first, their lengths. Strings are one more level.
    lengths: Vec<Vec<u32>>,
    /// The numbers. Each batch's stay apart, so that merging copies none.
    pieces: Vec<Vec<u8>>,
}

impl Accumulator for Take {
    const KIND: &str = "take";
    const HAS_ROWS: bool = true;
    type Partial = Taken;

    fn input(&self) -> Input<'_> {
        Input::Nested(self.wanted.as_ref())
    }

    fn start(&self, columns: &[String]) -> Taken {
        let ty = self.wanted.clone().expect("booking fills it in");
        let lengths = vec![Vec::new(); ty.levels()];
        Taken { column: columns[0].clone(), ty, lengths, pieces: Vec::new() }
    }

    fn update(&self, taken: &mut Taken, batch: &mut Batch) -> Result<()> {
        let stored = &batch.arrays[taken.lengths.len()];
        let numbers = stored.cast_exactly(taken.ty.dtype()).ok_or_else(|| {
            Error::Invalid(format!(
                "{}: \"{}\" has {} values that do not fit the first file's {}; Define a column with a cast",
                batch.source.name(),
                taken.column,
                stored.dtype().cpp_name(),
                taken.ty.dtype().cpp_name(),
            ))
        })?;
        for (lengths, offsets) in taken.lengths.iter_mut().zip(batch.arrays) {
            lengths.extend_from_slice(&offsets::to_lengths(offsets.as_slice()));
        }
        taken.pieces.extend((!numbers.is_empty()).then(|| numbers.bytes().to_vec()));
        Ok(())
    }

    fn merge(&self, taken: &mut Taken, later: Taken) {
        let levels = taken.lengths.iter_mut().zip(later.lengths);
        levels.for_each(|(lengths, later)| lengths.extend(later));
        taken.pieces.extend(later.pieces);
    }

    fn finish(&self, mut taken: Taken) -> Value {
        Value::Array(taken.drain())
    }

    fn row_bytes(&self, taken: &Taken) -> usize {
        4 * taken.lengths.iter().map(Vec::len).sum::<usize>() + taken.number_bytes()
    }

    /// Each level must have as many items as the lengths of the level above add up to.
    fn fits(&self, taken: &Taken, columns: &[String]) -> bool {
        let empty = self.start(columns);
        let width = taken.ty.dtype().width();
        let num_bytes = taken.number_bytes();
        let sum = |level: &Vec<u32>| level.iter().map(|&len| len as usize).sum::<usize>();
        let found = taken.lengths.iter().map(Vec::len).chain([num_bytes / width]).skip(1);
        (&taken.column, &taken.ty, taken.lengths.len())
            == (&empty.column, &empty.ty, empty.lengths.len())
            && num_bytes.is_multiple_of(width)
            && taken.lengths.iter().map(sum).eq(found)
    }
}

impl Taken {
    fn number_bytes(&self) -> usize {
        self.pieces.iter().map(Vec::len).sum()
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
}
