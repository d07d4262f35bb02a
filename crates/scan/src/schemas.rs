//! Caches each schema once, however many files have it.
//!
//! The schema of a thousand branches takes over 100 kB, which is more than a small file's pages.
//! The last one also stays in memory, so that a chain reads and decodes it once.

use std::sync::{Arc, Mutex, Weak};

use skirret_cache::{Cache, Fingerprint};
use skirret_format::Schema;

/// A schema, with its cache and its name there.
struct CachedSchema {
    cache: Weak<Cache>,
    name: Fingerprint,
    schema: Schema,
}

/// The schema that was used last. Only ever taken with `try_lock`, since a fork may inherit it
/// locked.
static LATEST: Mutex<Option<CachedSchema>> = Mutex::new(None);

/// Applies `take` to the latest schema. None if that belongs to another cache.
fn from_latest<T>(cache: &Arc<Cache>, take: impl FnOnce(&CachedSchema) -> Option<T>) -> Option<T> {
    let latest = LATEST.try_lock().ok()?;
    latest.as_ref().filter(|cached| cached.cache.as_ptr() == Arc::as_ptr(cache)).and_then(take)
}

fn set_latest(cache: &Arc<Cache>, name: Fingerprint, schema: Schema) {
    if let Ok(mut latest) = LATEST.try_lock() {
        *latest = Some(CachedSchema { cache: Arc::downgrade(cache), name, schema });
    }
}

/// Stores a schema, and returns the name that [`find`] takes.
pub(crate) fn keep(cache: &Arc<Cache>, schema: Schema) -> Fingerprint {
    from_latest(cache, |cached| cached.schema.is(&schema).then_some(cached.name)).unwrap_or_else(
        || {
            let name = cache.keep_schema(schema.encode());
            set_latest(cache, name, schema);
            name
        },
    )
}

/// Reads a schema. None if it has been evicted.
pub(crate) fn find(cache: &Arc<Cache>, name: Fingerprint) -> Option<Schema> {
    from_latest(cache, |cached| (cached.name == name).then(|| cached.schema.clone())).or_else(
        || {
            let schema = Schema::decode(&cache.schema(name)?)?;
            set_latest(cache, name, schema.clone());
            Some(schema)
        },
    )
}
