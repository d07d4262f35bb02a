//! Functions on lists of lists, which the loops of a `TTreeFormula` are translated to.

use skirret_column::DType;

use super::compiler::Compiler;
use super::term::{List, Term, Typed};
use crate::program::{Arithmetic, ListOp};

impl Compiler {
    /// Returns the outer and the inner lists of a list of lists.
    fn need_nested(&mut self, term: &Term, operation: &str) -> Typed<(List, List)> {
        let outer = self.need_list(term, operation)?;
        let inner = self.need_list(&outer.items, operation)?;
        Ok((outer, inner))
    }

    /// Returns the length of each inner list.
    pub(super) fn inner_sizes(&mut self, nested: &Term) -> Typed<Term> {
        let (outer, inner) = self.need_nested(nested, "Sizes")?;
        let sizes = Term::numbers(self.lengths(inner.offsets), inner.faults);
        Ok(Term::list(outer.offsets, sizes, outer.faults))
    }

    /// Joins each entry's inner lists end to end.
    pub(super) fn joined(&mut self, nested: &Term) -> Typed<Term> {
        let (_, inner) = self.need_nested(nested, "Joined")?;
        let sizes = self.inner_sizes(nested)?;
        let total = self.sum(&sizes)?;
        Ok(Term::list(self.offsets_for(total.number()), inner.items, total.faults))
    }

    /// Returns where each inner list starts once they are [joined](Self::joined).
    pub(super) fn inner_starts(&mut self, nested: &Term) -> Typed<Term> {
        let (outer, inner) = self.need_nested(nested, "Starts")?;
        let joined = self.joined(nested)?;
        let joined = self.need_list(&joined, "Starts")?;
        let entry_starts = self.starts(joined.offsets).into();
        let entry_starts = self.for_each_item(&entry_starts, outer.offsets).number();
        let starts = self.starts(inner.offsets);
        let starts = self.asm.arithmetic(Arithmetic::Subtract, starts, entry_starts);
        Ok(Term::list(outer.offsets, starts.into(), joined.faults))
    }

    /// Turns each count into the list of the numbers below it.
    pub(super) fn ranges(&mut self, counts: &Term) -> Typed<Term> {
        let faults = self.all_faults(counts);
        let counts = self.need_list_of_numbers(counts, "Ranges")?;
        let lengths = self.asm.cast(counts.items.number(), DType::U32);
        let offsets = self.asm.list(ListOp::Offsets, &[lengths]);
        let ranges = Term::list(offsets, self.positions_within(offsets).into(), None);
        Ok(Term::list(counts.offsets, ranges, faults))
    }
}
