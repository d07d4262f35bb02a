//! Compiles built-in formulas: text in the expression language that implements part of it.
//!
//! A formula may use any function or operator, so this is the one way back up to the dispatcher.

use std::sync::Arc;

use super::compiler::Compiler;
use super::term::{Term, Typed};
use crate::Expression;
use crate::program::Reg;

impl Compiler {
    /// Compiles a built-in formula with these named arguments. A fault in it is blamed on the
    /// user's subexpression.
    pub(super) fn formula(&mut self, text: &'static str, args: &[(&str, Term)]) -> Typed<Term> {
        self.formula_with(text, &mut |_, name| {
            args.iter().find(|(arg, _)| *arg == name).map(|(_, term)| term.clone())
        })
    }

    /// Like [`Self::formula`], with a callback that resolves the names.
    pub(super) fn formula_with(
        &mut self,
        text: &'static str,
        named: &mut dyn FnMut(&mut Self, &str) -> Option<Term>,
    ) -> Typed<Term> {
        let parse = || Arc::new(Expression::parse(text).expect("our formulas are valid"));
        let formula = Arc::clone(self.formulas.entry(text).or_insert_with(parse));
        self.evaluate(&formula, false, named).map_err(|(_, message)| message)
    }

    /// Compiles a formula that cannot fail, on flat arrays from any one level of lists.
    pub(super) fn formula_on(&mut self, text: &'static str, args: &[(&str, Reg)]) -> Reg {
        let terms: Vec<_> = args.iter().map(|&(name, number)| (name, number.into())).collect();
        self.formula(text, &terms).expect("it suits any numbers").number()
    }
}
