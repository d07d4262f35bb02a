//! A chain of files. A remote one is opened, and its first chunks fetched, before its turn.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use skirret_column::Layout;
use skirret_scan::{Fetcher, File, Table};

use crate::{Result, Sample, Window};

/// So many files after the one whose turn it is are opened already.
const FILES_AHEAD: usize = 3;

/// A table, and what the user should know of its file.
type Opened = (Arc<Table>, Option<String>);

#[derive(Default)]
enum Turn {
    #[default]
    ToCome,
    Prepared(Opened),
    Had,
}

/// A table in a file.
pub struct Member {
    pub path: PathBuf,
    pub table: String,
    pub sample: Option<Arc<Sample>>,
}

pub struct Files {
    members: Vec<Member>,
    /// What stands in for the one member.
    in_memory: Option<Arc<Table>>,
    fetcher: Arc<Fetcher>,
    turns: Vec<Mutex<Turn>>,
    /// Nothing if the chain is the whole data set.
    pub(crate) window: Option<Window>,
}

impl Files {
    /// There must be at least one.
    pub fn new(members: Vec<Member>, fetcher: Arc<Fetcher>, window: Option<Window>) -> Arc<Self> {
        let turns = members.iter().map(|_| Mutex::default()).collect();
        Arc::new(Self { members, in_memory: None, fetcher, turns, window })
    }

    pub fn in_memory(table: Arc<Table>, window: Option<Window>) -> Arc<Self> {
        let members = vec![Member { path: PathBuf::new(), table: String::new(), sample: None }];
        Arc::new(Self {
            members,
            in_memory: Some(table),
            fetcher: Fetcher::plain(),
            turns: vec![Mutex::default()],
            window,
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

    pub(crate) fn open(&self, idx: usize) -> Result<Opened> {
        if let Some(table) = &self.in_memory {
            return Ok((Arc::clone(table), None));
        }
        let Member { path, table, .. } = &self.members[idx];
        let file = File::open_through(path, &self.fetcher)?;
        Ok((Arc::new(file.table(table)?), file.warning()))
    }

    fn turn(&self, idx: usize) -> std::sync::MutexGuard<'_, Turn> {
        self.turns[idx].lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Opens a file for a pass that reads all of `columns`, or else perhaps only a little.
    pub(crate) fn take(
        self: &Arc<Self>,
        idx: usize,
        columns: Option<&Arc<[String]>>,
    ) -> Result<Opened> {
        let (num_ahead, columns) =
            (columns.map_or(0, |_| FILES_AHEAD), &columns.cloned().unwrap_or_default());
        let is_remote = |&next: &usize| File::is_fetched(&self.members[next].path, &self.fetcher);
        for next in (idx + 1..self.members.len()).take(num_ahead).filter(is_remote) {
            let (files, columns) = (Arc::clone(self), Arc::clone(columns));
            self.fetcher.spawn(move || {
                let mut turn = files.turn(next);
                // A failure is met again when it is the file's turn.
                if matches!(*turn, Turn::ToCome)
                    && let Ok(opened) = files.open(next)
                {
                    files.expect(next, &opened.0, &columns);
                    *turn = Turn::Prepared(opened);
                }
            });
        }
        let turn = std::mem::replace(&mut *self.turn(idx), Turn::Had);
        let opened = if let Turn::Prepared(opened) = turn { opened } else { self.open(idx)? };
        self.expect(idx, &opened.0, columns);
        Ok(opened)
    }

    pub(crate) fn first_entry(&self) -> u64 {
        self.window.map_or(0, |window| window.first_entry)
    }

    /// Those of a file that a pass reads.
    pub(crate) fn entries(
        &self,
        idx: usize,
        table: &Table,
        columns: &[String],
    ) -> Result<Range<u64>> {
        let (ends, len) = ([idx == 0, idx + 1 == self.members.len()], table.num_entries());
        Ok(match self.window.filter(|_| ends.contains(&true)) {
            Some(window) => window.entries(ends, len, &table.page_starts(layouts(table, columns))?),
            None => 0..len,
        })
    }

    /// Any trouble shows in reading.
    fn expect(&self, idx: usize, table: &Table, columns: &[String]) {
        if table.is_remote()
            && let Ok(entries) = self.entries(idx, table, columns)
        {
            table.expect_only(layouts(table, columns), entries);
        }
    }

    pub(crate) fn reset(&self) {
        (0..self.members.len()).for_each(|idx| *self.turn(idx) = Turn::Had);
        self.fetcher.wait();
        (0..self.members.len()).for_each(|idx| *self.turn(idx) = Turn::ToCome);
    }
}

fn layouts<'a>(table: &'a Table, columns: &'a [String]) -> impl Iterator<Item = &'a Layout> {
    // A friend's columns may have its name in front.
    let column =
        |name: &String| table.column(name).or_else(|| table.column(name.split_once('.')?.1));
    columns.iter().filter_map(move |name| column(name)?.layout.as_ref().ok())
}
