//! The syntax of C++ expressions.

mod lexer;
mod literal;
mod parser;
mod sample;
mod statements;
mod survey;
mod type_names;

use std::fmt::Display;

pub use sample::SampleQuery;
use skirret_column::{DType, Type};
pub use survey::{Survey, is_hallmark};

use crate::Error;
use crate::program::Constant;

/// A range of bytes in an expression's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub(crate) start: usize,
    pub(crate) end: usize,
}

/// A parsed expression.
#[derive(Clone, Debug)]
pub struct Expression {
    text: String,
    /// Operands come before their operator, so a loop can stand in for recursion.
    pub(crate) nodes: Vec<Node>,
}

impl Expression {
    pub fn parse(text: &str) -> Result<Self, Error> {
        Ok(Self { nodes: parser::parse(text)?, text: text.to_owned() })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The names that stand for values, each with its place.
    pub fn names(&self) -> impl Iterator<Item = (&str, Span)> {
        self.nodes.iter().filter_map(|node| match &node.kind {
            NodeKind::Name(name) => Some((name.as_str(), node.focus)),
            _ => None,
        })
    }

    /// Whether it can make lists far longer than those it is given.
    pub fn multiplies_items(&self) -> bool {
        const MAKERS: [&str; 5] = ["Combinations", "Range", "Arange", "Linspace", "Logspace"];
        self.nodes.iter().any(|node| match &node.kind {
            NodeKind::Call(name) => MAKERS.iter().any(|maker| name.ends_with(maker)),
            NodeKind::Construct(ty) => ty.depth() > 0 && node.num_operands > 0,
            _ => false,
        })
    }

    pub fn error_at(&self, span: Span, message: impl Display) -> Error {
        Error::new(&self.text, span, message)
    }

    /// An error about the expression as a whole.
    pub fn error(&self, message: impl Display) -> Error {
        self.error_at(self.nodes[self.nodes.len() - 1].span, message)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub kind: NodeKind,
    /// How many of the values before it are its operands.
    pub num_operands: usize,
    /// All of its text, operands included.
    pub span: Span,
    /// The operator or name that an error points at.
    pub focus: Span,
}

#[derive(Clone, Debug)]
pub(crate) enum NodeKind {
    Literal(Constant),
    Text(Vec<u8>),
    Name(String),
    /// Takes its operand away, to be the next local.
    SetAside,
    Local(usize),
    Unary(Unary),
    Binary(Binary),
    Conditional,
    Cast(DType),
    Convert(Type),
    /// The second operand, in the type of the first.
    ConvertLike,
    Construct(Type),
    ConstructEach(Type),
    BraceList(Option<Type>),
    Index,
    Call(String),
    /// The first operand is the object.
    Method(String),
    Member(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unary {
    Plus,
    Minus,
    Not,
    Complement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    BitAnd,
    BitOr,
    BitXor,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Equal,
    NotEqual,
    And,
    Or,
}
