//! Reads files that are far away: ahead of need, and through a cache if there is one.
//!
//! A [`RemoteFile`] serves a file's metadata. The pages of each column are grouped into [`Chunks`],
//! which are what is fetched and kept. Skims and results are kept in [`Bundles`].
//! `docs/cache.md` specifies what a [`Cache`] stores.

mod bundles;
mod cache;
mod chunk;
mod chunks;
mod extents;
mod fetcher;
mod file;
mod fingerprint;
mod keys;
mod layer;
mod recoding;
mod record;
mod slim;
mod upkeep;
mod uses;
mod workers;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use bundles::Bundles;
pub use cache::{Cache, CacheOptions};
pub use chunk::{Chunk, Form};
pub use chunks::{Chunks, chunks_of};
pub use fetcher::{Counts, Fetcher, Pushdown, Totals};
pub use file::{Identity, ParsedTable, RemoteFile};
pub use fingerprint::Fingerprint;
pub use layer::Layer;
pub use recoding::{Recoded, Recoder, Recoding};
pub use record::TableBytes;
pub use slim::{SlimRequest, slim_header, stream_missing};
pub use upkeep::{Amount, CachedFile, Inventory, Removed};

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
