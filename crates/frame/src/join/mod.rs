//! Friends whose entries are matched by an index, as ROOT's `BuildIndex` makes one.
//!
//! The matches of neighbouring rows may lie anywhere in the friend. So a reader probes the index
//! with a whole block of rows at once, and reads their matches in the order of the friend's
//! entries. Each of the friend's pages is then decompressed once for a block, and not once for a
//! row.

mod block;
mod index;
mod keys;
mod reader;

use std::sync::{Arc, Mutex};

use skirret_column::{DType, Layout, ListKind, PartId};
use skirret_scan::{Error as ScanError, Fingerprint, Friend, Reader, Source, Table, Validity};

pub use self::index::{Indexed, Keying};
use self::keys::Keys;
use self::reader::JoinReader;
use crate::{Error, Result, lock};

/// The most rows in a probe block.
pub(crate) const MAX_PROBE_BLOCK_ROWS: u64 = 1 << 20;
/// The most bytes of a block's matches, going by the friend's first file.
const MAX_PROBE_BLOCK_BYTES: u64 = 64 << 20;
const MIN_PROBE_BLOCK_ROWS: u64 = 1 << 10;

/// The part that says for each row whether it has a match.
const IS_MATCHED: PartId = PartId(usize::MAX >> 16);

/// A source whose rows are the matches of another source's rows. Its types are the first file's.
pub(crate) struct Join {
    friend: Arc<Indexed>,
    pub first_table: Arc<Table>,
    /// The source that has the keys.
    parent: Friend,
    keys: Keys,
    /// The parts of the columns that have been asked for, indexed by their ids.
    parts: Mutex<Vec<JoinedPart>>,
}

/// One part of one column. Columns share none, since the friend's files may differ in that.
#[derive(Clone, PartialEq)]
struct JoinedPart {
    column: String,
    /// Its path in the column's layout: None for the items of a list, or the name of a field.
    path: Vec<Option<String>>,
    /// The lists that hold its numbers or lists.
    parent: Option<PartId>,
    /// The type of its numbers. None for offsets.
    dtype: Option<DType>,
}

impl Join {
    pub(crate) fn new(alias: &str, friend: &Arc<Indexed>, parent: Friend) -> Result<Self> {
        let keys = Keys::new(&friend.formulas()?, &*parent.source).map_err(|cause| {
            Error::Invalid(format!(
                "the friend \"{alias}\" cannot be matched by its index: {cause}"
            ))
        })?;
        let first_table = friend.first_table()?;
        Ok(Self { friend: Arc::clone(friend), first_table, parent, keys, parts: Mutex::default() })
    }

    /// Copies the layout of what lies at `place` in a column, with part ids of the join's own.
    fn renumbered(&self, layout: &Layout, place: JoinedPart) -> Layout {
        let inner = |step: Option<&String>, parent| {
            let path = place.path.iter().cloned().chain([step.cloned()]).collect();
            JoinedPart { path, parent, ..place.clone() }
        };
        match layout {
            &Layout::Numbers { dtype, .. } => {
                let part = self.number_of(JoinedPart { dtype: Some(dtype), ..place });
                Layout::Numbers { part, dtype }
            }
            Layout::List { kind, items, .. } => {
                let offsets = self.number_of(place.clone());
                // A row without a match has an empty list, even in place of a fixed array.
                let kind = if *kind == ListKind::Text { ListKind::Text } else { ListKind::PLAIN };
                Layout::list(offsets, kind, self.renumbered(items, inner(None, Some(offsets))))
            }
            Layout::Record { class, fields } => {
                let field = |(name, field): &(String, _)| {
                    (name.clone(), self.renumbered(field, inner(Some(name), place.parent)))
                };
                Layout::Record { class: class.clone(), fields: fields.iter().map(field).collect() }
            }
            Layout::Union(_) => unreachable!("it is not computable"),
        }
    }

    fn number_of(&self, part: JoinedPart) -> PartId {
        let mut parts = lock(&self.parts);
        PartId(parts.iter().position(|existing| *existing == part).unwrap_or_else(|| {
            parts.push(part);
            parts.len() - 1
        }))
    }

    fn block_rows(&self) -> u64 {
        let columns: Vec<_> = lock(&self.parts).iter().map(|part| part.column.clone()).collect();
        let table = &self.first_table;
        // Any trouble with a column shows when it is read.
        let entry_bytes = table.unpacked_bytes(&columns).unwrap_or(0) / table.num_entries().max(1);
        (MAX_PROBE_BLOCK_BYTES / entry_bytes.max(1))
            .clamp(MIN_PROBE_BLOCK_ROWS, MAX_PROBE_BLOCK_ROWS)
    }
}

impl Source for Join {
    fn name(&self) -> &str {
        self.first_table.file_name()
    }

    fn has(&self, column: &str) -> bool {
        self.first_table.has(column)
    }

    fn layout_of(&self, column: &str) -> skirret_scan::Result<Layout> {
        let top = JoinedPart { column: column.into(), path: Vec::new(), parent: None, dtype: None };
        Ok(self.renumbered(&self.first_table.layout_of(column)?, top))
    }

    fn validity_of(&self, _: &str) -> skirret_scan::Result<Option<Validity>> {
        let masks = Layout::Numbers { part: IS_MATCHED, dtype: DType::Bool };
        Ok(Some(Validity { masks, bit: 0 }))
    }

    fn fingerprint_of(&self, column: &str) -> Option<Fingerprint> {
        let Friend { source, shift, .. } = &self.parent;
        let keys = self.keys.columns.iter().map(|name| source.fingerprint_of(name));
        let keys: Vec<_> = keys.collect::<Option<_>>()?;
        Some(Fingerprint::of((self.friend.fingerprint()?, keys, shift, column)))
    }

    fn reader(self: Arc<Self>, _: bool) -> Box<dyn Reader> {
        Box::new(JoinReader::new(self))
    }
}

fn misuse(source: &dyn Source, column: &str, problem: impl ToString) -> ScanError {
    let file = source.name().into();
    ScanError::Misuse { file, name: column.into(), problem: problem.to_string() }
}
