//! What a frame reads: chains of files, and their friends.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use skirret_frame::{Files, Friend, Keying, Member, Pairing, Sample};

use crate::access::Access;
use crate::errors::{OrRaise, invalid, parsed};
use crate::monitor::waiting;
use crate::plan::Plan;
use crate::table::Table;

/// The tables of a chain, as Python passes them.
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

/// The attributes of Python's `ChainRange`.
#[derive(FromPyObject)]
struct Chain {
    members: Members,
    partition_json: String,
}

/// The attributes of Python's `PairedFriend`.
#[derive(FromPyObject)]
struct PairedFriend {
    alias: String,
    parent_idx: Option<usize>,
    entries: FriendEntries,
}

/// How a friend is paired: by an index, or by position as a [`Chain`].
#[derive(FromPyObject)]
enum FriendEntries {
    ByIndex(Py<Indexed>),
    ByPosition(Chain),
}

fn files(
    Chain { members, partition_json }: Chain,
    samples: &[Arc<Sample>],
    access: &Access,
) -> PyResult<Arc<Files>> {
    let member = |fields: MemberFields| Member {
        path: fields.location,
        given_name: fields.given_name,
        table: fields.table,
        sample: fields.sample_idx.map(|idx| Arc::clone(&samples[idx])),
    };
    match members {
        Members::InMemory(table) => {
            Ok(Files::in_memory(Arc::clone(&table.get().0), parsed(&partition_json)?))
        }
        Members::InFiles(members) if members.is_empty() => Err(invalid("no files were given")),
        Members::InFiles(members) => Ok(Files::new(
            members.into_iter().map(member).collect(),
            Arc::clone(&access.0),
            parsed(&partition_json)?,
        )),
    }
}

/// A friend that is matched by an index. Wraps [`skirret_frame::Indexed`].
#[pyclass(frozen, module = "skirret._core")]
pub(crate) struct Indexed(Arc<skirret_frame::Indexed>);

/// The source of an index that is not stored: two formulas, or another friend. See [`Keying`].
#[derive(FromPyObject)]
enum KeyingFields {
    Built([String; 2]),
    Of(Py<Indexed>),
}

#[pymethods]
impl Indexed {
    /// Makes the friend, and checks its keys. Without a `keying`, the index is the stored one.
    #[new]
    fn new(
        py: Python,
        members: Members,
        keying: Option<KeyingFields>,
        access: &Access,
    ) -> PyResult<Self> {
        let keying = match keying {
            None => Keying::Stored,
            Some(KeyingFields::Built(formulas)) => Keying::Built(formulas),
            Some(KeyingFields::Of(other)) => Keying::Of(Arc::clone(&other.get().0)),
        };
        let files = files(Chain { members, partition_json: "null".into() }, &[], access)?;
        let indexed = skirret_frame::Indexed::new(files, keying);
        waiting(py, || indexed.check())?.or_raise()?;
        Ok(Self(indexed))
    }
}

/// What [`Dataset::inspect`] has learnt about a file that opens.
#[pyclass(frozen, get_all, module = "skirret._core")]
pub(crate) struct Inspection {
    num_entries: u64,
    /// Whether the file has passed the checks.
    is_checked: bool,
}

/// A main chain and its friends. Wraps [`skirret_frame::Dataset`].
#[pyclass(frozen, module = "skirret._core")]
pub(crate) struct Dataset(pub Arc<skirret_frame::Dataset>);

#[pymethods]
impl Dataset {
    /// Makes a data set without opening any file. `samples` and `skips` are JSON.
    #[new]
    fn new(
        main: Chain,
        friends: Vec<PairedFriend>,
        samples: &str,
        skips: &str,
        access: &Access,
    ) -> PyResult<Self> {
        let samples: Vec<Sample> = parsed(samples)?;
        let samples: Vec<_> = samples.into_iter().map(Arc::new).collect();
        let friend = |PairedFriend { alias, parent_idx, entries }| {
            let pairing = match entries {
                FriendEntries::ByIndex(indexed) => Pairing::ByIndex(Arc::clone(&indexed.get().0)),
                FriendEntries::ByPosition(chain) => {
                    Pairing::ByPosition(files(chain, &samples, access)?)
                }
            };
            Ok(Friend { alias, parent_idx, pairing })
        };
        let friends = friends.into_iter().map(friend).collect::<PyResult<_>>()?;
        let main = files(main, &samples, access)?;
        skirret_frame::Dataset::new(main, friends, parsed(skips)?).map(Self).or_raise()
    }

    /// Opens a file and runs any `checks`. Returns an [`Inspection`], or why the file is skipped.
    fn inspect<'py>(
        &self,
        py: Python<'py>,
        file_idx: usize,
        checks: Option<&Plan>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let checks = checks.map(|checks| (&checks.plan, &*checks.linker));
        match waiting(py, || self.0.inspect(file_idx, checks))?.or_raise()? {
            Ok(opened) => {
                Inspection { num_entries: opened.num_entries, is_checked: opened.is_checked }
                    .into_bound_py_any(py)
            }
            Err(cause) => cause.into_bound_py_any(py),
        }
    }
}
