//! Runs the plans of a pass on the entries of one task.

use std::collections::BTreeMap;
use std::mem;
use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use skirret_scan::Source;

use super::done::Done;
use super::opening::{BoundSource, OpenFile};
use super::pass::{Analysis, Pass, Thread, blaming};
use super::queue::Role;
use crate::actions::sums::Count;
use crate::batches::{BatchSize, Batches};
use crate::coordinator::{Assignment, Cutter};
use crate::reuse::Work;
use crate::{Action, Result, lock};

/// One task on its thread.
pub(super) struct Running<'a> {
    pub pass: &'a Pass<'a>,
    pub assignment: &'a mut Assignment,
    pub thread: &'a mut Thread,
    /// If a cache remembers the task's piece: what is left to run of each analysis.
    pub work: Option<&'a [Option<Work>]>,
    pub done: Done,
}

impl Pass<'_> {
    pub(super) fn run(&self, assignment: &mut Assignment, thread: &mut Thread) -> Result<Done> {
        let started = Instant::now();
        let file = self.file(0, assignment.position.file_idx);
        let entries = assignment.entries();
        self.expect_if_unserved(&file, assignment);
        let (piece, work) = self.piece_of_task(&file, assignment)?.unzip();
        let start = |work: &Option<Work>| work.as_ref().map_or_else(Vec::new, Work::start);
        let done = match &work {
            Some(work) => {
                Done { partials: work.iter().map(start).collect(), piece, ..Done::default() }
            }
            None => self.start(),
        };
        let mut running = Running { pass: self, assignment, thread, work: work.as_deref(), done };
        running.run_halves(&file, entries.clone())?;
        let mut done = running.finish();
        done.ends_piece = file.cutter().piece_of(entries.start).end == entries.end;
        done.piece.iter().for_each(|piece| piece.add_time(started.elapsed()));
        Ok(done.with_piece_completed())
    }

    /// The entries that a task should have for an action's sake. Each task makes and merges its own
    /// histograms, which must not outweigh filling them.
    pub(super) fn entries_for_bins(&self, action: &Action) -> u64 {
        let num_bins = action.kind.num_bins() as u64;
        match self.is_heavy {
            true => num_bins * 8 + (num_bins * 56).min(1 << 16),
            false => (num_bins * 8).min(self.settings.piece_entries),
        }
    }

    /// An action has a partial of its own for each range that halving down to this gives.
    ///
    /// That is what the tasks would be with no other action, so others change none of its bits.
    pub(super) fn entries_per_partial(&self, action: &Action, cutter: &Cutter) -> u64 {
        // A partial ends a batch, and a Python function needs long ones.
        match self.streams() || self.calls_python {
            true => cutter.task_entries,
            false => cutter.entries_for(self.entries_for_bins(action)),
        }
    }
}

impl<'a> Running<'a> {
    fn actions(&self, analysis_idx: usize) -> &'a [Action] {
        match self.work {
            Some(work) => {
                work[analysis_idx].as_ref().map_or(&[], |work| &work.outline.plan.actions)
            }
            None => &self.pass.analyses[analysis_idx].bindings.outline.plan.actions,
        }
    }

    /// Goes on halving where the coordinator has stopped, for the actions that would by themselves.
    fn run_halves(&mut self, file: &OpenFile, entries: Range<u64>) -> Result<()> {
        let cutter = file.cutter();
        let Some(middle) = cutter.middle(&entries, cutter.entries_for(0)) else {
            return self.run_entries(file, entries);
        };
        let mut halving = Vec::new();
        for analysis_idx in 0..self.pass.analyses.len() {
            for (idx, action) in self.actions(analysis_idx).iter().enumerate() {
                let is_exact = action.kind.has_rows() || action.kind.get::<Count>().is_some();
                let least = self.pass.entries_per_partial(action, cutter);
                if !is_exact && cutter.middle(&entries, least).is_some() {
                    halving.push((analysis_idx, idx, action));
                }
            }
        }
        if halving.is_empty() {
            return self.run_entries(file, entries);
        }
        self.run_halves(file, entries.start..middle)?;
        let restart = |&(analysis_idx, idx, action): &(usize, usize, &Action)| {
            mem::replace(
                &mut self.done.partials[analysis_idx][idx],
                action.kind.start(&action.columns),
            )
        };
        let of_first_half: Vec<_> = halving.iter().map(restart).collect();
        self.run_halves(file, middle..entries.end)?;
        for ((analysis_idx, idx, _), earlier) in halving.into_iter().zip(of_first_half) {
            let partial = &mut self.done.partials[analysis_idx][idx];
            let later = mem::replace(partial, earlier);
            partial.merge(later);
        }
        Ok(())
    }

    /// Runs some entries of the file beside its friends, with a step wherever a watch is due.
    fn run_entries(&mut self, file: &OpenFile, entries: Range<u64>) -> Result<()> {
        let pass = self.pass;
        let first_entry = self.assignment.partition.first_entry;
        let mut next = entries.start;
        while next < entries.end {
            let (source, covered) = pass.source_at(file, next, self.assignment)?;
            let pause = pass.watch().map(|it| it.next_after(first_entry + next) - first_entry);
            let rows = next..covered.end.min(entries.end).min(pause.unwrap_or(u64::MAX));
            let num_entries = self.run_rows(&pass.analyses, &source, rows.clone())?;
            pass.note_progress(file, num_entries);
            if pause == Some(next + num_entries) {
                let mut steps = mem::take(&mut self.done.steps);
                self.close();
                steps.push((first_entry + rows.end, mem::replace(&mut self.done, pass.start())));
                self.done.steps = steps;
            }
            next = rows.end;
        }
        Ok(())
    }

    /// Runs each of the `analyses` on some rows of a source that has been bound to them. It gives
    /// how many it went through, which is fewer if a Range ends.
    pub(super) fn run_rows(
        &mut self,
        analyses: &[Analysis],
        source: &Arc<BoundSource>,
        rows: Range<u64>,
    ) -> Result<u64> {
        let Self { pass, assignment, thread, done, .. } = self;
        // A capture reads the pages of each batch again.
        let keeps_pages = pass.keeps_pages || pass.remembering.is_some();
        thread.reader.take_if(|(known, _)| !Arc::ptr_eq(known, source));
        let (_, file_reader) = thread.reader.get_or_insert_with(|| {
            (Arc::clone(source), Arc::clone(&source.view.source).reader(keeps_pages))
        });
        let slot = match (pass.settings.first_slot, thread.role) {
            (Some(first), Role::Thread(slot)) => first + slot as u32,
            _ => 0,
        };
        let place = (thread.pass_idx, assignment.position.file_idx);
        if thread.per_sample.0 != place {
            thread.per_sample = (place, BTreeMap::new());
        }
        let mut end = rows.end;
        for (analysis_idx, (analysis, bound)) in analyses.iter().zip(&source.programs).enumerate() {
            let (outline, bound, skim) = match self.work.map(|work| &work[analysis_idx]) {
                None => (&analysis.bindings.outline, bound, None),
                Some(Some(work)) => (&work.outline, &work.bound, work.skim.as_ref()),
                Some(None) => continue,
            };
            let mut skim_reader = skim.map(|skim| Arc::clone(skim).reader(false));
            let mut batches = Batches {
                outline,
                bound,
                source: skim.map_or(&*source.view.source, |skim| &**skim as &dyn Source),
                reader: &mut **skim_reader.as_mut().unwrap_or(file_reader),
                first_entry: assignment.partition.first_entry,
                partials: &mut done.partials[analysis_idx],
                ranges: &pass.ranges,
                counts: &mut assignment.counts,
                slot,
                cancelled: &pass.cancelled,
                has_called: false,
                per_sample: thread.per_sample.1.entry(analysis_idx).or_default(),
                drops_pages: keeps_pages && !pass.keeps_pages,
            };
            let size = BatchSize::new(pass.settings.batch_entries, outline);
            let outcome = match skim {
                Some(skim) => batches.run(skim.rows_among(&rows), size).map(|_| rows.end),
                None => batches.run(rows.clone(), size),
            };
            if pass.has_state && batches.has_called {
                lock(&pass.seen_by_state).insert(assignment.position.file_idx);
            }
            end = outcome.map_err(blaming(analyses, analysis_idx))?;
        }
        done.num_entries += end - rows.start;
        let pages = file_reader.take_pages();
        // Without a sink, a thread goes on with the next entries itself.
        if analyses.iter().any(|analysis| analysis.sink.is_some()) {
            done.pages.extend(pages);
        }
        Ok(end - rows.start)
    }

    fn close(&mut self) {
        self.done.partials.iter_mut().flatten().for_each(|partial| partial.close());
    }

    pub(super) fn finish(mut self) -> Done {
        self.close();
        self.done
    }
}
