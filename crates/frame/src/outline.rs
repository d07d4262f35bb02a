//! What a plan's actions need, and where to compute it. This much is the same for every schema.

use std::collections::BTreeMap;

use skirret_expr::Expression;

use crate::lineage::Lineage;
use crate::plan::{PLAN_VERSION, Step};
use crate::{Error, NodeId, Plan, Result};

/// Each column has a *home*: the last filter that all its users lie behind. It is computed there,
/// once, for that filter's survivors. A column without a user has no home and is never computed.
pub(crate) struct Outline<'a> {
    pub plan: &'a Plan,
    pub lineage: Lineage,
    /// The expressions of the Defines and Filters that are needed.
    pub expressions: BTreeMap<NodeId, Expression>,
    pub define_homes: BTreeMap<NodeId, NodeId>,
    /// For the names that no Define explains.
    pub stored_homes: BTreeMap<String, NodeId>,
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
        };
        plan.nodes.iter().for_each(|node| outline.lineage.push(node));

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
            let (text, place) = match (&node.step, outline.define_homes.get(&NodeId(idx))) {
                (Step::Filter { expression }, _) if leads_to_action[idx] => {
                    (expression, node.parent)
                }
                (Step::Define { expression, .. }, Some(&home)) => (expression, home),
                _ => continue,
            };
            let expression = Expression::parse(text)?;
            for (name, _) in expression.names() {
                outline.note_use(name, node.parent, place);
            }
            outline.expressions.insert(NodeId(idx), expression);
        }
        Ok(outline)
    }

    /// Records that what `name` means at `seen_from` is needed for the entries that reach `place`.
    fn note_use(&mut self, name: &str, seen_from: NodeId, place: NodeId) {
        let home = match self.lineage.definition(seen_from, name) {
            Some(define) => self.define_homes.entry(define).or_insert(place),
            None => self.stored_homes.entry(name.into()).or_insert(place),
        };
        *home = self.lineage.common_filter(*home, place);
    }
}
