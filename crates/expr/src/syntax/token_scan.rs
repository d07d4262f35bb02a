//! Scans the tokens of any C++, which need not parse, for its names and for what needs a compiler.

use std::collections::{HashMap, HashSet};

use super::lexer::{next_token, skip_blanks};
use super::sample::SAMPLE_INFO;
use crate::{Error, Span};

/// Tokens that the built-in language never has.
const COMPILER_ONLY_TOKENS: &str = "for while do switch static throw try new sizeof struct using decltype \
    nullptr NULL -> ++ -- Map Filter gRandom gDirectory gROOT TLorentzVector TVector2 TVector3 \
    TRandom TRandom3 TH1 TH1F TH1D TH2 TH2F TH2D TH3 TH3F TH3D TF1 TF2 TGraph TGraphErrors \
    TGraphAsymmErrors TSpline3 TEfficiency TMatrixD TMatrixDSym TVectorD TRotation";
const LIBRARY_TYPES: [&str; 6] = ["pair", "tuple", "array", "map", "set", "get"];
/// The operators that change their operand.
const ASSIGNMENTS: &str = "= += -= *= /= %= &= |= ^= <<= >>= ++ --";
const MAX_NAME_PARTS: usize = 64;
/// Words that may stand before a name without being its type.
const NON_TYPE_WORDS: &str = "return else do and or not";

fn is_among(words: &str, word: &str) -> bool {
    words.split(' ').any(|listed| listed == word)
}

/// Whether `word` shows that its expression needs the C++ compiler.
pub fn needs_compiler(word: &str) -> bool {
    is_among(COMPILER_ONLY_TOKENS, word)
}

/// The tokens of any C++ text, for questions that need no parse.
pub struct TokenScan<'a> {
    text: &'a str,
    tokens: Vec<Span>,
}

impl<'a> TokenScan<'a> {
    /// Tokenizes `text`. This never fails: an invalid character is a token too.
    pub fn new(text: &'a str) -> Self {
        let mut tokens = Vec::new();
        let mut rest = skip_blanks(text);
        while let Some(first) = rest.chars().next() {
            let start = text.len() - rest.len();
            let len = extra_token_len(rest).unwrap_or_else(|| next_token(rest, first).0);
            tokens.push(Span { start, end: start + len });
            rest = skip_blanks(&rest[len..]);
        }
        Self { text, tokens }
    }

    /// Counts the tokens. Comments are none, and a preprocessor line is one.
    pub fn num_tokens(&self) -> usize {
        self.tokens.len()
    }

    /// Returns the text of a token, or an empty string if `idx` is out of range.
    fn at(&self, idx: usize) -> &'a str {
        self.tokens.get(idx).map_or("", |span| &self.text[span.start..span.end])
    }

    fn before(&self, idx: usize) -> &'a str {
        self.at(idx.wrapping_sub(1))
    }

    fn is_word(&self, idx: usize) -> bool {
        let token = self.at(idx);
        token.starts_with(|first: char| first.is_alphabetic() || "_$".contains(first))
            && !token.ends_with('"')
    }

    /// Lists the indices of the words that do not follow `.` or `->`.
    fn free_idxs(&self) -> impl Iterator<Item = usize> {
        (0..self.tokens.len())
            .filter(|&idx| self.is_word(idx) && ![".", "->"].contains(&self.before(idx)))
    }

    /// Lists the words that are not members of an object, each with whether `(` or `::` follows it.
    pub fn free_words(&self) -> impl Iterator<Item = (&'a str, bool)> {
        self.free_idxs().map(|idx| (self.at(idx), ["(", "::"].contains(&self.at(idx + 1))))
    }

    /// Maps the index of each opening bracket to that of its closing one. None unless all pair up.
    fn brackets(&self) -> Option<HashMap<usize, usize>> {
        let mut open = Vec::new();
        let mut pairs = HashMap::new();
        for idx in 0..self.tokens.len() {
            let opening = match self.at(idx) {
                "(" | "[" | "{" => {
                    open.push(idx);
                    continue;
                }
                ")" => "(",
                "]" => "[",
                "}" => "{",
                _ => continue,
            };
            pairs.insert(open.pop().filter(|&start| self.at(start) == opening)?, idx);
        }
        open.is_empty().then_some(pairs)
    }

    /// Whether the text has a token, and its brackets pair up.
    pub fn is_balanced(&self) -> bool {
        !self.tokens.is_empty() && self.brackets().is_some()
    }

    /// Lists the columns that the text names, each once. A method call on `rdfsampleinfo_` counts
    /// as one.
    pub fn columns(&self, is_column: impl Fn(&str) -> bool) -> Vec<String> {
        let brackets = self.brackets().unwrap_or_default();
        let column_at = |idx: usize| {
            if [self.at(idx), self.at(idx + 1), self.at(idx + 3)] == [SAMPLE_INFO, ".", "("] {
                let end = self.tokens[*brackets.get(&(idx + 3))?].end;
                return Some(self.text[self.tokens[idx].start..end].to_owned());
            }
            if [self.before(idx), self.at(idx + 1)].contains(&"::") {
                return None;
            }
            // Of `a.b.c`, take the longest prefix that is a column and is not called.
            let mut name = String::new();
            let mut longest = None;
            for word_idx in (idx..).step_by(2).take(MAX_NAME_PARTS) {
                name += self.at(word_idx);
                if self.at(word_idx + 1) != "(" && is_column(&name) {
                    longest = Some(name.clone());
                }
                if self.at(word_idx + 1) != "." || !self.is_word(word_idx + 2) {
                    break;
                }
                name += ".";
            }
            longest
        };
        let mut seen = HashSet::new();
        self.free_idxs().filter_map(column_at).filter(|name| seen.insert(name.clone())).collect()
    }

    /// Refuses an assignment to one of `columns`, whole or by index. In ROOT, later steps would see
    /// it.
    pub fn check_assignments(&self, columns: &[String]) -> Result<(), Error> {
        let brackets = self.brackets().unwrap_or_default();
        // A local variable may take a column's name.
        let mut visible: HashSet<_> = columns.iter().map(String::as_str).collect();
        for idx in self.free_idxs() {
            let name = self.at(idx);
            let before = self.before(idx);
            if !visible.contains(name) {
                continue;
            }
            let mut end = idx + 1;
            while let Some(closing) = brackets.get(&end).filter(|_| self.at(end) == "[") {
                end = closing + 1;
            }
            let follows_type = is_among("> >> &", before)
                || (self.is_word(idx.wrapping_sub(1)) && !is_among(NON_TYPE_WORDS, before));
            if follows_type && is_among("= : ; { , )", self.at(idx + 1)) {
                visible.remove(name);
            } else if is_among(ASSIGNMENTS, self.at(end)) || is_among("++ --", before) {
                let problem = format!(
                    "the column \"{name}\" cannot be assigned to; `==` compares, and a local variable can hold a copy"
                );
                return Err(Error::new(self.text, self.tokens[idx], problem));
            }
        }
        Ok(())
    }

    /// Names the first construct that needs the C++ compiler, for a message. None if there is none.
    pub fn foreign_construct(&self, columns: &[String]) -> Option<String> {
        (0..self.tokens.len()).find_map(|idx| match (self.before(idx), self.at(idx)) {
            ("" | "(" | "," | "=" | "return" | "{", "[") => Some("the lambda".into()),
            (".", _) => None,
            (_, word) if needs_compiler(word) && !columns.iter().any(|column| column == word) => {
                Some(format!("`{word}`"))
            }
            ("::", word) if self.at(idx.wrapping_sub(2)) == "std" => {
                (LIBRARY_TYPES.contains(&word) || word.starts_with("make_"))
                    .then(|| format!("`std::{word}`"))
            }
            _ => None,
        })
    }
}

/// Measures a token at the start of `rest` that the lexer would refuse or split: a raw or escaped
/// literal, `->`, an unclosed comment or a preprocessor line.
fn extra_token_len(rest: &str) -> Option<usize> {
    if let Some(raw) = rest.strip_prefix("R\"") {
        let fence =
            format!("){}\"", raw.get(..raw.bytes().take(17).position(|byte| byte == b'(')?)?);
        return Some(raw.find(&fence).map_or(rest.len(), |start| 2 + start + fence.len()));
    }
    let mut chars = rest.char_indices();
    match chars.next()?.1 {
        '-' => rest.starts_with("->").then_some(2),
        '/' => rest.starts_with("/*").then_some(rest.len()),
        '#' => Some(rest.find('\n').unwrap_or(rest.len())),
        quote @ ('"' | '\'') => {
            while let Some((idx, char)) = chars.next() {
                match char {
                    '\\' => _ = chars.next(),
                    _ if char == quote => return Some(idx + 1),
                    _ => {}
                }
            }
            Some(rest.len())
        }
        _ => None,
    }
}
