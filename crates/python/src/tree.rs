//! What Python's `TTree` is built on: descriptions of branches, formulas, and trees that are filled.

use std::sync::Mutex;

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use skirret_column::{DType, Type};
use skirret_histogram::Axis;
use skirret_write::{Attachments, NewLeaf, TreeHeader, TreeIndex};

use crate::errors::{OrRaise, invalid, lock};
use crate::incoming;
use crate::monitor::waiting;
use crate::output::{Output, parse_compression};
use crate::table::{StoredFriend, Table};

/// The fields of Python's `BranchSummary`. See [`skirret_write::BranchSummary`].
#[derive(IntoPyObject)]
pub(crate) struct BranchSummary {
    path: String,
    name: String,
    title: String,
    kind: &'static str,
    class_name: String,
    mother_idx: Option<usize>,
    num_entries: u64,
    basket_size: i32,
    num_baskets: usize,
    unpacked_bytes: u64,
    stored_bytes: u64,
    leaves: Vec<LeafSummary>,
}

/// The fields of one leaf of a [`BranchSummary`].
#[derive(IntoPyObject)]
struct LeafSummary {
    name: String,
    title: String,
    kind: String,
    length: i32,
    width: i32,
    is_unsigned: bool,
    counter: Option<String>,
    maximum: i64,
    type_code: i32,
}

fn summaries(branches: Vec<skirret_write::BranchSummary>) -> Vec<BranchSummary> {
    let of_leaf = |leaf: skirret_write::LeafSummary| LeafSummary {
        name: leaf.name,
        title: leaf.title,
        kind: leaf.class,
        length: leaf.len,
        width: leaf.width,
        is_unsigned: leaf.is_unsigned,
        counter: leaf.counter,
        maximum: leaf.maximum,
        type_code: leaf.type_code,
    };
    let of_branch = |branch: skirret_write::BranchSummary| BranchSummary {
        path: branch.path,
        name: branch.name,
        title: branch.title,
        kind: branch.kind,
        class_name: branch.class_name,
        mother_idx: branch.mother_idx,
        num_entries: branch.num_entries,
        basket_size: branch.basket_size,
        num_baskets: branch.baskets.count,
        unpacked_bytes: branch.baskets.unpacked_bytes,
        stored_bytes: branch.baskets.stored_bytes,
        leaves: branch.leaves.into_iter().map(of_leaf).collect(),
    };
    branches.into_iter().map(of_branch).collect()
}

/// An axis of equal bins.
#[pyclass(frozen, get_all, module = "skirret._core")]
pub(crate) struct EvenAxis {
    bins: usize,
    low: f64,
    high: f64,
}

/// Returns the axis that ROOT chooses for values from `low` to `high`.
#[pyfunction]
pub(crate) fn covering_axis(bins: usize, low: f64, high: f64, is_integer: bool) -> EvenAxis {
    let axis = Axis { is_integer, ..Axis::even(bins, 0.0, 0.0) }.fitted(low, high);
    EvenAxis { bins: axis.bins, low: axis.low, high: axis.high }
}

/// One column that a [`Translation`] defines.
#[derive(Clone)]
#[pyclass(frozen, get_all, module = "skirret._core")]
pub(crate) struct FormulaStep {
    name: String,
    code: String,
    /// Whether the code is in the built-in language.
    is_built_in: bool,
}

/// `TTreeFormula`s as the steps of a frame. See [`skirret_frame::Translation`].
#[pyclass(frozen, get_all, module = "skirret._core")]
pub(crate) struct Translation {
    steps: Vec<FormulaStep>,
    columns: Vec<String>,
    condition: Option<String>,
    values: Vec<String>,
    are_integers: Vec<bool>,
    weights: Option<String>,
    has_loop: bool,
}

impl From<skirret_frame::Translation> for Translation {
    fn from(translation: skirret_frame::Translation) -> Self {
        Self {
            steps: translation
                .steps
                .into_iter()
                .map(|step| FormulaStep {
                    name: step.name,
                    code: step.code,
                    is_built_in: step.is_built_in,
                })
                .collect(),
            columns: translation.columns,
            condition: translation.condition,
            values: translation.values,
            are_integers: translation.are_integers,
            weights: translation.weights,
            has_loop: translation.has_loop,
        }
    }
}

/// The attributes of Python's `Leaf`, as far as a new branch needs them.
#[derive(FromPyObject)]
struct LeafFields {
    name: String,
    title: String,
    kind: String,
    dtype: String,
    length: i32,
    counter: Option<String>,
}

/// The attributes of Python's `Header`.
#[derive(FromPyObject)]
struct Header<'py> {
    class_name: String,
    title: String,
    weight: f64,
    aliases: Vec<(String, String)>,
    friends: Vec<StoredFriend>,
    index: Option<SavedIndex<'py>>,
}

/// The attributes of Python's `SavedIndex`.
#[derive(FromPyObject)]
struct SavedIndex<'py> {
    formulas: [String; 2],
    majors: Bound<'py, PyBytes>,
    minors: Bound<'py, PyBytes>,
    entries: Bound<'py, PyBytes>,
}

impl From<Header<'_>> for TreeHeader {
    fn from(Header { class_name, title, weight, aliases, friends, index }: Header) -> Self {
        let numbers = |bytes: Bound<PyBytes>| {
            bytes.as_bytes().as_chunks().0.iter().copied().map(i64::from_ne_bytes).collect()
        };
        let index = index.map(|SavedIndex { formulas, majors, minors, entries }| TreeIndex {
            keys: formulas,
            arrays: [majors, minors, entries].map(numbers),
        });
        let friend = |StoredFriend { alias, table, file }| skirret_write::StoredFriend {
            alias,
            table,
            file,
        };
        let friends = friends.into_iter().map(friend).collect();
        let ntuple_class = class_name.starts_with("TNtuple").then_some(class_name);
        Self { title, weight, ntuple_class, attachments: Attachments { aliases, index, friends } }
    }
}

/// A stored tree whose branches can be described and copied. Wraps [`skirret_write::SourceTree`].
#[pyclass(frozen, module = "skirret._core")]
pub(crate) struct SourceTree(skirret_write::SourceTree);

#[pymethods]
impl SourceTree {
    #[new]
    fn new(py: Python, table: &Table) -> PyResult<Self> {
        waiting(py, || skirret_write::SourceTree::of(&table.0))?.map(Self).or_raise()
    }

    fn summaries(&self) -> Vec<BranchSummary> {
        summaries(self.0.summaries())
    }

    fn extras(&self) -> Vec<&'static str> {
        self.0.extras()
    }
}

/// Adds a table of the same file as a new cycle that shares its pages. Returns whether it could.
#[pyfunction]
pub(crate) fn add_again(py: Python, output: &Output, path: &str, table: &Table) -> PyResult<bool> {
    waiting(py, || output.with(|output| output.add_again(path, &table.0)))?
}

/// A tree that is being filled. Wraps [`skirret_write::TreeWriter`].
#[pyclass(frozen, module = "skirret._core")]
pub(crate) struct TreeWriter(Mutex<skirret_write::TreeWriter>);

impl TreeWriter {
    fn with<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&mut skirret_write::TreeWriter) -> skirret_write::Result<T> + Send,
    ) -> PyResult<T> {
        waiting(py, || work(&mut lock(&self.0)))?.or_raise()
    }
}

#[pymethods]
impl TreeWriter {
    #[new]
    fn new(name: &str, compression: &str, threads: usize) -> PyResult<Self> {
        let writer = skirret_write::TreeWriter::new(name, parse_compression(compression)?, threads);
        Ok(Self(Mutex::new(writer.or_raise()?)))
    }

    fn summaries(&self, py: Python) -> PyResult<Vec<BranchSummary>> {
        self.with(py, |writer| Ok(summaries(writer.summaries())))
    }

    fn set_compression(&self, py: Python, compression: &str) -> PyResult<()> {
        let compression = parse_compression(compression)?;
        py.detach(|| lock(&self.0).set_compression(compression));
        Ok(())
    }

    fn set_cluster_bytes(&self, py: Python, num_bytes: usize) {
        py.detach(|| lock(&self.0).set_cluster_bytes(num_bytes));
    }

    fn set_title(&self, py: Python, path: &str, title: &str) -> PyResult<()> {
        self.with(py, |writer| writer.set_title(path, title))
    }

    fn adopt(&self, py: Python, table: &Table, paths: Option<Vec<String>>) -> PyResult<()> {
        self.with(py, |writer| writer.adopt(&table.0, paths.as_deref()))
    }

    fn add_leaves(
        &self,
        py: Python,
        name: &str,
        title: &str,
        leaves: Vec<LeafFields>,
    ) -> PyResult<()> {
        let leaf = |LeafFields { name, title, kind, dtype, length, counter }| {
            let dtype = DType::from_numpy_name(&dtype).ok_or_else(|| invalid("no such number"))?;
            Ok(NewLeaf { name, title, class: kind, dtype, len: length, counter })
        };
        let leaves = leaves.into_iter().map(leaf).collect::<PyResult<_>>()?;
        self.with(py, |writer| writer.add_leaves(name, title, leaves))
    }

    /// Adds a branch of objects. `example` is a tree of buffers that has the branch's type.
    fn add_objects(
        &self,
        py: Python,
        name: &str,
        class: String,
        example: Bound<PyAny>,
    ) -> PyResult<()> {
        let ty = Type::of(&incoming::array(&example)?);
        py.detach(|| lock(&self.0).add_objects(name, class, ty));
        Ok(())
    }

    fn append(&self, py: Python, path: &str, trees: Vec<Bound<PyAny>>) -> PyResult<()> {
        let arrays: Vec<_> = trees.iter().map(incoming::array).collect::<PyResult<_>>()?;
        self.with(py, |writer| writer.append(path, &arrays))
    }

    fn set_entries(&self, py: Python, num_entries: u64, ends_cluster: bool) -> PyResult<()> {
        self.with(py, |writer| writer.set_entries(num_entries, ends_cluster))
    }

    fn clear(&self, py: Python) {
        py.detach(|| lock(&self.0).clear());
    }

    fn copy_entries(
        &self,
        py: Python,
        original: &SourceTree,
        paths: Vec<String>,
        entries: Vec<u64>,
    ) -> PyResult<()> {
        self.with(py, |writer| writer.copy_entries(&original.0, &paths, &entries))
    }

    fn copy_baskets(
        &self,
        py: Python,
        original: &SourceTree,
        paths: Vec<String>,
        recodes: bool,
    ) -> PyResult<()> {
        self.with(py, |writer| writer.copy_baskets(&original.0, &paths, recodes))
    }

    fn continues(&self, py: Python, original: &SourceTree) {
        py.detach(|| lock(&self.0).continues(&original.0));
    }

    fn table(&self, py: Python, header: Header) -> PyResult<Table> {
        let header = header.into();
        self.with(py, |writer| writer.table(header)).map(Table::new)
    }

    fn save(&self, py: Python, output: &Output, path: &str, header: Header) -> PyResult<()> {
        let header = header.into();
        py.detach(|| output.with(|output| output.add_tree(path, &mut lock(&self.0), header)))
    }
}
