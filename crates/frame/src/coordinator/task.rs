//! What a [`Coordinator`](super::Coordinator) hands out, and to whom.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Counts, Partition};

/// The start of a task, which also identifies it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    pub file_idx: usize,
    /// An entry of the file, or on a cluster a fraction of it. See [`Partition`].
    pub offset: u64,
}

impl Position {
    pub(super) fn start_of(file_idx: usize) -> Self {
        Self { file_idx, offset: 0 }
    }
}

/// The worker that asks for a task.
#[derive(Clone, Copy, Default)]
pub struct Worker {
    /// Whether it takes only what a storage server can run.
    pub is_server: bool,
    /// Whether it also takes what is meant for a server.
    pub helps_server: bool,
    /// Where its last task ended. It still holds the pages there.
    pub resumes_at: Option<Position>,
}

/// A unit of work. Each variant names the coordinator's method that takes its outcome. `P` stands
/// for partials.
#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Task<P> {
    /// Open some files of a chain; then `opened`. Chain 0 is the main one, and friends follow.
    Open { chain_idx: usize, files: Range<usize> },
    /// Run the plan; then `ran`.
    Run(Assignment),
    /// Run a server's part of the plan; then `ran`, `selected` or `refused`.
    Serve(Assignment),
    /// Run the rest of the plan on the entries that a server has selected; then `ran`.
    Resume { assignment: Assignment, selected: P },
    /// Merge the partials of two neighbours; then `ran`.
    Merge { position: Position, earlier: P, later: P },
    /// Add the next partials, in the order of the entries, to those of their file; then `delivered`.
    Deliver { file_idx: usize, partials: P },
    /// Add what was delivered of a file to the results, or else drop it; then `delivered`.
    EndFile { is_good: bool },
}

/// The entries of a task, and all that it needs to know of the others.
#[derive(Serialize)]
pub struct Assignment {
    pub position: Position,
    /// Its index among a cluster's partitions.
    pub partition_idx: usize,
    pub files: Range<usize>,
    pub partition: Partition,
    pub friends: Vec<FriendFiles>,
    pub counts: Counts,
    /// The task's files that are known to be bad, each with the cause.
    pub skipped: BTreeMap<usize, String>,
}

impl Assignment {
    /// Returns the task's entries within its file.
    /// Not valid on a cluster, where they are fractions.
    pub(crate) fn entries(&self) -> Range<u64> {
        self.partition.start..self.partition.end
    }
}

/// The files of a friend that hold a task's entries.
#[derive(Serialize)]
pub struct FriendFiles {
    pub files: Range<usize>,
    /// A partition that covers those files whole, and numbers their first entry.
    pub partition: Partition,
}
