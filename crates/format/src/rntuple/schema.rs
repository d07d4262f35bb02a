//! The fields of an RNTuple, and the physical columns that store them.

use super::column_type::{ColumnType, Encoding};
use super::envelope::{PutFrames, records, string};
use crate::Result;
use crate::bytes::{Cursor, Put};
use crate::error::ensure;

// The flags of a field.
const IS_REPETITIVE: u16 = 1;
const IS_PROJECTED: u16 = 2;
const HAS_CHECKSUM: u16 = 4;

// The flags of a column.
const IS_DEFERRED: u16 = 1;
const HAS_RANGE: u16 = 2;

/// The unparsed schema: the header's bytes, and the extension that was added to the footer while
/// writing.
#[derive(PartialEq)]
pub(super) struct StoredSchema {
    pub original: Vec<u8>,
    pub added: Vec<u8>,
}

impl StoredSchema {
    pub(super) fn parse(&self) -> Result<Schema> {
        let mut schema = Schema::default();
        schema.extend(&mut Cursor::new(&self.original))?;
        if !self.added.is_empty() {
            schema.num_added = schema.extend(&mut Cursor::new(&self.added))?;
        }
        Ok(schema)
    }
}

/// The fields and physical columns of an RNTuple. Their ids are their indices here.
#[derive(Clone, Default)]
pub(super) struct Schema {
    pub fields: Vec<Field>,
    pub columns: Vec<PhysicalColumn>,
    /// For each column of a projected field, the ids of the physical column and of that field.
    pub aliases: Vec<(usize, usize)>,
    /// Records that describe the classes of streamed fields.
    pub type_infos: Vec<Vec<u8>>,
    /// How many fields, columns, aliases and type infos were added while writing, and so are in the
    /// footer.
    pub num_added: [usize; 4],
}

/// The structural role of a field, in the specification's terms.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Role {
    #[default]
    Plain,
    Collection,
    Record,
    Variant,
    Streamer,
    Unknown(u16),
}

const ROLES: [Role; 5] =
    [Role::Plain, Role::Collection, Role::Record, Role::Variant, Role::Streamer];

/// A field's description, with the ids of its children and columns filled in.
#[derive(Clone, Default)]
pub(super) struct Field {
    pub name: String,
    pub type_name: String,
    pub type_alias: String,
    pub description: String,
    /// The versions of the field and of its type.
    pub versions: [u32; 2],
    pub type_checksum: Option<u32>,
    pub role: Role,
    /// The length, if this is an array of fixed size.
    pub repetition: Option<u64>,
    /// The id of its parent. A top-level field is its own parent.
    pub parent_id: usize,
    /// The field that this is a projection of.
    pub source_id: Option<usize>,
    /// The flags that change nothing in how we read it, and whatever follows its known members.
    pub extension: (u16, Vec<u8>),
    pub children: Vec<usize>,
    /// The ids of its physical columns. For a projected field, those of its source.
    pub column_ids: Vec<usize>,
}

/// A column in the specification's sense: one flat array of elements.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct PhysicalColumn {
    pub ty: ColumnType,
    pub field_id: usize,
    /// The index of its first stored element, before which all are zero. Not zero if it was added
    /// while writing. The sign says only that it starts out suppressed, which the page lists say
    /// too.
    pub first_element: i64,
    pub range: Option<(f64, f64)>,
    pub representation: u16,
}

impl Schema {
    /// Adds the fields and columns of the header or of the footer's extension. Returns the counts
    /// for `num_added`.
    fn extend(&mut self, cursor: &mut Cursor) -> Result<[usize; 4]> {
        let fields = records(cursor, Field::parse)?;
        let columns = records(cursor, PhysicalColumn::parse)?;
        let parse_alias = |alias: &mut Cursor| Ok((parse_id(alias)?, parse_id(alias)?));
        let aliases = records(cursor, parse_alias)?;
        let type_infos = records(cursor, |info| Ok(info.rest().to_vec()))?;
        let counts = [fields.len(), columns.len(), aliases.len(), type_infos.len()];
        let first_new = self.fields.len();
        self.fields.extend(fields);
        for id in first_new..self.fields.len() {
            let parent_id = self.fields[id].parent_id;
            if parent_id != id {
                self.field_mut(parent_id)?.children.push(id);
            }
        }
        for column in columns {
            let column_id = self.columns.len();
            self.field_mut(column.field_id)?.column_ids.push(column_id);
            self.columns.push(column);
        }
        for &(column_id, field_id) in &aliases {
            ensure!(column_id < self.columns.len(), "an alias names no column");
            self.field_mut(field_id)?.column_ids.push(column_id);
        }
        self.aliases.extend(aliases);
        self.type_infos.extend(type_infos);
        Ok(counts)
    }

    fn field_mut(&mut self, id: usize) -> Result<&mut Field> {
        ensure!(id < self.fields.len(), "its schema names a field that is not there");
        Ok(&mut self.fields[id])
    }

    /// Writes the part that belongs in the header, or with `is_added` the footer's extension.
    pub(super) fn write(&self, out: &mut Vec<u8>, is_added: bool) {
        fn part<T>(items: &[T], num_added: usize, is_added: bool) -> &[T] {
            let (original, added) = items.split_at(items.len() - num_added);
            if is_added { added } else { original }
        }
        let [fields, columns, aliases, type_infos] = self.num_added;
        out.records(part(&self.fields, fields, is_added), |out, field| field.write(out));
        out.records(part(&self.columns, columns, is_added), |out, column| column.write(out));
        out.records(part(&self.aliases, aliases, is_added), |out, &(column_id, field_id)| {
            out.little(column_id as u32);
            out.little(field_id as u32);
        });
        out.records(part(&self.type_infos, type_infos, is_added), |out, info| out.extend(info));
    }
}

fn parse_id(cursor: &mut Cursor) -> Result<usize> {
    cursor.le::<u32>().map(|id| id as usize)
}

fn flag_if(is_set: bool, flag: u16) -> u16 {
    flag * u16::from(is_set)
}

impl Field {
    fn parse(cursor: &mut Cursor) -> Result<Self> {
        let versions = [cursor.le()?, cursor.le()?];
        let parent_id = parse_id(cursor)?;
        let role: u16 = cursor.le()?;
        let flags: u16 = cursor.le()?;
        Ok(Self {
            versions,
            parent_id,
            role: ROLES.get(usize::from(role)).copied().unwrap_or(Role::Unknown(role)),
            name: string(cursor)?,
            type_name: string(cursor)?,
            type_alias: string(cursor)?,
            description: string(cursor)?,
            repetition: (flags & IS_REPETITIVE != 0).then(|| cursor.le()).transpose()?,
            source_id: (flags & IS_PROJECTED != 0).then(|| parse_id(cursor)).transpose()?,
            type_checksum: (flags & HAS_CHECKSUM != 0).then(|| cursor.le()).transpose()?,
            extension: (
                flags & !(IS_REPETITIVE | IS_PROJECTED | HAS_CHECKSUM),
                cursor.rest().into(),
            ),
            ..Self::default()
        })
    }

    fn write(&self, out: &mut Vec<u8>) {
        self.versions.into_iter().for_each(|version| out.little(version));
        out.little(self.parent_id as u32);
        out.little(match self.role {
            Role::Unknown(code) => code,
            listed => ROLES.iter().take_while(|&&role| role != listed).count() as u16,
        });
        out.little(
            flag_if(self.repetition.is_some(), IS_REPETITIVE)
                | flag_if(self.source_id.is_some(), IS_PROJECTED)
                | flag_if(self.type_checksum.is_some(), HAS_CHECKSUM)
                | self.extension.0,
        );
        for text in [&self.name, &self.type_name, &self.type_alias, &self.description] {
            out.text(text);
        }
        self.repetition.into_iter().for_each(|len| out.little(len));
        let source_id = self.source_id.map(|id| id as u32);
        source_id.into_iter().chain(self.type_checksum).for_each(|number| out.little(number));
        out.extend(&self.extension.1);
    }
}

impl PhysicalColumn {
    pub(super) fn new(ty: ColumnType, field_id: usize) -> Self {
        Self { ty, field_id, first_element: 0, range: None, representation: 0 }
    }

    fn parse(cursor: &mut Cursor) -> Result<Self> {
        let ty = ColumnType { code: cursor.le()?, bits: cursor.le()? };
        let field_id = parse_id(cursor)?;
        let flags: u16 = cursor.le()?;
        let representation: u16 = cursor.le()?;
        let first_element = if flags & IS_DEFERRED == 0 { 0 } else { cursor.le()? };
        let range = if flags & HAS_RANGE == 0 { None } else { Some((cursor.le()?, cursor.le()?)) };
        Ok(Self { ty, field_id, first_element, range, representation })
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.little(self.ty.code);
        out.little(self.ty.bits);
        out.little(self.field_id as u32);
        out.little(
            flag_if(self.first_element != 0, IS_DEFERRED)
                | flag_if(self.range.is_some(), HAS_RANGE),
        );
        out.little(self.representation);
        if self.first_element != 0 {
            out.little(self.first_element);
        }
        self.range.into_iter().flat_map(<[f64; 2]>::from).for_each(|limit| out.little(limit));
    }

    /// Returns how to decode its pages. None for a type that we cannot read.
    pub(super) fn encoding(&self) -> Option<Encoding> {
        self.ty.encoding(self.range)
    }
}
