//! Books the steps of an analysis, and checks each against the first file as it comes.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use skirret_column::{Layout, Type, did_you_mean};
use skirret_expr::{Expression, check_calls, is_constant_name};
use skirret_scan::{Role, Table};

use crate::bind::{Bindings, check_type, not_a_condition};
use crate::checker::Checker;
use crate::code::Linker;
use crate::flow::{ALL_ENTRIES, Access, Column, ColumnId, Cut, Flow, Recipe, SIZE_PREFIX};
use crate::formula::Route;
use crate::lower::Lowered;
use crate::outline::Outline;
use crate::plan::{Node, PLAN_VERSION};
use crate::tree_formula::{self, Translation, TreeNames};
use crate::type_names;
use crate::view::View;
use crate::{
    Action, ActionKind, Code, Dataset, Error, FriendTable, NodeId, Plan, Result, Step, Take,
    Variation,
};

pub struct Graph {
    /// Without actions: which of them run is decided later.
    plan: Plan,
    flow: Flow,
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
    pub fn new(dataset: Arc<Dataset>, linker: Arc<Linker>, ignore_bounds: bool) -> Result<Self> {
        let (stored_types, tree_aliases, members_read, nodes, actions) = Default::default();
        let first = dataset.first_view()?;
        dataset.reset_indices();
        Ok(Self {
            plan: Plan {
                version: PLAN_VERSION,
                ignore_bounds,
                stored_types,
                tree_aliases,
                members_read,
                nodes,
                actions,
            },
            flow: Flow::new(),
            first,
            dataset,
            linker,
            checker: Checker::new(),
            pending: BTreeSet::new(),
        })
    }

    pub fn add(&mut self, parent: NodeId, step: Step) -> Result<NodeId> {
        let step = self.with_tree_alias(parent, step)?;
        self.check_names(parent, &step)?;
        let first_new = self.flow.columns.len();
        // If the step fails below, nothing will ever descend from its node.
        let node = self.flow.push(parent, &step)?;
        self.plan.nodes.push(Node { parent, step: step.clone() });
        let mut pending = Vec::new();
        for id in (first_new..self.flow.columns.len()).map(ColumnId) {
            let is_named = match self.flow.columns[id.0].recipe {
                Recipe::Stored(_) => true,
                Recipe::Inside(_) => !matches!(step, Step::Unfold(_)),
                _ => false,
            };
            if !is_named && !self.check_column(parent, id)? {
                pending.push(id);
            }
        }
        match (&step, self.flow.cut(self.flow.cut_at(node))) {
            _ if !pending.is_empty() => self.pending.extend(pending),
            (Step::Filter { .. }, Cut::Where(condition)) => self.check_condition(condition)?,
            (Step::Vary(variation), _) => self.check_variation(parent, variation)?,
            _ => {}
        }
        Ok(node)
    }

    /// A default for a name that is an alias in the tree becomes the definition of that alias.
    fn with_tree_alias(&mut self, node: NodeId, step: Step) -> Result<Step> {
        let Step::Default { name, .. } = &step else { return Ok(step) };
        let formula = self.first.main.links().alias(name).filter(|_| !self.has_column(node, name));
        let Some((formula, text)) = formula.zip(self.first.translated_alias(name)) else {
            return Ok(step);
        };
        let expression = Expression::parse(&text)?;
        if let Some((own, _)) =
            expression.names().find(|(own, _)| self.flow.definition(node, own).is_some())
        {
            return invalid(format!(
                "the tree's alias \"{name}\" needs the stored \"{own}\", which is redefined"
            ));
        }
        self.plan.tree_aliases.insert(name.clone(), formula.into());
        Ok(Step::Define { name: name.clone(), expression: Code::BuiltIn(text) })
    }

    /// The steps that compute `TTreeFormula`s of the tree `tree_name`, which has these `aliases`.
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

    /// Has a step compiled now. If that fails, it is not tried again with others.
    pub fn compile(&mut self, node: NodeId) -> Result<()> {
        let is_own =
            |id: &ColumnId| self.flow.formula(*id).is_some_and(|formula| formula.node == node);
        let own: Vec<_> = self.pending.iter().copied().filter(is_own).collect();
        self.settle(own.clone()).inspect_err(|_| self.pending.retain(|id| !own.contains(id)))
    }

    /// Types these columns, and any others that can be compiled with them.
    fn settle(&mut self, mut to_visit: Vec<ColumnId>) -> Result<()> {
        let mut wanted = BTreeSet::new();
        while let Some(id) = to_visit.pop() {
            if self.pending.contains(&id) && wanted.insert(id) {
                to_visit.extend(&self.flow.columns[id.0].inputs);
            }
        }
        if wanted.is_empty() {
            return Ok(());
        }
        let [wanted, others] =
            [&wanted, &self.pending].map(|ids| Vec::from_iter(ids.iter().copied()));
        let outcome = self.checker.settle(&self.flow, &self.linker, &wanted, &others);
        self.pending.retain(|id| !self.checker.checked.contains_key(id));
        outcome
    }

    /// Whether it is an object, or may turn out to be one.
    pub fn may_be_object(&mut self, node: NodeId, name: &str) -> bool {
        let id = self.flow.column(node, name);
        self.pending.contains(&id) || self.checker.is_object(id)
    }

    /// Whether it is known to hold records.
    pub(crate) fn holds_records(&mut self, node: NodeId, name: &str) -> bool {
        self.type_so_far(node, name).is_ok_and(|ty| ty.is_some_and(|ty| ty.holds_records()))
    }

    /// Also one that only a later file has, if a step has asked for it.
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

    /// Says whether its type is known now.
    fn check_column(&mut self, node: NodeId, id: ColumnId) -> Result<bool> {
        let column = self.flow.columns[id.0].clone();
        if let Recipe::Computed(formula) = &column.recipe
            && formula.node.0 == self.plan.nodes.len()
        {
            for name in formula.names.iter().filter(|name| !is_constant_name(name)) {
                self.type_so_far(node, name).map_err(|cause| formula.error_at(name, cause))?;
            }
        }
        column.inputs.iter().try_for_each(|&input| self.lower_if_named(node, input))?;
        if let (Recipe::OrElse, &[usual, default]) = (&column.recipe, &column.inputs[..])
            && let Some(ty) = self.checker.type_of(usual)
            && let Some(Lowered { value: Some(default), .. }) = self.checker.checked.get(&default)
        {
            let converted = self.checker.compiler.converted_value(default, &ty);
            converted.map_err(|cause| Error::Invalid(format!("the default: {cause}")))?;
        }
        let is_known = self.checker.check(&self.flow, &self.linker, id)?;
        if let (false, Some(Route::BuiltIn(expression))) =
            (is_known, self.flow.formula(id).map(|own| &own.route))
        {
            check_calls(expression)?;
        }
        Ok(is_known)
    }

    /// Types a column that no step has made, but that comes to be by being named.
    fn lower_if_named(&mut self, node: NodeId, id: ColumnId) -> Result<()> {
        if self.checker.checked.contains_key(&id) {
            return Ok(());
        }
        let column = self.flow.columns[id.0].clone();
        match (&column.recipe, &column.inputs[..]) {
            (Recipe::Stored(name), _) => {
                let origin = self.first.origin(name)?;
                self.checker.check_stored(id, (name, &origin, self.plan.stored_types.get(name)))?;
                if let (Some(_), Some(ty)) = (origin.layout(), self.checker.type_of(id)) {
                    self.plan.stored_types.insert(name.clone(), ty);
                }
            }
            (Recipe::Inside(access), &[stored, whole]) => {
                self.lower_if_named(node, stored)?;
                self.lower_if_named(node, whole)?;
                let is_column = self.checker.checked[&stored].is_column();
                if is_column || matches!(access, Access::Size) {
                    self.settle(vec![whole])?;
                }
                // Only C++ can look into its own objects.
                let is_known =
                    self.checker.checked.contains_key(&whole) && !self.checker.is_object(whole);
                if let (false, Recipe::Stored(name)) =
                    (is_known || is_column, &self.flow.columns[stored.0].recipe)
                {
                    return Err(self.unknown(node, name));
                }
                self.checker.check(&self.flow, &self.linker, id)?;
            }
            _ => {}
        }
        Ok(())
    }

    /// Nothing if that would take compiling.
    fn type_so_far(&mut self, node: NodeId, name: &str) -> Result<Option<Type>> {
        let id = self.flow.column(node, name);
        self.lower_if_named(node, id)?;
        if self.checker.is_unknown(id) {
            Err(self.unknown(node, name))
        } else {
            Ok(self.checker.type_of(id))
        }
    }

    pub(crate) fn unknown(&self, node: NodeId, name: &str) -> Error {
        if let Err(explained) = self.first.check_absent(name) {
            return explained;
        }
        Error::Invalid(format!("unknown column \"{name}\"{}", self.near_column_hint(node, name)))
    }

    /// Suggests a column whose name is near `name`. It is empty if there is none.
    pub(crate) fn near_column_hint(&self, node: NodeId, name: &str) -> String {
        // Looking for a near name is slow, and a constant's is not needed.
        let known = if is_constant_name(name) { Vec::new() } else { self.column_names(node) };
        did_you_mean(name, known.iter().map(String::as_str))
    }

    fn check_condition(&self, condition: ColumnId) -> Result<()> {
        match (self.checker.type_of(condition), self.flow.formula(condition)) {
            (Some(found), Some(formula)) if !found.is_number() => {
                Err(not_a_condition(formula, &found))
            }
            _ => Ok(()),
        }
    }

    fn check_variation(&mut self, node: NodeId, variation: &Variation) -> Result<()> {
        let options = self.flow.varies.last().expect("it was just added").options;
        let found = self.checker.type_of(options).expect("it is not pending");
        for name in &variation.columns {
            let nominal = self.column_type(node, name)?;
            let wanted = nominal.clone().in_lists(1 + usize::from(variation.is_nested));
            if found != wanted {
                let message = format!(
                    "\"{name}\" is {nominal}, so its variations must be {wanted}, not {found}"
                );
                return Err(self.flow.formula(options).expect("it is computed").error(message));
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

    /// Checks the actions, and completes them with what the first file says.
    pub fn plan(&mut self, mut actions: Vec<Action>) -> Result<Plan> {
        if self.flow.columns.iter().any(|column| column.follows_call) {
            let conditions: BTreeSet<_> =
                actions.iter().flat_map(|action| self.flow.conditions_at(action.node)).collect();
            let used = actions.iter().flat_map(|action| self.flow.columns_of(action));
            let used = used.chain(conditions.iter().copied()).collect();
            self.settle(used)?;
            conditions.into_iter().try_for_each(|condition| self.check_condition(condition))?;
        }
        for action in &mut actions {
            if action.variation.is_none() {
                self.check(action)?;
            }
            if action.kind.get::<Take>().is_some() {
                let wanted = self.column_type(action.node, &action.columns[0])?;
                check_type(&action.kind, &action.columns[0], &wanted)?;
                action.kind = ActionKind::new(Take { wanted: Some(wanted), is_stored: false });
            }
        }
        let mut plan = Plan { actions, ..self.plan.clone() };
        let takes_sizes = |column: &Column| matches!(column.recipe, Recipe::Inside(Access::Size));
        if plan.stored_types.values().any(Type::holds_records)
            || self.flow.columns.iter().any(takes_sizes)
        {
            // Any trouble with the first file shows in the run, which may skip it.
            let bindings = Bindings::new(Outline::new(plan.clone())?);
            plan.members_read =
                bindings.members_read(&self.first, &self.linker).unwrap_or_default();
        }
        Ok(plan)
    }

    pub fn column_type(&mut self, node: NodeId, name: &str) -> Result<Type> {
        let id = self.flow.column(node, name);
        self.settle(vec![id])?;
        self.type_so_far(node, name)?.ok_or_else(|| self.unknown(node, name))
    }

    pub fn has_column(&self, node: NodeId, name: &str) -> bool {
        let has = |name| {
            let is_stored = match self.flow.owner(node, name) {
                Some(_) => self.first.stored(name).is_some(),
                None => self.first.has(name),
            };
            is_stored || self.flow.definition(node, name).is_some()
        };
        has(name) || name.strip_prefix(SIZE_PREFIX).is_some_and(has)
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

    /// The column that `name` is an alias for, or else itself.
    pub fn unaliased<'a>(&'a self, node: NodeId, name: &'a str) -> &'a str {
        self.flow.unaliased(node, name)
    }

    /// Whether it is a column of the main table that every entry has a value of.
    pub fn is_in_main_table(&self, node: NodeId, name: &str) -> bool {
        self.flow.definition(node, name).is_none()
            && self.first.main.column(name).is_some()
            && !self.first.is_sparse(name)
    }

    /// Whether a `Snapshot` can take it from the main table as one array. A split object has none.
    pub fn is_copied(&self, node: NodeId, name: &str) -> bool {
        let is_split = |column: &skirret_scan::Column| {
            column.split_object.is_some() && column.role == Role::Group
        };
        self.is_in_main_table(node, name) && !self.first.main.column(name).is_some_and(is_split)
    }

    /// False for a stored column of which a frame has only some members.
    pub fn is_whole(&self, node: NodeId, name: &str) -> bool {
        let name = self.flow.unaliased(node, name);
        let stored = self.first.stored(name).filter(|_| self.flow.definition(node, name).is_none());
        stored.is_none_or(|(_, column)| {
            column.layout.is_ok()
                && column.object().and_then(Layout::computable).as_ref() == column.object()
        })
    }

    /// As ROOT's frame spells it, also for a stored column that ours cannot compute on.
    pub fn type_name(&mut self, node: NodeId, name: &str) -> Result<String> {
        let name = self.flow.unaliased(node, name).to_owned();
        let stored =
            self.first.stored(&name).filter(|_| self.flow.definition(node, &name).is_none());
        match stored {
            Some((table, column)) => Ok(type_names::of_stored(table, column)),
            None => {
                let (ty, id) = (self.column_type(node, &name)?, self.flow.column(node, &name));
                let own = self.checker.checked[&id].callee.as_ref().map(|callee| &callee.type_name);
                Ok(own
                    .filter(|name| !name.is_empty())
                    .cloned()
                    .unwrap_or_else(|| type_names::of_computed(&ty)))
            }
        }
    }

    /// Its place in the chain, after any bad ones that are skipped.
    pub fn first_file(&self) -> usize {
        self.first.file_idx
    }

    pub fn first_table(&self) -> &Arc<Table> {
        &self.first.main
    }

    /// Those of the first file, in the order in which a column is looked for.
    pub fn friends(&self) -> &[FriendTable] {
        &self.first.friends
    }

    /// The Vary steps on the way to `node`.
    pub fn variations(&self, node: NodeId) -> impl Iterator<Item = &Variation> {
        let varies =
            self.flow.varies.iter().filter(move |vary| self.flow.leads_to(vary.node, node));
        varies.map(|vary| &vary.variation)
    }

    /// Whether users' own code decides which entries reach `node`, or computes one of `names`.
    pub fn follows_call(&mut self, node: NodeId, names: &[String]) -> bool {
        let columns: Vec<_> = names.iter().map(|name| self.flow.column(node, name)).collect();
        let mut used = columns.into_iter().chain(self.flow.conditions_at(node));
        used.any(|id| self.flow.columns[id.0].follows_call)
    }

    /// Those that change a column's values, whatever they do to the filters.
    pub fn variations_of_column(&mut self, node: NodeId, name: &str) -> Vec<&Variation> {
        let column = self.flow.column(node, name);
        self.flow.variations_of(ALL_ENTRIES, &[column])
    }

    /// Those that change an action's result.
    pub fn variations_of(&mut self, action: &Action) -> Vec<&Variation> {
        let columns: Vec<_> =
            action.columns.iter().map(|name| self.flow.column(action.node, name)).collect();
        self.flow.variations_of(self.flow.cut_at(action.node), &columns)
    }
}
