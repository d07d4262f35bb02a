//! A friend's files, and the sorted keys of their entries.

use std::sync::{Arc, Mutex};

use skirret_scan::{Error, Fingerprint, Result, Source, StoredIndex, Table};

use super::keys::{Key, Keys};
use super::misuse;
use crate::{Files, lock};

/// The most files kept open.
/// Those of a longer chain are reopened for each read, to spare descriptors.
const MAX_OPEN_FILES: usize = 16;

/// Where the index of a friend comes from.
pub enum Keying {
    /// The index is saved with the friend's tree. The friend has only one file.
    Stored,
    /// The index is built from the formulas of the major and the minor key.
    Built([String; 2]),
    /// The entries pair up with those of another friend, which has the index.
    Of(Arc<Indexed>),
}

/// A friend that is matched by an index. Files are opened, and the index built, on first use.
pub struct Indexed {
    files: Arc<Files>,
    keying: Keying,
    first_table: Mutex<Option<Arc<Table>>>,
    tables: Mutex<Option<Arc<Vec<Arc<Table>>>>>,
    index: Mutex<Option<Arc<Index>>>,
}

/// A friend's index, and the tables that it points into.
pub(super) struct Index {
    /// The friend's tables, each with the number of its first entry in the chain.
    pub tables: Vec<(u64, Arc<Table>)>,
    /// Each key with an entry of the chain, ascending by the key.
    keyed: Arc<Vec<(Key, u64)>>,
}

impl Indexed {
    /// Makes the friend without opening any file.
    pub fn new(files: Arc<Files>, keying: Keying) -> Arc<Self> {
        Arc::new(Self {
            files,
            keying,
            first_table: Mutex::default(),
            tables: Mutex::default(),
            index: Mutex::default(),
        })
    }

    pub(super) fn first_table(&self) -> Result<Arc<Table>> {
        cached(&self.first_table, || self.files.table(0))
    }

    fn tables(&self) -> Result<Arc<Vec<Arc<Table>>>> {
        let num_files = self.files.members().len();
        let open = |file_idx| {
            let table =
                if file_idx == 0 { self.first_table()? } else { self.files.table(file_idx)? };
            if num_files > MAX_OPEN_FILES {
                table.release_descriptor();
            }
            Ok(table)
        };
        cached(&self.tables, || (0..num_files).map(open).collect::<Result<_>>().map(Arc::new))
    }

    /// Hashes the friend's files and the definition of its index, without building that.
    pub(super) fn fingerprint(&self) -> Option<Fingerprint> {
        let tables = self.tables().ok()?;
        let files: Vec<_> =
            tables.iter().map(|table| table.fingerprint()).collect::<Option<_>>()?;
        let (built, other) = match &self.keying {
            Keying::Stored => (None, None),
            Keying::Built(formulas) => (Some(formulas), None),
            Keying::Of(other) => (None, Some(other.fingerprint()?)),
        };
        Some(Fingerprint::of((files, built, other)))
    }

    pub(super) fn formulas(&self) -> Result<[String; 2]> {
        match &self.keying {
            Keying::Stored => Ok(stored_index(&*self.first_table()?)?.keys.clone()),
            Keying::Built(formulas) => Ok(formulas.clone()),
            Keying::Of(other) => other.formulas(),
        }
    }

    /// Checks that the keys can be computed from the first file.
    pub fn check(&self) -> Result<()> {
        let Keying::Built(formulas) = &self.keying else { return Ok(()) };
        Keys::new(formulas, &*self.first_table()?).map(drop)
    }

    pub(super) fn index(&self) -> Result<Arc<Index>> {
        cached(&self.index, || self.build().map(Arc::new))
    }

    /// Drops the files and the index, so that the next pass sees any changes.
    pub(crate) fn reset(&self) {
        *lock(&self.index) = None;
        *lock(&self.tables) = None;
        *lock(&self.first_table) = None;
    }

    fn build(&self) -> Result<Index> {
        let mut tables = Vec::new();
        let mut keyed = Vec::new();
        let mut num_entries = 0u64;
        for table in self.tables()?.iter().cloned() {
            match &self.keying {
                Keying::Stored => keyed.extend(stored_index(&table)?.rows()),
                Keying::Built(formulas) => {
                    let mut reader = Arc::clone(&table).reader(false);
                    let entries = 0..table.num_entries();
                    Keys::new(formulas, &*table)?.read(
                        &mut *reader,
                        entries,
                        num_entries,
                        &mut keyed,
                    )?;
                }
                Keying::Of(_) => {}
            }
            tables.push((num_entries, Arc::clone(&table)));
            num_entries = num_entries.saturating_add(table.num_entries());
        }
        // Of the entries with one key, ROOT takes the first in a stored index.
        if !keyed.is_sorted_by_key(|(key, _)| key) {
            keyed.sort_unstable();
        }
        keyed.shrink_to_fit();
        let keyed = match &self.keying {
            Keying::Of(other) => Arc::clone(&other.index()?.keyed),
            _ => keyed.into(),
        };
        if keyed.iter().any(|&(_, entry)| entry >= num_entries) {
            let problem = format!("its index points past the {num_entries} entries");
            return Err(misuse(&*tables[0].1, &self.formulas()?[0], problem));
        }
        Ok(Index { tables, keyed })
    }
}

impl Index {
    /// Looks up pairs of key and row. Returns the entry and the row of each key that the index has.
    ///
    /// The keys are sorted first, so that a galloping search only goes forward and stays in cache.
    pub(super) fn matches(&self, mut probes: Vec<(Key, u64)>) -> Vec<(u64, u64)> {
        probes.sort_unstable_by_key(|&(key, _)| key);
        let mut rest = &self.keyed[..];
        let find = |(key, row): (Key, u64)| {
            let mut reach = 1;
            while rest.get(reach).is_some_and(|(other, _)| *other < key) {
                reach *= 2;
            }
            let near = &rest[..rest.len().min(reach)];
            rest = &rest[near.partition_point(|(other, _)| *other < key)..];
            rest.first().filter(|(other, _)| *other == key).map(|&(_, entry)| (entry, row))
        };
        probes.into_iter().filter_map(find).collect()
    }
}

fn stored_index(table: &Table) -> Result<&StoredIndex> {
    match &table.links().index {
        Some(Ok(index)) => Ok(index),
        Some(Err(cause)) => {
            Err(Error::Format { file: table.file_name().into(), cause: cause.clone() })
        }
        None => Err(misuse(table, "the index", "the tree has none any more")),
    }
}

/// Returns the value in `slot`, or makes it. Other threads wait meanwhile.
fn cached<T>(
    slot: &Mutex<Option<Arc<T>>>,
    make: impl FnOnce() -> Result<Arc<T>>,
) -> Result<Arc<T>> {
    let mut slot = lock(slot);
    let value = slot.take().map_or_else(make, Ok)?;
    Ok(Arc::clone(slot.insert(value)))
}
