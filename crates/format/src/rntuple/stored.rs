//! An RNTuple as a file has it, for copying without decoding.

use super::metadata::{Authorship, Metadata};
use super::page_list::Cluster;
use super::schema::{Field, PhysicalColumn, Schema};
use crate::error::ensure;
use crate::{Fetch, Result};

/// An RNTuple's metadata, with all its page lists parsed.
pub(crate) struct StoredNTuple {
    pub(super) authorship: Authorship,
    pub(super) title: String,
    pub(super) schema: Schema,
    pub(super) clusters: Vec<Cluster>,
    pub(super) has_attributes: bool,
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

    /// Keeps only these top-level fields. Returns whether it could: a projection needs its source.
    pub(crate) fn retain(&mut self, names: &[&str]) -> bool {
        let Some((schema, is_column_kept)) = retained(&self.schema, names) else { return false };
        for cluster in &mut self.clusters {
            let mut is_kept = is_column_kept.iter();
            cluster.columns.retain(|_| is_kept.next() == Some(&true));
        }
        self.schema = schema;
        true
    }

    /// Whether the pages of `next` can be appended. A column may be split in one and plain in the
    /// other.
    pub(crate) fn can_continue_with(&self, next: &Self) -> bool {
        fn signature(schema: &Schema) -> impl PartialEq {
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
        self.is_uniform() && next.is_uniform() && signature(&self.schema) == signature(&next.schema)
    }

    /// Whether every column is in every cluster.
    fn is_uniform(&self) -> bool {
        let columns = &self.schema.columns;
        columns.iter().all(|column| column.first_element == 0 && column.representation == 0)
            && self.clusters.iter().all(|cluster| cluster.columns.len() == columns.len())
    }
}

/// Returns the schema of some top-level fields, and for each old column whether it is kept. None if
/// one is missing, or a projection would lose its source.
fn retained(schema: &Schema, names: &[&str]) -> Option<(Schema, Vec<bool>)> {
    let Schema { fields, columns, aliases, type_infos, num_added } = schema;
    let top_id = |name: &&str| {
        (0..fields.len()).find(|&id| fields[id].parent_id == id && fields[id].name == *name)
    };
    let mut pending = names.iter().map(top_id).collect::<Option<Vec<_>>>()?;
    let mut is_kept = vec![false; fields.len()];
    while let Some(id) = pending.pop() {
        is_kept[id] = true;
        pending.extend(&fields[id].children);
    }
    let is_column_kept: Vec<_> = columns.iter().map(|column| is_kept[column.field_id]).collect();
    let is_alias_kept: Vec<_> = aliases.iter().map(|&(_, field_id)| is_kept[field_id]).collect();
    let field_ids = renumbered(&is_kept);
    let column_ids = renumbered(&is_column_kept);
    let field_id = |id: usize| *field_ids.get(id)?;
    let field = |field: &Field| {
        let source_id = field.source_id.map_or(Some(None), |id| field_id(id).map(Some))?;
        let parent_id = field_id(field.parent_id)?;
        let children = Vec::new();
        let column_ids = Vec::new();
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

/// Returns the new id of each item that is kept.
fn renumbered(is_kept: &[bool]) -> Vec<Option<usize>> {
    let mut ids = 0..;
    is_kept.iter().map(|is_kept| is_kept.then(|| ids.next()).flatten()).collect()
}
