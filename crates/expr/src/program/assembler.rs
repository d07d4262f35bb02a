//! Collects instructions. Equal ones share a register, and those on constants run at once.

use std::collections::HashMap;

use skirret_column::{Buffer, DType, Values};

use super::instruction::Instruction;
use super::{Arithmetic, Comparison, Constant, Elementwise, ListOp, Op, Reg};
use crate::kernels;

/// Builds a program's instructions, with common-subexpression elimination and constant folding.
#[derive(Default)]
pub(crate) struct Assembler {
    pub(super) instructions: Vec<Instruction>,
    regs: HashMap<Instruction, Reg>,
    pub tables: Vec<Values>,
    table_idxs: HashMap<(DType, Vec<u8>), usize>,
}

impl Assembler {
    /// Returns the register of this instruction, and appends it unless an equal one exists.
    pub(crate) fn emit(&mut self, op: Op, args: &[Reg], dtype: DType) -> Reg {
        *self.regs.entry(Instruction { op, args: args.to_vec(), dtype }).or_insert_with_key(|new| {
            self.instructions.push(new.clone());
            Reg(self.instructions.len() - 1)
        })
    }

    pub(crate) fn dtype(&self, reg: Reg) -> DType {
        self.instructions[reg.0].dtype
    }

    /// Returns the operation that fills `reg`, and its arguments.
    pub(super) fn source(&self, reg: Reg) -> (Op, &[Reg]) {
        (self.instructions[reg.0].op, &self.instructions[reg.0].args)
    }

    /// Returns the arguments of the instruction that fills `reg`. None unless its operation is
    /// `op`.
    pub(crate) fn args_if(&self, reg: Reg, op: Op) -> Option<&[Reg]> {
        let (actual, args) = self.source(reg);
        (actual == op).then_some(args)
    }

    pub(crate) fn as_constant(&self, reg: Reg) -> Option<Constant> {
        if let Op::Constant(constant) = self.instructions[reg.0].op { Some(constant) } else { None }
    }

    /// Returns the operand of the cast that fills `reg`. None unless `reg` is a cast from `from`.
    pub(crate) fn before_cast(&self, reg: Reg, from: DType) -> Option<Reg> {
        let source = self.args_if(reg, Op::Elementwise(Elementwise::Cast))?[0];
        (self.dtype(source) == from).then_some(source)
    }

    pub(crate) fn constant(&mut self, constant: Constant) -> Reg {
        self.emit(Op::Constant(constant), &[], constant.dtype)
    }

    /// Adds an array of constants to the program. Equal arrays are stored once.
    pub(crate) fn table(&mut self, values: Values) -> Reg {
        let dtype = values.dtype();
        let idx = *self.table_idxs.entry((dtype, values.bytes().to_vec())).or_insert_with(|| {
            self.tables.push(values);
            self.tables.len() - 1
        });
        self.emit(Op::Table(idx), &[], dtype)
    }

    /// Returns the register of an integer constant, converted to `dtype`.
    pub(crate) fn number(&mut self, number: i64, dtype: DType) -> Reg {
        self.constant(Constant::of(number).cast(dtype))
    }

    /// Emits an element-wise operation, or a cheaper equivalent. Constants are folded by the kernel
    /// that would have run, so folding changes no bit.
    pub(crate) fn elementwise(&mut self, op: Elementwise, args: &[Reg], dtype: DType) -> Reg {
        if let Some(rewritten) = self.rewritten(op, args, dtype) {
            return rewritten;
        }
        let constants: Option<Vec<Values>> =
            args.iter().map(|&arg| Some(self.as_constant(arg)?.repeat(1))).collect();
        let Some(constants) = constants else { return self.emit(Op::Elementwise(op), args, dtype) };
        let bytes: Vec<_> = constants.iter().map(Values::bytes).collect();
        let mut result = Buffer::scratch(dtype.width());
        kernels::elementwise(op, constants[0].dtype(), &bytes, dtype, &mut result);
        self.constant(Constant::from_bytes(dtype, &result))
    }

    pub(crate) fn cast(&mut self, reg: Reg, to: DType) -> Reg {
        // C++ makes a mask a list of `int`. Casting from the original bools skips that widening.
        let reg = self.before_cast(reg, DType::Bool).unwrap_or(reg);
        if self.dtype(reg) == to { reg } else { self.elementwise(Elementwise::Cast, &[reg], to) }
    }

    pub(crate) fn arithmetic(&mut self, op: Arithmetic, left: Reg, right: Reg) -> Reg {
        self.elementwise(Elementwise::Arithmetic(op), &[left, right], self.dtype(left))
    }

    pub(crate) fn not(&mut self, mask: Reg) -> Reg {
        let one = self.constant(Constant::truth(true));
        self.arithmetic(Arithmetic::Xor, mask, one)
    }

    pub(crate) fn compare(&mut self, op: Comparison, left: Reg, right: Reg) -> Reg {
        let args = self.narrow_comparands(op, left, right).unwrap_or([left, right]);
        self.elementwise(Elementwise::Compare(op), &args, DType::Bool)
    }

    pub(crate) fn select(&mut self, mask: Reg, if_true: Reg, if_false: Reg) -> Reg {
        self.elementwise(Elementwise::Select, &[mask, if_true, if_false], self.dtype(if_true))
    }

    /// Emits `values[positions]`. Positions that are known to repeat or to be consecutive are never
    /// computed: the values are repeated or copied directly, without random access.
    pub(crate) fn gather(&mut self, values: Reg, positions: Reg) -> Reg {
        if self.as_constant(values).is_some() {
            return values;
        }
        // Masks and indices are narrower than their C++ types, so move them first and widen after.
        let narrow =
            [DType::Bool, DType::U32].into_iter().find_map(|from| self.before_cast(values, from));
        if let Some(narrow) =
            narrow.filter(|&narrow| self.dtype(narrow).width() < self.dtype(values).width())
        {
            let gathered = self.gather(narrow, positions);
            return self.cast(gathered, self.dtype(values));
        }
        match self.source(positions) {
            (Op::List(ListOp::Parents), &[offsets]) => self.repeat(offsets, values),
            (Op::List(ListOp::Repeat), &[offsets, per_list]) => {
                let gathered = self.gather(values, per_list);
                self.repeat(offsets, gathered)
            }
            (Op::List(ListOp::Runs), &[offsets, firsts]) => self.copy_runs(offsets, firsts, values),
            _ => self.emit(Op::Gather, &[values, positions], self.dtype(values)),
        }
    }

    pub(super) fn copy_runs(&mut self, offsets: Reg, firsts: Reg, values: Reg) -> Reg {
        self.emit(Op::List(ListOp::CopyRuns), &[offsets, firsts, values], self.dtype(values))
    }

    /// Repeats each list's value for each of its items.
    pub(crate) fn repeat(&mut self, offsets: Reg, values: Reg) -> Reg {
        match self.as_constant(values) {
            Some(_) => values,
            None => self.emit(Op::List(ListOp::Repeat), &[offsets, values], self.dtype(values)),
        }
    }

    /// Fills each list with consecutive numbers, starting at its element of `firsts`. Unlike with
    /// [`ListOp::Runs`], they are safe to gather with even if they pass an array's end.
    pub(crate) fn runs(&mut self, offsets: Reg, firsts: Reg) -> Reg {
        let starts = self.list(ListOp::Starts, &[offsets]);
        let shifts = self.arithmetic(Arithmetic::Subtract, firsts, starts);
        let shifts = self.repeat(offsets, shifts);
        let positions = self.list(ListOp::Items, &[offsets]);
        self.arithmetic(Arithmetic::Add, positions, shifts)
    }

    /// Expands a constant to an array as long as `like`. Any other register is returned as it is.
    pub(crate) fn materialized(&mut self, reg: Reg, like: Reg) -> Reg {
        match self.as_constant(reg) {
            Some(constant) => self.emit(Op::Fill, &[reg, like], constant.dtype),
            None => reg,
        }
    }

    /// Emits a list operation whose result is offsets, lengths or positions.
    pub(crate) fn list(&mut self, op: ListOp, args: &[Reg]) -> Reg {
        if op == ListOp::Lengths
            && let Some(lengths) = self.args_if(args[0], Op::List(ListOp::Offsets))
        {
            return lengths[0];
        }
        self.emit(Op::List(op), args, DType::U32)
    }
}
