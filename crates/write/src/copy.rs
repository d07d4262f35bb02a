//! Copies objects and tables from other files, without decoding them.

use std::cell::Cell;
use std::io;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use skirret_format::{Catalogue, ErrorKind, Fetch, Recoding, StoredTable, TableCopier};
use skirret_scan::{Fetcher, File};

use crate::{Error, Monitor, Output, Result};

impl Output {
    /// Adds another file's streamer records, which the objects copied from it need.
    pub fn describe_classes_of(&mut self, file: &File) -> Result<()> {
        self.container.describe(&catalogue(file)?);
        Ok(())
    }

    /// Copies every cycle of an object that is not a table, and for which [`holds_tree`] is false.
    pub fn copy_object(&mut self, file: &File, path: &str, recoding: Recoding) -> Result<()> {
        let entry = file.entry(path)?;
        let (container, fetch) = file.parts();
        let mut records = Vec::new();
        for cycle in entry.earlier.iter().chain([&entry]) {
            let read = || {
                let record = cycle.read(fetch)?;
                match recoding.for_record(&record, container.compression().setting()) {
                    Some(compression) => record.compressed(compression),
                    None => Ok(record),
                }
            };
            let within = |cause: skirret_format::Error| cause.within(format_args!("\"{path}\""));
            records.push(read().map_err(|cause| file.blame(within(cause)))?);
        }
        self.prepare(path)?;
        let added = records.into_iter().try_for_each(|record| self.container.add(path, record));
        self.check(added)
    }

    /// Copies the pages of a table, which [`can_copy`] must allow. Returns the number of entries,
    /// and what the table had besides its columns that the copy lacks.
    pub fn copy_table(
        &mut self,
        copy: &TableCopy,
        recoding: Recoding,
        monitor: Monitor,
    ) -> Result<(u64, Vec<&'static str>)> {
        self.prepare(&copy.path)?;
        let was_spoiled = std::mem::replace(&mut self.is_incomplete, true);
        let mut copier = None;
        let mut num_entries = 0;
        let mut lost = Vec::new();
        for (file_idx, path) in copy.files.iter().enumerate() {
            let file = File::open_through(path, &copy.fetcher)?;
            let changed = || Error::invalid(file.name(), "it changed while it was being read");
            let table = copy.open(&file)?.ok_or_else(changed)?;
            self.describe_classes_of(&file)?;
            num_entries += table.num_entries();
            let overall = |done: f64| monitor((file_idx as f64 + done) / copy.files.len() as f64);
            let fetch = Monitored::new(file.parts().1, &overall);
            let container = &mut self.container;
            let copied = match &mut copier {
                None => {
                    TableCopier::start(container, &fetch, table, copy.files.len() == 1, recoding)
                        .map(|started| copier = Some(started))
                }
                Some(copier) => {
                    lost.extend(table.extras());
                    copier.append(container, &fetch, &table)
                }
            };
            copied.map_err(|cause| {
                match cause.within(format_args!("table \"{}\"", copy.path)) {
                    _ if fetch.is_cancelled.get() => Error::Cancelled,
                    cause if cause.kind == ErrorKind::Write => {
                        Error::Format { file: self.name.clone(), cause }
                    }
                    cause => file.blame(cause).into(),
                }
            })?;
        }
        if let Some(copier) = copier {
            let finished = copier.finish(&mut self.container, &copy.path);
            lost.extend(self.check(finished)?);
        }
        self.is_incomplete = was_spoiled;
        lost.sort_unstable();
        lost.dedup();
        Ok((num_entries, lost))
    }
}

/// Whether any cycle of an object has a tree inside, whose baskets a copy would leave behind.
pub fn holds_tree(file: &File, path: &str) -> Result<bool> {
    let entry = file.entry(path)?;
    for cycle in entry.earlier.iter().chain([&entry]) {
        let holds_branches = cycle.read(file.parts().1).and_then(|record| record.holds_branches());
        if holds_branches.map_err(|cause| file.blame(cause.within(format_args!("\"{path}\""))))? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// A request to concatenate the table at `path` in each of `files`.
pub struct TableCopy {
    pub files: Vec<PathBuf>,
    pub fetcher: Arc<Fetcher>,
    pub path: String,
    /// The columns to keep. None for all.
    pub columns: Option<Vec<String>>,
}

impl TableCopy {
    fn open(&self, file: &File) -> Result<Option<StoredTable>> {
        let table = file.stored_table(&self.path)?;
        let Some(columns) = &self.columns else { return Ok(Some(table)) };
        Ok(table.retain(&columns.iter().map(String::as_str).collect::<Vec<_>>()))
    }
}

/// Whether the tables can be concatenated by copying their pages, without decoding them.
pub fn can_copy(copy: &TableCopy) -> Result<bool> {
    let open = |path: &PathBuf| {
        let file = File::open_through(path, &copy.fetcher)?;
        match copy.open(&file) {
            Err(Error::Scan(skirret_scan::Error::Format { cause, .. }))
                if cause.kind == ErrorKind::Unsupported =>
            {
                Ok(None)
            }
            table => Ok::<_, Error>(table?.zip(Some(catalogue(&file)?))),
        }
    };
    let mut tables = copy.files.iter().map(open);
    let Some((first, mut classes)) = tables.next().transpose()?.flatten() else { return Ok(false) };
    for next in tables {
        match next? {
            Some((table, next_classes))
                if first.can_continue_with(&table)
                    && classes.conflict_with(&next_classes).is_none() =>
            {
                classes.merge(&next_classes);
            }
            _ => return Ok(false),
        }
    }
    Ok(true)
}

fn catalogue(file: &File) -> Result<Catalogue> {
    let (container, fetch) = file.parts();
    Ok(container.catalogue(fetch).map_err(|cause| file.blame(cause))?)
}

/// A [`Fetch`] that reports how far into the file it has read, and fails once the monitor cancels.
struct Monitored<'a> {
    fetch: &'a dyn Fetch,
    monitor: Monitor<'a>,
    is_cancelled: Cell<bool>,
}

impl<'a> Monitored<'a> {
    fn new(fetch: &'a dyn Fetch, monitor: Monitor<'a>) -> Self {
        Self { fetch, monitor, is_cancelled: Cell::new(false) }
    }
}

impl Fetch for Monitored<'_> {
    fn size(&self) -> u64 {
        self.fetch.size()
    }

    fn will_read(&self, ranges: &mut dyn Iterator<Item = Range<u64>>) {
        self.fetch.will_read(ranges);
    }

    fn fill(&self, offset: u64, out: &mut [u8]) -> io::Result<()> {
        if !(self.monitor)(offset as f64 / self.size() as f64) {
            self.is_cancelled.set(true);
            return Err(io::ErrorKind::Interrupted.into());
        }
        self.fetch.fill(offset, out)
    }
}
