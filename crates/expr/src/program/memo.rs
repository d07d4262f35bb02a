//! Memoises the last few list operations of a batch, by the identity of their arguments.
//!
//! The `std::vector`s of one collection each have their own offsets, so the compiler cannot share
//! what is computed from them. The reader returns equal offsets as one array, and this memo then
//! shares the work. Arrays are immutable, so the same arguments mean the same result.

use skirret_column::Lru;
use smallvec::SmallVec;

use super::{ListOp, Slot};

/// A larger memo would keep arrays alive that have left the processor's cache.
const MEMO_LEN: usize = 24;

/// The results of a batch's latest list operations.
#[derive(Default)]
pub(super) struct Memo(Lru<Computed, MEMO_LEN>);

/// One entry of the memo.
struct Computed {
    op: ListOp,
    /// The arguments are held so that no other arrays get their addresses.
    args: SmallVec<[Slot; 3]>,
    result: Slot,
}

impl Memo {
    /// Whether `op` is memoised: those that take only offsets, positions and masks are.
    pub(super) fn is_for(op: ListOp) -> bool {
        use ListOp::*;
        matches!(op, Lengths | Starts | TakeLists | TakeItems | MaskLists)
    }

    pub(super) fn result_of<E>(
        &mut self,
        op: ListOp,
        args: &[&Slot],
        compute: impl FnOnce() -> Result<Slot, E>,
    ) -> Result<Slot, E> {
        let is_match = |entry: &Computed| {
            entry.op == op && entry.args.iter().zip(args).all(|(kept, arg)| kept.is(arg))
        };
        let make = || {
            Ok(Computed { op, args: args.iter().copied().cloned().collect(), result: compute()? })
        };
        Ok(self.0.find_or_make(is_match, make)?.result.clone())
    }
}
