//! `Take` and `AsNumpy`: a column's values, in the order of the entries.

use std::collections::HashMap;
use std::mem;

use serde::{Deserialize, Serialize};
use skirret_column::{Array, Buffer, Rope, Type, Values, offsets};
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
    /// The bytes of each of the type's other arrays. From a server they may come several times, each
    /// time for later rows.
    pieces: Vec<Rope>,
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
            stored.cast_exactly(array.dtype).ok_or_else(misfit)
        };
        let pieces: Vec<_> = leaves.into_iter().map(piece).collect::<Result<_>>()?;
        for (lengths, (offsets, _)) in taken.lengths.iter_mut().zip(levels) {
            lengths.extend_from_slice(&offsets::to_lengths(offsets.as_slice()));
        }
        taken.last_pieces().iter_mut().zip(pieces).for_each(|(own, piece)| own.push(piece.bytes()));
        Ok(())
    }

    fn merge(&self, taken: &mut Taken, later: Taken) {
        let levels = taken.lengths.iter_mut().zip(later.lengths);
        levels.for_each(|(lengths, later)| lengths.extend(later));
        append_to(taken.last_pieces(), later.pieces);
    }

    fn finish(&self, mut taken: Taken) -> Value {
        Value::Array(taken.drain())
    }

    fn row_bytes(&self, taken: &Taken) -> usize {
        4 * taken.lengths.iter().map(Vec::len).sum::<usize>()
            + taken.pieces.iter().map(Rope::len).sum::<usize>()
    }

    /// Each array must be as long as the lengths of the lists around it add up to.
    fn fits(&self, taken: &Taken, columns: &[String]) -> bool {
        let empty = self.start(columns);
        if (&taken.column, &taken.ty, taken.lengths.len())
            != (&empty.column, &empty.ty, empty.lengths.len())
            || !taken.pieces.len().is_multiple_of(taken.num_leaves())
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
                    taken.pieces_of(leaf_idxs.next().unwrap_or(0)).map(Rope::len).sum();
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

    fn pieces_of(&self, leaf_idx: usize) -> impl Iterator<Item = &Rope> {
        self.pieces.iter().skip(leaf_idx).step_by(self.num_leaves())
    }

    /// One for each leaf.
    fn last_pieces(&mut self) -> &mut [Rope] {
        let num_leaves = self.num_leaves();
        let len = self.pieces.len().max(num_leaves);
        self.pieces.resize_with(len, Rope::default);
        &mut self.pieces[len - num_leaves..]
    }

    /// Gives what it has collected, and starts again.
    pub fn drain(&mut self) -> Array {
        let pieces = mem::take(&mut self.pieces);
        append_to(self.last_pieces(), pieces);
        let mut leaves = self.pieces.drain(..).map(Rope::into_buffer);
        assembled(&self.ty, 0, &mut self.lengths.iter_mut().map(mem::take), &mut leaves)
    }
}

/// Deals the `pieces` to the `leaves` in turn.
fn append_to(leaves: &mut [Rope], pieces: Vec<Rope>) {
    for (piece, leaf_idx) in pieces.into_iter().zip((0..leaves.len()).cycle()) {
        leaves[leaf_idx].append(piece);
    }
}

/// Takes the lengths and the numbers of one array. `len` counts only for objects without members.
fn assembled(
    ty: &Type,
    len: usize,
    levels: &mut dyn Iterator<Item = Vec<u32>>,
    leaves: &mut dyn Iterator<Item = Buffer<u8>>,
) -> Array {
    const COUNTED: &str = "the type says how many there are";
    let mut next_offsets = || {
        let lengths = levels.next().expect(COUNTED);
        let mut offsets = Buffer::filled(lengths.len() + 1, 0i64);
        (0..lengths.len())
            .for_each(|idx| offsets[idx + 1] = offsets[idx] + i64::from(lengths[idx]));
        offsets
    };
    let mut next_numbers = || Values::new(ty.dtype(), leaves.next().expect(COUNTED));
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
