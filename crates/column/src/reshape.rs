//! Arrays made from arrays: some of their values, or the same values as another type.

use std::ops::Range;

use crate::{Array, Buffer, DType, Type, Values, with_width};

/// Why an array cannot be [converted](Array::conform) to a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeMismatch {
    /// The lists, records or kinds of values differ.
    Structure,
    /// A number would change.
    Values,
}

impl Array {
    /// Makes an array of type `ty` without values.
    pub fn empty(ty: &Type) -> Self {
        let none = |dtype| Values::new(dtype, Buffer::<u8>::scratch(0));
        let offsets = || Values::from(&[0i64][..]);
        let inner = |ty| Box::new(Self::empty(ty));
        match ty {
            Type::Number(dtype) => Self::Numbers(none(*dtype)),
            Type::Text => Self::Text { offsets: offsets(), bytes: none(DType::U8) },
            Type::List(items) => Self::List { offsets: offsets(), items: inner(items) },
            Type::Regular(size, items) => {
                Self::Regular { len: 0, size: *size, items: inner(items) }
            }
            Type::Optional(items) => {
                Self::Optional { index: none(DType::I64), items: inner(items) }
            }
            Type::Opaque(_) => Self::Numbers(none(DType::U64)),
            Type::Record(record) => {
                let fields = record.fields.iter().map(|(name, ty)| (name.clone(), Self::empty(ty)));
                Self::Record { len: 0, class: record.cpp_name.clone(), fields: fields.collect() }
            }
            Type::Union(variants) => {
                let optional = |ty| Self::Optional { index: none(DType::I64), items: inner(ty) };
                Self::Union {
                    tags: none(DType::I8),
                    variants: variants.iter().map(optional).collect(),
                }
            }
        }
    }

    /// Copies the values in `runs`, which are sorted ranges that do not overlap.
    pub fn select(&self, runs: &[Range<usize>]) -> Self {
        let len = runs.iter().map(Range::len).sum();
        if len == self.len() {
            return self.clone();
        }
        match self {
            Self::Numbers(values) => Self::Numbers(select_numbers(values, runs, len)),
            Self::Text { offsets, bytes } => {
                let (offsets, runs) = select_lists(offsets.as_slice(), runs, len);
                let bytes = select_numbers(bytes, &runs, runs.iter().map(Range::len).sum());
                Self::Text { offsets, bytes }
            }
            Self::List { offsets, items } => {
                let (offsets, runs) = select_lists(offsets.as_slice(), runs, len);
                Self::List { offsets, items: Box::new(items.select(&runs)) }
            }
            Self::Regular { size, items, .. } => {
                let runs: Vec<_> =
                    runs.iter().map(|run| run.start * size..run.end * size).collect();
                Self::Regular { len, size: *size, items: Box::new(items.select(&runs)) }
            }
            Self::Optional { index, items } => {
                let index = select_numbers(index, runs, len);
                let positions = index.as_slice::<i64>().iter();
                let runs = ranges_of(positions.clone().filter_map(|&at| at.try_into().ok()));
                Self::optional(positions.map(|&at| at >= 0), items.select(&runs))
            }
            Self::Record { class, fields, .. } => {
                let fields = fields.iter().map(|(name, field)| (name.clone(), field.select(runs)));
                Self::Record { len, class: class.clone(), fields: fields.collect() }
            }
            Self::Union { tags, variants } => Self::Union {
                tags: select_numbers(tags, runs, len),
                variants: variants.iter().map(|variant| variant.select(runs)).collect(),
            },
        }
    }

    /// Makes an optional array that has the next of `items` wherever `is_present` is true.
    pub fn optional(is_present: impl ExactSizeIterator<Item = bool>, items: Self) -> Self {
        let mut count = 0;
        let index = Buffer::collect(is_present.map(|is_present| {
            count += i64::from(is_present);
            if is_present { count - 1 } else { -1 }
        }));
        Self::Optional { index: index.into(), items: Box::new(items) }
    }

    /// Converts the array to `ty` without changing a value. Numbers change their type only if
    /// `may_cast`.
    pub fn conform(&self, ty: &Type, may_cast: bool) -> Result<Self, TypeMismatch> {
        let inner = |items: &Self, ty| items.conform(ty, may_cast).map(Box::new);
        Ok(match (self, ty) {
            (Self::Numbers(values), Type::Number(dtype)) if values.dtype() == *dtype => {
                self.clone()
            }
            // An empty list from Python has no item type, so it fits any.
            (Self::Numbers(values), _) if values.is_empty() => Self::empty(ty),
            (Self::Numbers(values), Type::Number(dtype)) if may_cast => {
                Self::Numbers(values.cast_exactly(*dtype).ok_or(TypeMismatch::Values)?)
            }
            (Self::Text { .. }, Type::Text) => self.clone(),
            (Self::List { offsets, items }, Type::List(ty)) => {
                Self::List { offsets: offsets.clone(), items: inner(items, ty)? }
            }
            (&Self::Regular { len, size, ref items }, Type::List(ty)) => {
                let offsets = Buffer::collect((0..len + 1).map(|idx| (idx * size) as i64));
                Self::List { offsets: offsets.into(), items: inner(items, ty)? }
            }
            (&Self::Regular { len, size, ref items }, Type::Regular(expected, ty))
                if size == *expected =>
            {
                Self::Regular { len, size, items: inner(items, ty)? }
            }
            (Self::Optional { index, items }, Type::Optional(ty)) => {
                Self::Optional { index: index.clone(), items: inner(items, ty)? }
            }
            (Self::Optional { index, items }, _) if index.len() == items.len() => {
                *inner(items, ty)?
            }
            (_, Type::Optional(ty)) => {
                Self::optional((0..self.len()).map(|_| true), *inner(self, ty)?)
            }
            (Self::Record { len, fields, .. }, Type::Record(record))
                if fields.len() == record.fields.len() =>
            {
                let conform = |(name, ty): &(String, Type)| {
                    let field = fields.iter().find(|(member, _)| member == name);
                    Ok((
                        name.clone(),
                        field.ok_or(TypeMismatch::Structure)?.1.conform(ty, may_cast)?,
                    ))
                };
                let fields = record.fields.iter().map(conform).collect::<Result<_, _>>()?;
                Self::Record { len: *len, class: record.cpp_name.clone(), fields }
            }
            (Self::Union { .. }, _) if Type::of(self) == *ty => self.clone(),
            _ => return Err(TypeMismatch::Structure),
        })
    }
}

/// Groups sorted positions into ranges of consecutive ones.
pub fn ranges_of(positions: impl Iterator<Item = usize>) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for position in positions {
        match runs.last_mut() {
            Some(run) if run.end == position => run.end += 1,
            _ => runs.push(position..position + 1),
        }
    }
    runs
}

fn select_numbers(values: &Values, runs: &[Range<usize>], len: usize) -> Values {
    with_width!(values.dtype(), T => {
        let numbers = values.as_slice::<T>();
        let mut selected = Buffer::<T>::scratch(len);
        let mut rest = &mut *selected;
        for run in runs {
            let slots;
            (slots, rest) = rest.split_at_mut(run.len());
            match slots {
                // After a cut most ranges hold one value, for which a call of `memcpy` is too slow.
                [only] => *only = numbers[run.start],
                _ => slots.copy_from_slice(&numbers[run.clone()]),
            }
        }
        Values::new(values.dtype(), selected)
    })
}

/// Returns the offsets of the `len` lists in `runs`, and the ranges of their items.
fn select_lists(offsets: &[i64], runs: &[Range<usize>], len: usize) -> (Values, Vec<Range<usize>>) {
    let mut selected = Buffer::<i64>::scratch(len + 1);
    let mut filled = 0;
    selected[0] = 0;
    let take_run = |run: &Range<usize>| {
        let shift = selected[filled] - offsets[run.start];
        for (slot, end) in selected[filled + 1..].iter_mut().zip(&offsets[run.start + 1..=run.end])
        {
            *slot = end + shift;
        }
        filled += run.len();
        offsets[run.start] as usize..offsets[run.end] as usize
    };
    let item_runs = runs.iter().map(take_run).collect();
    (selected.into(), item_runs)
}
