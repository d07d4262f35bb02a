//! Remembers, within a batch, what the last few list operations gave.
//!
//! The `std::vector`s of one collection each have offsets of their own, so the compiler cannot
//! share what follows from those. The reader gives equal ones as one array, and this does the rest.

use std::collections::VecDeque;

use smallvec::SmallVec;

use super::{ListOp, Slot};

/// More would keep arrays alive that have left the processor's cache.
const MOST_KEPT: usize = 24;

/// What was used last comes first. It holds the arguments, so that no others get their addresses.
#[derive(Default)]
pub(super) struct Memo(VecDeque<(ListOp, SmallVec<[Slot; 3]>, Slot)>);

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
        let found = self.0.iter().position(|(known, known_args, _)| {
            *known == op && known_args.iter().zip(args).all(|(known, arg)| known.is(arg))
        });
        let entry = match found.and_then(|idx| self.0.remove(idx)) {
            Some(entry) => entry,
            None => (op, args.iter().copied().cloned().collect(), compute()?),
        };
        let result = entry.2.clone();
        self.0.truncate(MOST_KEPT - 1);
        self.0.push_front(entry);
        Ok(result)
    }
}
