//! Values that only some entries have: those of a join, or of one variation among several.

use skirret_column::DType;

use super::compiler::Compiler;
use super::scope::Scope;
use super::term::{Shape, Term};
use super::value::Value;
use crate::fault::{Cause, THROWS};
use crate::program::{Arithmetic, Comparison, Constant, Op, Reg};

impl Compiler {
    /// Tests whether `bit` is set in each of `masks`.
    pub fn has_bit(&mut self, masks: &Value, bit: u32) -> Value {
        self.scope = masks.scope;
        let numbers = self.asm.cast(masks.term.number(), DType::U64);
        let flag = self.asm.constant(Constant::of(1u64 << bit));
        let masked = self.asm.arithmetic(Arithmetic::And, numbers, flag);
        Value::new(self.asm.compare(Comparison::Equal, masked, flag).into(), masks.scope)
    }

    /// Returns the column `name` with a fault wherever it is not valid.
    pub fn only_where(&mut self, name: &str, column: &Value, is_valid: &Value) -> Value {
        self.start(column.scope, name);
        let is_valid = self.narrowed(is_valid).number();
        let lack = self.require(is_valid, Cause::MissingValue);
        let faults = self.merge([lack, column.term.faults]);
        self.finished(Term { faults, ..column.term.clone() })
    }

    /// Chooses the first of two `arms` of one type where `is_valid` is true, and the second
    /// elsewhere.
    pub fn or_else(&mut self, is_valid: &Value, arms: [&Value; 2], scope: Scope) -> Value {
        self.scope = scope;
        let is_valid = self.narrowed(is_valid).number();
        let [usual, default] = arms.map(|arm| self.narrowed(arm));
        Value::new(self.select(is_valid, &usual, &default), scope)
    }

    /// Returns `answer`, with a fault wherever computing `column` would make ROOT throw.
    pub fn with_throws_of(&mut self, answer: &Value, column: &Value) -> Value {
        self.scope = answer.scope;
        let faults = self.narrowed(column).faults;
        Value::new(
            Term { faults: self.faults_with(faults, THROWS), ..answer.term.clone() },
            self.scope,
        )
    }

    /// Negates a column of bools that has no faults.
    pub fn negation(&mut self, truth: &Value) -> Value {
        Value::new(self.asm.not(truth.term.number()).into(), truth.scope)
    }

    /// Returns the scope of the entries that are in any of `scopes`, which all lie inside `parent`.
    pub fn union(&mut self, scopes: &[Scope], parent: Scope) -> Scope {
        self.scope = parent;
        let mut is_in_any = self.asm.constant(Constant::truth(false));
        for &scope in scopes {
            let (is_in, _) = self.rows_in(scope);
            is_in_any = self.asm.arithmetic(Arithmetic::Or, is_in_any, is_in);
        }
        self.filter(&Value::new(is_in_any.into(), parent), parent).expect("it is a truth value")
    }

    /// Computes a bit mask for each entry of `scope`: which of up to 64 `others` contain it too.
    pub fn mask(&mut self, others: &[Scope], scope: Scope) -> Value {
        self.scope = scope;
        let zero = self.asm.constant(Constant::of(0u64));
        let mut mask = zero;
        for (bit, &other) in (0..u64::BITS).zip(others) {
            let (is_in, _) = self.rows_in(other);
            let set = self.asm.constant(Constant::of(1u64 << bit));
            let flag = self.asm.select(is_in, set, zero);
            mask = self.asm.arithmetic(Arithmetic::Or, mask, flag);
        }
        Value::new(mask.into(), scope)
    }

    /// Widens a value from `narrower` to `scope`, with a zero for each entry that `narrower` lacks.
    pub fn widened(&mut self, value: &Value, narrower: Scope, scope: Scope) -> Value {
        self.scope = narrower;
        let term = self.narrowed(value);
        let term = self.without_tuple(term);
        self.scope = scope;
        let (is_in, rows) = self.rows_in(narrower);
        let taken = self.take(&term, rows);
        let zero = self.zero(&self.term_type(&term));
        Value::new(self.select(is_in, &taken, &zero), scope)
    }

    /// Returns the value for the entries of `scope`. Outside `narrower`, only the faults that throw
    /// are kept.
    pub fn unchecked_outside(&mut self, value: &Value, narrower: Scope, scope: Scope) -> Value {
        self.scope = scope;
        let term = self.narrowed(value);
        let (is_in, _) = self.rows_in(narrower);
        let faults = self.all_faults(&term);
        let faults = self.faults_where(faults, is_in, THROWS);
        Value::new(Term { faults, ..without_faults(term) }, scope)
    }

    /// Returns, for each entry of the current scope, whether `other` contains it, and its row
    /// there.
    fn rows_in(&mut self, other: Scope) -> (Reg, Reg) {
        let entries = self.scopes.positions(&mut self.asm, Scope::ALL, other);
        let rows = self.asm.emit(Op::Invert, &[entries, self.scopes.rows(Scope::ALL)], DType::U32);
        let current = self.scopes.positions(&mut self.asm, Scope::ALL, self.scope);
        let rows = self.asm.gather(rows, current);
        let nowhere = self.asm.constant(Constant::of(u32::MAX));
        (self.asm.compare(Comparison::Less, rows, nowhere), rows)
    }

    /// Lays out a tuple as a real list, which can be done only in the scope that it belongs to.
    fn without_tuple(&mut self, term: Term) -> Term {
        self.as_list(&term).map_or(term, |list| Term::list(list.offsets, list.items, list.faults))
    }
}

fn without_faults(term: Term) -> Term {
    let strip = |members: Vec<Term>| members.into_iter().map(without_faults).collect();
    let shape = match term.shape {
        Shape::List { offsets, items } => {
            Shape::List { offsets, items: without_faults(*items).into() }
        }
        Shape::Tuple(members) => Shape::Tuple(strip(members)),
        Shape::Record(record, members) => Shape::Record(record, strip(members)),
        other => other,
    };
    Term { shape, faults: None }
}
