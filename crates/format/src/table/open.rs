//! Opens a table of either format as a [`Table`].

use std::sync::Arc;

use super::metadata::{Streams, Table};
use super::page_info::{PageInfo, PageSource};
use super::stored::StoredTable;
use crate::columnar::StreamId;
use crate::container::{Container, Entry};
use crate::rntuple::{ListedPage, NTupleStreams, OpenedNTuple, StoredNTuple};
use crate::ttree::{Links, OpenedTree, StoredTree, TreeStreams, read_validity_bits};
use crate::{Fetch, Result, rntuple, ttree};

impl Container {
    /// Reads the schema of `entry`, which must be a table.
    pub fn table(&self, fetch: &dyn Fetch, entry: &Entry) -> Result<Table> {
        let read = || {
            let record = entry.read_unpacked(fetch)?;
            if entry.is_rntuple() {
                return rntuple::open(fetch, record.bytes()).map(Table::from);
            }
            let mut table =
                Table::from(ttree::open(fetch, record, &entry.class, self.classes(fetch)?)?);
            table.links.validity = read_validity_bits(self, fetch, &entry.path, &table.columns)?;
            Ok(table)
        };
        read().map_err(|error| error.within(format_args!("table \"{}\"", entry.path)))
    }

    /// Reads the metadata needed to copy `entry`, which must be a table, page by page.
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
}

impl From<OpenedTree> for Table {
    fn from(tree: OpenedTree) -> Self {
        Self {
            title: tree.title,
            columns: Arc::new(tree.columns),
            section_starts: vec![0, tree.num_entries],
            cluster_starts: tree.streams.cluster_starts(),
            links: tree.links,
            is_rntuple: false,
            parts: tree.parts,
            streams: Box::new(tree.streams),
        }
    }
}

impl Streams for TreeStreams {
    fn pages(&self, stream: StreamId) -> Result<Vec<PageInfo>> {
        let page = |(entries, basket)| PageInfo {
            section_idx: 0,
            range: entries,
            source: PageSource::Basket(basket),
        };
        Ok(self.baskets(stream)?.into_iter().map(page).collect())
    }

    fn name(&self, stream: StreamId) -> String {
        format!("branch \"{}\"", self.branch_name(stream))
    }

    fn is_verbatim(&self, stream: StreamId) -> bool {
        self.has_verbatim_entries(stream)
    }

    fn unpacked_bytes(&self, stream: StreamId) -> Option<u64> {
        self.total_bytes(stream)
    }
}

impl From<OpenedNTuple> for Table {
    fn from(ntuple: OpenedNTuple) -> Self {
        Self {
            title: ntuple.title,
            columns: ntuple.columns,
            section_starts: ntuple.streams.cluster_starts().to_vec(),
            cluster_starts: ntuple.streams.cluster_starts().to_vec(),
            links: Links::default(),
            is_rntuple: true,
            parts: ntuple.parts,
            streams: Box::new(ntuple.streams),
        }
    }
}

impl Streams for NTupleStreams {
    fn pages(&self, stream: StreamId) -> Result<Vec<PageInfo>> {
        let page_info = |page: ListedPage| PageInfo {
            section_idx: page.cluster_idx,
            range: page.elements,
            source: page.stored.map_or(PageSource::Zeros, PageSource::RNTuple),
        };
        Ok(self.list_pages(stream)?.into_iter().map(page_info).collect())
    }

    fn name(&self, stream: StreamId) -> String {
        format!("field \"{}\"", self.field_name(stream))
    }
}
