//! Copies tables page by page. Nothing is decoded, so they may hold any class.

use super::stored::{ByFormat, StoredTable};
use crate::columnar::Recoding;
use crate::container::ContainerWriter;
use crate::rntuple::NTupleCopier;
use crate::ttree::TreeCopier;
use crate::{Error, ErrorKind, Fetch, Result, Sink};

/// Concatenates tables of one format and schema by copying their pages.
pub struct TableCopier(Copier);

/// The copier for the format of the first table.
enum Copier {
    Tree(Box<TreeCopier>),
    NTuple(Box<NTupleCopier>),
}

impl TableCopier {
    /// Copies the pages of the first table. `is_alone` says that no other will follow.
    pub fn start(
        container: &mut ContainerWriter<impl Sink>,
        fetch: &dyn Fetch,
        first: StoredTable,
        is_alone: bool,
        recoding: Recoding,
    ) -> Result<Self> {
        Ok(Self(match first.0 {
            ByFormat::Tree(tree) => Copier::Tree(Box::new(TreeCopier::start(
                container, fetch, *tree, is_alone, recoding,
            )?)),
            ByFormat::NTuple(ntuple) => {
                Copier::NTuple(Box::new(NTupleCopier::start(container, fetch, *ntuple, recoding)?))
            }
        }))
    }

    /// Copies the pages of a further table, which the first must be able to [continue
    /// with](StoredTable::can_continue_with).
    pub fn append(
        &mut self,
        container: &mut ContainerWriter<impl Sink>,
        fetch: &dyn Fetch,
        next: &StoredTable,
    ) -> Result<()> {
        match (&mut self.0, &next.0) {
            (Copier::Tree(copier), ByFormat::Tree(next)) if copier.accepts(next) => {
                copier.append(container, fetch, next)
            }
            (Copier::NTuple(copier), ByFormat::NTuple(next)) if copier.accepts(next) => {
                copier.append(container, fetch, next)
            }
            _ => Err(Error::new(ErrorKind::InvalidInput, "the table changed while it was copied")),
        }
    }

    /// Writes the metadata to `path`, and returns the first table's [extras](StoredTable::extras)
    /// that the copy lacks.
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
