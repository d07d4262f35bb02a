//! `Take` and `AsNumpy`: a column's values, in the order of the entries.

use std::collections::HashMap;
use std::mem;

use serde::{Deserialize, Serialize};
use skirret_column::{Array, Buffer, Rope, Type, Values, offsets};
use skirret_expr::{FlatArray, Flattened};

use crate::{Accumulator, Batch, Error, Input, Result, Value, register};

/// Collects the values of one column, with its lists.
#[derive(Serialize, Deserialize)]
pub struct Take {
    /// The type that the column has in the first file. Booking fills it in.
    pub(crate) wanted: Option<Type>,
    /// Whether to take the stored column, even if a step has redefined its name.
    #[serde(default)]
    pub(crate) is_stored: bool,
}
register!(Take);

/// The partial of a [`Take`]: the column's flat arrays.
#[derive(Serialize, Deserialize)]
pub struct Taken {
    pub(crate) column: String,
    ty: Type,
    /// For each of the type's arrays of offsets, the lengths of its lists.
    lengths: Vec<Vec<u32>>,
    /// The bytes of each leaf array. A server may send several rounds of them, each for later rows.
    segments: Vec<Rope>,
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
        Taken { column: columns[0].clone(), ty, lengths, segments: Vec::new() }
    }

    fn update(&self, taken: &mut Taken, batch: &mut Batch) -> Result<()> {
        let (levels, leaves): (Vec<_>, Vec<_>) =
            batch.arrays.iter().zip(taken.ty.arrays()).partition(|(_, array)| array.is_offsets);
        let segment = |(stored, array): (&Values, FlatArray)| {
            let mismatch = || {
                Error::Invalid(format!(
                    "{}: \"{}\" has {} values that do not fit the first file's {}; Define a column with a cast",
                    batch.source.name(),
                    taken.column,
                    stored.dtype().cpp_name(),
                    array.dtype.cpp_name(),
                ))
            };
            stored.cast_exactly(array.dtype).ok_or_else(mismatch)
        };
        let segments: Vec<_> = leaves.into_iter().map(segment).collect::<Result<_>>()?;
        for (lengths, (offsets, _)) in taken.lengths.iter_mut().zip(levels) {
            lengths.extend_from_slice(&offsets::to_lengths(offsets.as_slice()));
        }
        taken
            .last_segments()
            .iter_mut()
            .zip(segments)
            .for_each(|(rope, segment)| rope.push(segment.bytes()));
        Ok(())
    }

    fn merge(&self, taken: &mut Taken, later: Taken) {
        let levels = taken.lengths.iter_mut().zip(later.lengths);
        levels.for_each(|(lengths, later)| lengths.extend(later));
        append_to(taken.last_segments(), later.segments);
    }

    fn finish(&self, mut taken: Taken) -> Value {
        Value::Array(taken.drain())
    }

    fn row_bytes(&self, taken: &Taken) -> usize {
        4 * taken.lengths.iter().map(Vec::len).sum::<usize>()
            + taken.segments.iter().map(Rope::len).sum::<usize>()
    }

    /// Checks the type, and that each array's length is the sum of its lists' lengths.
    fn fits(&self, taken: &Taken, columns: &[String]) -> bool {
        let empty = self.start(columns);
        if (&taken.column, &taken.ty, taken.lengths.len())
            != (&empty.column, &empty.ty, empty.lengths.len())
            || !taken.segments.len().is_multiple_of(taken.num_leaves())
        {
            return false;
        }
        let mut levels = taken.lengths.iter();
        let mut leaf_idxs = 0..;
        // The number of items under each array of offsets, by its index. None stands for the rows.
        let mut counts = HashMap::new();
        (0..).zip(taken.ty.arrays()).all(|(idx, array)| {
            let len = if array.is_offsets {
                let lengths = levels.next().expect("they were counted");
                counts.insert(Some(idx), lengths.iter().map(|&len| len as usize).sum());
                Some(lengths.len())
            } else {
                let num_bytes: usize =
                    taken.segments_of(leaf_idxs.next().unwrap_or(0)).map(Rope::len).sum();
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

    fn segments_of(&self, leaf_idx: usize) -> impl Iterator<Item = &Rope> {
        self.segments.iter().skip(leaf_idx).step_by(self.num_leaves())
    }

    /// Returns the last round of segments: one for each leaf.
    fn last_segments(&mut self) -> &mut [Rope] {
        let num_leaves = self.num_leaves();
        let len = self.segments.len().max(num_leaves);
        self.segments.resize_with(len, Rope::default);
        &mut self.segments[len - num_leaves..]
    }

    /// Takes the collected values out as an array, and leaves the partial empty.
    pub fn drain(&mut self) -> Array {
        let segments = mem::take(&mut self.segments);
        append_to(self.last_segments(), segments);
        let mut leaves = self.segments.drain(..).map(Rope::into_buffer);
        assembled(&self.ty, 0, &mut self.lengths.iter_mut().map(mem::take), &mut leaves)
    }
}

/// Appends the `segments` to the `leaves`, round robin.
fn append_to(leaves: &mut [Rope], segments: Vec<Rope>) {
    for (segment, leaf_idx) in segments.into_iter().zip((0..leaves.len()).cycle()) {
        leaves[leaf_idx].append(segment);
    }
}

/// Builds an array of type `ty` from its lengths and leaves.
/// `len` matters only for an empty record.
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
