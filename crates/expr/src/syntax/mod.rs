//! The syntax of C++ expressions.

mod expression;
mod grammar;
mod lexer;
mod literal;
mod node;
mod parser;
mod sample;
mod statements;
mod token_scan;
mod type_names;

pub use expression::Expression;
pub(crate) use node::{Binary, Node, NodeKind, Unary};
pub use sample::SampleQuery;
pub use token_scan::{TokenScan, needs_compiler};
