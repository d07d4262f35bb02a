//! Parses declarations, assignments, `if` and `return` into one expression.
//!
//! Each assignment makes a new local. Under an `if` it chooses between the new value and the old,
//! and the result is that of the first `return` whose conditions hold.

use super::lexer::Token;
use super::node::{Binary, NodeKind, Unary};
use super::parser::{Local, Parser, binary_operator};
use crate::{Error, Span};

impl<'a> Parser<'a> {
    pub(super) fn function_body(&mut self) -> Result<(), Error> {
        let first = self.here();
        if !self.statements(Token::End)? {
            return Err(self.error("the statements can end without a `return`"));
        }
        let mut returns = std::mem::take(&mut self.body.returns);
        let certain = returns.iter().position(|(guard, _)| guard.is_none());
        returns.truncate(certain.map_or(returns.len(), |idx| idx + 1));
        let (&(_, last), earlier) = returns.split_last().expect("it always returns");
        let operands = earlier.iter().flat_map(|&(guard, value)| guard.into_iter().chain([value]));
        operands.chain([last]).for_each(|local| self.load_local(local, first));
        earlier.iter().for_each(|_| self.push(NodeKind::Conditional, 3, first, first));
        Ok(())
    }

    /// Parses statements up to `end`. Like the methods below, it says whether every path returns.
    fn statements(&mut self, end: Token) -> Result<bool, Error> {
        let mut returns = false;
        while self.peek(0) != end {
            returns |= self.statement()?;
        }
        Ok(returns)
    }

    fn statement(&mut self) -> Result<bool, Error> {
        let first = self.here();
        match self.peek(0) {
            Token::Symbol(";") => {}
            Token::Symbol("{") => {
                self.advance();
                let returns = self.scoped(|parser| parser.statements(Token::Symbol("}")))?;
                return self.expect("}").map(|()| returns);
            }
            Token::Word("if") => return self.branch(),
            Token::Word("return") => {
                self.advance();
                self.conditional()?;
                let value = self.store_local(first);
                self.body.returns.push((self.body.guard, value));
                // ROOT adds the last semicolon.
                return if self.peek(0) == Token::End {
                    Ok(true)
                } else {
                    self.expect(";").map(|()| true)
                };
            }
            Token::Word(word) if self.body.variable(word).is_some() => self.assignment(word)?,
            _ => self.declaration()?,
        }
        self.expect(";").map(|()| false)
    }

    /// Runs `parse` in a block, whose variables end with it.
    fn scoped(
        &mut self,
        parse: impl FnOnce(&mut Self) -> Result<bool, Error>,
    ) -> Result<bool, Error> {
        let num_variables = self.body.variables.len();
        let returns = self.nested(parse)?;
        self.body.variables.truncate(num_variables);
        Ok(returns)
    }

    /// Parses an `if`, with any `else`.
    fn branch(&mut self) -> Result<bool, Error> {
        let first = self.advance();
        let outer = self.body.guard;
        self.expect("(")?;
        self.enclosed(")")?;
        self.push(NodeKind::Cast(skirret_column::DType::Bool), 1, first, first);
        let condition = self.store_local(first);
        let mut returns = true;
        for is_else in [false, true] {
            if is_else && !self.eat(Token::Word("else")) {
                returns = false;
                break;
            }
            outer.into_iter().chain([condition]).for_each(|local| self.load_local(local, first));
            if is_else {
                self.push(NodeKind::Unary(Unary::Not), 1, first, first);
            }
            if outer.is_some() {
                self.push(NodeKind::Binary(Binary::And), 2, first, first);
            }
            self.body.guard = Some(self.store_local(first));
            returns &= self.scoped(Self::statement)?;
        }
        self.body.guard = outer;
        Ok(returns)
    }

    fn declaration(&mut self) -> Result<(), Error> {
        while self.eat(Token::Word("const")) || self.eat(Token::Word("constexpr")) {}
        let ty = match self.type_at(0) {
            Some((ty, len)) => {
                self.next += len;
                Some(ty)
            }
            None if self.eat(Token::Word("auto")) => None,
            None => {
                // An error from parsing it as an expression is more specific, so try that first.
                self.conditional()?;
                return Err(
                    self.expected("a declaration, an assignment, `if` or `return` before this")
                );
            }
        };
        self.eat(Token::Word("const"));
        loop {
            let is_reference = self.eat(Token::Symbol("&")) || self.eat(Token::Symbol("&&"));
            let Token::Word(name) = self.peek(0) else { return Err(self.expected("a name")) };
            let first = self.advance();
            let has_equals = self.eat(Token::Symbol("="));
            match (ty.clone(), self.peek(0)) {
                (Some(ty), Token::Symbol("{")) => self.construction(ty, first)?,
                (Some(ty), Token::Symbol("(")) if !has_equals => self.construction(ty, first)?,
                (Some(ty), _) if !has_equals => self.push(NodeKind::Construct(ty), 0, first, first),
                (None, _) if !has_equals => return Err(self.expected("`=`")),
                _ => {
                    self.nested(Self::conditional)?;
                    ty.iter()
                        .for_each(|ty| self.push(NodeKind::Convert(ty.clone()), 1, first, first));
                }
            }
            let local = self.store_local(first);
            self.body.variables.push((name, local));
            self.body.has_references |= is_reference;
            if !self.eat(Token::Symbol(",")) {
                return Ok(());
            }
        }
    }

    fn assignment(&mut self, name: &'a str) -> Result<(), Error> {
        let first = self.advance();
        let Some(operator) = assigning_operator(self.peek(0)) else {
            return Err(self.error("a variable can only be assigned to as a whole"));
        };
        if self.body.has_references {
            return Err(self.error("assignments are not supported after a reference is declared"));
        }
        let focus = self.advance();
        let old = self.body.variable(name).expect("it was found");
        let operands = self.body.guard.into_iter().chain([old]).chain(operator.map(|_| old));
        operands.collect::<Vec<_>>().into_iter().for_each(|local| self.load_local(local, first));
        self.nested(Self::conditional)?;
        operator
            .into_iter()
            .for_each(|operator| self.push(NodeKind::Binary(operator), 2, first, focus));
        self.push(NodeKind::ConvertLike, 2, first, focus);
        if self.body.guard.is_some() {
            self.load_local(old, first);
            self.push(NodeKind::Conditional, 3, first, focus);
        }
        let new = self.store_local(first);
        self.body
            .variables
            .iter_mut()
            .filter(|(_, local)| *local == old)
            .for_each(|(_, local)| *local = new);
        Ok(())
    }

    fn store_local(&mut self, first: Span) -> Local {
        self.push(NodeKind::StoreLocal, 1, first, first);
        self.body.num_locals += 1;
        self.body.num_locals - 1
    }
}

/// Parses an assignment operator: `Some(None)` for `=`, `Some(Some(Add))` for `+=`, and None for
/// any other token.
fn assigning_operator(token: Token) -> Option<Option<Binary>> {
    let Token::Symbol(symbol) = token else { return None };
    match symbol.strip_suffix('=').filter(|_| binary_operator(symbol).is_none())? {
        "" => Some(None),
        operator => Some(Some(binary_operator(operator)?.0)),
    }
}
