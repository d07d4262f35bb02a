//! Writes ROOT files, which appear or change only when they are complete.
//!
//! An [`Output`] takes arrays and objects. What comes from another file is copied as it is
//! stored where that is possible, and otherwise decoded and written anew by a [`Rewriter`].

mod backlog;
mod copy;
mod error;
mod merger;
mod output;
mod plan;
mod rewriter;
mod spool;
mod tree_writer;

pub use copy::{TableCopy, can_copy, holds_tree};
pub use error::{Error, Result};
pub use merger::Merger;
pub use output::{Mode, Output};
pub use plan::{ColumnSource, OutputColumn};
pub use rewriter::Rewriter;
pub use skirret_codec::Compression;
pub use skirret_format::{
    Attachments, BranchSummary, Format, LeafSummary, NewLeaf, Recoding, Storage, StoredFriend,
    TreeHeader, TreeIndex,
};
pub use tree_writer::{SourceTree, TreeWriter};

/// A progress callback, called often with the fraction that is done. Returning false cancels the
/// work.
pub type Monitor<'a> = &'a (dyn Fn(f64) -> bool + Sync);
