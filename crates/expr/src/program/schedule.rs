//! Turns instructions into the steps of a program.

use super::chain::{Chain, Link};
use super::instruction::Instruction;
use super::run::{Step, Work};
use super::{Assembler, Elementwise, Op, Reg};

/// All the inputs of a chain are alive at once, so it must end somewhere.
const MOST_LINKS: usize = 96;

/// Where a register's users are.
#[derive(Clone, Copy, PartialEq)]
enum Users {
    None,
    /// All in the chain that ends with this register.
    Within(Reg),
    /// They need the whole array.
    Elsewhere,
}

impl Assembler {
    /// Orders the instructions that the `roots` need, and drops the others.
    ///
    /// Each comes just before its first use and is freed after its last, so that few arrays are
    /// alive at a time and they stay in the processor's cache.
    pub(crate) fn schedule(&self, roots: &[Reg]) -> Vec<Step> {
        let order = self.ordered(roots);
        let mut members = self.chains(&order);
        let mut step_of = vec![usize::MAX; self.instructions.len()];
        let (mut steps, mut last_uses) = (Vec::new(), Vec::new());
        for reg in order {
            let Instruction { op, args, dtype } = &self.instructions[reg.0];
            let (work, args) = match (std::mem::take(&mut members[reg.0]).as_slice(), op) {
                ([], _) => continue,
                ([_], Op::Elementwise(op)) if *op != Elementwise::Cast => self.chain(&[reg]),
                ([_], _) => (Work::One(*op, *dtype), args.clone()),
                (members, _) => self.chain(members),
            };
            let args: Vec<usize> = args.iter().map(|arg| step_of[arg.0]).collect();
            args.iter().for_each(|&arg| last_uses[arg] = steps.len());
            step_of[reg.0] = steps.len();
            last_uses.push(steps.len());
            steps.push(Step { work, args, frees: Vec::new() });
        }
        for (step_idx, last_use) in last_uses.into_iter().enumerate() {
            steps[last_use].frees.push(step_idx);
        }
        steps
    }

    fn ordered(&self, roots: &[Reg]) -> Vec<Reg> {
        let (mut order, mut is_done) = (Vec::new(), vec![false; self.instructions.len()]);
        let mut pending: Vec<Reg> = roots.iter().rev().copied().collect();
        while let Some(&reg) = pending.last() {
            match self.instructions[reg.0].args.iter().find(|arg| !is_done[arg.0]) {
                Some(&missing) => pending.push(missing),
                None if std::mem::replace(&mut is_done[reg.0], true) => _ = pending.pop(),
                None => order.extend(pending.pop()),
            }
        }
        order
    }

    /// For each register whose array is needed whole, those that its step computes, last first.
    fn chains(&self, order: &[Reg]) -> Vec<Vec<Reg>> {
        let mut users = vec![Users::None; self.instructions.len()];
        let mut members = vec![Vec::new(); self.instructions.len()];
        for &reg in order.iter().rev() {
            let is_link = self.is_link(reg);
            let last = match users[reg.0] {
                Users::Within(last) if is_link && members[last.0].len() < MOST_LINKS => last,
                _ => reg,
            };
            members[last.0].push(reg);
            let Instruction { op, args, .. } = &self.instructions[reg.0];
            for (arg_idx, arg) in args.iter().enumerate() {
                let is_by_tiles = is_link && (*op, arg_idx) != (Op::Gather, 0);
                let is_only_here = [Users::None, Users::Within(last)].contains(&users[arg.0]);
                users[arg.0] = if is_by_tiles && is_only_here {
                    Users::Within(last)
                } else {
                    Users::Elsewhere
                };
            }
        }
        members
    }

    /// Other gathers may turn out to take every value, which by themselves they do for free.
    fn is_link(&self, reg: Reg) -> bool {
        let Instruction { op, args, .. } = &self.instructions[reg.0];
        match op {
            Op::Gather => matches!(self.instructions[args[1].0].op, Op::Elementwise(_)),
            op => matches!(op, Op::Elementwise(_)),
        }
    }

    fn chain(&self, last_first: &[Reg]) -> (Work, Vec<Reg>) {
        let link = |&reg: &Reg| {
            let Instruction { op, args, dtype } = &self.instructions[reg.0];
            (reg, &args[..], Link::new(*op, self.dtype(args[0]), *dtype))
        };
        let (chain, inputs) = Chain::new(last_first.iter().rev().map(link).collect());
        (Work::Chain(chain), inputs)
    }
}
