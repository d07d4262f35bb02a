//! Picking items from lists: indices, masks, `Take` and the methods of `RVec`.

use skirret_column::{DType, did_you_mean};

use super::compiler::Compiler;
use super::signatures::check_arity;
use super::term::{List, Shape, Term, Typed};
use crate::Flattened;
use crate::fault::{Cause, THROWS};
use crate::program::{Arithmetic, Comparison, Constant, ListOp, Op, Reg};

pub(super) const METHODS: [&str; 5] = ["size", "empty", "at", "front", "back"];

/// What an index out of range results in.
#[derive(Clone, Copy)]
pub(super) enum Otherwise<'a> {
    Fault(Cause),
    Default(&'a Term),
}

impl Compiler {
    /// Compiles `target[index]`.
    pub(super) fn index(&mut self, target: &Term, index: &Term) -> Typed<Term> {
        if let (Shape::Tuple(members), Shape::Number(number)) = (&target.shape, &index.shape)
            && let Some(constant) = self.asm.as_constant(*number)
            && let Some(member) = members.get(constant.cast(DType::U64).get::<u64>() as usize)
        {
            let faults = self.merge([target.faults, index.faults, member.faults]);
            return Ok(Term { shape: member.shape.clone(), faults });
        }
        let list = self.need_list(target, "`[]`")?;
        if index.is_list() {
            self.masked(&list, index)
        } else {
            Ok(self.item(&list, index, Otherwise::Fault(Cause::IndexOutOfRange)))
        }
    }

    /// Compiles `list[mask]`. A list as an index is always a mask, whatever its type.
    pub(super) fn masked(&mut self, list: &List, mask: &Term) -> Typed<Term> {
        let mask_faults = self.all_faults(mask);
        let mask = self.need_list_of_numbers(mask, "a mask")?;
        let unequal = self.require_equal_lengths(mask.offsets, list.offsets);
        let truths = List { items: self.cast(&mask.items, DType::Bool), ..mask };
        let keep = self.laid_out(&truths, list.offsets, None).number();
        let offsets = self.asm.list(ListOp::MaskLists, &[list.offsets, keep]);
        let kept = self.asm.emit(Op::Nonzero, &[keep], DType::U32);
        let faults = self.merge([list.faults, mask_faults, unequal]);
        Ok(Term::list(offsets, self.take(&list.items, kept), faults))
    }

    /// Picks one item of each list.
    pub(super) fn item(&mut self, list: &List, index: &Term, otherwise: Otherwise) -> Term {
        let starts = self.starts(list.offsets);
        let lengths = self.lengths(list.offsets);
        let mut item =
            self.look_up(starts, lengths, index, otherwise, |this, at| this.take_one(list, at));
        item.faults = self.merge([list.faults, item.faults]);
        item
    }

    /// Checks each `index` against its list's length, and has `take` fetch the items by their
    /// positions.
    fn look_up(
        &mut self,
        starts: Reg,
        lengths: Reg,
        index: &Term,
        otherwise: Otherwise,
        take: impl FnOnce(&mut Self, Reg) -> Term,
    ) -> Term {
        let position = self.saturated(index.number());
        let is_inside = self.asm.compare(Comparison::Less, position, lengths);
        let position = self.asm.arithmetic(Arithmetic::Add, starts, position);
        let nowhere = self.asm.constant(Constant::of(u32::MAX));
        let position = self.asm.select(is_inside, position, nowhere);
        let item = take(self, position);
        let (mut item, outside) = match otherwise {
            Otherwise::Fault(cause) => (item, self.require(is_inside, cause)),
            Otherwise::Default(default) => {
                // As an argument, the default is computed even where it is not used.
                (self.select(is_inside, &item, default), self.faults_with(default.faults, THROWS))
            }
        };
        item.faults = self.merge([index.faults, item.faults, outside]);
        item
    }

    /// Converts a default, if there is one, to the type of the list's items.
    fn default_for(
        &mut self,
        list: &List,
        default: Option<&Term>,
        operation: &str,
    ) -> Typed<Option<Term>> {
        let Some(default) = default else { return Ok(None) };
        let expected = self.term_type(&list.items);
        let actual = self.term_type(default);
        if !expected.is_like(&actual) {
            return Err(format!("the default of {operation} must be {expected}, not {actual}"));
        }
        Ok(Some(self.cast(default, expected.dtype())))
    }

    /// Compiles `Take(v, indices)` and `Take(v, count)`, each with or without a default.
    pub(super) fn take_function(&mut self, args: &[Term]) -> Typed<Term> {
        let list = self.need_list(&args[0], "Take")?;
        let default = self.default_for(&list, args.get(2), "Take")?;
        let indices = match args[1].is_list() {
            true => self.need_list_of_numbers(&args[1], "the second argument of Take")?,
            false => self.first_or_last(&list, &args[1], default.is_some()),
        };
        let thrown = default.as_ref().and_then(|default| self.faults_with(default.faults, THROWS));
        let faults = self.merge([list.faults, indices.faults, thrown]);
        if let Some(positions) = self.chosen_positions(list.offsets, indices.items.number()) {
            let mut items = self.take(&list.items, positions);
            items.faults = self.merge([indices.items.faults, items.faults]);
            return Ok(Term::list(indices.offsets, items, faults));
        }
        let parents = self.parents(indices.offsets);
        let starts = self.starts(list.offsets);
        let lengths = self.lengths(list.offsets);
        let starts = self.asm.gather(starts, parents);
        let lengths = self.asm.gather(lengths, parents);
        let default = default.map(|default| self.take(&default, parents));
        let otherwise =
            default.as_ref().map_or(Otherwise::Fault(Cause::IndexOutOfRange), Otherwise::Default);
        let items = self.look_up(starts, lengths, &indices.items, otherwise, |this, at| {
            this.take(&list.items, at)
        });
        Ok(Term::list(indices.offsets, items, faults))
    }

    /// Returns the indices of the first `count` items, or of the last ones if it is negative.
    fn first_or_last(&mut self, list: &List, count: &Term, may_overrun: bool) -> List {
        let signed = self.asm.cast(count.number(), DType::I32);
        let from_end = self.is_negative(signed);
        let magnitude = self.integer_abs(signed);
        let mut taken = self.asm.cast(magnitude, DType::U32);
        let lengths = self.lengths(list.offsets);
        let zero = self.asm.number(0, DType::U32);
        // Too long a count wraps around here, to indices that are out of range.
        let surplus = self.asm.arithmetic(Arithmetic::Subtract, lengths, taken);
        let firsts = self.asm.select(from_end, surplus, zero);
        let mut too_few = None;
        if !may_overrun {
            let suffices = self.asm.compare(Comparison::LessOrEqual, taken, lengths);
            too_few = self.require(suffices, Cause::TooFewItems);
            taken = self.asm.select(suffices, taken, zero);
        }
        let offsets = self.offsets_for(taken);
        let items = self.asm.runs(offsets, firsts).into();
        List { offsets, items, faults: self.merge([count.faults, too_few]) }
    }

    /// Compiles a call of one of the [`METHODS`] of a list.
    pub(super) fn method(&mut self, name: &str, target: &Term, args: &[Term]) -> Typed<Term> {
        if !METHODS.contains(&name) {
            let target = self.term_type(target);
            let hint = did_you_mean(name, METHODS);
            return Err(format!("{target} has no method \"{name}\"{hint}"));
        }
        let operation = format!("`.{name}()`");
        check_arity(&operation, if name == "at" { 1..=2 } else { 0..=0 }, args)?;
        let list = self.need_list(target, &operation)?;
        let lengths = self.lengths(list.offsets);
        let zero = self.asm.number(0, DType::U32);
        let one = self.asm.number(1, DType::U32);
        let throw = Otherwise::Fault(Cause::CheckedIndexOutOfRange);
        Ok(match name {
            "size" => Term::numbers(self.asm.cast(lengths, DType::U64), list.faults),
            "empty" => {
                Term::numbers(self.asm.compare(Comparison::Equal, lengths, zero), list.faults)
            }
            "front" => self.item(&list, &zero.into(), throw),
            "back" => {
                let last = self.asm.arithmetic(Arithmetic::Subtract, lengths, one);
                self.item(&list, &last.into(), throw)
            }
            _ => {
                self.need_number(&args[0], &operation)?;
                let default = self.default_for(&list, args.get(1), &operation)?;
                self.item(&list, &args[0], default.as_ref().map_or(throw, Otherwise::Default))
            }
        })
    }
}
