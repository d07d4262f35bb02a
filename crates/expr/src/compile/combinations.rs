//! `Combinations`, and `Take` with its indices.
//!
//! Combinations are the iterations of nested loops, one for each member. Each loop is a level of
//! lists: a run of items for each iteration of the loop around it. So a member's values are copied
//! by runs in its own loop, and repeated in those within, with no gather. The assembler then hoists
//! whatever needs only outer members out to their loop.

use skirret_column::DType;

use super::choice::{Choice, Loops};
use super::compiler::Compiler;
use super::term::{List, Shape, Term, Typed};
use crate::program::{Arithmetic, ListOp, Reg};

/// The most members of a combination. Each is an array of its own.
const MAX_COMBINATION_SIZE: u32 = 32;

impl Compiler {
    pub(super) fn combinations(&mut self, first: &Term, second: &Term) -> Typed<Term> {
        let (offsets, members) = match (self.as_list(first), self.as_list(second)) {
            (Some(list), None) => {
                self.choices(list.offsets, self.need_number(second, "Combinations")?)?
            }
            (Some(first), Some(second)) => {
                let first_lengths = self.lengths(first.offsets);
                let second_lengths = self.lengths(second.offsets);
                self.all_pairs(first_lengths, second_lengths)
            }
            (None, None) => {
                let first_size = self.need_number(first, "Combinations")?;
                let second_size = self.need_number(second, "Combinations")?;
                let first_lengths = self.saturated(first_size);
                let second_lengths = self.saturated(second_size);
                self.all_pairs(first_lengths, second_lengths)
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

    /// Compiles the subsets of `size` items. Returns their offsets, and each member's indices.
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
            let indices = self.asm.list(ListOp::Chosen { k, member_idx }, &[offsets, lengths]);
            let loops = Loops::Subsets { k };
            self.choices.insert(indices, Choice { loops, member_idx, lengths, offsets });
            indices
        };
        Ok((offsets, (0..k).map(indices).collect()))
    }

    fn choice_of(&self, indices: Reg) -> Option<Choice> {
        self.choices.get(&self.asm.before_cast(indices, DType::U32)?).copied()
    }

    /// Returns the positions among all items that `indices` refer to. None unless they are a member
    /// of the combinations of these very lists, which proves that they need no bounds check.
    pub(super) fn chosen_positions(&mut self, lists: Reg, indices: Reg) -> Option<Reg> {
        let choice =
            self.choice_of(indices).filter(|choice| choice.lengths == self.lengths(lists))?;
        let starts = self.starts(lists);
        Some(self.member_positions(choice, starts))
    }

    /// Returns a member's position in every combination, if its lists begin at `starts`.
    fn member_positions(&mut self, choice: Choice, starts: Reg) -> Reg {
        match (choice.loops, choice.member_idx) {
            (Loops::Subsets { k }, _) => self.subset_positions(k, choice, starts),
            (Loops::Pairs { outer, inner }, 0) => {
                let positions = self.asm.list(ListOp::Runs, &[outer, starts]);
                self.asm.repeat(inner, positions)
            }
            (Loops::Pairs { outer, inner }, _) => {
                let firsts = self.asm.repeat(outer, starts);
                self.asm.list(ListOp::Runs, &[inner, firsts])
            }
        }
    }

    /// Builds the `k` loops of subsets. Each starts after the item of the loop around it, and
    /// leaves room for those within.
    fn subset_positions(&mut self, k: u32, choice: Choice, starts: Reg) -> Reg {
        let one = self.asm.number(1, DType::U32);
        let args = [("n", choice.lengths), ("inner", self.asm.number((k - 1).into(), DType::U32))];
        let mut run_lengths = self.formula_on("n > inner ? n - inner : 0u", &args);
        let mut positions = starts;
        for depth in 0..k {
            let runs = self.asm.list(ListOp::Offsets, &[run_lengths]);
            positions = match depth {
                0 => self.asm.list(ListOp::Runs, &[runs, starts]),
                _ if depth > choice.member_idx => self.asm.repeat(runs, positions),
                _ => {
                    let firsts = self.asm.arithmetic(Arithmetic::Add, positions, one);
                    self.asm.list(ListOp::Runs, &[runs, firsts])
                }
            };
            run_lengths = self.asm.list(ListOp::Remaining, &[runs]);
        }
        positions
    }

    /// Like [`Self::take`], for one item of each list. If the items are indices of combinations, it
    /// computes just that one, so picking the best of many does not need the indices of all.
    pub(super) fn take_one(&mut self, list: &List, positions: Reg) -> Term {
        let mut taken = self.take(&list.items, positions);
        if let Shape::Number(indices) = list.items.shape
            && let Some(Choice { loops: Loops::Subsets { k }, member_idx, lengths, offsets }) =
                self.choice_of(indices)
            && offsets == list.offsets
        {
            let member = ListOp::ChosenAt { k, member_idx };
            let index = self.asm.list(member, &[offsets, lengths, positions]);
            taken.shape = Shape::Number(self.asm.cast(index, self.asm.dtype(indices)));
        }
        taken
    }

    /// Compiles the pairs of an item from each of two lists, with the second index running fastest.
    /// Returns their offsets, and each member's indices.
    fn all_pairs(&mut self, first_lengths: Reg, second_lengths: Reg) -> (Reg, Vec<Reg>) {
        let wide = self.asm.cast(first_lengths, DType::U64);
        let counts = self.arithmetic(Arithmetic::Multiply, wide, second_lengths);
        let counts = self.saturated(counts);
        let offsets = self.offsets_for(counts);
        let args = [("first", first_lengths), ("second", second_lengths)];
        let num_outer = self.formula_on("second > 0u ? first : 0u", &args);
        let outer = self.offsets_for(num_outer);
        let num_inner = self.for_each_row(second_lengths);
        let num_inner = self.asm.repeat(outer, num_inner);
        let loops = Loops::Pairs { outer, inner: self.asm.list(ListOp::Offsets, &[num_inner]) };
        let zero = self.asm.number(0, DType::U32);
        let indices = |(member_idx, lengths)| {
            let choice = Choice { loops, member_idx, lengths, offsets };
            let indices = self.member_positions(choice, zero);
            self.choices.insert(indices, choice);
            indices
        };
        (offsets, [(0, first_lengths), (1, second_lengths)].map(indices).into())
    }
}
