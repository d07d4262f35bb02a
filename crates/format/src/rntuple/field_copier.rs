//! Copies the field descriptions of a column of objects from the RNTuple that it comes from.
//!
//! A [`Type`] knows nothing of base classes, enums or the kinds of container. ROOT needs those to
//! match the fields with a class, so a skim takes them over. Only the physical columns are new.

use std::slice;

use skirret_column::{DType, Type};

use super::column_type::ColumnType;
use super::node::Node;
use super::schema::{Field, PhysicalColumn, Role, Schema};

const MAX_DEPTH: usize = 64;

/// Adds the top-level field `name` of `original` to `schema`. Returns None and adds nothing unless
/// that field holds `ty`.
pub(super) fn copy_field(
    schema: &mut Schema,
    original: &Schema,
    name: &str,
    ty: &Type,
) -> Option<Node> {
    let is_top = |(id, field): &(usize, &Field)| field.parent_id == *id && field.name == name;
    let (_, top) = original.fields.iter().enumerate().find(is_top)?;
    let num_fields = schema.fields.len();
    let num_columns = schema.columns.len();
    let node = FieldCopier { schema, original }.field(top, ty, num_fields, 0);
    if node.is_none() {
        schema.fields.truncate(num_fields);
        schema.columns.truncate(num_columns);
    }
    node
}

/// Walks a field of `original` and a type side by side, and adds copies to `schema`.
struct FieldCopier<'a> {
    schema: &'a mut Schema,
    original: &'a Schema,
}

impl FieldCopier<'_> {
    /// Adds a field like `source`, without its children or its columns, and returns its id.
    fn copy(&mut self, source: &Field, parent_id: usize, depth: usize) -> Option<usize> {
        let copy = Field {
            parent_id,
            source_id: None,
            children: Vec::new(),
            column_ids: Vec::new(),
            ..source.clone()
        };
        self.schema.fields.push(copy);
        (depth < MAX_DEPTH).then_some(self.schema.fields.len() - 1)
    }

    fn column(&mut self, ty: ColumnType, field_id: usize) -> usize {
        self.schema.columns.push(PhysicalColumn::new(ty, field_id));
        self.schema.columns.len() - 1
    }

    fn field(&mut self, source: &Field, ty: &Type, parent_id: usize, depth: usize) -> Option<Node> {
        let id = self.copy(source, parent_id, depth)?;
        let original = self.original;
        let child = |this: &mut Self, child_id: usize, ty| {
            this.field(&original.fields[child_id], ty, id, depth + 1)
        };
        Some(match (source.role, source.repetition, &source.children[..], ty) {
            (Role::Record, None, _, Type::Record(record)) => {
                let mut members = record.fields.iter();
                let nodes = self.members(source, &mut members, id, depth)?;
                members.next().is_none().then_some(Node::Record(nodes))?
            }
            (Role::Collection, None, &[items], Type::List(ty) | Type::Optional(ty)) => {
                let ends = self.column(ColumnType::INDEX, id);
                Node::List { ends, items: child(self, items, ty)?.into() }
            }
            (Role::Plain, Some(len), &[items], Type::Regular(size, ty)) if len == *size as u64 => {
                Node::Regular(child(self, items, ty)?.into())
            }
            // An enum or an atomic.
            (Role::Plain, None, &[inner], _) => child(self, inner, ty)?,
            (Role::Plain, None, [], Type::Text) if source.type_name == "std::string" => {
                let ends = self.column(ColumnType::INDEX, id);
                Node::Text { ends, bytes: self.column(ColumnType::CHARACTER, id) }
            }
            (Role::Plain, None, [], &Type::Number(dtype))
                if DType::from_cpp_name(&source.type_name) == Some(dtype) =>
            {
                // ROOT reads these two only from their own type of column. We cannot write a byte's.
                let ty = match &*source.type_name {
                    "char" => ColumnType::CHARACTER,
                    "std::byte" => return None,
                    _ => ColumnType::of(dtype),
                };
                Node::Numbers(self.column(ty, id))
            }
            _ => return None,
        })
    }

    /// Adds the bases and the members of a class, which consume the flattened `members` in order.
    fn members(
        &mut self,
        class: &Field,
        members: &mut slice::Iter<(String, Type)>,
        id: usize,
        depth: usize,
    ) -> Option<Vec<Node>> {
        let mut nodes = Vec::new();
        for child in class.children.iter().map(|&child_id| &self.original.fields[child_id]) {
            if child.name.starts_with(':') && child.role == Role::Record {
                let base_id = self.copy(child, id, depth + 1)?;
                nodes.extend(self.members(child, members, base_id, depth + 1)?);
                continue;
            }
            let (name, ty) = members.next()?;
            // The members of pairs and tuples are numbered, and so are bases that are no classes.
            let is_numbered = child.name.starts_with(['_', ':']);
            (is_numbered || name.ends_with(&child.name)).then_some(())?;
            nodes.push(self.field(child, ty, id, depth + 1)?);
        }
        Some(nodes)
    }
}
