//! An open table: its columns, their layouts and their streams.

use std::borrow::{Borrow, Cow};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use skirret_cache::{Chunks, Identity};
use skirret_column::{Array, Layout, PartId, did_you_mean, parallel};
use skirret_format::{
    Catalogue, Column, Columns, Container, Entry, Fetch, Links, PageInfo, PartKind, Stored,
    StoredRecord, StoredTable, StreamId,
};
use skirret_store::Server;

use crate::file::Origin;
use crate::recoding::StreamRecoder;
use crate::stream::Stream;
use crate::{Error, File, Result};

/// The suffix that turns a column's name into the name of its [verbatim](Column::verbatim) entries.
pub const VERBATIM: &str = "/#entries";
/// The most levels of members that a name may have after its column.
const MAX_PATH_LEN: usize = 64;

/// A TTree or an RNTuple in an open file.
pub struct Table {
    pub(crate) origin: Arc<Origin>,
    pub(crate) format: skirret_format::Table,
    /// None for a table in memory.
    pub(crate) location: Option<Location>,
    /// The table's identity in a cache. None for a file that is read straight from a disk.
    pub(crate) identity: Option<Identity>,
    /// The streams whose page lists are in the cached metadata. None if the cache has no parsed
    /// metadata of the table.
    pub(crate) cached_streams: Mutex<Option<BTreeSet<StreamId>>>,
    streams: Mutex<HashMap<StreamId, Arc<Stream>>>,
}

/// Where a table is in its file.
pub(crate) struct Location {
    /// The name that it was opened by.
    pub name: String,
    /// The file's container and the table's key. A table from a cache resolves them only on demand.
    pub resolved: OnceLock<(Arc<Container>, Entry)>,
}

impl Table {
    pub(crate) fn new(
        origin: Arc<Origin>,
        format: skirret_format::Table,
        location: Option<Location>,
        identity: Option<Identity>,
    ) -> Self {
        Self {
            origin,
            format,
            location,
            identity,
            cached_streams: Mutex::default(),
            streams: Mutex::default(),
        }
    }

    /// Returns the file's container and the table's key. None for a table in memory.
    fn resolve(&self) -> Result<Option<&(Arc<Container>, Entry)>> {
        let Some(Location { name, resolved }) = &self.location else { return Ok(None) };
        if resolved.get().is_none() {
            _ = resolved.set(File::of_origin(Arc::clone(&self.origin))?.locate_table(name)?);
        }
        Ok(resolved.get())
    }

    /// Creates a table in memory from named arrays. See [`skirret_format::Table::of_arrays`].
    pub fn of_arrays(
        file_name: &str,
        num_entries: u64,
        arrays: &[(String, Array)],
    ) -> Result<Self> {
        let origin = Origin::new(file_name.into(), Box::new(Vec::new()), None);
        let format = skirret_format::Table::of_arrays(num_entries, arrays)
            .map_err(|cause| origin.blame(cause))?;
        Ok(Self::new(Arc::new(origin), format, None, None))
    }

    /// The path or URL of its file, without secrets.
    pub fn file_name(&self) -> &str {
        &self.origin.name
    }

    /// The size of its file in bytes. Zero for a table in memory.
    pub fn file_size(&self) -> u64 {
        self.origin.size()
    }

    /// A TTree's title, or an RNTuple's description.
    pub fn title(&self) -> &str {
        &self.format.title
    }

    /// What a TTree refers to besides its branches, such as its friends and its index.
    pub fn links(&self) -> &Links {
        &self.format.links
    }

    /// The table's own number of entries, whatever its friends have.
    pub fn num_entries(&self) -> u64 {
        self.format.num_entries()
    }

    /// The index and the entries of the section that holds `entry`, which must be in the table.
    pub(crate) fn section_of(&self, entry: u64) -> (usize, Range<u64>) {
        assert!(entry < self.num_entries(), "the entry lies outside the table");
        let starts = &self.format.section_starts;
        let section_idx = starts.partition_point(|&start| start <= entry) - 1;
        (section_idx, starts[section_idx]..starts[section_idx + 1])
    }

    /// All its columns, including the unreadable ones.
    pub fn columns(&self) -> &Columns {
        &self.format.columns
    }

    /// Looks up a column by name. See [`Self::object`] for the members inside one.
    pub fn column(&self, name: &str) -> Option<&Column> {
        self.columns().idx_of(name).map(|idx| &self.columns()[idx])
    }

    /// The column of a tree's first leaf of this name. None if [`Self::column`] returns the same.
    /// `TTree` prefers that leaf to a branch of the name, if the branch holds no objects.
    pub fn column_of_leaf(&self, name: &str) -> Option<&Column> {
        let named = self.column(name);
        if self.is_rntuple() || named.is_some_and(Column::holds_objects) {
            return None;
        }
        let first = self.columns().iter().find(|column| column.leaf_name() == Some(name))?;
        named.is_none_or(|named| !std::ptr::eq(named, first)).then_some(first)
    }

    /// Looks up a column's index. The error suggests a similar name.
    pub fn column_idx(&self, name: &str) -> Result<usize> {
        self.columns().idx_of(name).ok_or_else(|| {
            let hint = did_you_mean(name, self.columns().names());
            Error::UnknownColumn { file: self.origin.name.clone(), name: name.into(), hint }
        })
    }

    /// The layout of a column, or the error that says why it cannot be read.
    pub fn layout(&self, column_idx: usize) -> Result<&Layout> {
        let layout = self.columns()[column_idx].layout.as_ref();
        layout.map_err(|obstacle| self.unreadable(column_idx, obstacle))
    }

    /// Finds the counter of a list column: the column that the file says has its lengths.
    pub fn counter_of(&self, column_idx: usize) -> Option<usize> {
        let &Layout::List { offsets, .. } = self.columns()[column_idx].layout.as_ref().ok()? else {
            return None;
        };
        let counts_them = |column: &Column| {
            let Ok(Layout::Numbers { part, .. }) = column.layout else { return false };
            match (self.format.part(part).kind, self.format.part(offsets).kind) {
                (PartKind::Lengths { lists, .. }, _) => lists == offsets,
                (PartKind::Numbers(stored), PartKind::CountedLists(counter)) => {
                    stored == counter.counts
                }
                _ => false,
            }
        };
        // Of several columns with one path, only the first can be looked up.
        let is_reachable =
            |&idx: &usize| self.columns().idx_of(&self.columns()[idx].path) == Some(idx);
        self.columns().iter().position(counts_them).filter(is_reachable)
    }

    /// The layout of what a `Snapshot` copies: a column, or its [verbatim](Column::verbatim)
    /// entries.
    pub fn copied_layout(&self, name: &str) -> Result<&Layout> {
        let Some(name) = name.strip_suffix(VERBATIM) else {
            return self.layout(self.column_idx(name)?);
        };
        let column_idx = self.column_idx(name)?;
        let verbatim = self.columns()[column_idx].verbatim.as_ref();
        verbatim.ok_or_else(|| self.unreadable(column_idx, "it is not stored as in the first file"))
    }

    /// Whether it is stored as an RNTuple.
    pub fn is_rntuple(&self) -> bool {
        self.format.is_rntuple
    }

    /// Whether it is stored as a TTree. A table in memory is neither that nor an RNTuple.
    pub fn is_tree(&self) -> bool {
        self.location.is_some() && !self.is_rntuple()
    }

    /// Reads its stored branches or fields and their streamers, for a table that copies its
    /// objects. None for a table in memory.
    pub fn original(&self) -> Result<Option<(StoredTable, Catalogue)>> {
        let read = |(container, entry): &(Arc<Container>, Entry)| {
            Ok((container.stored_table(&*self.origin, entry)?, container.catalogue(&*self.origin)?))
        };
        self.resolve()?.map(read).transpose().map_err(|cause| self.origin.blame(cause))
    }

    /// The bytes of its file, for callers that copy its pages.
    pub fn fetch(&self) -> &dyn Fetch {
        &*self.origin
    }

    /// The container of its file. None for a table in memory.
    pub fn container(&self) -> Result<Option<&Container>> {
        Ok(self.resolve()?.map(|(container, _)| &**container))
    }

    /// Reads the table's own record from its file. None for a table in memory.
    pub fn record(&self) -> Result<Option<StoredRecord>> {
        let record = self.resolve()?.map(|(_, entry)| entry.read(&*self.origin));
        record.transpose().map_err(|cause| self.origin.blame(cause))
    }

    /// Reads its file's `TProcessID` records, each with its name. ROOT follows a `TRef` only if it
    /// finds the record of that number.
    pub fn process_ids(&self) -> Result<Vec<(String, StoredRecord)>> {
        let read = |container: &Container| {
            let entries = container.entries(&*self.origin)?.into_iter();
            let ids = entries.filter(|entry| entry.class == "TProcessID");
            ids.map(|entry| Ok((entry.path.clone(), entry.read(&*self.origin)?))).collect()
        };
        let ids = self.resolve()?.map_or(Ok(Vec::new()), |(container, _)| read(container));
        ids.map_err(|cause| self.origin.blame(cause))
    }

    /// The layout, as C++ has it, of a column or of a member inside one, such as `jets.p4.fE`.
    pub fn object(&self, name: &str) -> Option<Cow<'_, Layout>> {
        if let Some(column) = self.column(name) {
            return column.object().map(Cow::Borrowed);
        }
        let ends = [name.len()].into_iter().chain(name.rmatch_indices('.').map(|(idx, _)| idx));
        let member_after = |end| {
            let (column_name, path) = name.split_at(end);
            // A split branch's name may end with a dot.
            let column =
                self.column(column_name).or_else(|| self.column(&format!("{column_name}.")))?;
            let member = |layout: Cow<Layout>, name| layout.member(name).map(Cow::Owned);
            path.split('.').skip(1).try_fold(Cow::Borrowed(column.object()?), member)
        };
        ends.take(MAX_PATH_LEN).find_map(member_after)
    }

    /// The layout of what expressions can use of an [object](Self::object), or the error that says
    /// why they cannot.
    pub fn computable_layout(&self, name: &str) -> Result<Layout> {
        let object = self.object(name);
        if let Some(layout) = object.as_ref().and_then(|layout| layout.computable()) {
            return Ok(layout);
        }
        let obstacle =
            "a frame takes no pointers, optional values or variants; skirret.open reads them";
        if object.is_some() && self.column(name).is_none() {
            let file = self.origin.name.clone();
            let name = name.into();
            return Err(Error::Misuse { file, name, problem: obstacle.into() });
        }
        let column_idx = self.column_idx(name)?;
        self.layout(column_idx).and(Err(self.unreadable(column_idx, obstacle)))
    }

    fn unreadable(&self, column_idx: usize, obstacle: &str) -> Error {
        let Column { path, type_name, .. } = &self.columns()[column_idx];
        let file = self.origin.name.clone();
        let name = path.clone();
        let type_name = type_name.clone();
        Error::UnreadableColumn { file, name, type_name, obstacle: obstacle.into() }
    }

    pub(crate) fn misuse(&self, column_idx: usize, problem: impl ToString) -> Error {
        let file = self.origin.name.clone();
        let name = self.columns()[column_idx].path.clone();
        Error::Misuse { file, name, problem: problem.to_string() }
    }

    /// The stored numbers that a part comes from. None for lists of a fixed length.
    pub(crate) fn stored(&self, part: PartId) -> Option<Stored> {
        match self.format.part(part).kind {
            PartKind::Lengths { lists, .. } => self.stored(lists),
            kind => kind.stored(),
        }
    }

    /// The streams that `layouts` read, each once, in the order of the columns.
    pub(crate) fn streams_of<'a>(
        &self,
        layouts: impl Iterator<Item = &'a Layout>,
    ) -> Vec<StreamId> {
        let mut streams = Vec::new();
        let mut seen = HashSet::new();
        for layout in layouts {
            layout.walk(&mut |layout| {
                let stored = layout.part().and_then(|part| self.stored(part));
                streams.extend(stored.map(|stored| stored.stream).filter(|&id| seen.insert(id)));
            });
        }
        streams
    }

    /// Reads and decompresses every page of the columns, and returns the decompressed bytes.
    pub fn decompress_only(
        &self,
        column_idxs: &[usize],
        threads: usize,
        keep_going: &(dyn Fn() -> bool + Sync),
    ) -> Result<u64> {
        let layouts: Vec<_> =
            column_idxs.iter().map(|&idx| self.layout(idx)).collect::<Result<_>>()?;
        self.decompress(&layouts, threads, keep_going)
    }

    fn decompress(
        &self,
        layouts: &[impl Borrow<Layout>],
        threads: usize,
        keep_going: &(dyn Fn() -> bool + Sync),
    ) -> Result<u64> {
        self.prefetch(layouts.iter().map(Borrow::borrow), 0..self.num_entries());
        let streams = self.streams_of(layouts.iter().map(Borrow::borrow));
        let of_stream = |id| {
            let stream = self.stream(id)?;
            let of_page = |page_idx| match keep_going() {
                true => stream.decompress_only(self, page_idx),
                false => Err(Error::Cancelled),
            };
            (0..stream.pages.len()).map(of_page).sum::<Result<u64>>()
        };
        parallel::map(threads, streams, of_stream).into_iter().sum()
    }

    /// Decompresses every page of the named columns, to find any damage. Skips names that it lacks.
    pub fn verify(&self, names: &[String], keep_going: &(dyn Fn() -> bool + Sync)) -> Result<()> {
        self.decompress(&self.layouts(names), 1, keep_going).map(drop)
    }

    /// A column's compressed size, as two numbers: all but the offsets of its outermost lists, and
    /// those offsets, which other columns may share. A counter counts only for itself.
    pub fn stored_bytes(&self, layout: &Layout) -> Result<(u64, u64)> {
        let mut unshared = HashSet::new();
        let mut ends = None;
        layout.walk(&mut |inner| match inner.part().map(|part| self.format.part(part).kind) {
            Some(PartKind::IndexedLists(stored)) if std::ptr::eq(inner, layout) => {
                ends = Some(stored.stream)
            }
            Some(PartKind::CountedLists(_)) => {}
            kind => unshared.extend(kind.and_then(PartKind::stored).map(|stored| stored.stream)),
        });
        Ok((self.stream_bytes(unshared)?, self.stream_bytes(ends)?))
    }

    pub(crate) fn stream_bytes(&self, ids: impl IntoIterator<Item = StreamId>) -> Result<u64> {
        let of_one = |id| Ok(self.stream(id)?.pages.iter().map(PageInfo::stored_len).sum::<u64>());
        ids.into_iter().map(of_one).sum()
    }

    /// The entries at which most columns start a page.
    pub fn cluster_starts(&self) -> &[u64] {
        &self.format.cluster_starts
    }

    pub(crate) fn stream(&self, id: StreamId) -> Result<Arc<Stream>> {
        let mut streams = self.streams.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(stream) = streams.get(&id) {
            return Ok(Arc::clone(stream));
        }
        let name = self.format.stream_name(id);
        let pages = self.format.pages(id).map_err(|cause| self.origin.blame(cause.within(&name)));
        let pages: Arc<[_]> = pages?.into();
        let chunks =
            self.origin.remote.as_ref().zip(self.identity.clone()).map(|(file, identity)| {
                let recoder = (!self.format.is_verbatim(id))
                    .then(|| Arc::new(StreamRecoder::new(&name, Arc::clone(&pages))) as _);
                Chunks::new(file, identity, recoder, pages.iter().map(PageInfo::extent))
            });
        let stream = Arc::new(Stream::new(name, pages, self.format.is_shared(id), chunks));
        Ok(Arc::clone(streams.entry(id).or_insert(stream)))
    }

    /// Closes the file's descriptor. Each later read opens the file anew, so few should follow.
    pub fn release_descriptor(&self) {
        self.origin.release_descriptor();
    }

    /// Whether it was built from arrays, and has no file.
    pub fn is_in_memory(&self) -> bool {
        self.origin.size() == 0
    }

    /// Whether a column is stored in a TTree's baskets.
    pub fn is_in_baskets(&self, column: &Column) -> bool {
        let mut has_baskets = false;
        column.layout.iter().for_each(|layout| {
            layout.walk(&mut |inner| {
                has_baskets |= inner
                    .part()
                    .and_then(|part| self.stored(part))
                    .is_some_and(|stored| stored.is_by_entry)
            });
        });
        has_baskets
    }

    /// Whether it is read through a fetcher, as a local file with a cache is too.
    pub fn is_remote(&self) -> bool {
        self.identity.is_some()
    }

    /// The file's server, if it supports pushdown and the fetcher allows that.
    pub fn server(&self) -> Option<&dyn Server> {
        self.origin.remote.as_ref()?.server()
    }
}
