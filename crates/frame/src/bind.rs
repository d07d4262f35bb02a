//! Binds a physical plan to a schema, which compiles it into a program.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::{Arc, Mutex};

use skirret_column::{PartId, Type};
use skirret_expr::{CallResults, Compiler, Flattened, LoopCall, Program, Scope, Value};
use skirret_histogram::FILLED_TOGETHER;

use crate::actions::histogram::Histogram;
use crate::checker::Checker;
use crate::code::{CallSite, LinkedLoop, Linker, LoopPlan, LoopValue, Role, link_loop};
use crate::formula::Formula;
use crate::lower::{self, Lowered};
use crate::physical::{ActionInput, PhysicalPlan, Placements};
use crate::resolved::{ALL_ENTRIES, ColumnId, Cut, CutId, Operation};
use crate::view::{Origin, View};
use crate::{Action, ActionKind, Error, Input, Result, lock};

/// The most bound plans that are kept. Each sample has its own, and there may be thousands.
const MAX_KEPT: usize = 16;

/// The actions that consume one output of a program, by their indices.
#[derive(Clone, Copy)]
pub(crate) enum Consumer {
    One(usize),
    /// Histograms that differ only in their weights.
    Together([usize; FILLED_TOGETHER]),
}

/// A plan compiled for one schema: its program, and the consumer of each output.
pub(crate) struct BoundPlan {
    pub program: Program,
    pub consumers: Vec<Consumer>,
    /// The calls to users' code, indexed by their numbers in the program.
    pub call_sites: Vec<CallSite>,
}

/// Where the stored columns that a plan uses come from.
type Schema = BTreeMap<ColumnId, Origin>;

/// A physical plan, and a cache of its bindings to recent schemas.
pub(crate) struct Bindings {
    pub physical: Arc<PhysicalPlan>,
    recent: Mutex<VecDeque<(Schema, Arc<BoundPlan>)>>,
}

impl Bindings {
    pub(crate) fn new(physical: PhysicalPlan) -> Self {
        Self { physical: physical.into(), recent: Mutex::default() }
    }

    /// Finds the projection: for each stored column that is read only in part, the members read.
    pub(crate) fn members_read(
        &self,
        view: &View,
        linker: &Linker,
    ) -> Result<BTreeMap<String, Vec<String>>> {
        let parts = self.for_view(view, linker)?.program.parts().collect();
        let mut members = BTreeMap::new();
        for (_, name) in self.physical.stored() {
            let Some(layout) = view.origin(name)?.layout().cloned() else { continue };
            let mut paths = Vec::new();
            layout.paths_to(&parts, name, &mut paths);
            members.extend((paths != [name]).then(|| (name.into(), paths)));
        }
        Ok(members)
    }

    /// Returns the plan bound to the schema of `view`.
    /// It is compiled unless that schema is a recent one.
    pub(crate) fn for_view(&self, view: &View, linker: &Linker) -> Result<Arc<BoundPlan>> {
        let in_file = |cause| match cause {
            Error::Invalid(cause) => Error::Invalid(format!("{}: {cause}", view.file_name())),
            other => other,
        };
        view.check_aliases(&self.physical.plan.tree_aliases).map_err(in_file)?;
        let source = |(id, name)| Ok((id, view.origin(name).map_err(in_file)?));
        let schema: Schema = self.physical.stored().map(source).collect::<Result<_>>()?;
        let mut recent = lock(&self.recent);
        if let Some((_, bound)) = recent.iter().find(|(cached, _)| *cached == schema) {
            return Ok(Arc::clone(bound));
        }
        let mismatch = |cause| match cause {
            Error::Host(_) => cause,
            _ => Error::Schema { file: view.file_name().into(), cause: cause.to_string() },
        };
        let bound = Arc::new(Binder::bind(&self.physical, linker, &schema).map_err(mismatch)?);
        recent.truncate(MAX_KEPT - 1);
        recent.push_front((schema, Arc::clone(&bound)));
        Ok(bound)
    }
}

/// The error for a filter whose result has a type other than a single number.
pub(crate) fn not_a_condition(formula: &Formula, actual: &Type) -> Error {
    let advice = if actual.depth() > 0 { "; try Any, All or Sum" } else { "" };
    formula.error(format_args!("a filter needs a single truth value, not {actual}{advice}"))
}

/// Checks that an action accepts the column `name`, whose type is `actual`.
pub(crate) fn check_type(kind: &ActionKind, name: &str, actual: &Type) -> Result<()> {
    let problem = match (kind.input(), actual.innermost()) {
        (Input::Numbers(_) | Input::Integers, Type::Record(_)) | (_, Type::Opaque(_)) => {
            "; define a column with one of its members".into()
        }
        (Input::Nested(Some(expected)), _) if !expected.is_like(actual) => {
            format!(" here, but {expected} in the first file")
        }
        (Input::Integers, _) if actual.dtype().is_float() => ", and not an integer".into(),
        (Input::Nested(_), _) | (_, Type::Number(_)) => return Ok(()),
        _ => ", and not a number".into(),
    };
    Err(Error::Invalid(format!("\"{name}\" is {actual}{problem}")))
}

/// The columns and actions that run on the survivors of one cut.
#[derive(Default)]
struct Stage {
    columns: Vec<ColumnId>,
    action_idxs: Vec<usize>,
}

type Stages = BTreeMap<CutId, Stage>;

/// Compiles a physical plan for one schema, stage by stage.
struct Binder<'a> {
    physical: &'a PhysicalPlan,
    schema: &'a Schema,
    checker: &'a Checker,
    offsets_placements: HashMap<PartId, CutId>,
    compiler: Compiler,
    scopes: HashMap<CutId, Scope>,
    columns: Columns,
    /// By action index and column: that action's copy of a column that users' code may change.
    copies: HashMap<(usize, ColumnId), Value>,
    call_sites: Vec<CallSite>,
    called: HashMap<ColumnId, Option<CallResults>>,
}

/// The compiled value of each column at each of its placements.
#[derive(Default)]
struct Columns(HashMap<ColumnId, Vec<(CutId, Lowered)>>);

impl Columns {
    fn get(&self, physical: &PhysicalPlan, id: ColumnId, place: CutId) -> &Lowered {
        let leads_here =
            |(placement, _): &&(CutId, _)| physical.resolved.cut_tree.leads_to(*placement, place);
        &self.0[&id].iter().rfind(leads_here).expect("it is placed before its users").1
    }
}

impl Binder<'_> {
    fn bind(physical: &PhysicalPlan, linker: &Linker, schema: &Schema) -> Result<BoundPlan> {
        let checker = checked(physical, linker, schema)?;
        let loop_plan = physical.has_calls().then(|| LoopPlan::new(physical, &checker)).flatten();
        let is_call = |id| checker.callee(&physical.resolved, id).is_some();
        let placements = physical.shared_placements(is_call, loop_plan.as_ref());
        let mut binder = Binder {
            physical,
            schema,
            checker: &checker,
            offsets_placements: offsets_placements(physical, schema, &placements),
            compiler: Compiler::new(physical.plan.ignore_bounds),
            scopes: HashMap::new(),
            columns: Columns::default(),
            copies: HashMap::new(),
            call_sites: Vec::new(),
            called: HashMap::new(),
        };
        let mut stages = stages(physical, &placements);
        if let Some(loop_plan) = &loop_plan {
            binder.compile_before_loop(loop_plan, &mut stages)?;
            binder.call_loop(loop_plan, link_loop(loop_plan, &placements, linker)?);
        }
        let mut consumers = Vec::new();
        // In this order a cut comes after those before it, and after the columns that it uses.
        for (cut, stage) in stages {
            let scope = binder.compile_stage(cut, &stage.columns)?;
            let mut waiting = &stage.action_idxs[..];
            while let Some(&next) = waiting.first() {
                let together = waiting.first_chunk().filter(|&idxs| binder.go_together(idxs));
                let group = waiting.split_off(..together.map_or(1, |idxs| idxs.len()));
                binder.emit_output(group.expect("there are so many"), scope)?;
                consumers
                    .push(together.map_or(Consumer::One(next), |&idxs| Consumer::Together(idxs)));
            }
        }
        let Binder { compiler, call_sites, .. } = binder;
        Ok(BoundPlan { program: compiler.finish(), consumers, call_sites })
    }

    /// Compiles all that does not depend on the entry loop, and leaves the rest in `stages`.
    fn compile_before_loop(&mut self, loop_plan: &LoopPlan, stages: &mut Stages) -> Result<()> {
        for (cut, stage) in stages {
            stage.columns.retain(|id| !loop_plan.inside.contains(id));
            if !loop_plan.late_cuts.contains(cut) {
                let is_early = |id: &mut ColumnId| !loop_plan.late_columns.contains(id);
                let early: Vec<_> = stage.columns.extract_if(.., is_early).collect();
                self.compile_stage(*cut, &early)?;
            }
        }
        Ok(())
    }

    /// Emits the call to the entry loop, and records its outputs as columns.
    fn call_loop(&mut self, loop_plan: &LoopPlan, linked: LinkedLoop) {
        let value = |&id| self.columns.get(self.physical, id, loop_plan.base).value.as_ref();
        let call = LoopCall {
            number: self.call_sites.len(),
            arguments: &loop_plan.precomputed.iter().filter_map(value).collect::<Vec<_>>(),
            texts: &linked.texts,
            results: &linked.output_types,
        };
        let values = self.compiler.call_loop(&call, self.scopes[&loop_plan.base]);
        self.call_sites.push(linked.site);
        for (output, value) in linked.outputs.into_iter().zip(values) {
            match output {
                // A variation outside the base may ask for its type.
                LoopValue::Column(id) => {
                    _ = self.columns.0.insert(id, vec![(ALL_ENTRIES, value.into())])
                }
                LoopValue::Copy(action_idx, id) => {
                    let taken = self.physical.action_inputs[action_idx].columns.iter().copied();
                    let taken = taken.filter(|&taken| loop_plan.underlying(taken) == id);
                    self.copies.extend(taken.map(|taken| ((action_idx, taken), value.clone())));
                }
            }
        }
    }

    /// Compiles some columns for the survivors of a cut, and returns the cut's scope.
    fn compile_stage(&mut self, cut: CutId, ids: &[ColumnId]) -> Result<Scope> {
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
        let Self { physical, compiler, scopes, columns, offsets_placements, .. } = self;
        let column = &physical.resolved.columns[id.0];
        let scope = scopes[&cut];
        if let Operation::Stored(name) = &column.operation {
            let usual_type = physical.plan.stored_types.get(name);
            let offsets_scope = |part| scopes[&offsets_placements[&part]];
            return lower::stored(
                compiler,
                name,
                &self.schema[&id],
                usual_type,
                scope,
                &offsets_scope,
            );
        }
        let place = column.place_of_inputs(cut);
        let inputs: Vec<_> =
            column.inputs.iter().map(|&input| columns.get(physical, input, place)).collect();
        let Some(callee) = self.checker.callee(&physical.resolved, id) else {
            let scope_of = |cut| scopes[&cut];
            return lower::derived(compiler, &physical.resolved, column, &inputs, scope, &scope_of);
        };
        let per_sample = physical
            .resolved
            .formula(id)
            .filter(|formula| formula.is_per_sample)
            .map(|formula| formula.node);
        let input_idx_by_array = lower::input_idx_by_array(compiler, &inputs);
        let number = self.call_sites.len();
        let role = Role::Column { id, input_idx_by_array, per_sample };
        self.call_sites.push(CallSite { callee: Arc::clone(callee), role });
        let place = per_sample.is_none().then_some((scope, self.called.entry(id).or_default()));
        Ok(lower::called(compiler, number, Arc::clone(callee), &inputs, place))
    }

    /// Compiles a cut, and returns the scope of its survivors.
    fn enter(&mut self, cut: CutId) -> Result<Scope> {
        let resolved = &self.physical.resolved;
        let parent = self.physical.resolved.cut_tree.parent(cut);
        match resolved.cut(cut) {
            Cut::All => Ok(Scope::ALL),
            Cut::Range(bounds) => Ok(self.compiler.range(self.scopes[&parent], cut, bounds)),
            Cut::Any => {
                let members: Vec<_> =
                    resolved.members_of(cut).iter().map(|member| self.scopes[member]).collect();
                Ok(self.compiler.union(&members, self.scopes[&parent]))
            }
            Cut::Where(id) => {
                let condition = self
                    .columns
                    .get(self.physical, id, parent)
                    .value
                    .as_ref()
                    .expect("it is computed");
                self.compiler.filter(condition, self.scopes[&parent]).ok_or_else(|| {
                    let formula = resolved.formula(id).expect("availability is a truth value");
                    not_a_condition(formula, &self.compiler.type_of(condition))
                })
            }
        }
    }

    /// Whether these actions are variations of one histogram's weight.
    fn go_together(&self, action_idxs: &[usize; FILLED_TOGETHER]) -> bool {
        let all_but_weights = |&action_idx: &usize| {
            let Action { kind, columns: names, .. } = &self.physical.plan.actions[action_idx];
            let histogram = kind
                .get::<Histogram>()
                .filter(|histogram| histogram.may_go_together(names.len()))?;
            let ActionInput { cut, columns: ids } = &self.physical.action_inputs[action_idx];
            let (&weights, values) = ids.split_last()?;
            let weights = self.columns.get(self.physical, weights, *cut).value.as_ref()?;
            Some((histogram, names, values, self.compiler.type_of(weights)))
        };
        let first = self.copies.is_empty().then(|| all_but_weights(&action_idxs[0])).flatten();
        first.is_some() && action_idxs[1..].iter().all(|idx| all_but_weights(idx) == first)
    }

    /// Emits one output: the first action's columns, then the other actions' weights.
    fn emit_output(&mut self, action_idxs: &[usize], scope: Scope) -> Result<()> {
        let action_idx = action_idxs[0];
        let Action { kind, columns: names, .. } = &self.physical.plan.actions[action_idx];
        let ActionInput { cut, columns: ids } = &self.physical.action_inputs[action_idx];
        let other_weights = action_idxs[1..]
            .iter()
            .flat_map(|&idx| self.physical.action_inputs[idx].columns.last().zip(names.last()));
        let value_of = |(&id, name): (_, &String)| {
            let shared = || self.columns.get(self.physical, id, *cut).value.as_ref();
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
fn checked(physical: &PhysicalPlan, linker: &Linker, schema: &Schema) -> Result<Checker> {
    let mut checker = Checker::new();
    if physical.has_calls() {
        for (id, name) in physical.stored() {
            checker.check_stored(id, name, &schema[&id], physical.plan.stored_types.get(name))?;
        }
        checker.infer_types(
            &physical.resolved,
            linker,
            &physical.placements.keys().copied().collect::<Vec<_>>(),
            &[],
        )?;
    }
    Ok(checker)
}

/// Groups the columns and the actions by the cut at which they run.
fn stages(physical: &PhysicalPlan, placements: &Placements) -> Stages {
    let mut stages: BTreeMap<_, _> =
        physical.cuts.iter().map(|&cut| (cut, Stage::default())).collect();
    for (&column, placements) in placements {
        placements
            .iter()
            .for_each(|&placement| stages.entry(placement).or_default().columns.push(column));
    }
    for (action_idx, ActionInput { cut, .. }) in physical.action_inputs.iter().enumerate() {
        stages.entry(*cut).or_default().action_idxs.push(action_idx);
    }
    stages
}

/// Places each part at the last cut common to all the columns that share it.
fn offsets_placements(
    physical: &PhysicalPlan,
    schema: &Schema,
    of_columns: &Placements,
) -> HashMap<PartId, CutId> {
    let mut placements = HashMap::new();
    for (id, source) in schema {
        let (Some(layout), Some(places)) = (source.layout(), of_columns.get(id)) else { continue };
        let place = places[0];
        layout.walk(&mut |layout| {
            if let Some(part) = layout.part() {
                let placement = placements.entry(part).or_insert(place);
                *placement = physical.resolved.cut_tree.common(*placement, place);
            }
        });
    }
    placements
}
