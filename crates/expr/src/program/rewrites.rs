//! Replaces element-wise instructions by cheaper ones that give the same bits.

use skirret_column::{DType, float_at_least};

use super::{Arithmetic, Assembler, Comparison, Constant, Elementwise, ListOp, Op, Reg};

/// An operation that copies a short array out into a long one, as nested loops do.
#[derive(Clone, Copy, PartialEq)]
enum Expansion {
    Repeat { offsets: Reg },
    CopyRuns { offsets: Reg, firsts: Reg },
}

impl Assembler {
    /// Emits a cheaper equivalent of the instruction. None if there is none.
    pub(super) fn rewritten(&mut self, op: Elementwise, args: &[Reg], dtype: DType) -> Option<Reg> {
        match (op, args) {
            // Casts stay in place, because `before_cast` looks for them.
            (Elementwise::Cast, _) => None,
            (Elementwise::Arithmetic(arithmetic), &[left, right]) if dtype.is_float() => self
                .hoisted(op, args, dtype)
                .or_else(|| self.inner_loop(arithmetic, left, right))
                .or_else(|| self.with_product(arithmetic, left, right)),
            _ => self.hoisted(op, args, dtype),
        }
    }

    /// Splits `reg` into an expansion and its short array, cast to the type of `reg`. None unless
    /// `reg` is an expansion, or a cast of one.
    fn as_expansion(&mut self, reg: Reg) -> Option<(Expansion, Reg)> {
        let cast_args = self.args_if(reg, Op::Elementwise(Elementwise::Cast));
        let (expansion, short) = match self.source(cast_args.map_or(reg, |args| args[0])) {
            (Op::List(ListOp::Repeat), &[offsets, values]) => {
                (Expansion::Repeat { offsets }, values)
            }
            (Op::List(ListOp::CopyRuns), &[offsets, firsts, values]) => {
                (Expansion::CopyRuns { offsets, firsts }, values)
            }
            _ => return None,
        };
        Some((expansion, self.cast(short, self.dtype(reg))))
    }

    /// Hoists an operation out of a loop: computes it on the short arrays, and expands the result.
    /// That is right if all arguments are constants or have the same expansion, which only copies.
    fn hoisted(&mut self, op: Elementwise, args: &[Reg], dtype: DType) -> Option<Reg> {
        let (expansion, _) = args.iter().find_map(|&arg| self.as_expansion(arg))?;
        let short = |&arg: &Reg| match self.as_expansion(arg) {
            Some((other, short)) => (other == expansion).then_some(short),
            None => self.as_constant(arg).map(|_| arg),
        };
        let short_args: Vec<Reg> = args.iter().map(short).collect::<Option<_>>()?;
        let result = self.elementwise(op, &short_args, dtype);
        Some(match expansion {
            Expansion::Repeat { offsets } => self.repeat(offsets, result),
            Expansion::CopyRuns { offsets, firsts } => self.copy_runs(offsets, firsts, result),
        })
    }

    /// Fuses arithmetic between an outer and an inner loop's values, so that neither is expanded.
    fn inner_loop(&mut self, op: Arithmetic, left: Reg, right: Reg) -> Option<Reg> {
        let mut sides = [self.as_expansion(left)?, self.as_expansion(right)?];
        if matches!(op, Arithmetic::Add | Arithmetic::Multiply) {
            sides.sort_by_key(|(expansion, _)| matches!(expansion, Expansion::CopyRuns { .. }));
        }
        let [
            (Expansion::Repeat { offsets }, outer),
            (Expansion::CopyRuns { offsets: runs, firsts }, inner),
        ] = sides
        else {
            return None;
        };
        let args = [offsets, outer, firsts, inner];
        (runs == offsets)
            .then(|| self.emit(Op::List(ListOp::InnerLoop(op)), &args, self.dtype(left)))
    }

    /// Fuses `sum ± a * b` into one pass. The product is still rounded by itself.
    fn with_product(&mut self, op: Arithmetic, sum: Reg, product: Reg) -> Option<Reg> {
        let op = match op {
            Arithmetic::Add => Elementwise::AddProduct,
            Arithmetic::Subtract => Elementwise::SubtractProduct,
            _ => return None,
        };
        let multiply = Op::Elementwise(Elementwise::Arithmetic(Arithmetic::Multiply));
        let &[a, b] = self.args_if(product, multiply)? else { return None };
        Some(self.emit(Op::Elementwise(op), &[sum, a, b], self.dtype(sum)))
    }

    /// Returns operands from before C++ widened them, if they compare the same. More of them then
    /// fit in a vector.
    pub(super) fn narrow_comparands(
        &mut self,
        op: Comparison,
        left: Reg,
        right: Reg,
    ) -> Option<[Reg; 2]> {
        let keeps_order = |narrow: DType| match self.dtype(left) {
            DType::U64 | DType::I64 | DType::F64 => true,
            _ => narrow == DType::Bool,
        };
        let both_from =
            |narrow| Some([self.before_cast(left, narrow)?, self.before_cast(right, narrow)?]);
        let integers = [DType::Bool, DType::U32]
            .into_iter()
            .filter(|&narrow| keeps_order(narrow))
            .find_map(both_from);
        integers.or_else(|| self.as_floats(op, left, right))
    }

    /// Narrows the comparison of a float with a double constant, such as `2.4`, which C++ makes in
    /// double. Rounding the constant to a float in the right direction gives the same answers.
    fn as_floats(&mut self, op: Comparison, left: Reg, right: Reg) -> Option<[Reg; 2]> {
        let bound_is_right = self.as_constant(right).is_some();
        let (widened, bound) = if bound_is_right { (left, right) } else { (right, left) };
        let float = self.before_cast(widened, DType::F32)?;
        let exact = self.as_constant(bound).filter(|bound| bound.dtype == DType::F64)?.to_f64();
        let rounds_up = match op {
            Comparison::Less => bound_is_right,
            Comparison::LessOrEqual => !bound_is_right,
            Comparison::Equal | Comparison::NotEqual => return None,
        };
        let bound = if rounds_up { float_at_least(exact) } else { -float_at_least(-exact) };
        let bound = self.constant(Constant::of(bound));
        Some(if bound_is_right { [float, bound] } else { [bound, float] })
    }
}
