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
    /// The syntax tree in postfix order, so that a loop can evaluate it without recursion.
    pub(crate) nodes: Vec<Node>,
}

impl Expression {
    /// Parses an expression, or statements with a `return`. Names and types are not checked yet.
    pub fn parse(text: &str) -> Result<Self, Error> {
        Ok(Self { nodes: parser::parse(text)?, text: text.to_owned() })
    }

    /// Returns the source text, exactly as it was parsed.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Lists the names of the columns and constants that it uses, each with its span.
    pub fn names(&self) -> impl Iterator<Item = (&str, Span)> {
        self.nodes.iter().filter_map(|node| match &node.kind {
            NodeKind::Name(name) => Some((name.as_str(), node.focus)),
            _ => None,
        })
    }

    /// Whether the expression can make lists far longer than its inputs, as `Combinations` does.
    pub fn multiplies_items(&self) -> bool {
        const MAKERS: [&str; 5] = ["Combinations", "Range", "Arange", "Linspace", "Logspace"];
        self.nodes.iter().any(|node| match &node.kind {
            NodeKind::Call(name) => MAKERS.iter().any(|maker| name.ends_with(maker)),
            NodeKind::Construct(ty) => ty.depth() > 0 && node.num_operands > 0,
            _ => false,
        })
    }

    /// Makes an error that marks `span` of the text.
    pub fn error_at(&self, span: Span, message: impl Display) -> Error {
        Error::new(&self.text, span, message)
    }

    /// Makes an error that marks the whole expression.
    pub fn error(&self, message: impl Display) -> Error {
        self.error_at(self.nodes[self.nodes.len() - 1].span, message)
    }
}

/// A node of the syntax tree, which pops its operands from a stack and pushes its value.
#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub kind: NodeKind,
    /// How many of the values before it are its operands.
    pub num_operands: usize,
    /// The node's text, operands included.
    pub span: Span,
    /// The operator or name that an error points at.
    pub focus: Span,
}

/// What a node does.
#[derive(Clone, Debug)]
pub(crate) enum NodeKind {
    Literal(Constant),
    Text(Vec<u8>),
    Name(String),
    /// Pops its operand into the next local.
    StoreLocal,
    /// Pushes the local with this index.
    Local(usize),
    Unary(Unary),
    Binary(Binary),
    Conditional,
    Cast(DType),
    /// An implicit conversion, as in `T value = operand`.
    Convert(Type),
    /// Converts the second operand to the type of the first, as an assignment does.
    ConvertLike,
    Construct(Type),
    /// `Construct<T>(lists)`.
    ConstructEach(Type),
    BraceList(Option<Type>),
    Index,
    Call(String),
    /// A method call. The first operand is the object.
    Method(String),
    Member(String),
}

/// A prefix operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unary {
    Plus,
    Minus,
    Not,
    Complement,
}

/// An infix operator. `And` and `Or` are the logical ones.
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
