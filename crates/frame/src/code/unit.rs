//! Gathers the expressions that are compiled together.
//!
//! C++ infers the types along a chain of them by itself, so one compilation serves a whole graph.

use std::collections::{BTreeMap, HashMap};

use skirret_column::{DType, Type};

use super::{Input, Need, Source};
use crate::NodeId;
use crate::checker::Checker;
use crate::formula::{Formula, Route};
use crate::resolved::{ColumnId, Operation, ResolvedPlan};

/// A compilation unit: expressions in dependency order.
#[derive(Default)]
pub(crate) struct Unit<'a> {
    pub sources: Vec<Source<'a>>,
    /// For each source, its step, and the types that are known of its inputs.
    pub origins: Vec<(NodeId, Vec<Option<Type>>)>,
    pub idx_by_node: HashMap<NodeId, usize>,
}

impl<'a> Unit<'a> {
    /// Gathers the `ready` columns, whose inputs are typed, and what C++ can type of the sorted
    /// `later` ones.
    pub(crate) fn new(
        resolved: &'a ResolvedPlan,
        checker: &Checker,
        ready: &[ColumnId],
        later: &[ColumnId],
    ) -> Self {
        Self::of(resolved, checker, members(resolved, checker, ready, later))
    }

    /// Gathers a loop in which C++ computes some columns, and holds the values of `others`.
    /// All are typed.
    pub(super) fn for_loop(
        resolved: &'a ResolvedPlan,
        checker: &Checker,
        computed: &[ColumnId],
        others: impl Iterator<Item = ColumnId>,
    ) -> Self {
        let need = |id| match checker.is_typed_by_cpp(resolved, id) {
            true => Need::Function,
            false => Need::FunctionOfObjects,
        };
        let needs = computed.iter().map(|&id| (id, need(id))).collect();
        let others = others.map(|id| type_origin(resolved, checker, id));
        let others = others.filter(|&id| checker.is_typed_by_cpp(resolved, id));
        let roots = others.chain(computed.iter().copied()).collect();
        Self::of(resolved, checker, with_origins(resolved, checker, roots, &needs))
    }

    fn of(
        resolved: &'a ResolvedPlan,
        checker: &Checker,
        members: BTreeMap<ColumnId, Need>,
    ) -> Self {
        let mut unit = Self::default();
        for (id, need) in members {
            let Formula { node, text, .. } = resolved.formula(id).expect("it is computed");
            if unit.idx_by_node.contains_key(node) {
                continue;
            }
            let arguments = arguments(resolved, checker, id);
            let input_types =
                arguments.iter().map(|&(_, origin)| checker.type_of(origin)).collect();
            let input = |(name, origin)| (name, unit.input_for(resolved, checker, origin));
            let inputs = arguments.into_iter().map(input).collect();
            unit.idx_by_node.insert(*node, unit.sources.len());
            unit.sources.push(Source { text, inputs, need, node: *node });
            unit.origins.push((*node, input_types));
        }
        unit
    }

    /// Returns how C++ is to name the type of a column.
    pub(super) fn input_for(
        &self,
        resolved: &ResolvedPlan,
        checker: &Checker,
        id: ColumnId,
    ) -> Input {
        let id = type_origin(resolved, checker, id);
        // What the built-in language computes comes as flat arrays, whatever C++ would make of it.
        let formula = resolved.formula(id).filter(|_| checker.is_typed_by_cpp(resolved, id));
        match formula.and_then(|formula| self.idx_by_node.get(&formula.node)) {
            Some(&idx) => Input::ResultOf(idx),
            None => spelled(checker.type_of(id).expect("it is no member"), resolved, id),
        }
    }
}

/// Chooses the columns of a unit, and what is needed of each.
fn members(
    resolved: &ResolvedPlan,
    checker: &Checker,
    ready: &[ColumnId],
    later: &[ColumnId],
) -> BTreeMap<ColumnId, Need> {
    let mut reachable: BTreeMap<_, _> = ready.iter().map(|&id| (id, Need::Function)).collect();
    for &id in later {
        let need = match resolved.formula(id).map(|formula| &formula.route) {
            Some(Route::BuiltIn(_)) => Need::FunctionOfObjects,
            Some(Route::Cpp) => Need::Function,
            // C++ cannot infer the types of the others.
            Some(Route::Python(_) | Route::Lookup(_)) | None => continue,
        };
        let can_be_typed =
            |(_, origin)| checker.type_of(origin).is_some() || reachable.contains_key(&origin);
        if arguments(resolved, checker, id).into_iter().all(can_be_typed) {
            reachable.insert(id, need);
        }
    }
    // Plain arithmetic at the end of a chain is left out, since samples tend to differ in just that.
    let is_asked_for = |&(&id, &need): &(&ColumnId, &Need)| {
        need == Need::Function || resolved.formula(id).is_some_and(Formula::may_open_objects)
    };
    let roots = reachable.iter().filter(is_asked_for).map(|(&id, _)| id).collect();
    with_origins(resolved, checker, roots, &reachable)
}

/// Returns the `pending` columns, and those that C++ needs for their inputs' types.
fn with_origins(
    resolved: &ResolvedPlan,
    checker: &Checker,
    mut pending: Vec<ColumnId>,
    needs: &BTreeMap<ColumnId, Need>,
) -> BTreeMap<ColumnId, Need> {
    let mut members = BTreeMap::new();
    while let Some(id) = pending.pop() {
        if members.insert(id, *needs.get(&id).unwrap_or(&Need::Type)).is_none() {
            let origins = arguments(resolved, checker, id).into_iter().map(|(_, origin)| origin);
            pending.extend(origins.filter(|&origin| checker.is_typed_by_cpp(resolved, origin)));
        }
    }
    members
}

/// Returns each name in a formula, with the column that its type comes from.
fn arguments<'a>(
    resolved: &'a ResolvedPlan,
    checker: &Checker,
    id: ColumnId,
) -> Vec<(&'a str, ColumnId)> {
    let names = resolved.formula(id).into_iter().flat_map(|formula| &formula.names);
    let origins =
        resolved.columns[id.0].inputs.iter().map(|&input| type_origin(resolved, checker, input));
    names.map(String::as_str).zip(origins).filter(|&(_, id)| !checker.is_unknown(id)).collect()
}

/// Follows defaults and variations back to the column that a type comes from.
fn type_origin(resolved: &ResolvedPlan, checker: &Checker, mut id: ColumnId) -> ColumnId {
    loop {
        let column = &resolved.columns[id.0];
        id = match column.operation {
            Operation::Coalesce if checker.is_unknown(column.inputs[0]) => column.inputs[1],
            Operation::Coalesce | Operation::Varied { .. } => column.inputs[0],
            Operation::Variant { .. } => column.inputs[1],
            _ => return id,
        };
    }
}

/// Spells a type for C++.
/// A file's wide integers are `Long64_t`, and an expression's mostly `size_t`.
fn spelled(ty: Type, resolved: &ResolvedPlan, id: ColumnId) -> Input {
    let is_stored = matches!(resolved.columns[id.0].operation, Operation::Stored(_));
    let text = ty.to_string().replace("RVec", "ROOT::RVec");
    match ty.innermost() {
        Type::Record(_) => Input::Records(ty),
        Type::Number(DType::I64 | DType::U64) if is_stored => {
            Input::Typed(text.replace("long", "long long"))
        }
        _ => Input::Typed(text),
    }
}
