//! Parses expressions, by precedence climbing.

use skirret_column::{DType, Type, with_type};

use super::lexer::Token;
use super::literal;
use super::node::{NodeKind, Unary};
use super::parser::{Parser, binary_operator};
use super::sample::{SAMPLE_INFO, SampleQuery};
use super::type_names::TYPE_KEYWORDS;
use crate::program::Constant;
use crate::{Error, Flattened, Span};

const STATEMENT_KEYWORDS: [&str; 4] = ["auto", "if", "else", "return"];
const UNSUPPORTED_KEYWORDS: [&str; 6] = ["for", "while", "switch", "do", "static", "throw"];

impl Parser<'_> {
    /// Parses a whole expression. It loops over `a ? x : b ? y : ...` instead of recursing, since
    /// generated look-up tables have hundreds of arms.
    pub(super) fn conditional(&mut self) -> Result<(), Error> {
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

    /// Parses an operand, and the operators after it whose precedence is above `floor`.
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
            (Token::Symbol("("), Some((ty, len))) if self.peek(len + 1) == Token::Symbol(")") => {
                (cast_to(ty), len + 2)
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
                (Token::Symbol("."), Token::Word(member)) if self.peek(2) != Token::Symbol("(") => {
                    self.advance();
                    let focus = self.advance();
                    self.push(NodeKind::Member(member.into()), 1, first, focus);
                }
                (Token::Symbol("."), Token::Word(method)) => {
                    self.advance();
                    let focus = self.advance();
                    let num_arguments = self.arguments("(", None)?;
                    self.push(NodeKind::Method(method.into()), 1 + num_arguments, first, focus);
                }
                _ => return Ok(()),
            }
        }
    }

    /// Parses an expression and then the symbol `closing`.
    pub(super) fn enclosed(&mut self, closing: &'static str) -> Result<(), Error> {
        self.nested(Self::conditional)?;
        self.expect(closing)
    }

    fn primary(&mut self) -> Result<(), Error> {
        let first = self.here();
        if self.eat(Token::Word("static_cast")) {
            let ty =
                self.template_argument().ok_or_else(|| self.expected("`<`, a type and `>`"))?;
            let focus = self.since(first);
            self.expect("(")?;
            self.enclosed(")")?;
            self.push(cast_to(ty), 1, first, focus);
            return Ok(());
        }
        if let Some((ty, len)) = self.type_at(0)
            && matches!(self.peek(len), Token::Symbol("(" | "{"))
        {
            self.next += len;
            return self.construction(ty, first);
        }
        match self.peek(0) {
            Token::Literal(constant) => {
                self.advance();
                self.push(NodeKind::Literal(constant), 0, first, first);
                Ok(())
            }
            Token::Text(inside) => {
                self.advance();
                self.push(NodeKind::Text(literal::unescaped(inside)), 0, first, first);
                Ok(())
            }
            Token::Symbol("[") => Err(self.error("lambdas are not supported")),
            Token::Symbol("(") => {
                self.advance();
                self.enclosed(")")
            }
            Token::Word(word) if STATEMENT_KEYWORDS.contains(&word) => {
                Err(self.error("statements need a `return`, and cannot be part of an expression"))
            }
            Token::Word(word) if UNSUPPORTED_KEYWORDS.contains(&word) => {
                Err(self.error(format_args!("`{word}` is not supported")))
            }
            Token::Word(word) if TYPE_KEYWORDS.contains(&word) => Err(self.error(
                "a declaration needs a `return` after it, and `long double` is not supported",
            )),
            Token::Word(SAMPLE_INFO) => self.sample_query(),
            Token::Word(word) if self.body.variable(word).is_some() => {
                self.advance();
                self.body
                    .variable(word)
                    .into_iter()
                    .for_each(|local| self.load_local(local, first));
                Ok(())
            }
            Token::Word(_) | Token::Symbol("::") => self.name_or_call(),
            _ => Err(self.expected("a value")),
        }
    }

    /// Parses the arguments of a constructor, in parentheses or braces.
    pub(super) fn construction(&mut self, ty: Type, first: Span) -> Result<(), Error> {
        let focus = self.since(first);
        let (kind, num_arguments) = match self.peek(0) {
            Token::Symbol("{") => (NodeKind::BraceList(Some(ty)), self.arguments("{", None)?),
            _ => (NodeKind::Construct(ty), self.arguments("(", None)?),
        };
        self.push(kind, num_arguments, first, focus);
        Ok(())
    }

    /// Parses a method call on `rdfsampleinfo_`, whose whole text becomes one name.
    fn sample_query(&mut self) -> Result<(), Error> {
        let first = self.advance();
        let num_nodes = self.nodes.len();
        self.expect(".")?;
        let Token::Word(_) = self.peek(0) else { return Err(self.expected("a method")) };
        self.advance();
        self.arguments("(", None)?;
        self.nodes.truncate(num_nodes);
        let span = self.since(first);
        let name = &self.text[span.start..span.end];
        SampleQuery::parse(name)
            .ok_or_else(|| Error::new(self.text, span, "its key must be a plain string"))?;
        self.push(NodeKind::Name(name.into()), 0, first, span);
        Ok(())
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
        let last_word = name.rsplit("::").next().unwrap_or_default();
        let is_template = matches!(last_word, "min" | "max" | "Construct" | "numeric_limits");
        let (kind, num_operands) = match is_template.then(|| self.template_argument()).flatten() {
            Some(ty) if last_word == "numeric_limits" => (NodeKind::Literal(self.limit_of(ty)?), 0),
            Some(ty) if last_word == "Construct" => {
                (NodeKind::ConstructEach(ty), self.arguments("(", None)?)
            }
            None if self.peek(0) != Token::Symbol("(") => (NodeKind::Name(name), 0),
            // `std::max<double>(a, b)` converts its arguments.
            argument_type => (NodeKind::Call(name), self.arguments("(", argument_type)?),
        };
        self.push(kind, num_operands, first, focus);
        Ok(())
    }

    /// Parses what follows `std::numeric_limits<T>`, such as `::max()`.
    fn limit_of(&mut self, ty: Type) -> Result<Constant, Error> {
        self.expect("::")?;
        let of_floats = |float, double| match ty.dtype() {
            DType::F32 => Some(Constant::of::<f32>(float)),
            DType::F64 => Some(Constant::of::<f64>(double)),
            _ => None,
        };
        let [lowest, highest] = with_type!(ty.dtype(), T => [T::MIN, T::MAX].map(Constant::of));
        let limit = match self.peek(0) {
            Token::Word("max") => Some(highest),
            Token::Word("lowest") => Some(lowest),
            Token::Word("min") => of_floats(f32::MIN_POSITIVE, f64::MIN_POSITIVE).or(Some(lowest)),
            Token::Word("epsilon") => of_floats(f32::EPSILON, f64::EPSILON),
            Token::Word("infinity") => of_floats(f32::INFINITY, f64::INFINITY),
            Token::Word("quiet_NaN") => of_floats(f32::NAN, f64::NAN),
            _ => None,
        };
        let limit = limit.filter(|_| ty.is_number());
        let limit = limit.ok_or_else(|| self.expected(format_args!("a limit of {ty}")))?;
        self.advance();
        self.expect("(")?;
        self.expect(")").map(|()| limit.cast(ty.dtype()))
    }

    /// Parses a bracketed list of arguments, and returns their number.
    fn arguments(
        &mut self,
        opening: &'static str,
        convert_to: Option<Type>,
    ) -> Result<usize, Error> {
        self.expect(opening)?;
        let closing = if opening == "(" { ")" } else { "}" };
        let mut count = 0;
        while !self.eat(Token::Symbol(closing)) {
            if count > 0 && !self.eat(Token::Symbol(",")) {
                return Err(self.expected(format_args!("`,` or `{closing}`")));
            }
            let first = self.here();
            match self.peek(0) {
                Token::Symbol("}") if count > 0 && closing == "}" => continue,
                Token::Symbol("{") => {
                    let num_members = self.nested(|parser| parser.arguments("{", None))?;
                    self.push(NodeKind::BraceList(None), num_members, first, first);
                }
                _ => self.nested(Self::conditional)?,
            }
            convert_to.iter().for_each(|ty| self.push(cast_to(ty.clone()), 1, first, first));
            count += 1;
        }
        Ok(count)
    }
}

fn cast_to(ty: Type) -> NodeKind {
    if let Type::Number(dtype) = ty { NodeKind::Cast(dtype) } else { NodeKind::Construct(ty) }
}
