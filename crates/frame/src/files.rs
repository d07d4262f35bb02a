//! A chain of files. Remote ones are opened, and their first chunks prefetched, ahead of the pass.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use skirret_scan::{Fetcher, File, Table};

use crate::{Partition, Result, Sample, lock};

/// How many files are opened ahead for each thread.
const FILES_AHEAD: usize = 3;
const MAX_FILES_AHEAD: usize = 24;
/// The total size of small files opened ahead. Their round trips take far longer than running them.
const SMALL_FILES_BYTES: u64 = 128 << 20;

/// A table, and any warning about its file.
type OpenTable = (Arc<Table>, Option<String>);

/// How far a file has come in the current pass.
#[derive(Default)]
enum OpenState {
    #[default]
    Unopened,
    OpenedAhead(OpenTable),
    Taken,
}

/// One file of a chain, and the name of its table.
#[derive(Default)]
pub struct Member {
    pub path: PathBuf,
    /// The file's name in `rdfsampleinfo_`. None for the name that messages use.
    pub given_name: Option<String>,
    pub table: String,
    pub sample: Option<Arc<Sample>>,
}

/// What to prefetch for a pass that reads every entry.
#[derive(Clone, Default)]
pub(crate) struct PrefetchHint {
    pub columns: Arc<[String]>,
    /// True while a server runs the plan, so that nothing is prefetched from it.
    pub is_offloaded: Arc<AtomicBool>,
    pub num_threads: usize,
    /// The columns that the pass last read from pages, if a cache may have results or skims. Only
    /// these are prefetched from a file that the cache knows.
    pub recent_columns: Option<Arc<Mutex<Arc<[String]>>>>,
}

/// A chain of files, and the state of opening them ahead.
pub struct Files {
    members: Vec<Member>,
    /// A table that is already open, and replaces the only member.
    open_table: Option<Arc<Table>>,
    pub(crate) fetcher: Arc<Fetcher>,
    states: Vec<Mutex<OpenState>>,
    /// The first file that nobody has begun to open ahead.
    next_ahead: AtomicUsize,
    /// The size in bytes of the largest file opened so far.
    largest_file: AtomicU64,
    /// The partition that is read. None if the chain is the whole data set.
    pub(crate) partition: Option<Partition>,
}

impl Files {
    /// Makes a chain without opening anything. `members` must not be empty.
    pub fn new(
        members: Vec<Member>,
        fetcher: Arc<Fetcher>,
        partition: Option<Partition>,
    ) -> Arc<Self> {
        let states = members.iter().map(|_| Mutex::default()).collect();
        Arc::new(Self {
            members,
            open_table: None,
            fetcher,
            states,
            next_ahead: 0.into(),
            largest_file: 0.into(),
            partition,
        })
    }

    /// Makes a chain of one in-memory table, named as ROOT names an empty source.
    pub fn in_memory(table: Arc<Table>, partition: Option<Partition>) -> Arc<Self> {
        let given_name = Some(format!("Empty source, range: {{0, {}}}", table.num_entries()));
        Self::of_table(table, Member { given_name, ..Member::default() }, partition)
    }

    pub(crate) fn of_table(
        table: Arc<Table>,
        member: Member,
        partition: Option<Partition>,
    ) -> Arc<Self> {
        Arc::new(Self {
            members: vec![member],
            open_table: Some(table),
            fetcher: Fetcher::plain(),
            states: vec![Mutex::default()],
            next_ahead: 0.into(),
            largest_file: 0.into(),
            partition,
        })
    }

    /// Returns the files, in chain order.
    pub fn members(&self) -> &[Member] {
        &self.members
    }

    /// Opens a table outside a run. A remote one is kept for the next run, which saves a request.
    pub(crate) fn peek(&self, idx: usize) -> Result<Arc<Table>> {
        let opened = self.open(idx)?;
        let table = Arc::clone(&opened.0);
        if table.is_remote() {
            *self.state(idx) = OpenState::OpenedAhead(opened);
        }
        Ok(table)
    }

    pub(crate) fn open(&self, idx: usize) -> Result<OpenTable> {
        if let Some(table) = &self.open_table {
            return Ok((Arc::clone(table), None));
        }
        let Member { path, table, .. } = &self.members[idx];
        let (table, warning) = Table::open(path, table, &self.fetcher)?;
        self.largest_file.fetch_max(table.file_size(), Relaxed);
        Ok((table.into(), warning))
    }

    /// Opens a table outside a pass's order, without prefetching.
    pub(crate) fn table(&self, idx: usize) -> skirret_scan::Result<Arc<Table>> {
        let Member { path, table, .. } = &self.members[idx];
        match &self.open_table {
            Some(table) => Ok(Arc::clone(table)),
            None => Ok(Table::open(path, table, &self.fetcher)?.0.into()),
        }
    }

    /// Whether the chain was given an open table, in which case it must not open any file.
    pub(crate) fn is_open_already(&self) -> bool {
        self.open_table.is_some()
    }

    fn state(&self, idx: usize) -> std::sync::MutexGuard<'_, OpenState> {
        lock(&self.states[idx])
    }

    /// Opens a file for a pass, and starts prefetching.
    /// A pass without a `hint` may read only a little.
    pub(crate) fn take(
        self: &Arc<Self>,
        idx: usize,
        hint: Option<PrefetchHint>,
    ) -> Result<OpenTable> {
        let hint = hint.unwrap_or_default();
        // A disk has no round trips to hide, and parsing many files at once takes much memory.
        let is_on_disk = self.fetcher.is_on_disks(&self.members[idx].path);
        let per_thread = if is_on_disk { 1 } else { FILES_AHEAD };
        self.open_ahead(idx, per_thread * hint.num_threads, &hint);
        let state = std::mem::replace(&mut *self.state(idx), OpenState::Taken);
        let opened =
            if let OpenState::OpenedAhead(opened) = state { opened } else { self.open(idx)? };
        self.prefetch(idx, &opened.0, &hint);
        if !is_on_disk && hint.num_threads > 0 {
            // The read-ahead grows by degrees, since large files may follow a small one.
            let num_small = SMALL_FILES_BYTES / self.largest_file.load(Relaxed).max(1);
            self.open_ahead(idx, (num_small as usize).min(FILES_AHEAD << idx.min(8)), &hint);
        }
        Ok(opened)
    }

    /// Starts to open, in the background, the remote ones among the `count` files after `idx`.
    fn open_ahead(self: &Arc<Self>, idx: usize, count: usize, hint: &PrefetchHint) {
        let end = idx + 1 + count.min(MAX_FILES_AHEAD);
        let start = self.next_ahead.fetch_max(end, Relaxed).max(idx + 1);
        let is_remote = |&next: &usize| File::is_fetched(&self.members[next].path, &self.fetcher);
        for next in (start..end.min(self.members.len())).filter(is_remote) {
            let files = Arc::clone(self);
            let hint = hint.clone();
            self.fetcher.spawn(move || {
                let mut state = files.state(next);
                // An error is ignored here: it recurs when the pass takes the file.
                if matches!(*state, OpenState::Unopened)
                    && let Ok(opened) = files.open(next)
                {
                    files.prefetch(next, &opened.0, &hint);
                    *state = OpenState::OpenedAhead(opened);
                }
            });
        }
    }

    pub(crate) fn first_entry(&self) -> u64 {
        self.partition.map_or(0, |partition| partition.first_entry)
    }

    /// Returns the range of a file's entries that a pass reads.
    pub(crate) fn entries(&self, idx: usize, table: &Table) -> Range<u64> {
        let ends = [idx == 0, idx + 1 == self.members.len()];
        match self.partition.filter(|_| ends.contains(&true)) {
            Some(partition) => partition.entries(ends, table.num_entries(), table.cluster_starts()),
            None => 0..table.num_entries(),
        }
    }

    /// Starts to prefetch a remote table. Any error shows when it is read.
    fn prefetch(&self, idx: usize, table: &Table, hint: &PrefetchHint) {
        let recent = hint.recent_columns.as_ref().filter(|_| table.was_cached());
        let columns =
            recent.map_or_else(|| Arc::clone(&hint.columns), |recent| Arc::clone(&lock(recent)));
        if table.is_remote() && !(hint.is_offloaded.load(Relaxed) && table.server().is_some()) {
            self.prefetch_entries(idx, table, &columns, self.entries(idx, table));
        }
    }

    pub(crate) fn prefetch_entries(
        &self,
        idx: usize,
        table: &Table,
        columns: &[String],
        entries: Range<u64>,
    ) {
        table.prefetch_only(&self.members[idx].table, &columns_in_table(table, columns), entries);
    }

    /// Stops all prefetching, and drops the files that were opened ahead.
    pub(crate) fn reset(&self) {
        (0..self.members.len()).for_each(|idx| *self.state(idx) = OpenState::Taken);
        self.fetcher.stop_slim();
        self.fetcher.wait();
        self.next_ahead.store(0, Relaxed);
        (0..self.members.len()).for_each(|idx| *self.state(idx) = OpenState::Unopened);
    }
}

/// Returns the readable `columns` of a table, without any friend's alias in front.
pub(crate) fn columns_in_table(table: &Table, columns: &[String]) -> Vec<String> {
    let name_in_table = |name: &String| {
        let spellings = [Some(&**name), name.split_once('.').map(|(_, unqualified)| unqualified)];
        spellings
            .into_iter()
            .flatten()
            .map(String::from)
            .find(|spelling| !table.layouts(std::slice::from_ref(spelling)).is_empty())
    };
    columns.iter().filter_map(name_in_table).collect()
}
