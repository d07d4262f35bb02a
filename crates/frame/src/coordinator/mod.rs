//! The one scheduler: a state machine without I/O that hands out tasks and takes their outcomes.
//!
//! Threads, a storage server and a cluster only execute its tasks. Where a file is split, and in
//! which order partials are merged, depends on the plan and the data alone. So results are the same
//! to the bit whoever runs what, and a file that turns out bad is dropped without running anything
//! again.

mod chain;
mod partition;
mod range_steps;
mod scheduling;
mod splitter;
mod task;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use self::chain::Chain;
pub use self::partition::Partition;
pub use self::range_steps::Counts;
pub(crate) use self::range_steps::RangeSteps;
pub use self::splitter::CACHED_RANGE_ENTRIES;
pub(crate) use self::splitter::Splitter;
pub use self::task::{Assignment, FriendFiles, Position, Task, Worker};
use crate::physical::PhysicalPlan;
use crate::view::ENTRY_COLUMN;
use crate::{Dataset, Error, Plan, Result};

/// What executes a coordinator's tasks.
#[derive(Clone, Copy)]
pub enum Executor {
    /// This machine's threads. Each file is opened first, and halved as its [`Splitter`] says.
    Threads {
        /// The most tasks, or files, whose partials may wait for an earlier one.
        max_in_flight: usize,
        /// Whether each task is delivered by itself, and not merged with its neighbours first.
        streams: bool,
        /// Whether one task must end before the next begins.
        is_serial: bool,
        /// Whether partial results are shown, which goes by the numbers of the entries.
        is_watched: bool,
    },
    /// A cluster's workers. They get fractions of the chain, for which no file need be opened.
    Cluster { num_partitions: usize, num_cores: usize },
}

/// The outcome of opening a file.
#[derive(Default)]
pub struct Opened {
    pub num_entries: u64,
    /// Whether its pages were verified, so that it cannot turn out bad any more.
    pub is_checked: bool,
    /// How threads are to split it. None on a cluster, for a friend, or if no entry is to be run.
    pub splitter: Option<Splitter>,
}

/// A range of entries that is a task, or will be split into tasks.
#[derive(Clone)]
struct TaskRange {
    partition_idx: usize,
    files: Range<usize>,
    partition: Partition,
    /// The range that was halved at this one's start. For a file's first range, all its entries.
    halved: Range<u64>,
    is_for_server: bool,
}

impl TaskRange {
    fn position(&self) -> Position {
        Position { file_idx: self.files.start, offset: self.partition.start }
    }

    fn offsets(&self) -> Range<u64> {
        self.partition.start..self.partition.end
    }
}

/// Schedules one pass over a data set. `P` stands for the partials of a task.
///
/// # Life cycle
///
/// An executor asks for the [next](Self::next) task, runs it, and reports the outcome, until the
/// pass [is finished](Self::is_finished). Each file goes through these tasks:
///
/// 1. [`Task::Open`], then [`opened`](Self::opened). A cluster opens files only to number entries.
/// 2. [`Task::Run`] for each range, then [`ran`](Self::ran). With a storage server it is
///    [`Task::Serve`], and [`Task::Resume`] for any rest of the plan.
/// 3. [`Task::Merge`] for each two halves, then `ran`, unless tasks are delivered one by one.
/// 4. [`Task::Deliver`] in entry order, and [`Task::EndFile`], each then
///    [`delivered`](Self::delivered).
///
/// A bad file is reported with [`skip`](Self::skip). The executor raises any other error itself.
pub struct Coordinator<P> {
    executor: Executor,
    range_steps: RangeSteps,
    /// Whether a task must know the number of its first entry in the data set.
    needs_numbers: bool,
    skips_bad_files: bool,
    /// Whether the data set is not just a partition of one, so that its friends must end with it.
    is_whole: bool,
    /// The main chain, and then those of the friends.
    chains: Vec<Chain>,
    splitters: BTreeMap<usize, Splitter>,
    checked: BTreeSet<usize>,
    skipped: BTreeMap<usize, String>,
    counts: Counts,
    /// The file that is being counted, and the `counts` to go back to if it turns out bad.
    counts_before_file: Option<(usize, Counts)>,

    /// Each range is in one of these four states.
    /// A file that threads are opening counts as running.
    waiting: BTreeMap<Position, TaskRange>,
    running: BTreeMap<Position, Option<TaskRange>>,
    selected: BTreeMap<Position, (TaskRange, P)>,
    done: BTreeMap<Position, (TaskRange, P)>,
    merges: Vec<Task<P>>,
    /// The files of which partials have been delivered since the last [`Task::EndFile`].
    delivered_files: Option<Range<usize>>,
    is_delivering: bool,
}

impl<P> Coordinator<P> {
    /// Schedules the first pass of a cluster, or a later one that leaves out the same files.
    pub fn on_cluster(
        plan: &Plan,
        dataset: &Dataset,
        executor: Executor,
        skipped: BTreeMap<usize, String>,
    ) -> Result<Self> {
        Ok(Self::new(
            &[&PhysicalPlan::new(plan.clone())?],
            dataset,
            executor,
            Counts::new(),
            skipped,
        ))
    }

    /// Schedules a pass of plans that share their input. If there are several, none has a Range
    /// step. `counts` say how many entries each Range has seen before.
    pub(crate) fn new(
        physical_plans: &[&PhysicalPlan],
        dataset: &Dataset,
        executor: Executor,
        counts: Counts,
        skipped: BTreeMap<usize, String>,
    ) -> Self {
        let range_steps = RangeSteps::new(physical_plans[0]);
        let skips_bad_files = dataset.skips_bad_files();
        let num_files = dataset.files.members().len();
        let mut columns = physical_plans.iter().flat_map(|physical| physical.stored());
        let depends_on_earlier_files = columns.any(|(_, name)| name == ENTRY_COLUMN)
            || (skips_bad_files && !range_steps.is_empty());
        let chains = dataset.chains().map(|(alias, files)| {
            Chain::new(alias.into(), files.members().len(), files.first_entry())
        });
        let mut coordinator = Self {
            executor,
            needs_numbers: range_steps.count_entries()
                || dataset.has_several_chains()
                || matches!(executor, Executor::Threads { is_watched: true, .. })
                || (depends_on_earlier_files && num_files > 1),
            range_steps,
            skips_bad_files,
            is_whole: dataset.files.partition.is_none(),
            chains: chains.collect(),
            splitters: BTreeMap::new(),
            checked: BTreeSet::new(),
            skipped,
            counts,
            counts_before_file: None,
            waiting: BTreeMap::new(),
            running: BTreeMap::new(),
            selected: BTreeMap::new(),
            done: BTreeMap::new(),
            merges: Vec::new(),
            delivered_files: None,
            is_delivering: false,
        };
        if let Executor::Cluster { num_partitions, .. } = executor {
            for idx in 0..num_partitions {
                let (files, partition) =
                    Partition::of_chain(num_files, idx, num_partitions, skips_bad_files);
                coordinator.add_range(idx, files, partition, false);
            }
        }
        coordinator
    }

    fn add_range(
        &mut self,
        idx: usize,
        files: Range<usize>,
        partition: Partition,
        is_for_server: bool,
    ) {
        let halved = partition.start..partition.end;
        let range = TaskRange { partition_idx: idx, files, partition, halved, is_for_server };
        if !self.is_dropped(&range.files) {
            self.waiting.insert(range.position(), range);
        }
    }

    /// Whether files should be verified when they are opened. Otherwise each of a cluster's tasks
    /// would wait to learn whether the entries before it count.
    pub fn wants_checks(&self) -> bool {
        self.skips_bad_files && self.needs_numbers && !self.range_steps.can_end_early()
    }

    /// Takes the outcome of [`Task::Open`] for one file, which is None if it is
    /// [skipped](Self::skip).
    pub fn opened(&mut self, chain_idx: usize, file_idx: usize, opened: Option<Opened>) {
        let Opened { num_entries, is_checked, splitter } = opened.unwrap_or_default();
        let chain = &mut self.chains[chain_idx];
        chain.lengths[file_idx] = Some(num_entries);
        chain.num_opening -= 1;
        self.checked.extend(is_checked.then_some(file_idx));
        if chain_idx == 0 && self.is_for_threads() {
            self.running.remove(&Position::start_of(file_idx));
        }
        if let Some(splitter) = splitter.filter(|splitter| !splitter.entries.is_empty()) {
            let partition = Partition::exact(splitter.entries.clone(), num_entries);
            self.add_range(0, file_idx..file_idx + 1, partition, splitter.server_entries.is_some());
            self.splitters.insert(file_idx, splitter);
        }
    }

    /// Takes the partials of a task or a merge, and the Range steps' counts after a task.
    pub fn ran(&mut self, position: Position, partials: P, counts: Option<Counts>) {
        let Some(range) = self.finish(position) else { return };
        if let Some(counts) = counts.filter(|_| self.is_counting(&range)) {
            let before = std::mem::replace(&mut self.counts, counts);
            if self.counts_before_file.as_ref().is_none_or(|(idx, _)| *idx != position.file_idx) {
                self.counts_before_file = Some((position.file_idx, before));
            }
        }
        self.done.insert(position, (range, partials));
        if !self.streams() {
            self.merge_with_sibling(position);
        }
    }

    /// Takes the entries that a server has selected for the rest of the plan.
    pub(crate) fn selected(&mut self, position: Position, selected: P) {
        if let Some(range) = self.finish(position) {
            self.selected.insert(position, (range, selected));
        }
    }

    /// Takes back a task that a server has not run.
    /// Unless `may_take_more`, the server gets no others.
    pub(crate) fn refused(&mut self, position: Position, may_take_more: bool) {
        if let Some(range) = self.finish(position) {
            self.waiting.insert(position, TaskRange { is_for_server: false, ..range });
        }
        self.waiting.values_mut().for_each(|range| range.is_for_server &= may_take_more);
    }

    /// Takes the outcome of [`Task::Deliver`] or [`Task::EndFile`].
    pub fn delivered(&mut self) {
        self.is_delivering = false;
    }

    /// Leaves a file out, with all that has been computed for it.
    pub fn skip(&mut self, file_idx: usize, cause: String) -> Result<()> {
        if self.skipped.contains_key(&file_idx) {
            return Ok(());
        }
        if self.needs_numbers && file_idx < self.chains[0].num_numbered() {
            return Err(Error::TooLateToSkip(cause));
        }
        self.skipped.insert(file_idx, cause);
        let is_kept = |range: &TaskRange| range.files != (file_idx..file_idx + 1);
        let of_file = Position::start_of(file_idx)..Position::start_of(file_idx + 1);
        let dropped = self.waiting.range(of_file).filter(|(_, range)| !is_kept(range));
        for position in dropped.map(|(position, _)| *position).collect::<Vec<_>>() {
            self.waiting.remove(&position);
        }
        self.selected.retain(|_, (range, _)| is_kept(range));
        self.done.retain(|_, (range, _)| is_kept(range));
        if let Some((_, before)) = self.counts_before_file.take_if(|(idx, _)| *idx == file_idx) {
            self.counts = before;
        }
        Ok(())
    }

    /// Ends a running task, and returns its range unless its file has been skipped.
    fn finish(&mut self, position: Position) -> Option<TaskRange> {
        self.running.remove(&position).flatten().filter(|range| !self.is_dropped(&range.files))
    }

    /// Ends a task that has failed, after its file has been [skipped](Self::skip).
    pub(crate) fn abandon(&mut self, position: Position) {
        self.finish(position);
    }

    /// Whether a range lies in one skipped file.
    /// A task of several files leaves out bad ones itself.
    fn is_dropped(&self, files: &Range<usize>) -> bool {
        files.len() == 1 && self.skipped.contains_key(&files.start)
    }

    /// Queues the merge of two halves once both are done, which rebuilds the tree of halvings.
    fn merge_with_sibling(&mut self, position: Position) {
        let earlier = self.done.range(..=position).rev().take(2).map(|(position, _)| *position);
        let with_later_half = |start: Position| {
            let (first, _) = &self.done[&start];
            let middle = Position { offset: first.partition.end, ..start };
            let (second, _) = self.done.get(&middle)?;
            (second.halved == (start.offset..second.partition.end)).then_some((start, middle))
        };
        let Some((position, middle)) = earlier.filter_map(with_later_half).next() else { return };
        let (mut range, earlier) = self.done.remove(&position).expect("it was found");
        let (second, later) = self.done.remove(&middle).expect("it was found");
        range.partition.end = second.partition.end;
        self.running.insert(position, Some(range));
        self.merges.push(Task::Merge { position, earlier, later });
    }

    /// Whether nothing is left to do.
    /// The answer is up to date once [`Self::next`] has returned None.
    pub fn is_finished(&self) -> bool {
        let is_idle = self.running.is_empty()
            && self.delivered_files.is_none()
            && !self.is_delivering
            && self.chains.iter().all(|chain| chain.num_opening == 0);
        is_idle && self.waiting.is_empty() && self.selected.is_empty() && self.done.is_empty()
    }

    /// Returns the skipped files, each with the cause.
    pub fn skipped(&self) -> &BTreeMap<usize, String> {
        &self.skipped
    }

    /// Returns how many entries each Range step has seen.
    pub(crate) fn counts(&self) -> &Counts {
        &self.counts
    }

    /// Whether a file of the main chain is being opened, or has entries that are yet to be run.
    pub(crate) fn has_tasks_of(&self, file_idx: usize) -> bool {
        let of_file = || Position::start_of(file_idx)..Position::start_of(file_idx + 1);
        self.running.range(of_file()).next().is_some()
            || self.waiting.range(of_file()).next().is_some()
            || self.selected.range(of_file()).next().is_some()
    }

    /// The first file of a chain that a task may still read.
    pub(crate) fn first_in_use(&self, chain_idx: usize) -> usize {
        let file_idx = self.first_unsettled();
        if chain_idx == 0 {
            return file_idx;
        }
        let main = &self.chains[0];
        let next = self.first_unfinished();
        let entry = main.starts.get(next.file_idx).map_or(main.end(), |start| start + next.offset);
        self.chains[chain_idx].file_of(entry)
    }

    fn is_for_threads(&self) -> bool {
        matches!(self.executor, Executor::Threads { .. })
    }

    fn streams(&self) -> bool {
        !matches!(self.executor, Executor::Threads { streams: false, .. })
    }

    /// Returns the position before which every entry has been run.
    fn first_unfinished(&self) -> Position {
        let main = &self.chains[0];
        let unplanned = if self.is_for_threads() { main.next_to_open } else { main.lengths.len() };
        let firsts =
            [self.waiting.keys().next(), self.running.keys().next(), self.selected.keys().next()];
        firsts.into_iter().flatten().copied().fold(Position::start_of(unplanned), Position::min)
    }

    /// Returns the first file that is neither in the results nor skipped.
    fn first_unsettled(&self) -> usize {
        let done = self.done.keys().next().map(|position| position.file_idx);
        let delivered = self.delivered_files.as_ref().map(|files| files.start);
        done.into_iter().chain(delivered).fold(self.first_unfinished().file_idx, usize::min)
    }
}
