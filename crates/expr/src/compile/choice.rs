//! What the compiler remembers about the indices that `Combinations` returned.

use crate::program::Reg;

/// Describes a register that holds one member's index for every combination.
#[derive(Clone, Copy)]
pub(super) struct Choice {
    pub loops: Loops,
    pub member_idx: u32,
    /// The lengths of the lists that this member is chosen from.
    pub lengths: Reg,
    /// The offsets of each entry's combinations.
    pub offsets: Reg,
}

/// The nested loops that generate some combinations.
#[derive(Clone, Copy)]
pub(super) enum Loops {
    /// `k` different items of one list.
    Subsets { k: u32 },
    /// An item of each of two lists. The fields are the offsets of the two loops' runs.
    Pairs { outer: Reg, inner: Reg },
}
