//! Books the steps of an analysis, and checks each against the first file as it comes.

use std::collections::HashMap;
use std::sync::Arc;

use skirret_column::did_you_mean;
use skirret_expr::{Compiler, Expression, Scope, Type, Value, is_constant_name};
use skirret_scan::Table;

use crate::bind::not_a_condition;
use crate::lineage::Lineage;
use crate::plan::{Node, PLAN_VERSION, Step};
use crate::{Action, ActionKind, Axis, Binning, Error, NodeId, Plan, Result};

pub struct Graph {
    /// Without actions: which of them run is decided later.
    plan: Plan,
    lineage: Lineage,
    first_table: Arc<Table>,
    /// Compiles everything for its type alone, and so ignores the filters.
    checker: Compiler,
    defined: HashMap<usize, Value>,
}

impl Graph {
    pub fn new(table_name: String, first_table: Arc<Table>, ignore_bounds: bool) -> Self {
        let (nodes, actions) = (Vec::new(), Vec::new());
        let mut graph = Self {
            plan: Plan { version: PLAN_VERSION, table: table_name, ignore_bounds, nodes, actions },
            lineage: Lineage::default(),
            first_table,
            checker: Compiler::new(ignore_bounds),
            defined: HashMap::new(),
        };
        graph.push(NodeId::SOURCE, Step::Source);
        graph
    }

    pub fn define(&mut self, parent: NodeId, name: &str, expression: &str) -> Result<NodeId> {
        let is_identifier = name.starts_with(|first: char| !first.is_ascii_digit())
            && name.chars().all(|char| char.is_ascii_alphanumeric() || char == '_');
        if !is_identifier {
            return Err(Error::Invalid(format!(
                "cannot define \"{name}\": it is not a valid C++ name"
            )));
        }
        if self.lineage.definition(parent, name).is_some()
            || self.first_table.column(name).is_some()
        {
            return Err(Error::Invalid(format!(
                "cannot define \"{name}\": that column already exists"
            )));
        }
        let value = self.check(parent, &Expression::parse(expression)?)?;
        let id =
            self.push(parent, Step::Define { name: name.into(), expression: expression.into() });
        self.defined.insert(id.0, value);
        Ok(id)
    }

    pub fn filter(&mut self, parent: NodeId, expression: &str) -> Result<NodeId> {
        let parsed = Expression::parse(expression)?;
        let condition = self.check(parent, &parsed)?;
        match self.checker.type_of(&condition) {
            Type { depth: 0, .. } => {
                Ok(self.push(parent, Step::Filter { expression: expression.into() }))
            }
            list => Err(not_a_condition(&parsed, list).into()),
        }
    }

    /// Checks an action, and completes it with what the first file says.
    pub fn book(&mut self, mut action: Action) -> Result<Action> {
        let node = action.node;
        let type_of = |name| self.column_type(node, name);
        let types: Vec<Type> =
            action.kind.columns().into_iter().map(type_of).collect::<Result<_>>()?;
        match &mut action.kind {
            ActionKind::Take { wanted, .. } => *wanted = Some((types[0].dtype, types[0].depth)),
            ActionKind::Histogram { binning: Binning::Fixed(axis), .. } => axis.validate()?,
            ActionKind::Histogram { binning: Binning::Automatic { bins }, .. } => {
                Axis::covering(*bins, None).validate()?
            }
            _ => {}
        }
        Ok(action)
    }

    pub fn plan(&self, actions: Vec<Action>) -> Plan {
        Plan { actions, ..self.plan.clone() }
    }

    /// The stored and the defined columns that `node` sees, sorted.
    pub fn column_names(&self, node: NodeId) -> Vec<&str> {
        let stored =
            self.first_table.columns().iter().filter(|column| !column.is_only_its_members());
        let stored = stored.map(|column| column.name.as_str());
        let mut names: Vec<&str> = stored.chain(self.lineage.defined_names(node)).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    pub fn first_table(&self) -> &Arc<Table> {
        &self.first_table
    }

    /// The columns that were defined on the way to `node`, in that order, with their types.
    pub fn defined_columns(&self, node: NodeId) -> Vec<(&str, Type)> {
        let definition = |name| Some((self.lineage.definition(node, name)?, name));
        let mut defines: Vec<_> = self.lineage.defined_names(node).filter_map(definition).collect();
        defines.sort_unstable();
        defines
            .into_iter()
            .map(|(id, name)| (name, self.checker.type_of(&self.defined[&id.0])))
            .collect()
    }

    fn push(&mut self, parent: NodeId, step: Step) -> NodeId {
        let node = Node { parent, step };
        let id = self.lineage.push(&node);
        self.plan.nodes.push(node);
        id
    }

    fn check(&mut self, node: NodeId, expression: &Expression) -> Result<Value> {
        let mut values = HashMap::new();
        for (name, span) in expression.names() {
            match self.column(node, name) {
                Ok(value) => drop(values.insert(name, value)),
                Err(_) if is_constant_name(name) => {}
                Err(cause) => return Err(expression.error_at(span, cause).into()),
            }
        }
        Ok(self.checker.expression(expression, Scope::ALL, &|name| values.get(name))?)
    }

    fn column_type(&mut self, node: NodeId, name: &str) -> Result<Type> {
        let value = self.column(node, name)?;
        Ok(self.checker.type_of(&value))
    }

    fn column(&mut self, node: NodeId, name: &str) -> Result<Value> {
        if let Some(define) = self.lineage.definition(node, name) {
            return Ok(self.defined[&define.0].clone());
        }
        if self.first_table.column(name).is_none() {
            // Looking for a near name is slow, and a constant's is not needed.
            let known = if is_constant_name(name) { Vec::new() } else { self.column_names(node) };
            return Err(Error::Invalid(format!(
                "unknown column \"{name}\"{}",
                did_you_mean(name, known)
            )));
        }
        let layout = self.first_table.numeric_layout(name)?;
        Ok(self.checker.column(layout, Scope::ALL, &|_| Scope::ALL))
    }
}
