//! Books the steps of an analysis, and checks each against the first file as it comes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use skirret_column::did_you_mean;
use skirret_expr::{Compiler, Scope, Type, is_constant_name};
use skirret_scan::Table;

use crate::bind::{check_type, not_a_condition};
use crate::flow::{ColumnId, Cut, Flow, Recipe};
use crate::lower::{self, Lowered};
use crate::plan::{Node, PLAN_VERSION};
use crate::type_names;
use crate::view::{Source, View};
use crate::{Action, ActionKind, Dataset, Error, Histogram, NodeId, Plan, Result, Step, Variation};

pub struct Graph {
    /// Without actions: which of them run is decided later.
    plan: Plan,
    flow: Flow,
    dataset: Arc<Dataset>,
    first: View,
    /// Compiles everything for its type alone, and so ignores the filters.
    checker: Compiler,
    checked: BTreeMap<ColumnId, Lowered>,
}

fn invalid<T>(message: String) -> Result<T> {
    Err(Error::Invalid(message))
}

impl Graph {
    pub fn new(dataset: Arc<Dataset>, ignore_bounds: bool) -> Result<Self> {
        let (stored_types, nodes, actions) = Default::default();
        Ok(Self {
            plan: Plan { version: PLAN_VERSION, ignore_bounds, stored_types, nodes, actions },
            flow: Flow::new(),
            first: dataset.first_view()?,
            dataset,
            checker: Compiler::new(ignore_bounds),
            checked: BTreeMap::new(),
        })
    }

    pub fn add(&mut self, parent: NodeId, step: Step) -> Result<NodeId> {
        self.check_names(parent, &step)?;
        let first_new = self.flow.columns.len();
        // If the step fails below, nothing will ever descend from its node.
        let node = self.flow.push(parent, &step)?;
        self.plan.nodes.push(Node { parent, step: step.clone() });
        for id in (first_new..self.flow.columns.len()).map(ColumnId) {
            if !matches!(self.flow.columns[id.0].recipe, Recipe::Stored(_)) {
                self.check_column(parent, id)?;
            }
        }
        match (&step, self.flow.cut(self.flow.cut_at(node))) {
            (Step::Filter { .. }, Cut::Where(condition)) => self.check_condition(condition)?,
            (Step::Vary(variation), _) => self.check_variation(parent, variation)?,
            _ => {}
        }
        Ok(node)
    }

    fn check_names(&mut self, node: NodeId, step: &Step) -> Result<()> {
        match step {
            Step::Define { name, .. } | Step::Alias { name, .. } => {
                let is_identifier = name.starts_with(|first: char| !first.is_ascii_digit())
                    && name.chars().all(|char| char.is_ascii_alphanumeric() || char == '_');
                if !is_identifier {
                    return invalid(format!(
                        "cannot define \"{name}\": it is not a valid C++ name"
                    ));
                }
                if self.has_column(node, name) {
                    return invalid(format!(
                        "cannot define \"{name}\": that column already exists; Redefine replaces it"
                    ));
                }
                match step {
                    Step::Alias { target, .. } if !self.has_column(node, target) => {
                        Err(self.unknown(node, target))
                    }
                    _ => Ok(()),
                }
            }
            Step::Redefine { name, .. } if !self.has_column(node, name) => {
                Err(self.unknown(node, name))
            }
            Step::Redefine { name, .. }
                if self.flow.unaliased(node, name) != name || View::is_built_in(name) =>
            {
                invalid(format!("cannot redefine \"{name}\": it is an alias, or built in"))
            }
            Step::Default { name, .. } | Step::Availability { name, .. }
                if !self.has_column(node, name) =>
            {
                let ty = self.dataset.type_in_any_file(name)?;
                self.plan.stored_types.extend(ty.map(|ty| (name.clone(), ty)));
                let id = self.flow.column(node, name);
                self.checked.remove(&id);
                Ok(())
            }
            Step::Range { begin, end, stride } if *stride == 0 || end < begin => invalid(
                "a Range needs a stride above 0, and an end that is not before its begin".into(),
            ),
            Step::Vary(Variation { name, tags, columns, .. }) => {
                let is_distinct = |names: &[String]| {
                    !names.is_empty() && names.iter().collect::<BTreeSet<_>>().len() == names.len()
                };
                if self.variations(node).any(|known| known.name == *name) {
                    return invalid(format!("there is a variation \"{name}\" already"));
                }
                if !is_distinct(tags) || !is_distinct(columns) {
                    return invalid(format!(
                        "the variation \"{name}\" needs columns and tags, none of them twice"
                    ));
                }
                columns.iter().try_for_each(|column| self.column_type(node, column).map(drop))
            }
            _ => Ok(()),
        }
    }

    fn check_column(&mut self, node: NodeId, id: ColumnId) -> Result<()> {
        let column = self.flow.columns[id.0].clone();
        if let Recipe::Computed(expression) = &column.recipe {
            for ((name, span), &input) in expression.names().zip(&column.inputs) {
                match self.type_of(node, input, name) {
                    Err(cause) if !is_constant_name(name) => {
                        return Err(expression.error_at(span, cause).into());
                    }
                    _ => {}
                }
            }
        }
        column.inputs.iter().try_for_each(|&input| self.lower_if_stored(input))?;
        let inputs: Vec<_> = column.inputs.iter().map(|input| &self.checked[input]).collect();
        if let (
            Recipe::OrElse,
            [Lowered { value: Some(usual), .. }, Lowered { value: Some(default), .. }],
        ) = (&column.recipe, &inputs[..])
        {
            let ty = self.checker.type_of(usual);
            self.checker
                .converted_value(default, ty)
                .map_err(|cause| Error::Invalid(format!("the default: {cause}")))?;
        }
        let lowered =
            lower::derived(&mut self.checker, (&self.flow, &column), &inputs, Scope::ALL)?;
        self.checked.insert(id, lowered);
        Ok(())
    }

    fn lower_if_stored(&mut self, id: ColumnId) -> Result<()> {
        if let (Recipe::Stored(name), None) =
            (&self.flow.columns[id.0].recipe, self.checked.get(&id))
        {
            let source = self.first.source(name)?;
            let stored = (&**name, &source, self.plan.stored_types.get(name));
            let lowered = lower::stored(&mut self.checker, stored, Scope::ALL, &|_| Scope::ALL)?;
            if let (Source::Read(_), Some(value)) = (source, &lowered.value) {
                self.plan.stored_types.insert(name.clone(), self.checker.type_of(value));
            }
            self.checked.insert(id, lowered);
        }
        Ok(())
    }

    fn type_of(&mut self, node: NodeId, id: ColumnId, name: &str) -> Result<Type> {
        self.lower_if_stored(id)?;
        let value = self.checked[&id].value.as_ref();
        value.map(|value| self.checker.type_of(value)).ok_or_else(|| self.unknown(node, name))
    }

    fn unknown(&self, node: NodeId, name: &str) -> Error {
        // Looking for a near name is slow, and a constant's is not needed.
        let known = if is_constant_name(name) { Vec::new() } else { self.column_names(node) };
        let hint = did_you_mean(name, known.iter().map(String::as_str));
        Error::Invalid(format!("unknown column \"{name}\"{hint}"))
    }

    fn check_condition(&mut self, condition: ColumnId) -> Result<()> {
        match (self.type_of(NodeId::SOURCE, condition, "")?, &self.flow.columns[condition.0].recipe)
        {
            (found, Recipe::Computed(expression)) if !found.is_number() => {
                Err(not_a_condition(expression, found).into())
            }
            _ => Ok(()),
        }
    }

    fn check_variation(&mut self, node: NodeId, variation: &Variation) -> Result<()> {
        let vary = self.flow.varies.last().expect("it was just added");
        let (expression, options) = (Arc::clone(&vary.expression), vary.options);
        let found = self.type_of(node, options, "")?;
        for name in &variation.columns {
            let nominal = self.column_type(node, name)?;
            let wanted =
                Type { depth: nominal.depth + 1 + usize::from(variation.is_nested), ..nominal };
            if found != wanted {
                let message = format!(
                    "\"{name}\" is {nominal}, so its variations must be {wanted}, not {found}"
                );
                return Err(expression.error(message).into());
            }
        }
        Ok(())
    }

    /// Checks an action, and completes it with what the first file says.
    pub fn book(&mut self, mut action: Action) -> Result<Action> {
        for name in &action.columns {
            let ty = self.column_type(action.node, name)?;
            if let ActionKind::Take { wanted } = &mut action.kind {
                *wanted = Some(ty);
            }
            check_type(&action.kind, name, ty)?;
        }
        if let ActionKind::Histogram { axes, .. } = &action.kind {
            Histogram::validate(axes)?;
        }
        Ok(action)
    }

    pub fn plan(&self, actions: Vec<Action>) -> Plan {
        Plan { actions, ..self.plan.clone() }
    }

    pub fn column_type(&mut self, node: NodeId, name: &str) -> Result<Type> {
        let id = self.flow.column(node, name);
        self.type_of(node, id, name)
    }

    pub fn has_column(&self, node: NodeId, name: &str) -> bool {
        self.flow.definition(node, name).is_some() || self.first.has(name)
    }

    /// The stored and the defined columns that `node` sees, sorted.
    pub fn column_names(&self, node: NodeId) -> Vec<String> {
        let defined = self.flow.defined_names(node).into_iter().map(String::from);
        defined.chain(self.first.column_names()).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// The Defines and aliases on the way to `node`, in that order.
    pub fn defined_names(&self, node: NodeId) -> Vec<&str> {
        self.flow.defined_names(node)
    }

    pub fn is_alias(&self, node: NodeId, name: &str) -> bool {
        self.flow.unaliased(node, name) != name
    }

    pub fn is_in_main_table(&self, node: NodeId, name: &str) -> bool {
        self.flow.definition(node, name).is_none() && self.first.tables[0].column(name).is_some()
    }

    /// As ROOT's frame spells it, also for a stored column that ours cannot compute on.
    pub fn type_name(&mut self, node: NodeId, name: &str) -> Result<String> {
        let name = self.flow.unaliased(node, name).to_owned();
        let stored = self.first.find(&name).filter(|_| self.flow.definition(node, &name).is_none());
        match stored.and_then(|(idx, name)| {
            Some(&self.first.tables[idx]).zip(self.first.tables[idx].column(name))
        }) {
            Some((table, column)) => Ok(type_names::of_stored(table, column)),
            None => self.column_type(node, &name).map(type_names::of_computed),
        }
    }

    /// That of the first file, and those of its friends.
    pub fn first_tables(&self) -> &[Arc<Table>] {
        &self.first.tables
    }

    /// The Vary steps on the way to `node`.
    pub fn variations(&self, node: NodeId) -> impl Iterator<Item = &Variation> {
        let varies =
            self.flow.varies.iter().filter(move |vary| self.flow.leads_to(vary.node, node));
        varies.map(|vary| &vary.variation)
    }

    /// Those that change an action's result.
    pub fn variations_of(&mut self, action: &Action) -> Vec<&Variation> {
        let columns: Vec<_> =
            action.columns.iter().map(|name| self.flow.column(action.node, name)).collect();
        self.flow.variations_of(self.flow.cut_at(action.node), &columns)
    }
}
