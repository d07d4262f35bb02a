//! The aliases that are saved in a TTree, as expressions of ours.
//!
//! An alias is a `TTreeFormula`. That computes in doubles, and gives 0 where C++ has no finite
//! result, so only the part of it is translated in which the two agree.

const FUNCTIONS: [&str; 7] = ["abs", "fabs", "sin", "cos", "atan", "tanh", "sqrt"];
const OPERATORS: [&str; 15] =
    ["&&", "||", "==", "!=", "<=", ">=", "<", ">", "!", "+", "-", "*", "/", "(", ")"];

/// Nothing unless `formula` is arithmetic on literals, and on columns that `is_number` accepts.
pub(crate) fn translated(formula: &str, is_number: impl Fn(&str) -> bool) -> Option<String> {
    let mut rest = formula.trim();
    let mut previous = "";
    let mut text = String::new();
    // What will end each bracket that is open.
    let mut closers = Vec::new();
    while !rest.is_empty() {
        let operator = OPERATORS.into_iter().find(|operator| rest.starts_with(operator));
        let (word, after) = rest.split_at(operator.map_or_else(|| word_len(rest), str::len));
        let literal = word.parse::<f64>().ok().filter(|number| number.is_finite());
        if previous == "/" && literal.is_none_or(|divisor| divisor == 0.0) {
            return None;
        }
        text += &match word {
            // A formula takes the root of the absolute value.
            "(" if previous == "sqrt" => {
                closers.push("))");
                "(abs(".into()
            }
            "(" => {
                closers.push(")");
                word.into()
            }
            ")" => closers.pop()?.into(),
            _ if is_number(word) => format!(" double({word}) "),
            _ if operator.is_some() || FUNCTIONS.contains(&word) => format!(" {word} "),
            _ => format!(" {:e} ", literal?),
        };
        previous = word;
        rest = after.trim_start();
    }
    Some(format!("double({text})"))
}

fn word_len(text: &str) -> usize {
    let is_of_word = |char: char| char.is_ascii_alphanumeric() || "_.".contains(char);
    text.find(|char| !is_of_word(char)).unwrap_or(text.len())
}

#[cfg(test)]
mod tests {
    use super::translated;

    #[test]
    fn only_what_means_the_same_in_both_languages_is_translated() {
        let of =
            |formula| translated(formula, |name| name == "x").map(|text| text.replace(' ', ""));
        assert_eq!(of("sqrt((x)-1) / 2").unwrap(), "double(sqrt(abs((double(x))-1e0))/2e0)");
        for formula in ["x^2", "1/x", "x/0", "log(x)", "x[0]", "y", "Sum$(x)", "x)"] {
            assert_eq!(of(formula), None, "{formula}");
        }
    }
}
