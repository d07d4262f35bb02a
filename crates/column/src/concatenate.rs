//! Joins arrays end to end.

use crate::{Appender, Array, Buffer, Values};

impl Array {
    /// Joins `arrays` end to end. There must be at least one, and all must have one type.
    pub fn concatenate(arrays: &[&Self]) -> Self {
        let len = arrays.iter().map(|array| array.len()).sum();
        let inner = |idx: usize| {
            Self::concatenate(&arrays.iter().map(|array| array.inner(idx)).collect::<Vec<_>>())
        };
        match arrays[0] {
            Self::Numbers(_) => Self::Numbers(joined_numbers(arrays)),
            Self::Text { .. } => {
                Self::Text { offsets: joined_offsets(arrays), bytes: joined_numbers(arrays) }
            }
            Self::List { .. } => {
                Self::List { offsets: joined_offsets(arrays), items: inner(0).into() }
            }
            &Self::Regular { size, .. } => Self::Regular { len, size, items: inner(0).into() },
            Self::Optional { .. } => {
                let index = joined_numbers(arrays);
                Self::optional(index.as_slice::<i64>().iter().map(|&at| at >= 0), inner(0))
            }
            Self::Record { class, fields, .. } => {
                let fields =
                    fields.iter().enumerate().map(|(idx, (name, _))| (name.clone(), inner(idx)));
                Self::Record { len, class: class.clone(), fields: fields.collect() }
            }
            Self::Union { variants, .. } => {
                Self::union(len, (0..variants.len()).map(inner).collect())
            }
        }
    }

    /// Returns the array of the items, or of the field or variant `idx`.
    fn inner(&self, idx: usize) -> &Self {
        match self {
            Self::List { items, .. }
            | Self::Regular { items, .. }
            | Self::Optional { items, .. } => items,
            Self::Record { fields, .. } => &fields[idx].1,
            Self::Union { variants, .. } => &variants[idx],
            Self::Numbers(_) | Self::Text { .. } => unreachable!("it holds no array"),
        }
    }
}

fn joined_numbers(arrays: &[&Array]) -> Values {
    let mut joined = Appender::default();
    let mut dtype = None;
    for array in arrays {
        let (Array::Numbers(numbers)
        | Array::Text { bytes: numbers, .. }
        | Array::Optional { index: numbers, .. }) = array
        else {
            unreachable!("the arrays are of one type")
        };
        joined.grow(numbers.bytes().len()).copy_from_slice(numbers.bytes());
        dtype = Some(numbers.dtype());
    }
    Values::new(dtype.expect("there is an array"), joined.finish())
}

fn joined_offsets(arrays: &[&Array]) -> Values {
    let mut joined = vec![0i64];
    for array in arrays {
        let (Array::List { offsets, .. } | Array::Text { offsets, .. }) = array else {
            unreachable!("the arrays are of one type")
        };
        let base = joined[joined.len() - 1];
        joined.extend(offsets.as_slice::<i64>()[1..].iter().map(|end| base + end));
    }
    Buffer::from(&joined[..]).into()
}
