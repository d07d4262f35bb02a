//! What a frame reads.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use skirret_frame::{Files, Member, Sample};

use crate::access::Access;
use crate::errors::{OrRaise, invalid};
use crate::table::Table;

#[derive(FromPyObject)]
enum Chain {
    InMemory(Py<Table>),
    /// Each file, its table, and the index of any sample.
    InFiles(Vec<(PathBuf, String, Option<usize>)>),
}

#[pyclass(frozen, module = "skirret._core")]
pub(crate) struct Dataset(pub Arc<skirret_frame::Dataset>);

#[pymethods]
impl Dataset {
    /// The samples are JSON.
    #[new]
    fn new(
        main: Chain,
        friends: Vec<(String, Chain)>,
        samples: &str,
        skips_bad_files: bool,
        access: &Access,
    ) -> PyResult<Self> {
        let samples: Vec<Sample> = serde_json::from_str(samples).map_err(invalid)?;
        let samples: Vec<_> = samples.into_iter().map(Arc::new).collect();
        let member = |(path, table, idx): (_, _, Option<usize>)| Member {
            path,
            table,
            sample: idx.map(|idx| Arc::clone(&samples[idx])),
        };
        let files = |chain| match chain {
            Chain::InMemory(table) => Ok(Files::in_memory(Arc::clone(&table.get().0))),
            Chain::InFiles(members) if members.is_empty() => Err(invalid("no files were given")),
            Chain::InFiles(members) => {
                Ok(Files::new(members.into_iter().map(member).collect(), Arc::clone(&access.0)))
            }
        };
        let friends = friends.into_iter().map(|(name, chain)| Ok((name, files(chain)?)));
        let friends = friends.collect::<PyResult<_>>()?;
        skirret_frame::Dataset::new(files(main)?, friends, skips_bad_files).map(Self).or_raise()
    }

    /// The index of each file that was left out, and the cause.
    fn skipped(&self) -> Vec<(usize, String)> {
        self.0.skipped().clone().into_iter().collect()
    }

    fn forget_skipped(&self) {
        self.0.skipped().clear();
    }
}
