//! Replaces element-wise instructions by cheaper ones that give the same bits.

use skirret_column::{DType, float_at_least};

use super::{Arithmetic, Assembler, Comparison, Constant, Elementwise, ListOp, Op, Reg};

/// A way to make a long array of a short one.
#[derive(Clone, Copy, PartialEq)]
enum Expansion {
    Repeat { offsets: Reg },
    CopyRuns { offsets: Reg, firsts: Reg },
}

impl Assembler {
    pub(super) fn rewritten(&mut self, op: Elementwise, args: &[Reg], dtype: DType) -> Option<Reg> {
        match (op, args) {
            // Casts stay, where others look for them.
            (Elementwise::Cast, _) => None,
            (Elementwise::Arithmetic(arithmetic), &[left, right]) if dtype.is_float() => self
                .hoisted(op, args, dtype)
                .or_else(|| self.inner_loop(arithmetic, left, right))
                .or_else(|| self.with_product(arithmetic, left, right)),
            _ => self.hoisted(op, args, dtype),
        }
    }

    /// If `reg` is an expansion, perhaps converted, gives the short array in the type of `reg`.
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

    /// Computes on the short arrays, if all the arguments are constants or are expanded alike.
    fn hoisted(&mut self, op: Elementwise, args: &[Reg], dtype: DType) -> Option<Reg> {
        let (expansion, _) = args.iter().find_map(|&arg| self.as_expansion(arg))?;
        let short = |&arg: &Reg| match self.as_expansion(arg) {
            Some((own, short)) => (own == expansion).then_some(short),
            None => self.as_constant(arg).map(|_| arg),
        };
        let short_args: Vec<Reg> = args.iter().map(short).collect::<Option<_>>()?;
        let result = self.elementwise(op, &short_args, dtype);
        Some(match expansion {
            Expansion::Repeat { offsets } => self.repeat(offsets, result),
            Expansion::CopyRuns { offsets, firsts } => self.copy_runs(offsets, firsts, result),
        })
    }

    /// Joins a value of an outer loop with each of an inner one, without writing down either.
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

    /// Arguments that compare alike, from before C++ widened them.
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
        let integers =
            [DType::Bool, DType::U32].into_iter().filter(|&it| keeps_order(it)).find_map(both_from);
        integers.or_else(|| self.as_floats(op, left, right))
    }

    /// C++ compares a float with `2.4` in double. The nearest float on the right side of the
    /// constant gives the same answers, without widening every value.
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
