//! Appends records to a new or an existing file, and lists them in its directories.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use skirret_codec::Compression;
use uuid::Uuid;

use super::directory::{Directory, Entry, split_path};
use super::header::{Header, Location};
use super::open_directory::{DIRECTORY_LEN, OpenDirectory};
use super::reader::Container;
use crate::bytes::{Cursor, Put};
use crate::record::{Key, LARGE_FILE_START, LAST_SMALL_VERSION, Label, StoredRecord, now};
use crate::streamer::{Catalogue, Classes, ObjectWriter};
use crate::{Error, ErrorKind, Fetch, Result, Sink};

/// The release of ROOT whose classes we write.
const ROOT_VERSION: i32 = 63400;
const FIRST_RECORD: u64 = 100;
/// An offset, and the bytes that belong there.
type Patch = (u64, Vec<u8>);

/// A file that is being written. Its records become reachable with [`Self::write_metadata`].
pub struct ContainerWriter<S> {
    sink: S,
    /// The header that the next [`Self::write_metadata`] writes.
    header: Header,
    /// The top directory comes first.
    directories: Vec<OpenDirectory>,
    directory_idxs: HashMap<String, usize>,
    catalogue: Catalogue,
    /// The catalogue that was last taken in from another file.
    last_absorbed: Option<Arc<Catalogue>>,
    /// The catalogue and its parsed classes, as they were when last asked for.
    parsed_catalogue: Option<(Arc<Catalogue>, Arc<Classes>)>,
}

impl<S: Sink> ContainerWriter<S> {
    /// Starts a new file with an empty top directory and a random UUID.
    pub fn create(sink: S, file_name: &str, title: &str, compression: Compression) -> Result<Self> {
        let header = Header {
            version: ROOT_VERSION,
            first_record: FIRST_RECORD,
            end: FIRST_RECORD,
            compression: compression.setting(),
            uuid: Uuid::new_v4().into_bytes(),
            ..Header::default()
        };
        let mut writer = Self {
            sink,
            header,
            directories: Vec::new(),
            directory_idxs: HashMap::new(),
            catalogue: Catalogue::default(),
            last_absorbed: None,
            parsed_catalogue: None,
        };
        writer.start_directory("", file_name, title, None)?;
        writer.header.name_len = writer.directories[0].fields.name_len;
        writer.directories[0].fields.uuid = writer.header.uuid;
        Ok(writer)
    }

    /// Opens `container` for appending. Its gaps stay unused, so no existing record is overwritten.
    pub fn resume(sink: S, container: &Container, fetch: &dyn Fetch) -> Result<Self> {
        if container.was_recovered() {
            return Err(Error::new(ErrorKind::Truncated, "it was not closed by its writer"));
        }
        let header = container.header.clone();
        let subdirectories =
            container.entries(fetch)?.into_iter().filter(|entry| entry.is_directory());
        let positions = subdirectories.map(|entry| (entry.subdirectory_offset(), entry.path));
        let mut directories = Vec::new();
        let mut directory_idxs = HashMap::new();
        for (position, path) in
            [(header.top_directory(), String::new())].into_iter().chain(positions)
        {
            directories.push(OpenDirectory::read(fetch, position)?);
            directory_idxs.insert(path, directories.len() - 1);
        }
        let catalogue = container.catalogue(fetch)?;
        Ok(Self {
            sink,
            header,
            directories,
            directory_idxs,
            catalogue,
            last_absorbed: None,
            parsed_catalogue: None,
        })
    }

    /// Returns the position of the next record.
    pub fn end(&self) -> u64 {
        self.header.end
    }

    /// Leaves room for records that are written by other means.
    pub(crate) fn skip_to(&mut self, end: u64) {
        self.header.end = end;
    }

    /// Whether this writer appends to `file`.
    pub fn continues(&self, file: &Container) -> bool {
        self.header.uuid == file.header.uuid && file.end() <= self.end()
    }

    pub(crate) fn uuid(&self) -> [u8; 16] {
        self.header.uuid
    }

    /// Whether new keys need 64-bit offsets.
    pub(crate) fn is_large(&self) -> bool {
        self.header.is_large()
    }

    /// Adds streamer records, for objects that come from another file.
    pub fn describe(&mut self, classes: &Catalogue) {
        self.catalogue.merge(classes);
    }

    /// Like [`Self::describe`], but free if `classes` is the same as in the previous call.
    pub(crate) fn describe_shared(&mut self, classes: &Arc<Catalogue>) {
        if self.last_absorbed.as_ref().is_none_or(|last| !Arc::ptr_eq(last, classes)) {
            self.describe(classes);
            self.last_absorbed = Some(Arc::clone(classes));
        }
    }

    /// Returns the sink, so that the caller can apply the patches from [`Self::write_metadata`].
    pub fn sink(&mut self) -> &mut S {
        &mut self.sink
    }

    /// Whether any directory has changed since it was read or last [written](Self::write_metadata).
    pub fn has_changed(&self) -> bool {
        self.directories.iter().any(|directory| directory.has_changed)
    }

    /// Finds one cycle of the object at `path`. The entry's own path is only the object's name.
    pub(crate) fn find_cycle(&self, path: &str, cycle: u16) -> Result<Option<Entry>> {
        let listed = self.cycles(path).iter().find(|listed| listed.cycle().unsigned_abs() == cycle);
        listed
            .map(|listed| Ok(Entry::new("", Key::parse(&mut Cursor::new(&listed.key))?)))
            .transpose()
    }

    /// Returns the keys at `path`, latest first.
    fn cycles(&self, path: &str) -> &[StoredRecord] {
        let (parent, name) = split_path(path);
        self.directory_idxs.get(parent).map_or(&[], |&idx| self.directories[idx].cycles(name))
    }

    /// Returns the catalogue so far and its classes, which are parsed again only if it has grown.
    pub(crate) fn parsed_catalogue(&mut self) -> Result<(Arc<Catalogue>, Arc<Classes>)> {
        let parsed = match self.parsed_catalogue.take() {
            Some((catalogue, classes)) if catalogue.len() == self.catalogue.len() => {
                (catalogue, classes)
            }
            _ => (Arc::new(self.catalogue.clone()), Arc::new(self.catalogue.classes()?)),
        };
        Ok(self.parsed_catalogue.insert(parsed).clone())
    }

    /// Writes a record that no directory lists, and returns its offset.
    pub fn append(&mut self, record: &mut StoredRecord) -> Result<u64> {
        self.append_in(self.header.first_record, record)
    }

    /// Like [`Self::append`], for a payload in several `buffers`, which saves concatenating them.
    pub(crate) fn append_vectored(
        &mut self,
        mut record: StoredRecord,
        buffers: &[&[u8]],
    ) -> Result<()> {
        let len = buffers.iter().map(|buffer| buffer.len()).sum();
        record.set_object_len(len)?;
        record.place(self.end(), self.header.first_record, len)?;
        self.put(&[&[&record.key[..]], buffers].concat())
    }

    fn append_in(&mut self, directory: u64, record: &mut StoredRecord) -> Result<u64> {
        let offset = self.end();
        record.place(offset, directory, record.payload.len())?;
        self.put(&[&record.key, &record.payload]).map(|()| offset)
    }

    fn put(&mut self, buffers: &[&[u8]]) -> Result<()> {
        // Copying buffers shorter than this together costs less than a system call for each.
        const SHORT_LEN: usize = 32 << 10;
        for group in buffers.chunk_by(|a, b| a.len().max(b.len()) < SHORT_LEN) {
            let bytes: Cow<[u8]> =
                if let [only] = group { (*only).into() } else { group.concat().into() };
            self.sink
                .put(self.end(), &bytes)
                .map_err(|cause| Error::new(ErrorKind::Write, cause))?;
            self.header.end += bytes.len() as u64;
        }
        Ok(())
    }

    /// Whether a directory exists at `path`. The empty path is the top directory.
    pub fn is_directory(&self, path: &str) -> bool {
        self.directory_idxs.contains_key(path)
    }

    /// Whether any object or directory is listed at `path`.
    pub fn contains(&self, path: &str) -> bool {
        !self.cycles(path).is_empty()
    }

    /// Makes a directory and any missing parents, and returns its index. No other object may have
    /// their paths.
    pub fn make_directory(&mut self, path: &str) -> Result<usize> {
        self.make_titled_directory(path, split_path(path).1)
    }

    /// Like [`Self::make_directory`], with a title. An existing directory keeps its own.
    pub fn make_titled_directory(&mut self, path: &str, title: &str) -> Result<usize> {
        if let Some(&idx) = self.directory_idxs.get(path) {
            return Ok(idx);
        }
        let (parent, name) = split_path(path);
        let parent_idx = self.make_directory(parent)?;
        self.start_directory(path, name, title, Some(parent_idx))
    }

    /// Writes the record of a new directory, with its fields still zero, and returns its index.
    fn start_directory(
        &mut self,
        path: &str,
        name: &str,
        title: &str,
        parent: Option<usize>,
    ) -> Result<usize> {
        let label = Label { title, ..label_of(name, parent.is_none()) };
        let record = StoredRecord::labelled(label, self.is_large(), 0)?;
        let mut object = Vec::new();
        if parent.is_none() {
            object.string(name);
            object.string(title);
        }
        let name_len = (record.key.len() + object.len()) as u32;
        object.resize(object.len() + DIRECTORY_LEN, 0);
        let parent_offset = parent.map_or(0, |idx| self.directories[idx].fields.offset);
        let mut record = record.holding(object)?;
        let offset = self.append_in(parent_offset, &mut record)?;
        if let Some(idx) = parent {
            self.directories[idx].list(name, record);
        }
        let uuid = Uuid::new_v4().into_bytes();
        let fields = Directory {
            created: now(),
            name_len,
            offset,
            parent_offset,
            uuid,
            ..Default::default()
        };
        self.directories.push(OpenDirectory::new(name, fields));
        self.directory_idxs.insert(path.into(), self.directories.len() - 1);
        Ok(self.directories.len() - 1)
    }

    /// Writes a record and lists it. If the path is taken, it becomes the next cycle.
    pub fn add(&mut self, path: &str, mut record: StoredRecord) -> Result<()> {
        let (parent, name) = split_path(path);
        let idx = self.make_directory(parent)?;
        let directory = &self.directories[idx];
        let cycles = directory.cycles(name).iter();
        let latest = cycles.map(|listed| listed.cycle().unsigned_abs()).max().unwrap_or(0);
        let cycle = i16::try_from(latest + 1)
            .map_err(|_| Error::unsupported(format_args!("more than {latest} cycles of {path}")))?;
        record.set_cycle(cycle);
        self.append_in(directory.fields.offset, &mut record)?;
        self.directories[idx].list(name, record);
        Ok(())
    }

    /// Removes one cycle of an object from its directory. Its bytes stay in the file.
    pub fn unlist(&mut self, path: &str, cycle: u16) {
        let (parent, name) = split_path(path);
        let Some(&idx) = self.directory_idxs.get(parent) else { return };
        self.directories[idx].unlist(name, cycle);
        if self.is_directory(path) {
            let is_inside =
                |inner: &str| inner.strip_prefix(path).is_some_and(|rest| rest.starts_with('/'));
            self.directory_idxs.retain(|inner, _| inner != path && !is_inside(inner));
        }
    }

    /// Serialises an object with `write`, compresses it, and [adds](Self::add) it.
    pub(crate) fn add_object(
        &mut self,
        path: &str,
        class: &str,
        title: &str,
        compression: Compression,
        write: impl FnOnce(&mut ObjectWriter),
    ) -> Result<()> {
        // Making a directory may move the end, which decides the key's length.
        let (parent, name) = split_path(path);
        self.make_directory(parent)?;
        let record = self.serialize(Label { class, name, title }, compression, write)?;
        self.add(path, record)
    }

    fn serialize(
        &mut self,
        label: Label,
        compression: Compression,
        write: impl FnOnce(&mut ObjectWriter),
    ) -> Result<StoredRecord> {
        let record = StoredRecord::labelled(label, self.is_large(), 0)?;
        let mut writer = ObjectWriter::new(record.key.len());
        write(&mut writer);
        self.catalogue.add_standard(writer.standard_classes());
        record.holding(writer.finish())?.compressed(compression)
    }

    /// Orders the keys at `paths` as given, after all others in their directories.
    pub fn arrange(&mut self, paths: &[String]) {
        for (rank, path) in (usize::MAX / 2..).zip(paths) {
            let (parent, name) = split_path(path);
            if let Some(&idx) = self.directory_idxs.get(parent) {
                self.directories[idx].set_rank(name, rank);
            }
        }
    }

    /// Appends the streamer records, the lists of keys and the free list, and returns the patches
    /// that link them in. More objects may be added afterwards.
    ///
    /// An existing file is valid after each patch: first its header takes the new records in, and
    /// then each directory does, inner ones first.
    pub fn write_metadata(&mut self, compression: Compression) -> Result<Vec<Patch>> {
        let catalogue = self.catalogue.clone();
        let label = Label { class: "TList", name: "StreamerInfo", title: "Doubly linked list" };
        let mut streamers = self.serialize(label, compression, |out| catalogue.write(out))?;
        self.header.streamers = self.append_for_header(&mut streamers)?;

        let mut directories = std::mem::take(&mut self.directories);
        let mut patches = Vec::new();
        for (idx, directory) in
            directories.iter_mut().enumerate().filter(|(_, directory)| directory.has_changed)
        {
            let label = label_of(&directory.name, idx == 0);
            let record = StoredRecord::labelled(label, self.is_large(), 0)?;
            let mut record = record.holding(directory.key_list())?;
            directory.fields.keys_offset = self.append_in(directory.fields.offset, &mut record)?;
            directory.fields.keys_len = record.len() as u32;
            directory.has_changed = false;
            patches.push((directory.position, directory.serialize()?));
        }
        self.write_free_list(&directories[0].name)?;
        self.directories = directories;
        patches.push((0, self.header.serialize()?));
        patches.reverse();
        Ok(patches)
    }

    /// Writes a record that the header points to.
    fn append_for_header(&mut self, record: &mut StoredRecord) -> Result<Location> {
        Ok(Location { offset: self.append(record)?, stored_len: record.len() as u32 })
    }

    /// Writes the list of free segments. It has only one, which starts at the end of the file.
    fn write_free_list(&mut self, file_name: &str) -> Result<()> {
        const GROWTH: u64 = 1_000_000_000;
        const LONGEST_SEGMENT: u64 = 18;
        let record = StoredRecord::labelled(label_of(file_name, true), self.is_large(), 0)?;
        let start = self.end() + record.key.len() as u64;
        let last = (start + LONGEST_SEGMENT + 1).next_multiple_of(GROWTH).max(LARGE_FILE_START);
        let is_large = last > LARGE_FILE_START;
        let mut segment = Vec::new();
        segment.be(1 + if is_large { LAST_SMALL_VERSION } else { 0 });
        segment.file_offset(start + if is_large { LONGEST_SEGMENT } else { 10 }, is_large);
        segment.file_offset(last, is_large);
        let mut record = record.holding(segment)?;
        self.header.free_list = self.append_for_header(&mut record)?;
        Ok(())
    }
}

fn label_of(directory_name: &str, is_top: bool) -> Label<'_> {
    let (class, title) = if is_top { ("TFile", "") } else { ("TDirectory", directory_name) };
    Label { class, name: directory_name, title }
}
