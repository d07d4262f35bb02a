//! `Take` and `AsNumpy`: a column's values, in the order of the entries.

use std::collections::HashMap;
use std::mem;

use serde::{Deserialize, Serialize};
use skirret_column::{Appender, Array, Buffer, Type, Values, offsets};
use skirret_expr::{FlatArray, Flattened};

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
    /// For each of the type's arrays of offsets, the lengths of its lists.
    lengths: Vec<Vec<u32>>,
    /// For each batch in turn, the bytes of each of the type's other arrays. They stay apart, so that
    /// merging copies none.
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
        let lengths =
            ty.arrays().iter().filter(|array| array.is_offsets).map(|_| Vec::new()).collect();
        Taken { column: columns[0].clone(), ty, lengths, pieces: Vec::new() }
    }

    fn update(&self, taken: &mut Taken, batch: &mut Batch) -> Result<()> {
        let (levels, leaves): (Vec<_>, Vec<_>) =
            batch.arrays.iter().zip(taken.ty.arrays()).partition(|(_, array)| array.is_offsets);
        let piece = |(stored, array): (&Values, FlatArray)| {
            let misfit = || {
                Error::Invalid(format!(
                    "{}: \"{}\" has {} values that do not fit the first file's {}; Define a column with a cast",
                    batch.source.name(),
                    taken.column,
                    stored.dtype().cpp_name(),
                    array.dtype.cpp_name(),
                ))
            };
            Ok(stored.cast_exactly(array.dtype).ok_or_else(misfit)?.bytes().to_vec())
        };
        let pieces: Vec<_> = leaves.into_iter().map(piece).collect::<Result<_>>()?;
        for (lengths, (offsets, _)) in taken.lengths.iter_mut().zip(levels) {
            lengths.extend_from_slice(&offsets::to_lengths(offsets.as_slice()));
        }
        if pieces.iter().any(|piece| !piece.is_empty()) {
            taken.pieces.extend(pieces);
        }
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
        4 * taken.lengths.iter().map(Vec::len).sum::<usize>()
            + taken.pieces.iter().map(Vec::len).sum::<usize>()
    }

    /// Each array must be as long as the lengths of the lists around it add up to.
    fn fits(&self, taken: &Taken, columns: &[String]) -> bool {
        let empty = self.start(columns);
        if (&taken.column, &taken.ty, taken.lengths.len())
            != (&empty.column, &empty.ty, empty.lengths.len())
        {
            return false;
        }
        let mut levels = taken.lengths.iter();
        let mut leaf_idxs = 0..;
        // By the index of each array of offsets, and for None the rows, how many there are.
        let mut counts = HashMap::new();
        (0..).zip(taken.ty.arrays()).all(|(idx, array)| {
            let len = if array.is_offsets {
                let lengths = levels.next().expect("they were counted");
                counts.insert(Some(idx), lengths.iter().map(|&len| len as usize).sum());
                Some(lengths.len())
            } else {
                let num_bytes: usize =
                    taken.pieces_of(leaf_idxs.next().unwrap_or(0)).map(Vec::len).sum();
                Some(num_bytes / array.dtype.width())
                    .filter(|_| num_bytes.is_multiple_of(array.dtype.width()))
            };
            len.is_some_and(|len| *counts.entry(array.parent_idx).or_insert(len) == len)
        })
    }
}

impl Taken {
    fn num_leaves(&self) -> usize {
        self.ty.arrays().len() - self.lengths.len()
    }

    fn pieces_of(&self, leaf_idx: usize) -> impl Iterator<Item = &Vec<u8>> {
        self.pieces.iter().skip(leaf_idx).step_by(self.num_leaves())
    }

    /// Gives what it has collected, and starts again.
    pub fn drain(&mut self) -> Array {
        let capacity = |leaf_idx| self.pieces_of(leaf_idx).map(Vec::len).sum();
        let mut leaves: Vec<_> =
            (0..self.num_leaves()).map(capacity).map(Appender::with_capacity).collect();
        for (piece, leaf_idx) in
            mem::take(&mut self.pieces).into_iter().zip((0..leaves.len()).cycle())
        {
            leaves[leaf_idx].grow(piece.len()).copy_from_slice(&piece);
        }
        assembled(&self.ty, 0, &mut self.lengths.iter_mut().map(mem::take), &mut leaves.into_iter())
    }
}

/// Takes the lengths and the numbers of one array. `len` counts only for objects without members.
fn assembled(
    ty: &Type,
    len: usize,
    levels: &mut dyn Iterator<Item = Vec<u32>>,
    leaves: &mut dyn Iterator<Item = Appender>,
) -> Array {
    const COUNTED: &str = "the type says how many there are";
    let mut next_offsets = || {
        let lengths = levels.next().expect(COUNTED);
        let mut offsets = Buffer::filled(lengths.len() + 1, 0i64);
        (0..lengths.len())
            .for_each(|idx| offsets[idx + 1] = offsets[idx] + i64::from(lengths[idx]));
        offsets
    };
    let mut next_numbers = || Values::new(ty.dtype(), leaves.next().expect(COUNTED).finish());
    match ty {
        Type::Text => Array::Text { offsets: next_offsets().into(), bytes: next_numbers() },
        Type::List(items) => {
            let offsets = next_offsets();
            let items = assembled(items, offsets[offsets.len() - 1] as usize, levels, leaves);
            Array::List { offsets: offsets.into(), items: items.into() }
        }
        Type::Record(record) => {
            let field =
                |(name, ty): &(String, _)| (name.clone(), assembled(ty, len, levels, leaves));
            let fields: Vec<_> = record.fields.iter().map(field).collect();
            let len = fields.first().map_or(len, |(_, first)| first.len());
            Array::Record { len, class: record.cpp_name.clone(), fields }
        }
        _ => Array::Numbers(next_numbers()),
    }
}
