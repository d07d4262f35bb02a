//! Decides what is run on a cached range for one analysis, and on which source.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use skirret_scan::{CachedItems, Fingerprint, Skim};

use super::capture::{Capture, CaptureBudget, CaptureCounters};
use super::fingerprints::Fingerprints;
use super::residual::{ResidualPlan, ResidualSpec, StoredColumns, cuts_behind};
use super::skims::{self, Description};
use super::{PassContext, Reuse, count_key};
use crate::bind::BoundPlan;
use crate::code::{Linker, Role};
use crate::physical::PhysicalPlan;
use crate::resolved::{ALL_ENTRIES, CutId};
use crate::{Partial, Result};

/// What each task of a cached range runs for one analysis.
pub(crate) struct Work {
    /// The plan to run: the uncached actions, counts for the cache, and then the captures.
    pub physical: Arc<PhysicalPlan>,
    pub bound: Arc<BoundPlan>,
    /// The skim to run on. None for the file.
    pub skim: Option<Arc<Skim>>,
    pub(super) counted: Vec<CutId>,
    /// The skims to capture. None for one that has proved impossible.
    pub(super) captures: Vec<Option<Arc<Capture>>>,
}

impl Work {
    pub(crate) fn start(&self) -> Vec<Partial> {
        let mut partials = self.physical.plan.start();
        let first = partials.len() - self.captures.len();
        for (partial, capture) in partials[first..].iter_mut().zip(&self.captures) {
            *partial = capture.as_ref().map_or_else(super::placeholder, Capture::start);
        }
        partials
    }
}

/// Plans the [`Work`] of one analysis on one cached range.
pub(super) struct Planner<'a> {
    pub reuse: &'a Reuse,
    pub linker: &'a Linker,
    /// The program of the whole plan.
    pub bound: &'a Arc<BoundPlan>,
    pub fingerprints: &'a Fingerprints,
    /// The actions whose results the cache lacks. There is at least one.
    pub action_idxs: &'a [usize],
    pub results: &'a CachedItems,
    pub skims: &'a CachedItems,
    pub num_entries: u64,
    pub context: &'a PassContext<'a>,
}

/// The skims of a plan's filters, in their order.
struct Skims {
    /// The skims as they would be captured. None for a filter that cannot have one.
    candidates: Vec<Option<Description>>,
    stored: Vec<Option<StoredSkim>>,
}

/// A skim that the cache has.
struct StoredSkim {
    description: Description,
    /// The cuts that it has every survivor of.
    whole_cuts: HashSet<CutId>,
}

impl Planner<'_> {
    /// Plans the work on the smallest skim that has all the needed entries, or else on the file.
    pub(super) fn plan(&self) -> Result<Work> {
        let physical = &self.reuse.physical;
        if self.fingerprints.cuts.is_empty() {
            let physical = Arc::clone(physical);
            let bound = Arc::clone(self.bound);
            return Ok(Work {
                physical,
                bound,
                skim: None,
                counted: Vec::new(),
                captures: Vec::new(),
            });
        }
        let may_skim = self.may_skim();
        let describe = |cuts: &Vec<CutId>| {
            Description::new(&physical.resolved, self.fingerprints, cuts).filter(|_| may_skim)
        };
        let candidates: Vec<_> = self.reuse.filters.iter().map(describe).collect();
        let with_cuts = |description: Description| StoredSkim {
            whole_cuts: cuts_behind(physical, &|cut| self.is_among(cut, &description.cuts)),
            description,
        };
        let stored = Description::find(self.skims, &candidates)
            .into_iter()
            .map(|description| description.map(with_cuts));
        let mut skims = Skims { stored: stored.collect(), candidates };
        let has_all = |stored: &&StoredSkim| {
            self.action_idxs
                .iter()
                .all(|&idx| stored.whole_cuts.contains(&physical.action_inputs[idx].cut))
        };
        let num_rows =
            |idx: usize| Some(skims.stored[idx].as_ref().filter(has_all)?.description.num_rows);
        let usable: BTreeSet<_> =
            (0..skims.stored.len()).filter_map(|idx| Some((num_rows(idx)?, idx))).collect();
        for (_, filter_idx) in usable {
            if let Some(work) = self.on_source(skims.stored[filter_idx].as_ref(), &skims)? {
                return Ok(work);
            }
            skims.stored[filter_idx] = None;
        }
        Ok(self.on_source(None, &skims)?.expect("the file is there"))
    }

    /// Whether skims are safe for this plan. Code that writes to a column must find the same steps
    /// computed before it, and code that sets up a sample must run even if no entry passes.
    fn may_skim(&self) -> bool {
        self.bound.call_sites.iter().all(|site| {
            let is_per_sample = matches!(site.role, Role::Column { per_sample: Some(_), .. });
            let sets_up_sample = is_per_sample && site.callee.fingerprint.is_none();
            !site.callee.effects.may_write && !sets_up_sample
        })
    }

    fn is_among(&self, cut: CutId, cuts: &[Fingerprint]) -> bool {
        self.fingerprints.cuts.get(&cut).is_some_and(|fingerprint| cuts.contains(fingerprint))
    }

    /// Plans the work on a skim, or without one on the file. None if that skim cannot be read.
    fn on_source(&self, stored: Option<&StoredSkim>, skims: &Skims) -> Result<Option<Work>> {
        let source = stored.map(|stored| &stored.description);
        let Reuse { physical, filters, residuals, .. } = self.reuse;
        let applied = physical
            .resolved
            .cuts_leading_to(self.action_idxs.iter().map(|&idx| physical.action_inputs[idx].cut));
        let is_whole = |cut: &CutId| {
            applied.contains(cut) && stored.is_none_or(|skim| skim.whole_cuts.contains(cut))
        };
        let is_passed = |cut: &CutId| source.is_some_and(|skim| self.is_among(*cut, &skim.passed));
        let lacks_count = |cut: &CutId| {
            let key = self.fingerprints.cuts.get(cut).map(|&fingerprint| count_key(fingerprint));
            key.is_some_and(|key| self.results.len_of(key).is_none())
        };
        let is_captured = |&idx: &usize| {
            let exists = |skim: &StoredSkim| {
                filters[idx].iter().all(|&cut| self.is_among(cut, &skim.description.cuts))
            };
            self.skims.can_store()
                && skims.candidates[idx].is_some()
                && filters[idx].iter().all(is_whole)
                && !skims.stored[idx].as_ref().is_some_and(exists)
        };
        let filter_idxs: Vec<_> = (0..filters.len()).filter(is_captured).collect();
        let spec = ResidualSpec {
            action_idxs: self.action_idxs.into(),
            passed: applied.iter().copied().filter(is_passed).collect::<BTreeSet<_>>(),
            counted: applied.iter().copied().filter(is_whole).filter(lacks_count).collect(),
            captured: filter_idxs.iter().map(|&idx| filters[idx].clone()).collect(),
        };
        let residual = residuals.get(physical, &spec);
        let bound = residual.bindings.for_view(self.context.view, self.linker)?;
        let mut skim = None;
        if let Some(description) = source {
            let columns = StoredColumns::new(physical, self.action_idxs, &spec.passed);
            skim = skims::load(self.skims, description, &columns, &bound, self.context);
            if skim.is_none() {
                return Ok(None);
            }
        }
        let num_rows = source.map_or(self.num_entries, |skim| skim.num_rows);
        let captures = self.captures(&filter_idxs, skims, &residual, &bound, num_rows);
        let physical = Arc::clone(&residual.bindings.physical);
        Ok(Some(Work { physical, bound, skim, counted: spec.counted, captures }))
    }

    /// Prepares the captures of some filters, from a source of `num_rows`.
    fn captures(
        &self,
        filter_idxs: &[usize],
        skims: &Skims,
        residual: &ResidualPlan,
        bound: &BoundPlan,
        num_rows: u64,
    ) -> Vec<Option<Arc<Capture>>> {
        let view = self.context.view;
        let budget = Arc::new(CaptureBudget::new(num_rows));
        let mut by_cut = HashMap::<CutId, Arc<Capture>>::new();
        let capture = |(&filter_idx, columns): (&usize, &StoredColumns)| {
            let cuts = &self.reuse.filters[filter_idx];
            let description = skims.candidates[filter_idx].clone()?;
            let parts = skims::parts_of(view, columns, bound)?;
            let has_all =
                |stored: &&StoredSkim| cuts.iter().all(|cut| stored.whole_cuts.contains(cut));
            let fewest_rows = skims
                .stored
                .iter()
                .flatten()
                .filter(has_all)
                .map(|skim| skim.description.num_rows)
                .min();
            let mut before = self
                .reuse
                .physical
                .resolved
                .path_from(cuts[0])
                .take_while(|&cut| cut != ALL_ENTRIES);
            let capture = Arc::new(Capture {
                part_keys: description.part_keys(&*view.source, &parts)?,
                description,
                parts,
                enclosing: before.find_map(|cut| by_cut.get(&cut)).cloned(),
                enclosing_share: fewest_rows
                    .map_or(1.0, |rows| rows as f64 / num_rows.max(1) as f64),
                budget: Arc::clone(&budget),
                counters: CaptureCounters::default(),
            });
            by_cut.extend(cuts.iter().map(|&cut| (cut, Arc::clone(&capture))));
            Some(capture)
        };
        filter_idxs.iter().zip(&residual.captured_columns).map(capture).collect()
    }
}
