//! The files of a run. A remote one is opened, and its first chunks fetched, before its turn.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use skirret_scan::{Fetcher, File, Table};

use crate::Result;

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

pub struct Files {
    paths: Vec<PathBuf>,
    table: String,
    fetcher: Arc<Fetcher>,
    turns: Vec<Mutex<Turn>>,
}

impl Files {
    pub fn new(paths: Vec<PathBuf>, table: String, fetcher: Arc<Fetcher>) -> Arc<Self> {
        Arc::new(Self {
            turns: paths.iter().map(|_| Mutex::default()).collect(),
            paths,
            table,
            fetcher,
        })
    }

    pub fn paths(&self) -> &[PathBuf] {
        &self.paths
    }

    /// The first file's table. If that is remote, the next run takes it too, and saves a request.
    pub fn first_table(&self) -> Result<Arc<Table>> {
        let opened = self.open(0)?;
        let table = Arc::clone(&opened.0);
        if table.is_remote() {
            *self.turn(0) = Turn::Prepared(opened);
        }
        Ok(table)
    }

    fn open(&self, idx: usize) -> Result<Opened> {
        let file = File::open_through(&self.paths[idx], &self.fetcher)?;
        Ok((Arc::new(file.table(&self.table)?), file.warning()))
    }

    fn turn(&self, idx: usize) -> std::sync::MutexGuard<'_, Turn> {
        self.turns[idx].lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Opens a file for a pass that reads `columns`.
    pub(crate) fn take(self: &Arc<Self>, idx: usize, columns: &Arc<[String]>) -> Result<Opened> {
        let is_remote = |&next: &usize| File::is_fetched(&self.paths[next], &self.fetcher);
        for next in (idx + 1..self.paths.len()).take(FILES_AHEAD).filter(is_remote) {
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

    /// After a pass, so that the next sees each file as it is by then.
    pub(crate) fn reset(&self) {
        (0..self.paths.len()).for_each(|idx| *self.turn(idx) = Turn::Had);
        self.fetcher.wait();
        (0..self.paths.len()).for_each(|idx| *self.turn(idx) = Turn::ToCome);
    }
}

fn expect(table: &Table, columns: &[String]) {
    let layouts = columns.iter().filter_map(|name| table.column(name)?.layout.as_ref().ok());
    table.expect(layouts, 0..table.num_entries());
}
