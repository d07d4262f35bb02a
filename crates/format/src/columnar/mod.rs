//! The types that TTree and RNTuple share.
//!
//! A *column* is made of *parts*, each a flat array. A part's numbers lie in a *stream* of *pages*:
//! the baskets of a branch, or the pages of an RNTuple column.

mod column;
mod columns;
mod fields;
mod packing;
mod page;
mod part;
mod storage;

pub use column::{Column, Role};
pub use columns::Columns;
pub(crate) use columns::EncodedColumns;
pub(crate) use fields::Fields;
pub(crate) use packing::Packing;
pub(crate) use page::{Array, ReadCounter, Spacing};
pub use page::{Page, Serialized, no_counter};
pub(crate) use part::Parts;
pub use part::{Counter, Part, PartKind, Stored, StreamId};
pub(crate) use storage::flush_bytes;
pub use storage::{Recoding, Storage};
