//! Finds the skims that a cache has of a cached range, and reads one.
//!
//! A skim has the entries that pass one `Filter` in any variation. It is stored under separate
//! keys: a description, its entries, and each of the parts that have been needed so far.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Instant;

use serde::{Deserialize, Serialize};
use skirret_column::{PartId, parallel};
use skirret_scan::{CachedItems, Fingerprint, Parts, Skim, SkimWriter, Source};

use super::PassContext;
use super::fingerprints::Fingerprints;
use super::residual::StoredColumns;
use crate::bind::BoundPlan;
use crate::encoding::take_from;
use crate::files::columns_in_table;
use crate::resolved::{CutId, ResolvedPlan};
use crate::view::{Part, View};

/// The most memory that the skims of one cached range take.
pub(super) const MAX_BYTES: usize = 64 << 20;

/// A skim's metadata, which tells a later run whether it can use the skim.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Description {
    /// The cuts whose survivors it has. The first is the nominal one.
    pub cuts: Vec<Fingerprint>,
    /// The cuts that all its rows have passed.
    pub passed: Vec<Fingerprint>,
    pub num_rows: u64,
}

impl Description {
    /// Describes the skim of some `cuts`, with no rows yet. None unless all have fingerprints.
    pub(super) fn new(
        resolved: &ResolvedPlan,
        fingerprints: &Fingerprints,
        cuts: &[CutId],
    ) -> Option<Self> {
        let of_cut = |cut| fingerprints.cuts.get(&cut).copied();
        Some(Self {
            cuts: cuts.iter().copied().map(of_cut).collect::<Option<_>>()?,
            passed: resolved
                .path_from(resolved.last_common_cut(cuts))
                .map(of_cut)
                .collect::<Option<_>>()?,
            num_rows: 0,
        })
    }

    /// Looks up, for each of the `candidates`, the stored skim that has the same nominal cut.
    pub(super) fn find(cached: &CachedItems, candidates: &[Option<Self>]) -> Vec<Option<Self>> {
        let keys: Vec<_> = candidates.iter().flatten().map(Self::description_key).collect();
        let mut stored = cached.get(&keys).into_iter();
        let next = |candidate: &Option<Self>| {
            take_from(&mut &candidate.as_ref().and_then(|_| stored.next()?)?[..])
        };
        candidates.iter().map(next).collect()
    }

    pub(super) fn description_key(&self) -> Fingerprint {
        Fingerprint::of(("description", self.cuts[0]))
    }

    pub(super) fn entries_key(&self) -> Fingerprint {
        Fingerprint::of(("entries", &self.cuts))
    }

    /// Returns the cache key of each part. None if some part has no fingerprint.
    pub(super) fn part_keys(&self, source: &dyn Source, parts: &Parts) -> Option<Vec<Fingerprint>> {
        let entries = self.entries_key();
        parts
            .ids()
            .map(|id| Some(Fingerprint::of((entries, source.fingerprint_of_part(id)?))))
            .collect()
    }
}

/// Lists the parts of `columns` that a program reads, and all the parts of the copied ones.
pub(super) fn parts_of(view: &View, columns: &StoredColumns, bound: &BoundPlan) -> Option<Parts> {
    let stored = |part| if let Part::Stored(part) = Part::of(part) { Some(part) } else { None };
    let read: HashSet<_> = bound.program.parts().filter_map(stored).collect();
    let mut parts = Parts::default();
    for name in columns.computed_on.iter().filter(|name| view.source.has(name)) {
        let masks = view.source.validity_of(name).ok()?.map(|validity| validity.masks);
        for layout in masks.into_iter().chain([view.source.layout_of(name).ok()?]) {
            parts.add(&layout, &|part| read.contains(&part));
        }
    }
    for name in &columns.copied {
        let layout = view.main.copied_layout(name).ok()?;
        parts.add_copied(name, layout.with_parts(&|part| view.source.part_of(0, part)));
    }
    Some(parts)
}

/// Reads what a program needs of a skim.
/// Parts that it lacks are read from the file, and added to it.
///
/// None if that fails, or takes too much memory.
/// The run then reads the file, and meets any damage there.
pub(super) fn load(
    cached: &CachedItems,
    description: &Description,
    columns: &StoredColumns,
    bound: &BoundPlan,
    context: &PassContext,
) -> Option<Arc<Skim>> {
    let view = context.view;
    let parts = parts_of(view, columns, bound)?;
    let mut keys = description.part_keys(&*view.source, &parts)?;
    keys.push(description.entries_key());
    if keys.iter().filter_map(|&key| cached.len_of(key)).sum::<usize>() > MAX_BYTES {
        return None;
    }
    let mut packed = cached.get(&keys);
    let entries = packed.pop()??;
    let fits = |packed: &[Option<_>]| parts.unpacked_bytes(packed) <= MAX_BYTES;
    fits(&packed).then_some(())?;
    let lacking: Vec<_> =
        parts.ids().zip(&packed).filter_map(|(id, bytes)| bytes.is_none().then_some(id)).collect();
    if !lacking.is_empty() {
        let started = Instant::now();
        let mut fetched =
            fetch(&entries, description, columns, &parts, &lacking, context)?.into_iter();
        let mut joining = Vec::new();
        for (slot, &key) in packed.iter_mut().zip(&keys).filter(|(slot, _)| slot.is_none()) {
            let bytes = fetched.next()?;
            *slot = Some(bytes.clone().into());
            joining.push((key, bytes));
        }
        cached.put([(joining, started.elapsed().as_secs_f64())], || ());
        fits(&packed).then_some(())?;
    }
    let whole = Arc::clone(&view.source);
    Skim::unpack(whole, &entries, parts, packed.into_iter().flatten()).map(Arc::new)
}

/// Reads the `lacking` parts from the file for a skim's packed `entries`, and packs each.
fn fetch(
    entries: &[u8],
    description: &Description,
    columns: &StoredColumns,
    parts: &Parts,
    lacking: &[PartId],
    context: &PassContext,
) -> Option<Vec<Vec<u8>>> {
    let view = context.view;
    let is_lacking = |name: &&String| {
        let layout = view.source.layout_of(name).ok();
        layout.is_none_or(|layout| Parts::default().add(&layout, &|part| lacking.contains(&part)))
    };
    let names = columns.computed_on.iter().chain(&columns.copied);
    let names: Vec<_> = names.filter(is_lacking).cloned().collect();
    let entry_bytes = view.main.unpacked_bytes(&columns_in_table(&view.main, &names)).ok()?
        / view.main.num_entries();
    if entry_bytes.saturating_mul(description.num_rows) > MAX_BYTES as u64 {
        return None;
    }
    (context.prefetch)(&names);
    let fetch_share = |share: &[PartId]| {
        let whole = Arc::clone(&view.source);
        let mut writer =
            SkimWriter::fetch(whole, entries, parts, share, MAX_BYTES, context.keep_going)?;
        Some(share.iter().map(|&part| writer.take_part(part)).collect::<Vec<_>>())
    };
    let shares = lacking.chunks(lacking.len().div_ceil(context.num_threads)).collect();
    let fetched = parallel::map(context.num_threads, shares, fetch_share);
    Some(fetched.into_iter().collect::<Option<Vec<_>>>()?.into_iter().flatten().collect())
}
