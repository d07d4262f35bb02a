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
    pub idx_by_node: HashMap<NodeId, usize>,
}

impl<'a> Unit<'a> {
    /// The inputs of the `ready` columns are typed already. Those of the `later` ones, which ascend,
    /// are not.
    pub(crate) fn new(
        (flow, checker): (&'a Flow, &Checker),
        ready: &[ColumnId],
        later: &[ColumnId],
    ) -> Self {
        Self::of(flow, checker, members(flow, checker, ready, later))
    }

    /// For a loop in which C++ computes some columns, and holds the values of `others`. All are typed.
    pub(super) fn for_loop(
        (flow, checker): (&'a Flow, &Checker),
        computed: &[ColumnId],
        others: impl Iterator<Item = ColumnId>,
    ) -> Self {
        let need = |id| match checker.is_typed_by_cpp(flow, id) {
            true => Need::Function,
            false => Need::FunctionOfObjects,
        };
        let needs = computed.iter().map(|&id| (id, need(id))).collect();
        let others = others.map(|id| type_origin(flow, checker, id));
        let others = others.filter(|&id| checker.is_typed_by_cpp(flow, id));
        let wanted = others.chain(computed.iter().copied()).collect();
        Self::of(flow, checker, with_origins(flow, checker, wanted, &needs))
    }

    fn of(flow: &'a Flow, checker: &Checker, members: BTreeMap<ColumnId, Need>) -> Self {
        let mut unit = Self::default();
        for (id, need) in members {
            let Formula { node, text, .. } = flow.formula(id).expect("it is computed");
            if unit.idx_by_node.contains_key(node) {
                continue;
            }
            let arguments = arguments(flow, checker, id);
            let known = arguments.iter().map(|&(_, origin)| checker.type_of(origin)).collect();
            let input = |(name, origin)| (name, unit.input_for(flow, checker, origin));
            let inputs = arguments.into_iter().map(input).collect();
            unit.idx_by_node.insert(*node, unit.sources.len());
            unit.sources.push(Source { text, inputs, need, node: *node });
            unit.origins.push((*node, known));
        }
        unit
    }

    /// Says how C++ is to name the type of a column.
    pub(super) fn input_for(&self, flow: &Flow, checker: &Checker, id: ColumnId) -> Input {
        let id = type_origin(flow, checker, id);
        // What the built-in language computes comes as flat arrays, whatever C++ would make of it.
        let formula = flow.formula(id).filter(|_| checker.is_typed_by_cpp(flow, id));
        match formula.and_then(|formula| self.idx_by_node.get(&formula.node)) {
            Some(&idx) => Input::ResultOf(idx),
            None => spelled(checker.type_of(id).expect("it is no member"), flow, id),
        }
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
    let wanted = reachable.iter().filter(is_asked_for).map(|(&id, _)| id).collect();
    with_origins(flow, checker, wanted, &reachable)
}

/// The `pending` columns, and those that C++ needs for their inputs' types.
fn with_origins(
    flow: &Flow,
    checker: &Checker,
    mut pending: Vec<ColumnId>,
    needs: &BTreeMap<ColumnId, Need>,
) -> BTreeMap<ColumnId, Need> {
    let mut members = BTreeMap::new();
    while let Some(id) = pending.pop() {
        if members.insert(id, *needs.get(&id).unwrap_or(&Need::Type)).is_none() {
            let origins = arguments(flow, checker, id).into_iter().map(|(_, origin)| origin);
            pending.extend(origins.filter(|&origin| checker.is_typed_by_cpp(flow, origin)));
        }
    }
    members
}

/// Each of a formula's columns, as the one that has given it its type.
fn arguments<'a>(flow: &'a Flow, checker: &Checker, id: ColumnId) -> Vec<(&'a str, ColumnId)> {
    let names = flow.formula(id).into_iter().flat_map(|formula| &formula.names);
    let origins = flow.columns[id.0].inputs.iter().map(|&input| type_origin(flow, checker, input));
    names.map(String::as_str).zip(origins).filter(|&(_, id)| !checker.is_unknown(id)).collect()
}

/// The column that has given this one its type.
fn type_origin(flow: &Flow, checker: &Checker, mut id: ColumnId) -> ColumnId {
    loop {
        let column = &flow.columns[id.0];
        id = match column.recipe {
            Recipe::OrElse if checker.is_unknown(column.inputs[0]) => column.inputs[1],
            Recipe::OrElse | Recipe::Varied { .. } => column.inputs[0],
            Recipe::Variant { .. } => column.inputs[1],
            _ => return id,
        };
    }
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
