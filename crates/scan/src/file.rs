use std::io;
use std::path::Path;
use std::sync::Arc;

use skirret_column::did_you_mean;
use skirret_format::{Container, Entry, Fetch};
use skirret_store::{LocalFile, Source};

use crate::{Error, Result, Table};

/// A source of bytes, and what to call it in messages.
pub(crate) struct Origin {
    pub name: String,
    source: Box<dyn Source>,
}

impl Origin {
    pub(crate) fn blame(&self, cause: skirret_format::Error) -> Error {
        Error::Format { file: self.name.clone(), cause }
    }
}

impl Fetch for Origin {
    fn size(&self) -> u64 {
        self.source.size()
    }

    fn fill(&self, offset: u64, out: &mut [u8]) -> io::Result<()> {
        self.source.read_at(offset, out)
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
        let origin = Origin { name, source };
        let container = Container::open(&origin).map_err(|cause| origin.blame(cause))?;
        Ok(Self { origin: Arc::new(origin), container })
    }

    /// Every object in the file, each directory followed by its contents.
    pub fn entries(&self) -> Result<Vec<Entry>> {
        self.container.entries(&*self.origin).map_err(|cause| self.origin.blame(cause))
    }

    pub fn table(&self, name: &str) -> Result<Table> {
        let blame = |cause| self.origin.blame(cause);
        let Some(entry) = self.container.find(&*self.origin, name).map_err(blame)? else {
            return Err(self.unknown_table(name)?);
        };
        if !entry.is_table() {
            let file = self.origin.name.clone();
            return Err(Error::NotATable { file, name: entry.path, class: entry.class });
        }
        let format = self.container.table(&*self.origin, &entry).map_err(blame)?;
        Ok(Table::new(Arc::clone(&self.origin), format))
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
