//! The output of a task, and how it is merged with its neighbours'.

use std::sync::Arc;

use skirret_scan::Pages;

use crate::reuse::CachedRange;
use crate::{Partial, merged};

/// The partials of a range of entries.
#[derive(Default)]
pub(super) struct TaskOutput {
    /// For each analysis, the partials of its actions, or of its work while there is a
    /// `cached_range`.
    pub partials: Vec<Vec<Partial>>,
    pub num_entries: u64,
    /// The pages that the next task may need too.
    pub pages: Pages,
    /// The output before each point at which a watch is due, with the number of entries by then.
    pub steps: Vec<(u64, TaskOutput)>,
    /// The cached range that these entries belong to, until it is complete. None without a cache.
    pub cached_range: Option<Arc<CachedRange>>,
    /// Whether the entries end where a cached range does. This groups merges even without a cache.
    pub ends_cached_range: bool,
}

impl TaskOutput {
    pub(super) fn merged(self, later: Self) -> Self {
        let partials = self.partials.into_iter().zip(later.partials);
        let merged = Self {
            partials: partials.map(|(earlier, later)| merged(earlier, later)).collect(),
            num_entries: self.num_entries + later.num_entries,
            steps: Vec::new(),
            ..later
        };
        merged.with_cached_range_completed()
    }

    /// Completes the cached range once all its entries are here: stores new partials, and adds
    /// the cached ones.
    pub(super) fn with_cached_range_completed(mut self) -> Self {
        let num_entries = self.num_entries;
        if let Some(cached_range) =
            self.cached_range.take_if(|cached_range| cached_range.num_entries() == num_entries)
        {
            self.partials = cached_range.complete(self.partials);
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
