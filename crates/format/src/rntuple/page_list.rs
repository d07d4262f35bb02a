//! Where the pages of each column are, cluster by cluster.

use std::ops::Range;
use std::sync::Arc;

use super::column_type::Encoding;
use super::envelope::{Envelope, PutFrames, list_frame, records};
use super::stored_page::{PageRecord, StoredPage};
use crate::bytes::{Cursor, Put};
use crate::columnar::StreamId;
use crate::error::ensure;
use crate::{Error, Result};

/// The number of entries in a cluster, and its pages.
pub(super) struct Cluster {
    pub num_entries: u64,
    /// Indexed by column id. Columns that were added after this cluster are missing.
    pub columns: Vec<ColumnPages>,
}

/// The pages of one physical column in one cluster.
#[derive(Clone, Default)]
pub(super) struct ColumnPages {
    pub pages: Vec<PageRecord>,
    /// The index of its first element in the whole column. Negative if another representation is in
    /// use.
    pub first_element: i64,
    pub compression: u32,
}

impl ColumnPages {
    pub(super) fn num_elements(&self) -> i64 {
        self.pages.iter().map(|page| i64::from(page.num_elements)).sum()
    }
}

/// Appends the cluster summaries and the page locations of a page list.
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
    /// Each envelope, with the position of the page locations in it.
    envelopes: Vec<(Envelope, usize)>,
    /// The first entry of each cluster, and then the number of entries.
    pub cluster_starts: Vec<u64>,
    max_key_len: u64,
}

impl PageLists {
    pub(super) fn new(max_key_len: u64) -> Self {
        Self { envelopes: Vec::new(), cluster_starts: vec![0], max_key_len }
    }

    /// Adds the page list of the next cluster group, parsing only its cluster summaries.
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

    /// Returns for each cluster the number of its columns, and a cursor over their lists of pages.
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

    /// Parses the pages of one column in a cluster. It has none if another representation is in
    /// use.
    fn pages_in(
        &self,
        num_columns: u32,
        mut columns: Cursor,
        column_id: usize,
        encoding: Encoding,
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

    /// Parses the pages of every column in every cluster.
    pub(super) fn to_clusters(&self) -> Result<Vec<Cluster>> {
        let parse_column = |columns: &mut Cursor| {
            let (num_pages, mut list) = list_frame(columns)?;
            let pages = (0..num_pages).map(|_| PageRecord::parse(&mut list, self.max_key_len));
            let pages = pages.collect::<Result<_>>()?;
            let first_element = list.le::<i64>()?;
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
    /// The index of its first stored element. Not zero if the column was added while writing.
    pub first_element: u64,
    /// How many elements each entry has. None if that varies.
    pub per_entry: Option<u64>,
}

impl ColumnStream {
    /// Counts the elements of a cluster that lie before the point at which the column was added.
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

/// A page of a stream, or the zeros in place of elements from before its column was added.
pub(crate) struct ListedPage {
    pub cluster_idx: usize,
    /// The elements that it holds, counted from the start of the cluster.
    pub elements: Range<u64>,
    /// None for zeros.
    pub stored: Option<StoredPage>,
}

/// The streams of an RNTuple, and the page lists in which their pages are looked up.
pub(crate) struct NTupleStreams {
    pub(super) page_lists: PageLists,
    pub(super) streams: Arc<[ColumnStream]>,
}

impl NTupleStreams {
    /// Returns the first entry of each cluster, and then the number of entries.
    pub(crate) fn cluster_starts(&self) -> &[u64] {
        &self.page_lists.cluster_starts
    }

    /// Lists the pages of a stream, in order.
    pub(crate) fn list_pages(&self, stream: StreamId) -> Result<Vec<ListedPage>> {
        let stream = &self.streams[stream.0];
        let starts = self.cluster_starts();
        let clusters = self.page_lists.clusters()?;
        let mut pages = Vec::new();
        for (cluster_idx, (num_columns, columns)) in clusters.into_iter().enumerate() {
            let mut end = stream.leading_zeros(starts[cluster_idx], starts[cluster_idx + 1])?;
            if end > 0 {
                pages.push(ListedPage { cluster_idx, elements: 0..end, stored: None });
            }
            for &(column_id, encoding) in &stream.representations {
                for page in
                    self.page_lists.pages_in(num_columns, columns.clone(), column_id, encoding)?
                {
                    let elements = end..end.saturating_add(page.record.num_elements.into());
                    end = elements.end;
                    pages.push(ListedPage { cluster_idx, elements, stored: Some(page) });
                }
            }
        }
        Ok(pages)
    }

    pub(crate) fn field_name(&self, stream: StreamId) -> &str {
        &self.streams[stream.0].name
    }
}
