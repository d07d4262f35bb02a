//! Keeps each schema once in a cache, however many files have it.
//!
//! The schema of a thousand branches takes over 100 kB, which is more than a small file's pages.
//! The last one also stays in memory, so that a chain reads and decodes it once.

use std::sync::{Arc, Mutex, Weak};

use skirret_cache::{Cache, Fingerprint};
use skirret_format::Schema;

/// A schema that a cache has under a name.
struct Kept {
    cache: Weak<Cache>,
    name: Fingerprint,
    schema: Schema,
}

/// Nobody waits for this lock, since a fork may leave it locked.
static LATEST: Mutex<Option<Kept>> = Mutex::new(None);

/// Gives what `take` makes of the latest schema, if that is one of this `cache`.
fn from_latest<T>(cache: &Arc<Cache>, take: impl FnOnce(&Kept) -> Option<T>) -> Option<T> {
    let latest = LATEST.try_lock().ok()?;
    latest.as_ref().filter(|kept| kept.cache.as_ptr() == Arc::as_ptr(cache)).and_then(take)
}

fn set_latest(cache: &Arc<Cache>, name: Fingerprint, schema: Schema) {
    if let Ok(mut latest) = LATEST.try_lock() {
        *latest = Some(Kept { cache: Arc::downgrade(cache), name, schema });
    }
}

/// Stores a schema, and gives the name that [`find`] takes.
pub(crate) fn keep(cache: &Arc<Cache>, schema: Schema) -> Fingerprint {
    from_latest(cache, |kept| kept.schema.is(&schema).then_some(kept.name)).unwrap_or_else(|| {
        let name = cache.keep_schema(schema.encode());
        set_latest(cache, name, schema);
        name
    })
}

/// Reads a schema. None if it has been evicted.
pub(crate) fn find(cache: &Arc<Cache>, name: Fingerprint) -> Option<Schema> {
    from_latest(cache, |kept| (kept.name == name).then(|| kept.schema.clone())).or_else(|| {
        let schema = Schema::decode(&cache.schema(name)?)?;
        set_latest(cache, name, schema.clone());
        Some(schema)
    })
}
