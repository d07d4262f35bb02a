//! Recognises the names of types among the tokens.

use skirret_column::{DType, Type, vector_class};

use super::lexer::Token;
use super::parser::Parser;
use crate::CoordinateSystem;

pub(super) const TYPE_KEYWORDS: [&str; 10] =
    ["const", "unsigned", "signed", "long", "short", "int", "char", "bool", "float", "double"];
const NAMESPACES: [&str; 4] = ["ROOT", "VecOps", "Math", "std"];

impl<'a> Parser<'a> {
    /// Looks for a type `ahead` tokens on, and returns it with its number of tokens.
    pub(super) fn type_at(&self, ahead: usize) -> Option<(Type, usize)> {
        self.type_inside(ahead, 0).map(|(ty, end)| (ty, end - ahead))
    }

    /// Consumes `<type>`, if that comes next.
    pub(super) fn template_argument(&mut self) -> Option<Type> {
        let (ty, len) = self.type_inside(1, 1).filter(|_| self.peek(0) == Token::Symbol("<"))?;
        self.next += len;
        Some(ty)
    }

    /// Looks for a type `at` tokens on, followed by the ends of `num_open` templates, since one
    /// `>>` may end two. Returns the type and the offset of the next token.
    fn type_inside(&self, mut at: usize, mut num_open: usize) -> Option<(Type, usize)> {
        let mut depth = 0;
        let ty = loop {
            let keywords: Vec<_> = (at..).map_while(|idx| self.keyword_at(idx)).collect();
            at += keywords.len();
            if keywords.iter().any(|&keyword| keyword != "const") {
                break Type::Number(type_of_keywords(&keywords)?);
            }
            let (name, is_qualified);
            (name, is_qualified, at) = self.last_name_at(at)?;
            if self.peek(at) != Token::Symbol("<") || DType::from_cpp_name(name).is_some() {
                break type_named(name).filter(|_| is_qualified || name != "string")?;
            }
            (at, num_open) = (at + 1, num_open + 1);
            match name {
                "RVec" | "vector" => depth += 1,
                "LorentzVector" => {}
                _ => {
                    let Token::Word(precision) = self.peek(at) else { return None };
                    let dtype = DType::from_cpp_name(precision).filter(|dtype| dtype.is_float())?;
                    at += 1;
                    break CoordinateSystem::named(name.strip_suffix("4D")?)?.vector_type(dtype);
                }
            }
        };
        while num_open > 0 {
            let Token::Symbol(symbol @ (">" | ">>")) = self.peek(at) else { return None };
            (at, num_open) = (at + 1, num_open.checked_sub(symbol.len())?);
        }
        (ty.depth() + depth <= 8).then(|| (ty.in_lists(depth), at))
    }

    fn keyword_at(&self, at: usize) -> Option<&'a str> {
        match self.peek(at) {
            Token::Word(word) if TYPE_KEYWORDS.contains(&word) => Some(word),
            _ => None,
        }
    }

    /// Skips any of [`NAMESPACES`]. Returns the name, whether it was qualified, and the offset
    /// after it.
    fn last_name_at(&self, start: usize) -> Option<(&'a str, bool, usize)> {
        let mut at = start + usize::from(self.peek(start) == Token::Symbol("::"));
        loop {
            let Token::Word(word) = self.peek(at) else { return None };
            if self.peek(at + 1) != Token::Symbol("::") {
                return Some((word, at > start, at + 1));
            }
            at += NAMESPACES.contains(&word).then_some(2)?;
        }
    }
}

fn type_named(name: &str) -> Option<Type> {
    use DType::*;
    let dtype = match name.strip_prefix("RVec") {
        Some("B") => Bool,
        Some("C") => I8,
        Some("D") => F64,
        Some("F") => F32,
        Some("I") => I32,
        Some("L" | "LL") => I64,
        Some("U") => U32,
        Some("UL" | "ULL") => U64,
        _ if name == "string" => return Some(Type::Text),
        _ => {
            let system = name.strip_suffix("Vector").and_then(CoordinateSystem::named);
            return system
                .map(|system| system.vector_type(F64))
                .or_else(|| vector_class(name))
                .or(DType::from_cpp_name(name).map(Type::Number));
        }
    };
    Some(Type::Number(dtype).list())
}

/// Resolves keywords such as `unsigned long int`, which C++ takes in any order and with omissions.
fn type_of_keywords(keywords: &[&str]) -> Option<DType> {
    let is_implied = |word: &&str| matches!(*word, "const" | "signed" | "unsigned" | "int");
    let size: Vec<&str> = keywords.iter().copied().filter(|word| !is_implied(word)).collect();
    let size = if size.is_empty() { "int".into() } else { size.join(" ") };
    let sign = if keywords.contains(&"unsigned") { "unsigned " } else { "" };
    DType::from_cpp_name(&format!("{sign}{size}"))
}
