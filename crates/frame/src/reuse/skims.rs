//! Finds the skims that a cache has of a piece, and reads one.
//!
//! A skim has the entries that pass one `Filter` in any variation. Its items are a description, its
//! entries, and each of the parts that have been needed so far.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Instant;

use serde::{Deserialize, Serialize};
use skirret_column::{PartId, parallel};
use skirret_scan::{Bundles, Fingerprint, Parts, Skim, SkimWriter, Source};

use super::Surroundings;
use super::fingerprints::Fingerprints;
use super::remainder::StoredColumns;
use crate::bind::Bound;
use crate::encoding::take_from;
use crate::files::among;
use crate::flow::{CutId, Flow};
use crate::view::{Part, View};

/// The most that the skims of one piece take in memory.
pub(super) const MOST_BYTES: usize = 64 << 20;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Description {
    /// The cuts whose survivors it has. The first is the nominal one.
    pub cuts: Vec<Fingerprint>,
    /// The cuts that all its rows have passed.
    pub passed: Vec<Fingerprint>,
    pub num_rows: u64,
}

impl Description {
    /// That of the skim of some `cuts`, without its rows. None unless all have fingerprints.
    pub(super) fn new(flow: &Flow, fingerprints: &Fingerprints, cuts: &[CutId]) -> Option<Self> {
        let of_cut = |cut| fingerprints.cuts.get(&cut).copied();
        Some(Self {
            cuts: cuts.iter().copied().map(of_cut).collect::<Option<_>>()?,
            passed: flow
                .path_from(flow.last_common_cut(cuts))
                .map(of_cut)
                .collect::<Option<_>>()?,
            num_rows: 0,
        })
    }

    /// The skim that a cache has for the same nominal cut as each of the `wanted` ones.
    pub(super) fn find(bundles: &Bundles, wanted: &[Option<Self>]) -> Vec<Option<Self>> {
        let items: Vec<_> = wanted.iter().flatten().map(Self::own_item).collect();
        let mut found = bundles.get(&items).into_iter();
        let next = |wanted: &Option<Self>| {
            take_from(&mut &wanted.as_ref().and_then(|_| found.next()?)?[..])
        };
        wanted.iter().map(next).collect()
    }

    pub(super) fn own_item(&self) -> Fingerprint {
        Fingerprint::of(("description", self.cuts[0]))
    }

    pub(super) fn entries_item(&self) -> Fingerprint {
        Fingerprint::of(("entries", &self.cuts))
    }

    /// None if some part has no fingerprint.
    pub(super) fn part_items(
        &self,
        source: &dyn Source,
        parts: &Parts,
    ) -> Option<Vec<Fingerprint>> {
        let entries = self.entries_item();
        parts
            .ids()
            .map(|id| Some(Fingerprint::of((entries, source.fingerprint_of_part(id)?))))
            .collect()
    }
}

/// The parts of some columns that a program reads, and all those of the copied ones.
pub(super) fn parts_of(view: &View, columns: &StoredColumns, bound: &Bound) -> Option<Parts> {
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

/// Reads what a program needs of a skim. Parts that it lacks are read from the file, and join it.
///
/// None if that fails or is too much. The run then reads the file, and meets any damage there.
pub(super) fn load(
    bundles: &Bundles,
    description: &Description,
    columns: &StoredColumns,
    bound: &Bound,
    around: &Surroundings,
) -> Option<Arc<Skim>> {
    let view = around.view;
    let parts = parts_of(view, columns, bound)?;
    let mut items = description.part_items(&*view.source, &parts)?;
    items.push(description.entries_item());
    if items.iter().filter_map(|&item| bundles.len_of(item)).sum::<usize>() > MOST_BYTES {
        return None;
    }
    let mut packed = bundles.get(&items);
    let entries = packed.pop()??;
    let fits = |packed: &[Option<_>]| parts.unpacked_bytes(packed) <= MOST_BYTES;
    fits(&packed).then_some(())?;
    let lacking: Vec<_> =
        parts.ids().zip(&packed).filter_map(|(id, it)| it.is_none().then_some(id)).collect();
    if !lacking.is_empty() {
        let started = Instant::now();
        let mut fetched =
            fetch(&entries, description, columns, &parts, &lacking, around)?.into_iter();
        let mut joining = Vec::new();
        for (slot, &item) in packed.iter_mut().zip(&items).filter(|(slot, _)| slot.is_none()) {
            let bytes = fetched.next()?;
            *slot = Some(bytes.clone().into());
            joining.push((item, bytes));
        }
        bundles.put([(joining, started.elapsed().as_secs_f64())], || ());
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
    around: &Surroundings,
) -> Option<Vec<Vec<u8>>> {
    let view = around.view;
    let is_lacking = |name: &&String| {
        let layout = view.source.layout_of(name).ok();
        layout.is_none_or(|it| Parts::default().add(&it, &|part| lacking.contains(&part)))
    };
    let names = columns.computed_on.iter().chain(&columns.copied);
    let names: Vec<_> = names.filter(is_lacking).cloned().collect();
    let entry_bytes =
        view.main.unpacked_bytes(&among(&view.main, &names)).ok()? / view.main.num_entries();
    if entry_bytes.saturating_mul(description.num_rows) > MOST_BYTES as u64 {
        return None;
    }
    (around.expect)(&names);
    let fetch_share = |share: &[PartId]| {
        let whole = Arc::clone(&view.source);
        let mut writer =
            SkimWriter::fetch(whole, entries, parts, share, MOST_BYTES, around.keep_going)?;
        Some(share.iter().map(|&part| writer.take_part(part)).collect::<Vec<_>>())
    };
    let shares = lacking.chunks(lacking.len().div_ceil(around.num_threads)).collect();
    let fetched = parallel::map(around.num_threads, shares, fetch_share);
    Some(fetched.into_iter().collect::<Option<Vec<_>>>()?.into_iter().flatten().collect())
}
