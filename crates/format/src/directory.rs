//! Directories, and the objects that they list.

use std::collections::{HashMap, hash_map};
use std::mem;

use crate::bytes::Cursor;
use crate::key::{Extent, Key, LAST_SMALL_VERSION};
use crate::objects::is_histogram_class;
use crate::{Error, ErrorKind, Fetch, Result, StoredRecord};

const LARGEST_RECORD: u64 = 60;

/// An object in a file. Of several cycles of one name, this is the latest.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The names of its directories and its own, joined by `/`.
    pub path: String,
    pub class: String,
    pub title: String,
    pub cycle: u16,
    pub(crate) extent: Extent,
    /// Its other cycles, in the order in which they were written.
    pub earlier: Vec<Entry>,
}

impl Entry {
    pub(crate) fn new(prefix: &str, key: Key) -> Self {
        // A negative cycle only marks a key to be kept.
        let (path, cycle) = (format!("{prefix}{}", key.name), key.cycle.unsigned_abs());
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

    pub fn read(&self, fetch: &dyn Fetch) -> Result<StoredRecord> {
        StoredRecord::read(fetch, self.extent.offset, self.extent.stored_len)
    }

    pub fn is_histogram(&self) -> bool {
        is_histogram_class(&self.class)
    }

    /// What a message calls it.
    pub(crate) fn noun(&self) -> &str {
        if self.is_histogram() { "histogram" } else { &self.class }
    }

    pub fn is_table(&self) -> bool {
        self.is_rntuple() || matches!(self.class.as_str(), "TTree" | "TNtuple" | "TNtupleD")
    }

    pub fn is_rntuple(&self) -> bool {
        matches!(self.class.as_str(), "ROOT::RNTuple" | "ROOT::Experimental::RNTuple")
    }

    pub fn is_directory(&self) -> bool {
        matches!(self.class.as_str(), "TDirectory" | "TDirectoryFile")
    }

    pub(crate) fn subdirectory_offset(&self) -> u64 {
        self.extent.offset.saturating_add(self.extent.key_len.into())
    }
}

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
            LARGEST_RECORD.min(fetch.size().saturating_sub(payload_offset)),
        )?;
        let mut cursor = Cursor::new(&record);
        let is_large = cursor.be::<u16>()? > LAST_SMALL_VERSION;
        let (created, _modified) = (cursor.be()?, cursor.skip(4)?);
        let (keys_len, name_len) = (cursor.be()?, cursor.be()?);
        let (offset, parent_offset) =
            (cursor.file_offset(is_large)?, cursor.file_offset(is_large)?);
        let (keys_offset, uuid) = (cursor.file_offset(is_large)?, cursor.uuid());
        Ok(Self { created, offset, name_len, parent_offset, keys_offset, keys_len, uuid })
    }

    /// Calls `visit` with each key in its list, and with that key's bytes.
    pub(crate) fn visit_keys(
        &self,
        fetch: &dyn Fetch,
        mut visit: impl FnMut(Key, &[u8]),
    ) -> Result<()> {
        if self.keys_offset == 0 {
            return Err(Error::new(ErrorKind::Truncated, "it was not closed by its writer"));
        }
        let keys = fetch.read(self.keys_offset, self.keys_len.into())?;
        let mut cursor = Cursor::new(&keys);
        Key::parse(&mut cursor)?;
        for _ in 0..cursor.be::<u32>()? {
            let (start, key) = (cursor.position(), Key::parse(&mut cursor)?);
            visit(key, &keys[start..cursor.position()]);
        }
        Ok(())
    }

    pub(crate) fn entries(&self, fetch: &dyn Fetch, prefix: &str) -> Result<Vec<Entry>> {
        let mut entries = Vec::new();
        self.visit_keys(fetch, |key, _| entries.push(Entry::new(prefix, key)))?;
        Ok(latest_cycles(entries))
    }
}

/// Keeps one entry of each path, in the place of its first.
pub(crate) fn latest_cycles(all: Vec<Entry>) -> Vec<Entry> {
    let (mut entries, mut idx_by_path) = (Vec::<Entry>::new(), HashMap::new());
    for mut entry in all {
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
