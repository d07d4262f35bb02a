//! A chain of files. A remote one is opened, and its first chunks fetched, before its turn.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use skirret_scan::{Fetcher, File, Table};

use crate::{Partition, Result, Sample, lock};

/// For each thread, so many files after the one whose turn it is are opened already.
const FILES_AHEAD: usize = 3;
const MOST_FILES_AHEAD: usize = 24;
/// A small file takes far less time than its round trips, so about this much of those is opened ahead.
const SMALL_FILES_BYTES: u64 = 128 << 20;

/// A table, and what the user should know of its file.
type OpenTable = (Arc<Table>, Option<String>);

#[derive(Default)]
enum Turn {
    #[default]
    ToCome,
    Prepared(OpenTable),
    Had,
}

/// A table in a file.
#[derive(Default)]
pub struct Member {
    pub path: PathBuf,
    /// What `rdfsampleinfo_` calls the file, unless it is the name that messages have.
    pub given_name: Option<String>,
    pub table: String,
    pub sample: Option<Arc<Sample>>,
}

/// What a pass reads of every entry.
#[derive(Clone, Default)]
pub(crate) struct Demand {
    pub columns: Arc<[String]>,
    /// While it holds, they are not fetched from a server that can run the pass.
    pub is_offloaded: Arc<AtomicBool>,
    pub num_threads: usize,
    /// If a cache may have results or skims: what the pass has last read from pages. Only that is
    /// fetched ahead of a file that the cache knows.
    pub recent_columns: Option<Arc<Mutex<Arc<[String]>>>>,
}

pub struct Files {
    members: Vec<Member>,
    /// What stands in for the one member.
    open_table: Option<Arc<Table>>,
    pub(crate) fetcher: Arc<Fetcher>,
    turns: Vec<Mutex<Turn>>,
    /// The first file that nobody has begun to open ahead.
    next_ahead: AtomicUsize,
    /// The size of the largest that has been opened.
    largest_file: AtomicU64,
    /// Nothing if the chain is the whole data set.
    pub(crate) partition: Option<Partition>,
}

impl Files {
    /// There must be at least one.
    pub fn new(
        members: Vec<Member>,
        fetcher: Arc<Fetcher>,
        partition: Option<Partition>,
    ) -> Arc<Self> {
        let turns = members.iter().map(|_| Mutex::default()).collect();
        Arc::new(Self {
            members,
            open_table: None,
            fetcher,
            turns,
            next_ahead: 0.into(),
            largest_file: 0.into(),
            partition,
        })
    }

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
            turns: vec![Mutex::default()],
            next_ahead: 0.into(),
            largest_file: 0.into(),
            partition,
        })
    }

    pub fn members(&self) -> &[Member] {
        &self.members
    }

    /// A table, outside a run. If it is remote, the next run takes it too, and saves a request.
    pub(crate) fn peek(&self, idx: usize) -> Result<Arc<Table>> {
        let opened = self.open(idx)?;
        let table = Arc::clone(&opened.0);
        if table.is_remote() {
            *self.turn(idx) = Turn::Prepared(opened);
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

    /// Opens a table outside a pass's order. Nothing of it is fetched ahead.
    pub(crate) fn table(&self, idx: usize) -> skirret_scan::Result<Arc<Table>> {
        let Member { path, table, .. } = &self.members[idx];
        match &self.open_table {
            Some(table) => Ok(Arc::clone(table)),
            None => Ok(Table::open(path, table, &self.fetcher)?.0.into()),
        }
    }

    /// Whether its one table was handed to it, so that it may open no file.
    pub(crate) fn is_open_already(&self) -> bool {
        self.open_table.is_some()
    }

    fn turn(&self, idx: usize) -> std::sync::MutexGuard<'_, Turn> {
        lock(&self.turns[idx])
    }

    /// Opens a file for a pass. One without a `demand` may read only a little.
    pub(crate) fn take(self: &Arc<Self>, idx: usize, demand: Option<Demand>) -> Result<OpenTable> {
        let demand = demand.unwrap_or_default();
        // A disk has no round trips to hide, and parsing many files at once takes much memory.
        let is_on_disk = self.fetcher.is_on_disks(&self.members[idx].path);
        let per_thread = if is_on_disk { 1 } else { FILES_AHEAD };
        self.open_ahead(idx, per_thread * demand.num_threads, &demand);
        let turn = std::mem::replace(&mut *self.turn(idx), Turn::Had);
        let opened = if let Turn::Prepared(opened) = turn { opened } else { self.open(idx)? };
        self.expect(idx, &opened.0, &demand);
        if !is_on_disk && demand.num_threads > 0 {
            // The window opens by degrees, since large files may follow a small one.
            let num_small = SMALL_FILES_BYTES / self.largest_file.load(Relaxed).max(1);
            self.open_ahead(idx, (num_small as usize).min(FILES_AHEAD << idx.min(8)), &demand);
        }
        Ok(opened)
    }

    /// Starts to open so many of the files after one, if they are remote.
    fn open_ahead(self: &Arc<Self>, idx: usize, count: usize, demand: &Demand) {
        let end = idx + 1 + count.min(MOST_FILES_AHEAD);
        let start = self.next_ahead.fetch_max(end, Relaxed).max(idx + 1);
        let is_remote = |&next: &usize| File::is_fetched(&self.members[next].path, &self.fetcher);
        for next in (start..end.min(self.members.len())).filter(is_remote) {
            let (files, demand) = (Arc::clone(self), demand.clone());
            self.fetcher.spawn(move || {
                let mut turn = files.turn(next);
                // A failure is met again when it is the file's turn.
                if matches!(*turn, Turn::ToCome)
                    && let Ok(opened) = files.open(next)
                {
                    files.expect(next, &opened.0, &demand);
                    *turn = Turn::Prepared(opened);
                }
            });
        }
    }

    pub(crate) fn first_entry(&self) -> u64 {
        self.partition.map_or(0, |partition| partition.first_entry)
    }

    /// Those of a file that a pass reads.
    pub(crate) fn entries(&self, idx: usize, table: &Table) -> Range<u64> {
        let ends = [idx == 0, idx + 1 == self.members.len()];
        match self.partition.filter(|_| ends.contains(&true)) {
            Some(partition) => partition.entries(ends, table.num_entries(), table.cluster_starts()),
            None => 0..table.num_entries(),
        }
    }

    /// Any trouble shows in reading.
    fn expect(&self, idx: usize, table: &Table, demand: &Demand) {
        let recent = demand.recent_columns.as_ref().filter(|_| table.was_cached());
        let columns =
            recent.map_or_else(|| Arc::clone(&demand.columns), |it| Arc::clone(&lock(it)));
        if table.is_remote() && !(demand.is_offloaded.load(Relaxed) && table.server().is_some()) {
            self.expect_entries(idx, table, &columns, self.entries(idx, table));
        }
    }

    pub(crate) fn expect_entries(
        &self,
        idx: usize,
        table: &Table,
        columns: &[String],
        entries: Range<u64>,
    ) {
        table.expect_only(&self.members[idx].table, &among(table, columns), entries);
    }

    pub(crate) fn reset(&self) {
        (0..self.members.len()).for_each(|idx| *self.turn(idx) = Turn::Had);
        self.fetcher.stop_streams();
        self.fetcher.wait();
        self.next_ahead.store(0, Relaxed);
        (0..self.members.len()).for_each(|idx| *self.turn(idx) = Turn::ToCome);
    }
}

/// Those that a table has and can read. A friend's columns may have its name in front.
pub(crate) fn among(table: &Table, columns: &[String]) -> Vec<String> {
    let own = |name: &String| {
        let spellings = [Some(&**name), name.split_once('.').map(|(_, own)| own)];
        spellings
            .into_iter()
            .flatten()
            .map(String::from)
            .find(|own| !table.layouts(std::slice::from_ref(own)).is_empty())
    };
    columns.iter().filter_map(own).collect()
}
