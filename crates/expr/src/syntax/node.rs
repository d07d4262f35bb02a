//! The nodes of the syntax tree.

use skirret_column::{DType, Type};

use crate::Span;
use crate::program::Constant;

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
