//! Serialises arrays as plain buffers, for a receiver that knows their type and validates the rest.

use crate::{Array, Buffer, DType, Type, Values};

impl Array {
    /// Appends the array's own buffer, if it has one, and then those of the arrays inside it.
    pub fn pack(&self, buffers: &mut Vec<Vec<u8>>) {
        let mut add = |values: &Values| buffers.push(values.bytes().to_vec());
        match self {
            Self::Numbers(values) => add(values),
            Self::Text { offsets, bytes } => [offsets, bytes].into_iter().for_each(add),
            Self::List { offsets: buffer, items } | Self::Optional { index: buffer, items } => {
                add(buffer);
                items.pack(buffers);
            }
            Self::Regular { items, .. } => items.pack(buffers),
            Self::Record { fields, .. } => fields.iter().for_each(|(_, field)| field.pack(buffers)),
            Self::Union { variants, .. } => {
                variants.iter().for_each(|variant| variant.pack(buffers))
            }
        }
    }

    /// Rebuilds an array from the next buffers. None unless they hold `len` valid values of type
    /// `ty`.
    pub fn unpack<'a>(
        ty: &Type,
        len: usize,
        buffers: &mut impl Iterator<Item = &'a Vec<u8>>,
    ) -> Option<Self> {
        Some(match ty {
            Type::Number(dtype) => Self::Numbers(numbers(*dtype, len, buffers.next()?)?),
            Type::Text => {
                let (offsets, num_items) = offsets(len, buffers.next()?)?;
                Self::Text { offsets, bytes: numbers(DType::U8, num_items, buffers.next()?)? }
            }
            Type::List(items) => {
                let (offsets, num_items) = offsets(len, buffers.next()?)?;
                Self::List { offsets, items: Self::unpack(items, num_items, buffers)?.into() }
            }
            Type::Regular(size, items) => {
                let items = Self::unpack(items, len.checked_mul(*size)?, buffers)?.into();
                Self::Regular { len, size: *size, items }
            }
            Type::Optional(items) => Self::unpack_optional(items, len, buffers)?,
            Type::Opaque(_) => return None,
            Type::Record(record) => {
                let field = |(name, ty): &(String, _)| {
                    Some((name.clone(), Self::unpack(ty, len, buffers)?))
                };
                Self::Record {
                    len,
                    class: record.cpp_name.clone(),
                    fields: record.fields.iter().map(field).collect::<Option<_>>()?,
                }
            }
            Type::Union(variants) => {
                let variant = |ty| Self::unpack_optional(ty, len, buffers);
                Self::union(len, variants.iter().map(variant).collect::<Option<_>>()?)
            }
        })
    }

    fn unpack_optional<'a>(
        items: &Type,
        len: usize,
        buffers: &mut impl Iterator<Item = &'a Vec<u8>>,
    ) -> Option<Self> {
        let index = numbers(DType::I64, len, buffers.next()?)?;
        let is_present = index.as_slice::<i64>().iter().map(|&position| position >= 0);
        let items = Self::unpack(items, is_present.clone().filter(|&is| is).count(), buffers)?;
        Some(Self::optional(is_present, items))
    }
}

fn numbers(dtype: DType, len: usize, bytes: &[u8]) -> Option<Values> {
    let are_valid = dtype != DType::Bool || bytes.iter().all(|&byte| byte <= 1);
    (len.checked_mul(dtype.width())? == bytes.len() && are_valid)
        .then(|| Values::new(dtype, Buffer::from(bytes)))
}

/// Validates the offsets of `len` lists, and returns them with the number of items.
fn offsets(len: usize, bytes: &[u8]) -> Option<(Values, usize)> {
    let offsets = numbers(DType::I64, len.checked_add(1)?, bytes)?;
    let bounds = offsets.as_slice::<i64>();
    let num_items = (bounds[0] == 0 && bounds.is_sorted()).then(|| bounds[len] as usize)?;
    Some((offsets, num_items))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_buffers_that_fit_make_an_array() {
        let items =
            Array::optional([true, false, true].into_iter(), Array::Numbers([7u8, 9][..].into()));
        let lists = Array::List { offsets: [0i64, 1, 3][..].into(), items: items.into() };
        let ty = Type::of(&lists);
        let mut buffers = Vec::new();
        lists.pack(&mut buffers);
        let unpacked = |len, buffers: &[Vec<u8>]| Array::unpack(&ty, len, &mut buffers.iter());
        assert_eq!(unpacked(2, &buffers), Some(lists));
        assert_eq!((unpacked(3, &buffers), unpacked(2, &buffers[..2])), (None, None));
        buffers[0][8] = 4;
        assert_eq!(unpacked(2, &buffers), None);
    }
}
