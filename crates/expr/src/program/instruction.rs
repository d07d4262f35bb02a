//! The instruction set. Each variant's comment starts with its arguments.
//!
//! Offsets, lengths and positions are `u32`; masks are `bool`.

use skirret_column::{Buffer, DType, Number, PartId, Values, with_width};

use crate::kernels::MathFunction;

/// A register, which holds the result of the instruction with this index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Reg(pub(super) usize);

/// Identifies an output. Outputs are numbered from zero, in the order in which they were asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OutputId(pub usize);

/// An operation on earlier registers. Equal instructions compute the same, and are merged.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Instruction {
    pub op: Op,
    pub args: Vec<Reg>,
    /// The type of the result.
    pub dtype: DType,
}

/// The operation of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    /// The positions of all the batch's entries.
    Entries,
    Constant(Constant),
    /// One of the program's arrays of constants.
    Table(usize),
    /// `table, numbers`: for each number, how many of the table's ascending bounds are not above
    /// it.
    Search,
    /// `table, positions`: the table's values at the positions. A position past the end gives zero.
    Pick,
    /// `rows`: consecutive numbers from this counter, which goes on from earlier batches.
    Ranks(usize),
    /// `positions`: the part's numbers at the positions.
    ReadNumbers(PartId),
    /// `rows`: the part's offsets for the whole batch. If there are no rows, nothing is read.
    ReadOffsets(PartId),
    /// `constant, like`: the constant, repeated for each element of `like`.
    Fill,
    /// `mask`: the positions at which it is true.
    Nonzero,
    /// `values, positions`: the values at the positions. A position past the end gives zero.
    Gather,
    /// `positions, like`: for each position in `like`, its index in `positions`, or `u32::MAX`.
    Invert,
    /// `entries, arrays...`: calls the user's function with this number, and holds all its results.
    Call(usize),
    /// `call`: the call's result array with this index.
    Returned(usize),
    Elementwise(Elementwise),
    List(ListOp),
    Fault(FaultOp),
    /// `faults, entries`: stops the batch at the first fault, and names the consumer with this
    /// index.
    Check(usize),
    /// `rows, arrays...`: hands the arrays to the caller.
    Output(OutputId),
}

/// An operation on each element by itself. Any argument may be a constant. The operands have one
/// type, apart from the mask of `Select`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Elementwise {
    Cast,
    Arithmetic(Arithmetic),
    Compare(Comparison),
    Math(MathFunction),
    /// `mask, if_true, if_false`.
    Select,
    /// `sum, a, b`: `sum + a * b` in one pass. The product is rounded first, as it would be in two.
    AddProduct,
    /// `sum, a, b`: `sum - a * b`, rounded like `AddProduct`.
    SubtractProduct,
}

/// A binary arithmetic or bitwise operator. Integers wrap around, and give zero when divided by
/// zero.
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

/// A comparison operator. `>` and `>=` are compiled by swapping the operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Comparison {
    Less,
    LessOrEqual,
    Equal,
    NotEqual,
}

/// An operation on lists, which are given by their offsets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ListOp {
    /// `lengths`: the offsets of lists of these lengths.
    Offsets,
    /// `offsets`: the length of each list.
    Lengths,
    /// `offsets`: the position of each list's first item.
    Starts,
    /// `offsets`: for each item, the position of its list.
    Parents,
    /// `offsets, values`: each list's value, for each of its items.
    Repeat,
    /// `offsets, firsts`: each list filled with consecutive numbers, from its element of `firsts`
    /// on.
    Runs,
    /// `offsets`: for each item, the number of items from it to the end of its list.
    Remaining,
    /// `offsets, firsts, values`: the values at those `Runs`, which must all be in bounds.
    CopyRuns,
    /// `offsets, outer, firsts, inner`: arithmetic on floats between a `Repeat` of `outer` and a
    /// `CopyRuns` of `inner`, fused. It is the body of an inner loop.
    InnerLoop(Arithmetic),
    /// `offsets, first_offsets, first, second_offsets, second`: the items of both lists.
    Concatenate,
    /// `offsets`: the positions of all the items.
    Items,
    /// `lengths`: the number of ways to choose this many items of each list, at most `u32::MAX`.
    NumCombinations(u32),
    /// `offsets, lengths`: for each combination of `k` items, the index of one member in its list.
    Chosen { k: u32, member_idx: u32 },
    /// `offsets, lengths, positions`: like `Chosen`, for just one combination of each list. A
    /// position outside the list's combinations gives zero.
    ChosenAt { k: u32, member_idx: u32 },
    /// `offsets, positions`: the offsets of the lists at the positions. A position past the end
    /// gives an empty list.
    TakeLists,
    /// `offsets, positions, taken_offsets`: the positions of the items of the lists that
    /// `TakeLists` took.
    TakeItems,
    /// `offsets, other_offsets`: positions that lay out the items like those of the other lists.
    Align,
    /// `offsets, mask`: the offsets of the lists with only the items for which the mask is true.
    MaskLists,
    /// `offsets, items`: each list's sum, added from the left in the items' own type.
    Sum,
    /// `offsets, items`: each list's product, multiplied from the left in the items' own type.
    Product,
    /// `offsets, items`: the positions within each list that sort it. Ties keep their order.
    Argsort,
    /// `offsets, items`: the index of each list's least item.
    ArgMin,
    /// `offsets, items`: the index of each list's greatest item.
    ArgMax,
}

/// An operation on fault codes. A result without any fault is an empty slot, not an array of zeros.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum FaultOp {
    /// `is_fine`: this code wherever the mask is false.
    Require(u32),
    /// `faults, faults`: the higher of the two codes.
    Merge,
    /// `faults, positions`: the codes at the positions.
    Gather,
    /// `faults, is_used`: the faults whose value is used, or whose code has any bit of `always`.
    Keep { always: u32 },
    /// `faults`: a mask that is true where there is a fault.
    Mask,
    /// `faults, offsets`: for each list, the highest code of its items.
    Fold,
    /// `faults`: marks the faults that throw, so that no guard discards them.
    Stick,
    /// `faults, rows`: an array of codes, even if all are zero.
    Materialize,
    /// `codes`: the inverse of `Materialize`, for the codes that users' code returns.
    FromCodes,
}

/// A number that is known before any data is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Constant {
    pub dtype: DType,
    /// The number's native bytes, padded with zeros.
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

    /// Reinterprets the number as `T`, which must have the same width.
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
