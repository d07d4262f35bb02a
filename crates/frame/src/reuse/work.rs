//! Decides what is run on a piece for one analysis, and on which source.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use skirret_scan::{Bundles, Fingerprint, Skim};

use super::capture::{Allowance, Capture, Tally};
use super::fingerprints::Fingerprints;
use super::remainder::{Needs, Remainder, StoredColumns, cuts_behind};
use super::skims::{self, Description};
use super::{Reuse, Surroundings, count_item};
use crate::bind::Bound;
use crate::code::{Linker, Role};
use crate::flow::{ALL_ENTRIES, CutId};
use crate::outline::Outline;
use crate::{Partial, Result};

/// What each task of a piece runs for one analysis.
pub(crate) struct Work {
    /// Its actions are those that the cache lacks, counts for the cache, and then the captures.
    pub outline: Arc<Outline>,
    pub bound: Arc<Bound>,
    /// None if it runs on the file.
    pub skim: Option<Arc<Skim>>,
    pub(super) counted: Vec<CutId>,
    /// None for one that has proved impossible.
    pub(super) captures: Vec<Option<Arc<Capture>>>,
}

impl Work {
    pub(crate) fn start(&self) -> Vec<Partial> {
        let mut partials = self.outline.plan.start();
        let first = partials.len() - self.captures.len();
        for (partial, capture) in partials[first..].iter_mut().zip(&self.captures) {
            *partial = capture.as_ref().map_or_else(super::placeholder, Capture::start);
        }
        partials
    }
}

pub(super) struct Planner<'a> {
    pub reuse: &'a Reuse,
    pub linker: &'a Linker,
    /// The program of the whole plan.
    pub bound: &'a Arc<Bound>,
    pub fingerprints: &'a Fingerprints,
    /// The actions whose results the cache lacks. There is at least one.
    pub action_idxs: &'a [usize],
    pub results: &'a Bundles,
    pub skims: &'a Bundles,
    pub num_entries: u64,
    pub around: &'a Surroundings<'a>,
}

/// The skims of a plan's filters, in their order.
struct Skims {
    /// As they would be captured. None for a filter that cannot have one.
    wanted: Vec<Option<Description>>,
    found: Vec<Option<Found>>,
}

/// A skim that the cache has.
struct Found {
    description: Description,
    /// The cuts that it has every survivor of.
    whole_cuts: HashSet<CutId>,
}

impl Planner<'_> {
    /// Takes the smallest skim that has all the entries which are needed, and else the file.
    pub(super) fn plan(&self) -> Result<Work> {
        let outline = &self.reuse.outline;
        if self.fingerprints.cuts.is_empty() {
            let (outline, bound) = (Arc::clone(outline), Arc::clone(self.bound));
            return Ok(Work {
                outline,
                bound,
                skim: None,
                counted: Vec::new(),
                captures: Vec::new(),
            });
        }
        let may_skim = self.may_skim();
        let describe = |cuts: &Vec<CutId>| {
            Description::new(&outline.flow, self.fingerprints, cuts).filter(|_| may_skim)
        };
        let wanted: Vec<_> = self.reuse.filters.iter().map(describe).collect();
        let with_cuts = |description: Description| Found {
            whole_cuts: cuts_behind(outline, &|cut| self.is_among(cut, &description.cuts)),
            description,
        };
        let found = Description::find(self.skims, &wanted).into_iter().map(|it| it.map(with_cuts));
        let mut skims = Skims { found: found.collect(), wanted };
        let has_all = |found: &&Found| {
            self.action_idxs.iter().all(|&idx| found.whole_cuts.contains(&outline.feeds[idx].0))
        };
        let num_rows =
            |idx: usize| Some(skims.found[idx].as_ref().filter(has_all)?.description.num_rows);
        let usable: BTreeSet<_> =
            (0..skims.found.len()).filter_map(|idx| Some((num_rows(idx)?, idx))).collect();
        for (_, filter_idx) in usable {
            if let Some(work) = self.on_source(skims.found[filter_idx].as_ref(), &skims)? {
                return Ok(work);
            }
            skims.found[filter_idx] = None;
        }
        Ok(self.on_source(None, &skims)?.expect("the file is there"))
    }

    /// Code that writes to a column must find the same steps computed before it, and code that
    /// sets up a sample must run even if no entry passes.
    fn may_skim(&self) -> bool {
        self.bound.call_sites.iter().all(|site| {
            let is_per_sample = matches!(site.role, Role::Column { per_sample: Some(_), .. });
            let sets_up_sample = is_per_sample && site.callee.fingerprint.is_none();
            !site.callee.effects.may_write && !sets_up_sample
        })
    }

    fn is_among(&self, cut: CutId, cuts: &[Fingerprint]) -> bool {
        self.fingerprints.cuts.get(&cut).is_some_and(|own| cuts.contains(own))
    }

    /// The work on a skim, or else on the file. None if that skim cannot be read.
    fn on_source(&self, found: Option<&Found>, skims: &Skims) -> Result<Option<Work>> {
        let source = found.map(|found| &found.description);
        let Reuse { outline, filters, remainders, .. } = self.reuse;
        let made =
            outline.flow.cuts_leading_to(self.action_idxs.iter().map(|&idx| outline.feeds[idx].0));
        let is_whole =
            |cut: &CutId| made.contains(cut) && found.is_none_or(|it| it.whole_cuts.contains(cut));
        let is_passed = |cut: &CutId| source.is_some_and(|it| self.is_among(*cut, &it.passed));
        let lacks_count = |cut: &CutId| {
            let item = self.fingerprints.cuts.get(cut).map(|&own| count_item(own));
            item.is_some_and(|item| self.results.len_of(item).is_none())
        };
        let is_captured = |&idx: &usize| {
            let exists = |it: &Found| {
                filters[idx].iter().all(|&cut| self.is_among(cut, &it.description.cuts))
            };
            self.skims.can_store()
                && skims.wanted[idx].is_some()
                && filters[idx].iter().all(is_whole)
                && !skims.found[idx].as_ref().is_some_and(exists)
        };
        let filter_idxs: Vec<_> = (0..filters.len()).filter(is_captured).collect();
        let needs = Needs {
            action_idxs: self.action_idxs.into(),
            passed: made.iter().copied().filter(is_passed).collect::<BTreeSet<_>>(),
            counted: made.iter().copied().filter(is_whole).filter(lacks_count).collect(),
            captured: filter_idxs.iter().map(|&idx| filters[idx].clone()).collect(),
        };
        let remainder = remainders.get(outline, &needs);
        let bound = remainder.bindings.for_view(self.around.view, self.linker)?;
        let mut skim = None;
        if let Some(description) = source {
            let columns = StoredColumns::new(outline, self.action_idxs, &needs.passed);
            skim = skims::load(self.skims, description, &columns, &bound, self.around);
            if skim.is_none() {
                return Ok(None);
            }
        }
        let num_rows = source.map_or(self.num_entries, |skim| skim.num_rows);
        let captures = self.captures(&filter_idxs, skims, &remainder, &bound, num_rows);
        let outline = Arc::clone(&remainder.bindings.outline);
        Ok(Some(Work { outline, bound, skim, counted: needs.counted, captures }))
    }

    /// Those of some filters, from a source of `num_rows`.
    fn captures(
        &self,
        filter_idxs: &[usize],
        skims: &Skims,
        remainder: &Remainder,
        bound: &Bound,
        num_rows: u64,
    ) -> Vec<Option<Arc<Capture>>> {
        let view = self.around.view;
        let allowance = Arc::new(Allowance::new(num_rows));
        let mut by_cut = HashMap::<CutId, Arc<Capture>>::new();
        let capture = |(&filter_idx, columns): (&usize, &StoredColumns)| {
            let cuts = &self.reuse.filters[filter_idx];
            let description = skims.wanted[filter_idx].clone()?;
            let parts = skims::parts_of(view, columns, bound)?;
            let has_all = |found: &&Found| cuts.iter().all(|cut| found.whole_cuts.contains(cut));
            let fewest_rows = skims
                .found
                .iter()
                .flatten()
                .filter(has_all)
                .map(|it| it.description.num_rows)
                .min();
            let mut before =
                self.reuse.outline.flow.path_from(cuts[0]).take_while(|&it| it != ALL_ENTRIES);
            let capture = Arc::new(Capture {
                part_items: description.part_items(&*view.source, &parts)?,
                description,
                parts,
                enclosing: before.find_map(|cut| by_cut.get(&cut)).cloned(),
                enclosing_share: fewest_rows
                    .map_or(1.0, |rows| rows as f64 / num_rows.max(1) as f64),
                allowance: Arc::clone(&allowance),
                tally: Tally::default(),
            });
            by_cut.extend(cuts.iter().map(|&cut| (cut, Arc::clone(&capture))));
            Some(capture)
        };
        filter_idxs.iter().zip(&remainder.captured_columns).map(capture).collect()
    }
}
