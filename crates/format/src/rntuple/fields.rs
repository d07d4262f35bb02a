//! The fields and columns that store arrays of each type.

use std::collections::HashMap;

use skirret_column::{DType, Type};

use super::column_type::ColumnType;
use super::field_copier::copy_field;
use super::node::Node;
use super::schema::{Field, PhysicalColumn, Role, Schema};

/// Returns the type that `ty` is stored as. None if an RNTuple cannot hold it.
///
/// Only GenVector's records keep their C++ type, and only a list or a record can hold an untyped
/// one.
pub(super) fn stored_type(ty: &Type) -> Option<Type> {
    const MAX_VARIANTS: usize = 125;
    let inner = |ty| stored_type(ty).map(Box::new);
    Some(match ty {
        Type::Number(_) | Type::Text => ty.clone(),
        _ if is_genvector(ty) => ty.clone(),
        Type::Regular(size @ 1.., items) if !items.holds_records() => {
            Type::Regular(*size, inner(items)?)
        }
        Type::List(items) | Type::Regular(_, items) => Type::List(inner(items)?),
        Type::Opaque(_) => return None,
        Type::Record(record) => {
            let member = |(name, ty): &(String, Type)| Some((name.clone(), stored_type(ty)?));
            Type::record(None, record.fields.iter().map(member).collect::<Option<_>>()?)
        }
        _ if ty.holds_records() => return None,
        Type::Optional(item) => Type::Optional(inner(item)?),
        Type::Union(variants) => {
            let stays = |variant| stored_type(variant).as_ref() == Some(variant);
            ((1..=MAX_VARIANTS).contains(&variants.len()) && variants.iter().all(stays))
                .then(|| ty.clone())?
        }
    })
}

/// Whether `ty` is one of GenVector's classes. ROOT's other vectors stream themselves, which no
/// field of an RNTuple may.
fn is_genvector(ty: &Type) -> bool {
    ty.is_vector() && ty.class().is_some_and(|class| class.starts_with("ROOT::Math::"))
}

/// Builds the schema for `fields`, whose types must be as stored, and a node for each. Objects keep
/// the classes that they have in the `original`.
pub(super) fn describe(
    fields: &[skirret_column::Field],
    original: Option<&Schema>,
) -> (Schema, Vec<Node>) {
    // A counter of a type that `RNTupleCardinality` allows becomes a projection of the first list
    // it counts.
    let mut projections = HashMap::new();
    for (list_idx, field) in fields.iter().enumerate() {
        let is_size =
            |&idx: &usize| matches!(fields[idx].ty, Type::Number(DType::U32 | DType::U64));
        if let Some(counter_idx) = field.counter_idx.filter(is_size) {
            projections.entry(counter_idx).or_insert(list_idx);
        }
    }
    let mut schema = Schema::default();
    let mut nodes = Vec::new();
    for (idx, field) in fields.iter().enumerate() {
        if projections.contains_key(&idx) {
            nodes.push(Node::Lengths);
            continue;
        }
        let id = schema.fields.len();
        let original = original.filter(|_| field.ty.holds_records());
        let node = original
            .and_then(|original| copy_field(&mut schema, original, &field.name, &field.ty))
            .unwrap_or_else(|| add(&mut schema, &field.name, &field.ty, None));
        schema.fields[id].description.clone_from(&field.description);
        // ROOT needs a projection to come after its source.
        let counter_idx =
            field.counter_idx.filter(|counter_idx| projections.get(counter_idx) == Some(&idx));
        if let (Some(counter_idx), Node::List { ends, .. }) = (counter_idx, &node) {
            add_lengths(&mut schema, &fields[counter_idx], id, *ends);
        }
        nodes.push(node);
    }
    (schema, nodes)
}

/// Adds a counter as a projection of the list `list_id`, whose index column is `ends`.
fn add_lengths(schema: &mut Schema, counter: &skirret_column::Field, list_id: usize, ends: usize) {
    let id = schema.fields.len();
    schema.aliases.push((ends, id));
    schema.fields.push(Field {
        name: counter.name.clone(),
        description: counter.description.clone(),
        type_name: format!("ROOT::RNTupleCardinality<{}>", type_name(&counter.ty)),
        parent_id: id,
        source_id: Some(list_id),
        ..Field::default()
    });
}

/// Adds a field with its subfields and columns.
fn add(schema: &mut Schema, name: &str, ty: &Type, parent_id: Option<usize>) -> Node {
    let id = schema.fields.len();
    schema.fields.push(Field {
        name: name.into(),
        type_name: type_name(ty),
        parent_id: parent_id.unwrap_or(id),
        role: match ty {
            Type::Number(_) | Type::Text | Type::Regular(..) => Role::Plain,
            Type::List(_) | Type::Optional(_) => Role::Collection,
            Type::Record(_) | Type::Opaque(_) => Role::Record,
            Type::Union(_) => Role::Variant,
        },
        repetition: if let Type::Regular(size, _) = ty { Some(*size as u64) } else { None },
        ..Field::default()
    });
    let mut column = |ty| {
        schema.columns.push(PhysicalColumn::new(ty, id));
        schema.columns.len() - 1
    };
    match ty {
        Type::Number(dtype) => Node::Numbers(column(ColumnType::of(*dtype))),
        Type::Text => {
            Node::Text { ends: column(ColumnType::INDEX), bytes: column(ColumnType::CHARACTER) }
        }
        Type::List(items) | Type::Optional(items) => {
            let ends = column(ColumnType::INDEX);
            Node::List { ends, items: Box::new(add(schema, "_0", items, Some(id))) }
        }
        Type::Regular(_, items) => Node::Regular(Box::new(add(schema, "_0", items, Some(id)))),
        Type::Opaque(_) => unreachable!("it has no stored type"),
        Type::Record(record) => Node::Record(
            record.fields.iter().map(|(name, ty)| add(schema, name, ty, Some(id))).collect(),
        ),
        Type::Union(variants) => {
            let switch = column(ColumnType::SWITCH);
            let add_variant = |(idx, ty)| add(schema, &format!("_{idx}"), ty, Some(id));
            Node::Union { switch, variants: variants.iter().enumerate().map(add_variant).collect() }
        }
    }
}

/// Spells a type as the specification does. Empty for what holds an untyped record.
fn type_name(ty: &Type) -> String {
    match ty {
        Type::Record(_) | Type::Opaque(_) => ty.class().unwrap_or_default().into(),
        _ if ty.holds_records() && ty.innermost().class().is_none() => String::new(),
        Type::Number(dtype @ (DType::Bool | DType::F32 | DType::F64)) => dtype.cpp_name().into(),
        Type::Number(dtype) => format!("std::{}_t", dtype.numpy_name()),
        Type::Text => "std::string".into(),
        Type::List(items) => format!("std::vector<{}>", type_name(items)),
        Type::Regular(size, items) => format!("std::array<{},{size}>", type_name(items)),
        Type::Optional(item) => format!("std::optional<{}>", type_name(item)),
        Type::Union(variants) => {
            format!(
                "std::variant<{}>",
                variants.iter().map(type_name).collect::<Vec<_>>().join(",")
            )
        }
    }
}
