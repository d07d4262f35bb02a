//! Type names as RDataFrame's `GetColumnType` spells them.

use skirret_column::{DType, Layout, Type};
use skirret_expr::{Flattened, type_in_expressions};
use skirret_scan::{Column, Table};

pub(crate) fn of_computed(ty: &Type) -> String {
    match ty {
        Type::List(items) if !ty.is_map() => list_of(&of_computed(items)),
        Type::Text => "string".into(),
        _ => ty
            .to_string()
            .replace("std::", "")
            .replace(", ", ",")
            .replace(">>", "> >")
            .replace(">>", "> >"),
    }
}

/// Spells a stored column's type.
/// Arrays and vectors are an `RVec`, and leaves have names like `Float_t`.
pub(crate) fn of_stored(table: &Table, column: &Column) -> String {
    let name = column.type_name.as_str();
    let arguments =
        |template| name.trim_start_matches("std::").strip_prefix(template)?.strip_suffix('>');
    let items = arguments("vector<").or_else(|| Some(arguments("array<")?.rsplit_once(',')?.0));
    match (items, column.object().and_then(Layout::computable).as_ref().map(type_in_expressions)) {
        (Some(items), _) => list_of(items.trim()),
        (None, Some(ty)) if table.is_in_memory() => of_computed(&ty),
        (None, Some(ty))
            if ty.holds_numbers() && table.is_in_baskets(column) && !name.contains('<') =>
        {
            (0..ty.depth()).fold(leaf_name(ty.dtype()).into(), |items: String, _| list_of(&items))
        }
        _ => name.into(),
    }
}

fn list_of(items: &str) -> String {
    format!("ROOT::VecOps::RVec<{items}{}>", if items.ends_with('>') { " " } else { "" })
}

fn leaf_name(dtype: DType) -> &'static str {
    match dtype {
        DType::Bool => "Bool_t",
        DType::I8 => "Char_t",
        DType::U8 => "UChar_t",
        DType::I16 => "Short_t",
        DType::U16 => "UShort_t",
        DType::I32 => "Int_t",
        DType::U32 => "UInt_t",
        DType::I64 => "Long64_t",
        DType::U64 => "ULong64_t",
        DType::F32 => "Float_t",
        DType::F64 => "Double_t",
    }
}
