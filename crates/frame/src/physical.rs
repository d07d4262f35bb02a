//! The physical plan: which columns the actions need, and at which cut each is computed.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use crate::code::LoopPlan;
use crate::formula::Route;
use crate::plan::PLAN_VERSION;
use crate::resolved::{
    ALL_ENTRIES, ColumnId, Cut, CutId, Operation, ResolvedPlan, VariationCopier,
};
use crate::{Error, NodeId, Plan, Result, Take};

/// A resolved plan with its columns placed. It is the same for every schema.
///
/// A column's *placement* is the last cut that all its users lie behind. It is computed there,
/// once, for that cut's survivors. A column without a user has no placement, and is never computed.
///
/// Two kinds of column, and whatever is defined from them, are placed in each branch that uses
/// them: combinations, which only their filters keep small, and users' own code, which must not see
/// an entry that no branch wants.
pub(crate) struct PhysicalPlan {
    pub plan: Plan,
    pub resolved: ResolvedPlan,
    /// The input of each of the plan's actions.
    pub action_inputs: Vec<ActionInput>,
    /// The cuts that lead to an action.
    pub cuts: BTreeSet<CutId>,
    pub placements: Placements,
    /// For each column, whether it holds combinations or is computed from them.
    pub is_combinatorial: Vec<bool>,
}

/// The columns that an action takes, and the cut whose survivors it gets.
#[derive(Clone)]
pub(crate) struct ActionInput {
    pub cut: CutId,
    pub columns: Vec<ColumnId>,
}

/// The cuts at which each needed column is computed.
pub(crate) type Placements = BTreeMap<ColumnId, Vec<CutId>>;

impl PhysicalPlan {
    pub(crate) fn new(plan: Plan) -> Result<Self> {
        if plan.version != PLAN_VERSION {
            return Err(Error::Invalid(format!(
                "the plan has version {}, not {PLAN_VERSION}",
                plan.version
            )));
        }
        let mut resolved = ResolvedPlan::new();
        for node in &plan.nodes {
            resolved.push(node.parent, &node.step)?;
        }
        let mut copiers = HashMap::new();
        let mut action_inputs = Vec::new();
        for action in &plan.actions {
            let mut cut = resolved.cut_at(action.node);
            let is_stored = action.kind.get::<Take>().is_some_and(|take| take.is_stored);
            let scope = if is_stored { NodeId::SOURCE } else { action.node };
            let mut columns: Vec<_> =
                action.columns.iter().map(|name| resolved.column(scope, name)).collect();
            if let Some(variation) = &action.variation {
                let copier = copiers
                    .entry(variation)
                    .or_insert_with(|| VariationCopier::new(&resolved, variation));
                cut = copier.cut(&mut resolved, cut);
                columns
                    .iter_mut()
                    .for_each(|column| *column = copier.column(&mut resolved, *column));
            }
            action_inputs.push(ActionInput { cut, columns });
        }
        Ok(Self::of(plan, resolved, action_inputs))
    }

    /// Places the columns for these `action_inputs`.
    /// The actions' own nodes and variations are ignored.
    pub(crate) fn of(plan: Plan, resolved: ResolvedPlan, action_inputs: Vec<ActionInput>) -> Self {
        let cuts = resolved.cuts_leading_to(action_inputs.iter().map(|input| input.cut));
        let is_combinatorial = combinatorial_columns(&resolved);
        let placements = place_columns(&resolved, &action_inputs, &cuts, &is_combinatorial, None);
        Self { plan, resolved, action_inputs, cuts, placements, is_combinatorial }
    }

    /// Refines the placements, once types have told real calls from columns that only depend on
    /// one. The latter are hoisted to a common cut if their inputs are there anyway. An entry
    /// loop's inputs and outputs are placed at its base.
    pub(crate) fn shared_placements(
        &self,
        is_call: impl Fn(ColumnId) -> bool,
        loop_plan: Option<&LoopPlan>,
    ) -> Placements {
        let tree = &self.resolved.cut_tree;
        let mut shared = Placements::new();
        let around_loop = loop_plan.map(|_| {
            place_columns(
                &self.resolved,
                &self.action_inputs,
                &self.cuts,
                &self.is_combinatorial,
                loop_plan,
            )
        });
        for (&id, placements) in around_loop.as_ref().unwrap_or(&self.placements) {
            let common = placements
                .iter()
                .fold(placements[0], |common, &placement| tree.common(common, placement));
            let is_there =
                |input| shared[input].iter().any(|&placement| tree.leads_to(placement, common));
            let can_move = !self.is_combinatorial[id.0]
                && !is_call(id)
                && !loop_plan.is_some_and(|loop_plan| loop_plan.inside.contains(&id))
                && !self.resolved.columns[id.0].joins_cuts()
                && self.resolved.columns[id.0].inputs.iter().all(is_there);
            shared.insert(id, if can_move { vec![common] } else { placements.clone() });
        }
        shared
    }

    /// Yields the route of each needed formula.
    fn routes(&self) -> impl Iterator<Item = &Route> {
        self.placements.keys().filter_map(|&id| Some(&self.resolved.formula(id)?.route))
    }

    pub(crate) fn has_calls(&self) -> bool {
        self.routes().any(Route::is_call)
    }

    pub(crate) fn calls_python(&self) -> bool {
        self.routes().any(|route| matches!(route, Route::Python(_)))
    }

    /// Returns the projection: every stored column or member that is computed on, or copied.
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
        self.placements.keys().filter_map(|&id| match &self.resolved.columns[id.0].operation {
            Operation::Stored(name) => Some((id, &**name)),
            _ => None,
        })
    }
}

fn combinatorial_columns(resolved: &ResolvedPlan) -> Vec<bool> {
    let mut is_combinatorial = Vec::<bool>::new();
    for (idx, column) in resolved.columns.iter().enumerate() {
        let route = resolved.formula(ColumnId(idx)).map(|formula| &formula.route);
        let multiplies =
            matches!(route, Some(Route::BuiltIn(expression)) if expression.multiplies_items());
        is_combinatorial
            .push(multiplies || column.inputs.iter().any(|input| is_combinatorial[input.0]));
    }
    is_combinatorial
}

fn place_columns(
    resolved: &ResolvedPlan,
    action_inputs: &[ActionInput],
    cuts: &BTreeSet<CutId>,
    is_combinatorial: &[bool],
    loop_plan: Option<&LoopPlan>,
) -> Placements {
    let tree = &resolved.cut_tree;
    let note_use = |placements: &mut Vec<Vec<CutId>>, column: ColumnId, place: CutId| {
        let placements = &mut placements[column.0];
        let is_per_sample = resolved.formula(column).is_some_and(|formula| formula.is_per_sample);
        let place = if is_per_sample { ALL_ENTRIES } else { place };
        if !is_combinatorial[column.0] && !resolved.columns[column.0].follows_call {
            let placement =
                placements.pop().map_or(place, |placement| tree.common(placement, place));
            placements.push(placement);
        } else if !placements.iter().any(|&placement| tree.leads_to(placement, place)) {
            placements.retain(|&placement| !tree.leads_to(place, placement));
            placements.push(place);
        }
    };
    let mut placements = vec![Vec::new(); resolved.columns.len()];
    for ActionInput { cut, columns } in action_inputs {
        columns.iter().for_each(|&column| note_use(&mut placements, column, *cut));
    }
    for &cut in cuts {
        if let Cut::Where(condition) = resolved.cut(cut) {
            note_use(&mut placements, condition, tree.parent(cut));
        }
    }
    if let Some(loop_plan) = loop_plan {
        loop_plan
            .precomputed
            .iter()
            .for_each(|&column| note_use(&mut placements, column, loop_plan.base));
    }
    // A column's users come after it, so going backwards finds its placements complete.
    for (idx, column) in resolved.columns.iter().enumerate().rev() {
        if let Some(loop_plan) =
            loop_plan.filter(|loop_plan| loop_plan.inside.contains(&ColumnId(idx)))
        {
            placements[idx].truncate(1);
            placements[idx].fill(loop_plan.base);
            continue;
        }
        for place in placements[idx].clone() {
            let place = column.place_of_inputs(place);
            column.inputs.iter().for_each(|&input| note_use(&mut placements, input, place));
        }
    }
    (0..).map(ColumnId).zip(placements).filter(|(_, placements)| !placements.is_empty()).collect()
}
