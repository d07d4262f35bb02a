//! A table's columns, by their indices and by their names.

use std::ops::Index;
use std::slice;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};
use skirret_codec::xxh3;

use super::column::Column;

/// A table's columns. Those that come from a cache are decoded one by one, on first use.
pub struct Columns {
    decoded: Vec<OnceLock<Box<Column>>>,
    /// The hash of each name with the index of its column, ascending by the hash.
    names: Vec<(u64, usize)>,
    /// The encoded columns, end to end, and where each starts. Empty unless they come from a cache.
    bytes: Vec<u8>,
    starts: Vec<usize>,
}

/// The serialised form of [`Columns`], in which one column can be decoded without the others.
#[derive(Serialize, Deserialize)]
pub(crate) struct EncodedColumns<Bytes> {
    names: Vec<(u64, usize)>,
    bytes: Bytes,
    starts: Vec<usize>,
}

/// The kinds of name in order of precedence: paths, then names, then aliases.
const SPELLINGS: [fn(&Column) -> &[String]; 3] = [
    |column| slice::from_ref(&column.path),
    |column| slice::from_ref(&column.name),
    |column| &column.aliases,
];

fn names_of(column: &Column) -> impl Iterator<Item = &str> {
    SPELLINGS.into_iter().flat_map(|spelling| spelling(column)).map(String::as_str)
}

impl From<Vec<Column>> for Columns {
    fn from(columns: Vec<Column>) -> Self {
        let mut names = Vec::new();
        for spelling in SPELLINGS {
            for (idx, column) in columns.iter().enumerate() {
                names.extend(spelling(column).iter().map(|name| (xxh3(name.as_bytes()), idx)));
            }
        }
        // The sort is stable, so of columns with one name the first wins, as in ROOT.
        names.sort_by_key(|&(hash, _)| hash);
        names.dedup();
        let decoded = columns.into_iter().map(|column| Box::new(column).into()).collect();
        Self { decoded, names, bytes: Vec::new(), starts: Vec::new() }
    }
}

impl Columns {
    /// Counts the columns, including groups and members of other columns.
    pub fn len(&self) -> usize {
        self.decoded.len()
    }

    /// Whether the table has no columns.
    pub fn is_empty(&self) -> bool {
        self.decoded.is_empty()
    }

    /// Iterates in the table's order, decoding any column that is still encoded.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Column> + Clone {
        self.starting_at(0)
    }

    /// Iterates from `first_idx` on, without decoding the earlier columns.
    pub fn starting_at(&self, first_idx: usize) -> impl ExactSizeIterator<Item = &Column> + Clone {
        (first_idx..self.len()).map(|idx| &self[idx])
    }

    /// Finds the column that has this path, name or alias.
    pub fn idx_of(&self, name: &str) -> Option<usize> {
        let hash = xxh3(name.as_bytes());
        let first = self.names.partition_point(|&(other, _)| other < hash);
        let candidates = self.names[first..].iter().take_while(|&&(other, _)| other == hash);
        candidates
            .map(|&(_, idx)| idx)
            .find(|&idx| names_of(&self[idx]).any(|spelling| spelling == name))
    }

    /// Yields every path, name and alias that [`Self::idx_of`] accepts.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.iter().flat_map(names_of)
    }

    pub(crate) fn encode(&self) -> EncodedColumns<Vec<u8>> {
        let mut bytes = Vec::new();
        let mut starts = Vec::new();
        for column in self.iter() {
            starts.push(bytes.len());
            bytes = postcard::to_extend(column, bytes).expect("it is plain data");
        }
        EncodedColumns { names: self.names.clone(), bytes, starts }
    }

    pub(crate) fn decode(EncodedColumns { names, bytes, starts }: EncodedColumns<&[u8]>) -> Self {
        let decoded = starts.iter().map(|_| OnceLock::new()).collect();
        Self { decoded, names, bytes: bytes.into(), starts }
    }
}

impl Index<usize> for Columns {
    type Output = Column;

    fn index(&self, idx: usize) -> &Column {
        self.decoded[idx].get_or_init(|| {
            postcard::from_bytes(&self.bytes[self.starts[idx]..]).expect("this build encoded it")
        })
    }
}
