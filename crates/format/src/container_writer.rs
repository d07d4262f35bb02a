//! Lays records out in a new file, or behind those of an existing one, and lists them at the end.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io;
use std::sync::Arc;

use skirret_codec::Compression;
use uuid::Uuid;

use crate::bytes::{Cursor, Put};
use crate::container::{Header, LARGE_FILE, MAGIC};
use crate::directory::Directory;
use crate::error::ensure;
use crate::key::{Key, LAST_SMALL_VERSION, Record};
use crate::objects::{Origin, read_instance};
use crate::record::{LARGE_FILE_START, Label, StoredRecord, now};
use crate::streamer::{Catalogue, Classes, ObjectWriter};
use crate::{Container, Entry, Error, ErrorKind, Fetch, Instance, Result};

/// The release of ROOT whose classes we write.
const ROOT_VERSION: i32 = 63400;
const FIRST_RECORD: u64 = 100;
const DIRECTORY_VERSION: u16 = 5;
/// The same with either kind of offset, so that a directory can be rewritten where it is.
const DIRECTORY_LEN: usize = 60;

/// An offset, and the bytes that belong there.
type Patch = (u64, Vec<u8>);

/// Takes the bytes of one file.
pub trait Sink {
    fn put(&self, offset: u64, bytes: &[u8]) -> io::Result<()>;
}

pub struct ContainerWriter<S> {
    sink: S,
    /// As it will be written.
    header: Header,
    /// The top one comes first.
    directories: Vec<OpenDirectory>,
    directory_idxs: HashMap<String, usize>,
    pub(crate) catalogue: Catalogue,
    /// The catalogue of another file that was taken in last.
    absorbed: Option<Arc<Catalogue>>,
    /// The catalogue as it was when an object was last read back, and what it describes.
    pub(crate) described: Option<(Arc<Catalogue>, Classes)>,
}

struct OpenDirectory {
    fields: Directory,
    name: String,
    /// Where its fields are, and how many bytes they may take.
    position: u64,
    room: usize,
    /// The keys of each name, latest first, and the place of that name in the list.
    keys: HashMap<String, (usize, Vec<StoredRecord>)>,
    /// Counts the keys that it has ever had.
    num_listed: usize,
    has_changed: bool,
}

impl<S: Sink> ContainerWriter<S> {
    pub fn create(sink: S, file_name: &str, title: &str, compression: Compression) -> Result<Self> {
        let header = Header {
            version: ROOT_VERSION,
            first_record: FIRST_RECORD,
            end: FIRST_RECORD,
            compression: compression.setting(),
            uuid: Uuid::new_v4().into_bytes(),
            ..Header::default()
        };
        let (directories, directory_idxs) = (Vec::new(), HashMap::new());
        let catalogue = Catalogue::default();
        let (absorbed, described) = (None, None);
        let mut writer =
            Self { sink, header, directories, directory_idxs, catalogue, absorbed, described };
        writer.start_directory("", file_name, title, None)?;
        writer.header.name_len = writer.directories[0].fields.name_len;
        writer.directories[0].fields.uuid = writer.header.uuid;
        Ok(writer)
    }

    /// Carries on where `container` ends. The gaps in it stay unused, so none of it is overwritten.
    pub fn resume(sink: S, container: &Container, fetch: &dyn Fetch) -> Result<Self> {
        if container.was_recovered() {
            return Err(Error::new(ErrorKind::Truncated, "it was not closed by its writer"));
        }
        let header = container.header.clone();
        let subdirectories = container.entries(fetch)?.into_iter().filter(|e| e.is_directory());
        let places = subdirectories.map(|entry| (entry.subdirectory_offset(), entry.path));
        let (mut directories, mut directory_idxs) = (Vec::new(), HashMap::new());
        for (position, path) in [(header.top_directory(), String::new())].into_iter().chain(places)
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
            absorbed: None,
            described: None,
        })
    }

    /// Where the next record goes.
    pub fn end(&self) -> u64 {
        self.header.end
    }

    /// Leaves room for records that are written by other means.
    pub(crate) fn skip_to(&mut self, end: u64) {
        self.header.end = end;
    }

    /// Whether it adds to this file.
    pub fn continues(&self, file: &Container) -> bool {
        self.header.uuid == file.header.uuid && file.end() <= self.end()
    }

    pub(crate) fn uuid(&self) -> [u8; 16] {
        self.header.uuid
    }

    pub(crate) fn is_large(&self) -> bool {
        self.end() > LARGE_FILE_START
    }

    /// Takes in descriptions of classes, for objects that come from another file.
    pub fn describe(&mut self, classes: &Catalogue) {
        self.catalogue.absorb(classes);
    }

    /// Likewise, but at no cost for a run of objects from one file.
    pub(crate) fn describe_shared(&mut self, classes: &Arc<Catalogue>) {
        if self.absorbed.as_ref().is_none_or(|last| !Arc::ptr_eq(last, classes)) {
            self.describe(classes);
            self.absorbed = Some(Arc::clone(classes));
        }
    }

    pub fn sink(&mut self) -> &mut S {
        &mut self.sink
    }

    /// Whether it has changed since it was read, or last [sealed](Self::seal).
    pub fn has_changed(&self) -> bool {
        self.directories.iter().any(|directory| directory.has_changed)
    }

    /// Reads one cycle of an object back, which is neither a table nor a directory.
    pub fn instance(&mut self, path: &str, cycle: u16) -> Result<Option<Instance>>
    where
        S: Fetch,
    {
        let (parent, name) = split_path(path);
        let directory = self.directory_idxs.get(parent).map(|&idx| &self.directories[idx]);
        let mut cycles =
            directory.and_then(|own| own.keys.get(name)).into_iter().flat_map(|(_, all)| all);
        let Some(listed) = cycles.find(|listed| listed.cycle().unsigned_abs() == cycle) else {
            return Ok(None);
        };
        let entry = Entry::new("", Key::parse(&mut Cursor::new(&listed.key))?);
        let (catalogue, classes) = match self.described.take() {
            Some(known) if known.0.len() == self.catalogue.len() => known,
            _ => (Arc::new(self.catalogue.clone()), self.catalogue.classes()?),
        };
        let origin = Origin { classes: &classes, catalogue: &|| Ok(Arc::clone(&catalogue)) };
        let record = Record::read(&self.sink, entry.extent.offset, entry.extent.stored_len);
        let instance = record.and_then(|record| read_instance(&record, &entry, &origin));
        self.described = Some((catalogue, classes));
        instance.map(Some)
    }

    /// Writes a record that no directory lists, and gives its offset.
    pub fn append(&mut self, record: &mut StoredRecord) -> Result<u64> {
        self.append_in(self.header.first_record, record)
    }

    /// Likewise for a record whose object is these pieces, which spares joining them.
    pub(crate) fn append_pieces(
        &mut self,
        mut record: StoredRecord,
        pieces: &[&[u8]],
    ) -> Result<()> {
        let len = pieces.iter().map(|piece| piece.len()).sum();
        record.set_object_len(len)?;
        record.place(self.end(), self.header.first_record, len)?;
        self.put(&[&[&record.key[..]], pieces].concat())
    }

    fn append_in(&mut self, directory: u64, record: &mut StoredRecord) -> Result<u64> {
        let offset = self.end();
        record.place(offset, directory, record.payload.len())?;
        self.put(&[&record.key, &record.payload]).map(|()| offset)
    }

    fn put(&mut self, pieces: &[&[u8]]) -> Result<()> {
        // Copying these together costs less than a system call for each.
        const SHORT_LEN: usize = 32 << 10;
        for run in pieces.chunk_by(|a, b| a.len().max(b.len()) < SHORT_LEN) {
            let bytes: Cow<[u8]> =
                if let [only] = run { (*only).into() } else { run.concat().into() };
            self.sink
                .put(self.end(), &bytes)
                .map_err(|cause| Error::new(ErrorKind::Write, cause))?;
            self.header.end += bytes.len() as u64;
        }
        Ok(())
    }

    pub fn is_directory(&self, path: &str) -> bool {
        self.directory_idxs.contains_key(path)
    }

    pub fn contains(&self, path: &str) -> bool {
        let (parent, name) = split_path(path);
        let directory = self.directory_idxs.get(parent).map(|&idx| &self.directories[idx]);
        directory.is_some_and(|directory| directory.keys.contains_key(name))
    }

    /// Makes a directory, and those on the way to it. No other object may have their paths.
    pub fn make_directory(&mut self, path: &str) -> Result<usize> {
        self.make_titled_directory(path, split_path(path).1)
    }

    /// A directory that is there keeps its title.
    pub fn make_titled_directory(&mut self, path: &str, title: &str) -> Result<usize> {
        if let Some(&idx) = self.directory_idxs.get(path) {
            return Ok(idx);
        }
        let (parent, name) = split_path(path);
        let parent_idx = self.make_directory(parent)?;
        self.start_directory(path, name, title, Some(parent_idx))
    }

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
        self.directories.push(OpenDirectory {
            fields,
            name: name.into(),
            position: offset + u64::from(name_len),
            room: DIRECTORY_LEN,
            keys: HashMap::new(),
            num_listed: 0,
            has_changed: true,
        });
        self.directory_idxs.insert(path.into(), self.directories.len() - 1);
        Ok(self.directories.len() - 1)
    }

    /// Writes a record and lists it. If the path is taken, it becomes the next cycle.
    pub fn add(&mut self, path: &str, mut record: StoredRecord) -> Result<()> {
        let (parent, name) = split_path(path);
        let idx = self.make_directory(parent)?;
        let directory = &self.directories[idx];
        let cycles = directory.keys.get(name).into_iter().flat_map(|(_, cycles)| cycles);
        let latest = cycles.map(|listed| listed.cycle().unsigned_abs()).max().unwrap_or(0);
        let cycle = i16::try_from(latest + 1)
            .map_err(|_| Error::unsupported(format_args!("more than {latest} cycles of {path}")))?;
        record.set_cycle(cycle);
        self.append_in(directory.fields.offset, &mut record)?;
        self.directories[idx].list(name, record);
        Ok(())
    }

    /// Takes one cycle of an object off its directory's list. Its bytes stay where they are.
    pub fn unlist(&mut self, path: &str, cycle: u16) {
        let (parent, name) = split_path(path);
        let Some(&idx) = self.directory_idxs.get(parent) else { return };
        let directory = &mut self.directories[idx];
        if let Some((_, cycles)) = directory.keys.get_mut(name) {
            cycles.retain(|listed| listed.cycle().unsigned_abs() != cycle);
            directory.has_changed = true;
            if cycles.is_empty() {
                directory.keys.remove(name);
            }
        }
        if self.is_directory(path) {
            let is_inside =
                |inner: &str| inner.strip_prefix(path).is_some_and(|rest| rest.starts_with('/'));
            self.directory_idxs.retain(|inner, _| inner != path && !is_inside(inner));
        }
    }

    /// Serialises an object, and adds it.
    pub(crate) fn add_object(
        &mut self,
        path: &str,
        (class, title): (&str, &str),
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

    /// Lists these objects in this order, after any others.
    pub fn arrange(&mut self, paths: &[String]) {
        for (place, path) in (usize::MAX / 2..).zip(paths) {
            let (parent, name) = split_path(path);
            let directory = self.directory_idxs.get(parent).map(|&idx| &mut self.directories[idx]);
            if let Some(listed) = directory.and_then(|directory| directory.keys.get_mut(name)) {
                listed.0 = place;
            }
        }
    }

    /// Writes what leads to the records. It gives what must yet be overwritten, and can then go on.
    ///
    /// An existing file is valid after each of those steps: its header takes the new records in,
    /// and then each directory does, inner ones first.
    pub fn seal(&mut self, compression: Compression) -> Result<Vec<Patch>> {
        let catalogue = self.catalogue.clone();
        let label = Label { class: "TList", name: "StreamerInfo", title: "Doubly linked list" };
        let mut streamers = self.serialize(label, compression, |out| catalogue.write(out))?;
        self.header.streamers = (self.append(&mut streamers)?, streamers.len() as u32);

        let mut directories = std::mem::take(&mut self.directories);
        let mut patches = Vec::new();
        for (idx, directory) in directories.iter_mut().enumerate().filter(|(_, d)| d.has_changed) {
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
        patches.push((0, self.serialize_header()?));
        patches.reverse();
        Ok(patches)
    }

    /// It has one segment, from the end of the file on.
    fn write_free_list(&mut self, file_name: &str) -> Result<()> {
        const GROWTH: u64 = 1_000_000_000;
        const LONGEST_SEGMENT: u64 = 18;
        let record = StoredRecord::labelled(label_of(file_name, true), self.is_large(), 0)?;
        let start = self.end() + record.key.len() as u64;
        let last = (start + LONGEST_SEGMENT + 1).next_multiple_of(GROWTH).max(LARGE_FILE_START);
        let (is_large, mut segment) = (last > LARGE_FILE_START, Vec::new());
        segment.be(1 + if is_large { LAST_SMALL_VERSION } else { 0 });
        segment.file_offset(start + if is_large { LONGEST_SEGMENT } else { 10 }, is_large);
        segment.file_offset(last, is_large);
        let mut record = record.holding(segment)?;
        self.header.free_list = (self.append(&mut record)?, record.len() as u32);
        Ok(())
    }

    fn serialize_header(&self) -> Result<Vec<u8>> {
        let (header, is_large, mut out) = (&self.header, self.is_large(), MAGIC.to_vec());
        out.be(if is_large { header.version.max(0) + LARGE_FILE } else { header.version });
        out.be(header.first_record as u32);
        out.file_offset(header.end, is_large);
        out.file_offset(header.free_list.0, is_large);
        out.be(header.free_list.1);
        out.be(1u32);
        out.be(header.name_len);
        out.push(if is_large { 8 } else { 4 });
        out.be(header.compression);
        out.file_offset(header.streamers.0, is_large);
        out.be(header.streamers.1);
        put_uuid(&mut out, header.uuid);
        if out.len() as u64 > header.first_record { Err(too_old_to_grow()) } else { Ok(out) }
    }
}

impl OpenDirectory {
    fn read(fetch: &dyn Fetch, position: u64) -> Result<Self> {
        let fields = Directory::read(fetch, position)?;
        let head = fetch.read(fields.offset, position.saturating_sub(fields.offset))?;
        let own = Key::parse(&mut Cursor::new(&head))?;
        let end = fields.offset + u64::from(own.extent.stored_len);
        ensure!(position < end && end <= fetch.size(), "a directory lies outside its record");
        let mut keys = HashMap::<String, (usize, Vec<_>)>::new();
        fields.visit_keys(fetch, |key, image| {
            let place = keys.len();
            let (_, cycles) = keys.entry(key.name.into_owned()).or_insert((place, Vec::new()));
            cycles.push(StoredRecord { key: image.to_vec(), payload: Vec::new() });
        })?;
        let (name, room) = (own.name.into_owned(), (end - position) as usize);
        Ok(Self { fields, name, position, room, num_listed: keys.len(), keys, has_changed: false })
    }

    /// ROOT takes the first key of a name to be the latest.
    fn list(&mut self, name: &str, record: StoredRecord) {
        let place = self.num_listed;
        self.num_listed += 1;
        let (_, cycles) = self.keys.entry(name.into()).or_insert((place, Vec::new()));
        cycles.insert(0, StoredRecord { payload: Vec::new(), ..record });
        self.has_changed = true;
    }

    fn key_list(&self) -> Vec<u8> {
        let mut names: Vec<_> = self.keys.values().collect();
        names.sort_unstable_by_key(|(place, _)| *place);
        let (records, mut out) = (names.iter().flat_map(|(_, cycles)| cycles), Vec::new());
        out.be(records.clone().count() as u32);
        records.for_each(|record| out.extend(&record.key));
        out
    }

    fn serialize(&self) -> Result<Vec<u8>> {
        let (fields, mut out) = (&self.fields, Vec::new());
        let offsets = [fields.offset, fields.parent_offset, fields.keys_offset];
        let is_large = offsets.iter().any(|&offset| offset > LARGE_FILE_START);
        out.be(DIRECTORY_VERSION + if is_large { LAST_SMALL_VERSION } else { 0 });
        for number in [fields.created, now(), fields.keys_len, fields.name_len] {
            out.be(number);
        }
        offsets.iter().for_each(|&offset| out.file_offset(offset, is_large));
        if out.len() > self.room {
            return Err(too_old_to_grow());
        }
        put_uuid(&mut out, fields.uuid);
        out.resize(DIRECTORY_LEN.min(self.room), 0);
        Ok(out)
    }
}

fn label_of(directory_name: &str, is_top: bool) -> Label<'_> {
    let (class, title) = if is_top { ("TFile", "") } else { ("TDirectory", directory_name) };
    Label { class, name: directory_name, title }
}

/// The path of an object's directory, and its name.
pub(crate) fn split_path(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

fn put_uuid(out: &mut Vec<u8>, uuid: [u8; 16]) {
    out.be(1u16);
    out.extend(uuid);
}

fn too_old_to_grow() -> Error {
    Error::unsupported("growing a file of this age beyond 2 GB; convert it first")
}
