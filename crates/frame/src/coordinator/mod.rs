//! The one scheduler: a state machine that hands out tasks and takes their outcomes. It does no I/O.
//!
//! Threads, a storage server and a cluster only carry its tasks. Where a file is cut, and in which
//! order partials are merged, depends on the plan and the data alone. So results are the same to the
//! bit whoever runs what, and a file that turns out bad is dropped without running anything again.

mod chain;
mod choosing;
mod cutter;
mod partition;
mod ranges;
mod task;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use self::chain::Chain;
pub(crate) use self::cutter::Cutter;
pub use self::cutter::PIECE_ENTRIES;
pub use self::partition::Partition;
pub use self::ranges::Counts;
pub(crate) use self::ranges::Ranges;
pub use self::task::{Assignment, FriendFiles, Position, Task, Worker};
use crate::outline::Outline;
use crate::view::ENTRY_COLUMN;
use crate::{Dataset, Error, Plan, Result};

/// Who carries the tasks.
#[derive(Clone, Copy)]
pub enum Carriers {
    /// They open each file first, and halve it for as long as its [`Cutter`] says.
    Threads {
        /// The most tasks, or files, whose partials may wait for an earlier one.
        window: usize,
        /// Whether each task is delivered by itself, and not merged with its neighbours first.
        streams: bool,
        /// Whether one task must end before the next begins.
        is_serial: bool,
        /// Whether partial results are shown, which goes by the numbers of the entries.
        is_watched: bool,
    },
    /// They get fractions of the chain, for which no file need be opened.
    Cluster { num_partitions: usize, num_cores: usize },
}

/// What opening a file has shown.
#[derive(Default)]
pub struct Opened {
    pub num_entries: u64,
    /// Whether it was read through, and cannot turn out bad any more.
    pub is_checked: bool,
    /// How threads are to cut it.
    pub cutter: Option<Cutter>,
}

/// Entries that are, or will be cut into, a task.
#[derive(Clone)]
struct Portion {
    partition_idx: usize,
    files: Range<usize>,
    partition: Partition,
    /// The range that was halved at this portion's start. For a file's first portion, all its entries.
    halved: Range<u64>,
    is_for_server: bool,
}

impl Portion {
    fn position(&self) -> Position {
        Position { file_idx: self.files.start, offset: self.partition.start }
    }

    fn offsets(&self) -> Range<u64> {
        self.partition.start..self.partition.end
    }
}

/// Schedules one pass over a data set. `P` stands for the partials of a task.
///
/// A carrier asks for the [next](Self::next) task, does it, and reports the outcome as the
/// [`Task`] says, until the pass [is finished](Self::is_finished). An error that is no file's fault
/// is the carrier's to raise.
pub struct Coordinator<P> {
    carriers: Carriers,
    ranges: Ranges,
    /// Whether a task must know the number of its first entry in the data set.
    needs_numbers: bool,
    skips_bad_files: bool,
    /// Whether the data set is not just a partition of one, so that its friends must end with it.
    is_whole: bool,
    /// The main one, and then the friends.
    chains: Vec<Chain>,
    cutters: BTreeMap<usize, Cutter>,
    checked: BTreeSet<usize>,
    skipped: BTreeMap<usize, String>,
    counts: Counts,
    /// The same before the file that is being counted, in case that turns out bad.
    counts_before_file: Option<(usize, Counts)>,

    /// A portion is in one of these at a time. Threads' files that are being opened count as running.
    waiting: BTreeMap<Position, Portion>,
    running: BTreeMap<Position, Option<Portion>>,
    selected: BTreeMap<Position, (Portion, P)>,
    done: BTreeMap<Position, (Portion, P)>,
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
        carriers: Carriers,
        skipped: BTreeMap<usize, String>,
    ) -> Result<Self> {
        Ok(Self::new(&[&Outline::new(plan.clone())?], dataset, carriers, Counts::new(), skipped))
    }

    /// Of several `outlines`, none has a Range. `counts` say how far the Ranges have come.
    pub(crate) fn new(
        outlines: &[&Outline],
        dataset: &Dataset,
        carriers: Carriers,
        counts: Counts,
        skipped: BTreeMap<usize, String>,
    ) -> Self {
        let ranges = Ranges::new(outlines[0]);
        let skips_bad_files = dataset.skips_bad_files();
        let num_files = dataset.files.members().len();
        let mut columns = outlines.iter().flat_map(|outline| outline.stored());
        let depends_on_earlier_files = columns.any(|(_, name)| name == ENTRY_COLUMN)
            || (skips_bad_files && !ranges.is_empty());
        let chains = dataset.chains().map(|(alias, files)| {
            Chain::new(alias.into(), files.members().len(), files.first_entry())
        });
        let mut coordinator = Self {
            carriers,
            needs_numbers: ranges.count_entries()
                || dataset.has_several_chains()
                || matches!(carriers, Carriers::Threads { is_watched: true, .. })
                || (depends_on_earlier_files && num_files > 1),
            ranges,
            skips_bad_files,
            is_whole: dataset.files.partition.is_none(),
            chains: chains.collect(),
            cutters: BTreeMap::new(),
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
        if let Carriers::Cluster { num_partitions, .. } = carriers {
            for idx in 0..num_partitions {
                let (files, partition) =
                    Partition::of_chain(num_files, idx, num_partitions, skips_bad_files);
                coordinator.add_portion(idx, files, partition, false);
            }
        }
        coordinator
    }

    fn add_portion(
        &mut self,
        idx: usize,
        files: Range<usize>,
        partition: Partition,
        is_for_server: bool,
    ) {
        let halved = partition.start..partition.end;
        let portion = Portion { partition_idx: idx, files, partition, halved, is_for_server };
        if !self.is_dropped(&portion.files) {
            self.waiting.insert(portion.position(), portion);
        }
    }

    /// Whether files should be read through when they are opened. Otherwise each of a cluster's
    /// tasks would wait to learn whether the entries before it count.
    pub fn wants_checks(&self) -> bool {
        self.skips_bad_files && self.needs_numbers && !self.ranges.can_end_early()
    }

    /// Takes the outcome of [`Task::Open`] for one file. None if it is [skipped](Self::skip).
    pub fn opened(&mut self, chain_idx: usize, file_idx: usize, opened: Option<Opened>) {
        let Opened { num_entries, is_checked, cutter } = opened.unwrap_or_default();
        let chain = &mut self.chains[chain_idx];
        chain.lengths[file_idx] = Some(num_entries);
        chain.num_opening -= 1;
        self.checked.extend(is_checked.then_some(file_idx));
        if chain_idx == 0 && self.is_for_threads() {
            self.running.remove(&Position::start_of(file_idx));
        }
        if let Some(cutter) = cutter.filter(|cutter| !cutter.entries.is_empty()) {
            let partition = Partition::exact(cutter.entries.clone(), num_entries);
            self.add_portion(0, file_idx..file_idx + 1, partition, cutter.server_entries.is_some());
            self.cutters.insert(file_idx, cutter);
        }
    }

    /// Takes the partials of a task, and how far the Ranges have come if it ran any.
    pub fn ran(&mut self, position: Position, partials: P, counts: Option<Counts>) {
        let Some(portion) = self.finish(position) else { return };
        if let Some(counts) = counts.filter(|_| self.is_counting(&portion)) {
            let before = std::mem::replace(&mut self.counts, counts);
            if self.counts_before_file.as_ref().is_none_or(|(idx, _)| *idx != position.file_idx) {
                self.counts_before_file = Some((position.file_idx, before));
            }
        }
        self.done.insert(position, (portion, partials));
        if !self.streams() {
            self.merge_with_sibling(position);
        }
    }

    /// Takes the entries that a server has selected for the rest of the plan.
    pub(crate) fn selected(&mut self, position: Position, selected: P) {
        if let Some(portion) = self.finish(position) {
            self.selected.insert(position, (portion, selected));
        }
    }

    /// Takes back a task that a server has not run. Unless it `may_take_more`, it gets no others.
    pub(crate) fn refused(&mut self, position: Position, may_take_more: bool) {
        if let Some(portion) = self.finish(position) {
            self.waiting.insert(position, Portion { is_for_server: false, ..portion });
        }
        self.waiting.values_mut().for_each(|portion| portion.is_for_server &= may_take_more);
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
        let is_kept = |portion: &Portion| portion.files != (file_idx..file_idx + 1);
        let of_file = Position::start_of(file_idx)..Position::start_of(file_idx + 1);
        let dropped = self.waiting.range(of_file).filter(|(_, portion)| !is_kept(portion));
        for position in dropped.map(|(position, _)| *position).collect::<Vec<_>>() {
            self.waiting.remove(&position);
        }
        self.selected.retain(|_, (portion, _)| is_kept(portion));
        self.done.retain(|_, (portion, _)| is_kept(portion));
        if let Some((_, before)) = self.counts_before_file.take_if(|(idx, _)| *idx == file_idx) {
            self.counts = before;
        }
        Ok(())
    }

    /// Ends a running task, and gives its portion unless its file has been skipped.
    fn finish(&mut self, position: Position) -> Option<Portion> {
        self.running.remove(&position).flatten().filter(|portion| !self.is_dropped(&portion.files))
    }

    /// Ends a task that has failed, after its file has been [skipped](Self::skip).
    pub(crate) fn abandon(&mut self, position: Position) {
        self.finish(position);
    }

    /// Whether a portion of these files is of no use. One of several files leaves out bad ones itself.
    fn is_dropped(&self, files: &Range<usize>) -> bool {
        files.len() == 1 && self.skipped.contains_key(&files.start)
    }

    /// Two halves are merged as soon as both are done, which rebuilds the tree of halvings.
    fn merge_with_sibling(&mut self, position: Position) {
        let earlier = self.done.range(..=position).rev().take(2).map(|(position, _)| *position);
        let with_later_half = |start: Position| {
            let (first, _) = &self.done[&start];
            let middle = Position { offset: first.partition.end, ..start };
            let (second, _) = self.done.get(&middle)?;
            (second.halved == (start.offset..second.partition.end)).then_some((start, middle))
        };
        let Some((position, middle)) = earlier.filter_map(with_later_half).next() else { return };
        let (mut portion, earlier) = self.done.remove(&position).expect("it was found");
        let (second, later) = self.done.remove(&middle).expect("it was found");
        portion.partition.end = second.partition.end;
        self.running.insert(position, Some(portion));
        self.merges.push(Task::Merge { position, earlier, later });
    }

    /// Whether nothing is left to do. It is up to date once [`Self::next`] has given nothing.
    pub fn is_finished(&self) -> bool {
        let is_idle = self.running.is_empty()
            && self.delivered_files.is_none()
            && !self.is_delivering
            && self.chains.iter().all(|chain| chain.num_opening == 0);
        is_idle && self.waiting.is_empty() && self.selected.is_empty() && self.done.is_empty()
    }

    /// The files that are left out, each with the cause.
    pub fn skipped(&self) -> &BTreeMap<usize, String> {
        &self.skipped
    }

    /// How far the Ranges have come.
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
        matches!(self.carriers, Carriers::Threads { .. })
    }

    fn streams(&self) -> bool {
        !matches!(self.carriers, Carriers::Threads { streams: false, .. })
    }

    /// Every entry before this has been run.
    fn first_unfinished(&self) -> Position {
        let main = &self.chains[0];
        let unplanned = if self.is_for_threads() { main.next_to_open } else { main.lengths.len() };
        let firsts =
            [self.waiting.keys().next(), self.running.keys().next(), self.selected.keys().next()];
        firsts.into_iter().flatten().copied().fold(Position::start_of(unplanned), Position::min)
    }

    /// Every file before this one is in the results, or left out.
    fn first_unsettled(&self) -> usize {
        let done = self.done.keys().next().map(|position| position.file_idx);
        let delivered = self.delivered_files.as_ref().map(|files| files.start);
        done.into_iter().chain(delivered).fold(self.first_unfinished().file_idx, usize::min)
    }
}
