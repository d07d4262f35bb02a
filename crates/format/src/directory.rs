//! Directories, and the objects that they list.

use std::collections::{HashMap, hash_map};

use crate::bytes::Cursor;
use crate::key::{Extent, Key, LAST_SMALL_VERSION};
use crate::{Error, ErrorKind, Fetch, Result};

const LARGEST_RECORD: u64 = 42;

/// An object in a file. Of several cycles of one name, this is the latest.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The names of its directories and its own, joined by `/`.
    pub path: String,
    pub class: String,
    cycle: u16,
    pub(crate) extent: Extent,
}

impl Entry {
    pub(crate) fn new(prefix: &str, key: Key) -> Self {
        // A negative cycle only marks a key to be kept.
        let (path, cycle) = (format!("{prefix}{}", key.name), key.cycle.unsigned_abs());
        Self { path, class: key.class.into_owned(), cycle, extent: key.extent }
    }

    pub fn is_histogram(&self) -> bool {
        matches!(
            self.class.as_bytes(),
            b"TProfile" | [b'T', b'H', b'1'..=b'3', b'C' | b'S' | b'I' | b'L' | b'F' | b'D']
        )
    }

    pub fn is_table(&self) -> bool {
        self.is_rntuple() || matches!(self.class.as_str(), "TTree" | "TNtuple" | "TNtupleD")
    }

    pub(crate) fn is_rntuple(&self) -> bool {
        matches!(self.class.as_str(), "ROOT::RNTuple" | "ROOT::Experimental::RNTuple")
    }

    pub fn is_directory(&self) -> bool {
        matches!(self.class.as_str(), "TDirectory" | "TDirectoryFile")
    }

    pub(crate) fn subdirectory_offset(&self) -> u64 {
        self.extent.offset.saturating_add(self.extent.key_len.into())
    }
}

pub(crate) struct Directory {
    /// Where its own record starts, with the key.
    pub offset: u64,
    /// Zero if its list of keys was never written.
    pub keys_offset: u64,
    keys_len: u32,
}

impl Directory {
    pub(crate) fn read(fetch: &dyn Fetch, payload_offset: u64) -> Result<Self> {
        let record = fetch.read(
            payload_offset,
            LARGEST_RECORD.min(fetch.size().saturating_sub(payload_offset)),
        )?;
        let mut cursor = Cursor::new(&record);
        let is_large = cursor.be::<u16>()? > LAST_SMALL_VERSION;
        let _dates = cursor.skip(8)?;
        let (keys_len, _name_len): (u32, u32) = (cursor.be()?, cursor.be()?);
        let (offset, _parent) = (cursor.file_offset(is_large)?, cursor.file_offset(is_large)?);
        Ok(Self { offset, keys_offset: cursor.file_offset(is_large)?, keys_len })
    }

    pub(crate) fn entries(&self, fetch: &dyn Fetch, prefix: &str) -> Result<Vec<Entry>> {
        if self.keys_offset == 0 {
            return Err(Error::new(ErrorKind::Truncated, "it was not closed by its writer"));
        }
        let keys = fetch.read(self.keys_offset, self.keys_len.into())?;
        let mut cursor = Cursor::new(&keys);
        Key::parse(&mut cursor)?;
        let entries =
            (0..cursor.be::<u32>()?).map(|_| Ok(Entry::new(prefix, Key::parse(&mut cursor)?)));
        Ok(latest_cycles(entries.collect::<Result<_>>()?))
    }
}

/// Keeps one entry of each path, in the place of its first.
pub(crate) fn latest_cycles(all: Vec<Entry>) -> Vec<Entry> {
    let (mut entries, mut idx_by_path) = (Vec::<Entry>::new(), HashMap::new());
    for entry in all {
        match idx_by_path.entry(entry.path.clone()) {
            hash_map::Entry::Vacant(slot) => {
                slot.insert(entries.len());
                entries.push(entry);
            }
            hash_map::Entry::Occupied(slot) if entries[*slot.get()].cycle < entry.cycle => {
                entries[*slot.get()] = entry
            }
            hash_map::Entry::Occupied(_) => {}
        }
    }
    entries
}
