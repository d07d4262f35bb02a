//! Remembers, within a batch, what the last few list operations gave.
//!
//! The `std::vector`s of one collection each have offsets of their own, so the compiler cannot
//! share what follows from those. The reader gives equal ones as one array, and this does the rest.

use skirret_column::Recent;
use smallvec::SmallVec;

use super::{ListOp, Slot};

/// More would keep arrays alive that have left the processor's cache.
const MOST_KEPT: usize = 24;

#[derive(Default)]
pub(super) struct Memo(Recent<Computed, MOST_KEPT>);

struct Computed {
    op: ListOp,
    /// The arguments are held so that no other arrays get their addresses.
    args: SmallVec<[Slot; 3]>,
    result: Slot,
}

impl Memo {
    /// Whether an operation takes only offsets, positions and masks.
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
        let is_wanted = |known: &Computed| {
            known.op == op && known.args.iter().zip(args).all(|(known, arg)| known.is(arg))
        };
        let make = || {
            Ok(Computed { op, args: args.iter().copied().cloned().collect(), result: compute()? })
        };
        Ok(self.0.find_or_make(is_wanted, make)?.result.clone())
    }
}
