//! Shares out a pass in the order of the entries, a few tasks at a time.
//!
//! That tells each task its place in the data set and in the friends, lets rows stream out, and
//! keeps only a wave's partials in memory.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use skirret_scan::Table;

use super::{Pass, Work};
use crate::ranges::Counts;
use crate::{Error, Partial, Result};

/// So many neighbouring tasks for each thread, unless their partials are large.
const TASKS_PER_THREAD: usize = 4;

/// A table, and the number of its first entry in its chain.
type Placed = (Arc<Table>, u64);

struct Waves<'a> {
    pass: &'a Pass<'a>,
    wave: Vec<(Arc<Work>, Range<u64>)>,
    total: Option<Vec<Partial>>,
    counts: Counts,
    /// The first entry that is in no task yet.
    next_entry: u64,
    /// For each friend, the index of its next file, and the table before that.
    friends: Vec<(usize, Option<Placed>)>,
}

impl Pass<'_> {
    pub(super) fn run_in_waves(&self, counts: &mut Counts) -> Result<Vec<Partial>> {
        let friends = vec![(0, None); self.dataset.friends.len()];
        let mut waves = Waves {
            pass: self,
            wave: Vec::new(),
            total: None,
            counts: counts.clone(),
            next_entry: self.dataset.files.first_entry(),
            friends,
        };
        for file_idx in 0..self.dataset.files.members().len() {
            if !waves.is_done() {
                waves.add_file(file_idx)?;
            }
        }
        if !waves.is_done() && self.dataset.files.window.is_none() {
            waves.check_that_friends_end()?;
        }
        waves.run()?;
        *counts = waves.counts;
        Ok(waves.total.unwrap_or_else(|| self.empty_partials()))
    }
}

impl Waves<'_> {
    fn is_done(&self) -> bool {
        self.pass.ranges.are_done(&self.counts, self.next_entry)
    }

    fn add_file(&mut self, file_idx: usize) -> Result<()> {
        let (pass, start) = (self.pass, self.next_entry);
        let table = match pass.open(file_idx) {
            Ok(Some(table)) => table,
            outcome => {
                return outcome.map_or_else(|error| pass.dataset.skip(file_idx, error), |_| Ok(()));
            }
        };
        let entries = match pass.dataset.files.entries(file_idx, &table, &pass.columns) {
            Ok(entries) => start + entries.start..start + entries.end,
            Err(error) => return pass.dataset.skip(file_idx, error),
        };
        self.next_entry = entries.start;
        while self.next_entry < entries.end && !self.is_done() {
            let mut tables = vec![(Arc::clone(&table), start)];
            for friend_idx in 0..self.friends.len() {
                tables.push(
                    self.friend(friend_idx)?.ok_or_else(|| self.misfit(friend_idx, "fewer"))?,
                );
            }
            let end = tables
                .iter()
                .map(|(table, start)| start + table.num_entries())
                .fold(entries.end, u64::min);
            let work = match pass.work(file_idx, self.next_entry..end, tables) {
                Ok(work) => Arc::new(work),
                Err(error) => return pass.dataset.skip(file_idx, error),
            };
            let mut pieces = work.cutter().pieces(work.stretch.entries.clone());
            while let Some(entries) = pieces.next().filter(|_| !self.is_done()) {
                self.add_task(&work, entries)?;
            }
        }
        Ok(())
    }

    /// The table of a friend that holds the next entry.
    fn friend(&mut self, idx: usize) -> Result<Option<Placed>> {
        let (files, (next_file, current)) =
            (&self.pass.dataset.friends[idx], &mut self.friends[idx]);
        loop {
            let end = current
                .as_ref()
                .map_or(files.first_entry(), |(table, start)| start + table.num_entries());
            if end > self.next_entry || *next_file == files.members().len() {
                return Ok(current.clone().filter(|_| end > self.next_entry));
            }
            *current = Some((self.pass.take(files, *next_file)?, end));
            *next_file += 1;
        }
    }

    fn check_that_friends_end(&mut self) -> Result<()> {
        (0..self.friends.len())
            .try_for_each(|idx| self.friend(idx)?.map_or(Ok(()), |_| Err(self.misfit(idx, "more"))))
    }

    fn misfit(&self, friend_idx: usize, comparison: &str) -> Error {
        let (name, entries) = (self.pass.dataset.friend_name(friend_idx), self.next_entry);
        Error::Invalid(format!(
            "the friend \"{name}\" has {comparison} entries than the table; one of them ends after {entries}"
        ))
    }

    fn add_task(&mut self, work: &Arc<Work>, entries: Range<u64>) -> Result<()> {
        let Pass { ranges, settings, is_heavy, .. } = self.pass;
        let wave_len = match () {
            () if ranges.are_counting(&self.counts, entries.start) => 1,
            () if *is_heavy || work.spans.is_some() => settings.threads,
            () => settings.threads * TASKS_PER_THREAD,
        };
        self.next_entry = entries.end;
        self.wave.push((Arc::clone(work), entries));
        if self.wave.len() >= wave_len { self.run() } else { Ok(()) }
    }

    fn run(&mut self) -> Result<()> {
        let (pass, wave) = (self.pass, std::mem::take(&mut self.wave));
        let run_task = |(work, entries): &(Arc<Work>, Range<u64>)| {
            let mut counts = self.counts.clone();
            pass.run_piece(work, entries.clone(), &mut counts)
                .map(|(partials, _)| (partials, counts))
        };
        let outcomes: Vec<_> = wave.par_iter().map(run_task).collect();
        for (stretch, outcome) in wave.iter().map(|(work, _)| &work.stretch).zip(outcomes) {
            let drained = outcome.and_then(|(mut partials, counts)| {
                let keep_going = || !pass.is_cancelled();
                pass.drain.map_or(Ok(()), |drain| {
                    drain(&stretch.view.tables[0], &mut partials, &keep_going)
                })?;
                Ok((partials, counts))
            });
            // What the file has already added cannot be taken out again.
            let (partials, counts) = drained.or_else(|error| {
                pass.dataset.skip(stretch.view.file_idx, error).and(Err(Error::Restart))
            })?;
            self.counts = counts;
            self.total = Some(match self.total.take() {
                Some(total) => Partial::merged(total, partials),
                None => partials,
            });
        }
        Ok(())
    }
}
