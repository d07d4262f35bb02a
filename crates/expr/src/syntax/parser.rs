//! Parses tokens by precedence climbing.

use std::fmt::Display;

use skirret_column::DType;

use super::lexer::{Token, tokenize};
use super::{Binary, Node, NodeKind, Span, Unary};
use crate::Error;

/// Deeper than any expression that a person writes, and shallow enough for any stack.
const MAX_DEPTH: usize = 256;
const TYPE_KEYWORDS: [&str; 10] =
    ["const", "unsigned", "signed", "long", "short", "int", "char", "bool", "float", "double"];
const STATEMENT_KEYWORDS: [&str; 6] = ["auto", "if", "for", "while", "switch", "do"];

/// Each with its precedence: the higher binds tighter.
fn binary_operator(symbol: &str) -> Option<(Binary, u8)> {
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

pub(super) fn parse(text: &str) -> Result<Vec<Node>, Error> {
    let mut parser = Parser { text, tokens: tokenize(text)?, next: 0, nodes: Vec::new(), depth: 0 };
    parser.eat(Token::Word("return"));
    parser.conditional()?;
    while parser.eat(Token::Symbol(";")) {}
    match parser.peek(0) {
        Token::End => Ok(parser.nodes),
        _ => Err(parser.expected("an operator")),
    }
}

struct Parser<'a> {
    text: &'a str,
    tokens: Vec<(Token<'a>, Span)>,
    next: usize,
    nodes: Vec<Node>,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn peek(&self, ahead: usize) -> Token<'a> {
        self.tokens.get(self.next + ahead).map_or(Token::End, |(token, _)| *token)
    }

    fn here(&self) -> Span {
        self.tokens[self.next].1
    }

    /// From the start of `first` to the end of the last token that was taken.
    fn since(&self, first: Span) -> Span {
        Span { start: first.start, end: self.tokens[self.next - 1].1.end }
    }

    fn advance(&mut self) -> Span {
        self.next += 1;
        self.tokens[self.next - 1].1
    }

    fn eat(&mut self, token: Token) -> bool {
        let is_there = self.peek(0) == token;
        self.next += usize::from(is_there);
        is_there
    }

    fn expect(&mut self, symbol: &'static str) -> Result<(), Error> {
        if self.eat(Token::Symbol(symbol)) {
            Ok(())
        } else {
            Err(self.expected(format_args!("`{symbol}`")))
        }
    }

    fn error(&self, message: impl Display) -> Error {
        Error::new(self.text, self.here(), message)
    }

    fn expected(&self, what: impl Display) -> Error {
        let found = &self.text[self.here().start..self.here().end];
        match self.peek(0) {
            Token::End => self.error(format_args!("expected {what}, but the expression ends")),
            Token::Symbol("=") => self.error("columns cannot be assigned to; `==` compares"),
            Token::Symbol(symbol)
                if matches!(symbol, "++" | "--")
                    || (symbol.ends_with('=') && binary_operator(symbol).is_none()) =>
            {
                self.error(format_args!("`{symbol}` is not allowed, because columns never change"))
            }
            _ => self.error(format_args!("expected {what}, but found `{found}`")),
        }
    }

    fn push(&mut self, kind: NodeKind, num_operands: usize, first: Span, focus: Span) {
        self.nodes.push(Node { kind, num_operands, span: self.since(first), focus });
    }

    fn nested(&mut self, parse: impl FnOnce(&mut Self) -> Result<(), Error>) -> Result<(), Error> {
        if self.depth == MAX_DEPTH {
            return Err(self.error(format_args!("the expression nests more than {MAX_DEPTH} deep")));
        }
        self.depth += 1;
        parse(self)?;
        self.depth -= 1;
        Ok(())
    }

    /// A loop takes `a ? x : b ? y : ...`, since generated look-up tables have hundreds of arms.
    fn conditional(&mut self) -> Result<(), Error> {
        let mut unfinished = Vec::new();
        loop {
            let first = self.here();
            self.binary(0)?;
            if self.peek(0) != Token::Symbol("?") {
                break;
            }
            unfinished.push((first, self.advance()));
            self.enclosed(":")?;
        }
        for (first, focus) in unfinished.into_iter().rev() {
            self.push(NodeKind::Conditional, 3, first, focus);
        }
        Ok(())
    }

    /// Takes the operators that bind tighter than `floor`.
    fn binary(&mut self, floor: u8) -> Result<(), Error> {
        let first = self.here();
        self.unary()?;
        while let Token::Symbol(symbol) = self.peek(0)
            && let Some((operator, precedence)) = binary_operator(symbol)
            && precedence > floor
        {
            let focus = self.advance();
            self.nested(|parser| parser.binary(precedence))?;
            self.push(NodeKind::Binary(operator), 2, first, focus);
        }
        Ok(())
    }

    fn unary(&mut self) -> Result<(), Error> {
        let first = self.here();
        let (kind, num_tokens) = match (self.peek(0), self.type_at(1)) {
            (Token::Symbol("+"), _) => (NodeKind::Unary(Unary::Plus), 1),
            (Token::Symbol("-"), _) => (NodeKind::Unary(Unary::Minus), 1),
            (Token::Symbol("!"), _) => (NodeKind::Unary(Unary::Not), 1),
            (Token::Symbol("~"), _) => (NodeKind::Unary(Unary::Complement), 1),
            (Token::Symbol("("), Some((dtype, len)))
                if self.peek(len + 1) == Token::Symbol(")") =>
            {
                (NodeKind::Cast(dtype), len + 2)
            }
            _ => return self.postfix(),
        };
        self.next += num_tokens;
        let focus = self.since(first);
        self.nested(Self::unary)?;
        self.push(kind, 1, first, focus);
        Ok(())
    }

    fn postfix(&mut self) -> Result<(), Error> {
        let first = self.here();
        self.primary()?;
        loop {
            match (self.peek(0), self.peek(1)) {
                (Token::Symbol("["), _) => {
                    let focus = self.advance();
                    self.enclosed("]")?;
                    self.push(NodeKind::Index, 2, first, focus);
                }
                (Token::Symbol("."), Token::Word(method)) => {
                    self.advance();
                    let focus = self.advance();
                    let num_arguments = self.arguments(None)?;
                    self.push(NodeKind::Method(method.into()), 1 + num_arguments, first, focus);
                }
                _ => return Ok(()),
            }
        }
    }

    fn enclosed(&mut self, closing: &'static str) -> Result<(), Error> {
        self.nested(Self::conditional)?;
        self.expect(closing)
    }

    fn primary(&mut self) -> Result<(), Error> {
        let first = self.here();
        if let Some(dtype) = self.cast_before_parenthesis()? {
            let focus = self.since(first);
            self.expect("(")?;
            self.enclosed(")")?;
            self.push(NodeKind::Cast(dtype), 1, first, focus);
            return Ok(());
        }
        match self.peek(0) {
            Token::Literal(constant) => {
                self.advance();
                self.push(NodeKind::Literal(constant), 0, first, first);
                Ok(())
            }
            Token::Symbol("(") => {
                self.advance();
                self.enclosed(")")
            }
            Token::Word(word) if STATEMENT_KEYWORDS.contains(&word) => {
                Err(self.error("statements are not supported; write one expression"))
            }
            Token::Word(word) if TYPE_KEYWORDS.contains(&word) => {
                Err(self.error("declarations, templates and `long double` are not supported"))
            }
            Token::Word(_) | Token::Symbol("::") => self.name_or_call(),
            _ => Err(self.expected("a value")),
        }
    }

    /// Takes `float` or `static_cast<float>`, if a cast starts here.
    fn cast_before_parenthesis(&mut self) -> Result<Option<DType>, Error> {
        if self.eat(Token::Word("static_cast")) {
            self.expect("<")?;
            let (dtype, len) = self.type_at(0).ok_or_else(|| self.expected("a type of number"))?;
            self.next += len;
            return self.expect(">").map(|()| Some(dtype));
        }
        let cast = self.type_at(0).filter(|(_, len)| self.peek(*len) == Token::Symbol("("));
        self.next += cast.map_or(0, |(_, len)| len);
        Ok(cast.map(|(dtype, _)| dtype))
    }

    fn name_or_call(&mut self) -> Result<(), Error> {
        let first = self.here();
        self.eat(Token::Symbol("::"));
        let Token::Word(word) = self.peek(0) else { return Err(self.expected("a name")) };
        let mut name = word.to_owned();
        self.advance();
        // In `a.b.size()`, `a.b` is a column.
        while let (Token::Symbol(separator), Token::Word(word)) = (self.peek(0), self.peek(1))
            && (separator == "::" || (separator == "." && self.peek(2) != Token::Symbol("(")))
        {
            name.extend([separator, word]);
            self.next += 2;
        }
        let focus = self.since(first);
        // `std::max<double>(a, b)` converts its arguments.
        let takes_type = matches!(name.trim_start_matches("std::"), "min" | "max")
            && self.peek(0) == Token::Symbol("<");
        let given = self
            .type_at(1)
            .filter(|(_, len)| takes_type && self.peek(len + 1) == Token::Symbol(">"));
        self.next += given.map_or(0, |(_, len)| len + 2);
        if given.is_some() || self.peek(0) == Token::Symbol("(") {
            let num_arguments = self.arguments(given.map(|(dtype, _)| dtype))?;
            self.push(NodeKind::Call(name), num_arguments, first, focus);
        } else {
            self.push(NodeKind::Name(name), 0, first, focus);
        }
        Ok(())
    }

    fn arguments(&mut self, convert_to: Option<DType>) -> Result<usize, Error> {
        self.expect("(")?;
        let mut count = 0;
        while !self.eat(Token::Symbol(")")) {
            if count > 0 && !self.eat(Token::Symbol(",")) {
                return Err(self.expected("`,` or `)`"));
            }
            let first = self.here();
            self.nested(Self::conditional)?;
            if let Some(dtype) = convert_to {
                self.push(NodeKind::Cast(dtype), 1, first, first);
            }
            count += 1;
        }
        Ok(count)
    }

    /// The type of number whose name starts `ahead` tokens on, and how many tokens that takes.
    fn type_at(&self, ahead: usize) -> Option<(DType, usize)> {
        let keyword_at = |idx| match self.peek(idx) {
            Token::Word(word) if TYPE_KEYWORDS.contains(&word) => Some(word),
            _ => None,
        };
        let keywords: Vec<&str> = (ahead..).map_while(keyword_at).collect();
        if keywords.iter().any(|&keyword| keyword != "const") {
            return type_of_keywords(&keywords).map(|dtype| (dtype, keywords.len()));
        }
        let at = ahead + keywords.len();
        let (name, len) = match (self.peek(at), self.peek(at + 1), self.peek(at + 2)) {
            (Token::Word("std"), Token::Symbol("::"), Token::Word(name)) => (name, 3),
            (Token::Word(name), ..) => (name, 1),
            _ => return None,
        };
        DType::from_cpp_name(name).map(|dtype| (dtype, keywords.len() + len))
    }
}

/// C++ takes the words of `unsigned long int` in any order, and lets some be left out.
fn type_of_keywords(keywords: &[&str]) -> Option<DType> {
    let is_implied = |word: &&str| matches!(*word, "const" | "signed" | "unsigned" | "int");
    let size: Vec<&str> = keywords.iter().copied().filter(|word| !is_implied(word)).collect();
    let size = if size.is_empty() { "int".into() } else { size.join(" ") };
    let sign = if keywords.contains(&"unsigned") { "unsigned " } else { "" };
    DType::from_cpp_name(&format!("{sign}{size}"))
}
