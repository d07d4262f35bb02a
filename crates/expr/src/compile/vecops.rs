//! The functions of `ROOT::VecOps` that reduce and join lists.

use skirret_column::{DType, Type};

use super::compiler::Compiler;
use super::indexing::Otherwise;
use super::promotion::common_type;
use super::signatures::check_arity;
use super::term::{Shape, Term, Typed};
use crate::fault::Cause;
use crate::program::{Arithmetic, Comparison, ListOp, Op, Reg};
use crate::{CoordinateSystem, Flattened};

impl Compiler {
    /// Reduces each list by calling `reduce` with the offsets and the items. The result depends on
    /// every item, so it inherits all their faults.
    fn reduce(
        &mut self,
        name: &str,
        term: &Term,
        reduce: impl FnOnce(&mut Self, Reg, Reg) -> Reg,
    ) -> Typed<Term> {
        let list = self.need_list_of_numbers(term, name)?;
        Ok(Term::numbers(reduce(self, list.offsets, list.items.number()), self.all_faults(term)))
    }

    pub(super) fn sum(&mut self, term: &Term) -> Typed<Term> {
        self.reduce("Sum", term, |this, offsets, items| {
            let dtype = this.asm.dtype(items);
            if !this.is_zero_or_one(items) {
                return this.asm.emit(Op::List(ListOp::Sum), &[offsets, items], dtype);
            }
            let count = this.count_true(offsets, items);
            this.asm.cast(count, if dtype == DType::Bool { DType::U64 } else { dtype })
        })
    }

    /// Prepends any `start` to a list of type `ty`, as the first term of a sum or a product.
    fn with_start(&mut self, list: &Term, start: Option<&Term>, ty: &Type) -> Typed<Term> {
        let Some(start) = start else { return Ok(list.clone()) };
        let start =
            self.convert(start, ty.items().ok_or_else(|| format!("this needs a list, not {ty}"))?)?;
        self.concatenate(&Term { shape: Shape::Tuple(vec![start]), faults: None }, list)
    }

    pub(super) fn sum_from(&mut self, args: &[Term]) -> Typed<Term> {
        // Bools are counted.
        let is_count = self.dtype_of(&args[0]) == DType::Bool && args.len() > 1;
        let list = if is_count { self.cast(&args[0], DType::U64) } else { args[0].clone() };
        let list = self.with_start(&list, args.get(1), &self.term_type(&list))?;
        self.sum(&list)
    }

    pub(super) fn product(&mut self, args: &[Term]) -> Typed<Term> {
        let list = self.with_start(&args[0], args.get(1), &self.term_type(&args[0]))?;
        self.reduce("Product", &list, |this, offsets, items| {
            this.asm.emit(Op::List(ListOp::Product), &[offsets, items], this.asm.dtype(items))
        })
    }

    /// Compiles `Var`. As in ROOT, its two sums are in the type of the items, and round or overflow
    /// accordingly.
    pub(super) fn variance(&mut self, list: &Term) -> Typed<Term> {
        self.need_list_of_numbers(list, "Var")?;
        if self.dtype_of(list) == DType::Bool {
            return Err("Var needs numbers, not bools".into());
        }
        let formula = "auto squares = v; squares *= v;
            auto total = Sum(v); total *= total;
            double n = v.size();
            return n < 2 ? 0 : 1 / (n - 1) * (Sum(squares) - total / n);";
        self.formula(formula, &[("v", list.clone())])
    }

    pub(super) fn any(&mut self, term: &Term) -> Typed<Term> {
        self.reduce("Any", term, |this, offsets, items| {
            let count = this.count_true(offsets, items);
            this.asm.cast(count, DType::Bool)
        })
    }

    pub(super) fn all(&mut self, term: &Term) -> Typed<Term> {
        self.reduce("All", term, |this, offsets, items| {
            let count = this.count_true(offsets, items);
            let lengths = this.lengths(offsets);
            this.asm.compare(Comparison::Equal, count, lengths)
        })
    }

    pub(super) fn arg_extreme(&mut self, op: ListOp, name: &str, term: &Term) -> Typed<Term> {
        self.reduce(name, term, |this, offsets, items| {
            let position = this.asm.list(op, &[offsets, items]);
            this.asm.cast(position, DType::U64)
        })
    }

    pub(super) fn extreme(&mut self, op: ListOp, name: &str, term: &Term) -> Typed<Term> {
        let position = self.arg_extreme(op, name, term)?;
        let list = self.need_list(term, name)?;
        Ok(self.item(&list, &position, Otherwise::Fault(Cause::EmptyList)))
    }

    pub(super) fn concatenate(&mut self, first: &Term, second: &Term) -> Typed<Term> {
        let first_type = self.term_type(first);
        let second_type = self.term_type(second);
        if !first_type.is_like(&second_type) {
            return Err(format!("Concatenate cannot join {first_type} and {second_type}"));
        }
        let dtype = common_type(first_type.dtype(), second_type.dtype());
        let first = self.cast(first, dtype);
        let second = self.cast(second, dtype);
        let first = self.need_list(&first, "Concatenate")?;
        let second = self.need_list(&second, "Concatenate")?;

        let first_lengths = self.lengths(first.offsets);
        let second_lengths = self.lengths(second.offsets);
        let lengths = self.asm.arithmetic(Arithmetic::Add, first_lengths, second_lengths);
        let offsets = self.offsets_for(lengths);
        let faults = self.merge([first.faults, second.faults]);
        if let (Some(a), Some(b)) = (first.items.plain_numbers(), second.items.plain_numbers()) {
            let args = [offsets, first.offsets, a, second.offsets, b];
            let items = self.asm.emit(Op::List(ListOp::Concatenate), &args, dtype);
            return Ok(Term::list(offsets, items.into(), faults));
        }
        let positions = self.positions_within(offsets);
        let seams = self.asm.repeat(offsets, first_lengths);
        let is_first = self.asm.compare(Comparison::Less, positions, seams);
        let from_first = self.laid_out(&first, offsets, None);
        let from_second = self.laid_out(&second, offsets, Some(first_lengths));
        let items = self.select(is_first, &from_first, &from_second);
        Ok(Term::list(offsets, items, faults))
    }

    /// Compiles `Sum(vectors, zero)`.
    pub(super) fn sum_of_vectors(&mut self, args: &[Term]) -> Typed<Term> {
        check_arity("Sum", 1..=2, args)?;
        let ty = self.term_type(&args[0]);
        let (Some(system), 1) = (ty.system(), ty.depth()) else {
            return Err(format!("Sum cannot add up {ty}"));
        };
        let list = self.with_start(&args[0], args.get(1), &ty)?;
        let sum = |name| {
            let components = self.vector_method(name, std::slice::from_ref(&list))?;
            self.sum(&components)
        };
        let sums: Vec<_> = CoordinateSystem::PxPyPzE
            .coordinate_names()
            .into_iter()
            .map(sum)
            .collect::<Typed<_>>()?;
        let total = self.vectors(CoordinateSystem::PxPyPzE, ty.dtype(), &sums);
        Ok(self.convert_vectors(&total, system, ty.dtype()))
    }
}
