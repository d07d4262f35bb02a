//! Gathers the expressions that are compiled together.
//!
//! C++ works out the types along a chain of them by itself, so one compilation serves a whole graph.

use std::collections::{BTreeMap, HashMap};

use skirret_column::{DType, Type};

use super::{Input, Need, Source};
use crate::NodeId;
use crate::checker::Checker;
use crate::flow::{ColumnId, Flow, Recipe};
use crate::formula::{Formula, Route};

#[derive(Default)]
pub(crate) struct Unit<'a> {
    pub sources: Vec<Source<'a>>,
    /// For each source, its step, and the types that are known of its inputs.
    pub origins: Vec<(NodeId, Vec<Option<Type>>)>,
}

impl<'a> Unit<'a> {
    /// The inputs of the `ready` columns are typed already. Those of the `later` ones, which ascend,
    /// are not.
    pub(crate) fn new(
        (flow, checker): (&'a Flow, &Checker),
        ready: &[ColumnId],
        later: &[ColumnId],
    ) -> Self {
        let mut unit = Self::default();
        let mut idx_by_node = HashMap::new();
        for (id, need) in members(flow, checker, ready, later) {
            let (formula, mut known) = (flow.formula(id).expect("it is computed"), Vec::new());
            if idx_by_node.contains_key(&formula.node) {
                continue;
            }
            let mut inputs = Vec::new();
            for (name, origin) in arguments(flow, checker, id) {
                known.push(checker.type_of(origin));
                let earlier = flow.formula(origin).and_then(|own| idx_by_node.get(&own.node));
                // What the built-in language computes comes as flat arrays, whatever C++ would make of it.
                let is_records = checker.type_of(origin).is_some_and(|ty| ty.holds_records());
                let earlier =
                    earlier.filter(|_| !is_records || checker.is_typed_by_cpp(flow, origin));
                let typed =
                    || spelled(checker.type_of(origin).expect("it is no member"), flow, origin);
                inputs.push((name, earlier.map_or_else(typed, |&idx| Input::ResultOf(idx))));
            }
            idx_by_node.insert(formula.node, unit.sources.len());
            unit.sources.push(Source { text: &formula.text, inputs, need });
            unit.origins.push((formula.node, known));
        }
        unit
    }
}

fn members(
    flow: &Flow,
    checker: &Checker,
    ready: &[ColumnId],
    later: &[ColumnId],
) -> BTreeMap<ColumnId, Need> {
    let mut reachable: BTreeMap<_, _> = ready.iter().map(|&id| (id, Need::Function)).collect();
    for &id in later {
        let need = match flow.formula(id).map(|formula| &formula.route) {
            Some(Route::BuiltIn(_)) => Need::FunctionOfObjects,
            Some(Route::Cpp) => Need::Function,
            // C++ cannot foresee what the others give.
            Some(Route::Python(_) | Route::Lookup(_)) | None => continue,
        };
        let is_foreseen =
            |(_, origin)| checker.type_of(origin).is_some() || reachable.contains_key(&origin);
        if arguments(flow, checker, id).into_iter().all(is_foreseen) {
            reachable.insert(id, need);
        }
    }
    // Plain arithmetic at the end of a chain is left out, since samples tend to differ in just that.
    let is_asked_for = |&(&id, &need): &(&ColumnId, &Need)| {
        need == Need::Function || flow.formula(id).is_some_and(Formula::may_open_objects)
    };
    let mut pending: Vec<_> = reachable.iter().filter(is_asked_for).map(|(&id, _)| id).collect();
    let mut members = BTreeMap::new();
    while let Some(id) = pending.pop() {
        if members.insert(id, *reachable.get(&id).unwrap_or(&Need::Type)).is_none() {
            let origins = arguments(flow, checker, id).into_iter().map(|(_, origin)| origin);
            pending.extend(origins.filter(|&origin| checker.is_typed_by_cpp(flow, origin)));
        }
    }
    members
}

/// Each of a formula's columns, as the one that has given it its type.
fn arguments<'a>(flow: &'a Flow, checker: &Checker, id: ColumnId) -> Vec<(&'a str, ColumnId)> {
    let origin = |mut id: ColumnId| loop {
        let column = &flow.columns[id.0];
        id = match column.recipe {
            Recipe::OrElse if checker.is_unknown(column.inputs[0]) => column.inputs[1],
            Recipe::OrElse | Recipe::Varied { .. } => column.inputs[0],
            Recipe::Variant { .. } => column.inputs[1],
            _ => return id,
        };
    };
    let names = flow.formula(id).into_iter().flat_map(|formula| &formula.names);
    let named =
        names.zip(&flow.columns[id.0].inputs).map(|(name, &input)| (&**name, origin(input)));
    named.filter(|&(_, origin)| !checker.is_unknown(origin)).collect()
}

/// A file's wide integers are `Long64_t`, and an expression's are mostly `size_t`.
fn spelled(ty: Type, flow: &Flow, id: ColumnId) -> Input {
    let is_stored = matches!(flow.columns[id.0].recipe, Recipe::Stored(_));
    let text = ty.to_string().replace("RVec", "ROOT::RVec");
    match ty.innermost() {
        Type::Record(_) => Input::Records(ty),
        Type::Number(DType::I64 | DType::U64) if is_stored => {
            Input::Typed(text.replace("long", "long long"))
        }
        _ => Input::Typed(text),
    }
}
