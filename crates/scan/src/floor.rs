//! The floor of any reader's time, which benchmarks compare with: decompression alone.

use std::collections::HashMap;

use skirret_column::Layout;
use skirret_format::{Counter, PartKind, StreamId};

use crate::{Result, Table};

impl Table {
    /// Reads and decompresses every page of the columns, and returns the decompressed bytes.
    ///
    /// It goes in entry order and holds the counters' pages, as a scan does. So it too skips the
    /// offset table of a basket that lies within one of its counter's, as those of a cluster do.
    pub fn floor(&self, columns: &[String]) -> Result<u64> {
        let layout = |name: &String| self.layout(self.column_idx(name)?);
        let layouts: Vec<_> = columns.iter().map(layout).collect::<Result<_>>()?;
        let mut counters = HashMap::new();
        for layout in &layouts {
            layout.walk(&mut |layout| {
                counters.extend(self.counter_branch(layout).map(|id| (id, None)))
            });
        }
        let mut pages = Vec::new();
        for id in self.streams_of(layouts.into_iter()) {
            let stream = self.stream(id)?;
            for (page_idx, page) in stream.pages.iter().enumerate() {
                let order = (page.section_idx, page.range.start, !counters.contains_key(&id));
                pages.push((order, id, stream.clone(), page_idx));
            }
        }
        pages.sort_by_key(|(order, ..)| *order);
        let mut num_bytes = 0;
        for (_, id, stream, page_idx) in pages {
            match counters.get_mut(&id) {
                Some(held) => {
                    num_bytes += held.insert(stream.load_shared(self, page_idx)?).num_bytes()
                }
                None => num_bytes += stream.decompress_only(self, page_idx)?,
            }
        }
        Ok(num_bytes)
    }

    /// The stream of a list's lengths, if that is a branch of its own.
    fn counter_branch(&self, layout: &Layout) -> Option<StreamId> {
        let Layout::List { offsets, items, .. } = layout else { return None };
        let PartKind::CountedLists(Counter { counts, .. }) = self.format.part(*offsets).kind else {
            return None;
        };
        (self.stored(items.part()?)?.stream != counts.stream).then_some(counts.stream)
    }
}
