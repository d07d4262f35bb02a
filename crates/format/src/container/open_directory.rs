//! A directory's fields and list of keys, while its file is being written.

use std::collections::HashMap;

use super::directory::Directory;
use super::header::too_old_to_grow;
use crate::bytes::{Cursor, Put};
use crate::error::ensure;
use crate::record::{Key, LARGE_FILE_START, LAST_SMALL_VERSION, StoredRecord, now};
use crate::{Fetch, Result};

const DIRECTORY_VERSION: u16 = 5;
/// The size of a directory's fields. It is the same with either width of offset, so they can be
/// rewritten in place.
pub(super) const DIRECTORY_LEN: usize = 60;

/// A directory of a file that is being written.
pub(super) struct OpenDirectory {
    pub fields: Directory,
    pub name: String,
    /// Where its fields are in the file.
    pub position: u64,
    /// How many bytes its fields may take.
    room: usize,
    keys: HashMap<String, Cycles>,
    /// Counts the keys that it has ever had, to rank the next one.
    num_listed: usize,
    pub has_changed: bool,
}

/// The keys that have one name.
struct Cycles {
    /// Orders the names in the directory's list of keys.
    rank: usize,
    /// The latest comes first. They have no payloads.
    keys: Vec<StoredRecord>,
}

impl Cycles {
    fn new(rank: usize) -> Self {
        Self { rank, keys: Vec::new() }
    }
}

impl OpenDirectory {
    /// Starts an empty directory, whose record has just been written.
    pub(super) fn new(name: &str, fields: Directory) -> Self {
        Self {
            name: name.into(),
            position: fields.offset + u64::from(fields.name_len),
            fields,
            room: DIRECTORY_LEN,
            keys: HashMap::new(),
            num_listed: 0,
            has_changed: true,
        }
    }

    /// Reads an existing directory, whose fields are at `position`.
    pub(super) fn read(fetch: &dyn Fetch, position: u64) -> Result<Self> {
        let fields = Directory::read(fetch, position)?;
        let head = fetch.read(fields.offset, position.saturating_sub(fields.offset))?;
        let directory_key = Key::parse(&mut Cursor::new(&head))?;
        let end = fields.offset + u64::from(directory_key.extent.stored_len);
        ensure!(position < end && end <= fetch.size(), "a directory lies outside its record");
        let mut keys = HashMap::new();
        fields.for_each_key(fetch, |key, key_bytes| {
            let rank = keys.len();
            let cycles = keys.entry(key.name.into_owned()).or_insert(Cycles::new(rank));
            cycles.keys.push(StoredRecord { key: key_bytes.to_vec(), payload: Vec::new() });
        })?;
        let name = directory_key.name.into_owned();
        let room = (end - position) as usize;
        Ok(Self { fields, name, position, room, num_listed: keys.len(), keys, has_changed: false })
    }

    /// Returns the keys that have this name, latest first.
    pub(super) fn cycles(&self, name: &str) -> &[StoredRecord] {
        self.keys.get(name).map_or(&[], |cycles| &cycles.keys)
    }

    /// Lists a record ahead of its other cycles, since ROOT takes the first to be the latest.
    pub(super) fn list(&mut self, name: &str, record: StoredRecord) {
        let cycles = self.keys.entry(name.into()).or_insert(Cycles::new(self.num_listed));
        cycles.keys.insert(0, StoredRecord { payload: Vec::new(), ..record });
        self.num_listed += 1;
        self.has_changed = true;
    }

    pub(super) fn unlist(&mut self, name: &str, cycle: u16) {
        let Some(cycles) = self.keys.get_mut(name) else { return };
        cycles.keys.retain(|listed| listed.cycle().unsigned_abs() != cycle);
        self.has_changed = true;
        if cycles.keys.is_empty() {
            self.keys.remove(name);
        }
    }

    /// Moves a name within the list of keys, which is sorted by rank.
    pub(super) fn set_rank(&mut self, name: &str, rank: usize) {
        if let Some(cycles) = self.keys.get_mut(name) {
            cycles.rank = rank;
        }
    }

    /// Serialises the list of keys.
    pub(super) fn key_list(&self) -> Vec<u8> {
        let mut by_name: Vec<_> = self.keys.values().collect();
        by_name.sort_unstable_by_key(|cycles| cycles.rank);
        let records = by_name.iter().flat_map(|cycles| &cycles.keys);
        let mut out = Vec::new();
        out.be(records.clone().count() as u32);
        records.for_each(|record| out.extend(&record.key));
        out
    }

    /// Serialises the directory's fields, which belong at its `position`.
    pub(super) fn serialize(&self) -> Result<Vec<u8>> {
        let fields = &self.fields;
        let mut out = Vec::new();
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
        out.uuid(fields.uuid);
        out.resize(DIRECTORY_LEN.min(self.room), 0);
        Ok(out)
    }
}
