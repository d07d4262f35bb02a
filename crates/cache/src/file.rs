//! A file at its origin, and what the cache knows of it.

use std::collections::BTreeSet;
use std::io;
use std::mem;
use std::ops::Range;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use skirret_store::{Remote, Server, is_url, read_merged, without_secrets};

use crate::extents::Extents;
use crate::record::Record;
use crate::{Cache, CachedItems, Fetcher, Fingerprint, Layer, Pushdown, TableBytes, keys, lock};

/// The first request reads this many bytes: the header, and the top directory.
const HEAD_LEN: u64 = 1024;
/// The second request reads the file's end, where writers put the list of keys, the streamers and
/// the table.
const TAIL_LEN: u64 = 128 << 10;
/// A shorter read of metadata is lengthened, since another often follows it.
const MIN_READ_LEN: u64 = 32 << 10;
const MAX_METADATA_BYTES: usize = 64 << 20;
const LIKELY_PARSED_LEN: usize = 64 << 10;

/// The hash under which a table's contents are cached. None if they must not be cached.
#[derive(Clone)]
pub struct Identity(pub(crate) Option<String>);

impl Identity {
    pub const NONE: Self = Self(None);
}

/// A table's cached metadata, as it was passed to [`RemoteFile::keep_parsed`].
pub struct ParsedTable {
    pub identity: Identity,
    pub bytes: Vec<u8>,
}

/// A file that is read through a [`Fetcher`]. Serves its metadata, and keeps its record in the
/// cache up to date.
pub struct RemoteFile {
    pub(crate) fetcher: Arc<Fetcher>,
    remote: Box<dyn Remote>,
    record_key: String,
    size: u64,
    /// Whether the cache had a record of this version of it.
    pub is_recorded: bool,
    /// Whether the cache had its metadata too.
    pub(crate) has_cached_metadata: bool,
    pub(crate) is_local: bool,
    /// Whether the origin has been seen to have this version.
    is_confirmed: Mutex<bool>,
    pub(crate) is_closed: AtomicBool,
    state: Mutex<State>,
}

/// The mutable state of a [`RemoteFile`].
#[derive(Default)]
struct State {
    record: Record,
    /// The record as the cache has it.
    saved: Record,
    /// The identities whose chunks may be of an earlier version of the file, or of another file.
    outdated: BTreeSet<String>,
    /// The metadata that has come from the origin, including read-ahead.
    fetched: Extents,
    /// The metadata that was actually read, which is all that is worth caching.
    used: Extents,
    is_metadata_saved: bool,
    /// Whether `used` has yet to be read from the cache.
    is_metadata_deferred: bool,
    /// Whether the metadata has proved wrong or stale, so that no more of it is cached.
    is_bad: bool,
}

impl RemoteFile {
    /// Opens a file, and checks the cache's record of it against the origin.
    ///
    /// `claimed_size` parses the size that a file's first bytes state. If the cache has the `table`
    /// of this name parsed, that is returned too, and the file's own metadata is not read.
    pub fn open(
        fetcher: &Arc<Fetcher>,
        location: &Path,
        claimed_size: fn(&[u8]) -> Option<u64>,
        table: Option<&str>,
    ) -> io::Result<(Arc<Self>, Option<ParsedTable>)> {
        let remote = fetcher.network.file(location)?;
        let url = without_secrets(location);
        let cache = fetcher.cache.as_ref();
        let record_key = fetcher.record_key(location);
        let saved = cache.and_then(|cache| Record::parse(&cache.get(&record_key, 1 << 10)?));
        let recorded = cache.zip(saved.as_ref());
        let parsed =
            recorded.zip(table).and_then(|((cache, record), name)| parsed(cache, record, name));
        let cached = match parsed {
            Some(_) => Some(Extents::default()),
            None => recorded.and_then(|(cache, record)| metadata(cache, record)),
        };

        let is_trusted = cached.is_some() && cache.is_some_and(|cache| !cache.options.revalidates);
        let seen = match (!is_trusted).then(|| remote.probe(HEAD_LEN, cached.is_none())).transpose()
        {
            Err(cause) if cached.is_some() && cause.kind() == io::ErrorKind::HostUnreachable => {
                fetcher.warn(format!(
                    "{url} cannot be reached, so the cache stands in for it: {cause}"
                ));
                None
            }
            seen => seen?,
        };
        let is_current = |record: &Record| {
            seen.as_ref().is_none_or(|(version, head)| record.describes(version, head))
        };
        let is_recorded = saved.as_ref().is_some_and(is_current);
        let mut state = State::default();
        match saved {
            Some(record) if is_recorded => {
                state.is_metadata_saved = cached.is_some();
                state.used = cached.unwrap_or_default();
                state.record = record.clone();
                state.saved = record;
                seen.iter().for_each(|(version, _)| state.record.note_replica(version));
                if let Some(cache) = cache.filter(|_| state.record.is_of_version_1()) {
                    let version = seen.as_ref().map(|(version, _)| version);
                    state.outdated =
                        state.record.upgrade(version, |identity| cache.has_one_owner(identity));
                }
            }
            outdated => state.outdated = outdated.unwrap_or_default().identities,
        }
        let has_cached_metadata = state.is_metadata_saved;
        let parsed = parsed.filter(|_| has_cached_metadata);
        state.is_metadata_deferred = parsed.is_some();
        if let Some((version, head)) = seen.as_ref().filter(|_| !has_cached_metadata) {
            state.fetched.add(0, head);
            let size = fetch_tail(&*remote, version.size, claimed_size(head), &mut state.fetched)?;
            state.record.describe(url, size, version, head);
        }
        let file = Arc::new(Self {
            fetcher: Arc::clone(fetcher),
            remote,
            record_key,
            size: state.record.size,
            is_recorded,
            has_cached_metadata,
            is_local: !is_url(location),
            is_confirmed: Mutex::new(seen.is_some()),
            is_closed: AtomicBool::new(false),
            state: Mutex::new(state),
        });
        fetcher.register(&file);
        Ok((file, parsed))
    }

    /// The file's size in bytes.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// The cache that it is read through, if any.
    pub fn cache(&self) -> Option<&Arc<Cache>> {
        self.fetcher.cache.as_ref()
    }

    /// Reads metadata, from memory or the cache if possible, and notes it for caching.
    pub fn read_at(&self, offset: u64, out: &mut [u8]) -> io::Result<()> {
        let len = out.len();
        let copied = {
            let mut state = lock(&self.state);
            if let Some(cache) = self.cache().filter(|_| mem::take(&mut state.is_metadata_deferred))
            {
                state.used = metadata(cache, &state.saved).unwrap_or_default();
            }
            let bytes = state.used.get(offset, len).or_else(|| state.fetched.get(offset, len));
            bytes.map(|bytes| out.copy_from_slice(bytes))
        };
        if copied.is_none() {
            let range = offset..(offset + len as u64).max(self.size.min(offset + MIN_READ_LEN));
            let bytes = self.read_origin(&[range])?;
            out.copy_from_slice(&bytes[..len]);
            let mut state = lock(&self.state);
            if state.fetched.num_bytes() < MAX_METADATA_BYTES && bytes.len() > len {
                state.fetched.add(offset, &bytes);
            }
        }
        let mut state = lock(&self.state);
        if state.used.num_bytes() < MAX_METADATA_BYTES && state.used.add(offset, out) {
            state.is_metadata_saved = false;
        }
        Ok(())
    }

    /// Reads `ranges` from the origin, bypassing the cache, and concatenates their bytes.
    pub fn read_origin(&self, ranges: &[Range<u64>]) -> io::Result<Vec<u8>> {
        self.confirm()?;
        read_merged(&*self.remote, ranges)
    }

    /// Makes sure that the origin has the version that the cache described.
    fn confirm(&self) -> io::Result<()> {
        let mut is_confirmed = lock(&self.is_confirmed);
        if !*is_confirmed {
            let (version, head) = self.remote.probe(HEAD_LEN, true)?;
            if !lock(&self.state).record.describes(&version, &head) {
                self.invalidate();
                return Err(io::Error::other(
                    "the file changed after it was cached; the next run will read it anew",
                ));
            }
            *is_confirmed = true;
        }
        Ok(())
    }

    /// The file's server, if it supports pushdown and the fetcher allows that.
    pub fn server(&self) -> Option<&dyn Server> {
        match self.fetcher.pushdown {
            Pushdown::Never => None,
            Pushdown::WhereItPays => self.remote.server(),
            Pushdown::Always => self.confirm().ok().and_then(|()| self.remote.server()),
        }
    }

    /// Computes a table's identity, and adds it to the file's record.
    pub fn identity(&self, table: &TableBytes) -> Identity {
        let Some(cache) = self.cache() else { return Identity::NONE };
        let mut state = lock(&self.state);
        let identity = state.record.identity(&self.record_key, table);
        // The same identity in a rewritten file: its pages may still have changed.
        if state.outdated.contains(&identity) && !cache.delete_layers(&Layer::ALL, &identity) {
            state.is_bad = true;
            return Identity::NONE;
        }
        state.outdated.remove(&identity);
        state.record.identities.insert(identity.clone());
        Identity(Some(identity))
    }

    /// The fingerprint of a table's contents, for anything that is derived from them. None if they
    /// must not be cached.
    pub fn fingerprint(&self, identity: &Identity) -> Option<Fingerprint> {
        let state = lock(&self.state);
        Some(fingerprint(self.cache()?, &state.record, identity.0.as_ref()?))
            .filter(|_| !state.is_bad)
    }

    /// Looks up the skims or the results that the cache has for a range of a table's entries.
    pub fn cached_items(
        &self,
        identity: &Identity,
        layer: Layer,
        entries: &Range<u64>,
    ) -> Option<CachedItems> {
        let scope = Fingerprint::of((self.fingerprint(identity)?, entries));
        Some(CachedItems::new(self.cache()?, layer, identity.0.as_ref()?, scope))
    }

    /// Caches the parsed metadata that `encode` returns, for the next opening of the table `name`.
    pub fn keep_parsed(
        &self,
        identity: &Identity,
        name: &str,
        encode: impl FnOnce(&Arc<Cache>) -> Vec<u8>,
    ) {
        if let (Some(cache), Some(identity)) = (self.cache(), &identity.0)
            && cache.can_write()
        {
            let key = parsed_key(cache, &lock(&self.state).record, identity, name);
            let bytes = encode(cache);
            cache.put(key, || Some(bytes));
        }
    }

    /// Returns whether the cached metadata equals the origin's bytes. If not, deletes all that the
    /// cache has of the file. Derived data cannot be compared, and is deleted either way.
    pub fn compare_metadata(&self) -> io::Result<bool> {
        let (ranges, cached) = lock(&self.state).used.joined();
        let is_same = self.read_origin(&ranges)? == cached;
        if !is_same {
            self.invalidate();
            self.delete_layers(&[Layer::Pages]);
        }
        match self.delete_layers(&[Layer::Metadata, Layer::Skims, Layer::Results]) {
            true => Ok(is_same),
            false => Err(io::Error::other("what was computed from it cannot be removed")),
        }
    }

    /// Deletes these layers for all the file's tables. Returns whether they are gone.
    fn delete_layers(&self, layers: &[Layer]) -> bool {
        let identities = lock(&self.state).record.identities.clone();
        let delete = |cache: &Arc<Cache>| {
            identities.iter().all(|identity| cache.delete_layers(layers, identity))
        };
        self.cache().is_none_or(delete)
    }

    /// Drops the cached metadata as wrong, so that the next opening goes to the origin.
    pub fn invalidate(&self) {
        lock(&self.state).is_bad = true;
        if let Some(cache) = self.cache().filter(|_| self.has_cached_metadata) {
            cache.delete(&keys::metadata(&lock(&self.state).saved.metadata));
            self.delete_layers(&[Layer::Metadata]);
        }
    }

    /// Writes the file's record and metadata to the cache, if they have changed.
    pub fn save(&self) {
        let Some(cache) = self.cache() else { return };
        let mut state = lock(&self.state);
        // What is kept of an earlier version must not outlive the record that says it is outdated.
        let is_clean =
            state.outdated.iter().all(|identity| cache.delete_layers(&Layer::ALL, identity));
        if state.is_bad || !is_clean {
            return;
        }
        state.outdated.clear();
        if !mem::replace(&mut state.is_metadata_saved, true) {
            let metadata = state.used.serialize();
            state.record.metadata = keys::hash([&metadata]);
            cache.put(keys::metadata(&state.record.metadata), || Some(metadata));
        }
        if state.record != state.saved {
            state.saved = state.record.clone();
            let record = serde_json::to_vec(&state.record).expect("it is plain data");
            cache.put(self.record_key.clone(), || Some(record));
        }
    }

    /// Stops prefetching, and saves the record.
    pub fn close(&self) {
        self.is_closed.store(true, Relaxed);
        self.save();
    }
}

fn metadata(cache: &Cache, record: &Record) -> Option<Extents> {
    Extents::parse(&cache.get(&keys::metadata(&record.metadata), TAIL_LEN as usize)?)
}

fn fingerprint(cache: &Cache, record: &Record, identity: &str) -> Fingerprint {
    Fingerprint::of((&cache.options.build, &record.head, identity))
}

fn parsed_key(cache: &Cache, record: &Record, identity: &str, name: &str) -> String {
    let name = Fingerprint::of((fingerprint(cache, record, identity), name));
    format!("{}/{name}", keys::folder_of(Layer::Metadata, identity))
}

/// Reads a table's parsed metadata from the cache. A record lists its tables without their names,
/// so each is tried.
fn parsed(cache: &Cache, record: &Record, name: &str) -> Option<ParsedTable> {
    const MAX_TRIED: usize = 8;
    let identities = record.identities.iter().filter(|_| !record.is_of_version_1());
    identities.take(MAX_TRIED).find_map(|identity| {
        let bytes = cache.get(&parsed_key(cache, record, identity, name), LIKELY_PARSED_LEN)?;
        Some(ParsedTable { identity: Identity(Some(identity.clone())), bytes })
    })
}

/// Fetches the file's end, and returns its size. If the server states less than the file's header
/// claims, the header is believed provided that its end can be read.
fn fetch_tail(
    remote: &dyn Remote,
    stated: u64,
    claimed: Option<u64>,
    fetched: &mut Extents,
) -> io::Result<u64> {
    let Some(claimed) = claimed.filter(|&claimed| claimed > HEAD_LEN) else {
        return Ok(stated.min(1 << 62));
    };
    let tail = claimed.saturating_sub(TAIL_LEN).max(HEAD_LEN / 2)..claimed;
    match remote.read(std::slice::from_ref(&tail)) {
        Ok(bytes) => {
            fetched.add(tail.start, &bytes[0]);
            Ok(if stated == u64::MAX { claimed } else { stated.max(claimed) })
        }
        Err(cause) if cause.kind() == io::ErrorKind::UnexpectedEof => Ok(stated.min(claimed - 1)),
        Err(cause) => Err(cause),
    }
}
