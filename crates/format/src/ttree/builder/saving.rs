//! Saves a tree that is being built. Saving it again writes only the baskets that are new.

use skirret_codec::Compression;

use super::tree::{Saved, TreeBuilder};
use crate::container::{Container, ContainerWriter};
use crate::record::StoredRecord;
use crate::ttree::attachments::Attachments;
use crate::ttree::basket_queue::BasketQueue;
use crate::ttree::description::{Tree, WrittenBasket};
use crate::ttree::stored::{SourceBasket, SourcePlace, StoredTree};
use crate::{Error, ErrorKind, Fetch, Result, Sink};

/// When the tree is saved, a basket below this size stays open, and a copy of it is written. So the
/// number of baskets grows with the data, however often the tree is saved or read.
const MIN_BASKET_BYTES: usize = 16 << 10;

/// What a script may change of a tree without touching its branches.
#[derive(Clone)]
pub struct TreeHeader {
    pub title: String,
    pub weight: f64,
    /// `TNtuple` or `TNtupleD`. None for a `TTree`.
    pub ntuple_class: Option<String>,
    pub attachments: Attachments,
}

impl<S: Sink> TreeBuilder<S> {
    /// Records that the baskets just copied from `source` are in `file` already, so that saving
    /// there skips them.
    pub(crate) fn mark_baskets_saved(&mut self, source: &StoredTree, file: &Container) {
        let of_branch = |(copies, originals): (&Vec<WrittenBasket>, &Vec<SourceBasket>)| {
            let places = originals.iter().map(|basket| &basket.place);
            let in_file = |(copy, place): (&WrittenBasket, &SourcePlace)| match *place {
                SourcePlace::Stored { offset, .. } => Some(WrittenBasket { offset, ..*copy }),
                SourcePlace::Embedded(_) => None,
            };
            copies.iter().zip(places).map_while(in_file).collect()
        };
        let copies = self.tree.branches.iter().map(|branch| &branch.baskets);
        let pairs = copies.zip(source.sources.iter().map(|branch| &branch.baskets));
        self.saved = Saved { file: file.header.uuid, baskets: pairs.map(of_branch).collect() };
    }

    /// Writes the tree to `path` in `file`. `spool` reads back what was written to the tree's own
    /// sink.
    pub fn save(
        &mut self,
        spool: &dyn Fetch,
        file: &mut ContainerWriter<impl Sink>,
        path: &str,
        header: TreeHeader,
    ) -> Result<()> {
        self.spool_baskets(MIN_BASKET_BYTES)?;
        let is_in_file = |basket: &WrittenBasket| basket.offset < file.end();
        if self.saved.file != file.uuid() || !self.saved.baskets.iter().flatten().all(is_in_file) {
            self.saved = Saved { file: file.uuid(), baskets: Vec::new() };
        }
        let saved = &mut self.saved.baskets;
        saved.resize(self.tree.branches.len(), Vec::new());
        let mut unsaved = Vec::new();
        for (idx, branch) in self.tree.branches.iter().enumerate() {
            unsaved.extend(branch.baskets[saved[idx].len()..].iter().map(|&basket| (idx, basket)));
        }
        unsaved.sort_by_key(|(_, basket)| basket.offset);
        for (idx, basket) in unsaved {
            let mut record = StoredRecord::read(spool, basket.offset, basket.stored_len)?;
            saved[idx].push(WrittenBasket { offset: file.append(&mut record)?, ..basket });
        }
        let mut tree = self.tree.clone();
        for (branch, baskets) in tree.branches.iter_mut().zip(saved) {
            branch.baskets.clone_from(baskets);
        }
        self.finish(tree, file, path, header, self.compression)
    }

    /// Writes to `sink` what turns the spool as it is now into a ROOT file with the tree at `path`:
    /// a new start, and more records after its end.
    pub fn complete_spool(
        &mut self,
        sink: impl Sink,
        path: &str,
        header: TreeHeader,
    ) -> Result<()> {
        self.spool_baskets(MIN_BASKET_BYTES)?;
        let mut file = ContainerWriter::create(sink, "", "", Compression::NONE)?;
        file.skip_to(self.spool.end());
        self.finish(self.tree.clone(), &mut file, path, header, Compression::NONE)?;
        let patches = file.write_metadata(Compression::NONE)?;
        let patched =
            patches.iter().try_for_each(|(offset, bytes)| file.sink().put(*offset, bytes));
        patched.map_err(|cause| Error::new(ErrorKind::Write, cause))
    }

    /// Writes copies of the open baskets, and the record of `tree`, which has all the others.
    fn finish(
        &self,
        mut tree: Tree,
        file: &mut ContainerWriter<impl Sink>,
        path: &str,
        TreeHeader { title, weight, ntuple_class, attachments }: TreeHeader,
        compression: Compression,
    ) -> Result<()> {
        let mut queue = BasketQueue::new(1);
        for (branch_idx, basket) in self.open_baskets.iter().enumerate() {
            self.enqueue(&mut queue, branch_idx, basket.clone(), compression)?;
        }
        queue.flush(file, &mut tree.branches)?;
        let open_entries = self.num_entries - tree.num_entries;
        tree.add_clusters(open_entries, open_entries);
        tree.branches.iter_mut().for_each(|branch| branch.compression = self.compression.setting());
        file.describe(&self.classes);
        Tree { title, weight, ntuple_class, attachments, ..tree }.write(file, path, compression)
    }
}
