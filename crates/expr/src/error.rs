//! The error for a mistake in an expression, which quotes the line and marks the place.

use std::fmt::Display;

use crate::Span;

/// How many characters of a long line are shown on either side of a mistake.
const CONTEXT_CHARS: usize = 60;

/// A mistake in an expression. Its text shows the line, with carets under the place.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}\n    {line}\n    {carets}")]
pub struct Error {
    message: String,
    line: String,
    carets: String,
}

impl Error {
    /// Makes an error that marks the whole of `text`.
    pub fn about(text: &str, message: impl Display) -> Self {
        Self::new(
            text,
            Span { start: text.len() - text.trim_start().len(), end: text.len() },
            message,
        )
    }

    pub(crate) fn new(text: &str, span: Span, message: impl Display) -> Self {
        let line_start = text[..span.start].rfind('\n').map_or(0, |newline| newline + 1);
        let line_end = text[span.start..].find('\n').map_or(text.len(), |len| span.start + len);
        let end = span.end.min(line_end);
        let chars = |source: &str| -> Vec<char> {
            source.chars().map(|char| if char.is_control() { ' ' } else { char }).collect()
        };
        let mut before = chars(text[line_start..span.start].trim_start());
        let mut rest = chars(text[span.start..line_end].trim_end());
        let marked = text[span.start..end].chars().count().clamp(1, CONTEXT_CHARS);
        if before.len() > CONTEXT_CHARS {
            before.splice(..before.len() - CONTEXT_CHARS, ['.'; 3]);
        }
        if rest.len() > marked + CONTEXT_CHARS {
            rest.splice(marked + CONTEXT_CHARS.., ['.'; 3]);
        }
        Self {
            message: message.to_string(),
            line: before.iter().chain(&rest).collect(),
            carets: " ".repeat(before.len()) + &"^".repeat(marked),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_line_with_the_mistake_is_shown() {
        let error = Error::new("a +\n\tpé * oops\n+ c", Span { start: 11, end: 15 }, "bad");
        assert_eq!(error.to_string(), "bad\n    pé * oops\n         ^^^^");
    }

    #[test]
    fn a_long_line_is_cut_on_both_sides() {
        let text = format!("{0}?{0}", "x".repeat(500));
        let error = Error::new(&text, Span { start: 500, end: 501 }, "bad");
        assert_eq!(error.line, format!("...{0}?{0}...", "x".repeat(CONTEXT_CHARS)));
        assert_eq!(error.carets.find('^'), error.line.find('?'));
    }
}
