//! The file's header, and the way from it to each object.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use skirret_codec::Compression;
use skirret_column::Buffer;
use skirret_histogram::Histogram;

use crate::bytes::Cursor;
use crate::directory::Directory;
use crate::error::ensure;
use crate::key::{Key, Record};
use crate::objects::{Origin, read_histogram, read_instance};
use crate::rntuple::StoredNTuple;
use crate::spline::Spline;
use crate::streamer::{Catalogue, Classes};
use crate::ttree::StoredTree;
use crate::{
    Deferred, Entry, Error, ErrorKind, Fetch, Instance, Result, StoredTable, Table, recovery,
    rntuple, ttree, validity,
};

pub(crate) const MAGIC: &[u8] = b"root";
/// Enough for the header, and to recognise what else a file may be.
const HEAD_LEN: u64 = 256;
/// Added to the version in the header of a file with 64-bit offsets.
pub(crate) const LARGE_FILE: i32 = 1_000_000;
const MAX_DIRECTORY_DEPTH: usize = 100;

/// What the header of a file says. Everything else is read when it is asked for.
pub struct Container {
    pub(crate) header: Header,
    /// What a scan found, in a file that was not closed.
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

#[derive(Clone, Default)]
pub(crate) struct Header {
    /// That of the ROOT that made the file. An early Python writer left a negative one.
    pub version: i32,
    pub first_record: u64,
    pub end: u64,
    /// The offset and the length of each.
    pub free_list: (u64, u32),
    pub streamers: (u64, u32),
    /// How much of the first record comes before the top directory.
    pub name_len: u32,
    pub compression: u32,
    pub uuid: [u8; 16],
}

impl Header {
    fn parse(head: &[u8]) -> Result<Self> {
        let mut cursor = Cursor::new(&head[MAGIC.len()..]);
        let version: i32 = cursor.be()?;
        let is_large = version >= LARGE_FILE;
        let (first_record, end) = (cursor.be::<u32>()?.into(), cursor.file_offset(is_large)?);
        let free_list = (cursor.file_offset(is_large)?, cursor.be()?);
        let (_num_free_segments, name_len) = (cursor.skip(4)?, cursor.be()?);
        let (_offset_width, compression) = (cursor.skip(1)?, cursor.be()?);
        let streamers = (cursor.file_offset(is_large)?, cursor.be()?);
        let version = if is_large { version % LARGE_FILE } else { version };
        let uuid = cursor.uuid();
        Ok(Self { version, first_record, end, free_list, streamers, name_len, compression, uuid })
    }

    pub(crate) fn top_directory(&self) -> u64 {
        self.first_record + u64::from(self.name_len)
    }
}

impl Container {
    pub fn open(fetch: &dyn Fetch) -> Result<Self> {
        let head = fetch.read(0, fetch.size().min(HEAD_LEN))?;
        // Text may start with the same word, but the version after it is a number near zero.
        let is_no_version = head.get(MAGIC.len()).is_some_and(|byte| !matches!(byte, 0 | 0xff));
        if !head.starts_with(MAGIC) || is_no_version {
            return Err(Error::new(ErrorKind::Foreign, describe_foreign(&head)));
        }
        let cut_header = |_| Error::new(ErrorKind::Truncated, "it ends inside its header");
        let mut header = Header::parse(&head).map_err(cut_header)?;
        if header.end > fetch.size() {
            let detail = format!("it has {} of its {} bytes", fetch.size(), header.end);
            return Err(Error::new(ErrorKind::Truncated, detail));
        }
        let mut recovered = None;
        if Directory::read(fetch, header.top_directory())?.keys_offset == 0 {
            let found = recovery::scan(fetch, header.first_record)?;
            if let Some(streamers) = found.streamers {
                header.streamers = (streamers.offset, streamers.stored_len);
            }
            recovered = Some(found.entries);
        }
        let (classes, catalogue, listings) = Default::default();
        Ok(Self { header, recovered, classes, catalogue, listings })
    }

    /// The size that the first bytes of a file say it has.
    pub fn claimed_size(head: &[u8]) -> Option<u64> {
        head.starts_with(MAGIC).then(|| Header::parse(head).ok())?.map(|header| header.end)
    }

    /// ROOT's option `reproducible` gives every file a UUID of zeros.
    pub fn has_own_uuid(&self) -> bool {
        self.header.uuid != [0; 16]
    }

    /// The bytes of the header, and of the record of `entry`.
    pub fn fingerprint(&self, fetch: &dyn Fetch, entry: &Entry) -> Result<[Buffer<u8>; 2]> {
        let header = fetch.read(0, self.header.first_record.min(HEAD_LEN))?;
        Ok([header, fetch.read(entry.extent.offset, entry.extent.stored_len.into())?])
    }

    /// The title that its writer gave it.
    pub fn title(&self, fetch: &dyn Fetch) -> Result<String> {
        let first_record = fetch.read(self.header.first_record, self.header.name_len.into())?;
        Ok(Key::parse(&mut Cursor::new(&first_record))?.title.into_owned())
    }

    /// Where its last record ends.
    pub fn end(&self) -> u64 {
        self.header.end
    }

    /// What its writer was set to. Each record may differ.
    pub fn compression(&self) -> Compression {
        Compression::from_setting(self.header.compression)
    }

    /// Whether its writer never closed it, so that its objects were found by a scan.
    pub fn was_recovered(&self) -> bool {
        self.recovered.is_some()
    }

    /// Every object in the file, each directory followed by its contents.
    pub fn entries(&self, fetch: &dyn Fetch) -> Result<Vec<Entry>> {
        if let Some(entries) = &self.recovered {
            return Ok(entries.clone());
        }
        let mut pending = self.listing(fetch, self.header.top_directory(), "")?.entries.clone();
        pending.reverse();
        let (mut entries, mut visited) = (Vec::new(), HashSet::new());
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

    /// The object at `path`. Only the directories on the way there are read.
    pub fn find(&self, fetch: &dyn Fetch, path: &str) -> Result<Option<Entry>> {
        let path = path.trim_start_matches('/');
        if let Some(entries) = &self.recovered {
            return Ok(entries.iter().find(|entry| entry.path == path).cloned());
        }
        let mut listing = self.listing(fetch, self.header.top_directory(), "")?;
        // A name may have slashes of its own, so not each of them ends that of a directory.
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

    /// The objects in the directory whose fields are at `offset`. `prefix` starts their paths.
    fn listing(&self, fetch: &dyn Fetch, offset: u64, prefix: &str) -> Result<Arc<Listing>> {
        let listings = || self.listings.lock().unwrap_or_else(PoisonError::into_inner);
        let place = (offset, prefix.to_owned());
        if let Some(known) = listings().get(&place) {
            return Ok(Arc::clone(known));
        }
        let entries = Directory::read(fetch, offset).and_then(|own| own.entries(fetch, prefix));
        let entries = entries.map_err(|error| error.within(format_args!("directory /{prefix}")))?;
        let idx_by_path = entries.iter().map(|entry| entry.path.clone()).zip(0..).collect();
        let listing = Arc::new(Listing { entries, idx_by_path });
        listings().insert(place, Arc::clone(&listing));
        Ok(listing)
    }

    /// Reads the schema of `entry`, which must be a table.
    pub fn table(&self, fetch: &dyn Fetch, entry: &Entry) -> Result<Table> {
        let read = || {
            let record = Record::read(fetch, entry.extent.offset, entry.extent.stored_len)?;
            if entry.is_rntuple() {
                rntuple::open(fetch, record.bytes())
            } else {
                let mut table = ttree::open(fetch, record, &entry.class, self.classes(fetch)?)?;
                table.links.validity = validity::read(self, fetch, (&entry.path, &table))?;
                Ok(table)
            }
        };
        read().map_err(|error| error.within(format_args!("table \"{}\"", entry.path)))
    }

    /// Reads what it takes to copy `entry`, which must be a table.
    pub fn stored_table(&self, fetch: &dyn Fetch, entry: &Entry) -> Result<StoredTable> {
        let read = || {
            let record = entry.read(fetch)?;
            if entry.is_rntuple() {
                return StoredNTuple::read(fetch, &record.unpacked()?.payload)
                    .map(StoredTable::from);
            }
            StoredTree::parse(fetch, record, &entry.class, self.classes(fetch)?)
                .map(StoredTable::from)
        };
        read().map_err(|error| error.within(format_args!("table \"{}\"", entry.path)))
    }

    /// Reads `entry`, which is neither a table nor a directory.
    ///
    /// If it `may_defer`, some of the members may be left to what comes second.
    pub fn instance(
        &self,
        fetch: &dyn Fetch,
        entry: &Entry,
        may_defer: bool,
    ) -> Result<(Instance, Option<Deferred>)> {
        let catalogue =
            || self.catalogue.get_or_init(|| self.catalogue(fetch).map(Arc::new)).clone();
        let read = || {
            let record = Record::read(fetch, entry.extent.offset, entry.extent.stored_len)?;
            let classes = self.classes(fetch)?;
            if may_defer
                && let Some((head, rest)) = Deferred::split(&record, &entry.class, classes)?
            {
                return Ok((head, Some(rest)));
            }
            Ok((read_instance(&record, entry, &Origin { classes, catalogue: &catalogue })?, None))
        };
        read().map_err(|error: Error| {
            error.within(format_args!("{} \"{}\"", entry.noun(), entry.path))
        })
    }

    /// The classes that a class derives from, as far as the file says.
    pub fn bases_of(&self, fetch: &dyn Fetch, class: &str) -> Result<Vec<String>> {
        Ok(self.classes(fetch)?.bases_of(class).into_iter().map(String::from).collect())
    }

    /// Reads only the numbers of `entry`, which must be a histogram.
    pub fn histogram(&self, fetch: &dyn Fetch, entry: &Entry) -> Result<Histogram> {
        let read = || {
            let record = Record::read(fetch, entry.extent.offset, entry.extent.stored_len)?;
            read_histogram(&record, &entry.class, self.classes(fetch)?)
        };
        read().map_err(|error| error.within(format_args!("histogram \"{}\"", entry.path)))
    }

    /// Reads `entry`, unless it is of another class than `TSpline3`.
    pub fn spline(&self, fetch: &dyn Fetch, entry: &Entry) -> Result<Spline> {
        let read = || {
            let record = Record::read(fetch, entry.extent.offset, entry.extent.stored_len)?;
            Spline::parse(&record, &entry.class, self.classes(fetch)?)
        };
        read().map_err(|error| error.within(format_args!("\"{}\"", entry.path)))
    }

    /// Its streamer records, to carry them to another file.
    pub fn catalogue(&self, fetch: &dyn Fetch) -> Result<Catalogue> {
        let read = || match self.header.streamers {
            (0, _) => Ok(Catalogue::default()),
            (offset, len) => Catalogue::parse(&Record::read(fetch, offset, len)?),
        };
        read().map_err(|error| error.within("the streamer records"))
    }

    fn classes(&self, fetch: &dyn Fetch) -> Result<&Arc<Classes>> {
        let read = || {
            let (offset, len) = self.header.streamers;
            ensure!(offset != 0, "the file has none");
            Classes::read(fetch, offset, len)
        };
        let classes = self.classes.get_or_init(read);
        classes.as_ref().map_err(|error| error.clone().within("the streamer records"))
    }
}

/// Names the things that end up in place of a ROOT file when a download goes wrong.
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
