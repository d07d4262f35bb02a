//! Collects instructions. Equal ones share a register, and those on constants run at once.

use std::collections::HashMap;

use skirret_column::{Buffer, DType, Values};

use super::instruction::Instruction;
use super::{Arithmetic, Comparison, Constant, Elementwise, ListOp, Op, Reg};
use crate::kernels;

#[derive(Default)]
pub(crate) struct Assembler {
    pub(super) instructions: Vec<Instruction>,
    regs: HashMap<Instruction, Reg>,
    pub tables: Vec<Values>,
    table_idxs: HashMap<(DType, Vec<u8>), usize>,
}

impl Assembler {
    pub(crate) fn emit(&mut self, op: Op, args: &[Reg], dtype: DType) -> Reg {
        *self.regs.entry(Instruction { op, args: args.to_vec(), dtype }).or_insert_with_key(|new| {
            self.instructions.push(new.clone());
            Reg(self.instructions.len() - 1)
        })
    }

    pub(crate) fn dtype(&self, reg: Reg) -> DType {
        self.instructions[reg.0].dtype
    }

    /// The operation that fills `reg`, and its arguments.
    fn source(&self, reg: Reg) -> (Op, &[Reg]) {
        (self.instructions[reg.0].op, &self.instructions[reg.0].args)
    }

    /// The arguments of the instruction that fills `reg`, if it is an `op`.
    pub(crate) fn args_if(&self, reg: Reg, op: Op) -> Option<&[Reg]> {
        let (own, args) = self.source(reg);
        (own == op).then_some(args)
    }

    pub(crate) fn as_constant(&self, reg: Reg) -> Option<Constant> {
        if let Op::Constant(constant) = self.instructions[reg.0].op { Some(constant) } else { None }
    }

    /// What `reg` was converted from, if that had type `from`.
    pub(crate) fn before_cast(&self, reg: Reg, from: DType) -> Option<Reg> {
        let source = self.args_if(reg, Op::Elementwise(Elementwise::Cast))?[0];
        (self.dtype(source) == from).then_some(source)
    }

    pub(crate) fn constant(&mut self, constant: Constant) -> Reg {
        self.emit(Op::Constant(constant), &[], constant.dtype)
    }

    pub(crate) fn table(&mut self, values: Values) -> Reg {
        let dtype = values.dtype();
        let idx = *self.table_idxs.entry((dtype, values.bytes().to_vec())).or_insert_with(|| {
            self.tables.push(values);
            self.tables.len() - 1
        });
        self.emit(Op::Table(idx), &[], dtype)
    }

    /// A small whole number, in the type `dtype`.
    pub(crate) fn number(&mut self, number: i64, dtype: DType) -> Reg {
        self.constant(Constant::of(number).cast(dtype))
    }

    pub(crate) fn elementwise(&mut self, op: Elementwise, args: &[Reg], dtype: DType) -> Reg {
        // What a compiler would move out of the inner loop. Casts stay, where others look for them.
        if op != Elementwise::Cast
            && let Some((owners, per_list)) = self.before_spreading(args)
        {
            let result = self.elementwise(op, &per_list, dtype);
            return self.gather(result, owners);
        }
        if let (Elementwise::Math(_), &[arg]) = (op, args)
            && let Some((items, positions)) = self.before_choosing(arg)
        {
            let result = self.elementwise(op, &[items], dtype);
            return self.gather(result, positions);
        }
        let constants: Option<Vec<Values>> =
            args.iter().map(|&arg| Some(self.as_constant(arg)?.repeat(1))).collect();
        let Some(constants) = constants else { return self.emit(Op::Elementwise(op), args, dtype) };
        let bytes: Vec<_> = constants.iter().map(Values::bytes).collect();
        let mut result = Buffer::scratch(dtype.width());
        kernels::elementwise(op, constants[0].dtype(), &bytes, dtype, &mut result);
        self.constant(Constant::from_bytes(dtype, &result))
    }

    /// If `reg` holds a member of combinations, the items, which are fewer, and its positions.
    fn before_choosing(&mut self, reg: Reg) -> Option<(Reg, Reg)> {
        let uncast =
            self.args_if(reg, Op::Elementwise(Elementwise::Cast)).map_or(reg, |args| args[0]);
        let &[items, positions] = self.args_if(uncast, Op::Gather)? else { return None };
        let is_chosen = matches!(self.source(positions).0, Op::List(ListOp::Chosen { .. }));
        is_chosen.then(|| (self.cast(items, self.dtype(reg)), positions))
    }

    pub(crate) fn cast(&mut self, reg: Reg, to: DType) -> Reg {
        // A mask is a list of `int` to C++, but nobody needs it widened just to test it again.
        let reg = self.before_cast(reg, DType::Bool).unwrap_or(reg);
        if self.dtype(reg) == to { reg } else { self.elementwise(Elementwise::Cast, &[reg], to) }
    }

    pub(crate) fn arithmetic(&mut self, op: Arithmetic, left: Reg, right: Reg) -> Reg {
        let dtype = self.dtype(left);
        if op == Arithmetic::Add
            && dtype.is_float()
            && let Some(sum) = self.sum_of_trios(left, right)
        {
            return sum;
        }
        self.elementwise(Elementwise::Arithmetic(op), &[left, right], dtype)
    }

    /// `left + right`, if that adds up the members of trios in order, as their momenta are.
    fn sum_of_trios(&mut self, left: Reg, right: Reg) -> Option<Reg> {
        let add = Op::Elementwise(Elementwise::Arithmetic(Arithmetic::Add));
        let &[first, second] = self.args_if(left, add)? else { return None };
        let mut member = |reg, member_idx| {
            let (items, positions) = self.before_choosing(reg)?;
            let lists = self.args_if(positions, Op::List(ListOp::Chosen { k: 3, member_idx }))?;
            Some((items, <[Reg; 3]>::try_from(lists).ok()?))
        };
        let [(a, lists), (b, of_b), (c, of_c)] =
            [member(first, 0)?, member(second, 1)?, member(right, 2)?];
        if [of_b, of_c] != [lists; 2] {
            return None;
        }
        let [offsets, lengths, ends] = lists;
        let is_filled = self.cast(lengths, DType::Bool);
        let one_if_filled = self.cast(is_filled, DType::U32);
        let others = self.arithmetic(Arithmetic::Subtract, lengths, one_if_filled);
        let num_pairs = self.list(ListOp::NumCombinations(2), &[others]);
        let pairs = self.list(ListOp::Offsets, &[num_pairs]);
        let [seconds, thirds] = [0, 1].map(|member_idx| {
            self.list(ListOp::Chosen { k: 2, member_idx }, &[pairs, others, ends])
        });
        let args = [offsets, self.list(ListOp::TrioSteps, &lists), seconds, thirds, a, b, c];
        Some(self.emit(Op::List(ListOp::SumOfTrios), &args, self.dtype(a)))
    }

    pub(crate) fn not(&mut self, mask: Reg) -> Reg {
        let one = self.constant(Constant::truth(true));
        self.arithmetic(Arithmetic::Xor, mask, one)
    }

    pub(crate) fn compare(&mut self, op: Comparison, left: Reg, right: Reg) -> Reg {
        let args = self.as_floats(op, left, right).unwrap_or([left, right]);
        self.elementwise(Elementwise::Compare(op), &args, DType::Bool)
    }

    /// C++ compares a float with `2.4` in double. The nearest float on the right side of the
    /// constant gives the same answers, without widening every value.
    fn as_floats(&mut self, op: Comparison, left: Reg, right: Reg) -> Option<[Reg; 2]> {
        let bound_is_right = self.as_constant(right).is_some();
        let (widened, bound) = if bound_is_right { (left, right) } else { (right, left) };
        let float = self.before_cast(widened, DType::F32)?;
        let exact = self.as_constant(bound).filter(|bound| bound.dtype == DType::F64)?.to_f64();
        let rounds_up = match op {
            Comparison::Less => bound_is_right,
            Comparison::LessOrEqual => !bound_is_right,
            Comparison::Equal | Comparison::NotEqual => return None,
        };
        let bound = match exact as f32 {
            nearest if rounds_up && f64::from(nearest) < exact => nearest.next_up(),
            nearest if !rounds_up && f64::from(nearest) > exact => nearest.next_down(),
            nearest => nearest,
        };
        let bound = self.constant(Constant::of(bound));
        Some(if bound_is_right { [float, bound] } else { [bound, float] })
    }

    pub(crate) fn select(&mut self, mask: Reg, if_true: Reg, if_false: Reg) -> Reg {
        self.elementwise(Elementwise::Select, &[mask, if_true, if_false], self.dtype(if_true))
    }

    pub(crate) fn gather(&mut self, values: Reg, positions: Reg) -> Reg {
        if self.as_constant(values).is_some() {
            return values;
        }
        // Masks and indices are narrower than their C++ types, and need no widening to be moved.
        let narrow =
            [DType::Bool, DType::U32].into_iter().find_map(|from| self.before_cast(values, from));
        if let Some(narrow) =
            narrow.filter(|&narrow| self.dtype(narrow).width() < self.dtype(values).width())
        {
            let gathered = self.gather(narrow, positions);
            return self.cast(gathered, self.dtype(values));
        }
        match self.as_spread(positions) {
            Some((owners, per_list)) => {
                let gathered = self.gather(values, per_list);
                self.gather(gathered, owners)
            }
            _ => self.emit(Op::Gather, &[values, positions], self.dtype(values)),
        }
    }

    /// If `reg` repeats a value throughout each list, the items' owners and those values.
    fn as_spread(&self, reg: Reg) -> Option<(Reg, Reg)> {
        let &[per_list, owners] = self.args_if(reg, Op::Gather)? else { return None };
        self.args_if(owners, Op::List(ListOp::Owners)).map(|_| (owners, per_list))
    }

    /// For each list, consecutive numbers from its one of `firsts` on.
    pub(crate) fn runs(&mut self, offsets: Reg, firsts: Reg) -> Reg {
        let [starts, owners] = [ListOp::Starts, ListOp::Owners].map(|op| self.list(op, &[offsets]));
        let shifts = self.arithmetic(Arithmetic::Subtract, firsts, starts);
        let (positions, shifts) =
            (self.list(ListOp::Items, &[offsets]), self.gather(shifts, owners));
        self.arithmetic(Arithmetic::Add, positions, shifts)
    }

    /// If each of `args` is the same throughout each list, the items' owners and the lists' values.
    fn before_spreading(&self, args: &[Reg]) -> Option<(Reg, Vec<Reg>)> {
        let (owners, _) = args.iter().find_map(|&arg| self.as_spread(arg))?;
        let per_list = |&arg: &Reg| match self.as_spread(arg) {
            Some((own, values)) => (own == owners).then_some(values),
            None => self.as_constant(arg).map(|_| arg),
        };
        Some((owners, args.iter().map(per_list).collect::<Option<_>>()?))
    }

    /// Turns a constant into an array as long as `like`.
    pub(crate) fn spelled_out(&mut self, reg: Reg, like: Reg) -> Reg {
        match self.as_constant(reg) {
            Some(constant) => self.emit(Op::Fill, &[reg, like], constant.dtype),
            None => reg,
        }
    }

    /// A list operation that gives offsets, lengths or positions.
    pub(crate) fn list(&mut self, op: ListOp, args: &[Reg]) -> Reg {
        if op == ListOp::Lengths
            && let Some(lengths) = self.args_if(args[0], Op::List(ListOp::Offsets))
        {
            return lengths[0];
        }
        self.emit(Op::List(op), args, DType::U32)
    }
}
