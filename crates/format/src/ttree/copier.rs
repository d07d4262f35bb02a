//! Copies the baskets of trees, one tree after another, into a single one.

use std::collections::HashMap;

use super::basket_queue::{BasketQueue, QueuedBasket};
use super::description::Tree;
use super::stored::{OriginalRecord, SourceBasket, SourcePlace, StoredTree};
use crate::columnar::Recoding;
use crate::container::{ContainerWriter, split_path};
use crate::record::StoredRecord;
use crate::{Error, Fetch, Result, Sink};

/// Concatenates trees by copying their baskets.
pub(crate) struct TreeCopier {
    /// The first tree, whose description gains the baskets that are written.
    first: StoredTree,
    recoding: Recoding,
    /// Whether the record of `first` is edited rather than rewritten, which keeps all that we do
    /// not understand of it.
    is_edited: bool,
}

impl TreeCopier {
    pub(crate) fn start(
        container: &mut ContainerWriter<impl Sink>,
        fetch: &dyn Fetch,
        first: StoredTree,
        is_alone: bool,
        recoding: Recoding,
    ) -> Result<Self> {
        let is_edited = is_alone && first.original.is_some();
        let mut copier = Self { first, recoding, is_edited };
        let StoredTree { tree, sources, .. } = &mut copier.first;
        let kept =
            sources.iter().enumerate().filter(|(_, source)| is_edited || source.path.is_some());
        let baskets =
            kept.flat_map(|(idx, source)| source.baskets.iter().map(move |basket| (idx, basket)));
        // An edited record keeps the baskets that are inside it.
        let baskets = baskets
            .filter(|(_, basket)| !is_edited || matches!(basket.place, SourcePlace::Stored { .. }));
        copy_baskets(container, fetch, baskets, tree, recoding)?;
        Ok(copier)
    }

    pub(crate) fn accepts(&self, next: &StoredTree) -> bool {
        !self.is_edited && self.first.can_continue_with(next)
    }

    pub(crate) fn append(
        &mut self,
        container: &mut ContainerWriter<impl Sink>,
        fetch: &dyn Fetch,
        next: &StoredTree,
    ) -> Result<()> {
        let StoredTree { tree, sources, .. } = &mut self.first;
        let paths = sources
            .iter()
            .enumerate()
            .filter_map(|(idx, source)| Some((source.path.as_ref()?, idx)));
        let idx_by_path = paths.collect::<HashMap<_, _>>();
        let mut baskets = Vec::new();
        for (next_idx, source) in next.sources.iter().enumerate() {
            let Some(&idx) = source.path.as_ref().and_then(|path| idx_by_path.get(path)) else {
                continue;
            };
            baskets.extend(source.baskets.iter().map(|basket| (idx, basket)));
            tree.branches[idx].num_entries += next.tree.branches[next_idx].num_entries;
            tree.raise_maxima(idx, &next.tree, next_idx);
        }
        let mut start = 0;
        for &(end, size) in &next.tree.cluster_ranges {
            tree.add_clusters(end - start, size);
            start = end;
        }
        copy_baskets(container, fetch, baskets.into_iter(), tree, self.recoding)
    }

    /// Writes the tree's record, and returns the first tree's extras that the copy lacks.
    pub(crate) fn finish(
        mut self,
        container: &mut ContainerWriter<impl Sink>,
        path: &str,
    ) -> Result<Vec<&'static str>> {
        if let Some(compression) = self.recoding.compression {
            let branches = self.first.tree.branches.iter_mut();
            branches.for_each(|branch| branch.compression = compression.setting());
        }
        let compression = self.recoding.compression.unwrap_or_default();
        if self.is_edited {
            container.make_directory(split_path(path).0)?;
            match self.edited_record().filter(|record| record.fits_at(container.end())) {
                Some(record) => {
                    return container
                        .add(path, record.compressed(compression)?)
                        .map(|()| Vec::new());
                }
                None => self.write_embedded_baskets(container)?,
            }
        }
        self.first.tree.write(container, path, compression).map(|()| self.first.extras)
    }

    /// Patches the baskets' new positions and sizes into the original record. None if they do not
    /// fit its types.
    fn edited_record(&mut self) -> Option<StoredRecord> {
        let StoredTree { tree, sources, original, .. } = &mut self.first;
        let OriginalRecord { mut record, zip_bytes } = original.take()?;
        let payload = &mut record.payload;
        let mut tree_bytes = 0;
        for (branch, source) in tree.branches.iter().zip(sources) {
            let positions = &source.positions;
            let mut branch_bytes = 0;
            let is_stored =
                |&idx: &usize| matches!(source.baskets[idx].place, SourcePlace::Stored { .. });
            for (idx, basket) in (0..source.baskets.len()).filter(is_stored).zip(&branch.baskets) {
                positions.basket_offsets.set(payload, idx, basket.offset)?;
                positions.basket_lens.set(payload, idx, basket.stored_len.into())?;
                branch_bytes += u64::from(basket.stored_len);
            }
            positions.zip_bytes.set(payload, 0, branch_bytes)?;
            if self.recoding.compression.is_some() {
                positions.compression.set(payload, 0, branch.compression.into())?;
            }
            tree_bytes += branch_bytes;
        }
        zip_bytes.set(payload, 0, tree_bytes).map(|()| record)
    }

    /// Writes the embedded baskets, which an edited record would have kept, as records of their
    /// own. They must be the last of their branches.
    fn write_embedded_baskets(&mut self, container: &mut ContainerWriter<impl Sink>) -> Result<()> {
        let StoredTree { tree, sources, is_described, .. } = &mut self.first;
        let mut queue = BasketQueue::new(self.recoding.threads);
        for (branch_idx, source) in sources.iter().enumerate() {
            for basket in &source.baskets[tree.branches[branch_idx].baskets.len()..] {
                let SourcePlace::Embedded(record) = &basket.place else {
                    *is_described = false;
                    continue;
                };
                let record = record.clone();
                let num_entries = basket.num_entries;
                let compression = Some(self.recoding.compression.unwrap_or_default());
                queue.push(QueuedBasket { branch_idx, record, num_entries, compression });
            }
        }
        if !*is_described {
            return Err(Error::unsupported(
                "moving a tree of this kind beyond a file's first 2 GB",
            ));
        }
        queue.flush(container, &mut tree.branches)
    }
}

/// Copies baskets in the order of their file, each to the branch whose index comes with it.
pub(super) fn copy_baskets<'a>(
    container: &mut ContainerWriter<impl Sink>,
    fetch: &dyn Fetch,
    baskets: impl Iterator<Item = (usize, &'a SourceBasket)>,
    tree: &mut Tree,
    recoding: Recoding,
) -> Result<()> {
    // A basket that filled a gap lies before earlier ones of its branch, and must yet follow them.
    let mut furthest = vec![0; tree.branches.len()];
    let with_rank = |(idx, basket): (usize, &'a SourceBasket)| {
        furthest[idx] = match basket.place {
            SourcePlace::Stored { offset, .. } => offset.max(furthest[idx]),
            SourcePlace::Embedded(_) => u64::MAX,
        };
        (furthest[idx], idx, basket)
    };
    let mut baskets: Vec<_> = baskets.map(with_rank).collect();
    baskets.sort_by_key(|(rank, ..)| *rank);
    fetch.will_read(&mut baskets.iter().filter_map(|(.., basket)| match basket.place {
        SourcePlace::Stored { offset, stored_len } => {
            Some(offset..offset.checked_add(stored_len.into())?)
        }
        SourcePlace::Embedded(_) => None,
    }));

    let mut queue = BasketQueue::new(recoding.threads);
    for (_, branch_idx, basket) in baskets {
        let (record, compression) = match basket.place {
            SourcePlace::Stored { offset, stored_len } => {
                let branch = &tree.branches[branch_idx];
                let record = StoredRecord::read(fetch, offset, stored_len);
                let record = record
                    .map_err(|error| error.within(format_args!("branch \"{}\"", branch.name)))?;
                let compression = recoding.for_record(&record, basket.setting);
                (record, compression)
            }
            SourcePlace::Embedded(ref record) => {
                (record.clone(), Some(recoding.compression.unwrap_or_default()))
            }
        };
        queue.push(QueuedBasket {
            branch_idx,
            record,
            num_entries: basket.num_entries,
            compression,
        });
        if queue.is_full() {
            queue.flush(container, &mut tree.branches)?;
        }
    }
    queue.flush(container, &mut tree.branches)
}
