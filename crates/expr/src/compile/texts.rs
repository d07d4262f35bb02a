//! Strings: how they compare, and the methods of `std::string` and `TString`.

use skirret_column::{DType, Type, Values};

use super::compiler::Compiler;
use super::term::{List, Shape, Term, Typed};
use crate::program::{Arithmetic, Comparison, Reg};

/// The name of each method, and whether it takes another string.
const METHODS: [(&str, bool); 11] = [
    ("size", false),
    ("length", false),
    ("Length", false),
    ("empty", false),
    ("IsNull", false),
    ("EqualTo", true),
    ("Contains", true),
    ("BeginsWith", true),
    ("starts_with", true),
    ("EndsWith", true),
    ("ends_with", true),
];

pub(super) fn is_method(name: &str) -> bool {
    METHODS.iter().any(|(method, _)| *method == name)
}

impl Compiler {
    pub(super) fn text(&mut self, bytes: &[u8]) -> Term {
        let (offsets, bytes) = self.constant_list(Values::from(bytes));
        Term { shape: Shape::Text { offsets, bytes }, faults: None }
    }

    pub(super) fn compare_texts(&mut self, operands: &[Term], wants_equal: bool) -> Term {
        let truths = self.map_shapes(operands, &mut |this, texts| {
            let are_equal = this.are_equal(&texts[0], &texts[1]);
            Shape::Number(if wants_equal { are_equal } else { this.asm.not(are_equal) })
        });
        if truths.is_list() { self.cast(&truths, DType::I32) } else { truths }
    }

    fn are_equal(&mut self, left: &Term, right: &Term) -> Reg {
        let [left, right] = [left, right].map(|text| text.bytes().expect("it is a string"));
        let aligned = self.laid_out(&right, left.offsets, None).number();
        let differ = self.compare(Comparison::NotEqual, left.items.number(), aligned);
        let num_different = self.count_true(left.offsets, differ);
        let zero = self.asm.number(0, DType::U32);
        let length = self.lengths(left.offsets);
        let other = self.lengths(right.offsets);
        let tests = [(length, other), (num_different, zero)]
            .map(|(a, b)| self.asm.compare(Comparison::Equal, a, b));
        self.asm.arithmetic(Arithmetic::And, tests[0], tests[1])
    }

    /// Compiles a method call. The first operand is the string.
    pub(super) fn text_method(&mut self, name: &str, operands: &[Term]) -> Typed<Term> {
        let takes_text = operands.len() == 2 && self.term_type(&operands[1]) == Type::Text;
        if !METHODS.contains(&(name, takes_text)) || operands.len() != 1 + usize::from(takes_text) {
            return Err(format!("std::string has no method \"{name}\" that takes these arguments"));
        }
        let text = operands[0].bytes().expect("it is a string");
        let length = self.lengths(text.offsets);
        let number = match name {
            "size" | "length" => self.asm.cast(length, DType::U64),
            "Length" => self.asm.cast(length, DType::I32),
            "empty" | "IsNull" => self.formula_on("length == 0", &[("length", length)]),
            "EqualTo" => self.are_equal(&operands[0], &operands[1]),
            _ => self.has_substring(name, &text, &operands[1].bytes().expect("it is a string")),
        };
        Ok(Term::numbers(number, self.merge(operands.iter().map(|operand| operand.faults))))
    }

    /// Compares `needle` with the text at each position where the method `name` looks for it.
    fn has_substring(&mut self, name: &str, text: &List, needle: &List) -> Reg {
        let lengths =
            [("whole", self.lengths(text.offsets)), ("part", self.lengths(needle.offsets))];
        let (first, count) = match name {
            "Contains" => ("0u", "part <= whole ? whole - part + 1 : 0u"),
            "BeginsWith" | "starts_with" => ("0u", "unsigned(part <= whole)"),
            _ => ("whole - part", "unsigned(part <= whole)"),
        };
        let [first, count] = [first, count].map(|formula| self.formula_on(formula, &lengths));
        let places = self.offsets_for(count);
        let start = self.starts(text.offsets);
        let firsts = self.asm.arithmetic(Arithmetic::Add, start, first);
        let starts = self.asm.runs(places, firsts);
        let parents = self.parents(places);
        let (pairs, in_part) = self.take_lists(needle.offsets, parents);
        let in_text = self.asm.runs(pairs, starts);
        let [a, b] = [(text, in_text), (needle, in_part)]
            .map(|(side, at)| self.asm.gather(side.items.number(), at));
        let differ = self.compare(Comparison::NotEqual, a, b);
        let num_different = self.count_true(pairs, differ);
        let matches = self.formula_on("count == 0", &[("count", num_different)]);
        let num_matches = self.count_true(places, matches);
        self.asm.cast(num_matches, DType::Bool)
    }
}
