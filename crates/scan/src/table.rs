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

/// After the name of a column, it stands for its [verbatim](Column::verbatim) entries.
pub const VERBATIM: &str = "/#entries";
/// The most members in a row that a name may have after its column.
const MOST_PATH_LEN: usize = 64;

/// A TTree or an RNTuple in an open file.
pub struct Table {
    pub(crate) origin: Arc<Origin>,
    pub(crate) format: skirret_format::Table,
    /// None for one in memory.
    pub(crate) place: Option<Place>,
    /// Nothing for a file that is read straight from a disk.
    pub(crate) identity: Option<Identity>,
    /// The streams whose pages a cache has listed. None if it has no parsed metadata of the table.
    pub(crate) kept_streams: Mutex<Option<BTreeSet<StreamId>>>,
    streams: Mutex<HashMap<StreamId, Arc<Stream>>>,
}

/// Where a table is in its file.
pub(crate) struct Place {
    /// What it was asked for by.
    pub name: String,
    /// A table from a cache looks this up only when it is needed.
    pub found: OnceLock<(Arc<Container>, Entry)>,
}

impl Table {
    pub(crate) fn new(
        origin: Arc<Origin>,
        format: skirret_format::Table,
        place: Option<Place>,
        identity: Option<Identity>,
    ) -> Self {
        let (kept_streams, streams) = Default::default();
        Self { origin, format, place, identity, kept_streams, streams }
    }

    /// Its file's container, and its entry there. None for one in memory.
    fn found(&self) -> Result<Option<&(Arc<Container>, Entry)>> {
        let Some(Place { name, found }) = &self.place else { return Ok(None) };
        if found.get().is_none() {
            _ = found.set(File::of_origin(Arc::clone(&self.origin))?.locate_table(name)?);
        }
        Ok(found.get())
    }

    /// See [`skirret_format::Table::of_arrays`].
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

    pub fn file_name(&self) -> &str {
        &self.origin.name
    }

    pub fn file_size(&self) -> u64 {
        self.origin.size()
    }

    pub fn title(&self) -> &str {
        &self.format.title
    }

    pub fn links(&self) -> &Links {
        &self.format.links
    }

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

    pub fn columns(&self) -> &Columns {
        &self.format.columns
    }

    pub fn column(&self, name: &str) -> Option<&Column> {
        self.columns().idx_of(name).map(|idx| &self.columns()[idx])
    }

    /// The column of a tree's first leaf of this name, unless [`Self::column`] gives the same.
    /// `TTree` prefers that leaf to a branch of the name, if the branch holds no objects.
    pub fn column_of_leaf(&self, name: &str) -> Option<&Column> {
        let named = self.column(name);
        if self.is_rntuple() || named.is_some_and(Column::holds_objects) {
            return None;
        }
        let first = self.columns().iter().find(|column| column.leaf_name() == Some(name))?;
        named.is_none_or(|named| !std::ptr::eq(named, first)).then_some(first)
    }

    pub fn column_idx(&self, name: &str) -> Result<usize> {
        self.columns().idx_of(name).ok_or_else(|| {
            let hint = did_you_mean(name, self.columns().names());
            Error::UnknownColumn { file: self.origin.name.clone(), name: name.into(), hint }
        })
    }

    /// How to read a column, or the error that says why it cannot be read.
    pub fn layout(&self, column_idx: usize) -> Result<&Layout> {
        let layout = self.columns()[column_idx].layout.as_ref();
        layout.map_err(|obstacle| self.unreadable(column_idx, obstacle))
    }

    /// The column that the file says has the lengths of another's lists.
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
        // Of columns with one path, only the first can be asked for.
        let is_known = |&idx: &usize| self.columns().idx_of(&self.columns()[idx].path) == Some(idx);
        self.columns().iter().position(counts_them).filter(is_known)
    }

    /// The layout of what a `Snapshot` copies: a column, or its [verbatim](Column::verbatim) entries.
    pub fn copied_layout(&self, name: &str) -> Result<&Layout> {
        let Some(name) = name.strip_suffix(VERBATIM) else {
            return self.layout(self.column_idx(name)?);
        };
        let column_idx = self.column_idx(name)?;
        let verbatim = self.columns()[column_idx].verbatim.as_ref();
        verbatim.ok_or_else(|| self.unreadable(column_idx, "it is not stored as in the first file"))
    }

    pub fn is_rntuple(&self) -> bool {
        self.format.is_rntuple
    }

    pub fn is_tree(&self) -> bool {
        self.place.is_some() && !self.is_rntuple()
    }

    /// Its branches or fields and the descriptions of their classes, for a table that takes its objects.
    pub fn original(&self) -> Result<Option<(StoredTable, Catalogue)>> {
        let read = |(container, entry): &(Arc<Container>, Entry)| {
            Ok((container.stored_table(&*self.origin, entry)?, container.catalogue(&*self.origin)?))
        };
        self.found()?.map(read).transpose().map_err(|cause| self.origin.blame(cause))
    }

    /// The bytes of its file, for those who copy its pages.
    pub fn fetch(&self) -> &dyn Fetch {
        &*self.origin
    }

    /// None for one in memory.
    pub fn container(&self) -> Result<Option<&Container>> {
        Ok(self.found()?.map(|(container, _)| &**container))
    }

    /// Its own record in its file. None for one in memory.
    pub fn record(&self) -> Result<Option<StoredRecord>> {
        let record = self.found()?.map(|(_, entry)| entry.read(&*self.origin));
        record.transpose().map_err(|cause| self.origin.blame(cause))
    }

    /// Its file's records of the processes that made its objects, each with its name. ROOT follows a
    /// `TRef` only if it finds the one of that number.
    pub fn process_ids(&self) -> Result<Vec<(String, StoredRecord)>> {
        let read = |container: &Container| {
            let entries = container.entries(&*self.origin)?.into_iter();
            let ids = entries.filter(|entry| entry.class == "TProcessID");
            ids.map(|entry| Ok((entry.path.clone(), entry.read(&*self.origin)?))).collect()
        };
        let ids = self.found()?.map_or(Ok(Vec::new()), |(container, _)| read(container));
        ids.map_err(|cause| self.origin.blame(cause))
    }

    /// The layout, as C++ has it, of a column or of a member inside one, such as `jets.p4.fE`.
    pub fn object(&self, name: &str) -> Option<Cow<'_, Layout>> {
        if let Some(column) = self.column(name) {
            return column.object().map(Cow::Borrowed);
        }
        let ends = [name.len()].into_iter().chain(name.rmatch_indices('.').map(|(idx, _)| idx));
        let member_after = |end| {
            let (own, path) = name.split_at(end);
            // A split branch's name may end with a dot.
            let column = self.column(own).or_else(|| self.column(&format!("{own}.")))?;
            let member = |layout: Cow<Layout>, name| layout.member(name).map(Cow::Owned);
            path.split('.').skip(1).try_fold(Cow::Borrowed(column.object()?), member)
        };
        ends.take(MOST_PATH_LEN).find_map(member_after)
    }

    /// What expressions can use of an [object](Self::object).
    pub fn computable_layout(&self, name: &str) -> Result<Layout> {
        let object = self.object(name);
        if let Some(layout) = object.as_ref().and_then(|layout| layout.computable()) {
            return Ok(layout);
        }
        let obstacle =
            "a frame takes no pointers, optional values or variants; skirret.open reads them";
        if object.is_some() && self.column(name).is_none() {
            let (file, name) = (self.origin.name.clone(), name.into());
            return Err(Error::Misuse { file, name, problem: obstacle.into() });
        }
        let column_idx = self.column_idx(name)?;
        self.layout(column_idx).and(Err(self.unreadable(column_idx, obstacle)))
    }

    fn unreadable(&self, column_idx: usize, obstacle: &str) -> Error {
        let Column { path, type_name, .. } = &self.columns()[column_idx];
        let (file, name, type_name) = (self.origin.name.clone(), path.clone(), type_name.clone());
        Error::UnreadableColumn { file, name, type_name, obstacle: obstacle.into() }
    }

    pub(crate) fn misuse(&self, column_idx: usize, problem: impl ToString) -> Error {
        let (file, name) = (self.origin.name.clone(), self.columns()[column_idx].path.clone());
        Error::Misuse { file, name, problem: problem.to_string() }
    }

    /// The stored numbers that a part comes from, unless it is lists of a fixed length.
    pub(crate) fn stored(&self, part: PartId) -> Option<Stored> {
        match self.format.part(part).kind {
            PartKind::Lengths { lists, .. } => self.stored(lists),
            kind => kind.stored(),
        }
    }

    /// Each once, in the order of the columns.
    pub(crate) fn streams_of<'a>(
        &self,
        layouts: impl Iterator<Item = &'a Layout>,
    ) -> Vec<StreamId> {
        let (mut streams, mut seen) = (Vec::new(), HashSet::new());
        for layout in layouts {
            layout.walk(&mut |layout| {
                let stored = layout.part().and_then(|part| self.stored(part));
                streams.extend(stored.map(|stored| stored.stream).filter(|&id| seen.insert(id)));
            });
        }
        streams
    }

    /// Reads and decompresses every page of the columns, and gives the number of bytes.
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
        self.expect(layouts.iter().map(Borrow::borrow), 0..self.num_entries());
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

    /// Reads every page of those of the columns that it has, to find any damage.
    pub fn verify(&self, names: &[String], keep_going: &(dyn Fn() -> bool + Sync)) -> Result<()> {
        self.decompress(&self.layouts(names), 1, keep_going).map(drop)
    }

    /// What a column takes in the file: all but the ends of its outermost lists, which other
    /// columns may share, and those. A counter counts for itself alone.
    pub fn stored_bytes(&self, layout: &Layout) -> Result<(u64, u64)> {
        let (mut own, mut ends) = (HashSet::new(), None);
        layout.walk(&mut |inner| match inner.part().map(|part| self.format.part(part).kind) {
            Some(PartKind::IndexedLists(stored)) if std::ptr::eq(inner, layout) => {
                ends = Some(stored.stream)
            }
            Some(PartKind::CountedLists(_)) => {}
            kind => own.extend(kind.and_then(PartKind::stored).map(|stored| stored.stream)),
        });
        Ok((self.stream_bytes(own)?, self.stream_bytes(ends)?))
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

    pub fn is_in_memory(&self) -> bool {
        self.origin.size() == 0
    }

    /// Whether a column is one of a TTree.
    pub fn is_in_baskets(&self, column: &Column) -> bool {
        let mut is_found = false;
        column.layout.iter().for_each(|layout| {
            layout.walk(&mut |inner| {
                is_found |= inner
                    .part()
                    .and_then(|part| self.stored(part))
                    .is_some_and(|stored| stored.spans_entries)
            });
        });
        is_found
    }

    pub fn is_remote(&self) -> bool {
        self.identity.is_some()
    }

    /// If the file's server may be asked for more than ranges.
    pub fn server(&self) -> Option<&dyn Server> {
        self.origin.remote.as_ref()?.server()
    }
}
