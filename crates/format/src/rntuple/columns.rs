//! Finds the columns of an RNTuple in its tree of fields.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use skirret_column::{DType, Layout, ListKind, PartId};

use super::page_list::ColumnStream;
use super::schema::{Field, Role as FieldRole, Schema};
use crate::columnar::{
    Column, Columns, Fields, Packing, Part, PartKind, Parts, Role, Stored, StreamId,
};
use crate::error::ensure;
use crate::type_name::{as_items_of, split_template};
use crate::{Error, Result};

const MAX_DEPTH: usize = 100;

/// The columns of an RNTuple, with their parts and streams. Cheap to clone.
#[derive(Clone)]
pub(super) struct Described {
    pub columns: Arc<Columns>,
    pub parts: Arc<[Part]>,
    /// Indexed by [`StreamId`].
    pub streams: Arc<[ColumnStream]>,
}

/// Finds the columns, parts and streams of a schema.
pub(super) fn describe(schema: &Schema) -> Described {
    let mut describer = Describer {
        schema,
        stream_by_column: HashMap::new(),
        columns: Vec::new(),
        parts: Parts::default(),
        streams: Vec::new(),
    };
    for (id, field) in schema.fields.iter().enumerate() {
        if field.parent_id == id {
            let top =
                Path { name: field.name.clone(), lists: Vec::new(), per_entry: Some(1), depth: 0 };
            // A field that cannot be read is still listed, with the error in place of its layout.
            let _ = describer.add_column(field, &top, Role::Data);
        }
    }
    let Describer { columns, parts, streams, .. } = describer;
    Described { columns: Arc::new(columns.into()), parts: parts.finish(), streams: streams.into() }
}

/// The position of a field in the tree of fields.
#[derive(Clone)]
struct Path {
    name: String,
    /// The lists that it lies in, outermost first.
    lists: Vec<(PartId, ListKind)>,
    /// How often the field occurs in each entry. None if that varies.
    per_entry: Option<u64>,
    depth: usize,
}

impl Path {
    fn parent(&self) -> Option<PartId> {
        self.lists.last().map(|(offsets, _)| *offsets)
    }

    fn into_list(mut self, offsets: PartId, kind: &ListKind) -> Self {
        let len = if let ListKind::Fixed(shape) = kind { Some(u64::from(shape[0])) } else { None };
        self.per_entry = self.per_entry.zip(len).and_then(|(outer, len)| outer.checked_mul(len));
        self.lists.push((offsets, kind.clone()));
        self
    }
}

/// What a physical column holds, which selects one of a field's columns.
#[derive(Clone, Copy, PartialEq)]
enum Holds {
    Numbers(DType),
    Ends,
    Switch,
    /// The second column of a string.
    Characters,
}

/// Walks the tree of fields, and collects columns, parts and streams.
struct Describer<'a> {
    schema: &'a Schema,
    stream_by_column: HashMap<usize, StreamId>,
    columns: Vec<Column>,
    parts: Parts,
    streams: Vec<ColumnStream>,
}

impl Describer<'_> {
    /// Adds the column of `field`. The members of records in it become columns too, as in RDataFrame.
    fn add_column(&mut self, field: &Field, path: &Path, role: Role) -> Result<Layout> {
        let wrap = |inner, _| format!("ROOT::VecOps::RVec<{inner}>");
        let field_type =
            if field.type_name.is_empty() { Column::UNTYPED } else { &field.type_name };
        let name = path.name.clone();
        let type_name = path.lists.iter().fold(field_type.to_owned(), wrap);
        let column = Column {
            path: as_in_uproot(&name),
            name,
            aliases: Vec::new(),
            role,
            type_name,
            description: field.description.clone(),
            layout: Err(String::new()),
            split_object: None,
            verbatim: None,
        };
        let column_idx = self.columns.len();
        self.columns.push(column);

        let layout = self.layout(field, path.clone());
        let nest = |items, (offsets, kind): &(PartId, ListKind)| {
            Layout::list(*offsets, kind.clone(), items)
        };
        let whole = layout.clone().map(|items| path.lists.iter().rfold(items, nest));
        self.columns[column_idx].layout = whole.map_err(|error| error.to_string());
        layout
    }

    fn layout(&mut self, field: &Field, mut path: Path) -> Result<Layout> {
        path.depth += 1;
        ensure!(path.depth <= MAX_DEPTH, "fields nest more than {MAX_DEPTH} deep");
        // A later version may store the same type in another way.
        if let version @ 1.. = field.versions[0] {
            return Err(Error::unsupported(format_args!("fields of version {version}")));
        }
        let schema = self.schema;
        let parent = path.parent();
        let template = split_template(&field.type_name);
        let unsupported = || Error::unsupported(format_args!("fields of type {}", field.type_name));
        match (field.role, field.repetition, &field.children[..]) {
            (FieldRole::Record, None, _) => self.record(field, &path),
            (FieldRole::Variant, None, [_, ..]) => self.variant(field, &path),
            (FieldRole::Collection, None, &[items]) => {
                let is_optional = matches!(template, Some(("optional" | "unique_ptr", _)));
                let offsets = self.indexed_lists(field, &path)?;
                let kind = if is_optional { ListKind::Optional } else { ListKind::PLAIN };
                let items = self.layout(&schema.fields[items], path.into_list(offsets, &kind))?;
                Ok(Layout::list(offsets, kind, as_items_of(&field.type_name, items)))
            }
            (FieldRole::Plain, Some(len), children @ ([] | [_])) => {
                let len = len.try_into().map_err(|_| unsupported())?;
                let offsets = self.parts.add(parent, PartKind::FixedLists { len });
                let kind = ListKind::Fixed(vec![len]);
                let path = path.into_list(offsets, &kind);
                let items = match children {
                    &[items] => self.layout(&schema.fields[items], path)?,
                    _ => self.numbers(field, &path, Holds::Numbers(DType::Bool))?,
                };
                Ok(Layout::list(offsets, kind, items))
            }
            // An enum or an atomic.
            (FieldRole::Plain, None, &[inner]) => self.layout(&schema.fields[inner], path),
            (FieldRole::Plain, None, []) if field.type_name == "std::string" => {
                let offsets = self.indexed_lists(field, &path)?;
                let bytes = self.numbers(
                    field,
                    &path.into_list(offsets, &ListKind::Text),
                    Holds::Characters,
                )?;
                Ok(Layout::list(offsets, ListKind::Text, bytes))
            }
            (FieldRole::Plain, None, []) => match template {
                Some(("ROOT::RNTupleCardinality", size)) => {
                    let dtype = DType::from_cpp_name(size[0]).ok_or_else(unsupported)?;
                    let kind =
                        PartKind::Lengths { lists: self.indexed_lists(field, &path)?, dtype };
                    Ok(Layout::Numbers { part: self.parts.add(parent, kind), dtype })
                }
                _ => self.numbers(
                    field,
                    &path,
                    Holds::Numbers(DType::from_cpp_name(&field.type_name).ok_or_else(unsupported)?),
                ),
            },
            (FieldRole::Streamer, ..) => Err(Error::unsupported(format_args!(
                "streamed objects of type {}",
                field.type_name
            ))),
            _ => Err(unsupported()),
        }
    }

    /// Returns the layout of a record. A member that cannot be read fails it, but not the columns
    /// of the other members.
    fn record(&mut self, record: &Field, path: &Path) -> Result<Layout> {
        let is_pair = record.type_name.starts_with("std::pair<");
        let mut fields = Fields::default();
        let mut first_error = None;
        let mut inherited = Vec::new();
        let first_column = self.columns.len();
        for (member_idx, member) in
            record.children.iter().map(|&id| &self.schema.fields[id]).enumerate()
        {
            // A base class is a field named `:_0`.
            let outcome = if member.name.starts_with(':') {
                let start = self.columns.len();
                let base = self.layout(member, path.clone());
                inherited.push((&*member.type_name, start..self.columns.len()));
                base.map(|base| fields.inherit(&member.type_name, base))
            } else {
                let path = Path { name: format!("{}.{}", path.name, member.name), ..path.clone() };
                let name = ["first", "second"]
                    .get(member_idx)
                    .filter(|_| is_pair)
                    .map_or(&*member.name, |name| name);
                self.add_column(member, &path, Role::Member).map(|layout| fields.push(name, layout))
            };
            first_error = first_error.or(outcome.err());
        }
        self.qualify_hidden(&path.name, first_column, &inherited);
        first_error.map_or(Ok(fields.finish(&record.type_name)), Err)
    }

    /// Gives each inherited column the name `record.Base::member`: as an alias, or as its only name
    /// if a later column hides it.
    fn qualify_hidden(
        &mut self,
        record: &str,
        first_column: usize,
        inherited: &[(&str, Range<usize>)],
    ) {
        if inherited.is_empty() {
            return;
        }
        let mut taken = HashSet::new();
        for (column_idx, column) in self.columns.iter_mut().enumerate().skip(first_column).rev() {
            let is_hidden = !taken.insert(column.name.clone());
            let Some((base, _)) =
                inherited.iter().find(|(_, columns)| columns.contains(&column_idx))
            else {
                continue;
            };
            let qualified = format!("{record}.{base}::{}", &column.name[record.len() + 1..]);
            if is_hidden {
                column.path = as_in_uproot(&qualified);
                column.name = qualified;
            } else {
                column.aliases.push(qualified);
            }
        }
    }

    fn variant(&mut self, variant: &Field, path: &Path) -> Result<Layout> {
        ensure!(variant.children.len() <= 125, "a variant has more than 125 types");
        let switch = self.stored(variant, path, Holds::Switch)?;
        let mut alternatives = Vec::new();
        for (tag, field) in (1..).zip(variant.children.iter().map(|&id| &self.schema.fields[id])) {
            let offsets = self.parts.add(path.parent(), PartKind::VariantLists { switch, tag });
            let path = Path { name: format!("{}.{}", path.name, field.name), ..path.clone() };
            let items = self.layout(field, path.into_list(offsets, &ListKind::Optional))?;
            alternatives.push(Layout::list(offsets, ListKind::Optional, items));
        }
        Ok(Layout::Union(alternatives))
    }

    fn numbers(&mut self, field: &Field, path: &Path, holds: Holds) -> Result<Layout> {
        let stored = self.stored(field, path, holds)?;
        Ok(self.parts.numbers(path.parent(), stored))
    }

    fn indexed_lists(&mut self, field: &Field, path: &Path) -> Result<PartId> {
        let ends = self.stored(field, path, Holds::Ends)?;
        Ok(self.parts.add(path.parent(), PartKind::IndexedLists(ends)))
    }

    /// Adds the stream of one of the field's columns, which covers all its representations.
    fn stored(&mut self, field: &Field, path: &Path, holds: Holds) -> Result<Stored> {
        let columns = &self.schema.columns;
        let mut representations = Vec::new();
        for ids in field
            .column_ids
            .chunk_by(|&a, &b| columns[a].representation == columns[b].representation)
        {
            let id = ids.get(usize::from(holds == Holds::Characters));
            let representation =
                id.and_then(|&id| Some((id, columns[id].encoding()?))).filter(|(_, encoding)| {
                    (encoding.is_index, encoding.packing == Packing::Switch)
                        == (holds == Holds::Ends, holds == Holds::Switch)
                });
            representations.push(
                representation.ok_or_else(|| Error::unsupported("an unknown type of column"))?,
            );
        }
        ensure!(!representations.is_empty(), "the field {} has no column", field.name);
        let first_id = representations[0].0;
        let streams = &mut self.streams;
        let stream = *self.stream_by_column.entry(first_id).or_insert_with(|| {
            let name = path.name.clone();
            let first_element = columns[first_id].first_element.unsigned_abs();
            let per_entry = path.per_entry;
            streams.push(ColumnStream { name, representations, first_element, per_entry });
            StreamId(streams.len() - 1)
        });
        let dtype = match holds {
            Holds::Numbers(dtype) => dtype,
            Holds::Characters => DType::I8,
            Holds::Ends | Holds::Switch => DType::U64,
        };
        Ok(Stored { stream, array_idx: 0, dtype, is_by_entry: false })
    }
}

/// Spells a name as uproot does, where the members `_0` and `_1` of a pair or a tuple are `0` and
/// `1`.
fn as_in_uproot(name: &str) -> String {
    let is_number =
        |digits: &&str| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    let mut components = name.split('.');
    let first = components.next().unwrap_or_default().to_owned();
    components.fold(first, |path, component| {
        path + "." + component.strip_prefix('_').filter(is_number).unwrap_or(component)
    })
}
