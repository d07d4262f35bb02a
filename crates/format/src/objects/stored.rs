//! Reads the arrays and collections among an object's members.

use skirret_column::DType;

use crate::Result;
use crate::streamer::{Member, Numbers, Object, Objects};

/// The objects of a record, whose arrays are still in its bytes.
#[derive(Clone, Copy)]
pub(super) struct Stored<'a> {
    pub objects: &'a Objects<'a>,
    pub record: &'a [u8],
}

impl<'a> Stored<'a> {
    /// Reads a member that is an array, a `TArray` or a vector of `dtype`, as doubles.
    pub(super) fn numbers(self, owner: &Object, name: &str, dtype: DType) -> Result<Vec<f64>> {
        let numbers = match owner.member(name)? {
            Member::Object(id) => self.objects[*id].numbers("fArray")?,
            Member::Framed(range) => {
                let mut cursor = owner.framed(name, self.record)?;
                let len = cursor.be::<u32>()? as usize * dtype.width();
                let bytes = cursor.skip(len)?;
                Numbers { dtype, bytes: range.start + bytes.start..range.start + bytes.end }
            }
            Member::Null => return Ok(Vec::new()),
            _ => owner.numbers(name)?,
        };
        Ok(numbers.to_doubles(self.record))
    }

    pub(super) fn doubles(self, owner: &Object, name: &str) -> Result<Vec<f64>> {
        self.numbers(owner, name, DType::F64)
    }

    /// Yields the objects in a member that is a collection.
    pub(super) fn items(self, owner: &Object, name: &str) -> impl Iterator<Item = &'a Object<'a>> {
        let items = self.objects.items(owner, name).unwrap_or_default();
        items.iter().filter_map(Member::as_object).map(move |id| &self.objects[id])
    }
}
