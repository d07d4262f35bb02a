//! The instruction set. Each variant's comment starts with its arguments.
//!
//! Offsets, lengths and positions are `u32`; masks are `bool`.

use skirret_column::{Buffer, DType, Number, PartId, Values, with_width};

use super::OutputId;
use crate::kernels::MathFunction;

/// Holds the result of one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Reg(pub(super) usize);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Instruction {
    pub op: Op,
    pub args: Vec<Reg>,
    /// The type of the result.
    pub dtype: DType,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    /// The positions of all the batch's entries.
    Entries,
    Constant(Constant),
    /// One of the program's arrays of constants.
    Table(usize),
    /// `table, numbers`: for each, how many of the table's ascending ones are not above it.
    Search,
    /// `table, positions`. A position past the end gives zero.
    Pick,
    /// `rows`: the numbers that a counter gives them, going on from earlier batches.
    Ranks(usize),
    /// `positions`: these of the numbers of a part.
    ReadNumbers(PartId),
    /// `rows`: the whole batch's offsets of a part, unless there are no rows that need them.
    ReadOffsets(PartId),
    /// `constant, like`: the constant, as often as `like` has elements.
    Fill,
    /// `mask`: the positions at which it is true.
    Nonzero,
    /// `values, positions`. A position past the end gives zero.
    Gather,
    /// `positions, like`: for each element of `like`, where its position is among those, if it is.
    Invert,
    /// `entries, arrays...`: all that one of users' functions gives.
    Call(usize),
    /// `call`: one of its arrays.
    Returned(usize),
    Elementwise(Elementwise),
    List(ListOp),
    Fault(FaultOp),
    /// `faults, entries`: stops at the first fault, in the name of the consumer of this number.
    Check(usize),
    /// `rows, arrays...`: hands the arrays to the caller.
    Output(OutputId),
}

/// Any argument of these may be a constant. Those of one operation have the same type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Elementwise {
    Cast,
    Arithmetic(Arithmetic),
    Compare(Comparison),
    Math(MathFunction),
    /// `mask, if_true, if_false`.
    Select,
    /// `sum, a, b`: the sum plus the product, which is rounded first. It spares a pass.
    AddProduct,
    /// `sum, a, b`: likewise.
    SubtractProduct,
}

/// Integers wrap around, and give zero when divided by zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Comparison {
    Less,
    LessOrEqual,
    Equal,
    NotEqual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ListOp {
    /// `lengths`.
    Offsets,
    /// `offsets`.
    Lengths,
    /// `offsets`: all but the last.
    Starts,
    /// `offsets`: for each item, the position of its list.
    Owners,
    /// `offsets, values`: each list's value, for each of its items.
    Repeat,
    /// `offsets, firsts`: for each list, consecutive numbers from its first on.
    Runs,
    /// `offsets`: for each item, how many there are from it to the end of its list.
    Remaining,
    /// `offsets, firsts, values`: the values at those `Runs`, which must lie inside them.
    CopyRuns,
    /// `offsets, outer, firsts, inner`: the arithmetic of a `Repeat` of some floats and a
    /// `CopyRuns` of others, which is the body of an inner loop.
    InnerLoop(Arithmetic),
    /// `offsets, first_offsets, first, second_offsets, second`: the items of both lists.
    Concatenate,
    /// `offsets`: the positions of all the items.
    Items,
    /// `lengths`: the ways to choose so many items. It saturates.
    NumCombinations(u32),
    /// `offsets, lengths`: the index of one member of each combination.
    Chosen { k: u32, member_idx: u32 },
    /// `offsets, lengths, positions`: that member's index, in just one combination of each list.
    /// A position outside the list's combinations gives zero.
    ChosenAt { k: u32, member_idx: u32 },
    /// `offsets, positions`: the offsets of these lists. A position past the end gives an empty one.
    TakeLists,
    /// `offsets, positions, taken_offsets`: the positions of the items of these lists.
    TakeItems,
    /// `offsets, other_offsets`: positions that lay out the items like those of the other lists.
    Align,
    /// `offsets, mask`: the offsets of the lists with only the items for which the mask is true.
    MaskLists,
    /// `offsets, items`: added in order, in their own type.
    Sum,
    /// `offsets, items`: likewise.
    Product,
    /// `offsets, items`: the positions within each list that sort it. Ties keep their order.
    Argsort,
    /// `offsets, items`.
    ArgMin,
    /// `offsets, items`.
    ArgMax,
}

/// These give fault codes, or nothing where it is plain that there are no faults.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum FaultOp {
    /// `is_fine`: this code wherever the mask is false.
    Require(u32),
    /// `faults, faults`.
    Merge,
    /// `faults, positions`.
    Gather,
    /// `faults, is_used`: those whose value is used, and those that have any of these bits.
    Keep { always: u32 },
    /// `faults`: a mask of where they are.
    Mask,
    /// `faults, offsets`: for each list, a fault of its items.
    Fold,
    /// `faults`: makes those that throw stick.
    Stick,
    /// `faults, rows`: an array of codes, even if all are zero.
    SpellOut,
    /// `codes`: the faults that such an array stands for.
    TakeIn,
}

/// A number that is known before any data is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Constant {
    pub dtype: DType,
    /// The number comes first, and zeros follow.
    bytes: [u8; 8],
}

impl Constant {
    pub(crate) fn of<T: Number>(number: T) -> Self {
        Self::from_bytes(T::DTYPE, bytemuck::bytes_of(&number))
    }

    pub(crate) fn truth(is_true: bool) -> Self {
        Self::from_bytes(DType::Bool, &[is_true.into()])
    }

    pub(crate) fn from_bytes(dtype: DType, number: &[u8]) -> Self {
        let mut bytes = [0; 8];
        bytes[..dtype.width()].copy_from_slice(number);
        Self { dtype, bytes }
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.bytes[..self.dtype.width()]
    }

    /// The number as `T`, which must be as wide as it is.
    pub(crate) fn get<T: Number>(self) -> T {
        bytemuck::pod_read_unaligned(self.bytes())
    }

    pub(crate) fn to_f64(self) -> f64 {
        self.cast(DType::F64).get()
    }

    pub(crate) fn cast(self, to: DType) -> Self {
        Self::from_bytes(to, self.repeat(1).cast(to).bytes())
    }

    pub(crate) fn repeat(self, len: usize) -> Values {
        with_width!(self.dtype, T => Values::new(self.dtype, Buffer::filled(len, self.get::<T>())))
    }
}
