use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use skirret_column::{Layout, did_you_mean};
use skirret_format::{Column, PartKind, StreamId};

use crate::file::Origin;
use crate::stream::Stream;
use crate::{Error, Result};

/// A TTree or an RNTuple in an open file.
pub struct Table {
    pub(crate) origin: Arc<Origin>,
    pub(crate) format: skirret_format::Table,
    column_idx_by_name: HashMap<String, usize>,
    streams: Mutex<HashMap<StreamId, Arc<Stream>>>,
}

impl Table {
    pub(crate) fn new(origin: Arc<Origin>, format: skirret_format::Table) -> Self {
        // In reverse, so that the first of two columns of one name wins, as in ROOT.
        let names = format.columns.iter().map(|column| column.name.clone()).enumerate().rev();
        let column_idx_by_name = names.map(|(idx, name)| (name, idx)).collect();
        Self { origin, format, column_idx_by_name, streams: Mutex::default() }
    }

    pub fn file_name(&self) -> &str {
        &self.origin.name
    }

    pub fn num_entries(&self) -> u64 {
        self.format.num_entries()
    }

    pub fn columns(&self) -> &[Column] {
        &self.format.columns
    }

    pub fn column(&self, name: &str) -> Option<&Column> {
        self.column_idx_by_name.get(name).map(|&idx| &self.columns()[idx])
    }

    /// How to read the column `name`, or the error that says why it cannot be read.
    pub fn layout(&self, name: &str) -> Result<&Layout> {
        let file = || self.origin.name.clone();
        let Some(column) = self.column(name) else {
            let hint = did_you_mean(name, self.columns().iter().map(|column| &*column.name));
            return Err(Error::UnknownColumn { file: file(), name: name.into(), hint });
        };
        column.layout.as_ref().map_err(|obstacle| Error::UnreadableColumn {
            file: file(),
            name: name.into(),
            obstacle: obstacle.clone(),
        })
    }

    /// Reads and decompresses every page of the columns, and gives the number of bytes. No reader
    /// can do less, so benchmarks call this the floor.
    pub fn decompress_only(&self, columns: &[String]) -> Result<u64> {
        let mut streams = Vec::new();
        for name in columns {
            self.collect_streams(self.layout(name)?, &mut streams);
        }
        let decompress = |&id| self.stream(id)?.decompress_only(&self.origin);
        streams.iter().map(decompress).sum()
    }

    fn collect_streams(&self, layout: &Layout, streams: &mut Vec<StreamId>) {
        let (Layout::Numbers { part, .. } | Layout::List { offsets: part, .. }) = layout;
        let kind = match self.format.part(*part).kind {
            PartKind::Lengths { lists, .. } => self.format.part(lists).kind,
            kind => kind,
        };
        if let Some(stored) = kind.stored()
            && !streams.contains(&stored.stream)
        {
            streams.push(stored.stream);
        }
        if let Layout::List { items, .. } = layout {
            self.collect_streams(items, streams);
        }
    }

    pub(crate) fn stream(&self, id: StreamId) -> Result<Arc<Stream>> {
        let mut streams = self.streams.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(stream) = streams.get(&id) {
            return Ok(Arc::clone(stream));
        }
        let name = self.format.stream_name(id);
        let pages =
            self.format.pages(id).map_err(|cause| self.origin.blame(cause.within(&name)))?;
        Ok(Arc::clone(streams.entry(id).or_insert(Arc::new(Stream::new(
            name,
            pages,
            self.format.is_shared(id),
        )))))
    }
}
