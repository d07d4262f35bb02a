//! The methods of [`TreeBuilder`] that take a [`StoredTable`], and check that it is a tree.

use super::stored::StoredTable;
use crate::container::Container;
use crate::streamer::Catalogue;
use crate::ttree::{StoredTree, TreeBuilder};
use crate::{Error, Fetch, Result, Sink};

impl<S: Sink> TreeBuilder<S> {
    /// Replaces the branches with those of `original`, whose file describes `classes`.
    pub fn adopt(&mut self, original: &StoredTable, classes: &Catalogue) -> Result<()> {
        self.adopt_tree(described_tree(original, "cloning")?, classes);
        Ok(())
    }

    /// Appends some `entries` of `source` to the branches at `paths`, without decoding them.
    pub fn copy_entries(
        &mut self,
        fetch: &dyn Fetch,
        source: &StoredTable,
        paths: &[String],
        entries: &[u64],
    ) -> Result<()> {
        self.copy_tree_entries(fetch, described_tree(source, "copying")?, paths, entries)
    }

    /// Appends all the baskets of `source` to the branches at `paths`, and counts its entries. With
    /// `recodes`, they get this tree's compression.
    pub fn copy_baskets(
        &mut self,
        fetch: &dyn Fetch,
        source: &StoredTable,
        paths: &[String],
        recodes: bool,
    ) -> Result<()> {
        self.copy_tree_baskets(fetch, described_tree(source, "copying")?, paths, recodes)
    }

    /// Records that the baskets just copied from `source` are in `file` already, so that saving
    /// there skips them.
    pub fn shares_baskets_with(&mut self, source: &StoredTable, file: &Container) {
        if let Some(source) = source.tree() {
            self.mark_baskets_saved(source, file);
        }
    }
}

/// Returns the tree in `table` if we can write all its branches anew. `action` goes into the error.
fn described_tree<'a>(table: &'a StoredTable, action: &str) -> Result<&'a StoredTree> {
    let tree = table.tree().filter(|tree| tree.is_described);
    tree.ok_or_else(|| Error::unsupported(format_args!("{action} a tree of this kind")))
}
