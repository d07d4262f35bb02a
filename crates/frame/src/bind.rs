//! Turns a plan into a program, once for each distinct schema.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, PoisonError};

use skirret_column::{Layout, PartId};
use skirret_expr::{Compiler, Expression, Program, Scope, Type, Value, is_constant_name};
use skirret_scan::Table;

use crate::outline::Outline;
use crate::plan::Step;
use crate::{Action, ActionKind, Error, NodeId, Result};

/// A program, and which action each of its outputs feeds.
pub(crate) struct Bound {
    pub program: Program,
    pub action_idx_by_output: Vec<usize>,
}

/// The layouts of the stored columns that a plan uses.
type Schema = BTreeMap<String, Layout>;

pub(crate) struct Bindings<'a> {
    pub outline: Outline<'a>,
    by_schema: Mutex<HashMap<Schema, Arc<Bound>>>,
}

impl<'a> Bindings<'a> {
    pub(crate) fn new(outline: Outline<'a>) -> Self {
        Self { outline, by_schema: Mutex::default() }
    }

    pub(crate) fn for_table(&self, table: &Table) -> Result<Arc<Bound>> {
        let mut schema = Schema::new();
        for name in self.outline.stored_homes.keys() {
            if table.column(name).is_some() || !is_constant_name(name) {
                schema.insert(name.clone(), table.numeric_layout(name)?.clone());
            }
        }
        let mut by_schema = self.by_schema.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(bound) = by_schema.get(&schema) {
            return Ok(Arc::clone(bound));
        }
        let bound = Binder::bind(&self.outline, &schema).map_err(|error| match error {
            Error::Expression(cause) => Error::Schema { file: table.file_name().into(), cause },
            other => Error::Invalid(format!("{}: {other}", table.file_name())),
        })?;
        Ok(Arc::clone(by_schema.entry(schema).or_insert(Arc::new(bound))))
    }
}

pub(crate) fn not_a_condition(expression: &Expression, found: Type) -> skirret_expr::Error {
    expression.error(format_args!(
        "a filter needs a single truth value, not {found}; try Any, All or Sum"
    ))
}

/// What is computed for the survivors of one filter.
#[derive(Default)]
struct Household<'a> {
    stored: Vec<(&'a str, &'a Layout)>,
    defines: Vec<NodeId>,
    action_idxs: Vec<usize>,
}

#[derive(Default)]
struct Columns<'a> {
    stored: HashMap<&'a str, Value>,
    /// Each value with its home.
    defined: BTreeMap<NodeId, Vec<(NodeId, Value)>>,
}

impl Columns<'_> {
    fn get(
        &self,
        outline: &Outline,
        seen_from: NodeId,
        place: NodeId,
        name: &str,
    ) -> Option<&Value> {
        match outline.lineage.definition(seen_from, name) {
            Some(define) => {
                let mut values = self.defined.get(&define)?.iter();
                values
                    .rfind(|(home, _)| outline.lineage.leads_to(*home, place))
                    .map(|(_, value)| value)
            }
            None => self.stored.get(name),
        }
    }
}

struct Binder<'a> {
    outline: &'a Outline<'a>,
    compiler: Compiler,
    scopes: BTreeMap<NodeId, Scope>,
    columns: Columns<'a>,
}

impl<'a> Binder<'a> {
    fn bind(outline: &'a Outline, schema: &'a Schema) -> Result<Bound> {
        let compiler = Compiler::new(outline.plan.ignore_bounds);
        let mut binder =
            Self { outline, compiler, scopes: BTreeMap::new(), columns: Columns::default() };
        let offsets_homes = offsets_homes(outline, schema);
        let mut action_idx_by_output = Vec::new();
        // In this order a filter comes after those before it, and after the columns that it uses.
        for (filter, household) in households(outline, schema) {
            let scope = binder.enter(filter)?;
            for (name, layout) in household.stored {
                let offsets_scope = |part| binder.scopes[&offsets_homes[&part]];
                let value = binder.compiler.column(layout, scope, &offsets_scope);
                binder.columns.stored.insert(name, value);
            }
            for define in household.defines {
                let value = binder.evaluate(define, filter)?;
                binder.columns.defined.entry(define).or_default().push((filter, value));
            }
            for action_idx in household.action_idxs {
                binder.feed(&outline.plan.actions[action_idx], scope)?;
                action_idx_by_output.push(action_idx);
            }
        }
        Ok(Bound { program: binder.compiler.finish(), action_idx_by_output })
    }

    /// The expression of `node`, for the survivors of the filter `place`.
    fn evaluate(&mut self, node: NodeId, place: NodeId) -> Result<Value> {
        let seen_from = self.outline.plan.nodes[node.0].parent;
        let named = |name: &str| self.columns.get(self.outline, seen_from, place, name);
        Ok(self.compiler.expression(
            &self.outline.expressions[&node],
            self.scopes[&place],
            &named,
        )?)
    }

    fn enter(&mut self, filter: NodeId) -> Result<Scope> {
        let mut scope = Scope::ALL;
        if let Some(expression) = self.outline.expressions.get(&filter) {
            let previous = self.outline.lineage.filter_of(self.outline.plan.nodes[filter.0].parent);
            let condition = self.evaluate(filter, previous)?;
            let survivors = self.compiler.filter(&condition, "a filter".into());
            scope = survivors
                .ok_or_else(|| not_a_condition(expression, self.compiler.type_of(&condition)))?;
        }
        self.scopes.insert(filter, scope);
        Ok(scope)
    }

    fn feed(&mut self, action: &Action, scope: Scope) -> Result<()> {
        if action.kind == ActionKind::Entries {
            self.compiler.output_entries(scope);
            return Ok(());
        }
        let names = action.kind.columns();
        let value_of = |name: &&str| {
            let value = self.columns.get(self.outline, action.node, action.node, name);
            value.ok_or_else(|| Error::Invalid(format!("unknown column \"{name}\"")))
        };
        let values: Vec<&Value> = names.iter().map(value_of).collect::<Result<_>>()?;
        let label = names.join(" weighted by ");
        let ActionKind::Take { wanted, .. } = action.kind else {
            self.compiler.output_flat(&values, scope, &label);
            return Ok(());
        };
        let found = self.compiler.type_of(values[0]);
        if let Some((dtype, depth)) = wanted.filter(|(_, depth)| *depth != found.depth) {
            let wanted = Type { dtype, depth };
            return Err(Error::Invalid(format!(
                "\"{label}\" is {found} here, but {wanted} in the first file"
            )));
        }
        self.compiler.output_nested(values[0], scope, &label);
        Ok(())
    }
}

fn households<'a>(outline: &Outline, schema: &'a Schema) -> BTreeMap<NodeId, Household<'a>> {
    let is_filter = |node: &NodeId| matches!(outline.plan.nodes[node.0].step, Step::Filter { .. });
    let filters = outline.expressions.keys().copied().filter(is_filter).chain([NodeId::SOURCE]);
    let mut households: BTreeMap<_, _> =
        filters.map(|filter| (filter, Household::default())).collect();
    for (name, layout) in schema {
        households.entry(outline.stored_homes[name]).or_default().stored.push((name, layout));
    }
    for (&define, homes) in &outline.define_homes {
        homes.iter().for_each(|&home| households.entry(home).or_default().defines.push(define));
    }
    for (action_idx, action) in outline.plan.actions.iter().enumerate() {
        households
            .entry(outline.lineage.filter_of(action.node))
            .or_default()
            .action_idxs
            .push(action_idx);
    }
    households
}

/// Offsets are at home where all the columns that share them are.
fn offsets_homes(outline: &Outline, schema: &Schema) -> HashMap<PartId, NodeId> {
    let mut homes = HashMap::new();
    for (name, mut layout) in schema {
        let place = outline.stored_homes[name];
        while let Layout::List { offsets, items, .. } = layout {
            let home = homes.entry(*offsets).or_insert(place);
            *home = outline.lineage.common_filter(*home, place);
            layout = items;
        }
    }
    homes
}
