//! What every other crate passes around: number types, buffers, selections and column layouts.

mod appender;
mod array;
mod block;
mod buffer;
mod cast;
mod dtype;
mod gather;
mod layout;
mod names;
pub mod offsets;
mod packed;
pub mod parallel;
mod reshape;
mod schema;
mod search;
mod selection;
pub mod simd;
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
pub use schema::{Field, Type};
pub use search::search;
pub use selection::Selection;
pub use values::Values;
