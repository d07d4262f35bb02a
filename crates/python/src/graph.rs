//! The graph in which a frame books its steps and actions.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use pyo3::prelude::*;
use skirret_frame::code::Linker;
use skirret_frame::{Action, NodeId, TokenScan};

use crate::dataset::Dataset;
use crate::errors::{OrRaise, invalid, lock, parsed};
use crate::host::Host;
use crate::monitor::waiting;
use crate::plan::Plan;
use crate::table::Table;
use crate::tree::Translation;
use crate::types::Type;

/// The steps of one frame. Nodes are numbers, and steps and actions are JSON.
#[pyclass(frozen, module = "skirret._core")]
pub(crate) struct Graph {
    inner: Mutex<skirret_frame::Graph>,
    linker: Arc<Linker>,
}

/// The route of an expression: built in, or for the compiler. See [`skirret_frame::Verdict`].
#[pyclass(frozen, module = "skirret._core")]
pub(crate) enum Verdict {
    BuiltIn { node: usize },
    NeedsCompiler { columns: Vec<String>, cause: String },
    Doubtful { columns: Vec<String>, mistake: String },
}

/// A friend of a frame's first file. See [`skirret_frame::FriendTable`].
#[pyclass(frozen, get_all, module = "skirret._core")]
pub(crate) struct FriendTable {
    alias: String,
    table: Py<Table>,
    /// Whether the friend is saved with the tree, rather than added by the user.
    is_stored: bool,
}

/// A systematic variation, with the tags of its alternatives and the columns that it varies.
#[pyclass(frozen, get_all, module = "skirret._core")]
pub(crate) struct Variation {
    name: String,
    tags: Vec<String>,
    columns: Vec<String>,
}

impl From<&skirret_frame::Variation> for Variation {
    fn from(variation: &skirret_frame::Variation) -> Self {
        Self {
            name: variation.name.clone(),
            tags: variation.tags.clone(),
            columns: variation.columns.clone(),
        }
    }
}

/// The attributes of Python's `Booking`, as far as a plan needs them.
#[derive(FromPyObject)]
struct Booking {
    /// Each action as JSON.
    actions: Vec<String>,
    /// The name and tag of each variation to compute the actions for. None is the nominal one.
    variations: Vec<Option<(String, String)>>,
}

impl Graph {
    /// Runs `work` on the graph without the GIL, since a step may open remote files.
    fn with<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&mut skirret_frame::Graph) -> T + Send,
    ) -> T {
        py.detach(|| work(&mut lock(&self.inner)))
    }
}

#[pymethods]
impl Graph {
    #[new]
    fn new(py: Python, dataset: &Dataset, host: Py<PyAny>, ignore_bounds: bool) -> PyResult<Self> {
        let linker = Arc::new(Linker::new(Host(host)));
        let graph = waiting(py, || {
            skirret_frame::Graph::new(Arc::clone(&dataset.0), Arc::clone(&linker), ignore_bounds)
        })?;
        Ok(Self { inner: Mutex::new(graph.or_raise()?), linker })
    }

    fn add(&self, py: Python, parent: usize, step: &str) -> PyResult<usize> {
        let step = parsed(step)?;
        Ok(self.with(py, |graph| graph.add(NodeId(parent), step)).or_raise()?.0)
    }

    fn check(&self, py: Python, action: &str) -> PyResult<()> {
        let action = parsed(action)?;
        self.with(py, |graph| graph.check(&action)).or_raise()
    }

    fn compile(&self, py: Python, node: usize) -> PyResult<()> {
        self.with(py, |graph| graph.compile(NodeId(node))).or_raise()
    }

    /// Books `step`, whose code is `text`, if that is built in. `declared` has the names in users' C++.
    fn route(
        &self,
        py: Python,
        parent: usize,
        step: &str,
        text: &str,
        declared: Bound<PyAny>,
    ) -> PyResult<Verdict> {
        let step = parsed(step)?;
        let mut mentioned = HashSet::new();
        for (word, _) in TokenScan::new(text).free_words() {
            mentioned.extend(declared.contains(word)?.then_some(word));
        }
        let verdict = self.with(py, |graph| {
            graph.route(NodeId(parent), step, text, &|word| mentioned.contains(word))
        });
        Ok(match verdict.or_raise()? {
            skirret_frame::Verdict::BuiltIn(node) => Verdict::BuiltIn { node: node.0 },
            skirret_frame::Verdict::NeedsCompiler { columns, cause } => {
                Verdict::NeedsCompiler { columns, cause }
            }
            skirret_frame::Verdict::Doubtful { columns, mistake } => {
                Verdict::Doubtful { columns, mistake: mistake.to_string() }
            }
        })
    }

    fn translate(
        &self,
        py: Python,
        formulas: Vec<String>,
        selection: Option<&str>,
        tree_name: &str,
        aliases: HashMap<String, String>,
    ) -> PyResult<Translation> {
        let translation =
            self.with(py, |graph| graph.translate(&formulas, selection, tree_name, &aliases));
        translation.map(Translation::from).or_raise()
    }

    fn columns_in(&self, py: Python, node: usize, text: &str) -> Vec<String> {
        self.with(py, |graph| graph.columns_in(NodeId(node), text))
    }

    fn may_be_object(&self, py: Python, node: usize, name: &str) -> bool {
        self.with(py, |graph| graph.may_be_object(NodeId(node), name))
    }

    fn column_type(&self, py: Python, node: usize, name: &str) -> PyResult<Type> {
        self.with(py, |graph| graph.column_type(NodeId(node), name)).map(Type).or_raise()
    }

    fn has_column(&self, py: Python, node: usize, name: &str) -> bool {
        self.with(py, |graph| graph.has_column(NodeId(node), name))
    }

    fn column_names(&self, py: Python, node: usize) -> Vec<String> {
        self.with(py, |graph| graph.column_names(NodeId(node)))
    }

    fn defined_names(&self, py: Python, node: usize) -> Vec<String> {
        self.with(py, |graph| {
            graph.defined_names(NodeId(node)).into_iter().map(String::from).collect()
        })
    }

    fn unaliased(&self, py: Python, node: usize, name: &str) -> String {
        self.with(py, |graph| graph.unaliased(NodeId(node), name).into())
    }

    /// Whether a column's values can be taken: it is no object that only C++ knows. With
    /// `takes_stored_objects`, any column of the main table will do.
    fn can_take(
        &self,
        py: Python,
        node: usize,
        name: &str,
        takes_stored_objects: bool,
    ) -> PyResult<bool> {
        self.with(py, |graph| {
            let node = NodeId(node);
            if takes_stored_objects && graph.is_in_main_table(node, name) {
                return Ok(true);
            }
            match graph.column_type(node, name) {
                // A defined column whose code does not compile must not be left out in silence.
                Err(error) if graph.defined_names(node).contains(&name) => Err(error).or_raise(),
                ty => Ok(ty.is_ok_and(|ty| !matches!(ty, skirret_column::Type::Opaque(_)))),
            }
        })
    }

    fn type_name(&self, py: Python, node: usize, name: &str) -> PyResult<String> {
        self.with(py, |graph| graph.type_name(NodeId(node), name)).or_raise()
    }

    fn first_table(&self, py: Python) -> Table {
        self.with(py, |graph| Table(Arc::clone(graph.first_table())))
    }

    fn friends(&self, py: Python) -> PyResult<Vec<FriendTable>> {
        let for_python = |friend: skirret_frame::FriendTable| {
            let table = Py::new(py, Table(friend.table))?;
            Ok(FriendTable { alias: friend.alias, table, is_stored: friend.is_stored })
        };
        self.with(py, |graph| graph.friends().to_vec()).into_iter().map(for_python).collect()
    }

    fn follows_call(&self, py: Python, node: usize, names: Vec<String>) -> bool {
        self.with(py, |graph| graph.follows_call(NodeId(node), &names))
    }

    fn variations(&self, py: Python, node: usize) -> Vec<Variation> {
        self.with(py, |graph| graph.variations(NodeId(node)).map(Variation::from).collect())
    }

    fn variations_of_column(&self, py: Python, node: usize, name: &str) -> Vec<Variation> {
        self.with(py, |graph| {
            graph
                .variations_of_column(NodeId(node), name)
                .into_iter()
                .map(Variation::from)
                .collect()
        })
    }

    fn variations_of(&self, py: Python, action: &str) -> PyResult<Vec<Variation>> {
        let action = parsed(action)?;
        Ok(self.with(py, |graph| {
            graph.variations_of(&action).into_iter().map(Variation::from).collect()
        }))
    }

    /// Returns those of a Snapshot's columns that must be computed, not copied from the main table.
    fn computed_among(
        &self,
        py: Python,
        node: usize,
        names: Vec<String>,
    ) -> PyResult<Vec<(String, Type)>> {
        self.with(py, |graph| {
            let node = NodeId(node);
            let mut computed = Vec::new();
            for name in names {
                if graph.has_column(node, &name) && !graph.is_copied(node, &name) {
                    let ty = graph.column_type(node, &name).or_raise()?;
                    if !graph.is_whole(node, &name) {
                        return Err(invalid(format_args!(
                            "\"{name}\" has members that a frame cannot take, so it cannot be written; its other members can"
                        )));
                    }
                    if matches!(ty, skirret_column::Type::Opaque(_)) {
                        return Err(invalid(format_args!(
                            "\"{name}\" is {ty}, which cannot be written; its members can"
                        )));
                    }
                    computed.push((name, Type(ty)));
                }
            }
            Ok(computed)
        })
    }

    fn is_in_main_table(&self, py: Python, node: usize, name: &str) -> bool {
        self.with(py, |graph| graph.is_in_main_table(NodeId(node), name))
    }

    fn first_file(&self, py: Python) -> usize {
        self.with(py, |graph| graph.first_file())
    }

    fn plan(&self, py: Python, bookings: Vec<Booking>) -> PyResult<Plan> {
        self.with(py, |graph| {
            let mut actions = Vec::new();
            for booking in bookings {
                for action in &booking.actions {
                    let nominal: Action = parsed(action)?;
                    let varied = |variation| Action { variation, ..nominal.clone() };
                    actions.extend(booking.variations.iter().cloned().map(varied));
                }
            }
            Ok(Plan { plan: graph.plan(actions).or_raise()?, linker: Arc::clone(&self.linker) })
        })
    }
}
