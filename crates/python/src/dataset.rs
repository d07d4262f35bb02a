//! What a frame reads.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use skirret_frame::{Files, Member, Sample};

use crate::access::Access;
use crate::errors::{OrRaise, invalid, parsed};
use crate::monitor::waiting;
use crate::plan::Plan;
use crate::table::Table;

#[derive(FromPyObject)]
enum Members {
    InMemory(Py<Table>),
    InFiles(Vec<MemberFields>),
}

/// The attributes of Python's `Member`.
#[derive(FromPyObject)]
struct MemberFields {
    location: PathBuf,
    table: String,
    given_name: Option<String>,
    sample_idx: Option<usize>,
}

/// With its partition, as JSON.
type Chain = (Members, String);

#[pyclass(frozen, module = "skirret._core")]
pub(crate) struct Dataset(pub Arc<skirret_frame::Dataset>);

#[pymethods]
impl Dataset {
    /// `samples` and `skips` are JSON.
    #[new]
    fn new(
        main: Chain,
        friends: Vec<(String, Chain)>,
        samples: &str,
        skips: &str,
        access: &Access,
    ) -> PyResult<Self> {
        let samples: Vec<Sample> = parsed(samples)?;
        let samples: Vec<_> = samples.into_iter().map(Arc::new).collect();
        let member = |fields: MemberFields| Member {
            path: fields.location,
            given_name: fields.given_name,
            table: fields.table,
            sample: fields.sample_idx.map(|idx| Arc::clone(&samples[idx])),
        };
        let files = |(members, partition): Chain| match members {
            Members::InMemory(table) => {
                Ok(Files::in_memory(Arc::clone(&table.get().0), parsed(&partition)?))
            }
            Members::InFiles(members) if members.is_empty() => Err(invalid("no files were given")),
            Members::InFiles(members) => Ok(Files::new(
                members.into_iter().map(member).collect(),
                Arc::clone(&access.0),
                parsed(&partition)?,
            )),
        };
        let friends = friends.into_iter().map(|(name, chain)| Ok((name, files(chain)?)));
        let friends = friends.collect::<PyResult<_>>()?;
        skirret_frame::Dataset::new(files(main)?, friends, parsed(skips)?).map(Self).or_raise()
    }

    /// A file's entries and whether it has passed the checks of a plan, or else why it is left out.
    fn inspect<'py>(
        &self,
        py: Python<'py>,
        file_idx: usize,
        checks: Option<&Plan>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let checks = checks.map(|checks| (&checks.plan, &*checks.linker));
        match waiting(py, || self.0.inspect(file_idx, checks))?.or_raise()? {
            Ok(opened) => (opened.num_entries, opened.is_checked).into_bound_py_any(py),
            Err(cause) => cause.into_bound_py_any(py),
        }
    }
}
