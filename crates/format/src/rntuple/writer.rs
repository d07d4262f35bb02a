//! Writes an RNTuple from arrays.

use std::collections::HashMap;
use std::mem;

use skirret_column::{Array, Field, Type, parallel};

use super::column_type::ColumnType;
use super::fields;
use super::metadata::Authorship;
use super::node::Node;
use super::output::{ClusterOutput, Contents};
use super::page_buffers::{PageBuffers, PlainPage};
use super::page_list::{Cluster, ColumnPages};
use super::schema::Schema;
use super::sealing::{seal, seal_first};
use super::stored::StoredNTuple;
use super::stored_page::PageRecord;
use crate::columnar::{Storage, flush_bytes};
use crate::container::ContainerWriter;
use crate::{Result, Sink};

/// The default limit on a cluster's uncompressed size. As in ROOT, it is ten times the stored size.
const CLUSTER_BYTES: usize = 1280 << 20;
/// The limit on all open pages together, above which the longest are closed early.
const MAX_OPEN_BYTES: usize = 128 << 20;
/// The limits are checked whenever about this much has been appended.
const STEP_BYTES: usize = 8 << 20;

/// Writes an RNTuple, a batch of arrays at a time.
pub(crate) struct NTupleWriter {
    path: String,
    title: String,
    storage: Storage,
    schema: Schema,
    nodes: Vec<Node>,
    /// For each top-level list, its leader: the first field whose lists have always had the same
    /// lengths, and whose index pages it shares. Any other field leads itself.
    leaders: Vec<usize>,
    buffers: PageBuffers,
    /// For each column, whether a page of it has fixed its type.
    is_decided: Vec<bool>,
    clusters: Vec<Cluster>,
    cluster: Cluster,
    output: ClusterOutput,
    /// The bytes of this cluster that have been compressed.
    sealed_bytes: usize,
}

impl NTupleWriter {
    pub(crate) fn stored_type(ty: &Type) -> Option<Type> {
        fields::stored_type(ty)
    }

    pub(crate) fn new(
        path: &str,
        title: &str,
        fields: &[Field],
        storage: Storage,
        original: Option<&StoredNTuple>,
    ) -> Self {
        let (schema, nodes) = fields::describe(fields, original.map(|original| &original.schema));
        let is_list = |field: &Field| matches!(field.ty, Type::List(_)) && storage.shares_pages;
        let first_list = fields.iter().position(is_list);
        let leader = |(idx, field)| first_list.filter(|_| is_list(field)).unwrap_or(idx);
        let widths = schema.columns.iter().map(|column| column.ty.width());
        let empty =
            ColumnPages { compression: storage.compression.setting(), ..Default::default() };
        Self {
            path: path.into(),
            title: title.into(),
            leaders: fields.iter().enumerate().map(leader).collect(),
            buffers: PageBuffers::new(widths, storage.page_bytes.min(1 << 28)),
            is_decided: vec![false; schema.columns.len()],
            clusters: Vec::new(),
            cluster: Cluster { num_entries: 0, columns: vec![empty; schema.columns.len()] },
            output: ClusterOutput::default(),
            sealed_bytes: 0,
            storage,
            schema,
            nodes,
        }
    }

    pub(crate) fn extend(
        &mut self,
        container: &mut ContainerWriter<impl Sink>,
        arrays: &[Array],
    ) -> Result<()> {
        self.regroup(container, arrays)?;
        let Storage { cluster_bytes, stored_cluster_bytes, threads, .. } = self.storage;
        let cluster_bytes = cluster_bytes.unwrap_or(CLUSTER_BYTES);
        let len = arrays[0].len();
        let num_bytes = arrays.iter().map(Array::num_bytes).sum::<usize>();
        let step_bytes = STEP_BYTES.min(cluster_bytes.min(stored_cluster_bytes) / 8);
        let step = len.div_ceil(num_bytes.div_ceil(step_bytes.max(1)).max(1)).max(1);
        for first in (0..len).step_by(step) {
            let entries = first..len.min(first + step);
            for (idx, (node, array)) in self.nodes.iter().zip(arrays).enumerate() {
                match self.leaders[idx] == idx {
                    true => self.buffers.append(node, array, entries.clone()),
                    false => self.buffers.append_items(node, array, entries.clone()),
                }
            }
            self.cluster.num_entries += entries.len() as u64;
            if self.buffers.open_bytes() > MAX_OPEN_BYTES {
                self.buffers.close_longest(MAX_OPEN_BYTES / 8 * 7);
            }
            if self.buffers.full_bytes() >= flush_bytes(threads) {
                self.write_full_pages(container)?;
            }
            let (plain, stored) = self.cluster_size();
            if plain >= cluster_bytes || stored >= stored_cluster_bytes {
                self.end_cluster(container)?;
            }
        }
        Ok(())
    }

    /// Returns the open cluster's uncompressed size, and an estimate of its stored size.
    fn cluster_size(&self) -> (usize, usize) {
        let plain = self.sealed_bytes + self.buffers.full_bytes() + self.buffers.open_bytes();
        let ratio = (self.output.stored_bytes + 1) as f64 / (self.sealed_bytes + 2) as f64;
        (plain, (plain as f64 * ratio) as usize)
    }

    fn ends_id(&self, field_idx: usize) -> usize {
        match self.nodes[field_idx] {
            Node::List { ends, .. } => ends,
            _ => unreachable!("only lists have a leader"),
        }
    }

    /// Gives index pages of their own to the lists whose lengths now differ from their leader's.
    fn regroup(
        &mut self,
        container: &mut ContainerWriter<impl Sink>,
        arrays: &[Array],
    ) -> Result<()> {
        let offsets = |idx: usize| match &arrays[idx] {
            Array::List { offsets, .. } => offsets.bytes(),
            _ => &[],
        };
        let agree = |a, b| std::ptr::eq(offsets(a), offsets(b)) || offsets(a) == offsets(b);
        let mut new_leaders: Vec<(usize, usize)> = Vec::new();
        for idx in 0..arrays.len() {
            let old = self.leaders[idx];
            if agree(idx, old) {
                continue;
            }
            let same_split =
                new_leaders.iter().find(|&&(former, new)| former == old && agree(idx, new));
            self.leaders[idx] = same_split.map_or(idx, |&(_, new)| new);
            if same_split.is_none() {
                self.write_full_pages(container)?;
                let from_id = self.ends_id(old);
                let to_id = self.ends_id(idx);
                self.buffers.copy_column(from_id, to_id);
                self.share_pages(from_id, to_id);
                new_leaders.push((old, idx));
            }
        }
        Ok(())
    }

    fn share_pages(&mut self, from_id: usize, to_id: usize) {
        self.cluster.columns[to_id] = self.cluster.columns[from_id].clone();
        self.schema.columns[to_id].ty = self.schema.columns[from_id].ty;
        self.is_decided[to_id] = self.is_decided[from_id];
    }

    fn write_full_pages(&mut self, container: &mut ContainerWriter<impl Sink>) -> Result<()> {
        let pages = self.buffers.take_full();
        let (sealed, sealed_idxs) = self.seal(&pages);
        let Storage { has_page_checksums: has_checksum, shares_pages, .. } = self.storage;
        let locators = self.output.write(container, &sealed, has_checksum, shares_pages)?;
        for (PlainPage { column_id, bytes }, idx) in pages.iter().zip(sealed_idxs) {
            let num_elements = (bytes.len() / self.schema.columns[*column_id].ty.width()) as u32;
            let page = PageRecord { locator: locators[idx], num_elements, has_checksum };
            self.cluster.columns[*column_id].pages.push(page);
            self.sealed_bytes += bytes.len();
        }
        self.buffers.recycle(pages);
        Ok(())
    }

    /// Compresses the distinct pages in parallel. Returns those, and for each of `pages` its index
    /// among them.
    fn seal(&mut self, pages: &[PlainPage]) -> (Vec<Vec<u8>>, Vec<usize>) {
        let Storage { compression, threads, shares_pages, .. } = self.storage;
        let mut sealed = Vec::new();
        let mut sealed_idxs = vec![usize::MAX; pages.len()];
        // The first page of each column is sealed first, since it decides the form of the others.
        let is_first =
            |idx: &usize| !mem::replace(&mut self.is_decided[pages[*idx].column_id], true);
        let (firsts, others): (Vec<_>, Vec<_>) = (0..pages.len()).partition(is_first);
        for (page_idxs, are_first) in [(firsts, true), (others, false)] {
            let mut work: Vec<(ColumnType, &[u8])> = Vec::new();
            let mut work_idx_by_hash = HashMap::new();
            for &idx in &page_idxs {
                let ty = self.schema.columns[pages[idx].column_id].ty;
                let bytes = &pages[idx].bytes[..];
                let same_hash =
                    *work_idx_by_hash.entry((ty, skirret_codec::xxh3(bytes))).or_insert(work.len());
                let is_duplicate = shares_pages && work.get(same_hash) == Some(&(ty, bytes));
                sealed_idxs[idx] = sealed.len() + if is_duplicate { same_hash } else { work.len() };
                work.extend((!is_duplicate).then_some((ty, bytes)));
            }
            sealed.extend(parallel::map(threads, work, |(ty, bytes)| match are_first {
                true => seal_first(bytes, ty, compression),
                false => (ty, seal(bytes, ty, compression)),
            }));
            for idx in page_idxs {
                self.schema.columns[pages[idx].column_id].ty = sealed[sealed_idxs[idx]].0;
            }
        }
        (sealed.into_iter().map(|(_, page)| page).collect(), sealed_idxs)
    }

    fn end_cluster(&mut self, container: &mut ContainerWriter<impl Sink>) -> Result<()> {
        self.buffers.end_cluster();
        self.write_full_pages(container)?;
        for idx in 0..self.leaders.len() {
            if self.leaders[idx] != idx {
                self.share_pages(self.ends_id(self.leaders[idx]), self.ends_id(idx));
            }
        }
        let following = |column: &ColumnPages| ColumnPages {
            pages: Vec::new(),
            first_element: column.first_element + column.num_elements(),
            compression: column.compression,
        };
        let next = Cluster {
            num_entries: 0,
            columns: self.cluster.columns.iter().map(following).collect(),
        };
        self.clusters.push(mem::replace(&mut self.cluster, next));
        self.output = ClusterOutput::default();
        self.sealed_bytes = 0;
        Ok(())
    }

    pub(crate) fn finish(mut self, container: &mut ContainerWriter<impl Sink>) -> Result<()> {
        if self.cluster.num_entries > 0 {
            self.end_cluster(container)?;
        }
        let contents = Contents {
            authorship: &Authorship::ours(),
            title: &self.title,
            schema: &self.schema,
            clusters: &self.clusters,
        };
        contents.write(container, &self.path, self.storage.compression)
    }
}
