//! What a plan's actions need, and where to compute it. This much is the same for every schema.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use crate::code::Order;
use crate::flow::{ALL_ENTRIES, ColumnId, Cut, CutId, Flow, Recipe, Universe};
use crate::formula::Route;
use crate::plan::PLAN_VERSION;
use crate::{Error, NodeId, Plan, Result, Take};

/// Each column has a *home*: the last cut that all its users lie behind. It is computed there,
/// once, for that cut's survivors. A column without a user has no home and is never computed.
///
/// Combinations are one exception. Their filters are what keeps them small, so they and whatever
/// is defined from them have a home in each branch that uses them. Users' own code is the other,
/// since it must not see an entry that no branch wants.
pub(crate) struct Outline {
    pub plan: Plan,
    pub flow: Flow,
    /// For each action, its cut and its columns.
    pub feeds: Vec<(CutId, Vec<ColumnId>)>,
    /// Those that lead to an action.
    pub cuts: BTreeSet<CutId>,
    pub homes: Homes,
    pub is_combinatorial: Vec<bool>,
}

pub(crate) type Homes = BTreeMap<ColumnId, Vec<CutId>>;

impl Outline {
    pub(crate) fn new(plan: Plan) -> Result<Self> {
        if plan.version != PLAN_VERSION {
            return Err(Error::Invalid(format!(
                "the plan has version {}, not {PLAN_VERSION}",
                plan.version
            )));
        }
        let mut flow = Flow::new();
        for node in &plan.nodes {
            flow.push(node.parent, &node.step)?;
        }
        let (mut universes, mut feeds) = (HashMap::new(), Vec::new());
        for action in &plan.actions {
            let mut cut = flow.cut_at(action.node);
            let is_stored = action.kind.get::<Take>().is_some_and(|take| take.is_stored);
            let scope = if is_stored { NodeId::SOURCE } else { action.node };
            let mut columns: Vec<_> =
                action.columns.iter().map(|name| flow.column(scope, name)).collect();
            if let Some(variation) = &action.variation {
                let universe =
                    universes.entry(variation).or_insert_with(|| Universe::new(&flow, variation));
                cut = universe.cut(&mut flow, cut);
                columns.iter_mut().for_each(|column| *column = universe.column(&mut flow, *column));
            }
            feeds.push((cut, columns));
        }
        Ok(Self::of(plan, flow, feeds))
    }

    /// `feeds` stand for the plan's actions, whose own nodes and variations are not looked at.
    pub(crate) fn of(plan: Plan, flow: Flow, feeds: Vec<(CutId, Vec<ColumnId>)>) -> Self {
        let cuts = flow.cuts_leading_to(feeds.iter().map(|(cut, _)| *cut));
        let is_combinatorial = combinatorial_columns(&flow);
        let homes = homes(&flow, &feeds, &cuts, &is_combinatorial, None);
        Self { plan, flow, feeds, cuts, homes, is_combinatorial }
    }

    /// The homes, once the types have told calls from what only follows one. That is shared after
    /// all, where its inputs are there anyway. An entry loop takes and gives its columns at its base.
    pub(crate) fn shared_homes(
        &self,
        is_call: impl Fn(ColumnId) -> bool,
        order: Option<&Order>,
    ) -> Homes {
        let (tree, mut shared) = (&self.flow.cut_tree, Homes::new());
        let around_loop = order
            .map(|_| homes(&self.flow, &self.feeds, &self.cuts, &self.is_combinatorial, order));
        for (&id, homes) in around_loop.as_ref().unwrap_or(&self.homes) {
            let common = homes.iter().fold(homes[0], |common, &home| tree.common(common, home));
            let is_there = |input| shared[input].iter().any(|&home| tree.leads_to(home, common));
            let can_move = !self.is_combinatorial[id.0]
                && !is_call(id)
                && !order.is_some_and(|order| order.inside.contains(&id))
                && !self.flow.columns[id.0].joins_cuts()
                && self.flow.columns[id.0].inputs.iter().all(is_there);
            shared.insert(id, if can_move { vec![common] } else { homes.clone() });
        }
        shared
    }

    /// Those of the columns that are needed.
    fn routes(&self) -> impl Iterator<Item = &Route> {
        self.homes.keys().filter_map(|&id| Some(&self.flow.formula(id)?.route))
    }

    pub(crate) fn has_calls(&self) -> bool {
        self.routes().any(Route::is_call)
    }

    pub(crate) fn calls_python(&self) -> bool {
        self.routes().any(|route| matches!(route, Route::Python(_)))
    }

    /// All the stored columns or members that are read: those that are computed on, and those that
    /// are copied.
    pub(crate) fn columns(&self) -> Vec<String> {
        let in_use = self.stored().flat_map(|(_, name)| match self.plan.members_read.get(name) {
            Some(paths) => paths.iter().map(String::as_str).collect(),
            None => vec![name],
        });
        let names = in_use.chain(self.plan.copied_columns().map(String::as_str));
        let mut seen = HashSet::new();
        names.filter(|name| seen.insert(*name)).map(String::from).collect()
    }

    /// The stored columns that are computed on.
    pub(crate) fn stored(&self) -> impl Iterator<Item = (ColumnId, &str)> {
        self.homes.keys().filter_map(|&id| match &self.flow.columns[id.0].recipe {
            Recipe::Stored(name) => Some((id, &**name)),
            _ => None,
        })
    }
}

fn combinatorial_columns(flow: &Flow) -> Vec<bool> {
    let mut is_combinatorial = Vec::<bool>::new();
    for (idx, column) in flow.columns.iter().enumerate() {
        let route = flow.formula(ColumnId(idx)).map(|formula| &formula.route);
        let multiplies =
            matches!(route, Some(Route::BuiltIn(expression)) if expression.multiplies_items());
        is_combinatorial
            .push(multiplies || column.inputs.iter().any(|input| is_combinatorial[input.0]));
    }
    is_combinatorial
}

fn homes(
    flow: &Flow,
    feeds: &[(CutId, Vec<ColumnId>)],
    cuts: &BTreeSet<CutId>,
    is_combinatorial: &[bool],
    order: Option<&Order>,
) -> Homes {
    let tree = &flow.cut_tree;
    let note_use = |homes: &mut Vec<Vec<CutId>>, column: ColumnId, place: CutId| {
        let homes = &mut homes[column.0];
        let is_per_sample = flow.formula(column).is_some_and(|formula| formula.is_per_sample);
        let place = if is_per_sample { ALL_ENTRIES } else { place };
        if !is_combinatorial[column.0] && !flow.columns[column.0].follows_call {
            let home = homes.pop().map_or(place, |home| tree.common(home, place));
            homes.push(home);
        } else if !homes.iter().any(|&home| tree.leads_to(home, place)) {
            homes.retain(|&home| !tree.leads_to(place, home));
            homes.push(place);
        }
    };
    let mut homes = vec![Vec::new(); flow.columns.len()];
    for (cut, columns) in feeds {
        columns.iter().for_each(|&column| note_use(&mut homes, column, *cut));
    }
    for &cut in cuts {
        if let Cut::Where(condition) = flow.cut(cut) {
            note_use(&mut homes, condition, tree.parent(cut));
        }
    }
    if let Some(order) = order {
        order.given.iter().for_each(|&column| note_use(&mut homes, column, order.base));
    }
    // Users come after what they use, so going backwards finds each home complete.
    for (idx, column) in flow.columns.iter().enumerate().rev() {
        if let Some(order) = order.filter(|order| order.inside.contains(&ColumnId(idx))) {
            homes[idx].truncate(1);
            homes[idx].fill(order.base);
            continue;
        }
        for place in homes[idx].clone() {
            let place = column.place_of_inputs(place);
            column.inputs.iter().for_each(|&input| note_use(&mut homes, input, place));
        }
    }
    (0..).map(ColumnId).zip(homes).filter(|(_, homes)| !homes.is_empty()).collect()
}
