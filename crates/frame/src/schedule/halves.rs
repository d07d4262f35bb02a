//! The usual way to share out a pass.
//!
//! Files and then entries are halved recursively, and idle threads steal halves. So each thread
//! works through neighbouring tasks, whose pages it already holds.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::cutter::Cutter;
use super::{Done, Pass};
use crate::ranges::Counts;
use crate::task::Stretch;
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
        let run = || {
            let Some(table) = self.open(file_idx)? else { return Ok(self.empty_partials()) };
            let entries = self.dataset.files.entries(file_idx, &table, &self.columns)?;
            let work = self.work(file_idx, entries.clone(), vec![(table, 0)])?;
            let run_piece = |entries| self.run_piece(&work, entries, &mut Counts::new());
            Ok(self.run_pieces(entries, work.cutter(), &run_piece)?.0)
        };
        run().or_else(|error| self.dataset.skip(file_idx, error).map(|()| self.empty_partials()))
    }

    /// Here, and for a plan without a Range.
    pub(super) fn run_tasks(
        &self,
        stretch: &Stretch,
        entries: Range<u64>,
        cutter: &Cutter,
    ) -> Result<Done> {
        self.run_pieces(entries, cutter, &|entries| {
            self.run_task(stretch, entries, &mut Counts::new())
        })
    }

    /// After an error, none of the entries counts as done.
    fn run_pieces(
        &self,
        entries: Range<u64>,
        cutter: &Cutter,
        run: &(dyn Fn(Range<u64>) -> Result<Done> + Sync),
    ) -> Result<Done> {
        let entries_done = AtomicU64::new(0);
        let merged = self.merge_all(entries, &|entries| cutter.halve(entries), &|entries| {
            let (partials, num_entries) = run(entries)?;
            entries_done.fetch_add(num_entries, Relaxed);
            Ok(partials)
        });
        let entries_done = entries_done.into_inner();
        Ok((
            merged.inspect_err(|_| _ = self.entries_done.fetch_sub(entries_done, Relaxed))?,
            entries_done,
        ))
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
