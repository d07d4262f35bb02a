//! Opens the files of a pass, decides how each is split, and binds the plans to them.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use skirret_scan::Table;

use super::cached_ranges::OpenCachedRanges;
use super::offload::ServedFile;
use super::output::TaskOutput;
use super::pass::{Analysis, Pass, attributing_to};
use crate::batches::BatchSize;
use crate::bind::BoundPlan;
use crate::coordinator::{Assignment, Coordinator, Opened, Splitter};
use crate::files::{PrefetchHint, columns_in_table};
use crate::friends::AlignedFile;
use crate::join::MAX_PROBE_BLOCK_ROWS;
use crate::view::View;
use crate::{Result, lock};

/// A task whose rows wait to be written has once to twice this many bytes, decompressed.
const STREAMED_TASK_BYTES: u64 = 6 << 20;
/// The same limit for a task that only keeps its pages.
const SHARED_TASK_BYTES: u64 = 64 << 20;
/// Shorter friend files release their descriptors, since one task may need any number of them.
const SHORT_FRIEND_ENTRIES: u64 = 1 << 16;

/// A file that a pass has open.
pub(super) struct OpenFile {
    pub table: Arc<Table>,
    /// The source that was read last, with the index of each friend's file in it.
    source: Mutex<Option<(Vec<usize>, Arc<BoundSource>)>>,
    /// The pushdown state. None unless a storage server is asked to run the plan on this file.
    pub served: Option<ServedFile>,
    /// How the file is split into tasks. None for a friend.
    splitter: Option<Splitter>,
    pub cached_ranges: OpenCachedRanges,
}

impl OpenFile {
    fn new(table: Arc<Table>) -> Self {
        Self {
            table,
            source: Mutex::default(),
            served: None,
            splitter: None,
            cached_ranges: OpenCachedRanges::default(),
        }
    }

    pub(super) fn splitter(&self) -> &Splitter {
        self.splitter.as_ref().expect("it is of the main chain")
    }
}

/// A file with one file of each friend, and the program of each analysis for their columns.
pub(super) struct BoundSource {
    pub view: View,
    pub programs: Vec<Arc<BoundPlan>>,
}

impl BoundSource {
    pub(super) fn new(view: View, analyses: &[Analysis]) -> Result<Arc<Self>> {
        let programs = analyses.iter().enumerate().map(|(idx, analysis)| {
            analysis
                .bindings
                .for_view(&view, analysis.linker)
                .map_err(attributing_to(analyses, idx))
        });
        Ok(Arc::new(Self { programs: programs.collect::<Result<_>>()?, view }))
    }
}

impl Pass<'_> {
    pub(super) fn file(&self, chain_idx: usize, file_idx: usize) -> Arc<OpenFile> {
        Arc::clone(&lock(&self.files)[&(chain_idx, file_idx)])
    }

    /// Takes out the files that no task will read any more.
    pub(super) fn unused_files(&self, coordinator: &Coordinator<TaskOutput>) -> Vec<Arc<OpenFile>> {
        // Delivering to a sink still needs the file.
        let has_sink = self.analyses.iter().any(|analysis| analysis.sink.is_some());
        let mut unused = Vec::new();
        lock(&self.files).retain(|&(chain_idx, file_idx), file| {
            let is_in_use = match chain_idx {
                0 if !has_sink => coordinator.has_tasks_of(file_idx),
                _ => file_idx >= coordinator.first_in_use(chain_idx),
            };
            unused.extend((!is_in_use).then(|| Arc::clone(file)));
            is_in_use
        });
        unused
    }

    pub(super) fn open(&self, chain_idx: usize, file_idx: usize) -> Result<Opened> {
        let opened = match chain_idx {
            0 if self.known_bad.contains_key(&file_idx) => Ok(Opened::default()),
            0 => self.open_main(file_idx),
            _ => return self.open_friend(chain_idx, file_idx),
        };
        if !opened.as_ref().is_ok_and(|opened| opened.splitter.is_some()) {
            self.note_passed_over();
        }
        opened
    }

    fn take_table(&self, chain_idx: usize, file_idx: usize) -> Result<Arc<Table>> {
        let (_, files) = self.dataset.chains().nth(chain_idx).expect("it is one of them");
        // A file that may be read only in part is not prefetched.
        let is_whole =
            !self.range_steps.can_end_early() && (chain_idx == 0 || files.partition.is_none());
        let hint = is_whole.then(|| PrefetchHint {
            columns: Arc::clone(&self.columns),
            is_offloaded: self
                .offload
                .as_ref()
                .map(|offload| Arc::clone(&offload.is_on))
                .unwrap_or_default(),
            num_threads: self.num_threads(),
            recent_columns: self
                .caching
                .as_ref()
                .map(|caching| Arc::clone(&caching.recent_columns)),
        });
        let (table, warning) = files.take(file_idx, hint)?;
        lock(&self.warnings).extend(warning);
        Ok(table)
    }

    fn open_friend(&self, chain_idx: usize, file_idx: usize) -> Result<Opened> {
        let table = self.take_table(chain_idx, file_idx)?;
        let num_entries = table.num_entries();
        if num_entries < SHORT_FRIEND_ENTRIES {
            table.release_descriptor();
        }
        let file = OpenFile::new(table);
        lock(&self.files).insert((chain_idx, file_idx), file.into());
        Ok(Opened { num_entries, ..Opened::default() })
    }

    fn open_main(&self, file_idx: usize) -> Result<Opened> {
        let table = self.take_table(0, file_idx)?;
        let num_entries = table.num_entries();
        let entries = self.dataset.files.entries(file_idx, &table);
        if entries.is_empty() {
            return Ok(Opened { num_entries, ..Opened::default() });
        }
        for name in self.physical_plans().flat_map(|physical| physical.plan.copied_columns()) {
            table.copied_layout(name)?;
        }
        let mut file = OpenFile::new(table);
        let mut is_joined = self.dataset.chains().count() <= self.dataset.friends.len();
        let has_one_source = !self.dataset.has_several_chains();
        let source =
            has_one_source.then(|| self.source_of(&file, file_idx, Vec::new())).transpose()?;
        if let Some(source) = &source {
            is_joined = source.view.friends.iter().any(|friend| friend.is_joined);
            // Code with state must see no entry of a file that is then left out.
            if self.has_state && self.dataset.skips_bad_files() {
                file.table.verify(&self.columns, &|| !self.cancelled.load(Relaxed))?;
            }
            file.served = self.served_file(&source.view, entries.clone())?;
        }
        let sizes = self.task_sizes(&file.table, is_joined)?;
        let mut splitter =
            Splitter::new(entries, num_entries, sizes, file.table.cluster_starts().into());
        splitter.cached_range_entries = self.settings.cached_range_entries;
        splitter.server_entries = file.served.as_ref().map(|served| served.task_entries);
        file.splitter = Some(splitter.clone());
        splitter
            .fully_cached
            .extend(source.iter().flat_map(|source| self.look_up_ahead(&file, source)));
        lock(&self.files).insert((0, file_idx), file.into());
        Ok(Opened { num_entries, is_checked: false, splitter: Some(splitter) })
    }

    /// Returns the fewest and the most entries that a task should have.
    fn task_sizes(&self, table: &Table, is_joined: bool) -> Result<Range<u64>> {
        let actions = self.physical_plans().flat_map(|physical| &physical.plan.actions);
        let for_bins = actions.map(|action| self.entries_for_bins(action)).max().unwrap_or(0);
        let for_python =
            self.physical_plans().filter(|physical| physical.calls_python()).map(|physical| {
                BatchSize::new(self.settings.batch_entries, physical).max_entries as u64
            });
        // A join may read all of its friend for each probe block, and no block outlasts its task.
        let for_join =
            if is_joined { (table.num_entries() / 4).min(MAX_PROBE_BLOCK_ROWS / 2) } else { 0 };
        let least = for_python.fold(for_bins.max(for_join), u64::max);
        // A task keeps a set of partials for each time that they are to be shown.
        let most = self.watch().map_or(u64::MAX, |watch| watch.next_after(0).saturating_mul(4));
        let is_streamed = self.analyses.iter().any(|analysis| analysis.sink.is_some());
        if !(self.keeps_pages || is_streamed) {
            return Ok(least..most);
        }
        let task_bytes = if is_streamed { STREAMED_TASK_BYTES } else { SHARED_TASK_BYTES };
        let mut entry_bytes = self.entry_bytes(table)?;
        if !(self.dataset.friends.is_empty() && table.links().friends.is_empty()) {
            // Any trouble with a friend shows when it is read.
            entry_bytes += self.friend_entry_bytes.get_or_init(|| {
                let friends =
                    self.dataset.first_view().map(|view| view.friends).unwrap_or_default();
                friends.iter().flat_map(|friend| self.entry_bytes(&friend.table)).sum()
            });
        }
        Ok(least..most.min(task_bytes / entry_bytes.max(1)))
    }

    /// Returns the decompressed bytes per entry of the pass's columns in a table.
    fn entry_bytes(&self, table: &Table) -> Result<u64> {
        Ok(table
            .unpacked_bytes(&columns_in_table(table, &self.columns))?
            .div_ceil(table.num_entries().max(1)))
    }

    /// Returns the source that holds an `entry` of the file, and its range of entries.
    pub(super) fn source_at(
        &self,
        file: &OpenFile,
        entry: u64,
        Assignment { position, partition, friends: covering, .. }: &Assignment,
    ) -> Result<(Arc<BoundSource>, Range<u64>)> {
        let mut held = 0..file.table.num_entries();
        let mut friends = Vec::new();
        for (chain_idx, covering) in (1..).zip(covering) {
            // The friend's entry, counted from the start of each of its files in turn.
            let mut friend_entry = partition.first_entry + entry - covering.partition.first_entry;
            let holder = covering.files.clone().find_map(|file_idx| {
                let table = Arc::clone(&self.file(chain_idx, file_idx).table);
                let Some(rest) = friend_entry.checked_sub(table.num_entries()) else {
                    return Some((file_idx, table));
                };
                friend_entry = rest;
                None
            });
            let (file_idx, table) = holder.expect("the coordinator has compared the lengths");
            held.start = held.start.max(entry.saturating_sub(friend_entry));
            held.end = held.end.min(entry + table.num_entries() - friend_entry);
            friends.push(AlignedFile { file_idx, table, shift: friend_entry.wrapping_sub(entry) });
        }
        Ok((self.source_of(file, position.file_idx, friends)?, held))
    }

    fn source_of(
        &self,
        file: &OpenFile,
        file_idx: usize,
        friends: Vec<AlignedFile>,
    ) -> Result<Arc<BoundSource>> {
        let friend_idxs: Vec<_> = friends.iter().map(|friend| friend.file_idx).collect();
        let mut last = lock(&file.source);
        if let Some((_, source)) = last.as_ref().filter(|(idxs, _)| *idxs == friend_idxs) {
            return Ok(Arc::clone(source));
        }
        let view = self.dataset.view(file_idx, Arc::clone(&file.table), friends)?;
        if self.dataset.files.fetcher.cache().is_some() {
            view.tables()
                .for_each(|table| table.cache_metadata(&columns_in_table(table, &self.columns)));
        }
        let source = BoundSource::new(view, &self.analyses)?;
        *last = Some((friend_idxs, Arc::clone(&source)));
        Ok(source)
    }
}
