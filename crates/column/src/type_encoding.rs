//! How a type travels in plans and partials, as `docs/server.md` specifies. Only plain ones do.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use crate::{DType, Type};

const MOST_LIST_DEPTH: usize = 64;
const NOT_PLAIN: &str = "a type is not of numbers or strings in lists";

#[derive(Serialize, Deserialize)]
struct Encoded {
    kind: Innermost,
    dtype: DType,
    depth: usize,
}

#[derive(Serialize, Deserialize)]
enum Innermost {
    Number,
    Text,
}

impl Serialize for Type {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (kind, dtype) = match *self.innermost() {
            Self::Number(dtype) => (Innermost::Number, dtype),
            Self::Text => (Innermost::Text, DType::U8),
            _ => return Err(ser::Error::custom(NOT_PLAIN)),
        };
        Encoded { kind, dtype, depth: self.depth() }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Type {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Encoded { kind, dtype, depth } = Encoded::deserialize(deserializer)?;
        match (kind, dtype, depth) {
            (Innermost::Number, _, ..=MOST_LIST_DEPTH) => Ok(Self::Number(dtype).in_lists(depth)),
            (Innermost::Text, DType::U8, ..=MOST_LIST_DEPTH) => Ok(Self::Text.in_lists(depth)),
            _ => Err(de::Error::custom(NOT_PLAIN)),
        }
    }
}
