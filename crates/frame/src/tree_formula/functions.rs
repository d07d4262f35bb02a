//! What a formula's operators and functions compute, as templates of [`Steps::each`].
//!
//! [`Steps::each`]: super::steps::Steps::each

/// The name, the number of operands and the template of each. Any other function is C++'s own.
const TEMPLATES: &[(&str, usize, &str)] = &[
    ("-", 1, "-$0"),
    ("!", 1, "$0 == 0"),
    ("?", 3, "If($0, $1, $2)"),
    ("/", 2, "If($1 == 0, 0, $0 / $1)"),
    ("%", 2, "fmod(trunc($0), trunc($1)) + 0."),
    ("^", 2, "pow($0, $1)"),
    ("&", 2, "Bits($0) & Bits($1)"),
    ("|", 2, "Bits($0) | Bits($1)"),
    ("<<", 2, "Bits($0) << Bits($1)"),
    (">>", 2, "Bits($0) >> Bits($1)"),
    ("sqrt", 1, "sqrt(fabs($0))"),
    ("sq", 1, "$0 * $0"),
    ("log", 1, "If($0 > 0, log($0), 0)"),
    ("log10", 1, "If($0 > 0, log10($0), 0)"),
    ("exp", 1, "If($0 < -700, 0, exp(If($0 > 700, 700, $0)))"),
    ("asin", 1, "If(fabs($0) > 1, 0, asin($0))"),
    ("acos", 1, "If(fabs($0) > 1, 0, acos($0))"),
    ("acosh", 1, "If($0 < 1, 0, acosh($0))"),
    ("atanh", 1, "If(fabs($0) > 1, 0, atanh($0))"),
    ("atan2", 2, "skirret::each::TMath::ATan2($0, $1)"),
    ("int", 1, "trunc($0) + 0."),
    ("sign", 1, "If($0 < 0, -1, 1)"),
];

pub(super) fn template(name: &str, num_operands: usize) -> Option<String> {
    let (.., template) = TEMPLATES
        .iter()
        .find(|&&(candidate, count, _)| (candidate, count) == (name, num_operands))?;
    Some(template.replace("Bits(", "skirret::each::skirret::detail::Bits("))
}
