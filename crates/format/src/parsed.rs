//! A table's metadata in a form that needs no parsing, for a cache. Only one build may read it.
//!
//! It has two halves. The [`Schema`] has every column, and the files of a chain mostly share it.
//! The rest has the pages of only some streams, since those of a thousand branches would take
//! megabytes. For any other stream the table's own record is parsed after all.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use crate::columns::EncodedColumns;
use crate::table::Streams;
use crate::{Columns, Error, Links, PageInfo, Part, Result, StreamId, Table};

/// The columns of a table, and the parts that they are made of.
#[derive(Clone)]
pub struct Schema {
    columns: Arc<Columns>,
    parts: Arc<[Part]>,
}

impl Schema {
    /// Whether both are one object in memory. Others may still be equal.
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.columns, &other.columns) && Arc::ptr_eq(&self.parts, &other.parts)
    }

    pub fn encode(&self) -> Vec<u8> {
        postcard::to_stdvec(&(self.columns.encode(), &self.parts)).expect("it is plain data")
    }

    /// Reverses [`Self::encode`].
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let (columns, parts): (EncodedColumns<&[u8]>, _) = postcard::from_bytes(bytes).ok()?;
        Some(Self { columns: Columns::decode(columns).into(), parts })
    }
}

/// All of a table but its schema. It is written with references, and read with borrowed bytes.
#[derive(Serialize, Deserialize)]
struct Parsed<Linked, Bytes> {
    title: String,
    section_starts: Vec<u64>,
    cluster_starts: Vec<u64>,
    links: Linked,
    is_rntuple: bool,
    streams: BTreeMap<StreamId, ParsedStream<Bytes>>,
}

#[derive(Serialize, Deserialize)]
struct ParsedStream<Bytes> {
    name: String,
    is_verbatim: bool,
    unpacked_bytes: Option<u64>,
    /// None if some lie in the table's record, or cannot be listed.
    pages: Option<Bytes>,
}

type Parse = Box<dyn Fn() -> Result<Table> + Send + Sync>;

struct ParsedStreams {
    known: BTreeMap<StreamId, ParsedStream<Vec<u8>>>,
    parse: Parse,
    original: OnceLock<Result<Table>>,
}

impl ParsedStreams {
    fn original(&self) -> Result<&dyn Streams> {
        let table = self.original.get_or_init(&self.parse).as_ref();
        table.map(|table| &*table.streams).map_err(Error::clone)
    }

    /// Something about a stream. A failure to parse shows when its pages are asked for.
    fn fact<T: Default>(
        &self,
        stream: StreamId,
        if_known: impl Fn(&ParsedStream<Vec<u8>>) -> T,
        otherwise: impl Fn(&dyn Streams) -> T,
    ) -> T {
        let known = self.known.get(&stream).map(if_known);
        known.unwrap_or_else(|| self.original().map(otherwise).unwrap_or_default())
    }
}

impl Streams for ParsedStreams {
    fn pages(&self, stream: StreamId) -> Result<Vec<PageInfo>> {
        match self.known.get(&stream).and_then(|known| known.pages.as_ref()) {
            Some(pages) => postcard::from_bytes(pages).map_err(Error::corrupt),
            None => self.original()?.pages(stream),
        }
    }

    fn name(&self, stream: StreamId) -> String {
        self.fact(stream, |known| known.name.clone(), |streams| streams.name(stream))
    }

    fn is_verbatim(&self, stream: StreamId) -> bool {
        self.fact(stream, |known| known.is_verbatim, |streams| streams.is_verbatim(stream))
    }

    fn unpacked_bytes(&self, stream: StreamId) -> Option<u64> {
        self.fact(stream, |known| known.unpacked_bytes, |streams| streams.unpacked_bytes(stream))
    }
}

impl Table {
    pub fn schema(&self) -> Schema {
        Schema { columns: Arc::clone(&self.columns), parts: Arc::clone(&self.parts) }
    }

    /// Encodes all but the schema, with the pages of these `streams`. The table must have no index.
    pub fn encode(&self, streams: &BTreeSet<StreamId>) -> Vec<u8> {
        let parsed_stream = |&id: &StreamId| {
            let stream = ParsedStream {
                name: self.streams.name(id),
                is_verbatim: self.streams.is_verbatim(id),
                unpacked_bytes: self.streams.unpacked_bytes(id),
                pages: self.pages(id).ok().and_then(|pages| postcard::to_stdvec(&pages).ok()),
            };
            (id, stream)
        };
        let parsed = Parsed {
            title: self.title.clone(),
            section_starts: self.section_starts.clone(),
            cluster_starts: self.cluster_starts.clone(),
            links: &self.links,
            is_rntuple: self.is_rntuple,
            streams: streams.iter().map(parsed_stream).collect(),
        };
        postcard::to_stdvec(&parsed).expect("it is plain data")
    }

    /// Reverses [`Self::encode`]. `parse` reads the table from its file, should that be needed.
    pub fn decode(
        bytes: &[u8],
        schema: Schema,
        parse: Parse,
    ) -> Option<(Self, BTreeSet<StreamId>)> {
        let parsed: Parsed<Links, &[u8]> = postcard::from_bytes(bytes).ok()?;
        let owned = |(id, stream): (StreamId, ParsedStream<&[u8]>)| {
            let ParsedStream { name, is_verbatim, unpacked_bytes, pages } = stream;
            (id, ParsedStream { name, is_verbatim, unpacked_bytes, pages: pages.map(Vec::from) })
        };
        let ids = parsed.streams.keys().copied().collect();
        let known = parsed.streams.into_iter().map(owned).collect();
        let table = Self {
            title: parsed.title,
            columns: schema.columns,
            section_starts: parsed.section_starts,
            cluster_starts: parsed.cluster_starts,
            links: parsed.links,
            is_rntuple: parsed.is_rntuple,
            parts: schema.parts,
            streams: Box::new(ParsedStreams { known, parse, original: OnceLock::new() }),
        };
        Some((table, ids))
    }
}
