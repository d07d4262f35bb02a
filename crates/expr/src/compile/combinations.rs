//! `Combinations`, and what is taken with its indices.

use skirret_column::DType;

use super::term::{List, Shape, Term};
use super::{Compiler, Typed};
use crate::program::{Arithmetic, ListOp, Reg};

/// Each member of a combination is an array of its own.
const MAX_COMBINATION_SIZE: u32 = 32;

/// One member of the combinations of the items of some lists.
#[derive(Clone, Copy)]
pub(super) struct Choice {
    k: u32,
    member_idx: u32,
    /// Those of the lists.
    lengths: Reg,
    /// Those of each list's combinations.
    offsets: Reg,
}

impl Compiler {
    pub(super) fn combinations(&mut self, first: &Term, second: &Term) -> Typed<Term> {
        let (offsets, members) = match (self.as_list(first), self.as_list(second)) {
            (Some(list), None) => {
                self.choices(list.offsets, self.need_number(second, "Combinations")?)?
            }
            (Some(first), Some(second)) => {
                let (first, second) = (self.lengths(first.offsets), self.lengths(second.offsets));
                self.all_pairs(first, second)
            }
            (None, None) => {
                let sizes = (
                    self.need_number(first, "Combinations")?,
                    self.need_number(second, "Combinations")?,
                );
                let (first, second) = (self.saturated(sizes.0), self.saturated(sizes.1));
                self.all_pairs(first, second)
            }
            (None, Some(_)) => {
                return Err("Combinations takes the list first, then the size".into());
            }
        };
        let as_indices =
            |member| Term::list(offsets, self.asm.cast(member, DType::U64).into(), None);
        let shape = Shape::Tuple(members.into_iter().map(as_indices).collect());
        Ok(Term { shape, faults: self.merge([first.faults, second.faults]) })
    }

    fn choices(&mut self, source: Reg, size: Reg) -> Typed<(Reg, Vec<Reg>)> {
        let size = self.asm.as_constant(size).map(|constant| constant.to_f64() as u32);
        let Some(k @ 1..=MAX_COMBINATION_SIZE) = size else {
            return Err(format!(
                "the size of Combinations must be a constant from 1 to {MAX_COMBINATION_SIZE}"
            ));
        };
        let lengths = self.lengths(source);
        let counts = self.asm.list(ListOp::NumCombinations(k), &[lengths]);
        let offsets = self.asm.list(ListOp::Offsets, &[counts]);
        let indices = |member_idx| {
            let indices =
                self.asm.list(ListOp::Chosen { k, member_idx }, &[offsets, lengths, lengths]);
            self.choices.insert(indices, Choice { k, member_idx, lengths, offsets });
            indices
        };
        Ok((offsets, (0..k).map(indices).collect()))
    }

    fn choice_of(&self, indices: Reg) -> Option<Choice> {
        self.choices.get(&self.asm.before_cast(indices, DType::U32)?).copied()
    }

    /// If `indices` are a member of the combinations of these very lists, they cannot be out of
    /// range, and this gives their positions among all the items.
    pub(super) fn chosen_positions(&mut self, lists: Reg, indices: Reg) -> Option<Reg> {
        let Choice { k, member_idx, lengths, offsets } = self.choice_of(indices)?;
        let starts = self.starts(lists);
        let ends = self.asm.arithmetic(Arithmetic::Add, starts, lengths);
        let member = ListOp::Chosen { k, member_idx };
        (self.lengths(lists) == lengths).then(|| self.asm.list(member, &[offsets, lengths, ends]))
    }

    /// Like [`Self::take`], for one item of each list. Picking the best of many combinations then
    /// does not need the indices of all.
    pub(super) fn take_one(&mut self, list: &List, positions: Reg) -> Term {
        let mut taken = self.take(&list.items, positions);
        if let Shape::Number(indices) = list.items.shape
            && let Some(Choice { k, member_idx, lengths, offsets }) = self.choice_of(indices)
            && offsets == list.offsets
        {
            let member = ListOp::ChosenAt { k, member_idx };
            let index = self.asm.list(member, &[offsets, lengths, positions]);
            taken.shape = Shape::Number(self.asm.cast(index, self.asm.dtype(indices)));
        }
        taken
    }

    /// The second index runs fastest.
    fn all_pairs(&mut self, first_lengths: Reg, second_lengths: Reg) -> (Reg, Vec<Reg>) {
        let wide = self.asm.cast(first_lengths, DType::U64);
        let counts = self.arithmetic(Arithmetic::Multiply, wide, second_lengths);
        let counts = self.saturated(counts);
        let offsets = self.offsets_for(counts);
        let (owners, positions) = (self.owners(offsets), self.positions_within(offsets));
        let period = self.asm.gather(second_lengths, owners);
        let first = self.asm.arithmetic(Arithmetic::Divide, positions, period);
        let passed = self.asm.arithmetic(Arithmetic::Multiply, first, period);
        (offsets, vec![first, self.asm.arithmetic(Arithmetic::Subtract, positions, passed)])
    }
}
