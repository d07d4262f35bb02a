//! Lists the chunks that columns lie in, and prefetches those of a remote file.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;
use std::slice;
use std::sync::Arc;
use std::time::{Duration, Instant};

use skirret_cache::{Chunks, chunks_of, fetch_missing_by_slim};
use skirret_column::Layout;
use skirret_format::{Fetch, PageInfo, StreamId};

use crate::{Result, Table, VERBATIM};

impl Table {
    /// The layouts of those `names` that are readable [objects](Self::object). A split branch
    /// counts in full.
    pub fn layouts(&self, names: &[String]) -> Vec<Layout> {
        let layout = |name: &String| match self.column(name).map(|column| &column.layout) {
            Some(Ok(whole @ Layout::Record { .. })) => Some(whole.clone()),
            _ if name.ends_with(VERBATIM) => self.copied_layout(name).ok().cloned(),
            _ => self.object(name).map(Cow::into_owned),
        };
        names.iter().filter_map(layout).collect()
    }

    /// Lists the chunks of some columns, each as the byte ranges of its pages, in the order in
    /// which a reader of them all needs them.
    pub fn chunks<'a>(
        &self,
        layouts: impl Iterator<Item = &'a Layout>,
    ) -> Result<Vec<Vec<Range<u64>>>> {
        let mut all = Vec::new();
        for id in self.streams_of(layouts) {
            let stream = self.stream(id)?;
            let chunks = chunks_of(stream.pages.iter().map(PageInfo::extent), self.origin.size());
            let page_ranges =
                |idx: usize| chunks[idx].iter().map(|(_, range)| range.clone()).collect();
            all.extend(
                (0..chunks.len()).map(|idx| (idx as f64 / chunks.len() as f64, page_ranges(idx))),
            );
        }
        all.sort_by(|(left, _), (right, _)| left.total_cmp(right));
        Ok(all.into_iter().map(|(_, pages)| pages).collect())
    }

    /// The compressed size of these columns' pages in the file.
    pub fn page_bytes(&self, names: &[String]) -> Result<u64> {
        self.stream_bytes(self.streams_of(self.layouts(names).iter()))
    }

    /// Estimates the decompressed size of these columns' pages.
    pub fn unpacked_bytes(&self, names: &[String]) -> Result<u64> {
        self.streams_of(self.layouts(names).iter()).into_iter().try_fold(0u64, |sum, id| {
            Ok(sum.saturating_add(self.format.unpacked_bytes(id, &self.stream(id)?.pages)))
        })
    }

    /// Measures the bandwidth of range reads from the file's server, in bytes per second. Stops
    /// early on a slow or distant link.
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

    /// Starts to prefetch these columns of a remote file, all at once. Errors surface when they are
    /// read.
    pub fn prefetch<'a>(&self, layouts: impl Iterator<Item = &'a Layout>, entries: Range<u64>) {
        let is_long = entries.end - entries.start >= self.num_entries() / 2;
        Chunks::prefetch(&self.first_pages(layouts, entries), is_long);
    }

    /// Starts to prefetch columns for a reader that will stop at the end of `entries`, by slim if
    /// the server offers it. `path` is the table's path in its file.
    pub fn prefetch_only(&self, path: &str, columns: &[String], entries: Range<u64>) {
        let fraction = entries.end as f64 / self.num_entries() as f64;
        let first_pages = self.first_pages(self.layouts(columns).iter(), entries);
        first_pages.iter().for_each(|(chunks, _)| chunks.stop_prefetch_at(fraction));
        fetch_missing_by_slim(&first_pages, path, columns);
        Chunks::prefetch(&first_pages, true);
    }

    /// The chunks of each stream, with the page that `entries` start in if that is known.
    fn first_pages<'a>(
        &self,
        layouts: impl Iterator<Item = &'a Layout>,
        entries: Range<u64>,
    ) -> Vec<(Arc<Chunks>, Option<usize>)> {
        if !self.is_remote() || entries.is_empty() {
            return Vec::new();
        }
        let (section_idx, section) = self.section_of(entries.start);
        let position = entries.start - section.start;
        let mut streams = HashMap::new();
        for layout in layouts {
            layout.walk(&mut |layout| {
                let Some((part, stored)) =
                    layout.part().and_then(|part| Some((part, self.stored(part)?)))
                else {
                    return;
                };
                // Where a list's items start is known only once its offsets are read.
                let is_by_entry = stored.is_by_entry || self.format.part(part).parent.is_none();
                streams.insert(stored.stream, is_by_entry || position == 0);
            });
        }
        let first_page = |(id, is_start_known): (StreamId, bool)| {
            let stream = self.stream(id).ok()?;
            let first = stream.page_at(&self.origin, section_idx, position).ok();
            Some((stream.chunks.clone()?, first.filter(|_| is_start_known)))
        };
        streams.into_iter().filter_map(first_page).collect()
    }
}
