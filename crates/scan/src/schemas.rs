//! Caches each schema once, however many files have it.
//!
//! The schema of a thousand branches takes over 100 kB, which is more than a small file's pages.
//! The last one also stays in memory, so that a chain reads and decodes it once.

use std::sync::{Arc, Mutex};

use skirret_cache::{Cache, Fingerprint};
use skirret_format::Schema;

/// The schema that was used last, with its name. Only ever taken with `try_lock`, since a fork may
/// inherit it locked.
static LATEST: Mutex<Option<(Fingerprint, Schema)>> = Mutex::new(None);

/// Returns the latest schema, if `cache` has it too.
fn latest(cache: &Cache) -> Option<(Fingerprint, Schema)> {
    let latest = LATEST.try_lock().ok()?.clone();
    latest.filter(|&(name, _)| cache.has_schema(name))
}

fn set_latest(name: Fingerprint, schema: Schema) {
    if let Ok(mut latest) = LATEST.try_lock() {
        *latest = Some((name, schema));
    }
}

/// Stores a schema, and returns the name that [`find`] takes.
pub(crate) fn keep(cache: &Arc<Cache>, schema: Schema) -> Fingerprint {
    if let Some((name, _)) = latest(cache).filter(|(_, latest)| latest.is(&schema)) {
        return name;
    }
    let name = cache.keep_schema(schema.encode());
    set_latest(name, schema);
    name
}

/// Reads a schema. None if it has been evicted.
pub(crate) fn find(cache: &Cache, name: Fingerprint) -> Option<Schema> {
    if let Some((_, schema)) = latest(cache).filter(|&(latest, _)| latest == name) {
        return Some(schema);
    }
    let schema = Schema::decode(&cache.schema(name)?)?;
    set_latest(name, schema.clone());
    Some(schema)
}
