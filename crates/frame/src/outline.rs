//! What a plan's actions need, and where to compute it. This much is the same for every schema.

use std::collections::{BTreeMap, BTreeSet};

use skirret_expr::Expression;

use crate::lineage::Lineage;
use crate::plan::{Node, PLAN_VERSION, Step};
use crate::{Error, NodeId, Plan, Result};

/// Each column has a *home*: the last filter that all its users lie behind. It is computed there,
/// once, for that filter's survivors. A column without a user has no home and is never computed.
///
/// Combinations are the exception. Their filters are what keeps them small, so they and whatever
/// is defined from them have a home in each branch that uses them.
pub(crate) struct Outline<'a> {
    pub plan: &'a Plan,
    pub lineage: Lineage,
    /// The expressions of the Defines and Filters that are needed.
    pub expressions: BTreeMap<NodeId, Expression>,
    pub define_homes: BTreeMap<NodeId, Vec<NodeId>>,
    /// For the names that no Define explains.
    pub stored_homes: BTreeMap<String, NodeId>,
    combinatorial: BTreeSet<NodeId>,
}

impl<'a> Outline<'a> {
    pub(crate) fn new(plan: &'a Plan) -> Result<Self> {
        if plan.version != PLAN_VERSION {
            return Err(Error::Invalid(format!(
                "the plan has version {}, not {PLAN_VERSION}",
                plan.version
            )));
        }
        let mut outline = Self {
            plan,
            lineage: Lineage::default(),
            expressions: BTreeMap::new(),
            define_homes: BTreeMap::new(),
            stored_homes: BTreeMap::new(),
            combinatorial: BTreeSet::new(),
        };
        let mut parsed =
            plan.nodes.iter().map(|node| outline.add(node)).collect::<Result<Vec<_>>>()?;

        let mut leads_to_action = vec![false; plan.nodes.len()];
        for action in &plan.actions {
            leads_to_action[action.node.0] = true;
            for name in action.kind.columns() {
                outline.note_use(name, action.node, action.node);
            }
        }
        // Users come after what they use, so going backwards finds each home complete.
        for (idx, node) in plan.nodes.iter().enumerate().rev() {
            leads_to_action[node.parent.0] |= leads_to_action[idx];
            let places = match &node.step {
                Step::Filter { .. } if leads_to_action[idx] => vec![node.parent],
                _ => outline.define_homes.get(&NodeId(idx)).cloned().unwrap_or_default(),
            };
            let Some(expression) = parsed[idx].take().filter(|_| !places.is_empty()) else {
                continue;
            };
            for (name, _) in expression.names() {
                places.iter().for_each(|&place| outline.note_use(name, node.parent, place));
            }
            outline.expressions.insert(NodeId(idx), expression);
        }
        Ok(outline)
    }

    /// Takes in the next node, and gives its expression.
    fn add(&mut self, node: &Node) -> Result<Option<Expression>> {
        let id = self.lineage.push(node);
        let (Step::Define { expression, .. } | Step::Filter { expression }) = &node.step else {
            return Ok(None);
        };
        let expression = Expression::parse(expression)?;
        let is_combinatorial = |name| {
            self.lineage
                .definition(node.parent, name)
                .is_some_and(|define| self.combinatorial.contains(&define))
        };
        if expression.multiplies_items()
            || expression.names().any(|(name, _)| is_combinatorial(name))
        {
            self.combinatorial.insert(id);
        }
        Ok(Some(expression))
    }

    /// Records that what `name` means at `seen_from` is needed for the entries that reach `place`.
    fn note_use(&mut self, name: &str, seen_from: NodeId, place: NodeId) {
        let (lineage, place) = (&self.lineage, self.lineage.filter_of(place));
        let Some(define) = lineage.definition(seen_from, name) else {
            let home = self.stored_homes.entry(name.into()).or_insert(place);
            *home = lineage.common_filter(*home, place);
            return;
        };
        let homes = self.define_homes.entry(define).or_default();
        if !self.combinatorial.contains(&define) {
            *homes = vec![homes.first().map_or(place, |&home| lineage.common_filter(home, place))];
        } else if !homes.iter().any(|&home| lineage.leads_to(home, place)) {
            homes.retain(|&home| !lineage.leads_to(place, home));
            homes.push(place);
        }
    }
}
