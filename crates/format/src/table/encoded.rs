//! Encodes a table's metadata for a cache, in a form that is quick to load. Only the build that
//! wrote it may read it.
//!
//! It has two halves. The [`Schema`] has every column, and the files of a chain mostly share it.
//! The rest has the pages of only some streams, since those of a thousand branches would take
//! megabytes. For any other stream the table's own record is parsed after all.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::metadata::{Streams, Table};
use super::page_info::PageInfo;
use crate::columnar::{Columns, EncodedColumns, Part, StreamId};
use crate::ttree::Links;
use crate::{Error, Result};

/// The columns of a table, and the parts that they are made of.
#[derive(Clone)]
pub struct Schema {
    columns: Arc<Columns>,
    parts: Arc<[Part]>,
}

impl Schema {
    /// Whether both share their memory. Schemas that do not may still be equal.
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.columns, &other.columns) && Arc::ptr_eq(&self.parts, &other.parts)
    }

    /// Serialises the schema so that each column can be decoded on its own.
    pub fn encode(&self) -> Vec<u8> {
        postcard::to_stdvec(&(self.columns.encode(), &self.parts)).expect("it is plain data")
    }

    /// Reverses [`Self::encode`]. None if the bytes are malformed.
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let (columns, parts): (EncodedColumns<&[u8]>, _) = postcard::from_bytes(bytes).ok()?;
        Some(Self { columns: Columns::decode(columns).into(), parts })
    }
}

/// All of a table but its schema. It is written with references, and read with borrowed bytes.
#[derive(Serialize, Deserialize)]
struct EncodedTable<Linked, Bytes> {
    title: String,
    section_starts: Vec<u64>,
    cluster_starts: Vec<u64>,
    links: Linked,
    is_rntuple: bool,
    streams: BTreeMap<StreamId, EncodedStream<Bytes>>,
}

/// What [`Streams`] says about one stream.
#[derive(Serialize, Deserialize)]
struct EncodedStream<Bytes> {
    name: String,
    is_verbatim: bool,
    unpacked_bytes: Option<u64>,
    /// The encoded list of pages. None if some lie in the table's record, or they cannot be listed.
    pages: Option<Bytes>,
}

type ParseTable = Box<dyn Fn() -> Result<Table> + Send + Sync>;

/// The streams of a decoded table. Any that was not encoded is looked up in the original.
struct CachedStreams {
    encoded: BTreeMap<StreamId, EncodedStream<Vec<u8>>>,
    parse: ParseTable,
    original: OnceLock<Result<Table>>,
}

impl CachedStreams {
    fn original(&self) -> Result<&dyn Streams> {
        let table = self.original.get_or_init(&self.parse).as_ref();
        table.map(|table| &*table.streams).map_err(Error::clone)
    }

    /// Looks up a property of a stream. If the original cannot be parsed this returns a default,
    /// and [`Streams::pages`] reports the error.
    fn property<T: Default>(
        &self,
        stream: StreamId,
        from_encoded: impl Fn(&EncodedStream<Vec<u8>>) -> T,
        from_original: impl Fn(&dyn Streams) -> T,
    ) -> T {
        let encoded = self.encoded.get(&stream).map(from_encoded);
        encoded.unwrap_or_else(|| self.original().map(from_original).unwrap_or_default())
    }
}

impl Streams for CachedStreams {
    fn pages(&self, stream: StreamId) -> Result<Vec<PageInfo>> {
        match self.encoded.get(&stream).and_then(|encoded| encoded.pages.as_ref()) {
            Some(pages) => postcard::from_bytes(pages).map_err(Error::corrupt),
            None => self.original()?.pages(stream),
        }
    }

    fn name(&self, stream: StreamId) -> String {
        self.property(stream, |encoded| encoded.name.clone(), |streams| streams.name(stream))
    }

    fn is_verbatim(&self, stream: StreamId) -> bool {
        self.property(stream, |encoded| encoded.is_verbatim, |streams| streams.is_verbatim(stream))
    }

    fn unpacked_bytes(&self, stream: StreamId) -> Option<u64> {
        self.property(
            stream,
            |encoded| encoded.unpacked_bytes,
            |streams| streams.unpacked_bytes(stream),
        )
    }
}

impl Table {
    /// Returns a handle on the columns and parts, which other tables can share.
    pub fn schema(&self) -> Schema {
        Schema { columns: Arc::clone(&self.columns), parts: Arc::clone(&self.parts) }
    }

    /// Encodes all but the schema, with the pages of these `streams`. The table must have no index.
    pub fn encode(&self, streams: &BTreeSet<StreamId>) -> Vec<u8> {
        let parsed_stream = |&id: &StreamId| {
            let stream = EncodedStream {
                name: self.streams.name(id),
                is_verbatim: self.streams.is_verbatim(id),
                unpacked_bytes: self.streams.unpacked_bytes(id),
                pages: self.pages(id).ok().and_then(|pages| postcard::to_stdvec(&pages).ok()),
            };
            (id, stream)
        };
        let table_fields = EncodedTable {
            title: self.title.clone(),
            section_starts: self.section_starts.clone(),
            cluster_starts: self.cluster_starts.clone(),
            links: &self.links,
            is_rntuple: self.is_rntuple,
            streams: streams.iter().map(parsed_stream).collect(),
        };
        postcard::to_stdvec(&table_fields).expect("it is plain data")
    }

    /// Reverses [`Self::encode`], and also returns the ids of the encoded streams. `parse` reads
    /// the table from its file, should another stream be needed.
    pub fn decode(
        bytes: &[u8],
        schema: Schema,
        parse: ParseTable,
    ) -> Option<(Self, BTreeSet<StreamId>)> {
        let table_fields: EncodedTable<Links, &[u8]> = postcard::from_bytes(bytes).ok()?;
        let owned = |(id, stream): (StreamId, EncodedStream<&[u8]>)| {
            let EncodedStream { name, is_verbatim, unpacked_bytes, pages } = stream;
            (id, EncodedStream { name, is_verbatim, unpacked_bytes, pages: pages.map(Vec::from) })
        };
        let ids = table_fields.streams.keys().copied().collect();
        let encoded = table_fields.streams.into_iter().map(owned).collect();
        let table = Self {
            title: table_fields.title,
            columns: schema.columns,
            section_starts: table_fields.section_starts,
            cluster_starts: table_fields.cluster_starts,
            links: table_fields.links,
            is_rntuple: table_fields.is_rntuple,
            parts: schema.parts,
            streams: Box::new(CachedStreams { encoded, parse, original: OnceLock::new() }),
        };
        Some((table, ids))
    }
}
