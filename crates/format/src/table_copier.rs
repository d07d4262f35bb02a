//! Copies tables page by page. Nothing is decoded, so their classes may be any.

use skirret_codec::Compression;

use crate::rntuple::{NTupleCopier, StoredNTuple};
use crate::ttree::{BranchSummary, StoredTree, TreeCopier};
use crate::{ContainerWriter, Error, ErrorKind, Fetch, Result, Sink, StoredRecord};

/// What happens to the pages on their way.
#[derive(Clone, Copy)]
pub struct Recoding {
    /// Nothing to leave each as it is.
    pub compression: Option<Compression>,
    pub threads: usize,
}

impl Recoding {
    /// How to compress a record anew, unless it stays. Its writer was set to `setting`.
    pub fn for_record(self, record: &StoredRecord, setting: u32) -> Option<Compression> {
        let is_met =
            |wanted| Compression::from_setting(setting) == wanted && record.agrees_with(wanted);
        self.compression.filter(|&wanted| !is_met(wanted))
    }
}

/// A table as its file has it.
pub struct StoredTable(Stored);

enum Stored {
    Tree(Box<StoredTree>),
    NTuple(Box<StoredNTuple>),
}

impl From<StoredTree> for StoredTable {
    fn from(tree: StoredTree) -> Self {
        Self(Stored::Tree(Box::new(tree)))
    }
}

impl From<StoredNTuple> for StoredTable {
    fn from(ntuple: StoredNTuple) -> Self {
        Self(Stored::NTuple(Box::new(ntuple)))
    }
}

impl StoredTable {
    pub(crate) fn ntuple(&self) -> Option<&StoredNTuple> {
        if let Stored::NTuple(ntuple) = &self.0 { Some(ntuple) } else { None }
    }

    pub(crate) fn tree(&self) -> Option<&StoredTree> {
        if let Stored::Tree(tree) = &self.0 { Some(tree) } else { None }
    }

    pub fn num_entries(&self) -> u64 {
        match &self.0 {
            Stored::Tree(tree) => tree.num_entries(),
            Stored::NTuple(ntuple) => ntuple.num_entries(),
        }
    }

    /// Its branches. An RNTuple has none.
    pub fn summaries(&self) -> Vec<BranchSummary> {
        self.tree().map(StoredTree::summaries).unwrap_or_default()
    }

    /// What it has beside its columns, which only the copy of a whole tree keeps.
    pub fn extras(&self) -> Vec<&'static str> {
        match &self.0 {
            Stored::Tree(tree) => tree.extras.clone(),
            Stored::NTuple(ntuple) => ntuple.extras(),
        }
    }

    /// Keeps the columns at these paths, unless their pages do not make a table by themselves.
    pub fn retain(mut self, paths: &[&str]) -> Option<Self> {
        let is_done = match &mut self.0 {
            Stored::Tree(tree) => tree.retain(paths),
            Stored::NTuple(ntuple) => ntuple.retain(paths),
        };
        is_done.then_some(self)
    }

    /// Whether it is an earlier state of `later`, a table in the same file, which has all its entries.
    pub fn is_backup_of(&self, later: &Self) -> bool {
        match (&self.0, &later.0) {
            (Stored::Tree(own), Stored::Tree(later)) => own.is_backup_of(later),
            _ => false,
        }
    }

    /// Whether the pages of `next` can follow its own.
    pub fn can_continue_with(&self, next: &Self) -> bool {
        match (&self.0, &next.0) {
            (Stored::Tree(own), Stored::Tree(next)) => own.can_continue_with(next),
            (Stored::NTuple(own), Stored::NTuple(next)) => own.can_continue_with(next),
            _ => false,
        }
    }
}

pub struct TableCopier(Copier);

enum Copier {
    Tree(Box<TreeCopier>),
    NTuple(Box<NTupleCopier>),
}

impl TableCopier {
    /// Copies the pages of the first table, which `is_alone` if no other will follow.
    pub fn start(
        container: &mut ContainerWriter<impl Sink>,
        fetch: &dyn Fetch,
        first: StoredTable,
        is_alone: bool,
        recoding: Recoding,
    ) -> Result<Self> {
        Ok(Self(match first.0 {
            Stored::Tree(tree) => Copier::Tree(Box::new(TreeCopier::start(
                container, fetch, *tree, is_alone, recoding,
            )?)),
            Stored::NTuple(ntuple) => {
                Copier::NTuple(Box::new(NTupleCopier::start(container, fetch, *ntuple, recoding)?))
            }
        }))
    }

    pub fn append(
        &mut self,
        container: &mut ContainerWriter<impl Sink>,
        fetch: &dyn Fetch,
        next: &StoredTable,
    ) -> Result<()> {
        match (&mut self.0, &next.0) {
            (Copier::Tree(own), Stored::Tree(next)) if own.accepts(next) => {
                own.append(container, fetch, next)
            }
            (Copier::NTuple(own), Stored::NTuple(next)) if own.accepts(next) => {
                own.append(container, fetch, next)
            }
            _ => Err(Error::new(ErrorKind::Misfit, "the table changed while it was copied")),
        }
    }

    /// Gives those [`StoredTable::extras`] of the first table that the copy lacks.
    pub fn finish(
        self,
        container: &mut ContainerWriter<impl Sink>,
        path: &str,
    ) -> Result<Vec<&'static str>> {
        match self.0 {
            Copier::Tree(tree) => tree.finish(container, path),
            Copier::NTuple(ntuple) => ntuple.finish(container, path),
        }
    }
}
