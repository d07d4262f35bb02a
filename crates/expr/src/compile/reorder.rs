//! The functions of `ROOT::VecOps` that sort, drop and choose the items of lists.

use skirret_column::DType;

use super::compiler::Compiler;
use super::promotion::common_type;
use super::term::{List, Term, Typed};
use crate::Flattened;
use crate::fault::THROWS;
use crate::program::{Comparison, ListOp, Reg};

impl Compiler {
    pub(super) fn enumerate(&mut self, term: &Term) -> Typed<Term> {
        let list = self.need_list(term, "Enumerate")?;
        let positions = self.positions_within(list.offsets);
        Ok(Term::list(list.offsets, self.asm.cast(positions, DType::U64).into(), list.faults))
    }

    pub(super) fn argsort(&mut self, term: &Term) -> Typed<Term> {
        let list = self.need_list_of_numbers(term, "Argsort")?;
        let order = self.asm.list(ListOp::Argsort, &[list.offsets, list.items.number()]);
        Ok(Term::list(list.offsets, self.asm.cast(order, DType::U64).into(), self.all_faults(term)))
    }

    pub(super) fn reverse(&mut self, term: &Term) -> Typed<Term> {
        let List { offsets, items, faults } = self.need_list(term, "Reverse")?;
        let parents = self.parents(offsets);
        let starts = self.starts(offsets);
        let lengths = self.lengths(offsets);
        let lasts =
            self.formula_on("start + length - 1", &[("start", starts), ("length", lengths)]);
        let args =
            [("last", self.asm.gather(lasts, parents)), ("idx", self.positions_within(offsets))];
        let positions = self.formula_on("last - idx", &args);
        Ok(Term::list(offsets, self.take(&items, positions), faults))
    }

    pub(super) fn drop(&mut self, term: &Term, indices: &Term) -> Typed<Term> {
        let list = self.need_list(term, "Drop")?;
        let positions = self.enumerate(term)?;
        let indices = self.cast(indices, DType::U64);
        let is_dropped = self.are_among(&positions, &indices, "Drop")?;
        let is_kept = self.map(&[is_dropped], &mut |this, truths| this.asm.not(truths[0]));
        self.masked(&list, &is_kept)
    }

    pub(super) fn intersect(&mut self, term: &Term, other: &Term) -> Typed<Term> {
        let is_shared = self.are_among(term, other, "Intersect")?;
        let list = self.need_list(term, "Intersect")?;
        self.masked(&list, &is_shared)
    }

    /// Tests for each item of `term` whether the list `other` contains it.
    fn are_among(&mut self, term: &Term, other: &Term, operation: &str) -> Typed<Term> {
        let list = self.need_list_of_numbers(term, operation)?;
        let others = self.need_list_of_numbers(other, operation)?;
        let parents = self.parents(list.offsets);
        let (offsets, positions) = self.take_lists(others.offsets, parents);
        let pair_parents = self.parents(offsets);
        let pair: [Reg; 2] = [
            self.asm.gather(list.items.number(), pair_parents),
            self.asm.gather(others.items.number(), positions),
        ];
        let matches = self.compare(Comparison::Equal, pair[0], pair[1]);
        let counts = self.count_true(offsets, matches);
        let faults = [self.all_faults(term), self.all_faults(other)];
        Ok(Term::list(list.offsets, self.asm.cast(counts, DType::Bool).into(), self.merge(faults)))
    }

    /// Compiles `Where(mask, if_true, if_false)`. A single value beside a list takes the type of
    /// its items.
    pub(super) fn where_function(&mut self, args: &[Term]) -> Typed<Term> {
        let mask = self.need_list_of_numbers(&args[0], "the first argument of Where")?;
        let first = self.term_type(&args[1]);
        let second = self.term_type(&args[2]);
        let items = match (first.items(), second.items()) {
            (Some(items), None) | (None, Some(items)) => items.clone(),
            (Some(items), Some(_)) if first.depth() > second.depth() => items.clone(),
            (a, b) => {
                let a = a.unwrap_or(&first);
                let b = b.unwrap_or(&second);
                b.with_dtype(common_type(a.dtype(), b.dtype()))
            }
        };
        let mut arms = Vec::new();
        let mut faults = vec![mask.faults];
        for arm in &args[1..] {
            if self.term_type(arm).depth() > items.depth() {
                let arm = self.convert(arm, &items.clone().list())?;
                let list = self.need_list(&arm, "Where")?;
                faults
                    .extend([list.faults, self.require_equal_lengths(list.offsets, mask.offsets)]);
                arms.push(self.laid_out(&list, mask.offsets, None));
            } else {
                let arm = self.convert(arm, &items)?;
                faults.push(self.faults_with(arm.faults, THROWS));
                arms.push(self.for_each_item(&arm, mask.offsets));
            }
        }
        let truths = self.asm.cast(mask.items.number(), DType::Bool);
        let mut chosen = self.select(truths, &arms[0], &arms[1]);
        chosen.faults = self.merge([mask.items.faults, chosen.faults]);
        Ok(Term::list(mask.offsets, chosen, self.merge(faults)))
    }
}
