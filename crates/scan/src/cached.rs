//! What a cache keeps of a table beside its pages: its parsed metadata, skims and results.

use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, OnceLock, PoisonError};

use skirret_cache::{Bundles, Fetcher, Fingerprint, Identity, Layer, ParsedTable, RemoteFile};
use skirret_format::ErrorKind;

use crate::file::Origin;
use crate::schemas;
use crate::table::Place;
use crate::{Error, File, Result, Table};

impl Table {
    /// Opens the table `name` in the file at `location`, and gives what its user should know.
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
            let (origin, name) = (Arc::clone(origin), name.to_owned());
            move || match File::of_origin(Arc::clone(&origin)).and_then(|file| file.table(&name)) {
                Ok(table) => Ok(table.format),
                Err(Error::Format { cause, .. }) => Err(cause),
                Err(other) => Err(skirret_format::Error::new(ErrorKind::Corrupt, other)),
            }
        };
        let (schema_name, bytes) = parsed.bytes.split_first_chunk()?;
        let schema = schemas::find(origin.remote.as_ref()?.cache()?, Fingerprint(*schema_name))?;
        let (format, streams) = skirret_format::Table::decode(bytes, schema, Box::new(parse))?;
        let place = Place { name: name.into(), found: OnceLock::new() };
        let mut table = Self::new(Arc::clone(origin), format, Some(place), Some(parsed.identity));
        origin.remote.as_ref()?.save();
        table.kept_streams = Some(streams).into();
        Some(table)
    }

    fn in_cache(&self) -> Option<(&RemoteFile, &Identity)> {
        let file = self.origin.remote.as_deref().filter(|file| file.cache().is_some());
        file.zip(self.identity.as_ref())
    }

    /// Has any cache keep its metadata parsed, with the pages of these columns among others.
    pub fn keep_metadata(&self, columns: &[String]) {
        let (Some((file, identity)), Some(place)) = (self.in_cache(), &self.place) else { return };
        // An index is read from the table's record, and a recovered file deserves its warning.
        let was_recovered =
            place.found.get().is_some_and(|(container, _)| container.was_recovered());
        if was_recovered || self.links().index.is_some() {
            return;
        }
        let wanted = self.streams_of(self.layouts(columns).iter());
        let mut kept = self.kept_streams.lock().unwrap_or_else(PoisonError::into_inner);
        if kept.as_ref().is_none_or(|kept| wanted.iter().any(|id| !kept.contains(id))) {
            let kept = kept.get_or_insert_default();
            kept.extend(wanted);
            file.keep_parsed(identity, &place.name, |cache| {
                let schema_name = schemas::keep(cache, self.format.schema());
                [&schema_name.0[..], &self.format.encode(kept)].concat()
            });
        }
    }

    /// Whether a cache knew this version of its file before it was opened.
    pub fn was_cached(&self) -> bool {
        self.in_cache().is_some_and(|(file, _)| file.is_recorded)
    }

    /// Stands for its contents. None without a cache.
    pub fn fingerprint(&self) -> Option<Fingerprint> {
        self.in_cache().and_then(|(file, identity)| file.fingerprint(identity))
    }

    /// The skims or the results that a cache has for some entries.
    pub fn bundles(&self, layer: Layer, entries: &Range<u64>) -> Option<Bundles> {
        self.in_cache().and_then(|(file, identity)| file.bundles(identity, layer, entries))
    }
}
