//! Turns a plan into a program, once for each distinct schema.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::sync::{Arc, Mutex};

use skirret_column::{PartId, Type};
use skirret_expr::{Compiler, Flattened, Program, Scope, Value};

use crate::checker::Checker;
use crate::code::{CallSite, Callee, Linker};
use crate::flow::{ColumnId, Cut, CutId, Recipe};
use crate::formula::Formula;
use crate::lower::{self, Lowered};
use crate::outline::{Homes, Outline};
use crate::view::{Origin, View};
use crate::{Action, ActionKind, Error, Input, Result, lock};

/// Samples have programs of their own, and there may be thousands.
const MOST_KEPT: usize = 16;

/// A program, and which action each of its outputs feeds.
pub(crate) struct Bound {
    pub program: Program,
    pub action_idx_by_output: Vec<usize>,
    /// By their numbers.
    pub call_sites: Vec<CallSite>,
}

impl Bound {
    /// One of users' variables that calls for whole batches could leave other than ROOT's calls would.
    pub(crate) fn contested_state(&self, can_end_early: bool) -> Option<&String> {
        let mut seen = HashSet::new();
        self.call_sites
            .iter()
            .flat_map(|site| &site.callee.state)
            .find(|name| can_end_early || !seen.insert(*name))
    }
}

/// Where the stored columns that a plan uses come from.
type Schema = BTreeMap<ColumnId, Origin>;

pub(crate) struct Bindings<'a> {
    pub outline: Outline,
    linker: &'a Linker,
    recent: Mutex<VecDeque<(Schema, Arc<Bound>)>>,
}

impl<'a> Bindings<'a> {
    pub(crate) fn new(outline: Outline, linker: &'a Linker) -> Self {
        Self { outline, linker, recent: Mutex::default() }
    }

    /// For each stored column of which a table's program reads only a part, the paths to that.
    pub(crate) fn members_read(&self, view: &View) -> Result<BTreeMap<String, Vec<String>>> {
        let parts = self.for_view(view)?.program.parts().collect();
        let mut members = BTreeMap::new();
        for (_, name) in self.outline.stored() {
            let Some(layout) = view.origin(name)?.layout().cloned() else { continue };
            let mut paths = Vec::new();
            layout.paths_to(&parts, name, &mut paths);
            members.extend((paths != [name]).then(|| (name.into(), paths)));
        }
        Ok(members)
    }

    pub(crate) fn for_view(&self, view: &View) -> Result<Arc<Bound>> {
        let in_file = |cause| match cause {
            Error::Invalid(cause) => Error::Invalid(format!("{}: {cause}", view.file_name())),
            other => other,
        };
        view.check_aliases(&self.outline.plan.tree_aliases).map_err(in_file)?;
        let source = |(id, name)| Ok((id, view.origin(name).map_err(in_file)?));
        let schema: Schema = self.outline.stored().map(source).collect::<Result<_>>()?;
        let mut recent = lock(&self.recent);
        if let Some((_, bound)) = recent.iter().find(|(known, _)| *known == schema) {
            return Ok(Arc::clone(bound));
        }
        let misfit = |cause| match cause {
            Error::Host(_) => cause,
            _ => Error::Schema { file: view.file_name().into(), cause: cause.to_string() },
        };
        let bound = Arc::new(Binder::bind(&self.outline, self.linker, &schema).map_err(misfit)?);
        recent.truncate(MOST_KEPT - 1);
        recent.push_front((schema, Arc::clone(&bound)));
        Ok(bound)
    }
}

pub(crate) fn not_a_condition(formula: &Formula, found: &Type) -> Error {
    let advice = if found.depth() > 0 { "; try Any, All or Sum" } else { "" };
    formula.error(format_args!("a filter needs a single truth value, not {found}{advice}"))
}

/// Whether an action takes a column of this type.
pub(crate) fn check_type(kind: &ActionKind, name: &str, found: &Type) -> Result<()> {
    let problem = match (kind.input(), found.innermost()) {
        (Input::Numbers(_) | Input::Integers, Type::Record(_)) | (_, Type::Opaque(_)) => {
            "; define a column with one of its members".into()
        }
        (Input::Nested(Some(wanted)), _) if !wanted.is_like(found) => {
            format!(" here, but {wanted} in the first file")
        }
        (Input::Integers, _) if found.dtype().is_float() => ", and not an integer".into(),
        (Input::Nested(_), _) | (_, Type::Number(_)) => return Ok(()),
        _ => ", and not a number".into(),
    };
    Err(Error::Invalid(format!("\"{name}\" is {found}{problem}")))
}

/// What is computed for the survivors of one cut.
#[derive(Default)]
struct Household {
    columns: Vec<ColumnId>,
    action_idxs: Vec<usize>,
}

struct Binder<'a> {
    outline: &'a Outline,
    compiler: Compiler,
    scopes: HashMap<CutId, Scope>,
    columns: Columns,
}

/// Each column at each of its homes.
#[derive(Default)]
struct Columns(HashMap<ColumnId, Vec<(CutId, Lowered)>>);

impl Columns {
    fn get(&self, outline: &Outline, id: ColumnId, place: CutId) -> &Lowered {
        let leads_here = |(home, _): &&(CutId, _)| outline.flow.cut_tree.leads_to(*home, place);
        &self.0[&id].iter().rfind(leads_here).expect("its home comes before its users").1
    }
}

impl<'a> Binder<'a> {
    fn bind(outline: &'a Outline, linker: &Linker, schema: &Schema) -> Result<Bound> {
        let compiler = Compiler::new(outline.plan.ignore_bounds);
        let mut binder =
            Self { outline, compiler, scopes: HashMap::new(), columns: Columns::default() };
        let (offsets_homes, mut action_idx_by_output) =
            (offsets_homes(outline, schema), Vec::new());
        let linked = linked(outline, linker, schema)?;
        let (mut call_sites, mut called) = (Vec::new(), HashMap::new());
        // In this order a cut comes after those before it, and after the columns that it uses.
        for (cut, household) in
            households(outline, &outline.shared_homes(|id| linked.contains_key(&id)))
        {
            let scope = binder.enter(cut)?;
            binder.scopes.insert(cut, scope);
            for id in household.columns {
                let Self { compiler, scopes, columns, .. } = &mut binder;
                let column = &outline.flow.columns[id.0];
                let lowered = if let Recipe::Stored(name) = &column.recipe {
                    let stored = (&**name, &schema[&id], outline.plan.stored_types.get(name));
                    lower::stored(compiler, stored, scope, &|part| scopes[&offsets_homes[&part]])?
                } else {
                    let inputs: Vec<_> = column
                        .inputs
                        .iter()
                        .map(|&input| columns.get(outline, input, column.place_of_inputs(cut)))
                        .collect();
                    if let Some(callee) = linked.get(&id) {
                        let numbered = (call_sites.len(), Arc::clone(callee));
                        call_sites.push(CallSite {
                            callee: Arc::clone(callee),
                            column: id,
                            input_idx_by_array: lower::input_idx_by_array(compiler, &inputs),
                        });
                        let is_per_sample =
                            outline.flow.formula(id).is_some_and(|it| it.is_per_sample);
                        let place =
                            (!is_per_sample).then_some((scope, called.entry(id).or_default()));
                        lower::called(compiler, numbered, &inputs, place)
                    } else {
                        lower::derived(compiler, (&outline.flow, column), &inputs, scope, &|cut| {
                            scopes[&cut]
                        })?
                    }
                };
                columns.0.entry(id).or_default().push((cut, lowered));
            }
            for action_idx in household.action_idxs {
                binder.feed(action_idx, scope)?;
                action_idx_by_output.push(action_idx);
            }
        }
        Ok(Bound { program: binder.compiler.finish(), action_idx_by_output, call_sites })
    }

    fn enter(&mut self, cut: CutId) -> Result<Scope> {
        let (flow, parent) = (&self.outline.flow, self.outline.flow.cut_tree.parent(cut));
        match flow.cut(cut) {
            Cut::All => Ok(Scope::ALL),
            Cut::Range(bounds) => Ok(self.compiler.range(self.scopes[&parent], cut, bounds)),
            Cut::Any => {
                let members: Vec<_> =
                    flow.members_of(cut).iter().map(|it| self.scopes[it]).collect();
                Ok(self.compiler.union(&members, self.scopes[&parent]))
            }
            Cut::Where(id) => {
                let condition = self
                    .columns
                    .get(self.outline, id, parent)
                    .value
                    .as_ref()
                    .expect("it is computed");
                self.compiler.filter(condition, self.scopes[&parent]).ok_or_else(|| {
                    let formula = flow.formula(id).expect("availability is a truth value");
                    not_a_condition(formula, &self.compiler.type_of(condition))
                })
            }
        }
    }

    fn feed(&mut self, action_idx: usize, scope: Scope) -> Result<()> {
        let (Action { kind, columns: names, .. }, (cut, ids)) =
            (&self.outline.plan.actions[action_idx], &self.outline.feeds[action_idx]);
        let value_of = |(&id, name): (_, &String)| {
            let value = self.columns.get(self.outline, id, *cut).value.as_ref();
            let value =
                value.ok_or_else(|| Error::Invalid(format!("unknown column \"{name}\"")))?;
            check_type(kind, name, &self.compiler.type_of(value)).map(|()| value)
        };
        let values: Vec<&Value> = ids.iter().zip(names).map(value_of).collect::<Result<_>>()?;
        let label = names.join(" with ");
        match kind.input() {
            Input::Rows(_) => self.compiler.output_entries(scope),
            Input::Nested(_) => self.compiler.output_nested(values[0], scope, &label),
            _ => self.compiler.output_flat(&values, scope, &label),
        };
        Ok(())
    }
}

/// The columns that users' own functions compute.
fn linked(
    outline: &Outline,
    linker: &Linker,
    schema: &Schema,
) -> Result<HashMap<ColumnId, Arc<Callee>>> {
    let mut checker = Checker::new();
    if outline.has_calls() {
        for (id, name) in outline.stored() {
            checker.check_stored(id, (name, &schema[&id], outline.plan.stored_types.get(name)))?;
        }
        checker.settle(
            &outline.flow,
            linker,
            &outline.homes.keys().copied().collect::<Vec<_>>(),
            &[],
        )?;
    }
    let computed =
        checker.checked.into_iter().filter(|(id, _)| outline.flow.formula(*id).is_some());
    Ok(computed.filter_map(|(id, lowered)| Some((id, lowered.callee?))).collect())
}

fn households(outline: &Outline, homes: &Homes) -> BTreeMap<CutId, Household> {
    let mut households: BTreeMap<_, _> =
        outline.cuts.iter().map(|&cut| (cut, Household::default())).collect();
    for (&column, homes) in homes {
        homes.iter().for_each(|&home| households.entry(home).or_default().columns.push(column));
    }
    for (action_idx, (cut, _)) in outline.feeds.iter().enumerate() {
        households.entry(*cut).or_default().action_idxs.push(action_idx);
    }
    households
}

/// Offsets are at home where all the columns that share them are.
fn offsets_homes(outline: &Outline, schema: &Schema) -> HashMap<PartId, CutId> {
    let mut homes = HashMap::new();
    for (id, source) in schema {
        let (Some(layout), place) = (source.layout(), outline.homes[id][0]) else { continue };
        layout.walk(&mut |layout| {
            if let Some(part) = layout.part() {
                let home = homes.entry(part).or_insert(place);
                *home = outline.flow.cut_tree.common(*home, place);
            }
        });
    }
    homes
}
