//! What a coordinator knows of the files of one chain.

use std::ops::Range;

use super::{FriendFiles, Partition};

/// The lengths of a chain's files, and the numbering of their entries.
pub(super) struct Chain {
    /// A friend's alias, for messages. Empty for the main chain.
    pub alias: String,
    /// The number of entries of each file, once it has been opened.
    pub lengths: Vec<Option<u64>>,
    /// The number of each file's first entry, as far as that is final, and then the end.
    pub starts: Vec<u64>,
    /// The files before this one have been opened, or are being opened.
    pub next_to_open: usize,
    pub num_opening: usize,
}

impl Chain {
    pub(super) fn new(alias: String, num_files: usize, first_entry: u64) -> Self {
        let lengths = vec![None; num_files];
        Self { alias, lengths, starts: vec![first_entry], next_to_open: 0, num_opening: 0 }
    }

    pub(super) fn has_unopened(&self) -> bool {
        self.next_to_open < self.lengths.len()
    }

    /// Counts the files whose entries are all numbered.
    pub(super) fn num_numbered(&self) -> usize {
        self.starts.len() - 1
    }

    pub(super) fn is_numbered(&self) -> bool {
        self.num_numbered() == self.lengths.len()
    }

    /// The end of the entries that are numbered.
    pub(super) fn end(&self) -> u64 {
        self.starts[self.num_numbered()]
    }

    /// Numbers the entries of further files, until `final_length` returns None for one.
    pub(super) fn number(&mut self, final_length: impl Fn(usize, Option<u64>) -> Option<u64>) {
        while let Some(&length) = self.lengths.get(self.num_numbered())
            && let Some(length) = final_length(self.num_numbered(), length)
        {
            self.starts.push(self.end().saturating_add(length));
        }
    }

    /// Returns the file that holds `entry`: the first that ends after it.
    pub(super) fn file_of(&self, entry: u64) -> usize {
        self.starts[1..].partition_point(|&end| end <= entry)
    }

    /// Returns the files that hold `entries`, and at least one. None until they have been opened.
    pub(super) fn covering(&self, entries: &Range<u64>) -> Option<FriendFiles> {
        if self.end() < entries.end || self.num_numbered() == 0 {
            return None;
        }
        let first = self.file_of(entries.start).min(self.num_numbered() - 1);
        let end = self.starts.partition_point(|&start| start < entries.end).max(first + 1);
        let partition = Partition { first_entry: self.starts[first], ..Partition::exact(0..1, 1) };
        Some(FriendFiles { files: first..end, partition })
    }
}
