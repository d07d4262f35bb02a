//! Describes to the host the loop that computes an [`Order`]'s columns entry by entry.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use serde::Serialize;
use skirret_column::{DType, Type};
use skirret_expr::Flattened;

use super::one_step::OneStep;
use super::{
    CallSite, Callee, Effects, Function, Input, Linker, Order, Refusal, Role, Unit, Wanted,
};
use crate::flow::{ColumnId, Cut, Recipe};
use crate::formula::Route;
use crate::outline::Homes;
use crate::view::SAMPLE_COLUMN;
use crate::{Error, NodeId, Result};

/// Its function takes the arrays of a [`LoopCall`](skirret_expr::LoopCall), and then for each Range
/// the number of entries that it has seen, its begin, its end and its stride.
#[derive(Serialize)]
pub struct EntryLoop {
    cells: Vec<Cell>,
    gates: Vec<Gate>,
    /// In turn for each entry: a gate, and the cells that are needed if it is open.
    demands: Vec<(Option<usize>, Vec<usize>)>,
    /// The cells whose values it returns.
    outputs: Vec<usize>,
    /// The types of the arrays that it returns.
    #[serde(skip)]
    pub dtypes: Vec<DType>,
    /// By their indices, the cells that it asks the core for.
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

/// Holds one column's value for the current entry.
#[derive(Serialize)]
struct Cell {
    kind: Kind,
    origin: Input,
    /// The type that C++ must come to as well.
    expected: Option<Type>,
    /// The cells that it is made of, in the order of its parameters and in that of their evaluation.
    inputs: Vec<usize>,
    order: Vec<usize>,
    source_idx: Option<usize>,
    /// For a variant, each index on the way to it and the length that its list must have.
    path: Vec<(usize, usize)>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Given,
    Call,
    /// An expression of the built-in language, which is C++ too.
    BuiltIn,
    Variant,
    Copy,
    ByCore,
}

/// A filter on a cell's value, or else a Range.
#[derive(Serialize)]
struct Gate {
    parent_idx: Option<usize>,
    cell_idx: Option<usize>,
}

pub(crate) struct LinkedLoop {
    pub site: CallSite,
    /// What to quote for each cell.
    pub texts: Vec<String>,
    pub outputs: Vec<Wanted>,
    pub output_types: Vec<Type>,
}

/// Has the loop compiled. It returns its columns that have `homes`, and the copies for actions.
pub(crate) fn link_loop(order: &Order, homes: &Homes, linker: &Linker) -> Result<LinkedLoop> {
    let mut builder = Builder::new(order);
    let is_output = |wanted: &Wanted| match wanted {
        Wanted::Column(id) => {
            order.inside.contains(id) && homes.contains_key(id) && !order.checker.is_object(*id)
        }
        Wanted::Copy(..) => true,
    };
    let outputs: Vec<_> = builder.cells.iter().copied().filter(is_output).collect();
    let output_types: Vec<_> = outputs.iter().map(|&it| builder.type_of(column_of(it))).collect();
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
    let texts: Vec<_> = builder.cells.iter().map(|&it| builder.text_of(column_of(it))).collect();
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

fn column_of(wanted: Wanted) -> ColumnId {
    let (Wanted::Column(id) | Wanted::Copy(_, id)) = wanted;
    id
}

struct Builder<'a> {
    order: &'a Order<'a>,
    /// The given ones come first.
    cells: Vec<Wanted>,
    cell_idxs: HashMap<Wanted, usize>,
    /// The built-in steps that the compiler has not taken.
    refused: BTreeSet<NodeId>,
}

impl<'a> Builder<'a> {
    fn new(order: &'a Order<'a>) -> Self {
        let columns = order.given.iter().chain(&order.inside).copied().map(Wanted::Column);
        let demanded = order.demands.iter().flat_map(|(_, wanted)| wanted).copied();
        let copies: BTreeSet<_> = demanded.filter(|it| matches!(it, Wanted::Copy(..))).collect();
        let cells: Vec<_> = columns.chain(copies).collect();
        let cell_idxs = cells.iter().copied().zip(0..).collect();
        Self { order, cells, cell_idxs, refused: BTreeSet::new() }
    }

    fn type_of(&self, id: ColumnId) -> Type {
        self.order.checker.type_of(id).expect("a cell has a value")
    }

    fn node_of(&self, id: ColumnId) -> Option<NodeId> {
        self.order.outline.flow.formula(id).map(|formula| formula.node)
    }

    fn text_of(&self, id: ColumnId) -> String {
        let flow = &self.order.outline.flow;
        let id = match flow.columns[id.0].recipe {
            Recipe::Variant { vary_idx, .. } => flow.varies[vary_idx].options,
            _ => id,
        };
        flow.formula(id).map_or_else(|| "a column".into(), |formula| formula.text.clone())
    }

    fn idx_of(&self, id: ColumnId) -> usize {
        self.cell_idxs[&Wanted::Column(self.order.resolved(id))]
    }

    fn kind_of(&self, cell: Wanted) -> Kind {
        let (flow, checker) = (&self.order.outline.flow, self.order.checker);
        let Wanted::Column(id) = cell else { return Kind::Copy };
        match &flow.columns[id.0].recipe {
            _ if self.order.given.contains(&id) => Kind::Given,
            Recipe::Variant { .. } => Kind::Variant,
            Recipe::Computed(formula) => match formula.route {
                _ if checker.is_typed_by_cpp(flow, id) => Kind::Call,
                Route::BuiltIn(_) if !self.refused.contains(&formula.node) => Kind::BuiltIn,
                _ => Kind::ByCore,
            },
            _ => Kind::ByCore,
        }
    }

    fn unit(&self) -> Unit<'a> {
        let is_in_cpp = |&cell: &Wanted| matches!(self.kind_of(cell), Kind::Call | Kind::BuiltIn);
        let cells = || self.cells.iter().copied();
        let computed: Vec<_> = cells().filter(is_in_cpp).map(column_of).collect();
        let context = (&self.order.outline.flow, self.order.checker);
        Unit::for_loop(context, &computed, cells().map(column_of))
    }

    fn entry_loop(&self, unit: &Unit, outputs: &[Wanted], result: &Type) -> Result<EntryLoop> {
        let flow = &self.order.outline.flow;
        let gate_idxs: BTreeMap<_, _> = self.order.gates.iter().copied().zip(0..).collect();
        let gate = |&cut| Gate {
            parent_idx: gate_idxs.get(&flow.cut_tree.parent(cut)).copied(),
            cell_idx: if let Cut::Where(id) = flow.cut(cut) { Some(self.idx_of(id)) } else { None },
        };
        let idxs = |cells: &[Wanted]| cells.iter().map(|cell| self.cell_idxs[cell]).collect();
        let demand = |(cut, wanted): &(_, Vec<_>)| (gate_idxs.get(cut).copied(), idxs(wanted));
        let cells = (0..).zip(&self.cells);
        let foreign = cells.filter(|&(_, &cell)| self.kind_of(cell) == Kind::ByCore);
        let foreign = foreign.map(|(idx, &cell)| Ok((idx, self.foreign_cell(column_of(cell))?)));
        Ok(EntryLoop {
            cells: self.cells.iter().map(|&cell| self.cell(cell, unit)).collect(),
            gates: self.order.gates.iter().map(gate).collect(),
            demands: self.order.demands.iter().map(demand).collect(),
            outputs: idxs(outputs),
            dtypes: result.arrays().iter().map(|array| array.dtype).collect(),
            foreign_cells: foreign.collect::<Result<_>>()?,
        })
    }

    fn cell(&self, cell: Wanted, unit: &Unit) -> Cell {
        let (flow, id, kind) = (&self.order.outline.flow, column_of(cell), self.kind_of(cell));
        let column = &flow.columns[id.0];
        let (inputs, order) = match kind {
            Kind::Given => (Vec::new(), Vec::new()),
            Kind::Copy => (vec![id], vec![id]),
            _ => {
                let inputs = self.order.input_idxs(id).into_iter().map(|idx| column.inputs[idx]);
                (inputs.collect(), self.order.inputs(id))
            }
        };
        let node = self.node_of(id).filter(|_| matches!(kind, Kind::Call | Kind::BuiltIn));
        Cell {
            kind,
            origin: match &column.recipe {
                Recipe::Stored(name) if name == SAMPLE_COLUMN => {
                    Input::Typed("ROOT::RDF::RSampleInfo".into())
                }
                _ => unit.input_for(flow, self.order.checker, id),
            },
            expected: Some(self.type_of(id)).filter(|ty| ty.is_plain()),
            inputs: inputs.into_iter().map(|input| self.idx_of(input)).collect(),
            order: order.into_iter().map(|input| self.idx_of(input)).collect(),
            source_idx: node.map(|node| unit.idx_by_node[&node]),
            path: if kind == Kind::Variant {
                flow.path_to_variant(&column.recipe)
            } else {
                Vec::new()
            },
        }
    }

    fn foreign_cell(&self, id: ColumnId) -> Result<ForeignCell> {
        let (outline, idxs) = (self.order.outline, self.order.input_idxs(id));
        let inputs = &outline.flow.columns[id.0].inputs;
        let arrays = idxs.iter().flat_map(|&idx| self.type_of(inputs[idx]).arrays());
        let dtypes = arrays.map(|array| array.dtype).collect();
        let function = Arc::new(OneStep::new(outline, self.order.checker, id, &idxs)?);
        Ok(ForeignCell { function, dtypes })
    }

    fn role(&self, texts: Vec<String>) -> Role {
        let Order { outline, gates, given, .. } = self.order;
        let bounds = |&cut| match outline.flow.cut(cut) {
            Cut::Range(bounds) => Some((cut, bounds)),
            _ => None,
        };
        let for_each_array =
            |&id: &ColumnId| vec![self.written_name(id); self.type_of(id).arrays().len() + 1];
        let written_by_array = given.iter().flat_map(for_each_array).collect();
        Role::Loop { texts, ranges: gates.iter().filter_map(bounds).collect(), written_by_array }
    }

    /// The name of a given column that a Snapshot takes from elsewhere than the loop.
    fn written_name(&self, id: ColumnId) -> Option<String> {
        let outline = self.order.outline;
        if let Recipe::Stored(name) = &outline.flow.columns[id.0].recipe
            && outline.plan.copied_columns().any(|copied| copied == name)
        {
            return Some(name.clone());
        }
        let is_it = |taken: ColumnId| {
            let column = &outline.flow.columns[taken.0];
            let inner = column.inputs.first().filter(|_| column.joins_cuts());
            self.order.resolved(*inner.unwrap_or(&taken)) == id
        };
        let actions = outline.feeds.iter().zip(&outline.plan.actions);
        let unfolded = actions.filter(|((cut, _), _)| matches!(outline.flow.cut(*cut), Cut::Any));
        let mut taken = unfolded.flat_map(|((_, ids), action)| ids.iter().zip(&action.columns));
        taken.find(|&(&taken, _)| is_it(taken)).map(|(_, name)| name.clone())
    }
}
