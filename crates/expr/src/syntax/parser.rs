//! The parser's state and its cursor. `type_names`, `grammar` and `statements` add the rules.

use std::fmt::Display;

use super::lexer::{Token, tokenize};
use super::node::{Binary, Node, NodeKind};
use crate::{Error, Span};

/// The deepest nesting: more than any person writes, and little enough for any stack.
const MAX_DEPTH: usize = 256;

/// Returns the operator that `symbol` spells, and its precedence. A higher one binds tighter.
pub(super) fn binary_operator(symbol: &str) -> Option<(Binary, u8)> {
    Some(match symbol {
        "||" => (Binary::Or, 1),
        "&&" => (Binary::And, 2),
        "|" => (Binary::BitOr, 3),
        "^" => (Binary::BitXor, 4),
        "&" => (Binary::BitAnd, 5),
        "==" => (Binary::Equal, 6),
        "!=" => (Binary::NotEqual, 6),
        "<" => (Binary::Less, 7),
        "<=" => (Binary::LessOrEqual, 7),
        ">" => (Binary::Greater, 7),
        ">=" => (Binary::GreaterOrEqual, 7),
        "<<" => (Binary::ShiftLeft, 8),
        ">>" => (Binary::ShiftRight, 8),
        "+" => (Binary::Add, 9),
        "-" => (Binary::Subtract, 9),
        "*" => (Binary::Multiply, 10),
        "/" => (Binary::Divide, 10),
        "%" => (Binary::Remainder, 10),
        _ => return None,
    })
}

/// The index of a stored value. Each local is assigned once.
pub(super) type Local = usize;

/// The parser's state inside a function body.
#[derive(Default)]
pub(super) struct Body<'a> {
    /// The variables in scope, with the innermost last.
    pub variables: Vec<(&'a str, Local)>,
    pub num_locals: usize,
    /// Whether a reference was declared. References become copies, which is right only as long as
    /// nothing is assigned.
    pub has_references: bool,
    /// The conjunction of the conditions of the enclosing `if`s. None outside any.
    pub guard: Option<Local>,
    /// The guard and the value of each `return` so far.
    pub returns: Vec<(Option<Local>, Local)>,
}

impl Body<'_> {
    pub(super) fn variable(&self, name: &str) -> Option<Local> {
        self.variables.iter().rfind(|(variable, _)| *variable == name).map(|(_, local)| *local)
    }
}

/// A cursor over the tokens, and the nodes that have been parsed so far.
pub(super) struct Parser<'a> {
    pub text: &'a str,
    tokens: Vec<(Token<'a>, Span)>,
    /// The index of the next token.
    pub next: usize,
    pub body: Body<'a>,
    pub nodes: Vec<Node>,
    depth: usize,
}

impl<'a> Parser<'a> {
    pub(super) fn new(text: &'a str) -> Result<Self, Error> {
        let tokens = tokenize(text)?;
        Ok(Self { text, tokens, next: 0, nodes: Vec::new(), depth: 0, body: Body::default() })
    }

    /// Whether `token` occurs anywhere in the text.
    pub(super) fn contains(&self, token: Token) -> bool {
        self.tokens.iter().any(|(other, _)| *other == token)
    }

    pub(super) fn peek(&self, ahead: usize) -> Token<'a> {
        self.tokens.get(self.next + ahead).map_or(Token::End, |(token, _)| *token)
    }

    /// Returns the span of the next token.
    pub(super) fn here(&self) -> Span {
        self.tokens[self.next].1
    }

    /// Returns the span from the start of `first` to the end of the last token consumed.
    pub(super) fn since(&self, first: Span) -> Span {
        Span { start: first.start, end: self.tokens[self.next - 1].1.end }
    }

    pub(super) fn advance(&mut self) -> Span {
        self.next += 1;
        self.tokens[self.next - 1].1
    }

    /// Consumes the next token if it is `token`, and says whether it was.
    pub(super) fn eat(&mut self, token: Token) -> bool {
        let is_there = self.peek(0) == token;
        self.next += usize::from(is_there);
        is_there
    }

    pub(super) fn expect(&mut self, symbol: &'static str) -> Result<(), Error> {
        if self.eat(Token::Symbol(symbol)) {
            Ok(())
        } else {
            Err(self.expected(format_args!("`{symbol}`")))
        }
    }

    pub(super) fn error(&self, message: impl Display) -> Error {
        Error::new(self.text, self.here(), message)
    }

    /// Makes the error for an unexpected token.
    pub(super) fn expected(&self, what: impl Display) -> Error {
        let actual = &self.text[self.here().start..self.here().end];
        match self.peek(0) {
            Token::End => self.error(format_args!("expected {what}, but the expression ends")),
            Token::Symbol("=") => self.error("columns cannot be assigned to; `==` compares"),
            Token::Symbol(symbol)
                if matches!(symbol, "++" | "--")
                    || (symbol.ends_with('=') && binary_operator(symbol).is_none()) =>
            {
                self.error(format_args!("`{symbol}` is not allowed, because columns never change"))
            }
            _ => self.error(format_args!("expected {what}, but found `{actual}`")),
        }
    }

    /// Appends a node whose text runs from `first` to the last token consumed.
    pub(super) fn push(&mut self, kind: NodeKind, num_operands: usize, first: Span, focus: Span) {
        self.nodes.push(Node { kind, num_operands, span: self.since(first), focus });
    }

    /// Runs `parse` one level deeper, and fails beyond [`MAX_DEPTH`].
    pub(super) fn nested<T>(
        &mut self,
        parse: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        if self.depth == MAX_DEPTH {
            return Err(self.error(format_args!("the expression nests more than {MAX_DEPTH} deep")));
        }
        self.depth += 1;
        let parsed = parse(self)?;
        self.depth -= 1;
        Ok(parsed)
    }

    pub(super) fn load_local(&mut self, local: Local, first: Span) {
        self.push(NodeKind::Local(local), 0, first, first);
    }
}
