//! What `skirret._cpp` needs of object files.

use std::collections::{BTreeMap, HashSet};

use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::errors::invalid;

/// A writable variable in an object file. See [`skirret_elf::Variable`].
#[derive(Clone)]
#[pyclass(frozen, get_all, module = "skirret._core")]
pub(crate) struct Variable {
    symbol: String,
    is_shared: bool,
    is_thread_local: bool,
}

/// All that an export may read, write or call. See [`skirret_elf::Reach`].
#[derive(Clone)]
#[pyclass(frozen, get_all, module = "skirret._core")]
pub(crate) struct Reach {
    variables: Vec<String>,
    undefined: Vec<String>,
    digest: String,
}

/// An object file's variables, and what each of its exports can reach.
#[pyclass(frozen, get_all, module = "skirret._core")]
pub(crate) struct Symbols {
    variables: Vec<Variable>,
    exports: BTreeMap<String, Reach>,
}

#[pyfunction]
pub(crate) fn read_symbols(content: &[u8]) -> PyResult<Symbols> {
    let analysis = skirret_elf::analyse(content).map_err(invalid)?;
    let variable = |skirret_elf::Variable { symbol, is_shared, is_thread_local }| Variable {
        symbol,
        is_shared,
        is_thread_local,
    };
    let export = |(name, skirret_elf::Reach { variables, undefined, digest })| {
        (name, Reach { variables, undefined, digest })
    };
    Ok(Symbols {
        variables: analysis.variables.into_iter().map(variable).collect(),
        exports: analysis.exports.into_iter().map(export).collect(),
    })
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
