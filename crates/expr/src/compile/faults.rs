//! Emits the bookkeeping of [faults](crate::fault). A value that cannot fail has none.

use skirret_column::DType;

use super::compiler::Compiler;
use super::term::{Shape, Term};
use super::value::Value;
use crate::fault::{Cause, Site};
use crate::program::{Constant, FaultOp, Op, Reg};

impl Compiler {
    pub(super) fn fault_op(&mut self, op: FaultOp, args: &[Reg]) -> Reg {
        let dtype = if op == FaultOp::Mask { DType::Bool } else { DType::U32 };
        self.asm.emit(Op::Fault(op), args, dtype)
    }

    /// Emits a fault wherever `is_fine` is false, blamed on the current subexpression. None if
    /// there can be none.
    pub(super) fn require(&mut self, is_fine: Reg, cause: Cause) -> Option<Reg> {
        let always_holds = self.asm.as_constant(is_fine) == Some(Constant::truth(true));
        if always_holds || (self.ignore_bounds && cause.is_out_of_bounds()) {
            return None;
        }
        let code = self.fault_code(cause);
        let is_fine = self.for_each_row(is_fine);
        Some(self.fault_op(FaultOp::Require(code), &[is_fine]))
    }

    /// Returns the code of a fault in the current subexpression.
    pub(super) fn fault_code(&mut self, cause: Cause) -> u32 {
        let site = Site {
            cause,
            subexpression: self.subexpression.clone(),
            expression: self.expression.clone(),
        };
        *self.site_codes.entry(site).or_insert_with_key(|site| {
            self.sites.push(site.clone());
            site.code(self.sites.len() - 1)
        })
    }

    /// Combines arrays of fault codes into one. None if there are none.
    pub(super) fn merge(&mut self, faults: impl IntoIterator<Item = Option<Reg>>) -> Option<Reg> {
        let merge = |a, b| if a == b { a } else { self.fault_op(FaultOp::Merge, &[a, b]) };
        faults.into_iter().flatten().reduce(merge)
    }

    /// Keeps the faults whose values are used, and those whose codes have any bit of `always`.
    pub(super) fn faults_where(
        &mut self,
        faults: Option<Reg>,
        is_used: Reg,
        always: u32,
    ) -> Option<Reg> {
        Some(self.fault_op(FaultOp::Keep { always }, &[faults?, is_used]))
    }

    /// Keeps only the faults that have any of `bits`, and so count even though their values are
    /// unused.
    pub(super) fn faults_with(&mut self, faults: Option<Reg>, bits: u32) -> Option<Reg> {
        let never = self.asm.constant(Constant::truth(false));
        self.faults_where(faults, never, bits)
    }

    /// Returns a fault code for each value that also covers its items and members.
    pub(super) fn all_faults(&mut self, term: &Term) -> Option<Reg> {
        let inner = match &term.shape {
            Shape::Number(_) | Shape::Text { .. } | Shape::Vector(_) => None,
            Shape::List { offsets, items } => {
                let of_items = self.all_faults(items);
                of_items.map(|faults| self.fault_op(FaultOp::Fold, &[faults, *offsets]))
            }
            Shape::Tuple(members) | Shape::Record(_, members) => {
                let of_members: Vec<_> =
                    members.iter().map(|member| self.all_faults(member)).collect();
                self.merge(of_members)
            }
        };
        self.merge([term.faults, inner])
    }

    /// Makes a term a column of the current scope.
    pub(super) fn finished(&mut self, mut term: Term) -> Value {
        // ROOT computes a defined column before the expression that names it, guard or not.
        term.faults = term.faults.map(|faults| self.fault_op(FaultOp::Stick, &[faults]));
        Value::new(term, self.scope)
    }
}
