//! Reads remote files, with prefetching and through an optional cache.
//!
//! A [`RemoteFile`] serves a file's metadata. The pages of each stream are grouped into [`Chunks`],
//! which are what is fetched and cached. Skims and results are found through [`CachedItems`].
//! `docs/cache-format.md` specifies what a [`Cache`] stores.

mod cache;
mod chunk;
mod chunks;
mod extents;
mod fetcher;
mod file;
mod fingerprint;
mod keys;
mod layer;
mod maintenance;
mod packs;
mod recoding;
mod record;
mod slim;
mod thread_pool;
mod uses;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use cache::{Cache, CacheOptions};
pub use chunk::{Chunk, Form};
pub use chunks::{Chunks, chunks_of};
pub use fetcher::{Counts, Fetcher, Pushdown, Totals};
pub use file::{Identity, ParsedTable, RemoteFile};
pub use fingerprint::Fingerprint;
pub use layer::Layer;
pub use maintenance::{Amount, CachedFile, Inventory, Removed};
pub use packs::CachedItems;
pub use recoding::{Recoded, Recoder, Recoding};
pub use record::TableBytes;
pub use slim::{SlimRequest, fetch_missing_by_slim, slim_header};

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
