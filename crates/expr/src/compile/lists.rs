//! The operations on terms that work at any depth of lists: taking, choosing and broadcasting.

use std::sync::Arc;

use skirret_column::{Buffer, DType, Type, Values};

use super::compiler::Compiler;
use super::term::{List, Shape, Term, Typed, Vector};
use super::value::Value;
use crate::Flattened;
use crate::fault::{Cause, THROWS};
use crate::program::{Arithmetic, Comparison, FaultOp, ListOp, Op, Reg};

impl Compiler {
    pub(super) fn term_type(&self, term: &Term) -> Type {
        let inner = match &term.shape {
            Shape::Number(number) => return Type::Number(self.asm.dtype(*number)),
            Shape::Text { .. } => return Type::Text,
            Shape::Vector(vector) => return vector.system.vector_type(self.precision(*vector)),
            Shape::Record(record, _) => return Type::Record(Arc::clone(record)),
            Shape::List { items, .. } => self.term_type(items),
            Shape::Tuple(members) => self.term_type(&members[0]),
        };
        inner.list()
    }

    pub(super) fn dtype_of(&self, term: &Term) -> DType {
        self.term_type(term).dtype()
    }

    pub(super) fn need_number(&self, term: &Term, operation: &str) -> Typed<Reg> {
        match term.shape {
            Shape::Number(number) => Ok(number),
            _ => Err(format!("{operation} needs a single number, not {}", self.term_type(term))),
        }
    }

    pub(super) fn need_list(&mut self, term: &Term, operation: &str) -> Typed<List> {
        self.as_list(term)
            .ok_or_else(|| format!("{operation} needs a list, not {}", self.term_type(term)))
    }

    pub(super) fn need_list_of_numbers(&mut self, term: &Term, operation: &str) -> Typed<List> {
        match self.term_type(term) {
            Type::List(items) if items.is_number() => self.need_list(term, operation),
            other => Err(format!("{operation} needs a list of numbers, not {other}")),
        }
    }

    /// Views a term as a list, laying out a tuple if need be. None for any other term.
    pub(super) fn as_list(&mut self, term: &Term) -> Option<List> {
        let (offsets, items) = match &term.shape {
            Shape::Number(_) | Shape::Text { .. } | Shape::Vector(_) | Shape::Record(..) => {
                return None;
            }
            Shape::List { offsets, items } => (*offsets, (**items).clone()),
            Shape::Tuple(members) => self.interleave(members),
        };
        Some(List { offsets, items, faults: term.faults })
    }

    /// Lays out the members of a tuple as a real list.
    fn interleave(&mut self, members: &[Term]) -> (Reg, Term) {
        if let Some(constants) = self.constants(members) {
            let (offsets, items) = self.constant_list(constants);
            return (offsets, items.into());
        }
        let len = self.asm.number(members.len() as i64, DType::U32);
        let offsets = self.offsets_for(len);
        let positions = self.positions_within(offsets);
        let mut items = self.for_each_item(&members[0], offsets);
        for (member_idx, member) in (0..).zip(members).skip(1) {
            let member_idx = self.asm.number(member_idx, DType::U32);
            let is_here = self.asm.compare(Comparison::Equal, positions, member_idx);
            let spread = self.for_each_item(member, offsets);
            items = self.select(is_here, &spread, &items);
        }
        (offsets, items)
    }

    /// Repeats each entry's value for each item of its list.
    pub(super) fn for_each_item(&mut self, term: &Term, offsets: Reg) -> Term {
        let parents = self.parents(offsets);
        // A tuple can be laid out only for entries.
        let term = self
            .as_list(term)
            .map_or(term.clone(), |list| Term::list(list.offsets, list.items, list.faults));
        match self.take(&term, parents) {
            Term { shape: Shape::Number(number), faults } => {
                Term::numbers(self.asm.materialized(number, parents), faults)
            }
            other => other,
        }
    }

    /// Expands any constants among the numbers of one level of lists, to the length of the others.
    pub(super) fn arrays(&mut self, numbers: &[Reg]) -> Vec<Reg> {
        let array = numbers.iter().find(|&&number| self.asm.as_constant(number).is_none());
        let like = array.copied().unwrap_or(self.scopes.rows(self.scope));
        numbers.iter().map(|&number| self.asm.materialized(number, like)).collect()
    }

    /// Returns the offsets of one list for each entry of the current scope.
    pub(super) fn offsets_for(&mut self, lengths: Reg) -> Reg {
        let lengths = self.for_each_row(lengths);
        self.asm.list(ListOp::Offsets, &[lengths])
    }

    pub(super) fn lengths(&mut self, offsets: Reg) -> Reg {
        self.asm.list(ListOp::Lengths, &[offsets])
    }

    pub(super) fn starts(&mut self, offsets: Reg) -> Reg {
        self.asm.list(ListOp::Starts, &[offsets])
    }

    pub(super) fn parents(&mut self, offsets: Reg) -> Reg {
        self.asm.list(ListOp::Parents, &[offsets])
    }

    /// Returns each item's index in its own list.
    pub(super) fn positions_within(&mut self, offsets: Reg) -> Reg {
        let zero = self.asm.number(0, DType::U32);
        self.asm.runs(offsets, zero)
    }

    /// Gathers the values at `positions`. A position past the end gives zero or an empty list.
    pub(super) fn take(&mut self, term: &Term, positions: Reg) -> Term {
        let shape = match &term.shape {
            Shape::Number(number) => Shape::Number(self.asm.gather(*number, positions)),
            Shape::List { offsets, items } => {
                let (offsets, item_positions) = self.take_lists(*offsets, positions);
                Shape::List { offsets, items: Box::new(self.take(items, item_positions)) }
            }
            Shape::Tuple(members) => {
                Shape::Tuple(members.iter().map(|member| self.take(member, positions)).collect())
            }
            Shape::Record(record, members) => Shape::Record(
                Arc::clone(record),
                members.iter().map(|member| self.take(member, positions)).collect(),
            ),
            &Shape::Text { offsets, bytes } => {
                let (offsets, byte_positions) = self.take_lists(offsets, positions);
                Shape::Text { offsets, bytes: self.asm.gather(bytes, byte_positions) }
            }
            &Shape::Vector(Vector { system, coordinates }) => {
                let coordinates =
                    coordinates.map(|coordinate| self.asm.gather(coordinate, positions));
                Shape::Vector(Vector { system, coordinates })
            }
        };
        let faults = term.faults.map(|faults| self.fault_op(FaultOp::Gather, &[faults, positions]));
        Term { shape, faults }
    }

    /// Returns the offsets of the lists at `positions`, and the positions of their items.
    pub(super) fn take_lists(&mut self, offsets: Reg, positions: Reg) -> (Reg, Reg) {
        // Columns of one counter must end up with one register, whichever filters they came by.
        let mut args = [offsets, positions];
        if let Some(&[original, earlier]) = self.asm.args_if(offsets, Op::List(ListOp::TakeLists))
            && let Some(direct) = self.scopes.chained(&mut self.asm, earlier, positions)
        {
            args = [original, direct];
        }
        let taken = self.asm.list(ListOp::TakeLists, &args);
        (taken, self.asm.list(ListOp::TakeItems, &[offsets, positions, taken]))
    }

    /// Lays out the items of `list` on other `offsets`, each list starting `skip` items early. A
    /// list that is too long is cut, and one that is too short reads on into its neighbours.
    pub(super) fn laid_out(&mut self, list: &List, offsets: Reg, skip: Option<Reg>) -> Term {
        let positions = match skip {
            None if list.offsets == offsets => return list.items.clone(),
            None => self.asm.list(ListOp::Align, &[list.offsets, offsets]),
            Some(skip) => {
                let starts = self.starts(list.offsets);
                let firsts = self.asm.arithmetic(Arithmetic::Subtract, starts, skip);
                self.asm.runs(offsets, firsts)
            }
        };
        self.take(&list.items, positions)
    }

    /// Chooses for each value between two terms of one type. The faults of the other are discarded,
    /// since what is not chosen may be an item that belongs to another entry.
    pub(super) fn select(&mut self, mask: Reg, if_true: &Term, if_false: &Term) -> Term {
        let inverse = self.asm.not(mask);
        let true_faults = self.faults_where(if_true.faults, mask, 0);
        let false_faults = self.faults_where(if_false.faults, inverse, 0);
        let faults = self.merge([true_faults, false_faults]);
        let shape = match (&if_true.shape, &if_false.shape) {
            (&Shape::Number(a), &Shape::Number(b)) => Shape::Number(self.asm.select(mask, a, b)),
            (&Shape::Vector(Vector { system, coordinates: a }), Shape::Vector(b)) => {
                let select = |idx: usize| self.asm.select(mask, a[idx], b.coordinates[idx]);
                Shape::Vector(Vector { system, coordinates: std::array::from_fn(select) })
            }
            (Shape::Record(record, a), Shape::Record(_, b)) => Shape::Record(
                Arc::clone(record),
                a.iter().zip(b).map(|(a, b)| self.select(mask, a, b)).collect(),
            ),
            _ => {
                let [first, second] = [if_true, if_false].map(|term| {
                    term.bytes().or_else(|| self.as_list(term)).expect("they are alike")
                });
                match (self.select_lists(mask, first, second), &if_true.shape) {
                    ((offsets, bytes), Shape::Text { .. }) => {
                        Shape::Text { offsets, bytes: bytes.number() }
                    }
                    ((offsets, items), _) => Shape::List { offsets, items: Box::new(items) },
                }
            }
        };
        Term { shape, faults }
    }

    fn select_lists(&mut self, mask: Reg, first: List, second: List) -> (Reg, Term) {
        let offsets = if first.offsets == second.offsets {
            first.offsets
        } else {
            let first_lengths = self.lengths(first.offsets);
            let second_lengths = self.lengths(second.offsets);
            let lengths = self.asm.select(mask, first_lengths, second_lengths);
            self.asm.list(ListOp::Offsets, &[lengths])
        };
        let parents = self.parents(offsets);
        let item_mask = self.asm.gather(mask, parents);
        let first = self.laid_out(&first, offsets, None);
        let second = self.laid_out(&second, offsets, None);
        (offsets, self.select(item_mask, &first, &second))
    }

    /// Applies `combine` to the innermost values of `terms`. A number beside a list is broadcast to
    /// its items, and lists must be equally long. Lists that share their offsets need no check and
    /// no copy.
    pub(super) fn zip(
        &mut self,
        terms: &[Term],
        combine: &mut dyn FnMut(&mut Self, &[Term]) -> Term,
    ) -> Term {
        let lists: Vec<Option<List>> = terms.iter().map(|term| self.as_list(term)).collect();
        let Some(offsets) = lists.iter().flatten().map(|list| list.offsets).next() else {
            return combine(self, terms);
        };
        let mut items = Vec::new();
        let mut faults = Vec::new();
        for (term, list) in terms.iter().zip(&lists) {
            if let Some(list) = list {
                faults.extend([list.faults, self.require_equal_lengths(list.offsets, offsets)]);
                items.push(self.laid_out(list, offsets, None));
            } else {
                // Garbage beside an empty list is never used, but a throw happens all the same.
                faults.push(self.faults_with(term.faults, THROWS));
                let parents = self.parents(offsets);
                items.push(self.take(term, parents));
            }
        }
        let items = self.zip(&items, combine);
        if items.is_list() {
            // Inner lists of different lengths throw, whichever of them is used later.
            let thrown = self.faults_with(items.faults, THROWS);
            faults.push(thrown.map(|thrown| self.fault_op(FaultOp::Fold, &[thrown, offsets])));
        }
        Term::list(offsets, items, self.merge(faults))
    }

    /// Like [`Self::zip`], for a function that uses all its arguments and cannot fail.
    pub(super) fn map(
        &mut self,
        terms: &[Term],
        function: &mut dyn FnMut(&mut Self, &[Reg]) -> Reg,
    ) -> Term {
        self.zip(terms, &mut |this, numbers| {
            let regs: Vec<Reg> = numbers.iter().map(Term::number).collect();
            Term::numbers(function(this, &regs), this.merge(numbers.iter().map(|term| term.faults)))
        })
    }

    /// Like [`Self::map`], for values that need not be numbers.
    pub(super) fn map_shapes(
        &mut self,
        terms: &[Term],
        function: &mut dyn FnMut(&mut Self, &[Term]) -> Shape,
    ) -> Term {
        self.zip(terms, &mut |this, values| Term {
            shape: function(this, values),
            faults: this.merge(values.iter().map(|term| term.faults)),
        })
    }

    /// Converts the numbers at any depth of lists. Strings and objects stay as they are.
    pub(super) fn cast(&mut self, term: &Term, to: DType) -> Term {
        self.map_shapes(std::slice::from_ref(term), &mut |this, values| match &values[0].shape {
            Shape::Number(number) => Shape::Number(this.asm.cast(*number, to)),
            other => other.clone(),
        })
    }

    /// Converts a single number, and refuses anything else.
    pub(super) fn converted(&mut self, term: &Term, to: DType, operation: &str) -> Typed<Term> {
        self.need_number(term, operation)?;
        Ok(self.cast(term, to))
    }

    pub(super) fn require_equal_lengths(&mut self, offsets: Reg, other: Reg) -> Option<Reg> {
        if offsets == other {
            return None;
        }
        let lengths = self.lengths(offsets);
        let other = self.lengths(other);
        let are_equal = self.asm.compare(Comparison::Equal, lengths, other);
        self.require(are_equal, Cause::DifferentLengths)
    }

    /// Returns the value for just the entries of the current scope.
    pub(super) fn narrowed(&mut self, value: &Value) -> Term {
        if value.scope == self.scope {
            return value.term.clone();
        }
        let positions = self.scopes.positions(&mut self.asm, value.scope, self.scope);
        self.take(&value.term, positions)
    }

    /// Makes the same list for each entry, and returns the offsets and the items.
    pub(super) fn constant_list(&mut self, items: Values) -> (Reg, Reg) {
        let length = self.asm.number(items.len() as i64, DType::U32);
        let zero = self.asm.number(0, DType::U32);
        let offsets = self.offsets_for(length);
        let table = self.asm.table(items);
        let positions = self.asm.runs(offsets, zero);
        (offsets, self.asm.gather(table, positions))
    }

    /// Returns the members of a tuple as an array. None unless all are constants without faults.
    fn constants(&self, members: &[Term]) -> Option<Values> {
        let dtype = self.dtype_of(members.first()?);
        let mut bytes = Vec::new();
        for member in members {
            let Term { shape: Shape::Number(number), faults: None } = member else { return None };
            bytes.extend_from_slice(self.asm.as_constant(*number)?.bytes());
        }
        Some(Values::new(dtype, Buffer::from(&bytes[..])))
    }

    /// Converts a number to `size_t` as C++ does, but keeps it in 32 bits. What is negative or too
    /// large stays larger than any list's length.
    pub(super) fn saturated(&mut self, number: Reg) -> Reg {
        let dtype = self.asm.dtype(number);
        if !dtype.is_float() && dtype.width() <= 4 {
            return self.asm.cast(number, DType::U32);
        }
        if dtype == DType::U64
            && let Some(narrow) = self.asm.before_cast(number, DType::U32)
        {
            return narrow;
        }
        let wide = self.asm.cast(number, DType::U64);
        let highest = self.asm.number(u32::MAX.into(), DType::U64);
        let fits = self.asm.compare(Comparison::Less, wide, highest);
        let clamped = self.asm.select(fits, wide, highest);
        self.asm.cast(clamped, DType::U32)
    }

    pub(super) fn count_true(&mut self, offsets: Reg, items: Reg) -> Reg {
        let mask = self.asm.cast(items, DType::Bool);
        let kept = self.asm.list(ListOp::MaskLists, &[offsets, mask]);
        self.lengths(kept)
    }

    pub(super) fn precision(&self, vector: Vector) -> DType {
        self.asm.dtype(vector.coordinates[0])
    }

    /// Returns the C++ type that was inferred for a value.
    pub fn type_of(&self, value: &Value) -> Type {
        value.object.map_or_else(|| self.term_type(&value.term), Type::Opaque)
    }
}
