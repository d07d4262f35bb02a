//! What a task has given, and how that is merged with its neighbours'.

use std::sync::Arc;

use skirret_scan::Pages;

use crate::reuse::Piece;
use crate::{Partial, merged};

/// What some entries have given.
#[derive(Default)]
pub(super) struct Done {
    /// For each analysis, those of its actions. While there is a `piece`, those of its work.
    pub partials: Vec<Vec<Partial>>,
    pub num_entries: u64,
    /// The pages that the next task may need too.
    pub pages: Pages,
    /// What came before each time that results are to be shown, with the number of entries by then.
    pub steps: Vec<(u64, Done)>,
    /// The piece that the entries are some of, if a cache remembers pieces.
    pub piece: Option<Arc<Piece>>,
    /// Whether the last entry is that of a piece, with or without a cache.
    pub ends_piece: bool,
}

impl Done {
    pub(super) fn merged(self, later: Self) -> Self {
        let partials = self.partials.into_iter().zip(later.partials);
        let merged = Self {
            partials: partials.map(|(earlier, later)| merged(earlier, later)).collect(),
            num_entries: self.num_entries + later.num_entries,
            steps: Vec::new(),
            ..later
        };
        merged.with_piece_completed()
    }

    /// Once it has all the entries of its piece, the cache gets the new partials and adds its own.
    pub(super) fn with_piece_completed(mut self) -> Self {
        let num_entries = self.num_entries;
        if let Some(piece) = self.piece.take_if(|piece| piece.num_entries() == num_entries) {
            self.partials = piece.complete(self.partials);
        }
        self
    }

    pub(super) fn add_to(self, total: &mut Option<Self>) {
        *total = Some(match total.take() {
            Some(earlier) => earlier.merged(self),
            None => self,
        });
    }
}
