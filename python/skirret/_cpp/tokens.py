"""A minimal C++ lexer: enough to find names and match brackets."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

_TOKEN = re.compile(
    r"""
    (?P<blank>\s+ | //(?:\\\n|[^\n])* | /\*.*?\*/)
    | (?P<directive>\#(?:\\\n|"(?:\\.|[^"\n])*"|/\*.*?\*/|[^\n])*)
    | (?P<literal>
        \w{0,2}R"(?P<fence>[^(\s]*)\(.*?\)(?P=fence)"
        | "(?:\\.|[^"\\])*" | '(?:\\.|[^'\\\n])+' | \.?\d(?:[eEpP][-+]|'\w|[\w.])*)
    | (?P<word>[\w$]+)
    | (?P<symbol>::|->|\+\+|--|&&|\|\||<<|<=>|[-+*/%&|^!=<>]=|.)
    """,
    re.VERBOSE | re.DOTALL,
)
CLOSING = {"(": ")", "[": "]", "{": "}"}


class Token(NamedTuple):
    """A token, with its offset in the text. `kind` is directive, literal, word or symbol."""

    kind: str
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def tokenize(text: str) -> list[Token]:
    """Splits C++ into tokens, without blanks and comments. A whole directive is one token."""
    matches = ((match.lastgroup or "", match) for match in _TOKEN.finditer(text))
    return [Token(kind, match[0], match.start()) for kind, match in matches if kind != "blank"]


def words(tokens: list[Token]) -> set[str]:
    """Returns the identifiers and keywords among some tokens."""
    return {token.text for token in tokens if token.kind == "word"}


def words_of(text: str) -> set[str]:
    """Returns the set of the blank-separated words in `text`."""
    return set(text.split())


def free_words(tokens: list[Token]) -> Iterator[int]:
    """Yields the positions of the words that do not follow `.` or `->`."""
    return (
        idx
        for idx, token in enumerate(tokens)
        if token.kind == "word" and (idx == 0 or tokens[idx - 1].text not in (".", "->"))
    )


def group_end(tokens: list[Token], start: int) -> int:
    """Returns the position after the bracket that closes the one at `start`, or else the end."""
    opening = tokens[start].text
    depth = 0
    for idx in range(start, len(tokens)):
        depth += (tokens[idx].text == opening) - (tokens[idx].text == CLOSING[opening])
        if depth == 0:
            return idx + 1
    return len(tokens)


def arguments_end(tokens: list[Token], start: int) -> int:
    """Returns the position after the template arguments at `start`, or after a plain less-than."""
    idx = start
    depth = 0
    while idx < len(tokens) and tokens[idx].text not in (";", ")", "}"):
        depth += (tokens[idx].text == "<") - (tokens[idx].text == ">")
        idx = group_end(tokens, idx) if tokens[idx].text in CLOSING else idx + 1
        if depth == 0:
            return idx
    return start + 1


def title_of(path: object) -> str:
    """Returns a path as a `#line` title, without characters that compilers escape differently."""
    return "".join(
        character if character.isprintable() and character not in '"\\' else "_"
        for character in str(path)
    )
