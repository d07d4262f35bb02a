//! Opens ROOT files, and finds their tables and other objects.

use std::collections::HashMap;
use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, PoisonError, RwLock};

use skirret_cache::{Chunks, Fetcher, Form, Identity, ParsedTable, RemoteFile, TableBytes};
use skirret_column::did_you_mean;
use skirret_format::{Container, Deferred, Entry, ErrorKind, Fetch, Instance, Spline, StoredTable};
use skirret_histogram::Histogram;
use skirret_store::{LocalFile, Source, is_url, without_secrets};

use crate::table::Location;
use crate::{Error, Result, Table};

/// The bytes of a file, local or remote, and its name in messages. Its tables share it.
pub(crate) struct Origin {
    pub name: String,
    size: u64,
    /// None once the file is closed.
    source: RwLock<Option<Box<dyn Source>>>,
    /// The same file, if it is read through a fetcher. Its pages then come in chunks.
    pub remote: Option<Arc<RemoteFile>>,
    prefetched: RwLock<Option<Prefetched>>,
}

/// Byte ranges of a remote file that are prefetched for a copy. They bypass the cache, where no
/// reader would find them.
struct Prefetched {
    chunks: Arc<Chunks>,
    idx_by_range: HashMap<Range<u64>, usize>,
}

/// A remote file as a [`Source`]. All that is read this way is cached as its metadata.
struct Metadata(Arc<RemoteFile>);

impl Source for Metadata {
    fn size(&self) -> u64 {
        self.0.size()
    }

    fn read_at(&self, offset: u64, out: &mut [u8]) -> io::Result<()> {
        self.0.read_at(offset, out)
    }
}

impl Origin {
    pub(crate) fn new(
        name: String,
        source: Box<dyn Source>,
        remote: Option<Arc<RemoteFile>>,
    ) -> Self {
        let size = source.size();
        let source = RwLock::new(Some(source));
        Self { name, size, source, remote, prefetched: RwLock::default() }
    }

    /// Opens a file through `fetcher`. Also returns the `table` of this name, if the cache has it
    /// parsed.
    pub(crate) fn fetched(
        location: &Path,
        fetcher: &Arc<Fetcher>,
        table: Option<&str>,
    ) -> Result<(Arc<Self>, Option<ParsedTable>)> {
        let name = without_secrets(location);
        let opened = RemoteFile::open(fetcher, location, Container::claimed_size, table);
        let (remote, parsed) = opened.map_err(|cause| cannot_open(&name, cause))?;
        Ok((Self::new(name, Box::new(Metadata(Arc::clone(&remote))), Some(remote)).into(), parsed))
    }

    pub(crate) fn blame(&self, cause: skirret_format::Error) -> Error {
        Error::Format { file: self.name.clone(), cause }
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.source.read().unwrap_or_else(PoisonError::into_inner).is_none()
    }

    pub(crate) fn release_descriptor(&self) {
        let mut source = self.source.write().unwrap_or_else(PoisonError::into_inner);
        if let Some(released) = source.as_ref().and_then(|source| source.without_descriptor()) {
            *source = Some(released);
        }
    }

    /// Names the file in an error from its metadata, and drops damaged metadata from the cache.
    fn blame_metadata(&self, cause: skirret_format::Error) -> Error {
        let is_damage =
            !matches!(cause.kind, ErrorKind::Io | ErrorKind::Resource | ErrorKind::Unsupported);
        self.remote.iter().filter(|_| is_damage).for_each(|remote| remote.invalidate());
        self.blame(cause)
    }
}

impl Fetch for Origin {
    fn size(&self) -> u64 {
        self.size
    }

    fn will_read(&self, ranges: &mut dyn Iterator<Item = Range<u64>>) {
        let Some(remote) = &self.remote else { return };
        let ranges: Vec<_> = ranges.collect();
        let chunks = Chunks::new(remote, Identity::NONE, None, ranges.iter().cloned().map(Some));
        Chunks::prefetch(&[(Arc::clone(&chunks), Some(0))], true);
        let prefetched = Prefetched { chunks, idx_by_range: ranges.into_iter().zip(0..).collect() };
        *self.prefetched.write().unwrap_or_else(PoisonError::into_inner) = Some(prefetched);
    }

    fn fill(&self, offset: u64, out: &mut [u8]) -> io::Result<()> {
        if let Some(prefetched) = &*self.prefetched.read().unwrap_or_else(PoisonError::into_inner)
            && let Some(&idx) = prefetched.idx_by_range.get(&(offset..offset + out.len() as u64))
            && let Some(chunk) = prefetched.chunks.get(idx)?
            && let Some(Form::Stored(bytes)) = chunk.page(idx)
        {
            out.copy_from_slice(bytes);
            return Ok(());
        }
        let source = self.source.read().unwrap_or_else(PoisonError::into_inner);
        source.as_ref().ok_or_else(closed)?.read_at(offset, out)
    }
}

fn closed() -> io::Error {
    io::Error::other("the file is closed")
}

/// An open ROOT file.
pub struct File {
    origin: Arc<Origin>,
    container: Arc<Container>,
}

impl File {
    /// Opens a local file directly, without a cache.
    pub fn open(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let source = LocalFile::open(path).map_err(|cause| cannot_open(&name, cause))?;
        Self::from_source(name, Box::new(source))
    }

    /// Whether the file at a path or a URL comes through `fetcher`, and not straight from a disk.
    pub fn is_fetched(location: &Path, fetcher: &Fetcher) -> bool {
        is_url(location) || fetcher.cache().is_some()
    }

    /// Opens a path or a URL, through `fetcher` if it is remote or there is a cache.
    pub fn open_through(location: &Path, fetcher: &Arc<Fetcher>) -> Result<Self> {
        if !Self::is_fetched(location, fetcher) {
            return Self::open(location);
        }
        Self::of_origin(Origin::fetched(location, fetcher, None)?.0)
    }

    /// Opens the file in `source`, which messages will call `name`.
    pub fn from_source(name: String, source: Box<dyn Source>) -> Result<Self> {
        Self::of_origin(Origin::new(name, source, None).into())
    }

    pub(crate) fn of_origin(origin: Arc<Origin>) -> Result<Self> {
        let container = Container::open(&*origin).map_err(|cause| origin.blame_metadata(cause))?;
        Ok(Self { origin, container: Arc::new(container) })
    }

    /// The file's path or URL, without secrets.
    pub fn name(&self) -> &str {
        &self.origin.name
    }

    /// The file's size in bytes.
    pub fn size(&self) -> u64 {
        self.origin.size
    }

    /// Whether it is read through a fetcher, as a local file with a cache is too.
    pub fn is_remote(&self) -> bool {
        self.remote().is_some()
    }

    pub(crate) fn remote(&self) -> Option<&RemoteFile> {
        self.origin.remote.as_deref()
    }

    /// Reads the title of the top directory.
    pub fn title(&self) -> Result<String> {
        self.container.title(&*self.origin).map_err(|cause| self.blame(cause))
    }

    /// The container and the bytes, for callers that read records themselves.
    pub fn parts(&self) -> (&Container, &dyn Fetch) {
        (&self.container, &*self.origin)
    }

    /// Names the file in an error from reading it. If the error means damage, drops the cached
    /// metadata.
    pub fn blame(&self, cause: skirret_format::Error) -> Error {
        self.origin.blame_metadata(cause)
    }

    /// Lists every object in the file, each directory followed by its contents.
    pub fn entries(&self) -> Result<Vec<Entry>> {
        // The container caches its directories, and would not notice that the file is closed.
        if self.origin.is_closed() {
            let cause = closed();
            let kind = skirret_format::ErrorKind::of_reading(&cause);
            return Err(self.blame(skirret_format::Error::new(kind, cause)));
        }
        self.container.entries(&*self.origin).map_err(|cause| self.blame(cause))
    }

    /// A warning for the user, if the file had to be recovered.
    pub fn warning(&self) -> Option<String> {
        let problem =
            "the file was not closed by its writer, so only what was saved before is read";
        self.container.was_recovered().then(|| format!("{}: {problem}", self.origin.name))
    }

    /// Closes the file, even if its tables are still alive.
    pub fn close(&self) {
        *self.origin.source.write().unwrap_or_else(PoisonError::into_inner) = None;
        self.origin.remote.iter().for_each(|remote| remote.close());
    }

    /// Looks up an object by its path. As in ROOT, `name;2` is that cycle of it.
    fn find(&self, name: &str) -> Result<Option<Entry>> {
        let latest =
            |path| self.container.find(&*self.origin, path).map_err(|cause| self.blame(cause));
        let numbered = name
            .rsplit_once(';')
            .and_then(|(path, cycle)| Some((path, cycle.parse::<u16>().ok()?)));
        match (latest(name)?, numbered) {
            (None, Some((path, cycle))) => {
                let cycles = latest(path)?.into_iter().flat_map(|mut entry| {
                    std::mem::take(&mut entry.earlier).into_iter().chain([entry])
                });
                Ok(cycles.into_iter().find(|entry| entry.cycle == cycle))
            }
            (entry, _) => Ok(entry),
        }
    }

    /// Looks up an object by its path, or `path;cycle`. The error suggests a similar name.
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

    pub(crate) fn locate_table(&self, name: &str) -> Result<(Arc<Container>, Entry)> {
        Ok((Arc::clone(&self.container), self.table_entry(name)?))
    }

    /// Opens the TTree or the RNTuple at `name`.
    pub fn table(&self, name: &str) -> Result<Table> {
        let entry = self.table_entry(name)?;
        let (container, fetch) = self.parts();
        let format = container.table(fetch, &entry).map_err(|cause| self.blame(cause))?;
        let identify = |remote: &Arc<RemoteFile>| {
            let [header, record] =
                container.fingerprint(fetch, &entry).map_err(|cause| self.blame(cause))?;
            let has_own_uuid = container.has_own_uuid();
            let identity =
                remote.identity(&TableBytes { header: &header, record: &record, has_own_uuid });
            // The record that vouches for the chunks is written before them.
            remote.save();
            Ok::<_, Error>(identity)
        };
        let identity = self.origin.remote.as_ref().map(identify).transpose()?;
        let location =
            Location { name: name.into(), resolved: (Arc::clone(&self.container), entry).into() };
        Ok(Table::new(Arc::clone(&self.origin), format, Some(location), identity))
    }

    /// Reads a table's branches or fields as they are stored, for copying its pages.
    pub fn stored_table(&self, name: &str) -> Result<StoredTable> {
        let table = self.container.stored_table(&*self.origin, &self.table_entry(name)?);
        table.map_err(|cause| self.blame(cause))
    }

    /// Reads an object that is neither a table nor a directory.
    pub fn instance(&self, name: &str) -> Result<Instance> {
        Ok(self.instance_deferring(name, false)?.0)
    }

    /// Reads an object as [`Self::instance`] does. With `may_defer`, some members may be left in
    /// the returned [`Deferred`].
    pub fn instance_deferring(
        &self,
        name: &str,
        may_defer: bool,
    ) -> Result<(Instance, Option<Deferred>)> {
        match self.entry(name)? {
            entry if entry.is_table() || entry.is_directory() => {
                Err(self.wrong_class(entry, "an object that can be read whole"))
            }
            entry => {
                let read = self.container.instance(&*self.origin, &entry, may_defer);
                read.map_err(|cause| self.blame(cause))
            }
        }
    }

    /// Reads the numbers of a histogram, without its names and styles. None for any other object.
    pub fn histogram(&self, name: &str) -> Result<Option<Histogram>> {
        let entry = Some(self.entry(name)?).filter(Entry::is_histogram);
        let read = entry.map(|entry| self.container.histogram(&*self.origin, &entry));
        read.transpose().map_err(|cause| self.blame(cause))
    }

    /// The base classes of `class`, as far as the file's streamers say.
    pub fn bases_of(&self, class: &str) -> Result<Vec<String>> {
        self.container.bases_of(&*self.origin, class).map_err(|cause| self.blame(cause))
    }

    /// Reads the spline at `name`.
    pub fn spline(&self, name: &str) -> Result<Spline> {
        self.container.spline(&*self.origin, &self.entry(name)?).map_err(|cause| self.blame(cause))
    }

    fn unknown_table(&self, name: &str) -> Result<Error> {
        const MAX_LISTED: usize = 8;
        let entries = self.entries()?;
        let tables: Vec<&str> =
            entries.iter().filter(|entry| entry.is_table()).map(|entry| &*entry.path).collect();
        let hint = match did_you_mean(name, tables.iter().copied()) {
            nearest if !nearest.is_empty() => nearest,
            _ if tables.is_empty() => ", nor any other".into(),
            _ if tables.len() <= MAX_LISTED => format!("; it has \"{}\"", tables.join("\", \"")),
            _ => format!("; `skirret ls` lists the {} that it has", tables.len()),
        };
        Ok(Error::UnknownTable { file: self.origin.name.clone(), name: name.into(), hint })
    }
}

fn cannot_open(file: &str, cause: io::Error) -> Error {
    match cause.kind() {
        io::ErrorKind::NotFound => Error::Missing { file: file.into() },
        _ => Error::Open { file: file.into(), cause },
    }
}
