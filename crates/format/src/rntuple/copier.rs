//! Copies the pages of RNTuples, one RNTuple after another, into a single one.

use std::collections::HashMap;

use skirret_codec::Compression;
use skirret_column::{Buffer, parallel};

use super::Metadata;
use super::column_type::ColumnType;
use super::envelope::unpack;
use super::output::{Authorship, ClusterOutput, Contents};
use super::page_list::{Cluster, ColumnPages};
use super::schema::{Field, PhysicalColumn, Schema};
use super::sealing::{compress, seal};
use super::stored_page::PageRecord;
use crate::error::ensure;
use crate::table_writer::wave_bytes;
use crate::{ContainerWriter, Error, Fetch, Recoding, Result, Sink};

pub(crate) struct StoredNTuple {
    authorship: Authorship,
    title: String,
    pub(super) schema: Schema,
    clusters: Vec<Cluster>,
    has_attributes: bool,
}

impl StoredNTuple {
    pub(crate) fn read(fetch: &dyn Fetch, anchor: &[u8]) -> Result<Self> {
        let Metadata { authorship, title, schema, page_lists, has_attributes } =
            Metadata::read(fetch, anchor)?;
        let schema = schema.parse()?;
        let clusters = page_lists.to_clusters()?;
        let fits = |cluster: &Cluster| cluster.columns.len() <= schema.columns.len();
        ensure!(clusters.iter().all(fits), "a cluster has more columns than the schema");
        Ok(Self { authorship, title, schema, clusters, has_attributes })
    }

    pub(crate) fn num_entries(&self) -> u64 {
        self.clusters.iter().map(|cluster| cluster.num_entries).sum()
    }

    pub(crate) fn extras(&self) -> Vec<&'static str> {
        self.has_attributes.then_some("attributes").into_iter().collect()
    }

    /// Keeps these top-level fields, and says whether it could: a projection needs its source.
    pub(crate) fn retain(&mut self, names: &[&str]) -> bool {
        let Some((schema, is_column_kept)) = retained(&self.schema, names) else { return false };
        for cluster in &mut self.clusters {
            let mut is_kept = is_column_kept.iter();
            cluster.columns.retain(|_| is_kept.next() == Some(&true));
        }
        self.schema = schema;
        true
    }

    /// Whether the pages of `next` can follow its own, be it in the other of their two forms.
    pub(crate) fn can_continue_with(&self, next: &Self) -> bool {
        fn outline(schema: &Schema) -> impl PartialEq {
            let of_field = |field| {
                let &Field { ref name, ref type_name, versions, type_checksum, role, .. } = field;
                (
                    name,
                    type_name,
                    versions,
                    type_checksum,
                    role,
                    field.repetition,
                    field.parent_id,
                    field.source_id,
                    &field.extension,
                )
            };
            let of_column =
                |column: &PhysicalColumn| PhysicalColumn { ty: column.ty.plain(), ..*column };
            let fields: Vec<_> = schema.fields.iter().map(of_field).collect();
            (
                fields,
                schema.columns.iter().map(of_column).collect::<Vec<_>>(),
                &schema.aliases,
                &schema.type_infos,
            )
        }
        self.is_uniform() && next.is_uniform() && outline(&self.schema) == outline(&next.schema)
    }

    /// Whether every column is in every cluster.
    fn is_uniform(&self) -> bool {
        let columns = &self.schema.columns;
        columns.iter().all(|column| column.first_element == 0 && column.representation == 0)
            && self.clusters.iter().all(|cluster| cluster.columns.len() == columns.len())
    }
}

/// The schema of some top-level fields, and for each column whether that has it.
fn retained(schema: &Schema, names: &[&str]) -> Option<(Schema, Vec<bool>)> {
    let Schema { fields, columns, aliases, type_infos, num_added } = schema;
    let top_id = |name: &&str| {
        (0..fields.len()).find(|&id| fields[id].parent_id == id && fields[id].name == *name)
    };
    let (mut pending, mut is_kept) =
        (names.iter().map(top_id).collect::<Option<Vec<_>>>()?, vec![false; fields.len()]);
    while let Some(id) = pending.pop() {
        is_kept[id] = true;
        pending.extend(&fields[id].children);
    }
    let is_column_kept: Vec<_> = columns.iter().map(|column| is_kept[column.field_id]).collect();
    let is_alias_kept: Vec<_> = aliases.iter().map(|&(_, field_id)| is_kept[field_id]).collect();
    let (field_ids, column_ids) = (renumbered(&is_kept), renumbered(&is_column_kept));
    let field_id = |id: usize| *field_ids.get(id)?;
    let field = |field: &Field| {
        let source_id = field.source_id.map_or(Some(None), |id| field_id(id).map(Some))?;
        let (parent_id, children, column_ids) =
            (field_id(field.parent_id)?, Vec::new(), Vec::new());
        Some(Field { parent_id, source_id, children, column_ids, ..field.clone() })
    };
    let column = |column: &PhysicalColumn| {
        Some(PhysicalColumn { field_id: field_id(column.field_id)?, ..*column })
    };
    let alias = |&(column_id, id): &(usize, usize)| column_ids[column_id].zip(field_id(id));
    let num_kept = |is_kept: &[bool], num_last| {
        is_kept.iter().rev().take(num_last).filter(|&&kept| kept).count()
    };
    let schema = Schema {
        fields: kept(fields, &is_kept).map(field).collect::<Option<_>>()?,
        columns: kept(columns, &is_column_kept).map(column).collect::<Option<_>>()?,
        aliases: kept(aliases, &is_alias_kept).map(alias).collect::<Option<_>>()?,
        type_infos: type_infos.clone(),
        num_added: [
            num_kept(&is_kept, num_added[0]),
            num_kept(&is_column_kept, num_added[1]),
            num_kept(&is_alias_kept, num_added[2]),
            num_added[3],
        ],
    };
    Some((schema, is_column_kept))
}

fn kept<'a, T>(items: &'a [T], is_kept: &'a [bool]) -> impl Iterator<Item = &'a T> {
    items.iter().zip(is_kept).filter_map(|(item, is_kept)| is_kept.then_some(item))
}

fn renumbered(is_kept: &[bool]) -> Vec<Option<usize>> {
    let mut ids = 0..;
    is_kept.iter().map(|is_kept| is_kept.then(|| ids.next()).flatten()).collect()
}

pub(crate) struct NTupleCopier {
    /// It has the clusters that were written.
    copy: StoredNTuple,
    recoding: Recoding,
}

/// A page, with all that decides what becomes of it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Change {
    offset: u64,
    num_elements: u32,
    from: ColumnType,
    to: ColumnType,
    /// Nothing if it stays as it is.
    compression: Option<Compression>,
}

impl NTupleCopier {
    pub(crate) fn start(
        container: &mut ContainerWriter<impl Sink>,
        fetch: &dyn Fetch,
        first: StoredNTuple,
        recoding: Recoding,
    ) -> Result<Self> {
        let (title, schema) = (first.title.clone(), first.schema.clone());
        let mut copier = Self {
            copy: StoredNTuple {
                authorship: first.authorship.clone(),
                title,
                schema,
                clusters: Vec::new(),
                ..first
            },
            recoding,
        };
        copier.append(container, fetch, &first).map(|()| copier)
    }

    pub(crate) fn accepts(&self, next: &StoredNTuple) -> bool {
        self.copy.can_continue_with(next)
    }

    pub(crate) fn append(
        &mut self,
        container: &mut ContainerWriter<impl Sink>,
        fetch: &dyn Fetch,
        next: &StoredNTuple,
    ) -> Result<()> {
        let last = self.copy.clusters.last().map_or(&[][..], |cluster| &cluster.columns);
        let ends: Vec<_> = last
            .iter()
            .map(|pages| pages.first_element.saturating_add(pages.num_elements()))
            .collect();
        for cluster in &next.clusters {
            let mut columns = self.copy_pages(container, fetch, &next.schema, cluster)?;
            for (column, end) in columns.iter_mut().zip(&ends) {
                column.first_element = column.first_element.saturating_add(*end);
            }
            self.copy.clusters.push(Cluster { num_entries: cluster.num_entries, columns });
        }
        Ok(())
    }

    fn copy_pages(
        &self,
        container: &mut ContainerWriter<impl Sink>,
        fetch: &dyn Fetch,
        schema: &Schema,
        cluster: &Cluster,
    ) -> Result<Vec<ColumnPages>> {
        let mut columns = cluster.columns.clone();
        // Columns that share a page go on sharing it.
        let mut users: HashMap<Change, Vec<&mut PageRecord>> = HashMap::new();
        for (id, column) in columns.iter_mut().enumerate() {
            let (from, to) = (schema.columns[id].ty, self.copy.schema.columns[id].ty);
            let found = Compression::from_setting(column.compression);
            let wanted = self.recoding.compression.unwrap_or(found);
            let compression = (wanted != found || from != to).then_some(wanted);
            column.compression = compression.map_or(column.compression, Compression::setting);
            for page in &mut column.pages {
                let (offset, num_elements) = (page.locator.offset, page.num_elements);
                users
                    .entry(Change { offset, num_elements, from, to, compression })
                    .or_default()
                    .push(page);
            }
        }
        let mut pages: Vec<_> = users.into_iter().collect();
        pages.sort_by_key(|(change, _)| (change.offset, change.to.code, change.num_elements));
        fetch.will_read(&mut pages.iter().filter_map(|(change, users)| {
            Some(change.offset..change.offset.checked_add(users[0].len_with_checksum()?)?)
        }));

        let (mut output, mut pages) = (ClusterOutput::default(), &mut pages[..]);
        while !pages.is_empty() {
            let (mut stored, mut num_bytes) = (Vec::new(), 0);
            for (change, users) in pages.iter() {
                stored.push((*change, users[0].read(fetch).map_err(|error| change.blame(error))?));
                num_bytes += change.from.page_len(change.num_elements);
                if num_bytes >= wave_bytes(self.recoding.threads) {
                    break;
                }
            }
            let apply = |(change, page): (Change, _)| {
                change.apply(page).map_err(|error| change.blame(error))
            };
            let sealed = parallel::map(self.recoding.threads, stored, apply);
            let sealed: Vec<_> = sealed.into_iter().collect::<Result<_>>()?;
            let wave;
            (wave, pages) = pages.split_at_mut(sealed.len());
            for ((_, users), locator) in
                wave.iter_mut().zip(output.write(container, &sealed, true, true)?)
            {
                users
                    .iter_mut()
                    .for_each(|page| (page.locator, page.has_checksum) = (locator, true));
            }
        }
        Ok(columns)
    }

    pub(crate) fn finish(
        self,
        container: &mut ContainerWriter<impl Sink>,
        path: &str,
    ) -> Result<Vec<&'static str>> {
        let StoredNTuple { authorship, title, schema, clusters, .. } = &self.copy;
        let compression = self.recoding.compression.unwrap_or_default();
        Contents { authorship, title, schema, clusters }.write(container, path, compression)?;
        Ok(self.copy.extras())
    }
}

impl Change {
    fn apply(self, stored: Buffer<u8>) -> Result<Vec<u8>> {
        let Self { from, to, .. } = self;
        let Some(compression) = self.compression else { return Ok(stored.to_vec()) };
        let page = unpack(stored, from.page_len(self.num_elements))?;
        Ok(match (from == to, from.is_split()) {
            (true, _) => compress(&page, to, compression),
            (false, true) => seal(&from.unsplit_page(&page), to, compression),
            (false, false) => seal(&page, to, compression),
        })
    }

    fn blame(self, error: Error) -> Error {
        error.within(format_args!("the page at byte {}", self.offset))
    }
}
