//! A tree that a script fills. It belongs to no file until it is saved in one.

use std::sync::Arc;

use skirret_codec::Compression;
use skirret_column::{Array, Type};
use skirret_format::{
    BranchSummary, Catalogue, NewLeaf, StoredRecord, StoredTable, TreeBuilder, TreeHeader,
};
use skirret_scan::{File, Table};

use crate::spool::{Completion, Spool};
use crate::{Error, Output, Result};

/// A table with its branches as they are stored, for a [`TreeWriter`] to copy from.
pub struct SourceTree {
    table: Arc<Table>,
    stored: StoredTable,
    classes: Catalogue,
}

impl SourceTree {
    /// Reads a tree's stored branches and streamers. Fails for an RNTuple.
    pub fn of(table: &Arc<Table>) -> Result<Self> {
        let original = table.original()?.filter(|_| !table.is_rntuple());
        let problem = "it is an RNTuple, which has no branches; RDataFrame reads and copies it";
        let (stored, classes) =
            original.ok_or_else(|| Error::invalid(table.file_name(), problem))?;
        Ok(Self { table: Arc::clone(table), stored, classes })
    }

    /// Describes each of the tree's branches.
    pub fn summaries(&self) -> Vec<BranchSummary> {
        self.stored.summaries()
    }

    /// Names what the tree has besides its branches, which only a copy of the whole tree keeps.
    pub fn extras(&self) -> Vec<&'static str> {
        self.stored.extras()
    }

    fn blame(&self, cause: skirret_format::Error) -> Error {
        Error::Format { file: self.table.file_name().into(), cause }
    }
}

/// A tree that is being filled: a [`TreeBuilder`] with the spool that holds its baskets.
pub struct TreeWriter {
    /// The tree's name in messages.
    name: String,
    tree: TreeBuilder<Spool>,
    spool: Spool,
    /// The records by which ROOT follows the `TRef`s in copied entries, each with its name.
    process_ids: Vec<(String, StoredRecord)>,
}

impl TreeWriter {
    /// Creates a tree without branches, whose baskets are compressed on `threads`.
    pub fn new(name: &str, compression: Compression, threads: usize) -> Result<Self> {
        let spool = Spool::default();
        let tree = TreeBuilder::new(name, spool.clone(), compression);
        let name = format!("tree \"{name}\"");
        let mut tree = tree.map_err(|cause| Error::Format { file: name.clone(), cause })?;
        tree.threads = threads;
        Ok(Self { name, tree, spool, process_ids: Vec::new() })
    }

    /// Describes each branch that it has so far.
    pub fn summaries(&self) -> Vec<BranchSummary> {
        self.tree.summaries()
    }

    /// Sets the compression of the baskets that it writes from now on.
    pub fn set_compression(&mut self, compression: Compression) {
        self.tree.compression = compression;
    }

    /// Sets the total size of baskets at which a cluster ends.
    pub fn set_cluster_bytes(&mut self, num_bytes: usize) {
        self.tree.cluster_bytes = num_bytes;
    }

    /// Adds a branch whose `title` is its leaf list.
    pub fn add_leaves(&mut self, name: &str, title: &str, leaves: Vec<NewLeaf>) -> Result<()> {
        self.edit(|tree| tree.add_leaves(name, title, leaves))
    }

    /// Adds a branch of strings, `std::vector`s or ROOT's vectors, which C++ calls `class`.
    pub fn add_objects(&mut self, name: &str, class: String, ty: Type) {
        self.tree.add_objects(name, class, ty);
    }

    /// Sets the title of the branch at `path`.
    pub fn set_title(&mut self, path: &str, title: &str) -> Result<()> {
        self.edit(|tree| tree.set_title(path, title))
    }

    /// Appends entries to the branch at `path`, from an array for each leaf.
    pub fn append(&mut self, path: &str, arrays: &[Array]) -> Result<()> {
        self.edit(|tree| tree.append(path, arrays))
    }

    /// Sets the tree's number of entries, once the branches have been given theirs.
    pub fn set_entries(&mut self, num_entries: u64, ends_cluster: bool) -> Result<()> {
        self.edit(|tree| tree.set_entries(num_entries, ends_cluster))
    }

    /// Drops the entries, and keeps the branches.
    pub fn clear(&mut self) {
        self.tree.clear();
    }

    fn edit(
        &mut self,
        edit: impl FnOnce(&mut TreeBuilder<Spool>) -> skirret_format::Result<()>,
    ) -> Result<()> {
        edit(&mut self.tree).map_err(|cause| Error::Format { file: self.name.clone(), cause })
    }

    /// Clones the branches of `table` at `paths`, and those that they need. None clones all.
    pub fn adopt(&mut self, table: &Arc<Table>, paths: Option<&[String]>) -> Result<()> {
        let SourceTree { mut stored, classes, .. } = SourceTree::of(table)?;
        if let Some(paths) = paths {
            let retained = stored.retain(&paths.iter().map(String::as_str).collect::<Vec<_>>());
            let problem = "these branches do not make a tree that can be cloned";
            stored = retained.ok_or_else(|| Error::invalid(table.file_name(), problem))?;
        }
        self.process_ids = table.process_ids()?;
        self.edit(|tree| tree.adopt(&stored, &classes))
    }

    /// Appends these `entries` of `original` to the branches at `paths`.
    pub fn copy_entries(
        &mut self,
        original: &SourceTree,
        paths: &[String],
        entries: &[u64],
    ) -> Result<()> {
        let SourceTree { table, stored, classes } = original;
        let described = self.tree.describe(classes);
        let copied =
            described.and_then(|()| self.tree.copy_entries(table.fetch(), stored, paths, entries));
        copied.map_err(|cause| original.blame(cause))
    }

    /// Appends all the entries of `original`, by whole baskets, to the branches at `paths`.
    pub fn copy_baskets(
        &mut self,
        original: &SourceTree,
        paths: &[String],
        recodes: bool,
    ) -> Result<()> {
        let SourceTree { table, stored, classes } = original;
        let described = self.tree.describe(classes);
        let copied =
            described.and_then(|()| self.tree.copy_baskets(table.fetch(), stored, paths, recodes));
        copied.map_err(|cause| original.blame(cause))
    }

    /// Declares that it continues `original`, so that saving it in that file need not copy the
    /// baskets again.
    pub fn continues(&mut self, original: &SourceTree) {
        // Without the container, the baskets are simply copied.
        if let Ok(Some(container)) = original.table.container() {
            self.tree.shares_baskets_with(&original.stored, container);
        }
    }

    /// Returns a table of the entries that it has now. Later changes do not show in it.
    pub fn table(&mut self, header: TreeHeader) -> Result<Table> {
        const PATH: &str = "tree";
        let completion = Completion::of(&self.spool);
        self.edit(|tree| tree.complete_spool(&completion, PATH, header))?;
        Ok(File::from_source(self.name.clone(), Box::new(completion.finish()))?.table(PATH)?)
    }
}

impl Output {
    /// Adds a table of this same file as a new cycle, which shares its pages. Returns whether it
    /// could.
    pub fn add_again(&mut self, path: &str, table: &Table) -> Result<bool> {
        let record = table.record()?.filter(|record| record.fits_at(self.container.end()));
        let is_same_file = table.container()?.is_some_and(|file| self.container.continues(file));
        let Some(record) = record.filter(|_| is_same_file) else { return Ok(false) };
        self.prepare(path)?;
        let added = self.container.add(path, record);
        self.check(added).map(|()| true)
    }

    /// Saves a filled tree at `path`, with the `TProcessID` records that its references need.
    pub fn add_tree(
        &mut self,
        path: &str,
        writer: &mut TreeWriter,
        header: TreeHeader,
    ) -> Result<()> {
        self.prepare(path)?;
        for (name, record) in &writer.process_ids {
            if !self.contains(name) {
                let added = self.container.add(name, record.clone());
                self.check(added)?;
            }
        }
        let saved = writer.tree.save(&writer.spool, &mut self.container, path, header);
        self.check(saved.map_err(|cause| cause.within(format_args!("tree \"{path}\""))))
    }
}
