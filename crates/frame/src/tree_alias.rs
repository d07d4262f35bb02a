//! The aliases that are saved in a TTree, as expressions of ours.
//!
//! An alias is a `TTreeFormula`. That computes in doubles, and gives 0 where C++ has no finite
//! result, so only the part of it is translated in which the two agree.

const FUNCTIONS: [&str; 7] = ["abs", "fabs", "sin", "cos", "atan", "tanh", "sqrt"];
const COMPARISONS: [&str; 6] = ["==", "!=", "<=", ">=", "<", ">"];
const OPERATORS: [&str; 15] =
    ["&&", "||", "==", "!=", "<=", ">=", "<", ">", "!", "+", "-", "*", "/", "(", ")"];

/// Nothing unless `formula` is arithmetic on literals, and on columns that `is_number` accepts.
pub(crate) fn translated(formula: &str, is_number: impl Fn(&str) -> bool) -> Option<String> {
    let mut rest = formula.trim();
    let mut previous = "";
    let mut text = String::new();
    // What will end each bracket that is open, and whether a comparison came before it.
    let (mut closers, mut has_compared) = (Vec::new(), false);
    while !rest.is_empty() {
        let operator = OPERATORS.into_iter().find(|operator| rest.starts_with(operator));
        let (word, after) = rest.split_at(operator.map_or_else(|| word_len(rest), str::len));
        let literal = word.parse::<f64>().ok().filter(|number| number.is_finite());
        if previous == "/" && literal.is_none_or(|divisor| divisor == 0.0) {
            return None;
        }
        // A formula groups `x < y < 1` otherwise.
        let compares = COMPARISONS.contains(&word);
        if compares && has_compared {
            return None;
        }
        has_compared = compares || (has_compared && !matches!(word, "&&" | "||"));
        text += &match word {
            // A formula takes the root of the absolute value.
            "(" if previous == "sqrt" => {
                closers.push(("))", std::mem::take(&mut has_compared)));
                "(abs(".into()
            }
            "(" => {
                closers.push((")", std::mem::take(&mut has_compared)));
                word.into()
            }
            ")" => {
                let closer;
                (closer, has_compared) = closers.pop()?;
                closer.into()
            }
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
    let len = text.find(|char| !is_of_word(char)).unwrap_or(text.len());
    let is_mantissa =
        text[..len].strip_suffix(['e', 'E']).is_some_and(|it| it.parse::<f64>().is_ok());
    match text[len..].strip_prefix(['+', '-']).filter(|_| is_mantissa) {
        Some(exponent) => len + 1 + exponent.bytes().take_while(u8::is_ascii_digit).count(),
        None => len,
    }
}

#[cfg(test)]
mod tests {
    use super::translated;

    #[test]
    fn only_what_means_the_same_in_both_languages_is_translated() {
        let of =
            |formula| translated(formula, |name| name == "x").map(|text| text.replace(' ', ""));
        assert_eq!(of("sqrt((x)-1) / 2").unwrap(), "double(sqrt(abs((double(x))-1e0))/2e0)");
        assert_eq!(of("(x>1e-3)==1").unwrap(), "double((double(x)>1e-3)==1e0)");
        for formula in
            ["x<x<1", "x>(1)==x", "x^2", "1/x", "x/0", "log(x)", "x[0]", "y", "Sum$(x)", "x)"]
        {
            assert_eq!(of(formula), None, "{formula}");
        }
    }
}
