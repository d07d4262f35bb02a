//! `skirret._core`. It only converts values, releases the GIL and maps errors.

mod access;
mod arrays;
mod axis;
mod bulk;
mod dataset;
mod distributed;
mod errors;
mod exit;
mod file;
mod function;
mod graph;
mod histogram;
mod host;
mod incoming;
mod instance;
mod monitor;
mod native;
mod object_file;
mod output;
mod plan;
mod rewriter;
mod running;
mod server;
mod site;
mod special;
mod storage;
mod table;
mod tree;
mod types;

use std::path::PathBuf;

use pyo3::prelude::*;
use skirret_scan::File;

use crate::errors::OrRaise;

/// Only decompresses some columns: the floor for benchmarks. See [`skirret_scan::Table::floor`].
#[pyfunction]
fn floor(py: Python, path: PathBuf, table: &str, columns: Vec<String>) -> PyResult<u64> {
    let decompress = || {
        let table = File::open(&path)?.table(table)?;
        table.floor(&columns)
    };
    py.detach(decompress).or_raise()
}

#[pyfunction]
fn available_threads() -> usize {
    skirret_frame::available_threads()
}

#[pymodule]
mod _core {
    use pyo3::prelude::*;

    #[pymodule_export]
    use super::{
        access::Access,
        access::{public_name, seconds_in_lzma},
        arrays::Arrays,
        arrays::Reader,
        available_threads,
        axis::Axis,
        bulk::Bulk,
        dataset::{Dataset, Indexed},
        distributed::Coordinator,
        distributed::Passes,
        exit::{fail_at_exit, rename_on_success},
        file::File,
        floor,
        function::Function,
        graph::Graph,
        graph::Verdict,
        histogram::Histogram,
        instance::Deferred,
        instance::Opaque,
        instance::merged,
        object_file::read_symbols,
        object_file::relabelled,
        output::Merger,
        output::Output,
        output::can_copy,
        output::spell_compression,
        plan::JobOutput,
        plan::Plan,
        rewriter::Rewriter,
        running::run,
        server::serve,
        server::work_for_server,
        site::simulate,
        site::toml_entries,
        special::efficiency_limit,
        special::gamma_quantile,
        special::normal_quantile,
        special::upper_gamma,
        storage::check_interruption,
        table::Table,
        tree::{SourceTree, Translation, TreeWriter, add_again, covering_axis},
        types::Type,
    };

    #[pymodule_init]
    fn init(module: &Bound<PyModule>) -> PyResult<()> {
        module.add("version", env!("CARGO_PKG_VERSION"))?;
        module.add("build", crate::access::build())?;
        module.add("CACHED_RANGE_ENTRIES", skirret_frame::CACHED_RANGE_ENTRIES)?;
        module.add("is_debug_build", cfg!(debug_assertions))
    }
}
