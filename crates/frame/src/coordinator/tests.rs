//! Simulated workers take and finish tasks in random orders. No order may change the outcome.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use proptest::collection::vec;
use proptest::option::weighted;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;
use skirret_scan::Fetcher;

use super::{Assignment, Coordinator, Counts, Executor, Opened, Position, Splitter, Task, Worker};
use crate::physical::PhysicalPlan;
use crate::resolved::{Cut, CutId};
use crate::{Dataset, Files, Member, Skips};

const PAGE_STARTS: [u64; 5] = [0, 7, 15, 26, 31];
const TASK_ENTRIES: u64 = 4;

/// A simulated file.
#[derive(Clone, Copy, Debug)]
struct File {
    num_entries: u64,
    /// An entry that cannot be read. If it is past the end, the file does not even open.
    damage: Option<u64>,
}

impl File {
    fn opens(&self) -> bool {
        self.damage.is_none_or(|entry| entry < self.num_entries)
    }
}

/// The kinds of plan that the coordinator treats differently.
#[derive(Clone, Copy, Debug)]
enum Analysis {
    Plain,
    EntryNumbers,
    Range { end: u64, is_after_filter: bool },
}

/// The entries that have counted, each with its file, and how they were grouped in merging.
#[derive(Debug, Default, PartialEq)]
struct Rows {
    entries: Vec<(usize, u64)>,
    grouping: String,
}

impl Rows {
    fn add(&mut self, later: Self) {
        self.entries.extend(later.entries);
        self.grouping = format!("({} {})", self.grouping, later.grouping);
    }
}

/// An executor that runs a coordinator's tasks on simulated files.
struct Simulation<'a> {
    files: &'a [File],
    analysis: Analysis,
    coordinator: Coordinator<Rows>,
    range_after_filter: Option<CutId>,
    were_read: BTreeSet<(usize, u64)>,
    of_file: Rows,
    total: Rows,
}

impl<'a> Simulation<'a> {
    fn new(files: &'a [File], analysis: Analysis, executor: Executor) -> Self {
        let filter = json!({"kind": "filter", "expression": "x"});
        let range = |end| json!({"kind": "range", "begin": 0, "end": end, "stride": 1});
        let columns = ["x"];
        let (steps, columns) = match analysis {
            Analysis::Plain => (vec![], columns),
            Analysis::EntryNumbers => (vec![], ["rdfentry_"]),
            Analysis::Range { end, is_after_filter: false } => (vec![range(end)], columns),
            Analysis::Range { end, is_after_filter: true } => (vec![filter, range(end)], columns),
        };
        let nodes: Vec<_> =
            (0..).zip(steps).map(|(idx, step)| json!({"parent": idx, "step": step})).collect();
        let action = json!({"node": nodes.len(), "kind": "total", "columns": columns});
        let plan = json!({"version": 1, "ignore_bounds": false, "stored_types": {}, "nodes": nodes, "actions": [action]});
        let physical = PhysicalPlan::new(serde_json::from_value(plan).unwrap()).unwrap();
        let is_range = |cut: &CutId| matches!(physical.resolved.cut(*cut), Cut::Range(_));
        let is_after_filter = matches!(analysis, Analysis::Range { is_after_filter: true, .. });

        let members = files.iter().map(|_| Member::default()).collect();
        let has_damage = files.iter().any(|file| file.damage.is_some());
        let skips = if has_damage { Skips::Bad } else { Skips::Nothing };
        let dataset =
            Dataset::new(Files::new(members, Fetcher::plain(), None), Vec::new(), skips).unwrap();
        Self {
            files,
            analysis,
            coordinator: Coordinator::new(
                &[&physical],
                &dataset,
                executor,
                Counts::new(),
                BTreeMap::new(),
            ),
            range_after_filter: physical
                .cuts
                .iter()
                .copied()
                .find(is_range)
                .filter(|_| is_after_filter),
            were_read: BTreeSet::new(),
            of_file: Rows::default(),
            total: Rows::default(),
        }
    }

    /// Runs the pass to its end. Each of the `choices` says which worker goes on next.
    fn finish(mut self, num_workers: usize, choices: &[usize]) -> Rows {
        let mut workers: Vec<_> = (0..num_workers).map(|_| (None, None)).collect();
        for choice in choices.iter().copied().chain((0..num_workers).cycle()).take(100_000) {
            let (task, resumes_at) = &mut workers[choice % num_workers];
            if let Some(task) = task.take() {
                *resumes_at = self.execute(task).or(*resumes_at);
                continue;
            }
            *task = self
                .coordinator
                .next(Worker { resumes_at: *resumes_at, ..Worker::default() })
                .unwrap();
            if workers.iter().all(|(task, _)| task.is_none()) {
                assert!(self.coordinator.is_finished(), "nobody has a task");
                return self.total;
            }
        }
        panic!("the tasks do not end");
    }

    /// Executes a task. Returns the position at which the worker has stopped, if it ran entries.
    fn execute(&mut self, task: Task<Rows>) -> Option<Position> {
        match task {
            Task::Open { files, .. } => files.for_each(|file_idx| self.open(file_idx)),
            Task::Run(assignment) => {
                self.run(&assignment);
                return Some(Position { offset: assignment.partition.end, ..assignment.position });
            }
            Task::Merge { position, mut earlier, later } => {
                earlier.add(later);
                self.coordinator.ran(position, earlier, None);
            }
            Task::Deliver { partials, .. } => {
                self.of_file.add(partials);
                self.coordinator.delivered();
            }
            Task::EndFile { is_good } => {
                let of_file = std::mem::take(&mut self.of_file);
                if is_good {
                    self.total.add(of_file);
                }
                self.coordinator.delivered();
            }
            Task::Serve(_) | Task::Resume { .. } => unreachable!("there is no server"),
        }
        None
    }

    fn open(&mut self, file_idx: usize) {
        let file @ File { num_entries, damage } = self.files[file_idx];
        let is_for_threads = self.coordinator.is_for_threads();
        let is_checked = !is_for_threads && self.coordinator.wants_checks();
        if !file.opens() || (is_checked && damage.is_some()) {
            self.coordinator.skip(file_idx, String::new()).unwrap();
            return self.coordinator.opened(0, file_idx, None);
        }
        let splitter = is_for_threads.then(|| {
            Splitter::new(0..num_entries, num_entries, 1..TASK_ENTRIES, PAGE_STARTS.into())
        });
        self.coordinator.opened(0, file_idx, Some(Opened { num_entries, is_checked, splitter }));
    }

    fn run(&mut self, Assignment { position, files, partition, counts, skipped, .. }: &Assignment) {
        let mut rows = Rows::default();
        let mut count =
            self.range_after_filter.and_then(|cut| counts.get(&cut).copied()).unwrap_or(0);
        let mut first_entry = partition.first_entry;
        for file_idx in files.clone().filter(|idx| !skipped.contains_key(idx)) {
            let file = self.files[file_idx];
            let ends = [file_idx == files.start, file_idx + 1 == files.end];
            let all = partition.entries(ends, file.num_entries, &PAGE_STARTS);
            let number =
                if self.range_after_filter.is_some() { count } else { first_entry + all.start };
            let needed = self.analysis.within_range(all, number);
            assert!(
                needed.clone().all(|entry| self.were_read.insert((file_idx, entry))),
                "an entry is read again"
            );
            if !file.opens() || file.damage.is_some_and(|entry| needed.contains(&entry)) {
                self.coordinator.skip(file_idx, String::new()).unwrap();
                continue;
            }
            if matches!(self.analysis, Analysis::EntryNumbers) {
                assert_eq!(
                    first_entry,
                    expected(&self.files[..file_idx], self.analysis).len() as u64
                );
            }
            count += needed.end - needed.start;
            first_entry += file.num_entries;
            rows.grouping += &format!("{needed:?}");
            rows.entries.extend(needed.map(|entry| (file_idx, entry)));
        }
        let counts = self.range_after_filter.map(|cut| (cut, count)).into_iter().collect();
        self.coordinator.ran(*position, rows, Some(counts));
    }
}

impl Analysis {
    /// Returns those `entries` that are needed, if the first has this `number` in the data set.
    fn within_range(self, entries: Range<u64>, number: u64) -> Range<u64> {
        let Self::Range { end, .. } = self else { return entries };
        entries.start..entries.end.min(entries.start + end.saturating_sub(number))
    }
}

/// Returns the entries that one plain loop over the files would count.
fn expected(files: &[File], analysis: Analysis) -> Vec<(usize, u64)> {
    let mut entries = Vec::new();
    for (file_idx, file) in files.iter().enumerate().filter(|(_, file)| file.opens()) {
        let needed = analysis.within_range(0..file.num_entries, entries.len() as u64);
        if file.damage.is_none_or(|entry| !needed.contains(&entry)) {
            entries.extend(needed.map(|entry| (file_idx, entry)));
        }
    }
    entries
}

fn files() -> impl Strategy<Value = Vec<File>> {
    let file = (prop_oneof![1 => Just(0), 5 => 1..40u64], weighted(0.2, 0..30u64));
    vec(file.prop_map(|(num_entries, damage)| File { num_entries, damage }), 1..7)
}

fn analyses() -> impl Strategy<Value = Analysis> {
    let range = (1..120u64, any::<bool>())
        .prop_map(|(end, is_after_filter)| Analysis::Range { end, is_after_filter });
    prop_oneof![Just(Analysis::Plain), Just(Analysis::EntryNumbers), range]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn threads_merge_the_same_entries_in_the_same_way(
        files in files(),
        analysis in analyses(),
        (streams, is_serial) in any::<(bool, bool)>(),
        (num_workers, max_in_flight) in (1..6usize, 1..9usize),
        choices in vec(0..60usize, 0..400),
    ) {
        let is_range = matches!(analysis, Analysis::Range { .. });
        let executor = |max_in_flight| Executor::Threads { max_in_flight, streams: streams || is_range, is_serial, is_watched: false };
        let rows = Simulation::new(&files, analysis, executor(max_in_flight)).finish(num_workers, &choices);
        assert_eq!(rows.entries, expected(&files, analysis));
        // Tasks past the end of a Range add nothing, so it does not matter how many there are.
        if !is_range {
            assert_eq!(rows, Simulation::new(&files, analysis, executor(3)).finish(1, &[]));
        }
    }

    #[test]
    fn a_cluster_counts_each_entry_of_each_good_file_once(
        files in files(),
        analysis in analyses(),
        (num_cores, num_partitions) in (1..6usize, 1..20usize),
        choices in vec(0..60usize, 0..400),
    ) {
        let executor = Executor::Cluster { num_partitions, num_cores };
        let rows = Simulation::new(&files, analysis, executor).finish(num_cores, &choices);
        assert_eq!(rows.entries, expected(&files, analysis));
    }
}
