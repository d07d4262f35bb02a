//! Finds the columns of an RNTuple in its tree of fields.

use std::collections::HashMap;

use skirret_column::{DType, Layout, PartId};

use super::page_list::ColumnStream;
use super::schema::{Field, Role, Schema};
use crate::error::ensure;
use crate::table::{Parts, nest};
use crate::type_name::split_template;
use crate::{Column, Error, PartKind, Result, Stored, StreamId};

const MAX_DEPTH: usize = 100;

#[derive(Default)]
pub(super) struct Described {
    pub columns: Vec<Column>,
    pub parts: Parts,
    /// Indexed by [`StreamId`].
    pub streams: Vec<ColumnStream>,
}

pub(super) fn describe(schema: &Schema) -> Result<Described> {
    let mut describer =
        Describer { schema, stream_by_column: HashMap::new(), described: Described::default() };
    for (id, field) in schema.fields.iter().enumerate() {
        if field.parent_id == id {
            let (name, type_name) = (field.name.clone(), field.type_name.clone());
            let top = Path { name, type_name, lists: Vec::new(), per_entry: Some(1), depth: 0 };
            describer.add_columns(field, top)?;
        }
    }
    Ok(describer.described)
}

/// The way from the top down to a field.
#[derive(Clone)]
struct Path {
    name: String,
    type_name: String,
    lists: Vec<PartId>,
    /// How often the field occurs in each entry, unless that varies.
    per_entry: Option<u64>,
    depth: usize,
}

/// What is left of a field once the lists and wrappers around it are followed.
enum Core<'a> {
    Numbers(Layout),
    Record(&'a Field),
}

struct Describer<'a> {
    schema: &'a Schema,
    stream_by_column: HashMap<usize, StreamId>,
    described: Described,
}

impl<'a> Describer<'a> {
    /// Adds the column of `field`, and one for each member if it holds records, as RDataFrame does.
    fn add_columns(&mut self, field: &'a Field, mut path: Path) -> Result<()> {
        let mut members: &[usize] = &[];
        let layout = match self.descend(field, &mut path) {
            Ok(Core::Record(record)) => {
                members = &record.children;
                Err(Error::unsupported(format_args!("whole objects of type {}", path.type_name))
                    .to_string())
            }
            Ok(Core::Numbers(items)) => Ok(nest(&path.lists, items)),
            Err(obstacle) => Err(obstacle.to_string()),
        };
        let is_only_its_members =
            !members.is_empty() && (path.type_name.is_empty() || is_base(field));
        if !is_only_its_members {
            let (name, type_name) = (path.name.clone(), path.type_name.clone());
            self.described.columns.push(Column { name, type_name, layout });
        }
        for &id in members {
            let member = &self.schema.fields[id];
            self.add_columns(member, path.to_member(member))?;
        }
        Ok(())
    }

    fn descend(&mut self, field: &'a Field, path: &mut Path) -> Result<Core<'a>> {
        path.depth += 1;
        ensure!(path.depth <= MAX_DEPTH, "fields nest more than {MAX_DEPTH} deep");
        let parent = path.lists.last().copied();
        let unsupported = || Error::unsupported(format_args!("fields of type {}", field.type_name));
        match (field.role, field.repetition, &field.children[..]) {
            (Role::Record, None, [_, ..]) => Ok(Core::Record(field)),
            (Role::Collection, None, &[items]) => {
                let lists = self.indexed_lists(field, path)?;
                path.lists.push(lists);
                path.per_entry = None;
                self.descend(&self.schema.fields[items], path)
            }
            (Role::Plain, Some(len), &[items]) => {
                let kind = PartKind::FixedLists { len: len.try_into().map_err(|_| unsupported())? };
                path.lists.push(self.described.parts.add(parent, kind));
                path.per_entry = path.per_entry.and_then(|outer| outer.checked_mul(len));
                self.descend(&self.schema.fields[items], path)
            }
            // An enum or an atomic.
            (Role::Plain, None, &[inner]) => self.descend(&self.schema.fields[inner], path),
            (Role::Plain, None, []) => match split_template(&field.type_name) {
                Some(("ROOT::RNTupleCardinality", size)) => {
                    let dtype = DType::from_cpp_name(size[0]).ok_or_else(unsupported)?;
                    let kind = PartKind::Lengths { lists: self.indexed_lists(field, path)?, dtype };
                    let part = self.described.parts.add(parent, kind);
                    Ok(Core::Numbers(Layout::Numbers { part, dtype }))
                }
                _ => {
                    let dtype = DType::from_cpp_name(&field.type_name).ok_or_else(unsupported)?;
                    let stored = self.stored(field, path, dtype, false)?;
                    Ok(Core::Numbers(self.described.parts.numbers(parent, stored)))
                }
            },
            _ => Err(unsupported()),
        }
    }

    fn indexed_lists(&mut self, field: &Field, path: &Path) -> Result<PartId> {
        let ends = self.stored(field, path, DType::U64, true)?;
        Ok(self.described.parts.add(path.lists.last().copied(), PartKind::IndexedLists(ends)))
    }

    /// The stream of a field that has one column, in each of its representations.
    fn stored(
        &mut self,
        field: &Field,
        path: &Path,
        dtype: DType,
        is_index: bool,
    ) -> Result<Stored> {
        ensure!(!field.column_ids.is_empty(), "the field {} has no column", field.name);
        let mut representations = Vec::new();
        for &id in &field.column_ids {
            let encoding =
                self.schema.columns[id].encoding.filter(|known| known.is_index == is_index);
            let encoding =
                encoding.ok_or_else(|| Error::unsupported("an unknown type of column"))?;
            representations.push((id, encoding));
        }
        let first_id = field.column_ids[0];
        let first_element = self.schema.columns[first_id].first_element;
        let streams = &mut self.described.streams;
        let stream = *self.stream_by_column.entry(first_id).or_insert_with(|| {
            let (name, per_entry) = (path.name.clone(), path.per_entry);
            streams.push(ColumnStream { name, representations, first_element, per_entry });
            StreamId(streams.len() - 1)
        });
        Ok(Stored { stream, array_idx: 0, dtype, spans_entries: false })
    }
}

impl Path {
    fn to_member(&self, member: &Field) -> Self {
        let name = if is_base(member) {
            self.name.clone()
        } else {
            format!("{}.{}", self.name, member.name)
        };
        let wrap = |inner, _| format!("ROOT::VecOps::RVec<{inner}>");
        let type_name = self.lists.iter().fold(member.type_name.clone(), wrap);
        Self { name, type_name, lists: self.lists.clone(), ..*self }
    }
}

/// A base class is a field named `:_0`. Its members count as those of the class itself.
fn is_base(field: &Field) -> bool {
    field.name.starts_with(':')
}
