//! Method calls on `rdfsampleinfo_`. The parser takes a whole call as a name, which the frame
//! resolves.

use super::lexer::{Token, tokenize};
use super::literal;

pub(super) const SAMPLE_INFO: &str = "rdfsampleinfo_";

/// A parsed `rdfsampleinfo_.method("key", default)`. Both arguments are optional.
pub struct SampleQuery<'a> {
    pub method: &'a str,
    pub key: Option<String>,
    /// The source text of the default, which is an expression.
    pub default: Option<&'a str>,
}

impl<'a> SampleQuery<'a> {
    /// Parses a name from [`Expression::names`](crate::Expression::names). None unless it is such a
    /// call.
    pub fn parse(name: &'a str) -> Option<Self> {
        use Token::*;
        let tokens = name.starts_with(SAMPLE_INFO).then(|| tokenize(name).ok())??;
        let [
            (Word(SAMPLE_INFO), _),
            _,
            (Word(method), _),
            _,
            arguments @ ..,
            (Symbol(")"), end),
            _,
        ] = &tokens[..]
        else {
            return None;
        };
        let (key, default) = match arguments {
            [] => (None, None),
            [(Text(key), _)] => (Some(key), None),
            [(Text(key), _), (Symbol(","), comma), _, ..] => {
                (Some(key), Some(&name[comma.end..end.start]))
            }
            _ => return None,
        };
        let key = key.map(|key| String::from_utf8_lossy(&literal::unescaped(key)).into_owned());
        Some(Self { method, key, default })
    }
}
