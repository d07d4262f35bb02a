//! What the fuzzer and the property tests run. Each function may fail, but must neither panic,
//! hang nor allocate without bound.

mod expression;
mod files;
mod request;

pub use expression::evaluate;
pub use files::{list_objects, read_metadata, read_tables};
pub use request::answer;
