//! A parsed expression, and the entry to the parser.

use std::fmt::Display;

use super::lexer::Token;
use super::node::{Node, NodeKind};
use super::parser::Parser;
use crate::{Error, Span};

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
        Ok(Self { nodes: parse_nodes(text)?, text: text.to_owned() })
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

fn parse_nodes(text: &str) -> Result<Vec<Node>, Error> {
    let mut parser = Parser::new(text)?;
    // As in ROOT, the word `return` tells statements from an expression.
    match parser.contains(Token::Word("return")) {
        true => parser.function_body()?,
        false => parser.conditional()?,
    }
    while parser.eat(Token::Symbol(";")) {}
    match parser.peek(0) {
        Token::End => Ok(parser.nodes),
        _ => Err(parser.expected("an operator")),
    }
}
