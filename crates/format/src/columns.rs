//! A table's columns, by their indices and by their names.

use std::ops::Index;
use std::slice;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};
use skirret_codec::xxh3;

use crate::Column;

/// Those that come from a cache are decoded one by one, when they are first asked for.
pub struct Columns {
    decoded: Vec<OnceLock<Box<Column>>>,
    /// The hash of each name with the index of its column, ascending by the hash.
    names: Vec<(u64, usize)>,
    /// One encoded column after another, and where each starts. Empty if all are decoded.
    bytes: Vec<u8>,
    starts: Vec<usize>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct EncodedColumns<Bytes> {
    names: Vec<(u64, usize)>,
    bytes: Bytes,
    starts: Vec<usize>,
}

/// Paths come before names, and those before aliases.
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
    pub fn len(&self) -> usize {
        self.decoded.len()
    }

    pub fn is_empty(&self) -> bool {
        self.decoded.is_empty()
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Column> + Clone {
        self.starting_at(0)
    }

    pub fn starting_at(&self, first_idx: usize) -> impl ExactSizeIterator<Item = &Column> + Clone {
        (first_idx..self.len()).map(|idx| &self[idx])
    }

    /// The index of the column that has this path, name or alias.
    pub fn idx_of(&self, name: &str) -> Option<usize> {
        let hash = xxh3(name.as_bytes());
        let first = self.names.partition_point(|&(other, _)| other < hash);
        let candidates = self.names[first..].iter().take_while(|&&(other, _)| other == hash);
        candidates.map(|&(_, idx)| idx).find(|&idx| names_of(&self[idx]).any(|own| own == name))
    }

    /// All that [`Self::idx_of`] knows.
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
