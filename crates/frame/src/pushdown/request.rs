use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Counts, Plan, Sample};

/// It travels as JSON.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RunRequest {
    /// What the client calls the file, in messages and in `rdfsampleinfo_`.
    pub file_name: String,
    pub table: String,
    pub(crate) sample: Option<Arc<Sample>>,
    pub(crate) plan: Arc<Plan>,
    /// Within the file.
    pub(crate) entries: Range<u64>,
    /// The number that the file's first entry has in the data set.
    #[serde(default)]
    pub(crate) first_entry: u64,
    #[serde(default)]
    pub(crate) counts: Counts,
    /// Sums are rounded batch by batch, so the same batches give the same bits.
    pub(crate) batch_entries: Option<usize>,
    /// Rows that take more than this are not wanted.
    pub(crate) most_bytes: Option<u64>,
}
