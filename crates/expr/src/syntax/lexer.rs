//! Splits an expression into tokens.

use super::literal;
use crate::program::Constant;
use crate::{Error, Span};

/// The operators and punctuation. Each comes before its prefixes, so the longest match wins.
const SYMBOLS: [&str; 45] = [
    "<<=", ">>=", "::", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "++", "--", "+=", "-=",
    "*=", "/=", "%=", "&=", "|=", "^=", "+", "-", "*", "/", "%", "&", "|", "^", "~", "!", "<", ">",
    "=", "?", ":", "(", ")", "[", "]", ",", ".", ";", "{", "}",
];

const SPELLED_SYMBOLS: [(&str, &str); 8] = [
    ("and", "&&"),
    ("or", "||"),
    ("not", "!"),
    ("not_eq", "!="),
    ("bitand", "&"),
    ("bitor", "|"),
    ("xor", "^"),
    ("compl", "~"),
];

/// A token of the built-in language.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Token<'a> {
    Word(&'a str),
    Literal(Constant),
    /// A string literal, without its quotes and still escaped.
    Text(&'a str),
    Symbol(&'static str),
    End,
}

/// Splits `text` into tokens, of which the last is [`Token::End`].
pub(super) fn tokenize(text: &str) -> Result<Vec<(Token<'_>, Span)>, Error> {
    let mut tokens = Vec::new();
    let mut end = 0;
    loop {
        let rest = skip_blanks(&text[end..]);
        let Some(first) = rest.chars().next() else {
            tokens.push((Token::End, Span { start: end, end }));
            return Ok(tokens);
        };
        let (len, token) = next_token(rest, first);
        let start = text.len() - rest.len();
        end = start + len;
        let span = Span { start, end };
        tokens.push((token.map_err(|message| Error::new(text, span, message))?, span));
    }
}

/// Skips whitespace and comments.
pub(super) fn skip_blanks(mut rest: &str) -> &str {
    loop {
        // Text pasted from a web page or a file brings along invisible characters.
        rest = rest.trim_start_matches(|char: char| {
            char.is_whitespace() || "\u{feff}\u{200b}".contains(char)
        });
        if let Some(comment) = rest.strip_prefix("//") {
            rest = comment.split_once('\n').map_or("", |(_, after)| after);
        } else if let Some((_, after)) =
            rest.strip_prefix("/*").and_then(|inside| inside.split_once("*/"))
        {
            rest = after;
        } else {
            return rest;
        }
    }
}

/// Reads the token at the start of `rest`. Returns its length in bytes even if it is invalid.
pub(super) fn next_token(rest: &str, first: char) -> (usize, Result<Token<'_>, String>) {
    let is_word = |char: char| char.is_alphanumeric() || char == '_' || char == '$';
    if rest.strip_prefix('.').unwrap_or(rest).starts_with(|char: char| char.is_ascii_digit()) {
        let len = literal::number_len(rest);
        (len, literal::number(&rest[..len]).map(Token::Literal))
    } else if is_word(first) {
        let word = &rest[..rest.find(|char| !is_word(char)).unwrap_or(rest.len())];
        let spelled = SPELLED_SYMBOLS.iter().find(|(spelling, _)| *spelling == word);
        (word.len(), Ok(spelled.map_or(Token::Word(word), |(_, symbol)| Token::Symbol(symbol))))
    } else if let Some((len, character)) = literal::character(rest) {
        (len, Ok(Token::Literal(character)))
    } else if let Some(len) = literal::string_len(rest) {
        (len, Ok(Token::Text(&rest[1..len - 1])))
    } else if rest.starts_with("/*") {
        (2, Err("this comment is never closed".into()))
    } else if let Some(symbol) = SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol)) {
        (symbol.len(), Ok(Token::Symbol(symbol)))
    } else {
        let message = match first {
            '"' => "this string is never closed, or has an escape that is not supported".into(),
            _ if first.is_ascii() => format!("unexpected character {first:?}"),
            _ => format!("unexpected character {first:?} (U+{:04X})", u32::from(first)),
        };
        (first.len_utf8(), Err(message))
    }
}
