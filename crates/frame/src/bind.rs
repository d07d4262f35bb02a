//! Turns a plan into a program, once for each distinct schema.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::{Arc, Mutex};

use skirret_column::{PartId, Type};
use skirret_expr::{Called, Compiler, Flattened, LoopCall, Program, Scope, Value};
use skirret_histogram::FILLED_TOGETHER;

use crate::actions::histogram::Histogram;
use crate::checker::Checker;
use crate::code::{CallSite, LinkedLoop, Linker, Order, Role, Wanted, link_loop};
use crate::flow::{ALL_ENTRIES, ColumnId, Cut, CutId, Recipe};
use crate::formula::Formula;
use crate::lower::{self, Lowered};
use crate::outline::{Homes, Outline};
use crate::view::{Origin, View};
use crate::{Action, ActionKind, Error, Input, Result, lock};

/// Samples have programs of their own, and there may be thousands.
const MOST_KEPT: usize = 16;

/// The actions that one output of a program feeds, by their indices.
#[derive(Clone, Copy)]
pub(crate) enum Consumer {
    One(usize),
    /// Histograms that differ only in their weights.
    Together([usize; FILLED_TOGETHER]),
}

/// A program, and what each of its outputs feeds.
pub(crate) struct Bound {
    pub program: Program,
    pub consumers: Vec<Consumer>,
    /// By their numbers.
    pub call_sites: Vec<CallSite>,
}

/// Where the stored columns that a plan uses come from.
type Schema = BTreeMap<ColumnId, Origin>;

pub(crate) struct Bindings {
    pub outline: Arc<Outline>,
    recent: Mutex<VecDeque<(Schema, Arc<Bound>)>>,
}

impl Bindings {
    pub(crate) fn new(outline: Outline) -> Self {
        Self { outline: outline.into(), recent: Mutex::default() }
    }

    /// For each stored column of which a table's program reads only a part, the paths to that.
    pub(crate) fn members_read(
        &self,
        view: &View,
        linker: &Linker,
    ) -> Result<BTreeMap<String, Vec<String>>> {
        let parts = self.for_view(view, linker)?.program.parts().collect();
        let mut members = BTreeMap::new();
        for (_, name) in self.outline.stored() {
            let Some(layout) = view.origin(name)?.layout().cloned() else { continue };
            let mut paths = Vec::new();
            layout.paths_to(&parts, name, &mut paths);
            members.extend((paths != [name]).then(|| (name.into(), paths)));
        }
        Ok(members)
    }

    pub(crate) fn for_view(&self, view: &View, linker: &Linker) -> Result<Arc<Bound>> {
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
        let bound = Arc::new(Binder::bind(&self.outline, linker, &schema).map_err(misfit)?);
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

type Households = BTreeMap<CutId, Household>;

struct Binder<'a> {
    outline: &'a Outline,
    schema: &'a Schema,
    checker: &'a Checker,
    offsets_homes: HashMap<PartId, CutId>,
    compiler: Compiler,
    scopes: HashMap<CutId, Scope>,
    columns: Columns,
    /// By the index of an action, its own values of the columns that code may change.
    copies: HashMap<(usize, ColumnId), Value>,
    call_sites: Vec<CallSite>,
    called: HashMap<ColumnId, Option<Called>>,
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

impl Binder<'_> {
    fn bind(outline: &Outline, linker: &Linker, schema: &Schema) -> Result<Bound> {
        let checker = checked(outline, linker, schema)?;
        let order = outline.has_calls().then(|| Order::new(outline, &checker)).flatten();
        let is_call = |id| checker.callee(&outline.flow, id).is_some();
        let homes = outline.shared_homes(is_call, order.as_ref());
        let mut binder = Binder {
            outline,
            schema,
            checker: &checker,
            offsets_homes: offsets_homes(outline, schema, &homes),
            compiler: Compiler::new(outline.plan.ignore_bounds),
            scopes: HashMap::new(),
            columns: Columns::default(),
            copies: HashMap::new(),
            call_sites: Vec::new(),
            called: HashMap::new(),
        };
        let mut households = households(outline, &homes);
        if let Some(order) = &order {
            binder.settle_before(order, &mut households)?;
            binder.call_loop(order, link_loop(order, &homes, linker)?);
        }
        let mut consumers = Vec::new();
        // In this order a cut comes after those before it, and after the columns that it uses.
        for (cut, household) in households {
            let scope = binder.settle(cut, &household.columns)?;
            let mut waiting = &household.action_idxs[..];
            while let Some(&next) = waiting.first() {
                let together = waiting.first_chunk().filter(|&idxs| binder.go_together(idxs));
                let fed = waiting.split_off(..together.map_or(1, |idxs| idxs.len()));
                binder.feed(fed.expect("there are so many"), scope)?;
                consumers
                    .push(together.map_or(Consumer::One(next), |&idxs| Consumer::Together(idxs)));
            }
        }
        let Binder { compiler, call_sites, .. } = binder;
        Ok(Bound { program: compiler.finish(), consumers, call_sites })
    }

    /// Computes all that does not wait for the entry loop, and leaves what follows it in `households`.
    fn settle_before(&mut self, order: &Order, households: &mut Households) -> Result<()> {
        for (cut, household) in households {
            household.columns.retain(|id| !order.inside.contains(id));
            if !order.late_cuts.contains(cut) {
                let is_early = |id: &mut ColumnId| !order.late_columns.contains(id);
                let early: Vec<_> = household.columns.extract_if(.., is_early).collect();
                self.settle(*cut, &early)?;
            }
        }
        Ok(())
    }

    fn call_loop(&mut self, order: &Order, linked: LinkedLoop) {
        let value = |&id| self.columns.get(self.outline, id, order.base).value.as_ref();
        let call = LoopCall {
            number: self.call_sites.len(),
            arguments: &order.given.iter().filter_map(value).collect::<Vec<_>>(),
            texts: &linked.texts,
            results: &linked.output_types,
        };
        let values = self.compiler.call_loop(&call, self.scopes[&order.base]);
        self.call_sites.push(linked.site);
        for (output, value) in linked.outputs.into_iter().zip(values) {
            match output {
                // A variation outside the base may ask for its type.
                Wanted::Column(id) => {
                    _ = self.columns.0.insert(id, vec![(ALL_ENTRIES, value.into())])
                }
                Wanted::Copy(action_idx, id) => {
                    let taken = self.outline.feeds[action_idx].1.iter().copied();
                    let taken = taken.filter(|&taken| order.resolved(taken) == id);
                    self.copies.extend(taken.map(|taken| ((action_idx, taken), value.clone())));
                }
            }
        }
    }

    /// Computes some columns for the survivors of a cut, and gives the scope of those.
    fn settle(&mut self, cut: CutId, ids: &[ColumnId]) -> Result<Scope> {
        if !self.scopes.contains_key(&cut) {
            let scope = self.enter(cut)?;
            self.scopes.insert(cut, scope);
        }
        for &id in ids {
            let lowered = self.lower(id, cut)?;
            self.columns.0.entry(id).or_default().push((cut, lowered));
        }
        Ok(self.scopes[&cut])
    }

    fn lower(&mut self, id: ColumnId, cut: CutId) -> Result<Lowered> {
        let Self { outline, compiler, scopes, columns, offsets_homes, .. } = self;
        let (column, scope) = (&outline.flow.columns[id.0], scopes[&cut]);
        if let Recipe::Stored(name) = &column.recipe {
            let stored = (&**name, &self.schema[&id], outline.plan.stored_types.get(name));
            return lower::stored(compiler, stored, scope, &|part| scopes[&offsets_homes[&part]]);
        }
        let place = column.place_of_inputs(cut);
        let inputs: Vec<_> =
            column.inputs.iter().map(|&it| columns.get(outline, it, place)).collect();
        let Some(callee) = self.checker.callee(&outline.flow, id) else {
            let scope_of = |cut| scopes[&cut];
            return lower::derived(compiler, (&outline.flow, column), &inputs, scope, &scope_of);
        };
        let per_sample = outline.flow.formula(id).filter(|it| it.is_per_sample).map(|it| it.node);
        let input_idx_by_array = lower::input_idx_by_array(compiler, &inputs);
        let numbered = (self.call_sites.len(), Arc::clone(callee));
        let role = Role::Column { id, input_idx_by_array, per_sample };
        self.call_sites.push(CallSite { callee: Arc::clone(callee), role });
        let place = per_sample.is_none().then_some((scope, self.called.entry(id).or_default()));
        Ok(lower::called(compiler, numbered, &inputs, place))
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

    /// Whether these actions are variations of one histogram's weight.
    fn go_together(&self, action_idxs: &[usize; FILLED_TOGETHER]) -> bool {
        let all_but_weights = |&action_idx: &usize| {
            let Action { kind, columns: names, .. } = &self.outline.plan.actions[action_idx];
            let histogram = kind.get::<Histogram>().filter(|it| it.may_go_together(names.len()))?;
            let (cut, ids) = &self.outline.feeds[action_idx];
            let (&weights, values) = ids.split_last()?;
            let weights = self.columns.get(self.outline, weights, *cut).value.as_ref()?;
            Some((histogram, names, values, self.compiler.type_of(weights)))
        };
        let first = self.copies.is_empty().then(|| all_but_weights(&action_idxs[0])).flatten();
        first.is_some() && action_idxs[1..].iter().all(|idx| all_but_weights(idx) == first)
    }

    /// Asks for the columns of the first action, and the weights of any that go together with it.
    fn feed(&mut self, action_idxs: &[usize], scope: Scope) -> Result<()> {
        let action_idx = action_idxs[0];
        let (Action { kind, columns: names, .. }, (cut, ids)) =
            (&self.outline.plan.actions[action_idx], &self.outline.feeds[action_idx]);
        let other_weights = action_idxs[1..]
            .iter()
            .flat_map(|&idx| self.outline.feeds[idx].1.last().zip(names.last()));
        let value_of = |(&id, name): (_, &String)| {
            let shared = || self.columns.get(self.outline, id, *cut).value.as_ref();
            let value = self.copies.get(&(action_idx, id)).or_else(shared);
            let value =
                value.ok_or_else(|| Error::Invalid(format!("unknown column \"{name}\"")))?;
            check_type(kind, name, &self.compiler.type_of(value)).map(|()| value)
        };
        let values: Vec<&Value> =
            ids.iter().zip(names).chain(other_weights).map(value_of).collect::<Result<_>>()?;
        let label = names.join(" with ");
        match kind.input() {
            Input::Rows(_) => self.compiler.output_entries(scope),
            Input::Nested(_) => self.compiler.output_nested(values[0], scope, &label),
            _ => self.compiler.output_flat(&values, scope, &label),
        };
        Ok(())
    }
}

/// Types the columns, and so finds those that users' own functions compute.
fn checked(outline: &Outline, linker: &Linker, schema: &Schema) -> Result<Checker> {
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
    Ok(checker)
}

fn households(outline: &Outline, homes: &Homes) -> Households {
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
fn offsets_homes(outline: &Outline, schema: &Schema, of_columns: &Homes) -> HashMap<PartId, CutId> {
    let mut homes = HashMap::new();
    for (id, source) in schema {
        let (Some(layout), Some(places)) = (source.layout(), of_columns.get(id)) else { continue };
        let place = places[0];
        layout.walk(&mut |layout| {
            if let Some(part) = layout.part() {
                let home = homes.entry(part).or_insert(place);
                *home = outline.flow.cut_tree.common(*home, place);
            }
        });
    }
    homes
}
