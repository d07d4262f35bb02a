//! Describes to the host the C++ loop that computes a [`LoopPlan`]'s columns entry by entry.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use serde::Serialize;
use skirret_column::{DType, Type};
use skirret_expr::Flattened;

use super::one_step::OneStep;
use super::{
    CallSite, Callee, Effects, Function, Input, Linker, LoopPlan, LoopValue, Refusal, Role, Unit,
};
use crate::formula::Route;
use crate::physical::Placements;
use crate::resolved::{ColumnId, Cut, Operation};
use crate::view::SAMPLE_COLUMN;
use crate::{Error, NodeId, Result};

/// The description of an entry loop, from which the host generates C++. Sent as JSON.
///
/// The loop's function takes the arrays of a [`LoopCall`](skirret_expr::LoopCall), and then for
/// each Range the number of entries that it has seen, its begin, its end and its stride.
#[derive(Serialize)]
pub struct EntryLoop {
    cells: Vec<Cell>,
    cuts: Vec<LoopCut>,
    /// What to compute for each entry, in order: a cut, and the cells that are needed if it passes.
    requests: Vec<(Option<usize>, Vec<usize>)>,
    /// The cells whose values it returns.
    outputs: Vec<usize>,
    /// The types of the arrays that it returns.
    #[serde(skip)]
    pub dtypes: Vec<DType>,
    /// The cells that the loop calls back into Rust for, by their indices.
    #[serde(skip)]
    pub foreign_cells: HashMap<usize, ForeignCell>,
}

/// A step that C++ cannot compute. Its function is called for one entry at a time.
#[derive(Clone)]
pub struct ForeignCell {
    pub function: Arc<dyn Function>,
    /// The types of the arrays that it takes.
    pub dtypes: Vec<DType>,
}

/// A variable of the loop, which holds one column's value for the current entry.
#[derive(Serialize)]
struct Cell {
    kind: Kind,
    origin: Input,
    /// The type that C++ must infer too, if it is a plain one.
    expected: Option<Type>,
    /// The input cells, in the order of the parameters.
    inputs: Vec<usize>,
    /// The same cells, in the order of their evaluation.
    order: Vec<usize>,
    source_idx: Option<usize>,
    /// For a variant, each index on the way to it and the length that its list must have.
    path: Vec<(usize, usize)>,
}

/// How a cell gets its value.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    /// An argument of the loop, computed beforehand.
    Given,
    Call,
    /// An expression of the built-in language, which is C++ too.
    BuiltIn,
    Variant,
    /// Another cell's value at the time when an action takes it.
    Copy,
    /// A [`ForeignCell`], which Rust computes.
    ByCore,
}

/// A cut inside the loop: a filter on a cell's value, or without a cell a Range.
#[derive(Serialize)]
struct LoopCut {
    parent_idx: Option<usize>,
    cell_idx: Option<usize>,
}

/// A compiled entry loop, and what it returns.
pub(crate) struct LinkedLoop {
    pub site: CallSite,
    /// Each cell's source text, for messages.
    pub texts: Vec<String>,
    pub outputs: Vec<LoopValue>,
    pub output_types: Vec<Type>,
}

/// Compiles the loop. Its outputs are the columns that have `placements`, and the actions' copies.
pub(crate) fn link_loop(
    loop_plan: &LoopPlan,
    placements: &Placements,
    linker: &Linker,
) -> Result<LinkedLoop> {
    let mut builder = Builder::new(loop_plan);
    let is_output = |value: &LoopValue| match value {
        LoopValue::Column(id) => {
            loop_plan.inside.contains(id)
                && placements.contains_key(id)
                && !loop_plan.checker.is_object(*id)
        }
        LoopValue::Copy(..) => true,
    };
    let outputs: Vec<_> = builder.cells.iter().copied().filter(is_output).collect();
    let output_types: Vec<_> =
        outputs.iter().map(|&output| builder.type_of(column_of(output))).collect();
    let fields = output_types.iter().flat_map(|ty| [ty.clone(), Type::Number(DType::U32)]);
    let result = Type::record(None, fields.map(|ty| (String::new(), ty)).collect());
    let function = loop {
        let unit = builder.unit();
        let entry_loop = builder.entry_loop(&unit, &outputs, &result)?;
        match linker.host()?.compile_loop(&entry_loop, &unit.sources).map_err(Error::Host)? {
            Ok(function) => break function,
            // The built-in language has a little more than C++, such as a member of each item of a list.
            Err(Refusal { idx, .. }) if entry_loop.cells[idx].kind == Kind::BuiltIn => {
                builder.refused.extend(builder.node_of(column_of(builder.cells[idx])));
            }
            Err(Refusal { message, .. }) => return Err(Error::Invalid(message)),
        }
    };
    let texts: Vec<_> =
        builder.cells.iter().map(|&cell| builder.text_of(column_of(cell))).collect();
    let effects = Effects { has_state: true, may_write: true };
    let callee = Callee {
        text: String::new(),
        result,
        type_name: String::new(),
        function,
        effects,
        fingerprint: None,
    };
    let site = CallSite { callee: Arc::new(callee), role: builder.role(texts.clone()) };
    Ok(LinkedLoop { site, texts, outputs, output_types })
}

fn column_of(value: LoopValue) -> ColumnId {
    let (LoopValue::Column(id) | LoopValue::Copy(_, id)) = value;
    id
}

/// Builds an [`EntryLoop`] from a [`LoopPlan`].
struct Builder<'a> {
    loop_plan: &'a LoopPlan<'a>,
    /// The loop's cells, with the precomputed ones first.
    cells: Vec<LoopValue>,
    cell_idxs: HashMap<LoopValue, usize>,
    /// The built-in steps that the C++ compiler has refused, and that become foreign cells.
    refused: BTreeSet<NodeId>,
}

impl<'a> Builder<'a> {
    fn new(loop_plan: &'a LoopPlan<'a>) -> Self {
        let columns =
            loop_plan.precomputed.iter().chain(&loop_plan.inside).copied().map(LoopValue::Column);
        let requested = loop_plan.requests.iter().flat_map(|(_, values)| values).copied();
        let copies: BTreeSet<_> =
            requested.filter(|value| matches!(value, LoopValue::Copy(..))).collect();
        let cells: Vec<_> = columns.chain(copies).collect();
        let cell_idxs = cells.iter().copied().zip(0..).collect();
        Self { loop_plan, cells, cell_idxs, refused: BTreeSet::new() }
    }

    fn type_of(&self, id: ColumnId) -> Type {
        self.loop_plan.checker.type_of(id).expect("a cell has a value")
    }

    fn node_of(&self, id: ColumnId) -> Option<NodeId> {
        self.loop_plan.physical.resolved.formula(id).map(|formula| formula.node)
    }

    fn text_of(&self, id: ColumnId) -> String {
        let resolved = &self.loop_plan.physical.resolved;
        let id = match resolved.columns[id.0].operation {
            Operation::Variant { vary_idx, .. } => resolved.varies[vary_idx].options,
            _ => id,
        };
        resolved.formula(id).map_or_else(|| "a column".into(), |formula| formula.text.clone())
    }

    fn idx_of(&self, id: ColumnId) -> usize {
        self.cell_idxs[&LoopValue::Column(self.loop_plan.underlying(id))]
    }

    fn kind_of(&self, cell: LoopValue) -> Kind {
        let resolved = &self.loop_plan.physical.resolved;
        let checker = self.loop_plan.checker;
        let LoopValue::Column(id) = cell else { return Kind::Copy };
        match &resolved.columns[id.0].operation {
            _ if self.loop_plan.precomputed.contains(&id) => Kind::Given,
            Operation::Variant { .. } => Kind::Variant,
            Operation::Computed(formula) => match formula.route {
                _ if checker.is_typed_by_cpp(resolved, id) => Kind::Call,
                Route::BuiltIn(_) if !self.refused.contains(&formula.node) => Kind::BuiltIn,
                _ => Kind::ByCore,
            },
            _ => Kind::ByCore,
        }
    }

    fn unit(&self) -> Unit<'a> {
        let is_in_cpp =
            |&cell: &LoopValue| matches!(self.kind_of(cell), Kind::Call | Kind::BuiltIn);
        let cells = || self.cells.iter().copied();
        let computed: Vec<_> = cells().filter(is_in_cpp).map(column_of).collect();
        Unit::for_loop(
            &self.loop_plan.physical.resolved,
            self.loop_plan.checker,
            &computed,
            cells().map(column_of),
        )
    }

    fn entry_loop(&self, unit: &Unit, outputs: &[LoopValue], result: &Type) -> Result<EntryLoop> {
        let resolved = &self.loop_plan.physical.resolved;
        let cut_idxs: BTreeMap<_, _> = self.loop_plan.cuts.iter().copied().zip(0..).collect();
        let describe_cut = |&cut| LoopCut {
            parent_idx: cut_idxs.get(&resolved.cut_tree.parent(cut)).copied(),
            cell_idx: if let Cut::Where(id) = resolved.cut(cut) {
                Some(self.idx_of(id))
            } else {
                None
            },
        };
        let idxs = |cells: &[LoopValue]| cells.iter().map(|cell| self.cell_idxs[cell]).collect();
        let request = |(cut, values): &(_, Vec<_>)| (cut_idxs.get(cut).copied(), idxs(values));
        let cells = (0..).zip(&self.cells);
        let foreign = cells.filter(|&(_, &cell)| self.kind_of(cell) == Kind::ByCore);
        let foreign = foreign.map(|(idx, &cell)| Ok((idx, self.foreign_cell(column_of(cell))?)));
        Ok(EntryLoop {
            cells: self.cells.iter().map(|&cell| self.cell(cell, unit)).collect(),
            cuts: self.loop_plan.cuts.iter().map(describe_cut).collect(),
            requests: self.loop_plan.requests.iter().map(request).collect(),
            outputs: idxs(outputs),
            dtypes: result.arrays().iter().map(|array| array.dtype).collect(),
            foreign_cells: foreign.collect::<Result<_>>()?,
        })
    }

    fn cell(&self, cell: LoopValue, unit: &Unit) -> Cell {
        let resolved = &self.loop_plan.physical.resolved;
        let id = column_of(cell);
        let kind = self.kind_of(cell);
        let column = &resolved.columns[id.0];
        let (inputs, evaluation_order) = match kind {
            Kind::Given => (Vec::new(), Vec::new()),
            Kind::Copy => (vec![id], vec![id]),
            _ => {
                let inputs =
                    self.loop_plan.input_idxs(id).into_iter().map(|idx| column.inputs[idx]);
                (inputs.collect(), self.loop_plan.inputs(id))
            }
        };
        let node = self.node_of(id).filter(|_| matches!(kind, Kind::Call | Kind::BuiltIn));
        Cell {
            kind,
            origin: match &column.operation {
                Operation::Stored(name) if name == SAMPLE_COLUMN => {
                    Input::Typed("ROOT::RDF::RSampleInfo".into())
                }
                _ => unit.input_for(resolved, self.loop_plan.checker, id),
            },
            expected: Some(self.type_of(id)).filter(|ty| ty.is_plain()),
            inputs: inputs.into_iter().map(|input| self.idx_of(input)).collect(),
            order: evaluation_order.into_iter().map(|input| self.idx_of(input)).collect(),
            source_idx: node.map(|node| unit.idx_by_node[&node]),
            path: if kind == Kind::Variant {
                resolved.path_to_variant(&column.operation)
            } else {
                Vec::new()
            },
        }
    }

    fn foreign_cell(&self, id: ColumnId) -> Result<ForeignCell> {
        let physical = self.loop_plan.physical;
        let idxs = self.loop_plan.input_idxs(id);
        let inputs = &physical.resolved.columns[id.0].inputs;
        let arrays = idxs.iter().flat_map(|&idx| self.type_of(inputs[idx]).arrays());
        let dtypes = arrays.map(|array| array.dtype).collect();
        let function = Arc::new(OneStep::new(physical, self.loop_plan.checker, id, &idxs)?);
        Ok(ForeignCell { function, dtypes })
    }

    fn role(&self, texts: Vec<String>) -> Role {
        let LoopPlan { physical, cuts, precomputed, .. } = self.loop_plan;
        let bounds = |&cut| match physical.resolved.cut(cut) {
            Cut::Range(bounds) => Some((cut, bounds)),
            _ => None,
        };
        let for_each_array =
            |&id: &ColumnId| vec![self.written_name(id); self.type_of(id).arrays().len() + 1];
        let written_by_array = precomputed.iter().flat_map(for_each_array).collect();
        Role::Loop {
            texts,
            range_steps: cuts.iter().filter_map(bounds).collect(),
            written_by_array,
        }
    }

    /// Returns the name of a precomputed column that a Snapshot takes from outside the loop.
    fn written_name(&self, id: ColumnId) -> Option<String> {
        let physical = self.loop_plan.physical;
        if let Operation::Stored(name) = &physical.resolved.columns[id.0].operation
            && physical.plan.copied_columns().any(|copied| copied == name)
        {
            return Some(name.clone());
        }
        let is_this_column = |taken: ColumnId| {
            let column = &physical.resolved.columns[taken.0];
            let inner = column.inputs.first().filter(|_| column.joins_cuts());
            self.loop_plan.underlying(*inner.unwrap_or(&taken)) == id
        };
        let actions = physical.action_inputs.iter().zip(&physical.plan.actions);
        let unfolded =
            actions.filter(|(input, _)| matches!(physical.resolved.cut(input.cut), Cut::Any));
        let mut taken =
            unfolded.flat_map(|(input, action)| input.columns.iter().zip(&action.columns));
        taken.find(|&(&taken, _)| is_this_column(taken)).map(|(_, name)| name.clone())
    }
}
