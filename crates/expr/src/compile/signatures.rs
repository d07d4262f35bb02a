//! Checks the names of functions, and their numbers of arguments.

use std::ops::RangeInclusive;

use super::term::{Term, Typed};

/// The namespaces that [`unqualified`] strips, in the order in which they may nest.
const NAMESPACES: [&str; 4] = ["ROOT::", "VecOps::", "Math::", "std::"];

/// Strips the namespaces that ROOT opens, or that make no difference.
pub(super) fn unqualified(name: &str) -> &str {
    NAMESPACES.iter().fold(name, |name, prefix| name.strip_prefix(prefix).unwrap_or(name))
}

pub(super) fn check_arity(name: &str, allowed: RangeInclusive<usize>, args: &[Term]) -> Typed<()> {
    let expected = match (*allowed.start(), *allowed.end()) {
        _ if allowed.contains(&args.len()) => return Ok(()),
        (1, 1) => "1 argument".into(),
        (least, most) if least == most => format!("{least} arguments"),
        (least, most) if least + 1 < most => format!("from {least} to {most} arguments"),
        (least, most) => format!("{least} or {most} arguments"),
    };
    Err(format!("{name} takes {expected}, not {}", args.len()))
}
