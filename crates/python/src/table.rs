//! Tables that are open for reading: TTrees, RNTuples and arrays in memory.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use skirret_column::{Layout, Type, Values};
use skirret_frame::type_in_expressions;
use skirret_scan::{ArrayReader, ArrowStream, BulkReader, Column, Role};
use skirret_write::Format;

use crate::arrays::{Arrays, Memory, Reader, stream_capsule};
use crate::bulk::Bulk;
use crate::errors::{OrRaise, invalid};
use crate::monitor::interruptible;
use crate::{incoming, types};

/// An open table. Most methods take its columns by their indices.
#[pyclass(frozen, module = "skirret._core")]
pub(crate) struct Table(pub Arc<skirret_scan::Table>);

/// The description of one column of a table.
#[derive(PartialEq)]
#[pyclass(frozen, get_all, eq, module = "skirret._core")]
pub(crate) struct ColumnSummary {
    path: String,
    /// "data"; "group" for a split branch; "member" of another column; or "leaf" of a leaf list.
    role: &'static str,
    type_name: String,
    /// Why the column cannot be read. None if it can.
    obstacle: Option<String>,
}

/// A friend as it is saved with a tree.
#[derive(Clone)]
#[pyclass(frozen, get_all, from_py_object, module = "skirret._core")]
pub(crate) struct StoredFriend {
    pub alias: String,
    pub table: String,
    /// The path as the writer spelt it. Empty for the tree's own file.
    pub file: String,
}

#[pymethods]
impl StoredFriend {
    #[new]
    fn new(alias: String, table: String, file: String) -> Self {
        Self { alias, table, file }
    }
}

/// The index that is saved with a tree.
#[pyclass(frozen, get_all, module = "skirret._core")]
pub(crate) struct StoredIndex {
    major_formula: String,
    minor_formula: String,
    /// Rows of three 64-bit integers: the major key, the minor key and the entry.
    rows: Py<Memory>,
}

impl Table {
    pub(crate) fn new(table: skirret_scan::Table) -> Self {
        Self(Arc::new(table))
    }
}

fn describe(column: &Column) -> ColumnSummary {
    let role = match column.role {
        Role::Data => "data",
        Role::Group => "group",
        Role::Member => "member",
        Role::Leaf => "leaf",
    };
    ColumnSummary {
        path: column.path.clone(),
        role,
        type_name: column.type_name.clone(),
        obstacle: column.layout.as_ref().err().cloned(),
    }
}

#[pymethods]
impl Table {
    /// Makes a table in memory.
    /// Each array is a tree of buffers, or the [`Arrays`] that a frame took.
    #[staticmethod]
    fn of_arrays(num_entries: u64, named: Vec<(String, Bound<PyAny>)>) -> PyResult<Self> {
        let array = |(name, array): (String, Bound<PyAny>)| match array.cast::<Arrays>() {
            Ok(taken) => Ok((name, taken.get().arrays[0].clone())),
            Err(_) => Ok((name, incoming::array(&array)?)),
        };
        let arrays = named.into_iter().map(array).collect::<PyResult<Vec<_>>>()?;
        skirret_scan::Table::of_arrays("(in memory)", num_entries, &arrays)
            .map(Self::new)
            .or_raise()
    }

    #[getter]
    fn num_entries(&self) -> u64 {
        self.0.num_entries()
    }

    fn columns(&self) -> Vec<ColumnSummary> {
        self.0.columns().iter().map(describe).collect()
    }

    fn column(&self, column_idx: usize) -> ColumnSummary {
        describe(&self.0.columns()[column_idx])
    }

    /// Each column's name in a frame, and the type of its arrays if it can be read.
    fn names_and_types(&self) -> Vec<(String, Option<String>)> {
        let spelled =
            |column: &Column| Some(Type::of_layout(column.layout.as_ref().ok()?).awkward_name());
        self.0.columns().iter().map(|column| (column.name.clone(), spelled(column))).collect()
    }

    /// The names of the columns that hold each of the table's values once.
    fn distinct_columns(&self) -> Vec<&str> {
        let distinct = self.0.columns().iter().filter(|column| column.is_distinct());
        distinct.map(|column| &*column.name).collect()
    }

    /// Returns the classes that a frame can take, and whose unqualified names are in `words`.
    fn classes_named(&self, words: HashSet<String>) -> Vec<types::Type> {
        let mut classes = BTreeMap::new();
        let columns = self.0.columns().iter().filter(|column| column.role != Role::Member);
        for layout in columns.filter_map(|column| column.object()?.computable()) {
            layout.walk(&mut |inner| {
                if let Layout::Record { class: Some(class), .. } = inner
                    && class.rsplit("::").next().is_some_and(|word| words.contains(word))
                {
                    classes
                        .entry(class.clone())
                        .or_insert_with(|| types::Type(type_in_expressions(inner)));
                }
            });
        }
        classes.into_values().collect()
    }

    /// The branches that can be copied as they are, each with the distinct columns inside it.
    fn verbatim_columns(&self) -> HashMap<&str, Vec<&str>> {
        let mut branches = HashMap::new();
        let columns = self.0.columns();
        for (idx, top) in columns.iter().enumerate().filter(|(_, column)| column.verbatim.is_some())
        {
            let prefix = format!("{}/", top.path);
            let inside =
                columns.starting_at(idx + 1).take_while(|column| column.path.starts_with(&prefix));
            let distinct = [top].into_iter().chain(inside).filter(|column| column.is_distinct());
            branches
                .entry(&*top.name)
                .or_insert_with(|| distinct.map(|column| &*column.name).collect());
        }
        branches.retain(|name, _| name.chars().all(|char| Format::TTree.allows_in_name(char)));
        branches
    }

    fn page_bytes(&self, names: Vec<String>) -> PyResult<u64> {
        self.0.page_bytes(&names).or_raise()
    }

    /// Whether it is a tree that has an index saved with it.
    #[getter]
    fn has_index(&self) -> bool {
        self.0.links().index.is_some()
    }

    fn stored_index(&self, py: Python) -> PyResult<Option<StoredIndex>> {
        let Some(index) = &self.0.links().index else { return Ok(None) };
        let index = index.as_ref().map_err(invalid)?;
        let rows = index.rows().flat_map(|([major, minor], entry)| [major, minor, entry as i64]);
        let rows = Values::from(&rows.collect::<Vec<_>>()[..]);
        let [major_formula, minor_formula] = index.keys.clone();
        Ok(Some(StoredIndex { major_formula, minor_formula, rows: Py::new(py, Memory(rows))? }))
    }

    /// The tree's aliases, each with its formula.
    #[getter]
    fn aliases(&self) -> Vec<(String, String)> {
        self.0.links().aliases.clone()
    }

    #[getter]
    fn friends(&self) -> Vec<StoredFriend> {
        let friends = self.0.links().friends.iter().cloned();
        friends.map(|friend| StoredFriend::new(friend.alias, friend.table, friend.file)).collect()
    }

    /// Whether it is a TTree.
    #[getter]
    fn is_tree(&self) -> bool {
        self.0.is_tree()
    }

    #[getter]
    fn weight(&self) -> f64 {
        self.0.links().weight.unwrap_or(1.0)
    }

    /// Reads a column, or a member of one, as C++ has it. None if there is no such name.
    fn object_reader(&self, name: &str) -> PyResult<Option<Reader>> {
        if self.0.column(name).is_none() && self.0.object(name).is_none() {
            return Ok(None);
        }
        let layout = self.0.computable_layout(name).or_raise()?;
        Ok(Some(Reader::new(ArrayReader::of_layouts(Arc::clone(&self.0), vec![layout]))))
    }

    #[getter]
    fn title(&self) -> &str {
        self.0.title()
    }

    /// Whether it comes from `skirret serve`.
    #[getter]
    fn is_served(&self) -> bool {
        self.0.server().is_some()
    }

    fn has(&self, name: &str) -> bool {
        self.0.column(name).is_some()
    }

    fn path_of_leaf(&self, name: &str) -> Option<&str> {
        self.0.column_of_leaf(name).map(|column| column.path.as_str())
    }

    fn index(&self, name: &str) -> PyResult<usize> {
        self.0.column_idx(name).or_raise()
    }

    fn reader(&self, column_idxs: Vec<usize>) -> PyResult<Reader> {
        ArrayReader::new(Arc::clone(&self.0), &column_idxs).map(Reader::new).or_raise()
    }

    /// Tries codecs on samples of the table for about `seconds`, and returns the findings as JSON.
    fn try_codecs(&self, py: Python, seconds: f64, threads: usize) -> PyResult<String> {
        let time = Duration::try_from_secs_f64(seconds).map_err(invalid)?;
        let measurements = interruptible(py, |keep_going| {
            skirret_trials::measure(&self.0, time, threads, keep_going).or_raise()
        })?;
        serde_json::to_string(&measurements).map_err(invalid)
    }

    /// Reads every page of these columns, which fills a cache.
    /// Returns the number of decompressed bytes.
    fn load(&self, py: Python, column_idxs: Vec<usize>, threads: usize) -> PyResult<u64> {
        interruptible(py, |keep_going| {
            self.0.decompress_only(&column_idxs, threads, keep_going).or_raise()
        })
    }

    fn bulk(&self, column_idx: usize) -> PyResult<Bulk> {
        let reader = BulkReader::new(Arc::clone(&self.0), column_idx).or_raise()?;
        Ok(Bulk::new(reader, self.0.is_remote()))
    }

    /// A capsule of the Arrow C stream interface, which reads as its consumer asks.
    fn arrow_stream<'py>(
        &self,
        py: Python<'py>,
        column_idxs: Vec<usize>,
        names: Vec<String>,
        threads: usize,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        let reader = ArrayReader::new(Arc::clone(&self.0), &column_idxs).or_raise()?;
        stream_capsule(py, ArrowStream::new(reader, names, threads).or_raise()?)
    }
}
