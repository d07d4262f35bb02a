//! The fields of an RNTuple, and the physical columns that store them.

use skirret_column::DType;

use super::envelope::{records, string};
use crate::Result;
use crate::bytes::Cursor;
use crate::error::ensure;
use crate::packing::Packing;

#[derive(Default)]
pub(super) struct Schema {
    pub fields: Vec<Field>,
    pub columns: Vec<PhysicalColumn>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Plain,
    Collection,
    Record,
    Variant,
    Streamer,
    Unknown,
}

pub(super) struct Field {
    pub name: String,
    pub type_name: String,
    pub role: Role,
    /// The length, if this is an array of fixed size.
    pub repetition: Option<u64>,
    /// A top-level field is its own parent.
    pub parent_id: usize,
    pub children: Vec<usize>,
    /// For a projected field, these are the columns of its source.
    pub column_ids: Vec<usize>,
}

#[derive(Clone, Copy)]
pub(super) struct PhysicalColumn {
    /// Nothing for a type that we cannot read.
    pub encoding: Option<Encoding>,
    /// Not zero if the column was added while writing. The elements before are zeros.
    pub first_element: u64,
    pub representation: u16,
}

#[derive(Clone, Copy)]
pub(super) struct Encoding {
    pub packing: Packing,
    /// Whether the numbers are the ends of lists.
    pub is_index: bool,
}

impl Schema {
    /// Adds the fields and columns of the header, or those that the footer appends.
    pub(super) fn extend(&mut self, cursor: &mut Cursor) -> Result<()> {
        let first_new = self.fields.len();
        self.fields.extend(records(cursor, Field::parse)?);
        for id in first_new..self.fields.len() {
            let parent_id = self.fields[id].parent_id;
            if parent_id != id {
                self.field_mut(parent_id)?.children.push(id);
            }
        }
        for (field_id, column) in records(cursor, PhysicalColumn::parse)? {
            let column_id = self.columns.len();
            self.field_mut(field_id)?.column_ids.push(column_id);
            self.columns.push(column);
        }
        let parse_alias = |alias: &mut Cursor| Ok((alias.le::<u32>()?, alias.le::<u32>()?));
        for (column_id, field_id) in records(cursor, parse_alias)? {
            ensure!((column_id as usize) < self.columns.len(), "an alias names no column");
            self.field_mut(field_id as usize)?.column_ids.push(column_id as usize);
        }
        Ok(())
    }

    fn field_mut(&mut self, id: usize) -> Result<&mut Field> {
        ensure!(id < self.fields.len(), "its schema names a field that is not there");
        Ok(&mut self.fields[id])
    }
}

impl Field {
    fn parse(cursor: &mut Cursor) -> Result<Self> {
        const IS_REPETITIVE: u16 = 1;
        let _versions = cursor.skip(8)?;
        let parent_id = cursor.le::<u32>()? as usize;
        let role = match cursor.le::<u16>()? {
            0 => Role::Plain,
            1 => Role::Collection,
            2 => Role::Record,
            3 => Role::Variant,
            4 => Role::Streamer,
            _ => Role::Unknown,
        };
        let flags: u16 = cursor.le()?;
        let (name, type_name) = (string(cursor)?, string(cursor)?);
        let _alias_and_description = (string(cursor)?, string(cursor)?);
        let repetition = (flags & IS_REPETITIVE != 0).then(|| cursor.le()).transpose()?;
        let (children, column_ids) = (Vec::new(), Vec::new());
        Ok(Self { name, type_name, role, repetition, parent_id, children, column_ids })
    }
}

impl PhysicalColumn {
    /// Also gives the id of the column's field.
    fn parse(cursor: &mut Cursor) -> Result<(usize, Self)> {
        const IS_DEFERRED: u16 = 1;
        const HAS_RANGE: u16 = 2;
        let (type_code, bits): (u16, u16) = (cursor.le()?, cursor.le()?);
        let field_id = cursor.le::<u32>()? as usize;
        let (flags, representation): (u16, u16) = (cursor.le()?, cursor.le()?);
        // The sign says only that the column starts out suppressed, which the page lists say too.
        let first_element = if flags & IS_DEFERRED == 0 { 0 } else { cursor.le::<i64>()? };
        let range = if flags & HAS_RANGE == 0 { None } else { Some((cursor.le()?, cursor.le()?)) };
        let encoding = Encoding::new(type_code, bits, range);
        Ok((
            field_id,
            Self { encoding, first_element: first_element.unsigned_abs(), representation },
        ))
    }
}

impl Encoding {
    fn new(type_code: u16, bits: u16, range: Option<(f64, f64)>) -> Option<Self> {
        use DType::*;
        use Packing::*;
        let packing = match type_code {
            0x00 => Bits,
            0x01 | 0x04 => LittleEndian(U8),
            0x02 | 0x03 => LittleEndian(I8),
            0x05 => LittleEndian(I16),
            0x06 => LittleEndian(U16),
            0x07 => LittleEndian(I32),
            0x08 | 0x0E => LittleEndian(U32),
            0x09 => LittleEndian(I64),
            0x0A | 0x0F => LittleEndian(U64),
            0x0B => Half { is_split: false },
            0x0C => LittleEndian(F32),
            0x0D => LittleEndian(F64),
            0x10 => Switch,
            0x11 => SplitZigzag(I16),
            0x12 => Split(U16),
            0x13 => SplitZigzag(I32),
            0x14 | 0x1A => Split(U32),
            0x15 => SplitZigzag(I64),
            0x16 | 0x1B => Split(U64),
            0x17 => Half { is_split: true },
            0x18 => Split(F32),
            0x19 => Split(F64),
            0x1C if (10..=31).contains(&bits) => Truncated { bits },
            0x1D if (1..=32).contains(&bits) => Quantized { bits, min: range?.0, max: range?.1 },
            _ => return None,
        };
        let is_index = matches!(type_code, 0x0E | 0x0F | 0x1A | 0x1B);
        (packing.bits() == bits.into()).then_some(Self { packing, is_index })
    }
}
