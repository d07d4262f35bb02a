//! Runs only what a cache has no results for. `docs/cache.md` says what users see of that.
//!
//! A file is cached in [ranges](CachedRange). For each, the results whose [fingerprints] the cache
//! knows are read. The other actions make up a [residual] plan, which runs on a [skim](skims) if
//! one has all its entries, and else on the file. Meanwhile the survivors of selective cuts are
//! [captured](capture) as new skims.
//!
//! This changes no bit, because a partial depends neither on batches nor on other actions. All else
//! that it depends on, such as the ranges that are merged into it, is in its fingerprint.

mod cached_range;
mod capture;
mod fingerprints;
mod residual;
mod skims;
mod work;

use std::collections::BTreeMap;
use std::sync::Arc;

use skirret_scan::Fingerprint;

pub(crate) use self::cached_range::{CachedRange, PassContext};
use self::fingerprints::OperationHashes;
use self::residual::ResidualPlans;
pub(crate) use self::work::Work;
use crate::actions::sums::Count;
use crate::physical::PhysicalPlan;
use crate::resolved::{Cut, CutId};
use crate::{ActionKind, Partial};

/// The most filters of a plan that can have a skim, since each costs time in every cached range.
const MAX_FILTERS: usize = 256;

/// The state that all the cached ranges of one analysis share.
pub(crate) struct Reuse {
    physical: Arc<PhysicalPlan>,
    operation_hashes: OperationHashes,
    /// For each of the first Filter steps, in order: its cut, then its copies in variations.
    filters: Vec<Vec<CutId>>,
    residuals: ResidualPlans,
}

impl Reuse {
    /// Prepares a plan for reuse.
    /// With `has_sink`, rows are drained as they come, and so are not cached.
    pub(crate) fn new(physical: &Arc<PhysicalPlan>, has_sink: bool) -> Self {
        let mut cuts_by_node = BTreeMap::<_, Vec<_>>::new();
        for &cut in &physical.cuts {
            if let Cut::Where(condition) = physical.resolved.cut(cut)
                && let Some(formula) = physical.resolved.formula(condition)
            {
                cuts_by_node.entry(formula.node).or_default().push(cut);
            }
        }
        Self {
            physical: Arc::clone(physical),
            operation_hashes: OperationHashes::new(physical, has_sink),
            filters: cuts_by_node.into_values().take(MAX_FILTERS).collect(),
            residuals: ResidualPlans::default(),
        }
    }
}

/// Returns the cache key of a cut's number of survivors. Counts are exact however they are merged.
fn count_key(cut: Fingerprint) -> Fingerprint {
    Fingerprint::of(("count", cut))
}

/// Returns a partial that accepts any batch, to fill a place whose result is not used.
fn placeholder() -> Partial {
    ActionKind::new(Count {}).start(&[])
}
