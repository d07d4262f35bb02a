//! The residual plan: what is left to run once the cached results are taken out.

use std::collections::{BTreeSet, HashSet, VecDeque};
use std::sync::{Arc, Mutex};

use crate::actions::sums::Count;
use crate::bind::Bindings;
use crate::physical::{ActionInput, PhysicalPlan};
use crate::resolved::{Cut, CutId, Operation};
use crate::{Action, ActionKind, Input, NodeId, Plan, Snapshot, lock};

const MAX_KEPT: usize = 16;

/// What a residual plan must compute. Most cached ranges of a pass have the same.
#[derive(Clone, Default, PartialEq)]
pub(super) struct ResidualSpec {
    pub action_idxs: Vec<usize>,
    /// The cuts that every row of the source has passed.
    pub passed: BTreeSet<CutId>,
    /// The cuts whose survivors are counted, for a later `Report`.
    pub counted: Vec<CutId>,
    /// For each skim that is captured, the cuts whose survivors it has.
    pub captured: Vec<Vec<CutId>>,
}

/// The plan for a [`ResidualSpec`].
/// Its actions are the needed ones, the counts, and then the captures.
pub(super) struct ResidualPlan {
    pub bindings: Bindings,
    /// The columns that each capture should keep.
    pub captured_columns: Vec<StoredColumns>,
}

/// A cache of an analysis's recent residual plans.
#[derive(Default)]
pub(super) struct ResidualPlans(Mutex<VecDeque<(ResidualSpec, Arc<ResidualPlan>)>>);

impl ResidualPlans {
    pub(super) fn get(&self, whole: &PhysicalPlan, spec: &ResidualSpec) -> Arc<ResidualPlan> {
        let mut recent = lock(&self.0);
        if let Some((_, residual)) = recent.iter().find(|(cached, _)| cached == spec) {
            return Arc::clone(residual);
        }
        let new = Arc::new(ResidualPlan::new(whole, spec));
        recent.truncate(MAX_KEPT - 1);
        recent.push_front((spec.clone(), Arc::clone(&new)));
        new
    }
}

impl ResidualPlan {
    fn new(whole: &PhysicalPlan, spec: &ResidualSpec) -> Self {
        let mut resolved = whole.resolved.clone();
        spec.passed.iter().for_each(|&cut| resolved.open_cut(cut));
        let original =
            |&idx: &usize| (whole.plan.actions[idx].clone(), whole.action_inputs[idx].clone());
        let extra = |kind, cut| {
            let action =
                Action { node: NodeId::SOURCE, variation: None, columns: Vec::new(), kind };
            (action, ActionInput { cut, columns: Vec::new() })
        };
        let count = |&cut: &CutId| extra(ActionKind::new(Count {}), cut);
        let capture = |cuts: &Vec<CutId>| {
            let cut = if let [only] = cuts[..] { only } else { resolved.add_union(cuts.clone()) };
            extra(ActionKind::new(Snapshot { stored: Vec::new() }), cut)
        };
        let extras = spec.counted.iter().map(count).chain(spec.captured.iter().map(capture));
        let (actions, action_inputs) = spec.action_idxs.iter().map(original).chain(extras).unzip();

        let columns_behind = |cuts: &Vec<CutId>| {
            let behind = cuts_behind(whole, &|cut| cuts.contains(&cut));
            let is_behind = |idx: &usize| behind.contains(&whole.action_inputs[*idx].cut);
            let action_idxs: Vec<_> = spec.action_idxs.iter().copied().filter(is_behind).collect();
            let passed = whole.resolved.path_from(whole.resolved.last_common_cut(cuts)).collect();
            StoredColumns::new(whole, &action_idxs, &passed)
        };
        Self {
            bindings: Bindings::new(PhysicalPlan::of(
                Plan { actions, ..whole.plan.clone() },
                resolved,
                action_inputs,
            )),
            captured_columns: spec.captured.iter().map(columns_behind).collect(),
        }
    }
}

/// Returns the cuts whose survivors have all passed some cut for which `is_among` holds.
pub(super) fn cuts_behind(
    physical: &PhysicalPlan,
    is_among: &dyn Fn(CutId) -> bool,
) -> HashSet<CutId> {
    let resolved = &physical.resolved;
    let mut behind = HashSet::new();
    // A cut comes after its parent and its members.
    for &cut in &physical.cuts {
        let is_covered = match resolved.members_of(cut) {
            [] => is_among(cut),
            members => members.iter().all(|member| behind.contains(member)),
        };
        if is_covered
            || resolved.path_from(cut).nth(1).is_some_and(|parent| behind.contains(&parent))
        {
            behind.insert(cut);
        }
    }
    behind
}

/// The stored columns that some actions need.
pub(super) struct StoredColumns {
    pub computed_on: Vec<String>,
    pub copied: Vec<String>,
}

impl StoredColumns {
    /// Finds the columns for some actions, leaving out those that only the `passed` cuts need.
    pub(super) fn new(
        physical: &PhysicalPlan,
        action_idxs: &[usize],
        passed: &BTreeSet<CutId>,
    ) -> Self {
        let PhysicalPlan { resolved, action_inputs, plan, .. } = physical;
        let cuts = resolved.cuts_leading_to(action_idxs.iter().map(|&idx| action_inputs[idx].cut));
        let conditions = cuts.difference(passed).filter_map(|&cut| match resolved.cut(cut) {
            Cut::Where(condition) => Some(condition),
            _ => None,
        });
        let taken = action_idxs.iter().flat_map(|&idx| action_inputs[idx].columns.iter().copied());
        let mut to_visit: Vec<_> = conditions.chain(taken).collect();
        let mut visited = BTreeSet::new();
        let mut computed_on = Vec::new();
        while let Some(id) = to_visit.pop() {
            match &resolved.columns[id.0].operation {
                _ if !visited.insert(id) => {}
                Operation::Stored(name) => computed_on.push(name.clone()),
                _ => to_visit.extend(&resolved.columns[id.0].inputs),
            }
        }
        let copied = action_idxs.iter().flat_map(|&idx| match plan.actions[idx].kind.input() {
            Input::Rows(stored) => stored,
            _ => &[],
        });
        Self { computed_on, copied: copied.cloned().collect() }
    }
}
