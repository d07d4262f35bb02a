//! Serialises a [`Type`] in plans and partials, as `docs/server.md` specifies. Only the types that
//! expressions can have are supported.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use crate::{DType, Type};

/// The deepest nesting, of lists and records together.
const MAX_DEPTH: usize = 200;
const NOT_COMPUTABLE: &str = "a type is not made of numbers, strings, lists and records";

/// The serialised form of a type: `depth` levels of lists around `kind`.
#[derive(Serialize, Deserialize)]
struct Encoded {
    kind: Innermost,
    dtype: DType,
    depth: usize,
}

/// What a serialised type has inside its lists.
#[derive(Serialize, Deserialize)]
enum Innermost {
    Number,
    Text,
    /// The record and all the members inside it, depth first. The list is flat, so parsing it
    /// cannot exhaust the stack.
    Record(Vec<Member>),
}

/// A serialised member of a record, inside `depth` levels of lists.
#[derive(Serialize, Deserialize)]
struct Member {
    name: String,
    depth: usize,
    kind: MemberKind,
}

/// What a member has inside its lists. A record's own members follow it.
#[derive(Serialize, Deserialize)]
enum MemberKind {
    Number(DType),
    Text,
    Record { class: Option<String>, num_members: usize },
}

fn add_member(name: &str, ty: &Type, members: &mut Vec<Member>) -> Option<()> {
    let (kind, fields) = match ty.innermost() {
        &Type::Number(dtype) => (MemberKind::Number(dtype), &[][..]),
        Type::Text => (MemberKind::Text, &[][..]),
        Type::Record(record) => {
            let class = record.cpp_name.clone();
            (MemberKind::Record { class, num_members: record.fields.len() }, &record.fields[..])
        }
        _ => return None,
    };
    members.push(Member { name: name.into(), depth: ty.depth(), kind });
    fields.iter().try_for_each(|(name, ty)| add_member(name, ty, members))
}

/// Decodes the next member. None if it is incomplete, or nests more than `room` deep.
fn take_member(members: &mut impl Iterator<Item = Member>, room: usize) -> Option<(String, Type)> {
    let Member { name, depth, kind } = members.next()?;
    let room = room.checked_sub(depth)?.checked_sub(1)?;
    let innermost = match kind {
        MemberKind::Number(dtype) => Type::Number(dtype),
        MemberKind::Text => Type::Text,
        MemberKind::Record { class, num_members } => {
            let fields = (0..num_members).map(|_| take_member(members, room));
            Type::record(class, fields.collect::<Option<_>>()?)
        }
    };
    Some((name, innermost.in_lists(depth)))
}

impl Serialize for Type {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (kind, dtype) = match self.innermost() {
            &Self::Number(dtype) => (Innermost::Number, dtype),
            Self::Text => (Innermost::Text, DType::U8),
            other => {
                let mut members = Vec::new();
                add_member("", other, &mut members).ok_or(ser::Error::custom(NOT_COMPUTABLE))?;
                (Innermost::Record(members), DType::U8)
            }
        };
        Encoded { kind, dtype, depth: self.depth() }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Type {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Encoded { kind, dtype, depth } = Encoded::deserialize(deserializer)?;
        let innermost = |room| match (kind, dtype) {
            (Innermost::Number, _) => Some(Self::Number(dtype)),
            (Innermost::Text, DType::U8) => Some(Self::Text),
            (Innermost::Record(members), DType::U8) => {
                take_member(&mut members.into_iter(), room).map(|(_, ty)| ty)
            }
            _ => None,
        };
        let ty = MAX_DEPTH.checked_sub(depth).and_then(innermost);
        ty.map(|ty| ty.in_lists(depth)).ok_or_else(|| de::Error::custom(NOT_COMPUTABLE))
    }
}
