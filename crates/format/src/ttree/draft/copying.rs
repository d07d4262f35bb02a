//! Appends the entries of another tree without decoding them, so its classes may be any.

use std::collections::HashMap;
use std::ops::Range;

use skirret_column::Buffer;

use super::{DraftTree, misfit};
use crate::error::ensure;
use crate::ttree::basket::{Contents, read_stored, read_unplaced};
use crate::ttree::basket_buffer::BasketBuffer;
use crate::ttree::copier::copy_baskets;
use crate::ttree::description::{Branch, BranchKind};
use crate::ttree::stored::{SourceBasket, SourcePlace, StoredTree};
use crate::ttree::verbatim::refers_to_places;
use crate::{Catalogue, Error, Fetch, Recoding, Result, Sink, StoredTable};

impl<S: Sink> DraftTree<S> {
    /// Takes in the descriptions of the classes of a file that entries will come from.
    pub fn describe(&mut self, classes: &Catalogue) -> Result<()> {
        if let Some(class) = self.classes.conflict_with(classes) {
            return Err(misfit(format!(
                "its class {class} differs from that of the earlier files"
            )));
        }
        self.classes.absorb(classes);
        Ok(())
    }

    /// Appends some `entries` of `source` to the branches at `paths`.
    pub fn copy_entries(
        &mut self,
        fetch: &dyn Fetch,
        source: &StoredTable,
        paths: &[String],
        entries: &[u64],
    ) -> Result<()> {
        let (source, pairs) = self.pair_with(source, paths)?;
        for (own_idx, source_idx) in pairs {
            let (branch, baskets) =
                (&source.tree.branches[source_idx], &source.sources[source_idx].baskets);
            // The branch of a split object has only sub-branches, and no baskets.
            if !baskets.is_empty() || branch.children.is_empty() {
                gather(fetch, branch, baskets, entries, &mut self.open_baskets[own_idx])
                    .map_err(|error| error.within(format_args!("branch \"{}\"", branch.name)))?;
            }
            self.tree.branches[own_idx].num_entries += entries.len() as u64;
        }
        Ok(())
    }

    /// Appends all the baskets of `source` to the branches at `paths`, and counts its entries.
    pub fn copy_baskets(
        &mut self,
        fetch: &dyn Fetch,
        source: &StoredTable,
        paths: &[String],
        recodes: bool,
    ) -> Result<()> {
        let (source, pairs) = self.pair_with(source, paths)?;
        self.end_cluster()?;
        for &(own_idx, source_idx) in &pairs {
            let (own, theirs) =
                (&mut self.tree.branches[own_idx], &source.tree.branches[source_idx]);
            let fits = theirs.first_entry == 0 && own.num_entries == self.num_entries;
            if !fits && theirs.num_entries > 0 {
                let problem = format!("the branch {} has other entries than its tree", own.name);
                return Err(misfit(problem));
            }
            own.num_entries += theirs.num_entries;
        }
        let baskets = pairs.iter().flat_map(|&(own_idx, source_idx)| {
            source.sources[source_idx].baskets.iter().map(move |basket| (own_idx, basket))
        });
        let compression = recodes.then_some(self.compression);
        let recoding = Recoding { compression, threads: self.threads };
        copy_baskets(&mut self.spool, fetch, baskets, &mut self.tree, recoding)?;
        let mut start = 0;
        for &(end, size) in &source.tree.cluster_runs {
            self.tree.add_clusters(end - start, size);
            start = end;
        }
        self.num_entries = self.tree.num_entries;
        Ok(())
    }

    /// For each of the `paths`, the index of its own branch and that of the source's. They must be
    /// stored alike. Its leaves take on the maxima of the source's.
    fn pair_with<'a>(
        &mut self,
        source: &'a StoredTable,
        paths: &[String],
    ) -> Result<(&'a StoredTree, Vec<(usize, usize)>)> {
        let source = source.tree().filter(|tree| tree.is_described);
        let source = source.ok_or_else(|| Error::unsupported("copying a tree of this kind"))?;
        let own_idxs = idxs_by_path(self.paths.iter());
        let source_idxs = idxs_by_path(source.sources.iter().map(|branch| &branch.path));
        let mut pairs = Vec::new();
        for path in paths {
            let Some((&own_idx, &source_idx)) = own_idxs.get(path).zip(source_idxs.get(path))
            else {
                return Err(misfit(format!("it has no branch {path}")));
            };
            if self.tree.storage_of(own_idx) != source.tree.storage_of(source_idx) {
                return Err(misfit(format!("its branch {path} has another type than the clone's")));
            }
            self.tree.raise_maxima(own_idx, &source.tree, source_idx);
            pairs.push((own_idx, source_idx));
        }
        Ok((source, pairs))
    }
}

fn idxs_by_path<'a>(paths: impl Iterator<Item = &'a Option<String>>) -> HashMap<&'a String, usize> {
    paths.zip(0..).filter_map(|(path, idx)| Some((path.as_ref()?, idx))).collect()
}

/// Appends some `entries` of a branch to `target`. Each basket is read once, whatever their order.
fn gather(
    fetch: &dyn Fetch,
    branch: &Branch,
    baskets: &[SourceBasket],
    entries: &[u64],
    target: &mut BasketBuffer,
) -> Result<()> {
    let mut order: Vec<_> = (0..entries.len()).collect();
    order.sort_by_key(|&idx| entries[idx]);
    let mut remaining = &order[..];
    let mut bytes = Vec::new();
    // For each entry, where it is in `bytes`, and its origin.
    let mut places = vec![(0..0, 0); entries.len()];
    let mut start = branch.first_entry;
    for basket in baskets {
        let span = start..start.saturating_add(basket.num_entries);
        start = span.end;
        let count = remaining.iter().take_while(|&&idx| span.contains(&entries[idx])).count();
        let (inside, later) = remaining.split_at(count);
        remaining = later;
        if inside.is_empty() {
            continue;
        }
        let unpacked = Unpacked::read(fetch, branch, basket)?;
        for &idx in inside {
            let (entry, origin) = unpacked.entry((entries[idx] - span.start) as usize);
            let is_movable = branch.kind == BranchKind::Leaves || !refers_to_places(entry, origin);
            let origin = if is_movable { 0 } else { origin as u32 };
            places[idx] = (bytes.len()..bytes.len() + entry.len(), origin);
            bytes.extend_from_slice(entry);
        }
    }
    if let Some(&idx) = remaining.first() {
        return Err(misfit(format!("it has no entry {}", entries[idx])));
    }
    for (range, origin) in places {
        target.push(origin, |out| out.extend_from_slice(&bytes[range]));
    }
    Ok(())
}

/// A basket, with the bounds of its entries unless they are equally long.
struct Unpacked {
    contents: Contents,
    bounds: Option<Buffer<u32>>,
}

impl Unpacked {
    fn read(fetch: &dyn Fetch, branch: &Branch, basket: &SourceBasket) -> Result<Self> {
        let contents = match basket.place {
            SourcePlace::Stored { offset, stored_len } => {
                read_stored(fetch, offset, stored_len, None)?
            }
            SourcePlace::Embedded(ref record) => read_unplaced(record)?,
        };
        let found = contents.num_entries as u64;
        ensure!(found == basket.num_entries, "a basket has other entries than its branch says");
        let bounds = contents.entry_starts()?;
        if bounds.is_none() && branch.table_len != 0 {
            return Err(Error::unsupported("picking entries from baskets that have no offsets"));
        }
        Ok(Self { contents, bounds })
    }

    /// An entry's bytes, and where in a basket they were first written.
    fn entry(&self, idx: usize) -> (&[u8], usize) {
        let Contents { buffer, data, num_entries, key_len, .. } = &self.contents;
        let Range { start, end } = match &self.bounds {
            Some(bounds) => bounds[idx] as usize..bounds[idx + 1] as usize,
            None => data.len() / num_entries * idx..data.len() / num_entries * (idx + 1),
        };
        let origin = self.contents.origin_of(idx).unwrap_or(key_len + start);
        (&buffer[data.clone()][start..end], origin)
    }
}
