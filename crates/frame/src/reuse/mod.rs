//! Runs only what a cache has not remembered. `docs/cache.md` says what users see of that.
//!
//! A file is remembered in [pieces](Piece). For each, the results whose [fingerprints] the cache
//! knows are read. The others make up a [remainder] of the plan, which runs on a [skim](skims) if
//! one has all its entries, and else on the file. Meanwhile the survivors of selective cuts are
//! [captured](capture) as new skims.
//!
//! This changes no bit, because a partial depends neither on batches nor on other actions. All
//! else that it depends on, such as the ranges that are merged into it, is in its fingerprint.

mod capture;
mod fingerprints;
mod piece;
mod remainder;
mod skims;
mod work;

use std::collections::BTreeMap;
use std::sync::Arc;

use skirret_scan::Fingerprint;

use self::fingerprints::Recipes;
pub(crate) use self::piece::{Piece, Surroundings};
use self::remainder::Remainders;
pub(crate) use self::work::Work;
use crate::actions::sums::Count;
use crate::flow::{Cut, CutId};
use crate::outline::Outline;
use crate::{ActionKind, Partial};

/// Only so many filters of a plan can have a skim, since each costs time in every piece.
const MOST_FILTERS: usize = 256;

/// What the pieces of one analysis share.
pub(crate) struct Reuse {
    outline: Arc<Outline>,
    recipes: Recipes,
    /// For each of the first `Filter`s, its cut and the copies of that in variations, ascending. The filters
    /// before one come before it.
    filters: Vec<Vec<CutId>>,
    remainders: Remainders,
}

impl Reuse {
    /// If it `has_sink`, the rows of its actions are taken away, and so are no results.
    pub(crate) fn new(outline: &Arc<Outline>, has_sink: bool) -> Self {
        let mut cuts_by_node = BTreeMap::<_, Vec<_>>::new();
        for &cut in &outline.cuts {
            if let Cut::Where(condition) = outline.flow.cut(cut)
                && let Some(formula) = outline.flow.formula(condition)
            {
                cuts_by_node.entry(formula.node).or_default().push(cut);
            }
        }
        Self {
            outline: Arc::clone(outline),
            recipes: Recipes::new(outline, has_sink),
            filters: cuts_by_node.into_values().take(MOST_FILTERS).collect(),
            remainders: Remainders::default(),
        }
    }
}

/// What the number of a cut's survivors is kept under. Counts are exact however they are merged.
fn count_item(cut: Fingerprint) -> Fingerprint {
    Fingerprint::of(("count", cut))
}

/// A partial that takes any batch, and whose result nobody wants.
fn placeholder() -> Partial {
    ActionKind::new(Count {}).start(&[])
}
