//! The fingerprints of a plan's cuts and results, which cover all that can change them.
//!
//! A step with state, or a Python function, has none, and neither has anything below it.

use std::collections::HashMap;
use std::hint::black_box;

use skirret_scan::{Fingerprint, Source};

use crate::bind::Bound;
use crate::code::Role;
use crate::flow::{Access, ColumnId, Cut, CutId, Recipe};
use crate::formula::Route;
use crate::outline::Outline;
use crate::view::{ENTRY_COLUMN, Origin, View};
use crate::{Action, Input};

/// What each column and each action does to its inputs. This much is the same for every file.
pub(super) struct Recipes {
    columns: HashMap<ColumnId, Fingerprint>,
    actions: Vec<Option<Fingerprint>>,
}

impl Recipes {
    pub(super) fn new(outline: &Outline, has_sink: bool) -> Self {
        // Variations copy their steps, and a look-up's table may be large.
        let mut by_node = HashMap::new();
        let of_column = |&id: &ColumnId| {
            let recipe = match outline.flow.formula(id) {
                Some(formula) => {
                    *by_node.entry(formula.node).or_insert_with(|| recipe_of(outline, id))
                }
                None => recipe_of(outline, id),
            };
            Some((id, recipe?))
        };
        let of_action = |Action { kind, columns, .. }: &Action| {
            let is_streamed = kind.has_rows() && has_sink;
            let is_result = !is_streamed && !matches!(kind.input(), Input::Rows(_));
            // Rows are labelled with their column's name.
            let names = kind.has_rows().then_some(columns);
            let options = kind.options().ok().filter(|_| is_result)?;
            Some(Fingerprint::of((kind.name(), options.to_string(), names)))
        };
        Self {
            columns: outline.homes.keys().filter_map(of_column).collect(),
            actions: outline.plan.actions.iter().map(of_action).collect(),
        }
    }
}

fn recipe_of(Outline { flow, .. }: &Outline, id: ColumnId) -> Option<Fingerprint> {
    let recipe = &flow.columns[id.0].recipe;
    Some(match recipe {
        Recipe::Computed(formula) => {
            let table = match &formula.route {
                Route::BuiltIn(_) | Route::Cpp => None,
                Route::Lookup(lookup) => Some(lookup),
                Route::Python(_) => return None,
            };
            let manner = (formula.is_per_sample, formula.is_function);
            Fingerprint::of(("computed", &formula.text, &formula.names, table, manner))
        }
        Recipe::OrElse => Fingerprint::of("or else"),
        Recipe::Inside(Access::Member(path)) => Fingerprint::of(("member", path)),
        Recipe::Inside(Access::Size) => Fingerprint::of("size"),
        Recipe::Availability { is_wanted } => Fingerprint::of(("availability", is_wanted)),
        Recipe::Variant { .. } => Fingerprint::of(("variant", flow.path_to_variant(recipe))),
        // `of_columns` has rules of their own for these.
        Recipe::Stored(_) | Recipe::Varied { .. } => return None,
        // These only feed a Snapshot.
        Recipe::Widened(_) | Recipe::UncheckedOutside(_) | Recipe::Mask(_) => return None,
    })
}

/// Those of a plan for one file beside its friends. What has none is left out, or None.
#[derive(Default)]
pub(super) struct Fingerprints {
    pub cuts: HashMap<CutId, Fingerprint>,
    pub actions: Vec<Option<Fingerprint>>,
}

impl Fingerprints {
    /// `first_entry` is the number of the file's first entry in the data set.
    pub(super) fn new(
        outline: &Outline,
        recipes: &Recipes,
        view: &View,
        bound: &Bound,
        first_entry: u64,
    ) -> Self {
        let Some(columns) = of_columns(outline, recipes, view, bound, first_entry) else {
            return Self { actions: vec![None; outline.feeds.len()], ..Self::default() };
        };
        let mut cuts = HashMap::new();
        for &cut in &outline.cuts {
            let fingerprint = match outline.flow.cut(cut) {
                Cut::All => Some(Fingerprint::of((outline.plan.ignore_bounds, float_mode()))),
                Cut::Where(condition) => {
                    let parent = cuts.get(&outline.flow.cut_tree.parent(cut));
                    parent.zip(columns.get(&condition)).map(Fingerprint::of)
                }
                Cut::Range(_) | Cut::Any => None,
            };
            cuts.extend(fingerprint.map(|fingerprint| (cut, fingerprint)));
        }
        let of_action = |((cut, ids), recipe): (&(CutId, Vec<ColumnId>), &Option<Fingerprint>)| {
            let inputs: Vec<_> = ids.iter().map(|id| columns.get(id)).collect::<Option<_>>()?;
            Some(Fingerprint::of(((*recipe)?, cuts.get(cut)?, inputs)))
        };
        let actions = outline.feeds.iter().zip(&recipes.actions).map(of_action).collect();
        Self { cuts, actions }
    }
}

/// Stands for how this thread rounds, and whether it takes the tiniest numbers for zero. Loading a
/// library that was built with `-ffast-math` changes that.
fn float_mode() -> [u64; 5] {
    let [least_normal, subnormal, one, small] = black_box([f64::MIN_POSITIVE, 1e-310, 1.0, 1e-30]);
    [least_normal / 4.0, subnormal * 1e20, one + small, one - small, small - one].map(f64::to_bits)
}

/// None if the plan has an entry loop. What that computes, and in which order, depends on all the
/// actions.
fn of_columns(
    outline: &Outline,
    recipes: &Recipes,
    view: &View,
    bound: &Bound,
    first_entry: u64,
) -> Option<HashMap<ColumnId, Fingerprint>> {
    let mut callees = HashMap::new();
    for site in &bound.call_sites {
        let Role::Column { id, .. } = site.role else { return None };
        callees.insert(id, &site.callee);
    }
    let mut known = HashMap::<ColumnId, Fingerprint>::with_capacity(outline.homes.len());
    for &id in outline.homes.keys() {
        let column = &outline.flow.columns[id.0];
        let derived = || {
            let inputs: Vec<_> =
                column.inputs.iter().map(|id| known.get(id)).collect::<Option<_>>()?;
            let code =
                callees.get(&id).map_or(Some(None), |callee| callee.fingerprint.map(Some))?;
            Some(Fingerprint::of((recipes.columns.get(&id)?, code, inputs)))
        };
        let fingerprint = match &column.recipe {
            Recipe::Stored(name) => of_stored(outline, view, name, first_entry),
            Recipe::Varied { .. } => known.get(&column.inputs[0]).copied(),
            _ => derived(),
        };
        known.extend(fingerprint.map(|fingerprint| (id, fingerprint)));
    }
    Some(known)
}

fn of_stored(outline: &Outline, view: &View, name: &str, first_entry: u64) -> Option<Fingerprint> {
    match view.origin(name).ok()? {
        Origin::Constant(text) => Some(Fingerprint::of(("constant", text))),
        Origin::Absent => {
            Some(Fingerprint::of(("absent", name, outline.plan.stored_types.get(name))))
        }
        _ if name == ENTRY_COLUMN => Some(Fingerprint::of(("entries from", first_entry))),
        // The slot depends on the threads.
        _ if View::is_built_in(name) => None,
        _ => view.source.fingerprint_of(name),
    }
}
