//! The client's side: sending a task to a server.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use skirret_scan::{Operation, Refusal, Table};

use super::Answer;
use crate::{Counts, Plan, Sample};

/// A client's request to run a plan on some entries of one file. Sent as JSON.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RunRequest {
    /// The client's name for the file, in messages and in `rdfsampleinfo_`.
    pub file_name: String,
    pub table: String,
    pub(crate) sample: Option<Arc<Sample>>,
    pub(crate) plan: Arc<Plan>,
    /// The entries to run, numbered within the file.
    pub(crate) entries: Range<u64>,
    /// The number that the file's first entry has in the data set.
    #[serde(default)]
    pub(crate) first_entry: u64,
    #[serde(default)]
    pub(crate) counts: Counts,
    /// The client's limit on the entries in a batch. None leaves it to the server.
    pub(crate) batch_entries: Option<usize>,
    /// The most bytes of rows that are worth sending. None for no limit.
    pub(crate) most_bytes: Option<u64>,
}

impl RunRequest {
    /// Sends the request to the server of `table`. Returns the answer, and its size on the wire.
    pub(crate) fn send(
        &self,
        table: &Table,
        keeps_waiting: &dyn Fn() -> bool,
    ) -> Result<(Answer, u64), Refusal> {
        let server =
            table.server().ok_or_else(|| Refusal::Other("the server has changed".into()))?;
        let body = serde_json::to_vec(self).map_err(|cause| Refusal::Other(cause.to_string()))?;
        let mut answer = None;
        server.request(Operation::Run, &body, keeps_waiting, &mut |body| {
            Answer::read(body, self, table).map(|read| answer = Some(read))
        })?;
        Ok(answer.expect("it was read"))
    }
}
