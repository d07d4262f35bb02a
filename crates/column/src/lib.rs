//! What every other crate passes around: number types, buffers, selections and column layouts.

mod appender;
mod array;
mod block;
mod buffer;
mod cast;
mod concatenate;
mod dtype;
mod gather;
mod layout;
mod names;
pub mod offsets;
mod packed;
pub mod parallel;
mod reshape;
mod search;
mod selection;
pub mod simd;
mod type_encoding;
mod types;
mod values;

pub use appender::Appender;
pub use array::Array;
pub use buffer::Buffer;
pub use cast::cast_into;
pub use dtype::{DType, Number};
pub use gather::gather_into;
pub use layout::{Layout, ListKind, MAX_ENTRY_ITEMS, PartId, max_items};
pub use names::did_you_mean;
pub use reshape::{Misfit, runs_of};
pub use search::search;
pub use selection::Selection;
pub use types::{Field, Record, Type};
pub use values::Values;
