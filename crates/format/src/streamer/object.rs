//! Deserialised objects, for metadata such as a tree and its branches.

use std::borrow::Cow;
use std::ops::{Index, Range};

use skirret_column::DType;

use crate::bytes::Cursor;
use crate::columnar::Packing;
use crate::{Error, Result};

/// The index of an object in its [`Objects`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ObjectId(pub(super) usize);

/// The objects of one record, which may point to each other in cycles.
pub(crate) struct Objects<'a>(pub(super) Vec<Object<'a>>);

impl<'a> Objects<'a> {
    /// Returns the object that the record's key names.
    pub(crate) fn top(&self) -> &Object<'a> {
        &self.0[0]
    }

    pub(crate) fn top_id(&self) -> ObjectId {
        ObjectId(0)
    }

    /// Yields the objects that have a member of this name.
    pub(crate) fn having(&self, member: &'static str) -> impl Iterator<Item = ObjectId> {
        (0..self.0.len()).map(ObjectId).filter(move |&id| self[id].get(member).is_some())
    }

    /// Whether any of the objects points to one that the reader has skipped.
    pub(crate) fn has_unread(&self) -> bool {
        self.0.iter().any(|object| {
            let mut parts = object.members.iter().map(|(_, member)| member).chain(&object.items);
            parts.any(|part| matches!(part, Member::Unread(_)))
        })
    }

    /// Returns the object that is member `name` of `owner`.
    pub(crate) fn child(&self, owner: &Object, name: &str) -> Result<&Object<'a>> {
        owner.member(name)?.as_object().map(|id| &self[id]).ok_or_else(|| owner.unexpected(name))
    }

    /// Returns the items of the collection that is member `name` of `owner`.
    pub(crate) fn items(&self, owner: &Object, name: &str) -> Result<&[Member<'a>]> {
        Ok(&self.child(owner, name)?.items)
    }
}

impl<'a> Index<ObjectId> for Objects<'a> {
    type Output = Object<'a>;

    fn index(&self, id: ObjectId) -> &Object<'a> {
        &self.0[id.0]
    }
}

/// A deserialised object, whose strings and arrays stay in its record.
#[derive(Debug, Default)]
pub(crate) struct Object<'a> {
    pub class: &'a str,
    pub version: u16,
    /// The `fUniqueID` and `fBits` of its `TObject`.
    pub unique_id: u32,
    pub bits: u32,
    /// Its members, including those of its base classes.
    pub members: Vec<(&'a str, Member<'a>)>,
    /// Where each member that is one number lies in the record. Filled only by
    /// [`read_objects_with_positions`](super::read_objects_with_positions).
    pub positions: Vec<(&'a str, Numbers)>,
    /// What it holds, if it is a collection.
    pub items: Vec<Member<'a>>,
    /// A list's option for drawing each of its items.
    pub options: Vec<&'a [u8]>,
}

/// The value of a member, or of an item of a collection.
#[derive(Debug)]
pub(crate) enum Member<'a> {
    Integer(i64),
    Float(f64),
    Text(&'a [u8]),
    Numbers(Numbers),
    Object(ObjectId),
    Null,
    /// Where a container's bytes are, after its length and version.
    Framed(Range<usize>),
    Unread(Unread<'a>),
    /// Anything else that the reader has skipped.
    Skipped,
}

/// An object that the reader was not asked to look into.
#[derive(Debug)]
pub(crate) struct Unread<'a> {
    pub class: &'a str,
    /// Where its members are.
    pub bytes: Range<usize>,
    /// The reference by which pointers name it.
    pub reference: usize,
}

/// An array that stays in the record until someone needs it.
#[derive(Clone, Debug)]
pub(crate) struct Numbers {
    pub dtype: DType,
    pub bytes: Range<usize>,
}

impl Numbers {
    pub(crate) fn len(&self) -> usize {
        self.bytes.len() / self.dtype.width()
    }

    /// Reads the count or position at `idx`, whichever type the writer's ROOT kept those in.
    pub(crate) fn unsigned(&self, record: &[u8], idx: usize) -> Result<u64> {
        let mut cursor = Cursor::new(&record[self.bytes.clone()]);
        cursor.seek(idx * self.dtype.width())?;
        let number = Member::number(&mut cursor, self.dtype)?.as_unsigned();
        number.ok_or_else(|| Error::corrupt("a count or position is negative"))
    }

    /// Overwrites the number at `idx`. None if `idx` is out of range, or the type cannot hold
    /// `number`.
    pub(crate) fn set(&self, record: &mut [u8], idx: usize, number: u64) -> Option<()> {
        let width = self.dtype.width();
        let slot = record[self.bytes.clone()].chunks_exact_mut(width).nth(idx)?;
        match self.dtype {
            DType::F64 => slot.copy_from_slice(&(number as f64).to_be_bytes()),
            DType::F32 => return None,
            _ if number >> (8 * width - 1) != 0 => return None,
            _ => slot.copy_from_slice(&number.to_be_bytes()[8 - width..]),
        }
        Some(())
    }

    pub(crate) fn to_doubles(&self, record: &[u8]) -> Vec<f64> {
        let mut doubles = vec![0.0; self.len()];
        let packed = &record[self.bytes.clone()];
        let out = bytemuck::cast_slice_mut(&mut doubles);
        Packing::BigEndian(self.dtype).unpack(packed, 0..self.len(), DType::F64, out);
        doubles
    }
}

impl Member<'_> {
    #[inline]
    pub(super) fn number(cursor: &mut Cursor, dtype: DType) -> Result<Self> {
        Ok(match dtype {
            DType::F32 => Self::Float(cursor.be::<f32>()?.into()),
            DType::F64 => Self::Float(cursor.be()?),
            DType::Bool | DType::U8 => Self::Integer(cursor.be::<u8>()?.into()),
            DType::I8 => Self::Integer(cursor.be::<i8>()?.into()),
            DType::I16 => Self::Integer(cursor.be::<i16>()?.into()),
            DType::U16 => Self::Integer(cursor.be::<u16>()?.into()),
            DType::I32 => Self::Integer(cursor.be::<i32>()?.into()),
            DType::U32 => Self::Integer(cursor.be::<u32>()?.into()),
            DType::I64 | DType::U64 => Self::Integer(cursor.be()?),
        })
    }

    fn as_unsigned(&self) -> Option<u64> {
        match *self {
            Self::Integer(integer) => integer.try_into().ok(),
            // ROOT 3 and Geant4 count entries in doubles.
            Self::Float(float) if (0.0..i64::MAX as f64).contains(&float) => Some(float as u64),
            _ => None,
        }
    }

    pub(crate) fn as_object(&self) -> Option<ObjectId> {
        if let Self::Object(id) = self { Some(*id) } else { None }
    }
}

impl<'a> Object<'a> {
    pub(crate) fn get(&self, name: &str) -> Option<&Member<'a>> {
        self.members.iter().find(|(member_name, _)| *member_name == name).map(|(_, member)| member)
    }

    pub(crate) fn member(&self, name: &str) -> Result<&Member<'a>> {
        self.get(name).ok_or_else(|| self.unexpected(name))
    }

    /// Returns where a member that is one number lies in the record.
    pub(crate) fn position_of(&self, name: &str) -> Result<Numbers> {
        let position = self.positions.iter().find(|(member_name, _)| *member_name == name);
        position.map(|(_, position)| position.clone()).ok_or_else(|| self.unexpected(name))
    }

    pub(crate) fn integer(&self, name: &str) -> Result<i64> {
        match self.member(name)? {
            Member::Integer(integer) => Ok(*integer),
            _ => Err(self.unexpected(name)),
        }
    }

    pub(crate) fn unsigned(&self, name: &str) -> Result<u64> {
        self.member(name)?.as_unsigned().ok_or_else(|| self.unexpected(name))
    }

    pub(crate) fn float(&self, name: &str) -> Result<f64> {
        match self.member(name)? {
            Member::Float(float) => Ok(*float),
            _ => Err(self.unexpected(name)),
        }
    }

    pub(crate) fn text(&self, name: &str) -> Result<Cow<'a, str>> {
        match self.member(name)? {
            Member::Text(bytes) => Ok(String::from_utf8_lossy(bytes)),
            _ => Err(self.unexpected(name)),
        }
    }

    pub(crate) fn numbers(&self, name: &str) -> Result<Numbers> {
        match self.member(name)? {
            Member::Numbers(numbers) => Ok(numbers.clone()),
            _ => Err(self.unexpected(name)),
        }
    }

    /// Returns a cursor over the bytes of a container, after its length and version.
    pub(crate) fn framed<'b>(&self, name: &str, record: &'b [u8]) -> Result<Cursor<'b>> {
        match self.member(name)? {
            Member::Framed(bytes) => Ok(Cursor::new(&record[bytes.clone()])),
            _ => Err(self.unexpected(name)),
        }
    }

    fn unexpected(&self, name: &str) -> Error {
        Error::corrupt(format_args!("a {} has no valid {name}", self.class))
    }
}
