//! Emits the bookkeeping of [faults](crate::fault). A value that cannot fail has none.

use skirret_column::DType;

use super::Compiler;
use super::term::{Shape, Term};
use crate::fault::{Cause, Site};
use crate::program::{Constant, FaultOp, Op, Reg};

impl Compiler {
    pub(super) fn fault_op(&mut self, op: FaultOp, args: &[Reg]) -> Reg {
        let dtype = if op == FaultOp::Mask { DType::Bool } else { DType::U32 };
        self.asm.emit(Op::Fault(op), args, dtype)
    }

    /// A fault wherever `is_fine` is false, in the name of the text that is being compiled.
    pub(super) fn require(&mut self, is_fine: Reg, cause: Cause) -> Option<Reg> {
        let always_holds = self.asm.as_constant(is_fine) == Some(Constant::truth(true));
        if always_holds || (self.ignore_bounds && cause.is_out_of_bounds()) {
            return None;
        }
        let code = self.fault_code(cause);
        let is_fine = self.for_each_row(is_fine);
        Some(self.fault_op(FaultOp::Require(code), &[is_fine]))
    }

    /// The code of a fault in the text that is being compiled.
    pub(super) fn fault_code(&mut self, cause: Cause) -> u32 {
        let site = Site { cause, piece: self.piece.clone(), expression: self.expression.clone() };
        *self.site_codes.entry(site).or_insert_with_key(|site| {
            self.sites.push(site.clone());
            site.code(self.sites.len() - 1)
        })
    }

    pub(super) fn merge(&mut self, faults: impl IntoIterator<Item = Option<Reg>>) -> Option<Reg> {
        let merge = |a, b| if a == b { a } else { self.fault_op(FaultOp::Merge, &[a, b]) };
        faults.into_iter().flatten().reduce(merge)
    }

    /// The faults of the values that are used, and those that have any of the bits `always`.
    pub(super) fn faults_where(
        &mut self,
        faults: Option<Reg>,
        is_used: Reg,
        always: u32,
    ) -> Option<Reg> {
        Some(self.fault_op(FaultOp::Keep { always }, &[faults?, is_used]))
    }

    /// The faults that have any of these bits, and so count even though their values are not used.
    pub(super) fn faults_with(&mut self, faults: Option<Reg>, bits: u32) -> Option<Reg> {
        let never = self.asm.constant(Constant::truth(false));
        self.faults_where(faults, never, bits)
    }

    /// For each value, a fault of it or of anything inside it.
    pub(super) fn all_faults(&mut self, term: &Term) -> Option<Reg> {
        let inner = match &term.shape {
            Shape::Number(_) | Shape::Text { .. } | Shape::Vector(_) => None,
            Shape::List { offsets, items } => {
                let of_items = self.all_faults(items);
                of_items.map(|faults| self.fault_op(FaultOp::Fold, &[faults, *offsets]))
            }
            Shape::Tuple(members) | Shape::Record(_, members) => {
                let each: Vec<_> = members.iter().map(|member| self.all_faults(member)).collect();
                self.merge(each)
            }
        };
        self.merge([term.faults, inner])
    }
}
