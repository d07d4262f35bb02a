//! Parses an RNTuple's metadata for reading its entries.

use std::sync::{Arc, Mutex};

use super::columns::{self, Described};
use super::metadata::Metadata;
use super::page_list::NTupleStreams;
use super::schema::StoredSchema;
use crate::columnar::{Columns, Part};
use crate::{Fetch, Result};

/// The parts of an RNTuple's metadata that are needed to read its entries.
pub(crate) struct OpenedNTuple {
    pub title: String,
    pub columns: Arc<Columns>,
    pub parts: Arc<[Part]>,
    pub streams: NTupleStreams,
}

/// The schema that was described last. The files of a chain mostly have the same one, and
/// describing it is most of opening a file.
static LATEST: Mutex<Option<(StoredSchema, Described)>> = Mutex::new(None);

/// Describes a schema, or reuses the last result if the bytes are equal. It never waits for the
/// mutex, which a fork may leave locked.
fn described(schema: StoredSchema) -> Result<Described> {
    if let Ok(Some((latest, described))) = LATEST.try_lock().as_deref()
        && *latest == schema
    {
        return Ok(described.clone());
    }
    let described = columns::describe(&schema.parse()?);
    if let Ok(mut latest) = LATEST.try_lock() {
        *latest = Some((schema, described.clone()));
    }
    Ok(described)
}

/// Reads the metadata of the RNTuple whose anchor has these bytes.
pub(crate) fn open(fetch: &dyn Fetch, anchor: &[u8]) -> Result<OpenedNTuple> {
    let Metadata { title, schema, page_lists, .. } = Metadata::read(fetch, anchor)?;
    let Described { columns, parts, streams } = described(schema)?;
    Ok(OpenedNTuple { title, columns, parts, streams: NTupleStreams { page_lists, streams } })
}
