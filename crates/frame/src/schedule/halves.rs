//! The usual way to share out a pass.
//!
//! Files and then entries are halved recursively, and idle threads steal halves. So each thread
//! works through neighbouring tasks, whose pages it already holds.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::Pass;
use crate::ranges::Counts;
use crate::{Error, Partial, Result};

impl Pass<'_> {
    pub(super) fn run_in_halves(&self) -> Result<Vec<Partial>> {
        let halve = |files: &Range<u64>| {
            (files.end - files.start > 1).then(|| files.start.midpoint(files.end))
        };
        let all = 0..self.dataset.files.members().len() as u64;
        self.merge_all(all, &halve, &|file| self.run_file(file.start as usize))
    }

    fn run_file(&self, file_idx: usize) -> Result<Vec<Partial>> {
        let entries_done = AtomicU64::new(0);
        let run = || {
            let Some(table) = self.open(file_idx)? else { return Ok(self.empty_partials()) };
            let entries = self.dataset.files.entries(file_idx, &table, &self.columns)?;
            let stretch = self.stretch(file_idx, entries, vec![(table, 0)])?;
            let cutter = self.cutter(&stretch)?;
            self.merge_all(stretch.entries.clone(), &|entries| cutter.halve(entries), &|entries| {
                let (partials, num_entries) =
                    self.run_task(&stretch, entries, &mut Counts::new())?;
                entries_done.fetch_add(num_entries, Relaxed);
                Ok(partials)
            })
        };
        run().or_else(|error| {
            self.entries_done.fetch_sub(entries_done.load(Relaxed), Relaxed);
            self.dataset.skip(file_idx, error).map(|()| self.empty_partials())
        })
    }

    /// Halves `whole` for as long as `halve` gives a place, runs `work` on each piece, and merges
    /// the outcomes in order. An error stops the rest.
    fn merge_all(
        &self,
        whole: Range<u64>,
        halve: &(impl Fn(&Range<u64>) -> Option<u64> + Sync),
        work: &(impl Fn(Range<u64>) -> Result<Vec<Partial>> + Sync),
    ) -> Result<Vec<Partial>> {
        if self.cancelled.load(Relaxed) {
            return Err(Error::Cancelled);
        }
        let Some(middle) = halve(&whole) else {
            let stop = |error: &Error| {
                _ = self.cancelled.fetch_or(!self.dataset.may_skip_for(error), Relaxed)
            };
            return work(whole).inspect_err(stop);
        };
        let half = |half| self.merge_all(half, halve, work);
        match rayon::join(|| half(whole.start..middle), || half(middle..whole.end)) {
            (Ok(earlier), Ok(later)) => Ok(Partial::merged(earlier, later)),
            (Ok(_) | Err(Error::Cancelled), Err(error)) | (Err(error), _) => Err(error),
        }
    }
}
