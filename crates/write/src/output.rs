//! A file that is being written.

use std::path::{Path, PathBuf};
use std::{fs, io};

use skirret_codec::Compression;
use skirret_column::{Array, Field};
use skirret_format::{
    ContainerWriter, ErrorKind, Fetch, Format, Instance, Sink, Storage, StoredTable, TableWriter,
    ValidityBits,
};
use skirret_scan::File;
use skirret_store::StagedFile;

use crate::{Error, Result};

/// What to do if the file already exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Refuse,
    Replace,
    Add,
}

/// Adapts a [`StagedFile`] to the format layer's traits.
pub(crate) struct Staged(StagedFile);

impl Sink for Staged {
    fn put(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        self.0.write_at(offset, bytes)
    }
}

impl Fetch for Staged {
    /// No limit is needed: only keys that have been written are read back.
    fn size(&self) -> u64 {
        u64::MAX
    }

    fn fill(&self, offset: u64, out: &mut [u8]) -> io::Result<()> {
        self.0.read_at(offset, out)
    }
}

/// A ROOT file that is being written. Nothing shows on disk until [`Self::save`] or
/// [`Self::commit`], and dropping it leaves any earlier file as it was.
pub struct Output {
    pub(crate) name: String,
    /// The folder that the file is in.
    pub(crate) folder: PathBuf,
    pub(crate) container: ContainerWriter<Staged>,
    compression: Compression,
    open_tables: Vec<(String, TableWriter)>,
    /// Whether a step failed halfway, so that the file would lack something.
    pub(crate) is_incomplete: bool,
}

impl Output {
    /// Starts a file at `path`. `compression` applies to everything but tables, which each have
    /// their own. A file that is added to keeps its title.
    pub fn open(path: &Path, mode: Mode, title: &str, compression: Compression) -> Result<Self> {
        let name = path.display().to_string();
        let failed = |cause| Error::Io { file: name.clone(), cause };
        let container = match fs::metadata(path) {
            Ok(as_read) if mode == Mode::Add => {
                let file = File::open(path)?;
                let (container, fetch) = file.parts();
                let staged = StagedFile::extend(path, container.end(), as_read).map_err(failed)?;
                ContainerWriter::resume(Staged(staged), container, fetch)
            }
            _ => {
                let staged = StagedFile::create(path, mode == Mode::Replace).map_err(failed)?;
                let file_name = path.file_name().unwrap_or_default().to_string_lossy();
                ContainerWriter::create(Staged(staged), &file_name, title, compression)
            }
        };
        let container = container.map_err(|cause| Error::Format { file: name.clone(), cause })?;
        let folder = path.with_file_name(".");
        Ok(Self {
            name,
            folder,
            container,
            compression,
            open_tables: Vec::new(),
            is_incomplete: false,
        })
    }

    /// Whether `path` has an object, a directory or a table that is being written.
    pub fn contains(&self, path: &str) -> bool {
        self.container.contains(path) || self.table_idx(path).is_ok()
    }

    /// Creates a directory and its parents. The title defaults to its name.
    pub fn make_directory(&mut self, path: &str, title: Option<&str>) -> Result<()> {
        if !self.container.is_directory(path) {
            self.check_name(path)?;
            if self.contains(path) {
                return Err(self.invalid(format!("\"{path}\" is there, and is no directory")));
            }
            if let Some((parent, _)) = path.rsplit_once('/') {
                self.make_directory(parent, None)?;
            }
        }
        let created = match title {
            Some(title) => self.container.make_titled_directory(path, title),
            None => self.container.make_directory(path),
        };
        self.check(created).map(drop)
    }

    /// Removes one cycle of an object.
    pub fn remove(&mut self, path: &str, cycle: u16) {
        self.container.unlist(path, cycle);
    }

    /// Checks the path of a new object, and creates its directories. If the path is taken, the
    /// object will be the next cycle.
    pub(crate) fn prepare(&mut self, path: &str) -> Result<()> {
        self.check_name(path)?;
        if self.container.is_directory(path) {
            return Err(self.invalid(format!("\"{path}\" is a directory")));
        }
        if self.table_idx(path).is_ok() {
            return Err(self.invalid(format!("the table \"{path}\" is still being written")));
        }
        path.rsplit_once('/').map_or(Ok(()), |(parent, _)| self.make_directory(parent, None))
    }

    fn check_name(&self, path: &str) -> Result<()> {
        const MAX_DEPTH: usize = 64;
        const MAX_LEN: usize = 4096;
        let is_bad = |name: &str| {
            ["", ".", ".."].contains(&name)
                || name.contains(|char: char| char == ';' || char.is_control())
        };
        let problem = match path.split('/') {
            _ if path.len() > MAX_LEN => "it is too long",
            names if names.clone().any(is_bad) => {
                "a name has no `;` or control character, and is not empty, `.` or `..`"
            }
            names if names.clone().count() > MAX_DEPTH => "it lies too deep",
            _ => return Ok(()),
        };
        Err(self.invalid(format!("{path:?} cannot be the path of an object: {problem}")))
    }

    /// Writes an object, and returns its size in bytes.
    pub fn add_object(&mut self, path: &str, object: Instance) -> Result<usize> {
        self.prepare(path)?;
        let written = object.write(&mut self.container, path, self.compression);
        self.check(written.map_err(|cause| cause.within(format_args!("\"{path}\""))))
    }

    /// Reads one cycle of an object, whether the file had it or it has been added.
    pub fn object(&mut self, path: &str, cycle: u16) -> Result<Instance> {
        let read = self.container.instance(path, cycle);
        let object = read.map_err(|cause| Error::Format {
            file: self.name.clone(),
            cause: cause.within(format_args!("\"{path}\"")),
        })?;
        object.ok_or_else(|| self.invalid(format!("it has no \"{path};{cycle}\"")))
    }

    /// Sets the compression of the objects to come.
    pub fn set_compression(&mut self, compression: Compression) {
        self.compression = compression;
    }

    /// Writes the bits that mark which values are valid in the tree at `path`, which holds
    /// variations.
    pub fn add_validity_bits(&mut self, path: &str, bits: &ValidityBits) -> Result<()> {
        let written = self.container.add_validity_bits(path, bits, self.compression);
        self.check(written)
    }

    /// Opens a new table at `path`. `original` is the table whose stored classes its fields keep,
    /// if any.
    pub fn start_table(
        &mut self,
        path: &str,
        title: &str,
        fields: Vec<Field>,
        format: Format,
        storage: Storage,
        original: Option<&StoredTable>,
    ) -> Result<()> {
        let table = TableWriter::new(path, title, fields, format, storage, original);
        let table = self.check_table(path, table)?;
        self.prepare(path)?;
        self.open_tables.push((path.into(), table));
        Ok(())
    }

    /// Appends one array to each field of an open table.
    pub fn extend_table(&mut self, path: &str, arrays: &[Array]) -> Result<()> {
        let idx = self.table_idx(path)?;
        let extended = self.open_tables[idx].1.extend(&mut self.container, arrays);
        self.check_table(path, extended)
    }

    /// Writes the rest of an open table, and returns its number of entries.
    pub fn finish_table(&mut self, path: &str) -> Result<u64> {
        let (_, table) = self.open_tables.remove(self.table_idx(path)?);
        let num_entries = table.num_entries();
        let finished = table.finish(&mut self.container);
        self.check_table(path, finished).map(|()| num_entries)
    }

    fn table_idx(&self, path: &str) -> Result<usize> {
        let idx = self.open_tables.iter().position(|(open, _)| open == path);
        idx.ok_or_else(|| self.invalid(format!("the table \"{path}\" is not being written")))
    }

    /// Orders the keys of these objects as in `paths`.
    pub fn arrange(&mut self, paths: &[String]) {
        self.container.arrange(paths);
    }

    /// Marks the file as incomplete, so that it cannot be committed.
    pub fn mark_incomplete(&mut self) {
        self.is_incomplete = true;
    }

    /// Puts the file in place as it is, without its open tables, and goes on adding to it.
    pub fn save(&mut self) -> Result<()> {
        self.publish(|staged, patches, end| staged.commit_and_extend(patches, end))
    }

    /// Finishes the open tables, and puts the file in place.
    pub fn commit(mut self) -> Result<()> {
        while let Some((path, _)) = self.open_tables.first().filter(|_| !self.is_incomplete) {
            self.finish_table(&path.clone())?;
        }
        self.publish(|staged, patches, _| staged.commit(patches))
    }

    /// Changes the name that a file will get in its folder, before it is first put in place.
    pub fn redirect(&mut self, name: &str) {
        self.container.sink().0.redirect(name);
    }

    /// Whether it has changes that the file on disk lacks.
    pub fn has_changed(&self) -> bool {
        self.container.has_changed()
    }

    fn publish(
        &mut self,
        commit: impl FnOnce(&mut StagedFile, &[(u64, Vec<u8>)], u64) -> io::Result<()>,
    ) -> Result<()> {
        if self.is_incomplete {
            return Err(self.invalid("it was not written, because of an earlier error"));
        }
        if !self.has_changed() {
            return Ok(());
        }
        self.is_incomplete = true;
        let patches = self.container.write_metadata(self.compression);
        let patches = self.check(patches)?;
        let end = self.container.end();
        commit(&mut self.container.sink().0, &patches, end).map_err(|cause| self.failed(cause))?;
        self.is_incomplete = false;
        Ok(())
    }

    pub(crate) fn failed(&self, cause: io::Error) -> Error {
        Error::Io { file: self.name.clone(), cause }
    }

    fn invalid(&self, problem: impl ToString) -> Error {
        Error::invalid(&self.name, problem)
    }

    /// Names the file in an error, and marks the file as incomplete. Data that does not fit is the
    /// exception: it is refused before anything is written.
    pub(crate) fn check<T>(&mut self, outcome: skirret_format::Result<T>) -> Result<T> {
        outcome.map_err(|cause| {
            self.is_incomplete |= cause.kind != ErrorKind::InvalidInput;
            Error::Format { file: self.name.clone(), cause }
        })
    }

    fn check_table<T>(&mut self, path: &str, outcome: skirret_format::Result<T>) -> Result<T> {
        self.check(outcome.map_err(|cause| cause.within(format_args!("table \"{path}\""))))
    }
}
