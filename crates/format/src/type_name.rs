//! C++ type names as files spell them.

use skirret_column::DType;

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

/// What a `TArrayF` or one of its kin holds.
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
