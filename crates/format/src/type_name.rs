//! C++ type names as files spell them.

use skirret_column::{DType, Layout, Record};

/// Splits `map<int,vector<float> >` into `map` and its two arguments. `std::` is dropped.
pub(crate) fn split_template(name: &str) -> Option<(&str, Vec<&str>)> {
    let (head, rest) = name.trim().split_once('<')?;
    let inside = rest.strip_suffix('>')?;
    let mut depth = 0;
    let is_separator = |character| {
        depth += i32::from(character == '<') - i32::from(character == '>');
        character == ',' && depth == 0
    };
    let arguments = inside.split(is_separator).map(str::trim).collect();
    Some((head.strip_prefix("std::").unwrap_or(head), arguments))
}

/// Normalises a class name to the spelling of [`Record::cpp_name`], whichever format it comes from.
/// None if it is empty.
pub(crate) fn record_name(class: &str) -> Option<String> {
    let name = match split_template(class) {
        Some((template @ ("pair" | "tuple"), _)) => template.into(),
        _ => class.trim_start_matches("const ").replace(" >", ">").replace(", ", ","),
    };
    // In GenVector's classes, `Double32_t` is only a way to store a double.
    let is_genvector = name.starts_with("ROOT::Math::");
    Some(if is_genvector { name.replace("Double32_t", "double") } else { name })
        .filter(|name| !name.is_empty())
}

/// Marks the items of a container as the entries of a map, if it is one.
pub(crate) fn as_items_of(container: &str, mut items: Layout) -> Layout {
    if let (Some((template, _)), Layout::Record { class, .. }) =
        (split_template(container), &mut items)
        && Record::MAPS.contains(&template)
    {
        *class = Some(template.into());
    }
    items
}

/// Returns the type of the items of a `TArrayF`, `TArrayD` and so on. None for any other class.
pub(crate) fn array_class_dtype(class: &str) -> Option<DType> {
    Some(match class.strip_prefix("TArray")? {
        "C" => DType::I8,
        "S" => DType::I16,
        "I" => DType::I32,
        "L" | "L64" => DType::I64,
        "F" => DType::F32,
        "D" => DType::F64,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::split_template;

    #[test]
    fn only_outer_commas_separate_arguments() {
        let split = split_template("std::map<unsigned int,pair<int,float> >");
        assert_eq!(split, Some(("map", vec!["unsigned int", "pair<int,float>"])));
        assert_eq!(split_template("TLorentzVector"), None);
    }
}
