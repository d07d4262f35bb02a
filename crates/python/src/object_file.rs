//! What `skirret._cpp` needs of object files.

use std::collections::{BTreeMap, HashSet};

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use skirret_elf::{Reach, Variable};

use crate::errors::invalid;

/// The fields of Python's `Reach`.
type ReachFields = (Vec<String>, Vec<String>, String);
/// The fields of Python's `Variable`s, and the reach of each export.
type ObjectSymbols = (Vec<(String, bool, bool)>, BTreeMap<String, ReachFields>);

/// Lists an object file's variables, and what each of its exports can reach.
#[pyfunction]
pub(crate) fn read_symbols(content: &[u8]) -> PyResult<ObjectSymbols> {
    let analysis = skirret_elf::analyse(content).map_err(invalid)?;
    let variable =
        |variable: Variable| (variable.symbol, variable.is_shared, variable.is_thread_local);
    let fields = |reach: Reach| (reach.variables, reach.undefined, reach.digest);
    let variables = analysis.variables.into_iter().map(variable).collect();
    let exports = analysis.exports.into_iter().map(|(name, reach)| (name, fields(reach)));
    Ok((variables, exports.collect()))
}

#[pyfunction]
pub(crate) fn relabelled<'py>(
    py: Python<'py>,
    content: &[u8],
    suffix: &str,
    plain: HashSet<String>,
) -> PyResult<Bound<'py, PyBytes>> {
    Ok(PyBytes::new(py, &skirret_elf::relabelled(content, suffix, &plain).map_err(invalid)?))
}
