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

/// Where fewer than one in so many numbers are wanted, they are picked before they are unpacked.
const SPARSE: usize = 8;

pub(crate) struct Stream {
    name: String,
    pub pages: Arc<[PageInfo]>,
    is_shared: bool,
    /// Those of a remote file.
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

    /// Gives the bytes that the page unpacks to, or zero if a cache has it recoded.
    pub(crate) fn decompress_only(&self, table: &Table, page_idx: usize) -> Result<u64> {
        let stored = |page: &PageInfo, fetch: &dyn Fetch| {
            page.decompress_only(fetch, &counter_at_hand(table))
        };
        let chunk = self.chunks.as_ref().and_then(|chunks| chunks.get(page_idx).ok()?);
        if chunk.is_some_and(|chunk| chunk.wants_recoded(page_idx)) {
            return self.load(table, page_idx).map(|_| 0);
        }
        let len = self.decode(&table.origin, page_idx, stored, |_, _| Some(Ok(0)), |_, _| {})?;
        Ok(len as u64)
    }

    /// Has one of the two functions read a page. Where `recoded` gives nothing, the page is read
    /// from the origin. Bytes that they find damaged are dropped from any cache. What a stored
    /// page of a chunk gives is shown to `harvest`.
    pub(crate) fn decode<T>(
        &self,
        origin: &Origin,
        page_idx: usize,
        stored: impl Fn(&PageInfo, &dyn Fetch) -> skirret_format::Result<T>,
        recoded: impl Fn(&[u8], &[u8]) -> Option<skirret_format::Result<T>>,
        harvest: impl Fn(&Chunk, &T),
    ) -> Result<T> {
        let (page, failed) =
            (&self.pages[page_idx], |cause| FormatError::new(ErrorKind::of_reading(&cause), cause));
        let from_chunk = |chunks: &Arc<Chunks>| {
            let (mut next, mut outcome) = (chunks.get(page_idx).map_err(failed)?, None);
            while let Some(chunk) = next.take() {
                outcome = chunk.page(page_idx).and_then(|form| match form {
                    Form::Stored(bytes) => Some(
                        stored(page, &OnePage::new(page, bytes)).inspect(|it| harvest(&chunk, it)),
                    ),
                    Form::Recoded { shared, own } => recoded(shared, own),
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

    /// The page that holds `position` of a section.
    pub(crate) fn holder(
        &self,
        origin: &Origin,
        section_idx: usize,
        position: u64,
    ) -> Result<usize> {
        let is_before =
            |page: &PageInfo| (page.section_idx, page.span.end) <= (section_idx, position);
        let page_idx = self.pages.partition_point(is_before);
        match self.pages.get(page_idx) {
            Some(page) if page.section_idx == section_idx && page.span.contains(&position) => {
                Ok(page_idx)
            }
            _ => Err(origin.blame(
                FormatError::corrupt("it holds fewer entries than its table").within(&self.name),
            )),
        }
    }

    /// Whether some entries of a tree lie in one basket, which some cursor holds.
    fn has_at_hand(&self, table: &Table, entries: &Range<u64>) -> bool {
        self.holder(&table.origin, 0, entries.start).is_ok_and(|page_idx| {
            let is_held =
                self.loaded[page_idx].try_lock().is_ok_and(|page| page.strong_count() > 0);
            is_held && entries.end <= self.pages[page_idx].span.end
        })
    }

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
            |shared, own| Some(self.pages[page_idx].load_recoded(shared, own, &read_counter)),
            |chunk, page| {
                if chunk.wants_recoded(page_idx) {
                    chunk.hand_in(
                        page_idx,
                        self.pages[page_idx].recode(page, &counter_at_hand(table)),
                    );
                }
            },
        )
    }

    /// Removes from a cache the chunks whose pages hold other numbers than those of the origin.
    pub(crate) fn compare_with_origin(&self, table: &Table) -> io::Result<()> {
        let read_counter = |counter: &Counter, entries| read_counter(table, counter, entries);
        let are_alike = |page_idx: usize, stored: &[u8], shared: &[u8], own: &[u8]| {
            let info = &self.pages[page_idx];
            let pages = [
                info.load(&OnePage::new(info, stored), &read_counter),
                info.load_recoded(shared, own, &read_counter),
            ];
            // Recoding gives one form to pages that are packed differently.
            let [stored, cached] =
                pages.map(|page| page.ok().map(|it| info.recode(&it, &read_counter)));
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

/// Like [`read_counter`], but only from a basket that some cursor holds.
fn counter_at_hand(
    table: &Table,
) -> impl Fn(&Counter, Range<u64>) -> skirret_format::Result<Values> {
    |counter, entries| {
        let stream = table.stream(counter.counts.stream);
        match stream.is_ok_and(|stream| stream.has_at_hand(table, &entries)) {
            true => read_counter(table, counter, entries),
            false => no_counter(counter, entries),
        }
    }
}

/// The numbers that a batch needs from a stream.
pub(crate) struct Request<'a> {
    pub stored: Stored,
    pub section_idx: usize,
    pub span: Range<u64>,
    /// Leads from a step of the span to its first number: the offsets of the lists in between,
    /// outermost first.
    pub offsets: &'a [Values],
    pub len: usize,
    /// Numbers outside this selection may be left unread.
    pub wanted: Selection,
}

impl Request<'_> {
    pub(crate) fn whole(stored: Stored, section_idx: usize, span: Range<u64>, len: usize) -> Self {
        Self { stored, section_idx, span, offsets: &[], len, wanted: Selection::All(len) }
    }

    fn first_number(&self, position: u64) -> usize {
        let step = (position - self.span.start) as usize;
        self.offsets.iter().fold(step, |idx, offsets| offsets.as_slice::<u32>()[idx] as usize)
    }
}

/// Holds the page that it last read. If several parts read the stream, it holds the batch's pages.
pub(crate) struct Cursor {
    stream: Arc<Stream>,
    held: Vec<(usize, Arc<Page>)>,
    /// All the pages that it has had since they were last taken, if it is to keep them.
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

    /// Gives the wanted numbers.
    pub(crate) fn read(&mut self, table: &Table, request: &Request) -> Result<Values> {
        let Stored { dtype, array_idx, .. } = request.stored;
        let buffer_for = |len| Buffer::<u8>::scratch(len * dtype.width());
        let wanted = match &request.wanted {
            Selection::Some(positions) if positions.len() * SPARSE < request.len => {
                positions.as_slice::<u32>()
            }
            wanted => {
                let mut all = buffer_for(request.len);
                self.fill(table, request, &mut all)?;
                return Ok(wanted.gather(&Values::new(dtype, all)));
            }
        };
        let mut out = buffer_for(wanted.len());
        out.fill(0);
        self.for_each_page(table, request, |page, steps, numbers| {
            let [start, end] = [numbers.start, numbers.end]
                .map(|bound| wanted.partition_point(|&at| (at as usize) < bound));
            let out = &mut out[start * dtype.width()..end * dtype.width()];
            page.unpack_some(array_idx, steps, (numbers, &wanted[start..end]), dtype, out)
        })?;
        Ok(Values::new(dtype, out))
    }

    /// Puts each number in its place in `out`.
    pub(crate) fn fill(&mut self, table: &Table, request: &Request, out: &mut [u8]) -> Result<()> {
        let Stored { dtype, array_idx, .. } = request.stored;
        self.for_each_page(table, request, |page, steps, numbers| {
            let out = &mut out[numbers.start * dtype.width()..numbers.end * dtype.width()];
            page.unpack(array_idx, steps, dtype, out)
        })
    }

    /// Gives `visit` the steps of the page that are asked for, and the positions of their numbers
    /// in the request. A page that holds no wanted one is not read.
    fn for_each_page(
        &mut self,
        table: &Table,
        request: &Request,
        mut visit: impl FnMut(&Page, Range<usize>, Range<usize>) -> skirret_format::Result<()>,
    ) -> Result<()> {
        let span = &request.span;
        if span.is_empty() {
            return Ok(());
        }
        let stream = Arc::clone(&self.stream);
        let holder = |position| stream.holder(&table.origin, request.section_idx, position);
        let pages = holder(span.start)?..=holder(span.end - 1)?;
        self.held.retain(|(page_idx, _)| pages.contains(page_idx));

        for page_idx in pages {
            let info = &stream.pages[page_idx];
            let (start, end) = (span.start.max(info.span.start), span.end.min(info.span.end));
            let numbers = request.first_number(start)..request.first_number(end);
            if !request.wanted.touches(numbers.clone()) {
                continue;
            }
            let steps = (start - info.span.start) as usize..(end - info.span.start) as usize;
            let unpacked = visit(self.page(table, page_idx)?, steps, numbers);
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
