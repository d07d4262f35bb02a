//! The scheduling policy: which task a worker gets next.

use std::cmp::Reverse;
use std::ops::Range;

use super::{Assignment, Coordinator, Executor, Position, Task, TaskRange, Worker};
use crate::{Error, Result};

/// The most files that one of a cluster's tasks opens.
const MAX_OPENED_TOGETHER: usize = 64;

impl<P> Coordinator<P> {
    /// Returns the next task for `worker`. None if there is none just now.
    pub fn next(&mut self, worker: Worker) -> Result<Option<Task<P>>> {
        self.number_entries()?;
        self.drop_past_ranges();
        if worker.is_server {
            return Ok(self.run_in_order(|range| range.is_for_server));
        }
        let may_take = |range: &TaskRange| !range.is_for_server || worker.helps_server;
        let task = self.delivery().or_else(|| self.merges.pop()).or_else(|| self.resumption());
        Ok(task.or_else(|| match self.streams() || self.is_serial() {
            true => self.run_in_order(may_take).or_else(|| self.opening()),
            // A new file comes before half of another's, since no page is then needed by both.
            false => self
                .continuation(worker)
                .or_else(|| self.opening())
                .or_else(|| self.run_largest())
                .or_else(|| self.run_in_order(may_take)),
        }))
    }

    /// Whether there are tasks that a server has yet to take.
    pub(crate) fn server_has_backlog(&self) -> bool {
        self.waiting.values().any(|range| range.is_for_server && !self.is_counting(range))
    }

    fn is_serial(&self) -> bool {
        matches!(self.executor, Executor::Threads { is_serial: true, .. })
    }

    fn max_in_flight(&self) -> usize {
        if let Executor::Threads { max_in_flight, .. } = self.executor {
            max_in_flight
        } else {
            usize::MAX
        }
    }

    /// Numbers the entries of the files that are sure to count, and compares the friends' lengths.
    fn number_entries(&mut self) -> Result<()> {
        let first_unsettled = self.first_unsettled();
        // A partition's friends reach only as far as its entries.
        let last = self.waiting.values().next_back().filter(|_| !self.is_whole);
        let needed = last.and_then(|range| self.bounds(range));
        let (main, friends) = self.chains.split_first_mut().expect("there is a main chain");
        main.number(|file_idx, length| {
            let is_sure = !self.skips_bad_files
                || file_idx < first_unsettled
                || self.checked.contains(&file_idx);
            if self.skipped.contains_key(&file_idx) { Some(0) } else { length.filter(|_| is_sure) }
        });
        for friend in friends {
            friend.number(|_, length| length);
            let end = if self.is_whole {
                main.end()
            } else {
                needed.as_ref().map_or(0, |bounds| bounds.end)
            };
            let is_short = friend.is_numbered() && friend.end() < end;
            let is_long = self.is_whole && main.is_numbered() && main.end() < friend.end();
            if is_short || is_long {
                return Err(Error::Invalid(format!(
                    "the friend \"{}\" has {} entries than the table; one of them ends after {}",
                    friend.alias,
                    if is_short { "fewer" } else { "more" },
                    friend.end().min(main.end()),
                )));
            }
        }
        Ok(())
    }

    /// Returns bounds on a task's entry numbers in the data set. None until they are known.
    fn bounds(&self, TaskRange { files, partition, .. }: &TaskRange) -> Option<Range<u64>> {
        let main = &self.chains[0];
        let start = main.starts.get(files.start)? + partition.earliest(main.lengths[files.start]?);
        let last = files.end - 1;
        let end = match self.chains.len() {
            // Only friends need the end, and finding it may take opening more files.
            1 => u64::MAX,
            _ => main.starts.get(last)? + partition.latest(main.lengths[last]?),
        };
        Some(start..end)
    }

    /// Returns a lower bound on the number of a task's first entry.
    fn earliest_entry(&self, range: &TaskRange) -> u64 {
        let main = &self.chains[0];
        let of_file = || main.starts.get(range.files.start).copied().unwrap_or(main.end());
        self.bounds(range).map_or_else(of_file, |bounds| bounds.start)
    }

    /// Whether what passes a Range step in these entries depends on all the entries before.
    pub(super) fn is_counting(&self, range: &TaskRange) -> bool {
        self.range_steps.are_counting(&self.counts, self.earliest_entry(range))
    }

    /// Drops the waiting entries that lie beyond the end of every Range step.
    fn drop_past_ranges(&mut self) {
        while let Some((position, range)) = self.waiting.first_key_value()
            && self.range_steps.are_done(&self.counts, self.earliest_entry(range))
            && (!self.skips_bad_files || position.file_idx <= self.first_unsettled())
        {
            self.waiting.pop_first();
        }
    }

    /// Returns the next [`Task::Deliver`] or [`Task::EndFile`]. Only one of them runs at a time.
    fn delivery(&mut self) -> Option<Task<P>> {
        if self.is_delivering {
            return None;
        }
        let unfinished = self.first_unfinished();
        let next = self.done.keys().next().map_or(unfinished, |done| unfinished.min(*done));
        let task = match self.delivered_files.take_if(|files| files.start < next.file_idx) {
            Some(files) => Task::EndFile { is_good: !self.is_dropped(&files) },
            None => {
                let streams = self.streams();
                let first = self.done.first_entry().filter(|first| *first.key() < unfinished)?;
                let is_whole_file = first.get().0.halved == first.get().0.offsets();
                let (range, partials) = (streams || is_whole_file).then(|| first.remove())?;
                self.delivered_files = Some(range.files);
                Task::Deliver { file_idx: next.file_idx, partials }
            }
        };
        self.is_delivering = true;
        Some(task)
    }

    /// Returns the next [`Task::Resume`], if a server has selected any entries.
    fn resumption(&mut self) -> Option<Task<P>> {
        let (&position, (range, _)) = self.selected.first_key_value()?;
        let is_due = !self.is_serial() || position == self.first_unfinished();
        let assignment = self.assignment(range).filter(|_| is_due)?;
        let (range, selected) = self.selected.remove(&position)?;
        self.running.insert(position, Some(range));
        Some(Task::Resume { assignment, selected })
    }

    /// Starts the entries right after a worker's last, whose pages it may still hold.
    fn continuation(&mut self, worker: Worker) -> Option<Task<P>> {
        let range = self.waiting.get(&worker.resumes_at?).filter(|range| !range.is_for_server)?;
        self.start(range.position())
    }

    /// Starts the first task of the largest waiting range. This is work stealing.
    fn run_largest(&mut self) -> Option<Task<P>> {
        let is_ready = |range: &&TaskRange| {
            !range.is_for_server && (!self.needs_numbers || self.bounds(range).is_some())
        };
        let size = |range: &&TaskRange| Reverse(range.partition.end - range.partition.start);
        self.start(self.waiting.values().filter(is_ready).min_by_key(size)?.position())
    }

    /// Starts the first range that `takes` accepts, unless too many partials are waiting for
    /// earlier ones.
    fn run_in_order(&mut self, takes: impl Fn(&TaskRange) -> bool) -> Option<Task<P>> {
        let range = self.waiting.values().find(|range| takes(range))?;
        let undelivered = if self.streams() { self.done.len() } else { 0 };
        let has_room =
            self.running.len() + self.selected.len() + undelivered < self.max_in_flight();
        let must_be_first = self.is_counting(range) || (self.is_serial() && !range.is_for_server);
        let is_first = range.position() == self.first_unfinished();
        // The first entries may be all that the others are waiting for.
        let is_awaited =
            is_first && self.done.keys().next().is_none_or(|done| *done > range.position());
        let may_start = (has_room || is_awaited) && (is_first || !must_be_first);
        may_start.then_some(range.position()).and_then(|position| self.start(position))
    }

    /// Halves a waiting range until it is one task.
    /// Returns that task, if its assignment is known yet.
    fn start(&mut self, position: Position) -> Option<Task<P>> {
        let mut range = self.waiting.remove(&position)?;
        while let Some(splitter) = self.splitters.get(&position.file_idx)
            && let Some(middle) = splitter.halve(&range.offsets(), range.is_for_server)
        {
            let mut later = TaskRange { halved: range.offsets(), ..range.clone() };
            later.partition.start = middle;
            range.partition.end = middle;
            self.waiting.insert(later.position(), later);
        }
        let Some(assignment) = self.assignment(&range) else {
            self.waiting.insert(position, range);
            return None;
        };
        let task = if range.is_for_server { Task::Serve } else { Task::Run };
        self.running.insert(position, Some(range));
        Some(task(assignment))
    }

    /// Describes a task to its worker.
    /// None until the files have been opened that tell where it lies.
    fn assignment(&self, range: &TaskRange) -> Option<Assignment> {
        let bounds = if self.needs_numbers { self.bounds(range)? } else { 0..0 };
        let friends = self.chains[1..].iter().map(|friend| friend.covering(&bounds));
        let mut partition = range.partition;
        partition.first_entry =
            self.chains[0].starts[if self.needs_numbers { range.files.start } else { 0 }];
        let skipped = self.skipped.range(range.files.clone());
        Some(Assignment {
            position: range.position(),
            partition_idx: range.partition_idx,
            files: range.files.clone(),
            partition,
            friends: friends.collect::<Option<_>>()?,
            counts: self.counts.clone(),
            skipped: skipped.map(|(idx, cause)| (*idx, cause.clone())).collect(),
        })
    }

    /// Returns a [`Task::Open`] for the next files that are needed.
    fn opening(&mut self) -> Option<Task<P>> {
        let first_in_use = self.first_unsettled();
        while self.splitters.first_key_value().is_some_and(|(idx, _)| *idx < first_in_use) {
            self.splitters.pop_first();
        }
        let chain_idx = (0..self.chains.len()).find(|&idx| self.wants_file_of(idx))?;
        let counts_all = self.counts_all();
        let chain = &mut self.chains[chain_idx];
        let count = match self.executor {
            Executor::Cluster { num_cores, .. } if counts_all => {
                (chain.lengths.len() / (4 * num_cores)).clamp(1, MAX_OPENED_TOGETHER)
            }
            _ => 1,
        };
        let files = chain.next_to_open..chain.lengths.len().min(chain.next_to_open + count);
        chain.next_to_open = files.end;
        chain.num_opening += files.len();
        if chain_idx == 0 && self.is_for_threads() {
            self.running.insert(Position::start_of(files.start), None);
        }
        Some(Task::Open { chain_idx, files })
    }

    /// Whether a cluster counts the entries of all the files at once.
    fn counts_all(&self) -> bool {
        !self.is_for_threads() && self.needs_numbers && !self.range_steps.can_end_early()
    }

    /// Whether to open a chain's next file now. No file is opened if a Range may end before it.
    fn wants_file_of(&self, chain_idx: usize) -> bool {
        let chain = &self.chains[chain_idx];
        let main = &self.chains[0];
        if !chain.has_unopened() || !(self.is_for_threads() || self.needs_numbers) {
            return false;
        }
        if self.counts_all() {
            return true;
        }
        if chain_idx == 0 && !self.range_steps.can_end_early() {
            return chain.next_to_open < self.first_unsettled() + self.max_in_flight();
        }
        let is_over = self.range_steps.are_done(&self.counts, main.end());
        let may_end =
            !self.running.is_empty() && self.range_steps.are_counting(&self.counts, main.end());
        let is_needed = match (chain_idx, self.waiting.values().next()) {
            (0, Some(range)) => {
                !may_end && self.bounds(range).is_none() && chain.next_to_open < range.files.end
            }
            (0, None) => {
                let is_due = main.num_numbered() >= chain.next_to_open;
                self.is_for_threads() && is_due && !may_end && !is_over
            }
            (_, Some(range)) => {
                self.bounds(range).is_some_and(|bounds| chain.covering(&bounds).is_none())
            }
            // A friend must not go on after the main chain.
            (_, None) => self.is_whole && main.is_numbered() && !is_over,
        };
        is_needed && chain.num_opening == 0
    }
}
