//! A chain of files. A remote one is opened, and its first chunks fetched, before its turn.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use skirret_scan::{Fetcher, File, Table};

use crate::{Result, Sample};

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
}

impl Files {
    /// There must be at least one.
    pub fn new(members: Vec<Member>, fetcher: Arc<Fetcher>) -> Arc<Self> {
        let turns = members.iter().map(|_| Mutex::default()).collect();
        Arc::new(Self { members, in_memory: None, fetcher, turns })
    }

    pub fn in_memory(table: Arc<Table>) -> Arc<Self> {
        let members = vec![Member { path: PathBuf::new(), table: String::new(), sample: None }];
        Arc::new(Self {
            members,
            in_memory: Some(table),
            fetcher: Fetcher::plain(),
            turns: vec![Mutex::default()],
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
                    expect(&opened.0, &columns);
                    *turn = Turn::Prepared(opened);
                }
            });
        }
        let turn = std::mem::replace(&mut *self.turn(idx), Turn::Had);
        let opened = if let Turn::Prepared(opened) = turn { opened } else { self.open(idx)? };
        expect(&opened.0, columns);
        Ok(opened)
    }

    pub(crate) fn reset(&self) {
        (0..self.members.len()).for_each(|idx| *self.turn(idx) = Turn::Had);
        self.fetcher.wait();
        (0..self.members.len()).for_each(|idx| *self.turn(idx) = Turn::ToCome);
    }
}

fn expect(table: &Table, columns: &[String]) {
    // A friend's columns may have its name in front.
    let column =
        |name: &String| table.column(name).or_else(|| table.column(name.split_once('.')?.1));
    let layouts = columns.iter().filter_map(|name| column(name)?.layout.as_ref().ok());
    table.expect(layouts, 0..table.num_entries());
}
