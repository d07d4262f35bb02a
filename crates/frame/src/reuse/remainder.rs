//! What is left of a plan once the remembered results are taken out.

use std::collections::{BTreeSet, HashSet, VecDeque};
use std::sync::{Arc, Mutex};

use crate::actions::sums::Count;
use crate::bind::Bindings;
use crate::flow::{Cut, CutId, Recipe};
use crate::outline::Outline;
use crate::{Action, ActionKind, Input, NodeId, Plan, Snapshot, lock};

const MOST_KEPT: usize = 16;

/// What is to be run of a plan. Most pieces of a pass have the same needs.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Needs {
    pub action_idxs: Vec<usize>,
    /// The cuts that every row of the source has passed.
    pub passed: BTreeSet<CutId>,
    /// The cuts whose survivors are counted, for a later `Report`.
    pub counted: Vec<CutId>,
    /// For each skim that is captured, the cuts whose survivors it has.
    pub captured: Vec<Vec<CutId>>,
}

/// The outline of some [`Needs`]. Its actions are the needed ones, the counts, and then the captures.
pub(super) struct Remainder {
    pub bindings: Bindings,
    /// What each capture should keep.
    pub captured_columns: Vec<StoredColumns>,
}

#[derive(Default)]
pub(super) struct Remainders(Mutex<VecDeque<(Needs, Arc<Remainder>)>>);

impl Remainders {
    pub(super) fn get(&self, whole: &Outline, needs: &Needs) -> Arc<Remainder> {
        let mut recent = lock(&self.0);
        if let Some((_, known)) = recent.iter().find(|(known, _)| known == needs) {
            return Arc::clone(known);
        }
        let new = Arc::new(Remainder::new(whole, needs));
        recent.truncate(MOST_KEPT - 1);
        recent.push_front((needs.clone(), Arc::clone(&new)));
        new
    }
}

impl Remainder {
    fn new(whole: &Outline, needs: &Needs) -> Self {
        let mut flow = whole.flow.clone();
        needs.passed.iter().for_each(|&cut| flow.open_cut(cut));
        let own = |&idx: &usize| (whole.plan.actions[idx].clone(), whole.feeds[idx].clone());
        let extra = |kind, cut| {
            let action =
                Action { node: NodeId::SOURCE, variation: None, columns: Vec::new(), kind };
            (action, (cut, Vec::new()))
        };
        let count = |&cut: &CutId| extra(ActionKind::new(Count {}), cut);
        let capture = |cuts: &Vec<CutId>| {
            let cut = if let [only] = cuts[..] { only } else { flow.add_union(cuts.clone()) };
            extra(ActionKind::new(Snapshot { stored: Vec::new() }), cut)
        };
        let extras = needs.counted.iter().map(count).chain(needs.captured.iter().map(capture));
        let (actions, feeds) = needs.action_idxs.iter().map(own).chain(extras).unzip();

        let columns_behind = |cuts: &Vec<CutId>| {
            let behind = cuts_behind(whole, &|cut| cuts.contains(&cut));
            let is_behind = |idx: &usize| behind.contains(&whole.feeds[*idx].0);
            let action_idxs: Vec<_> = needs.action_idxs.iter().copied().filter(is_behind).collect();
            let passed = whole.flow.path_from(whole.flow.last_common_cut(cuts)).collect();
            StoredColumns::new(whole, &action_idxs, &passed)
        };
        Self {
            bindings: Bindings::new(Outline::of(
                Plan { actions, ..whole.plan.clone() },
                flow,
                feeds,
            )),
            captured_columns: needs.captured.iter().map(columns_behind).collect(),
        }
    }
}

/// The cuts each of whose survivors has passed one of some others.
pub(super) fn cuts_behind(outline: &Outline, is_among: &dyn Fn(CutId) -> bool) -> HashSet<CutId> {
    let flow = &outline.flow;
    let mut behind = HashSet::new();
    // A cut comes after its parent and its members.
    for &cut in &outline.cuts {
        let is_own = match flow.members_of(cut) {
            [] => is_among(cut),
            members => members.iter().all(|member| behind.contains(member)),
        };
        if is_own || flow.path_from(cut).nth(1).is_some_and(|parent| behind.contains(&parent)) {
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
    /// Those that only the `passed` cuts need are left out.
    pub(super) fn new(outline: &Outline, action_idxs: &[usize], passed: &BTreeSet<CutId>) -> Self {
        let Outline { flow, feeds, plan, .. } = outline;
        let cuts = flow.cuts_leading_to(action_idxs.iter().map(|&idx| feeds[idx].0));
        let conditions = cuts.difference(passed).filter_map(|&cut| match flow.cut(cut) {
            Cut::Where(condition) => Some(condition),
            _ => None,
        });
        let fed = action_idxs.iter().flat_map(|&idx| feeds[idx].1.iter().copied());
        let mut to_visit: Vec<_> = conditions.chain(fed).collect();
        let mut visited = BTreeSet::new();
        let mut computed_on = Vec::new();
        while let Some(id) = to_visit.pop() {
            match &flow.columns[id.0].recipe {
                _ if !visited.insert(id) => {}
                Recipe::Stored(name) => computed_on.push(name.clone()),
                _ => to_visit.extend(&flow.columns[id.0].inputs),
            }
        }
        let copied = action_idxs.iter().flat_map(|&idx| match plan.actions[idx].kind.input() {
            Input::Rows(stored) => stored,
            _ => &[],
        });
        Self { computed_on, copied: copied.cloned().collect() }
    }
}
