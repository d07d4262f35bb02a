//! Compares what a cache has of a file with the file itself.

use std::path::Path;
use std::sync::Arc;

use skirret_cache::Fetcher;

use crate::{Error, File, Result};

/// Removes from the fetcher's cache whatever differs from the file at `location`.
pub fn compare_with_origin(location: &Path, fetcher: &Arc<Fetcher>) -> Result<()> {
    let file = File::open_through(location, fetcher)?;
    let failed = |cause| Error::Open { file: file.name().into(), cause };
    let Some(remote) = file.remote() else { return Ok(()) };
    if !remote.compare_metadata().map_err(failed)? {
        return Ok(());
    }
    for entry in file.entries()?.iter().filter(|entry| entry.is_table()) {
        let table = file.table(&entry.path)?;
        let layouts = table.columns().iter().filter_map(|column| column.layout.as_ref().ok());
        for id in table.streams_of(layouts) {
            table.stream(id)?.compare_with_origin(&table).map_err(failed)?;
        }
    }
    file.close();
    Ok(())
}
