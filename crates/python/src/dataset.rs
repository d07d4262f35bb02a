//! What a frame reads.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use skirret_frame::{Files, Member, Sample};

use crate::access::Access;
use crate::errors::{OrRaise, invalid, parsed};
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

/// With its window, as JSON.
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
        let files = |(members, window): Chain| match members {
            Members::InMemory(table) => {
                Ok(Files::in_memory(Arc::clone(&table.get().0), parsed(&window)?))
            }
            Members::InFiles(members) if members.is_empty() => Err(invalid("no files were given")),
            Members::InFiles(members) => Ok(Files::new(
                members.into_iter().map(member).collect(),
                Arc::clone(&access.0),
                parsed(&window)?,
            )),
        };
        let friends = friends.into_iter().map(|(name, chain)| Ok((name, files(chain)?)));
        let friends = friends.collect::<PyResult<_>>()?;
        skirret_frame::Dataset::new(files(main)?, friends, parsed(skips)?).map(Self).or_raise()
    }

    /// The index of each file that was left out, and the cause.
    fn skipped(&self) -> BTreeMap<usize, String> {
        self.0.skipped().clone()
    }

    fn set_skipped(&self, skipped: BTreeMap<usize, String>) {
        *self.0.skipped() = skipped;
    }
}
