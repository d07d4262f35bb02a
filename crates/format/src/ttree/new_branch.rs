//! Chooses the branch and the leaf that store a column of each type.

use skirret_column::{DType, Field, MAX_ENTRY_ITEMS, Type};

use super::basket_buffer::EntryKind;
use super::description::{Branch, BranchKind, Element, Leaf};
use super::validity::MASK_PREFIX;
use crate::streamer::vectors;

/// ROOT's default basket size.
pub(super) const DEFAULT_BASKET_BYTES: usize = 32_000;
/// ROOT's `kDoNotUseBufferMap`. With it, a reader keeps its map of objects from entry to entry.
pub(super) const NEEDS_NO_MAP: u32 = 1 << 22;

/// Returns the number type and the dimensions of `ty`. None unless a leaf can hold it; ROOT reads
/// `x[1]` as a number.
pub(super) fn leaf_shape(mut ty: &Type) -> Option<(DType, Vec<usize>)> {
    let mut shape = Vec::new();
    while let Type::Regular(size, items) = ty {
        shape.push(*size);
        ty = items;
    }
    let &Type::Number(dtype) = ty else { return None };
    let len = shape.iter().try_fold(1usize, |len, &size| len.checked_mul(size))?;
    (shape.is_empty() || (2..MAX_ENTRY_ITEMS).contains(&len)).then_some((dtype, shape))
}

/// Returns `ty` with its fixed arrays as lists. None unless it is a string, one of ROOT's vectors,
/// or lists of those or of numbers.
pub(super) fn as_object(ty: &Type) -> Option<Type> {
    match ty {
        Type::List(items) | Type::Regular(_, items) => as_object(items).map(Type::list),
        _ => (ty.is_plain() || ty.is_vector()).then(|| ty.clone()),
    }
}

/// Describes the branch and the leaf for `field`, as far as they depend on its type. The leaf's
/// counter is an index into `fields`.
pub(super) fn describe(field: &Field, fields: &[Field]) -> (Branch, Leaf, EntryKind) {
    let (counter, items) = match (&field.ty, field.counter_idx) {
        (Type::List(items), Some(idx)) => (Some(idx), &**items),
        (ty, _) => (None, ty),
    };
    let Some((dtype, shape)) = leaf_shape(items) else {
        return describe_object(field, class_name(&field.ty));
    };
    let dimensions = counter.map(|idx| fields[idx].name.clone()).into_iter();
    let dimensions = dimensions.chain(shape.iter().map(usize::to_string));
    let title = dimensions.fold(field.name.clone(), |title, size| format!("{title}[{size}]"));
    let len: usize = shape.iter().product();

    let bits = NEEDS_NO_MAP;
    // ROOT reads the masks of variations only as `unsigned long`.
    let (class, letter) = match dtype {
        DType::U64 if field.name.starts_with(MASK_PREFIX) => ("TLeafG", 'g'),
        _ => (Leaf::class_for(dtype), type_letter(dtype)),
    };
    let branch = Branch { title: format!("{title}/{letter}"), bits, ..Branch::default() };
    let leaf = Leaf {
        class: class.into(),
        title,
        len: len as i32,
        width: dtype.width() as i32,
        is_unsigned: dtype.is_unsigned() && dtype != DType::Bool,
        counter,
        ..Leaf::default()
    };
    (branch, leaf, counter.map_or(EntryKind::Fixed(len * dtype.width()), |_| EntryKind::Counted))
}

/// Describes the unsplit `TBranchElement` and the leaf for a field whose C++ type is `class`.
pub(super) fn describe_object(field: &Field, class: String) -> (Branch, Leaf, EntryKind) {
    const HAS_ADDRESS: u32 = 1 << 20;
    const STREAMS_ITSELF: i32 = -1;
    let (checksum, class_version, type_code, split_level) = match &field.ty {
        Type::List(items) => {
            (vectors::mixed(0, &class), 6, 0, if items.holds_records() { 0 } else { 99 })
        }
        Type::Record(record) => {
            let version = vectors::version(record);
            let type_code = if version == vectors::UNVERSIONED { 0 } else { STREAMS_ITSELF };
            (vectors::checksum(record), version as i16, type_code, 0)
        }
        _ => (0x6e6f_1604, 2, STREAMS_ITSELF, 0),
    };
    let holds_tobjects = match field.ty.innermost() {
        Type::Record(record) => vectors::version(record) != vectors::UNVERSIONED,
        _ => false,
    };
    let id = -1;
    let streamer_type = -1;
    let element = Element {
        class,
        checksum,
        class_version,
        id,
        type_code,
        streamer_type,
        ..Element::default()
    };
    let branch = Branch {
        title: field.name.clone(),
        bits: if holds_tobjects { HAS_ADDRESS } else { HAS_ADDRESS | NEEDS_NO_MAP },
        kind: BranchKind::Element(element),
        split_level,
        ..Branch::default()
    };
    let class = "TLeafElement".into();
    let title = field.name.clone();
    (
        branch,
        Leaf { class, title, len: 1, element: [id, streamer_type], ..Leaf::default() },
        EntryKind::Object,
    )
}

/// Spells a type as ROOT's dictionaries do.
fn class_name(ty: &Type) -> String {
    match ty {
        Type::Number(DType::I64) => "Long64_t".into(),
        Type::Number(DType::U64) => "ULong64_t".into(),
        Type::Number(dtype) => dtype.cpp_name().into(),
        Type::List(items) => format!("vector<{}>", class_name(items)).replace(">>", "> >"),
        Type::Record(record) => vectors::class_name(record),
        _ => "string".into(),
    }
}

/// Returns the letter for `dtype` in a leaf list, such as the `F` of `x/F`.
fn type_letter(dtype: DType) -> char {
    let letter = Leaf::class_for(dtype).chars().next_back().unwrap_or_default();
    if dtype.is_unsigned() && dtype != DType::Bool { letter.to_ascii_lowercase() } else { letter }
}
