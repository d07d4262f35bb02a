//! The chunks that some columns lie in, and fetching those of a remote file ahead.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;
use std::slice;
use std::sync::Arc;
use std::time::{Duration, Instant};

use skirret_cache::{Chunks, chunks_of, stream_missing};
use skirret_column::Layout;
use skirret_format::{Fetch, PageInfo, StreamId};

use crate::{Result, Table, VERBATIM};

impl Table {
    /// Those of the names that are readable [objects](Self::object). A split branch counts in full.
    pub fn layouts(&self, names: &[String]) -> Vec<Layout> {
        let layout = |name: &String| match self.column(name).map(|column| &column.layout) {
            Some(Ok(whole @ Layout::Record { .. })) => Some(whole.clone()),
            _ if name.ends_with(VERBATIM) => self.copied_layout(name).ok().cloned(),
            _ => self.object(name).map(Cow::into_owned),
        };
        names.iter().filter_map(layout).collect()
    }

    /// Each as the places of its pages, in the order in which a reader of all the columns needs them.
    pub fn chunks<'a>(
        &self,
        layouts: impl Iterator<Item = &'a Layout>,
    ) -> Result<Vec<Vec<Range<u64>>>> {
        let mut all = Vec::new();
        for id in self.streams_of(layouts) {
            let stream = self.stream(id)?;
            let chunks = chunks_of(stream.pages.iter().map(PageInfo::extent), self.origin.size());
            let places = |idx: usize| chunks[idx].iter().map(|(_, place)| place.clone()).collect();
            all.extend(
                (0..chunks.len()).map(|idx| (idx as f64 / chunks.len() as f64, places(idx))),
            );
        }
        all.sort_by(|(left, _), (right, _)| left.total_cmp(right));
        Ok(all.into_iter().map(|(_, pages)| pages).collect())
    }

    /// What the pages of these columns take in the file.
    pub fn page_bytes(&self, names: &[String]) -> Result<u64> {
        self.stream_bytes(self.streams_of(self.layouts(names).iter()))
    }

    /// About what they take when they are decompressed.
    pub fn unpacked_bytes(&self, names: &[String]) -> Result<u64> {
        self.streams_of(self.layouts(names).iter()).into_iter().try_fold(0u64, |sum, id| {
            Ok(sum.saturating_add(self.format.unpacked_bytes(id, &self.stream(id)?.pages)))
        })
    }

    /// How many bytes a second range reads bring from a remote file's server. It soon gives up on a
    /// slow or long link.
    pub fn probe_link(&self) -> f64 {
        const ENOUGH: Duration = Duration::from_millis(20);
        let mut rate = 0.0;
        for len in [64 << 10, 512 << 10, 4 << 20].map(|len| self.origin.size().min(len)) {
            let started = Instant::now();
            let read = self
                .origin
                .remote
                .as_ref()
                .map(|file| file.read_origin(slice::from_ref(&(0..len))));
            let Some(Ok(_)) = read else { break };
            rate = f64::max(rate, len as f64 / started.elapsed().as_secs_f64());
            if started.elapsed() > ENOUGH {
                break;
            }
        }
        rate
    }

    /// Starts to fetch these columns of a remote file, all at once. Any trouble shows in reading.
    pub fn expect<'a>(&self, layouts: impl Iterator<Item = &'a Layout>, entries: Range<u64>) {
        let is_long = entries.end - entries.start >= self.num_entries() / 2;
        Chunks::expect(&self.first_pages(layouts, entries), is_long);
    }

    /// The same, for a reader that will not go on beyond these entries. `path` is the table's own.
    pub fn expect_only(&self, path: &str, columns: &[String], entries: Range<u64>) {
        let fraction = entries.end as f64 / self.num_entries() as f64;
        let first_pages = self.first_pages(self.layouts(columns).iter(), entries);
        first_pages.iter().for_each(|(chunks, _)| chunks.stop_ahead_at(fraction));
        stream_missing(&first_pages, path, columns);
        Chunks::expect(&first_pages, true);
    }

    /// The chunks of each stream, with the page that the entries start in if that is known.
    fn first_pages<'a>(
        &self,
        layouts: impl Iterator<Item = &'a Layout>,
        entries: Range<u64>,
    ) -> Vec<(Arc<Chunks>, Option<usize>)> {
        if !self.is_remote() || entries.is_empty() {
            return Vec::new();
        }
        let (section_idx, section) = self.section_of(entries.start);
        let (position, mut streams) = (entries.start - section.start, HashMap::new());
        for layout in layouts {
            layout.walk(&mut |layout| {
                let Some((part, stored)) =
                    layout.part().and_then(|part| Some((part, self.stored(part)?)))
                else {
                    return;
                };
                // Where the items of a list are is known only from its ends.
                let is_by_entry = stored.spans_entries || self.format.part(part).parent.is_none();
                streams.insert(stored.stream, is_by_entry || position == 0);
            });
        }
        let column = |(id, is_placed): (StreamId, bool)| {
            let stream = self.stream(id).ok()?;
            let first = stream.holder(&self.origin, section_idx, position).ok();
            Some((stream.chunks.clone()?, first.filter(|_| is_placed)))
        };
        streams.into_iter().filter_map(column).collect()
    }
}
