//! Appends the entries of another tree without decoding them, so it may hold any class.

use std::collections::HashMap;
use std::ops::Range;

use skirret_column::Buffer;

use super::tree::{TreeBuilder, misfit};
use crate::columnar::Recoding;
use crate::error::ensure;
use crate::streamer::{Catalogue, refers_to_positions};
use crate::ttree::basket_buffer::BasketBuffer;
use crate::ttree::basket_contents::{Contents, read_stored, read_unplaced};
use crate::ttree::copier::copy_baskets;
use crate::ttree::description::{Branch, BranchKind};
use crate::ttree::stored::{SourceBasket, SourcePlace, StoredTree};
use crate::{Error, Fetch, Result, Sink};

impl<S: Sink> TreeBuilder<S> {
    /// Adds the streamer records of a file that entries will come from. Fails if they conflict with
    /// earlier ones.
    pub fn describe(&mut self, classes: &Catalogue) -> Result<()> {
        if let Some(class) = self.classes.conflict_with(classes) {
            return Err(misfit(format!(
                "its class {class} differs from that of the earlier files"
            )));
        }
        self.classes.merge(classes);
        Ok(())
    }

    /// Appends some `entries` of `source` to the branches at `paths`.
    pub(crate) fn copy_tree_entries(
        &mut self,
        fetch: &dyn Fetch,
        source: &StoredTree,
        paths: &[String],
        entries: &[u64],
    ) -> Result<()> {
        let pairs = self.pair_with(source, paths)?;
        for (target_idx, source_idx) in pairs {
            let branch = &source.tree.branches[source_idx];
            let baskets = &source.sources[source_idx].baskets;
            // The branch of a split object has only sub-branches, and no baskets.
            if !baskets.is_empty() || branch.children.is_empty() {
                gather(fetch, branch, baskets, entries, &mut self.open_baskets[target_idx])
                    .map_err(|error| error.within(format_args!("branch \"{}\"", branch.name)))?;
            }
            self.tree.branches[target_idx].num_entries += entries.len() as u64;
        }
        Ok(())
    }

    /// Appends all the baskets of `source` to the branches at `paths`, and counts its entries. With
    /// `recodes`, they get this tree's compression.
    pub(crate) fn copy_tree_baskets(
        &mut self,
        fetch: &dyn Fetch,
        source: &StoredTree,
        paths: &[String],
        recodes: bool,
    ) -> Result<()> {
        let pairs = self.pair_with(source, paths)?;
        self.end_cluster()?;
        for &(target_idx, source_idx) in &pairs {
            let target = &mut self.tree.branches[target_idx];
            let source_branch = &source.tree.branches[source_idx];
            let fits = source_branch.first_entry == 0 && target.num_entries == self.num_entries;
            if !fits && source_branch.num_entries > 0 {
                let problem = format!("the branch {} has other entries than its tree", target.name);
                return Err(misfit(problem));
            }
            target.num_entries += source_branch.num_entries;
        }
        let baskets = pairs.iter().flat_map(|&(target_idx, source_idx)| {
            source.sources[source_idx].baskets.iter().map(move |basket| (target_idx, basket))
        });
        let compression = recodes.then_some(self.compression);
        let recoding = Recoding { compression, threads: self.threads };
        copy_baskets(&mut self.spool, fetch, baskets, &mut self.tree, recoding)?;
        let mut start = 0;
        for &(end, size) in &source.tree.cluster_ranges {
            self.tree.add_clusters(end - start, size);
            start = end;
        }
        self.num_entries = self.tree.num_entries;
        Ok(())
    }

    /// Returns, for each path, the index of its branch in this tree and in `source`, which must
    /// store it alike. Raises this tree's maxima to the source's.
    fn pair_with(&mut self, source: &StoredTree, paths: &[String]) -> Result<Vec<(usize, usize)>> {
        let target_idxs = idxs_by_path(self.paths.iter());
        let source_idxs = idxs_by_path(source.sources.iter().map(|branch| &branch.path));
        let mut pairs = Vec::new();
        for path in paths {
            let Some((&target_idx, &source_idx)) = target_idxs.get(path).zip(source_idxs.get(path))
            else {
                return Err(misfit(format!("it has no branch {path}")));
            };
            if self.tree.storage_of(target_idx) != source.tree.storage_of(source_idx) {
                return Err(misfit(format!("its branch {path} has another type than the clone's")));
            }
            self.tree.raise_maxima(target_idx, &source.tree, source_idx);
            pairs.push((target_idx, source_idx));
        }
        Ok(pairs)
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
    // For each entry, where it is in `bytes`, and its displacement.
    let mut gathered = vec![(0..0, 0); entries.len()];
    let mut start = branch.first_entry;
    for basket in baskets {
        let basket_entries = start..start.saturating_add(basket.num_entries);
        start = basket_entries.end;
        let count =
            remaining.iter().take_while(|&&idx| basket_entries.contains(&entries[idx])).count();
        let (inside, later) = remaining.split_at(count);
        remaining = later;
        if inside.is_empty() {
            continue;
        }
        let unpacked = Unpacked::read(fetch, branch, basket)?;
        for &idx in inside {
            let (entry, displacement) =
                unpacked.entry((entries[idx] - basket_entries.start) as usize);
            let is_movable =
                branch.kind == BranchKind::Leaves || !refers_to_positions(entry, displacement);
            let displacement = if is_movable { 0 } else { displacement as u32 };
            gathered[idx] = (bytes.len()..bytes.len() + entry.len(), displacement);
            bytes.extend_from_slice(entry);
        }
    }
    if let Some(&idx) = remaining.first() {
        return Err(misfit(format!("it has no entry {}", entries[idx])));
    }
    for (range, displacement) in gathered {
        target.push(displacement, |out| out.extend_from_slice(&bytes[range]));
    }
    Ok(())
}

/// A decompressed basket, with the bounds of its entries unless they are equally long.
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
        let num_entries = contents.num_entries as u64;
        ensure!(
            num_entries == basket.num_entries,
            "a basket has other entries than its branch says"
        );
        let bounds = contents.entry_starts()?;
        if bounds.is_none() && branch.table_len != 0 {
            return Err(Error::unsupported("picking entries from baskets that have no offsets"));
        }
        Ok(Self { contents, bounds })
    }

    /// Returns an entry's bytes, and where in a basket they were first written.
    fn entry(&self, idx: usize) -> (&[u8], usize) {
        let Contents { buffer, data, num_entries, key_len, .. } = &self.contents;
        let Range { start, end } = match &self.bounds {
            Some(bounds) => bounds[idx] as usize..bounds[idx + 1] as usize,
            None => data.len() / num_entries * idx..data.len() / num_entries * (idx + 1),
        };
        let displacement = self.contents.displacement_of(idx).unwrap_or(key_len + start);
        (&buffer[data.clone()][start..end], displacement)
    }
}
