//! Runs the plans of a pass on the entries of one task.

use std::mem;
use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use skirret_scan::Source;

use super::opening::{BoundSource, OpenFile};
use super::output::TaskOutput;
use super::pass::{Analysis, Pass, Thread, attributing_to};
use super::queue::Role;
use crate::actions::sums::Count;
use crate::batches::{BatchSize, Batches};
use crate::coordinator::{Assignment, Splitter};
use crate::reuse::Work;
use crate::{Action, Result, lock};

/// One task on its thread.
pub(super) struct Running<'a> {
    pub pass: &'a Pass<'a>,
    pub assignment: &'a mut Assignment,
    pub thread: &'a mut Thread,
    /// What is left to run of each analysis. None unless the task is in a cached range.
    pub work: Option<&'a [Option<Work>]>,
    pub output: TaskOutput,
}

impl Pass<'_> {
    /// Runs a [`Task::Run`](crate::Task::Run).
    pub(super) fn run(
        &self,
        assignment: &mut Assignment,
        thread: &mut Thread,
    ) -> Result<TaskOutput> {
        let started = Instant::now();
        let file = self.file(0, assignment.position.file_idx);
        let entries = assignment.entries();
        self.prefetch_if_unserved(&file, assignment);
        let (cached_range, work) = self.cached_range_of_task(&file, assignment)?.unzip();
        let start = |work: &Option<Work>| work.as_ref().map_or_else(Vec::new, Work::start);
        let output = match &work {
            Some(work) => TaskOutput {
                partials: work.iter().map(start).collect(),
                cached_range,
                ..TaskOutput::default()
            },
            None => self.start(),
        };
        let mut running = Running { pass: self, assignment, thread, work: work.as_deref(), output };
        running.run_halves(&file, entries.clone())?;
        let mut output = running.finish();
        output.ends_cached_range = file.splitter().ends_cached_range(&entries);
        output
            .cached_range
            .iter()
            .for_each(|cached_range| cached_range.add_time(started.elapsed()));
        Ok(output.with_cached_range_completed())
    }

    /// Returns the fewest entries that a task should have for an action. Each task makes and merges
    /// its own histograms, which must not outweigh filling them.
    pub(super) fn entries_for_bins(&self, action: &Action) -> u64 {
        let num_bins = action.kind.num_bins() as u64;
        match self.is_heavy {
            true => num_bins * 8 + (num_bins * 56).min(1 << 16),
            false => (num_bins * 8).min(self.settings.cached_range_entries),
        }
    }

    /// Returns the size down to which entries are halved into separate partials of an action.
    ///
    /// That is the task size with no other action, so others change none of its bits.
    pub(super) fn entries_per_partial(&self, action: &Action, splitter: &Splitter) -> u64 {
        // A partial ends a batch, and a Python function needs long ones.
        match self.streams() || self.calls_python {
            true => splitter.task_entries,
            false => splitter.entries_for(self.entries_for_bins(action)),
        }
    }
}

impl<'a> Running<'a> {
    fn actions(&self, analysis_idx: usize) -> &'a [Action] {
        match self.work {
            Some(work) => {
                work[analysis_idx].as_ref().map_or(&[], |work| &work.physical.plan.actions)
            }
            None => &self.pass.analyses[analysis_idx].bindings.physical.plan.actions,
        }
    }

    /// Runs `entries`, halving them further for actions that alone would have smaller tasks.
    fn run_halves(&mut self, file: &OpenFile, entries: Range<u64>) -> Result<()> {
        let splitter = file.splitter();
        let Some(middle) = splitter.middle(&entries, splitter.entries_for(0)) else {
            return self.run_entries(file, entries);
        };
        let mut halving = Vec::new();
        for analysis_idx in 0..self.pass.analyses.len() {
            for (idx, action) in self.actions(analysis_idx).iter().enumerate() {
                let is_exact = action.kind.has_rows() || action.kind.get::<Count>().is_some();
                let least = self.pass.entries_per_partial(action, splitter);
                if !is_exact && splitter.middle(&entries, least).is_some() {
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
                &mut self.output.partials[analysis_idx][idx],
                action.kind.start(&action.columns),
            )
        };
        let of_first_half: Vec<_> = halving.iter().map(restart).collect();
        self.run_halves(file, middle..entries.end)?;
        for ((analysis_idx, idx, _), earlier) in halving.into_iter().zip(of_first_half) {
            let partial = &mut self.output.partials[analysis_idx][idx];
            let later = mem::replace(partial, earlier);
            partial.merge(later);
        }
        Ok(())
    }

    /// Runs some entries of the file and its friends, with a step wherever a watch is due.
    fn run_entries(&mut self, file: &OpenFile, entries: Range<u64>) -> Result<()> {
        let pass = self.pass;
        let first_entry = self.assignment.partition.first_entry;
        let mut next = entries.start;
        while next < entries.end {
            let (source, covered) = pass.source_at(file, next, self.assignment)?;
            let pause =
                pass.watch().map(|watch| watch.next_after(first_entry + next) - first_entry);
            let rows = next..covered.end.min(entries.end).min(pause.unwrap_or(u64::MAX));
            let num_entries = self.run_rows(&pass.analyses, &source, rows.clone())?;
            pass.note_progress(file, num_entries);
            if pause == Some(next + num_entries) {
                let mut steps = mem::take(&mut self.output.steps);
                self.close();
                steps.push((first_entry + rows.end, mem::replace(&mut self.output, pass.start())));
                self.output.steps = steps;
            }
            next = rows.end;
        }
        Ok(())
    }

    /// Runs each of the `analyses` on some rows of a source that is bound to them. Returns how many
    /// rows were run, which is fewer if a Range ends.
    pub(super) fn run_rows(
        &mut self,
        analyses: &[Analysis],
        source: &Arc<BoundSource>,
        rows: Range<u64>,
    ) -> Result<u64> {
        let Self { pass, assignment, thread, output, .. } = self;
        // A capture reads the pages of each batch again.
        let keeps_pages = pass.keeps_pages || pass.caching.is_some();
        thread.reader.take_if(|(last_source, _)| !Arc::ptr_eq(last_source, source));
        let (_, file_reader) = thread.reader.get_or_insert_with(|| {
            (Arc::clone(source), Arc::clone(&source.view.source).reader(keeps_pages))
        });
        let slot = match (pass.settings.first_slot, thread.role) {
            (Some(first), Role::Thread(slot)) => first + slot as u32,
            _ => 0,
        };
        let current_file = (thread.pass_idx, assignment.position.file_idx);
        if thread.last_file != current_file {
            thread.last_file = current_file;
            thread.per_sample.clear();
        }
        let mut end = rows.end;
        for (analysis_idx, (analysis, bound)) in analyses.iter().zip(&source.programs).enumerate() {
            let (physical, bound, skim) = match self.work.map(|work| &work[analysis_idx]) {
                None => (&analysis.bindings.physical, bound, None),
                Some(Some(work)) => (&work.physical, &work.bound, work.skim.as_ref()),
                Some(None) => continue,
            };
            let mut skim_reader = skim.map(|skim| Arc::clone(skim).reader(false));
            let mut batches = Batches {
                physical,
                bound,
                source: skim.map_or(&*source.view.source, |skim| &**skim as &dyn Source),
                reader: &mut **skim_reader.as_mut().unwrap_or(file_reader),
                first_entry: assignment.partition.first_entry,
                partials: &mut output.partials[analysis_idx],
                range_steps: &pass.range_steps,
                counts: &mut assignment.counts,
                slot,
                cancelled: &pass.cancelled,
                has_called: false,
                per_sample: thread.per_sample.entry(analysis_idx).or_default(),
                drops_pages: keeps_pages && !pass.keeps_pages,
            };
            let size = BatchSize::new(pass.settings.batch_entries, physical);
            let outcome = match skim {
                Some(skim) => batches.run(skim.rows_among(&rows), size).map(|_| rows.end),
                None => batches.run(rows.clone(), size),
            };
            if pass.has_state && batches.has_called {
                lock(&pass.seen_by_state).insert(assignment.position.file_idx);
            }
            end = outcome.map_err(attributing_to(analyses, analysis_idx))?;
        }
        output.num_entries += end - rows.start;
        let pages = file_reader.take_pages();
        // Without a sink, a thread goes on with the next entries itself.
        if analyses.iter().any(|analysis| analysis.sink.is_some()) {
            output.pages.extend(pages);
        }
        Ok(end - rows.start)
    }

    fn close(&mut self) {
        self.output.partials.iter_mut().flatten().for_each(|partial| partial.close());
    }

    pub(super) fn finish(mut self) -> TaskOutput {
        self.close();
        self.output
    }
}
