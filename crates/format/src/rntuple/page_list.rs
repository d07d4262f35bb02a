//! Where the pages of each column are, cluster by cluster.

use std::sync::Arc;

use super::column_type::Encoding;
use super::envelope::{Envelope, PutFrames, list_frame, records};
use super::stored_page::{PageRecord, StoredPage};
use crate::bytes::{Cursor, Put};
use crate::error::ensure;
use crate::page::PageSource;
use crate::table::Streams;
use crate::{Error, PageInfo, Result, StreamId};

pub(super) struct Cluster {
    pub num_entries: u64,
    /// Those that were added later are missing at the end.
    pub columns: Vec<ColumnPages>,
}

#[derive(Clone, Default)]
pub(super) struct ColumnPages {
    pub pages: Vec<PageRecord>,
    /// Negative if another representation is in use.
    pub first_element: i64,
    pub compression: u32,
}

impl ColumnPages {
    pub(super) fn num_elements(&self) -> i64 {
        self.pages.iter().map(|page| i64::from(page.num_elements)).sum()
    }
}

pub(super) fn write(out: &mut Vec<u8>, clusters: &[Cluster]) {
    let mut first_entry = 0;
    out.records(clusters, |out, cluster| {
        out.little(first_entry);
        out.little(cluster.num_entries);
        first_entry += cluster.num_entries;
    });
    let write_column = |out: &mut Vec<u8>, column: &ColumnPages| {
        out.list_frame(column.pages.len(), |out| {
            column.pages.iter().for_each(|page| page.write(out));
            out.little(column.first_element);
            if column.first_element >= 0 {
                out.little(column.compression);
            }
        });
    };
    out.list_frame(clusters.len(), |out| {
        for Cluster { columns, .. } in clusters {
            out.list_frame(columns.len(), |out| {
                columns.iter().for_each(|column| write_column(out, column))
            });
        }
    });
}

/// The page lists of all cluster groups. They stay serialised, since few columns are ever read.
pub(super) struct PageLists {
    /// Each with the position of its page locations.
    envelopes: Vec<(Envelope, usize)>,
    /// The first entry of each cluster, and then the number of entries.
    pub cluster_starts: Vec<u64>,
    max_key_len: u64,
}

impl PageLists {
    pub(super) fn new(max_key_len: u64) -> Self {
        Self { envelopes: Vec::new(), cluster_starts: vec![0], max_key_len }
    }

    pub(super) fn add(&mut self, envelope: Envelope, header_checksum: u64) -> Result<()> {
        const IS_SHARDED: u64 = 1 << 56;
        let mut cursor = envelope.payload();
        ensure!(
            cursor.le::<u64>()? == header_checksum,
            "a page list has another header's checksum"
        );
        let parse_summary = |summary: &mut Cursor| Ok((summary.le::<u64>()?, summary.le::<u64>()?));
        let summaries = records(&mut cursor, parse_summary)?;
        for &(first_entry, entries_and_flags) in &summaries {
            if entries_and_flags & IS_SHARDED != 0 {
                return Err(Error::unsupported("sharded clusters"));
            }
            let follows = self.cluster_starts.last() == Some(&first_entry);
            ensure!(follows && first_entry < 1 << 62, "its clusters are out of order");
            self.cluster_starts.push(first_entry + entries_and_flags % IS_SHARDED);
        }
        let locations = cursor.position();
        let (num_clusters, _) = list_frame(&mut cursor)?;
        ensure!(num_clusters as usize == summaries.len(), "a page list leaves out a cluster");
        self.envelopes.push((envelope, locations));
        Ok(())
    }

    /// For each cluster, the number of its columns and a cursor over their lists of pages.
    fn clusters(&self) -> Result<Vec<(u32, Cursor<'_>)>> {
        let mut clusters = Vec::new();
        for (envelope, locations) in &self.envelopes {
            let mut cursor = envelope.payload();
            cursor.seek(*locations)?;
            let (num_clusters, mut frames) = list_frame(&mut cursor)?;
            for _ in 0..num_clusters {
                clusters.push(list_frame(&mut frames)?);
            }
        }
        Ok(clusters)
    }

    /// The pages of one column in a cluster. It has none if another representation is in use.
    fn pages_in(
        &self,
        (num_columns, mut columns): (u32, Cursor),
        (column_id, encoding): (usize, Encoding),
    ) -> Result<Vec<StoredPage>> {
        if column_id >= num_columns as usize {
            return Ok(Vec::new());
        }
        for _ in 0..column_id {
            list_frame(&mut columns)?;
        }
        let (num_pages, mut pages) = list_frame(&mut columns)?;
        let parse = |_| {
            Ok(StoredPage { record: PageRecord::parse(&mut pages, self.max_key_len)?, encoding })
        };
        (0..num_pages).map(parse).collect()
    }

    /// All of them, parsed.
    pub(super) fn to_clusters(&self) -> Result<Vec<Cluster>> {
        let parse_column = |columns: &mut Cursor| {
            let (num_pages, mut list) = list_frame(columns)?;
            let pages = (0..num_pages).map(|_| PageRecord::parse(&mut list, self.max_key_len));
            let (pages, first_element) = (pages.collect::<Result<_>>()?, list.le::<i64>()?);
            let compression = if first_element < 0 { 0 } else { list.le()? };
            Ok(ColumnPages { pages, first_element, compression })
        };
        let parse = |((num_columns, mut columns), bounds): ((u32, Cursor), &[u64])| {
            let columns =
                (0..num_columns).map(|_| parse_column(&mut columns)).collect::<Result<_>>()?;
            Ok(Cluster { num_entries: bounds[1] - bounds[0], columns })
        };
        self.clusters()?.into_iter().zip(self.cluster_starts.windows(2)).map(parse).collect()
    }
}

/// One column of a field. Each cluster holds it in one of its representations.
pub(super) struct ColumnStream {
    pub name: String,
    /// The id and encoding of each physical column.
    pub representations: Vec<(usize, Encoding)>,
    pub first_element: u64,
    /// How many elements each entry has, unless that varies.
    pub per_entry: Option<u64>,
}

impl ColumnStream {
    /// How many elements of a cluster lie before the point at which the column was added.
    fn leading_zeros(&self, first_entry: u64, end_entry: u64) -> Result<u64> {
        match self.per_entry {
            Some(per_entry) => {
                let end = end_entry.saturating_mul(per_entry).min(self.first_element);
                Ok(end.saturating_sub(first_entry.saturating_mul(per_entry)))
            }
            None if self.first_element == 0 => Ok(0),
            None => Err(Error::unsupported("a column that was added inside a list while writing")),
        }
    }
}

pub(super) struct ColumnStreams {
    pub page_lists: PageLists,
    pub streams: Arc<[ColumnStream]>,
}

impl Streams for ColumnStreams {
    fn pages(&self, stream: StreamId) -> Result<Vec<PageInfo>> {
        let (stream, starts) = (&self.streams[stream.0], &self.page_lists.cluster_starts);
        let mut pages = Vec::new();
        for (section_idx, cluster) in self.page_lists.clusters()?.into_iter().enumerate() {
            let mut end = stream.leading_zeros(starts[section_idx], starts[section_idx + 1])?;
            if end > 0 {
                pages.push(PageInfo { section_idx, span: 0..end, source: PageSource::Zeros });
            }
            for &representation in &stream.representations {
                for page in self.page_lists.pages_in(cluster.clone(), representation)? {
                    let span = end..end.saturating_add(page.record.num_elements.into());
                    end = span.end;
                    pages.push(PageInfo { section_idx, span, source: PageSource::RNTuple(page) });
                }
            }
        }
        Ok(pages)
    }

    fn name(&self, stream: StreamId) -> String {
        format!("field \"{}\"", self.streams[stream.0].name)
    }
}
