//! The fingerprints of a plan's cuts and results, which cover all that can change them.
//!
//! A step with state or a Python function has no fingerprint, nor has what depends on it.

use std::collections::HashMap;
use std::hint::black_box;

use skirret_scan::{Fingerprint, Source};

use crate::bind::BoundPlan;
use crate::code::Role;
use crate::formula::Route;
use crate::physical::ActionInput;
use crate::physical::PhysicalPlan;
use crate::resolved::{Access, ColumnId, Cut, CutId, Operation};
use crate::view::{ENTRY_COLUMN, Origin, View};
use crate::{Action, Input};

/// The hash of each column's and action's own operation, without its inputs.
/// It is the same for every file.
pub(super) struct OperationHashes {
    columns: HashMap<ColumnId, Fingerprint>,
    actions: Vec<Option<Fingerprint>>,
}

impl OperationHashes {
    pub(super) fn new(physical: &PhysicalPlan, has_sink: bool) -> Self {
        // Variations copy their steps, and a look-up's table may be large.
        let mut by_node = HashMap::new();
        let of_column = |&id: &ColumnId| {
            let hash = match physical.resolved.formula(id) {
                Some(formula) => {
                    *by_node.entry(formula.node).or_insert_with(|| hash_operation(physical, id))
                }
                None => hash_operation(physical, id),
            };
            Some((id, hash?))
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
            columns: physical.placements.keys().filter_map(of_column).collect(),
            actions: physical.plan.actions.iter().map(of_action).collect(),
        }
    }
}

fn hash_operation(
    PhysicalPlan { resolved, .. }: &PhysicalPlan,
    id: ColumnId,
) -> Option<Fingerprint> {
    let operation = &resolved.columns[id.0].operation;
    Some(match operation {
        Operation::Computed(formula) => {
            let table = match &formula.route {
                Route::BuiltIn(_) | Route::Cpp => None,
                Route::Lookup(lookup) => Some(lookup),
                Route::Python(_) => return None,
            };
            let manner = (formula.is_per_sample, formula.is_function);
            Fingerprint::of(("computed", &formula.text, &formula.names, table, manner))
        }
        Operation::Coalesce => Fingerprint::of("or else"),
        Operation::Access(Access::Member(path)) => Fingerprint::of(("member", path)),
        Operation::Access(Access::Size) => Fingerprint::of("size"),
        Operation::Availability { is_wanted } => Fingerprint::of(("availability", is_wanted)),
        Operation::Variant { .. } => {
            Fingerprint::of(("variant", resolved.path_to_variant(operation)))
        }
        // `of_columns` has special rules for these.
        Operation::Stored(_) | Operation::Varied { .. } => return None,
        // Only a Snapshot reads these.
        Operation::Widened(_) | Operation::UncheckedOutside(_) | Operation::Mask(_) => return None,
    })
}

/// The fingerprints of a plan for one file and its friends. A cut that has none is left out.
#[derive(Default)]
pub(super) struct Fingerprints {
    pub cuts: HashMap<CutId, Fingerprint>,
    pub actions: Vec<Option<Fingerprint>>,
}

impl Fingerprints {
    /// Computes the fingerprints.
    /// `first_entry` is the number of the file's first entry in the data set.
    pub(super) fn new(
        physical: &PhysicalPlan,
        operation_hashes: &OperationHashes,
        view: &View,
        bound: &BoundPlan,
        first_entry: u64,
    ) -> Self {
        let Some(columns) = of_columns(physical, operation_hashes, view, bound, first_entry) else {
            return Self { actions: vec![None; physical.action_inputs.len()], ..Self::default() };
        };
        let mut cuts = HashMap::new();
        for &cut in &physical.cuts {
            let fingerprint = match physical.resolved.cut(cut) {
                Cut::All => Some(Fingerprint::of((physical.plan.ignore_bounds, float_mode()))),
                Cut::Where(condition) => {
                    let parent = cuts.get(&physical.resolved.cut_tree.parent(cut));
                    parent.zip(columns.get(&condition)).map(Fingerprint::of)
                }
                Cut::Range(_) | Cut::Any => None,
            };
            cuts.extend(fingerprint.map(|fingerprint| (cut, fingerprint)));
        }
        let of_action = |(input, hash): (&ActionInput, &Option<Fingerprint>)| {
            let inputs: Vec<_> =
                input.columns.iter().map(|id| columns.get(id)).collect::<Option<_>>()?;
            Some(Fingerprint::of(((*hash)?, cuts.get(&input.cut)?, inputs)))
        };
        let actions =
            physical.action_inputs.iter().zip(&operation_hashes.actions).map(of_action).collect();
        Self { cuts, actions }
    }
}

/// Probes this thread's rounding mode, and whether it flushes subnormals to zero. Loading a library
/// that was built with `-ffast-math` changes that.
fn float_mode() -> [u64; 5] {
    let [least_normal, subnormal, one, small] = black_box([f64::MIN_POSITIVE, 1e-310, 1.0, 1e-30]);
    [least_normal / 4.0, subnormal * 1e20, one + small, one - small, small - one].map(f64::to_bits)
}

/// Fingerprints the columns. None if the plan has an entry loop: what that computes, and in which
/// order, depends on all the actions.
fn of_columns(
    physical: &PhysicalPlan,
    operation_hashes: &OperationHashes,
    view: &View,
    bound: &BoundPlan,
    first_entry: u64,
) -> Option<HashMap<ColumnId, Fingerprint>> {
    let mut callees = HashMap::new();
    for site in &bound.call_sites {
        let Role::Column { id, .. } = site.role else { return None };
        callees.insert(id, &site.callee);
    }
    let mut by_column = HashMap::<ColumnId, Fingerprint>::with_capacity(physical.placements.len());
    for &id in physical.placements.keys() {
        let column = &physical.resolved.columns[id.0];
        let derived = || {
            let inputs: Vec<_> =
                column.inputs.iter().map(|id| by_column.get(id)).collect::<Option<_>>()?;
            let code =
                callees.get(&id).map_or(Some(None), |callee| callee.fingerprint.map(Some))?;
            Some(Fingerprint::of((operation_hashes.columns.get(&id)?, code, inputs)))
        };
        let fingerprint = match &column.operation {
            Operation::Stored(name) => of_stored(physical, view, name, first_entry),
            Operation::Varied { .. } => by_column.get(&column.inputs[0]).copied(),
            _ => derived(),
        };
        by_column.extend(fingerprint.map(|fingerprint| (id, fingerprint)));
    }
    Some(by_column)
}

fn of_stored(
    physical: &PhysicalPlan,
    view: &View,
    name: &str,
    first_entry: u64,
) -> Option<Fingerprint> {
    match view.origin(name).ok()? {
        Origin::Constant(text) => Some(Fingerprint::of(("constant", text))),
        Origin::Absent => {
            Some(Fingerprint::of(("absent", name, physical.plan.stored_types.get(name))))
        }
        _ if name == ENTRY_COLUMN => Some(Fingerprint::of(("entries from", first_entry))),
        // The slot depends on the threads.
        _ if View::is_built_in(name) => None,
        _ => view.source.fingerprint_of(name),
    }
}
