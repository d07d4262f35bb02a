//! Books the steps of an analysis, and checks each against the first file as it comes.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use skirret_column::{Layout, Type, did_you_mean};
use skirret_expr::{Expression, check_calls, is_constant_name};
use skirret_scan::{Role, Table};

use crate::bind::{Bindings, check_type, not_a_condition};
use crate::checker::Checker;
use crate::code::Linker;
use crate::formula::Route;
use crate::lower::Lowered;
use crate::physical::PhysicalPlan;
use crate::plan::{Node, PLAN_VERSION};
use crate::resolved::{
    ALL_ENTRIES, Access, Column, ColumnId, Cut, Operation, ResolvedPlan, SIZE_PREFIX,
};
use crate::tree_formula::{self, Translation, TreeNames};
use crate::type_names;
use crate::view::View;
use crate::{
    Action, ActionKind, Code, Dataset, Error, FriendTable, NodeId, Plan, Result, Step, Take,
    Variation,
};

/// The steps of an analysis as they are booked, from which a [`Plan`] is made.
pub struct Graph {
    /// The steps so far. It has no actions: which of them run is decided later.
    plan: Plan,
    resolved: ResolvedPlan,
    dataset: Arc<Dataset>,
    first: View,
    linker: Arc<Linker>,
    checker: Checker,
    /// The columns whose types wait for C++ to be compiled, which is put off to do it only once.
    pending: BTreeSet<ColumnId>,
}

fn invalid<T>(message: String) -> Result<T> {
    Err(Error::Invalid(message))
}

impl Graph {
    /// Opens the first file, against which the steps are checked.
    pub fn new(dataset: Arc<Dataset>, linker: Arc<Linker>, ignore_bounds: bool) -> Result<Self> {
        let first = dataset.first_view()?;
        dataset.reset_indices();
        Ok(Self {
            plan: Plan {
                version: PLAN_VERSION,
                ignore_bounds,
                stored_types: BTreeMap::new(),
                tree_aliases: BTreeMap::new(),
                members_read: BTreeMap::new(),
                nodes: Vec::new(),
                actions: Vec::new(),
            },
            resolved: ResolvedPlan::new(),
            first,
            dataset,
            linker,
            checker: Checker::new(),
            pending: BTreeSet::new(),
        })
    }

    /// Books a step after `parent`, and checks it as far as that needs no C++ compiler.
    pub fn add(&mut self, parent: NodeId, step: Step) -> Result<NodeId> {
        let step = self.with_tree_alias(parent, step)?;
        self.check_names(parent, &step)?;
        let first_new = self.resolved.columns.len();
        // If the step fails below, nothing will ever descend from its node.
        let node = self.resolved.push(parent, &step)?;
        self.plan.nodes.push(Node { parent, step: step.clone() });
        let mut pending = Vec::new();
        for id in (first_new..self.resolved.columns.len()).map(ColumnId) {
            let is_named = match self.resolved.columns[id.0].operation {
                Operation::Stored(_) => true,
                Operation::Access(_) => !matches!(step, Step::Unfold(_)),
                _ => false,
            };
            if !is_named && !self.check_column(parent, id)? {
                pending.push(id);
            }
        }
        match (&step, self.resolved.cut(self.resolved.cut_at(node))) {
            _ if !pending.is_empty() => self.pending.extend(pending),
            (Step::Filter { .. }, Cut::Where(condition)) => self.check_condition(condition)?,
            (Step::Vary(variation), _) => self.check_variation(parent, variation)?,
            _ => {}
        }
        Ok(node)
    }

    /// Turns a default for one of the TTree's aliases into the definition of that alias.
    fn with_tree_alias(&mut self, node: NodeId, step: Step) -> Result<Step> {
        let Step::Default { name, .. } = &step else { return Ok(step) };
        let formula = self.first.main.links().alias(name).filter(|_| !self.has_column(node, name));
        let Some((formula, text)) = formula.zip(self.first.translated_alias(name)) else {
            return Ok(step);
        };
        let expression = Expression::parse(&text)?;
        if let Some((input, _)) =
            expression.names().find(|(input, _)| self.resolved.definition(node, input).is_some())
        {
            return invalid(format!(
                "the tree's alias \"{name}\" needs the stored \"{input}\", which is redefined"
            ));
        }
        self.plan.tree_aliases.insert(name.clone(), formula.into());
        Ok(Step::Define { name: name.clone(), expression: Code::BuiltIn(text) })
    }

    /// Translates `TTreeFormula`s into steps, for the tree `tree_name` with these extra `aliases`.
    pub fn translate(
        &self,
        formulas: &[String],
        selection: Option<&str>,
        tree_name: &str,
        aliases: &HashMap<String, String>,
    ) -> Result<Translation> {
        let names = TreeNames { view: &self.first, tree_name, aliases };
        tree_formula::translate(formulas, selection, &names).map_err(Error::Invalid)
    }

    /// Compiles a step now. If that fails, the step is left out of later compilations.
    pub fn compile(&mut self, node: NodeId) -> Result<()> {
        let is_of_step =
            |id: &ColumnId| self.resolved.formula(*id).is_some_and(|formula| formula.node == node);
        let ids: Vec<_> = self.pending.iter().copied().filter(is_of_step).collect();
        self.infer_types(ids.clone()).inspect_err(|_| self.pending.retain(|id| !ids.contains(id)))
    }

    /// Types these columns, and any others that can be compiled with them.
    fn infer_types(&mut self, mut to_visit: Vec<ColumnId>) -> Result<()> {
        let mut required = BTreeSet::new();
        while let Some(id) = to_visit.pop() {
            if self.pending.contains(&id) && required.insert(id) {
                to_visit.extend(&self.resolved.columns[id.0].inputs);
            }
        }
        if required.is_empty() {
            return Ok(());
        }
        let required = Vec::from_iter(required);
        let others = Vec::from_iter(self.pending.iter().copied());
        let outcome = self.checker.infer_types(&self.resolved, &self.linker, &required, &others);
        self.pending.retain(|id| !self.checker.checked.contains_key(id));
        outcome
    }

    /// Whether a column is a C++ object, or may turn out to be one once it is compiled.
    pub fn may_be_object(&mut self, node: NodeId, name: &str) -> bool {
        let id = self.resolved.column(node, name);
        self.pending.contains(&id) || self.checker.is_object(id)
    }

    /// Whether a column is known to hold records.
    pub(crate) fn holds_records(&mut self, node: NodeId, name: &str) -> bool {
        self.type_so_far(node, name).is_ok_and(|ty| ty.is_some_and(|ty| ty.holds_records()))
    }

    /// Whether `name` is a column, counting those of later files that a step has asked for.
    pub(crate) fn is_column(&self, node: NodeId, name: &str) -> bool {
        self.has_column(node, name) || self.plan.stored_types.contains_key(name)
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
                if self.resolved.unaliased(node, name) != name || View::is_built_in(name) =>
            {
                invalid(format!("cannot redefine \"{name}\": it is an alias, or built in"))
            }
            Step::Default { name, .. } | Step::Availability { name, .. }
                if !self.has_column(node, name) =>
            {
                let ty = self.dataset.type_in_any_file(name)?;
                self.plan.stored_types.extend(ty.map(|ty| (name.clone(), ty)));
                let id = self.resolved.column(node, name);
                self.checker.checked.remove(&id);
                Ok(())
            }
            Step::Range { begin, end, stride } if *stride == 0 || end < begin => invalid(
                "a Range needs a stride above 0, and an end that is not before its begin".into(),
            ),
            Step::Vary(Variation { name, tags, columns, .. }) => {
                let is_distinct = |names: &[String]| {
                    !names.is_empty() && names.iter().collect::<BTreeSet<_>>().len() == names.len()
                };
                if !is_distinct(tags) || !is_distinct(columns) {
                    return invalid(format!(
                        "the variation \"{name}\" needs columns and tags, none of them twice"
                    ));
                }
                columns.iter().try_for_each(|column| self.type_so_far(node, column).map(drop))
            }
            _ => Ok(()),
        }
    }

    /// Checks a new column, and returns whether its type is known now.
    fn check_column(&mut self, node: NodeId, id: ColumnId) -> Result<bool> {
        let column = self.resolved.columns[id.0].clone();
        if let Operation::Computed(formula) = &column.operation
            && formula.node.0 == self.plan.nodes.len()
        {
            for name in formula.names.iter().filter(|name| !is_constant_name(name)) {
                self.type_so_far(node, name).map_err(|cause| formula.error_at(name, cause))?;
            }
        }
        column.inputs.iter().try_for_each(|&input| self.lower_if_named(node, input))?;
        if let (Operation::Coalesce, &[usual, default]) = (&column.operation, &column.inputs[..])
            && let Some(ty) = self.checker.type_of(usual)
            && let Some(Lowered { value: Some(default), .. }) = self.checker.checked.get(&default)
        {
            let converted = self.checker.compiler.converted_value(default, &ty);
            converted.map_err(|cause| Error::Invalid(format!("the default: {cause}")))?;
        }
        let is_known = self.checker.check(&self.resolved, &self.linker, id)?;
        if let (false, Some(Route::BuiltIn(expression))) =
            (is_known, self.resolved.formula(id).map(|formula| &formula.route))
        {
            check_calls(expression)?;
        }
        Ok(is_known)
    }

    /// Types a column that exists just by being named: a stored one, or a member.
    fn lower_if_named(&mut self, node: NodeId, id: ColumnId) -> Result<()> {
        if self.checker.checked.contains_key(&id) {
            return Ok(());
        }
        let column = self.resolved.columns[id.0].clone();
        match (&column.operation, &column.inputs[..]) {
            (Operation::Stored(name), _) => {
                let origin = self.first.origin(name)?;
                self.checker.check_stored(id, name, &origin, self.plan.stored_types.get(name))?;
                if let (Some(_), Some(ty)) = (origin.layout(), self.checker.type_of(id)) {
                    self.plan.stored_types.insert(name.clone(), ty);
                }
            }
            (Operation::Access(access), &[stored, whole]) => {
                self.lower_if_named(node, stored)?;
                self.lower_if_named(node, whole)?;
                let is_column = self.checker.checked[&stored].is_column();
                if is_column || matches!(access, Access::Size) {
                    self.infer_types(vec![whole])?;
                }
                // Only C++ can look into its own objects.
                let is_known =
                    self.checker.checked.contains_key(&whole) && !self.checker.is_object(whole);
                if let (false, Operation::Stored(name)) =
                    (is_known || is_column, &self.resolved.columns[stored.0].operation)
                {
                    return Err(self.unknown(node, name));
                }
                self.checker.check(&self.resolved, &self.linker, id)?;
            }
            _ => {}
        }
        Ok(())
    }

    /// Returns a column's type. None if that would take compiling C++.
    fn type_so_far(&mut self, node: NodeId, name: &str) -> Result<Option<Type>> {
        let id = self.resolved.column(node, name);
        self.lower_if_named(node, id)?;
        if self.checker.is_unknown(id) {
            Err(self.unknown(node, name))
        } else {
            Ok(self.checker.type_of(id))
        }
    }

    /// Makes the error for a name that is no column.
    pub(crate) fn unknown(&self, node: NodeId, name: &str) -> Error {
        if let Err(explained) = self.first.check_absent(name) {
            return explained;
        }
        Error::Invalid(format!("unknown column \"{name}\"{}", self.near_column_hint(node, name)))
    }

    /// Suggests a column whose name is near `name`. It is empty if there is none.
    pub(crate) fn near_column_hint(&self, node: NodeId, name: &str) -> String {
        // Looking for a near name is slow, and a constant's is not needed.
        let names = if is_constant_name(name) { Vec::new() } else { self.column_names(node) };
        did_you_mean(name, names.iter().map(String::as_str))
    }

    fn check_condition(&self, condition: ColumnId) -> Result<()> {
        match (self.checker.type_of(condition), self.resolved.formula(condition)) {
            (Some(actual), Some(formula)) if !actual.is_number() => {
                Err(not_a_condition(formula, &actual))
            }
            _ => Ok(()),
        }
    }

    fn check_variation(&mut self, node: NodeId, variation: &Variation) -> Result<()> {
        let options = self.resolved.varies.last().expect("it was just added").options;
        let actual = self.checker.type_of(options).expect("it is not pending");
        for name in &variation.columns {
            let nominal = self.column_type(node, name)?;
            let expected = nominal.clone().in_lists(1 + usize::from(variation.is_nested));
            if actual != expected {
                let message = format!(
                    "\"{name}\" is {nominal}, so its variations must be {expected}, not {actual}"
                );
                return Err(self.resolved.formula(options).expect("it is computed").error(message));
            }
        }
        Ok(())
    }

    /// Checks an action, as far as that takes no compiling.
    pub fn check(&mut self, action: &Action) -> Result<()> {
        for name in &action.columns {
            let ty = self.type_so_far(action.node, name)?;
            ty.map_or(Ok(()), |ty| check_type(&action.kind, name, &ty))?;
        }
        action.check()
    }

    /// Makes the plan of these actions. It checks them, and fills in types from the first file.
    pub fn plan(&mut self, mut actions: Vec<Action>) -> Result<Plan> {
        if self.resolved.columns.iter().any(|column| column.follows_call) {
            let conditions: BTreeSet<_> = actions
                .iter()
                .flat_map(|action| self.resolved.conditions_at(action.node))
                .collect();
            let used = actions.iter().flat_map(|action| self.resolved.columns_of(action));
            let used = used.chain(conditions.iter().copied()).collect();
            self.infer_types(used)?;
            conditions.into_iter().try_for_each(|condition| self.check_condition(condition))?;
        }
        for action in &mut actions {
            if action.variation.is_none() {
                self.check(action)?;
            }
            if action.kind.get::<Take>().is_some() {
                let ty = self.column_type(action.node, &action.columns[0])?;
                check_type(&action.kind, &action.columns[0], &ty)?;
                action.kind = ActionKind::new(Take { wanted: Some(ty), is_stored: false });
            }
        }
        let mut plan = Plan { actions, ..self.plan.clone() };
        let takes_sizes =
            |column: &Column| matches!(column.operation, Operation::Access(Access::Size));
        if plan.stored_types.values().any(Type::holds_records)
            || self.resolved.columns.iter().any(takes_sizes)
        {
            // Any trouble with the first file shows in the run, which may skip it.
            let bindings = Bindings::new(PhysicalPlan::new(plan.clone())?);
            plan.members_read =
                bindings.members_read(&self.first, &self.linker).unwrap_or_default();
        }
        Ok(plan)
    }

    /// Returns a column's type, compiling C++ if that is needed.
    pub fn column_type(&mut self, node: NodeId, name: &str) -> Result<Type> {
        let id = self.resolved.column(node, name);
        self.infer_types(vec![id])?;
        self.type_so_far(node, name)?.ok_or_else(|| self.unknown(node, name))
    }

    /// Whether `name` is defined at `node`, or stored in the first file or its friends.
    pub fn has_column(&self, node: NodeId, name: &str) -> bool {
        let has = |name| {
            let is_stored = match self.resolved.owner(node, name) {
                Some(_) => self.first.stored(name).is_some(),
                None => self.first.has(name),
            };
            is_stored || self.resolved.definition(node, name).is_some()
        };
        has(name) || name.strip_prefix(SIZE_PREFIX).is_some_and(has)
    }

    /// Returns the sorted names of the stored and defined columns that `node` sees.
    pub fn column_names(&self, node: NodeId) -> Vec<String> {
        let defined = self.resolved.defined_names(node).into_iter().map(String::from);
        defined.chain(self.first.column_names()).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// Returns the names of the Defines and aliases on the way to `node`, in that order.
    pub fn defined_names(&self, node: NodeId) -> Vec<&str> {
        self.resolved.defined_names(node)
    }

    /// Returns the column that `name` is an alias for, or else `name`.
    pub fn unaliased<'a>(&'a self, node: NodeId, name: &'a str) -> &'a str {
        self.resolved.unaliased(node, name)
    }

    /// Whether `name` is a stored column of the main table, with a value in every entry.
    pub fn is_in_main_table(&self, node: NodeId, name: &str) -> bool {
        self.resolved.definition(node, name).is_none()
            && self.first.main.column(name).is_some()
            && !self.first.is_sparse(name)
    }

    /// Whether a `Snapshot` can copy a column from the main table as one array.
    /// A split object has none.
    pub fn is_copied(&self, node: NodeId, name: &str) -> bool {
        let is_split = |column: &skirret_scan::Column| {
            column.split_object.is_some() && column.role == Role::Group
        };
        self.is_in_main_table(node, name) && !self.first.main.column(name).is_some_and(is_split)
    }

    /// Whether a frame sees all of a column.
    /// False for a stored one of which it has only some members.
    pub fn is_whole(&self, node: NodeId, name: &str) -> bool {
        let name = self.resolved.unaliased(node, name);
        let stored =
            self.first.stored(name).filter(|_| self.resolved.definition(node, name).is_none());
        stored.is_none_or(|(_, column)| {
            column.layout.is_ok()
                && column.object().and_then(Layout::computable).as_ref() == column.object()
        })
    }

    /// Returns a column's type as RDataFrame spells it, even if we cannot compute on it.
    pub fn type_name(&mut self, node: NodeId, name: &str) -> Result<String> {
        let name = self.resolved.unaliased(node, name).to_owned();
        let stored =
            self.first.stored(&name).filter(|_| self.resolved.definition(node, &name).is_none());
        match stored {
            Some((table, column)) => Ok(type_names::of_stored(table, column)),
            None => {
                let ty = self.column_type(node, &name)?;
                let id = self.resolved.column(node, &name);
                let cpp_name =
                    self.checker.checked[&id].callee.as_ref().map(|callee| &callee.type_name);
                Ok(cpp_name
                    .filter(|name| !name.is_empty())
                    .cloned()
                    .unwrap_or_else(|| type_names::of_computed(&ty)))
            }
        }
    }

    /// Returns the index of the file that steps are checked against: the first that is not skipped.
    pub fn first_file(&self) -> usize {
        self.first.file_idx
    }

    /// Returns the main table of that first file.
    pub fn first_table(&self) -> &Arc<Table> {
        &self.first.main
    }

    /// Returns the first file's friends, in the order in which a column is looked for.
    pub fn friends(&self) -> &[FriendTable] {
        &self.first.friends
    }

    /// Yields the Vary steps on the way to `node`.
    pub fn variations(&self, node: NodeId) -> impl Iterator<Item = &Variation> {
        let varies =
            self.resolved.varies.iter().filter(move |vary| self.resolved.leads_to(vary.node, node));
        varies.map(|vary| &vary.variation)
    }

    /// Whether users' own code decides which entries reach `node`, or computes one of `names`.
    pub fn follows_call(&mut self, node: NodeId, names: &[String]) -> bool {
        let columns: Vec<_> = names.iter().map(|name| self.resolved.column(node, name)).collect();
        let mut used = columns.into_iter().chain(self.resolved.conditions_at(node));
        used.any(|id| self.resolved.columns[id.0].follows_call)
    }

    /// Returns the variations that change a column's values, whatever they do to the filters.
    pub fn variations_of_column(&mut self, node: NodeId, name: &str) -> Vec<&Variation> {
        let column = self.resolved.column(node, name);
        self.resolved.variations_of(ALL_ENTRIES, &[column])
    }

    /// Returns the variations that change an action's result, through its columns or its filters.
    pub fn variations_of(&mut self, action: &Action) -> Vec<&Variation> {
        let columns: Vec<_> =
            action.columns.iter().map(|name| self.resolved.column(action.node, name)).collect();
        self.resolved.variations_of(self.resolved.cut_at(action.node), &columns)
    }
}
