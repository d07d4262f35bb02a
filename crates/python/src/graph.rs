use std::collections::HashMap;
use std::mem;
use std::sync::{Arc, Mutex};

use pyo3::prelude::*;
use serde::de::DeserializeOwned;
use skirret_column::Type;
use skirret_frame::code::Linker;
use skirret_frame::{Action, Drain, Error, Kind, NodeId, Progress, Settings, Variation};

use crate::dataset::Dataset;
use crate::errors::{OrRaise, invalid, lock};
use crate::host::{Form, Host, form_of};
use crate::output::Output;
use crate::results;
use crate::rewriter::{Rewriter, WantedColumn};
use crate::table::Table;

/// The steps of one frame. Nodes are numbers, and steps and actions are JSON.
#[pyclass(frozen, module = "skirret._core")]
pub(crate) struct Graph {
    inner: Mutex<skirret_frame::Graph>,
    dataset: Arc<skirret_frame::Dataset>,
    linker: Arc<Linker>,
}

/// Its name, its tags and its columns.
type VariationFields = (String, Vec<String>, Vec<String>);
/// An action, and the variations to compute it for. Nothing stands for the nominal one.
type Booking = (String, Vec<Option<(String, String)>>);
/// Each result, any warnings, and the number of entries.
type Outcome<'py> = (Vec<Bound<'py, PyAny>>, Vec<String>, u64);

fn parsed<T: DeserializeOwned>(json: &str) -> PyResult<T> {
    serde_json::from_str(json).map_err(invalid)
}

fn fields(variation: &Variation) -> VariationFields {
    (variation.name.clone(), variation.tags.clone(), variation.columns.clone())
}

impl Graph {
    /// The caller must not hold the GIL while it waits, since a step may open remote files.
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
        let (dataset, linker) = (Arc::clone(&dataset.0), Arc::new(Linker::new(Host(host))));
        let graph = py.detach(|| {
            skirret_frame::Graph::new(Arc::clone(&dataset), Arc::clone(&linker), ignore_bounds)
        });
        Ok(Self { inner: Mutex::new(graph.or_raise()?), dataset, linker })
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

    fn unknown_names(&self, py: Python, node: usize, text: &str) -> Vec<(String, String)> {
        self.with(py, |graph| graph.unknown_names(NodeId(node), text))
    }

    fn is_column(&self, py: Python, node: usize, name: &str) -> bool {
        self.with(py, |graph| graph.is_column(NodeId(node), name))
    }

    fn may_be_object(&self, py: Python, node: usize, name: &str) -> bool {
        self.with(py, |graph| graph.may_be_object(NodeId(node), name))
    }

    fn form(&self, py: Python, node: usize, name: &str) -> PyResult<Form> {
        self.with(py, |graph| graph.column_type(NodeId(node), name)).map(form_of).or_raise()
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

    fn is_alias(&self, py: Python, node: usize, name: &str) -> bool {
        self.with(py, |graph| graph.is_alias(NodeId(node), name))
    }

    /// Whether it is numbers or strings, or else anything that the main table has, if that will do.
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
                found => Ok(found.is_ok_and(|ty| array_type(name, ty).is_ok())),
            }
        })
    }

    fn type_name(&self, py: Python, node: usize, name: &str) -> PyResult<String> {
        self.with(py, |graph| graph.type_name(NodeId(node), name)).or_raise()
    }

    fn first_tables(&self, py: Python) -> Vec<Table> {
        self.with(py, |graph| graph.first_tables().iter().cloned().map(Table).collect())
    }

    fn variations(&self, py: Python, node: usize) -> Vec<VariationFields> {
        self.with(py, |graph| graph.variations(NodeId(node)).map(fields).collect())
    }

    fn variations_of(&self, py: Python, action: &str) -> PyResult<Vec<VariationFields>> {
        let action = parsed(action)?;
        Ok(self.with(py, |graph| graph.variations_of(&action).into_iter().map(fields).collect()))
    }

    /// Plans a table at `path` with these of the columns that `node` sees. Also gives the names of
    /// those that the frame must compute, since they are not simply the main table's.
    fn rewriter(
        &self,
        py: Python,
        node: usize,
        columns: Vec<WantedColumn>,
        path: &str,
        format: &str,
    ) -> PyResult<(Rewriter, Vec<String>)> {
        self.with(py, |graph| {
            let (node, main) = (NodeId(node), Arc::clone(&graph.first_tables()[0]));
            let (mut names, mut types) = (Vec::new(), HashMap::new());
            for (_, name, ..) in &columns {
                if graph.has_column(node, name) && !graph.is_in_main_table(node, name) {
                    types.insert(
                        name.clone(),
                        array_type(name, graph.column_type(node, name).or_raise()?)?,
                    );
                    names.push(name.clone());
                }
            }
            Ok((
                Rewriter::plan(&main, columns, |name| types.get(name).cloned(), (path, format))?,
                names,
            ))
        })
    }

    /// Each of `snapshots` streams a range of the results into an output. It gives nothing if the run
    /// must start again, without a file that turned out to be bad.
    ///
    /// Calls `report(entries, fraction)` now and then. An exception in it, or Ctrl-C, ends the run.
    fn run<'py>(
        &self,
        py: Python<'py>,
        bookings: Vec<Booking>,
        snapshots: Vec<(usize, usize, Py<Rewriter>, Py<Output>)>,
        settings: (usize, bool, usize),
        report: Py<PyAny>,
    ) -> PyResult<Option<Outcome<'py>>> {
        let plan = self.with(py, |graph| {
            let mut actions = Vec::new();
            for (action, variations) in bookings {
                let nominal: Action = parsed(&action)?;
                actions.extend(
                    variations.into_iter().map(|variation| Action { variation, ..nominal.clone() }),
                );
            }
            graph.plan(actions).or_raise()
        })?;
        let (mut interruption, mut num_entries) = (Ok(()), 0);
        let mut monitor = |Progress { entries, fraction }| {
            num_entries = entries;
            interruption = Python::attach(|py| {
                py.check_signals()?;
                report.call1(py, (entries, fraction)).map(drop)
            });
            interruption.is_ok()
        };
        let (threads, keeps_order, batch_entries) = settings;
        let settings = Settings { linker: &self.linker, threads, keeps_order, batch_entries };
        let warnings = Mutex::new(Vec::new());
        let warn = |warning| lock(&warnings).push(warning);
        let failure = Mutex::new(Ok(()));
        let drain: Drain = &|table, partials, keep_going| {
            snapshots.iter().try_for_each(|(start, end, rewriter, output)| {
                let partials = &mut partials[*start..*end];
                match rewriter.get().drain(output.get(), table, partials, &mut |_| keep_going()) {
                    Ok(of_input) => Ok(of_input?),
                    Err(error) => {
                        Err(Error::Cancelled).inspect_err(|_| *lock(&failure) = Err(error))
                    }
                }
            })
        };
        let drain = Some(drain).filter(|_| !snapshots.is_empty());
        let outcome = py.detach(|| {
            skirret_frame::run(plan, &self.dataset, settings, &mut monitor, &warn, drain)
        });
        interruption?;
        mem::replace(&mut *lock(&failure), Ok(()))?;
        if let Err(Error::Restart) = outcome {
            return Ok(None);
        }
        let results =
            outcome.or_raise()?.into_iter().map(|partial| results::to_python(py, partial));
        Ok(Some((results.collect::<PyResult<_>>()?, lock(&warnings).clone(), num_entries)))
    }
}

fn array_type(name: &str, ty: skirret_frame::Type) -> PyResult<Type> {
    let innermost = match ty.kind {
        Kind::Number => Type::Number(ty.dtype),
        Kind::Text => Type::Text,
        Kind::Vector(_) | Kind::Object(_) => {
            return Err(invalid(format!(
                "\"{name}\" is {ty}, which cannot be written; its members can"
            )));
        }
    };
    Ok((0..ty.depth).fold(innermost, |items, _| Type::List(Box::new(items))))
}
