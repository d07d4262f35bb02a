//! A stream of pages, and one thread's cursor over it.

use std::io;
use std::mem;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use skirret_cache::{Chunk, Chunks, Form};
use skirret_column::{Buffer, Selection, Values};
use skirret_format::{
    Counter, Error as FormatError, ErrorKind, Fetch, Page, PageInfo, Stored, no_counter,
};

use crate::file::Origin;
use crate::recoding::OnePage;
use crate::{Error, Result, Table};

/// Where fewer than one number in this many is wanted, they are picked before they are unpacked.
const SPARSE: usize = 8;

/// The pages of one branch or RNTuple column, shared by all threads.
pub(crate) struct Stream {
    name: String,
    pub pages: Arc<[PageInfo]>,
    /// Whether a batch may read it more than once, as it does a counter.
    is_shared: bool,
    /// The chunks that its pages come in. None unless the file is read through a fetcher.
    pub chunks: Option<Arc<Chunks>>,
    /// The pages that some cursor holds. Threads whose tasks meet inside a page share it.
    loaded: Vec<Mutex<Weak<Page>>>,
}

impl Stream {
    pub(crate) fn new(
        name: String,
        pages: Arc<[PageInfo]>,
        is_shared: bool,
        chunks: Option<Arc<Chunks>>,
    ) -> Self {
        let loaded = pages.iter().map(|_| Mutex::default()).collect();
        Self { name, pages, is_shared, chunks, loaded }
    }

    /// Decompresses a page and drops it. Returns its decompressed size, or zero if it is cached in
    /// recoded form or is being recoded.
    pub(crate) fn decompress_only(&self, table: &Table, page_idx: usize) -> Result<u64> {
        let stored = |page: &PageInfo, fetch: &dyn Fetch| {
            page.decompress_only(fetch, &loaded_counter(table))
        };
        let chunk = self.chunks.as_ref().and_then(|chunks| chunks.get(page_idx).ok()?);
        if chunk.is_some_and(|chunk| chunk.wants_recoded(page_idx)) {
            return self.load(table, page_idx).map(|_| 0);
        }
        let len = self.decode(&table.origin, page_idx, stored, |_, _| Some(Ok(0)), |_, _| {})?;
        Ok(len as u64)
    }

    /// Decodes a page with the callback for its form: `stored` or `recoded`.
    ///
    /// If `recoded` returns None, the page is read from the origin. A chunk that proves corrupt is
    /// dropped from the cache. `on_stored` sees each result that comes from a chunk's stored page.
    pub(crate) fn decode<T>(
        &self,
        origin: &Origin,
        page_idx: usize,
        stored: impl Fn(&PageInfo, &dyn Fetch) -> skirret_format::Result<T>,
        recoded: impl Fn(&[u8], &[u8]) -> Option<skirret_format::Result<T>>,
        on_stored: impl Fn(&Chunk, &T),
    ) -> Result<T> {
        let page = &self.pages[page_idx];
        let failed = |cause| FormatError::new(ErrorKind::of_reading(&cause), cause);
        let from_chunk = |chunks: &Arc<Chunks>| {
            let mut next = chunks.get(page_idx).map_err(failed)?;
            let mut outcome = None;
            while let Some(chunk) = next.take() {
                outcome = chunk.page(page_idx).and_then(|form| match form {
                    Form::Stored(bytes) => Some(
                        stored(page, &OnePage::new(page, bytes))
                            .inspect(|decoded| on_stored(&chunk, decoded)),
                    ),
                    Form::Recoded { shared, data } => recoded(shared, data),
                });
                if matches!(&outcome, Some(Err(error)) if error.kind == ErrorKind::Corrupt) {
                    next = chunks.reject(page_idx, &chunk).map_err(failed)?;
                }
            }
            outcome.unwrap_or_else(|| stored(page, origin))
        };
        let chunks =
            self.chunks.as_ref().filter(|_| page.extent().is_some() && !origin.is_closed());
        let decoded = chunks.map_or_else(|| stored(page, origin), from_chunk);
        decoded.map_err(|cause| self.blame(origin, page_idx, cause))
    }

    /// Finds the page that holds `position` of a section.
    pub(crate) fn page_at(
        &self,
        origin: &Origin,
        section_idx: usize,
        position: u64,
    ) -> Result<usize> {
        let is_before =
            |page: &PageInfo| (page.section_idx, page.range.end) <= (section_idx, position);
        let page_idx = self.pages.partition_point(is_before);
        match self.pages.get(page_idx) {
            Some(page) if page.section_idx == section_idx && page.range.contains(&position) => {
                Ok(page_idx)
            }
            _ => Err(origin.blame(
                FormatError::corrupt("it holds fewer entries than its table").within(&self.name),
            )),
        }
    }

    /// Whether a tree's `entries` lie in one basket that some cursor holds.
    fn is_loaded(&self, table: &Table, entries: &Range<u64>) -> bool {
        self.page_at(&table.origin, 0, entries.start).is_ok_and(|page_idx| {
            let is_held =
                self.loaded[page_idx].try_lock().is_ok_and(|page| page.strong_count() > 0);
            is_held && entries.end <= self.pages[page_idx].range.end
        })
    }

    /// Loads a page, or shares it if another cursor holds it.
    pub(crate) fn load_shared(&self, table: &Table, page_idx: usize) -> Result<Arc<Page>> {
        let mut shared = self.loaded[page_idx].lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(page) = shared.upgrade() {
            return Ok(page);
        }
        let page = Arc::new(self.load(table, page_idx)?);
        *shared = Arc::downgrade(&page);
        Ok(page)
    }

    pub(crate) fn load(&self, table: &Table, page_idx: usize) -> Result<Page> {
        let read_counter = |counter: &Counter, entries| read_counter(table, counter, entries);
        self.decode(
            &table.origin,
            page_idx,
            |page, fetch| page.load(fetch, &read_counter),
            |shared, data| Some(self.pages[page_idx].load_recoded(shared, data, &read_counter)),
            |chunk, page| {
                if chunk.wants_recoded(page_idx) {
                    chunk.submit_recoded(
                        page_idx,
                        self.pages[page_idx].recode(page, &loaded_counter(table)),
                    );
                }
            },
        )
    }

    /// Deletes the cached chunks whose pages hold other numbers than the origin's.
    pub(crate) fn compare_with_origin(&self, table: &Table) -> io::Result<()> {
        let read_counter = |counter: &Counter, entries| read_counter(table, counter, entries);
        let are_alike = |page_idx: usize, stored: &[u8], shared: &[u8], data: &[u8]| {
            let info = &self.pages[page_idx];
            let pages = [
                info.load(&OnePage::new(info, stored), &read_counter),
                info.load_recoded(shared, data, &read_counter),
            ];
            // Recoding gives one form to pages that are packed differently.
            let [stored, cached] =
                pages.map(|page| page.ok().map(|page| info.recode(&page, &read_counter)));
            stored.is_some() && stored == cached
        };
        self.chunks.as_ref().map_or(Ok(()), |chunks| chunks.compare_with_origin(are_alike))
    }

    pub(crate) fn blame(&self, origin: &Origin, page_idx: usize, cause: FormatError) -> Error {
        origin.blame(match self.pages[page_idx].offset() {
            Some(offset) => cause.within(format_args!("{}, page at byte {offset}", self.name)),
            None => cause.within(&self.name),
        })
    }
}

/// Reads a counter for a basket that does not say where its entries start.
fn read_counter(
    table: &Table,
    counter: &Counter,
    entries: Range<u64>,
) -> skirret_format::Result<Values> {
    let len = (entries.end - entries.start) as usize;
    let request = Request::whole(counter.counts, 0, entries, len);
    let read = || Cursor::new(table.stream(counter.counts.stream)?, false).read(table, &request);
    read().map_err(|error| match error {
        Error::Format { cause, .. } => cause,
        other => FormatError::corrupt(other),
    })
}

/// Returns a [`read_counter`] that reads only from a basket that some cursor holds.
fn loaded_counter(
    table: &Table,
) -> impl Fn(&Counter, Range<u64>) -> skirret_format::Result<Values> {
    |counter, entries| {
        let stream = table.stream(counter.counts.stream);
        match stream.is_ok_and(|stream| stream.is_loaded(table, &entries)) {
            true => read_counter(table, counter, entries),
            false => no_counter(counter, entries),
        }
    }
}

/// The numbers that a batch needs from a stream.
pub(crate) struct Request<'a> {
    pub stored: Stored,
    pub section_idx: usize,
    /// The positions in the stream's section: entries in a TTree, or else numbers.
    pub range: Range<u64>,
    /// The offsets that lead from a position to its first number, outermost first.
    pub offsets: &'a [Values],
    /// How many numbers the range has.
    pub len: usize,
    /// Numbers outside this selection may be left unread.
    pub selection: Selection,
}

impl Request<'_> {
    pub(crate) fn whole(stored: Stored, section_idx: usize, range: Range<u64>, len: usize) -> Self {
        Self { stored, section_idx, range, offsets: &[], len, selection: Selection::All(len) }
    }

    fn first_number(&self, position: u64) -> usize {
        let relative = (position - self.range.start) as usize;
        self.offsets.iter().fold(relative, |idx, offsets| offsets.as_slice::<u32>()[idx] as usize)
    }
}

/// One thread's position in a stream. It holds the page that it last read, or all the batch's pages
/// if the stream is shared.
pub(crate) struct Cursor {
    stream: Arc<Stream>,
    held: Vec<(usize, Arc<Page>)>,
    /// Every page that it has had since they were last taken. None unless it keeps pages.
    kept: Option<Vec<Arc<Page>>>,
}

impl Cursor {
    pub(crate) fn new(stream: Arc<Stream>, keeps_pages: bool) -> Self {
        Self { stream, held: Vec::new(), kept: keeps_pages.then(Vec::new) }
    }

    pub(crate) fn take_pages(&mut self) -> Vec<Arc<Page>> {
        let held = self.held.iter().map(|(_, page)| Arc::clone(page));
        self.kept.as_mut().map_or_else(Vec::new, |kept| mem::replace(kept, held.collect()))
    }

    /// Reads the wanted numbers of a request.
    pub(crate) fn read(&mut self, table: &Table, request: &Request) -> Result<Values> {
        let Stored { dtype, array_idx, .. } = request.stored;
        let buffer_for = |len| Buffer::<u8>::scratch(len * dtype.width());
        let positions = match &request.selection {
            Selection::Some(positions) if positions.len() * SPARSE < request.len => {
                positions.as_slice::<u32>()
            }
            selection => {
                let mut all = buffer_for(request.len);
                self.fill(table, request, &mut all)?;
                return Ok(selection.gather(&Values::new(dtype, all)));
            }
        };
        // Few numbers are wanted, so unpack only those instead of the whole batch.
        let mut out = buffer_for(positions.len());
        out.fill(0);
        self.for_each_page(table, request, |page, in_page, numbers| {
            let [start, end] = [numbers.start, numbers.end]
                .map(|bound| positions.partition_point(|&at| (at as usize) < bound));
            let out = &mut out[start * dtype.width()..end * dtype.width()];
            page.unpack_selected(array_idx, in_page, (numbers, &positions[start..end]), dtype, out)
        })?;
        Ok(Values::new(dtype, out))
    }

    /// Unpacks the request's numbers into their places in `out`, skipping pages with none wanted.
    pub(crate) fn fill(&mut self, table: &Table, request: &Request, out: &mut [u8]) -> Result<()> {
        let Stored { dtype, array_idx, .. } = request.stored;
        self.for_each_page(table, request, |page, in_page, numbers| {
            let out = &mut out[numbers.start * dtype.width()..numbers.end * dtype.width()];
            page.unpack(array_idx, in_page, dtype, out)
        })
    }

    /// Calls `visit` with each page, the requested positions in it, and the positions of their
    /// numbers in the request. A page without a wanted number is not read.
    fn for_each_page(
        &mut self,
        table: &Table,
        request: &Request,
        mut visit: impl FnMut(&Page, Range<usize>, Range<usize>) -> skirret_format::Result<()>,
    ) -> Result<()> {
        let range = &request.range;
        if range.is_empty() {
            return Ok(());
        }
        let stream = Arc::clone(&self.stream);
        let page_at = |position| stream.page_at(&table.origin, request.section_idx, position);
        let pages = page_at(range.start)?..=page_at(range.end - 1)?;
        self.held.retain(|(page_idx, _)| pages.contains(page_idx));

        for page_idx in pages {
            let info = &stream.pages[page_idx];
            let start = range.start.max(info.range.start);
            let end = range.end.min(info.range.end);
            let numbers = request.first_number(start)..request.first_number(end);
            if !request.selection.touches(numbers.clone()) {
                continue;
            }
            let in_page = (start - info.range.start) as usize..(end - info.range.start) as usize;
            let unpacked = visit(self.page(table, page_idx)?, in_page, numbers);
            unpacked.map_err(|cause| stream.blame(&table.origin, page_idx, cause))?;
        }
        Ok(())
    }

    fn page(&mut self, table: &Table, page_idx: usize) -> Result<&Page> {
        let slot = match self.held.iter().position(|(held_idx, _)| *held_idx == page_idx) {
            Some(slot) => slot,
            None => {
                if !self.stream.is_shared {
                    self.held.clear();
                }
                let page = self.stream.load_shared(table, page_idx)?;
                self.kept.iter_mut().for_each(|kept| kept.push(Arc::clone(&page)));
                self.held.push((page_idx, page));
                self.held.len() - 1
            }
        };
        Ok(&self.held[slot].1)
    }
}
