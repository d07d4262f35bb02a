//! `skirret._core`. It only converts values, releases the GIL and maps errors.

mod errors;
mod graph;
mod results;

use std::path::PathBuf;

use pyo3::prelude::*;
use skirret_scan::{File, Table};

use crate::errors::OrRaise;

fn open_table(py: Python, path: PathBuf, name: &str) -> PyResult<Table> {
    py.detach(|| File::open(&path)?.table(name)).or_raise()
}

/// The path and class of each object in a file, and whether it is a table.
#[pyfunction]
fn objects(py: Python, path: PathBuf) -> PyResult<Vec<(String, String, bool)>> {
    let entries = py.detach(|| File::open(&path)?.entries()).or_raise()?;
    Ok(entries
        .iter()
        .map(|entry| (entry.path.clone(), entry.class.clone(), entry.is_table()))
        .collect())
}

/// A column's name, its type, and what stands in the way of reading it.
type ColumnDescription = (String, String, Option<String>);

/// The number of a table's entries, and its columns.
#[pyfunction]
fn describe(py: Python, path: PathBuf, table: &str) -> PyResult<(u64, Vec<ColumnDescription>)> {
    let table = open_table(py, path, table)?;
    let columns = table.columns().iter();
    let described = columns
        .map(|column| (column.name.clone(), column.type_name.clone(), column.layout.clone().err()));
    Ok((table.num_entries(), described.collect()))
}

/// Reads and decompresses every page of the columns, and gives the number of bytes.
#[pyfunction]
fn floor(py: Python, path: PathBuf, table: &str, columns: Vec<String>) -> PyResult<u64> {
    let table = open_table(py, path, table)?;
    py.detach(|| table.decompress_only(&columns)).or_raise()
}

#[pyfunction]
fn available_threads() -> usize {
    skirret_frame::available_threads()
}

#[pymodule]
mod _core {
    use pyo3::prelude::*;

    #[pymodule_export]
    use super::{available_threads, describe, floor, graph::Graph, objects};

    #[pymodule_init]
    fn init(module: &Bound<PyModule>) -> PyResult<()> {
        module.add("version", env!("CARGO_PKG_VERSION"))?;
        module.add("is_debug_build", cfg!(debug_assertions))
    }
}
