//! Directories, and the objects that they list.

use std::collections::{HashMap, hash_map};
use std::mem;

use crate::bytes::Cursor;
use crate::record::{Extent, Key, LAST_SMALL_VERSION, Record, StoredRecord};
use crate::{Error, ErrorKind, Fetch, Result};

/// The most bytes that a directory's fields take.
const MAX_FIELDS_LEN: u64 = 60;

/// An object in a file. Of several cycles of one name, this is the latest.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The names of its directories and its own name, joined by `/`.
    pub path: String,
    pub class: String,
    pub title: String,
    pub cycle: u16,
    pub(crate) extent: Extent,
    /// Its other cycles, in the order in which they were written.
    pub earlier: Vec<Entry>,
}

impl Entry {
    /// Makes the entry for `key`. `prefix` is its directory's path, with the final slash.
    pub(crate) fn new(prefix: &str, key: Key) -> Self {
        // A negative cycle only marks a key to be kept.
        let path = format!("{prefix}{}", key.name);
        let cycle = key.cycle.unsigned_abs();
        let class = key.class.into_owned();
        Self {
            path,
            class,
            title: key.title.into_owned(),
            cycle,
            extent: key.extent,
            earlier: Vec::new(),
        }
    }

    /// Reads the object's record as it is stored, without decompressing it.
    pub fn read(&self, fetch: &dyn Fetch) -> Result<StoredRecord> {
        StoredRecord::read(fetch, self.extent.offset, self.extent.stored_len)
    }

    /// Reads and decompresses the object's record.
    pub(crate) fn read_unpacked(&self, fetch: &dyn Fetch) -> Result<Record> {
        Record::read(fetch, self.extent.offset, self.extent.stored_len)
    }

    /// Whether the object is an RNTuple, a `TTree`, a `TNtuple` or a `TNtupleD`.
    pub fn is_table(&self) -> bool {
        self.is_rntuple() || matches!(self.class.as_str(), "TTree" | "TNtuple" | "TNtupleD")
    }

    /// Whether the object is an RNTuple's anchor, under its present or its experimental class name.
    pub fn is_rntuple(&self) -> bool {
        matches!(self.class.as_str(), "ROOT::RNTuple" | "ROOT::Experimental::RNTuple")
    }

    /// Whether the object is a subdirectory.
    pub fn is_directory(&self) -> bool {
        matches!(self.class.as_str(), "TDirectory" | "TDirectoryFile")
    }

    /// Returns the position of a subdirectory's fields, which follow its key.
    pub(crate) fn subdirectory_offset(&self) -> u64 {
        self.extent.offset.saturating_add(self.extent.key_len.into())
    }
}

/// The stored fields of a `TDirectory`.
#[derive(Default)]
pub(crate) struct Directory {
    pub created: u32,
    /// Where its own record starts, with the key.
    pub offset: u64,
    /// How much of that record comes before these fields.
    pub name_len: u32,
    pub parent_offset: u64,
    /// Zero if its list of keys was never written.
    pub keys_offset: u64,
    pub keys_len: u32,
    pub uuid: [u8; 16],
}

impl Directory {
    pub(crate) fn read(fetch: &dyn Fetch, payload_offset: u64) -> Result<Self> {
        let record = fetch.read(
            payload_offset,
            MAX_FIELDS_LEN.min(fetch.size().saturating_sub(payload_offset)),
        )?;
        let mut cursor = Cursor::new(&record);
        let is_large = cursor.be::<u16>()? > LAST_SMALL_VERSION;
        let created = cursor.be()?;
        let _modified = cursor.skip(4)?;
        let keys_len = cursor.be()?;
        let name_len = cursor.be()?;
        let offset = cursor.file_offset(is_large)?;
        let parent_offset = cursor.file_offset(is_large)?;
        let keys_offset = cursor.file_offset(is_large)?;
        let uuid = cursor.uuid();
        Ok(Self { created, offset, name_len, parent_offset, keys_offset, keys_len, uuid })
    }

    /// Calls `callback` with each key of the directory, parsed and as bytes.
    pub(crate) fn for_each_key(
        &self,
        fetch: &dyn Fetch,
        mut callback: impl FnMut(Key, &[u8]),
    ) -> Result<()> {
        if self.keys_offset == 0 {
            return Err(Error::new(ErrorKind::Truncated, "it was not closed by its writer"));
        }
        let keys = fetch.read(self.keys_offset, self.keys_len.into())?;
        let mut cursor = Cursor::new(&keys);
        Key::parse(&mut cursor)?;
        for _ in 0..cursor.be::<u32>()? {
            let start = cursor.position();
            let key = Key::parse(&mut cursor)?;
            callback(key, &keys[start..cursor.position()]);
        }
        Ok(())
    }

    pub(crate) fn entries(&self, fetch: &dyn Fetch, prefix: &str) -> Result<Vec<Entry>> {
        let mut entries = Vec::new();
        self.for_each_key(fetch, |key, _| entries.push(Entry::new(prefix, key)))?;
        Ok(latest_cycles(entries))
    }
}

/// Keeps the latest cycle of each path, where that path first occurs. The others become its
/// `earlier` ones.
pub(crate) fn latest_cycles(cycles: Vec<Entry>) -> Vec<Entry> {
    let mut entries = Vec::<Entry>::new();
    let mut idx_by_path = HashMap::new();
    for mut entry in cycles {
        match idx_by_path.entry(entry.path.clone()) {
            hash_map::Entry::Vacant(slot) => {
                slot.insert(entries.len());
                entries.push(entry);
            }
            hash_map::Entry::Occupied(slot) => {
                let latest = &mut entries[*slot.get()];
                if latest.cycle < entry.cycle {
                    mem::swap(latest, &mut entry);
                    latest.earlier = mem::take(&mut entry.earlier);
                }
                latest.earlier.push(entry);
            }
        }
    }
    entries.iter_mut().for_each(|entry| entry.earlier.sort_by_key(|earlier| earlier.cycle));
    entries
}
/// Splits a path into that of the directory and the object's name.
pub(crate) fn split_path(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}
