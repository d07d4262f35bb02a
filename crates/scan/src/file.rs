use std::io;
use std::path::Path;
use std::sync::{Arc, PoisonError, RwLock};

use skirret_column::did_you_mean;
use skirret_format::{Container, Entry, Fetch, Histogram, StoredTable};
use skirret_store::{LocalFile, Source};

use crate::{Error, Result, Table};

/// A source of bytes, and what to call it in messages.
pub(crate) struct Origin {
    pub name: String,
    size: u64,
    /// Nothing once the file is closed.
    source: RwLock<Option<Box<dyn Source>>>,
}

impl Origin {
    pub(crate) fn blame(&self, cause: skirret_format::Error) -> Error {
        Error::Format { file: self.name.clone(), cause }
    }
}

impl Fetch for Origin {
    fn size(&self) -> u64 {
        self.size
    }

    fn fill(&self, offset: u64, out: &mut [u8]) -> io::Result<()> {
        let source = self.source.read().unwrap_or_else(PoisonError::into_inner);
        source.as_ref().ok_or_else(|| io::Error::other("the file is closed"))?.read_at(offset, out)
    }
}

/// An open ROOT file.
pub struct File {
    origin: Arc<Origin>,
    container: Container,
}

impl File {
    pub fn open(path: &Path) -> Result<Self> {
        let file = path.display().to_string();
        match LocalFile::open(path) {
            Ok(source) => Self::from_source(file, Box::new(source)),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Err(Error::Missing { file }),
            Err(cause) => Err(Error::Open { file, cause }),
        }
    }

    pub fn from_source(name: String, source: Box<dyn Source>) -> Result<Self> {
        let origin = Origin { name, size: source.size(), source: RwLock::new(Some(source)) };
        let container = Container::open(&origin).map_err(|cause| origin.blame(cause))?;
        Ok(Self { origin: Arc::new(origin), container })
    }

    pub fn name(&self) -> &str {
        &self.origin.name
    }

    /// For those who read its records themselves.
    pub fn parts(&self) -> (&Container, &dyn Fetch) {
        (&self.container, &*self.origin)
    }

    pub fn blame(&self, cause: skirret_format::Error) -> Error {
        self.origin.blame(cause)
    }

    /// Every object in the file, each directory followed by its contents.
    pub fn entries(&self) -> Result<Vec<Entry>> {
        self.container.entries(&*self.origin).map_err(|cause| self.blame(cause))
    }

    /// What a user of this file should know.
    pub fn warning(&self) -> Option<String> {
        let problem =
            "the file was not closed by its writer, so only what was saved before is read";
        self.container.was_recovered().then(|| format!("{}: {problem}", self.origin.name))
    }

    /// Lets go of the file, even if its tables are still around.
    pub fn close(&self) {
        *self.origin.source.write().unwrap_or_else(PoisonError::into_inner) = None;
    }

    fn find(&self, name: &str) -> Result<Option<Entry>> {
        self.container.find(&*self.origin, name).map_err(|cause| self.blame(cause))
    }

    pub fn entry(&self, name: &str) -> Result<Entry> {
        if let Some(entry) = self.find(name)? {
            return Ok(entry);
        }
        let hint = did_you_mean(name, self.entries()?.iter().map(|entry| &*entry.path));
        Err(Error::UnknownObject { file: self.origin.name.clone(), name: name.into(), hint })
    }

    fn wrong_class(&self, entry: Entry, wanted: &'static str) -> Error {
        Error::WrongClass {
            file: self.origin.name.clone(),
            name: entry.path,
            class: entry.class,
            wanted,
        }
    }

    fn table_entry(&self, name: &str) -> Result<Entry> {
        match self.find(name)? {
            Some(entry) if entry.is_table() => Ok(entry),
            Some(entry) => Err(self.wrong_class(entry, "a TTree or an RNTuple")),
            None => Err(self.unknown_table(name)?),
        }
    }

    pub fn table(&self, name: &str) -> Result<Table> {
        let format = self.container.table(&*self.origin, &self.table_entry(name)?);
        Ok(Table::new(Arc::clone(&self.origin), format.map_err(|cause| self.blame(cause))?))
    }

    pub fn stored_table(&self, name: &str) -> Result<StoredTable> {
        let table = self.container.stored_table(&*self.origin, &self.table_entry(name)?);
        table.map_err(|cause| self.blame(cause))
    }

    pub fn histogram(&self, name: &str) -> Result<Histogram> {
        match self.entry(name)? {
            entry if !entry.is_histogram() => {
                Err(self.wrong_class(entry, "a table, a histogram or a directory"))
            }
            entry => {
                self.container.histogram(&*self.origin, &entry).map_err(|cause| self.blame(cause))
            }
        }
    }

    fn unknown_table(&self, name: &str) -> Result<Error> {
        const MOST_LISTED: usize = 8;
        let entries = self.entries()?;
        let tables: Vec<&str> =
            entries.iter().filter(|entry| entry.is_table()).map(|entry| &*entry.path).collect();
        let hint = match did_you_mean(name, tables.iter().copied()) {
            nearest if !nearest.is_empty() => nearest,
            _ if tables.is_empty() => ", nor any other".into(),
            _ if tables.len() <= MOST_LISTED => format!("; it has \"{}\"", tables.join("\", \"")),
            _ => format!("; `skirret ls` lists the {} that it has", tables.len()),
        };
        Ok(Error::UnknownTable { file: self.origin.name.clone(), name: name.into(), hint })
    }
}
