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
        access::{Access, Response, public_name, seconds_in_lzma},
        arrays::{Arrays, Reader},
        available_threads,
        axis::Axis,
        bulk::Bulk,
        dataset::{Dataset, Indexed, Inspection},
        distributed::{Coordinator, Passes},
        exit::{fail_at_exit, rename_on_success},
        file::{File, KeySummary, ObjectSummary},
        floor,
        function::Function,
        graph::{FriendTable, Graph, Variation, Verdict},
        histogram::{Histogram, Integral, Statistics},
        instance::{Deferred, Opaque, merged},
        object_file::{Reach, Symbols, Variable, read_symbols, relabelled},
        output::{CopyOutcome, Merger, Output, can_copy, spell_compression},
        plan::{JobOutput, Plan},
        rewriter::Rewriter,
        running::run,
        server::{serve, work_for_server},
        site::{TomlEntry, simulate, toml_entries},
        special::{efficiency_limit, gamma_quantile, normal_quantile, upper_gamma},
        storage::check_interruption,
        table::{ColumnSummary, StoredFriend, StoredIndex, Table},
        tree::{
            EvenAxis, FormulaStep, SourceTree, Translation, TreeWriter, add_again, covering_axis,
        },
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
