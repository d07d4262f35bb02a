//! Opens a file, and finds its objects and streamer records.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use skirret_codec::Compression;
use skirret_column::Buffer;

use super::directory::{Directory, Entry};
use super::header::{Header, Location, MAGIC};
use super::recovery;
use crate::bytes::Cursor;
use crate::error::ensure;
use crate::record::{Key, Record};
use crate::streamer::{Catalogue, Classes};
use crate::{Error, ErrorKind, Fetch, Result};

/// How much to read first: enough for the header, and to recognise other kinds of file.
const HEAD_LEN: u64 = 256;
const MAX_DIRECTORY_DEPTH: usize = 100;

/// An open ROOT file. Only the header is read up front, and everything else on demand.
pub struct Container {
    pub(crate) header: Header,
    /// The objects that recovery found, if the file was not closed.
    recovered: Option<Vec<Entry>>,
    classes: OnceLock<Result<Arc<Classes>>>,
    catalogue: OnceLock<Result<Arc<Catalogue>>>,
    /// The directories that have been read, by their positions and their paths.
    listings: Mutex<HashMap<(u64, String), Arc<Listing>>>,
}

/// The objects in one directory.
struct Listing {
    entries: Vec<Entry>,
    idx_by_path: HashMap<String, usize>,
}

impl Listing {
    fn get(&self, path: &str) -> Option<&Entry> {
        self.idx_by_path.get(path).map(|&idx| &self.entries[idx])
    }
}

impl Container {
    /// Reads and checks the header. If the file was never closed, scans it for its objects.
    pub fn open(fetch: &dyn Fetch) -> Result<Self> {
        let head = fetch.read(0, fetch.size().min(HEAD_LEN))?;
        // Text may start with the same word, but the version after it is a number near zero.
        let is_no_version = head.get(MAGIC.len()).is_some_and(|byte| !matches!(byte, 0 | 0xff));
        if !head.starts_with(MAGIC) || is_no_version {
            return Err(Error::new(ErrorKind::NotRoot, describe_foreign(&head)));
        }
        let truncated = |_| Error::new(ErrorKind::Truncated, "it ends inside its header");
        let mut header = Header::parse(&head).map_err(truncated)?;
        if header.end > fetch.size() {
            let detail = format!("it has {} of its {} bytes", fetch.size(), header.end);
            return Err(Error::new(ErrorKind::Truncated, detail));
        }
        let mut recovered = None;
        if Directory::read(fetch, header.top_directory())?.keys_offset == 0 {
            let scanned = recovery::scan(fetch, header.first_record)?;
            if let Some(streamers) = scanned.streamers {
                header.streamers =
                    Location { offset: streamers.offset, stored_len: streamers.stored_len };
            }
            recovered = Some(scanned.entries);
        }
        Ok(Self {
            header,
            recovered,
            classes: OnceLock::new(),
            catalogue: OnceLock::new(),
            listings: Mutex::default(),
        })
    }

    /// Returns the file size that the header in `head` states. None if `head` is no ROOT header.
    pub fn claimed_size(head: &[u8]) -> Option<u64> {
        head.starts_with(MAGIC).then(|| Header::parse(head).ok())?.map(|header| header.end)
    }

    /// Whether the UUID identifies the file. ROOT's option `reproducible` sets it to zeros.
    pub fn has_own_uuid(&self) -> bool {
        self.header.uuid != [0; 16]
    }

    /// Reads the bytes to hash for the fingerprint of `entry`: the file's header and the entry's
    /// record.
    pub fn fingerprint(&self, fetch: &dyn Fetch, entry: &Entry) -> Result<[Buffer<u8>; 2]> {
        let header = fetch.read(0, self.header.first_record.min(HEAD_LEN))?;
        Ok([header, fetch.read(entry.extent.offset, entry.extent.stored_len.into())?])
    }

    /// Reads the title of the file.
    pub fn title(&self, fetch: &dyn Fetch) -> Result<String> {
        let first_record = fetch.read(self.header.first_record, self.header.name_len.into())?;
        Ok(Key::parse(&mut Cursor::new(&first_record))?.title.into_owned())
    }

    /// Returns the position at which the last record ends.
    pub fn end(&self) -> u64 {
        self.header.end
    }

    /// Returns the file's default compression. Each record may use another.
    pub fn compression(&self) -> Compression {
        Compression::from_setting(self.header.compression)
    }

    /// Whether the file was never closed, so that its objects were found by a scan.
    pub fn was_recovered(&self) -> bool {
        self.recovered.is_some()
    }

    /// Lists every object in the file, each directory followed by its contents.
    pub fn entries(&self, fetch: &dyn Fetch) -> Result<Vec<Entry>> {
        if let Some(entries) = &self.recovered {
            return Ok(entries.clone());
        }
        let mut pending = self.listing(fetch, self.header.top_directory(), "")?.entries.clone();
        pending.reverse();
        let mut entries = Vec::new();
        let mut visited = HashSet::new();
        while let Some(entry) = pending.pop() {
            if entry.is_directory() {
                let offset = entry.subdirectory_offset();
                ensure!(
                    visited.insert(offset) && entry.path.matches('/').count() < MAX_DIRECTORY_DEPTH,
                    "the directory {} contains itself or lies too deep",
                    entry.path
                );
                let prefix = format!("{}/", entry.path);
                pending.extend(self.listing(fetch, offset, &prefix)?.entries.iter().rev().cloned());
            }
            entries.push(entry);
        }
        Ok(entries)
    }

    /// Looks up the object at `path`, reading only the directories on the way there.
    pub fn find(&self, fetch: &dyn Fetch, path: &str) -> Result<Option<Entry>> {
        let path = path.trim_start_matches('/');
        if let Some(entries) = &self.recovered {
            return Ok(entries.iter().find(|entry| entry.path == path).cloned());
        }
        let mut listing = self.listing(fetch, self.header.top_directory(), "")?;
        // A name may contain slashes, so not every slash ends the name of a directory.
        for (end, _) in path.match_indices('/') {
            if listing.get(path).is_some() {
                break;
            }
            if let Some(directory) = listing.get(&path[..end]).filter(|entry| entry.is_directory())
            {
                listing = self.listing(fetch, directory.subdirectory_offset(), &path[..=end])?;
            }
        }
        Ok(listing.get(path).cloned())
    }

    /// Lists the directory whose fields are at `offset`, and caches the result. `prefix` starts
    /// each path.
    fn listing(&self, fetch: &dyn Fetch, offset: u64, prefix: &str) -> Result<Arc<Listing>> {
        let listings = || self.listings.lock().unwrap_or_else(PoisonError::into_inner);
        let cache_key = (offset, prefix.to_owned());
        if let Some(cached) = listings().get(&cache_key) {
            return Ok(Arc::clone(cached));
        }
        let entries =
            Directory::read(fetch, offset).and_then(|directory| directory.entries(fetch, prefix));
        let entries = entries.map_err(|error| error.within(format_args!("directory /{prefix}")))?;
        let idx_by_path = entries.iter().map(|entry| entry.path.clone()).zip(0..).collect();
        let listing = Arc::new(Listing { entries, idx_by_path });
        listings().insert(cache_key, Arc::clone(&listing));
        Ok(listing)
    }

    /// Lists the direct and indirect bases of a class, as far as the file describes them.
    pub fn bases_of(&self, fetch: &dyn Fetch, class: &str) -> Result<Vec<String>> {
        Ok(self.classes(fetch)?.bases_of(class).into_iter().map(String::from).collect())
    }

    /// Reads the file's streamer records in the form that another file can take in.
    pub fn catalogue(&self, fetch: &dyn Fetch) -> Result<Catalogue> {
        let read = || match self.header.streamers {
            Location { offset: 0, .. } => Ok(Catalogue::default()),
            Location { offset, stored_len } => {
                Catalogue::parse(&Record::read(fetch, offset, stored_len)?)
            }
        };
        read().map_err(|error| error.within("the streamer records"))
    }

    /// Returns the [catalogue](Self::catalogue), which is read only once.
    pub(crate) fn shared_catalogue(&self, fetch: &dyn Fetch) -> Result<Arc<Catalogue>> {
        self.catalogue.get_or_init(|| self.catalogue(fetch).map(Arc::new)).clone()
    }

    /// Returns the class layouts in the file's streamer records, which are parsed only once.
    pub(crate) fn classes(&self, fetch: &dyn Fetch) -> Result<&Arc<Classes>> {
        let read = || {
            let Location { offset, stored_len } = self.header.streamers;
            ensure!(offset != 0, "the file has none");
            Classes::read(fetch, offset, stored_len)
        };
        let classes = self.classes.get_or_init(read);
        classes.as_ref().map_err(|error| error.clone().within("the streamer records"))
    }
}

/// Describes a file that is no ROOT file, recognising what a failed download usually leaves.
fn describe_foreign(head: &[u8]) -> String {
    let text = String::from_utf8_lossy(head).to_lowercase();
    let text = text.trim_start_matches('\u{feff}').trim_start();
    if head.is_empty() {
        "it is empty".into()
    } else if text.starts_with("version https://git-lfs") {
        "it is a Git LFS pointer; `git lfs pull` fetches the data".into()
    } else if text.starts_with("<!doctype html") || text.contains("<html") {
        "it is an HTML page, perhaps a server's error message".into()
    } else if head.starts_with(&[0x1f, 0x8b]) {
        "it is compressed with gzip; unpack it first".into()
    } else {
        format!("it starts with \"{}\"", head[..head.len().min(16)].escape_ascii())
    }
}
