//! One description for TTree and RNTuple, so that no other crate needs to know which it reads.

use std::sync::Arc;

use skirret_column::PartId;

use super::page_info::PageInfo;
use crate::Result;
use crate::columnar::{Columns, Part, StreamId};
use crate::ttree::Links;

/// A TTree, an RNTuple or arrays in memory, described as columns, parts and streams.
pub struct Table {
    pub title: String,
    pub columns: Arc<Columns>,
    /// The first entry of each section, and then the number of entries. Positions in a stream
    /// count from the start of a section. An RNTuple has one for each cluster, a TTree only one.
    pub section_starts: Vec<u64>,
    /// The first entry of each cluster, where most columns start a page.
    pub cluster_starts: Vec<u64>,
    pub links: Links,
    pub is_rntuple: bool,
    pub(crate) parts: Arc<[Part]>,
    pub(crate) streams: Box<dyn Streams>,
}

impl Table {
    /// Counts the entries of all sections.
    pub fn num_entries(&self) -> u64 {
        self.section_starts.last().copied().unwrap_or(0)
    }

    /// Looks up a part that the layout of one of this table's columns names.
    pub fn part(&self, id: PartId) -> &Part {
        &self.parts[id.0]
    }

    /// Whether a batch may read `stream` more than once, as it does a counter.
    pub fn is_shared(&self, stream: StreamId) -> bool {
        let reads_stream =
            |part: &&Part| part.kind.stored().is_some_and(|stored| stored.stream == stream);
        self.parts.iter().filter(reads_stream).nth(1).is_some()
    }

    /// Lists the pages of a stream, in order. The list is parsed only now, so unused streams cost
    /// nothing.
    pub fn pages(&self, stream: StreamId) -> Result<Vec<PageInfo>> {
        self.streams.pages(stream)
    }

    /// Estimates the decompressed size of a stream, given its `pages`.
    pub fn unpacked_bytes(&self, stream: StreamId, pages: &[PageInfo]) -> u64 {
        const USUAL_WIDTH: u64 = 4;
        let of_page =
            |page: &PageInfo| (page.range.end - page.range.start).saturating_mul(USUAL_WIDTH);
        let by_pages = || pages.iter().map(of_page).fold(0, u64::saturating_add);
        self.streams.unpacked_bytes(stream).unwrap_or_else(by_pages)
    }

    /// Whether a stream belongs to a [verbatim](crate::Column::verbatim) layout, which recoded
    /// pages cannot serve.
    pub fn is_verbatim(&self, stream: StreamId) -> bool {
        self.streams.is_verbatim(stream)
    }

    /// Returns what error messages call a stream, such as `branch "x"`.
    pub fn stream_name(&self, stream: StreamId) -> String {
        self.streams.name(stream)
    }
}

/// Lists the pages of a table's streams. Each kind of table has its own implementation.
pub(crate) trait Streams: Send + Sync {
    fn pages(&self, stream: StreamId) -> Result<Vec<PageInfo>>;
    fn name(&self, stream: StreamId) -> String;

    fn is_verbatim(&self, _stream: StreamId) -> bool {
        false
    }

    /// Returns the decompressed size of a stream, if the table's record states it.
    fn unpacked_bytes(&self, _stream: StreamId) -> Option<u64> {
        None
    }
}
