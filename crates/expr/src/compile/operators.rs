//! Operators, with the conversions that C++ applies to their operands.

use skirret_column::DType;

use super::compiler::Compiler;
use super::promotion::{arithmetic_type, common_type, promoted};
use super::term::{Term, Typed};
use crate::Flattened;
use crate::fault::{Cause, STICKS, THROWS};
use crate::program::{Arithmetic, Comparison, FaultOp, Reg};
use crate::syntax::{Binary, Unary};

impl Compiler {
    /// Casts two operands to one type, by the usual arithmetic conversions.
    fn balanced(&mut self, left: Reg, right: Reg) -> (Reg, Reg) {
        let dtype = arithmetic_type(self.asm.dtype(left), self.asm.dtype(right));
        (self.asm.cast(left, dtype), self.asm.cast(right, dtype))
    }

    pub(super) fn arithmetic(&mut self, op: Arithmetic, left: Reg, right: Reg) -> Reg {
        let (left, right) = self.balanced(left, right);
        self.asm.arithmetic(op, left, right)
    }

    pub(super) fn compare(&mut self, op: Comparison, left: Reg, right: Reg) -> Reg {
        let (left, right) = self.balanced(left, right);
        self.asm.compare(op, left, right)
    }

    pub(super) fn is_negative(&mut self, number: Reg) -> Reg {
        let zero = self.asm.number(0, DType::I32);
        self.compare(Comparison::Less, number, zero)
    }

    pub(super) fn negated(&mut self, number: Reg) -> Reg {
        // Subtracting from zero would lose the sign of a floating-point zero.
        let minus_one = self.asm.number(-1, DType::I32);
        self.arithmetic(Arithmetic::Multiply, number, minus_one)
    }

    fn need_integers(&self, operands: &[Term]) -> Typed<()> {
        match operands.iter().find(|operand| self.dtype_of(operand).is_float()) {
            Some(float) => {
                Err(format!("this operator needs integers, not {}", self.term_type(float)))
            }
            None => Ok(()),
        }
    }

    pub(super) fn unary(&mut self, operator: Unary, operand: &Term) -> Typed<Term> {
        let operands = std::slice::from_ref(operand);
        if operator == Unary::Complement {
            self.need_integers(operands)?;
        }
        let dtype = self.dtype_of(operand);
        let result = self.map(operands, &mut |this, numbers| match operator {
            Unary::Plus => this.asm.cast(numbers[0], promoted(dtype)),
            Unary::Minus => this.negated(numbers[0]),
            Unary::Complement => {
                let all_bits = this.asm.number(-1, DType::I32);
                this.arithmetic(Arithmetic::Xor, numbers[0], all_bits)
            }
            Unary::Not => {
                let truth = this.asm.cast(numbers[0], DType::Bool);
                this.asm.not(truth)
            }
        });
        // RVec's unary operators work in place, so a list keeps its type.
        Ok(if operand.is_list() { self.cast(&result, dtype) } else { result })
    }

    pub(super) fn binary(&mut self, operator: Binary, operands: &[Term]) -> Typed<Term> {
        use Binary::*;
        if matches!(operator, Remainder | ShiftLeft | ShiftRight | BitAnd | BitOr | BitXor) {
            self.need_integers(operands)?;
        }
        let of_lists = operands.iter().any(Term::is_list);
        let result = self.zip(operands, &mut |this, numbers| {
            let left = &numbers[0];
            let right = &numbers[1];
            let are_masks =
                of_lists && numbers.iter().all(|side| this.is_zero_or_one(side.number()));
            let op =
                if matches!(operator, And | BitAnd) { Arithmetic::And } else { Arithmetic::Or };
            match operator {
                And | Or => this.logical(op, left, right, of_lists),
                BitAnd | BitOr if are_masks => {
                    let truth = this.logical(op, left, right, true);
                    this.cast(&truth, arithmetic_type(this.dtype_of(left), this.dtype_of(right)))
                }
                _ => this.on_numbers(operator, left, right),
            }
        });
        // ROOT's masks are lists of `int`.
        let is_mask = result.is_list() && self.dtype_of(&result) == DType::Bool;
        Ok(if is_mask { self.cast(&result, DType::I32) } else { result })
    }

    fn on_numbers(&mut self, operator: Binary, left: &Term, right: &Term) -> Term {
        let a = left.number();
        let b = right.number();
        let result = match operator {
            Binary::And | Binary::Or => unreachable!("they do not use both their operands"),
            Binary::BitAnd => self.arithmetic(Arithmetic::And, a, b),
            Binary::BitOr => self.arithmetic(Arithmetic::Or, a, b),
            Binary::Divide => return self.division(Arithmetic::Divide, left, right),
            Binary::Remainder => return self.division(Arithmetic::Remainder, left, right),
            Binary::Add => self.arithmetic(Arithmetic::Add, a, b),
            Binary::Subtract => self.arithmetic(Arithmetic::Subtract, a, b),
            Binary::Multiply => self.arithmetic(Arithmetic::Multiply, a, b),
            Binary::BitXor => self.arithmetic(Arithmetic::Xor, a, b),
            Binary::ShiftLeft => self.shift(Arithmetic::ShiftLeft, a, b),
            Binary::ShiftRight => self.shift(Arithmetic::ShiftRight, a, b),
            Binary::Less => self.compare(Comparison::Less, a, b),
            Binary::LessOrEqual => self.compare(Comparison::LessOrEqual, a, b),
            Binary::Greater => self.compare(Comparison::Less, b, a),
            Binary::GreaterOrEqual => self.compare(Comparison::LessOrEqual, b, a),
            Binary::Equal => self.compare(Comparison::Equal, a, b),
            Binary::NotEqual => self.compare(Comparison::NotEqual, a, b),
        };
        Term::numbers(result, self.merge([left.faults, right.faults]))
    }

    pub(super) fn is_zero_or_one(&self, number: Reg) -> bool {
        self.asm.dtype(number) == DType::Bool || self.asm.before_cast(number, DType::Bool).is_some()
    }

    /// Compiles a shift, whose type depends on its left operand alone.
    fn shift(&mut self, op: Arithmetic, number: Reg, count: Reg) -> Reg {
        let dtype = promoted(self.asm.dtype(number));
        let number = self.asm.cast(number, dtype);
        let count = self.asm.cast(count, dtype);
        self.asm.arithmetic(op, number, count)
    }

    fn division(&mut self, op: Arithmetic, left: &Term, right: &Term) -> Term {
        let (dividend, divisor) = self.balanced(left.number(), right.number());
        let quotient = self.asm.arithmetic(op, dividend, divisor);
        let mut by_zero = None;
        if !self.asm.dtype(divisor).is_float() {
            let mut is_fine = self.asm.cast(divisor, DType::Bool);
            let is_always_zero =
                self.asm.as_constant(divisor).is_some_and(|zero| zero.to_f64() == 0.0);
            if is_always_zero && self.asm.as_constant(dividend).is_none() {
                is_fine = self.asm.materialized(is_fine, dividend);
            }
            by_zero = self.require(is_fine, Cause::DivisionByZero);
        }
        Term::numbers(quotient, self.merge([left.faults, right.faults, by_zero]))
    }

    /// Compiles `&&` or `||`. Where the left side settles the result, a fault on the right is
    /// discarded. Masks have no short circuit and people write them in any order, so for them
    /// `either_guards` lets the right side guard the left too.
    fn logical(&mut self, op: Arithmetic, left: &Term, right: &Term, either_guards: bool) -> Term {
        let truths = [left, right].map(|side| self.asm.cast(side.number(), DType::Bool));
        let [left_defers, mut right_defers] =
            truths.map(|truth| if op == Arithmetic::And { truth } else { self.asm.not(truth) });
        let mut left_faults = left.faults;
        if either_guards {
            if let Some(faults) = right.faults {
                let is_garbage = self.fault_op(FaultOp::Mask, &[faults]);
                right_defers = self.asm.arithmetic(Arithmetic::Or, right_defers, is_garbage);
            }
            left_faults = self.faults_where(left.faults, right_defers, THROWS);
        }
        let right_faults = self.faults_where(right.faults, left_defers, STICKS);
        let result = self.asm.arithmetic(op, truths[0], truths[1]);
        Term::numbers(result, self.merge([left_faults, right_faults]))
    }

    pub(super) fn conditional(
        &mut self,
        condition: &Term,
        if_true: &Term,
        if_false: &Term,
    ) -> Typed<Term> {
        let condition = self.converted(condition, DType::Bool, "the condition of `?:`")?;
        let first = self.term_type(if_true);
        let second = self.term_type(if_false);
        if first != second && !(first.is_number() && second.is_number()) {
            return Err(format!("the arms of `?:` have different types, {first} and {second}"));
        }
        let dtype = common_type(first.dtype(), second.dtype());
        let if_true = self.cast(if_true, dtype);
        let if_false = self.cast(if_false, dtype);
        let mut chosen = self.select(condition.number(), &if_true, &if_false);
        let stuck = [&if_true, &if_false].map(|arm| self.faults_with(arm.faults, STICKS));
        chosen.faults = self.merge([condition.faults, chosen.faults, stuck[0], stuck[1]]);
        Ok(chosen)
    }
}
