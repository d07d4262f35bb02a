//! What a cache keeps of a table besides its pages: its parsed metadata, skims and results.

use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, OnceLock, PoisonError};

use skirret_cache::{CachedItems, Fetcher, Fingerprint, Identity, Layer, ParsedTable, RemoteFile};
use skirret_format::ErrorKind;

use crate::file::Origin;
use crate::schemas;
use crate::table::Location;
use crate::{Error, File, Result, Table};

impl Table {
    /// Opens the table `name` in the file at `location`. Also returns any warning for the user.
    ///
    /// If the fetcher's cache has the table parsed, none of the file's own metadata is read.
    pub fn open(
        location: &Path,
        name: &str,
        fetcher: &Arc<Fetcher>,
    ) -> Result<(Self, Option<String>)> {
        let file = if File::is_fetched(location, fetcher) {
            let (origin, parsed) = Origin::fetched(location, fetcher, Some(name))?;
            if let Some(table) = parsed.and_then(|parsed| Self::decode(&origin, name, parsed)) {
                return Ok((table, None));
            }
            File::of_origin(origin)?
        } else {
            File::open(location)?
        };
        Ok((file.table(name)?, file.warning()))
    }

    fn decode(origin: &Arc<Origin>, name: &str, parsed: ParsedTable) -> Option<Self> {
        let parse = {
            let origin = Arc::clone(origin);
            let name = name.to_owned();
            move || match File::of_origin(Arc::clone(&origin)).and_then(|file| file.table(&name)) {
                Ok(table) => Ok(table.format),
                Err(Error::Format { cause, .. }) => Err(cause),
                Err(other) => Err(skirret_format::Error::new(ErrorKind::Corrupt, other)),
            }
        };
        let (schema_name, bytes) = parsed.bytes.split_first_chunk()?;
        let schema = schemas::find(origin.remote.as_ref()?.cache()?, Fingerprint(*schema_name))?;
        let (format, streams) = skirret_format::Table::decode(bytes, schema, Box::new(parse))?;
        let location = Location { name: name.into(), resolved: OnceLock::new() };
        let mut table =
            Self::new(Arc::clone(origin), format, Some(location), Some(parsed.identity));
        origin.remote.as_ref()?.save();
        table.cached_streams = Some(streams).into();
        Some(table)
    }

    fn in_cache(&self) -> Option<(&RemoteFile, &Identity)> {
        let file = self.origin.remote.as_deref().filter(|file| file.cache().is_some());
        file.zip(self.identity.as_ref())
    }

    /// Caches the table's parsed metadata, adding the page lists of these columns. Does nothing
    /// without a cache.
    pub fn cache_metadata(&self, columns: &[String]) {
        let Some((file, identity)) = self.in_cache() else { return };
        let Some(location) = &self.location else { return };
        // Not cached: a tree's index is read from its record, and a recovered file must warn again.
        let was_recovered =
            location.resolved.get().is_some_and(|(container, _)| container.was_recovered());
        if was_recovered || self.links().index.is_some() {
            return;
        }
        let needed = self.streams_of(self.layouts(columns).iter());
        let mut cached = self.cached_streams.lock().unwrap_or_else(PoisonError::into_inner);
        if cached.as_ref().is_none_or(|cached| needed.iter().any(|id| !cached.contains(id))) {
            let cached = cached.get_or_insert_default();
            cached.extend(needed);
            file.keep_parsed(identity, &location.name, |cache| {
                let schema_name = schemas::keep(cache, self.format.schema());
                [&schema_name.0[..], &self.format.encode(cached)].concat()
            });
        }
    }

    /// Whether a cache knew this version of its file before it was opened.
    pub fn was_cached(&self) -> bool {
        self.in_cache().is_some_and(|(file, _)| file.is_recorded)
    }

    /// The fingerprint of the table's contents. None without a cache.
    pub fn fingerprint(&self) -> Option<Fingerprint> {
        self.in_cache().and_then(|(file, identity)| file.fingerprint(identity))
    }

    /// Looks up the skims or the results that the cache has for a range of entries. None without a
    /// cache.
    pub fn cached_items(&self, layer: Layer, entries: &Range<u64>) -> Option<CachedItems> {
        self.in_cache().and_then(|(file, identity)| file.cached_items(identity, layer, entries))
    }
}
