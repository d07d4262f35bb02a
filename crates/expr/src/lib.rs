//! C++ expressions, compiled to vector kernels over batches. This crate knows nothing of files.
//!
//! [`Expression::parse`] reads the text. A [`Compiler`] types it and lowers it to operations on
//! flat arrays, sharing whatever expressions have in common. The resulting [`Program`] runs on
//! one batch at a time.

mod compile;
mod error;
mod fault;
mod function;
mod kernels;
mod program;
mod span;
mod syntax;
mod types;

pub use compile::{
    Call, CallResults, Compiler, LoopCall, Scope, Value, check_calls, is_constant_name,
    unknown_calls,
};
pub use error::Error;
pub use fault::Fault;
pub use function::Function;
pub use kernels::landau_density;
pub use program::{Inputs, Output, OutputId, Program, Stop};
pub use span::Span;
pub use syntax::{Expression, SampleQuery, TokenScan, needs_compiler};
pub use types::{CoordinateSystem, FlatArray, Flattened, type_in_expressions};
