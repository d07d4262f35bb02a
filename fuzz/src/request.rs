//! Fuzzes the storage server with untrusted requests.

use std::sync::Arc;

use skirret_frame::{Declined, Limits, RunRequest};
use skirret_scan::File;

const FILE: &[u8] = include_bytes!("../../tests/fixtures/pages-rntuple.root");

/// Decodes a request, and runs it on a small file. The server leaves memory and time to the system.
pub fn answer(request: &[u8]) -> Result<Vec<u8>, Declined> {
    let request: RunRequest =
        serde_json::from_slice(request).map_err(|cause| Declined::Malformed(cause.to_string()))?;
    let table = File::from_source(String::new(), Box::new(FILE.to_vec()))?.table(&request.table)?;
    request.answer(
        Arc::new(table),
        Limits { threads: 1, bins: 1 << 12, row_bytes: 1 << 20 },
        &|| true,
    )
}
