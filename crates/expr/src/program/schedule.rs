//! Turns instructions into the steps of a program.

use super::chain::{Chain, Link};
use super::instruction::Instruction;
use super::run::{Step, Work};
use super::{Assembler, Elementwise, Op, Reg};

/// The longest chain. All the inputs of a chain are alive at once, so it must end somewhere.
const MAX_LINKS: usize = 96;

/// Which instructions read a register.
#[derive(Clone, Copy, PartialEq)]
enum Users {
    None,
    /// Only links of the chain that ends with this register.
    Within(Reg),
    /// At least one that needs the whole array.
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
        let mut steps = Vec::new();
        let mut last_uses = Vec::new();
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

    /// Lists the instructions that `roots` need, depth first. It loops, so a deep program cannot
    /// overflow the stack.
    fn ordered(&self, roots: &[Reg]) -> Vec<Reg> {
        let mut order = Vec::new();
        let mut is_done = vec![false; self.instructions.len()];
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

    /// Groups the instructions into steps. For each register that ends a step, returns the step's
    /// registers, last first. For the others it returns an empty list.
    fn chains(&self, order: &[Reg]) -> Vec<Vec<Reg>> {
        let mut users = vec![Users::None; self.instructions.len()];
        let mut members = vec![Vec::new(); self.instructions.len()];
        for &reg in order.iter().rev() {
            let is_link = self.is_link(reg);
            let last = match users[reg.0] {
                Users::Within(last) if is_link && members[last.0].len() < MAX_LINKS => last,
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

    /// Whether an instruction can join a chain. A gather can only if its positions are computed
    /// element-wise: other positions may turn out to be the identity, which costs nothing
    /// unchained.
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
